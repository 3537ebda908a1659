//! The pairing check, over a key's precomputed lines: in the lanes, or else in `blst`.
#![allow(unsafe_code)]

use alloc::vec::Vec;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

use blst::*;
use spin::Once;

use super::{G1, G2, Group, output};
use crate::math::lanes::bls12 as lanes;
use crate::math::lanes::cpu::{Avx512, ifma};

/// One line for each doubling and each addition of the Miller loop.
const STEPS: usize = 68;
/// How many [`CachedLines`] of one process may be filled at a time. They then take about 20 MB.
pub(super) const CACHE_LIMIT: usize = 1024;

/// How many are filled now.
static CACHED: AtomicUsize = AtomicUsize::new(0);

/// A point of [`G2`], prepared for any number of pairings. The form suits the processor's back end.
pub struct Lines(Form);

enum Form {
    Identity,
    Blst(Vec<blst_fp6>),
    Lanes(lanes::Lines),
}

impl Lines {
    /// Prepares `point`. The identity gets no lines, and no check passes with it.
    pub fn new(point: &G2) -> Self {
        Self::for_back_end(ifma(), point)
    }

    pub(super) fn for_back_end(cpu: Option<Avx512>, point: &G2) -> Self {
        if point.is_identity() {
            return Self(Form::Identity);
        }
        let affine = output!(blst_p2_to_affine(&point.0));
        let mut lines = alloc::vec![blst_fp6::default(); STEPS];
        // SAFETY: `lines` has room for the 68 lines that this writes.
        unsafe { blst_precompute_lines(lines.as_mut_ptr(), &affine) };
        Self(match cpu {
            Some(cpu) => Form::Lanes(lanes::Lines::new(cpu, &lines)),
            None => Form::Blst(lines),
        })
    }
}

/// Keeps the lines of one point from their first use on, while the process has room for them.
#[derive(Default)]
pub struct CachedLines(Once<Lines>);

impl CachedLines {
    /// Gives `work` the lines of `point`, which must be the same in each call.
    pub fn with<R>(&self, point: &G2, work: impl FnOnce(&Lines) -> R) -> R {
        let fill = || {
            let room =
                CACHED.try_update(Relaxed, Relaxed, |count| (count < CACHE_LIMIT).then_some(count + 1));
            room.map(|_| Lines::new(point))
        };
        match self.0.try_call_once(fill) {
            Ok(lines) => work(lines),
            Err(_) => work(&Lines::new(point)),
        }
    }

    #[cfg(test)]
    pub(super) fn is_filled(&self) -> bool {
        self.0.is_completed()
    }
}

impl Drop for CachedLines {
    fn drop(&mut self) {
        if self.0.is_completed() {
            CACHED.fetch_sub(1, Relaxed);
        }
    }
}

/// Whether `e(signature, g₂) = Π e(point, key)`. The identity never passes.
///
/// A pairing does not see a part of a point outside the subgroup, so that needs a check of its own.
pub fn pairs_with(signature: &G1, terms: &[(G1, &Lines)]) -> bool {
    static GENERATOR: Once<Lines> = Once::new();
    let generator = GENERATOR.call_once(|| Lines::new(&G2::generator()));
    product_is_one(ifma(), &[terms, &[(-*signature, generator)]].concat())
}

/// Whether `e(g₁, signature) = e(key, hash)`, for points of G2. The identity never passes.
pub fn pairs_in_g2(signature: &G2, key: &G1, hash: &G2) -> bool {
    product_is_one(ifma(), &[(*key, &Lines::new(hash)), (-G1::generator(), &Lines::new(signature))])
}

/// Whether no point or key is the identity, and `Π e(point, key) = 1`.
pub(super) fn product_is_one(cpu: Option<Avx512>, terms: &[(G1, &Lines)]) -> bool {
    let (mut for_blst, mut for_lanes) = (Vec::new(), Vec::new());
    for &(point, Lines(form)) in terms {
        match (form, cpu) {
            _ if point.is_identity() => return false,
            (Form::Blst(lines), None) => for_blst.push((point, lines.as_slice())),
            (Form::Lanes(lines), Some(_)) => for_lanes.push((point.0, lines)),
            _ => return false,
        }
    }
    match cpu {
        Some(cpu) => lanes::product_is_one(cpu, &for_lanes),
        None => blst_product_is_one(&for_blst),
    }
}

/// `blst` can share the squarings of several Miller loops, or reuse a key's lines, but not both.
/// This loop does both, from `blst`'s own field operations.
fn blst_product_is_one(terms: &[(G1, &[blst_fp6])]) -> bool {
    let (points, keys): (Vec<G1>, Vec<&[blst_fp6]>) = terms.iter().copied().unzip();
    // A stored line is evaluated at (x, y) by scaling its last two coefficients by -2x and 2y.
    let mut walks: Vec<_> = G1::to_affine(&points)
        .iter()
        .zip(keys)
        .map(|(point, key)| {
            let twice_x: blst_fp = output!(blst_fp_add(&point.x, &point.x));
            let scales: [blst_fp; 2] =
                [output!(blst_fp_cneg(&twice_x, true)), output!(blst_fp_add(&point.y, &point.y))];
            (key.iter(), scales)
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
        if lanes::Z >> bit & 1 == 1 {
            step(&mut product);
        }
    }
    product.final_exp() == blst_fp12::default()
}
