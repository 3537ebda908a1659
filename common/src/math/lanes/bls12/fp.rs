//! Eight elements of Fp, one in each lane.
//!
//! An element `x` is held as any number congruent to `x·R`, in eight signed limbs that are 52 bits
//! apart (Montgomery, "Modular multiplication without trial division"). `R` exceeds `p` by 35 bits,
//! so sums need no reduction. They only need their carries before a product: an element is *carried*
//! when each limb lies from zero to `2^52 - 1`. [`Bound`] holds the rules.

use core::iter::once;
use core::ops::{Add, Mul, Neg, Sub};

use blst::blst_fp;

use super::bound::Bound;
use super::constants::{FOLDS, FROM_BLST, Limbs, MINUS_INVERSE, ONE, P, RECIPROCAL, TO_BLST};
use crate::math::lanes::cpu::{Cpu, Ifma, Vector};

const LOW_52: u64 = (1 << 52) - 1;

/// For each lane of a result, the lane that it is taken from.
pub type Index = [u64; 8];

#[derive(Clone, Copy)]
pub struct Fp<V> {
    limbs: [V; 8],
    bound: Bound,
}

/// A sum of products that is not yet divided by `R`.
#[derive(Clone, Copy)]
pub struct Wide<V> {
    limbs: [V; 16],
    bound: Bound,
}

/// Carried elements of at most `5p`, in a form that is the same for every [`Ifma`].
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Stored([[u64; 8]; 8]);

/// One term of [`Fp::mix`]: lane `i` gets `times[i]` times lane `from[i]`.
pub struct Term {
    pub from: Index,
    pub times: [i64; 8],
}

impl<V: Vector> Wide<V> {
    #[inline(always)]
    pub fn zero(cpu: V::Cpu) -> Self {
        Self { limbs: [cpu.splat(0); 16], bound: Bound::carried(0) }
    }

    /// Adds `a·b`, for carried factors.
    #[inline(always)]
    pub fn add_product(self, a: &Fp<V>, b: &Fp<V>) -> Self {
        inline!(a.cpu(), {
            let mut z = self.limbs;
            eight!(i => {
                eight!(j => z[i + j] = z[i + j].add_low_product(a.limbs[i], b.limbs[j]));
                eight!(j => z[i + j + 1] = z[i + j + 1].add_high_product(a.limbs[i], b.limbs[j]));
            });
            Self { limbs: z, bound: self.bound.plus(a.bound.product(b.bound)) }
        })
    }

    /// Divides by `R`. The result is not carried. It is below `5p`, and above `-p` if this is negative.
    ///
    /// Montgomery's eight rounds would each wait for the one before. Here the seven low limbs are
    /// divided by `2^364` side by side, through [`FOLDS`], and only the eighth takes such a round.
    /// The folds add less than `3.51p`, that round less than `p`, and the rest is at most `0.41p`.
    #[inline(always)]
    pub fn reduce(self) -> Fp<V> {
        let cpu = self.limbs[0].cpu();
        inline!(cpu, {
            let mut z = self.limbs;
            eight!(i => {
                // Only the low 52 bits of a factor count, and the others are carried.
                let (factor, row) = match FOLDS.get(i) {
                    Some(row) => (z[i], row),
                    None => (cpu.splat(0).add_low_product(z[i], cpu.splat(MINUS_INVERSE)), &P),
                };
                eight!(j => z[j + 7] = z[j + 7].add_low_product(factor, cpu.splat(row[j])));
                eight!(j => z[j + 8] = z[j + 8].add_high_product(factor, cpu.splat(row[j])));
                z[i + 1] = z[i + 1] + z[i].shr_signed(52);
            });
            Fp { limbs: eight!(i => z[i + 8]), bound: self.bound.after_reduction() }
        })
    }

    /// See [`Fp::permute`].
    #[inline(always)]
    pub fn permute(self, index: &Index) -> Self {
        let index = self.limbs[0].cpu().load(index);
        inline!(index.cpu(), Self { limbs: sixteen!(i => self.limbs[i].permute(index)), bound: self.bound })
    }
}

