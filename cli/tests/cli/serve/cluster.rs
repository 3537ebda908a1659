//! A committee of four, of which any may be serving.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use quorate::{Committee, Decrypt, Sign};
use serde_json::{Value, json};

use super::http::{self, Http, Reply, bytes};
use crate::harness::{Process, Sandbox, address, free_port};

pub const TOKEN: &str = "5f0c1d7e9a3b48c6b2e4d8f1a7c90365";
/// It may only sign with the key `bls`.
pub const NARROW: &str = "c83e5a19f7d2406b9e1c4a7d2f8b6035";
pub const ALL: [u16; 4] = [1, 2, 3, 4];

pub struct Cluster {
    /// First, so that they end before their directories go.
    pub running: BTreeMap<u16, Process>,
    pub sandbox: Sandbox,
    pub committee: Committee,
    pub roster: String,
    ports: [u16; 4],
}

impl Cluster {
    /// It has the key `bls`, and whatever these arguments of `setup --local` add. Without weights, one may be faulty.
    pub fn new(arguments: &str) -> Self {
        let sandbox = Sandbox::with_committee(&format!("--key bls=split-signature {arguments}"));
        let local = sandbox.text("net/roster.toml");
        let move_port = |text: String, place| {
            text.replace(
                &format!("\"{}\"", address(&local, place)),
                &format!("\"127.0.0.1:{}\"", free_port()),
            )
        };
        let roster = (1..=4).fold(local.clone(), move_port);
        sandbox.write("roster.toml", &roster);
        sandbox.write("tokens", format!("{TOKEN}\n\n# The chain\n{NARROW} name=chain keys=bls verbs=sign\n"));
        let committee = Committee::from_json(&sandbox.read("net/committee.json")).unwrap();
        Self { running: BTreeMap::new(), sandbox, committee, roster, ports: ALL.map(|_| free_port()) }
    }

    pub fn port(&self, id: u16) -> u16 {
        self.ports[usize::from(id) - 1]
    }

    pub fn line(&self, id: u16) -> String {
        format!(
            "serve --dir net/{id} --identity net/operators/{id}.pem --roster roster.toml --token-file tokens --api 127.0.0.1:{}",
            self.port(id)
        )
    }

    /// Starts these members, and waits for none of their links.
    pub fn launch(&mut self, ids: &[u16], flags: &str) {
        for &id in ids {
            let line = format!("{} {flags}", self.line(id));
            self.running.insert(id, self.sandbox.spawn_after(&format!("echo $$ >{id}.pid"), &line));
        }
        ids.iter().for_each(|id| self.running.get_mut(id).unwrap().wait_for("\"serving\""));
    }

    /// Starts these members, and waits until all that are running are linked.
    pub fn start(&mut self, ids: &[u16]) {
        self.launch(ids, "--presignatures 2");
        self.settle();
    }

    pub fn settle(&self) {
        let peers = self.running.len() as f64 - 1.0;
        self.running.keys().for_each(|&id| self.wait_until(id, "linked_peers", |linked| linked == peers));
    }

    pub fn connect(&self, id: u16) -> Http {
        Http::new(http::connect(self.port(id)))
    }

    pub fn get(&self, id: u16, path: &str) -> Reply {
        self.connect(id).send(&format!("GET {path}"), TOKEN, "").reply()
    }

    /// A series such as `approvals_total{key="bls"}`. One that has not begun is zero.
    pub fn metric(&self, id: u16, series: &str) -> f64 {
        let text = self.connect(id).send("GET /metrics", "", "").reply().text;
        let value = text.lines().find_map(|line| line.strip_prefix(&format!("quorate_{series} ")));
        value.map_or(0.0, |value| value.parse().unwrap())
    }

    #[track_caller]
    pub fn wait_until(&self, id: u16, series: &str, holds: impl Fn(f64) -> bool) {
        let began = Instant::now();
        while !holds(self.metric(id, series)) {
            assert!(began.elapsed().as_secs() < 120, "member {id}'s {series} is {}", self.metric(id, series));
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// Sends a call such as `bls/sign`.
    pub fn begin(&self, id: u16, call: &str, body: &Value) -> Http {
        self.post(id, TOKEN, &format!("/v1/keys/{call}"), body)
    }

    /// Unless the body says otherwise, the member waits as long as a loaded machine may need.
    pub fn post(&self, id: u16, token: &str, path: &str, body: &Value) -> Http {
        let (mut http, mut body) = (self.connect(id), body.clone());
        body.as_object_mut().unwrap().entry("timeout_ms").or_insert(120_000.into());
        http.send(&format!("POST {path}"), token, &body.to_string());
        http
    }

    /// Asks these members at once, and gives the first's answer once all have answered.
    #[track_caller]
    pub fn ask(&self, ids: &[u16], call: &str, body: &Value) -> Value {
        let calls = Vec::from_iter(ids.iter().map(|&id| self.begin(id, call, body)));
        let answers = Vec::from_iter(calls.into_iter().map(|mut http| http.reply().ok()));
        // Two coordinators may each make a signature.
        assert!(call.ends_with("/sign") || answers.iter().all(|answer| *answer == answers[0]), "{answers:?}");
        answers[0].clone()
    }

    /// Each of these members must give a valid signature.
    #[track_caller]
    pub fn sign(&self, ids: &[u16], key: &str, message: &str) {
        let calls =
            Vec::from_iter(ids.iter().map(|&id| self.begin(id, &format!("{key}/sign"), &signing(message))));
        calls.into_iter().for_each(|mut http| self.check(key, message, &http.reply()));
    }

    #[track_caller]
    pub fn check(&self, key: &str, message: &str, reply: &Reply) {
        let signature = bytes(&reply.ok()["signature"]);
        let public = self.committee.key::<Sign>(key).unwrap().public().clone();
        if public.verify(message.as_bytes(), &signature).is_err() {
            // ECDSA's is in DER, which the command reads.
            let hex = hex::encode(message);
            let line = format!("verify --committee net --key {key} --in-hex {hex} --signature -");
            self.sandbox.run_with(&line, &signature).ok();
        }
    }

    /// The body that decrypts these plaintexts.
    pub fn encrypt(&self, key: &str, plaintexts: &[&str]) -> Value {
        let key = self.committee.key::<Decrypt>(key).unwrap();
        let encrypt = |text: &&str| hex::encode(key.public().encrypt(b"bids", text.as_bytes()).unwrap());
        json!({ "label": hex::encode("bids"), "ciphertexts": Vec::from_iter(plaintexts.iter().map(encrypt)) })
    }
}

pub fn signing(message: &str) -> Value {
    json!({ "message": hex::encode(message) })
}

pub fn plaintext(text: &str) -> Value {
    json!({ "plaintext": hex::encode(text) })
}
