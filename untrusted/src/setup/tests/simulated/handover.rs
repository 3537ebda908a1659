//! Handover under each fault.

use quorate_common::{KeySpec, Scheme};

use super::{assert_no_secret_travels, assert_sound, cheap_keys, left_out, seeds};
use crate::setup::tests::faults::{Fault, all_faults};
use crate::setup::tests::network::{Dice, Run, Scenario};
use crate::setup::tests::{draft, id, key, keys, stream, with_a_new_key};
use crate::setup::{Draft, Event, Reason, SetupError, Step};

fn first_epoch(keys: Vec<KeySpec>) -> (Run, Vec<Vec<u8>>) {
    let run = Scenario::new(0, draft(&[1, 2, 3, 4], 1, keys)).run();
    let results = assert_sound(&run);
    (run, results)
}

/// Old members 1 and 2 stay, 3 and 4 leave, and 6, 7 and 8 join.
fn next_epoch(keys: Vec<KeySpec>) -> Draft {
    with_leavers(draft(&[1, 2, 6, 7, 8], 2, keys))
}

/// The same with two more who join, so that it finishes though two are faulty.
fn larger_epoch(keys: Vec<KeySpec>) -> Draft {
    with_leavers(draft(&[1, 2, 6, 7, 8, 9, 10], 2, keys))
}

fn with_leavers(mut draft: Draft) -> Draft {
    draft.leaving = vec![id(3), id(4)];
    draft
}

#[test]
fn a_handover_keeps_its_keys_under_each_fault_at_each_step() {
    let (old, before) = first_epoch(cheap_keys(2));
    for (seed, fault) in (0..).zip(all_faults(true, 7)) {
        // One old member, staying or leaving, and one who joins.
        let insider = if seed % 2 == 0 { 2 } else { 3 };
        println!("member {insider}: {fault:?}");
        let run = Scenario::new(
            seed,
            if insider == 2 { larger_epoch(with_a_new_key(3)) } else { next_epoch(with_a_new_key(3)) },
        )
        .after(&old)
        .with(insider, fault)
        .with(6, fault)
        .run();
        assert_eq!(assert_sound(&run)[..2], before);
    }
}

#[test]
fn a_handover_keeps_its_keys_with_both_committees_at_their_limits() {
    let (old, before) = first_epoch(keys(3));
    for seed in seeds(8) {
        let dice = &mut Dice(stream("handover", seed));
        let mut scenario = Scenario::new(seed, larger_epoch(keys(3))).after(&old);
        for member in [4, 6, 8] {
            for _ in 0..=dice.below(3) {
                let victim = dice.pick(&[1, 6, 7]);
                scenario.faults.push((member, dice.pick(&all_faults(true, victim))));
            }
        }
        println!("seed {seed}: {:?}", scenario.faults);
        let run = scenario.run();
        assert_eq!(assert_sound(&run), before);
        assert_no_secret_travels(&run);
    }
}

#[test]
fn a_wrong_resharing_is_rejected_and_its_dealer_still_joins() {
    let (old, before) = first_epoch(keys(2));
    for (fault, reason) in
        [(Fault::WrongResharing, Reason::WrongResharing), (Fault::WrongReshare(7), Reason::WrongShare(id(7)))]
    {
        let run = Scenario::new(0, next_epoch(keys(3))).after(&old).with(2, fault).run();
        assert_eq!((assert_sound(&run), left_out(&run)), (before.clone(), vec![]));
        let rejected = Event::ResharingRejected { member: id(2), reason };
        assert!(run.honest().all(|(_, node)| node.events.contains(&rejected)));
    }
}

#[test]
fn an_old_members_own_coin_key_is_named_and_not_taken() {
    let (old, before) = first_epoch(keys(2));
    for impostor in [1, 4] {
        let run = Scenario::new(0, next_epoch(keys(3))).after(&old).with(impostor, Fault::OwnSeeds).run();
        assert_eq!(assert_sound(&run), before);
        let named = |event: &Event| matches!(event, Event::Ignored { member, why } if *member == id(impostor) && why.contains("common keys"));
        // Once an enclave has the real key, it opens no further letter.
        assert_eq!(run.nodes[&id(6)].events.iter().any(named), impostor == 1);
    }
}