/// What elements and wide sums have in common. No result is carried.
macro_rules! linear {
    ($name:ident, $each:ident) => {
        impl<V: Vector> Add for $name<V> {
            type Output = Self;

            #[inline(always)]
            fn add(self, other: Self) -> Self {
                inline!(self.limbs[0].cpu(), {
                    let limbs = $each!(i => self.limbs[i] + other.limbs[i]);
                    Self { limbs, bound: self.bound.plus(other.bound) }
                })
            }
        }

        impl<V: Vector> Sub for $name<V> {
            type Output = Self;

            #[inline(always)]
            fn sub(self, other: Self) -> Self {
                inline!(self.limbs[0].cpu(), {
                    let limbs = $each!(i => self.limbs[i] - other.limbs[i]);
                    Self { limbs, bound: self.bound.plus(other.bound.times(-1)) }
                })
            }
        }

        impl<V: Vector> Neg for $name<V> {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                Self::zero(self.limbs[0].cpu()) - self
            }
        }

        impl<V: Vector> $name<V> {
            /// `other` in the lanes of `mask`.
            #[inline(always)]
            pub fn blend(self, mask: u8, other: Self) -> Self {
                inline!(self.limbs[0].cpu(), {
                    let limbs = $each!(i => self.limbs[i].blend(mask, other.limbs[i]));
                    Self { limbs, bound: self.bound.either(other.bound) }
                })
            }
        }
    };
}

linear!(Fp, eight);
linear!(Wide, sixteen);

impl<V: Vector> Mul for &Fp<V> {
    type Output = Fp<V>;

    /// The factors and the result are carried, and the result is below `5p`.
    #[inline(always)]
    fn mul(self, other: Self) -> Fp<V> {
        kernel!(self.cpu(), self.wide(other).reduce().carry())
    }
}

impl<V: Vector> Fp<V> {
    #[inline(always)]
    pub fn cpu(&self) -> V::Cpu {
        self.limbs[0].cpu()
    }

    /// A number below `p`, in every lane.
    #[inline(always)]
    pub fn splat(cpu: V::Cpu, limbs: &Limbs) -> Self {
        inline!(cpu, Self { limbs: eight!(i => cpu.splat(limbs[i])), bound: Bound::carried(1) })
    }

    #[inline(always)]
    pub fn zero(cpu: V::Cpu) -> Self {
        Self { bound: Bound::carried(0), ..Self::splat(cpu, &[0; 8]) }
    }

    #[inline(always)]
    pub fn one(cpu: V::Cpu) -> Self {
        Self::splat(cpu, &ONE)
    }

    /// Asserts, in debug builds, that this is carried and can never exceed `high·p`.
    #[inline(always)]
    pub fn check(&self, high: i64) {
        self.bound.check(high);
    }

    /// The same element, which is carried, with nothing more known than that it is at most `high·p`.
    /// A formula that starts from this is checked for all operands that its type allows.
    #[inline(always)]
    pub fn within(self, high: i64) -> Self {
        self.check(high);
        Self { bound: Bound::carried(high), ..self }
    }

    /// A small multiple, which is not carried.
    #[inline(always)]
    pub fn times(self, factor: i64) -> Self {
        inline!(self.cpu(), {
            let limbs = eight!(i => self.limbs[i].wrapping_mul(self.cpu().splat(factor.cast_unsigned())));
            Self { limbs, bound: self.bound.times(factor) }
        })
    }

    /// The value must not be negative.
    #[inline(always)]
    pub fn carry(self) -> Self {
        inline!(self.cpu(), {
            let mut x = self.limbs;
            eight!(i => if i < 7 {
                x[(i + 1) % 8] = x[(i + 1) % 8] + x[i].shr_signed(52);
                x[i] = x[i] & self.cpu().splat(LOW_52);
            });
            Self { limbs: x, bound: self.bound.after_carry() }
        })
    }

