//! Runs over a log among members who weigh differently.

use super::{assert_safe, assert_sound, left_out};
use crate::Succession;
use crate::setup::log::entry::{Envelope, Kind};
use crate::setup::log::{EntryError, Status};
use crate::setup::tests::chain::{Crash, Scenario};
use crate::setup::tests::faults::Fault;
use crate::setup::tests::{UNEQUAL, cheap_keys, id, identity, keys, plan, reweighed, weighted};
use crate::setup::{Reason, Step};

#[test]
fn a_chain_changes_its_weights_and_the_old_weight_proves_it() {
    let old = Scenario::new(0, weighted(UNEQUAL, 3, keys(7))).run();
    let before = assert_sound(&old);
    let mut scenario = Scenario::new(1, reweighed(keys(8))).after(&old);
    scenario.crashes.insert((5, 2), Crash::Torn);
    let new = scenario.run();
    assert_eq!(assert_sound(&new), before);

    let (old, new) = (old.committee(), new.committee());
    let unsigned = Succession::new(old, new).unwrap();
    let signatures: Vec<_> =
        old.members().map(|member| identity(member).sign(&unsigned.statement())).collect();
    for set in 0..1 << UNEQUAL.len() {
        let (mut proof, mut weight) = (unsigned.clone(), 0);
        for seat in (0..UNEQUAL.len()).filter(|seat| set >> seat & 1 == 1) {
            proof.insert(id(UNEQUAL[seat].0), signatures[seat]);
            weight += UNEQUAL[seat].1;
        }
        assert_eq!(proof.verify(old, new).is_ok(), weight >= 7, "{set:b}");
    }
}

#[test]
fn the_heaviest_member_may_fall_silent_or_cheat_in_any_phase() {
    let silent = [Step::Enclaves, Step::Deal, Step::Complain, Step::Extract, Step::Publish].map(Fault::Crash);
    for (seed, fault) in (0..).zip(silent.into_iter().chain([Fault::WrongShare(4), Fault::WrongKey])) {
        println!("{fault:?}");
        let chain = Scenario::new(seed, weighted(UNEQUAL, 3, cheap_keys(7))).with(2, fault).run();
        assert_sound(&chain);
        if fault == Fault::WrongShare(4) {
            assert_eq!(left_out(&chain), [(2, Reason::WrongShare(id(4)))]);
        }
    }
}

#[test]
fn two_silent_members_of_six_stop_the_run_if_they_weigh_more_than_absent() {
    let silent = Fault::Crash(Step::Publish);
    let chain = Scenario::new(0, weighted(UNEQUAL, 3, cheap_keys(4))).with(2, silent).with(9, silent).run();
    assert_safe(&chain);
    assert_eq!(chain.ledger.status(), Status::Abandoned);
}

#[test]
fn a_light_member_may_not_post_as_much_as_a_heavy_one() {
    let old = Scenario::new(0, weighted(UNEQUAL, 3, cheap_keys(4))).run();
    let scenario = Scenario::new(0, reweighed(cheap_keys(5))).after(&old);
    let plan = plan(&scenario.draft, Some(old.committee()));
    let content = vec![0; Kind::Deal.limit(&plan, id(2))];
    let check = |from| {
        let entry = Envelope {
            roster: plan.roster.id(),
            kind: Kind::Deal,
            from,
            to: None,
            content: content.clone().into(),
        };
        scenario.ledger().check(&entry.sign(&identity(from)))
    };
    assert_eq!([2, 1].map(id).map(check), [Ok(()), Err(EntryError::TooLong)]);
}
