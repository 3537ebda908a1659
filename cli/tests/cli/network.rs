//! Set-up among real processes on loopback.

use std::io::Write;
use std::net::TcpStream;

use rustix::process::Signal;

use crate::harness::{Plan, Sandbox, address, agreed, finish, setup_line};

fn with_roster(plan: Plan) -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let roster = sandbox.roster("roster.toml", &plan);
    (sandbox, roster)
}

#[test]
fn members_who_start_in_any_order_end_with_one_committee_despite_strangers() {
    let (sandbox, roster) = with_roster(Plan::new([1, 2, 5, 9]));
    let mut first = sandbox.setup(9);
    first.wait_for("listening on");
    let address = address(&roster, 4);
    let _stalled = TcpStream::connect(address).unwrap();
    let _ = TcpStream::connect(address).unwrap().write_all(&[0xff; 1 << 16]);

    let runs = finish([first].into_iter().chain([2, 5, 1].map(|id| sandbox.setup(id))));
    let fingerprint = agreed(&runs);
    runs[0].says("member 2 is connected");
    assert_eq!(sandbox.list("e1"), ["1", "2", "5", "9"]);
    assert_eq!(sandbox.run("inspect e1/5 --json").ok().json()["fingerprint"], fingerprint);
    sandbox.run("check --dir e1/9").ok();
    sandbox.votes_work("e1", [9, 1, 5]);
    sandbox
        .run("setup --roster roster.toml --identity 1.pem --dir again")
        .exits(2)
        .says("already run this roster");
}

#[test]
fn a_member_who_never_starts_is_left_out() {
    let (sandbox, _) = with_roster(Plan { absent: 1, start_in: 4, ..Plan::new(1..=4) });
    let runs = finish([1, 2, 4].map(|id| sandbox.setup(id)));
    agreed(&runs);
    runs[0].says("member 3 holds no keys");
    sandbox.votes_work("e1", [1, 2, 4]);
}

#[test]
fn set_up_fails_when_more_are_absent_than_the_roster_allows() {
    let (sandbox, _) = with_roster(Plan { start_in: 4, ..Plan::new(1..=3) });
    for run in finish([1, 2].map(|id| sandbox.setup(id))) {
        run.exits(4).says("member 3 at 127.0.0.1").says("nothing is listening").says("new `start`");
    }
    assert!(sandbox.list("e1").is_empty());
}

#[test]
fn a_member_killed_halfway_does_not_stop_the_others() {
    let (sandbox, _) = with_roster(Plan { absent: 1, start_in: 4, ..Plan::new(1..=4) });
    let others = [1, 2, 3].map(|id| sandbox.setup(id));
    let mut victim = sandbox.setup(4);
    victim.wait_for("dealing shares");
    victim.signal(Signal::KILL);
    agreed(&finish(others));
    sandbox.votes_work("e1", [1, 2, 3]);
    // On a busy machine the signal can come after the end. Either way nothing is half written.
    if sandbox.has("e1/4") {
        sandbox.run("check --dir e1/4").ok();
    }
}

#[test]
fn an_interrupt_leaves_nothing_behind_and_uses_the_roster_up() {
    let (sandbox, _) = with_roster(Plan::new(1..=3));
    let mut process = sandbox.setup(1);
    process.wait_for("listening on");
    process.signal(Signal::TERM);
    process.finish().exits(4).says("interrupted");
    assert!(sandbox.list("e1").is_empty());
    std::os::unix::fs::symlink("1.pem", sandbox.path("alias.pem")).unwrap();
    sandbox
        .run("setup --roster roster.toml --identity alias.pem --dir e1/1")
        .exits(2)
        .says("already run this roster");
}

#[test]
fn a_member_whose_disk_fills_after_it_signed_recovers_its_keys() {
    let (sandbox, _) = with_roster(Plan::new(1..=4));
    // Room for the sealed keys, and not for the committee file.
    let cramped = sandbox.spawn_after("trap '' XFSZ; ulimit -f 3", &setup_line(4));
    let fingerprint = agreed(&finish([1, 2, 3].map(|id| sandbox.setup(id))));
    let sealed = format!("e1/4.{}.sealed", &fingerprint[..8]);
    cramped.finish().exits(4).says("quorate recover --sealed").says(&sealed);
    assert!(!sandbox.has("e1/4"));
    sandbox.run(&format!("recover --sealed {sealed} --committee e1/1/committee.json --dir e1/4")).ok();
    sandbox.votes_work("e1", [2, 3, 4]);
}

#[test]
fn the_operator_with_a_different_roster_is_told_and_can_rejoin() {
    let (sandbox, roster) = with_roster(Plan::new(1..=3));
    sandbox.write("mine.toml", roster.replace("\"leader\"", "\"coin\""));
    let mut others = [1, 2].map(|id| sandbox.setup(id));
    others.iter_mut().for_each(|process| process.wait_for("listening on"));
    let odd = sandbox.run("setup --roster mine.toml --identity 3.pem --dir e1/3");
    odd.exits(4).says("this roster is different from that of members 1, 2");
    let runs = finish(others.into_iter().chain([sandbox.setup(3)]));
    agreed(&runs);
    runs[0].says("member 3 has a different roster");
}

#[test]
fn a_wrong_call_is_refused_before_the_roster_is_used_up() {
    let (sandbox, roster) = with_roster(Plan::new(1..=3));
    sandbox.roster("past.toml", &Plan { start_in: -600, ..Plan::new(1..=3) });
    sandbox
        .run("setup --roster past.toml --identity 1.pem --dir e1/1")
        .exits(2)
        .says("`start` is in the past");
    sandbox.operator(8);
    sandbox.run(&setup_line(8)).exits(2).says("roster");
    sandbox.run("setup --roster roster.toml --identity 1.pem --dir 1.pub").exits(2).says("already exists");
    let address = address(&roster, 1);
    let _taken = std::net::TcpListener::bind(address).unwrap();
    sandbox.run(&setup_line(1)).exits(4).says("cannot listen on");
    assert!(!sandbox.has("1.pem.used"));
}
