//! Networks that break their promise: slow, parted, or with a member who stalls.

use std::collections::BTreeSet;

use super::{assert_no_secret_travels, cheap_keys, secrets, seeds};
use crate::setup::tests::faults::{Fault, all_faults};
use crate::setup::tests::network::{Dice, Run, Scenario, Sent, deadline};
use crate::setup::tests::{FIVE, draft, id, results, stream};
use crate::setup::{Event, Problem, Reason, Roster, SetupError, Step};

#[test]
fn a_member_whose_messages_are_slow_is_told_so() {
    let mut scenario = Scenario::new(0, draft(FIVE, 2, cheap_keys(3)));
    scenario.delay = Box::new(|_, from, _, _| if from == id(5) { 10_000 } else { 10 });
    let run = scenario.run();
    assert_eq!(run.end(5), &Err(SetupError::TooLate(Step::Enclaves)));
    assert_eq!(run.end(1).as_ref().unwrap().left_out, [(id(5), Reason::Silent(Step::Enclaves))]);
}

#[test]
fn a_slow_network_may_stop_a_run_but_reveals_no_secret() {
    let (mut finished, mut stopped) = (0, 0);
    for seed in seeds(30) {
        let dice = &mut Dice(stream("slow", seed));
        let mut scenario = Scenario::new(seed, draft(FIVE, 2, cheap_keys(3)));
        // From some round on, either messages are late at random, or two members are cut off.
        let (from_time, odds, cut) =
            (deadline(0) - 1000 + dice.below(9000), 2 + dice.below(60), seed % 3 == 0);
        scenario.delay = Box::new(move |dice, from, to, Sent { now, .. }| {
            let slow = if cut { (from <= id(2)) != (to <= id(2)) } else { dice.below(odds) == 0 };
            1 + dice.below(if slow && now >= from_time { 60_000 } else { 900 })
        });
        if seed % 2 == 0 {
            scenario.faults.push((5, dice.pick(&all_faults(false, 9))));
        }
        println!("seed {seed}: {:?}", scenario.faults);
        let run = scenario.run();

        assert!(
            run.log.complaints.iter().all(|(_, dealer)| run.nodes[dealer].faulty),
            "an honest deal was opened"
        );
        assert_no_secret_travels(&run);
        for (member, node) in run.honest() {
            match run.end(member.get()) {
                Ok(outcome) => {
                    finished += 1;
                    // `n-t` enclaves were activated for it, and its sealed keys belong to it.
                    assert!(run.log.activated.len() >= 3);
                    assert_eq!(
                        secrets(node.sealed.as_ref().unwrap()).fingerprint,
                        outcome.committee.fingerprint()
                    );
                }
                Err(error) => {
                    stopped += 1;
                    assert!(!error.is_usage() && !matches!(error, SetupError::System(_)), "{error}");
                }
            }
        }
    }
    assert!(finished > 0 && stopped > 0, "{finished} finished and {stopped} stopped");
}

/// The faulty member 5 runs once with members 1 and 2, and once with 9 and 700. No side hears the other.
#[test]
fn a_parted_network_with_a_faulty_member_on_both_sides_gives_one_committee_at_most() {
    let mut roster = draft(FIVE, 2, cheap_keys(3));
    roster.absent = 2;
    let problem = Roster::new(roster.clone()).unwrap_err().problem;
    assert!(matches!(problem, Problem::CouldSplit { absent: 2, most: 1, .. }), "{problem}");

    roster.absent = 1;
    // Parted in any round, even the last: a side of three never finishes.
    for parted in [0, 4, 8, 12, 13, 14, 15] {
        let mut committees = BTreeSet::new();
        for (seed, side) in [(1, [1, 2, 5]), (2, [5, 9, 700])] {
            let mut scenario = Scenario::new(seed, roster.clone());
            scenario.delay = Box::new(move |_, from, to, sent| {
                let apart = side.contains(&from.get()) != side.contains(&to.get());
                if apart && sent.round >= parted { 1 << 30 } else { 10 }
            });
            let run = scenario.run();
            committees.extend(
                side.iter()
                    .filter_map(|&member| Some(run.end(member).as_ref().ok()?.committee.fingerprint())),
            );
        }
        assert_eq!(committees, BTreeSet::new(), "parted in round {parted}");
    }
}

#[test]
fn with_nobody_absent_a_member_who_stalls_in_the_last_steps_is_waited_for_or_nobody_finishes() {
    let mut strict = draft(&[1, 2, 3, 4], 1, cheap_keys(2));
    strict.absent = 0;
    for (step, number) in [Step::Extract, Step::Certify, Step::Open, Step::Publish].into_iter().zip(9..) {
        // All that member 4 sends or is sent from this step on comes ten seconds after the last deadline.
        let mut scenario = Scenario::new(0, strict.clone());
        scenario.delay =
            Box::new(move |_, from, to, sent| match sent.round >= number && [from, to].contains(&id(4)) {
                true => (deadline(12) + 10_000).saturating_sub(sent.now).max(10),
                false => 10,
            });
        let run = scenario.run();
        assert_sound_but_late(&run);
        let overdue = Event::Overdue { step: Step::Publish, members: vec![id(4)] };
        assert!(run.nodes[&id(1)].events.contains(&overdue), "{step}");

        let run = Scenario::new(0, strict.clone()).with(4, Fault::Crash(step)).run();
        let unendorsed = SetupError::Unendorsed { have: 3, need: 4, missing: vec![id(4)] };
        assert_eq!(run.agreed().unwrap_err(), &unendorsed, "{step}");
    }
}

fn assert_sound_but_late(run: &Run) {
    assert_eq!(run.agreed().unwrap().unconfirmed, []);
    assert_eq!(run.members().len(), 4);
    results(&run.members());
}
