//! A point across four lanes, so that the four products of each half of a formula run at once
//! (Hisil, Wong, Carter and Dawson, section 4.2). This is for work on too few points to fill the lanes.

use super::Point;
use super::edwards::Layout;
use super::field::{D2, Field, MAX_LANES, ONE, Words};
use crate::math::lanes::cpu::Cpu;

/// Masks of one lane in each four.
pub const LANE: [u8; 4] = [0x11, 0x22, 0x44, 0x88];

/// The same permutation in each four lanes.
macro_rules! shuffle {
    ($value:expr, [$a:literal, $b:literal, $c:literal, $d:literal]) => {
        $value.permute(&[$a, $b, $c, $d, $a + 4, $b + 4, $c + 4, $d + 4])
    };
}
pub(super) use shuffle;

/// `(X, Y, Z, T)` in each four lanes, of weight 1 but not settled.
#[derive(Clone, Copy)]
pub struct Quad<F>(pub F);

/// `(Y - X, Y + X, 2Z, 2d·T)`, settled. It has weight 1, unless it has been negated.
#[derive(Clone, Copy)]
pub struct Addend<F>(pub F);

/// The same four elements in each four lanes.
#[inline(always)]
pub fn repeat<F: Field>(cpu: F::Cpu, [a, b, c, d]: [&Words; 4]) -> F {
    F::load(cpu, &[a, b, c, d, a, b, c, d])
}

impl<F: Field> Addend<F> {
    /// Negates the points in the lanes of `mask`.
    #[inline(always)]
    pub fn negate_if(&self, mask: u8) -> Self {
        let negative = shuffle!(self.0, [1, 0, 2, 3]).blend(LANE[3], &self.0.neg());
        Self(self.0.blend(mask, &negative).settle())
    }

    /// Its point at `place`, in every place.
    #[inline(always)]
    pub fn spread(&self, place: usize) -> Self {
        const FROM: [[u64; MAX_LANES]; 2] = [[0, 1, 2, 3, 0, 1, 2, 3], [4, 5, 6, 7, 4, 5, 6, 7]];
        if F::LANES == 4 { *self } else { Self(self.0.permute(&FROM[place])) }
    }
}

impl<F: Field> Quad<F> {
    /// `(Y - X, Y + X, Z, T)`, settled.
    #[inline(always)]
    fn mixed(&self) -> F {
        let (own, swapped) = (&self.0, shuffle!(self.0, [1, 0, 3, 2]));
        own.blend(LANE[0], &swapped.sub(own)).blend(LANE[1], &swapped.add(own)).settle()
    }

    /// The first half of an addition, which gives the paper's `(E, H, G, F)`.
    #[inline(always)]
    fn begin_add(&self, other: &Addend<F>) -> F {
        let abdc = self.mixed().urgent_mul(&other.0);
        let bacd = shuffle!(abdc, [1, 0, 3, 2]);
        bacd.add(&abdc).blend(LANE[0] | LANE[3], &bacd.sub(&abdc)).settle()
    }

    /// `(EF, GH, GF, EH)`, the second half of an addition or a doubling.
    #[inline(always)]
    fn finish(ehgf: &F) -> Self {
        Self(shuffle!(ehgf, [0, 2, 2, 0]).urgent_mul(&shuffle!(ehgf, [3, 1, 3, 1])))
    }

    /// Two additions, which fill each other's latency.
    pub fn add_both([first, second]: [&mut Self; 2], others: [&Addend<F>; 2]) {
        kernel!(first.0.cpu(), {
            let halves = (first.begin_add(others[0]), second.begin_add(others[1]));
            (*first, *second) = (Self::finish(&halves.0), Self::finish(&halves.1));
        });
    }

    /// The sum of its points.
    pub fn total(mut self) -> Point {
        if Self::POINTS == 2 {
            let addend = self.addend();
            self.add(&kernel!(self.0.cpu(), addend.spread(1)));
        }
        self.first()
    }

    /// Its first point.
    pub fn first(&self) -> Point {
        let [x, y, z, t, ..] = self.0.store();
        Point([x, y, z, t])
    }
}

impl<F: Field> Layout<F> for Quad<F> {
    type Addend = Addend<F>;
    const POINTS: usize = F::LANES / 4;

    fn identity(cpu: F::Cpu) -> Self {
        Self::load(cpu, &[Point::IDENTITY])
    }

    fn load(cpu: F::Cpu, points: &[Point]) -> Self {
        let ([a, b, c, d], [e, f, g, h]) = (&points[0].0, &points.get(1).unwrap_or(&points[0]).0);
        kernel!(cpu, Self(F::load(cpu, &[a, b, c, d, e, f, g, h])))
    }

    fn store(&self, points: &mut [Point]) {
        let lanes = self.0.store();
        points.iter_mut().zip(&lanes.as_chunks().0[..Self::POINTS]).for_each(|(point, four)| point.0 = *four);
    }

    fn addend(&self) -> Addend<F> {
        let cpu = self.0.cpu();
        kernel!(cpu, Addend(self.mixed().mul(&repeat(cpu, [&ONE, &ONE, &[2, 0, 0, 0], &D2]))))
    }

    fn add(&mut self, other: &Addend<F>) {
        kernel!(self.0.cpu(), *self = Self::finish(&self.begin_add(other)));
    }

    /// `E`, `F`, `G` and `H` are the negatives of the paper's, which leaves their products the same.
    fn double(&mut self, times: usize) {
        kernel!(self.0.cpu(), {
            let mut point = self.0;
            for _ in 0..times {
                let sum = point.add(&shuffle!(point, [1, 1, 1, 1]));
                // `(S, B, C, A)`: the squares of `X + Y`, `Y`, `Z` and `X`.
                let squares = shuffle!(point, [0, 1, 2, 0]).blend(LANE[0], &sum).settle().lazy_square();
                let (a, b) = (shuffle!(squares, [3, 3, 3, 3]), shuffle!(squares, [1, 1, 1, 1]));
                let c = shuffle!(squares, [2, 2, 2, 2]);
                // `E = A + B - S`, `H = A + B`, `G = A - B` and `F = A + 2C - B`.
                let plus = a.blend(LANE[0] | LANE[1], &a.add(&b)).blend(LANE[3], &a.add(&c.add(&c)));
                let minus = shuffle!(squares, [0, 1, 1, 1]);
                point = Self::finish(&plus.sub(&minus).blend(LANE[1], &plus).carry()).0;
            }
            self.0 = point;
        });
    }

    fn select(table: &[Addend<F>; 9], masks: &[u8; 9], negate: u8) -> Addend<F> {
        kernel!(table[0].0.cpu(), {
            let mut chosen = table[0].0;
            for (entry, &mask) in table.iter().zip(masks).skip(1) {
                chosen = chosen.blend(mask, &entry.0);
            }
            Addend(chosen).negate_if(negate)
        })
    }
}
