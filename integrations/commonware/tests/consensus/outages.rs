//! A validator whose enclave fails for a while, and which may then restart.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::time::Duration;

use commonware_codec::{DecodeExt, Encode};
use commonware_consensus::Viewable;
use commonware_consensus::simplex::types::{Certificate, Notarization, Notarize, Proposal, Vote};
use commonware_consensus::types::View;
use commonware_cryptography::certificate::Scheme as _;
use commonware_cryptography::{Hasher, Sha256};
use commonware_p2p::{Receiver as _, Recipients, Sender as _};
use commonware_parallel::Sequential;
use commonware_runtime::{Clock, Spawner, Supervisor};
use commonware_utils::{Participant, non_empty, test_rng};
use quorate_commonware::Config;

use crate::cluster::simulate;
use crate::keys::*;
use crate::simulation::{Digest, NAMESPACE, peer, validators};

/// A validator sits alone in view 1 and tries to skip it after 200 ms, then every 300 ms. Its enclave
/// is down in each 300 ms whose bit is set in `outages`. Then, restarted or not, it learns that the
/// view was notarized. Gives the kinds of vote that a peer heard from it for that view.
fn votes_heard(keys: Keys, outages: u8, restart: bool) -> Vec<&'static str> {
    let (dealer, down) = (keys.deal(4), Arc::new(AtomicBool::new(false)));
    let schemes = [1, 2, 3, 4].map(|member| scheme(&dealer.member(id(member)).unwrap()));
    // The first seat does not lead view 1.
    let [me, other] = [0, 1].map(|seat| schemes[0].member(Participant::new(seat)).unwrap());
    let proposal = Proposal::new(round(1), View::zero(), Sha256::hash(&[b"block"]));
    let others = schemes.iter().filter(|scheme| scheme.me().unwrap().index().get() != 0);
    let votes: Vec<_> = others.map(|scheme| Notarize::sign(scheme, proposal.clone()).unwrap()).collect();
    let judge = &schemes[usize::from(other.get()) - 1];
    let notarization = Notarization::from_notarizes(judge, non_empty![@votes.iter()], &Sequential).unwrap();

    let heard = Arc::new(Mutex::new(BTreeSet::new()));
    simulate(dealer.committee(), 4, 100, async |mut cluster| {
        let (_, mut inbox) = cluster.network.engine_channel(&peer(other.get()), 1, 0).await;
        let (mut certificates, _inbox) = cluster.network.engine_channel(&peer(other.get()), 1, 1).await;
        let heard = heard.clone();
        cluster.context.child("peer").spawn(|_| async move {
            while let Ok((_, bytes)) = inbox.recv().await {
                let vote = Vote::<Scheme, Digest>::decode(bytes).unwrap();
                let kind = match vote {
                    Vote::Notarize(_) => continue,
                    Vote::Nullify(_) => "nullify",
                    Vote::Finalize(_) => "finalize",
                };
                heard.lock().unwrap().extend((vote.view().get() == 1).then_some(kind));
            }
        });

        cluster.start(dealer.failing_member(me, down.clone())).await;
        for step in 0..4 {
            down.store(outages >> step & 1 == 1, Relaxed);
            cluster.context.sleep(Duration::from_millis(300)).await;
        }
        down.store(false, Relaxed);
        if restart {
            cluster.crash(me.get()).await;
            cluster.start(dealer.member(me)).await;
        }
        let notarized = Certificate::Notarization(notarization).encode();
        certificates.send(Recipients::One(peer(me.get())), notarized, true);
        cluster.context.sleep(Duration::from_secs(1)).await;
    });
    heard.lock().unwrap().iter().copied().collect()
}

#[test]
fn it_never_votes_both_to_skip_and_to_finalize_a_view() {
    for keys in VARIANTS {
        for (outages, restart) in (0..16).flat_map(|outages| [(outages, true), (outages, false)]) {
            let expected: &[_] = match (outages & 1 == 1, restart) {
                (false, _) => &["nullify"],
                (true, false) => &[],
                (true, true) => &["finalize"],
            };
            assert_eq!(votes_heard(keys, outages, restart), expected, "{keys:?} {outages:04b} {restart}");
        }
    }
}

