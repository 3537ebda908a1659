//! One caller cannot starve the rest.

use std::io::Read;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;

use super::cluster::{Cluster, NARROW, TOKEN, signing};

#[test]
fn a_token_that_has_used_its_slots_is_refused_and_others_are_served() {
    let mut cluster = Cluster::new("--key coin=common-coin");
    cluster.start(&[1, 2]);
    // Hanging up frees nothing, since the request stays open.
    let mut calls =
        Vec::from_iter((0..256).map(|number| cluster.begin(1, "coin/toss", &json!({ "number": number }))));
    cluster.wait_until(1, "open_requests", |open| open == 256.0);
    calls.truncate(1);
    cluster.begin(1, "bls/sign", &signing("a")).reply().refuses(429, "256 slots");

    let mut other = cluster.connect(1);
    other.send("POST /v1/keys/bls/sign", NARROW, r#"{"message":"61","timeout_ms":120000}"#);
    cluster.sign(&[2], "bls", "a");
    cluster.check("bls", "a", &other.reply());
    assert_eq!(cluster.ask(&[2], "coin/toss", &json!({ "number": 0 })), calls[0].reply().ok());
}

#[test]
fn connections_are_limited_and_strangers_displace_only_each_other() {
    // This process holds their other ends.
    let files = getrlimit(Resource::Nofile);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files });
    let mut cluster = Cluster::new("");
    cluster.launch(&[1], "");
    let mut known = cluster.connect(1);
    known.send("GET /v1/evidence", TOKEN, "").reply().ok();

    let mut strangers = Vec::from_iter((0..513).map(|_| cluster.connect(1)));
    // Long before it would be closed for being idle.
    strangers[0].0.get_ref().set_read_timeout(Some(std::time::Duration::from_secs(30))).unwrap();
    assert_eq!(strangers[0].0.read(&mut [0]).unwrap(), 0);
    known.send("GET /v1/evidence", TOKEN, "").reply().ok();
    drop(strangers);

    let mut all = Vec::from_iter((1..512).map(|_| cluster.connect(1)));
    all.iter_mut().for_each(|http| _ = http.send("GET /v1/evidence", TOKEN, "").reply().ok());
    cluster.get(1, "/v1/evidence").refuses(429, "512 connections");
    cluster.connect(1).send("GET /v1/evidence", NARROW, "").reply().ok();
}

#[test]
fn a_body_that_never_comes_is_not_waited_for() {
    let mut cluster = Cluster::new("");
    cluster.launch(&[1], "");
    let head = format!(
        "POST /v1/keys/bls/sign HTTP/1.1\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: 9\r\n\r\n"
    );
    cluster.connect(1).raw(&head).reply().refuses(408, "did not arrive");
}
