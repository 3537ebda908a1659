//! `retire` destroys one epoch's keys: only when the next is whole, and only what it has shown.

use serde_json::json;

use crate::harness::{Plan, Sandbox, THREE_KEYS, agreed, finish};

/// One member's two epochs, as the first release wrote them, in `s/1` and `s/2`.
fn two_epochs() -> Sandbox {
    let (sandbox, golden) =
        (Sandbox::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/../untrusted/tests/golden/0.1.0"));
    sandbox
        .script(&format!("mkdir s; for e in 1 2; do cp -R '{golden}'/epoch-$e/1 s/$e; done; chmod -R go= s"))
        .ok();
    sandbox
}

#[test]
fn it_erases_only_when_told_to() {
    let sandbox = two_epochs();
    let before = sandbox.tree();
    for answer in ["", "\n", "no\n", "yesterday\n"] {
        sandbox.run_with("retire --dir s/1", answer.as_bytes()).exits(2).says("not confirmed");
    }
    sandbox.run("retire --dir s --yes").exits(2).says("not a member's directory");
    assert_eq!(sandbox.tree(), before);
    sandbox
        .run_with("retire --dir s/1", b"yes\n")
        .ok()
        .says("its successor is epoch 2")
        .says("cannot guarantee");
    assert_eq!(sandbox.list("s"), ["2"]);
}

#[test]
fn it_needs_a_whole_successor_or_abandon() {
    for (prepare, arguments, cause) in [
        (":", "--dir s/2", "--abandon"),
        ("mv s/2 far", "--dir s/1", "--successor"),
        ("mv s/2 s/.2.partial-a", "--dir s/1", "no successor"),
        ("mv s/2/committee.json s; rm -r s/2", "--dir s/1", "no successor"),
        ("rm s/2/keys.sealed", "--dir s/1", "not whole"),
        ("echo >> s/2/keys.sealed", "--dir s/1 --successor s/2", "not whole"),
        (":", "--dir s/2 --successor s/1", "is not the successor"),
        (":", "--dir s/1 --successor s/1", "that epoch itself"),
        ("echo > s/1/committee.json", "--dir s/1", "--abandon"),
    ] {
        let sandbox = two_epochs();
        sandbox.script(prepare).ok();
        let before = sandbox.tree();
        sandbox.run(&format!("retire {arguments} --yes")).exits(2).says(cause);
        assert_eq!(sandbox.tree(), before, "{prepare}");
        let directory = arguments.split(' ').nth(1).unwrap();
        sandbox.run(&format!("retire --dir {directory} --yes --abandon")).ok();
        assert!(!sandbox.has(directory));
    }
    for successor in ["far", "far/committee.json"] {
        let sandbox = two_epochs();
        sandbox.script(&format!("mv s/2 far; quorate retire --dir s/1 --successor {successor} --yes")).ok();
        assert!(sandbox.list("s").is_empty());
    }
}

#[test]
fn it_destroys_only_what_it_showed_whatever_moves_while_it_asks() {
    for (meanwhile, code, survivor) in [
        ("rm current; ln -s s/2 current", 0, "current"),
        ("mv s/1 s/old; mv s/2 s/1", 0, "s/1"),
        ("mv s/1 s/old; mv s/2/keys.sealed s/2/committee.json s/old", 2, "s/old"),
    ] {
        let sandbox = two_epochs();
        sandbox.script("ln -s s/1 current").ok();
        let mut retire = sandbox.spawn("retire --dir current");
        retire.wait_for("Type yes");
        sandbox.script(meanwhile).ok();
        retire.with_input(b"yes\n").exits(code);
        assert_eq!(sandbox.script(&format!("quorate check --dir {survivor} --json")).ok().json()["epoch"], 2);
        assert_eq!(sandbox.script("find s -name keys.sealed").ok().line().lines().count(), 1);
    }
}

#[test]
fn it_says_first_that_a_backup_shares_the_keys_and_spares_it() {
    let sandbox = two_epochs();
    sandbox.script("mkdir backup; ln s/1/* backup").ok();
    let mut retire = sandbox.spawn("retire --dir s/1");
    retire.wait_for("hard links");
    retire.with_input(b"yes\n").ok();
    assert!(!sandbox.has("s/1"));
    let check = sandbox.script("mv backup s; quorate check --dir s/backup");
    check.ok().says("this epoch has a successor");
}

#[test]
fn it_erases_that_epochs_leftovers_and_names_each_file_that_it_leaves() {
    let sandbox = two_epochs();
    let fingerprint =
        sandbox.run("inspect s/1 --json").ok().json()["fingerprint"].as_str().unwrap().to_owned();
    let litter = format!(
        "cd s; cp 1/keys.sealed 1.{fingerprint:.8}.sealed; cp 1/keys.sealed renamed.{fingerprint:.8}.sealed
         cp -R 1 .1.partial-a; ln -s ../2/keys.sealed .1.partial-a/link; touch .1.partial-b .2.partial-c
         cp 1/keys.sealed 1/keys.bak; cp 2/keys.sealed 1.00000000.sealed"
    );
    sandbox.script(&litter).ok();
    let run = sandbox.run("retire --dir s/1 --yes --json");
    let left = ["s/.1.partial-a/link", "s/1.00000000.sealed", "s/1/keys.bak"];
    let real = |name| sandbox.path("").canonicalize().unwrap().join(name).display().to_string();
    assert_eq!(run.ok().json()["left"], json!(left.map(real)));
    assert!(left.map(real).iter().all(|path| run.stderr.contains(&format!("left {path}"))));
    assert_eq!(sandbox.list("s"), [".1.partial-a", ".2.partial-c", "1", "1.00000000.sealed", "2"]);
    assert_eq!([sandbox.list("s/1"), sandbox.list("s/.1.partial-a")], [["keys.bak"], ["link"]]);
    sandbox.script("quorate check --dir s/2").ok();
}

#[test]
fn after_a_handover_those_who_stay_and_those_who_leave_learn_which_keys_end() {
    let sandbox = Sandbox::new();
    sandbox.roster("roster.toml", &Plan::new(1..=4));
    let previous = Some(agreed(&finish((1..=4).map(|id| sandbox.setup(id)))));
    // The last key is a common coin, which has no public key to compare.
    let keys = THREE_KEYS.replace("\"mempool\"", "\"bids\"") + "rotate = true\n";
    sandbox.roster("next.toml", &Plan { previous, keys, leaving: vec![4], ..Plan::new(1..=3) });
    let handover = |id| {
        let place = if id == 4 { String::new() } else { format!("--dir e2/{id}") };
        let consent = "--allow-drop --allow-rotate --allow-lower-quorum";
        sandbox.spawn(&format!(
            "handover --roster next.toml --identity {id}.pem --from-dir e1/{id} {place} {consent}"
        ))
    };
    let next = agreed(&finish((1..=4).map(handover)));
    // A neighbour's record is not this member's successor.
    sandbox.run("retire --dir e1/1 --yes").exits(2).says("no successor");
    for arguments in ["--dir e1/4", "--dir e1/1 --successor e2/1"] {
        let run = sandbox.run(&format!("retire {arguments} --yes --json"));
        let report = run.ok().says("leader (rotated), mempool (dropped)").json();
        assert_eq!(
            (&report["successor"]["fingerprint"], report["not_carried"].as_array().unwrap().len()),
            (&json!(next), 2)
        );
    }
}
