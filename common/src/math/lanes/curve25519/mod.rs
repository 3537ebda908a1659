//! Curve25519 in vector lanes, written once over a small field trait.
//!
//! The rest of `math` asks [`backend`] for the arithmetic, and uses `curve25519-dalek` where there is none.
#![allow(clippy::indexing_slicing, reason = "indices count limbs, lanes and digits, whose numbers are fixed")]

/// Runs the body in a [kernel](Cpu::kernel) of its own.
macro_rules! kernel {
    ($cpu:expr, $body:expr) => {
        $cpu.kernel(
            #[inline(always)]
            || $body,
        )
    };
}

mod comb;
mod digits;
mod ed25519;
mod edwards;
mod field;
mod product;
mod quad;
mod ristretto;
mod sum;
#[cfg(test)]
mod tests;
mod x25519;

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

pub use comb::{PublicComb, SecretComb};
use curve25519_dalek::Scalar;
pub use ed25519::Equation;
use edwards::Layout;
use field::{Eight, Field, GROUP, ONE, Single, Words, ZERO};
use quad::Quad;
use spin::Once;
#[cfg(test)]
pub(crate) use tests::with_every_backend;

use super::cpu::{Cpu, Ifma, Plain};

/// A point of the curve: its extended coordinates `X`, `Y`, `Z` and `T`, reduced. Any back end takes it.
#[derive(Clone, Copy)]
pub struct Point([Words; 4]);

impl Point {
    /// The neutral element.
    pub const IDENTITY: Self = Self([ZERO, ONE, ONE, ZERO]);

    /// Ed25519's base point, which is also ristretto255's generator.
    pub const BASE: Self = Self([
        [0xc9562d608f25d51a, 0x692cc7609525a7b2, 0xc0a4e231fdd6dc5c, 0x216936d3cd6e53fe],
        [0x6666666666666658, 0x6666666666666666, 0x6666666666666666, 0x6666666666666666],
        ONE,
        [0x6dde8ab3a5b7dda3, 0x20f09f80775152f5, 0x66ea4e8e64abe37d, 0x67875f0fd78b7665],
    ]);

    /// The negative.
    pub fn negated(&self) -> Self {
        let [x, y, z, t] = self.0;
        Self([Single::new(&x).neg().words(), y, z, Single::new(&t).neg().words()])
    }

    /// Whether both stand for one element of ristretto255, in constant time.
    pub fn equals_in_ristretto(&self, other: &Self) -> bool {
        ristretto::equal(self, other)
    }

    /// The encoding of RFC 8032, in constant time.
    pub fn encode_edwards(&self) -> [u8; 32] {
        wiping::<SHALLOW, _>(|| ed25519::encode(self))
    }
}

impl zeroize::Zeroize for Point {
    fn zeroize(&mut self) {
        self.0.zeroize();
    }
}

/// The curve's arithmetic on one set of instructions.
///
/// Only the methods with `vartime` in their names, and decoding, take time that depends on their values.
/// Slices that go together have the same length.
pub trait Backend: Send + Sync {
    /// The sum.
    fn add(&self, a: &Point, b: &Point) -> Point;
    /// Multiplies each point by `secret`, in place.
    fn multiply_each(&self, points: &mut [Point], secret: &Scalar);
    /// Tables a point of prime order, or an element of ristretto255, for secret scalars.
    fn secret_comb(&self, point: &Point) -> SecretComb;
    /// The tabled point times `secret`.
    fn multiply_fixed(&self, table: &SecretComb, secret: &Scalar) -> Point;
    /// Tables a point of prime order for public scalars, in at most `size` bytes or else one block.
    fn public_comb(&self, point: &Point, size: usize) -> PublicComb;
    /// Whether each signature's equation holds.
    fn vartime_verify(&self, equations: &[Equation<'_>]) -> Vec<bool>;
    /// `Σ scalars[i]·points[i]`.
    fn vartime_sum(&self, scalars: &[Scalar], points: &[Point]) -> Point;
    /// `scale·Σᵢ factors[i]·list[i]` for each list.
    fn vartime_short_sums(
        &self,
        factors: &[u128],
        scale: Option<&Scalar>,
        lists: &[Vec<Point>],
    ) -> Vec<Point>;
    /// Reads RFC 8032's encodings, and the other ones that ZIP 215 allows.
    fn decode_edwards(&self, encodings: &[[u8; 32]]) -> Vec<Option<Point>>;
    /// Reads the canonical encodings of ristretto255, that of the identity among them.
    fn decode_ristretto(&self, encodings: &[[u8; 32]]) -> Vec<Option<Point>>;
    /// Writes the canonical encodings of ristretto255.
    fn encode_ristretto(&self, points: &[Point], encodings: &mut [[u8; 32]]);
    /// The element of ristretto255 that each 64 uniform bytes give.
    fn derive_ristretto(&self, uniform: &[[u8; 64]]) -> Vec<Point>;
    /// Replaces each point by X25519 of `secret` and it.
    fn x25519_each(&self, points: &mut [[u8; 32]], secret: &[u8; 32]);

    /// The base point times `secret`.
    fn multiply_base(&self, secret: &Scalar) -> Point {
        static TABLE: Once<SecretComb> = Once::new();
        self.multiply_fixed(TABLE.call_once(|| self.secret_comb(&Point::BASE)), secret)
    }
}

/// The fastest back end that this processor has, if it has one.
pub fn backend() -> Option<&'static dyn Backend> {
    #[cfg(test)]
    if let Some(chosen) = tests::CHOSEN.get() {
        return chosen;
    }
    cfg_select! {
        all(target_arch = "x86_64", target_feature = "sse2") => super::cpu::ifma().map(on_ifma).or_else(on_avx2),
        _ => None,
    }
}

/// The back end for IFMA, or for its stand-in.
pub fn on_ifma<C: Ifma>(cpu: C) -> &'static dyn Backend {
    // The type has no size, so nothing is allocated.
    Box::leak(Box::new(Lanes::<Eight<C>>(cpu)))
}

