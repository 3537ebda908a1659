//! Keys on demand, through the API and the command.

use std::time::Duration;

use quorate::{PublicKey, Scheme, Sign};
use serde_json::{Value, json};

use super::cluster::{ALL, Cluster, NARROW, TOKEN};
use super::http::{Http, Reply, bytes};

const OWNER: &str = "0d4be1c7a85f4392b6e0c3d9f17a2856";
const SCHEME: &str = "standard-signature-secp256k1";
/// The secrets 1, 2 and 3 have well-known public keys.
const THREE_G: &str = "02f9308a019258c31049344f85f89d5229b531c845836f99b08601f113bce036f9";

fn cluster(ids: &[u16]) -> Cluster {
    let mut cluster = Cluster::new("");
    let owner = format!("{OWNER} name=owner keys=loose/* verbs=export,delete\n");
    cluster.sandbox.write("tokens", cluster.sandbox.text("tokens") + &owner);
    cluster.start(ids);
    cluster
}

fn begin(cluster: &Cluster, id: u16, token: &str, call: &str, body: &Value) -> Http {
    cluster.post(id, token, &format!("/v1/loose/{call}"), body)
}

fn ask(cluster: &Cluster, ids: &[u16], token: &str, call: &str, body: &Value) -> Vec<Reply> {
    let calls = Vec::from_iter(ids.iter().map(|&id| begin(cluster, id, token, call, body)));
    calls.into_iter().map(|mut http| http.reply()).collect()
}

#[track_caller]
fn make(cluster: &Cluster, ids: &[u16], call: &str, body: &Value) -> Value {
    let answers = Vec::from_iter(ask(cluster, ids, TOKEN, call, body).iter().map(Reply::ok));
    assert!(answers.iter().all(|answer| *answer == answers[0]), "{answers:?}");
    answers[0].clone()
}

fn generation(label: u8) -> Value {
    json!({ "label": hex::encode([label]), "scheme": SCHEME, "quorum": 2, "holders": [1, 3, 4], "digests": true })
}

fn id(key: &Value) -> &str {
    key["id"].as_str().unwrap()
}

#[track_caller]
fn sign(cluster: &Cluster, ids: &[u16], key: &Value) {
    use sha2::Digest;
    let public =
        PublicKey::<Sign>::from_raw(Scheme::StandardSignatureSecp256k1, &bytes(&key["public_key"])).unwrap();
    let body = json!({ "message": hex::encode(sha2::Sha256::digest("pay 10")) });
    for reply in ask(cluster, ids, TOKEN, &format!("{}/sign", id(key)), &body) {
        public.verify(b"pay 10", &bytes(&reply.ok()["signature"])[..64]).unwrap();
    }
}

fn join(replies: &[Reply]) -> String {
    replies.iter().map(|reply| reply.text.as_str()).collect()
}

