//! A point in each lane, in the extended coordinates of Hisil, Wong, Carter and Dawson (2008).
//!
//! The formulas are complete: they hold for every point of the curve, whatever its order.

use super::Point;
use super::field::{D2, Field, MAX_LANES, ONE, Words, ZERO, lanes_of};
use crate::math::lanes::cpu::Cpu;

/// A way to lay points over the lanes. Masks have a bit for each lane, and treat each point as a whole.
pub trait Layout<F: Field>: Copy {
    /// The points, ready to be added.
    type Addend: Copy;
    /// How many points it holds.
    const POINTS: usize;

    /// The neutral element.
    fn identity(cpu: F::Cpu) -> Self;
    /// Takes the first [`Self::POINTS`] points, of at least one. Spare places repeat the first.
    fn load(cpu: F::Cpu, points: &[Point]) -> Self;
    /// Gives as many points as there is room for.
    fn store(&self, points: &mut [Point]);
    /// Prepares the points for adding.
    fn addend(&self) -> Self::Addend;
    /// Adds to each point.
    fn add(&mut self, other: &Self::Addend);
    /// Doubles each point `times` times.
    fn double(&mut self, times: usize);
    /// The entry whose mask is set, or else the first, negated by the last mask. It reads every entry.
    fn select(table: &[Self::Addend; 9], masks: &[u8; 9], negate: u8) -> Self::Addend;
}

/// `(X : Y : Z : T)`, with `x = X/Z`, `y = Y/Z` and `T = XY/Z`. Each is settled and has weight 1.
#[derive(Clone, Copy)]
pub struct Points<F> {
    pub x: F,
    pub y: F,
    pub z: F,
    pub t: F,
}

/// `(Y + X, Y - X, 2d·T)`, settled. The last has weight 1, unless it has been negated.
#[derive(Clone, Copy)]
pub struct Niels<F> {
    sum: F,
    difference: F,
    t2d: F,
}

/// A point's [`Niels`] form, scaled so that `2Z = 1`, as tables store it.
pub type Entry = [Words; 3];

impl<F: Field> Niels<F> {
    #[inline(always)]
    fn negate_if(&self, mask: u8) -> Self {
        Self {
            sum: self.sum.blend(mask, &self.difference),
            difference: self.difference.blend(mask, &self.sum),
            t2d: self.t2d.blend(mask, &self.t2d.neg()).settle(),
        }
    }
}

impl<F: Field> Points<F> {
    /// Adds `other`, given the product of `Z` and its `2Z`.
    #[inline(always)]
    fn add_niels(&mut self, other: &Niels<F>, d: &F) {
        let a = self.y.sub(&self.x).settle().lazy_mul(&other.difference);
        let b = self.y.add(&self.x).settle().lazy_mul(&other.sum);
        let c = self.t.lazy_mul(&other.t2d);
        let (e, h) = (b.sub(&a).settle(), b.add(&a).settle());
        let (f, g) = (d.sub(&c).settle(), d.add(&c).settle());
        self.t = e.lazy_mul(&h).settle();
        self.x = e.lazy_mul(&f).settle();
        self.y = g.lazy_mul(&h).settle();
        self.z = g.lazy_mul(&f).settle();
    }

    /// Adds each lane's entry, negated in the lanes of `negate`.
    pub fn add_entries(&mut self, entries: &[&Entry; MAX_LANES], negate: u8) {
        let cpu = self.x.cpu();
        kernel!(cpu, {
            let other = Niels {
                sum: F::load(cpu, &lanes_of(entries, |entry| &entry[0])),
                difference: F::load(cpu, &lanes_of(entries, |entry| &entry[1])),
                t2d: F::load(cpu, &lanes_of(entries, |entry| &entry[2])),
            };
            let z = self.z;
            self.add_niels(&other.negate_if(negate), &z);
        });
    }

    /// Each lane's [`Entry`], given `1/2Z`.
    pub fn entries(&self, scale: &F) -> [Entry; MAX_LANES] {
        let (Niels { sum, difference, t2d }, _) = self.addend();
        let parts = [sum, difference, t2d].map(|part| part.mul(scale).store());
        core::array::from_fn(|lane| [parts[0][lane], parts[1][lane], parts[2][lane]])
    }