    /// Adds `multiple·p`, which must leave no value negative, and carries.
    #[inline(always)]
    pub fn lift(self, multiple: i64) -> Self {
        inline!(self.cpu(), {
            let limbs = eight!(i => self.limbs[i] + self.cpu().splat(P[i] * multiple.cast_unsigned()));
            Self { limbs, bound: self.bound.plus(Bound::modulus().times(multiple)) }.carry()
        })
    }

    /// Takes a carried element to one below `2p`, which is not carried.
    #[inline(always)]
    pub fn shrink(self) -> Self {
        let cpu = self.cpu();
        inline!(cpu, {
            // The top limb gives the quotient by `p`, or one less.
            let quotient = cpu.splat(0).add_high_product(self.limbs[7], cpu.splat(RECIPROCAL));
            let limbs = eight!(i => self.limbs[i] - quotient.wrapping_mul(cpu.splat(P[i])));
            Self { limbs, bound: self.bound.after_shrink() }
        })
    }

    #[inline(always)]
    pub fn wide(&self, other: &Self) -> Wide<V> {
        Wide::zero(self.cpu()).add_product(self, other)
    }

    /// `a·b + c·d`, with one reduction, and the bounds of a product.
    pub fn two_products([a, b]: [&Self; 2], [c, d]: [&Self; 2]) -> Self {
        kernel!(a.cpu(), a.wide(b).add_product(c, d).reduce().carry())
    }

    /// The result has the bounds of a product.
    pub fn square(&self) -> Self {
        kernel!(self.cpu(), {
            let (x, mut z) = (self.limbs, [self.cpu().splat(0); 16]);
            eight!(i => eight!(j => if i < j {
                z[i + j] = z[i + j].add_low_product(x[i], x[j]);
                z[i + j + 1] = z[i + j + 1].add_high_product(x[i], x[j]);
            }));
            eight!(i => {
                z[2 * i] = (z[2 * i] << 1).add_low_product(x[i], x[i]);
                z[2 * i + 1] = (z[2 * i + 1] << 1).add_high_product(x[i], x[i]);
            });
            Wide { limbs: z, bound: self.bound.product(self.bound) }.reduce().carry()
        })
    }

    /// Lane `i` takes lane `index[i]`.
    #[inline(always)]
    pub fn permute(&self, index: &Index) -> Self {
        let index = self.cpu().load(index);
        inline!(self.cpu(), Self { limbs: eight!(i => self.limbs[i].permute(index)), bound: self.bound })
    }

    /// The same, where indices from 8 on name the lanes of `other`.
    #[inline(always)]
    pub fn permute_with(&self, index: &Index, other: &Self) -> Self {
        let index = self.cpu().load(index);
        inline!(self.cpu(), {
            let limbs = eight!(i => self.limbs[i].permute_with(index, other.limbs[i]));
            Self { limbs, bound: self.bound.either(other.bound) }
        })
    }

    /// Multiplies each lane by a small factor of its own. The result is not carried.
    #[inline(always)]
    pub fn scale(self, times: &[i64; 8]) -> Self {
        inline!(self.cpu(), {
            let factors = self.cpu().load(&eight!(lane => times[lane].cast_unsigned()));
            Self {
                limbs: eight!(i => self.limbs[i].wrapping_mul(factors)),
                bound: self.bound.mixed(once(times)),
            }
        })
    }

    /// Each lane becomes a sum of small multiples of lanes. The result is not carried.
    #[inline(always)]
    pub fn mix(&self, terms: &[Term]) -> Self {
        let cpu = self.cpu();
        inline!(cpu, {
            let mut sum = [cpu.splat(0); 8];
            for Term { from, times } in terms {
                let (from, times) = (cpu.load(from), cpu.load(&eight!(lane => times[lane].cast_unsigned())));
                sum = eight!(i => sum[i] + self.limbs[i].permute(from).wrapping_mul(times));
            }
            Self { limbs: sum, bound: self.bound.mixed(terms.iter().map(|term| &term.times)) }
        })
    }

