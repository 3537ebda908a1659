//! One simplex engine for each epoch, and its way into the validator.

use std::sync::mpsc;
use std::time::Duration;

use commonware_actor::Feedback;
use commonware_consensus::simplex::types::{Activity, Context as Turn};
use commonware_consensus::simplex::{self, Engine, Floor, ForwardPolicy, Plan, SkipBudget, SkipPolicy};
use commonware_consensus::types::{Epoch, ViewDelta};
use commonware_consensus::{Automaton, CertifiableAutomaton, Relay, Reporter};
use commonware_p2p::utils::mux::{MuxHandle, Muxer};
use commonware_parallel::Sequential;
use commonware_runtime::buffer::paged::CacheRef;
use commonware_runtime::tokio::Context;
use commonware_runtime::{Handle, Supervisor};
use commonware_utils::channel::oneshot;
use commonware_utils::{NZDuration, NZU16, NZUsize};
use quorate::Member;
use quorate_commonware::Config;

use super::Input;
use crate::genesis::Addresses;
use crate::network::{Oracle, Receiver, Sender};
use crate::report::Report;
use crate::{CHAIN, Digest, Peer, Result, Scheme};

/// What the engine waits for.
pub enum Question {
    Propose(Turn<Digest, Peer>, oneshot::Sender<Digest>),
    Verify(Turn<Digest, Peer>, Digest, oneshot::Sender<bool>),
}

pub struct Engines {
    context: Context,
    channels: MuxHandle<Sender>,
    oracle: Oracle,
    inbox: mpsc::Sender<Input>,
    running: Option<(u64, Handle<()>)>,
}

impl Engines {
    pub fn new(
        context: Context,
        channel: (Sender, Receiver),
        oracle: Oracle,
        inbox: mpsc::Sender<Input>,
    ) -> Self {
        let (muxer, channels) = Muxer::new(context.child("mux"), channel.0, channel.1);
        muxer.start();
        Self { context, channels, oracle, inbox, running: None }
    }

    /// Stops an engine of another epoch, and gives whether one still runs.
    pub fn keep_only(&mut self, epoch: u64) -> bool {
        if let Some((_, engine)) = self.running.take_if(|(running, _)| *running != epoch) {
            engine.abort();
        }
        self.running.is_some()
    }

    /// Starts `member`'s epoch on the block `genesis`, or from its journal if it ran before.
    pub async fn start(&mut self, member: &Member, genesis: Digest, addresses: &Addresses) -> Result {
        let (epoch, inbox) = (member.committee().epoch().get(), self.inbox.clone());
        let config = Config::new(CHAIN.as_bytes(), member.key("votes")?)
            .coin(member.key("leaders")?)
            .on_event(move |event| drop(inbox.send(Input::Scheme(event.into()))));
        let peer = |id: quorate::MemberId| Some((id, addresses.get(&id.get())?.0.clone()));
        let scheme = Scheme::new(config, member.committee().members().filter_map(peer))?;
        let mailbox = Mailbox(self.inbox.clone());
        let config = simplex::Config {
            elector: scheme.elector()?,
            scheme,
            automaton: mailbox.clone(),
            relay: mailbox.clone(),
            reporter: mailbox,
            blocker: self.oracle.clone(),
            strategy: Sequential,
            epoch: Epoch::new(epoch),
            floor: Floor::Genesis(genesis),

            leader_timeout: Duration::from_secs(3),
            certification_timeout: Duration::from_secs(8),
            timeout_retry: Duration::from_secs(1),
            skip: SkipPolicy::Enabled { timeout: Duration::from_secs(9), budget: SkipBudget::Participants },
            fetch_timeout: NZDuration!(Duration::from_secs(2)),
            fetch_retry_delay: Duration::from_millis(200),
            view_retention: ViewDelta::new(16),
            forward: ForwardPolicy::Disabled,
            track_historical_votes: false,

            partition: format!("epoch-{epoch}"),
            mailbox_size: NZUsize!(512),
            replay_buffer: NZUsize!(1 << 14),
            write_buffer: NZUsize!(1 << 14),
            page_cache: CacheRef::new(NZU16!(1024), NZUsize!(16)),
        };
        // Each epoch has its own channels, since the engine blocks a peer that sends it another's message.
        let votes = self.channels.register(3 * epoch).await?;
        let certificates = self.channels.register(3 * epoch + 1).await?;
        let backfill = self.channels.register(3 * epoch + 2).await?;
        let engine = Engine::new(self.context.child("engine").with_attribute("epoch", epoch), config);
        self.running = Some((epoch, engine.start(votes, certificates, backfill)));
        Report::Voting.say(epoch, "");
        Ok(())
    }
}

/// Passes everything on to the validator's thread, so that the engine never waits for a disk or a handover.
#[derive(Clone)]
struct Mailbox(mpsc::Sender<Input>);

impl Automaton for Mailbox {
    type Context = Turn<Digest, Peer>;
    type Digest = Digest;

    async fn propose(&mut self, turn: Self::Context) -> oneshot::Receiver<Digest> {
        let (answer, receiver) = oneshot::channel();
        let _ = self.0.send(Input::Question(Question::Propose(turn, answer).into()));
        receiver
    }

    async fn verify(&mut self, turn: Self::Context, digest: Digest) -> oneshot::Receiver<bool> {
        let (answer, receiver) = oneshot::channel();
        let _ = self.0.send(Input::Question(Question::Verify(turn, digest, answer).into()));
        receiver
    }
}

impl CertifiableAutomaton for Mailbox {}

impl Relay for Mailbox {
    type Digest = Digest;
    type PublicKey = Peer;
    type Plan = Plan<Peer>;

    fn broadcast(&mut self, digest: Digest, _: Plan<Peer>) -> Feedback {
        let _ = self.0.send(Input::Relay(digest));
        Feedback::Ok
    }
}

impl Reporter for Mailbox {
    type Activity = Activity<Scheme, Digest>;

    fn report(&mut self, activity: Self::Activity) -> Feedback {
        if let Activity::Finalization(certificate) = activity {
            let _ = self.0.send(Input::Final(certificate.into()));
        }
        Feedback::Ok
    }
}
