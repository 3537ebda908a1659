//! One measured run of the engine, the same for every scheme.

use std::time::Duration;

use commonware_codec::{DecodeExt, Encode};
use commonware_consensus::simplex::elector::{self, Scheduled, Terms};
use commonware_consensus::simplex::scheme::Scheme;
use commonware_consensus::simplex::types::{Finalize, Notarize, Proposal, Vote};
use commonware_consensus::types::Round;
use commonware_cryptography::{Hasher, Sha256, certificate};
use commonware_p2p::{Receiver, Recipients, Sender};
use commonware_runtime::{Runner, Spawner, Supervisor, deterministic};
use commonware_utils::Participant;
use commonware_utils::ordered::Set;

use crate::simulation::{Channel, Digest, Ledger, Network, Peer, link};
use crate::timed::{CRYPTOGRAPHY, FORGERY, Timed, charge, cpu_time};

/// Blocks that fill the caches and tables, and are not counted.
const WARM_UP: usize = 1;

/// How the last f validators behave.
#[derive(Clone, Copy, PartialEq)]
pub enum Faulty {
    /// Like the others.
    Honest,
    /// They send a share of another block: well formed, and wrong.
    Misplace,
    /// They send what their scheme signs, which is wrong already.
    Broken,
}

/// Milliseconds of CPU for each finalized block, in each honest validator.
#[derive(Clone, Copy)]
pub struct Cost {
    pub cryptography: f64,
    /// With the engine and its simulator.
    pub total: f64,
}

/// The honest lead in turn, so that every view has a block and costs the same.
#[derive(Clone)]
struct InTurn(u64);

impl<S: certificate::Scheme> elector::Config<S> for InTurn {
    type Elector = Self;

    fn build(self, _: &Set<S::PublicKey>) -> Self {
        self
    }
}

impl<S: certificate::Scheme> elector::Elector<S> for InTurn {
    type Mode = Scheduled;

    fn terms(&self) -> Terms {
        Terms::rotating()
    }

    fn elect(&self, round: Round, _: ()) -> Participant {
        Participant::new((round.view().get() % self.0) as u32)
    }
}

/// Answers each proposal at once with both of its votes, so that they are in every first quorum.
async fn lie<S: Scheme<Digest>>(scheme: S, how: Faulty, (mut sender, mut receiver): Channel) {
    let mut answered = 0;
    while let Ok((_, message)) = receiver.recv().await {
        let Ok(Vote::<S, Digest>::Notarize(Notarize { proposal, .. })) = Vote::decode(message) else {
            continue;
        };
        if proposal.round.view().get() <= answered {
            continue;
        }
        answered = proposal.round.view().get();
        let payload = if how == Faulty::Broken { proposal.payload } else { Sha256::hash(&[b"another"]) };
        let signed = Proposal::new(proposal.round, proposal.parent, payload);
        let votes = charge(&FORGERY, || {
            let (notarize, finalize) =
                (Notarize::sign(&scheme, signed.clone()), Finalize::sign(&scheme, signed));
            [
                Vote::Notarize(Notarize { proposal: proposal.clone(), ..notarize.unwrap() }),
                Vote::Finalize(Finalize { proposal, ..finalize.unwrap() }),
            ]
        });
        for vote in votes {
            sender.send(Recipients::All, vote.encode(), true);
        }
    }
}

/// `schemes` are in the engine's order. Blocked peers stay connected, so they lie in every view.
pub fn measure<S: Scheme<Digest, PublicKey = Peer>>(schemes: Vec<S>, faulty: Faulty, blocks: usize) -> Cost {
    let peers = schemes[0].participants().as_ref().to_vec();
    let honest = if faulty == Faulty::Honest { peers.len() } else { peers.len() - (peers.len() - 1) / 3 };
    deterministic::Runner::timed(Duration::from_secs(60)).start(|context| async move {
        let network = Network::start(&context, &peers, link(100), false).await;
        let (mut ledgers, mut unread) = (Vec::new(), Vec::new());
        for (seat, (scheme, me)) in schemes.into_iter().zip(&peers).enumerate() {
            let context = context.child("validator").with_attribute("seat", seat);
            if seat < honest {
                let (application, ledger) = (network.mock_application(&context, me), Ledger::new());
                let (epoch, leaders) = ((1, Sha256::hash(&[b"genesis"])), InTurn(honest as u64));
                network.run(&context, epoch, Timed(scheme), leaders, application, ledger.clone()).await;
                ledgers.push(ledger);
            } else {
                let votes = network.engine_channel(me, 1, 0).await;
                unread.push(network.engine_channel(me, 1, 1).await);
                context.spawn(move |_| lie(scheme, faulty, votes));
            }
        }

        let mut readings = Vec::new();
        for goal in [WARM_UP, WARM_UP + blocks] {
            for ledger in &ledgers {
                ledger.reach(&context, goal).await;
            }
            let finalized: usize = ledgers.iter().map(Ledger::blocks).sum();
            readings.push((finalized, CRYPTOGRAPHY.get(), cpu_time() - FORGERY.get()));
        }

        let blocked = network.oracle.blocked().await.unwrap();
        assert!(
            blocked.iter().all(|(_, peer)| peers[honest..].contains(peer)),
            "an honest validator was blocked"
        );
        assert_eq!(blocked.len(), honest * (peers.len() - honest), "not every lie was noticed");
        let (start, end) = (readings[0], readings[1]);
        let each = |time: Duration| time.as_secs_f64() * 1e3 / (end.0 - start.0) as f64;
        Cost { cryptography: each(end.1 - start.1), total: each(end.2 - start.2) }
    })
}
