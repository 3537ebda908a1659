//! The ordinary signature schemes that a common key can use: their public side.

use alloc::vec::Vec;

use super::bls;
use crate::ed25519::VerifyingKey;
use crate::input::Item;
use crate::{KeySpec, Result, Scheme};

/// The length of this signature key's signatures.
pub fn signature_len(spec: &KeySpec) -> usize {
    match spec.scheme {
        Scheme::CommonSignature => 64,
        _ => 48,
    }
}

/// A public key.
pub enum Verifier {
    /// Ed25519.
    Ed25519(VerifyingKey),
    /// BLS.
    Bls(bls::Key),
}

impl Verifier {
    /// Reads a key's standard encoding. Fails if this build lacks the scheme.
    pub fn parse(scheme: Scheme, digests: bool, bytes: &[u8]) -> Result<Option<Self>> {
        Ok(match scheme {
            Scheme::CommonSignature | Scheme::CommonSignatureBls if digests => None,
            Scheme::CommonSignature => {
                bytes.try_into().ok().and_then(VerifyingKey::from_bytes).map(Self::Ed25519)
            }
            Scheme::CommonSignatureBls => bls::Key::parse(bls::Use::Signature, bytes).map(Self::Bls),
            _ => return Err(scheme.unsupported("needs a cargo feature that this build lacks")),
        })
    }

    /// Whether each message has the signature beside it.
    pub fn verify(&self, signed: &[(Item<'_>, &[u8])]) -> bool {
        match self {
            Self::Ed25519(key) => key.verify_all(
                &signed.iter().map(|(item, signature)| (item.data, *signature)).collect::<Vec<_>>(),
            ),
            Self::Bls(key) => key.verify(signed).is_some(),
        }
    }
}