#[test]
fn the_first_answer_for_a_view_stands_however_many_views_follow() {
    let down = Arc::new(AtomicBool::new(false));
    let scheme = scheme(&MAC.deal(4).failing_member(id(1), down.clone()).unwrap());
    let given = scheme.sign(skip(1));
    down.store(true, Relaxed);
    assert!(given.is_some() && scheme.sign(skip(1)) == given);
    assert!(scheme.sign(skip(2)).is_none());
    down.store(false, Relaxed);
    for view in 3..300 {
        assert!(scheme.sign(skip(view)).is_some() && scheme.clone().sign(skip(2)).is_none(), "view {view}");
    }
}

/// One validator is offline, so every certificate needs the votes of all the others.
#[test]
fn a_chain_that_an_outage_halted_goes_on_after_the_restart_that_it_asks_for() {
    for keys in VARIANTS {
        let (dealer, down) = (keys.deal(4), Arc::new(AtomicBool::new(false)));
        simulate(dealer.committee(), 4, 100, async |mut cluster| {
            cluster.start(dealer.failing_member(id(1), down.clone())).await;
            for member in 2..=3 {
                cluster.start(dealer.member(id(member))).await;
            }
            cluster.finalize(3).await;
            down.store(true, Relaxed);
            cluster.context.sleep(Duration::from_secs(2)).await;
            assert_eq!(cluster.nodes[&1].events.stalls(), []);
            down.store(false, Relaxed);
            cluster.context.sleep(Duration::from_secs(2)).await;
            assert_eq!(cluster.nodes[&1].events.stalls().len(), 1, "{keys:?}");

            cluster.crash(1).await;
            cluster.start(dealer.member(id(1))).await;
            cluster.context.sleep(Duration::from_secs(1)).await;
            cluster.finalize(5).await;
            assert_eq!(cluster.agree().await, [0; 0]);
            assert!(cluster.nodes.values().all(|node| node.events.stalls().is_empty()));
        });
    }
}

#[test]
fn votes_to_skip_that_could_not_be_counted_are_reported_if_the_view_lasts() {
    for keys in [COMMON, MAC] {
        let (dealer, events, down) = (keys.deal(4), Events::default(), Arc::new(AtomicBool::new(false)));
        let judge = events.scheme(&dealer.failing_member(id(1), down.clone()).unwrap());
        let own = [judge.sign(skip(1)).unwrap()];
        let others = [2, 3].map(|member| scheme(&dealer.member(id(member)).unwrap()).sign(skip(1)).unwrap());
        down.store(true, Relaxed);
        judge.optimistic_assemble(&mut test_rng(), skip(1), others, &own, &Sequential).unwrap_err();
        assert!(judge.sign(skip(1)).is_some() && events.stalls().is_empty());
        down.store(false, Relaxed);
        assert!(judge.sign(skip(1)).is_some() && judge.sign(skip(1)).is_some());
        assert_eq!(events.stalls(), [round(1)], "{keys:?}");
    }
}

#[test]
fn a_listener_may_call_the_scheme() {
    let (dealer, down) = (MAC.deal(4), Arc::new(AtomicBool::new(true)));
    let key = dealer.failing_member(id(1), down.clone()).unwrap().key("votes").unwrap();
    let shared = Arc::new(OnceLock::<Scheme>::new());
    let (itself, (answers, answered)) = (shared.clone(), mpsc::channel());
    let config = Config::new(NAMESPACE, key).on_event(move |_| {
        // Only at the first event. Both calls need the locks of the one that failed.
        if down.swap(false, Relaxed) {
            answers.send([1, 2].map(|view| itself.get().unwrap().sign(skip(view)).is_some())).unwrap();
        }
    });
    shared.set(Scheme::new(config, validators(dealer.committee())).unwrap()).unwrap();
    std::thread::spawn(move || shared.get().unwrap().sign(skip(1)));
    assert_eq!(answered.recv_timeout(Duration::from_secs(60)), Ok([false, true]));
}
