//! [`Ifma`] in plain Rust, so that code for it can be tested on any processor.
//!
//! It is slow and takes no care over timing. Only tests and fuzz targets use it.
#![allow(clippy::indexing_slicing, reason = "every index is a lane's number")]

use core::array::from_fn;
use core::ops::{Add, BitAnd, BitOr, BitXor, Shl, Shr, Sub};

use super::{Cpu, Ifma, Vector};

/// Does what the IFMA instructions do, one lane at a time.
#[derive(Clone, Copy, Debug)]
pub struct StandIn;

/// Its vector.
#[derive(Clone, Copy)]
pub struct Words([u64; 8]);

const LOW_52: u64 = (1 << 52) - 1;

impl Cpu for StandIn {
    #[inline(never)]
    fn kernel<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }
}

impl Ifma for StandIn {
    type Vector = Words;

    fn splat(self, word: u64) -> Words {
        Words([word; 8])
    }

    fn load(self, words: &[u64; 8]) -> Words {
        Words(*words)
    }

    fn load_halves(self, low: &[u64; 4], high: &[u64; 4]) -> Words {
        Words::each(|i| if i < 4 { low[i] } else { high[i - 4] })
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $word:path,)*) => {$(
        impl $operator for Words {
            type Output = Self;

            // Inlining into unrolled formulas would only make tests slow to compile.
            #[inline(never)]
            fn $method(self, other: Self) -> Self {
                Self::each(|i| $word(self.0[i], other.0[i]))
            }
        }
    )*};
}

operators! {
    Add add u64::wrapping_add,
    Sub sub u64::wrapping_sub,
    BitAnd bitand u64::bitand,
    BitOr bitor u64::bitor,
    BitXor bitxor u64::bitxor,
}

impl Shl<u32> for Words {
    type Output = Self;

    fn shl(self, bits: u32) -> Self {
        Self::each(|i| self.0[i] << bits)
    }
}

impl Shr<u32> for Words {
    type Output = Self;

    fn shr(self, bits: u32) -> Self {
        Self::each(|i| self.0[i] >> bits)
    }
}

impl Words {
    #[inline(always)]
    fn each(lane: impl Fn(usize) -> u64) -> Self {
        Self([lane(0), lane(1), lane(2), lane(3), lane(4), lane(5), lane(6), lane(7)])
    }

    fn product(self, other: Self, lane: usize) -> u128 {
        u128::from(self.0[lane] & LOW_52) * u128::from(other.0[lane] & LOW_52)
    }
}

fn mask(lane: impl Fn(usize) -> bool) -> u8 {
    (0..8).map(|i| u8::from(lane(i)) << i).sum()
}

impl Vector for Words {
    type Cpu = StandIn;

    fn cpu(self) -> StandIn {
        StandIn
    }

    fn to_array(self) -> [u64; 8] {
        self.0
    }

    #[inline(never)]
    fn add_low_product(self, a: Self, b: Self) -> Self {
        Self::each(|i| self.0[i].wrapping_add(a.product(b, i) as u64 & LOW_52))
    }

    #[inline(never)]
    fn add_high_product(self, a: Self, b: Self) -> Self {
        Self::each(|i| self.0[i].wrapping_add((a.product(b, i) >> 52) as u64))
    }

    fn wrapping_mul(self, other: Self) -> Self {
        Self::each(|i| self.0[i].wrapping_mul(other.0[i]))
    }

    fn shr_signed(self, bits: u32) -> Self {
        Self::each(|i| (self.0[i].cast_signed() >> bits).cast_unsigned())
    }

    fn equal(self, other: Self) -> u8 {
        mask(|i| self.0[i] == other.0[i])
    }

    fn less_signed(self, other: Self) -> u8 {
        mask(|i| self.0[i].cast_signed() < other.0[i].cast_signed())
    }

    fn blend(self, mask: u8, other: Self) -> Self {
        Self::each(|i| if mask >> i & 1 == 1 { other.0[i] } else { self.0[i] })
    }

    fn permute(self, index: Self) -> Self {
        self.permute_with(index, self)
    }

    fn permute_with(self, index: Self, other: Self) -> Self {
        Self::each(|i| if index.0[i] & 8 == 0 { self } else { other }.0[index.0[i] as usize % 8])
    }

    fn transpose(rows: [Self; 8]) -> [Self; 8] {
        from_fn(|i| Self::each(|j| rows[j].0[i]))
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;
    use crate::math::transcript::Transcript;

    fn every_operation<C: Ifma>(cpu: C, words: &[[u64; 8]; 8]) -> Vec<[u64; 8]> {
        let rows = words.each_ref().map(|row| cpu.load(row));
        let ([a, b, c, ..], bits, mask) = (rows, words[3][0] as u32 % 64, words[3][1] as u8);
        let masks =
            [a.equal(a.blend(mask, b)), a.less_signed(b), a.less_signed(a)].map(|m| cpu.splat(m.into()));
        let plain = [a + b, a - b, a & b, a | b, a ^ b, a << bits, a >> bits, a.shr_signed(bits)];
        let products = [a.add_low_product(b, c), a.add_high_product(b, c), a.wrapping_mul(b)];
        let halves = cpu.load_halves(words[0].first_chunk().unwrap(), words[1].last_chunk().unwrap());
        let moves = [a.blend(mask, b), a.permute(b), a.permute_with(b, c), halves];
        [&masks[..], &plain, &products, &moves, &Vector::transpose(rows)]
            .concat()
            .iter()
            .map(|v| v.to_array())
            .collect()
    }

    #[test]
    fn it_does_what_the_processor_does() {
        let mut stream = Transcript::new("test").stream();
        for _ in 0..50 {
            let words = from_fn(|_| from_fn(|_| u64::from_le_bytes(*stream.array())));
            let expected = every_operation(StandIn, &words);
            assert_eq!(expected[3][5], words[0][5].wrapping_add(words[1][5]));
            assert!(super::super::ifma().is_none_or(|cpu| every_operation(cpu, &words) == expected));
        }
    }
}
