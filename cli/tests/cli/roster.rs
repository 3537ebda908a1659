//! Rosters as people save them.

use quorate::setup::RosterFile;

use crate::harness::Sandbox;

const MEMBER_1: &str = r#"
[[member]]
id = 1
address = "127.0.0.1:7001"
operator = "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a"
"#;

/// The operator keys are those of RFC 8032's first three test vectors.
const ROSTER: &str = r#"name = "payments"
faults = 1
start = 2027-01-04T09:00:00Z
round = "2s"

[attestation]
kind = "software"

[[member]]
id = 1
address = "127.0.0.1:7001"
operator = "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a"

[[member]]
id = 2
address = "node-2.example:7001"
operator = "3d4017c3e843895a92b70aa74d1b7ebc9c982ccf2ec4968cc0cd55f12af4660c"

[[member]]
id = 7
address = "[::1]:7001"
operator = "fc51cd8e6218a1a38da47ed00230f0580816ed13ba3303ac5deb911548908025"

[[key]]
name = "votes"
scheme = "split-signature"
quorum = "n-t"
"#;

fn changed(from: &str, to: &str) -> String {
    assert!(ROSTER.contains(from), "{from}");
    ROSTER.replacen(from, to, 1)
}

fn id(sandbox: &Sandbox, roster: impl AsRef<[u8]>) -> String {
    sandbox.write("roster.toml", roster);
    sandbox.run("inspect roster.toml --json").ok().json()["id"].as_str().unwrap().into()
}

