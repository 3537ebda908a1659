//! Eight elements, as five limbs of 51 bits, for AVX-512 IFMA.
//!
//! The multiplier reads only 52 bits, so a settled limb is below `2⁵¹ + 2¹⁸`. Products are left
//! uncarried, and at weight `w` a limb is below `w·2⁵⁹`.

use super::{Field, MAX_LANES, Words};
use crate::math::lanes::cpu::{Ifma, Vector};

const LOW_51: u64 = (1 << 51) - 1;
const SETTLED: u64 = (1 << 51) + (1 << 18);
const WEIGHT: u64 = 1 << 59;

macro_rules! limbs {
    ($i:ident => $value:expr) => {
        unroll!($i in [0 1 2 3 4] => $value)
    };
}

/// Eight field elements.
#[derive(Clone, Copy)]
pub struct Eight<C: Ifma>([C::Vector; 5]);

impl<C: Ifma> Eight<C> {
    /// Whether every limb is below `bound`.
    #[inline(always)]
    fn is_below(&self, bound: u64) -> bool {
        let ([a, b, c, d, e], most) = (self.0, self.cpu().splat(bound - 1));
        // A limb above the bound makes its difference negative, unless it has the top bit itself.
        let signs = (most - a) | (most - b) | (most - c) | (most - d) | (most - e) | a | b | c | d | e;
        signs.less_signed(self.cpu().splat(0)) == 0
    }

    /// Folds the columns of a product, by `2²⁵⁵ = 19`.
    ///
    /// A low half is below 2⁵², and a doubled high half just above 2⁵¹ at most. The largest limb is the
    /// first, with `1 + 19·4` of the one and `19·5` of the other: less than `125·2⁵² < 2⁵⁹`.
    #[inline(always)]
    fn fold(columns: [C::Vector; 10]) -> Self {
        let nineteen = columns[0].cpu().splat(19);
        Self(limbs!(i => columns[i] + columns[i + 5].wrapping_mul(nineteen)))
    }

    /// Transposes each half of four vectors, as a four by four matrix.
    #[inline(always)]
    fn transpose_halves([a, b, c, d]: [C::Vector; 4]) -> [C::Vector; 4] {
        let cpu = a.cpu();
        let (even, odd) = (cpu.load(&[0, 8, 2, 10, 4, 12, 6, 14]), cpu.load(&[1, 9, 3, 11, 5, 13, 7, 15]));
        let (low, high) = (cpu.load(&[0, 1, 8, 9, 4, 5, 12, 13]), cpu.load(&[2, 3, 10, 11, 6, 7, 14, 15]));
        let (ab_even, ab_odd) = (a.permute_with(even, b), a.permute_with(odd, b));
        let (cd_even, cd_odd) = (c.permute_with(even, d), c.permute_with(odd, d));
        [
            ab_even.permute_with(low, cd_even),
            ab_odd.permute_with(low, cd_odd),
            ab_even.permute_with(high, cd_even),
            ab_odd.permute_with(high, cd_odd),
        ]
    }

    #[inline(always)]
    fn from_words([a, b, c, d]: [C::Vector; 4]) -> Self {
        let limbs = [a, a >> 51 | b << 13, b >> 38 | c << 26, c >> 25 | d << 39, d >> 12];
        Self(limbs!(i => limbs[i] & a.cpu().splat(LOW_51)))
    }
}

impl<C: Ifma> Field for Eight<C> {
    type Cpu = C;
    const LANES: usize = 8;

    #[inline(always)]
    fn cpu(&self) -> C {
        self.0[0].cpu()
    }

    #[inline(always)]
    fn splat(cpu: C, words: &Words) -> Self {
        small!(cpu, Self::from_words(unroll!(i in [0 1 2 3] => cpu.splat(words[i]))))
    }

    #[inline(always)]
    fn load(cpu: C, lanes: &[&Words; MAX_LANES]) -> Self {
        small!(cpu, {
            let rows = unroll!(i in [0 1 2 3] => cpu.load_halves(lanes[i], lanes[i + 4]));
            Self::from_words(Self::transpose_halves(rows))
        })
    }

    fn store(&self) -> [Words; MAX_LANES] {
        let cpu = self.cpu();
        kernel!(cpu, {
            // The value is now below 2p, and is at least p exactly if adding 19 overflows 255 bits.
            let (mut limbs, mut carry) = (self.carry().0, cpu.splat(19));
            limbs!(i => carry = (limbs[i] + carry) >> 51);
            limbs[0] = limbs[0].add_low_product(carry, cpu.splat(19));
            unroll!(i in [1 2 3 4] => limbs[i] = limbs[i] + (limbs[i - 1] >> 51));
            let [a, b, c, d, e] = limbs!(i => limbs[i] & cpu.splat(LOW_51));
            let rows = Self::transpose_halves([
                a | b << 51,
                b >> 13 | c << 38,
                c >> 26 | d << 25,
                d >> 39 | e << 12,
            ]);
            let rows = unroll!(i in [0 1 2 3] => rows[i].to_array());
            unroll!(lane in [0 1 2 3 4 5 6 7] => unroll!(i in [0 1 2 3] => rows[lane % 4][lane / 4 * 4 + i]))
        })
    }

    #[inline(always)]
    fn add(&self, other: &Self) -> Self {
        small!(self.cpu(), {
            let sum = Self(limbs!(i => self.0[i] + other.0[i]));
            debug_assert!(sum.is_below(8 * WEIGHT));
            sum
        })
    }

