//! Handover among real processes on loopback, and retiring an epoch.

use crate::harness::{Plan, Process, Sandbox, THREE_KEYS, agreed, enclave, finish};

/// Members 1 to 4 with epoch 1 in `e1`, and its fingerprint.
fn first_epoch() -> (Sandbox, Option<String>) {
    let sandbox = Sandbox::new();
    sandbox.roster("roster.toml", &Plan::new(1..=4));
    let fingerprint = agreed(&finish((1..=4).map(|id| sandbox.setup(id))));
    (sandbox, Some(fingerprint))
}

fn stay_line(id: u16) -> String {
    format!("handover --roster next.toml --identity {id}.pem --from-dir e1/{id} --dir e2/{id}")
}

fn join(sandbox: &Sandbox, id: u16) -> Process {
    sandbox.spawn(&format!(
        "handover --roster next.toml --identity {id}.pem --from-committee e1/1/committee.json --dir e2/{id}"
    ))
}

fn snapshot(sandbox: &Sandbox, directory: &str) -> Vec<(Vec<u8>, String)> {
    sandbox
        .list(directory)
        .into_iter()
        .map(|name| (sandbox.read(&format!("{directory}/{name}")), name))
        .collect()
}

fn toss(sandbox: &Sandbox, parent: &str) -> Vec<u8> {
    let shares = sandbox.shares(parent, "--key leader --toss 3", [1, 2]);
    sandbox
        .run(&format!("combine --dir {parent}/1 --key leader --toss 3 --out - {shares}"))
        .ok()
        .stdout
        .clone()
}

fn public_key(sandbox: &Sandbox, parent: &str, key: &str) -> String {
    sandbox.run(&format!("pubkey --committee {parent}/1/committee.json --key {key}")).ok().line()
}

#[test]
fn members_leave_join_and_replace_a_machine_while_the_keys_stay() {
    let (sandbox, previous) = first_epoch();
    sandbox
        .run_with("encrypt --committee e1/1/committee.json --key mempool --in - --out old.enc", b"old secret")
        .ok();
    sandbox.roster("next.toml", &Plan { previous, leaving: vec![4], ..Plan::new([1, 2, 3, 5]) });
    let leave = "handover --roster next.toml --identity 4.pem --from-dir e1/4";
    sandbox.run(&format!("{leave} --dir e2/4")).exits(2).says("leave out --dir");
    sandbox.run("handover --roster next.toml --identity 1.pem --from-dir e1/1").exits(2).says("pass --dir");

    let stay = [1, 2].map(|id| sandbox.spawn(&stay_line(id)));
    agreed(&finish(stay.into_iter().chain([join(&sandbox, 3), sandbox.spawn(leave), join(&sandbox, 5)])));
    assert_eq!(sandbox.list("e2"), ["1", "2", "3", "5"]);
    assert_eq!(public_key(&sandbox, "e2", "votes"), public_key(&sandbox, "e1", "votes"));
    assert_eq!(toss(&sandbox, "e2"), toss(&sandbox, "e1"));
    sandbox.votes_work("e2", [1, 3, 5]);

    let subject = "--key mempool --in old.enc";
    let (old, new) = (sandbox.shares("e1", subject, [4]), sandbox.shares("e2", subject, [3]));
    let combine = format!("combine --dir e2/1 {subject} --out - {old} {new}");
    sandbox.run(&combine).exits(3).says("is for epoch 1, but this key is in epoch 2");
    assert_eq!(
        sandbox.run(&format!("{combine} {}", sandbox.shares("e2", subject, [5]))).ok().line(),
        "old secret"
    );
}

#[test]
fn weakening_dropping_and_rotating_each_need_their_flag() {
    let (sandbox, previous) = first_epoch();
    let keys =
        THREE_KEYS.replace("\"n-t\"", "\"t+1\"").replace("\"mempool\"", "\"bids\"") + "rotate = true\n";
    sandbox.roster("next.toml", &Plan { previous, keys, ..Plan::new(1..=4) });
    let shown = sandbox.run(&format!("{} --dry-run", stay_line(1))).ok().line();
    let flags = ["--allow-lower-quorum", "--allow-drop", "--allow-rotate"];
    for (flag, key) in flags.into_iter().zip(["votes", "mempool", "leader"]) {
        assert!(shown.lines().any(|line| line.contains(flag) && line.contains(key)), "{shown}");
        let others = flags.join(" ").replace(flag, "");
        sandbox
            .run(&format!("{} {others}", stay_line(1)))
            .exits(2)
            .says(&format!("run it again with {flag}."));
    }
    agreed(&finish((1..=4).map(|id| sandbox.spawn(&format!("{} {}", stay_line(id), flags.join(" "))))));
    assert_ne!(toss(&sandbox, "e2"), toss(&sandbox, "e1"));
    sandbox.run("pubkey --committee e2/1/committee.json --key mempool").exits(2).says("bids");
}

