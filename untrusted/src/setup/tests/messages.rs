//! What one session does with the bytes that it is handed.

use std::sync::Arc;
use std::time::UNIX_EPOCH;

use quorate_common::internal::setup::Plan;

use super::{ROUND, START, draft, id, identity, keys};
use crate::Backend;
use crate::setup::rounds::bundle::{Header, Parts};
use crate::setup::{Event, Output, Roster, Session, Step};

fn roster() -> Roster {
    Roster::new(draft(&[1, 2, 3], 1, keys(2))).unwrap()
}

fn session(member: u16) -> Session {
    super::session(Plan::new(roster(), None).unwrap(), id(member), Backend::software().start().unwrap(), None)
}

fn outputs(session: &mut Session) -> Vec<Output> {
    std::iter::from_fn(|| session.poll().unwrap()).collect()
}

fn events(session: &mut Session) -> Vec<Event> {
    outputs(session)
        .into_iter()
        .filter_map(|output| if let Output::Event(event) = output { Some(event) } else { None })
        .collect()
}

fn first_message(member: u16) -> Arc<[u8]> {
    let mut outputs = outputs(&mut session(member)).into_iter();
    outputs
        .find_map(|output| if let Output::Send { bytes, .. } = output { Some(bytes) } else { None })
        .unwrap()
}

fn header(round: u32) -> Header {
    Header { roster: roster().id(), round, from: id(2), to: None }
}

#[test]
fn no_forged_misdirected_or_damaged_message_shuts_out_the_real_one() {
    let mut session = session(1);
    outputs(&mut session);
    session.receive(id(3), &first_message(3));
    let (real, nothing) = (first_message(2), Parts::default());
    let mut wrong = vec![
        header(0).seal(&nothing, &identity(id(3))),
        Header { to: Some(id(3)), ..header(0) }.seal(&nothing, &identity(id(2))),
        Header { from: id(3), ..header(0) }.seal(&nothing, &identity(id(2))),
        header(session.rounds()).seal(&nothing, &identity(id(2))),
        header(0).seal(&Parts { direct: vec![0; session.max_message_len()], ..nothing }, &identity(id(2))),
        [&real[..], &[0]].concat(),
    ];
    wrong.extend((0..real.len()).step_by(7).map(|len| real[..len].to_vec()));
    wrong.extend((0..real.len()).step_by(3).map(|place| {
        let mut damaged = real.to_vec();
        damaged[place] ^= 1;
        damaged
    }));
    for bytes in &wrong {
        session.receive(id(2), bytes);
        session.receive(id(9), bytes);
    }
    let reported = events(&mut session);
    assert!(
        reported.iter().all(|event| matches!(event, Event::Ignored { member, .. } if *member == id(2))),
        "{reported:?}"
    );
    assert_eq!(reported.len(), 4, "each cause is reported once: {reported:?}");

    session.receive(id(2), &real);
    assert_eq!(events(&mut session), [Event::Round { step: Step::Enclaves, round: 1 }]);
}

#[test]
fn a_different_roster_is_named_as_such() {
    let mut session = session(1);
    outputs(&mut session);
    session
        .receive(id(2), &Header { roster: [7; 32], ..header(0) }.seal(&Parts::default(), &identity(id(2))));
    assert_eq!(events(&mut session), [Event::OtherRoster { member: id(2) }]);
}

#[test]
fn early_messages_take_bounded_memory() {
    let mut session = session(1);
    outputs(&mut session);
    let large = Parts { direct: vec![0; session.max_message_len() - 200], ..Parts::default() };
    let mut send = |round| {
        session.receive(id(2), &header(round).seal(&large, &identity(id(2))));
        events(&mut session)
    };
    assert!([1, 2, 2, 3].into_iter().all(|round| send(round).is_empty()));
    assert!(matches!(send(4)[..], [Event::Ignored { why, .. }] if why.contains("too far ahead")));
}

