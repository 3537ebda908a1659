//! Set-up and handover among members who weigh differently.

use super::{assert_no_secret_travels, assert_sound, cheap_keys, left_out};
use crate::setup::steps::Parties;
use crate::setup::tests::faults::{Fault, all_faults};
use crate::setup::tests::network::Scenario;
use crate::setup::tests::{UNEQUAL, draft, id, identity, keys, plan, reweighed, weighted, with_a_new_key};
use crate::setup::{Reason, SetupError, Step};

#[test]
fn keys_go_from_equal_members_to_weighted_ones_and_back() {
    let first = Scenario::new(0, draft(&[1, 2, 4, 9], 1, keys(2))).run();
    let results = assert_sound(&first);
    let second = Scenario::new(1, weighted(UNEQUAL, 3, keys(7))).after(&first).run();
    assert_eq!(assert_sound(&second), results);
    let third = Scenario::new(2, reweighed(keys(5))).after(&second).run();
    assert_eq!(assert_sound(&third), results);
    assert_no_secret_travels(&third);
    let last = Scenario::new(3, draft(&[1, 2, 4, 5, 20], 2, keys(3))).after(&third).run();
    assert_eq!(assert_sound(&last), results);
    assert!(third.committee().is_weighted() && !last.committee().is_weighted());
}

#[test]
fn honest_members_finish_under_each_fault_of_the_heaviest_member_or_of_all_the_lightest() {
    for (seed, fault) in (0..).zip(all_faults(false, 4)) {
        let faulty: &[u16] = if seed % 2 == 0 { &[2] } else { &[1, 9, 700] };
        println!("members {faulty:?}: {fault:?}");
        let mut scenario = Scenario::new(seed, weighted(UNEQUAL, 3, cheap_keys(7)));
        scenario.faults = faulty.iter().map(|&member| (member, fault)).collect();
        assert_sound(&scenario.run());
    }
}

#[test]
fn a_handover_keeps_its_keys_though_the_heaviest_old_member_cheats() {
    let old = Scenario::new(0, weighted(UNEQUAL, 3, cheap_keys(7))).run();
    let before = assert_sound(&old);
    let faults = [
        Fault::Crash(Step::Enclaves),
        Fault::Snub(Step::Authorize, 5),
        Fault::WrongResharing,
        Fault::WrongReshare(5),
        Fault::WrongShare(5),
        Fault::OwnSeeds,
        Fault::WrongKey,
        Fault::FalseComplaint(20, true),
    ];
    for (seed, fault) in (0..).zip(faults) {
        println!("{fault:?}");
        let run = Scenario::new(seed, reweighed(with_a_new_key(5))).after(&old).with(2, fault).run();
        assert_eq!(assert_sound(&run)[..2], before);
    }
}

#[test]
fn absent_counts_weight() {
    let without = |member, absent| {
        let mut draft = weighted(UNEQUAL, 3, cheap_keys(4));
        draft.absent = absent;
        Scenario::new(0, draft).with(member, Fault::Crash(Step::Enclaves)).run()
    };
    assert_eq!(left_out(&without(2, 3)), [(2, Reason::Silent(Step::Enclaves))]);
    assert_eq!(left_out(&without(4, 2)).len(), 1);
    assert!(matches!(without(2, 2).end(1), Err(SetupError::TooManyLeftOut { allowed: 2, .. })));
}

#[test]
fn the_broadcast_outlasts_the_most_members_that_weigh_t_in_each_committee() {
    let faults = |draft: &_, old| Parties::new(&plan(draft, old), &identity(id(1))).unwrap().faults;
    let heavy = weighted(&[(1, 3), (2, 3), (4, 2), (9, 2), (20, 3)], 4, cheap_keys(5));
    assert_eq!(faults(&heavy, None), 2);
    let old = Scenario::new(0, heavy).run();
    let next = Scenario::new(0, weighted(UNEQUAL, 3, cheap_keys(4))).after(&old);
    assert_eq!(faults(&next.draft, Some(old.committee())), 3 + 2);
}
