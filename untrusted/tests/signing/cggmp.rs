//! ECDSA by CGGMP. Finding primes and proving moduli are slow, so most of this runs only when asked for.

use quorate::Fingerprint;
use quorate::signing::Outcome;
use quorate_common::internal::calls::signing::Prepare;
use quorate_common::internal::calls::{self, Call, Codec};

use super::host::{Enclave, task, ticket};
use super::network::Network;
use super::*;

fn key(scheme: Scheme, quorum: u16) -> KeySpec {
    let mut key = spec(scheme, quorum);
    (key.protocol, key.digests) = (Some(Protocol::Cggmp), scheme == P256);
    key
}

#[test]
fn a_member_signs_only_with_its_own_primes() {
    let members = members(&Dealer::new(24, 1..=3, 1, &[key(SECP256K1, 2)]).unwrap(), &[]);
    assert_says(members[0].start(&task(Some(MESSAGE)), &ticket(&members[..2])), "call `Member::prepare`");
    assert_says(members[0].prepare(Some(&primes::sealed(&members[1]))), "not this member's primes");
    let sealed = Some(primes::sealed(&members[0]).into());
    let stray = Call::Prepare(Prepare { committee: Fingerprint::from_bytes([0; 32]), sealed });
    assert_says(calls::payload(&members[0].send(&stray.to_bytes())).map(drop), "another committee's keys");
    members[0].prepare(Some(&primes::sealed(&members[0]))).unwrap();
    members[0].start(&task(Some(MESSAGE)), &ticket(&members[..2])).unwrap();
    assert_says(Dealer::new(24, 1..=18, 1, &[key(SECP256K1, 17)]), "a quorum of at most 16");
}

#[test]
#[ignore = "needs a few minutes"]
fn signers_prove_their_moduli_once_and_then_sign_and_presign_under_any_key() {
    let made = quorate::setup::local(3, 1, &[key(SECP256K1, 2), key(P256, 2)], &Backend::software()).unwrap();
    let (_root, all) = loose::directories(&made);
    let two = &all[..2];
    two.iter().for_each(|member| drop(member.prepare(Some(&primes::sealed(member))).unwrap()));
    let run = |job: &dyn Fn(&Member) -> Job| Network::new(&Vec::from_iter(two.iter().map(job))).run();
    let key = |member: &Member, scheme: Scheme| member.key::<Sign>(scheme.name()).unwrap();

    let first = run(&|member| key(member, SECP256K1).job(MESSAGE).unwrap().path(&path("m/0/7")).unwrap());
    key(&all[2], SECP256K1)
        .derive(&path("m/0/7"))
        .unwrap()
        .verify(MESSAGE, first.signature().as_bytes())
        .unwrap();
    let second = run(&|member| key(member, P256).job(&[7; 32]).unwrap());
    key(&all[2], P256).public().verify(&[7; 32], second.signature().as_bytes()).unwrap();
    assert_eq!((first.rounds, second.rounds), (11, 7));

    assert_says(key(&all[0], P256).presign(1), "forgery");
    assert_eq!(run(&|member| key(member, SECP256K1).presign(1).unwrap()).outcome, Some(Outcome::Presigned));
    let presigned = run(&|member| job(member, SECP256K1));
    key(&all[2], SECP256K1).public().verify(MESSAGE, presigned.signature().as_bytes()).unwrap();
    assert_eq!(presigned.rounds, 1);

    let mut terms = loose::terms(&[1, 2, 3]);
    terms.protocol = Protocol::Cggmp;
    let record = loose::generate(&all, &terms);
    run(&|member| loose::signing_key(member, &record).job(MESSAGE).unwrap()).signature();
}

#[test]
#[ignore = "needs a few minutes"]
fn a_member_finds_its_primes_once_and_they_are_erased_with_it() {
    let made = quorate::setup::local(3, 1, &[key(SECP256K1, 2)], &Backend::software()).unwrap();
    let (root, members) = loose::directories(&made);
    let (sealed, directory) = (members[0].prepare(None).unwrap(), root.path().join("1"));
    assert_eq!(*Member::open(&directory, &Backend::software()).unwrap().prepare(None).unwrap(), *sealed);
    quorate::storage::erase_member(&directory).unwrap();
    assert!(!directory.exists());
}
