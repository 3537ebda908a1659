//! Identity files: encrypted, piped, and with their record of used rosters.

use crate::harness::{Plan, Sandbox, agreed, finish, setup_line};
use crate::network::with_roster;

#[test]
fn an_encrypted_identity_shows_its_public_key_and_opens_only_with_its_passphrase() {
    let sandbox = Sandbox::new();
    sandbox.write("pass", "correct horse\r\n");
    sandbox.write("wrong", "battery staple\n");
    let public = sandbox.run("identity new --out 1.pem --passphrase-file pass").ok().line();
    sandbox.write("1.pub", &public);
    let facts = sandbox.run("inspect 1.pem --json").ok().json();
    assert_eq!((&facts["public_key"], &facts["encrypted"]), (&public.as_str().into(), &true.into()));

    sandbox.roster("roster.toml", &Plan { faults: 0, ..Plan::new([1]) });
    sandbox.run(&setup_line(1)).exits(2).says("is encrypted").says("--passphrase-file");
    sandbox.run(&format!("{} --passphrase-file wrong", setup_line(1))).exits(2).says("passphrase is wrong");
    let line = format!("{} --passphrase-file pass", setup_line(1));
    sandbox.write("forged.pem", sandbox.text("1.pem").replace(&public, &sandbox.operator(2)));
    sandbox.run(&line.replace("1.pem", "forged.pem")).exits(2).says("is not this private key's");
    assert!(!sandbox.has("1.pem.used") && !sandbox.has("e1"));
    // One pipe serves for the identity and for the keys.
    sandbox.run_with(&line.replace("file pass", "file -"), b"correct horse").ok();
    sandbox.run("check --dir e1/1 --passphrase-file pass").ok();
}

#[test]
#[ignore = "needs OpenSSL"]
fn encrypted_identities_are_interchangeable_with_openssl() {
    let sandbox = Sandbox::new();
    let openssl = |line: &str| sandbox.script(&format!("openssl {line}")).ok().stdout.clone();
    sandbox.write("pass", "correct horse\n");
    let ours = sandbox.run("identity new --out ours.pem --passphrase-file pass").ok().line();
    assert_eq!(hex::encode(&openssl("pkey -in ours.pem -passin file:pass -pubout -outform DER")[12..]), ours);

    sandbox.roster("roster.toml", &Plan { faults: 0, ..Plan::new([1]) });
    for (name, flags) in [("a.pem", "-v2 aes-256-cbc"), ("b.pem", "-scrypt")] {
        openssl(&format!("pkcs8 -topk8 -in 1.pem -passout file:pass {flags} -out {name}"));
        sandbox
            .run(&format!("{} --passphrase-file pass --dry-run", setup_line(1).replace("1.pem", name)))
            .ok();
    }
}

#[test]
fn an_identity_from_a_pipe_or_a_closed_directory_still_runs_a_roster_once() {
    let (sandbox, _) = with_roster(Plan::new(1..=4));
    // Nothing can be made below a file, even by root.
    sandbox.write("2.pem.used", "");
    std::os::unix::fs::symlink("4.pem", sandbox.path("alias.pem")).unwrap();
    let start = |id: u16, directory: &str| {
        let line = setup_line(id).replace("e1/", directory);
        let home = "export XDG_STATE_HOME=\"$PWD/state\"";
        match id {
            1 => {
                let mut process = sandbox.spawn_after(home, &line.replace("1.pem", "-"));
                process.give(&sandbox.read("1.pem"));
                process
            }
            3 => sandbox.spawn_after(home, &format!("{line} --record chosen")),
            _ if directory == "again/" => sandbox.spawn_after(home, &line.replace("4.pem", "alias.pem")),
            _ => sandbox.spawn_after(home, &line),
        }
    };
    let runs = finish((1..=4).map(|id| start(id, "e1/")));
    agreed(&runs);
    runs[0].says("runs are recorded in");
    for (id, place) in [(1, "state/quorate/"), (2, "state/quorate/"), (3, "chosen/"), (4, "4.pem.used/")] {
        start(id, "again/").finish().exits(2).says("already run this roster").says(place);
    }
    assert!(!sandbox.has("3.pem.used"));
}

#[test]
fn a_record_that_cannot_be_written_is_found_before_signing() {
    let (sandbox, _) = with_roster(Plan::new(1..=3));
    let line = format!("{} --record 1.pub/below --dry-run", setup_line(1));
    sandbox.run(&line).exits(2).says("Pass --record DIR").says("Nothing was signed");
}

#[test]
fn the_first_releases_record_still_counts_wherever_the_new_one_is() {
    let (sandbox, _) = with_roster(Plan::new(1..=3));
    let id = sandbox.run("inspect roster.toml --json").ok().json()["id"].as_str().unwrap().to_owned();
    std::fs::create_dir(sandbox.path("1.pem.used")).unwrap();
    sandbox.write(&format!("1.pem.used/{id}"), "");
    for flags in ["", "--record elsewhere"] {
        sandbox.run(&format!("{} {flags} --dry-run", setup_line(1))).exits(2).says("already run this roster");
    }
}
