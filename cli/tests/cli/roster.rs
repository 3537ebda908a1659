//! Rosters as people save them.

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
        ("faults = 1", "faults = 1\nabsent = 1"),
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

#[test]
fn collateral_counts_by_its_content_and_not_by_its_spelling() {
    let sandbox = Sandbox::new();
    let dcap = |collateral: &str| {
        changed(
            "\"software\"",
            &format!("\"dcap\"\nmeasurements = [\"{}\"]\ncollateral = {collateral}", "ab".repeat(32)),
        )
    };
    sandbox.write("a.json", "{\r\n  \"x\": \"1\",\r\n  \"y\": \"2\"\r\n}\r\n");
    let from_file = id(&sandbox, dcap("\"a.json\""));
    assert_eq!(id(&sandbox, dcap(r#"'{"y":"2","x":"1"}'"#)), from_file);
    assert_ne!(id(&sandbox, dcap(r#"'{"y":"3","x":"1"}'"#)), from_file);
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
