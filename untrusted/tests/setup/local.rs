//! Set-up in one process.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use quorate::setup::{self, Field, HandoverError, Policy, Reason, Roster, Session, SetupError, Step};
use quorate::{Backend, Committee, Epoch, Fingerprint, Scheme};

use crate::{backend, ciphertext, draft, every_scheme, id, identity, key, open, result};

#[test]
fn every_scheme_gets_a_key_that_any_quorum_and_no_fewer_can_use() {
    let made = setup::local(4, 1, &every_scheme(3), &backend()).unwrap();
    let members = open(&made);
    assert_eq!(made.committee.epoch(), Epoch::FIRST);
    for spec in made.committee.keys() {
        let ciphertext = ciphertext(&made.committee, &spec.name);
        let first = result(&members[..3], spec, &ciphertext);
        assert!(first.is_some() && first == result(&members[1..], spec, &ciphertext), "{}", spec.name);
        assert_eq!(result(&members[2..], spec, &ciphertext), None, "{}", spec.name);
    }
}

#[test]
fn no_two_keys_or_committees_share_a_secret() {
    let schemes = [Scheme::StandardCoin, Scheme::StandardCoinBls, Scheme::CommonCoin];
    let keys: Vec<_> = (0..6).map(|i| key(&format!("key{i}"), schemes[i % 3], 1)).collect();
    let secrets = |_| {
        let committee = setup::local(2, 0, &keys, &backend()).unwrap().committee;
        committee.body().keys.iter().map(|key| key.verification.clone()).collect::<Vec<_>>()
    };
    assert_eq!((0..2).flat_map(secrets).collect::<BTreeSet<_>>().len(), 12);
}

#[test]
fn one_member_is_a_committee() {
    let keys = [key("votes", Scheme::SplitSignature, 1)];
    let made = setup::local(1, 0, &keys, &backend()).unwrap();
    assert!(result(&open(&made), &keys[0], &[]).is_some());
    assert_eq!((made.rounds, made.bytes_sent), (7, 0));
}

#[test]
fn a_member_who_never_starts_is_left_out_if_the_roster_allows_it() {
    let keys = [key("votes", Scheme::SplitSignature, 3)];
    let without_65535 = |absent| {
        let mut draft = draft(&[3, 40, 500, 65_535], 1, &keys);
        draft.absent = absent;
        let roster = Roster::new(draft).unwrap();
        setup::run_local(
            [3, 40, 500].map(|member| Session::setup(&roster, &identity(member), &backend()).unwrap()).into(),
        )
    };
    let made = without_65535(1).unwrap();
    assert_eq!((made.committee.size(), made.committee.left_out().collect()), (4, vec![id(65_535)]));
    assert!(result(&open(&made), &keys[0], &[]).is_some());

    let error = without_65535(0).unwrap_err();
    let silent = [(id(65_535), Reason::Silent(Step::Enclaves))];
    assert!(matches!(&error, SetupError::TooManyLeftOut { left_out, allowed: 0, .. } if *left_out == silent));
    assert!(!error.is_usage());
}

#[test]
fn impossible_sizes_are_typed_errors() {
    for (members, faults, quorum, field) in [
        (0, 0, 1, Field::Members),
        (4, 2, 2, Field::Faults),
        (4, 1, 4, Field::Quorum(0)),
        (1025, 0, 1, Field::Members),
    ] {
        let made = setup::local(members, faults, &[key("coin", Scheme::StandardCoin, quorum)], &backend());
        assert!(matches!(made, Err(SetupError::Roster(error)) if error.field == field), "{field:?}");
    }
}

#[test]
fn what_the_others_would_refuse_is_refused_before_anything_is_signed() {
    let draft = || draft(&[1, 2, 3], 1, &[key("coin", Scheme::StandardCoin, 2)]);
    let start = |draft, member, backend: &Backend| {
        let error = Session::setup(&Roster::new(draft).unwrap(), &identity(member), backend).unwrap_err();
        assert!(error.is_usage(), "{error}");
        error
    };
    assert_eq!(start(draft(), 4, &backend()), SetupError::NotInRoster);

    let mut handover = draft();
    handover.previous = Some(Fingerprint::from_bytes([1; 32]));
    assert_eq!(start(handover, 1, &backend()), HandoverError::NeedsPrevious.into());

    let mut stronger = draft();
    stronger.policy = Policy::simulation(vec![[1; 32]]);
    assert!(matches!(start(stronger.clone(), 1, &backend()), SetupError::Unfit(_)));
    assert!(start(stronger, 1, &Backend::software()).to_string().contains("policy is simulation"));
}

#[test]
fn an_identity_signs_for_a_roster_once_and_only_signing_uses_it_up() {
    let roster = Roster::new(draft(&[1, 2, 3], 1, &[key("coin", Scheme::StandardCoin, 2)])).unwrap();
    let start = || Session::setup(&roster, &identity(1), &backend());
    drop(start().unwrap());
    let (mut first, mut racing) = (start().unwrap(), start().unwrap());
    assert!(first.poll().unwrap().is_some());
    assert!(matches!(racing.poll(), Err(SetupError::AlreadyRun { .. })));
    assert!(matches!(start(), Err(SetupError::AlreadyRun { .. })));
    Session::setup(&roster, &identity(2), &backend()).unwrap();
}

#[test]
fn a_start_of_more_than_a_day_ago_is_refused() {
    let started = |hours| {
        let mut draft = draft(&[1], 0, &[key("coin", Scheme::StandardCoin, 1)]);
        draft.start = (SystemTime::now() - Duration::from_hours(hours)).try_into().unwrap();
        Session::setup(&Roster::new(draft).unwrap(), &identity(1), &backend()).err()
    };
    assert_eq!([started(23), started(25)], [None, Some(SetupError::Stale)]);
}

#[test]
fn a_committee_needs_all_but_absent_of_its_signatures_and_lists_the_left_out_again() {
    let made = |absent, running: &[u16]| {
        let mut draft = draft(&[1, 2, 3, 4], 1, &[key("coin", Scheme::StandardCoin, 2)]);
        draft.absent = absent;
        let roster = Roster::new(draft).unwrap();
        let session = |&member: &u16| Session::setup(&roster, &identity(member), &backend()).unwrap();
        (setup::run_local(running.iter().map(session).collect()).unwrap().committee, roster)
    };
    let signed_by = |committee: &Committee, count| {
        let mut json: serde_json::Value = serde_json::from_str(&committee.to_json()).unwrap();
        json["signatures"].as_array_mut().unwrap().truncate(count);
        Committee::from_json(json.to_string().as_bytes())
    };
    let (strict, _) = made(0, &[1, 2, 3, 4]);
    assert!(signed_by(&strict, 3).unwrap_err().to_string().contains("n - absent = 4"));
    let (lenient, roster) = made(1, &[1, 2, 4]);
    assert_eq!(signed_by(&lenient, 3).unwrap().absent(), 1);

    let next = setup::Draft::handover(&lenient, roster.start(), roster.round(), roster.policy().clone());
    let next = Roster::new(next).unwrap();
    assert_eq!((next.members(), next.absent()), (roster.members(), 1));
}
