//! Members' directories as they are really kept: on volumes, restored from backups, under a passphrase.

use serde_json::json;

use crate::harness::Sandbox;

const SETUP: &str = "quorate setup --local --members 3 --key k=split-coin";

/// A software committee in `net`, and the name under which a crashed run into `epoch` leaves its keys.
fn after_a_crash() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let fingerprint = sandbox.script(&format!("{SETUP} --dir net")).ok().line();
    (sandbox, format!("epoch.{fingerprint:.8}.sealed"))
}

#[test]
fn recover_erases_what_the_crash_left_and_no_other_keys() {
    let (sandbox, sealed) = after_a_crash();
    let crash = format!(
        "mkdir s; cp -p net/1/keys.sealed s/{sealed}; cp -a net/1 s/.epoch.partial-a; echo ke > s/.epoch.partial-b
         cp net/2/keys.sealed s/epoch.00000000.sealed; cp net/2/keys.sealed s/other-{sealed}"
    );
    sandbox.script(&crash).ok();
    let run =
        sandbox.script(&format!("quorate recover --sealed s/{sealed} --committee net --dir s/epoch --json"));
    let report = run.ok().says("epoch.00000000.sealed").json();
    assert_eq!(sandbox.list("s"), ["epoch", "epoch.00000000.sealed", &format!("other-{sealed}")]);
    assert_eq!(
        (&report["outcome"], &report["member"], &report["left_out"]),
        (&json!("done"), &json!(1), &json!([]))
    );
    assert_eq!([&report["erased"], &report["left"]].map(|list| list.as_array().unwrap().len()), [4, 1]);
    sandbox.script("quorate check --dir s/epoch").ok();

    // A backup is not something that a crash left.
    sandbox.script("quorate recover --sealed net/2/keys.sealed --committee net --dir two").ok().says("left ");
    sandbox.script("quorate check --dir net/2").ok();
}

#[test]
fn recover_finishes_a_directory_that_a_crash_left_half_filled() {
    let (sandbox, sealed) = after_a_crash();
    let recover = format!("quorate recover --sealed v/{sealed} --committee net --dir v");
    sandbox
        .script(&format!(
            "{SETUP} --dir other; mkdir v; cp other/committee.json v; cp net/1/keys.sealed v/{sealed}"
        ))
        .ok();
    sandbox.script(&recover).exits(2).says("already exists");
    sandbox
        .script(&format!(
            "cp net/committee.json v; touch v/.epoch.partial-a; {recover}; quorate check --dir v"
        ))
        .ok();
    assert_eq!(sandbox.list("v"), ["committee.json", "keys.sealed"]);
}

