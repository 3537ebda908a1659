//! Chooses, once for each key, how its shares are combined.

use alloc::sync::Arc;

use super::Combiner;
use super::ask_enclave::{AskEnclave, CommonKey};
use super::interpolate::{SharedKey, VerificationKeys};
use crate::Result;
use crate::client::enclave::EnclaveHandle;
use crate::committee::KeyRecord;
use crate::schemes::input::Input;
use crate::schemes::{Public, hpke};

/// What all of a key's requests need in order to combine.
pub(crate) enum Method {
    Interpolate(Arc<dyn SharedKey>),
    AskEnclave(CommonKey),
}

impl Method {
    /// The method of the key at `position` in its committee. This decodes its verification keys.
    pub fn new(position: u8, record: &KeyRecord, public: &Public) -> Result<Self> {
        let common = |check| Self::AskEnclave(CommonKey { position, rules: record.spec.rules(), check });
        Ok(match public {
            Public::Tdh2(key) => Self::Interpolate(VerificationKeys::new(key, record)?),
            Public::Prf(key) => Self::Interpolate(VerificationKeys::new(key, record)?),
            Public::Bls(key) => Self::Interpolate(VerificationKeys::new(key, record)?),
            Public::BlsG2(key) => Self::Interpolate(VerificationKeys::new(key, record)?),
            Public::Hpke(_) => common(|item| hpke::check(item).err()),
            Public::Hmac | Public::Suite(_) => common(|_| None),
        })
    }

    /// Starts the work on `input`.
    pub fn combiner(&self, input: Arc<Input>, enclave: Option<&Arc<dyn EnclaveHandle>>) -> Arc<dyn Combiner> {
        match self {
            Self::Interpolate(key) => key.clone().combiner(input),
            Self::AskEnclave(key) => Arc::new(AskEnclave::new(*key, input, enclave.cloned())),
        }
    }
}
