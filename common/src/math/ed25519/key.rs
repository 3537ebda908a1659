//! Keys, signing, and the check of one signature without tables.

use curve25519_dalek::edwards::{CompressedEdwardsY, EdwardsPoint};
use ed25519_dalek::hazmat::{ExpandedSecretKey, raw_sign};
use sha2::{Digest, Sha512};
use zeroize::Zeroizing;

use crate::math::group::{Field, Scalar};
use crate::math::lanes::curve25519::backend;

/// `k = H(R ‖ A ‖ M)`.
fn challenge(r: &[u8; 32], key: &[u8; 32], message: &[u8]) -> Scalar {
    Scalar::from_wide(
        &Sha512::new().chain_update(r).chain_update(key).chain_update(message).finalize().into(),
    )
}

/// A signing key, expanded once, and wiped when dropped.
pub struct SigningKey {
    secret: ExpandedSecretKey,
    public: ed25519_dalek::VerifyingKey,
}

impl SigningKey {
    /// Expands RFC 8032's 32-byte private key.
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        let secret = ExpandedSecretKey::from(seed);
        Self { public: (&secret).into(), secret }
    }

    /// The public key.
    pub fn public(&self) -> [u8; 32] {
        self.public.to_bytes()
    }

    /// Signs, deterministically (RFC 8032, section 5.1.6).
    pub fn sign(&self, message: &[u8]) -> [u8; 64] {
        let Some(lanes) = backend() else {
            return raw_sign::<Sha512>(&self.secret, message, &self.public).to_bytes();
        };
        let hash = Sha512::new().chain_update(self.secret.hash_prefix.as_slice()).chain_update(message);
        let nonce = Zeroizing::new(Scalar::from_wide(&Zeroizing::new(hash.finalize().into())));
        // The point's coordinates say more about the nonce than its encoding does.
        let r = Zeroizing::new(lanes.multiply_base(&nonce)).encode_edwards();
        let s = challenge(&r, self.public.as_bytes(), message) * self.secret.scalar + *nonce;
        ed25519_dalek::Signature::from_components(r, s.to_bytes()).to_bytes()
    }
}

/// A public key of prime order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VerifyingKey {
    bytes: [u8; 32],
    pub(super) point: EdwardsPoint,
}

/// The terms of one signature's equation, with `R` still encoded.
pub(super) struct Terms<'a> {
    pub r: &'a [u8; 32],
    pub k: Scalar,
    pub s: Scalar,
}

impl Terms<'_> {
    /// Decodes `R`, which need not be canonical.
    pub fn nonce(&self) -> Option<EdwardsPoint> {
        CompressedEdwardsY(*self.r).decompress()
    }
}

impl VerifyingKey {
    /// Reads the canonical encoding of a point of prime order.
    pub fn from_bytes(bytes: &[u8; 32]) -> Option<Self> {
        let point = CompressedEdwardsY(*bytes).decompress_rfc8032()?;
        (!point.is_small_order() && point.is_torsion_free()).then_some(Self { bytes: *bytes, point })
    }

    /// The encoding.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.bytes
    }

    /// `None` if the signature has a wrong length, or its `s` is not canonical.
    pub(super) fn terms<'a>(&self, message: &[u8], signature: &'a [u8]) -> Option<Terms<'a>> {
        let (r, s) = signature.split_first_chunk::<32>()?;
        Some(Terms { s: Scalar::decode(s.try_into().ok()?)?, k: challenge(r, &self.bytes, message), r })
    }

    /// Whether `signature` is this key's over `message`.
    #[must_use]
    pub fn verify(&self, message: &[u8], signature: &[u8]) -> bool {
        let Some(terms) = self.terms(message, signature) else { return false };
        let rest = || EdwardsPoint::vartime_double_scalar_mul_basepoint(&terms.k, &self.point, &-terms.s);
        terms.nonce().is_some_and(|r| (r + rest()).is_small_order())
    }
}

#[cfg(test)]
mod tests {
    use curve25519_dalek::constants::{ED25519_BASEPOINT_POINT, EIGHT_TORSION};
    use ed25519_dalek::Signer;

    use super::*;
    use crate::math::lanes::curve25519::with_every_backend;

    #[test]
    fn every_back_end_signs_as_ed25519_dalek_does() {
        with_every_backend(|| {
            for byte in 0..20 {
                let (seed, message) = ([byte; 32], &[byte; 200][..10 * usize::from(byte)]);
                let expected = ed25519_dalek::SigningKey::from_bytes(&seed).sign(message).to_bytes();
                assert_eq!(SigningKey::from_seed(&seed).sign(message), expected);
            }
        });
    }

    #[test]
    fn keys_must_have_prime_order() {
        for torsion in EIGHT_TORSION {
            assert_eq!(VerifyingKey::from_bytes(torsion.compress().as_bytes()), None);
        }
        assert_eq!(
            VerifyingKey::from_bytes((ED25519_BASEPOINT_POINT + EIGHT_TORSION[1]).compress().as_bytes()),
            None
        );
    }
}
