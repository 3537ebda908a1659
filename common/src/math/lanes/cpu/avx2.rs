//! The AVX2 instructions that Curve25519 needs, on four lanes of 64 bits.
#![allow(unsafe_code)]

use core::arch::x86_64::*;
use core::mem::transmute;
use core::ops::{Add, BitAnd, BitOr, Shl, Shr, Sub};

use super::Cpu;

/// Proof that the processor has AVX2.
#[derive(Clone, Copy, Debug)]
pub struct Avx2(());

/// A 256-bit register. Sums wrap, and shifts are by less than 64.
#[derive(Clone, Copy)]
pub struct Ymm(__m256i);

/// Calls intrinsics that work on registers alone, where an [`Avx2`] or a [`Ymm`] is at hand.
macro_rules! proven {
    ($call:expr) => {
        // SAFETY: such intrinsics need only AVX2, which either value proves.
        unsafe { $call }
    };
}

impl Avx2 {
    /// # Safety
    ///
    /// The processor must have AVX2.
    pub(super) unsafe fn new() -> Self {
        Self(())
    }

    /// `word` in every lane.
    #[inline(always)]
    pub fn splat(self, word: u64) -> Ymm {
        Ymm(proven!(_mm256_set1_epi64x(word.cast_signed())))
    }

    /// `words[i]` in lane `i`.
    #[inline(always)]
    pub fn load(self, words: &[u64; 4]) -> Ymm {
        // SAFETY: both types are 32 bytes, of which every pattern is valid.
        Ymm(unsafe { transmute::<[u64; 4], __m256i>(*words) })
    }
}

impl Cpu for Avx2 {
    #[inline(always)]
    fn kernel<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2")]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            // This aligns the frame. Without it, vectors spill across cache lines.
            core::hint::black_box(&mut core::mem::MaybeUninit::<Ymm>::uninit());
            work()
        }
        // The compiler ignores `inline(never)` on a function with target features, but not on its caller.
        #[inline(never)]
        fn apart<R>(_: Avx2, work: impl FnOnce() -> R) -> R {
            // SAFETY: the first argument proves the feature.
            unsafe { enabled(work) }
        }
        apart(self, work)
    }

    #[inline(always)]
    fn prefetch<T>(self, value: &T) {
        // SAFETY: SSE is part of x86-64, and a prefetch changes nothing that a program can see.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(core::ptr::from_ref(value).cast()) }
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $intrinsic:ident,)*) => {$(
        impl $operator for Ymm {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(proven!($intrinsic(self.0, other.0)))
            }
        }
    )*};
}

operators! {
    Add add _mm256_add_epi64,
    Sub sub _mm256_sub_epi64,
    BitAnd bitand _mm256_and_si256,
    BitOr bitor _mm256_or_si256,
}

impl Shl<u32> for Ymm {
    type Output = Self;

    #[inline(always)]
    fn shl(self, bits: u32) -> Self {
        Self(proven!(_mm256_sllv_epi64(self.0, _mm256_set1_epi64x(bits.into()))))
    }
}

impl Shr<u32> for Ymm {
    type Output = Self;

    #[inline(always)]
    fn shr(self, bits: u32) -> Self {
        Self(proven!(_mm256_srlv_epi64(self.0, _mm256_set1_epi64x(bits.into()))))
    }
}

impl Ymm {
    /// The permission that this vector was made with.
    #[inline(always)]
    pub fn cpu(self) -> Avx2 {
        Avx2(())
    }

    /// The lanes.
    #[inline(always)]
    pub fn to_array(self) -> [u64; 4] {
        // SAFETY: both types are 32 bytes, of which every pattern is valid.
        unsafe { transmute::<__m256i, [u64; 4]>(self.0) }
    }

    /// The product of the lanes' low 32 bits.
    #[inline(always)]
    pub fn widening_mul(self, other: Self) -> Self {
        Self(proven!(_mm256_mul_epu32(self.0, other.0)))
    }

    /// The product, where it fits 32 bits. The compiler makes five instructions of a widening one by a constant.
    #[inline(always)]
    pub fn narrow_mul(self, other: Self) -> Self {
        Self(proven!(_mm256_mullo_epi32(self.0, other.0)))
    }

    /// Twice each lane, where that fits 32 bits.
    #[inline(always)]
    pub fn narrow_double(self) -> Self {
        Self(proven!(_mm256_add_epi32(self.0, self.0)))
    }

    /// `other` in the lanes whose bit is set in `mask`, and `self` in the rest.
    #[inline(always)]
    pub fn blend(self, mask: u8, other: Self) -> Self {
        let bits = self.cpu().load(&[1, 2, 4, 8]);
        let chosen = self.cpu().splat(mask.into()) & bits;
        Self(proven!(_mm256_blendv_epi8(self.0, other.0, _mm256_cmpeq_epi64(chosen.0, bits.0))))
    }

    /// Lane `i` takes lane `index[i]`, which is less than four.
    #[inline(always)]
    pub fn permute(self, index: Self) -> Self {
        // The instruction moves 32-bit halves: `2·index` and the one after it.
        let halves = index << 1 | index << 33 | self.cpu().splat(1 << 32);
        Self(proven!(_mm256_permutevar8x32_epi32(self.0, halves.0)))
    }

    /// Lane `j` of result `i` is lane `i` of row `j`.
    #[inline(always)]
    pub fn transpose([a, b, c, d]: [Self; 4]) -> [Self; 4] {
        let (ab_even, ab_odd) = proven!((_mm256_unpacklo_epi64(a.0, b.0), _mm256_unpackhi_epi64(a.0, b.0)));
        let (cd_even, cd_odd) = proven!((_mm256_unpacklo_epi64(c.0, d.0), _mm256_unpackhi_epi64(c.0, d.0)));
        proven!([
            Self(_mm256_permute2x128_si256::<0x20>(ab_even, cd_even)),
            Self(_mm256_permute2x128_si256::<0x20>(ab_odd, cd_odd)),
            Self(_mm256_permute2x128_si256::<0x31>(ab_even, cd_even)),
            Self(_mm256_permute2x128_si256::<0x31>(ab_odd, cd_odd)),
        ])
    }
}
