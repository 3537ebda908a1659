//! Real threshold signatures, from the League of Entropy's drand beacon.

use std::path::Path;

use quorate::{PublicKey, Scheme, Sign};
use sha2::{Digest, Sha256};

#[test]
#[ignore = "needs drand-quicknet.json in the folder that QUORATE_VECTORS names"]
fn quicknet_signatures_verify_for_their_own_rounds() {
    let vectors = std::env::var_os("QUORATE_VECTORS").expect("QUORATE_VECTORS is not set");
    let file = std::fs::read(Path::new(&vectors).join("drand-quicknet.json")).unwrap();
    let beacon: serde_json::Value = serde_json::from_slice(&file).unwrap();
    let bytes = |value: &serde_json::Value| hex::decode(value.as_str().unwrap()).unwrap();
    let key = PublicKey::<Sign>::from_raw(Scheme::StandardSignature, &bytes(&beacon["public_key"])).unwrap();

    let rounds = beacon["rounds"].as_array().unwrap();
    assert!(!rounds.is_empty());
    for round in rounds {
        let (number, signature) = (round["round"].as_u64().unwrap(), bytes(&round["signature"]));
        key.verify(&Sha256::digest(number.to_be_bytes()), &signature).unwrap();
        key.verify(&Sha256::digest((number + 1).to_be_bytes()), &signature).unwrap_err();
    }
}
