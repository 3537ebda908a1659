//! Squarings in the subgroup of Fp12 whose order is `p⁴ - p² + 1`.
//!
//! Granger and Scott, "Faster squaring in the cyclotomic subgroup of sixth degree extensions" (ePrint
//! 2009/565): over `Fp4 = Fp2[s]/(s² - ξ)`, with `s = w³`, the square of `A + B·w + C·w²` is
//!
//! ```text
//! (3A² - 2Ā) + (3s·C² + 2B̄)·w + (3B² - 2C̄)·w².
//! ```
//!
//! An element `a + b·s` of Fp4 takes four lanes, `a₀ a₁ b₀ b₁`. Its square is `a² + ξb² + 2ab·s`, or
//!
//! ```text
//! (a₀ + a₁)(a₀ - a₁) + (b₀ + b₁)(b₀ - b₁) - 2b₀b₁     2a₀b₀ - 2a₁b₁
//!              2a₀a₁ + (b₀ + b₁)(b₀ - b₁) + 2b₀b₁     2a₀b₁ + 2a₁b₀
//! ```
//!
//! which has eight different products. So `A` needs one product of vectors, and `B` and `C` together
//! two. Neither part waits for the other.

use super::fp::{Fp, Index, Term, Wide};
use super::fp12::{Fp12, MAX};
use crate::math::lanes::cpu::{Cpu, Vector};

const NEIGHBOUR: Index = [1, 0, 3, 2, 5, 4, 7, 6];
const EVEN: u8 = 0b0101_0101;

/// The same four indices for each half of the lanes.
const fn both_halves(index: [u64; 4]) -> Index {
    eight!(lane => index[lane % 4] + lane as u64 / 4 * 4)
}

/// Squares an element of the subgroup `count` times.
pub fn square<V: Vector>(element: &Fp12<V>, count: u32) -> Fp12<V> {
    let Fp12 { re, im } = element;
    kernel!(re.cpu(), {
        let mut a = re.permute_with(&[0, 8, 3, 11, 0, 8, 3, 11], im);
        let mut b_c = re.permute_with(&[1, 9, 4, 12, 2, 10, 5, 13], im);
        for _ in 0..count {
            (a, b_c) = (next_a(a.within(MAX)), next_b_c(b_c.within(MAX)));
        }
        Fp12 {
            re: a.permute_with(&[0, 8, 12, 2, 10, 14, 0, 0], &b_c),
            im: a.permute_with(&[1, 9, 13, 3, 11, 15, 0, 0], &b_c),
        }
    })
}

/// `x₀ - x₁` and `x₀ + x₁` for each pair of lanes, and twice each lane. All are carried.
#[inline(always)]
fn operands<V: Vector>(x: Fp<V>) -> (Fp<V>, Fp<V>) {
    let other = x.permute(&NEIGHBOUR);
    ((x + other).blend(EVEN, x - other).lift(MAX), (x + x).carry())
}

/// The result is at most `72p`.
#[inline(always)]
fn next_a<V: Vector>(a: Fp<V>) -> Fp<V> {
    const SQUARE: [Term; 3] = [
        Term { from: [0, 2, 4, 6, 0, 0, 0, 0], times: [3, 3, 3, 3, 0, 0, 0, 0] },
        Term { from: [1, 1, 5, 7, 0, 0, 0, 0], times: [3, 3, -3, 3, 0, 0, 0, 0] },
        Term { from: [3, 3, 0, 0, 0, 0, 0, 0], times: [-3, 3, 0, 0, 0, 0, 0, 0] },
    ];
    let (sums, twice) = operands(a);
    // The two products of sums, then 2a₀a₁, 2b₀b₁, 2a₀b₀, 2a₁b₁, 2a₀b₁ and 2a₁b₀.
    let left = sums.permute_with(&[0, 2, 8, 10, 8, 9, 8, 9], &a);
    let right = sums.permute_with(&[1, 3, 9, 11, 10, 11, 11, 10], &twice);
    let conjugate = a.shrink().scale(&[-2, -2, 2, 2, 0, 0, 0, 0]);
    (left.wide(&right).reduce().mix(&SQUARE) + conjugate).lift(19)
}

/// The result is at most `56p`.
#[inline(always)]
fn next_b_c<V: Vector>(b_c: Fp<V>) -> Fp<V> {
    // `s·C²` and `B²`, times three.
    const SWAPPED: [Term; 2] = [
        Term { from: [6, 7, 4, 5, 0, 1, 2, 3], times: [3; 8] },
        Term { from: [7, 6, 0, 0, 0, 0, 0, 0], times: [-3, 3, 0, 0, 0, 0, 0, 0] },
    ];
    let (sums, twice) = operands(b_c);
    // 2b₀b₁, (b₀ + b₁)(b₀ - b₁), 2a₁b₁ and 2a₁b₀. Each of the first two also counts in the other's lane.
    let left = sums.permute_with(&const { both_halves([10, 2, 9, 9]) }, &b_c);
    let right = sums.permute_with(&const { both_halves([11, 3, 11, 10]) }, &twice);
    let first = left.wide(&right);
    let shared = Wide::zero(b_c.cpu()).blend(0b0011_0011, first.permute(&NEIGHBOUR));
    let first = (shared + first).blend(EVEN, shared - first);
    // (a₀ + a₁)(a₀ - a₁), 2a₀a₁, 2a₀b₀ and 2a₀b₁.
    let left = sums.permute_with(&const { both_halves([0, 8, 8, 8]) }, &b_c);
    let right = sums.permute_with(&const { both_halves([1, 9, 10, 11]) }, &twice);
    let conjugates = b_c.shrink().scale(&[2, 2, -2, -2, -2, -2, 2, 2]);
    (first.add_product(&left, &right).reduce().mix(&SWAPPED) + conjugates).lift(22)
}
