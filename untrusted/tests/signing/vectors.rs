//! The published vectors of FROST and of derived keys.

use std::collections::BTreeSet;

use quorate_common::internal::committee::KeyRecord;
use quorate_common::internal::math::group::{Edwards, Field, Group};
use quorate_trusted::testing::Secrets;
use serde_json::Value;

use super::network::{KIND, Network, OFFER, REPLY};
use super::planted::{Planted, with_key};
use super::*;

fn read(file: &str) -> Value {
    let folder = std::env::var_os("QUORATE_VECTORS").expect("QUORATE_VECTORS is not set");
    serde_json::from_slice(&std::fs::read(std::path::Path::new(&folder).join(file)).unwrap()).unwrap()
}

fn bytes(value: &Value) -> Vec<u8> {
    hex::decode(value.as_str().unwrap()).unwrap()
}

#[test]
#[ignore = "needs frost-ed25519-sha512.json in the folder that QUORATE_VECTORS names"]
fn enclaves_with_the_randomness_of_rfc_9591_give_its_commitments_shares_and_signature() {
    let vectors = read("frost-ed25519-sha512.json");
    let shares = vectors["inputs"]["participant_shares"].as_array().unwrap().iter();
    let shares: Vec<[u8; 32]> =
        shares.map(|it| bytes(&it["participant_share"]).try_into().unwrap()).collect();
    let dealer = dealer(ED25519, 3, 1, 2);
    let committee = with_key(&dealer, |key| {
        key.public = bytes(&vectors["inputs"]["group_public_key"]);
        key.verification =
            shares.iter().flat_map(|it| Edwards::mul_base(&Field::decode(it).unwrap()).to_bytes()).collect();
    });
    let of = |round: &str, member: MemberId, field: &str| {
        let outputs = vectors[round]["outputs"].as_array().unwrap();
        bytes(&outputs.iter().find(|output| output["identifier"] == member.get()).unwrap()[field])
    };
    let jobs = [1, 3].map(|member| {
        let keys = vec![shares[usize::from(member) - 1].into()];
        let enclave = Planted::new(
            committee.as_ref().unwrap(),
            Secrets { keys, ..dealer.secrets(id(member)).unwrap().clone() },
        );
        let random = ["hiding_nonce_randomness", "binding_nonce_randomness"]
            .map(|it| of("round_one_outputs", id(member), it));
        enclave.machine.random.lock().unwrap().extend(random.concat());
        enclave.key().job(&bytes(&vectors["inputs"]["message"])).unwrap()
    });

    let mut checked = 0;
    let done = Network::new(&jobs).run_with(|_, packet| {
        if packet.kind() == OFFER {
            let eighths = packet.bytes[KIND + 5..].as_chunks().0;
            for (eighth, field) in eighths.iter().zip(["hiding_nonce_commitment", "binding_nonce_commitment"])
            {
                assert_eq!(
                    Edwards::from_eighth(eighth).unwrap().to_bytes()[..],
                    of("round_one_outputs", packet.signer, field)
                );
                checked += 1;
            }
        } else if packet.kind() == REPLY {
            assert_eq!(packet.bytes[KIND + 39..][..32], of("round_two_outputs", packet.signer, "sig_share"));
            checked += 1;
        }
        vec![packet]
    });
    assert_eq!((done.signature().as_bytes(), checked), (&bytes(&vectors["final_output"]["sig"])[..], 6));
}

#[test]
#[ignore = "needs derived-keys.json in the folder that QUORATE_VECTORS names"]
fn derived_keys_are_those_of_bip_32_bip_86_bip_341_and_slip_10() {
    let (vectors, mut sources) = (read("derived-keys.json"), BTreeSet::new());
    for vector in vectors.as_array().unwrap() {
        let (scheme, parent) =
            (vector["scheme"].as_str().unwrap().parse().unwrap(), bytes(&vector["parent"]));
        let (chain_code, point) = parent.split_first_chunk().unwrap();
        let planted = |key: &mut KeyRecord| {
            *key = KeyRecord::shared(&key.spec, point, key.verification.clone(), chain_code)
        };
        let key = with_key(&dealer(scheme, 3, 1, 2), planted).unwrap().key::<Sign>(scheme.name()).unwrap();
        assert_eq!(
            key.derive(&path(vector["path"].as_str().unwrap())).unwrap().raw(),
            bytes(&vector["public"]),
            "{vector}"
        );
        sources.insert(vector["source"].as_str().unwrap());
    }
    assert_eq!(Vec::from_iter(sources), ["BIP-32", "BIP-341", "BIP-86", "SLIP-10"]);
}