#[test]
fn an_empty_directory_works_in_a_parent_that_cannot_be_written_and_as_the_current_one() {
    let (sandbox, _) = after_a_crash();
    let script = format!(
        "mkdir -p p/local p/member/lost+found; chmod 111 p; {SETUP} --dir p/local; quorate check --dir p/local/3
         cd p/member; quorate recover --sealed ~/net/1/keys.sealed --committee ~/net --dir .; quorate check --dir .
         quorate retire --dir . --abandon --yes"
    );
    sandbox.unprivileged(&script).ok();
    assert_eq!(sandbox.list("p/member"), ["lost+found"]);
    let refused = sandbox.unprivileged(&format!("chmod 555 p; {SETUP} --dir p/new"));
    assert!(!refused.exits(2).says("p/new").says("Permission denied").stderr.contains("/."));
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs `unshare` and user namespaces"]
fn a_mount_point_works_and_a_full_one_is_left_empty() {
    let (sandbox, _) = after_a_crash();
    let script = format!(
        "mount -t tmpfs none volume; mount --bind source bound; mount -t tmpfs -o size=8k none small
         for d in volume bound; do {SETUP} --dir $d; quorate check --dir $d/1; done
         {SETUP} --dir small || echo exit $? $(ls -A small)"
    );
    sandbox.write("inside", script);
    let run = sandbox.script("mkdir volume source bound small; unshare -rm sh -e inside");
    assert!(run.ok().says("No space left").line().ends_with("exit 4"));
}

#[test]
fn keys_that_others_can_read_get_a_warning_unless_they_are_encrypted() {
    let (sandbox, _) = after_a_crash();
    sandbox
        .script(&format!("echo secret > pass; {SETUP} --dir safe --passphrase-file pass; mv net/1 'my keys'"))
        .ok();
    let warns =
        |line: &str| sandbox.script(&format!("quorate {line}")).ok().stderr.contains("other users can read");
    let lines =
        ["check --dir 'my keys'", "share --dir 'my keys' --key k --toss 1 --out -", "inspect 'my keys'"];
    assert_eq!(lines.map(warns), [false; 3]);
    sandbox.script("chmod 644 'my keys/keys.sealed' safe/1/keys.sealed").ok();
    assert_eq!(lines.map(warns), [true; 3]);
    assert!(!warns("check --dir safe/1 --passphrase-file pass"));
    sandbox.script("quorate check --dir 'my keys'").says("chmod 600 'my keys/keys.sealed'");
}

#[test]
fn a_wrong_or_missing_passphrase_exits_2_and_changes_nothing() {
    let (sandbox, _) = after_a_crash();
    let fingerprint =
        sandbox.script(&format!("echo secret > pass; {SETUP} --dir safe --passphrase-file pass")).ok().line();
    let sealed = format!("epoch.{fingerprint:.8}.sealed");
    sandbox.script(&format!("echo Secret > wrong; : > empty; cp safe/1/keys.sealed {sealed}")).ok();
    let before = sandbox.tree();
    let lines = [
        "check --dir safe/1".to_owned(),
        "share --dir safe/1 --key k --toss 1 --out 1".into(),
        format!("recover --sealed {sealed} --committee safe --dir new/epoch"),
        "combine --dir safe/1 --key k --toss 1 --out coin 1 2".into(),
    ];
    for line in &lines {
        for flag in ["", "--passphrase-file wrong", "--passphrase-file empty"] {
            sandbox.script(&format!("quorate {line} {flag}")).exits(2).says("passphrase");
        }
    }
    sandbox.script("quorate check --dir safe/1 --passphrase-file absent").exits(2).says("absent");
    assert_eq!(sandbox.tree(), before);

    sandbox.script("printf 'secret\\r\\nmore' | quorate share --dir safe/2 --key k --toss 1 --out 2 --passphrase-file -").ok();
    lines
        .iter()
        .for_each(|line| drop(sandbox.script(&format!("quorate {line} --passphrase-file pass")).ok().line()));
    sandbox.script("quorate check --dir net/1 --passphrase-file pass").ok();
    let encrypted =
        |path| sandbox.run(&format!("inspect {path} --json")).ok().json()["encrypted"].as_bool().unwrap();
    assert_eq!(["new/epoch", "safe/1/keys.sealed", "net/1"].map(encrypted), [true, true, false]);
}

#[test]
fn check_reports_to_scripts_whether_it_works_or_not() {
    let (sandbox, _) = after_a_crash();
    let report = sandbox.script("quorate check --dir net/2 --json").ok().json();
    assert_eq!(
        (&report["outcome"], &report["member"], &report["epoch"]),
        (&json!("done"), &json!(2), &json!(1))
    );
    assert_eq!(report["keys"], json!([{ "name": "k", "scheme": "split-coin", "ok": true, "error": null }]));
    for line in ["check --dir net", "retire --dir net/1", "recover --sealed none --committee net --dir d"] {
        let run = sandbox.script(&format!("quorate {line} --json"));
        assert_eq!(run.exits(2).json()["outcome"], "failed");
        run.says(run.json()["error"].as_str().unwrap());
    }
}