#[test]
fn two_of_three_sign_with_a_generated_key_until_it_is_deleted() {
    let cluster = cluster(&[1, 3, 4]);
    let key = make(&cluster, &[1, 3, 4], "generate", &generation(1));
    assert_eq!(make(&cluster, &[3], "generate", &generation(1)), key);
    assert_eq!(cluster.get(4, "/v1/loose").ok(), json!({ "keys": [id(&key)] }));
    assert_eq!(cluster.get(4, &format!("/v1/loose/{}", id(&key))).ok(), key);
    sign(&cluster, &[3, 4], &key);

    let one =
        |token, call: &str, body| ask(&cluster, &[1], token, &call.replace("ID", id(&key)), &body).remove(0);
    one(OWNER, "ID/export", json!({ "recipient": "09".repeat(32) })).refuses(400, "not made exportable");
    one(TOKEN, "ID/export", json!({})).refuses(403, "may not export");
    one(TOKEN, "ID/delete", json!({})).refuses(403, "may not delete");
    one(NARROW, "ID/sign", json!({})).refuses(403, "may not sign with key loose/");
    one(OWNER, "generate", generation(2)).refuses(403, "may not generate");
    one(TOKEN, "ID/sign", json!({ "message": "07".repeat(32), "path": "m/0" }))
        .refuses(400, "no derived keys");
    one(TOKEN, "generate", json!({ "label": "", "scheme": SCHEME, "quorum": 4 }))
        .refuses(400, "quorum plus t");
    let everyone = json!({ "label": "", "scheme": SCHEME, "quorum": 2, "timeout_ms": 300 });
    one(TOKEN, "generate", everyone).refuses(504, "needs every holder");

    let retire = || cluster.sandbox.run("retire --dir net/1 --abandon --yes");
    retire().exits(2).says("export or delete each first");
    assert_eq!([(); 2].map(|()| one(OWNER, "ID/delete", json!({})).ok()["deleted"].clone()), [true, false]);
    one(TOKEN, "ID/sign", json!({ "message": "" })).refuses(404, "no loose key");
    let log = cluster.sandbox.text("net/1/audit.log");
    assert!(log.contains(&format!(r#""verb":"delete","key":"loose/{}""#, id(&key))), "{log}");
    retire().ok();
}

#[test]
fn imported_keys_add_up_and_are_exported() {
    let cluster = cluster(&ALL);
    let sandbox = &cluster.sandbox;
    let import = |secret: &str| {
        sandbox.write("secret", secret);
        sandbox.write("offers", join(&ask(&cluster, &ALL, TOKEN, "offer", &json!({}))));
        let line = format!(
            "loose deal --committee net --secret secret --scheme {SCHEME} --quorum 2 --digests --exportable offers"
        );
        make(&cluster, &ALL, "import", &sandbox.run(&line).ok().json())
    };
    let (one, two) = (import(&format!("{:064x}", 1)), import(&format!("\u{feff}0x{:064x}\r\n", 2)));
    let sum = make(&cluster, &ALL, "add", &json!({ "keys": [id(&one), id(&two)] }));
    assert_eq!(sum["public_key"], THREE_G);
    sign(&cluster, &[2, 4], &sum);

    sandbox.write("me", "5a".repeat(32));
    let body = json!({ "recipient": sandbox.run("loose recipient --secret me").ok().line() });
    let parcels = ask(&cluster, &[2, 3], OWNER, &format!("{}/export", id(&sum)), &body);
    let open = |parcels| {
        sandbox.write("parcels", join(parcels));
        sandbox.run(&format!("loose open --secret me --id {} --out key parcels", id(&sum)))
    };
    open(&parcels[..1]).exits(2).says("it takes 2");
    open(&parcels).ok();
    assert_eq!((sandbox.text("key"), sandbox.mode("key")), (format!("{:064x}\n", 3), 0o600));
}

#[test]
fn a_key_that_was_reported_survives_the_killing_of_every_member() {
    let (holders, mut reported) = ([1, 3, 4], Vec::new());
    let mut cluster = cluster(&holders);
    for round in 0..6 {
        // Many generations are under way, and the first answer sets the moment.
        let labels = 8 * round..8 * round + 8;
        let calls = labels
            .flat_map(|label| holders.map(|id| begin(&cluster, id, TOKEN, "generate", &generation(label))));
        let mut calls = Vec::from_iter(calls);
        reported.push(calls[usize::from(round) % 3].reply().ok());
        std::thread::sleep(Duration::from_millis((3 * round).into()));
        cluster.running.values().for_each(|member| member.signal(rustix::process::Signal::KILL));
        for mut http in calls {
            let mut text = String::new();
            let _ = std::io::Read::read_to_string(&mut http.0, &mut text);
            reported.extend(
                text.split_once("\r\n\r\n").and_then(|(_, body)| serde_json::from_str::<Value>(body).ok()),
            );
        }
        cluster.running.clear();
        cluster.start(&holders);
    }
    for (key, member) in reported.iter().flat_map(|key| holders.map(|member| (key, member))) {
        assert_eq!(cluster.get(member, &format!("/v1/loose/{}", id(key))).ok(), *key);
    }
    sign(&cluster, &[1, 4], reported.last().unwrap());
}
