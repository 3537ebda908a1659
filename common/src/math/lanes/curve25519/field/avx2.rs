//! Four elements, as ten limbs of 26 and 25 bits in turn, for AVX2.
//!
//! At weight `w`, a limb of `b` bits is below `w·(2ᵇ + 2ᵇ⁻⁷)`. Any weight up to 3 is settled: 19 times
//! such a limb still fits the 32 bits that the multiplier reads.

use super::{Field, MAX_LANES, Words};
use crate::math::lanes::cpu::{Avx2, Cpu, Ymm};

macro_rules! limbs {
    ($i:ident => $value:expr) => {
        unroll!($i in [0 1 2 3 4 5 6 7 8 9] => $value)
    };
}

/// Four field elements.
#[derive(Clone, Copy)]
pub struct Four([Ymm; 10]);

#[inline(always)]
const fn bits(limb: usize) -> u32 {
    if limb & 1 == 0 { 26 } else { 25 }
}

#[inline(always)]
const fn largest(weight: u64, limb: usize) -> u64 {
    weight.wrapping_mul(129 << bits(limb) >> 7).wrapping_sub(1)
}

#[inline(always)]
fn low(value: Ymm, limb: usize) -> Ymm {
    value & value.cpu().splat(!(u64::MAX << bits(limb)))
}

#[inline(always)]
fn times_19(value: Ymm) -> Ymm {
    value.narrow_mul(value.cpu().splat(19))
}

impl Four {
    /// Whether every limb keeps the bound of `weight`.
    #[inline(always)]
    fn weighs(&self, weight: u64) -> bool {
        let (cpu, mut signs) = (self.cpu(), self.cpu().splat(0));
        limbs!(i => signs = signs | self.0[i] | (cpu.splat(largest(weight, i)) - self.0[i]));
        let [a, b, c, d] = signs.to_array();
        (a | b | c | d) >> 63 == 0
    }

    /// Carries the columns of a product, in two chains that fill each other's latency.
    ///
    /// The largest column is the first, at `124.5·2⁵²` times both weights, and so below 2⁶³. What the
    /// chains leave in limbs 1 and 5 exceeds 25 bits by less than 2¹⁸.
    #[inline(always)]
    fn reduce(mut z: [Ymm; 10]) -> Self {
        unroll!(i in [0 4 1 5 2 6 3 7 4 8] => (z[i], z[i + 1]) = (low(z[i], i), z[i + 1] + (z[i] >> bits(i))));
        // The last carry has up to 38 bits, so it goes round in two parts.
        let first = z[0] + times_19(low(z[9] >> 25, 0));
        z[1] = z[1] + times_19(z[9] >> 51) + (first >> 26);
        (z[0], z[9]) = (low(first, 0), low(z[9], 9));
        Self(z)
    }

    #[inline(always)]
    fn from_words([a, b, c, d]: [Ymm; 4]) -> Self {
        let pairs = [a, a >> 51 | b << 13, b >> 38 | c << 26, c >> 25 | d << 39, d >> 12];
        Self(limbs!(i => low(if i & 1 == 0 { pairs[i / 2] } else { pairs[i / 2] >> 26 }, i)))
    }
}

impl Field for Four {
    type Cpu = Avx2;
    const LANES: usize = 4;

    #[inline(always)]
    fn cpu(&self) -> Avx2 {
        self.0[0].cpu()
    }

    #[inline(always)]
    fn splat(cpu: Avx2, words: &Words) -> Self {
        small!(cpu, Self::from_words(unroll!(i in [0 1 2 3] => cpu.splat(words[i]))))
    }

    #[inline(always)]
    fn load(cpu: Avx2, lanes: &[&Words; MAX_LANES]) -> Self {
        small!(cpu, Self::from_words(Ymm::transpose(unroll!(i in [0 1 2 3] => cpu.load(lanes[i])))))
    }

    fn store(&self) -> [Words; MAX_LANES] {
        kernel!(self.cpu(), {
            // The value is now below 2p, and is at least p exactly if adding 19 overflows 255 bits.
            let (mut limbs, mut carry) = (self.carry().0, self.cpu().splat(19));
            limbs!(i => carry = (limbs[i] + carry) >> bits(i));
            limbs[0] = limbs[0] + times_19(carry);
            unroll!(i in [1 2 3 4 5 6 7 8 9] => limbs[i] = limbs[i] + (limbs[i - 1] >> bits(i - 1)));
            let limbs = limbs!(i => low(limbs[i], i));
            let [a, b, c, d, e] = unroll!(i in [0 1 2 3 4] => limbs[2 * i] | limbs[2 * i + 1] << 26);
            let rows = Ymm::transpose([a | b << 51, b >> 13 | c << 38, c >> 26 | d << 25, d >> 39 | e << 12]);
            unroll!(lane in [0 1 2 3 4 5 6 7] => rows[lane % 4].to_array())
        })
    }

