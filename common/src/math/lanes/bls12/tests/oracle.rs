//! What `blst` answers, one element at a time, and checks that the lanes answer the same.
//!
//! The fuzz target `bls12` includes this file too.

use alloc::vec;
use alloc::vec::Vec;

use blst::*;

use super::{Ifma, bls12, output};

/// The primes of the cofactor. Their product is `1 - z`, which clears it.
pub const SMALL_ORDERS: [u64; 5] = [3, 11, 10_177, 859_267, 52_437_899];
const Z: u128 = 0xd201_0000_0001_0000;

pub fn add(a: &blst_p1, b: &blst_p1) -> blst_p1 {
    output!(blst_p1_add_or_double(a, b))
}

pub fn negate(point: &blst_p1) -> blst_p1 {
    blst_p1 { y: output!(blst_fp_cneg(&point.y, true)), ..*point }
}

/// By doubling and adding, which assumes nothing about the point's order.
pub fn times(point: &blst_p1, factor: u128) -> blst_p1 {
    (0..128 - factor.leading_zeros()).rev().fold(blst_p1::default(), |sum, bit| {
        let twice = add(&sum, &sum);
        if factor >> bit & 1 == 1 { add(&twice, point) } else { twice }
    })
}

pub fn compress(point: &blst_p1) -> [u8; 48] {
    let mut bytes = [0; 48];
    // SAFETY: `bytes` has the length of a compressed point.
    unsafe { blst_p1_compress(bytes.as_mut_ptr(), point) };
    bytes
}

fn uncompress(bytes: &[u8; 48]) -> Option<blst_p1> {
    let mut affine = blst_p1_affine::default();
    // SAFETY: `bytes` has the length of a compressed point.
    let status = unsafe { blst_p1_uncompress(&mut affine, bytes.as_ptr()) };
    (status == BLST_ERROR::BLST_SUCCESS).then(|| output!(blst_p1_from_affine(&affine)))
}

/// A point of the whole curve, which almost never lies in G1.
pub fn on_curve(seed: [u8; 48]) -> blst_p1 {
    let candidates = (0..=255).map(|last| {
        let mut bytes = seed;
        (bytes[0], bytes[47]) = (0x80 | bytes[0] & 0x2f, bytes[47] ^ last);
        bytes
    });
    candidates.filter_map(|bytes| uncompress(&bytes)).next().unwrap()
}

pub fn in_group(seed: [u8; 48]) -> blst_p1 {
    times(&on_curve(seed), Z + 1)
}

/// A point whose order divides `order`, one of [`SMALL_ORDERS`].
pub fn of_order(order: u64, seed: [u8; 48]) -> blst_p1 {
    // `r = z²(z² - 1) + 1`.
    let point = times(&on_curve(seed), (Z + 1) / u128::from(order));
    add(&times(&times(&point, Z * Z), Z * Z - 1), &point)
}

fn is_member(point: &blst_p1) -> bool {
    // SAFETY: the point is a live reference.
    unsafe { blst_p1_in_g1(point) }
}

fn is_identity(point: &blst_p1) -> bool {
    point.z == blst_fp::default()
}

fn sum(factors: &[u128], points: &[blst_p1]) -> blst_p1 {
    let terms = factors.iter().zip(points);
    terms.fold(blst_p1::default(), |sum, (&factor, point)| add(&sum, &times(point, factor)))
}

pub fn check_sum<C: Ifma>(cpu: C, factors: &[u128], points: &[blst_p1]) {
    let expected = sum(factors, points);
    assert_eq!(compress(&bls12::sum(cpu, factors, points)), compress(&expected), "{factors:?}");
}

pub fn check_sums<C: Ifma>(cpu: C, factors: &[u128], lists: &[Vec<blst_p1>]) {
    let expected: Vec<_> = lists.iter().map(|points| compress(&sum(factors, points))).collect();
    assert_eq!(
        bls12::sums(cpu, factors, lists).iter().map(compress).collect::<Vec<_>>(),
        expected,
        "{factors:?}"
    );
}

pub fn check_hashes<C: Ifma>(cpu: C, tag: &[u8], messages: &[&[u8]]) {
    let expected = messages.iter().map(|message| {
        output!(blst_hash_to_g1(message.as_ptr(), message.len(), tag.as_ptr(), tag.len(), [].as_ptr(), 0))
    });
    assert_eq!(bls12::hash(cpu, tag, messages), expected.collect::<Vec<blst_p1>>());
}

pub fn check_evaluation<C: Ifma>(cpu: C, coefficients: &[blst_p1], x: u64) {
    let step = |sum, next| add(&times(&sum, x.into()), next);
    let expected = coefficients.iter().rev().fold(blst_p1::default(), step);
    assert_eq!(compress(&bls12::evaluate(cpu, coefficients, x)), compress(&expected), "{x}");
}

pub fn check_membership<C: Ifma>(cpu: C, points: &[blst_p1]) -> Vec<bool> {
    let verdicts = bls12::in_subgroup(cpu, points);
    assert_eq!(verdicts, points.iter().map(is_member).collect::<Vec<_>>());
    verdicts
}

pub fn check_decompression<C: Ifma>(cpu: C, encodings: &[[u8; 48]]) -> Vec<bool> {
    let points = bls12::decompress(cpu, encodings);
    let expected =
        encodings.iter().map(|bytes| uncompress(bytes).filter(|p| !is_identity(p) && is_member(p)));
    assert_eq!(points, expected.collect::<Vec<_>>());
    points.iter().map(Option::is_some).collect()
}

/// `logarithm·g₂`, and its lines.
pub fn key<C: Ifma>(cpu: C, logarithm: u128) -> (blst_p2_affine, bls12::Lines) {
    let point: blst_p2 = output!(blst_p2_mult(blst_p2_generator(), logarithm.to_le_bytes().as_ptr(), 128));
    let (affine, mut lines) = (output!(blst_p2_to_affine(&point)), vec![blst_fp6::default(); 68]);
    // SAFETY: `lines` has room for the 68 lines that this writes.
    unsafe { blst_precompute_lines(lines.as_mut_ptr(), &affine) };
    (affine, bls12::Lines::new(cpu, &lines))
}

/// Each term is a point of the curve, and the logarithm of a key. Those with an identity are left out.
pub fn check_pairing<C: Ifma>(cpu: C, terms: &[(blst_p1, u128)]) -> bool {
    let terms = terms.iter().filter(|(point, logarithm)| !is_identity(point) && *logarithm != 0);
    let terms: Vec<_> = terms.map(|&(point, logarithm)| (point, key(cpu, logarithm))).collect();
    let loops =
        terms.iter().map(|(point, key)| blst_fp12::miller_loop(&key.0, &output!(blst_p1_to_affine(point))));
    let expected = loops.fold(blst_fp12::default(), |product, next| product * next).final_exp();
    let verdict =
        bls12::product_is_one(cpu, &terms.iter().map(|(point, key)| (*point, &key.1)).collect::<Vec<_>>());
    assert_eq!(verdict, expected == blst_fp12::default());
    verdict
}
