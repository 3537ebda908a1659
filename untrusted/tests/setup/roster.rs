//! What makes a roster, and what its id depends on.

use std::collections::BTreeSet;
use std::time::{Duration, UNIX_EPOCH};

use quorate::setup::{Draft, Field, Log, Policy, Roster, UnixTime};
use quorate::{Approvals, Fingerprint, Forensics, Quorum, Scheme};

use crate::{draft, id, identity, key};

fn dcap(measurements: &[u8], statuses: &[&str], collateral: &str) -> Policy {
    let statuses = statuses.iter().map(|status| status.parse().unwrap()).collect();
    Policy::dcap(measurements.iter().map(|&byte| [byte; 32]).collect(), statuses, collateral.into())
}

fn full() -> Draft {
    let keys = [key("votes", Scheme::SplitSignature, 3), key("wallet", Scheme::CommonSignatureP256, 3)];
    let mut draft = draft(&[1, 2, 3, 4, 9], 1, &keys);
    draft.start = UnixTime::new(Duration::from_secs(1_800_000_000)).unwrap();
    draft.policy = dcap(&[1, 2], &["UpToDate", "SWHardeningNeeded"], "{}");
    draft.previous = Some(Fingerprint::from_bytes([1; 32]));
    draft.leaving = vec![id(5), id(6)];
    draft.rotate = vec!["votes".into(), "wallet".into()];
    draft
}

fn changed(change: impl FnOnce(&mut Draft)) -> Draft {
    let mut draft = full();
    change(&mut draft);
    draft
}

#[test]
fn the_order_of_entries_does_not_change_the_id() {
    let reordered = changed(|draft| {
        draft.members.reverse();
        draft.keys.reverse();
        draft.leaving.reverse();
        draft.rotate.reverse();
        draft.policy = dcap(&[2, 1, 2], &["SWHardeningNeeded", "UpToDate"], "{}");
    });
    let roster = Roster::new(full()).unwrap();
    assert_eq!(Roster::new(reordered).unwrap(), roster);
    assert_eq!(Roster::from_bytes(&roster.to_bytes()).unwrap(), roster, "an enclave computes the same id");
}

#[test]
fn every_part_of_the_meaning_changes_the_id() {
    let changes: &[fn(&mut Draft)] = &[
        |_| (),
        |draft| draft.name.push('2'),
        |draft| draft.faults = 2,
        |draft| draft.absent = 1,
        |draft| draft.start = UnixTime::new(draft.start.get() + Duration::from_nanos(1)).unwrap(),
        |draft| draft.round *= 2,
        |draft| draft.policy = Policy::Software,
        |draft| draft.policy = Policy::simulation(vec![[1; 32], [2; 32]]),
        |draft| draft.policy = dcap(&[1], &["UpToDate", "SWHardeningNeeded"], "{}"),
        |draft| draft.policy = dcap(&[1, 2], &["UpToDate"], "{}"),
        |draft| draft.policy = dcap(&[1, 2], &["UpToDate", "SWHardeningNeeded"], "[]"),
        |draft| draft.previous = Some(Fingerprint::from_bytes([2; 32])),
        |draft| draft.members[4].id = id(10),
        |draft| draft.members[4].operator = identity(10).public_key(),
        |draft| draft.leaving.truncate(1),
        |draft| draft.rotate.truncate(1),
        |draft| draft.keys[0].scheme = Scheme::StandardSignature,
        |draft| draft.keys[0].quorum = Quorum::new(4).unwrap(),
        |draft| draft.keys[0].forensics = Forensics::Combinatorial,
        |draft| draft.keys[1].approvals = Approvals::Mac,
        |draft| draft.keys[1].digests = true,
        |draft| draft.members[0].ppid = Some([1; 16]),
        |draft| draft.members[1].ppid = Some([1; 16]),
        |draft| draft.policy = draft.policy.clone().with_advisories(vec!["INTEL-SA-00615".into()]),
        |draft| (draft.rotate, draft.exposed) = (vec!["votes".into()], vec!["wallet".into()]),
    ];
    let rosters: Vec<_> = changes.iter().map(|change| Roster::new(changed(change)).unwrap()).collect();
    assert_eq!(rosters.iter().map(Roster::id).collect::<BTreeSet<_>>().len(), changes.len());
    for roster in rosters {
        assert_eq!(Roster::from_bytes(&roster.to_bytes()).unwrap(), roster);
    }
}

