//! Which entries a chain admits, and which endorsements it counts.

use std::sync::Arc;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::committee::Body;
use quorate_common::{Fingerprint, Succession};

use super::{FOUR, first_epoch, next_epoch};
use crate::setup::Step;
use crate::setup::log::entry::{Endorsement, Envelope, Kind};
use crate::setup::log::{EntryError, Ledger, Status};
use crate::setup::tests::chain::{Scenario, UNTIL};
use crate::setup::tests::faults::Fault;
use crate::setup::tests::{cheap_keys, draft, id, identity};

fn entry(ledger: &Ledger, kind: Kind, from: u16, content: &[u8]) -> Arc<[u8]> {
    Envelope { roster: ledger.roster().id(), kind, from: id(from), to: None, content: content.into() }
        .sign(&identity(id(from)))
}

#[test]
fn each_entry_that_is_not_admitted_is_refused_with_its_cause() {
    let (old, _) = first_epoch(cheap_keys(2));
    let mut ledger = Scenario::new(0, next_epoch()).after(&old).ledger();
    let good = entry(&ledger, Kind::Authorize, 1, &[0; 64]);
    let read = || Envelope::peek(&good).unwrap();
    for (wrong, cause) in [
        (Envelope { roster: [7; 32], ..read() }.sign(&identity(id(1))), EntryError::OtherRoster),
        (Envelope { to: Some(id(2)), ..read() }.sign(&identity(id(1))), EntryError::Stranger(id(1))),
        (read().sign(&identity(id(2))), EntryError::Forged(id(1))),
        (entry(&ledger, Kind::Deal, 9, &[]), EntryError::Stranger(id(9))),
        (entry(&ledger, Kind::Authorize, 5, &[]), EntryError::Stranger(id(5))),
        (entry(&ledger, Kind::Endorse, 4, &[]), EntryError::Stranger(id(4))),
        (entry(&ledger, Kind::Authorize, 1, &[0; 65]), EntryError::TooLong),
        (entry(&ledger, Kind::Succeed, 1, &[0; 64]), EntryError::OutOfTurn),
    ] {
        assert_eq!(ledger.check(&wrong), Err(cause));
    }
    for place in 0..good.len() {
        let mut damaged = good.to_vec();
        damaged[place] ^= 1;
        assert!(ledger.check(&damaged).is_err() && ledger.check(&good[..place]).is_err(), "at byte {place}");
    }

    ledger.check(&good).unwrap();
    ledger.finalize(3, [&good]).unwrap();
    assert_eq!(ledger.check(&entry(&ledger, Kind::Authorize, 1, &[1; 64])), Err(EntryError::Repeated(id(1))));
    assert!(ledger.finalize(3, [&good]).is_err(), "a height comes once");
    ledger.finalize(UNTIL, [&good; 0]).unwrap();
    assert_eq!(ledger.check(&entry(&ledger, Kind::Authorize, 2, &[0; 64])), Err(EntryError::OutOfTurn));
}

