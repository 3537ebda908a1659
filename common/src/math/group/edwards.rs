//! Ed25519's subgroup of prime order, in the encoding of RFC 8032.

use curve25519_dalek::constants::ED25519_BASEPOINT_POINT;
use curve25519_dalek::edwards::{CompressedEdwardsY, EdwardsPoint};
use curve25519_dalek::traits::{Identity, IsIdentity, VartimeMultiscalarMul};

use super::{Group, Scalar, operators};

/// A point of the curve that has no part of small order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edwards(EdwardsPoint);

impl Edwards {
    /// Eight times the encoded point, unless that is the identity.
    ///
    /// Whatever the point, the product has prime order. So a sender who divides its point by eight spares the
    /// readers the check of [`Group::from_bytes`], which takes as long as a multiplication.
    pub fn from_eighth(bytes: &[u8; 32]) -> Option<Self> {
        let point = CompressedEdwardsY(*bytes).decompress()?.mul_by_cofactor();
        (!point.is_identity()).then_some(Self(point))
    }

    /// The encodings of these points, for the price of one inversion.
    pub fn encode_each(points: &[Self]) -> alloc::vec::Vec<[u8; 32]> {
        let points: alloc::vec::Vec<_> = points.iter().map(|point| point.0).collect();
        EdwardsPoint::compress_batch_alloc(&points).into_iter().map(|encoding| encoding.0).collect()
    }
}

operators!(Edwards, Scalar);

impl Group for Edwards {
    type Scalar = Scalar;
    type Bytes = [u8; 32];
    const LEN: usize = 32;

    fn identity() -> Self {
        Self(EdwardsPoint::identity())
    }

    fn generator() -> Self {
        Self(ED25519_BASEPOINT_POINT)
    }

    fn mul_base(scalar: &Scalar) -> Self {
        Self(EdwardsPoint::mul_base(scalar))
    }

    fn hash(domain: &[u8], message: &[u8]) -> Self {
        Self(EdwardsPoint::hash_to_curve::<sha2::Sha512>(&[message], &[domain]))
    }

    fn double(&self) -> Self {
        *self + *self
    }

    fn to_bytes(&self) -> [u8; 32] {
        self.0.compress().0
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let point = CompressedEdwardsY(bytes.try_into().ok()?).decompress_rfc8032()?;
        (!point.is_identity() && point.is_torsion_free()).then_some(Self(point))
    }

    fn vartime_sum(scalars: &[Scalar], points: &[Self]) -> Self {
        let terms = || scalars.iter().zip(points);
        Self(EdwardsPoint::vartime_multiscalar_mul(terms().map(|term| term.0), terms().map(|term| term.1.0)))
    }
}

#[cfg(test)]
mod tests {
    use curve25519_dalek::constants::EIGHT_TORSION;

    use super::*;

    #[test]
    fn no_part_of_small_order_gets_in() {
        let point = Edwards::hash(b"test", b"point");
        for torsion in &EIGHT_TORSION[1..] {
            let mixed = (point.0 + torsion).compress().0;
            assert_eq!(Edwards::from_bytes(&mixed), None);
            assert_eq!(Edwards::from_bytes_or_identity(&torsion.compress().0), None);
            assert_eq!(Edwards::from_eighth(&mixed), Some(point * Scalar::from(8u8)));
            assert_eq!(Edwards::from_eighth(&torsion.compress().0), None);
        }
    }
}
