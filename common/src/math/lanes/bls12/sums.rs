//! Many sums with the same factors, one in each lane, as the items of a batch need them.
//!
//! All lanes take the same steps, so the digits may be sparse: each factor is in the non-adjacent form of
//! width four, and all share the doublings (Möller, "Algorithms for multi-exponentiation").

use alloc::vec::Vec;

use blst::blst_p1;

use super::points::{Law, Points};
use crate::math::lanes::cpu::Ifma;

/// Odd digits from -7 to 7, each with its place. They lie at least four places apart.
fn sparse_digits(factor: u128) -> impl Iterator<Item = (u32, i8)> {
    let (mut rest, mut next) = (factor, 0);
    core::iter::from_fn(move || {
        let zeros = rest.trailing_zeros();
        let (odd, place) = (rest.checked_shr(zeros)?, next + zeros);
        let low = (odd & 15) as i8;
        (rest, next) = ((odd >> 4) + u128::from(low > 8), place + 4);
        Some((place, if low > 8 { low - 16 } else { low }))
    })
}

/// `Σ factors[i]·list[i]` for each list of points of the curve. A point that is missing counts as the identity.
///
/// It takes 6 KiB for each factor.
pub fn sums<C: Ifma>(cpu: C, factors: &[u128], lists: &[Vec<blst_p1>]) -> Vec<blst_p1> {
    let digits = factors
        .iter()
        .enumerate()
        .flat_map(|(term, &factor)| sparse_digits(factor).map(move |(place, digit)| (place, term, digit)));
    let mut digits: Vec<_> = digits.collect();
    digits.sort_unstable();

    // Each term's multiples by 1, 3, 5 and 7.
    let mut tables: Vec<Points<C::Vector>> = Vec::with_capacity(4 * factors.len());
    let mut sums = Vec::with_capacity(lists.len());
    for lists in lists.chunks(8) {
        tables.clear();
        for term in 0..factors.len() {
            let points: Vec<_> =
                lists.iter().map(|list| list.get(term).copied().unwrap_or_default()).collect();
            let points = Points::from_blst(cpu, &points);
            let twice = points.double(1);
            tables.push(points);
            for _ in 0..3 {
                tables.push(tables[tables.len() - 1].add(&twice));
            }
        }
        let mut reached = digits.last().map_or(0, |top| top.0);
        let mut total = Points::from_blst(cpu, &[]);
        for &(place, term, digit) in digits.iter().rev() {
            if place < reached {
                (total, reached) = (total.double(reached - place), place);
            }
            let multiple = &tables[4 * term + usize::from(digit.unsigned_abs() / 2)];
            total = if digit < 0 { total.add(&multiple.negate()) } else { total.add(multiple) };
        }
        sums.extend(total.double(reached).to_blst().iter().take(lists.len()));
    }
    sums
}