#[test]
fn an_old_member_whose_new_enclave_is_refused_still_hands_its_keys_over() {
    let (old, before) = first_epoch(cheap_keys(3));
    let mut scenario = Scenario::new(0, next_epoch(cheap_keys(3))).after(&old);
    scenario.faults = vec![(2, Fault::Garbage(Step::Complain)), (4, Fault::Crash(Step::Enclaves))];
    assert_eq!(assert_sound(&scenario.run()), before);

    let mut scenario = Scenario::new(0, next_epoch(cheap_keys(3))).after(&old);
    scenario.faults = vec![(2, Fault::ForeignEphemeral), (4, Fault::Crash(Step::Enclaves))];
    let run = scenario.run();
    assert_eq!(assert_sound(&run), before);
    assert_eq!(run.end(2), &Err(SetupError::LeftOut(Reason::ForeignDeal)));
}

#[test]
fn a_handover_with_one_old_operator_too_few_deals_nothing() {
    let (old, _) = first_epoch(cheap_keys(2));
    // With no key carried, the new members could go on alone, and must not.
    for keys in [cheap_keys(3), vec![key("new", Scheme::CommonCoin, 3)]] {
        let scenario = Scenario::new(0, next_epoch(keys)).after(&old);
        let run =
            scenario.with(3, Fault::Crash(Step::Authorize)).with(4, Fault::Garbage(Step::Authorize)).run();
        assert_eq!(run.agreed().unwrap_err(), &SetupError::NotAuthorized { have: 2, need: 3 });
        let dealt = |event: &Event| matches!(event, Event::Round { step: Step::Deal, .. });
        assert!(!run.honest().any(|(_, node)| node.events.iter().any(dealt)));
    }
}

#[test]
fn lost_machines_are_replaced_while_the_old_quorum_remains() {
    let (old, before) = first_epoch(cheap_keys(2));
    let after_losing = |lost: &[u16]| {
        Scenario { lost: lost.into(), ..Scenario::new(0, next_epoch(cheap_keys(3))).after(&old) }.run()
    };
    assert_eq!(assert_sound(&after_losing(&[1, 2])), before);
    assert_eq!(
        after_losing(&[1, 2, 3]).agreed().unwrap_err(),
        &SetupError::TooFewResharings { have: 1, need: 2, keys: vec!["coin".into()] }
    );
}

#[test]
fn an_authorization_that_is_withheld_from_one_member_stops_all_or_none() {
    let (old, before) = first_epoch(cheap_keys(2));
    // Member 4 is gone, so all three old operators must sign.
    let next = || Scenario::new(0, draft(&[1, 2, 3, 5], 1, cheap_keys(2))).after(&old);
    let run = next().with(3, Fault::Snub(Step::Authorize, 5)).run();
    assert_eq!((assert_sound(&run), left_out(&run)), (before, vec![]));

    let run = next().with(3, Fault::Crash(Step::Authorize)).run();
    assert_eq!(run.agreed().unwrap_err(), &SetupError::NotAuthorized { have: 2, need: 3 });
}

#[test]
fn a_handover_that_fails_after_its_authorization_names_who_may_hold_what() {
    let (old, _) = first_epoch(keys(2));
    let mut strict = draft(&[1, 2, 3, 5], 1, keys(2));
    strict.absent = 0;
    let released = |step| {
        let run = Scenario::new(0, strict.clone()).after(&old).with(5, Fault::Crash(step)).run();
        assert!(run.agreed().is_err());
        run.nodes[&id(1)].released.as_ref().map(ToString::to_string)
    };
    assert_eq!(released(Step::Enclaves), None);
    let told = released(Step::Complain).unwrap();
    assert!(
        told.contains("members 1, 2, 3, 5 may now hold the whole of common and a share of coin, votes"),
        "{told}"
    );
}

#[test]
fn the_one_key_that_too_few_can_reshare_is_named_and_rotating_it_saves_the_rest() {
    let specs = || vec![key("high", Scheme::StandardCoin, 3), key("low", Scheme::StandardCoin, 2)];
    let (old, before) = first_epoch(specs());
    let run = |rotate: &[&str]| {
        let mut next = draft(&[1, 2, 3, 4], 1, specs());
        next.rotate = rotate.iter().map(|&name| name.into()).collect();
        Scenario { lost: vec![3, 4], ..Scenario::new(0, next).after(&old) }.run()
    };
    let error = run(&[]).agreed().unwrap_err().to_string();
    assert!(
        error.contains("high needs 3") && error.contains("rotate or drop") && !error.contains("low"),
        "{error}"
    );
    assert_eq!(assert_sound(&run(&["high"]))[1], before[1]);
}
