//! Which letters one member's run takes, and what it reads back from its file.

use std::time::UNIX_EPOCH;

use super::FOUR;
use crate::Backend;
use crate::setup::log::entry::{Envelope, Kind};
use crate::setup::log::{Output, Run};
use crate::setup::tests::chain::{Chain, Scenario};
use crate::setup::tests::{START, cheap_keys, draft, id, identity};

/// A run in which each phase takes one block.
pub fn prompt_scenario() -> Scenario<'static> {
    let mut scenario = Scenario::new(0, draft(FOUR, 1, cheap_keys(2)));
    scenario.draft.exposed_keys = true;
    scenario.delay = Box::new(|_, _, _| Some(1));
    scenario
}

pub fn prompt_chain() -> Chain {
    prompt_scenario().run()
}

pub fn resume(chain: &Chain, file: &[u8]) -> Run {
    Run::setup(chain.ledger.roster(), &identity(id(1)), &Backend::software(), file).unwrap()
}

/// Lets the run work. Gives the offset of each of its writes.
pub fn writes(run: &mut Run) -> Vec<u64> {
    let mut offsets = Vec::new();
    while let Some(output) = run.poll(UNIX_EPOCH + START).unwrap() {
        if let Output::Save { offset, .. } = output {
            offsets.push(offset);
            run.saved();
        }
    }
    offsets
}

#[test]
fn no_forged_or_misdirected_letter_is_taken_or_displaces_the_real_one() {
    let chain = prompt_chain();
    let mut run = resume(&chain, &chain.nodes[&id(1)].files[0]);
    (0..).zip(&chain.blocks[..3]).for_each(|(height, block)| run.finalize(height, block).unwrap());
    writes(&mut run);

    let is_wanted = |sent: Envelope<'_>| (sent.kind, sent.from, sent.to) == (Kind::Deal, id(2), Some(id(1)));
    let real = chain.letters.iter().find(|letter| is_wanted(Envelope::peek(letter).unwrap())).unwrap();
    let (read, sender) = (|| Envelope::peek(real).unwrap(), identity(id(2)));
    let wrong = [
        read().sign(&identity(id(3))),
        Envelope { roster: [7; 32], ..read() }.sign(&sender),
        Envelope { to: Some(id(3)), ..read() }.sign(&sender),
        Envelope { content: vec![0; run.max_letter_len()].into(), ..read() }.sign(&sender),
    ];
    wrong.iter().for_each(|letter| {
        run.receive(letter);
        assert!(writes(&mut run).is_empty());
    });
    run.receive(real);
    wrong.iter().for_each(|letter| run.receive(letter));
    assert_eq!(writes(&mut run).len(), 1, "it saves the letter that it has a use for");
}

#[test]
fn nothing_goes_out_until_the_driver_has_saved_it() {
    let mut run = resume(&prompt_chain(), &[]);
    let poll = |run: &mut Run| std::iter::from_fn(|| run.poll(UNIX_EPOCH + START).unwrap()).last();
    assert!(matches!(poll(&mut run), Some(Output::Save { .. })));
    assert!(poll(&mut run).is_none());
    run.saved();
    assert!(matches!(poll(&mut run), Some(Output::Post(_))));
}

#[test]
fn a_frame_of_the_run_file_with_a_damaged_byte_is_written_again() {
    let chain = prompt_chain();
    let mut file = chain.nodes[&id(1)].files[0].clone();
    assert!(writes(&mut resume(&chain, &file)).is_empty());
    let in_the_announcement = file.len() - 200;
    file[in_the_announcement] ^= 1;
    assert_eq!(writes(&mut resume(&chain, &file)), [0]);
}

#[test]
fn forwarded_contributions_are_taken_only_from_a_letter_of_their_kind() {
    let mut scenario = Scenario::new(0, draft(FOUR, 1, cheap_keys(2)))
        .losing(|sent, _| (sent.kind, sent.from, sent.to) == (Kind::Deal, id(2), Some(id(1))));
    scenario.draft.exposed_keys = true;
    let chain = scenario.run();
    let mut run = resume(&chain, &chain.nodes[&id(1)].files[0]);
    (0..).zip(&chain.blocks).for_each(|(height, block)| run.finalize(height, block).unwrap());
    writes(&mut run);

    let letters = || chain.letters.iter().map(|letter| Envelope::peek(letter).unwrap());
    let real = || letters().find(|sent| (sent.kind, sent.to) == (Kind::Endorse, Some(id(1)))).unwrap();
    for kind in Kind::ALL.into_iter().filter(|&kind| kind != Kind::Endorse).chain([Kind::Endorse]) {
        run.receive(&Envelope { kind, ..real() }.sign(&identity(real().from)));
        assert_eq!(writes(&mut run).len(), usize::from(kind == Kind::Endorse), "{kind:?}");
    }
}