#[test]
fn a_common_key_outside_hardware_is_refused_unless_allowed_which_changes_no_id() {
    let under = |policy, allowed| {
        Roster::new(changed(|draft| (draft.policy, draft.exposed_keys) = (policy, allowed))).unwrap()
    };
    under(full().policy, false).check_protection().unwrap();
    for policy in [Policy::Software, Policy::simulation(Vec::new())] {
        let (refused, allowed) = (under(policy.clone(), false), under(policy, true));
        let error = refused.check_protection().unwrap_err().to_string();
        assert!(error.contains("key wallet") && error.contains("use standard-signature"), "{error}");
        assert_eq!((allowed.check_protection(), allowed.id()), (Ok(()), refused.id()));
    }
}

#[test]
fn each_mistake_is_refused_at_its_place() {
    let mut small_order = [0; 32];
    small_order[0] = 1;
    type Mistake<'a> = &'a dyn Fn(&mut Draft);
    let cases: &[(Field, &str, Mistake<'_>)] = &[
        (Field::Name, "1 to 64 bytes", &|draft| draft.name.clear()),
        (Field::Name, "control", &|draft| draft.name = "a\x1b[2J".into()),
        (Field::Round, "millisecond", &|draft| draft.round = Duration::ZERO),
        (Field::Round, "one day", &|draft| draft.round = Duration::MAX),
        (Field::Chain, "1 to 64 bytes", &|draft| draft.log = Some(Log::new("", 5, 50))),
        (Field::Patience, "at least one block", &|draft| draft.log = Some(Log::new("chain", 0, 50))),
        (Field::Patience, "less than `until`", &|draft| draft.log = Some(Log::new("chain", 50, 50))),
        (Field::Faults, "at least 7 members", &|draft| draft.faults = 3),
        (Field::Faults, "at least 5 members", &|draft| (draft.faults, _) = (2, draft.members.pop())),
        (Field::Faults, "131071", &|draft| draft.faults = u16::MAX),
        (Field::Absent, "above faults", &|draft| draft.absent = 2),
        (Field::Absent, "two committees", &|draft| (draft.faults, draft.absent) = (2, 2)),
        (Field::Ppid(1), "only dcap", &|draft| {
            (draft.policy, draft.members[1].ppid) = (Policy::Software, Some([1; 16]))
        }),
        (Field::Policy, "not the id of an advisory", &|draft| {
            draft.policy = draft.policy.clone().with_advisories(vec!["SA 615".into()])
        }),
        (Field::Exposed(0), "carried over", &|draft| draft.exposed.push("wallet".into())),
        (Field::Exposed(0), "only a common key", &|draft| {
            (draft.rotate, draft.exposed) = (vec![], vec!["votes".into()])
        }),
        (Field::Policy, "measurement", &|draft| draft.policy = dcap(&[], &[], "{}")),
        (Field::Policy, "limit is 64", &|draft| draft.policy = dcap(&Vec::from_iter(0..65), &[], "{}")),
        (Field::Policy, "limit is 256", &|draft| {
            let ids = (0..257).map(|number| format!("INTEL-SA-{number:05}"));
            draft.policy = draft.policy.clone().with_advisories(ids.collect())
        }),
        (Field::Exposed(0), "carried over", &|draft| {
            (draft.previous, draft.leaving, draft.rotate) = (None, vec![], vec![]);
            draft.exposed.push("wallet".into())
        }),
        (Field::Leaving(1024), "limit is 1024", &|draft| draft.leaving = (10..1035).map(id).collect()),
        (Field::Members, "no members", &|draft| draft.members.clear()),
        (Field::Member(3), "id 2 is listed twice", &|draft| draft.members[3].id = id(2)),
        (Field::Operator(3), "also member 1's", &|draft| {
            draft.members[3].operator = draft.members[0].operator
        }),
        (Field::Operator(2), "not an Ed25519", &|draft| draft.members[2].operator = small_order),
        (Field::Leaving(1), "id 9 is listed twice", &|draft| draft.leaving[1] = id(9)),
        (Field::Leaving(0), "only a handover", &|draft| draft.previous = None),
        (Field::Rotate(0), "only a handover", &|draft| (draft.previous, draft.leaving) = (None, vec![])),
        (Field::Rotate(1), "no key named", &|draft| draft.rotate[1] = "walet".into()),
        (Field::Keys, "no keys", &|draft| draft.keys.clear()),
        (Field::Keys, "limit is 64", &|draft| draft.keys = vec![draft.keys[0].clone(); 65]),
        (Field::Key(1), "two keys named", &|draft| draft.keys[1].name = "votes".into()),
        (Field::Key(0), "only common keys", &|draft| draft.keys[0].approvals = Approvals::Mac),
        (Field::Quorum(1), "t+1 = 2", &|draft| draft.keys[1].quorum = Quorum::new(1).unwrap()),
        (Field::Quorum(0), "n-t = 4", &|draft| draft.keys[0].quorum = Quorum::new(5).unwrap()),
    ];
    for (field, words, change) in cases {
        let error = Roster::new(changed(change)).unwrap_err();
        assert!(error.field == *field && error.to_string().contains(words), "{field:?}: {error:?}");
    }
}

#[test]
fn a_start_is_in_the_years_1970_to_9999_even_in_an_encoding() {
    let (tick, year_10000) = (Duration::from_nanos(1), Duration::from_secs(253_402_300_800));
    assert_eq!(UnixTime::try_from(UNIX_EPOCH).unwrap().get(), Duration::ZERO);
    for time in [UNIX_EPOCH - tick, UNIX_EPOCH + year_10000] {
        assert!(UnixTime::try_from(time).unwrap_err().to_string().contains("1970 to 9999"));
    }

    let last = UnixTime::new(year_10000 - tick).unwrap();
    let mut bytes = Roster::new(changed(|draft| draft.start = last)).unwrap().to_bytes();
    let place = bytes.windows(8).position(|window| window == last.get().as_secs().to_be_bytes()).unwrap();
    bytes[place..][..8].copy_from_slice(&year_10000.as_secs().to_be_bytes());
    assert!(Roster::from_bytes(&bytes).unwrap_err().to_string().contains("1970 to 9999"));
}

#[test]
fn a_damaged_encoding_is_an_error_or_another_roster() {
    let roster = Roster::new(full()).unwrap();
    let bytes = roster.to_bytes();
    for place in 0..bytes.len() {
        assert!(Roster::from_bytes(&bytes[..place]).is_err());
        let mut damaged = bytes.clone();
        damaged[place] ^= 0x80;
        assert!(Roster::from_bytes(&damaged).map_or(true, |other| other.id() != roster.id()));
    }
}

#[test]
fn an_encoding_has_no_bytes_to_spare_and_no_weights_without_meaning() {
    // A pin makes it version 2, which ends in its list of weights. Here that is empty.
    let bytes = Roster::new(changed(|draft| draft.members[0].ppid = Some([1; 16]))).unwrap().to_bytes();
    assert!(Roster::from_bytes(&[&bytes[..], &[0]].concat()).is_err());
    for count in [1, 5, 6] {
        let weights = [&bytes[..bytes.len() - 1], &[count], &[0, 1].repeat(count.into())].concat();
        assert!(Roster::from_bytes(&weights).unwrap_err().to_string().contains("its weights are all 1"));
    }
}
