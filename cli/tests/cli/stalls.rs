//! Members who stall, crash or lose their disk in mid-run, and the advice that each then gets.

use rustix::process::Signal;

use crate::harness::{Plan, Run, Sandbox, agreed, finish, setup_line};
use crate::network::with_roster;

/// Pastes the `quorate recover` that a run suggested into a shell, and checks the directory.
fn paste_recover(sandbox: &Sandbox, run: &Run, directory: &str) {
    let command = run.stderr.lines().map(str::trim).find(|line| line.starts_with("quorate recover")).unwrap();
    sandbox.write("committee.json", sandbox.read("e1/1/committee.json"));
    let prelude = format!("quorate() {{ \"$0\" \"$@\"; }}; {command} || exit 9");
    sandbox.spawn_after(&prelude, &format!("check --dir {directory}")).finish().ok();
}

/// The signal may take effect a step or two late, so each outcome that is right is accepted.
fn stop_member_4(step: &str, then: Signal) {
    let (sandbox, _) = with_roster(Plan { start_in: 12, round: "1s", ..Plan::new(1..=4) });
    let mut others = [1, 2, 3].map(|id| sandbox.setup(id));
    let mut victim = sandbox.setup(4);
    victim.wait_for(step);
    victim.signal(Signal::STOP);
    others.iter_mut().for_each(|process| process.wait_for_any(&["still waiting"]));
    victim.signal(then);
    let (others, victim) = (finish(others), victim.finish());
    for run in others.iter().chain([&victim]) {
        assert!(!run.stderr.contains("delete"), "{}", run.stderr);
    }
    if others.iter().all(|run| run.code != Some(0)) {
        assert_ne!(victim.code, Some(0));
        for run in others {
            run.exits(4).says("Keep that file").says("quorate recover --sealed");
        }
    } else if sandbox.has("e1/4") {
        sandbox.votes_work("e1", [1, 2, 4]);
    } else {
        paste_recover(&sandbox, &sandbox.run(&setup_line(4)), "e1/4");
    }
}

#[test]
fn a_member_that_stalls_before_it_has_stored_its_keys_gets_them_or_nobody_succeeds() {
    stop_member_4("extracting public keys", Signal::CONT);
}

#[test]
fn a_member_that_stalls_as_it_signs_gets_its_keys_or_nobody_succeeds() {
    stop_member_4("signing the committee file", Signal::CONT);
}

#[test]
fn a_member_that_dies_in_the_last_steps_can_recover_its_keys_or_nobody_succeeds() {
    stop_member_4("certifying the outcome", Signal::KILL);
}

#[test]
fn a_member_that_stalled_while_the_others_finished_is_not_told_to_blame_them() {
    let (sandbox, _) = with_roster(Plan { absent: 1, start_in: 12, round: "1s", ..Plan::new(1..=4) });
    let others = [1, 2, 3].map(|id| sandbox.setup(id));
    let mut victim = sandbox.setup(4);
    victim.wait_for("round 1 of");
    victim.signal(Signal::STOP);
    agreed(&finish(others));
    victim.signal(Signal::CONT);
    let run = victim.finish();
    assert!(!run.stderr.contains("raise `absent`"), "{}", run.stderr);
    if run.code != Some(0) && !run.stderr.contains("quorate recover") {
        run.exits(4).says("this member fell behind").says("has no keys").says("--from-committee");
        sandbox.run(&setup_line(4)).exits(2).says("already run this roster").says("--from-committee");
    }
}

#[test]
fn a_member_that_cannot_store_after_it_signed_gets_a_command_that_can_be_pasted() {
    let (sandbox, _) = with_roster(Plan::new(1..=4));
    let directory = "it's;$(odd)";
    let line = setup_line(4).replace("e1/4", directory);
    let mut victim = sandbox.spawn(&line);
    victim.wait_for("listening on");
    sandbox.write(directory, "in the way");
    agreed(&finish([1, 2, 3].map(|id| sandbox.setup(id))));
    victim.finish().exits(4).says("The committee is complete").says("quorate recover --sealed");

    std::fs::remove_file(sandbox.path(directory)).unwrap();
    let again = sandbox.run(&format!("{line} --json"));
    assert!(again.exits(2).json()["sealed"].as_str().unwrap().ends_with(".sealed"));
    paste_recover(&sandbox, &again, directory);
}
