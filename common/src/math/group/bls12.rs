//! BLS12-381, from `blst`, whose group arithmetic is offered only as C functions.
//!
//! Each of those reads and writes only through the pointers that it is given, and accepts any bit
//! pattern there without undefined behaviour.
#![allow(unsafe_code)]

use alloc::vec;
use alloc::vec::Vec;
use core::ops::{Add, Mul, Neg, Sub};
use core::ptr;

use blst::*;
use ctutils::CtEq;
use zeroize::{DefaultIsZeroes, Zeroizing};

use super::{Field, Group, divide};

/// Calls a `blst` function that writes its result through its first argument.
macro_rules! output {
    ($function:ident($($argument:expr),*)) => {{
        let mut out = Default::default();
        // SAFETY: `out` and each argument is a live reference of the type that the binding names,
        // or a buffer of at least the length passed with it.
        unsafe { $function(&mut out, $($argument),*) };
        out
    }};
}
pub(super) use output;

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
    ($(#[$doc:meta])* $name:ident($point:ty, $affine:ty), $len:literal, $sum:ident,
     $add:ident, $double:ident, $mult:ident, $cneg:ident, $equal:ident, $is_inf:ident, $generator:ident,
     $hash:ident, $compress:ident, $uncompress:ident, $from_affine:ident, $in_group:ident,
     $to_affine:ident, $scratch:ident, $pippenger:ident) => {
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

            /// Whether this point of the curve lies in the prime-order subgroup.
            pub fn in_subgroup(&self) -> bool {
                // SAFETY: the point is a live reference.
                unsafe { $in_group(&self.0) }
            }

            /// Normalises points, with one inversion. None may be the identity.
            pub(super) fn to_affine(points: &[Self]) -> Vec<$affine> {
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

            fn short_sum(factors: &[u128], points: &[$affine]) -> Self {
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

            fn hash(domain: &[u8], message: &[u8]) -> Self {
                Self(output!($hash(message.as_ptr(), message.len(), domain.as_ptr(), domain.len(), ptr::null(), 0)))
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

            fn vartime_sum(scalars: &[Fr], points: &[Self]) -> Self {
                let (scalars, points) = Self::terms(scalars, points);
                $sum(&scalars, points)
            }

            fn vartime_short_sum(factors: &[u128], points: &[Self]) -> Self {
                if let ([1], [only]) = (factors, points) {
                    return *only;
                }
                let (factors, points) = Self::terms(factors, points);
                Self::short_sum(&factors, &points)
            }
        }
    };
}

group! {
    /// The group of signatures. Only [`G1::from_uncompressed`] yields points outside the subgroup.
    G1(blst_p1, blst_p1_affine), 48, g1_sum,
    blst_p1_add_or_double, blst_p1_double, blst_p1_mult, blst_p1_cneg, blst_p1_is_equal, blst_p1_is_inf,
    blst_p1_generator, blst_hash_to_g1, blst_p1_compress, blst_p1_uncompress, blst_p1_from_affine,
    blst_p1_in_g1, blst_p1s_to_affine, blst_p1s_mult_pippenger_scratch_sizeof, blst_p1s_mult_pippenger
}

group! {
    /// The group of public keys.
    G2(blst_p2, blst_p2_affine), 96, g2_sum,
    blst_p2_add_or_double, blst_p2_double, blst_p2_mult, blst_p2_cneg, blst_p2_is_equal, blst_p2_is_inf,
    blst_p2_generator, blst_hash_to_g2, blst_p2_compress, blst_p2_uncompress, blst_p2_from_affine,
    blst_p2_in_g2, blst_p2s_to_affine, blst_p2s_mult_pippenger_scratch_sizeof, blst_p2s_mult_pippenger
}

fn g2_sum(scalars: &[Fr], points: Vec<blst_p2_affine>) -> G2 {
    let bytes: Vec<u8> = scalars.iter().flat_map(Fr::encode).collect();
    G2::bucket_sum(&points, &bytes, 255)
}

/// Gallant-Lambert-Vanstone: on the subgroup, `(x, y) ↦ (βx, y)` multiplies by `λ = z² - 1`, so
/// `k·P = (k mod λ)·P + (k div λ)·(βx, y)`, and both factors fit 128 bits.
fn g1_sum(scalars: &[Fr], points: Vec<blst_p1_affine>) -> G1 {
    const LAMBDA: u128 = 0xac45_a401_0001_a402_0000_0000_ffff_ffff;
    const BETA: [u64; 6] = [
        0x8bfd_0000_0000_aaac,
        0x4094_27eb_4f49_fffd,
        0x897d_2965_0fb8_5f9b,
        0xaa0d_857d_8975_9ad4,
        0xec02_4086_63d4_de85,
        0x1a01_11ea_397f_e699,
    ];
    let beta: blst_fp = output!(blst_fp_from_uint64(BETA.as_ptr()));
    let mut factors = Vec::with_capacity(2 * points.len());
    let mut bases = Vec::with_capacity(2 * points.len());
    for (scalar, point) in scalars.iter().zip(points) {
        let bytes = scalar.encode();
        let half = |bytes: Option<&[u8; 16]>| bytes.map_or(0, |bytes| u128::from_le_bytes(*bytes));
        let (quotient, remainder) = divide(half(bytes.last_chunk()), half(bytes.first_chunk()), LAMBDA);
        factors.push(remainder);
        bases.push(point);
        if quotient != 0 {
            factors.push(quotient);
            bases.push(blst_p1_affine { x: output!(blst_fp_mul(&point.x, &beta)), y: point.y });
        }
    }
    G1::short_sum(&factors, &bases)
}

impl G1 {
    /// Both coordinates. Shares travel so, which spares each receiver a square root.
    pub fn to_uncompressed(&self) -> [u8; 96] {
        let mut out = [0; 96];
        // SAFETY: `out` has the length of an uncompressed point.
        unsafe { blst_p1_serialize(out.as_mut_ptr(), &self.0) };
        out
    }

    /// Reads a point of the curve other than the identity. It may lie outside the subgroup.
    pub fn from_uncompressed(bytes: &[u8]) -> Option<Self> {
        let bytes: &[u8; 96] = bytes.try_into().ok()?;
        // The top three bits would mark a compressed point or the identity.
        if bytes[0] & 0xe0 != 0 {
            return None;
        }
        let mut affine = blst_p1_affine::default();
        // SAFETY: `bytes` has the length of an uncompressed point.
        let status = unsafe { blst_p1_deserialize(&mut affine, bytes.as_ptr()) };
        let point = Self(output!(blst_p1_from_affine(&affine)));
        (status == BLST_ERROR::BLST_SUCCESS && !point.is_identity()).then_some(point)
    }
}
