//! Inverses, by the division steps of Bernstein and Yang ("Fast constant-time gcd computation and modular
//! inversion", 2019). That takes less than half the time of a power.
//!
//! The steps take `(f, g)` from `(p, x)` to `(±1, 0)`, and keep `d·x = f` and `e·x = g` modulo `p`.

use alloc::vec::Vec;
use core::hint::black_box;

use super::{Field, MAX_LANES, ONE, Single, Words};
use crate::math::lanes::cpu::Cpu;

/// A signed number in limbs of 60 bits. Only the last limb has a sign.
type Signed = [i64; 5];

/// `[[u, v], [q, r]]` takes `(f, g)` to `(uf + vg, qf + rg)/2ⁿ`, after `n` steps. The sizes of a row's
/// entries add up to at most `2ⁿ`.
type Matrix = [[i64; 2]; 2];

const LOW_60: i64 = (1 << 60) - 1;
/// `1/19` modulo 2⁶⁴, which is `-1/p`.
const INVERSE_OF_19: i64 = 0x86bca1af286bca1b_u64.cast_signed();
/// With `δ` starting at ½, 590 steps suffice for any input of 256 bits. That is Wuille's bound, on
/// which libsecp256k1 relies too. A round has 60.
const ROUNDS: usize = 10;

/// Thirty steps on the low bits of `f` and `g`. `zeta` is `-(δ + ½)`.
#[inline(always)]
fn steps(zeta: &mut i64, f: &mut i64, g: &mut i64) -> Matrix {
    // Hidden from the optimizer, which would see that the masks are conditions, and might branch on them.
    let (one, zero) = black_box((1, 0));
    // Each row lies in one word, with its second entry 32 bits up.
    let (mut top, mut bottom) = (1i64, 1i64 << 32);
    for _ in 0..30 {
        let (positive, odd) = (*zeta >> 63 ^ zero, (*g & one).wrapping_neg());
        let swap = positive & odd;
        // An odd `g` loses `f` if `δ` is positive, and then `f` takes its old value. Otherwise it gains `f`.
        let change = |first: &mut i64, second: &mut i64| {
            let term = (*first ^ positive).wrapping_sub(positive) & odd;
            *first ^= (*first ^ *second) & swap;
            *second = second.wrapping_add(term);
        };
        change(f, g);
        change(&mut top, &mut bottom);
        (*zeta, *g, top) = ((*zeta ^ swap).wrapping_sub(1), *g >> 1, top << 1);
    }
    [top, bottom].map(|row| [row << 32 >> 32, (row + (1 << 31)) >> 32])
}

/// `(u·a + v·b + multiple·p)/2⁶⁰`, which must be whole.
#[inline(always)]
fn combine([u, v]: [i64; 2], a: &Signed, b: &Signed, multiple: i64) -> Signed {
    let column = |i: usize| i128::from(u) * i128::from(a[i]) + i128::from(v) * i128::from(b[i]);
    let mut sum = column(0) - 19 * i128::from(multiple);
    debug_assert!(sum as i64 & LOW_60 == 0);
    let [first, second, third, fourth] = unroll!(i in [1 2 3 4] => {
        sum = (sum >> 60) + column(i) + if i == 4 { i128::from(multiple) << 15 } else { 0 };
        sum as i64 & LOW_60
    });
    [first, second, third, fourth, (sum >> 60) as i64]
}

/// `1/x`, for an `x` other than zero.
fn invert(x: &Single) -> Single {
    let [x0, x1, x2, x3] = x.words();
    let limbs = [x0, x0 >> 60 | x1 << 4, x1 >> 56 | x2 << 8, x2 >> 52 | x3 << 12, x3 >> 48];
    let (mut f, mut g) =
        ([LOW_60 - 18, LOW_60, LOW_60, LOW_60, 0x7fff], limbs.map(|limb| limb.cast_signed() & LOW_60));
    let (mut d, mut e, mut zeta) = ([0; 5], [1, 0, 0, 0, 0], -1);
    for _ in 0..ROUNDS {
        let (mut f_low, mut g_low) = (f[0], g[0]);
        let [[u, v], [q, r]] = steps(&mut zeta, &mut f_low, &mut g_low);
        let [top, bottom] =
            steps(&mut zeta, &mut f_low, &mut g_low).map(|[a, b]| [a * u + b * q, a * v + b * r]);
        (f, g) = (combine(top, &f, &g, 0), combine(bottom, &f, &g, 0));
        // A multiple of `p` makes the division exact. It lets `d` and `e` grow by `p` in a round, to 11p.
        let modular = |row @ [u, v]: [i64; 2]| {
            let low = u.wrapping_mul(d[0]).wrapping_add(v.wrapping_mul(e[0]));
            combine(row, &d, &e, low.wrapping_mul(INVERSE_OF_19) & LOW_60)
        };
        (d, e) = (modular(top), modular(bottom));
    }
    debug_assert!(g == [0; 5] && d[4].abs() <= 11 << 15);
    // `2²⁵⁵ = 19` folds the bits from 255 up. They may be negative, so 16 is added to them and taken off again.
    let [d0, d1, d2, d3, d4] = d.map(i64::cast_unsigned);
    let low: Words = [d0 | d1 << 60, d1 >> 4 | d2 << 56, d2 >> 8 | d3 << 52, d3 >> 12 | d4 << 48];
    let high = Single::new(&[19 * ((d[4] >> 15) + 16).cast_unsigned(), 0, 0, 0]);
    Single::new(&low).add(&high).sub(&Single::new(&[19 * 16, 0, 0, 0])).carry().negate_if((f[4] >> 63) as u8)
}

/// The inverse in each lane.
fn invert_lanes<F: Field>(x: &F) -> F {
    let mut lanes = x.store().map(|words| Single::new(&words));
    share_one_inverse(&mut lanes[..F::LANES], invert);
    let words: [Words; MAX_LANES] =
        core::array::from_fn(|i| if i < F::LANES { lanes[i].words() } else { ONE });
    let lanes = words.each_ref();
    kernel!(x.cpu(), F::load(x.cpu(), &lanes))
}

/// Montgomery's trick: inverts the product of all, and takes that apart.
fn share_one_inverse<F: Field>(elements: &mut [F], invert: fn(&F) -> F) {
    let Some((first, rest)) = elements.split_first_mut() else { return };
    let (mut product, mut before) = (*first, Vec::with_capacity(rest.len()));
    for element in &*rest {
        before.push(product);
        product = product.mul(element);
    }
    let mut inverse = invert(&product);
    for (element, before) in rest.iter_mut().zip(&before).rev() {
        (*element, inverse) = (inverse.mul(before), inverse.mul(element));
    }
    *first = inverse;
    // The elements may be secret.
    before.fill(kernel!(first.cpu(), F::splat(first.cpu(), &ONE)));
    zeroize::optimization_barrier(&before[..]);
}

/// Inverts settled elements, in constant time. No lane of any may hold zero.
pub fn invert_all<F: Field>(elements: &mut [F]) {
    share_one_inverse(elements, invert_lanes);
}
