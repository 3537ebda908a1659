//! Validators on the engine's deterministic runtime and simulated network. The tests, an example and
//! the benchmark share this, and each uses a part of it.
#![allow(dead_code)]

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use commonware_actor::Feedback;
use commonware_consensus::simplex::mocks::{application, relay};
use commonware_consensus::simplex::types::{Activity, Attributable, Context as Turn, Finalization};
use commonware_consensus::simplex::{self, Engine, Floor, ForwardPolicy, Plan, SkipBudget, SkipPolicy};
use commonware_consensus::simplex::{elector, scheme::Scheme};
use commonware_consensus::types::{Epoch, ViewDelta};
use commonware_consensus::{CertifiableAutomaton, Relay, Reporter, Viewable};
use commonware_cryptography::{Sha256, Signer, ed25519};
use commonware_p2p::simulated::{self, Link, Oracle};
use commonware_parallel::Sequential;
use commonware_runtime::buffer::paged::CacheRef;
use commonware_runtime::{Clock, Handle, Quota, Supervisor};
use commonware_utils::{NZDuration, NZU16, NZU32, NZUsize, Participant, Probability};
use quorate::{Committee, KeySpec, MemberId, Quorum};

pub use commonware_cryptography::ed25519::PublicKey as Peer;
pub use commonware_cryptography::sha256::Digest;
pub use commonware_runtime::deterministic::Context;

pub type Sender = simulated::Sender<Peer, Context>;
pub type Channel = (Sender, simulated::Receiver<Peer>);

pub const NAMESPACE: &[u8] = b"quorate simulation";

pub fn faults(validators: u16) -> u16 {
    (validators - 1) / 3
}

/// A key with the engine's quorum: `n - f`, where `n > 3f`.
pub fn spec(name: &str, scheme: quorate::Scheme, validators: u16) -> KeySpec {
    KeySpec::new(name, scheme, Quorum::new(validators - faults(validators)).unwrap())
}

pub fn peer(id: u16) -> Peer {
    ed25519::PrivateKey::from_seed(id.into()).public_key()
}

pub fn validators(committee: &Committee) -> Vec<(MemberId, Peer)> {
    committee.members().map(|id| (id, peer(id.get()))).collect()
}

/// A link of about 10 ms that delivers this many messages in a hundred.
pub fn link(percent: u64) -> Link {
    Link {
        latency: Duration::from_millis(10),
        jitter: Duration::from_millis(1),
        success_rate: Probability::new(percent, 100).unwrap(),
    }
}

pub struct Network {
    pub oracle: Oracle<Peer, Context>,
    /// Carries the blocks of the engine's mock application.
    pub blocks: Arc<relay::Relay<Digest, Peer>>,
}

impl Network {
    /// Links every pair. With `cut_off`, a validator no longer hears a peer that it has blocked.
    pub async fn start(context: &Context, peers: &[Peer], link: Link, cut_off: bool) -> Self {
        let config = simulated::Config {
            max_size: 1 << 20,
            max_peers_per_set: NonZeroUsize::new(peers.len()).unwrap(),
            disconnect_on_block: cut_off,
            tracked_peer_sets: NZUsize!(1),
        };
        let (network, oracle) =
            simulated::Network::new_with_peers(context.child("network"), config, peers.to_vec()).await;
        network.start();
        for from in peers {
            for to in peers.iter().filter(|to| *to != from) {
                oracle.add_link(from.clone(), to.clone(), link.clone()).await.unwrap();
            }
        }
        Self { oracle, blocks: Arc::default() }
    }

    pub async fn channel(&self, me: &Peer, number: u64) -> Channel {
        // The burst also sizes the inbox, for each peer.
        let quota = Quota::per_second(NZU32!(100_000)).allow_burst(NZU32!(128));
        self.oracle.control(me.clone()).register(number, quota).await.unwrap()
    }

    /// The engine's channel for votes (0), certificates (1) or backfill (2). Each epoch has its own,
    /// since the engine blocks a peer that sends it another epoch's message. Epochs start at 1.
    pub async fn engine_channel(&self, me: &Peer, epoch: u64, kind: u64) -> Channel {
        self.channel(me, 3 * epoch + kind).await
    }