    /// Lane `j` of result `i` is lane `i` of row `j`.
    pub fn transpose(rows: [&Self; 8]) -> [Self; 8] {
        kernel!(rows[0].cpu(), {
            let bound = rows.iter().fold(rows[0].bound, |all, row| all.either(row.bound));
            let mut columns = [Self { bound, ..*rows[0] }; 8];
            for limb in 0..8 {
                let words = V::transpose(eight!(row => rows[row].limbs[limb]));
                eight!(column => columns[column].limbs[limb] = words[column]);
            }
            columns
        })
    }

    /// The limbs of the one number below `p` that is congruent to this carried one.
    fn least(&self) -> [V; 8] {
        kernel!(self.cpu(), {
            let small = self.shrink().carry();
            // The difference may be negative, and is then not used. Its top limb has the sign.
            let less = Self { bound: small.bound, ..small - Self::splat(self.cpu(), &P) }.carry();
            less.blend(less.limbs[7].less_signed(self.cpu().splat(0)), small).limbs
        })
    }

    /// The lanes of this carried element that are zero.
    pub fn zeros(&self) -> u8 {
        kernel!(self.cpu(), {
            let [a, b, c, d, e, f, g, h] = self.least();
            (a | b | c | d | e | f | g | h).equal(self.cpu().splat(0))
        })
    }

    /// The lanes of this carried element whose least residue is odd.
    pub fn odd(&self) -> u8 {
        let cpu = self.cpu();
        kernel!(cpu, {
            let [lowest, ..] = (self * &Self::splat(cpu, &[1, 0, 0, 0, 0, 0, 0, 0])).least();
            (lowest & cpu.splat(1)).equal(cpu.splat(1))
        })
    }

    /// The result has the bounds of a product.
    pub fn from_blst(cpu: V::Cpu, elements: &[blst_fp; 8]) -> Self {
        kernel!(cpu, {
            let words = V::transpose(eight!(lane => {
                let [a, b, c, d, e, f] = elements[lane].l;
                cpu.load(&[a, b, c, d, e, f, 0, 0])
            }));
            let limbs = eight!(i => {
                let (at, shift) = (52 * i / 64, 52 * i as u32 % 64);
                (words[at] >> shift | words[at + 1] << 1 << (63 - shift)) & cpu.splat(LOW_52)
            });
            // Six words hold less than 10p.
            &Self { limbs, bound: Bound::carried(10) } * &Self::splat(cpu, &FROM_BLST)
        })
    }

    /// This must be carried.
    pub fn to_blst(self) -> [blst_fp; 8] {
        let cpu = self.cpu();
        kernel!(cpu, {
            let (limbs, mut words) = ((&self * &Self::splat(cpu, &TO_BLST)).least(), [cpu.splat(0); 8]);
            eight!(i => {
                let (at, shift) = (52 * i / 64, 52 * i as u32 % 64);
                words[at] = words[at] | limbs[i] << shift;
                words[at + 1] = words[at + 1] | limbs[i] >> 1 >> (63 - shift);
            });
            let elements = V::transpose(words);
            eight!(lane => {
                let [a, b, c, d, e, f, ..] = elements[lane].to_array();
                blst_fp { l: [a, b, c, d, e, f] }
            })
        })
    }

    pub fn store(&self) -> Stored {
        self.check(5);
        Stored(self.limbs.map(V::to_array))
    }

    #[inline(always)]
    pub fn load(cpu: V::Cpu, stored: &Stored) -> Self {
        inline!(cpu, Self { limbs: eight!(i => cpu.load(&stored.0[i])), bound: Bound::carried(5) })
    }
}

#[cfg(test)]
impl<V: Vector> Fp<V> {
    /// Carried numbers of at most `high·p`, one for each lane.
    pub fn from_limbs(cpu: V::Cpu, lanes: &[Limbs; 8], high: i64) -> Self {
        Self {
            limbs: V::transpose(lanes.each_ref().map(|limbs| cpu.load(limbs))),
            bound: Bound::carried(high),
        }
    }

    pub fn to_limbs(self) -> [Limbs; 8] {
        V::transpose(self.limbs).map(V::to_array)
    }
}
