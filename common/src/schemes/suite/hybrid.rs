//! A post-quantum scheme and ECDSA on secp256k1 together. A forger must break both.
//!
//! A key or a signature is the post-quantum one, then ECDSA's.

use alloc::boxed::Box;

use fn_dsa_vrfy::{DOMAIN_NONE, HASH_ID_RAW, VerifyingKey as _, VerifyingKey1024};
use ml_dsa::MlDsa44;
use slh_dsa::Sha2_128f;

use super::{ecdsa, frame};
use crate::Scheme;
use crate::math::curve::SEC1_LEN;
use crate::schemes::table::ECDSA_LEN;

/// A public key.
pub struct Key {
    scheme: Scheme,
    post_quantum: PostQuantum,
    classical: ecdsa::Key,
}

enum PostQuantum {
    Ml(Box<ml_dsa::VerifyingKey<MlDsa44>>),
    Slh(slh_dsa::VerifyingKey<Sha2_128f>),
    Fn(Box<VerifyingKey1024>),
}

impl Key {
    pub(super) fn parse(scheme: Scheme, bytes: &[u8]) -> Option<Self> {
        let (first, second) = bytes.split_last_chunk::<SEC1_LEN>()?;
        let post_quantum = match scheme {
            Scheme::CommonSignatureMlDsa44Secp256k1 => {
                PostQuantum::Ml(ml_dsa::VerifyingKey::decode(first.try_into().ok()?).into())
            }
            Scheme::CommonSignatureSlhDsa128fSecp256k1 => PostQuantum::Slh(first.try_into().ok()?),
            Scheme::CommonSignatureFnDsa1024Secp256k1 => {
                PostQuantum::Fn(VerifyingKey1024::decode(first)?.into())
            }
            _ => return None,
        };
        let classical = ecdsa::Key::parse(Scheme::CommonSignatureSecp256k1, false, second)?;
        Some(Self { scheme, post_quantum, classical })
    }

    /// Whether both halves hold.
    pub(super) fn verify(&self, message: &[u8], signature: &[u8]) -> bool {
        let Some((first, second)) = signature.split_last_chunk::<ECDSA_LEN>() else { return false };
        let framed = frame(self.scheme, message);
        self.classical.verify(&framed, second) && self.post_quantum.verify(&framed, first)
    }
}

impl PostQuantum {
    /// The pure mode of each scheme, with an empty context.
    fn verify(&self, message: &[u8], signature: &[u8]) -> bool {
        match self {
            Self::Ml(key) => ml_dsa::Signature::try_from(signature)
                .is_ok_and(|signature| key.verify_with_context(message, &[], &signature)),
            Self::Slh(key) => slh_dsa::Signature::try_from(signature)
                .is_ok_and(|signature| key.try_verify_with_context(message, &[], &signature).is_ok()),
            Self::Fn(key) => key.verify(signature, &DOMAIN_NONE, &HASH_ID_RAW, message),
        }
    }
}
