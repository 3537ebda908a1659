//! `inspect` on our own files, and on wrong ones.

use quorate::testing::Dealer;
use quorate::{KeySpec, MemberId, Quorum, Scheme};
use serde_json::json;

use crate::files::KEYS;
use crate::harness::{Plan, Sandbox};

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
fn it_guesses_nothing_and_quotes_no_file_that_is_not_named_as_a_roster() {
    let sandbox = Sandbox::new();
    let roster = sandbox.roster("roster.TOML", &Plan::new(1..=4));
    assert_eq!(sandbox.run_with("inspect - --json", roster.as_bytes()).ok().json()["kind"], "roster");
    sandbox.write("roster.TOML", roster.replace("faults", "foults"));
    sandbox.run("inspect roster.TOML").exits(2).says("foults");
    for bytes in [vec![0x80; 32], vec![0x80; 48], b"faults hunter2\n[[member]]".into()] {
        let run = sandbox.run_with("inspect -", &bytes);
        assert!(!run.exits(2).says("quorate's formats").stderr.contains("hunter2"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_large_wrong_file_is_refused_by_its_limit_within_256_mib() {
    let sandbox = Sandbox::with_committee(KEYS);
    let within = |line: &str| sandbox.script(&format!("ulimit -d 262144; {line}"));
    for (name, head) in [("a", ""), ("a.toml", ""), ("a.pem", ""), ("a", "{"), ("a", "\x7fELF")]
        .into_iter()
        .chain(["QRsh", "QRev", "QRpk", "QRsl", "QRct", "QRch"].map(|magic| ("a", magic)))
    {
        sandbox.write(name, head);
        std::fs::File::options().write(true).open(sandbox.path(name)).unwrap().set_len(120 << 20).unwrap();
        within(&format!("quorate inspect {name}")).exits(2).says("has at most");
    }
    within("{ printf QRev; cat a; } | quorate inspect -").exits(2).says("has at most 24 MiB");
    for line in [
        "pubkey --committee a --key k",
        "verify --committee net --evidence a",
        "recover --sealed a --committee net --dir d",
    ] {
        within(&format!("quorate {line}")).exits(2).says("has at most");
    }
    // Just below the limit, with bytes that decoding or quoting would multiply.
    for filling in [0x7f, 0xff] {
        let text = [vec![0xff], vec![filling; (16 << 20) - 100]].concat();
        sandbox.write("a", [b"{\"version\": \"", text.as_slice(), b"\"}"].concat());
        assert!(within("quorate inspect a").exits(2).says("committee").stderr.len() < 2000);
    }
}

#[test]
fn it_warns_of_a_committee_whose_signatures_are_no_bft_certificates() {
    let sandbox = Sandbox::new();
    for (faults, quorum, warns) in [(2, "n-t", true), (1, "n-t", false), (2, "t+1", false)] {
        let (key, directory) = (format!("--key votes=split-signature:{quorum}"), format!("{faults}{quorum}"));
        sandbox.run(&format!("setup --local --members 6 --faults {faults} {key} --dir {directory}")).ok();
        assert_eq!(sandbox.run(&format!("inspect {directory}")).ok().stderr.contains("certificates"), warns);
    }
}

#[test]
fn it_shows_a_committees_terms_and_each_command_names_the_members_who_may_lack_keys() {
    let keys = ["open", "safe"].map(|name| KeySpec::new(name, Scheme::CommonCoin, Quorum::new(2).unwrap()));
    let dealer = Dealer::new(1, 1..=4, 1, &keys).unwrap();
    let (sandbox, first) = (Sandbox::new(), MemberId::new(1).unwrap());
    sandbox.write("keys", dealer.sealed(first).unwrap());
    let mut file: serde_json::Value = serde_json::from_str(&dealer.committee().to_json()).unwrap();
    file["signatures"].as_array_mut().unwrap().truncate(3);
    sandbox.write("c.json", file.to_string());
    let facts = sandbox.run("inspect c.json --json").ok().json();
    assert_eq!((&facts["absent"], &facts["unconfirmed"]), (&json!(1), &json!([4])));
    for line in [
        "recover --sealed keys --committee c.json --dir d",
        "check --dir d",
        "retire --dir d --abandon --yes",
    ] {
        let report = sandbox.script(&format!("quorate {line} --json")).ok().json();
        assert_eq!(report["unconfirmed"][0]["member"], 4);
        assert!(report["unconfirmed"][0]["reason"].as_str().unwrap().contains("not signed"));
    }
}

#[test]
fn it_shows_the_mark_on_a_common_key_that_was_carried_past_a_conviction() {
    let sandbox = Sandbox::new();
    sandbox
        .script("quorate setup --local --members 3 --key c=common-coin --key s=split-signature --dir net")
        .ok();
    let committee = quorate::Committee::from_json(&sandbox.read("net/committee.json")).unwrap();
    let sealed = [1, 2, 3].map(|id| sandbox.read(&format!("net/{id}/keys.sealed")));
    let dealer = Dealer::from_sealed(committee, sealed.iter().map(Vec::as_slice)).unwrap();
    let broken = dealer.broken_member(MemberId::new(3).unwrap()).unwrap().key::<quorate::Sign>("s").unwrap();
    sandbox.write("wrong", broken.request(&[7]).unwrap().share().unwrap().to_bytes());
    for id in 1..=3 {
        sandbox.script(&format!("quorate combine --dir net/{id} --key s --in-hex 07 --json wrong")).exits(3);
    }
    let next = sandbox.script("quorate roster next --from-dir net/1 --roster net/roster.toml").ok().line();
    sandbox.write(
        "next.toml",
        next.replace("scheme = \"common-coin\"", "scheme = \"common-coin\"\nexposed = true"),
    );
    let handover = |id| {
        let files = format!("--identity net/operators/{id}.pem --from-dir net/{id} --dir next/{id}");
        sandbox.spawn_script(&format!("exec quorate handover --roster next.toml {files} --allow-exposed"))
    };
    crate::harness::agreed(&crate::harness::finish((1..=3).map(handover)));
    for (directory, exposed) in [("net/1", false), ("next/1", true)] {
        assert_eq!(
            sandbox.run(&format!("inspect {directory} --json")).ok().json()["keys"][0]["exposed"],
            exposed
        );
        assert_eq!(sandbox.run(&format!("inspect {directory}")).ok().line().contains("exposed"), exposed);
    }
}
