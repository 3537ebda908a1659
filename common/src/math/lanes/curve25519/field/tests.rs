//! Each back end's field against schoolbook arithmetic, with limbs at their bounds.

use alloc::vec::Vec;

use super::*;
use crate::math::lanes::cpu::{self, Plain, StandIn};
use crate::math::transcript::Transcript;

/// How a back end's limbs look.
pub trait Limbs: Field {
    /// The bit at which each limb starts.
    const OFFSETS: &[u32];

    fn largest(weight: u64, limb: usize) -> u64;
    fn largest_settled(limb: usize) -> u64;
    fn from_limbs(cpu: Self::Cpu, limbs: &[u64]) -> Self;
}

const P: Words = [u64::MAX - 18, u64::MAX, u64::MAX, u64::MAX >> 1];

/// The sum of two numbers below `p`, or of zero and one below `2p`.
fn slow_add(a: Words, b: Words) -> Words {
    let (mut sum, mut less, mut carry, mut borrow) = (ZERO, ZERO, false, false);
    for i in 0..4 {
        (sum[i], carry) = a[i].carrying_add(b[i], carry);
        (less[i], borrow) = sum[i].borrowing_sub(P[i], borrow);
    }
    if borrow { sum } else { less }
}

fn slow_mul(a: Words, b: Words) -> Words {
    (0..256).rev().fold(ZERO, |sum, bit| {
        slow_add(slow_add(sum, sum), if b[bit / 64] >> (bit % 64) & 1 == 1 { a } else { ZERO })
    })
}

/// Elements and their values, with each limb zero, random, or the largest that `bound` allows.
fn samples<F: Limbs>(cpu: F::Cpu, bound: impl Fn(usize) -> u64) -> Vec<(F, Words)> {
    let mut stream = Transcript::new("test").stream();
    let sample = |number| {
        let limb = |i| match (number, u64::from_le_bytes(*stream.array())) {
            (0, _) => bound(i),
            (1, _) => 0,
            (_, random) => [0, bound(i), bound(i), (random >> 2) % bound(i)][random as usize % 4],
        };
        let limbs: Vec<u64> = (0..F::OFFSETS.len()).map(limb).collect();
        let shifted =
            |(&limb, &offset)| (0..offset).fold([limb, 0, 0, 0], |value, _: u32| slow_add(value, value));
        (F::from_limbs(cpu, &limbs), limbs.iter().zip(F::OFFSETS).map(shifted).fold(ZERO, slow_add))
    };
    (0..12).map(sample).collect()
}

#[track_caller]
fn assert_is<F: Field>(element: &F, value: Words) {
    assert!(element.store()[..F::LANES].iter().all(|lane| *lane == value));
}

/// The operations' own assertions show that each result keeps the bound of its weight.
fn limbs_at_their_bounds<F: Limbs>(cpu: F::Cpu) {
    let of_weight = |weight| samples::<F>(cpu, |limb| F::largest(weight, limb));
    let (settled, zero) = (samples::<F>(cpu, F::largest_settled), F::splat(cpu, &ZERO));
    for (a, a_value) in &settled {
        let (square, scaled) = (a.lazy_square(), a.lazy_scale((1 << 17) - 1));
        assert_is(&square.neg().add(&square).add(&square), slow_mul(*a_value, *a_value));
        assert_is(&scaled.neg().add(&scaled).add(&scaled), slow_mul(*a_value, [(1 << 17) - 1, 0, 0, 0]));
        for (b, b_value) in &settled {
            for product in [a.lazy_mul(b), a.urgent_mul(b)] {
                assert_is(&product.neg().add(&product).add(&product), slow_mul(*a_value, *b_value));
            }
        }
    }
    for (a, a_value) in of_weight(6).iter().take(4) {
        for (b, b_value) in of_weight(1) {
            assert_eq!(slow_add(a.sub(&b).store()[0], b_value), *a_value);
            assert_is(&a.add(&b).add(&b), slow_add(*a_value, slow_add(b_value, b_value)));
        }
    }
    for (a, value) in of_weight(8) {
        assert_is(&zero.sub(&a.carry()).settle().mul(&a.carry()).add(&a.carry().square()), ZERO);
        assert_is(&a, value);
    }
    for (a, value) in of_weight(3) {
        assert_is(&a.settle().square(), slow_mul(value, value));
    }
}

fn values_around_p_are_reduced<F: Limbs>(cpu: F::Cpu) {
    for low in u64::MAX - 20..=u64::MAX {
        let words = [low, P[1], P[2], P[3]];
        let (element, value) =
            (F::load(cpu, &[&[low, P[1], P[2], u64::MAX]; MAX_LANES]), slow_add(words, ZERO));
        assert_is(&element, value);
        assert_is(&F::splat(cpu, &words), value);
        assert_eq!((element.is_zero() & 1 == 1, element.is_odd() & 1 == 1), (words == P, value[0] & 1 == 1));
    }
}

fn inverses_are_inverses<F: Limbs>(cpu: F::Cpu) {
    let mut stream = Transcript::new("test").stream();
    let powers = (0..255).step_by(if F::LANES == 1 { 1 } else { 100 }).flat_map(|bit| {
        let mut words = ZERO;
        words[bit / 64] = 1 << (bit % 64);
        let random = load_bytes::<F>(cpu, &[*stream.array(); MAX_LANES]);
        [F::splat(cpu, &words), F::splat(cpu, &words).negate_if(u8::MAX), random]
    });
    for element in powers {
        let mut inverse = [element];
        invert_all(&mut inverse);
        assert_is(&element.mul(&inverse[0]), ONE);
    }
}

macro_rules! on_every_field {
    ($check:ident) => {
        $check::<Single>(Plain);
        $check::<Eight<StandIn>>(StandIn);
        cpu::ifma().into_iter().for_each($check::<Eight<cpu::Avx512>>);
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        cpu::avx2().into_iter().for_each($check::<Four>);
    };
}

#[test]
fn every_operation_is_right_with_limbs_at_their_bounds() {
    on_every_field!(limbs_at_their_bounds);
}

#[test]
fn numbers_from_just_below_p_upward_are_reduced() {
    on_every_field!(values_around_p_are_reduced);
}

#[test]
fn an_element_times_its_inverse_is_one() {
    on_every_field!(inverses_are_inverses);
}
