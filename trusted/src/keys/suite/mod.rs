//! The ordinary signature schemes that a common key can use: their secret side.

#[cfg(feature = "ecdsa")]
mod ecdsa;
#[cfg(feature = "hybrid")]
mod fn_dsa;
#[cfg(feature = "hybrid")]
mod hybrid;

use alloc::boxed::Box;
use alloc::vec::Vec;

use quorate_common::internal::ed25519::SigningKey;
use quorate_common::internal::group::{Fr, G2, Group};
use quorate_common::internal::input::Item;
use quorate_common::internal::schemes::bls::Use;
use quorate_common::internal::transcript::Transcript;
use quorate_common::{KeySpec, Refusal, RefusalKind, Scheme};
use zeroize::Zeroizing;

/// A signing key. Each signs deterministically, so that all members get the same bytes.
pub enum Signer {
    /// Ed25519.
    Ed25519(Box<SigningKey>),
    /// BLS.
    Bls(Zeroizing<Fr>),
    /// ECDSA, on either curve.
    #[cfg(feature = "ecdsa")]
    Ecdsa(Box<ecdsa::Key>),
    /// A post-quantum scheme and ECDSA together.
    #[cfg(feature = "hybrid")]
    Hybrid(Box<hybrid::Key>),
}

impl Signer {
    /// Derives the key from a common key's seed.
    pub fn new(spec: &KeySpec, seed: &[u8; 32]) -> Result<Self, Refusal> {
        match spec.scheme {
            Scheme::CommonSignature => Ok(Self::Ed25519(SigningKey::from_seed(seed).into())),
            Scheme::CommonSignatureBls => {
                Ok(Self::Bls(Zeroizing::new(Transcript::new("bls key").bytes(seed).scalar())))
            }
            #[cfg(feature = "ecdsa")]
            Scheme::CommonSignatureP256 | Scheme::CommonSignatureSecp256k1 => {
                Ok(Self::Ecdsa(ecdsa::Key::new(spec, seed).into()))
            }
            #[cfg(feature = "hybrid")]
            Scheme::CommonSignatureMlDsa44Secp256k1 => Ok(Self::Hybrid(hybrid::Key::ml_dsa(spec, seed))),
            #[cfg(feature = "hybrid")]
            Scheme::CommonSignatureSlhDsa128fSecp256k1 => Ok(Self::Hybrid(hybrid::Key::slh_dsa(spec, seed))),
            #[cfg(feature = "hybrid")]
            Scheme::CommonSignatureFnDsa1024Secp256k1 => Ok(Self::Hybrid(hybrid::Key::fn_dsa(spec, seed))),
            scheme => Err(Refusal::new(
                RefusalKind::Request,
                alloc::format!("this enclave was built without {scheme}"),
            )),
        }
    }

    /// The public key, in its standard encoding.
    pub fn public(&self) -> Vec<u8> {
        match self {
            Self::Ed25519(key) => key.public().into(),
            Self::Bls(secret) => G2::mul_base(secret).to_bytes().into(),
            #[cfg(feature = "ecdsa")]
            Self::Ecdsa(key) => key.public(),
            #[cfg(feature = "hybrid")]
            Self::Hybrid(key) => key.public(),
        }
    }

    /// The signature, in its fixed-size encoding.
    pub fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Refusal> {
        Ok(match self {
            Self::Ed25519(key) => key.sign(message).into(),
            Self::Bls(secret) => {
                (Use::Signature.hash(Item { label: &[], data: message }) * **secret).to_bytes().into()
            }
            #[cfg(feature = "ecdsa")]
            Self::Ecdsa(key) => key.sign(message),
            #[cfg(feature = "hybrid")]
            Self::Hybrid(key) => key.sign(message)?,
        })
    }
}
