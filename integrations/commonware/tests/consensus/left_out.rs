//! Committees whose set-up left members out.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use commonware_consensus::simplex::elector::Elector as _;
use commonware_consensus::simplex::types::Subject;
use commonware_consensus::types::{Epoch, Round, View};
use commonware_cryptography::certificate::{Attestation, Scheme as _};
use commonware_cryptography::{Signer, bls12381, ed25519, secp256r1};
use commonware_parallel::Sequential;
use commonware_utils::{Participant, test_rng};
use quorate::Scheme::SplitSignature;
use quorate::setup::{self, Draft, Identity, Policy, Roster, RosterMember, Session};
use quorate::{Backend, KeySpec, Member, Quorum};
use quorate_commonware::{Config, Error};

use crate::cluster::{Leaders, simulate};
use crate::keys::*;
use crate::simulation::{Digest, NAMESPACE, faults, peer, validators};

/// A real set-up among `n`, of whom the first `away` never start.
fn set_up(n: u16, away: u16, keys: Vec<KeySpec>) -> Vec<Member> {
    let (start, backend) = (SystemTime::now().try_into().unwrap(), Backend::software());
    let operators: Vec<_> =
        (1..=n).map(|member| (id(member), Identity::from_seed(&[member as u8; 32]))).collect();
    // An operator runs a roster once.
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    let name = format!("run-{}", RUNS.fetch_add(1, Ordering::Relaxed));
    let mut draft = Draft::new(&name, faults(n), start, Duration::from_secs(1), Policy::Software);
    draft.members =
        operators.iter().map(|(id, operator)| RosterMember::new(*id, operator.public_key())).collect();
    (draft.absent, draft.keys) = (away, keys);
    let roster = Roster::new(draft).unwrap();
    let sessions = operators[away.into()..]
        .iter()
        .map(|(_, operator)| Session::setup(&roster, operator, &backend).unwrap());
    let made = setup::run_local(sessions.collect()).unwrap();
    assert_eq!(made.committee.left_out().len(), usize::from(away));
    made.open(&backend).unwrap()
}

fn config(member: &Member) -> Config {
    Config::new(NAMESPACE, member.key("votes").unwrap())
}

fn vacant_seats(scheme: &Scheme) -> Vec<Participant> {
    let seats = (0..scheme.participants().len()).map(Participant::from_usize);
    seats.filter(|&seat| scheme.member(seat).is_none()).collect()
}

#[test]
fn the_chain_finalizes_without_them() {
    for (n, away, keys) in [(5, 1, STANDARD), (7, 2, SPLIT_WITH_COIN), (6, 1, COMMON), (4, 1, MAC_WITH_COIN)]
    {
        let members = set_up(n, away, keys.specs(n));
        simulate(&members[0].committee().clone(), n, 100, async |mut cluster| {
            for member in members {
                cluster.start(Ok(member)).await;
            }
            cluster.finalize(20).await;
            assert_eq!(cluster.agree().await, [0; 0]);
        });
    }
}

#[test]
fn the_coin_elects_every_member_and_no_vacant_seat() {
    let members = set_up(5, 1, SPLIT_WITH_COIN.specs(5));
    let judge = scheme(&members[0]);
    assert_eq!(vacant_seats(&judge).len(), 1);
    simulate(&members[0].committee().clone(), 5, 100, async |mut cluster| {
        for member in members {
            cluster.start(Ok(member)).await;
        }
        cluster.finalize(80).await;
        let (leaders, record) = (Leaders::of(&judge), cluster.nodes[&2].ledger.0.lock().unwrap());
        let by_coin = record.finalized.iter().map(|(view, block)| {
            leaders.elect(Round::new(Epoch::new(1), View::new(view + 1)), Some(&block.certificate))
        });
        let first_views =
            (0..5).map(|epoch| leaders.elect(Round::new(Epoch::new(epoch), View::new(1)), None));
        for elected in [by_coin.collect::<BTreeSet<_>>(), first_views.collect()] {
            let elected: BTreeSet<_> = elected.into_iter().map(|seat| judge.member(seat)).collect();
            assert_eq!(elected, cluster.committee.members().map(Some).collect());
        }
    });
}

#[test]
fn a_vote_from_a_vacant_seat_is_invalid() {
    let (members, events) = (set_up(5, 1, MAC.specs(5)), Events::default());
    let judge = events.scheme(&members[0]);
    let subject: Subject<'_, Digest> = Subject::Nullify { round: Round::zero() };
    let good = scheme(&members[1]).sign(subject).unwrap();
    let vacant = Attestation { signer: vacant_seats(&judge)[0], ..good.clone() };
    let sorted =
        judge.verify_attestations(&mut test_rng(), subject, [vacant.clone(), good.clone()], &Sequential);
    assert_eq!((sorted.verified, sorted.invalid, events.failures()), (vec![good], vec![vacant.signer], 0));
}

#[test]
fn every_validator_finds_the_same_seats_for_each_kind_of_network_key() {
    fn check<K: Signer>(members: &[Member]) {
        let key = |member: u16| K::from_seed(member.into()).public_key();
        let seats = |member, first| {
            let listed = (first..=7).map(|member| (id(member), key(member)));
            let scheme = quorate_commonware::Scheme::<_>::new(config(member), listed).unwrap();
            scheme.participants().iter().cloned().collect::<Vec<_>>()
        };
        // One lists the members that were left out, and the other does not.
        let (all, mut held) = (seats(&members[0], 1), (3..=7).map(key).collect::<Vec<_>>());
        assert_eq!((all.len(), &all), (7, &seats(&members[1], 3)));
        assert!(!all.contains(&key(1)) && !all.contains(&key(2)));
        held.sort();
        assert_eq!(all[..5], held, "a vacant seat moved a member's");
    }
    let members = set_up(7, 2, MAC.specs(7));
    check::<ed25519::PrivateKey>(&members);
    check::<secp256r1::standard::PrivateKey>(&members);
    check::<bls12381::PrivateKey>(&members);
}

#[test]
fn a_member_that_claims_a_vacant_seats_key_or_the_last_of_all_takes_no_seat_away() {
    let members = set_up(5, 1, MAC.specs(5));
    let honest = scheme(&members[0]);
    let vacant = honest.participants()[usize::from(vacant_seats(&honest)[0])].clone();
    let last = (0..=255).rev().find_map(|byte| {
        let mut bytes = vec![255; 32];
        bytes[30] = byte;
        commonware_codec::DecodeExt::decode(bytes).ok()
    });
    for claimed in [vacant, last.unwrap()] {
        let listed = (2..=4).map(|member| (id(member), peer(member))).chain([(id(5), claimed)]);
        let scheme = Scheme::new(config(&members[0]), listed).unwrap();
        assert_eq!((scheme.participants().len(), vacant_seats(&scheme).len()), (5, 1));
    }
}

#[test]
fn a_quorum_that_suits_only_those_who_came_is_refused() {
    let members = set_up(5, 1, vec![KeySpec::new("votes", SplitSignature, Quorum::new(3).unwrap())]);
    assert_eq!(
        Scheme::new(config(&members[0]), validators(members[0].committee())).unwrap_err(),
        Error::Quorum { key: "votes".into(), found: 3, needed: 4, members: 5 }
    );
}