    /// The engine's own stand-in for an application, whose blocks are random numbers.
    pub fn mock_application(&self, context: &Context, me: &Peer) -> application::Mailbox<Digest, Peer> {
        let config = application::Config::<Sha256, _> {
            relay: self.blocks.clone(),
            me: me.clone(),
            propose_latency: (1.0, 0.0),
            verify_latency: (1.0, 0.0),
            certify_latency: (1.0, 0.0),
            should_certify: application::Certifier::Always,
        };
        let (actor, mailbox) = application::Application::new(context.child("application"), config);
        actor.start();
        mailbox
    }

    /// Starts a validator's engine on the block `genesis`, or from its journal if it ran before.
    pub async fn run<S, A>(
        &self,
        context: &Context,
        (epoch, genesis): (u64, Digest),
        scheme: S,
        elector: impl elector::Config<S>,
        application: A,
        reporter: impl Reporter<Activity = Activity<S, Digest>>,
    ) -> Handle<()>
    where
        S: Scheme<Digest, PublicKey = Peer>,
        A: CertifiableAutomaton<Context = Turn<Digest, Peer>, Digest = Digest>,
        A: Relay<Digest = Digest, PublicKey = Peer, Plan = Plan<Peer>>,
    {
        let me = scheme.participants()[usize::from(scheme.me().unwrap().index())].clone();
        let config = simplex::Config {
            scheme,
            elector,
            automaton: application.clone(),
            relay: application,
            reporter,
            blocker: self.oracle.control(me.clone()),
            strategy: Sequential,
            epoch: Epoch::new(epoch),
            floor: Floor::Genesis(genesis),

            leader_timeout: Duration::from_millis(200),
            certification_timeout: Duration::from_millis(300),
            timeout_retry: Duration::from_millis(300),
            skip: SkipPolicy::Enabled { timeout: Duration::from_secs(1), budget: SkipBudget::Participants },
            fetch_timeout: NZDuration!(Duration::from_millis(200)),
            fetch_retry_delay: Duration::from_millis(50),
            view_retention: ViewDelta::new(8),
            forward: ForwardPolicy::Disabled,
            track_historical_votes: false,

            partition: format!("{me}-{epoch}"),
            mailbox_size: NZUsize!(512),
            replay_buffer: NZUsize!(1 << 14),
            write_buffer: NZUsize!(1 << 14),
            page_cache: CacheRef::new(NZU16!(1024), NZUsize!(16)),
        };
        Engine::new(context.child("engine"), config).start(
            self.engine_channel(&me, epoch, 0).await,
            self.engine_channel(&me, epoch, 1).await,
            self.engine_channel(&me, epoch, 2).await,
        )
    }
}

/// What one validator's engine has reported.
pub struct Record<S: Scheme<Digest>> {
    pub finalized: BTreeMap<u64, Finalization<S, Digest>>,
    /// The block that each validator first voted for in each view.
    pub votes: BTreeMap<(u64, Participant), Digest>,
    /// Those caught voting both ways.
    pub two_faced: BTreeSet<Participant>,
}

#[derive(Clone)]
pub struct Ledger<S: Scheme<Digest>>(pub Arc<Mutex<Record<S>>>);

impl<S: Scheme<Digest>> Ledger<S> {
    pub fn new() -> Self {
        let (finalized, votes, two_faced) = Default::default();
        Self(Arc::new(Mutex::new(Record { finalized, votes, two_faced })))
    }

    pub fn blocks(&self) -> usize {
        self.0.lock().unwrap().finalized.len()
    }

    /// Waits until it has seen this many blocks finalized.
    pub async fn reach(&self, context: &Context, blocks: usize) {
        while self.blocks() < blocks {
            context.sleep(Duration::from_millis(2)).await;
        }
    }
}

impl<S: Scheme<Digest>> Reporter for Ledger<S> {
    type Activity = Activity<S, Digest>;

    fn report(&mut self, activity: Self::Activity) -> Feedback {
        let mut record = self.0.lock().unwrap();
        match activity {
            Activity::Finalization(block) => {
                let first = record.finalized.entry(block.view().get()).or_insert_with(|| block.clone());
                assert_eq!(first.proposal, block.proposal, "two blocks are final in one view");
            }
            Activity::Notarize(vote) => {
                record.votes.entry((vote.view().get(), vote.signer())).or_insert(vote.proposal.payload);
            }
            Activity::ConflictingNotarize(proof) => drop(record.two_faced.insert(proof.signer())),
            Activity::ConflictingFinalize(proof) => drop(record.two_faced.insert(proof.signer())),
            Activity::NullifyFinalize(proof) => drop(record.two_faced.insert(proof.signer())),
            _ => {}
        }
        Feedback::Ok
    }
}
