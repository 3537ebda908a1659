//! Wrong calls, wrong files, and the promise that no file is lost.

use crate::harness::{Plan, Sandbox};

pub const KEYS: &str = "--key enc=split-encryption --key sig=split-signature --key coin=split-coin-bls";

#[test]
fn no_command_replaces_an_existing_file() {
    let sandbox = Sandbox::with_committee(KEYS);
    sandbox.write("mine", "precious");
    std::os::unix::fs::symlink("nowhere", sandbox.path("dangling")).unwrap();
    let shares = sandbox.shares("net", "--key coin --toss 1", [1, 2]);
    let (names, keys) = (sandbox.list("."), sandbox.read("net/1/keys.sealed"));
    for out in ["mine", "dangling", "net", "net/1/keys.sealed"] {
        for line in [
            format!("identity new --out {out}"),
            format!("setup --local --members 3 --dir {out}"),
            format!("encrypt --committee net/committee.json --key enc --in mine --out {out}"),
            format!("share --dir net/1 --key sig --in mine --out {out}"),
            format!("combine --dir net/1 --key coin --toss 1 --out {out} {shares}"),
            format!("combine --dir net/1 --key coin --toss 1 --out fresh --proof-out {out} {shares}"),
        ] {
            sandbox.run(&line).exits(2).says("already exists");
        }
    }
    sandbox
        .run(&format!("combine --dir net/1 --key coin --toss 1 --out same --proof-out ./same {shares}"))
        .exits(2);
    sandbox.roster("roster.toml", &Plan::new(1..=3));
    sandbox.run("setup --roster roster.toml --identity 1.pem --dir net/1").exits(2).says("already exists");
    assert_eq!((sandbox.text("mine").as_str(), sandbox.read("net/1/keys.sealed")), ("precious", keys));
    let made: Vec<_> = sandbox.list(".").into_iter().filter(|name| !names.contains(name)).collect();
    assert_eq!(made, ["1.pem", "1.pub", "2.pem", "2.pub", "3.pem", "3.pub", "roster.toml"]);
}

#[test]
fn a_wrong_call_exits_2_and_says_what_is_wrong() {
    let sandbox = Sandbox::with_committee(KEYS);
    sandbox.write("m", "message");
    sandbox.write("cut.json", &sandbox.read("net/committee.json")[..300]);
    sandbox
        .write("edited.json", sandbox.text("net/committee.json").replace("\"quorum\": 2", "\"quorum\": 3"));
    let long_label = format!("share --dir net/1 --key coin --toss 1 --label {} --out o", "x".repeat(1025));
    for (line, cause) in [
        ("setup --local --members 4 --faults 2 --dir o", "at most 1 of 4"),
        ("setup --local --members 0 --dir o", "--members"),
        ("setup --local --members 1025 --dir o", "--members"),
        ("setup --local --members 4 --key k=split-coin:4 --dir o", "n-t = 3"),
        ("setup --local --members 4 --key k=splitcoin --dir o", "did you mean `split-coin`?"),
        ("setup --local --members 4 --key k=split-coin --key k=common-coin --dir o", "k"),
        ("demo --members 4 --broken 2", "at most 1"),
        ("pubkey --committee absent.json --key sig", "absent.json"),
        ("pubkey --committee cut.json --key sig", "cut.json"),
        ("pubkey --committee edited.json --key sig", "was changed"),
        ("pubkey --committee net/committee.json --key sog", "coin, enc, sig"),
        ("pubkey --committee net/committee.json --key sig --format pem", "--format hex"),
        ("encrypt --committee net/committee.json --key sig --in m --out o", "split-signature"),
        ("encrypt --committee net/committee.json --key enc --in /dev/zero --out o", "at most 16 MiB"),
        ("encrypt --committee net/committee.json --key enc --in net --out o", "is a directory"),
        ("encrypt --committee net/committee.json --key enc --in m --out no/o", "directory does not exist"),
        ("encrypt --committee net/committee.json --key enc --in m --label-hex 0g --out o", "hex digit"),
        ("share --dir net --key sig --in m --out o", "net/1"),
        ("share --dir net/1 --key sig --toss 1 --out o", "--in"),
        ("share --dir net/1 --key sig --in m --label x --out o", "label"),
        ("share --dir net/1 --key coin --in m --out o", "--toss"),
        (&long_label, "1024"),
        ("combine --dir net/1 --key sig --in m --out o --proof-out p m", "--proof-out"),
        ("combine --dir net/1 --key sig --in m --out - --json m", "standard output"),
        ("combine --dir net/1 --key sig --in m m", "--out"),
        ("share --dir net/1 --key sig --in m --in-hex 00 --out o", "cannot be used with"),
        ("share --dir net/1 --key sig --in-hex 001 --out o", "odd number"),
        ("encrypt --committee net --key enc --out o", "--in-hex"),
        ("verify --committee net --key sig --signature m", "--in-hex"),
        ("verify --committee net --evidence m --in-hex 00", "cannot be used with"),
        ("pubkey --committee net --key sig --format ethereum", "no Ethereum address"),
        ("pubkey --committee net --key enc --format eip2537", "no EIP-2537 form"),
        ("pubkey --committee net --key sig --fingerprint abcd", "64 hex digits, and this has 4"),
        ("combine --dir net/1 --key sig --in m --out o --exclude 9 m", "no member 9"),
        ("check --dir net/1 --enclave m", "m"),
        ("setup --roster net/1/keys.sealed --identity m --dir o", "holds secret keys"),
        ("inspect m", "m:"),
    ] {
        sandbox.run(line).exits(2).says(cause);
        assert!(!sandbox.has("o"), "{line}");
    }
}

