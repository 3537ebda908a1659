//! Handover among real processes on loopback, and retiring an epoch.

use crate::harness::{Plan, Process, Sandbox, THREE_KEYS, agreed, enclave, finish, free_port};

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
    let runs = finish(stay.into_iter().chain([join(&sandbox, 3), sandbox.spawn(leave), join(&sandbox, 5)]));
    let successor = format!("e1/4.successor-{}.json", &agreed(&runs)[..8]);
    runs[0].says("quorate retire --dir e1/1 --successor e2/1");
    runs[3].says("this member has left").says(&successor);
    assert_eq!(sandbox.read(&successor), sandbox.read("e2/1/committee.json"));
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
    sandbox.run("retire --dir e1/4 --yes").ok();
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
    sandbox.roster("next.toml", &Plan { previous: previous.clone(), start_in: 15, ..Plan::new(1..=4) });
    for live in ["e1/1", "e1/2", "e1"] {
        let line = format!("handover --roster next.toml --identity 1.pem --from-dir e1/1 --dir {live}");
        sandbox.run(&line).exits(2).says("already exists");
    }
    let full = sandbox.spawn_after("ulimit -f 1", &stay_line(4)).finish();
    full.exits(4).says("e2/4").says("Nothing was signed");
    for run in finish((1..=3).map(|id| sandbox.spawn(&stay_line(id)))) {
        run.exits(4).says("member 4").says("no keys in e2/").says("Do not retire it yet");
    }
    assert!((1..=4).all(|id| !sandbox.has(&format!("e2/{id}"))));
    assert_eq!(snapshot(&sandbox, "e1/1"), before);

    // Member 4 is now gone for good, and is not waited for.
    sandbox.roster("next.toml", &Plan { previous, ..Plan::new([1, 2, 3, 6]) });
    agreed(&finish([1, 2, 3].map(|id| sandbox.spawn(&stay_line(id))).into_iter().chain([join(&sandbox, 6)])));
    sandbox.votes_work("e2", [1, 2, 6]);
    assert_eq!(snapshot(&sandbox, "e1/1"), before);
}

