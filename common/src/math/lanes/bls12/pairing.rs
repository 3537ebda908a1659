//! Whether a product of optimal ate pairings is one (Vercauteren, "Optimal pairings", ePrint 2008/096).

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::array::from_fn;

use blst::{blst_fp, blst_fp2, blst_fp6, blst_fp12, blst_p1};

use super::constants::Z;
use super::fp::{Fp, Stored};
use super::fp12::{Factors, Fp12, parts_from_blst};
use super::{cyclotomic, ffi};
use crate::math::lanes::cpu::{Cpu, Ifma, Vector};

/// The lines of a Miller loop for one point of G2, four to a vector. They take 17 KiB.
///
/// At `(x, y)`, a line of `blst` is `l₀ - 2x·l₁·w² + 2y·l₂·w³`. The final power takes any factor from
/// Fp4 to one, so each is divided by its last term (Costello and Stebila, "Fixed argument pairings",
/// ePrint 2010/342). With `b = l₀/ξl₂` and `c = l₁/ξl₂`, that leaves `1 + b/2y·w³ - cx/y·w⁵`.
///
/// That term is never zero: the curve has no point of order two, and `l₂` vanishes only for a vertical
/// line, which a loop that is shorter than the group's order does not meet.
pub struct Lines(Box<[[Stored; 2]]>);

impl Lines {
    /// Takes what `blst_precompute_lines` gave for a point of G2 other than the identity.
    pub fn new<C: Ifma>(cpu: C, lines: &[blst_fp6]) -> Self {
        let mut divisors: Vec<blst_fp2> = lines.iter().map(|line| ffi::times_xi(&line.fp2[2])).collect();
        ffi::invert_all(&mut divisors);
        let vectors =
            lines.as_chunks::<4>().0.iter().zip(divisors.as_chunks::<4>().0).map(|(lines, inverses)| {
                let coefficients =
                    from_fn(|lane| ffi::product(&lines[lane / 2].fp2[lane % 2], &inverses[lane / 2]));
                parts_from_blst::<C::Vector>(cpu, &coefficients).each_ref().map(Fp::store)
            });
        Self(vectors.collect())
    }
}

/// Whether `Π e(point, key) = 1`. The points lie on the curve, and none is the identity.
pub fn product_is_one<C: Ifma>(cpu: C, terms: &[(blst_p1, &Lines)]) -> bool {
    final_power(&miller_loop::<C::Vector>(cpu, terms)).to_blst() == blst_fp12::default()
}

/// One term's place in the Miller loop.
struct Walk<'a, V> {
    lines: &'a Lines,
    /// `1/2y` and `-x/y`, in turn.
    scales: Fp<V>,
    /// The four lines that are in use, at the term's point.
    current: Factors<V>,
}

impl<'a, V: Vector> Walk<'a, V> {
    fn new(cpu: V::Cpu, lines: &'a Lines, scales: [blst_fp; 2]) -> Self {
        let scales = Fp::from_blst(cpu, &from_fn(|lane| scales[lane % 2]));
        Self { lines, scales, current: Factors::new(&scales, &scales) }
    }

    /// `value` times line number `step`. The steps come in order.
    fn multiply(&mut self, value: &Fp12<V>, step: usize) -> Fp12<V> {
        if let (0, Some([re, im])) = (step % 4, self.lines.0.get(step / 4)) {
            let (cpu, scales) = (self.scales.cpu(), &self.scales);
            self.current =
                kernel!(cpu, Factors::new(&(&Fp::load(cpu, re) * scales), &(&Fp::load(cpu, im) * scales)));
        }
        value.times_line(&self.current, step % 4)
    }
}

/// All terms share the squarings. The sign of `z` is skipped: it would only invert the product.
pub(super) fn miller_loop<V: Vector>(cpu: V::Cpu, terms: &[(blst_p1, &Lines)]) -> Fp12<V> {
    let scales = ffi::line_scales(terms.iter().map(|term| &term.0));
    let mut walks: Vec<_> =
        terms.iter().zip(scales).map(|(term, scales)| Walk::new(cpu, term.1, scales)).collect();
    let (mut value, mut step) = (Fp12::one(cpu), 0);
    for bit in (0..Z.ilog2()).rev() {
        if step > 0 {
            value = value.square();
        }
        // A tangent, and for a set bit a chord. Twenty lines take a square from 6p to 126p.
        let mut lines = 0;
        for _ in 0..=Z >> bit & 1 {
            for walk in &mut walks {
                if lines == 20 {
                    (value, lines) = (value.shrink(), 0);
                }
                value = walk.multiply(&value, step);
                lines += 1;
            }
            step += 1;
        }
    }
    value
}

/// The power `z` of an element of the cyclotomic subgroup.
fn power_z<V: Vector>(base: &Fp12<V>) -> Fp12<V> {
    let (mut power, mut reached) = (*base, Z.ilog2());
    for bit in (0..Z.ilog2()).rev().filter(|bit| Z >> bit & 1 == 1) {
        power = &cyclotomic::square(&power, reached - bit) * base;
        reached = bit;
    }
    cyclotomic::square(&power, reached).conjugate()
}

/// The power `3(p¹² - 1)/r`. Three does not divide `r`, so this is one exactly if the pairing is.
///
/// Hayashida, Hayasaka and Teruya, "Efficient final exponentiation via cyclotomic structure for pairings
/// over families of elliptic curves" (ePrint 2020/875), write that exponent as
/// `(p⁶ - 1)(p² + 1)·((z - 1)²(z + p)(z² + p² - 1) + 3)`.
pub(super) fn final_power<V: Vector>(value: &Fp12<V>) -> Fp12<V> {
    let inverse = Fp12::from_blst(value.re.cpu(), &ffi::inverse(&value.to_blst()));
    let unitary = &value.conjugate() * &inverse;
    let base = &unitary.frobenius().frobenius() * &unitary;

    let mut power = base;
    for _ in 0..2 {
        power = &power_z(&power) * &power.conjugate();
    }
    power = &power_z(&power) * &power.frobenius();
    power = &(&power_z(&power_z(&power)) * &power.frobenius().frobenius()) * &power.conjugate();
    &(&power * &base) * &cyclotomic::square(&base, 1)
}
