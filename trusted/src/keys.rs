//! A member's keys, ready to use.

use alloc::vec::Vec;

use hpke::{Kem, Serializable};
use quorate_common::internal::ed25519::SigningKey;
use quorate_common::internal::scheme::Family;
use quorate_common::{KeySpec, Refusal};

/// The public key of the common key that `seed` gives.
pub fn common_public_key(spec: &KeySpec, seed: &[u8; 32]) -> Result<Vec<u8>, Refusal> {
    Ok(match spec.scheme.family() {
        Family::Hpke => hpke::kem::X25519HkdfSha256::derive_keypair(seed).1.to_bytes().to_vec(),
        Family::Suite => SigningKey::from_seed(seed).public().to_vec(),
        _ => Vec::new(),
    })
}
