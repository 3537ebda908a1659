use core::array::from_fn;

use blst::*;

use super::bls12::constants::{FOLDS, Limbs, P};
use super::bls12::fp::Fp;
use super::bls12::fp12::{self, Factors, Fp12};
use super::bls12::point::Point;
use super::bls12::points::{self, Law, Points};
use super::bls12::{cyclotomic, ffi};
use super::oracle::{add, compress, on_curve};
use super::*;
use crate::math::lanes::cpu::Vector;

const LOW_52: u64 = (1 << 52) - 1;

/// `multiple·p + offset`, carried.
fn near_multiple(multiple: i64, offset: i64) -> Limbs {
    let mut carry = i128::from(offset);
    P.map(|limb| {
        let sum = carry + i128::from(limb) * i128::from(multiple);
        carry = sum >> 52;
        sum as u64 & LOW_52
    })
}

/// Numbers of at most `high·p`. Most lie at an edge, or have limbs that are empty or full.
fn extreme<V: Vector>(cpu: V::Cpu, high: i64, stream: &mut Stream) -> Fp<V> {
    let top = near_multiple(high, 0)[7] - 1;
    let lanes = from_fn(|_| {
        let ([kind, pattern], mut limbs) = (*stream.array(), [LOW_52; 8]);
        match kind % 8 {
            0 => return near_multiple(high, -i64::from(pattern % 2)),
            1 => return near_multiple(i64::from(pattern) % high, i64::from(kind / 8 % 2)),
            2 => return near_multiple(1 + i64::from(pattern) % high, -1),
            3 | 4 => limbs = from_fn(|i| LOW_52 * u64::from(pattern >> i & 1)),
            5 => limbs = from_fn(|_| u64::from_le_bytes(*stream.array()) & LOW_52),
            _ => {}
        }
        limbs[7] = limbs[7].min(top);
        limbs
    });
    Fp::from_limbs(cpu, &lanes, high)
}

fn number(words: u64) -> blst_fp {
    output!(blst_fp_from_uint64([words, 0, 0, 0, 0, 0].as_ptr()))
}

fn times(a: &blst_fp, b: &blst_fp) -> blst_fp {
    output!(blst_fp_mul(a, b))
}

fn plus(a: &blst_fp, b: &blst_fp) -> blst_fp {
    output!(blst_fp_add(a, b))
}

/// What carried limbs stand for, worked out by `blst` alone. Asserts that they are at most `high·p`.
fn meaning<V: Vector>(element: Fp<V>, high: i64) -> [blst_fp; 8] {
    let step: blst_fp = output!(blst_fp_inverse(&number(1 << 52)));
    element.to_limbs().map(|limbs| {
        assert!(limbs.iter().all(|&limb| limb <= LOW_52));
        assert!(limbs.iter().rev().le(near_multiple(high, 0).iter().rev()));
        limbs.iter().fold(number(0), |sum, &limb| times(&plus(&sum, &number(limb)), &step))
    })
}

/// The same element, in numbers from `(high - 2)·p` to `high·p`.
fn raised<V: Vector>(element: Fp<V>, high: i64) -> Fp<V> {
    element.shrink().lift(high - 2)
}

#[test]
fn the_folds_add_up_to_what_the_bound_of_a_reduction_assumes() {
    assert!(100 * FOLDS.iter().map(|row| row[7] + 1).sum::<u64>() < 351 * P[7]);
}

