//! ECDSA by DKLs23, which takes only a quorum of signers. No SGX image has it, so these members are dealt.

use quorate::signing::Outcome;
use quorate_common::internal::calls::Codec;
use quorate_common::internal::calls::signing::StepReply;

use super::host::{Enclave, Run, assert_gone, task};
use super::network::Network;
use super::*;

fn dealer(scheme: Scheme, ids: &[u16], quorum: u16, digests: bool) -> Dealer {
    let mut key = spec(scheme, quorum);
    (key.protocol, key.digests) = (Some(Protocol::Dkls), digests);
    Dealer::new(23, ids.iter().copied(), 1, &[key]).unwrap()
}

#[test]
fn a_quorum_with_any_ids_signs_under_a_derived_key() {
    for (scheme, quorum, digests) in [(SECP256K1, 3, true), (P256, 2, false)] {
        let members = members(&dealer(scheme, &[1, 7, 300, 65_535], quorum, digests), &[]);
        let key = |member: &Member| member.key::<Sign>(scheme.name()).unwrap();
        let job = |member| key(member).job(&[7; 32]).unwrap().path(&path("m/0/7")).unwrap();
        let done = Network::new(&Vec::from_iter(members.iter().rev().take(quorum.into()).map(job))).run();
        key(&members[0])
            .derive(&path("m/0/7"))
            .unwrap()
            .verify(&[7; 32], done.signature().as_bytes())
            .unwrap();
        assert_eq!((done.tickets.len(), done.rounds), (1, 7));
        assert_says(key(&members[0]).presign(1), "has no presignatures");
    }
}

#[test]
fn two_of_three_sign_around_a_liar() {
    let done = Network::new(&jobs(&members(&dealer(SECP256K1, &[1, 2, 3], 2, false), &[1]), SECP256K1)).run();
    assert!(matches!(done.outcome, Some(Outcome::Signed(_))) && (2..=3).contains(&done.tickets.len()));
}

#[test]
fn each_run_has_transfers_of_its_own_which_a_failure_destroys() {
    let members = members(&dealer(SECP256K1, &[1, 2, 3], 2, false), &[]);
    let (first, second) = [(); 2].map(|()| Run::start(&members[..2], &task(Some(MESSAGE))).after(1)).into();
    let is_transfer = |run: &Run<'_>| matches!(StepReply::from_bytes("", &run.replies[&id(2)]), Ok(StepReply::Letters(it)) if it[&id(1)].0.len() > 50_000);
    assert!(is_transfer(&first) && is_transfer(&second));
    assert_says(members[0].go_on(second.name, first.letters(1)), "does not open");
    assert_gone(members[0].go_on(second.name, second.letters(1)));
}
