//! What every node decides from the blocks alone.

use quorate::setup::log::EntryError;
use quorate::setup::{Draft, Log, Roster};
use quorate_commonware::Error;
use quorate_commonware::epochs::OpenError;

use crate::world::*;

fn open(world: &mut World, draft: Draft) -> Result<(), OpenError> {
    world.epochs.open(&Roster::new(draft).unwrap())
}

#[test]
fn one_run_is_open_at_a_time_and_none_from_a_committee_with_a_successor() {
    let mut world = World::new();
    let rival = world.draft(&[1, 2, 3, 4, 5], 0);
    world.open(&[1, 2, 3, 4], 0);
    assert!(matches!(open(&mut world, rival.clone()), Err(OpenError::Busy(ALLOWED))));

    world.until(|world| world.epoch() == 2);
    let next = world.draft(&[1, 2, 3, 4, 5], 0);
    assert!(matches!(open(&mut world, next.clone()), Err(OpenError::Unproved)));
    world.finish();
    assert!(matches!(open(&mut world, rival), Err(OpenError::Roster(_))));
    open(&mut world, next).unwrap();
}

#[test]
fn a_roster_must_name_this_chain_and_leave_a_block_to_succeed_in() {
    let mut world = World::new();
    world.blocks(20);
    let mut with = |log| {
        let mut draft = world.draft(&[1, 2, 3, 4], 0);
        (draft.log, draft.round) = (log, std::time::Duration::from_secs(1));
        open(&mut world, draft)
    };
    assert!(matches!(with(None), Err(OpenError::OtherChain(_))));
    assert!(matches!(with(Some(Log::new("another", 2, 99))), Err(OpenError::OtherChain(_))));
    assert!(matches!(with(Some(Log::new(CHAIN, 2, 21))), Err(OpenError::TooLate { until: 21, height: 20 })));
    with(Some(Log::new(CHAIN, 2, 22))).unwrap();
}

#[test]
fn a_weighted_roster_opens_no_run() {
    let mut world = World::new();
    let mut draft = world.draft(&[1, 2, 3, 4, 5], 0);
    (draft.members[0].weight, draft.members[1].weight, draft.faults) = (2, 2, 2);
    draft.keys[0].quorum = quorate::Quorum::new(3).unwrap();
    assert!(matches!(open(&mut world, draft), Err(OpenError::Weighted)));
    assert!(world.epochs.may_open());
}

#[test]
fn a_roster_must_keep_the_engines_keys_at_the_engines_quorum() {
    let world = World::new();
    let mut draft = world.draft(&[1, 2, 3, 4, 5], 0);
    let mut open_with = |keys: &[&str], quorum| {
        draft.keys[0].quorum = quorate::Quorum::new(quorum).unwrap();
        world.epochs.clone().voting_with(keys).open(&Roster::new(draft.clone()).unwrap())
    };
    // Three was the engine's quorum before the fifth member came.
    let stale = open_with(&["mempool"], 3);
    assert!(matches!(stale, Err(OpenError::Quorum(Error::Quorum { found: 3, needed: 4, .. }))), "{stale:?}");
    let dropped = open_with(&["mempool", "leaders"], 4);
    assert!(matches!(&dropped, Err(OpenError::MissingKey(key)) if key == "leaders"), "{dropped:?}");
    open_with(&["mempool"], 4).unwrap();
    open_with(&[], 3).unwrap();
}

#[test]
fn an_entry_is_admitted_once_and_only_while_its_run_is_open() {
    let mut world = World::new();
    let idle = world.epochs.clone();
    world.open(&[1, 2, 3, 4], 0);
    world.poll();
    let (entry, held_back) = (world.posted[0].1.clone(), world.posted.pop().unwrap().1);
    let mut forged = entry.to_vec();
    *forged.last_mut().unwrap() ^= 1;

    assert_eq!(idle.check(&entry), Err(EntryError::OtherRoster));
    assert_eq!(world.epochs.check(&forged), Err(EntryError::Forged(id(1))));
    assert!(matches!(world.epochs.check(b"junk"), Err(EntryError::Unreadable(_))));
    world.epochs.finalize(1, [&forged[..], b"junk"]).unwrap();
    assert_eq!(world.epochs.check(&entry), Ok(()));
    world.finalize();
    assert_eq!(world.epochs.check(&entry), Err(EntryError::Repeated(id(1))));

    world.operators.clear();
    world.until(|world| world.epochs.height() == ALLOWED - 1);
    assert_eq!(world.epochs.check(&held_back), Ok(()));
    world.finalize();
    assert_eq!(world.epochs.check(&held_back), Err(EntryError::OtherRoster));
}

#[test]
fn blocks_come_one_by_one() {
    let mut world = World::new();
    world.blocks(2);
    for height in [0, 2, 4, u64::MAX] {
        assert!(world.epochs.finalize(height, [b""]).is_err());
    }
    assert_eq!(world.epochs.height(), 2);
}

#[test]
fn the_committee_switches_after_the_block_that_ends_the_run() {
    let mut world = World::new();
    world.open(&[1, 2, 3, 4], 0);
    world.until(|world| world.epoch() == 2);
    let last = world.epochs.height();
    let epoch_at = |height| world.epochs.committee_at(height).map(|committee| committee.epoch().get());
    assert_eq!([0, 1, last, last + 1, last + 2].map(epoch_at), [None, Some(1), Some(1), Some(2), None]);
}

#[test]
fn endorsements_count_in_the_block_before_until_and_not_in_that_one() {
    let mut world = World::new();
    world.open(&[1, 2, 3, 4], 0);
    let endorsements = loop {
        world.poll();
        let (before, entries) = (world.epochs.clone(), world.posted.clone());
        world.finalize();
        if world.epoch() == 2 {
            world.epochs = before;
            break entries;
        }
        assert!(world.epochs.run().is_some());
    };
    world.operators.clear();
    world.until(|world| world.epochs.height() == ALLOWED - 2);
    let mut in_time = world.epochs.clone();
    in_time.finalize(ALLOWED - 1, endorsements.iter().map(|(_, entry)| entry)).unwrap();
    assert_eq!(in_time.committee().epoch().get(), 2);

    world.finalize();
    world.posted = endorsements;
    world.finalize();
    assert!(world.epoch() == 1 && world.epochs.may_open());
}
