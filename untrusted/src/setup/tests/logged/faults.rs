//! Runs over a log, under each fault that runs in rounds are tested with.

use super::{FOUR, SEVEN, assert_safe, assert_sound, first_epoch, left_out, next_epoch};
use crate::Scheme;
use crate::setup::log::entry::Kind;
use crate::setup::tests::chain::{Chain, Scenario};
use crate::setup::tests::faults::{Fault, all_faults};
use crate::setup::tests::network::Dice;
use crate::setup::tests::{cheap_keys, draft, id, key, keys, seeds, stream, with_a_new_key};
use crate::setup::{Draft, Event, Reason, SetupError, Step};

fn changed(change: impl FnOnce(&mut Draft)) -> Draft {
    let mut draft = next_epoch();
    change(&mut draft);
    draft
}

fn with_one(fault: Fault) -> Chain {
    Scenario::new(1, draft(FOUR, 1, cheap_keys(2))).with(3, fault).run()
}

#[test]
fn an_honest_handover_takes_a_block_for_each_of_six_phases_and_about_the_bytes_foreseen() {
    let (old, before) = first_epoch(keys(2));
    let mut scenario = Scenario::new(0, changed(|draft| draft.keys = keys(3))).after(&old);
    scenario.delay = Box::new(|_, _, _| Some(1));
    let chain = scenario.run();
    assert_eq!((assert_sound(&chain), left_out(&chain)), (before, vec![]));
    assert_eq!(chain.blocks.len(), 1 + 6 + 1, "an empty block, the phases, and the succession");
    chain.ledger.succession().unwrap().verify(old.committee(), chain.committee()).unwrap();
    assert_eq!(chain.committee().chain(), Some("test chain"));

    let entries: std::collections::BTreeSet<_> = chain.blocks.iter().flatten().collect();
    let (bytes, foreseen) =
        (entries.iter().map(|entry| entry.len()).sum::<usize>(), chain.ledger.expected_len());
    assert!(bytes.abs_diff(foreseen) < bytes / 10, "{bytes} and {foreseen}");
}

#[test]
fn a_roster_with_no_common_key_needs_no_letter() {
    let specs = || vec![key("coin", Scheme::StandardCoin, 2)];
    let (old, before) = first_epoch(specs());
    let chain = Scenario::new(0, changed(|draft| draft.keys = specs())).after(&old).run();
    assert_eq!(assert_sound(&chain), before);
    assert!(old.letters.is_empty() && chain.letters.is_empty());
}

#[test]
fn a_set_up_finishes_under_each_fault_at_each_step() {
    for (seed, fault) in (0..).zip(all_faults(false, 4)) {
        println!("{fault:?}");
        assert_sound(
            &Scenario::new(seed, draft(FOUR, 1, cheap_keys(2))).with(1 + seed as u16 % 3, fault).run(),
        );
    }
}

#[test]
fn a_handover_keeps_its_keys_under_each_fault_at_each_step() {
    let (old, before) = first_epoch(cheap_keys(2));
    for (seed, fault) in (0..).zip(all_faults(true, 2)) {
        println!("seed {seed}: {fault:?}");
        // One who stays, or else one who leaves and one who joins.
        let scenario = Scenario::new(seed, changed(|draft| draft.keys = with_a_new_key(2))).after(&old);
        let scenario =
            if seed % 2 == 0 { scenario.with(1, fault) } else { scenario.with(4, fault).with(5, fault) };
        assert_eq!(assert_sound(&scenario.run())[..2], before);
    }
}

#[test]
fn a_handover_keeps_its_keys_under_random_mixes_of_faults_with_both_committees_at_their_limits() {
    let (old, before) = first_epoch(cheap_keys(3));
    for seed in seeds(12) {
        let dice = &mut Dice(stream("mix on a log", seed));
        let mut scenario = Scenario::new(seed, draft(SEVEN, 2, with_a_new_key(3))).after(&old);
        for member in [dice.pick(FOUR), dice.pick(&[5, 9, 700])] {
            for _ in 0..=dice.below(3) {
                let victim = dice.pick(SEVEN);
                scenario.faults.push((member, dice.pick(&all_faults(true, victim))));
            }
        }
        println!("seed {seed}: {:?}", scenario.faults);
        assert_eq!(assert_sound(&scenario.run())[..2], before);
    }
}

