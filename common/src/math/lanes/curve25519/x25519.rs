//! X25519 of many points with one secret, by the Montgomery ladder of RFC 7748, section 5.
//!
//! The ladder treats points of the twist like any other. No branch or address depends on the secret.

use core::hint::black_box;

use super::field::{
    Field, GROUP, MAX_LANES, ONE, Single, Words, ZERO, invert_all, load_bytes, to_bytes, to_words,
};
use super::quad::{LANE, repeat, shuffle};
use crate::math::lanes::cpu::Cpu;

/// `(A - 2)/4`.
const A24: u32 = 121665;

/// For each step, all lanes if its bit of the clamped secret differs from the one before, or else none.
///
/// The last bit is zero, so the ladder ends unswapped.
fn swaps(secret: &[u8; 32]) -> [u8; 255] {
    let mut clamped = *secret;
    (clamped[0], clamped[31]) = (clamped[0] & 248, clamped[31] & 127 | 64);
    let bit = |i: usize| clamped[i / 8] >> (i % 8) & 1;
    // Hidden from the optimizer, which might branch on them.
    black_box(core::array::from_fn(|step| (bit(254 - step) ^ bit(255 - step)).wrapping_neg()))
}

/// A ladder in each lane. Gives `X` and `Z`.
fn ladders<F: Field>(x1: &F, swaps: &[u8; 255]) -> (F, F) {
    let cpu = x1.cpu();
    kernel!(cpu, {
        let one = F::splat(cpu, &ONE);
        let (mut x2, mut z2, mut x3, mut z3) = (one, F::splat(cpu, &ZERO), *x1, one);
        for &swap in swaps {
            let (a, b) = (x2.add(&z2).settle(), x2.sub(&z2).settle());
            let (c, d) = (x3.add(&z3).settle(), x3.sub(&z3).settle());
            // The sum of the two points is the same in either order. Only the doubling needs the swap.
            let (da, cb) = (d.lazy_mul(&a), c.lazy_mul(&b));
            let (aa, bb) = (a.blend(swap, &c).lazy_square(), b.blend(swap, &d).lazy_square());
            let e = aa.sub(&bb).settle();
            x3 = da.add(&cb).settle().lazy_square();
            z3 = da.sub(&cb).settle().lazy_square().settle().lazy_mul(x1);
            x2 = aa.settle().lazy_mul(&bb.settle());
            z2 = e.lazy_mul(&aa.add(&e.lazy_scale(A24)).settle());
        }
        (x2.settle(), z2.settle())
    })
}

/// One ladder, with `(x2, z2, x3, z3)` across four lanes and three products to a step. Gives `X` and `Z`.
fn ladder<F: Field>(cpu: F::Cpu, x1: &Words, swaps: &[u8; 255]) -> (Single, Single) {
    let lanes = kernel!(cpu, {
        let mut state: F = repeat(cpu, [&ONE, &ZERO, x1, &ONE]);
        let (a24, last): (F, F) =
            (F::splat(cpu, &[A24.into(), 0, 0, 0]), repeat(cpu, [&ONE, &ONE, &ONE, x1]));
        for &swap in swaps {
            let swapped = shuffle!(state, [1, 0, 3, 2]);
            let abcd = swapped.add(&state).blend(LANE[1] | LANE[3], &swapped.sub(&state)).settle();
            let abcd = abcd.blend(swap, &shuffle!(abcd, [2, 3, 0, 1]));
            // `(AA, BB, CB, DA)`, and then `(AA + BB, E, DA + CB, CB - DA)`.
            let first = abcd.urgent_mul(&shuffle!(abcd, [0, 1, 1, 0]));
            let swapped = shuffle!(first, [1, 0, 3, 2]);
            let mixed = swapped.add(&first).blend(LANE[1] | LANE[3], &swapped.sub(&first));
            // `(x2, a24·E, x3, z3/x1)`.
            let left = mixed.blend(LANE[0], &first).settle();
            let second = left.urgent_mul(&mixed.blend(LANE[0], &swapped).blend(LANE[1], &a24).settle());
            state =
                second.blend(LANE[1], &second.add(&swapped)).settle().urgent_mul(&last.blend(LANE[1], &left));
        }
        state.store()
    });
    (Single::new(&lanes[0]), Single::new(&lanes[1]))
}

/// `X/Z` for each vector, and zero where `Z` is.
fn divide<F: Field>(xs: &[F], zs: &mut [F], results: &mut [[u8; 32]]) {
    let (cpu, mut at_infinity) = (xs[0].cpu(), [0; GROUP]);
    for (z, mask) in zs.iter_mut().zip(&mut at_infinity) {
        *mask = z.is_zero();
        *z = kernel!(cpu, z.blend(*mask, &F::splat(cpu, &ONE)));
    }
    invert_all(zs);
    for (i, results) in results.chunks_mut(F::LANES).enumerate() {
        let quotients: [Words; MAX_LANES] =
            kernel!(cpu, xs[i].mul(&zs[i]).blend(at_infinity[i], &F::splat(cpu, &ZERO)).store());
        results.iter_mut().zip(&quotients).for_each(|(result, words)| *result = to_bytes(words));
    }
}

/// Replaces each `u` coordinate by that of its product with the clamped secret.
pub fn multiply_each<F: Field>(cpu: F::Cpu, points: &mut [[u8; 32]], secret: &[u8; 32]) {
    let swaps = swaps(secret);
    if let [point] = points {
        let (x, z) = ladder::<F>(cpu, &to_words(point), &swaps);
        return divide(&[x], &mut [z], points);
    }
    for points in points.chunks_mut(GROUP * F::LANES) {
        let unused = load_bytes::<F>(cpu, &[]);
        let (mut xs, mut zs) = ([unused; GROUP], [unused; GROUP]);
        for (i, points) in points.chunks(F::LANES).enumerate() {
            (xs[i], zs[i]) = ladders(&load_bytes::<F>(cpu, points), &swaps);
        }
        divide(&xs, &mut zs[..points.len().div_ceil(F::LANES)], points);
    }
}
