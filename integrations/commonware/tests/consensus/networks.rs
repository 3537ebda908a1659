//! Whole networks of 4 and 16 validators, which finalize at least 100 blocks and agree.
//!
//! Four validators run each scenario with every variant. Sixteen cost ten times as much, so each
//! scenario takes one, and together they cover them all.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use commonware_consensus::simplex::mocks::{conflicter, equivocator};
use commonware_consensus::types::Epoch;
use commonware_cryptography::Sha256;
use commonware_cryptography::certificate::Scheme as _;
use commonware_runtime::{Clock, Supervisor};
use quorate::{Backend, Committee, Member};

use crate::cluster::{BLOCKS, Leaders, simulate};
use crate::keys::*;
use crate::simulation::{faults, peer};

const NO_ONE: [u16; 0] = [];

macro_rules! scenarios {
    ($($scenario:ident: $four:expr, $sixteen:expr;)+) => {$(
        mod $scenario {
            use super::*;

            #[test]
            fn with_4_validators() {
                for keys in $four {
                    println!("{keys:?}");
                    $scenario(4, keys);
                }
            }

            #[test]
            fn with_16_validators() {
                $scenario(16, $sixteen);
            }
        }
    )+};
}

scenarios! {
    honest_validators_agree: ALL, STANDARD_WITH_COIN;
    f_offline_do_not_stop_the_chain: VARIANTS, STANDARD;
    a_conflicting_voter_is_caught: VARIANTS, COMMON;
    equivocating_leaders_cause_no_fork: VARIANTS, SPLIT;
    lossy_links_cause_no_fork: VARIANTS, MAC;
    a_validator_restarts_from_sealed_state: VARIANTS, COMMON;
    broken_enclaves_are_convicted: [SPLIT, SPLIT_WITH_COIN, MAC_WITH_COIN], SPLIT;
    a_failing_enclave_blames_no_one: VARIANTS, MAC;
}

fn honest_validators_agree(n: u16, keys: Keys) {
    let dealer = keys.deal(n);
    simulate(dealer.committee(), n, 100, async |mut cluster| {
        for member in 1..=n {
            cluster.start(dealer.member(id(member))).await;
        }
        cluster.finalize(BLOCKS).await;
        assert_eq!(cluster.agree().await, NO_ONE);
        for node in cluster.nodes.values() {
            assert_eq!((node.events.convicted(dealer.committee()), node.events.failures()), (vec![], 0));
        }
    });
}

fn f_offline_do_not_stop_the_chain(n: u16, keys: Keys) {
    let dealer = keys.deal(n);
    simulate(dealer.committee(), n, 100, async |mut cluster| {
        for member in faults(n) + 1..=n {
            cluster.start(dealer.member(id(member))).await;
        }
        cluster.finalize(BLOCKS).await;
        assert_eq!(cluster.agree().await, NO_ONE);
    });
}

/// The mock answers every vote with two more, so two of them would feed each other without end.
fn a_conflicting_voter_is_caught(n: u16, keys: Keys) {
    let dealer = keys.deal(n);
    simulate(dealer.committee(), n, 100, async |mut cluster| {
        let scheme = scheme(&dealer.member(id(1)).unwrap());
        let seat = scheme.me().unwrap().index();
        conflicter::Conflicter::<_, _, Sha256>::new(
            cluster.context.child("mock"),
            conflicter::Config { scheme },
        )
        .start(cluster.network.engine_channel(&peer(1), 1, 0).await);
        for member in 2..=n {
            cluster.start(dealer.member(id(member))).await;
        }
        cluster.finalize(BLOCKS).await;
        assert_eq!(cluster.agree().await, [1]);
        let caught = cluster.nodes.values().flat_map(|node| node.ledger.0.lock().unwrap().two_faced.clone());
        assert_eq!(caught.collect::<BTreeSet<_>>(), [seat].into());
    });
}

fn equivocating_leaders_cause_no_fork(n: u16, keys: Keys) {
    let dealer = keys.deal(n);
    simulate(dealer.committee(), n, 100, async |mut cluster| {
        for member in 1..=faults(n) {
            let (scheme, network) = (scheme(&dealer.member(id(member)).unwrap()), &cluster.network);
            let config = equivocator::Config::<_, _, Sha256> {
                elector: Leaders::of(&scheme),
                scheme,
                epoch: Epoch::new(1),
                relay: network.blocks.clone(),
            };
            equivocator::Equivocator::new(cluster.context.child("mock").with_attribute("id", member), config)
                .start(
                    network.engine_channel(&peer(member), 1, 0).await,
                    network.engine_channel(&peer(member), 1, 1).await,
                );
        }
        for member in faults(n) + 1..=n {
            cluster.start(dealer.member(id(member))).await;
        }
        cluster.finalize(BLOCKS).await;
        assert!(cluster.agree().await.iter().all(|&blocked| blocked <= faults(n)));

        let mut proposed = BTreeMap::<_, BTreeSet<_>>::new();
        for node in cluster.nodes.values() {
            for (&turn, &block) in &node.ledger.0.lock().unwrap().votes {
                proposed.entry(turn).or_default().insert(block);
            }
        }
        assert!(proposed.values().any(|blocks| blocks.len() > 1), "no leader equivocated");
    });
}

