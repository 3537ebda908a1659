//! The processor's vector instructions, behind safe traits. The lanes use them only through here.
//!
//! A value of a type that implements [`Cpu`] proves that its instructions can run, and so does each
//! vector, since only such a value makes one.

mod stand_in;

// Targets for kernels and firmware leave out SSE2, because vector registers are not theirs to use.
cfg_select! {
    all(target_arch = "x86_64", target_feature = "sse2") => {
        mod avx2;
        mod avx512;
        mod detect;

        pub use avx2::{Avx2, Ymm};
        pub use avx512::Avx512;
        pub use detect::{avx2, ifma};
    }
    _ => {
        /// Lets code name the type on every architecture.
        pub type Avx512 = StandIn;

        /// This architecture has no IFMA.
        pub fn ifma() -> Option<Avx512> {
            None
        }
    }
}

use core::ops::{Add, BitAnd, BitOr, BitXor, Shl, Shr, Sub};

pub use stand_in::StandIn;

/// Permission to use one set of instructions.
pub trait Cpu: Copy + Send + Sync + 'static {
    /// Runs `work` in a function of its own, which is compiled for these instructions.
    ///
    /// A vector operation becomes one instruction only where it is inlined into such a function;
    /// elsewhere it is a call, which is correct but slow. So `work` and the small functions that it
    /// calls are marked `#[inline(always)]`, and each large function has a kernel of its own.
    fn kernel<R>(self, work: impl FnOnce() -> R) -> R;

    /// Starts to bring the first bytes of `value` into the cache.
    #[inline(always)]
    fn prefetch<T>(self, _value: &T) {}
}

/// The instructions that every processor has.
#[derive(Clone, Copy, Debug)]
pub struct Plain;

impl Cpu for Plain {
    #[inline(never)]
    fn kernel<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }
}

/// AVX-512 with its 52-bit multiplications, or a stand-in for it.
pub trait Ifma: Cpu {
    /// Eight words.
    type Vector: Vector<Cpu = Self>;

    /// `word` in every lane.
    fn splat(self, word: u64) -> Self::Vector;
    /// `words[i]` in lane `i`.
    fn load(self, words: &[u64; 8]) -> Self::Vector;
    /// `low` in the first four lanes, and `high` in the rest.
    fn load_halves(self, low: &[u64; 4], high: &[u64; 4]) -> Self::Vector;
}

/// Eight lanes of 64 bits. Sums wrap, shifts are by less than 64, and bit `i` of a mask is lane `i`.
pub trait Vector:
    Copy
    + Send
    + Sync
    + Add<Output = Self>
    + Sub<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    /// What makes these vectors.
    type Cpu: Ifma<Vector = Self>;

    /// The permission that this vector was made with.
    fn cpu(self) -> Self::Cpu;
    /// The lanes.
    fn to_array(self) -> [u64; 8];
    /// Adds the low 52 bits of `a·b`. Only the low 52 bits of `a` and `b` count.
    fn add_low_product(self, a: Self, b: Self) -> Self;
    /// Adds the high 52 bits of `a·b`. Only the low 52 bits of `a` and `b` count.
    fn add_high_product(self, a: Self, b: Self) -> Self;
    /// The low 64 bits of the product.
    fn wrapping_mul(self, other: Self) -> Self;
    /// Shifts right, and copies the sign bit.
    fn shr_signed(self, bits: u32) -> Self;
    /// The lanes that are equal.
    fn equal(self, other: Self) -> u8;
    /// The lanes that are less than `other`'s, as signed numbers.
    fn less_signed(self, other: Self) -> u8;
    /// `other` in the lanes of `mask`, and `self` in the rest.
    fn blend(self, mask: u8, other: Self) -> Self;
    /// Lane `i` takes lane `index[i] % 8`.
    fn permute(self, index: Self) -> Self;
    /// Lane `i` takes lane `index[i] % 16` of `self` followed by `other`.
    fn permute_with(self, index: Self, other: Self) -> Self;
    /// Lane `j` of result `i` is lane `i` of row `j`.
    fn transpose(rows: [Self; 8]) -> [Self; 8];
}