    /// Negates the points in the lanes of `mask`.
    pub fn negate_if(&self, mask: u8) -> Self {
        Self { x: self.x.negate_if(mask), t: self.t.negate_if(mask), ..*self }
    }

    /// Sums each run of `width` lanes, a power of two, into every lane of the run.
    pub fn fold(&mut self, width: usize) {
        for step in 0..width.ilog2() {
            let from = core::array::from_fn(|lane| lane as u64 ^ 1 << step);
            let Self { x, y, z, t } = &*self;
            let other = kernel!(x.cpu(), {
                Self { x: x.permute(&from), y: y.permute(&from), z: z.permute(&from), t: t.permute(&from) }
            });
            self.add(&other.addend());
        }
    }
}

impl<F: Field> Layout<F> for Points<F> {
    /// With `2Z`.
    type Addend = (Niels<F>, F);
    const POINTS: usize = F::LANES;

    fn identity(cpu: F::Cpu) -> Self {
        kernel!(cpu, {
            let (zero, one) = (F::splat(cpu, &ZERO), F::splat(cpu, &ONE));
            Self { x: zero, y: one, z: one, t: zero }
        })
    }

    fn load(cpu: F::Cpu, points: &[Point]) -> Self {
        let [x, y, z, t] = [0, 1, 2, 3].map(|i| {
            let lanes = lanes_of(points, |point| &point.0[i]);
            kernel!(cpu, F::load(cpu, &lanes))
        });
        Self { x, y, z, t }
    }

    fn store(&self, points: &mut [Point]) {
        for (i, coordinate) in [&self.x, &self.y, &self.z, &self.t].into_iter().enumerate() {
            points
                .iter_mut()
                .zip(&coordinate.store()[..F::LANES])
                .for_each(|(point, words)| point.0[i] = *words);
        }
    }

    fn addend(&self) -> Self::Addend {
        let Self { x, y, z, t } = self;
        kernel!(x.cpu(), {
            let t2d = t.mul(&F::splat(x.cpu(), &D2));
            (Niels { sum: y.add(x).settle(), difference: y.sub(x).settle(), t2d }, z.add(z).settle())
        })
    }

    fn add(&mut self, (other, z2): &Self::Addend) {
        kernel!(z2.cpu(), {
            let d = self.z.lazy_mul(z2);
            self.add_niels(other, &d);
        });
    }

    /// `e`, `f`, `g` and `h` are the negatives of the paper's, which leaves their products the same.
    fn double(&mut self, times: usize) {
        kernel!(self.x.cpu(), {
            for remaining in (0..times).rev() {
                let (a, b, c) = (self.x.lazy_square(), self.y.lazy_square(), self.z.lazy_square());
                let (g, h) = (a.sub(&b), a.add(&b));
                let e = h.sub(&self.x.add(&self.y).settle().lazy_square()).carry();
                let (f, g, h) = (g.add(&c).add(&c).carry(), g.settle(), h.settle());
                self.x = e.lazy_mul(&f).settle();
                self.y = g.lazy_mul(&h).settle();
                self.z = g.lazy_mul(&f).settle();
                // A doubling does not read `T`.
                if remaining == 0 {
                    self.t = e.mul(&h);
                }
            }
        });
    }

    fn select(table: &[Self::Addend; 9], masks: &[u8; 9], negate: u8) -> Self::Addend {
        kernel!(table[0].1.cpu(), {
            let (mut niels, mut z2) = table[0];
            for ((other, other_z2), &mask) in table.iter().zip(masks).skip(1) {
                niels.sum = niels.sum.blend(mask, &other.sum);
                niels.difference = niels.difference.blend(mask, &other.difference);
                niels.t2d = niels.t2d.blend(mask, &other.t2d);
                z2 = z2.blend(mask, other_z2);
            }
            (niels.negate_if(negate), z2)
        })
    }
}
