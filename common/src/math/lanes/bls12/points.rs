//! Eight points of the curve `y² = x³ + 4`, one in each lane.
//!
//! The formulas are those of Renes, Costello and Batina, "Complete addition formulas for prime order
//! elliptic curves" (ePrint 2015/1060), algorithms 7 and 9, with `3b = 12`. They hold on any curve of
//! odd order, as this one is. So the identity, equal and opposite points, and points outside G1 need
//! no case of their own.

use core::array::from_fn;

use blst::blst_p1;

use super::constants::{OMEGA, Z};
use super::fp::{Fp, Index};
use crate::math::lanes::cpu::{Cpu, Vector};

/// A coordinate is carried, and at most this many times `p`.
pub const MAX: i64 = 32;

/// `(X : Y : Z)` stands for `(X/Z, Y/Z)`. The identity is `(0 : Y : 0)`, and `Y` is never zero.
#[derive(Clone, Copy)]
pub struct Points<V> {
    pub x: Fp<V>,
    pub y: Fp<V>,
    pub z: Fp<V>,
}

/// The group law, however the points lie in the lanes.
pub trait Law: Copy {
    fn add(&self, other: &Self) -> Self;
    /// Doubles `count` times.
    fn double(&self, count: u32) -> Self;

    /// The multiple by a positive `factor`.
    fn times(&self, factor: u64) -> Self {
        let top = factor.checked_ilog2().unwrap_or(0);
        let (mut multiple, mut reached) = (*self, top);
        for bit in (0..top).rev().filter(|bit| factor >> bit & 1 == 1) {
            multiple = multiple.double(reached - bit).add(self);
            reached = bit;
        }
        multiple.double(reached)
    }

    /// `z²·P + image`. For the [image](Points::image) of `P`, it is the identity exactly if `P` lies in G1
    /// (Scott, "A note on group membership tests for G1, G2 and GT on BLS pairing-friendly curves",
    /// ePrint 2021/1130).
    fn membership(&self, image: &Self) -> Self {
        self.times(Z).times(Z).add(image)
    }
}

impl<V: Vector> Points<V> {
    /// Takes up to eight points. The other lanes get the identity.
    pub fn from_blst(cpu: V::Cpu, points: &[blst_p1]) -> Self {
        let points: [blst_p1; 8] = from_fn(|lane| points.get(lane).copied().unwrap_or_default());
        let x = Fp::from_blst(cpu, &points.map(|point| point.x));
        let y = Fp::from_blst(cpu, &points.map(|point| point.y));
        let z = Fp::from_blst(cpu, &points.map(|point| point.z));
        // `blst` has `(X/Z², Y/Z³)`, and marks the identity by `Z` alone.
        kernel!(cpu, Self { x: &x * &z, y: y.blend(z.zeros(), Fp::one(cpu)), z: &z.square() * &z })
    }

    pub fn to_blst(self) -> [blst_p1; 8] {
        let x = (&self.x * &self.z).to_blst();
        let y = (&self.y * &self.z.square()).to_blst();
        let z = self.z.to_blst();
        from_fn(|lane| blst_p1 { x: x[lane], y: y[lane], z: z[lane] })
    }

    pub fn negate(&self) -> Self {
        kernel!(self.x.cpu(), Self { y: (-self.y.within(MAX)).lift(MAX), ..*self })
    }

    /// `(ωx, y)`.
    pub fn image(&self) -> Self {
        kernel!(self.x.cpu(), Self { x: &self.x * &Fp::splat(self.x.cpu(), &OMEGA), ..*self })
    }

    /// The lanes whose points lie in G1.
    pub fn in_subgroup(&self) -> u8 {
        self.membership(&self.image()).z.zeros()
    }

    /// Lane `i` takes the point in lane `index[i]`; negated in the lanes of `negative`, and replaced by
    /// the identity in those of `zero`.
    pub fn select(&self, index: &Index, negative: u8, zero: u8) -> Self {
        kernel!(self.x.cpu(), {
            let (y, nothing) = (self.y.within(MAX).permute(index), Fp::zero(self.x.cpu()));
            Self {
                x: self.x.permute(index).blend(zero, nothing),
                y: y.blend(negative, (-y).lift(MAX)),
                z: self.z.permute(index).blend(zero, nothing),
            }
        })
    }

    /// Lane `j` of result `i` is lane `i` of row `j`.
    pub fn transpose(rows: &[Self; 8]) -> [Self; 8] {
        let x = Fp::transpose(rows.each_ref().map(|row| &row.x));
        let y = Fp::transpose(rows.each_ref().map(|row| &row.y));
        let z = Fp::transpose(rows.each_ref().map(|row| &row.z));
        from_fn(|i| Self { x: x[i], y: y[i], z: z[i] })
    }

    #[inline(always)]
    fn within(&self) -> Self {
        Self { x: self.x.within(MAX), y: self.y.within(MAX), z: self.z.within(MAX) }
    }
}

impl<V: Vector> Law for Points<V> {
    /// Each coordinate is below `5p`.
    fn add(&self, other: &Self) -> Self {
        kernel!(self.x.cpu(), {
            let (a, b) = (self.within(), other.within());
            let (xx, yy, zz) = (&a.x * &b.x, &a.y * &b.y, &a.z * &b.z);
            // `xy` is `X₁Y₂ + X₂Y₁`, and so on.
            let xy = &(a.x + a.y).carry() * &(b.x + b.y).carry();
            let yz = &(a.y + a.z).carry() * &(b.y + b.z).carry();
            let xz = &(a.x + a.z).carry() * &(b.x + b.z).carry();
            let (xy, zz12) = ((xy - xx - yy).lift(10), zz.times(12));
            let (sum, difference, xx3) = ((yy + zz12).carry(), (yy - zz12).lift(60), xx.times(3).carry());
            let (yz, minus_yz) = ((yz - yy - zz).lift(10), (yy + zz - yz).lift(5));
            let xz12 = (xz - xx - zz).times(12).lift(120);
            Self {
                z: Fp::two_products([&xx3, &xy], [&sum, &yz]),
                x: Fp::two_products([&xy, &difference], [&minus_yz, &xz12]),
                y: Fp::two_products([&sum, &difference], [&xx3, &xz12]),
            }
        })
    }

    fn double(&self, count: u32) -> Self {
        kernel!(self.x.cpu(), {
            let mut point = *self;
            for _ in 0..count {
                let Self { x, y, z } = point.within();
                let (zz, yy, yz, xy) = (z.square(), y.square(), &y * &z, &x * &y);
                let (zz12, yy8) = (zz.times(12).carry(), yy.times(8).carry());
                let (sum, difference) = ((yy + zz12).carry(), (yy - zz.times(36)).lift(180));
                point = Self {
                    z: &yy8 * &yz,
                    y: Fp::two_products([&yy8, &zz12], [&sum, &difference]),
                    x: &(xy + xy).carry() * &difference,
                };
            }
            point
        })
    }
}
