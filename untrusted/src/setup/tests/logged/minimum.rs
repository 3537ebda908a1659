//! Which entries count toward the minimum that a phase waits for.

use std::sync::Arc;
use std::time::UNIX_EPOCH;

use quorate_common::internal::base::codec::Codec;

use super::letters::{prompt_chain, prompt_scenario, resume};
use super::{FOUR, assert_sound, first_epoch, next_epoch};
use crate::setup::log::Output;
use crate::setup::log::entry::{Certification, Envelope, Kind};
use crate::setup::tests::chain::{Chain, Delay, PATIENCE, Scenario};
use crate::setup::tests::faults::Fault;
use crate::setup::tests::{START, cheap_keys, draft, id, identity};
use crate::setup::{Event, Step};

/// Holds these members' entries of one kind back, for longer than any phase waits once it has its minimum.
fn holding(kind: Kind, members: &'static [u16]) -> Delay {
    Box::new(move |_, sent, _| {
        let is_held = (sent.kind, sent.to) == (kind, None) && members.contains(&sent.from.get());
        Some(if is_held { 4 * PATIENCE } else { 1 })
    })
}

#[test]
fn a_phase_waits_for_its_minimum_however_long_that_takes() {
    let set_up = || Scenario::new(0, draft(FOUR, 1, cheap_keys(2)));
    for kind in [Kind::Announce, Kind::Deal, Kind::Report, Kind::Certify] {
        assert_sound(&Scenario { delay: holding(kind, &[3, 4]), ..set_up() }.run());
    }
    // Three have certified, but one of them with wrong verification keys.
    assert_sound(
        &Scenario { delay: holding(Kind::Certify, &[4]), ..set_up().with(3, Fault::WrongKey) }.run(),
    );

    // Three have dealt, but only two have reshared.
    let (old, before) = first_epoch(cheap_keys(3));
    let mut handover = Scenario::new(0, next_epoch()).after(&old);
    (handover.draft.keys, handover.delay) = (cheap_keys(3), holding(Kind::Deal, &[3, 4]));
    assert_eq!(assert_sound(&handover.run()), before);
}

#[test]
fn a_member_who_waits_for_a_letter_reports_late_and_is_still_heard() {
    let mut scenario = Scenario::new(0, draft(FOUR, 1, cheap_keys(2)));
    scenario.delay = Box::new(|_, sent, height| match (sent.kind, sent.from.get(), sent.to) {
        (Kind::Deal, 2, Some(to)) if to == id(4) => Some(4 * PATIENCE),
        (Kind::Report, 4, None) => {
            assert!(height > PATIENCE, "it did not wait");
            Some(PATIENCE)
        }
        _ => Some(1),
    });
    let chain = scenario.run();
    assert_sound(&chain);
    let report = entry(&chain, 4, Kind::Report);
    let height = chain.blocks.iter().position(|block| block.contains(&report)).unwrap() as u64;
    assert!(chain.nodes[&id(1)].events.contains(&Event::Phase { step: Step::Certify, height }));
}

fn entry(chain: &Chain, member: u16, kind: Kind) -> Arc<[u8]> {
    chain.posted(id(member), kind).next().unwrap().clone()
}

/// Whether member 1 gets past the phase of `kind`, if that has only the entries of members 1 and 2, and `others`.
fn closes_with(chain: &Chain, kind: Kind, others: &[&[u8]]) -> bool {
    let mut run = resume(chain, &chain.nodes[&id(1)].files[0]);
    let earlier = chain
        .blocks
        .iter()
        .flatten()
        .filter(|entry| Envelope::peek(entry).is_ok_and(|sent| sent.kind < kind));
    let own = [entry(chain, 1, kind), entry(chain, 2, kind)];
    run.finalize(0, earlier.chain(&own).map(|entry| &**entry).chain(others.iter().copied())).unwrap();
    run.finalize(4 * PATIENCE, [b""; 0]).unwrap();
    let mut opened = Vec::new();
    while let Some(output) = run.poll(UNIX_EPOCH + START).unwrap() {
        if let Output::Event(Event::Phase { step, .. }) = output {
            opened.push(step);
        }
        run.saved();
    }
    assert!(opened.contains(&kind.step()));
    opened.last() != Some(&kind.step())
}

#[test]
fn the_report_of_a_member_that_was_left_out_does_not_count() {
    let chain = prompt_scenario().with(4, Fault::Garbage(Step::Deal)).run();
    let report = entry(&chain, 3, Kind::Report);
    let copied = Envelope { from: id(4), ..Envelope::peek(&report).unwrap() }.sign(&identity(id(4)));
    assert!(closes_with(&chain, Kind::Report, &[&report]) && !closes_with(&chain, Kind::Report, &[&copied]));
}

#[test]
fn a_certification_of_another_outcome_does_not_count_and_a_later_one_still_does() {
    let chain = prompt_chain();
    let right = entry(&chain, 3, Kind::Certify);
    let sent = Envelope::peek(&right).unwrap();
    let keys = Certification::from_bytes("certification", &sent.content).unwrap().keys;
    let content = Certification { keys, signature: [0; 64] }.to_bytes().into();
    let wrong = Envelope { content, ..Envelope::peek(&right).unwrap() }.sign(&identity(id(3)));
    assert!(!closes_with(&chain, Kind::Certify, &[&wrong]));
    assert!(closes_with(&chain, Kind::Certify, &[&wrong, &entry(&chain, 4, Kind::Certify)]));
}
