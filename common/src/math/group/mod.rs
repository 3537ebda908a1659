//! The prime-order groups that the schemes compute in, behind one pair of traits.

mod bls12;
#[cfg(feature = "signing")]
mod edwards;
mod ristretto;
#[cfg(feature = "signing")]
mod weierstrass;

use alloc::vec::Vec;
use core::fmt::Debug;
use core::ops::{Add, Mul, Neg, Sub};

use zeroize::Zeroize;

pub use bls12::{CachedLines, Fr, G1, G2, Lines, pairs_in_g2, pairs_with};
#[cfg(feature = "signing")]
pub use edwards::Edwards;
pub use ristretto::{FixedBase, RISTRETTO_GENERATOR, Ristretto, Scalar};
#[cfg(feature = "signing")]
pub use weierstrass::{P256, Secp256k1, Weierstrass, big_endian, from_big_endian};

/// Gives a wrapper of another crate's points the operators of a [`Group`].
#[cfg(feature = "signing")]
macro_rules! operators {
    ($group:ident, $scalar:ty) => {
        impl core::ops::Add for $group {
            type Output = Self;

            fn add(self, other: Self) -> Self {
                Self(self.0 + other.0)
            }
        }

        impl core::ops::Sub for $group {
            type Output = Self;

            fn sub(self, other: Self) -> Self {
                Self(self.0 - other.0)
            }
        }

        impl core::ops::Neg for $group {
            type Output = Self;

            fn neg(self) -> Self {
                Self(-self.0)
            }
        }

        impl core::ops::Mul<$scalar> for $group {
            type Output = Self;

            fn mul(self, scalar: $scalar) -> Self {
                Self(self.0 * scalar)
            }
        }
    };
}
#[cfg(feature = "signing")]
use operators;

/// The scalars of a group. All operations take constant time.
pub trait Field:
    Copy
    + Eq
    + Send
    + Sync
    + Zeroize
    + 'static
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Neg<Output = Self>
{
    /// A small number.
    fn from_u128(value: u128) -> Self;
    /// Reduces 64 uniform bytes to a uniform scalar.
    fn from_wide(bytes: &[u8; 64]) -> Self;
    /// Reads the canonical little-endian encoding, and no other.
    fn decode(bytes: &[u8; 32]) -> Option<Self>;
    /// The canonical little-endian encoding.
    fn encode(&self) -> [u8; 32];
    /// The inverse, or zero for zero.
    fn inverse(&self) -> Self;
}

/// A group, written additively. `*` and `mul_base` take constant time.
pub trait Group:
    Copy
    + Eq
    + Debug
    + Send
    + Sync
    + 'static
    + Add<Output = Self>
    + Sub<Output = Self>
    + Neg<Output = Self>
    + Mul<Self::Scalar, Output = Self>
{
    /// Its scalars.
    type Scalar: Field;
    /// A compressed point: an array of [`Self::LEN`] bytes.
    type Bytes: AsRef<[u8]> + Copy + Eq + Debug + Send + Sync;
    /// The length of a compressed point.
    const LEN: usize;

    /// The neutral element.
    fn identity() -> Self;
    /// The standard generator.
    fn generator() -> Self;
    /// The standard generator times `scalar`.
    fn mul_base(scalar: &Self::Scalar) -> Self;
    /// A point whose logarithm nobody knows. Except in ristretto255, `domain` is RFC 9380's tag.
    fn hash(domain: &[u8], message: &[u8]) -> Self;
    /// `Σ coefficients[k]·xᵏ`.
    fn vartime_evaluate(coefficients: &[Self], x: u16) -> Self {
        horner(coefficients, x)
    }
    /// Twice the point.
    fn double(&self) -> Self;
    /// The compressed encoding.
    fn to_bytes(&self) -> Self::Bytes;
    /// Reads the canonical encoding of an element of the prime-order group other than the identity.
    fn from_bytes(bytes: &[u8]) -> Option<Self>;
    /// The same, but also reads the identity. That is the verification key of a share that is zero, which
    /// a faulty dealer can arrange for itself. It is never a public key, a base or a result.
    fn from_bytes_or_identity(bytes: &[u8]) -> Option<Self> {
        Self::from_bytes(bytes)
            .or_else(|| (bytes == Self::identity().to_bytes().as_ref()).then(Self::identity))
    }
    /// [`Group::from_bytes`] of points that lie back to back. `None` if any fails, or bytes are left over.
    fn from_bytes_all(bytes: &[u8]) -> Option<Vec<Self>> {
        bytes.chunks(Self::LEN).map(Self::from_bytes).collect()
    }
    /// The same, but where the test for the prime-order group is slow, it may read other points of the curve. Only
    /// sums may be made of them, and only a sum's [prime part](Group::vartime_prime_part) means anything.
    fn curve_points_from_bytes(bytes: &[u8]) -> Option<Vec<Self>> {
        Self::from_bytes_all(bytes)
    }
    /// The `P` of the prime-order group with `self = P + T`, for a `T` whose order divides the cofactor.
    /// The part of a sum is the sum of the parts.
    fn vartime_prime_part(self) -> Self {
        self
    }
    /// `Σ scalars[i]·points[i]`, over as many terms as the shorter slice has.
    fn vartime_sum(scalars: &[Self::Scalar], points: &[Self]) -> Self;
    /// The same for machine integers, in time that falls with their length.
    fn vartime_short_sum(factors: &[u128], points: &[Self]) -> Self {
        Self::vartime_sum(&factors.iter().copied().map(Field::from_u128).collect::<Vec<_>>(), points)
    }
    /// Such a sum of each list with the same factors, times `scale`.
    fn vartime_short_sums(factors: &[u128], scale: Option<Self::Scalar>, lists: &[Vec<Self>]) -> Vec<Self> {
        short_sums_in_turn(factors, scale, lists)
    }
}

