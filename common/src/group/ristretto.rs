//! ristretto255, from `curve25519-dalek`.

use alloc::vec::Vec;

use curve25519_dalek::constants::RISTRETTO_BASEPOINT_POINT;
use curve25519_dalek::ristretto::CompressedRistretto;
pub use curve25519_dalek::ristretto::RistrettoPoint as Ristretto;
pub use curve25519_dalek::scalar::Scalar;
use curve25519_dalek::traits::{Identity, VartimeMultiscalarMul};

use super::{Field, Group};
use crate::transcript::Transcript;

impl Field for Scalar {
    fn from_u128(value: u128) -> Self {
        value.into()
    }

    fn from_wide(bytes: &[u8; 64]) -> Self {
        Self::from_bytes_mod_order_wide(bytes)
    }

    fn decode(bytes: &[u8; 32]) -> Option<Self> {
        Self::from_canonical_bytes(*bytes).into()
    }

    fn encode(&self) -> [u8; 32] {
        self.to_bytes()
    }

    fn inverse(&self) -> Self {
        self.invert()
    }
}

impl Group for Ristretto {
    type Scalar = Scalar;
    type Bytes = [u8; 32];
    const LEN: usize = 32;

    fn identity() -> Self {
        Identity::identity()
    }

    fn generator() -> Self {
        RISTRETTO_BASEPOINT_POINT
    }

    fn mul_base(scalar: &Scalar) -> Self {
        Ristretto::mul_base(scalar)
    }

    fn hash(domain: &[u8], message: &[u8]) -> Self {
        Self::from_uniform_bytes(&Transcript::new("ristretto").bytes(domain).bytes(message).wide())
    }

    fn double(&self) -> Self {
        self + self
    }

    fn to_bytes(&self) -> [u8; 32] {
        self.compress().to_bytes()
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let compressed = CompressedRistretto::from_slice(bytes).ok()?;
        // All zeros is the identity's only encoding.
        (compressed.as_bytes() != &[0; 32]).then(|| compressed.decompress())?
    }

    fn vartime_sum(scalars: &[Scalar], points: &[Self]) -> Self {
        let terms = scalars.len().min(points.len());
        Self::vartime_multiscalar_mul(scalars.iter().take(terms), points.iter().take(terms))
    }

    fn vartime_short_sum(factors: &[u128], points: &[Self]) -> Self {
        // The library doubles 256 times and tables every point, however short the scalars are. A
        // plain ladder wins until its additions, one per bit set, outnumber those.
        let bits = 128 - factors.iter().fold(0, |all, factor| all | factor).leading_zeros();
        let additions: usize = factors.iter().map(|factor| factor.count_ones() as usize).sum();
        if bits as usize + additions > 170 + factors.len() * (8 + bits as usize / 6) {
            let scalars: Vec<Scalar> = factors.iter().map(|&factor| factor.into()).collect();
            return Self::vartime_sum(&scalars, points);
        }
        (0..bits).rev().fold(Group::identity(), |sum: Self, bit| {
            let terms = factors.iter().zip(points).filter(|(factor, _)| *factor >> bit & 1 == 1);
            terms.fold(sum + sum, |sum, (_, point)| sum + point)
        })
    }
}
