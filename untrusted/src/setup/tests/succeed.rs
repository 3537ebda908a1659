//! What an old operator signs as its committee's successor, and what it refuses.

use quorate_common::internal::committee::Body;
use quorate_common::{Committee, Succession};
use tempfile::TempDir;

use super::chain::Scenario;
use super::hosts::endorsed;
use super::{four, id, identity};
use crate::setup::{Consent, Identity, SucceedError, succeed};

/// A committee of members 1 to 4, and the records of its operators.
struct Old(Committee, TempDir);

impl Old {
    fn new() -> Self {
        let made = Scenario::new(0, four()).run();
        Self(made.committee().clone(), TempDir::new().unwrap())
    }

    fn operator(&self, member: u16) -> Identity {
        identity(id(member)).with_record(self.1.path())
    }

    /// A successor with the same keys, as anyone can write one for operators whose keys they hold.
    fn next(&self, members: [u16; 4], edit: impl FnOnce(&mut Body)) -> Committee {
        let mut body = self.0.body().clone();
        (body.previous, body.epoch) = (Some(self.0.fingerprint()), body.epoch.next().unwrap());
        body.terms.as_mut().unwrap().chain = None;
        for (seat, member) in body.members.iter_mut().zip(members) {
            (seat.id, seat.operator) = (id(member), identity(id(member)).public_key());
        }
        edit(&mut body);
        endorsed(body, &members)
    }

    fn sign(&self, member: u16, new: &Committee) -> Result<Succession, SucceedError> {
        succeed(&self.0, new, &self.operator(member), Consent::default(), false)
    }
}

#[test]
fn an_operator_signs_one_successor_and_a_second_only_when_told_to() {
    let old = Old::new();
    let (new, rival) = (old.next([1, 2, 3, 5], |_| {}), old.next([1, 2, 3, 6], |_| {}));
    let mut proof = old.sign(1, &new).unwrap();
    assert_eq!(old.sign(1, &new).unwrap(), proof);
    [2, 4].iter().for_each(|&member| proof.merge(&old.0, &old.sign(member, &new).unwrap()).unwrap());
    proof.verify(&old.0, &new).unwrap();
    assert!(old.operator(4).handed_over(old.0.fingerprint()).unwrap().is_some());

    let is_fork =
        |signed| matches!(signed, Err(SucceedError::Fork { signed, .. }) if signed == new.fingerprint());
    assert!(is_fork(old.sign(1, &rival)));
    let second = succeed(&old.0, &rival, &old.operator(1), Consent::default(), true).unwrap();
    assert_eq!(second.successor(), rival.fingerprint());
    assert!(is_fork(old.sign(1, &rival)) && old.sign(1, &new).is_ok());
}

#[test]
fn nothing_is_signed_without_a_record_on_disk() {
    let old = Old::new();
    let new = old.next([1, 2, 3, 4], |_| {});
    let signed = succeed(&old.0, &new, &identity(id(1)), Consent::default(), false);
    assert!(matches!(signed, Err(SucceedError::Record(_))));
}

#[test]
fn only_the_next_epoch_of_a_run_in_rounds_is_signed_and_a_refusal_records_nothing() {
    let old = Old::new();
    let next = |edit: fn(&mut Body)| old.next([1, 2, 3, 5], edit);
    let stranger = next(|body| body.previous = Some(body.fingerprint()));
    let later = next(|body| body.epoch = body.epoch.next().unwrap());
    for new in [&old.0, &stranger, &later] {
        assert_eq!(old.sign(1, new), Err(SucceedError::NotTheSuccessor));
    }
    let logged = next(|body| body.terms.as_mut().unwrap().chain = Some("chain 7".into()));
    assert_eq!(old.sign(1, &logged), Err(SucceedError::MadeOverALog));
    assert_eq!(old.sign(5, &next(|_| {})), Err(SucceedError::NotAnOperator));
    assert_eq!(old.1.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_successor_of_version_1_needs_as_many_endorsements_as_any_roster_would() {
    let old = Old::new();
    let mut body = old.next([1, 2, 3, 4], |body| body.terms = None).body().clone();
    body.members.pop();
    for key in body.keys.iter_mut().filter(|key| key.spec.name == "coin") {
        key.verification.truncate(key.verification.len() / 4 * 3);
    }
    let short = old.sign(1, &endorsed(body.clone(), &[1, 2]));
    assert_eq!(short, Err(SucceedError::Unendorsed { have: 2, need: 3 }));
    old.sign(1, &endorsed(body, &[1, 2, 3])).unwrap();
}

#[test]
fn a_handover_that_the_operator_did_not_see_needs_consent_to_lose_keys_or_members() {
    let old = Old::new();
    let needs = |dropped: &[&str], replaced: &[&str], takeover| {
        let names = |names: &[&str]| names.iter().map(|&name| name.into()).collect();
        Err(SucceedError::NeedsConsent { dropped: names(dropped), replaced: names(replaced), takeover })
    };
    let dropped = old.next([1, 2, 3, 5], |body| drop(body.keys.remove(0)));
    let replaced = old.next([1, 2, 3, 5], |body| body.keys[1].verification[0] ^= 1);
    let forged = old.next([1, 5, 6, 7], |_| {});
    let only = Consent::default();
    for (new, refusal, consent) in [
        (&dropped, needs(&["coin"], &[], false), Consent { drop_keys: true, ..only }),
        (&replaced, needs(&[], &["common"], false), Consent { rotate_keys: true, ..only }),
        (&forged, needs(&[], &[], true), Consent { takeover: true, ..only }),
    ] {
        let old = Old(old.0.clone(), TempDir::new().unwrap());
        assert_eq!(old.sign(4, new), refusal);
        succeed(&old.0, new, &old.operator(4), consent, false).unwrap();
        // Member 1 has endorsed it.
        old.sign(1, new).unwrap();
    }
    old.operator(4).note_handover(&dropped).unwrap();
    assert_eq!(old.sign(4, &replaced), needs(&[], &["common"], false));
    old.sign(4, &dropped).unwrap();
}
