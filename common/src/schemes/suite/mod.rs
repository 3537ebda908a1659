//! The ordinary signature schemes that common and interactive keys use: their public side.

#[cfg(feature = "ecdsa")]
pub mod ecdsa;

#[cfg(feature = "hybrid")]
mod hybrid;

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::bls;
use crate::math::ed25519::{KeyRing, Signed, VerifyingKey};
use crate::schemes::input::Item;
use crate::{Result, Scheme};

/// What both halves of a hybrid sign: `"quorate/" SUITE 0x00 message`. The prefix keeps a half that is cut off
/// from passing as a plain signature of `message`.
pub fn frame(scheme: Scheme, message: &[u8]) -> Vec<u8> {
    let suite = scheme.name().trim_start_matches("common-signature-");
    [b"quorate/", suite.as_bytes(), &[0], message].concat()
}

/// A public key.
pub enum Verifier {
    /// Ed25519: a ring of one key.
    Ed25519(Box<KeyRing>),
    /// BLS.
    Bls(bls::Key),
    /// BIP-340.
    #[cfg(feature = "frost")]
    Bip340(k256::schnorr::VerifyingKey),
    /// ECDSA, on either curve.
    #[cfg(feature = "ecdsa")]
    Ecdsa(ecdsa::Key),
    /// A post-quantum scheme and ECDSA together.
    #[cfg(feature = "hybrid")]
    Hybrid(hybrid::Key),
}

impl Verifier {
    /// Reads a key's standard encoding. Fails if this build lacks the scheme.
    pub fn parse(scheme: Scheme, digests: bool, bytes: &[u8]) -> Result<Option<Self>> {
        Ok(match scheme {
            #[cfg(feature = "ecdsa")]
            _ if scheme.row().takes_digests => ecdsa::Key::parse(scheme, digests, bytes).map(Self::Ecdsa),
            #[cfg(not(feature = "ecdsa"))]
            _ if scheme.row().takes_digests => {
                return Err(scheme.unsupported("needs the cargo feature `ecdsa`, which this build lacks"));
            }
            _ if digests => None,
            #[cfg(feature = "frost")]
            Scheme::SplitSignatureBip340 => {
                k256::schnorr::VerifyingKey::from_slice(bytes).ok().map(Self::Bip340)
            }
            #[cfg(not(feature = "frost"))]
            Scheme::SplitSignatureBip340 => {
                return Err(scheme.unsupported("needs the cargo feature `frost`, which this build lacks"));
            }
            Scheme::CommonSignature | Scheme::SplitSignatureEd25519 => {
                let key = bytes.try_into().ok().and_then(VerifyingKey::from_bytes);
                key.map(|key| Self::Ed25519(KeyRing::new([key].into()).into()))
            }
            Scheme::CommonSignatureBls => bls::Key::parse(bls::Use::Signature, bytes).map(Self::Bls),
            #[cfg(feature = "hybrid")]
            _ => hybrid::Key::parse(scheme, bytes).map(Self::Hybrid),
            #[cfg(not(feature = "hybrid"))]
            _ => return Err(scheme.unsupported("needs the cargo feature `hybrid`, which this build lacks")),
        })
    }

    /// Whether each message has the signature beside it.
    pub fn verify(&self, signed: &[(Item<'_>, &[u8])]) -> bool {
        match self {
            Self::Ed25519(ring) => {
                let batch =
                    signed.iter().map(|&(item, signature)| Signed { key: 0, message: item.data, signature });
                ring.verify(&batch.collect::<Vec<_>>())
            }
            Self::Bls(key) => key.verify(signed).is_some(),
            #[cfg(feature = "frost")]
            Self::Bip340(key) => each(signed, |message, signature| {
                let signature = k256::schnorr::Signature::from_slice(signature);
                signature.is_ok_and(|signature| key.verify_raw(message, &signature).is_ok())
            }),
            #[cfg(feature = "ecdsa")]
            Self::Ecdsa(key) => each(signed, |message, signature| key.verify(message, signature)),
            #[cfg(feature = "hybrid")]
            Self::Hybrid(key) => each(signed, |message, signature| key.verify(message, signature)),
        }
    }
}

/// For the schemes that have no batch check.
#[cfg(feature = "ecdsa")]
fn each(signed: &[(Item<'_>, &[u8])], holds: impl Fn(&[u8], &[u8]) -> bool + Send + Sync) -> bool {
    !crate::base::parallel::map(signed, |(item, signature)| holds(item.data, signature)).contains(&false)
}