fn short_sums_in_turn<G: Group>(factors: &[u128], scale: Option<G::Scalar>, lists: &[Vec<G>]) -> Vec<G> {
    let sums = lists.iter().map(|points| G::vartime_short_sum(factors, points));
    sums.map(|sum| scale.map_or(sum, |scale| G::vartime_sum(&[scale], &[sum]))).collect()
}

/// By doubling and adding, in variable time.
fn times<G: Group>(point: G, factor: u128) -> G {
    let step = |sum: G, bit| if factor >> bit & 1 == 1 { sum.double() + point } else { sum.double() };
    factor.checked_ilog2().map_or_else(G::identity, |top| (0..top).rev().fold(point, step))
}

/// With so short an `x`, Horner's rule beats any sum over full scalars.
fn horner<G: Group>(coefficients: &[G], x: u16) -> G {
    let from_the_top = coefficients.iter().rev().copied();
    from_the_top.reduce(|sum, next| times(sum, x.into()) + next).unwrap_or_else(G::identity)
}

/// The quotient and remainder of `high·2¹²⁸ + low`, for `high < divisor`, in variable time.
pub(crate) fn divide(high: u128, low: u128, divisor: u128) -> (u128, u128) {
    let (mut quotient, mut remainder) = (low, high);
    for _ in 0..128 {
        let carry = remainder >> 127 == 1;
        remainder = remainder << 1 | quotient >> 127;
        let fits = carry || remainder >= divisor;
        remainder = remainder.wrapping_sub(if fits { divisor } else { 0 });
        quotient = quotient << 1 | u128::from(fits);
    }
    (quotient, remainder)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::lanes::curve25519::with_every_backend;
    use crate::math::transcript::Transcript;

    fn sums_agree_with_single_products<G: Group>() {
        let mut stream = Transcript::new("test").stream();
        for count in [0, 1, 2, 5, 33, 140] {
            let mut points: Vec<G> = (0..count).map(|_| G::mul_base(&stream.scalar())).collect();
            let mut scalars: Vec<G::Scalar> = (0..count).map(|_| stream.scalar()).collect();
            if count >= 5 {
                (points[1], points[3]) = (G::identity(), points[2]);
                (scalars[0], scalars[4]) = (Field::from_u128(0), -G::Scalar::from_u128(1));
            }
            let slowly = |scalars: &[G::Scalar]| {
                points.iter().zip(scalars).fold(G::identity(), |sum, (p, s)| sum + *p * *s)
            };
            assert_eq!(G::vartime_sum(&scalars, &points), slowly(&scalars));
            for shift in [0, 60, 120, 127] {
                let factors: Vec<u128> =
                    (0..count).map(|_| u128::from_le_bytes(*stream.array()) >> shift).collect();
                let scalars: Vec<_> = factors.iter().map(|&f| G::Scalar::from_u128(f)).collect();
                assert_eq!(G::vartime_short_sum(&factors, &points), slowly(&scalars));
            }
        }
    }

    fn encodings_are_strict<G: Group>() {
        let point = G::hash(b"test", b"point");
        let bytes = point.to_bytes();
        assert_eq!(G::from_bytes(bytes.as_ref()), Some(point));
        assert_eq!(G::from_bytes(G::identity().to_bytes().as_ref()), None);
        for point in [point, G::identity()] {
            assert_eq!(G::from_bytes_or_identity(point.to_bytes().as_ref()), Some(point));
            assert_eq!(G::from_bytes_or_identity(&[point.to_bytes().as_ref(), &[0]].concat()), None);
        }
        assert_eq!(G::from_bytes(&[bytes.as_ref(), &[0]].concat()), None);
        assert!(G::Scalar::decode(&[0xff; 32]).is_none());
        let scalar: G::Scalar = Transcript::new("test").scalar();
        assert!(G::Scalar::decode(&scalar.encode()) == Some(scalar));
        assert_eq!(point * scalar * scalar.inverse(), point);
        assert_eq!(point.double() - point, point);
    }

    #[test]
    fn every_group_sums_correctly() {
        with_every_backend(sums_agree_with_single_products::<Ristretto>);
        sums_agree_with_single_products::<G1>();
        sums_agree_with_single_products::<G2>();
    }

    #[test]
    fn every_group_refuses_the_identity_and_stray_bytes() {
        with_every_backend(encodings_are_strict::<Ristretto>);
        encodings_are_strict::<G1>();
        encodings_are_strict::<G2>();
    }

    #[test]
    #[cfg(feature = "signing")]
    fn the_groups_of_the_interactive_schemes_do_both() {
        sums_agree_with_single_products::<Edwards>();
        sums_agree_with_single_products::<Secp256k1>();
        sums_agree_with_single_products::<P256>();
        encodings_are_strict::<Edwards>();
        encodings_are_strict::<Secp256k1>();
        encodings_are_strict::<P256>();
    }

    #[test]
    fn a_pairing_tells_a_signature_from_its_neighbour() {
        let secret: Fr = Transcript::new("test").scalar();
        let (hash, key) = (G1::hash(b"test", b"message"), Lines::new(&G2::mul_base(&secret)));
        assert!(pairs_with(&(hash * secret), &[(hash, &key)]));
        assert!(!pairs_with(&(hash * secret + hash), &[(hash, &key)]));
        assert!(!pairs_with(&G1::identity(), &[(hash, &key)]));
    }
}
