//! A committee whose members run the engine.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU64;
use std::time::Duration;

use commonware_consensus::simplex::elector::{self, Dynamic, Terms};
use commonware_consensus::types::Round;
use commonware_cryptography::certificate::Scheme as _;
use commonware_cryptography::{Hasher, Sha256};
use commonware_parallel::Sequential;
use commonware_runtime::{Handle, Runner, Supervisor, deterministic};
use commonware_utils::ordered::Set;
use commonware_utils::{Participant, test_rng};
use quorate::{Committee, Member};
use quorate_commonware::{Certificate, Elector, Verifier};

use crate::keys::{Events, Scheme, light_client};
use crate::simulation::{Context, Digest, Ledger, Network, Peer, link, peer};

pub const BLOCKS: usize = 100;

/// By coin if the scheme has one, and otherwise in turn.
#[derive(Clone)]
pub struct Leaders(Option<Elector<Peer>>, u64);

impl Leaders {
    pub fn of(scheme: &Scheme) -> Self {
        Self(scheme.elector().ok(), scheme.participants().len() as u64)
    }
}

impl elector::Config<Scheme> for Leaders {
    type Elector = Self;

    fn build(self, _: &Set<Peer>) -> Self {
        self
    }
}

impl elector::Elector<Scheme> for Leaders {
    type Mode = Dynamic;

    fn terms(&self) -> Terms {
        Terms::rotating()
    }

    fn elect(&self, round: Round, certificate: Option<&Certificate>) -> Participant {
        match &self.0 {
            Some(by_coin) => elector::Elector::<Scheme>::elect(by_coin, round, certificate),
            None => Participant::new((round.view().get() % self.1) as u32),
        }
    }
}

pub struct Node {
    pub ledger: Ledger<Scheme>,
    pub events: Events,
    engine: Handle<()>,
}

pub struct Cluster {
    pub context: Context,
    pub network: Network,
    pub committee: Committee,
    pub genesis: Digest,
    pub nodes: BTreeMap<u16, Node>,
    starts: usize,
}

/// Runs `test` on a network of the peers from 1 to `peers`. It fails if the chain stalls.
pub fn simulate(committee: &Committee, peers: u16, delivered: u64, test: impl AsyncFnOnce(Cluster)) {
    deterministic::Runner::timed(Duration::from_secs(120)).start(|context| async move {
        let peers: Vec<_> = (1..=peers).map(peer).collect();
        let network = Network::start(&context, &peers, link(delivered), true).await;
        let (committee, genesis) = (committee.clone(), Sha256::hash(&[b"genesis"]));
        test(Cluster { context, network, committee, genesis, nodes: BTreeMap::new(), starts: 0 }).await;
    });
}

impl Cluster {
    pub async fn start(&mut self, member: quorate::Result<Member>) {
        let member = member.unwrap();
        let (id, ledger, events) = (member.id().get(), Ledger::new(), Events::default());
        self.starts += 1;
        let context = self.context.child("validator").with_attribute("start", self.starts);
        let (scheme, application) =
            (events.scheme(&member), self.network.mock_application(&context, &peer(id)));
        let (epoch, leaders) = ((member.committee().epoch().get(), self.genesis), Leaders::of(&scheme));
        let engine = self.network.run(&context, epoch, scheme, leaders, application, ledger.clone()).await;
        self.nodes.insert(id, Node { ledger, events, engine });
    }

    /// Kills a validator without warning.
    pub async fn crash(&mut self, id: u16) {
        let engine = self.nodes.remove(&id).unwrap().engine;
        engine.abort();
        assert!(engine.await.is_err());
    }

    /// Waits until every running validator has finalized this many more blocks.
    pub async fn finalize(&self, blocks: usize) {
        let goals: Vec<_> =
            self.nodes.values().map(|node| (&node.ledger, node.ledger.blocks() + blocks)).collect();
        for (ledger, goal) in goals {
            ledger.reach(&self.context, goal).await;
        }
    }

    /// Asserts that all that any validator finalized lies on one chain, which `outsider` accepts.
    /// Gives the last block.
    pub fn assert_one_chain_for(&self, outsider: &Verifier<Peer>) -> Digest {
        let mut chain = BTreeMap::new();
        for node in self.nodes.values() {
            for (&view, block) in &node.ledger.0.lock().unwrap().finalized {
                let first = chain.entry(view).or_insert_with(|| block.clone());
                assert_eq!((&first.proposal, &first.certificate), (&block.proposal, &block.certificate));
            }
        }
        let mut before = 0;
        for (&view, block) in &chain {
            assert!(
                block.proposal.parent.get() >= before,
                "view {view} forks off before final view {before}"
            );
            assert!(block.verify(&mut test_rng(), outsider, &Sequential));
            before = view;
        }
        chain[&before].proposal.payload
    }

    /// Asserts agreement, and gives the members that someone has blocked.
    pub async fn agree(&self) -> Vec<u16> {
        self.assert_one_chain_for(&light_client(&self.committee));
        let blocked: BTreeSet<_> =
            self.network.oracle.blocked().await.unwrap().into_iter().map(|pair| pair.1).collect();
        self.committee.members().map(|id| id.get()).filter(|&id| blocked.contains(&peer(id))).collect()
    }

    /// For each finalized view, whom its coin makes the next leader.
    pub fn coin_winners(&self) -> BTreeMap<u64, u64> {
        let (outsider, n) =
            (light_client(&self.committee), NonZeroU64::new(self.committee.size().into()).unwrap());
        let record = self.nodes.values().next().unwrap().ledger.0.lock().unwrap();
        let coins = record.finalized.iter().map(|(&view, block)| {
            (view, outsider.coin(block.proposal.round, &block.certificate).unwrap().pick(n))
        });
        coins.collect()
    }
}
