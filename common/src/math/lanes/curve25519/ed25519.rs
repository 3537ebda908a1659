//! Ed25519's encoding of points (RFC 8032, section 5.1), and its equation under the rule of ZIP 215.

use alloc::vec;
use alloc::vec::Vec;

use curve25519_dalek::Scalar;

use super::Point;
use super::comb::PublicComb;
use super::edwards::{Layout, Points};
use super::field::{D, Field, GROUP, MAX_LANES, ONE, Single, invert_all, load_bytes, sqrt_ratios, to_bytes};
use crate::math::lanes::cpu::Cpu;

/// One signature's equation, `8·(s·B - k·A - R) = 0`.
pub struct Equation<'a> {
    /// The table of `A`, which has prime order.
    pub key: &'a PublicComb,
    /// The encoding of `R`.
    pub r: &'a [u8; 32],
    /// The challenge.
    pub k: Scalar,
    /// The response.
    pub s: Scalar,
}

/// Decodes from one to `GROUP·LANES` points as ZIP 215 does: `y` need not be reduced, and an `x` of zero
/// may have either sign.
pub fn decode<F: Field>(cpu: F::Cpu, encodings: &[[u8; 32]], points: &mut [Option<Point>]) {
    kernel!(cpu, {
        let one = F::splat(cpu, &ONE);
        let mut ratios = [(one, one); GROUP];
        for (ratio, encodings) in ratios.iter_mut().zip(encodings.chunks(F::LANES)) {
            let yy = load_bytes::<F>(cpu, encodings).square();
            *ratio = (yy.sub(&one).carry(), yy.mul(&F::splat(cpu, &D)).add(&one).settle());
        }
        let roots = sqrt_ratios(&ratios[..encodings.len().div_ceil(F::LANES)]);
        for (i, (encodings, points)) in
            encodings.chunks(F::LANES).zip(points.chunks_mut(F::LANES)).enumerate()
        {
            let signs = encodings.iter().rev().fold(0, |signs, bytes| signs << 1 | bytes[31] >> 7);
            let (x, y) = (roots[i].1.negate_if(signs), load_bytes::<F>(cpu, encodings));
            let mut decoded = [Point::IDENTITY; MAX_LANES];
            Points { x, y, z: one, t: x.mul(&y) }.store(&mut decoded);
            for (lane, point) in points.iter_mut().enumerate() {
                *point = (roots[i].0 >> lane & 1 == 1).then_some(decoded[lane]);
            }
        }
    });
}

/// The encoding of a point, given `1/Z`.
fn encode_scaled(point: &Point, inverse: &Single) -> [u8; 32] {
    let [x, mut y] = [0, 1].map(|i| Single::new(&point.0[i]).mul(inverse).words());
    y[3] |= x[0] << 63;
    to_bytes(&y)
}

/// The encoding of a point, in constant time.
pub fn encode(point: &Point) -> [u8; 32] {
    let mut inverse = [Single::new(&point.0[2])];
    invert_all(&mut inverse);
    encode_scaled(point, &inverse[0])
}

/// Whether each equation holds. `base` is the table of `B`.
///
/// An honest `R` is the encoding of `s·B - k·A`, and comparing encodings takes no square root. Only an
/// `R` that differs is decoded, to see whether it differs by more than a point of small order.
pub fn vartime_verify<F: Field>(cpu: F::Cpu, base: &PublicComb, equations: &[Equation<'_>]) -> Vec<bool> {
    let pairs: Vec<_> =
        equations.iter().map(|equation| [(base, equation.s), (equation.key, -equation.k)]).collect();
    let mut expected = Vec::with_capacity(pairs.len());
    pairs.chunks(F::LANES).for_each(|pairs| PublicComb::vartime_pair_sums::<F>(cpu, pairs, &mut expected));

    let mut inverses: Vec<_> = expected.iter().map(|point| Single::new(&point.0[2])).collect();
    invert_all(&mut inverses);
    let matches = |i: usize| encode_scaled(&expected[i], &inverses[i]) == *equations[i].r;
    let mut verdicts: Vec<bool> = (0..equations.len()).map(matches).collect();

    let doubtful: Vec<usize> = (0..equations.len()).filter(|&i| !verdicts[i]).collect();
    for doubtful in doubtful.chunks(GROUP * F::LANES) {
        let mut decoded = vec![None; doubtful.len()];
        decode::<F>(cpu, &doubtful.iter().map(|&i| *equations[i].r).collect::<Vec<_>>(), &mut decoded);
        for (doubtful, decoded) in doubtful.chunks(F::LANES).zip(decoded.chunks(F::LANES)) {
            let given: Vec<_> = decoded.iter().map(|point| point.unwrap_or(Point::IDENTITY)).collect();
            let mut difference =
                Points::<F>::load(cpu, &doubtful.iter().map(|&i| expected[i]).collect::<Vec<_>>());
            difference.add(&Points::load(cpu, &given).negate_if(u8::MAX).addend());
            difference.double(3);
            // `x` is also zero at the point of order two, which is no multiple of eight.
            let small = difference.x.is_zero();
            for (lane, (&i, point)) in doubtful.iter().zip(decoded).enumerate() {
                verdicts[i] = point.is_some() && small >> lane & 1 == 1;
            }
        }
    }
    verdicts
}
