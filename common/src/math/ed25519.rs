//! Ed25519 under one rule, the cofactored one of ZIP 215: `8·(R + k·A - s·B) = 0`, `s` canonical.
//!
//! Only with the factor 8 do a batch and a single check always agree.

use alloc::vec;
use alloc::vec::Vec;

use curve25519_dalek::constants::ED25519_BASEPOINT_POINT;
use curve25519_dalek::edwards::{CompressedEdwardsY, EdwardsPoint, VartimeEdwardsPrecomputation};
use curve25519_dalek::scalar::HalfWidthScalar;
use curve25519_dalek::traits::{VartimeMultiscalarMul, VartimePrecomputedMultiscalarMul};
use ed25519_dalek::hazmat::{ExpandedSecretKey, raw_sign};
use sha2::{Digest, Sha512};
use spin::Once;

use crate::math::group::{Field, Scalar};
use crate::math::transcript::Transcript;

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

    /// Signs, deterministically.
    pub fn sign(&self, message: &[u8]) -> [u8; 64] {
        raw_sign::<Sha512>(&self.secret, message, &self.public).to_bytes()
    }
}

/// A public key of prime order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VerifyingKey {
    bytes: [u8; 32],
    point: EdwardsPoint,
}

/// The terms of one signature's equation.
struct Equation {
    r: EdwardsPoint,
    k: Scalar,
    s: Scalar,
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

    fn equation(&self, message: &[u8], signature: &[u8]) -> Option<Equation> {
        let (r, s) = signature.split_first_chunk::<32>()?;
        let hash = Sha512::new().chain_update(r).chain_update(self.bytes).chain_update(message);
        Some(Equation {
            s: Scalar::decode(s.try_into().ok()?)?,
            r: CompressedEdwardsY(*r).decompress()?,
            k: Scalar::from_wide(&hash.finalize().into()),
        })
    }

    /// Whether `signature` is this key's over `message`.
    #[must_use]
    pub fn verify(&self, message: &[u8], signature: &[u8]) -> bool {
        self.equation(message, signature).is_some_and(|Equation { r, k, s }| {
            (r + EdwardsPoint::vartime_double_scalar_mul_basepoint(&k, &self.point, &-s)).is_small_order()
        })
    }

    /// Whether each message has the signature beside it.
    #[must_use]
    pub fn verify_all(&self, signed: &[(&[u8], &[u8])]) -> bool {
        if let [(message, signature)] = signed {
            return self.verify(message, signature);
        }
        let batch: Vec<_> =
            signed.iter().map(|&(message, signature)| Signed { key: 0, message, signature }).collect();
        KeyRing::new([*self].into()).verify(&batch)
    }
}

/// One signature in a batch.
#[derive(Clone, Copy)]
pub struct Signed<'a> {
    /// The position of its key in the [`KeyRing`].
    pub key: usize,
    /// What was signed.
    pub message: &'a [u8],
    /// The signature.
    pub signature: &'a [u8],
}

/// Public keys that check many signatures, and are tabled for that on first use.
pub struct KeyRing {
    keys: Vec<VerifyingKey>,
    tables: Once<VartimeEdwardsPrecomputation>,
    /// `2¹²⁸·A` for each key, which halves the doublings of a single check.
    shifted: Vec<Once<EdwardsPoint>>,
}

impl KeyRing {
    /// Holds `keys`, which are then named by position.
    pub fn new(keys: Vec<VerifyingKey>) -> Self {
        Self { shifted: keys.iter().map(|_| Once::new()).collect(), keys, tables: Once::new() }
    }

