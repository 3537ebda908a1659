//! BLS12-381, from `blst`, whose group arithmetic is offered only as C functions.
//!
//! Each of those reads and writes only through the pointers that it is given, and accepts any bit
//! pattern there without undefined behaviour.
#![allow(unsafe_code)]

mod g1;
mod g2;
mod pairing;
#[cfg(test)]
mod tests;

use alloc::vec;
use alloc::vec::Vec;
use core::ops::{Add, Mul, Neg, Sub};
use core::ptr;

use blst::*;
use ctutils::CtEq;
use zeroize::{DefaultIsZeroes, Zeroizing};

pub use pairing::{CachedLines, Lines, pairs_in_g2, pairs_with};

use super::{Field, Group};
use crate::math::lanes::bls12::ffi::output;
use crate::math::lanes::cpu::ifma;

/// A scalar of [`G1`] and [`G2`].
#[derive(Clone, Copy, Default)]
pub struct Fr(blst_fr);

impl DefaultIsZeroes for Fr {}

impl PartialEq for Fr {
    fn eq(&self, other: &Self) -> bool {
        self.0.l.ct_eq(&other.0.l).to_bool()
    }
}

impl Eq for Fr {}

macro_rules! operator {
    ($type:ty, $trait:ident, $method:ident, $function:ident) => {
        impl $trait for $type {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(output!($function(&self.0, &other.0)))
            }
        }
    };
}

operator!(Fr, Add, add, blst_fr_add);
operator!(Fr, Sub, sub, blst_fr_sub);
operator!(Fr, Mul, mul, blst_fr_mul);

impl Neg for Fr {
    type Output = Self;

    fn neg(self) -> Self {
        Self(output!(blst_fr_cneg(&self.0, true)))
    }
}

impl Field for Fr {
    fn from_u128(value: u128) -> Self {
        let limbs = [value as u64, (value >> 64) as u64, 0, 0];
        Self(output!(blst_fr_from_uint64(limbs.as_ptr())))
    }

    fn from_wide(bytes: &[u8; 64]) -> Self {
        let scalar: blst_scalar = output!(blst_scalar_from_le_bytes(bytes.as_ptr(), bytes.len()));
        Self(output!(blst_fr_from_scalar(&scalar)))
    }

    fn decode(bytes: &[u8; 32]) -> Option<Self> {
        let scalar = blst_scalar { b: *bytes };
        // SAFETY: `scalar` is a live reference.
        let canonical = unsafe { blst_scalar_fr_check(&scalar) };
        canonical.then(|| Self(output!(blst_fr_from_scalar(&scalar))))
    }

    fn encode(&self) -> [u8; 32] {
        let scalar: blst_scalar = output!(blst_scalar_from_fr(&self.0));
        scalar.b
    }

    fn inverse(&self) -> Self {
        Self(output!(blst_fr_inverse(&self.0)))
    }
}

