//! Set-up among real processes on loopback.

use std::io::Write;
use std::net::TcpStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::Signal;

use crate::harness::{Plan, Sandbox, address, agreed, finish, free_port, setup_line};

pub fn with_roster(plan: Plan) -> (Sandbox, String) {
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
    let (sandbox, _) = with_roster(Plan { absent: 1, start_in: 8, ..Plan::new(1..=4) });
    let scripted = sandbox.spawn(&format!("{} --json", setup_line(4)));
    let runs = finish([1, 2].map(|id| sandbox.setup(id)));
    let report = scripted.finish().ok().json();
    assert_eq!((&report["fingerprint"], &report["dir"]), (&agreed(&runs).into(), &"e1/4".into()));
    assert_eq!(report["left_out"][0]["member"], 3);
    assert!(report["left_out"][0]["reason"].as_str().unwrap().contains("nothing came from it"));
    runs[0].says("member 3 holds no keys");
    sandbox.votes_work("e1", [1, 2, 4]);
}

#[test]
fn set_up_fails_when_more_are_absent_than_the_roster_allows() {
    let (sandbox, _) = with_roster(Plan { start_in: 8, ..Plan::new(1..=3) });
    for run in finish([1, 2].map(|id| sandbox.setup(id))) {
        run.exits(4).says("member 3 at 127.0.0.1").says("nothing is listening").says("new `start`");
    }
    assert!(!sandbox.has("e1/1") && !sandbox.has("e1/2"));
}

#[test]
fn a_member_killed_halfway_does_not_stop_the_others() {
    let (sandbox, _) = with_roster(Plan { absent: 1, start_in: 8, ..Plan::new(1..=4) });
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
fn an_operator_who_restarts_before_the_others_have_all_come_loses_nothing() {
    let (sandbox, _) = with_roster(Plan::new(1..=3));
    let second = sandbox.setup(2);
    for signal in [Signal::TERM, Signal::KILL] {
        let mut first = sandbox.setup(1);
        first.wait_for("member 2 is connected");
        first.signal(signal);
        let run = first.finish();
        if signal == Signal::TERM {
            run.exits(4).says("interrupted").says("this roster can still be run");
        }
        assert!(!sandbox.has("1.pem.used") && !sandbox.has("e1/1"));
    }
    agreed(&finish([second, sandbox.setup(1), sandbox.setup(3)]));
}

#[test]
fn two_of_four_on_a_stale_roster_use_up_neither_roster() {
    let (sandbox, roster) = with_roster(Plan::new(1..=4));
    sandbox.write("stale.toml", roster.replace("\"leader\"", "\"coin\""));
    let mut right = [1, 2].map(|id| sandbox.setup(id));
    right[0].wait_for("member 2 is connected");
    let mut stale = [3, 4].map(|id| sandbox.spawn(&setup_line(id).replace("roster.toml", "stale.toml")));
    stale[0].wait_for("has a different roster");
    // Each stops by itself once it has met both of the others, unless they have stopped first.
    for process in right.into_iter().chain(stale) {
        process.signal(Signal::TERM);
        assert_ne!(process.finish().code, Some(0));
    }
    assert!((1..=4).all(|id| !sandbox.has(&format!("{id}.pem.used"))));
    agreed(&finish((1..=4).map(|id| sandbox.setup(id))));
}

#[test]
fn too_few_members_at_the_start_sign_nothing() {
    let (sandbox, _) = with_roster(Plan { start_in: 8, ..Plan::new(1..=4) });
    for run in finish([1, 2].map(|id| sandbox.spawn(&format!("{} --json", setup_line(id))))) {
        let report = run.exits(4).says("no link with members 3, 4").says("Nothing was signed").json();
        assert_eq!((&report["outcome"], &report["signed"]), (&"failed".into(), &false.into()));
    }
    assert!(!sandbox.has("1.pem.used"));
}

#[test]
fn a_member_behind_a_proxy_that_speaks_http_learns_that_nobody_reached_it() {
    let (sandbox, roster) = with_roster(Plan::new(1..=3));
    let proxy = std::net::TcpListener::bind(address(&roster, 3)).unwrap();
    let stop = Arc::new(AtomicBool::new(false));
    let stopping = stop.clone();
    let proxy = std::thread::spawn(move || {
        let mut answered = Vec::new();
        for mut call in proxy.incoming().flatten().take_while(|_| !stopping.load(Ordering::SeqCst)) {
            let _ = call.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n");
            answered.push(call);
        }
    });
    let mut others = [1, 2].map(|id| sandbox.setup(id));
    let mut hidden = sandbox.spawn(&format!("{} --listen 127.0.0.1:{}", setup_line(3), free_port()));
    others[0].wait_for("a proxy must pass TCP through");
    hidden.wait_for("nobody has reached this member");
    hidden.signal(Signal::TERM);
    hidden.finish().exits(4).says("pass --listen 0.0.0.0:").says("can still be run");

    stop.store(true, Ordering::SeqCst);
    let _ = TcpStream::connect(address(&roster, 3));
    proxy.join().unwrap();
    agreed(&finish(others.into_iter().chain([sandbox.setup(3)])));
}

#[test]
fn too_low_a_limit_on_open_files_is_refused_with_the_limit_needed() {
    let (sandbox, _) = with_roster(Plan::new(1..=4));
    let refused = sandbox.spawn_after("ulimit -n 40", &setup_line(1)).finish();
    refused.exits(4).says("`ulimit -n 54`").says("Nothing was signed");
    agreed(&finish((1..=4).map(|id| sandbox.spawn_after("ulimit -n 54", &setup_line(id)))));
}

#[test]
fn two_members_are_not_let_into_one_directory() {
    let (sandbox, _) = with_roster(Plan::new(1..=3));
    let mut first = sandbox.setup(1);
    first.wait_for("listening on");
    sandbox
        .run(&setup_line(2).replace("e1/2", "e1/1"))
        .exits(2)
        .says("another run")
        .says("Nothing was signed");
    agreed(&finish([first, sandbox.setup(2), sandbox.setup(3)]));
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
    let before = sandbox.list(".");
    sandbox.run(&format!("{} --dry-run", setup_line(1))).ok().says("every check on this machine passed");
    assert_eq!(sandbox.list("."), before);
    let address = address(&roster, 1);
    let _taken = std::net::TcpListener::bind(address).unwrap();
    sandbox.run(&setup_line(1)).exits(4).says("cannot listen on");
    assert!(!sandbox.has("1.pem.used"));
}
