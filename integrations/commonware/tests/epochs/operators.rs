//! What operators do when nothing crashes.

use quorate::Scheme;
use quorate::setup::{Roster, SetupError};
use quorate_commonware::epochs::Action;

use crate::world::*;

#[test]
fn members_join_and_leave_and_a_light_client_follows() {
    let mut world = World::new();
    for members in [&[1, 2, 3, 4, 5][..], &[2, 3, 4, 5]] {
        world.open(members, 0);
        world.finish();
    }
    world.assert_decrypt([2, 5]);
    assert_eq!(world.files(1), [""; 0]);
    (2..=5).for_each(|member| assert_eq!(world.files(member), ["epoch-3"]));

    let last = world.epochs.periods().skip(1).fold(&world.first, |trusted, next| {
        next.succession.as_ref().unwrap().verify(trusted, &next.committee).unwrap();
        &next.committee
    });
    assert!(last.members().eq((2..=5).map(id)));
}

#[test]
fn an_epoch_retires_only_when_its_proof_is_final_and_its_last_block_decrypted() {
    let mut world = World::new();
    world.open(&[1, 2, 3, 4], 0);
    world.until(|world| world.epoch() == 2);
    let last = world.epochs.height();

    // Two signatures are no proof.
    (3..=4).for_each(|member| world.crash(member));
    world.blocks(3);
    assert_eq!(world.files(1), ["epoch-1", "epoch-2"]);

    world.decrypted = Some(last - 1);
    world.restart(3);
    world.finish();
    assert_eq!(world.files(1), ["epoch-1", "epoch-2"]);

    world.decrypted = Some(last);
    world.poll();
    assert_eq!(world.files(1), ["epoch-2"]);
    assert!(world.has_told(1, |action| is_epoch(action, Action::Retired, 1)));
    assert!(world.operators.get_mut(&1).unwrap().member(&world.first).unwrap().is_none());
}

#[test]
fn an_abandoned_run_leaves_the_old_epoch_and_no_file_and_the_next_succeeds() {
    let mut world = World::new();
    world.crash(5);
    world.open(&[1, 2, 3, 4, 5], 0);
    world.blocks(2);
    assert_eq!(world.files(1), ["epoch-1", "epoch-2.until-80.run"]);
    world.finish();
    assert_eq!((world.epoch(), world.epochs.height()), (1, ALLOWED));
    assert_eq!(world.files(1), ["epoch-1"]);
    assert!(world.has_told(1, |action| matches!(action, Action::Abandoned { released: None, .. })));
    world.assert_decrypt([1, 2]);

    world.open(&[1, 2, 3, 4, 5], 1);
    world.finish();
    assert!(world.epochs.committee().left_out().eq([id(5)]));
    world.assert_decrypt([1, 2]);
}

#[test]
fn an_operator_that_does_not_consent_posts_nothing_until_the_others_have_succeeded() {
    let mut world = World::new();
    world.consent.rotate_keys = true;
    (2..=4).for_each(|member| world.restart(member));
    let mut draft = world.draft(&[1, 2, 3, 4], 1);
    draft.rotate = vec!["mempool".into()];
    world.epochs.open(&Roster::new(draft).unwrap()).unwrap();
    while world.epochs.run().is_some() {
        world.poll();
        assert!(world.posted.iter().all(|(from, _)| *from != 1));
        assert_eq!(world.files(1), ["epoch-1"]);
        world.finalize();
    }
    let refusals =
        world.told.iter().filter(|told| matches!(told, (1, Action::Refused(SetupError::NeedsConsent(_)))));
    assert_eq!(refusals.count(), 1);

    // The proof needs its signature now.
    world.crash(4);
    world.finish();
    assert_eq!(world.epoch(), 2);
}

#[test]
fn a_member_whose_letters_are_late_gets_its_keys_after_the_switch() {
    let mut world = World::with(Scheme::CommonEncryption);
    world.loses_letters_to = Some(5);
    world.open(&[1, 2, 3, 4, 5], 1);
    world.finish();
    assert_eq!((world.epoch(), world.files(5)), (2, vec!["epoch-2.until-80.run".into()]));

    world.loses_letters_to = None;
    world.blocks(PATIENCE);
    assert_eq!(world.files(5), ["epoch-2"]);
    world.assert_decrypt([5, 1]);
}

#[test]
fn another_chains_keys_are_neither_used_nor_erased() {
    let (mut world, mut other) = (World::new(), World::new());
    other.open(&[1, 2, 3, 4], 0);
    other.finish();
    let error = world.operators.get_mut(&1).unwrap().member(&other.first).unwrap_err();
    assert!(error.to_string().contains("give each chain its own directory"), "{error}");

    world.epochs = other.epochs;
    world.poll();
    assert_eq!((world.errors.len(), world.files(1)), (4, vec!["epoch-1".into()]));
}
