//! Set-up under each fault.

use quorate_common::MemberId;

use super::{assert_sound, cheap_keys, fingerprints, left_out, seeds};
use crate::setup::tests::faults::{Fault, Padding, all_faults};
use crate::setup::tests::network::{Dice, Run, Scenario, deadline};
use crate::setup::tests::{FIVE, SEVEN, draft, id, keys, stream};
use crate::setup::{Event, Reason, SetupError, Step};

const BROADCASTS: [Step; 3] = [Step::Enclaves, Step::Deal, Step::Complain];

fn with_one(fault: Fault) -> Run {
    Scenario::new(1, draft(FIVE, 2, cheap_keys(3))).with(5, fault).run()
}

/// Why member 5 is left out, if member 1 lends it its signature.
fn with_an_accomplice(fault: Fault) -> Option<Reason> {
    let run =
        Scenario::new(2, draft(SEVEN, 2, cheap_keys(3))).with(1, Fault::Withhold(5)).with(5, fault).run();
    left_out(&run).into_iter().find_map(|(member, reason)| (member == 5).then_some(reason))
}

#[test]
fn a_chain_that_is_short_or_padded_counts_for_nobody() {
    for padding in [Padding::None, Padding::Repeated, Padding::Forged] {
        assert_eq!(with_an_accomplice(Fault::EquivocateTooLate(Step::Deal, padding)), None);
    }
}

#[test]
fn an_honest_run_never_waits_for_a_deadline_and_relays_nothing() {
    let mut scenario = Scenario::new(0, draft(FIVE, 2, keys(3)));
    scenario.delay = Box::new(|dice, _, _, _| 1 + dice.below(20));
    let run = scenario.run();
    assert_eq!(left_out(&run), []);
    assert!(run.nodes.values().all(|node| node.ended_at < deadline(0)));
    assert!(run.honest().all(|(member, _)| run.end(member.get()).as_ref().unwrap().unconfirmed.is_empty()));

    let sent: Vec<_> = run.traffic.iter().filter(|(from, to, _)| (*from, *to) == (id(1), id(2))).collect();
    assert_eq!(sent.len(), 3 * 4 + 4, "one bundle a round");
    let empty = crate::setup::rounds::bundle::OVERHEAD + 4;
    assert!([2, 3, 6, 7, 10, 11].iter().all(|&round: &usize| sent[round].2.len() == empty));
}

#[test]
fn a_seed_gives_the_same_run_again() {
    let traffic = |seed| Scenario::new(seed, draft(&[1, 2, 3], 1, cheap_keys(2))).run().traffic;
    assert!(traffic(1) == traffic(1) && traffic(1) != traffic(2));
}

#[test]
fn honest_members_agree_and_finish_under_each_fault_at_each_step() {
    for (seed, fault) in (0..).zip(all_faults(false, 9)) {
        println!("{fault:?}");
        assert_sound(
            &Scenario::new(seed, draft(SEVEN, 2, cheap_keys(3))).with(1, fault).with(5, fault).run(),
        );
    }
}

#[test]
fn honest_members_agree_under_random_mixes_of_faults_and_finish_if_the_roster_allows() {
    for seed in seeds(40) {
        let dice = &mut Dice(stream("mix", seed));
        let (ids, t) =
            dice.pick(&[(&[1, 2, 3][..], 1), (&[1, 2, 3, 4], 1), (FIVE, 2), (SEVEN, 2), (SEVEN, 3)]);
        let mut scenario =
            Scenario::new(seed, draft(ids, t, if seed % 8 == 0 { keys(t + 1) } else { cheap_keys(t + 1) }));
        let most = scenario.draft.absent;
        let allowed = dice.pick(&[most, most, most.saturating_sub(1)]);
        scenario.draft.absent = allowed;
        let first = dice.below(ids.len() as u64) as usize;
        for &member in ids.iter().cycle().skip(first).take(t.into()) {
            for _ in 0..=dice.below(3) {
                let victim = dice.pick(ids);
                scenario.faults.push((member, dice.pick(&all_faults(false, victim))));
            }
        }
        println!("seed {seed}: {:?}", scenario.faults);
        let run = scenario.run();
        // More than `absent` can withhold their endorsements, from some honest members or from all.
        let unendorsed = |(member, _)| match run.end(MemberId::get(member)) {
            Err(SetupError::Unendorsed { missing, .. }) => Some(missing),
            _ => None,
        };
        if let Some(missing) = run.honest().find_map(unendorsed) {
            assert!(allowed < t && missing.iter().all(|member| run.nodes[member].faulty));
            assert_eq!(fingerprints(&run).len(), 1);
            assert!(run.honest().all(|(_, node)| node.sealed.is_some()), "each can recover");
            continue;
        }
        match run.agreed() {
            Err(SetupError::TooManyLeftOut { left_out, .. }) => {
                assert!(
                    left_out.len() > allowed.into()
                        && left_out.iter().all(|(member, _)| run.nodes[member].faulty)
                );
            }
            _ => drop(assert_sound(&run)),
        }
    }
}

