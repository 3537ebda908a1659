//! The field of `p = 2²⁵⁵ - 19`, with one element in each lane. Every operation takes constant time.
//!
//! # Bounds
//!
//! Limbs are carried as seldom as possible. One rule serves every back end, in terms of an element's
//! *weight*:
//!
//! - A loaded element, a product and the result of [`Field::carry`] have weight 1.
//! - `a + b` has the sum of the weights. `a - b` has the weight of `a` plus 2, and `b` must have weight 1.
//! - No weight exceeds 8.
//! - A factor must be *settled*. Loaded and carried elements are, and [`Field::settle`] settles a weight
//!   of up to 3, but need not lower it.
//!
//! Each back end says what these mean for its limbs, and asserts that in debug builds.

/// An array with `$value` for each number listed. Loops and closures would not be unrolled in debug
/// builds, and would lose the kernel's instructions.
macro_rules! unroll {
    ($i:ident in [$($n:literal)*] => $value:expr) => {
        [$({
            let $i: usize = $n;
            $value
        }),*]
    };
}

/// The body of a small operation. Release builds inline it into each formula. Debug builds compile it
/// once, which keeps them quick to build and their stack frames small.
macro_rules! small {
    ($cpu:expr, $body:expr) => {{
        #[cfg(debug_assertions)]
        let result = kernel!($cpu, $body);
        #[cfg(not(debug_assertions))]
        let result = $body;
        result
    }};
}

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod avx2;
mod ifma;
mod inverse;
mod root;
mod single;

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
pub use avx2::Four;
pub use ifma::Eight;
pub use inverse::invert_all;
pub use root::{GROUP, sqrt_ratios};
pub use single::Single;

use crate::math::lanes::cpu::Cpu;

/// A number as little-endian words. This is how elements are stored, and pass between back ends.
pub type Words = [u64; 4];

/// The most lanes that a back end has. Arrays by lane have this length; a narrower one uses their start.
pub const MAX_LANES: usize = 8;

pub const ZERO: Words = [0; 4];
pub const ONE: Words = [1, 0, 0, 0];
/// The curve's `d = -121665/121666`.
pub const D: Words = [0x75eb4dca135978a3, 0x00700a4d4141d8ab, 0x8cc740797779e898, 0x52036cee2b6ffe73];
/// `2d`.
pub const D2: Words = [0xebd69b9426b2f159, 0x00e0149a8283b156, 0x198e80f2eef3d130, 0x2406d9dc56dffce7];
/// The even square root of -1.
pub const SQRT_M1: Words = [0xc4ee1b274a0ea0b0, 0x2f431806ad2fe478, 0x2b4d00993dfbd7a7, 0x2b8324804fc1df0b];

/// Reads little-endian bytes.
pub fn to_words(bytes: &[u8; 32]) -> Words {
    let words = bytes.as_chunks::<8>().0;
    unroll!(i in [0 1 2 3] => u64::from_le_bytes(words[i]))
}

/// Writes little-endian bytes.
pub fn to_bytes(words: &Words) -> [u8; 32] {
    let mut bytes = [0; 32];
    bytes.copy_from_slice(words.map(u64::to_le_bytes).as_flattened());
    bytes
}

/// Field elements side by side. Bit `i` of a mask stands for lane `i`.
pub trait Field: Copy {
    /// The instructions that it runs on.
    type Cpu: Cpu;
    /// How many elements it holds.
    const LANES: usize;

    /// The permission that it was made with.
    fn cpu(&self) -> Self::Cpu;
    /// The same element in every lane. Bit 255 is ignored.
    fn splat(cpu: Self::Cpu, words: &Words) -> Self;
    /// An element for each lane. Bit 255 is ignored.
    fn load(cpu: Self::Cpu, lanes: &[&Words; MAX_LANES]) -> Self;
    /// Each lane's value, reduced below `p`.
    fn store(&self) -> [Words; MAX_LANES];
    /// The sum.
    fn add(&self, other: &Self) -> Self;
    /// The difference.
    fn sub(&self, other: &Self) -> Self;
    /// The product, not yet settled.
    fn lazy_mul(&self, other: &Self) -> Self;
    /// The square, not yet settled.
    fn lazy_square(&self) -> Self;
    /// The product with a number below 2¹⁷, not yet settled.
    fn lazy_scale(&self, factor: u32) -> Self;
    /// The same value, settled and of weight 1.
    fn carry(&self) -> Self;
    /// The same value, settled.
    fn settle(&self) -> Self;
    /// `other` in the lanes of `mask`, and `self` in the rest.
    fn blend(&self, mask: u8, other: &Self) -> Self;
    /// Lane `i` takes lane `from[i]`. The lanes' numbers are public.
    fn permute(&self, from: &[u64; MAX_LANES]) -> Self;

    /// [`Field::lazy_mul`], where nothing else can run until it is done. It may do more, to finish sooner.
    #[inline(always)]
    fn urgent_mul(&self, other: &Self) -> Self {
        self.lazy_mul(other)
    }

    /// The settled product. This one is never inlined, and suits code that runs seldom.
    fn mul(&self, other: &Self) -> Self {
        kernel!(self.cpu(), self.lazy_mul(other).settle())
    }

    /// The settled square, likewise.
    fn square(&self) -> Self {
        kernel!(self.cpu(), self.lazy_square().settle())
    }

    /// The negative of an element of weight 1, with weight 2.
    #[inline(always)]
    fn neg(&self) -> Self {
        Self::splat(self.cpu(), &ZERO).sub(self)
    }

    /// Negates an element of weight 1 in the lanes of `mask`, and carries it.
    fn negate_if(&self, mask: u8) -> Self {
        kernel!(self.cpu(), self.blend(mask, &self.neg()).carry())
    }

    /// The lanes that hold zero.
    fn is_zero(&self) -> u8 {
        mask::<Self>(&self.store(), |&[a, b, c, d]| {
            let any = a | b | c | d;
            !(any | any.wrapping_neg()) >> 63
        })
    }

    /// The lanes whose reduced value is odd, which RFC 9496 calls negative.
    fn is_odd(&self) -> u8 {
        mask::<Self>(&self.store(), |words| words[0] & 1)
    }

    /// The even one of an element of weight 1 and its negative.
    fn abs(&self) -> Self {
        self.negate_if(self.is_odd())
    }
}

/// Gathers a bit from each lane. The result is hidden from the optimizer, which might branch on it.
fn mask<F: Field>(lanes: &[Words; MAX_LANES], bit: impl Fn(&Words) -> u64) -> u8 {
    let bits = lanes.iter().take(F::LANES).rev().fold(0, |mask, words| mask << 1 | bit(words));
    core::hint::black_box(bits as u8)
}

/// For each lane, the words that `part` finds in its item. Lanes past the last item repeat the first.
///
/// There must be an item.
#[inline(always)]
pub fn lanes_of<'a, T>(items: &'a [T], part: impl Fn(&'a T) -> &'a Words) -> [&'a Words; MAX_LANES] {
    unroll!(lane in [0 1 2 3 4 5 6 7] => part(items.get(lane).unwrap_or(&items[0])))
}

/// The first `F::LANES` encodings, but for their top bits. Spare lanes hold zero.
pub fn load_bytes<F: Field>(cpu: F::Cpu, encodings: &[[u8; 32]]) -> F {
    let mut words = [ZERO; MAX_LANES];
    words.iter_mut().zip(encodings).for_each(|(words, bytes)| *words = to_words(bytes));
    let lanes = words.each_ref();
    kernel!(cpu, F::load(cpu, &lanes))
}

#[cfg(test)]
mod tests;
