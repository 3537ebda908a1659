//! Every kind of key gives its result.

use quorate::{Coin, Purpose, Scheme, Toss};
use serde_json::json;

use super::cluster::{ALL, Cluster, plaintext, signing};
use super::http::bytes;

#[test]
fn every_scheme_is_served() {
    let key = |scheme: &Scheme| {
        let is_shared_ecdsa = scheme.is_interactive() && !scheme.has_forensics();
        format!("--key {scheme}={scheme}{} ", if is_shared_ecdsa { ",protocol=djnpo" } else { "" })
    };
    let options =
        "--key mac=common-signature:n-t,approvals=mac --key search=split-encryption,forensics=combinatorial";
    let mut cluster = Cluster::new(&(String::from_iter(Scheme::ALL.iter().map(key)) + options));
    cluster.start(&ALL);
    for spec in cluster.committee.keys() {
        let name = &spec.name;
        match spec.scheme.purpose() {
            Purpose::Decrypt => {
                let mut body = cluster.encrypt(name, &["I bid 40", ""]);
                body["ciphertexts"].as_array_mut().unwrap().insert(1, "00".into());
                let (call, flaw) = (format!("{name}/decrypt"), json!({ "flaw": "encoding" }));
                let results = json!([plaintext("I bid 40"), flaw, plaintext("")]);
                assert_eq!(cluster.ask(&ALL, &call, &body)["results"], results, "{name}");
                // Flaws that anyone can see take no quorum.
                body["label"] = "".into();
                let results = json!([{ "flaw": "label" }, flaw, { "flaw": "label" }]);
                assert_eq!(cluster.ask(&[1], &call, &body)["results"], results, "{name}");
            }
            Purpose::Coin => {
                let toss = |number| {
                    cluster.ask(&ALL, &format!("{name}/toss"), &json!({ "label": "07", "number": number }))
                };
                let answer = toss(1);
                assert!(bytes(&answer["coin"]).len() == 32 && answer["coin"] != toss(2)["coin"], "{name}");
                assert_eq!(answer.get("proof").is_some(), name.ends_with("-bls"), "{name}");
                if let Some(proof) = answer.get("proof") {
                    let key = cluster.committee.key::<Coin>(name).unwrap();
                    let coin = key.public().verify(Toss::new(&[7], 1), &bytes(proof)).unwrap();
                    assert_eq!(bytes(&answer["coin"]), coin.as_bytes());
                }
            }
            _ => cluster.sign(&ALL, name, "block 7"),
        }
    }
    // It is the signature that `combine` writes, in DER.
    let ecdsa = Scheme::ALL.iter().find(|scheme| scheme.name() == "common-signature-p256").unwrap();
    let subject = format!("--key {ecdsa} --in-hex {}", hex::encode("block 7"));
    let shares = cluster.sandbox.shares("net", &subject, [1, 2]);
    let combined = cluster.sandbox.run(&format!("combine --dir net/1 {subject} --out - {shares}"));
    let served = cluster.ask(&ALL, &format!("{ecdsa}/sign"), &signing("block 7"));
    assert_eq!(bytes(&served["signature"]), combined.ok().stdout);
}

#[test]
fn a_derived_key_signs_and_a_presignature_leaves_one_round() {
    let mut cluster = Cluster::new(
        "--key btc=split-signature-bip340 --key eth=standard-signature-secp256k1,protocol=djnpo,digests=true \
         --key p256=standard-signature-p256,protocol=djnpo",
    );
    cluster.start(&ALL);
    let digest = hex::encode([7; 32]);
    for (key, path) in [("btc", "m/0/7/tr"), ("eth", "m/0/7"), ("p256", "m/1")] {
        let answer = cluster.ask(&ALL, &format!("{key}/sign"), &json!({ "message": digest, "path": path }));
        let line =
            format!("verify --committee net --key {key} --path {path} --in-hex {digest} --signature -");
        cluster.sandbox.run_with(&line, &bytes(&answer["signature"])).ok();
    }
    cluster.begin(1, "eth/sign", &signing("no digest")).reply().refuses(400, "32 bytes");

    let stock_up =
        || ALL.map(|id| cluster.wait_until(id, "presignatures{key=\"p256\"}", |stock| stock == 2.0));
    let total = |series: &str| {
        ALL.map(|id| cluster.metric(id, &format!("{series}_total{{key=\"p256\"}}"))).iter().sum::<f64>()
    };
    // On a loaded machine a signer may answer too late. That run starts afresh, so this tries several times.
    let took_one_round = |number: u32| {
        stock_up();
        let before = total("coordinated_rounds") - total("coordinated");
        cluster.sign(&ALL, "p256", &format!("payment {number}"));
        total("coordinated_rounds") - total("coordinated") == before
    };
    assert!((0..10).any(took_one_round));
    stock_up();
    assert_eq!(cluster.metric(1, "presignatures{key=\"eth\"}"), 0.0);
}

#[test]
fn a_quorum_is_of_weight() {
    let mut cluster = Cluster::new("--weights 2,1,1,1 --key heavy=standard-encryption");
    cluster.start(&ALL);
    let mut body = cluster.encrypt("heavy", &["a", "b"]);
    assert_eq!(cluster.ask(&[1, 2], "heavy/decrypt", &body)["results"][1], plaintext("b"));
    body = cluster.encrypt("heavy", &["c"]);
    body["timeout_ms"] = 300.into();
    let calls = [2, 3].map(|id| cluster.begin(id, "heavy/decrypt", &body));
    calls.into_iter().for_each(|mut http| http.reply().refuses(504, "of weight 3"));
}
