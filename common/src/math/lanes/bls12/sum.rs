//! Sums of multiples of points.
//!
//! Factors are cut into signed digits of four bits, and each point gets a table of its first eight
//! multiples (Straus, "Addition chains of vectors"). A table fills one vector, and a lane stands for a
//! digit's place. So one permutation looks up eight digits, and no lane idles however few the terms.
//! Horner's rule joins the places at the end.

use alloc::vec::Vec;

use blst::blst_p1;

use super::point::Point;
use super::points::{Law, Points};
use crate::math::lanes::cpu::{Ifma, Vector};

/// The digits of 128 bits, with one for the last carry, fill five vectors.
const PLACES: usize = 40;

/// Digits from -7 to 8, with the least first.
fn digits(factor: u128) -> [i8; PLACES] {
    let (mut rest, mut digits) = (factor, [0; PLACES]);
    for digit in &mut digits {
        let low = (rest & 15) as i8;
        *digit = if low > 8 { low - 16 } else { low };
        rest = (rest >> 4) + u128::from(low > 8);
    }
    digits
}

/// For each of the eight points, a vector with its multiples by 1 to 8, of which `needed` are right.
fn tables<V: Vector>(points: &Points<V>, needed: usize) -> [Points<V>; 8] {
    let mut multiples = [*points; 8];
    for i in 1..needed {
        multiples[i] = if i % 2 == 1 { multiples[i / 2].double(1) } else { multiples[i - 1].add(points) };
    }
    Points::transpose(&multiples)
}

fn look_up<V: Vector>(table: &Points<V>, digits: &[i8; 8]) -> Points<V> {
    let lanes_where = |test: fn(i8) -> bool| (0..8).map(|lane| u8::from(test(digits[lane])) << lane).sum();
    let index = digits.map(|digit| digit.unsigned_abs().saturating_sub(1).into());
    table.select(&index, lanes_where(|digit| digit < 0), lanes_where(|digit| digit == 0))
}

/// `Σ factors[i]·points[i]`, for any points of the curve, over as many terms as the shorter slice has.
pub fn sum<C: Ifma>(cpu: C, factors: &[u128], points: &[blst_p1]) -> blst_p1 {
    // Lane `i` of vector `j` gathers the digits that count `16^(8j + i)` times.
    let mut sums: Vec<Points<C::Vector>> = Vec::with_capacity(PLACES / 8);
    let mut places = 0;
    for (factors, points) in factors.chunks(8).zip(points.chunks(8)) {
        let digits: Vec<_> = factors.iter().take(points.len()).map(|&factor| digits(factor)).collect();
        let largest = digits.as_flattened().iter().map(|digit| digit.unsigned_abs()).max().unwrap_or(0);
        for (digits, table) in digits.iter().zip(&tables(&Points::from_blst(cpu, points), largest.into())) {
            let length = digits.iter().rposition(|&digit| digit != 0).map_or(0, |top| top + 1);
            places = places.max(length);
            for (j, digits) in digits.as_chunks().0.iter().take(length.div_ceil(8)).enumerate() {
                let multiples = look_up(table, digits);
                match sums.get_mut(j) {
                    Some(sum) => *sum = sum.add(&multiples),
                    None => sums.push(multiples),
                }
            }
        }
    }
    let from_the_top = (0..places).rev().map(|place| Point::pick(&sums[place / 8], place % 8));
    from_the_top.reduce(|total, next| total.double(4).add(&next)).map(Point::to_blst).unwrap_or_default()
}

/// `Σ coefficients[k]·x^k`, by Horner's rule, for any points of the curve and a positive `x`.
pub fn evaluate<C: Ifma>(cpu: C, coefficients: &[blst_p1], x: u64) -> blst_p1 {
    let from_the_top = coefficients.chunks(8).rev().flat_map(|chunk| {
        let points = Points::<C::Vector>::from_blst(cpu, chunk);
        (0..chunk.len()).rev().map(move |lane| Point::pick(&points, lane))
    });
    from_the_top.reduce(|total, next| total.times(x).add(&next)).map(Point::to_blst).unwrap_or_default()
}
