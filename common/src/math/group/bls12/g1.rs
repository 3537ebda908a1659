//! Work on public points of the curve that G1 lies in: in the lanes, or else in `blst`.
//!
//! A share may lie outside G1, and whether such parts cancel in a sum depends on the very integers that
//! multiply them. So scalars are split here, once for both back ends, and each then sums exactly.

use alloc::vec::Vec;

use blst::*;

use super::{Field, Fr, G1, Group, output};
use crate::base::parallel;
use crate::math::group::{divide, horner, times};
use crate::math::lanes::bls12 as lanes;
use crate::math::lanes::cpu::{Avx512, ifma};

/// `z² - 1`. The group's order is `λ² + λ + 1`.
pub(super) const LAMBDA: u128 = 0xac45_a401_0001_a402_0000_0000_ffff_ffff;
/// The cube root of one with `(βx, y) = λ·(x, y)` on G1.
const BETA: [u64; 6] = [
    0x8bfd_0000_0000_aaac,
    0x4094_27eb_4f49_fffd,
    0x897d_2965_0fb8_5f9b,
    0xaa0d_857d_8975_9ad4,
    0xec02_4086_63d4_de85,
    0x1a01_11ea_397f_e699,
];

fn unwrapped(points: &[G1]) -> Vec<blst_p1> {
    points.iter().map(|point| point.0).collect()
}

fn wrapped(points: Vec<blst_p1>) -> Vec<G1> {
    points.into_iter().map(G1).collect()
}

/// `a` and `b` with `scalar = a + b·λ`, both of about half the size of `λ` at most.
pub(super) fn split(scalar: &Fr) -> [i128; 2] {
    const HALF: u128 = LAMBDA / 2;
    let bytes = scalar.encode();
    let half = |bytes: Option<&[u8; 16]>| bytes.map_or(0, |bytes| u128::from_le_bytes(*bytes));
    let (b, a) = divide(half(bytes.last_chunk()), half(bytes.first_chunk()), LAMBDA);
    // Neither `(-λ, 1)` nor `(-1, -λ - 1)` changes the scalar.
    let (a, b) = if a > HALF { (a.wrapping_sub(LAMBDA).cast_signed(), b + 1) } else { (a.cast_signed(), b) };
    if b > HALF { [a - 1, b.wrapping_sub(LAMBDA + 1).cast_signed()] } else { [a, b.cast_signed()] }
}

/// Gallant, Lambert and Vanstone, "Faster point multiplication on elliptic curves with efficient
/// endomorphisms": `(a + b·λ)·(x, y) = a·(x, y) + b·(βx, y)`. These are the points, with the factors' signs.
fn split_point(point: G1, [a, b]: [i128; 2]) -> [G1; 2] {
    let beta: blst_fp = output!(blst_fp_from_uint64(BETA.as_ptr()));
    let image = G1(blst_p1 { x: output!(blst_fp_mul(&point.0.x, &beta)), ..point.0 });
    [if a < 0 { -point } else { point }, if b < 0 { -image } else { image }]
}

pub(super) fn sum(cpu: Option<Avx512>, scalars: &[Fr], points: &[G1]) -> G1 {
    let terms = scalars.iter().zip(points).flat_map(|(scalar, &point)| {
        let factors = split(scalar);
        factors.map(i128::unsigned_abs).into_iter().zip(split_point(point, factors))
    });
    let (factors, points): (Vec<_>, Vec<_>) = terms.filter(|(factor, _)| *factor != 0).unzip();
    short_sum(cpu, &factors, &points)
}

pub(super) fn short_sums(
    cpu: Option<Avx512>,
    factors: &[u128],
    scale: Option<Fr>,
    lists: &[Vec<G1>],
) -> Vec<G1> {
    // A lane for each list pays from half a vector on.
    let Some(cpu) = cpu.filter(|_| lists.len() >= 4) else {
        let sums = lists.iter().map(|points| short_sum(cpu, factors, points));
        return sums.map(|point| scale.map_or(point, |scale| sum(cpu, &[scale], &[point]))).collect();
    };
    let sums = lanes::sums(cpu, factors, &lists.iter().map(|points| unwrapped(points)).collect::<Vec<_>>());
    let Some(scale) = scale.as_ref().map(split) else { return wrapped(sums) };
    let pairs: Vec<_> = sums.into_iter().map(|point| unwrapped(&split_point(G1(point), scale))).collect();
    wrapped(lanes::sums(cpu, &scale.map(i128::unsigned_abs), &pairs))
}

