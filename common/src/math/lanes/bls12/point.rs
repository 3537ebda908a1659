//! One point, with its coordinates side by side, for chains of steps that each wait for the one before.
//!
//! The formulas are those of [`Points`]. Each has two rounds of independent products, and a round
//! becomes one product of vectors.

use blst::blst_p1;

use super::fp::{Fp, Term};
use super::points::{Law, MAX, Points};
use crate::math::lanes::cpu::{Cpu, Vector};

/// `X`, `Y` and `Z` in lanes 0 to 2. Every lane is carried, and at most [`MAX`] times `p`.
#[derive(Clone, Copy)]
pub struct Point<V>(Fp<V>);

/// A [`Term`] from its first lanes, as pairs of a factor and the lane that it multiplies.
const fn term(lanes: &[(i64, u64)]) -> Term {
    Term {
        from: eight!(i => if i < lanes.len() { lanes[i].1 } else { 0 }),
        times: eight!(i => if i < lanes.len() { lanes[i].0 } else { 0 }),
    }
}

const NONE: (i64, u64) = (0, 0);

impl<V: Vector> Point<V> {
    /// The point in one lane of `points`.
    pub fn pick(points: &Points<V>, lane: usize) -> Self {
        kernel!(points.x.cpu(), {
            let lane = lane as u64;
            let x_y = points.x.permute_with(&[lane, lane + 8, 0, 0, 0, 0, 0, 0], &points.y);
            Self(x_y.permute_with(&[0, 1, lane + 8, 0, 0, 0, 0, 0], &points.z))
        })
    }

    pub fn to_blst(self) -> blst_p1 {
        // `blst` wants `XZ`, `YZ²` and `Z`.
        let cpu = self.0.cpu();
        let [x, y, z, ..] = kernel!(cpu, {
            let (z, one) = (self.0.permute(&[2; 8]), Fp::one(cpu));
            &(&self.0 * &one.blend(0b011, z)) * &one.blend(0b010, z)
        })
        .to_blst();
        blst_p1 { x, y, z }
    }

    pub fn is_identity(&self) -> bool {
        self.0.zeros() & 0b100 != 0
    }

    /// `X`, `Y`, `Z`, `X + Y`, `Y + Z` and `X + Z`, carried.
    #[inline(always)]
    fn with_sums(&self) -> Fp<V> {
        let point = self.0.within(MAX);
        let first = point.permute(&[0, 1, 2, 0, 1, 0, 0, 0]);
        first.blend(0b11_1000, first + point.permute(&[0, 0, 0, 1, 2, 2, 0, 0])).carry()
    }
}

impl<V: Vector> Law for Point<V> {
    /// The result is at most `15p`.
    fn add(&self, other: &Self) -> Self {
        const XX: u64 = 0;
        const YY: u64 = 1;
        const ZZ: u64 = 2;
        const XY: u64 = 3;
        const YZ: u64 = 4;
        const XZ: u64 = 5;
        // `3xx`, `yy + 12zz`, `yy - 12zz`, `xy`, `yz` and `12xz`, where `xy` is `X₁Y₂ + X₂Y₁`, and so on.
        const FACTORS: [Term; 3] = [
            term(&[(3, XX), (1, YY), (1, YY), (1, XY), (1, YZ), (12, XZ)]),
            term(&[NONE, (12, ZZ), (-12, ZZ), (-1, XX), (-1, YY), (-12, XX)]),
            term(&[NONE, NONE, NONE, (-1, YY), (-1, ZZ), (-12, ZZ)]),
        ];
        kernel!(self.0.cpu(), {
            let factors = self.with_sums().wide(&other.with_sums()).reduce().mix(&FACTORS).lift(120);
            let left = factors.permute(&[3, 1, 4, 4, 0, 0, 0, 0]);
            let first = left.wide(&factors.permute(&[2, 2, 1, 5, 5, 3, 0, 0])).reduce();
            let second = first.permute(&[3, 4, 5, 0, 0, 0, 0, 0]);
            Self((first + second).blend(0b001, first - second).lift(5))
        })
    }

    /// The result is at most `10p`, unless `count` is zero.
    fn double(&self, count: u32) -> Self {
        const YY: u64 = 0;
        const ZZ: u64 = 1;
        const XY: u64 = 2;
        const YZ: u64 = 3;
        // `2xy`, `yy + 12zz`, `yz`, `12zz`, `yy - 36zz` and `8yy`.
        const FACTORS: [Term; 2] = [
            term(&[(2, XY), (1, YY), (1, YZ), (12, ZZ), (1, YY), (8, YY)]),
            term(&[NONE, (12, ZZ), NONE, NONE, (-36, ZZ)]),
        ];
        kernel!(self.0.cpu(), {
            let mut point = self.0;
            for _ in 0..count {
                point = point.within(MAX);
                let left = point.permute(&[1, 2, 0, 1, 0, 0, 0, 0]);
                let factors =
                    left.wide(&point.permute(&[1, 2, 1, 2, 0, 0, 0, 0])).reduce().mix(&FACTORS).lift(180);
                let products = factors.wide(&factors.permute(&[4, 4, 5, 5, 0, 0, 0, 0])).reduce();
                point = products.blend(0b010, products + products.permute(&[3; 8])).carry();
            }
            Self(point)
        })
    }
}
