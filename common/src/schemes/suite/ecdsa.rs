//! ECDSA with SHA-256, on P-256 and secp256k1.
//!
//! `(r, s)` and `(r, n - s)` verify alike. Only the one with the lower `s` is accepted, so that no
//! one can turn a signature into a second one of the same message.

use alloc::vec::Vec;

use ecdsa::elliptic_curve::scalar::IsHigh;
use ecdsa::signature::Verifier;
use ecdsa::{RecoveryId, Signature, VerifyingKey};
use k256::Secp256k1;
use p256::NistP256;

use crate::Scheme;
use crate::schemes::table::ECDSA_LEN;

/// A public key.
pub struct Key {
    point: Point,
    digests: bool,
}

enum Point {
    P256(VerifyingKey<NistP256>),
    Secp256k1(VerifyingKey<Secp256k1>),
}

/// The same code for either curve. A generic function would need a dozen bounds.
macro_rules! on_curve {
    ($point:expr, |$key:ident| $body:expr) => {
        match $point {
            Point::P256($key) => $body,
            Point::Secp256k1($key) => $body,
        }
    };
}

impl Key {
    /// Reads a compressed point (SEC 1, section 2.3.3), and no other form: a key has one encoding.
    pub(super) fn parse(scheme: Scheme, digests: bool, bytes: &[u8]) -> Option<Self> {
        let point = match (scheme, bytes) {
            (Scheme::CommonSignatureP256 | Scheme::StandardSignatureP256, [2 | 3, ..]) => {
                Point::P256(VerifyingKey::from_sec1_bytes(bytes).ok()?)
            }
            (Scheme::CommonSignatureSecp256k1 | Scheme::StandardSignatureSecp256k1, [2 | 3, ..]) => {
                Point::Secp256k1(VerifyingKey::from_sec1_bytes(bytes).ok()?)
            }
            _ => return None,
        };
        Some(Self { point, digests })
    }

    /// Checks `r ‖ s` of a message; or, under a key for digests, `r ‖ s ‖ recovery id` of a digest.
    pub(super) fn verify(&self, input: &[u8], signature: &[u8]) -> bool {
        let Some((scalars, rest)) = signature.split_at_checked(ECDSA_LEN) else { return false };
        on_curve!(&self.point, |key| {
            let Ok(signature) = Signature::from_slice(scalars) else { return false };
            let holds = match (self.digests, rest) {
                (false, []) => key.verify(input, &signature).is_ok(),
                // Recovery solves the verification equation for the key, so it checks the signature
                // and the id at once. It would pad or cut a digest of another length.
                (true, &[id]) if input.len() == 32 => RecoveryId::from_byte(id)
                    .and_then(|id| VerifyingKey::recover_from_prehash(input, &signature, id).ok())
                    .is_some_and(|recovered| recovered == *key),
                _ => false,
            };
            holds && !bool::from(signature.s().is_high())
        })
    }

    /// The fixed-size form of a DER signature, if that is valid. DER has no recovery id, so each is tried.
    pub(crate) fn verify_der(&self, input: &[u8], der: &[u8]) -> Option<Vec<u8>> {
        let scalars: [u8; ECDSA_LEN] = match self.point {
            Point::P256(_) => Signature::<NistP256>::from_der(der).ok()?.to_bytes().into(),
            Point::Secp256k1(_) => Signature::<Secp256k1>::from_der(der).ok()?.to_bytes().into(),
        };
        let ids = core::iter::once(None).chain((0..=RecoveryId::MAX).map(Some));
        ids.map(|id| scalars.into_iter().chain(id).collect::<Vec<u8>>())
            .find(|fixed| self.verify(input, fixed))
    }

    /// Whether its curve is P-256, and not secp256k1.
    pub fn is_p256(&self) -> bool {
        matches!(self.point, Point::P256(_))
    }

    /// The uncompressed point, the one form that RFC 5480 makes every reader accept.
    pub(crate) fn uncompressed(&self) -> Vec<u8> {
        on_curve!(&self.point, |key| key.to_sec1_point(false).as_bytes().into())
    }
}

/// The DER of a fixed-size signature. `None` unless `scheme` is plain ECDSA.
pub(crate) fn to_der(scheme: Scheme, signature: &[u8]) -> Option<Vec<u8>> {
    let scalars = signature.get(..ECDSA_LEN)?;
    Some(match scheme {
        Scheme::CommonSignatureP256 | Scheme::StandardSignatureP256 => {
            Signature::<NistP256>::from_slice(scalars).ok()?.to_der().as_bytes().into()
        }
        Scheme::CommonSignatureSecp256k1 | Scheme::StandardSignatureSecp256k1 => {
            Signature::<Secp256k1>::from_slice(scalars).ok()?.to_der().as_bytes().into()
        }
        _ => return None,
    })
}