pub(super) fn short_sum(cpu: Option<Avx512>, factors: &[u128], points: &[G1]) -> G1 {
    if let ([1], [only]) = (factors, points) {
        return *only;
    }
    if let Some(cpu) = cpu {
        return G1(lanes::sum(cpu, factors, &unwrapped(points)));
    }
    let (short_factors, affine) = G1::terms(factors, points);
    // The tables in `blst` must not meet the identity. For one term they reach 16 times the point, and the
    // curve has points of order 11. For more they reach 8 times, and the points of order 3 have `x = 0`.
    if affine.len() == 1 || affine.iter().any(|point| point.x == blst_fp::default()) {
        return factors
            .iter()
            .zip(points)
            .fold(G1::identity(), |sum, (&factor, &point)| sum + times(point, factor));
    }
    G1::short_bucket_sum(&short_factors, &affine)
}

pub(super) fn evaluate(cpu: Option<Avx512>, coefficients: &[G1], x: u16) -> G1 {
    match cpu.filter(|_| x != 0) {
        Some(cpu) => G1(lanes::evaluate(cpu, &unwrapped(coefficients), x.into())),
        None => horner(coefficients, x),
    }
}

pub(super) fn in_subgroup(cpu: Option<Avx512>, points: &[G1]) -> Vec<bool> {
    match cpu {
        Some(cpu) => parallel::map_chunks(points, |points| lanes::in_subgroup(cpu, &unwrapped(points))),
        // SAFETY: the point is a live reference.
        None => parallel::map(points, |point| unsafe { blst_p1_in_g1(&point.0) }),
    }
}

pub(super) fn decompress(cpu: Option<Avx512>, encodings: &[[u8; 48]]) -> Option<Vec<G1>> {
    // One square root is faster in `blst`.
    match cpu.filter(|_| encodings.len() > 1) {
        Some(cpu) => {
            let points = parallel::map_chunks(encodings, |encodings| lanes::decompress(cpu, encodings));
            points.into_iter().map(|point| point.map(G1)).collect()
        }
        None => parallel::map(encodings, |bytes| G1::from_bytes(bytes)).into_iter().collect(),
    }
}

pub(super) fn decompress_on_curve(cpu: Option<Avx512>, encodings: &[[u8; 48]]) -> Option<Vec<G1>> {
    let on_curve = |bytes: &[u8; 48]| {
        let mut affine = blst_p1_affine::default();
        // SAFETY: `bytes` has the length of a compressed point.
        let status = unsafe { blst_p1_uncompress(&mut affine, bytes.as_ptr()) };
        let point = G1(output!(blst_p1_from_affine(&affine)));
        (status == BLST_ERROR::BLST_SUCCESS && !point.is_identity()).then_some(point)
    };
    // The lanes read only points of G1, which is all that honest members send.
    let members = cpu.and_then(|cpu| decompress(Some(cpu), encodings));
    members.or_else(|| parallel::map(encodings, on_curve).into_iter().collect())
}

pub(super) fn prime_part(point: G1) -> G1 {
    /// `1 - z`, which takes every point of the curve into G1 (RFC 9380, section 8.8.1).
    const CLEARING: u128 = 0xd201_0000_0001_0001;
    if point.in_subgroup() { point } else { times(point, CLEARING) * Fr::from_u128(CLEARING).inverse() }
}

pub(super) fn hash(cpu: Option<Avx512>, domain: &[u8], messages: &[&[u8]]) -> Vec<G1> {
    match cpu {
        Some(cpu) => parallel::map_chunks(messages, |messages| wrapped(lanes::hash(cpu, domain, messages))),
        None => parallel::map(messages, |message| {
            let (tag, text) = (domain.as_ptr(), message.as_ptr());
            G1(output!(blst_hash_to_g1(text, message.len(), tag, domain.len(), core::ptr::null(), 0)))
        }),
    }
}

impl G1 {
    /// [`Group::hash`] of each message. The points are [normalised](Self::normalise).
    pub fn hash_each(domain: &[u8], messages: &[&[u8]]) -> Vec<Self> {
        Self::normalise(hash(ifma(), domain, messages))
    }

    /// The same points, in a form whose encoding needs no inversion. This takes one for all of them.
    pub fn normalise(points: Vec<Self>) -> Vec<Self> {
        if points.iter().any(Self::is_identity) {
            return points;
        }
        Self::to_affine(&points).iter().map(|affine| Self(output!(blst_p1_from_affine(affine)))).collect()
    }

    /// Whether this point of the curve lies in the prime-order subgroup.
    pub fn in_subgroup(&self) -> bool {
        Self::each_in_subgroup(&[*self]) == [true]
    }

    /// The same for each point. Eight of them may take as long as three alone.
    pub fn each_in_subgroup(points: &[Self]) -> Vec<bool> {
        in_subgroup(ifma(), points)
    }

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