#[test]
fn spelling_does_not_change_the_id() {
    let sandbox = Sandbox::new();
    let expected = id(&sandbox, ROSTER);
    let spellings = [
        ROSTER.replace('\n', "\r\n"),
        ROSTER.replace('\n', "\r"),
        ROSTER.replace('\n', " # note\n\n\t"),
        ROSTER.replace(" = ", "\u{a0}= "),
        format!("\u{feff}{ROSTER}"),
        format!("```toml\n{ROSTER}```\n"),
        changed(MEMBER_1, "") + MEMBER_1,
        changed("d75a980182b10ab7", "0xD75A980182B10AB7"),
        changed("split-signature", "Split-Signature"),
        changed("2027-01-04T09:00:00Z", "\"2027-01-04T09:00:00Z\""),
        changed("2027-01-04T09:00:00Z", "2027-01-04 14:30:00.000+05:30"),
        changed("2027-01-04T09:00:00Z", "\"2027-01-04 09:00 UTC\""),
        changed("\"2s\"", "\"2000 ms\""),
        changed("faults = 1", "absent = 0\nfaults = \"1\""),
        changed("\"n-t\"", "2"),
        changed("\"n-t\"", "\"N - T\"\nforensics = \"direct\"\nrotate = false"),
        changed("127.0.0.1:7001", "elsewhere.example:9"),
        changed("faults = 1", "exposed_keys = true\nfaults = 1"),
        changed("\"2s\"", "\"2.000s\""),
        changed("[[key]]", "[key]"),
        changed("[attestation]\nkind", "attestation.kind"),
    ];
    for spelling in spellings {
        assert_eq!(id(&sandbox, &spelling), expected, "{spelling}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{ROSTER}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(id(&sandbox, utf16), expected);
    assert_eq!(
        id(&sandbox, changed("payments", "caf\u{e9}")),
        id(&sandbox, changed("payments", "cafe\u{301}"))
    );
    assert_eq!(id(&sandbox, [b"# caf\xe9\n", ROSTER.as_bytes()].concat()), expected);
}

#[test]
fn meaning_changes_the_id() {
    let sandbox = Sandbox::new();
    let mut ids = vec![id(&sandbox, ROSTER)];
    for (from, to) in [
        ("payments", "Payments"),
        ("faults = 1", "faults = 0"),
        ("09:00:00Z", "09:00:00+01:00"),
        ("\"2s\"", "\"2m\""),
        ("software", "simulation"),
        ("id = 7", "id = 3"),
        ("split-signature", "standard-signature"),
        ("\"n-t\"", "\"n-t\"\nforensics = \"combinatorial\""),
    ] {
        let id = id(&sandbox, changed(from, to));
        assert!(!ids.contains(&id), "{to}");
        ids.push(id);
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let sandbox = Sandbox::new();
    for (from, to, line, cause) in [
        ("faults", "fualts", 2, "did you mean `faults`?"),
        ("quorum", "qourum", 27, "did you mean `quorum`?"),
        ("[[key]]", "[[keys]]", 24, "did you mean `key`?"),
        ("kind =", "absent = 1\nkind =", 7, "belongs at the top"),
        ("split-signature", "split-signatur", 26, "did you mean `split-signature`?"),
        ("faults = 1", "faults = 2", 2, "faults"),
        ("faults = 1", "faults = -1", 2, "whole number"),
        ("faults = 1", "faults = 1\nabsent = 2", 3, "absent"),
        ("09:00:00Z", "09:00:00", 3, "no UTC offset"),
        ("2027-01-04T09:00:00Z", "\"04/01/2027\"", 3, "such as 2027-01-04T09:00:00Z"),
        ("\"2s\"", "2", 4, "with its unit"),
        ("2s", "1,500ms", 4, "two ways"),
        ("2s", "1.500 ms", 4, "two ways"),
        ("2s", "1,500s", 4, "two ways"),
        ("09:00:00Z", "09:00:60Z", 3, "counts to 60"),
        ("2027-01-04T09:00:00Z", "\"2027-01-04T09:00:00Z[Asia/Tokyo]\"", 3, "names a time zone"),
        ("faults = 1", "faults = 1\n```absent = 1", 3, "Remove the marks"),
        ("faults = 1", "faults = 1\nabsent = 1", 3, "two committees"),
        ("faults = 1", "faults = 1.0", 2, "whole number"),
        ("\"n-t\"", "\"0 2\"", 27, "not a quorum"),
        ("\"n-t\"", "\"n-t\"\nexposed = true", 28, "only a common key"),
        ("id = 7", "id = 7\nppid = \"000102030405060708090a0b0c0d0e0f\"", 21, "only dcap"),
        ("id = 7", "id = 7\nppid = \"0001\"", 21, "needs 32"),
        ("127.0.0.1:7001", "0.0.0.0:7001", 11, "--listen 0.0.0.0:7001"),
        ("[::1]:7001", "[::]:7001", 21, "--listen [::]:7001"),
        ("\"software\"", "\"software\"\nadvisories = []", 8, "no meaning"),
        ("\"software\"", "\"simulation\"\nmeasurements = [\n\n\"ab\"]", 10, "needs 64"),
        ("\"payments\"", "“payments”", 1, "straight"),
        ("id = 7", "id = 2", 20, "id"),
        ("id = 7", "id = 0", 20, "from 1 to 65535"),
        ("id = 7", "id = 65536", 20, "from 1 to 65535"),
        ("[::1]:7001", "127.0.0.1:7001", 21, "member 1 has"),
        ("[::1]:7001", "::1:7001", 21, "brackets"),
        ("node-2.example:7001", "node-2.example", 16, "HOST:PORT"),
        ("fc51cd8e", "fc51cd", 22, "needs 64"),
        (
            "fc51cd8e6218a1a38da47ed00230f0580816ed13ba3303ac5deb911548908025",
            "3D4017C3E843895A92B70AA74D1B7EBC9C982CCF2EC4968CC0CD55F12AF4660C",
            22,
            "operator",
        ),
        ("\"n-t\"", "3", 27, "n-t = 2"),
        ("\"n-t\"", "0", 27, "not a quorum"),
        ("quorum = \"n-t\"", "", 24, "no default"),
        ("\"software\"", "\"software\"\nmeasurements = []", 8, "no meaning"),
        ("\"software\"", "\"dcap\"", 6, "measurements"),
    ] {
        sandbox.write("roster.toml", changed(from, to));
        sandbox.run("inspect roster.toml").exits(2).says(&format!("roster.toml: line {line}:")).says(cause);
    }
}

fn dcap(collateral: &str) -> String {
    changed(
        "\"software\"",
        &format!("\"dcap\"\nmeasurements = [\"{}\"]\ncollateral = {collateral}", "ab".repeat(32)),
    )
}

#[test]
fn collateral_counts_by_its_content_and_not_by_its_spelling() {
    let sandbox = Sandbox::new();
    let id = |roster: String| {
        sandbox.write("roster.toml", roster);
        RosterFile::read(sandbox.path("roster.toml")).unwrap().roster.id()
    };
    sandbox.write("a.json", "{\r\n  \"x\": \"1\",\r\n  \"y\": \"2\"\r\n}\r\n");
    let from_file = id(dcap("\"a.json\""));
    assert_eq!(id(dcap(r#"'{"y":"2","x":"1"}'"#)), from_file);
    assert_eq!(id(dcap(r#"["a.json", '[{"y":"2","x":"1"}]']"#)), from_file);
    assert_ne!(id(dcap(r#"'{"y":"3","x":"1"}'"#)), from_file);
    assert_ne!(id(dcap("\"a.json\"\nadvisories = \"INTEL-SA-00615\"")), from_file);
    assert_ne!(
        id(dcap("\"a.json\"").replace("id = 7", &format!("id = 7\nppid = \"{}\"", "cd".repeat(16)))),
        from_file
    );
}

#[test]
fn inspect_refuses_what_set_up_would() {
    let sandbox = Sandbox::new();
    let operator = |id: u16| {
        let seed = std::array::from_fn(|i| id.to_le_bytes()[i % 2]);
        hex::encode(quorate::setup::Identity::from_seed(&seed).public_key())
    };
    let many = |count: u16| {
        let member = |id| {
            format!("[[member]]\nid = {id}\naddress = \"127.0.0.1:{id}\"\noperator = \"{}\"\n", operator(id))
        };
        changed("faults = 1", &format!("faults = {}", (count + 2) / 2))
            + &String::from_iter((8..8 + count).map(member))
    };
    for (roster, cause) in [
        (many(1021), "commitments"),
        (dcap(r#"'{"error":"404"}'"#), "collateral"),
        (dcap("\"/dev/null\""), "not a regular file"),
        (dcap("'{}'\ntcb_statuses = []"), "no machine would pass"),
    ] {
        sandbox.write("roster.toml", roster);
        sandbox.run("inspect roster.toml").exits(2).says(cause);
    }
    id(&sandbox, many(628));
}

#[test]
#[ignore = "needs QUORATE_VECTORS"]
fn collateral_shows_its_dates_and_must_be_valid_at_the_start() {
    let sandbox = Sandbox::new();
    let roster =
        dcap(&format!("'{}/dcap/sgx_quote_collateral.json'", std::env::var("QUORATE_VECTORS").unwrap()));
    sandbox.write("roster.toml", &roster);
    sandbox.run("inspect roster.toml").exits(2).says("expired");
    sandbox.write("roster.toml", roster.replace("2027-01-04", "2025-07-01"));
    let facts = sandbox.run("inspect roster.toml --json").ok().json()["collateral"][0].clone();
    assert_eq!(facts["evaluation_number"], 17);
    assert!(facts["valid_until"].as_str().unwrap().starts_with("2025-07-19"));
    assert!(sandbox.run("inspect roster.toml").ok().line().contains("2025-07-19"));
}

#[test]
fn the_manuals_roster_is_one() {
    let example = include_str!("../../../docs/roster.md").split("```").nth(1).unwrap();
    Sandbox::new().run_with("inspect -", format!("```{example}```").as_bytes()).ok();
}

#[test]
fn a_stored_roster_opens_with_a_warning_where_a_run_would_refuse_it() {
    let sandbox = Sandbox::new();
    sandbox.operator(1);
    let with_key =
        |lines: &str| format!("{ROSTER}\n[[key]]\nname = \"coin\"\n{lines}\n").replace("2027", "2127");
    let (direct, none) = ["direct", "none"]
        .map(|word| with_key(&format!("scheme = \"split-coin\"\nforensics = \"{word}\"")))
        .into();
    assert_eq!(id(&sandbox, &direct), id(&sandbox, &none));
    assert_ne!(id(&sandbox, with_key("scheme = \"split-coin\"")), id(&sandbox, &none));
    for (roster, causes) in [
        (direct, ["line 32", "Write \"proved\""]),
        (with_key("scheme = \"common-coin\""), ["line 30", "standard-coin"]),
        (changed("2027", "2020"), ["`start` is in the past", "2020"]),
    ] {
        sandbox.write("roster.toml", roster);
        sandbox.run("inspect roster.toml").ok().says("would refuse").says(causes[0]).says(causes[1]);
        let setup = "setup --roster roster.toml --identity 1.pem --dir e1 --dry-run";
        sandbox.run(setup).exits(2).says(causes[0]).says(causes[1]);
    }
}

#[test]
fn votes_among_too_few_members_draw_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("roster.toml", ROSTER);
    sandbox.run("inspect roster.toml").ok().says("certificates");
    sandbox.run("setup --roster roster.toml --identity missing.pem --dir e1").exits(2).says("certificates");
    sandbox.write("roster.toml", changed("faults = 1", "faults = 0"));
    assert!(!sandbox.run("inspect roster.toml").ok().stderr.contains("certificates"));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a limit on memory")]
fn a_roster_built_to_take_memory_is_refused_within_256_mib() {
    let sandbox = Sandbox::new();
    let dotted =
        |lines| String::from_iter((0..lines).map(|line| format!("k{line}{} = 1\n", ".a".repeat(60))));
    for number in 0..64 {
        let objects = (0..45_000).map(|item| format!(r#"{{"":{{"":{{"":{}}}}}}}"#, number * 45_000 + item));
        sandbox.write(&format!("{number}.json"), format!("[{}]", Vec::from_iter(objects).join(",")));
    }
    let files = Vec::from_iter((0..64).map(|number| format!("{number}.json")));
    for (roster, cause) in [
        (dotted(15_000), "at most 150000 names"),
        (dotted(1_150), "unknown field"),
        ("#".repeat(3 << 20), "at most 2 MiB"),
        (dcap(&format!("{files:?}")), "at most 1 MiB"),
    ] {
        sandbox.write("roster.toml", roster);
        sandbox.spawn_after("ulimit -v 262144", "inspect roster.toml").finish().exits(2).says(cause);
    }
}

#[test]
fn a_rosters_text_cannot_command_the_terminal() {
    let sandbox = Sandbox::new();
    for (from, to) in [("payments", r"\u001b[2J\u009b\u202e"), ("faults", r#""\u001b[2J\nerror: forged""#)] {
        sandbox.write("roster.toml", changed(from, to));
        for flag in ["", "--json"] {
            let run = sandbox.run(&format!("inspect roster.toml {flag}"));
            let shown = run.line() + &run.stderr;
            assert!(
                !shown.contains(['\x1b', '\u{9b}', '\u{202e}']) && !shown.contains("\nerror: forged"),
                "{shown:?}"
            );
        }
    }
}
