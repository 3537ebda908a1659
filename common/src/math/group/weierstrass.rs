//! secp256k1 and P-256, in the encodings of SEC 1.

use alloc::vec::Vec;

use k256::elliptic_curve::ff::{FromUniformBytes, PrimeField};
use k256::elliptic_curve::group::{self, GroupEncoding};
use k256::elliptic_curve::ops::{LinearCombination, Reduce};
use k256::elliptic_curve::point::AffineCoordinates;
use k256::hash2curve::GroupDigest;

use super::{Field, Group, operators};
use crate::math::curve::SEC1_LEN;

/// A group of prime order on a Weierstrass curve. The first byte of a compressed point is 2 if its `y` is even, and
/// otherwise 3. The identity is all zeros.
pub trait Weierstrass: Group<Bytes = [u8; SEC1_LEN]> {
    /// `x ‖ y`, which takes no square root to read.
    fn coordinates(&self) -> [u8; 64];
    /// Reads the coordinates of a point other than the identity.
    fn from_coordinates(bytes: &[u8; 64]) -> Option<Self>;
    /// A big-endian number, modulo the group's order.
    fn reduce(bytes: &[u8; 32]) -> Self::Scalar;
}

/// A scalar as SEC 1 writes it.
pub fn big_endian<F: Field>(scalar: &F) -> [u8; 32] {
    let mut bytes = scalar.encode();
    bytes.reverse();
    bytes
}

/// Reads a big-endian number below the group's order.
pub fn from_big_endian<F: Field>(bytes: &[u8; 32]) -> Option<F> {
    let mut bytes = zeroize::Zeroizing::new(*bytes);
    bytes.reverse();
    F::decode(&bytes)
}

/// The same code for either curve. A generic type would need a dozen bounds.
macro_rules! weierstrass {
    ($(#[$doc:meta])* $group:ident, $library:ident, $curve:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $group($library::ProjectivePoint);

        operators!($group, $library::Scalar);

        impl Field for $library::Scalar {
            fn from_u128(value: u128) -> Self {
                value.into()
            }

            fn from_wide(bytes: &[u8; 64]) -> Self {
                Self::from_uniform_bytes(bytes)
            }

            fn decode(bytes: &[u8; 32]) -> Option<Self> {
                let mut bytes = zeroize::Zeroizing::new(*bytes);
                bytes.reverse();
                Self::from_repr((*bytes).into()).into()
            }

            fn encode(&self) -> [u8; 32] {
                let mut bytes: [u8; 32] = self.to_bytes().into();
                bytes.reverse();
                bytes
            }

            fn inverse(&self) -> Self {
                self.invert().unwrap_or(Self::ZERO)
            }
        }

        impl Group for $group {
            type Scalar = $library::Scalar;
            type Bytes = [u8; SEC1_LEN];
            const LEN: usize = SEC1_LEN;

            fn identity() -> Self {
                Self($library::ProjectivePoint::IDENTITY)
            }

            fn generator() -> Self {
                Self($library::ProjectivePoint::GENERATOR)
            }

            fn mul_base(scalar: &Self::Scalar) -> Self {
                Self(group::Group::mul_by_generator(scalar))
            }

            /// Only an empty tag makes the hash fail.
            fn hash(domain: &[u8], message: &[u8]) -> Self {
                Self($library::$curve::hash_from_bytes(&[message], &[domain]).unwrap_or_default())
            }

            fn double(&self) -> Self {
                Self(group::Group::double(&self.0))
            }

            fn to_bytes(&self) -> Self::Bytes {
                self.0.to_bytes().into()
            }

            fn from_bytes(bytes: &[u8]) -> Option<Self> {
                let bytes @ [2 | 3, ..] = <[u8; SEC1_LEN]>::try_from(bytes).ok()? else { return None };
                $library::ProjectivePoint::from_bytes(&bytes.into()).into_option().map(Self)
            }

            fn vartime_sum(scalars: &[Self::Scalar], points: &[Self]) -> Self {
                let terms: Vec<_> = points.iter().map(|point| point.0).zip(scalars.iter().copied()).collect();
                if terms.is_empty() {
                    return Self::identity();
                }
                Self($library::ProjectivePoint::lincomb_vartime(terms.as_slice()))
            }
        }

        impl Weierstrass for $group {
            fn coordinates(&self) -> [u8; 64] {
                let point = self.0.to_affine();
                point.x().concat(point.y()).into()
            }

            fn from_coordinates(bytes: &[u8; 64]) -> Option<Self> {
                let (x, y) = (bytes.first_chunk::<32>()?, bytes.last_chunk::<32>()?);
                let point = $library::AffinePoint::from_coordinates(x.into(), y.into()).into_option()?;
                Some(Self(point.into()))
            }

            fn reduce(bytes: &[u8; 32]) -> Self::Scalar {
                Reduce::<$library::FieldBytes>::reduce(bytes.into())
            }
        }
    };
}

weierstrass!(
    /// A point of secp256k1.
    Secp256k1, k256, Secp256k1
);
weierstrass!(
    /// A point of P-256.
    P256, p256, NistP256
);