#[test]
#[cfg_attr(not(feature = "sgx"), ignore = "needs SGX images, which `make test-sgx` builds")]
fn an_upgrade_moves_the_keys_to_an_image_with_another_measurement() {
    let (old, variants) = (enclave().unwrap(), std::env::var("QUORATE_ENCLAVE_VARIANTS").unwrap());
    let (sandbox, previous) = first_epoch();
    let new = format!("{variants}/other.so");
    let measurement = sandbox.run(&format!("inspect {new} --json")).ok().json()["measurement"].to_string();
    let roster = sandbox.roster("next.toml", &Plan { previous, ..Plan::new(1..=4) });
    let roster: Vec<_> = roster.lines().filter(|line| !line.contains("measurements")).collect();
    let only_new = format!("[attestation]\nmeasurements = [{measurement}]");
    sandbox.write("next.toml", roster.join("\n").replace("[attestation]", &only_new));
    sandbox.run(&format!("{} --enclave {old}", stay_line(1))).exits(2).says("--allow-image");
    sandbox.run(&format!("{} --enclave {old} --allow-image", stay_line(1))).exits(2).says("measurement");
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
fn images_newcomers_and_weaker_checks_each_need_their_flag() {
    let (sandbox, previous) = first_epoch();
    let keys = format!("{THREE_KEYS}approvals = \"mac\"\n");
    let roster = sandbox.roster("next.toml", &Plan { previous, keys, ..Plan::new(1..=6) });
    sandbox.write("next.toml", roster.replace("\"software\"", "\"simulation\""));
    let mut flags = vec!["--allow-takeover", "--allow-weaker"];
    // Under SGX the roster lists the tests' own image. Otherwise it now accepts any.
    flags.extend((!roster.contains("measurements")).then_some("--allow-image"));
    for flag in &flags {
        let others = flags.join(" ").replace(flag, "");
        let run = sandbox.run(&format!("{} {others} --json", stay_line(1)));
        let report = run.exits(2).says(&format!("run it again with {flag}.")).json();
        assert_eq!(
            (&report["missing_flags"], &report["signed"]),
            (&serde_json::json!([flag]), &false.into())
        );
        assert!(report["changes"].as_array().unwrap().iter().any(|change| change["needs"] == *flag));
    }
}

#[test]
fn a_dry_run_makes_the_real_runs_checks_and_uses_nothing_up() {
    let (sandbox, previous) = first_epoch();
    sandbox.roster("past.toml", &Plan { previous: previous.clone(), start_in: -60, ..Plan::new(1..=4) });
    let roster = sandbox.roster("next.toml", &Plan { previous, ..Plan::new(1..=4) });
    std::fs::create_dir(sandbox.path("damaged")).unwrap();
    let mut keys = sandbox.read("e1/1/keys.sealed");
    *keys.last_mut().unwrap() ^= 1;
    sandbox.write("damaged/keys.sealed", keys);
    sandbox.write("damaged/committee.json", sandbox.read("e1/1/committee.json"));
    let before = (sandbox.list("."), sandbox.list("1.pem.used"));

    let line = format!("{} --dry-run", stay_line(1));
    for (from, to, cause) in [
        ("1.pem", "missing.pem", "missing.pem"),
        ("e1/1", "e1/2", "member 2's"),
        ("e1/1", "damaged", "keys.sealed"),
        ("next.toml", "past.toml", "in the past"),
        ("e2/1", "e1/3", "already exists"),
    ] {
        let run = sandbox.run(&line.replace(from, to));
        assert!(run.exits(2).says(cause).line().contains("key votes is carried over"));
    }
    sandbox.run(&format!("{line} --fingerprint {}", "ab".repeat(32))).exits(2).says("another committee");
    let taken = std::net::TcpListener::bind(crate::harness::address(&roster, 1)).unwrap();
    sandbox.run(&line).exits(4).says("cannot listen");
    drop(taken);
    sandbox.run(&line.replace("--dir e2/1", "")).ok().says("needs --dir");
    let report = sandbox.run(&format!("{line} --json")).ok().json();
    assert_eq!(
        (&report["outcome"], &report["dry_run"], &report["member"]),
        (&"done".into(), &true.into(), &1.into())
    );
    assert_eq!((sandbox.list("."), sandbox.list("1.pem.used")), before);
}

#[test]
fn a_second_handover_from_one_epoch_needs_a_flag() {
    let (sandbox, previous) = first_epoch();
    sandbox.roster("next.toml", &Plan { previous: previous.clone(), ..Plan::new(1..=4) });
    agreed(&finish((1..=4).map(|id| sandbox.spawn(&stay_line(id)))));
    sandbox.run(&stay_line(1)).exits(2).says("That run finished").says("quorate check --dir e2/1");

    sandbox.roster("next.toml", &Plan { previous, ..Plan::new(1..=4) });
    let again = |id: u16| stay_line(id).replace("e2/", "fork/");
    sandbox.run(&again(1)).exits(2).says("already has a successor").says("--allow-fork");
    // Without its record, an operator still has the successor beside the old directory.
    std::fs::remove_dir_all(sandbox.path("2.pem.used")).unwrap();
    std::fs::rename(sandbox.path("e2/2"), sandbox.path("e1/2-next")).unwrap();
    sandbox.run(&again(2)).exits(2).says("e1/2-next");
    agreed(&finish((1..=4).map(|id| sandbox.spawn(&format!("{} --allow-fork", again(id))))));
}

#[test]
fn a_key_that_too_few_can_reshare_is_named_and_rotating_it_saves_the_others() {
    let (sandbox, previous) = first_epoch();
    let attempt = |keys: String, flags: &str| {
        sandbox.roster("next.toml", &Plan { previous: previous.clone(), keys, ..Plan::new(1..=4) });
        let stay = [1, 2].map(|id| sandbox.spawn(&format!("{} {flags}", stay_line(id))));
        let lost = [3, 4].map(|id| {
            sandbox.spawn(&format!("{} {flags}", stay_line(id).replace("--from-dir", "--from-committee")))
        });
        finish(stay.into_iter().chain(lost))
    };
    let runs = attempt(THREE_KEYS.into(), "--json");
    runs[0].exits(4).says("`rotate = true` on votes and").says("--allow-drop").says("Do not retire it yet");
    runs[0].says("members 1, 2, 3, 4 may now hold the whole of leader and a share of mempool, votes");
    let report = runs[0].json();
    assert_eq!((&report["outcome"], &report["short_keys"][0]), (&"failed".into(), &"votes".into()));
    assert_eq!(report["released"]["common_keys"][0], "leader");

    agreed(&attempt(THREE_KEYS.replace("\"n-t\"", "\"n-t\"\nrotate = true"), "--allow-rotate"));
    assert_eq!(public_key(&sandbox, "e2", "mempool"), public_key(&sandbox, "e1", "mempool"));
}

/// The first release's committee, whose operators' seeds are their ids, and evidence against one member.
#[test]
#[cfg_attr(feature = "sgx", ignore = "needs the software back end, which sealed these keys")]
fn a_common_key_passes_a_conviction_only_rotated_or_marked() {
    let sandbox = Sandbox::new();
    let golden = concat!(env!("CARGO_MANIFEST_DIR"), "/../untrusted/tests/golden/0.1.0");
    std::os::unix::fs::symlink(golden, sandbox.path("old")).unwrap();
    std::fs::create_dir(sandbox.path("mine")).unwrap();
    for file in ["committee.json", "keys.sealed"] {
        sandbox.write(&format!("mine/{file}"), sandbox.read(&format!("old/epoch-2/2/{file}")));
    }
    sandbox.write("2.pem", quorate::setup::Identity::from_seed(&[2; 32]).to_pem(None).unwrap());
    sandbox.write(
        "2.toml",
        &sandbox.run("roster next --from-dir old/epoch-1 --roster old/roster.toml").ok().stdout,
    );
    let left_out = format!(
        "[[member]]\nid = 300\naddress = \"127.0.0.1:1\"\noperator = \"{}\"\n",
        sandbox.operator(300)
    );
    sandbox.write("2.toml", sandbox.text("2.toml") + &left_out);
    let next = sandbox.run("roster next --from-dir mine --roster 2.toml").ok().line();
    let line = format!(
        "handover --roster next.toml --identity 2.pem --from-dir mine --dir new --listen 127.0.0.1:{}",
        free_port()
    );
    sandbox.write("next.toml", &next);
    // The stored addresses are not this test's, so every run here is a dry one.
    sandbox.run(&format!("{line} --dry-run")).exits(2).says("exposed_keys = true");
    let next = format!("exposed_keys = true\n{next}");
    sandbox.write("next.toml", &next);
    sandbox.run(&format!("{line} --dry-run")).ok();

    let line = format!("{line} --evidence old/keys/split-encryption/evidence");
    sandbox.run(&format!("{line} --dry-run")).exits(2).says("convicted").says("`exposed = true`");
    sandbox.write("next.toml", next.replace("scheme = \"common-", "exposed = true\nscheme = \"common-"));
    let shown = sandbox.run(&format!("{line} --dry-run --json")).ok().says("still lists that member").json();
    assert_eq!(shown["missing_flags"], serde_json::json!(["--allow-exposed"]));
    assert!(!sandbox.has("mine.evidence"));

    // What the member has stored counts without the flag.
    let evidence =
        quorate::Evidence::from_bytes(&sandbox.read("old/keys/split-encryption/evidence")).unwrap();
    quorate::Member::open(sandbox.path("mine"), &quorate::Backend::software())
        .unwrap()
        .convict(&evidence)
        .unwrap();
    sandbox.write("next.toml", &next);
    let line = format!("{} --dry-run", line.split(" --evidence").next().unwrap());
    sandbox.run(&line).exits(2).says("convicted");
    sandbox.write(&format!("mine.evidence/{}", sandbox.list("mine.evidence")[0]), "cut short");
    sandbox.run(&line).exits(2).says("stored evidence is damaged");
}
