//! ristretto255, from `curve25519-dalek`.

use alloc::collections::BinaryHeap;

use curve25519_dalek::constants::{RISTRETTO_BASEPOINT_COMPRESSED, RISTRETTO_BASEPOINT_POINT};
use curve25519_dalek::ristretto::CompressedRistretto;
pub use curve25519_dalek::ristretto::RistrettoPoint as Ristretto;
pub use curve25519_dalek::scalar::Scalar;
use curve25519_dalek::traits::{Identity, VartimeMultiscalarMul};

use super::{Field, Group};
use crate::math::transcript::Transcript;

/// The encoding of the standard generator.
pub const RISTRETTO_GENERATOR: [u8; 32] = RISTRETTO_BASEPOINT_COMPRESSED.0;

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

    /// Bos and Coster: `a·P + b·Q = (a mod b)·P + b·(Q + ⌊a/b⌋·P)`, always on the two largest factors.
    /// The library's sum would double 256 times and table every point, however short the factors are.
    fn vartime_short_sum(factors: &[u128], points: &[Self]) -> Self {
        let times = |point: Self, factor: u128| {
            let step =
                |sum: Self, bit: u32| if factor >> bit & 1 == 1 { sum + sum + point } else { sum + sum };
            (0..factor.ilog2()).rev().fold(point, step)
        };
        let mut points = points.to_vec();
        let mut heap: BinaryHeap<_> =
            factors.iter().copied().zip(0..points.len()).filter(|term| term.0 != 0).collect();
        while let Some((a, p)) = heap.pop() {
            let Some(&point) = points.get(p) else { break };
            let Some((b, next)) = heap.peek().and_then(|&(b, q)| Some((b, points.get_mut(q)?))) else {
                return times(point, a);
            };
            *next += times(point, a / b);
            heap.extend((a % b != 0).then_some((a % b, p)));
        }
        Group::identity()
    }
}
