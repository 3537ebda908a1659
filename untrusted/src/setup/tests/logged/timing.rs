//! Runs over a chain that does not keep its promise of timing.

use std::time::{Duration, UNIX_EPOCH};

use super::letters::{prompt_chain, resume};
use super::{FOUR, assert_safe, assert_sound, first_epoch, left_out, next_epoch};
use crate::setup::log::entry::{Envelope, Kind};
use crate::setup::log::{Output, Status};
use crate::setup::tests::chain::{Crash, PATIENCE, Scenario, UNTIL};
use crate::setup::tests::faults::all_faults;
use crate::setup::tests::network::Dice;
use crate::setup::tests::{START, cheap_keys, draft, id, results, seeds, stream};
use crate::setup::{Event, Reason, Step};

#[test]
fn there_is_one_successor_at_most_whatever_the_timing_faults_and_crashes() {
    let (old, before) = first_epoch(cheap_keys(2));
    let mut successes = 0;
    for seed in seeds(40) {
        let dice = &mut Dice(stream("timing on a log", seed));
        let (faulty, slowest, lost) =
            (dice.pick(&[1, 2, 4, 5]), dice.pick(&[2, 5, 12]) * PATIENCE, dice.pick(&[0, 3, 7]));
        let mut scenario =
            Scenario::new(seed, next_epoch()).after(&old).with(faulty, dice.pick(&all_faults(true, 3)));
        scenario.draft.absent = dice.pick(&[0, 1, 1]);
        scenario.delay =
            Box::new(move |dice, _, _| (dice.below(10) >= lost).then(|| 1 + dice.below(slowest)));
        for member in [2, 3] {
            let crash = dice.pick(&[Crash::Before, Crash::Torn, Crash::After, Crash::RolledBack(1)]);
            scenario.crashes.insert((member, dice.below(8) as usize), crash);
        }
        println!("seed {seed}: {:?}, {:?}", scenario.faults, scenario.crashes);
        let chain = scenario.run();
        assert_safe(&chain);
        if let Status::Succeeded(committee) = chain.ledger.status() {
            successes += 1;
            assert_eq!(results(&chain.members()), before);
            chain.ledger.succession().inspect(|proof| proof.verify(old.committee(), committee).unwrap());
        }
    }
    assert!((1..seeds(40).end).contains(&successes), "{successes} succeed, so one outcome goes untested");
}

#[test]
fn a_member_whose_entry_is_censored_is_left_out_only_if_that_was_its_announcement() {
    let (old, before) = first_epoch(cheap_keys(2));
    for kind in Kind::ALL {
        let censored = move |sent: &Envelope<'_>, _| (sent.kind, sent.from, sent.to) == (kind, id(2), None);
        let chain = Scenario::new(0, next_epoch()).after(&old).losing(censored).run();
        assert_safe(&chain);
        let expected =
            if kind == Kind::Announce { vec![(2, Reason::Silent(Step::Enclaves))] } else { vec![] };
        assert_eq!((left_out(&chain), results(&chain.members())), (expected, before.clone()), "{kind:?}");
        assert_eq!(chain.nodes[&id(2)].sealed.is_some(), kind != Kind::Announce, "{kind:?}");
    }
}

#[test]
fn an_announcement_counts_until_patience_runs_out_and_not_a_block_longer() {
    for late in [0, 1] {
        let mut scenario = Scenario::new(0, draft(FOUR, 1, cheap_keys(2)));
        scenario.delay = Box::new(move |_, sent, _| {
            Some(if (sent.kind, sent.from) == (Kind::Announce, id(4)) { 1 + PATIENCE + late } else { 1 })
        });
        assert_eq!(left_out(&scenario.run()).len(), late as usize);
    }
}

#[test]
fn a_member_whose_letters_come_after_the_switch_still_gets_its_keys() {
    let (old, before) = first_epoch(cheap_keys(2));
    let chain = Scenario::new(0, next_epoch())
        .after(&old)
        .losing(|sent, height| sent.to == Some(id(5)) && height < 60)
        .run();
    assert_eq!(assert_sound(&chain), before);
    assert!(chain.blocks.len() > 60);
}

#[test]
fn a_run_succeeds_only_if_its_last_endorsement_comes_before_until() {
    let (old, _) = first_epoch(cheap_keys(2));
    for arrival in [UNTIL - 1, UNTIL] {
        let mut scenario = Scenario::new(0, next_epoch()).after(&old);
        scenario.delay = Box::new(move |_, sent, height| {
            let is_held = (sent.kind, sent.to) == (Kind::Endorse, None) && sent.from > id(2);
            Some(if is_held { arrival.saturating_sub(height).max(1) } else { 1 })
        });
        let chain = scenario.run();
        assert_safe(&chain);
        assert_eq!(chain.ledger.status() == Status::Abandoned, arrival == UNTIL);
        // The succession itself has no deadline.
        assert_eq!(chain.ledger.succession().is_some(), arrival < UNTIL);
    }
}

#[test]
fn an_operator_neither_announces_nor_authorizes_unless_the_start_is_within_a_day() {
    let (old, _) = first_epoch(cheap_keys(2));
    let (day, second) = (Duration::from_hours(24), Duration::from_secs(1));
    for (clock, speaks) in [(START + day, true), (START + day + second, false), (START - day - second, false)]
    {
        let mut scenario = Scenario::new(0, next_epoch()).after(&old);
        scenario.clocks.insert(1, clock);
        let chain = scenario.run();
        let spoke = [Kind::Announce, Kind::Authorize].map(|kind| chain.posted(id(1), kind).next().is_some());
        assert_eq!(spoke, [speaks; 2]);
    }
}

#[test]
fn an_entry_that_comes_before_its_phase_counts_once_that_opens() {
    let chain = prompt_chain();
    let mut run = resume(&chain, &chain.nodes[&id(1)].files[0]);
    let (announcements, deals) = (&chain.blocks[1], &chain.blocks[2]);
    run.finalize(0, deals.iter().chain(announcements)).unwrap();
    let outputs = std::iter::from_fn(|| run.poll(UNIX_EPOCH + START).unwrap());
    let phases = outputs.filter_map(|output| match output {
        Output::Event(Event::Phase { step, .. }) => Some(step),
        _ => None,
    });
    assert_eq!(phases.collect::<Vec<_>>(), [Step::Deal, Step::Complain]);
}
