//! Tokens, refusals, the reports and the audit log.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::cluster::{Cluster, NARROW, TOKEN, signing};

const KEYS: &str = "--key other=common-signature --key bids=split-encryption --key coin=split-coin";

#[test]
fn each_bad_call_is_refused_with_its_cause_and_approves_nothing() {
    let mut cluster = Cluster::new(KEYS);
    cluster.start(&[1]);
    let (sign, message) = ("POST /v1/keys/bls/sign", r#"{"message":"07"}"#);
    let long_label = json!({ "label": "00".repeat(1025), "number": 1 }).to_string();
    let many = json!({ "ciphertexts": vec![""; 4097] }).to_string();
    let huge = json!({ "message": "00".repeat(3 << 20) }).to_string();
    for (line, token, body, status, cause) in [
        (sign, "", message, 401, "no token"),
        (sign, &TOKEN[1..], message, 401, "wrong token"),
        (sign, &format!("{TOKEN}0"), message, 401, "wrong token"),
        ("GET /v1/committee", "", "", 401, "no token"),
        ("GET /v1/evidence", "", "", 401, "no token"),
        ("POST /v1/keys/none/sign", "", message, 401, "no token"),
        ("POST /v1/keys/other/sign", NARROW, message, 403, "may not sign with key other"),
        ("POST /v1/keys/bls/toss", NARROW, r#"{"number":1}"#, 403, "may not toss"),
        ("POST /v1/keys/none/sign", TOKEN, message, 404, "no key named none"),
        ("POST /v1/keys/bls/export", TOKEN, message, 404, "no such path"),
        ("GET /v1/keys/bls/sign", TOKEN, "", 405, "only POST"),
        ("POST /v1/keys/bids/sign", TOKEN, message, 400, "cannot sign"),
        (sign, TOKEN, "", 400, "not a JSON object"),
        (sign, TOKEN, r#"{"message":"07""#, 400, "EOF"),
        (sign, TOKEN, "{}", 400, "missing field `message`"),
        (sign, TOKEN, r#"{"message":"7"}"#, 400, "hex digits"),
        (sign, TOKEN, r#"{"message":"0x07"}"#, 400, "hex digits"),
        (sign, TOKEN, r#"{"message":"07","pth":"m/0"}"#, 400, "unknown field `pth`"),
        (sign, TOKEN, r#"{"message":"07","path":"m/0"}"#, 400, "no derived keys"),
        (sign, TOKEN, r#"{"message":"07","path":"m/0h"}"#, 400, "hardened"),
        ("POST /v1/keys/coin/toss", TOKEN, r#"{"number":-1}"#, 400, "expected u64"),
        ("POST /v1/keys/coin/toss", TOKEN, &long_label, 400, "limit is 1024"),
        ("POST /v1/keys/bids/decrypt", TOKEN, r#"{"ciphertexts":[]}"#, 400, "is empty"),
        ("POST /v1/keys/bids/decrypt", TOKEN, &many, 413, "limit is 4096"),
        (sign, TOKEN, &huge, 413, "too large"),
    ] {
        cluster.connect(1).send(line, token, body).reply().refuses(status, cause);
    }
    let head =
        format!("{sign} HTTP/1.1\r\nAuthorization: bearer {TOKEN}\r\nTransfer-Encoding: chunked\r\n\r\n");
    let chunked = format!("{head}{:x}\r\n{huge}\r\n0\r\n\r\n", huge.len());
    cluster.connect(1).raw(&chunked).reply().refuses(413, "too large");
    assert_eq!(cluster.sandbox.text("net/1/audit.log"), "");
    assert_eq!(cluster.metric(1, "requests_total{status=\"401\"}"), 6.0);
}

#[test]
fn a_member_reports_its_health_committee_and_api() {
    let mut cluster = Cluster::new(KEYS);
    cluster.start(&[1]);
    let health = |cluster: &Cluster| cluster.connect(1).send("GET /health", "", "").reply();
    health(&cluster).refuses(503, "1 of the 2");
    cluster.start(&[2]);
    assert_eq!(health(&cluster).ok(), json!({ "member": 1, "linked_peers": 1 }));
    assert_eq!(cluster.get(1, "/v1/committee").text, cluster.sandbox.text("net/committee.json"));
    assert_eq!(cluster.get(1, "/v1/evidence").ok(), json!({ "evidence": [] }));

    let api = cluster.get(1, "/openapi.json").ok();
    assert_eq!(api["paths"].as_object().unwrap().len(), 17);
    for (path, methods) in
        api["paths"].as_object().unwrap().iter().filter(|(path, _)| !path.contains("loose"))
    {
        let (method, operation) = methods.as_object().unwrap().iter().next().unwrap();
        let line = format!("{} {}", method.to_uppercase(), path.replace("{name}", "bls"));
        let status = |token| cluster.connect(1).send(&line, token, "{}").reply().status;
        assert_eq!(status(TOKEN), if method == "get" { 200 } else { 400 }, "{line}");
        assert_eq!(status(""), if operation.get("security").is_some() { 200 } else { 401 }, "{line}");
    }
}

#[test]
fn the_audit_log_has_each_approval_and_can_be_rotated() {
    let mut cluster = Cluster::new(KEYS);
    cluster.start(&[1, 2]);
    let mut narrow = cluster.connect(1);
    narrow.send(
        "POST /v1/keys/bls/sign",
        NARROW,
        &json!({ "message": "616263", "timeout_ms": 120_000 }).to_string(),
    );
    cluster.sign(&[2], "bls", "abc");
    cluster.check("bls", "abc", &narrow.reply());
    cluster.ask(&[1, 2], "bids/decrypt", &cluster.encrypt("bids", &["I bid 40", "I bid 41"]));

    std::fs::rename(cluster.sandbox.path("net/1/audit.log"), cluster.sandbox.path("old.log")).unwrap();
    let first = cluster.running.get_mut(&1).unwrap();
    first.signal(Signal::HUP);
    first.wait_for("audit_reopened");
    cluster.ask(&[1, 2], "coin/toss", &json!({ "number": 42 }));

    let text = cluster.sandbox.text("old.log") + &cluster.sandbox.text("net/1/audit.log");
    let lines = Vec::from_iter(text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    let who = Vec::from_iter(lines.iter().map(|line| json!([line["token"], line["verb"], line["key"]])));
    assert_eq!(
        json!(who),
        json!([["chain", "sign", "bls"], ["line-1", "decrypt", "bids"], ["line-1", "toss", "coin"]])
    );
    assert_eq!(lines[0]["sha256"], "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    assert_eq!((lines[1]["sha256"].as_array().unwrap().len(), &lines[2]["number"]), (2, &json!(42)));
    assert!(![TOKEN, NARROW, &hex::encode("I bid 40")].iter().any(|secret| text.contains(secret)));
    assert_eq!(cluster.sandbox.mode("net/1/audit.log"), 0o600);
    assert_eq!(cluster.metric(1, "approvals_total{key=\"bids\"}"), 1.0);
    assert_eq!(cluster.metric(1, "request_seconds_count{key=\"bls\"}"), 1.0);
}

#[test]
fn nothing_is_approved_that_cannot_be_logged() {
    let mut cluster = Cluster::new("");
    cluster.launch(&[2], "");
    let mut full = cluster.sandbox.spawn_after("ulimit -f 0", &cluster.line(1));
    full.wait_for("\"serving\"");
    cluster.running.insert(1, full);
    cluster.settle();
    cluster.begin(1, "bls/sign", &signing("a")).reply().refuses(500, "audit log");
    cluster
        .begin(2, "bls/sign", &json!({ "message": "61", "timeout_ms": 500 }))
        .reply()
        .refuses(504, "from: no member");
}
