//! One element, as five limbs of 51 bits in ordinary registers.
//!
//! Each step of a square root waits for the one before it, so a lone root is quickest here.
//!
//! At weight `w` a limb is below `w·(2⁵¹ + 2¹⁸)`. Any weight up to 3 is settled.

use super::{Field, MAX_LANES, Words, ZERO};
use crate::math::lanes::cpu::{Cpu, Plain};

const LOW_51: u64 = (1 << 51) - 1;
const WEIGHT: u64 = (1 << 51) + (1 << 18);

macro_rules! limbs {
    ($i:ident => $value:expr) => {
        unroll!($i in [0 1 2 3 4] => $value)
    };
}

/// One field element.
#[derive(Clone, Copy)]
pub struct Single([u64; 5]);

#[inline(always)]
fn wide(a: u64, b: u64) -> u128 {
    u128::from(a).wrapping_mul(b.into())
}

impl Single {
    /// Reads a number, but for bit 255.
    #[inline(always)]
    pub fn new(&[a, b, c, d]: &Words) -> Self {
        let limbs = [a, a >> 51 | b << 13, b >> 38 | c << 26, c >> 25 | d << 39, d >> 12];
        Self(limbs!(i => limbs[i] & LOW_51))
    }

    /// The value, reduced below `p`.
    pub fn words(&self) -> Words {
        // The value is now below 2p, and is at least p exactly if adding 19 overflows 255 bits.
        let (mut limbs, mut carry) = (self.carry().0, 19);
        limbs!(i => carry = (limbs[i] + carry) >> 51);
        limbs[0] += 19 * carry;
        unroll!(i in [1 2 3 4] => limbs[i] += limbs[i - 1] >> 51);
        let [a, b, c, d, e] = limbs!(i => limbs[i] & LOW_51);
        [a | b << 51, b >> 13 | c << 38, c >> 26 | d << 25, d >> 39 | e << 12]
    }

    #[inline(always)]
    fn weighs(&self, weight: u64) -> bool {
        let [a, b, c, d, e] = self.0;
        a.max(b).max(c).max(d).max(e) < weight * WEIGHT
    }

    /// Carries the columns of a product, all at once and then again.
    ///
    /// Column `i` is at most `(77 - 18i)·9.01·2¹⁰²`. So each carry is below 2⁶¹, and 19 times the last too.
    #[inline(always)]
    fn reduce(columns: [u128; 5]) -> Self {
        let high = limbs!(i => (columns[i] >> 51) as u64);
        let carried = [19 * high[4], high[0], high[1], high[2], high[3]];
        Self(limbs!(i => (columns[i] as u64 & LOW_51) + carried[i])).carry()
    }
}

impl Field for Single {
    type Cpu = Plain;
    const LANES: usize = 1;

    #[inline(always)]
    fn cpu(&self) -> Plain {
        Plain
    }

    #[inline(always)]
    fn splat(_: Plain, words: &Words) -> Self {
        Self::new(words)
    }

    #[inline(always)]
    fn load(_: Plain, lanes: &[&Words; MAX_LANES]) -> Self {
        Self::new(lanes[0])
    }

    #[inline(always)]
    fn store(&self) -> [Words; MAX_LANES] {
        [self.words(), ZERO, ZERO, ZERO, ZERO, ZERO, ZERO, ZERO]
    }

    #[inline]
    fn add(&self, other: &Self) -> Self {
        let sum = Self(limbs!(i => self.0[i] + other.0[i]));
        debug_assert!(sum.weighs(8));
        sum
    }

    /// Adds `2p`, whose limbs lie between one weight and two.
    #[inline]
    fn sub(&self, other: &Self) -> Self {
        debug_assert!(self.weighs(6) && other.weighs(1));
        let p = [LOW_51 - 18, LOW_51, LOW_51, LOW_51, LOW_51];
        Self(limbs!(i => self.0[i] + 2 * p[i] - other.0[i]))
    }

    #[inline(always)]
    fn lazy_mul(&self, other: &Self) -> Self {
        kernel!(Plain, {
            debug_assert!(self.weighs(3) && other.weighs(3));
            let (a, b, mut z) = (&self.0, &other.0, [0u128; 5]);
            let wrapped = limbs!(j => 19 * b[j]);
            limbs!(i => limbs!(j => z[(i + j) % 5] += wide(a[i], if i + j < 5 { b[j] } else { wrapped[j] })));
            Self::reduce(z)
        })
    }

    #[inline(always)]
    fn lazy_square(&self) -> Self {
        small!(Plain, {
            debug_assert!(self.weighs(3));
            let (a, mut z) = (&self.0, [0u128; 5]);
            let (twice, wrapped) = (limbs!(i => 2 * a[i]), limbs!(j => 19 * a[j]));
            limbs!(i => limbs!(j => if i <= j {
                let (left, right) = (if i < j { twice[i] } else { a[i] }, if i + j < 5 { a[j] } else { wrapped[j] });
                z[(i + j) % 5] += wide(left, right);
            }));
            Self::reduce(z)
        })
    }

    fn lazy_scale(&self, factor: u32) -> Self {
        debug_assert!(self.weighs(3) && factor < 1 << 17);
        Self::reduce(limbs!(i => wide(self.0[i], factor.into())))
    }

    /// A carry is below 2¹³, and 19 times that below 2¹⁸.
    #[inline(always)]
    fn carry(&self) -> Self {
        let high = limbs!(i => self.0[i] >> 51);
        let carried = [19 * high[4], high[0], high[1], high[2], high[3]];
        Self(limbs!(i => (self.0[i] & LOW_51) + carried[i]))
    }

    #[inline(always)]
    fn settle(&self) -> Self {
        *self
    }

    #[inline]
    fn blend(&self, mask: u8, other: &Self) -> Self {
        // Hidden from the optimizer, which might branch on it.
        let all = core::hint::black_box(u64::from(mask & 1).wrapping_neg());
        Self(limbs!(i => self.0[i] ^ (all & (self.0[i] ^ other.0[i]))))
    }

    fn permute(&self, _: &[u64; MAX_LANES]) -> Self {
        *self
    }

    fn mul(&self, other: &Self) -> Self {
        self.lazy_mul(other)
    }
}

#[cfg(test)]
impl super::tests::Limbs for Single {
    const OFFSETS: &[u32] = &[0, 51, 102, 153, 204];

    fn largest(weight: u64, _: usize) -> u64 {
        weight * WEIGHT - 1
    }

    fn largest_settled(_: usize) -> u64 {
        3 * WEIGHT - 1
    }

    fn from_limbs(_: Plain, limbs: &[u64]) -> Self {
        Self(limbs!(i => limbs[i]))
    }
}
