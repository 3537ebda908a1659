//! An operator's signing key.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use quorate_common::internal::math::ed25519::SigningKey;
use quorate_common::{Error, Result};
use zeroize::Zeroizing;

use super::SetupError;

/// Each operator key that has signed for a roster in this process, with that roster's id.
static USED: Mutex<BTreeSet<[[u8; 32]; 2]>> = Mutex::new(BTreeSet::new());

/// An operator's Ed25519 key. The host holds it, and signs set-up's messages and the committee file.
///
/// All that it signs here is a 64-byte hash under a domain of Quorate's, so the same key can serve
/// in TLS 1.3, whose signed messages are longer. Clones share one copy, which is wiped with the last.
#[derive(Clone)]
pub struct Identity(Arc<SigningKey>);

impl Identity {
    /// The key whose private half, in the sense of RFC 8032, is `seed`: 32 secret, random bytes, which
    /// the operator keeps. In the file of `quorate identity new` they are the end of the PKCS#8 structure.
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        Self(Arc::new(SigningKey::from_seed(seed)))
    }

    pub(super) fn random() -> Result<Self> {
        let mut seed = Zeroizing::new([0; 32]);
        getrandom::fill(seed.as_mut())
            .map_err(|error| Error::Backend(format!("the system gave no randomness: {error}")))?;
        Ok(Self::from_seed(&seed))
    }

    /// The public key, as a roster lists it.
    pub fn public_key(&self) -> [u8; 32] {
        self.0.public()
    }

    /// Refuses a roster that this operator has signed anything for.
    pub(super) fn check_unused(&self, roster: &[u8; 32]) -> Result<(), SetupError> {
        let used =
            USED.lock().unwrap_or_else(PoisonError::into_inner).contains(&[self.public_key(), *roster]);
        if used { Err(SetupError::AlreadyRun { record: None }) } else { Ok(()) }
    }

    /// Records that this operator is about to sign for a roster. Of two runs that race, one fails here.
    pub(super) fn use_up(&self, roster: &[u8; 32]) -> Result<(), SetupError> {
        let first = USED.lock().unwrap_or_else(PoisonError::into_inner).insert([self.public_key(), *roster]);
        if first { Ok(()) } else { Err(SetupError::AlreadyRun { record: None }) }
    }

    pub(super) fn sign(&self, statement: &[u8; 64]) -> [u8; 64] {
        self.0.sign(statement)
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Identity({})", hex::encode(self.public_key()))
    }
}
