//! Members that are dead, restarting, slow, asked late or not asked at all.

use rustix::process::Signal;
use serde_json::json;

use super::cluster::{ALL, Cluster, plaintext, signing};

const KEYS: &str = "--key bids=split-encryption:n-t --key ed=split-signature-ed25519:n-t \
                    --key ecdsa=standard-signature-p256,protocol=djnpo";

/// Signs several messages with each key, since a job's id decides which member coordinates it. Then decrypts.
fn all_is_answered(cluster: &Cluster, ids: &[u16], when: &str) {
    for key in ["bls", "ed", "ecdsa"] {
        (0..3).for_each(|number| cluster.sign(ids, key, &format!("{when} {number}")));
    }
    assert_eq!(
        cluster.ask(ids, "bids/decrypt", &cluster.encrypt("bids", &[when]))["results"][0],
        plaintext(when)
    );
}

#[test]
fn requests_are_answered_while_a_member_is_slow_dead_or_restarting() {
    let mut cluster = Cluster::new(KEYS);
    cluster.start(&ALL);
    all_is_answered(&cluster, &ALL, "whole");
    cluster.running[&1].signal(Signal::STOP);
    all_is_answered(&cluster, &[2, 3, 4], "slow");
    cluster.running.remove(&1);
    all_is_answered(&cluster, &[2, 3, 4], "dead");

    // These wait for a third member, who is not even running yet.
    cluster.running.remove(&2);
    let keys = ["ed", "ecdsa"];
    let waiting =
        keys.map(|key| [3, 4].map(|id| cluster.begin(id, &format!("{key}/sign"), &signing("again"))));
    cluster.launch(&[1], "--presignatures 0");
    for (key, calls) in keys.into_iter().zip(waiting) {
        cluster.sign(&[1], key, "again");
        calls.into_iter().for_each(|mut http| cluster.check(key, "again", &http.reply()));
    }
    all_is_answered(&cluster, &[1, 3, 4], "back");
}

#[test]
fn a_member_that_is_asked_late_gets_its_answer_even_after_a_restart() {
    let mut cluster = Cluster::new(KEYS);
    cluster.start(&ALL);
    let bid = cluster.encrypt("bids", &["I bid 40"]);
    let ask = |cluster: &Cluster, ids: &[u16]| {
        ["bls", "ed", "ecdsa"].into_iter().for_each(|key| cluster.sign(ids, key, "block 7"));
        assert_eq!(cluster.ask(ids, "bids/decrypt", &bid)["results"][0], plaintext("I bid 40"));
    };
    ask(&cluster, &[1, 2, 3]);
    ask(&cluster, &[4]);
    ask(&cluster, &[2, 2]);
    cluster.running.remove(&4);
    cluster.start(&[4]);
    ask(&cluster, &[4]);
}

#[test]
fn members_that_were_not_asked_do_nothing_and_the_refusal_says_who_is_missing() {
    let mut cluster = Cluster::new(KEYS);
    cluster.start(&[1, 2, 3]);
    let mut bid = cluster.encrypt("bids", &["I bid 40"]);
    bid["timeout_ms"] = 500.into();
    let message = json!({ "message": "07", "timeout_ms": 500 });
    let calls = [
        ("bls/sign", &message, 2),
        ("ed/sign", &message, 3),
        ("ecdsa/sign", &message, 3),
        ("bids/decrypt", &bid, 3),
    ];
    for (mut http, need) in calls.map(|(call, body, need)| (cluster.begin(1, call, body), need)) {
        let reply = http.reply();
        reply.refuses(504, &format!("needs {need} honest members"));
        reply.refuses(504, "heard from: no member; unreachable or convicted: member 4");
    }
    assert_eq!(cluster.sandbox.text("net/2/audit.log"), "");
    cluster.wait_until(1, "open_requests", |open| open == 0.0);
}

#[test]
fn a_member_that_is_told_to_stop_finishes_what_it_can_and_refuses_the_rest() {
    let mut cluster = Cluster::new("");
    cluster.start(&[1, 2]);
    let [mut finished, mut refused] =
        ["a", "b"].map(|message| cluster.begin(1, "bls/sign", &signing(message)));
    cluster.wait_until(1, "open_requests", |open| open == 2.0);
    let mut first = cluster.running.remove(&1).unwrap();
    first.signal(Signal::TERM);
    first.wait_for("\"stopping\"");
    cluster.sign(&[2], "bls", "a");
    cluster.check("bls", "a", &finished.reply());
    refused.reply().refuses(503, "shutting down");

    let run = first.finish();
    let log = run.ok().stderr.lines().skip_while(|line| !line.starts_with('{'));
    let events = Vec::from_iter(
        log.map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()["event"].clone()),
    );
    assert_eq!((&events[0], events.last().unwrap()), (&json!("serving"), &json!("stopped")));
}