/// The back end for AVX2, where the processor has it.
pub fn on_avx2() -> Option<&'static dyn Backend> {
    cfg_select! {
        all(target_arch = "x86_64", target_feature = "sse2") => {
            Some(Box::leak(Box::new(Lanes::<field::Four>(super::cpu::avx2()?))))
        }
        _ => None,
    }
}

/// How much stack a product with a fixed point or an inversion may use. A test holds this and [`DEEP`] to
/// what the compiler makes of the code, and both leave room to spare.
const SHALLOW: usize = if cfg!(debug_assertions) { 64 << 10 } else { 32 << 10 };
/// The same for work that keeps a table or a group of vectors there.
const DEEP: usize = 2 * SHALLOW;

/// Runs `work`, and then wipes the stack that it used, with every digit, table and spilled vector in it.
fn wiping<const DEPTH: usize, R>(work: impl FnOnce() -> R) -> R {
    let result = Plain.kernel(work);
    zeroize::zeroize_stack::<DEPTH>();
    result
}

struct Lanes<F: Field>(F::Cpu);

/// A function that takes the square roots for a group of items together.
type Grouped<C, T, U> = fn(C, &[T], &mut [U]);

impl<F: Field> Lanes<F> {
    /// Applies a function group by group. A lone item takes its form for [`Single`].
    fn grouped<T, U>(
        &self,
        from: &[T],
        to: &mut [U],
        wide: Grouped<F::Cpu, T, U>,
        single: Grouped<Plain, T, U>,
    ) {
        for (from, to) in from.chunks(GROUP * F::LANES).zip(to.chunks_mut(GROUP * F::LANES)) {
            if from.len() == 1 { single(Plain, from, to) } else { wide(self.0, from, to) }
        }
    }
}

impl<F: Field> Backend for Lanes<F> {
    fn add(&self, a: &Point, b: &Point) -> Point {
        let mut sum = Quad::<F>::load(self.0, core::slice::from_ref(a));
        sum.add(&Quad::load(self.0, core::slice::from_ref(b)).addend());
        sum.first()
    }

    fn multiply_each(&self, points: &mut [Point], secret: &Scalar) {
        wiping::<DEEP, _>(|| product::multiply_each::<F>(self.0, points, secret));
    }

    fn secret_comb(&self, point: &Point) -> SecretComb {
        SecretComb::new::<F>(self.0, point)
    }

    fn multiply_fixed(&self, table: &SecretComb, secret: &Scalar) -> Point {
        wiping::<SHALLOW, _>(|| table.multiply::<F>(self.0, secret))
    }

    fn public_comb(&self, point: &Point, size: usize) -> PublicComb {
        PublicComb::new::<F>(self.0, point, size)
    }

    fn vartime_verify(&self, equations: &[Equation<'_>]) -> Vec<bool> {
        static BASE: Once<PublicComb> = Once::new();
        if equations.is_empty() {
            return Vec::new();
        }
        ed25519::vartime_verify::<F>(
            self.0,
            BASE.call_once(|| self.public_comb(&Point::BASE, usize::MAX)),
            equations,
        )
    }

    fn vartime_sum(&self, scalars: &[Scalar], points: &[Point]) -> Point {
        sum::vartime_sum::<F>(self.0, scalars, points)
    }

    fn vartime_short_sums(
        &self,
        factors: &[u128],
        scale: Option<&Scalar>,
        lists: &[Vec<Point>],
    ) -> Vec<Point> {
        sum::vartime_short_sums::<F>(self.0, factors, scale, lists)
    }

    fn decode_edwards(&self, encodings: &[[u8; 32]]) -> Vec<Option<Point>> {
        let mut points = vec![None; encodings.len()];
        self.grouped(encodings, &mut points, ed25519::decode::<F>, ed25519::decode::<Single>);
        points
    }

    fn decode_ristretto(&self, encodings: &[[u8; 32]]) -> Vec<Option<Point>> {
        let mut points = vec![None; encodings.len()];
        self.grouped(encodings, &mut points, ristretto::decode::<F>, ristretto::decode::<Single>);
        points
    }

    fn encode_ristretto(&self, points: &[Point], encodings: &mut [[u8; 32]]) {
        wiping::<DEEP, _>(|| {
            self.grouped(points, encodings, ristretto::encode::<F>, ristretto::encode::<Single>)
        });
    }

    fn derive_ristretto(&self, uniform: &[[u8; 64]]) -> Vec<Point> {
        let halves = uniform.as_flattened().as_chunks().0;
        let mut mapped = vec![Point::IDENTITY; halves.len()];
        for (halves, mapped) in halves.chunks(GROUP * F::LANES).zip(mapped.chunks_mut(GROUP * F::LANES)) {
            ristretto::map::<F>(self.0, halves, mapped);
        }
        mapped.as_chunks().0.iter().map(|[a, b]| self.add(a, b)).collect()
    }

    fn x25519_each(&self, points: &mut [[u8; 32]], secret: &[u8; 32]) {
        wiping::<DEEP, _>(|| x25519::multiply_each::<F>(self.0, points, secret));
    }
}
