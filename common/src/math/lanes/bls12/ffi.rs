//! The few steps that `blst` takes for the lanes, one element at a time. Inversions are most of them.
#![allow(unsafe_code)]

use alloc::vec::Vec;

use blst::*;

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
pub(crate) use output;

pub fn product(a: &blst_fp2, b: &blst_fp2) -> blst_fp2 {
    output!(blst_fp2_mul(a, b))
}

pub fn times_xi(blst_fp2 { fp: [re, im] }: &blst_fp2) -> blst_fp2 {
    blst_fp2 { fp: [output!(blst_fp_sub(re, im)), output!(blst_fp_add(re, im))] }
}

pub fn inverse(element: &blst_fp12) -> blst_fp12 {
    output!(blst_fp12_inverse(element))
}

pub fn frobenius(element: &blst_fp12) -> blst_fp12 {
    output!(blst_fp12_frobenius_map(element, 1))
}

/// Montgomery's trick: one inversion for all. None may be zero.
pub fn invert_all(elements: &mut [blst_fp2]) {
    let mut running = blst_fp12::default().fp6[0].fp2[0];
    let mut before = Vec::with_capacity(elements.len());
    for element in &*elements {
        before.push(running);
        running = product(&running, element);
    }
    running = output!(blst_fp2_inverse(&running));
    for (element, before) in elements.iter_mut().zip(before).rev() {
        (*element, running) = (product(&running, &before), product(&running, element));
    }
}

/// `1/2y` and `-x/y` for each point, none of which is the identity. `blst` has `x = X/Z²` and `y = Y/Z³`.
pub fn line_scales<'a>(points: impl Iterator<Item = &'a blst_p1> + Clone) -> Vec<[blst_fp; 2]> {
    let twice_y =
        |point: &blst_p1| blst_fp2 { fp: [output!(blst_fp_add(&point.y, &point.y)), blst_fp::default()] };
    let mut inverses: Vec<_> = points.clone().map(twice_y).collect();
    invert_all(&mut inverses);
    let times = |a: &blst_fp, b: &blst_fp| -> blst_fp { output!(blst_fp_mul(a, b)) };
    let scales = points.zip(inverses).map(|(blst_p1 { x, z, .. }, blst_fp2 { fp: [inverse, _] })| {
        let (z_over_2y, twice_x): (_, blst_fp) = (times(z, &inverse), output!(blst_fp_add(x, x)));
        [times(&z_over_2y, &times(z, z)), output!(blst_fp_cneg(&times(&z_over_2y, &twice_x), true))]
    });
    scales.collect()
}

/// The abscissa in a compressed point, modulo `p`. [`with_encoding`] checks the encoding.
pub fn abscissa(bytes: &[u8; 48]) -> blst_fp {
    let mut number = *bytes;
    number[0] &= 0x1f;
    output!(blst_fp_from_bendian(number.as_ptr()))
}

/// Whichever of `(x, y)` and `(x, -y)` has the compressed encoding `bytes`.
pub fn with_encoding(x: blst_fp, y: blst_fp, bytes: &[u8; 48]) -> Option<blst_p1> {
    const SIGN: u8 = 0x20;
    let mut encoded = [0; 48];
    // SAFETY: `encoded` has the length of a compressed point, and the point is a live reference.
    unsafe { blst_p1_affine_compress(encoded.as_mut_ptr(), &blst_p1_affine { x, y }) };
    let flip = (encoded[0] ^ bytes[0]) & SIGN;
    encoded[0] ^= flip;
    let point = blst_p1_affine { x, y: output!(blst_fp_cneg(&y, flip != 0)) };
    (encoded == *bytes).then(|| output!(blst_p1_from_affine(&point)))
}

/// Two elements of Fp (RFC 9380, section 5.2).
pub fn hash_to_field(domain: &[u8], message: &[u8]) -> [blst_fp; 2] {
    let mut halves = [[0u8; 64]; 2];
    let out = halves.as_flattened_mut();
    // SAFETY: each buffer has the length that is passed with it.
    unsafe {
        blst_expand_message_xmd(
            out.as_mut_ptr(),
            out.len(),
            message.as_ptr(),
            message.len(),
            domain.as_ptr(),
            domain.len(),
        );
    }
    halves.map(|bytes| output!(blst_fp_from_be_bytes(bytes.as_ptr(), bytes.len())))
}
