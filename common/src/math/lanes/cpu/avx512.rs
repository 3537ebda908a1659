//! [`Ifma`] on a processor that has the instructions.
#![allow(unsafe_code)]

use core::arch::x86_64::*;
use core::mem::transmute;
use core::ops::{Add, BitAnd, BitOr, BitXor, Shl, Shr, Sub};

use super::{Cpu, Ifma, Vector};

/// Proof that the processor has AVX-512 F, DQ, VL and IFMA.
#[derive(Clone, Copy, Debug)]
pub struct Avx512(());

/// A 512-bit register.
#[derive(Clone, Copy)]
pub struct Zmm(__m512i);

/// Calls intrinsics that work on registers alone, where an [`Avx512`] or a [`Zmm`] is at hand.
macro_rules! proven {
    ($call:expr) => {
        // SAFETY: such intrinsics need only their processor features, which either value proves.
        unsafe { $call }
    };
}

impl Avx512 {
    /// # Safety
    ///
    /// The processor must have the four features.
    pub(super) unsafe fn new() -> Self {
        Self(())
    }
}

impl Cpu for Avx512 {
    #[inline(always)]
    fn kernel<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx512f,avx512dq,avx512vl,avx512ifma")]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // The compiler ignores `inline(never)` on a function with target features, but not on its caller.
        #[inline(never)]
        fn apart<R>(_: Avx512, work: impl FnOnce() -> R) -> R {
            // SAFETY: the first argument proves the features.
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

impl Ifma for Avx512 {
    type Vector = Zmm;

    #[inline(always)]
    fn splat(self, word: u64) -> Zmm {
        Zmm(proven!(_mm512_set1_epi64(word.cast_signed())))
    }

    #[inline(always)]
    fn load(self, words: &[u64; 8]) -> Zmm {
        // SAFETY: both types are 64 bytes, of which every pattern is valid.
        Zmm(unsafe { transmute::<[u64; 8], __m512i>(*words) })
    }

    #[inline(always)]
    fn load_halves(self, low: &[u64; 4], high: &[u64; 4]) -> Zmm {
        // SAFETY: both types are 32 bytes, of which every pattern is valid.
        let (low, high) = unsafe { (transmute::<[u64; 4], __m256i>(*low), transmute::<[u64; 4], __m256i>(*high)) };
        Zmm(proven!(_mm512_inserti64x4::<1>(_mm512_castsi256_si512(low), high)))
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $intrinsic:ident,)*) => {$(
        impl $operator for Zmm {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(proven!($intrinsic(self.0, other.0)))
            }
        }
    )*};
}

operators! {
    Add add _mm512_add_epi64,
    Sub sub _mm512_sub_epi64,
    BitAnd bitand _mm512_and_si512,
    BitOr bitor _mm512_or_si512,
    BitXor bitxor _mm512_xor_si512,
}

impl Shl<u32> for Zmm {
    type Output = Self;

    #[inline(always)]
    fn shl(self, bits: u32) -> Self {
        Self(proven!(_mm512_sllv_epi64(self.0, _mm512_set1_epi64(bits.into()))))
    }
}

impl Shr<u32> for Zmm {
    type Output = Self;

    #[inline(always)]
    fn shr(self, bits: u32) -> Self {
        Self(proven!(_mm512_srlv_epi64(self.0, _mm512_set1_epi64(bits.into()))))
    }
}

impl Zmm {
    /// The even words of both in turn, and the odd ones.
    #[inline(always)]
    fn interleave_words(self, other: Self) -> (Self, Self) {
        proven!((Self(_mm512_unpacklo_epi64(self.0, other.0)), Self(_mm512_unpackhi_epi64(self.0, other.0))))
    }

    /// The even 128-bit quarters of `self` and then of `other`, and the odd ones.
    #[inline(always)]
    fn split_quarters(self, other: Self) -> (Self, Self) {
        let even = proven!(_mm512_shuffle_i64x2::<0b10_00_10_00>(self.0, other.0));
        let odd = proven!(_mm512_shuffle_i64x2::<0b11_01_11_01>(self.0, other.0));
        (Self(even), Self(odd))
    }
}

impl Vector for Zmm {
    type Cpu = Avx512;

    #[inline(always)]
    fn cpu(self) -> Avx512 {
        Avx512(())
    }

    #[inline(always)]
    fn to_array(self) -> [u64; 8] {
        // SAFETY: both types are 64 bytes, of which every pattern is valid.
        unsafe { transmute::<__m512i, [u64; 8]>(self.0) }
    }

    #[inline(always)]
    fn add_low_product(self, a: Self, b: Self) -> Self {
        Self(proven!(_mm512_madd52lo_epu64(self.0, a.0, b.0)))
    }

    #[inline(always)]
    fn add_high_product(self, a: Self, b: Self) -> Self {
        Self(proven!(_mm512_madd52hi_epu64(self.0, a.0, b.0)))
    }

    #[inline(always)]
    fn wrapping_mul(self, other: Self) -> Self {
        Self(proven!(_mm512_mullo_epi64(self.0, other.0)))
    }

    #[inline(always)]
    fn shr_signed(self, bits: u32) -> Self {
        Self(proven!(_mm512_srav_epi64(self.0, _mm512_set1_epi64(bits.into()))))
    }

    #[inline(always)]
    fn equal(self, other: Self) -> u8 {
        proven!(_mm512_cmpeq_epi64_mask(self.0, other.0))
    }

    #[inline(always)]
    fn less_signed(self, other: Self) -> u8 {
        proven!(_mm512_cmplt_epi64_mask(self.0, other.0))
    }

    #[inline(always)]
    fn blend(self, mask: u8, other: Self) -> Self {
        Self(proven!(_mm512_mask_blend_epi64(mask, self.0, other.0)))
    }

    #[inline(always)]
    fn permute(self, index: Self) -> Self {
        Self(proven!(_mm512_permutexvar_epi64(index.0, self.0)))
    }

    #[inline(always)]
    fn permute_with(self, index: Self, other: Self) -> Self {
        Self(proven!(_mm512_permutex2var_epi64(self.0, index.0, other.0)))
    }

    #[inline(always)]
    fn transpose([r0, r1, r2, r3, r4, r5, r6, r7]: [Self; 8]) -> [Self; 8] {
        let ((a0, a1), (a2, a3)) = (r0.interleave_words(r1), r2.interleave_words(r3));
        let ((a4, a5), (a6, a7)) = (r4.interleave_words(r5), r6.interleave_words(r7));
        let ((b0, b2), (b1, b3)) = (a0.split_quarters(a2), a1.split_quarters(a3));
        let ((b4, b6), (b5, b7)) = (a4.split_quarters(a6), a5.split_quarters(a7));
        let ((c0, c4), (c1, c5)) = (b0.split_quarters(b4), b1.split_quarters(b5));
        let ((c2, c6), (c3, c7)) = (b2.split_quarters(b6), b3.split_quarters(b7));
        [c0, c1, c2, c3, c4, c5, c6, c7]
    }
}