on_each_back_end! {
    fn products_are_right_with_limbs_at_their_bounds<C>(cpu, stream) {
        for high in [1, 5, 128, 1 << 16] {
            for _ in 0..12 {
                let [a, b]: [Fp<C::Vector>; 2] = from_fn(|_| extreme(cpu, high, stream));
                let (x, y) = (meaning(a, high), meaning(b, high));
                let (xx, xy) = (x.map(|x| times(&x, &x)), from_fn(|i| times(&x[i], &y[i])));
                assert_eq!(meaning(&a * &b, 5), xy);
                assert_eq!(meaning(a.square(), 5), xx);
                let both = Fp::two_products([&a, &a], [&a, &b]);
                assert_eq!(meaning(both, 5), from_fn(|i| plus(&xx[i], &xy[i])));
                // With the largest factors, this is as negative as a sum may be.
                let negative = -(a.wide(&b) + a.wide(&b) + a.wide(&b) + a.wide(&b));
                let minus_four = output!(blst_fp_cneg(&number(4), true));
                assert_eq!(meaning(negative.reduce().lift(1), 6), xy.map(|xy| times(&xy, &minus_four)));
            }
        }
    }

    fn every_form_of_an_element_converts_and_compares_alike<C>(cpu, stream) {
        for high in [1, 2, 5, 128, 1000] {
            for _ in 0..12 {
                let element: Fp<C::Vector> = extreme(cpu, high, stream);
                let expected = meaning(element, high);
                assert_eq!(element.to_blst(), expected);
                assert_eq!(meaning(element.shrink().carry(), 2), expected);
                assert_eq!(meaning(Fp::<C::Vector>::from_blst(cpu, &expected), 5), expected);
                assert_eq!(from_fn(|i| element.zeros() >> i & 1 == 1), expected.map(|x| x == number(0)));
            }
        }
    }

    fn the_extension_is_right_with_limbs_at_their_bounds<C>(cpu, stream) {
        for _ in 0..12 {
            let mut part = || extreme::<C::Vector>(cpu, fp12::MAX, stream);
            let (a, b) = (Fp12 { re: part(), im: part() }, Fp12 { re: part(), im: part() });
            let (x, y) = (a.to_blst(), b.to_blst());
            assert_eq!((&a * &b).to_blst(), x * y);
            assert_eq!(a.square().to_blst(), x * x);
            assert_eq!(a.frobenius().to_blst(), ffi::frobenius(&x));
            assert_eq!(a.conjugate().to_blst(), (0..6).fold(x, |x, _| ffi::frobenius(&x)));

            // The second line of `b` is in its lanes 2 and 3.
            let mut line = blst_fp12::default();
            (line.fp6[1].fp2[1], line.fp6[1].fp2[2]) = (y.fp6[0].fp2[1], y.fp6[1].fp2[1]);
            assert_eq!(a.times_line(&Factors::new(&b.re, &b.im), 1).to_blst(), x * line);

            let unit = x.final_exp();
            let Fp12 { re, im } = Fp12::<C::Vector>::from_blst(cpu, &unit);
            let largest = Fp12 { re: raised(re, fp12::MAX), im: raised(im, fp12::MAX) };
            assert_eq!(cyclotomic::square(&largest, 2).to_blst(), unit * unit * unit * unit);
        }
    }

    fn the_group_law_holds_for_the_largest_coordinates<C>(cpu, stream) {
        let inputs: [[blst_p1; 8]; 2] = from_fn(|_| from_fn(|_| on_curve(*stream.array())));
        let [a, b] = inputs.map(|points| {
            let Points { x, y, z } = Points::<C::Vector>::from_blst(cpu, &points);
            let [x, y, z] = [x, y, z].map(|coordinate| raised(coordinate, points::MAX));
            Points { x, y, z }
        });
        for (lane, (p, q)) in inputs[0].iter().zip(&inputs[1]).enumerate() {
            let (one, other) = (Point::pick(&a, lane), Point::pick(&b, lane));
            let sums = [Point::pick(&a.add(&b), lane), one.add(&other)];
            let doubles = [Point::pick(&a.double(1), lane), one.double(1)];
            assert_eq!(sums.map(|sum| compress(&sum.to_blst())), [compress(&add(p, q)); 2]);
            assert_eq!(doubles.map(|double| compress(&double.to_blst())), [compress(&add(p, p)); 2]);
        }
    }
}