    /// Whether every signature holds.
    #[must_use]
    pub fn verify(&self, batch: &[Signed<'_>]) -> bool {
        let sum = match batch {
            [] => return true,
            [one] => self.single_sum(one),
            _ => self.weighted_sum(batch),
        };
        sum.is_some_and(|sum| sum.is_small_order())
    }

    /// `R + k·A - s·B`.
    fn single_sum(&self, signed: &Signed<'_>) -> Option<EdwardsPoint> {
        let key = self.keys.get(signed.key)?;
        let Equation { r, k, s } = key.equation(signed.message, signed.signature)?;
        let shifted = self.shifted.get(signed.key)?.call_once(|| (0..128).fold(key.point, |p, _| p + p));
        let (low, high) = (*k.as_bytes().first_chunk()?, *k.as_bytes().last_chunk()?);
        let [low, high] = [low, high].map(HalfWidthScalar::from_bytes);
        Some(r + EdwardsPoint::vartime_triple_scalar_mul_basepoint(&low, &key.point, &high, shifted, &-s))
    }

    /// `Σ zᵢ·(Rᵢ + kᵢ·Aᵢ - sᵢ·B)`.
    fn weighted_sum(&self, batch: &[Signed<'_>]) -> Option<EdwardsPoint> {
        let mut transcript = Transcript::new("ed25519 batch");
        let mut equations = Vec::with_capacity(batch.len());
        for signed in batch {
            let equation = self.keys.get(signed.key)?.equation(signed.message, signed.signature)?;
            // `k` is a hash of `R`, the key and the message.
            transcript.append(equation.k.as_bytes());
            transcript.append(equation.s.as_bytes());
            equations.push(equation);
        }
        let factors = transcript.batch_factors::<Scalar>(batch.len());
        let terms = || batch.iter().zip(&equations).zip(&factors);
        let base = -terms().map(|((_, equation), z)| z * equation.s).sum::<Scalar>();
        let nonces = equations.iter().map(|equation| equation.r);

        // Each tabled key costs a little even when it is not used, so a small batch skips the tables.
        if batch.len() * 12 < self.keys.len() {
            let keys = batch.iter().map(|signed| self.keys.get(signed.key).map(|key| key.point));
            return EdwardsPoint::optional_multiscalar_mul(
                terms().map(|((_, equation), z)| z * equation.k).chain([base]).chain(factors.iter().copied()),
                keys.chain([ED25519_BASEPOINT_POINT].into_iter().chain(nonces).map(Some)),
            );
        }
        let mut per_key = vec![Scalar::ZERO; self.keys.len()];
        for ((signed, equation), z) in terms() {
            *per_key.get_mut(signed.key)? += z * equation.k;
        }
        let tables = self.tables.call_once(|| {
            VartimeEdwardsPrecomputation::new(
                self.keys.iter().map(|key| key.point).chain([ED25519_BASEPOINT_POINT]),
            )
        });
        Some(tables.vartime_mixed_multiscalar_mul(per_key.iter().chain([&base]), &factors, nonces))
    }
}

#[cfg(test)]
mod tests {
    use curve25519_dalek::constants::EIGHT_TORSION;

    use super::*;

    fn ring(size: u8) -> KeyRing {
        KeyRing::new(
            (0..size)
                .map(|i| VerifyingKey::from_bytes(&SigningKey::from_seed(&[i; 32]).public()).unwrap())
                .collect(),
        )
    }

    fn verify(ring: &KeyRing, signatures: &[[u8; 64]]) -> bool {
        let batch =
            signatures.iter().enumerate().map(|(key, signature)| Signed { key, message: b"m", signature });
        ring.verify(&batch.collect::<Vec<_>>())
    }

    fn shift_s(mut signature: [u8; 64], by: Scalar) -> [u8; 64] {
        let s = Scalar::decode(signature[32..].try_into().unwrap()).unwrap() + by;
        signature[32..].copy_from_slice(s.as_bytes());
        signature
    }

    #[test]
    fn errors_made_to_cancel_fail_the_batch() {
        let good = [0, 1, 2].map(|i| SigningKey::from_seed(&[i; 32]).sign(b"m"));
        for ring in [ring(3), ring(40)] {
            assert!(verify(&ring, &good) && verify(&ring, &good[..1]));
            assert!(!verify(&ring, &[shift_s(good[0], Scalar::ONE)]));
            assert!(!verify(&ring, &[shift_s(good[0], Scalar::ONE), good[1], good[2]]));
            assert!(!verify(
                &ring,
                &[good[0], shift_s(good[1], Scalar::ONE), shift_s(good[2], -Scalar::ONE)]
            ));
        }
    }

    #[test]
    fn a_nonce_with_a_small_order_part_passes_alone_and_in_a_batch() {
        let (ring, key) = (ring(2), SigningKey::from_seed(&[1; 32]));
        for torsion in EIGHT_TORSION {
            let r = Scalar::from(77u8);
            let mut signature = [0; 64];
            signature[..32].copy_from_slice((EdwardsPoint::mul_base(&r) + torsion).compress().as_bytes());
            let k = ring.keys[1].equation(b"m", &signature).unwrap().k;
            let signature = shift_s(signature, r + k * key.secret.scalar);
            assert!(ring.keys[1].verify(b"m", &signature));
            assert!(ring.verify(&[Signed { key: 1, message: b"m", signature: &signature }]));
            assert!(verify(&ring, &[SigningKey::from_seed(&[0; 32]).sign(b"m"), signature]));
        }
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