#[test]
fn a_handover_that_cannot_write_leaves_the_old_epoch_whole_and_can_be_tried_again() {
    let (sandbox, previous) = first_epoch();
    let before = snapshot(&sandbox, "e1/1");
    sandbox.roster("next.toml", &Plan { previous: previous.clone(), start_in: 8, ..Plan::new(1..=4) });
    for live in ["e1/1", "e1/2", "e1"] {
        let line = format!("handover --roster next.toml --identity 1.pem --from-dir e1/1 --dir {live}");
        sandbox.run(&line).exits(2).says("already exists");
    }
    // Passing the size limit kills a process in mid-write or, where that signal is ignored, fails the write.
    let preludes = ["ulimit -c 0; ulimit -f 0", "trap '' XFSZ; ulimit -f 0"];
    let runs = finish((1..=4).map(|id| sandbox.spawn_after(preludes[usize::from(id % 2)], &stay_line(id))));
    assert!(runs.iter().all(|run| matches!(run.code, None | Some(4))));
    assert!(runs.iter().any(|run| run.code.is_none() || run.stderr.contains(".sealed: ")));
    assert!((1..=4).all(|id| !sandbox.has(&format!("e2/{id}"))));
    assert_eq!(snapshot(&sandbox, "e1/1"), before);

    // Member 4 is now gone for good, and is not waited for.
    sandbox.roster("next.toml", &Plan { previous, ..Plan::new([1, 2, 3, 6]) });
    agreed(&finish([1, 2, 3].map(|id| sandbox.spawn(&stay_line(id))).into_iter().chain([join(&sandbox, 6)])));
    sandbox.votes_work("e2", [1, 2, 6]);
    assert_eq!(snapshot(&sandbox, "e1/1"), before);
}

#[test]
fn an_upgrade_moves_the_keys_to_an_image_with_another_measurement() {
    let (Some(old), Ok(variants)) = (enclave(), std::env::var("QUORATE_ENCLAVE_VARIANTS")) else {
        return eprintln!("skipped: needs SGX images, which `make test-sgx` builds");
    };
    let (sandbox, previous) = first_epoch();
    let new = format!("{variants}/other.so");
    let measurement = sandbox.run(&format!("inspect {new} --json")).ok().json()["measurement"].to_string();
    let roster = sandbox.roster("next.toml", &Plan { previous, ..Plan::new(1..=4) });
    let roster: Vec<_> = roster.lines().filter(|line| !line.contains("measurements")).collect();
    let only_new = format!("[attestation]\nmeasurements = [{measurement}]");
    sandbox.write("next.toml", roster.join("\n").replace("[attestation]", &only_new));
    sandbox.run(&format!("{} --enclave {old}", stay_line(1))).exits(2).says("measurement");
    sandbox.run(&format!("{} --enclave {new}", stay_line(1))).exits(2).says("--from-enclave");

    agreed(&finish(
        (1..=4).map(|id| sandbox.spawn(&format!("{} --from-enclave {old} --enclave {new}", stay_line(id)))),
    ));
    sandbox.run(&format!("check --dir e2/1 --enclave {old}")).exits(2);
    let subject = format!("--key leader --toss 3 --enclave {new}");
    let shares = sandbox.shares("e2", &subject, [3, 4]);
    assert_eq!(
        sandbox.run(&format!("combine --dir e2/1 {subject} --out - {shares}")).ok().stdout,
        toss(&sandbox, "e1")
    );
}

#[test]
fn a_roster_that_does_not_follow_this_committee_is_refused() {
    let sandbox = Sandbox::with_committee("--key votes=standard-signature");
    let line = "handover --roster next.toml --identity 1.pem --from-committee net/committee.json --dir e2";
    let fingerprint =
        sandbox.run("inspect net --json").ok().json()["fingerprint"].as_str().unwrap().to_owned();
    sandbox.roster("next.toml", &Plan::new(1..=4));
    sandbox.run(line).exits(2).says(&format!("previous = \"{fingerprint}\""));
    sandbox.roster("next.toml", &Plan { previous: Some("ab".repeat(32)), ..Plan::new(1..=4) });
    sandbox.run(line).exits(2).says("next.toml");
    sandbox.run("setup --roster next.toml --identity 1.pem --dir e2").exits(2).says("quorate handover");
}

#[test]
fn retire_erases_only_when_told_to() {
    let sandbox = Sandbox::with_committee("--key k=split-coin");
    for answer in ["", "\n", "no\n", "yesterday\n"] {
        sandbox.run_with("retire --dir net/1", answer.as_bytes()).exits(2).says("nothing was erased");
    }
    sandbox.run("retire --dir net --yes").exits(2).says("not a member's directory");
    sandbox.run("check --dir net/1").ok();
    sandbox.run_with("retire --dir net/1", b"yes\n").ok().says("cannot guarantee");
    sandbox.run("retire --dir net/2 --yes").ok();
    assert_eq!(sandbox.list("net"), ["3", "4", "committee.json"]);
}
