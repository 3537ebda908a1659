//! Which entries a chain admits, and which endorsements it counts.

use std::sync::Arc;

use quorate_common::internal::base::codec::Codec;
use quorate_common::{Fingerprint, Succession};

use super::{first_epoch, next_epoch};
use crate::setup::log::entry::{Endorsement, Envelope, Kind};
use crate::setup::log::{EntryError, Ledger, Status};
use crate::setup::tests::chain::{Scenario, UNTIL};
use crate::setup::tests::{cheap_keys, id, identity};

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
        let ledger = with(wrong);
        assert_eq!((ledger.status(), ledger.succession_entry(&identity(id(1)))), (Status::Open, None));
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
    ledger.finalize(UNTIL + 9, [real(4, Kind::Succeed)]).unwrap();
    ledger.succession().unwrap().verify(old.committee(), chain.committee()).unwrap();
}