macro_rules! group {
    ($(#[$doc:meta])* $name:ident($point:ty, $affine:ty), $len:literal,
     $add:ident, $double:ident, $mult:ident, $cneg:ident, $equal:ident, $is_inf:ident, $generator:ident,
     $compress:ident, $uncompress:ident, $from_affine:ident,
     $to_affine:ident, $scratch:ident, $pippenger:ident; $($own:item)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        #[repr(transparent)]
        pub struct $name($point);

        operator!($name, Add, add, $add);

        impl Neg for $name {
            type Output = Self;

            fn neg(mut self) -> Self {
                // SAFETY: the point is a live reference.
                unsafe { $cneg(&mut self.0, true) };
                self
            }
        }

        impl Sub for $name {
            type Output = Self;

            fn sub(self, other: Self) -> Self {
                self.add(-other)
            }
        }

        impl Mul<Fr> for $name {
            type Output = Self;

            fn mul(self, scalar: Fr) -> Self {
                let bytes = Zeroizing::new(scalar.encode());
                Self(output!($mult(&self.0, bytes.as_ptr(), 255)))
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                // SAFETY: both points are live references.
                unsafe { $equal(&self.0, &other.0) }
            }
        }

        impl Eq for $name {}

        impl $name {
            /// Whether this is the identity.
            pub fn is_identity(&self) -> bool {
                // SAFETY: the point is a live reference.
                unsafe { $is_inf(&self.0) }
            }

            /// Normalises points, with one inversion. None may be the identity.
            fn to_affine(points: &[Self]) -> Vec<$affine> {
                let mut out = vec![<$affine>::default(); points.len()];
                // A null second pointer tells `blst` that the first leads to an array.
                let input = [points.as_ptr().cast::<$point>(), ptr::null()];
                if !points.is_empty() {
                    // SAFETY: both arrays hold `points.len()` points, and `Self` is transparent.
                    unsafe { $to_affine(out.as_mut_ptr(), input.as_ptr(), points.len()) };
                }
                out
            }

            /// Pippenger's sum, for little-endian scalars below `2^bits` that lie back to back.
            fn bucket_sum(points: &[$affine], scalars: &[u8], bits: usize) -> Self {
                if points.is_empty() || bits == 0 || scalars.len() != points.len() * bits.div_ceil(8) {
                    return Self::identity();
                }
                // SAFETY: this only computes a size.
                let mut scratch = vec![0; unsafe { $scratch(points.len()) }.div_ceil(size_of::<limb_t>())];
                let count = points.len();
                let (points, scalars) = ([points.as_ptr(), ptr::null()], [scalars.as_ptr(), ptr::null()]);
                Self(output!($pippenger(points.as_ptr(), count, scalars.as_ptr(), bits, scratch.as_mut_ptr())))
            }

            /// Drops the terms whose point is the identity, and normalises the rest.
            fn terms<S: Copy>(scalars: &[S], points: &[Self]) -> (Vec<S>, Vec<$affine>) {
                let terms = scalars.iter().zip(points).filter(|(_, point)| !point.is_identity());
                let (scalars, points): (Vec<S>, Vec<Self>) = terms.unzip();
                (scalars, Self::to_affine(&points))
            }

            fn short_bucket_sum(factors: &[u128], points: &[$affine]) -> Self {
                let bits = 128 - factors.iter().fold(0, |all, factor| all | factor).leading_zeros() as usize;
                let bytes = factors.iter().flat_map(|factor| factor.to_le_bytes().into_iter().take(bits.div_ceil(8)));
                Self::bucket_sum(points, &bytes.collect::<Vec<_>>(), bits)
            }
        }

        impl Group for $name {
            type Scalar = Fr;
            type Bytes = [u8; $len];
            const LEN: usize = $len;

            fn identity() -> Self {
                Self(Default::default())
            }

            fn generator() -> Self {
                // SAFETY: this returns a pointer to a constant.
                Self(unsafe { *$generator() })
            }

            fn mul_base(scalar: &Fr) -> Self {
                Self::generator() * *scalar
            }

            fn double(&self) -> Self {
                Self(output!($double(&self.0)))
            }

            fn to_bytes(&self) -> [u8; $len] {
                let mut out = [0; $len];
                // SAFETY: `out` has the length of a compressed point.
                unsafe { $compress(out.as_mut_ptr(), &self.0) };
                out
            }

            fn from_bytes(bytes: &[u8]) -> Option<Self> {
                let bytes: &[u8; $len] = bytes.try_into().ok()?;
                let mut affine = <$affine>::default();
                // SAFETY: `bytes` has the length of a compressed point.
                let status = unsafe { $uncompress(&mut affine, bytes.as_ptr()) };
                let point = Self(output!($from_affine(&affine)));
                (status == BLST_ERROR::BLST_SUCCESS && !point.is_identity() && point.in_subgroup()).then_some(point)
            }

            $($own)*
        }
    };
}

group! {
    /// The group of short signatures, or short keys. Only [`G1::from_uncompressed`] and
    /// [`Group::curve_points_from_bytes`] yield points outside the subgroup.
    G1(blst_p1, blst_p1_affine), 48,
    blst_p1_add_or_double, blst_p1_double, blst_p1_mult, blst_p1_cneg, blst_p1_is_equal, blst_p1_is_inf,
    blst_p1_generator, blst_p1_compress, blst_p1_uncompress, blst_p1_from_affine,
    blst_p1s_to_affine, blst_p1s_mult_pippenger_scratch_sizeof, blst_p1s_mult_pippenger;

    fn hash(domain: &[u8], message: &[u8]) -> Self {
        Self::hash_each(domain, &[message]).pop().unwrap_or_else(Self::identity)
    }

    fn from_bytes_all(bytes: &[u8]) -> Option<Vec<Self>> {
        let (encodings, []) = bytes.as_chunks() else { return None };
        g1::decompress(ifma(), encodings)
    }

    fn curve_points_from_bytes(bytes: &[u8]) -> Option<Vec<Self>> {
        let (encodings, []) = bytes.as_chunks() else { return None };
        g1::decompress_on_curve(ifma(), encodings)
    }

    fn vartime_prime_part(self) -> Self {
        g1::prime_part(self)
    }

    fn vartime_evaluate(coefficients: &[Self], x: u16) -> Self {
        g1::evaluate(ifma(), coefficients, x)
    }

    fn vartime_sum(scalars: &[Fr], points: &[Self]) -> Self {
        g1::sum(ifma(), scalars, points)
    }

    fn vartime_short_sum(factors: &[u128], points: &[Self]) -> Self {
        g1::short_sum(ifma(), factors, points)
    }

    fn vartime_short_sums(factors: &[u128], scale: Option<Fr>, lists: &[Vec<Self>]) -> Vec<Self> {
        g1::short_sums(ifma(), factors, scale, lists)
    }
}

group! {
    /// The group of long keys, or long signatures. Only [`G2::from_uncompressed`] yields points outside the subgroup.
    G2(blst_p2, blst_p2_affine), 96,
    blst_p2_add_or_double, blst_p2_double, blst_p2_mult, blst_p2_cneg, blst_p2_is_equal, blst_p2_is_inf,
    blst_p2_generator, blst_p2_compress, blst_p2_uncompress, blst_p2_from_affine,
    blst_p2s_to_affine, blst_p2s_mult_pippenger_scratch_sizeof, blst_p2s_mult_pippenger;

    fn hash(domain: &[u8], message: &[u8]) -> Self {
        let (tag, text) = (domain.as_ptr(), message.as_ptr());
        Self(output!(blst_hash_to_g2(text, message.len(), tag, domain.len(), ptr::null(), 0)))
    }

    fn vartime_sum(scalars: &[Fr], points: &[Self]) -> Self {
        g2::sum(scalars, points)
    }

    fn vartime_short_sum(factors: &[u128], points: &[Self]) -> Self {
        if let ([1], [only]) = (factors, points) {
            return *only;
        }
        let (factors, points) = Self::terms(factors, points);
        Self::short_bucket_sum(&factors, &points)
    }
}