    #[inline(always)]
    fn add(&self, other: &Self) -> Self {
        small!(self.cpu(), {
            let sum = Self(limbs!(i => self.0[i] + other.0[i]));
            debug_assert!(sum.weighs(8));
            sum
        })
    }

    /// Adds `2p`, whose limbs lie between one weight and two.
    #[inline(always)]
    fn sub(&self, other: &Self) -> Self {
        small!(self.cpu(), {
            debug_assert!(self.weighs(6) && other.weighs(1));
            let twice_p = limbs!(i => (2 << bits(i)) - if i == 0 { 38 } else { 2 });
            Self(limbs!(i => self.0[i] + self.cpu().splat(twice_p[i]) - other.0[i]))
        })
    }

    /// Two odd limbs each lie half a bit above their place, so their product counts twice. With a
    /// hundred multiplications, this gains nothing from being inlined.
    #[inline(always)]
    fn lazy_mul(&self, other: &Self) -> Self {
        kernel!(self.cpu(), {
            debug_assert!(self.weighs(3) && other.weighs(3));
            let (a, b, mut z) = (&self.0, &other.0, [self.cpu().splat(0); 10]);
            let wrapped = limbs!(j => times_19(b[j]));
            limbs!(i => {
                let twice = a[i].narrow_double();
                limbs!(j => {
                    let left = if i & j & 1 == 1 { twice } else { a[i] };
                    let right = if i + j < 10 { b[j] } else { wrapped[j] };
                    z[(i + j) % 10] = z[(i + j) % 10] + left.widening_mul(right);
                })
            });
            Self::reduce(z)
        })
    }

    #[inline(always)]
    fn lazy_square(&self) -> Self {
        kernel!(self.cpu(), {
            debug_assert!(self.weighs(3));
            let (a, mut z) = (&self.0, [self.cpu().splat(0); 10]);
            let wrapped = limbs!(j => times_19(a[j]));
            limbs!(i => {
                let multiples = [a[i], a[i].narrow_double(), a[i].narrow_double().narrow_double()];
                limbs!(j => if i <= j {
                    let left = multiples[usize::from(i < j) + (i & j & 1)];
                    let right = if i + j < 10 { a[j] } else { wrapped[j] };
                    z[(i + j) % 10] = z[(i + j) % 10] + left.widening_mul(right);
                })
            });
            Self::reduce(z)
        })
    }

    #[inline(always)]
    fn lazy_scale(&self, factor: u32) -> Self {
        kernel!(self.cpu(), {
            debug_assert!(self.weighs(3) && factor < 1 << 17);
            Self::reduce(limbs!(i => self.0[i].widening_mul(self.cpu().splat(factor.into()))))
        })
    }

    /// A carry is at most 8.
    #[inline(always)]
    fn carry(&self) -> Self {
        small!(self.cpu(), {
            debug_assert!(self.weighs(8));
            let high = limbs!(i => self.0[i] >> bits(i));
            Self(limbs!(i => low(self.0[i], i) + if i == 0 { times_19(high[9]) } else { high[(i + 9) % 10] }))
        })
    }

    #[inline(always)]
    fn settle(&self) -> Self {
        *self
    }

    #[inline(always)]
    fn blend(&self, mask: u8, other: &Self) -> Self {
        small!(self.cpu(), Self(limbs!(i => self.0[i].blend(mask, other.0[i]))))
    }

    #[inline(always)]
    fn permute(&self, &[a, b, c, d, ..]: &[u64; MAX_LANES]) -> Self {
        small!(self.cpu(), {
            let from = self.cpu().load(&[a, b, c, d]);
            Self(limbs!(i => self.0[i].permute(from)))
        })
    }

    fn mul(&self, other: &Self) -> Self {
        self.lazy_mul(other)
    }

    fn square(&self) -> Self {
        self.lazy_square()
    }
}

#[cfg(test)]
impl super::tests::Limbs for Four {
    const OFFSETS: &[u32] = &[0, 26, 51, 77, 102, 128, 153, 179, 204, 230];

    fn largest(weight: u64, limb: usize) -> u64 {
        largest(weight, limb)
    }

    fn largest_settled(limb: usize) -> u64 {
        largest(3, limb)
    }

    fn from_limbs(cpu: Avx2, limbs: &[u64]) -> Self {
        Self(limbs!(i => cpu.splat(limbs[i])))
    }
}