#[test]
fn only_true_endorsements_of_one_committee_count_and_only_true_signatures_of_its_succession() {
    let (old, _) = first_epoch(cheap_keys(2));
    let mut scenario = Scenario::new(0, next_epoch()).after(&old);
    scenario.delay = Box::new(|_, _, _| Some(1));
    let chain = scenario.run();
    let real = |member, kind| chain.posted(id(member), kind).next().unwrap().clone();
    let after = |entries: &[Arc<[u8]>]| {
        let mut ledger = scenario.ledger();
        ledger.finalize(1, entries).unwrap();
        ledger
    };
    let changed = |change: fn(&mut Endorsement)| {
        let real = real(1, Kind::Endorse);
        let mut endorsement =
            Endorsement::from_bytes("endorsement", &Envelope::peek(&real).unwrap().content).unwrap();
        change(&mut endorsement);
        entry(&chain.ledger, Kind::Endorse, 1, &endorsement.to_bytes())
    };
    let with = |first| after(&[first, real(2, Kind::Endorse), real(3, Kind::Endorse)]);
    for wrong in [
        real(2, Kind::Endorse),
        changed(|endorsement| endorsement.signature[0] ^= 1),
        changed(|endorsement| endorsement.fingerprint = Fingerprint::from_bytes([7; 32])),
        changed(|endorsement| endorsement.body = None),
        changed(|endorsement| endorsement.body.as_mut().unwrap().name = "another".into()),
    ] {
        let mut ledger = with(wrong);
        assert_eq!((ledger.status(), ledger.succession_entry(&identity(id(1)))), (Status::Open, None));
        ledger.finalize(2, [real(5, Kind::Endorse)]).unwrap();
        assert!(matches!(ledger.status(), Status::Succeeded(_)), "a false one spoils the true ones");
    }

    let mut ledger = with(changed(|_| ()));
    assert!(
        matches!(ledger.status(), Status::Succeeded(committee) if committee.fingerprint() == chain.committee().fingerprint())
    );
    assert_eq!(ledger.succession_entry(&identity(id(5))), None, "it is no old operator");
    let statement = Succession::new(old.committee(), chain.committee()).unwrap().statement();
    let borrowed = entry(&ledger, Kind::Succeed, 3, &identity(id(2)).sign(&statement));
    ledger.finalize(2, [real(1, Kind::Succeed), real(2, Kind::Succeed), borrowed]).unwrap();
    assert_eq!(ledger.succession(), None);
    assert_eq!(ledger.succession_entry(&identity(id(1))), None, "the log has this operator's");
    ledger.finalize(UNTIL + 9, [real(4, Kind::Succeed)]).unwrap();
    ledger.succession().unwrap().verify(old.committee(), chain.committee()).unwrap();
}

/// A new ledger of the scenario, after these members have endorsed `body` in this order.
fn endorsed(scenario: &Scenario<'_>, body: &Body, members: &[u16]) -> Ledger {
    let (mut ledger, fingerprint) = (scenario.ledger(), body.fingerprint());
    for (height, &member) in (1..).zip(members) {
        let signature = identity(id(member)).sign(&Body::endorsement(&fingerprint));
        let content = Endorsement { fingerprint, signature, body: Some(body.clone()) }.to_bytes();
        ledger.finalize(height, [entry(&ledger, Kind::Endorse, member, &content)]).unwrap();
    }
    ledger
}

#[test]
fn an_endorsement_counts_only_for_this_roster_and_from_a_member_who_is_not_left_out() {
    let scenario = Scenario::new(0, draft(FOUR, 1, cheap_keys(2))).with(4, Fault::Crash(Step::Enclaves));
    let mut body = scenario.run().committee().body().clone();
    assert_eq!(body.left_out, [id(4)]);
    assert_eq!(endorsed(&scenario, &body, &[4, 1, 2]).status(), Status::Open);
    assert!(matches!(endorsed(&scenario, &body, &[4, 1, 2, 3]).status(), Status::Succeeded(_)));
    body.roster = [7; 32];
    assert_eq!(endorsed(&scenario, &body, &[1, 2, 3]).status(), Status::Open);
}

#[test]
fn an_old_operator_signs_no_succession_to_a_committee_that_swaps_a_carried_key() {
    let (old, _) = first_epoch(cheap_keys(2));
    let scenario = Scenario::new(0, next_epoch()).after(&old);
    let mut body = scenario.run().committee().body().clone();
    assert!(endorsed(&scenario, &body, &[1, 2, 3]).succession_entry(&identity(id(4))).is_some());
    body.keys[0].public = body.keys[0].verification[..32].into();
    let ledger = endorsed(&scenario, &body, &[1, 2, 3]);
    assert!(matches!(ledger.status(), Status::Succeeded(_)));
    assert_eq!(ledger.succession_entry(&identity(id(4))), None);
}
