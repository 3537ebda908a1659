//! Stakes, weights, and what a roster and a handover may do with them.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use quorate::setup::{self, Change, Consent, Draft, Field, Roster, apportion};
use quorate::{Forensics, KeySpec, Scheme};

use crate::epochs::{set_up, unedited};
use crate::{ciphertext, draft, every_scheme, id, key, open, result};

fn weighted(weights: &[u16], faults: u16, keys: &[KeySpec]) -> Draft {
    let mut draft = draft(&Vec::from_iter(1..=weights.len() as u16), faults, keys);
    draft.members.iter_mut().zip(weights).for_each(|(member, &weight)| member.weight = weight);
    draft
}

#[test]
fn every_scheme_is_set_up_with_weights_and_needs_its_quorum_of_them() {
    let keys = every_scheme(4);
    let members = open(&set_up(weighted(&[2, 2, 1, 1], 2, &keys)));
    for spec in &keys {
        let ciphertext = ciphertext(members[0].committee(), &spec.name);
        assert!(result(&members[..2], spec, &ciphertext).is_some(), "{}", spec.name);
        assert!(result(&members[1..], spec, &ciphertext).is_some(), "{}", spec.name);
        assert!(result(&members[1..3], spec, &ciphertext).is_none(), "{}", spec.name);
    }
}

#[test]
fn a_roster_with_weights_that_cannot_work_says_what_to_change() {
    let refused = |field, words: &str, weights: &[u16], faults, quorum| {
        let error =
            Roster::new(weighted(weights, faults, &[key("a", Scheme::SplitSignature, quorum)])).unwrap_err();
        assert!(error.field == field && error.to_string().contains(words), "{weights:?}: {error:?}: {error}");
    };
    refused(Field::Weight(1), "at least 1", &[2, 0, 2, 2], 2, 3);
    refused(Field::Weight(2), "raise faults to 4", &[3, 2, 4, 2], 2, 3);
    refused(Field::Weight(0), "no faults can", &[3, 1, 1, 1], 2, 3);
    refused(Field::TotalWeight, "the limit is 1024", &[65_535, 65_535, 3], 2, 3);
    refused(Field::Quorum(0), "n-t = 5", &[2, 2, 2, 1], 2, 6);
    // Its own refresh would not fit, though its set-up would.
    refused(Field::Members, "commitments", &[256; 4], 341, 683);
    refused(Field::Members, "resharing", &[256; 4], 341, 342);
}

#[test]
fn weights_of_one_change_no_byte_and_others_change_the_id() {
    let plain = draft(&[1, 2, 3, 4, 5], 2, &[key("a", Scheme::CommonCoin, 3)]);
    let roster = |weight| {
        let mut draft = plain.clone();
        draft.members[1].weight = weight;
        Roster::new(draft).unwrap()
    };
    assert_eq!(roster(1).to_bytes()[4], 1, "the version");
    assert_ne!(roster(2).id(), roster(1).id());
    assert_eq!(Roster::from_bytes(&roster(2).to_bytes()).unwrap(), roster(2));
}

#[test]
fn more_new_weight_than_t_needs_consent_whoever_gets_it() {
    let old = set_up(weighted(&[2, 2, 2, 1], 2, &[key("a", Scheme::StandardCoin, 4)])).committee;
    let changes = |weights: [u16; 4]| {
        let mut draft = unedited(&old);
        assert_eq!(Vec::from_iter(draft.members.iter().map(|member| member.weight)), [2, 2, 2, 1]);
        draft.members.iter_mut().zip(weights).for_each(|(member, weight)| member.weight = weight);
        draft.faults = 3;
        setup::changes(&old, &Roster::new(draft).unwrap()).unwrap()
    };
    let mut consent = Consent::default();
    consent.images = true;
    let modest = changes([1, 2, 2, 3]);
    assert!(modest.iter().all(|change| consent.covers(change)));
    assert!(
        modest.iter().any(
            |change| matches!(change, Change::Weight { member, old: 1, new: 3, .. } if *member == id(4))
        )
    );
    let unagreed: Vec<_> =
        changes([1, 2, 3, 3]).into_iter().filter(|change| !consent.covers(change)).collect();
    assert!(matches!(unagreed[..], [Change::Takeover { joining: 3, faults: 2, .. }]));
}