#[test]
fn a_proven_cheater_is_left_out_under_its_own_reason() {
    for (fault, reason) in [
        (Fault::BorrowedValidityKey, Reason::ValidityKey),
        (Fault::WrongDegree(true), Reason::WrongQuorum),
        (Fault::ForeignEphemeral, Reason::ForeignDeal),
        (Fault::WrongShare(4), Reason::WrongShare(id(4))),
        (Fault::FalseComplaint(4, true), Reason::FalseComplaint(id(4))),
        (Fault::Garbage(Step::Deal), Reason::Malformed(Step::Deal)),
    ] {
        let chain = with_one(fault);
        assert_sound(&chain);
        assert_eq!(left_out(&chain), [(3, reason)]);
        assert_eq!(chain.committee().left_out().collect::<Vec<_>>(), [id(3)]);
    }
}

#[test]
fn silence_is_a_fault_only_before_announcing() {
    assert_eq!(left_out(&with_one(Fault::Crash(Step::Enclaves))), [(3, Reason::Silent(Step::Enclaves))]);
    let chain = with_one(Fault::Crash(Step::Deal));
    assert_eq!(left_out(&chain), []);
    assert_eq!(chain.nodes[&id(1)].end.as_ref().unwrap().as_ref().unwrap().unconfirmed, [id(3)]);
}

#[test]
fn with_nobody_allowed_absent_one_member_stops_the_run_and_is_named() {
    let (old, _) = first_epoch(cheap_keys(2));
    for step in [Step::Enclaves, Step::Publish] {
        let strict = changed(|draft| draft.absent = 0);
        let chain = Scenario::new(0, strict).after(&old).with(5, Fault::Crash(step)).run();
        assert_safe(&chain);
        let (cause, released) = chain.nodes[&id(1)].end.clone().unwrap().unwrap_err();
        assert_eq!(cause, SetupError::Unfinished { step, members: vec![id(5)] });
        assert_eq!(released.is_some(), step == Step::Publish, "an authorization cannot be taken back");
    }
}

#[test]
fn nothing_is_dealt_until_the_old_n_minus_t_have_authorized() {
    let (old, _) = first_epoch(cheap_keys(2));
    let scenario = Scenario::new(0, next_epoch()).after(&old);
    let chain =
        scenario.with(3, Fault::Crash(Step::Authorize)).with(4, Fault::Garbage(Step::Authorize)).run();
    assert_safe(&chain);
    assert!(chain.nodes.keys().all(|&member| chain.posted(member, Kind::Deal).next().is_none()));
    assert!(chain.letters.is_empty());
}

#[test]
fn a_run_in_which_only_t_contributions_reach_enough_members_fails_for_all() {
    let scenario = Scenario::new(0, draft(FOUR, 1, cheap_keys(2)));
    let chain = scenario.losing(|sent, _| sent.to.is_some() && sent.from != id(1)).run();
    assert_safe(&chain);
    let too_few = SetupError::TooFew { step: Step::Complain, have: 1, need: 2 };
    assert!(chain.nodes.values().all(|node| node.end.clone().unwrap().unwrap_err().0 == too_few));
    assert!(chain.log.lock().unwrap().activated.is_empty());
}

#[test]
fn a_key_whose_quorum_may_be_out_of_reach_is_warned_of() {
    let specs = vec![key("high", Scheme::StandardCoin, 3), key("low", Scheme::StandardCoin, 2)];
    let chain = Scenario::new(0, draft(FOUR, 1, specs)).run();
    let warnings =
        chain.nodes[&id(1)].events.iter().filter(|event| matches!(event, Event::QuorumAtRisk { .. }));
    assert_eq!(warnings.collect::<Vec<_>>(), [&Event::QuorumAtRisk { key: "high".into() }]);
}