    /// Adds `2⁹·p`, whose limbs lie between one weight and two.
    #[inline(always)]
    fn sub(&self, other: &Self) -> Self {
        small!(self.cpu(), {
            debug_assert!(self.is_below(6 * WEIGHT) && other.is_below(WEIGHT));
            let p = [LOW_51 - 18, LOW_51, LOW_51, LOW_51, LOW_51];
            Self(limbs!(i => self.0[i] + self.cpu().splat(p[i] << 9) - other.0[i]))
        })
    }

    /// The instructions split a product at bit 52 and limbs lie 51 bits apart, so high halves count twice.
    #[inline(always)]
    fn lazy_mul(&self, other: &Self) -> Self {
        small!(self.cpu(), {
            debug_assert!(self.is_below(SETTLED) && other.is_below(SETTLED));
            let (a, b, mut z) = (&self.0, &other.0, [self.cpu().splat(0); 10]);
            limbs!(i => limbs!(j => z[i + j + 1] = z[i + j + 1].add_high_product(a[i], b[j])));
            unroll!(k in [1 2 3 4 5 6 7 8 9] => z[k] = z[k] + z[k]);
            limbs!(i => limbs!(j => z[i + j] = z[i + j].add_low_product(a[i], b[j])));
            Self::fold(z)
        })
    }

    /// The low halves do not wait for the high ones.
    #[inline(always)]
    fn urgent_mul(&self, other: &Self) -> Self {
        small!(self.cpu(), {
            debug_assert!(self.is_below(SETTLED) && other.is_below(SETTLED));
            let (a, b, zero) = (&self.0, &other.0, self.cpu().splat(0));
            let (mut low, mut high) = ([zero; 10], [zero; 10]);
            limbs!(i => limbs!(j => {
                high[i + j + 1] = high[i + j + 1].add_high_product(a[i], b[j]);
                low[i + j] = low[i + j].add_low_product(a[i], b[j]);
            }));
            Self::fold(unroll!(k in [0 1 2 3 4 5 6 7 8 9] => high[k] + high[k] + low[k]))
        })
    }

    /// Terms off the diagonal count twice again. So the columns gather what counts four times, are
    /// doubled, gather what counts twice, and are doubled again.
    #[inline(always)]
    fn lazy_square(&self) -> Self {
        macro_rules! off_diagonal {
            ($i:ident, $j:ident => $value:expr) => {{
                unroll!($j in [1 2 3 4] => unroll!($i in [0] => $value));
                unroll!($j in [2 3 4] => unroll!($i in [1] => $value));
                unroll!($j in [3 4] => unroll!($i in [2] => $value));
                unroll!($j in [4] => unroll!($i in [3] => $value));
            }};
        }
        small!(self.cpu(), {
            debug_assert!(self.is_below(SETTLED));
            let (a, mut z) = (&self.0, [self.cpu().splat(0); 10]);
            off_diagonal!(i, j => z[i + j + 1] = z[i + j + 1].add_high_product(a[i], a[j]));
            unroll!(k in [2 3 4 5 6 7 8] => z[k] = z[k] + z[k]);
            off_diagonal!(i, j => z[i + j] = z[i + j].add_low_product(a[i], a[j]));
            limbs!(i => z[2 * i + 1] = z[2 * i + 1].add_high_product(a[i], a[i]));
            unroll!(k in [1 2 3 4 5 6 7 8 9] => z[k] = z[k] + z[k]);
            limbs!(i => z[2 * i] = z[2 * i].add_low_product(a[i], a[i]));
            Self::fold(z)
        })
    }

    #[inline(always)]
    fn lazy_scale(&self, factor: u32) -> Self {
        small!(self.cpu(), {
            debug_assert!(self.is_below(SETTLED) && factor < 1 << 17);
            let (zero, factor) = (self.cpu().splat(0), self.cpu().splat(factor.into()));
            let high = limbs!(i => zero.add_high_product(self.0[i], factor) << 1);
            let carried = [high[4].wrapping_mul(self.cpu().splat(19)), high[0], high[1], high[2], high[3]];
            Self(limbs!(i => carried[i].add_low_product(self.0[i], factor)))
        })
    }

    /// A carry is below 2¹³, and 19 times that below 2¹⁸.
    #[inline(always)]
    fn carry(&self) -> Self {
        small!(self.cpu(), {
            let high = limbs!(i => self.0[i] >> 51);
            let low = limbs!(i => self.0[i] & self.cpu().splat(LOW_51));
            let first = low[0].add_low_product(high[4], self.cpu().splat(19));
            Self([first, low[1] + high[0], low[2] + high[1], low[3] + high[2], low[4] + high[3]])
        })
    }

    #[inline(always)]
    fn settle(&self) -> Self {
        self.carry()
    }

    #[inline(always)]
    fn blend(&self, mask: u8, other: &Self) -> Self {
        small!(self.cpu(), Self(limbs!(i => self.0[i].blend(mask, other.0[i]))))
    }

    #[inline(always)]
    fn permute(&self, from: &[u64; MAX_LANES]) -> Self {
        small!(self.cpu(), {
            let from = self.cpu().load(from);
            Self(limbs!(i => self.0[i].permute(from)))
        })
    }
}

#[cfg(test)]
impl<C: Ifma> super::tests::Limbs for Eight<C> {
    const OFFSETS: &[u32] = &[0, 51, 102, 153, 204];

    fn largest(weight: u64, _: usize) -> u64 {
        weight * WEIGHT - 1
    }

    fn largest_settled(_: usize) -> u64 {
        SETTLED - 1
    }

    fn from_limbs(cpu: C, limbs: &[u64]) -> Self {
        Self(limbs!(i => cpu.splat(limbs[i])))
    }
}