#[test]
fn each_wrong_deal_is_left_out_under_its_own_reason() {
    for (fault, reason) in [
        (Fault::WrongDegree(true), Reason::WrongQuorum),
        (Fault::WrongDegree(false), Reason::WrongQuorum),
        (Fault::ForeignEphemeral, Reason::ForeignDeal),
        (Fault::WrongShare(9), Reason::WrongShare(id(9))),
        (Fault::Garbage(Step::Deal), Reason::Malformed(Step::Deal)),
    ] {
        let run = with_one(fault);
        assert_eq!(left_out(&run), [(5, reason.clone())]);
        assert_eq!(run.log.complaints.len(), usize::from(fault == Fault::WrongShare(9)), "{fault:?}");
        assert_eq!(run.committee().left_out().collect::<Vec<_>>(), [id(5)]);
        assert!(run.committee().keys().all(|spec| spec.quorum.get() == 3));
    }
}

#[test]
fn a_false_complaint_leaves_out_the_accuser_and_not_the_dealer() {
    for truthful in [true, false] {
        let run = with_one(Fault::FalseComplaint(9, truthful));
        assert_eq!(left_out(&run), [(5, Reason::FalseComplaint(id(9)))]);
        assert_eq!(run.end(5), &Err(SetupError::LeftOut(Reason::FalseComplaint(id(9)))));
    }
}

#[test]
fn a_member_who_shows_two_enclaves_or_two_deals_is_left_out_by_all() {
    for step in BROADCASTS {
        assert_eq!(left_out(&with_one(Fault::Equivocate(step))), [(5, Reason::Equivocated(step))]);
        assert_eq!(with_an_accomplice(Fault::EquivocateLate(step)), Some(Reason::Equivocated(step)));
    }
}

#[test]
fn a_value_that_one_honest_member_accepts_at_the_last_chance_reaches_all() {
    for step in BROADCASTS {
        assert_eq!(with_an_accomplice(Fault::RevealLate(step)), None);
    }
}

#[test]
fn an_enclave_of_another_run_or_with_a_borrowed_key_is_left_out() {
    for fault in [Fault::Replay(Step::Enclaves), Fault::WrongEvidence] {
        let left_out = left_out(&with_one(fault));
        assert!(
            matches!(&left_out[..], [(5, Reason::Attestation(why))] if why.contains("binds other")),
            "{left_out:?}"
        );
    }
    assert_eq!(left_out(&with_one(Fault::BorrowedValidityKey)), [(5, Reason::ValidityKey)]);
}

#[test]
fn a_member_who_stops_is_left_out_until_the_dealers_are_fixed_and_unconfirmed_after() {
    for step in Step::all(false) {
        let run = with_one(Fault::Crash(step));
        let fixed = step > Step::Complain;
        assert_eq!(left_out(&run), if fixed { vec![] } else { vec![(5, Reason::Silent(step))] });
        assert_eq!(run.agreed().unwrap().unconfirmed, if fixed { vec![id(5)] } else { vec![] });
        let late = run.nodes[&id(1)].events.iter().filter(|event| matches!(event, Event::Late { .. }));
        assert_eq!(
            late.collect::<Vec<_>>(),
            [&Event::Late { member: id(5), step }],
            "one deadline is waited for"
        );
    }
}

#[test]
fn a_roster_that_allows_nobody_absent_fails_alike_for_all() {
    let mut strict = draft(FIVE, 2, cheap_keys(3));
    strict.absent = 0;
    let run = Scenario::new(0, strict).with(5, Fault::Crash(Step::Deal)).run();
    let left_out = vec![(id(5), Reason::Silent(Step::Deal))];
    assert_eq!(run.agreed().unwrap_err(), &SetupError::TooManyLeftOut { left_out, allowed: 0 });
    assert!(run.honest().all(|(_, node)| node.sealed.is_none()));
}

#[test]
fn a_contribution_that_some_lack_is_forwarded_and_one_that_only_its_sender_has_is_dropped() {
    for sent in [0, 1, 3] {
        assert_eq!(left_out(&with_one(Fault::Withhold(sent))), []);
    }
    // Only member 1 is sent its own contribution, and it is gone before it could forward that.
    let scenario = Scenario::new(0, draft(FIVE, 2, cheap_keys(3))).with(1, Fault::Withhold(1));
    assert_eq!(left_out(&scenario.with(1, Fault::Crash(Step::Open)).run()), []);
}
