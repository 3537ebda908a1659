//! Wrong calls, wrong files, and the promise that no file is lost.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::harness::{Plan, Sandbox};

const KEYS: &str = "--key enc=split-encryption --key sig=split-signature --key coin=split-coin-bls";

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
fn a_full_disk_leaves_no_output() {
    let sandbox = Sandbox::with_committee(KEYS);
    sandbox.write("big", [0; 9000]);
    for line in [
        "encrypt --committee net/committee.json --key enc --in big --out out",
        "setup --local --members 4 --dir out",
    ] {
        sandbox.spawn_after("trap '' XFSZ; ulimit -f 3", line).finish().exits(4).says("out");
        assert_eq!(sandbox.list("."), ["big", "net"]);
    }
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
fn identities_are_private_and_interchangeable_with_openssl() {
    let sandbox = Sandbox::new();
    let ours = sandbox.operator(1);
    assert_eq!(sandbox.path("1.pem").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let public_key =
        |file: &str| sandbox.run(&format!("inspect {file} --json")).ok().json()["public_key"].clone();
    sandbox.write(
        "mailed.pem",
        format!("\u{feff}my key:\r\n  {}", sandbox.text("1.pem").replace('\n', " \r\n  ")),
    );
    assert_eq!(public_key("mailed.pem"), ours);

    let openssl =
        |line: &str| Command::new("openssl").args(line.split(' ')).current_dir(sandbox.path(".")).output();
    if openssl("genpkey -algorithm ed25519 -out theirs.pem").is_err() {
        return eprintln!("skipped: OpenSSL is not installed");
    }
    for file in ["1.pem", "theirs.pem"] {
        let der = openssl(&format!("pkey -in {file} -pubout -outform DER")).unwrap().stdout;
        assert_eq!(public_key(file), hex::encode(&der[12..]));
    }
    openssl("genpkey -algorithm x25519 -out wrong.pem").unwrap();
    sandbox.run("inspect wrong.pem").exits(2).says("not an Ed25519 key");
}

#[test]
fn inspect_knows_every_file_and_prints_no_secret() {
    let sandbox = Sandbox::with_committee(KEYS);
    sandbox.operator(1);
    sandbox
        .run_with(
            "encrypt --committee net/committee.json --key enc --label bid --in - --out c",
            b"attack at dawn",
        )
        .ok();
    let share = sandbox.shares("net", "--key enc --label bid --in c", [3]);
    let committee = quorate::Committee::from_json(&sandbox.read("net/committee.json")).unwrap();
    sandbox.write("key", committee.key::<quorate::Coin>("coin").unwrap().public().to_bytes());
    let inspect = |path: &str| sandbox.run(&format!("inspect {path} --json")).ok().json();
    for (path, kind) in [
        ("net", "committee"),
        ("net/committee.json", "committee"),
        ("net/2", "member directory"),
        ("net/2/keys.sealed", "sealed keys"),
        ("1.pem", "identity"),
        ("key", "public key"),
        ("c", "ciphertext"),
        (&share, "share"),
    ] {
        assert_eq!(inspect(path)["kind"], kind);
        assert!(sandbox.run(&format!("inspect {path}")).ok().line().contains(kind));
    }
    assert_eq!((&inspect("c")["label"], &inspect(&share)["member"]), (&"bid".into(), &3.into()));
    let fields = |path: &str| {
        inspect(path).as_object().unwrap().keys().cloned().collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(fields("1.pem"), ["kind", "public_key"].map(String::from).into());
    assert_eq!(inspect("1.pem")["public_key"], sandbox.operator(1));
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
