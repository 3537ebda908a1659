//! The pairing check, over `blst`'s precomputed lines.
//!
//! `blst` can share the squarings of several Miller loops, or reuse a key's lines, but not both.
//! This loop does both, from `blst`'s own field operations.
#![allow(unsafe_code)]

use alloc::boxed::Box;
use alloc::vec::Vec;

use blst::*;
use spin::Once;

use super::bls12::output;
use super::{G1, G2, Group};

/// The magnitude of the curve's parameter, whose bits drive the Miller loop.
const Z: u64 = 0xd201_0000_0001_0000;
/// One line for each doubling and each addition of that loop.
const STEPS: usize = 68;

/// A point of [`G2`], prepared for any number of pairings.
pub struct Lines(Box<[blst_fp6]>);

impl Lines {
    /// Prepares `point`. The identity gets no lines, and no check passes with it.
    pub fn new(point: &G2) -> Self {
        let mut lines = Vec::new();
        if let (false, [affine]) = (point.is_identity(), G2::to_affine(&[*point]).as_slice()) {
            lines.resize(STEPS, blst_fp6::default());
            // SAFETY: `lines` has room for the 68 lines that this writes.
            unsafe { blst_precompute_lines(lines.as_mut_ptr(), affine) };
        }
        Self(lines.into())
    }
}

/// Whether `e(signature, g₂) = Π e(point, key)`. The points must be known to lie in the subgroup.
/// The identity never passes.
pub fn pairs_with(signature: &G1, terms: &[(G1, &Lines)]) -> bool {
    static GENERATOR: Once<Lines> = Once::new();
    let generator = GENERATOR.call_once(|| Lines::new(&G2::generator()));
    let (points, keys): (Vec<G1>, Vec<&Lines>) =
        terms.iter().copied().chain([(-*signature, generator)]).unzip();
    if points.iter().any(G1::is_identity) || keys.iter().any(|key| key.0.is_empty()) {
        return false;
    }

    // A stored line is evaluated at (x, y) by scaling its last two coefficients by -2x and 2y.
    let mut walks: Vec<_> = G1::to_affine(&points)
        .iter()
        .zip(keys)
        .map(|(point, key)| {
            let twice_x: blst_fp = output!(blst_fp_add(&point.x, &point.x));
            let scales: [blst_fp; 2] =
                [output!(blst_fp_cneg(&twice_x, true)), output!(blst_fp_add(&point.y, &point.y))];
            (key.0.iter(), scales)
        })
        .collect();
    let mut step = |product: &mut blst_fp12| {
        for (lines, scales) in &mut walks {
            let Some(mut line) = lines.next().copied() else { continue };
            for (coefficient, scale) in line.fp2.iter_mut().skip(1).zip(scales.iter()) {
                coefficient.fp = coefficient.fp.map(|part| output!(blst_fp_mul(&part, scale)));
            }
            let product = core::ptr::from_mut(product);
            // SAFETY: all three are live, and `blst` allows the output to be an input.
            unsafe { blst_fp12_mul_by_xy00z0(product, product, &line) };
        }
    };

    // The default is one. The parameter's sign is skipped: it would only invert the product.
    let mut product = blst_fp12::default();
    for bit in (0..63).rev() {
        let square = core::ptr::from_mut(&mut product);
        // SAFETY: it is live, and `blst` allows the output to be the input.
        unsafe { blst_fp12_sqr(square, square) };
        step(&mut product);
        if Z >> bit & 1 == 1 {
            step(&mut product);
        }
    }
    product.final_exp() == blst_fp12::default()
}