#[test]
fn stakes_that_cannot_be_apportioned_say_what_to_change() {
    let refused = |field, words: &str, stakes: &[u128], total, faults| {
        let error = apportion(stakes, total, faults).unwrap_err();
        assert!(error.field == field && error.to_string().contains(words), "{stakes:?}: {error:?}: {error}");
    };
    refused(Field::Members, "no members", &[], 10, 3);
    refused(Field::Weight(1), "remove this member", &[5, 0, 5, 5], 10, 3);
    refused(Field::Weight(1), "divide every stake", &[1, u128::MAX, 1], 10, 3);
    refused(Field::Weight(2), "divide every stake", &[u128::MAX / 25; 4], 10, 3);
    refused(Field::TotalWeight, "at least 4", &[5; 4], 3, 1);
    refused(Field::TotalWeight, "the limit is 1024", &[5; 4], 1025, 300);
    refused(Field::Weight(3), "raise faults to 4", &[2, 2, 2, 4], 10, 3);
    refused(Field::Weight(0), "no faults can", &[90, 5, 5], 10, 4);
}

#[test]
fn a_hundred_stakes_that_fall_as_one_over_their_rank_withstand_nearly_31_percent() {
    let stakes: Vec<u128> = (1..=100).map(|rank| 1_000_000_000 / rank).collect();
    let shared = apportion(&stakes, 400, 133).unwrap();
    assert_eq!(shared.least_stake(134) * 1000 / shared.total_stake(), 308);
}

#[test]
fn one_broken_enclave_is_enough_only_for_common_keys_and_the_unproved_coin() {
    let shared = apportion(&[30, 30, 25, 7], 10, 3).unwrap();
    let mut unproved = key("a", Scheme::SplitCoin, 4);
    unproved.forensics = Forensics::None;
    let keys =
        [Scheme::StandardCoin, Scheme::SplitCoin, Scheme::CommonCoin].map(|scheme| key("a", scheme, 4));
    let found = keys.iter().chain([&unproved]).map(|key| shared.risk(key).with_a_broken_enclave);
    assert_eq!(found.collect::<Vec<_>>(), [None, None, Some(7), Some(7)]);
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(20), failure_persistence: None, ..Config::default() })]

    #[test]
    fn weights_follow_stakes_and_the_risks_are_those_of_the_worst_subset(
        stakes in prop::collection::vec(prop_oneof![1..4u128, 1..1000u128, 1..1u128 << 100], 1..9),
        spare in 0..40u16,
        quorum in any::<prop::sample::Index>(),
    ) {
        let total = stakes.len() as u16 + spare;
        let shared = apportion(&stakes, total, u16::MAX).unwrap();
        let members: Vec<_> = stakes.iter().copied().zip(shared.weights().iter().copied()).collect();
        prop_assert_eq!(shared.weights().iter().sum::<u16>(), total);
        for &(stake, weight) in &members {
            prop_assert!((1..=stake * u128::from(total) / shared.total_stake() + 1).contains(&weight.into()));
            prop_assert!(members.iter().all(|other| other.0 <= stake || other.1 >= weight));
        }
        let least = |enough: &dyn Fn(u16) -> bool| {
            let subsets = (0..1 << members.len()).map(|set| {
                let chosen = (0..members.len()).filter(|i| set >> i & 1 == 1);
                chosen.fold((0, 0), |sum, i| (sum.0 + members[i].0, sum.1 + members[i].1))
            });
            subsets.filter(|&(_, weight)| enough(weight)).map(|(stake, _)| stake).min().unwrap()
        };
        let quorum = 1 + quorum.index(total.into()) as u16;
        let risk = shared.risk(&key("a", Scheme::StandardCoin, quorum));
        prop_assert_eq!(risk.to_break, least(&|weight| weight >= quorum));
        prop_assert_eq!(risk.to_stall, least(&|weight| total - weight < quorum));
    }
}