fn lossy_links_cause_no_fork(n: u16, keys: Keys) {
    let dealer = keys.deal(n);
    simulate(dealer.committee(), n, 80, async |mut cluster| {
        for member in 1..=n {
            cluster.start(dealer.member(id(member))).await;
        }
        cluster.finalize(BLOCKS).await;
        assert_eq!(cluster.agree().await, NO_ONE);
    });
}

/// With f others offline the chain halts while it is down, and every later quorum needs its vote.
/// It is killed a second time while it repeats a vote to skip a view, and makes that vote anew.
fn a_validator_restarts_from_sealed_state(n: u16, keys: Keys) {
    let dealer = keys.deal(n);
    let (file, sealed) = (dealer.committee().to_json(), dealer.sealed(id(n)).unwrap());
    let reopen =
        || Member::from_sealed(Committee::from_json(file.as_bytes())?, &sealed, &Backend::software());
    simulate(dealer.committee(), n, 100, async |mut cluster| {
        for member in faults(n) + 1..=n {
            cluster.start(dealer.member(id(member))).await;
        }
        cluster.finalize(10).await;
        cluster.crash(n - 1).await;
        cluster.context.sleep(Duration::from_secs(1)).await;
        cluster.crash(n).await;
        let halted_at = cluster.nodes[&(n - 2)].ledger.blocks();
        cluster.start(reopen()).await;
        cluster.context.sleep(Duration::from_secs(1)).await;
        assert_eq!(cluster.nodes[&(n - 2)].ledger.blocks(), halted_at);

        cluster.start(dealer.member(id(n - 1))).await;
        cluster.finalize(BLOCKS).await;
        assert_eq!(cluster.agree().await, NO_ONE);
    });
}

/// The broken members run the engine like any other, and believe in their own votes.
fn broken_enclaves_are_convicted(n: u16, keys: Keys) {
    let (dealer, broken) = (keys.deal(n), (1..=faults(n)).collect::<Vec<_>>());
    simulate(dealer.committee(), n, 100, async |mut cluster| {
        for member in (1..=n).map(id) {
            let is_broken = broken.contains(&member.get());
            cluster.start(if is_broken { dealer.broken_member(member) } else { dealer.member(member) }).await;
        }
        // Once their peers have cut them off, they can no longer ask for what they miss.
        let broken_nodes: Vec<_> =
            broken.iter().map(|member| cluster.nodes.remove(member).unwrap()).collect();
        cluster.finalize(BLOCKS).await;
        assert_eq!(cluster.agree().await, broken);

        let convicted = cluster.nodes.values().flat_map(|node| node.events.convicted(dealer.committee()));
        assert_eq!(convicted.collect::<BTreeSet<_>>(), broken.iter().copied().collect());
        for (member, node) in broken.iter().zip(broken_nodes) {
            assert!(node.events.convicted(dealer.committee()).contains(member), "it did not notice");
        }
    });
}

/// The period shares no factor with a view's length, so that the failures meet every step.
fn a_failing_enclave_blames_no_one(n: u16, keys: Keys) {
    let (dealer, down) = (keys.deal(n), Arc::new(AtomicBool::new(false)));
    simulate(dealer.committee(), n, 100, async |mut cluster| {
        cluster.start(dealer.failing_member(id(1), down.clone())).await;
        for member in 2..=n {
            cluster.start(dealer.member(id(member))).await;
        }
        while cluster.nodes.values().any(|node| node.ledger.blocks() < BLOCKS) {
            down.fetch_not(Ordering::Relaxed);
            cluster.context.sleep(Duration::from_millis(7)).await;
        }
        down.store(false, Ordering::Relaxed);
        cluster.finalize(2).await;
        assert!(cluster.nodes[&1].events.failures() > 10);

        // Now nothing is final without its vote.
        for member in 2..=faults(n) + 1 {
            cluster.crash(member).await;
        }
        cluster.finalize(5).await;
        assert_eq!(cluster.agree().await, NO_ONE);
    });
}

#[test]
fn the_coin_chooses_the_leader() {
    let dealer = SPLIT_WITH_COIN.deal(4);
    let offline = scheme(&dealer.member(id(1)).unwrap()).me().unwrap().index();
    simulate(dealer.committee(), 4, 100, async |mut cluster| {
        for member in 2..=4 {
            cluster.start(dealer.member(id(member))).await;
        }
        cluster.finalize(BLOCKS).await;
        let winners = cluster.coin_winners();
        assert_eq!(winners.values().collect::<BTreeSet<_>>().len(), 4);
        // A view has a block exactly if the coin before it did not choose the offline member.
        for (view, &winner) in winners.iter().rev().skip(1) {
            assert_eq!(winners.contains_key(&(view + 1)), winner != u64::from(offline.get()), "view {view}");
        }
    });
}
