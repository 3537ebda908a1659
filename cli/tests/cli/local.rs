//! `setup --local`, and handing such a committee over with `roster next`.

use crate::harness::{Sandbox, agreed, finish, free_port};

fn hand_over(sandbox: &Sandbox, from: &str, to: &str, flags: &str) -> String {
    agreed(&finish((1..=4).map(|id| {
        sandbox.spawn(&format!(
            "handover --roster {to}.toml --identity net/operators/{id}.pem --from-dir {from}/{id} --dir {to}/{id} {flags}"
        ))
    })))
}

#[test]
fn a_local_committee_hands_over_twice_with_rosters_that_nobody_edits() {
    let keys = "--key votes=split-signature:n-t --key coin=split-coin,forensics=none --key pay=common-coin,approvals=mac";
    let sandbox = Sandbox::with_committee(keys);
    let facts = |path: &str| sandbox.run(&format!("inspect {path} --json")).ok().json();
    assert_eq!(sandbox.list("net/operators"), ["1.pem", "2.pem", "3.pem", "4.pem"]);

    let next = sandbox.run("roster next --from-dir net/1 --roster net/roster.toml").ok().line();
    sandbox.write(
        "e2.toml",
        format!("# ours\n{next}").replace("name = \"pay\"", "name = \"pay\" # wages\nrotate = true"),
    );
    let second = hand_over(&sandbox, "net", "e2", "--allow-rotate");

    sandbox
        .run("roster next --from-dir e2/1 --roster net/roster.toml")
        .exits(2)
        .says("is not the roster of epoch 2");
    sandbox
        .run("roster next --from-dir e2/1 --roster e2.toml --start 2020-01-01T00:00:00Z")
        .exits(2)
        .says("past");
    let next = sandbox.run("roster next --from-dir e2/1 --roster e2.toml --start 1h").ok().line();
    assert!(next.starts_with("# ours") && next.contains("# wages") && !next.contains("rotate"), "{next}");
    sandbox.write("e3.toml", next);
    assert_eq!(facts("e3.toml")["previous"], second);
    hand_over(&sandbox, "e2", "e3", "");
    assert_eq!(facts("e3/1")["keys"], facts("e2/1")["keys"]);
    sandbox.votes_work("e3", [1, 2, 4]);
}

#[test]
#[cfg_attr(feature = "sgx", ignore = "needs the software back end")]
fn a_handover_with_a_passphrase_opens_plain_or_encrypted_keys_and_encrypts_the_new_ones() {
    let sandbox = Sandbox::with_committee("--key votes=standard-signature");
    sandbox.write("pass", "correct horse\n");
    for (from, roster, to) in [("net", "net/roster.toml", "e2"), ("e2", "e2.toml", "e3")] {
        let next = sandbox.run(&format!("roster next --from-dir {from}/1 --roster {roster}")).ok().line();
        // The other test's committee may have drawn the same ports.
        let moved = |line: &str| match line.starts_with("address") {
            true => format!("address = \"127.0.0.1:{}\"\n", free_port()),
            false => format!("{line}\n"),
        };
        sandbox.write(&format!("{to}.toml"), String::from_iter(next.lines().map(moved)));
        hand_over(&sandbox, from, to, "--passphrase-file pass");
        sandbox.run(&format!("check --dir {to}/1")).exits(2).says("passphrase");
        sandbox.run(&format!("check --dir {to}/1 --passphrase-file pass")).ok();
    }
    sandbox.run("setup --local --members 1 --key k=standard-coin --dir locked --passphrase-file pass").ok();
    assert!(sandbox.text("locked/operators/1.pem").contains("ENCRYPTED PRIVATE KEY"));
}

#[test]
fn a_key_for_certificates_gets_faults_that_make_them_safe() {
    let sandbox = Sandbox::new();
    let votes = "setup --local --key votes=split-signature:n-t";
    let run = sandbox.run(&format!("{votes} --members 7 --dir seven --json"));
    assert!(!run.ok().stderr.contains("certificates"));
    let facts = sandbox.run("inspect seven --json").ok().json();
    assert_eq!((&facts["faults"], &facts["keys"][0]["quorum"]), (&2.into(), &5.into()));
    assert_eq!(facts["fingerprint"], run.json()["fingerprint"]);

    sandbox.run(&format!("{votes} --members 3 --dir three")).exits(2).says("--faults");
    sandbox.run(&format!("{votes} --members 3 --faults 1 --dir three")).ok().says("certificates");
}

#[test]
fn a_large_committee_is_told_its_cost_before_any_work() {
    let sandbox = Sandbox::new();
    let line = "setup --local --members 129 --key k=split-coin --dir net --dry-run";
    sandbox.run(line).ok().says("MB of memory");
    sandbox.run(&line.replace("129", "1024")).exits(2).says("commitments");
    assert!(sandbox.list(".").is_empty());
}
