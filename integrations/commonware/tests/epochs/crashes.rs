//! Operators that are killed, are away for long, or cannot write.

use std::fs;
use std::time::SystemTime;

use quorate::Scheme;
use quorate::storage::SEALED_FILE;
use quorate_commonware::epochs::{Action, Epochs};

use crate::world::*;

const RUN_FILE: &str = "epoch-2.until-80.run";

#[test]
fn a_handover_survives_a_crash_of_everyone_after_every_block() {
    for scheme in [Scheme::StandardEncryption, Scheme::CommonEncryption] {
        let mut world = World::with(scheme);
        world.open(&[2, 3, 4, 5], 0);
        while !world.epochs.may_open() {
            // What they say first is lost, and the second poll reads the letters of the one before.
            world.poll();
            (1..=5).for_each(|member| world.restart(member));
            world.poll();
            world.poll();
            assert!(world.errors.is_empty(), "{:?}", world.errors);
            world.finalize();
            (1..=5).for_each(|member| world.restart(member));
        }
        world.finish();
        assert!(world.has_told(5, |action| is_epoch(action, Action::Resumed, 2)));
        assert_eq!((world.epoch(), world.files(1), world.files(5)), (2, vec![], vec!["epoch-2".into()]));
        world.assert_decrypt([2, 5]);
    }
}

#[test]
fn an_entry_is_in_the_run_file_before_it_goes_out() {
    let mut world = World::new();
    world.open(&[1, 2, 3, 4], 0);
    let (file, mut checked) = (world.home(1).join(RUN_FILE), 0);
    let mut operator = world.operators.remove(&1).unwrap();
    while world.epochs.run().is_some() {
        let act = |action| {
            if let Action::Post(entry) = action {
                assert!(fs::read(&file).unwrap().windows(entry.len()).any(|saved| *saved == *entry));
                checked += 1;
                world.posted.push((1, entry));
            }
        };
        operator.poll(&world.epochs, 0, SystemTime::now(), act).unwrap();
        world.blocks(1);
    }
    assert_eq!(checked, 6);
}

#[test]
fn a_member_that_was_down_gets_its_keys_though_the_next_run_has_opened() {
    let mut world = World::new();
    world.open(&[1, 2, 3, 4], 1);
    world.blocks(1);
    world.crash(4);
    world.finish();
    world.open(&[1, 2, 3, 4, 5], 0);
    world.blocks(2);

    world.restart(4);
    world.poll();
    world.assert_decrypt([4, 1]);
    world.finish();
    assert_eq!((world.epoch(), world.files(4)), (3, vec!["epoch-3".into()]));
}

#[test]
fn the_succession_is_signed_after_a_restart_with_no_run_file() {
    let mut world = World::new();
    world.open(&[2, 3, 4, 5], 0);
    world.until(|world| world.epoch() == 2);
    world.poll();
    (1..=5).for_each(|member| world.restart(member));
    world.crash(4);
    assert_eq!(world.files(1), ["epoch-1"]);

    // The first signatures are lost too.
    world.poll();
    world.posted.clear();
    world.finish();
    assert_eq!(world.files(1), [""; 0]);
}

#[test]
fn a_run_file_that_outlived_the_storing_of_the_keys_is_erased() {
    let mut world = World::new();
    world.open(&[1, 2, 3, 4], 0);
    world.until(|world| world.epoch() == 2);
    let file = world.home(1).join(RUN_FILE);
    let saved = fs::read(&file).unwrap();
    world.finish();
    fs::write(&file, saved).unwrap();
    world.restart(1);
    world.finish();
    assert_eq!(world.files(1), ["epoch-2"]);
}

#[test]
fn a_member_that_leaves_survives_a_crash_while_it_erases_its_run_file() {
    let mut world = World::new();
    world.open(&[2, 3, 4, 5], 0);
    world.until(|world| world.epoch() == 2);
    world.restart(1);
    let file = world.home(1).join(RUN_FILE);
    fs::write(&file, vec![0; fs::read(&file).unwrap().len()]).unwrap();
    world.crash(4);
    world.finish();
    assert_eq!(world.files(1), [""; 0]);
}

#[test]
fn a_retirement_that_a_crash_cut_short_is_finished() {
    let mut world = World::new();
    world.decrypted = Some(0);
    world.open(&[2, 3, 4, 5], 0);
    world.finish();
    for member in [1, 2] {
        world.restart(member);
        let keys = world.home(member).join("epoch-1").join(SEALED_FILE);
        fs::write(&keys, vec![0; fs::read(&keys).unwrap().len()]).unwrap();
    }
    world.decrypted = None;
    world.finish();
    assert_eq!((world.files(1), world.files(2)), (vec![], vec!["epoch-2".into()]));
}

#[test]
fn the_file_of_a_run_that_was_abandoned_meanwhile_is_erased_and_the_next_run_starts() {
    let mut world = World::new();
    world.open(&[1, 2, 3, 4], 0);
    world.blocks(2);
    (2..=4).for_each(|member| world.crash(member));
    world.finish();
    world.open(&[1, 2, 3, 4], 0);
    (2..=4).for_each(|member| world.restart(member));
    world.poll();
    assert_eq!(world.files(4), ["epoch-1", "epoch-2.until-160.run"]);
    world.finish();
    world.assert_decrypt([3, 4]);
}

#[test]
fn an_operator_that_was_away_learns_that_an_abandoned_run_had_released_the_keys() {
    let mut world = World::new();
    world.open(&[1, 2, 3, 4, 5], 0);
    world.blocks(1);
    let lagging = world.operators.remove(&1).unwrap();
    world.crash(5);
    world.finish();
    assert_eq!(world.epoch(), 1);

    world.operators.insert(1, lagging);
    world.restart(5);
    world.blocks(2);
    for member in [1, 2, 5] {
        let told = world.told.iter().filter(|(from, action)| {
            *from == member && matches!(action, Action::Abandoned { released: Some(_), .. })
        });
        assert_eq!(told.count(), 1, "member {member}: {:?}", world.told);
    }
    assert_eq!((world.files(1), world.files(5)), (vec!["epoch-1".into()], vec![]));
}

#[test]
fn a_node_that_is_behind_its_run_file_keeps_it() {
    let mut world = World::new();
    world.open(&[1, 2, 3, 4], 0);
    world.blocks(3);
    world.restart(1);
    let behind = Epochs::new(CHAIN, world.first.clone(), 0);
    world.operators.get_mut(&1).unwrap().poll(&behind, 0, SystemTime::now(), drop).unwrap();
    world.finish();
    world.assert_decrypt([1, 2]);
}

#[test]
fn keys_that_cannot_be_stored_stay_in_the_run_file_until_they_can() {
    let mut world = World::new();
    world.open(&[1, 2, 3, 4], 0);
    world.until(|world| world.epoch() == 2);
    let obstacle = world.home(1).join("epoch-2");
    fs::create_dir_all(obstacle.join("someone's")).unwrap();
    world.poll();
    let errors = std::mem::take(&mut world.errors);
    assert!(matches!(&errors[..], [(1, error)] if error.to_string().contains("epoch-2")), "{errors:?}");
    assert!(world.home(1).join(RUN_FILE).exists());

    fs::remove_dir_all(obstacle).unwrap();
    world.finish();
    assert_eq!(world.files(1), ["epoch-2"]);
    world.assert_decrypt([1, 2]);
}