#[test]
fn a_tick_ends_one_round_and_only_at_its_deadline() {
    let mut session = session(1);
    outputs(&mut session);
    session.receive(id(2), &first_message(2));
    assert_eq!(session.deadline(), Some(UNIX_EPOCH + START + ROUND));
    session.tick(UNIX_EPOCH + START + ROUND / 2);
    assert_eq!(events(&mut session), []);

    session.tick(UNIX_EPOCH + START + 100 * ROUND);
    let step = Step::Enclaves;
    assert_eq!(events(&mut session), [Event::Late { member: id(3), step }, Event::Round { step, round: 1 }]);
    assert_eq!(session.deadline(), Some(UNIX_EPOCH + START + 2 * ROUND));
}

#[test]
fn an_operator_signs_the_committee_only_once_its_keys_are_stored() {
    let mut sessions = [1, 2, 3].map(session);
    // A driver that says so too early is not believed.
    let hasty = |session: &mut Session, last: &Option<Output>| {
        if !matches!(last, Some(Output::Store { .. })) {
            session.stored();
        }
    };
    let (mut last, mut done) = (None, Vec::new());
    for turn in 0..200 {
        let from = turn % 3;
        while let Some(output) = sessions[from].poll().unwrap() {
            match output {
                Output::Store { .. } if from != 0 => sessions[from].stored(),
                Output::Send { to, bytes } => {
                    sessions[usize::from(to.get()) - 1].receive(id(from as u16 + 1), &bytes)
                }
                Output::Done(outcome) => done.push(outcome),
                other if from == 0 => last = Some(other),
                _ => {}
            }
            hasty(&mut sessions[0], &last);
        }
    }
    assert!(matches!(last, Some(Output::Store { .. })) && done.is_empty());
    assert_eq!(sessions[0].deadline(), None);

    sessions[0].stored();
    let outputs = outputs(&mut sessions[0]);
    assert!(
        matches!(&outputs[..], [_, Output::Send { .. }, Output::Send { .. }, Output::Done(_)]),
        "{outputs:?}"
    );
}

#[test]
fn a_message_for_no_round_of_the_run_or_with_a_byte_to_spare_is_named_as_such() {
    let mut session = session(1);
    outputs(&mut session);
    let past_the_end = header(session.rounds()).seal(&Parts::default(), &identity(id(2)));
    let too_long = [&first_message(2)[..], &[0]].concat();
    for (bytes, cause) in [(past_the_end, "no round of this run"), (too_long, "no set-up message")] {
        session.receive(id(2), &bytes);
        assert!(
            matches!(events(&mut session)[..], [Event::Ignored { why, .. }] if why.contains(cause)),
            "{cause}"
        );
    }
}

#[test]
fn a_late_message_takes_none_of_the_room_for_early_ones() {
    let mut session = session(1);
    outputs(&mut session);
    [2, 3].into_iter().for_each(|member| session.receive(id(member), &first_message(member)));
    assert_eq!(events(&mut session), [Event::Round { step: Step::Enclaves, round: 1 }]);
    let large = Parts { direct: vec![0; session.max_message_len() - 200], ..Parts::default() };
    for round in [0, 2, 3, 4] {
        session.receive(id(2), &header(round).seal(&large, &identity(id(2))));
        assert_eq!(events(&mut session), [], "round {round}");
    }
}

#[test]
fn a_member_who_breaks_the_rules_of_the_broadcast_is_named_and_no_longer_waited_for() {
    let (mut session, step) = (session(1), Step::Enclaves);
    outputs(&mut session);
    let moving = |broadcast| Parts { broadcast, ..Parts::default() };
    session.receive(id(2), &header(0).seal(&moving(vec![0xff; 9]), &identity(id(2))));
    session.receive(id(3), &first_message(3));
    let named = Event::Ignored { member: id(2), why: "it breaks the rules of the broadcast" };
    assert_eq!(events(&mut session), [named, Event::Round { step, round: 1 }]);

    session.receive(id(3), &Header { from: id(3), ..header(1) }.seal(&moving(vec![0; 4]), &identity(id(3))));
    assert_eq!(events(&mut session), [Event::Round { step, round: 2 }]);
}