#[test]
fn damaged_or_foreign_sealed_keys_do_not_open() {
    let sandbox = Sandbox::with_committee(KEYS);
    sandbox.run("setup --local --members 4 --key enc=split-encryption --dir other").ok();
    let mut damaged = sandbox.read("net/1/keys.sealed");
    *damaged.last_mut().unwrap() ^= 1;
    for sealed in [damaged, sandbox.read("other/1/keys.sealed"), Vec::new()] {
        sandbox.write("net/1/keys.sealed", sealed);
        sandbox.run("check --dir net/1").exits(2).says("keys.sealed");
    }
}

#[test]
fn an_identity_is_private() {
    let sandbox = Sandbox::new();
    sandbox.spawn_after("umask 0", "identity new --out 1.pem").finish().ok();
    assert_eq!(sandbox.mode("1.pem"), 0o600);
}

#[test]
#[ignore = "needs OpenSSL"]
fn identities_are_interchangeable_with_openssl() {
    let sandbox = Sandbox::new();
    sandbox.operator(1);
    sandbox.script("openssl genpkey -algorithm ed25519 -out theirs.pem").ok();
    for file in ["1.pem", "theirs.pem"] {
        let der =
            sandbox.script(&format!("openssl pkey -in {file} -pubout -outform DER")).ok().stdout.clone();
        assert_eq!(
            sandbox.run(&format!("inspect {file} --json")).ok().json()["public_key"],
            hex::encode(&der[12..])
        );
    }
    sandbox.script("openssl genpkey -algorithm x25519 -out wrong.pem").ok();
    sandbox.run("inspect wrong.pem").exits(2).says("Ed25519");
}

#[test]
fn a_committee_file_opens_the_same_everywhere_however_it_was_saved() {
    let sandbox = Sandbox::with_committee(KEYS);
    let lines = [
        "check --dir net/1",
        "inspect net/1",
        "inspect net/1/committee.json",
        "pubkey --committee net/1 --key sig",
    ];
    let outputs = || lines.map(|line| sandbox.run(line).ok().line());
    let (clean, marked) =
        (outputs(), format!("\u{feff}{}", sandbox.text("net/committee.json").replace('\n', "\r\n")));
    let utf16 = |unit: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(unit).collect::<Vec<u8>>();
    for saved in [marked.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        sandbox.write("net/1/committee.json", &saved);
        assert_eq!(outputs(), clean);
        assert_eq!(sandbox.run_with("inspect - --json", &saved).ok().json()["kind"], "committee");
    }
}

#[test]
fn a_fingerprint_refuses_every_other_committee_in_every_command() {
    let sandbox = Sandbox::with_committee(KEYS);
    let other = sandbox.run(&format!("setup --local --members 4 {KEYS} --dir other")).ok().line();
    let right = sandbox.run("inspect net --json").ok().json()["fingerprint"].as_str().unwrap().to_owned();
    let shares = sandbox.shares("net", "--key sig --in-hex 07", [1, 2]);
    for (line, output) in [
        ("encrypt --committee net --key enc --in-hex 07 --out a".to_owned(), Some("a")),
        (format!("combine --committee net --key sig --in-hex 07 --out b {shares}"), Some("b")),
        (format!("combine --dir net/1 --key sig --in-hex 07 --out c {shares}"), Some("c")),
        ("share --dir net/1 --key sig --in-hex 07 --out d".into(), Some("d")),
        ("recover --sealed net/1/keys.sealed --committee net --dir e".into(), Some("e")),
        ("verify --committee net --key sig --in-hex 07 --signature b".into(), None),
        ("pubkey --committee net --key sig".into(), None),
        ("check --dir net/1".into(), None),
    ] {
        let refused = sandbox.run(&format!("{line} --fingerprint {other}"));
        refused.exits(2).says("another committee").says(&other).says(&right);
        assert!(refused.stdout.is_empty() && !output.is_some_and(|output| sandbox.has(output)), "{line}");
        sandbox.run(&format!("{line} --fingerprint 0x{}", right.to_uppercase())).ok();
    }
}

#[test]
fn a_line_end_in_an_argument_forges_no_line() {
    let sandbox = Sandbox::with_committee(KEYS);
    let forged = "x\x1b[0m\nforged";
    for line in [
        forged.to_owned(),
        format!("inspect --{forged}"),
        format!("inspect a {forged}"),
        format!("inspect {forged}"),
        format!("demo --members {forged}"),
        format!("pubkey --committee net --key sig --format {forged}"),
        format!("pubkey --committee net --key {forged}"),
        "pubkey --committee net --key sig --fingerprint 0\nforged".into(),
        format!("retire --dir net/1 --yes={forged}"),
    ] {
        let run = sandbox.run(&line);
        run.exits(2).says("\\nforged");
        assert!(!run.stderr.contains("\nforged") && !run.stderr.contains('\x1b'), "{}", run.stderr);
    }
    std::fs::rename(sandbox.path("net"), sandbox.path("my net;")).unwrap();
    sandbox.script("quorate check --dir 'my net;'").exits(2).says("such as 'my net;/1'");
}

#[test]
fn help_has_examples_and_piped_output_is_plain() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run("--version").ok().line(), concat!("quorate ", env!("CARGO_PKG_VERSION")));
    let script = sandbox.run("completions bash").ok().line();
    for command in
        "demo setup handover recover retire check inspect pubkey encrypt share combine verify".split(' ')
    {
        let help = sandbox.run(&format!("{command} --help")).ok().line();
        assert!(help.contains("Example") && !help.contains('\x1b') && script.contains(command), "{help}");
    }
    assert!(!sandbox.run("setup --local --members 3 --dir net").ok().stderr.contains(['\x1b', '\r']));
    assert!(!sandbox.run("in\x1b[2Jspect").exits(2).stderr.contains('\x1b'));
}
