//! `succeed`, `verify --succession`, and what the commands do with the files of a run over a log.

use std::time::SystemTime;

use quorate::setup::log::{Ledger, Output, Run};
use quorate::setup::{Consent, Identity, Previous, RosterFile};
use quorate::storage::{NewDirectory, RunFile};
use quorate::{Backend, Committee, Member};
use serde_json::json;

use crate::harness::{Sandbox, agreed, finish};

const KEYS: &str = "--faults 1 --key votes=split-signature:n-t --key leader=standard-coin";
const VERIFY: &str = "verify --committee net/committee.json --successor two/1/committee.json --succession";

fn succeed_line(id: u16, successor: &str) -> String {
    format!("succeed --dir net/{id} --identity net/operators/{id}.pem --successor {successor}")
}

fn next_roster(sandbox: &Sandbox) -> String {
    String::from_utf8(
        sandbox.run("roster next --from-dir net/1 --roster net/roster.toml").ok().stdout.clone(),
    )
    .unwrap()
}

/// Hands `net` over to `<parent>/<id>`, and gives the new fingerprint.
fn hand_over(sandbox: &Sandbox, roster: &str, parent: &str, ids: &[u16], flags: &str) -> String {
    sandbox.write("next.toml", roster);
    agreed(&finish(ids.iter().map(|id| {
        sandbox.spawn(&format!(
            "handover --roster next.toml --identity net/operators/{id}.pem --from-dir net/{id} --dir {parent}/{id} {flags}"
        ))
    })))
}

#[test]
fn the_old_n_minus_t_prove_one_successor() {
    let sandbox = Sandbox::with_committee(&KEYS.replace(":n-t", ""));
    let roster = next_roster(&sandbox);
    let fingerprint = hand_over(&sandbox, &roster, "two", &[1, 2, 3, 4], "");
    let retire = "retire --dir net/1 --successor two/1";
    sandbox.run(retire).exits(2).says("quorate succeed");
    for id in 1..=3 {
        sandbox.run(&format!("{} --out {id}.s", succeed_line(id, "two/1"))).ok().says(&fingerprint);
    }
    assert!(!sandbox.run(retire).exits(2).stderr.contains("quorate succeed"));
    assert_eq!(
        sandbox.run(&format!("{} --out -", succeed_line(1, "two/2"))).ok().stdout,
        sandbox.read("1.s")
    );
    sandbox.operator(9);
    sandbox
        .run("succeed --dir net/1 --identity 9.pem --successor two/1 --out 9.s")
        .exits(2)
        .says("no member");
    sandbox.run(&format!("{} --out 9.s", succeed_line(1, "net/2"))).exits(2).says("does not name");

    let mut forged = sandbox.read("3.s");
    *forged.last_mut().unwrap() ^= 1;
    sandbox.write("forged.s", forged);
    sandbox.run(&format!("{VERIFY} 1.s 2.s 2.s forged.s --out proof")).exits(3).says("members 3, 4");
    sandbox.run(&format!("{VERIFY} forged.s next.toml")).exits(1).says("rejected forged.s");
    sandbox.write("long.s", vec![0; 1 << 20]);
    sandbox.run(&format!("{VERIFY} 1.s long.s 2.s 3.s")).ok().says("rejected long.s");
    sandbox.run(&format!("{VERIFY} 1.s missing.s")).exits(2).says("missing.s");
    let report = sandbox.run(&format!("{VERIFY} 1.s --json")).exits(3).json();
    assert_eq!((&report["signers"], &report["needed"]), (&json!([1]), &json!(3)));
    assert!(!sandbox.has("proof") && !sandbox.has("9.s"));
    sandbox.run(&format!("{VERIFY} 3.s forged.s 1.s --succession 2.s --out proof")).ok();
    assert!(sandbox.run(&format!("{VERIFY} proof")).ok().line().contains(&fingerprint));
    assert_eq!(sandbox.run(&format!("{VERIFY} 1.s 2.s 3.s --out -")).ok().stdout, sandbox.read("proof"));
    let facts = sandbox.run("inspect proof --json").ok().json();
    assert_eq!((&facts["successor"], &facts["signers"]), (&json!(fingerprint), &json!([1, 2, 3])));

    // Member 4 takes no part in a second handover, which replaces a key.
    let sections = Vec::from_iter(roster.split("\n[[").filter(|section| !section.contains("id = 4")));
    let rival = sections.join("\n[[").replace("name = \"leader\"", "name = \"leader\"\nrotate = true");
    hand_over(&sandbox, &rival, "rival", &[1, 2, 3], "--allow-fork --allow-rotate");
    let sign =
        |id, flags| sandbox.run(&format!("{} --out rival.{id}.s {flags}", succeed_line(id, "rival/1")));
    sign(1, "").exits(2).says(&fingerprint).says("--allow-fork");
    sign(1, "--allow-fork").ok();
    sign(4, "").exits(2).says("replaces leader (needs --allow-rotate)");
    sign(4, "--allow-rotate").ok();
    sandbox.run(&format!("{VERIFY} 1.s 2.s rival.4.s")).exits(3).says("other committees");
}

/// The roster with a chain in place of its round and its addresses.
fn over_a_log(roster: &str) -> String {
    let lines = roster.lines().filter(|line| !line.starts_with("round") && !line.starts_with("address"));
    format!("chain = \"chain 7\"\npatience = 10\nuntil = 100_000\n{}\n", Vec::from_iter(lines).join("\n"))
}

