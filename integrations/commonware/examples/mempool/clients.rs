//! Clients, who know nothing of the committee but one public key.

use bytes::Bytes;
use quorate::{Decrypt, Flaw, PublicKey, Result, testing};

use crate::chain::LABEL;

pub struct Transaction {
    pub bytes: Bytes,
    /// What the validators should make of it.
    pub truth: Result<Vec<u8>, Flaw>,
}

impl Transaction {
    /// A flaw in the seed or the body shows only after decryption.
    pub fn is_admissible(&self) -> bool {
        matches!(self.truth, Ok(_) | Err(Flaw::Seed | Flaw::Body))
    }
}

/// Payments, with five kinds of malformed transaction among every two hundred.
pub fn transactions(public_key: &[u8], count: u32) -> Result<Vec<Transaction>> {
    let key = PublicKey::<Decrypt>::from_bytes(public_key)?;
    let make = |number: u32| {
        let payment = format!("payment {number}: {} to account {}", number % 97, number % 1009).into_bytes();
        let mut random = [0; 32];
        random[..4].copy_from_slice(&number.to_be_bytes());
        let (bytes, truth) = match number % 200 {
            10 => (payment, Err(Flaw::Encoding)),
            50 => (key.encrypt(b"another chain", &payment)?, Err(Flaw::Label)),
            90 => {
                let mut bytes = key.encrypt(LABEL, &payment)?;
                *bytes.last_mut().unwrap() ^= 1;
                (bytes, Err(Flaw::Proof))
            }
            130 => (testing::malformed(&key, Flaw::Body, &random, LABEL)?, Err(Flaw::Body)),
            170 => (testing::malformed(&key, Flaw::Seed, &random, LABEL)?, Err(Flaw::Seed)),
            _ => (key.encrypt(LABEL, &payment)?, Ok(payment)),
        };
        Ok(Transaction { bytes: bytes.into(), truth })
    };
    (0..count).map(make).collect()
}