/// Runs `log.toml` as a chain would, into `two/<id>`, and leaves the run files. Gives the bytes on the log.
fn hand_over_a_log(sandbox: &Sandbox) -> usize {
    let (roster, backend) = (RosterFile::read(sandbox.path("log.toml")).unwrap().roster, Backend::software());
    let old = Committee::from_json(&sandbox.read("net/committee.json")).unwrap();
    let (mut ledger, mut logged) = (Ledger::new(&roster, Some(&old)).unwrap(), 0);
    std::fs::create_dir(sandbox.path("two")).unwrap();
    let mut runs = [1, 2, 3, 4].map(|id| {
        let identity = Identity::read(sandbox.path(&format!("net/operators/{id}.pem")), None).unwrap();
        let member = Previous::Member(Member::open(sandbox.path(&format!("net/{id}")), &backend).unwrap());
        let directory = sandbox.path(&format!("two/{id}"));
        let file = RunFile::open(RunFile::beside(&directory)).unwrap().0;
        (
            Run::handover(&roster, &identity, &backend, member, Consent::default(), &[]).unwrap(),
            file,
            directory,
        )
    });
    for height in 1..20 {
        let mut block = Vec::new();
        for (run, file, directory) in &mut runs {
            while let Some(output) = run.poll(SystemTime::now()).unwrap() {
                match output {
                    Output::Save { offset, bytes, .. } => {
                        file.save(offset, &bytes).map(|()| run.saved()).unwrap()
                    }
                    Output::Post(entry) => block.push(entry),
                    Output::Done { outcome, keys: Some(keys), .. } => {
                        NewDirectory::new(&*directory)
                            .unwrap()
                            .write_member(&outcome.committee, &keys)
                            .unwrap();
                    }
                    _ => {}
                }
            }
        }
        logged += block.iter().map(|entry| entry.len()).sum::<usize>();
        ledger.finalize(height, &block).unwrap();
        runs.iter_mut().for_each(|(run, ..)| run.finalize(height, &block).unwrap());
    }
    sandbox.write("proof", ledger.succession().unwrap().to_bytes());
    logged
}

#[test]
fn after_a_run_over_a_log_only_its_proof_retires_the_old_epoch() {
    let sandbox = Sandbox::new();
    sandbox.script(&format!("quorate setup --local --members 4 --dir net {KEYS}")).ok();
    sandbox.write("log.toml", over_a_log(&next_roster(&sandbox)));
    let estimate = sandbox.run("inspect log.toml --json").ok().json()["log_bytes"].as_f64().unwrap();
    let logged = hand_over_a_log(&sandbox) as f64;
    assert!((0.75..1.33).contains(&(estimate / logged)), "{estimate} for {logged}");
    assert_eq!(sandbox.run("inspect two/1 --json").ok().json()["chain"], "chain 7");
    let run_file =
        json!({ "kind": "run file", "secret": "yes; it yields this member's shares, so never copy it" });
    assert_eq!(sandbox.run("inspect two/1.run --json").ok().json(), run_file);
    sandbox.run(&format!("{} --out 1.s", succeed_line(1, "two/1"))).exits(2).says("only that log");

    let next = "roster next --from-dir two/1 --roster log.toml";
    sandbox.run(next).exits(2).says("--until");
    sandbox.run("roster next --from-dir net/1 --roster net/roster.toml --until 9").exits(2).says("--until");
    sandbox.write("third.toml", &sandbox.run(&format!("{next} --until 200000")).ok().stdout);
    assert_eq!(sandbox.run("inspect third.toml --json").ok().json()["until"], 200_000);

    // Its count of signatures follows the header and the two fingerprints.
    let proof = sandbox.read("proof");
    sandbox.write("short", [&proof[..69], &2u32.to_be_bytes(), &proof[73..][..2 * 66]].concat());
    let (retire, before) = ("retire --dir net/1 --successor two/1 --yes", sandbox.tree());
    sandbox.run(retire).exits(2).says("--succession");
    sandbox.run(&format!("{retire} --succession short")).exits(3).says("Nothing was erased");
    assert_eq!(sandbox.tree(), before);
    sandbox.run(&format!("{retire} --succession proof")).ok();
    assert!(!sandbox.has("net/1"));

    sandbox.run("retire --dir two/1 --abandon --yes").ok().says("1.run");
    quorate::storage::erase_member(sandbox.path("two/2")).unwrap();
    sandbox.write("two/3.run", "#!/bin/sh");
    sandbox.run("retire --dir two/3 --abandon --yes").ok();
    assert_eq!(sandbox.list("two"), ["3.run", "4", "4.run"]);
}

#[test]
fn a_roster_for_a_log_is_explained_and_never_run_by_the_command() {
    let sandbox = Sandbox::with_committee(KEYS);
    let roster = over_a_log(&sandbox.text("net/roster.toml"));
    let inspect = |text: &str| {
        sandbox.write("log.toml", text);
        sandbox.run("inspect log.toml")
    };
    for (from, to, cause) in [
        ("patience = 10", "patience = 0", "line 2"),
        ("patience = 10", "patience = \"10s\"", "number of blocks"),
        ("until = 100_000", "until = -1", "line 3"),
        ("until = 100_000", "", "no `until`"),
        ("chain 7", "", "line 1"),
        ("chain = \"chain 7\"", "round = \"2s\"", "`patience`: has no meaning without `chain`"),
        ("until", "round = \"2s\"\nuntil", "`round`: has no meaning with `chain`"),
    ] {
        inspect(&roster.replace(from, to)).exits(2).says(cause);
    }
    assert!(!inspect(&roster).ok().stderr.contains("warning"));
    let lenient = Vec::from_iter(roster.lines().filter(|line| !line.starts_with("absent"))).join("\n");
    inspect(&format!("absent = 1\n{lenient}")).ok().says("quorum of votes");
    for command in ["setup --dir new", "handover --from-dir missing"] {
        sandbox
            .run(&format!("{command} --roster log.toml --identity missing.pem"))
            .exits(2)
            .says("has `chain`");
    }
}
