//! Interpolation at zero, "in the exponent". One routine serves encryption, signatures and coins.
//!
//! `λᵢ = Π xⱼ / (xᵢ · Πⱼ≠ᵢ (xⱼ - xᵢ))`. The `x` are 16-bit share indices, so most of the products run in
//! machine integers. Everything here is public, and takes variable time.

use alloc::vec::Vec;

use crate::base::ids::ShareIndex;
use crate::math::group::{Field, Group, divide};

fn x(index: impl Into<ShareIndex>) -> u16 {
    index.into().get()
}

/// The factors of `|xᵢ · Πⱼ≠ᵢ (xⱼ - xᵢ)|`.
fn denominator(indices: &[impl Copy + Into<ShareIndex>], own: u16) -> impl Iterator<Item = u16> {
    indices.iter().map(move |&index| if x(index) == own { own } else { x(index).abs_diff(own) })
}

/// Whether `λᵢ` is negative.
fn negative(indices: &[impl Copy + Into<ShareIndex>], own: u16) -> bool {
    indices.iter().filter(|&&index| x(index) < own).count() % 2 == 1
}

fn product<F: Field>(factors: impl Iterator<Item = u16>) -> F {
    let (mut total, mut run) = (None, 1u128);
    for factor in factors {
        if run >> 112 != 0 {
            total = Some(total.map_or(F::from_u128(run), |total| total * F::from_u128(run)));
            run = 1;
        }
        run *= u128::from(factor);
    }
    total.map_or(F::from_u128(run), |total| total * F::from_u128(run))
}

/// The coefficients `λᵢ` with `f(0) = Σ λᵢ·f(xᵢ)`, for distinct indices.
pub fn coefficients<F: Field>(indices: &[impl Copy + Into<ShareIndex>]) -> Vec<F> {
    let denominators: Vec<F> = indices.iter().map(|&index| product(denominator(indices, x(index)))).collect();
    // Montgomery's trick: one inversion for all.
    let mut running = F::from_u128(1);
    let mut out: Vec<F> = denominators
        .iter()
        .map(|&d| {
            let before = running;
            running = running * d;
            before
        })
        .collect();
    running = running.inverse() * product(indices.iter().map(|&index| x(index)));
    for ((coefficient, &denominator), &index) in out.iter_mut().zip(&denominators).zip(indices).rev() {
        let magnitude = *coefficient * running;
        *coefficient = if negative(indices, x(index)) { -magnitude } else { magnitude };
        running = running * denominator;
    }
    out
}

fn gcd(mut a: u128, mut b: u128) -> u128 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

/// `1/d`, in machine integers: with the order `a·d + b` and `y·d - x·b = ±1`, it is `±(y + x·a)`.
fn small_inverse<F: Field>(d: u128) -> Option<F> {
    let below_order = (-F::from_u128(1)).encode();
    let (high, rest) = divide(0, u128::from_le_bytes(*below_order.last_chunk()?), d);
    let (low, rest) = divide(rest, u128::from_le_bytes(*below_order.first_chunk()?), d);
    let shift = F::from_u128(1 << 64);
    let a = F::from_u128(high) * shift * shift + F::from_u128(low);

    // Euclid's algorithm. Each row is `|y·d - x·b|`, `x`, `y`. None exceeds `d`, and the sign alternates.
    let (mut last, mut next, mut positive) = ([d, 0, 1], [rest + 1, 1, 0], true);
    while let Some(times) = last[0].checked_div(next[0]) {
        (last, next) = (next, [last[0] % next[0], last[1] + times * next[1], last[2] + times * next[2]]);
        positive = !positive;
    }
    let inverse = F::from_u128(last[2]) + F::from_u128(last[1]) * a;
    Some(if positive { inverse } else { -inverse })
}

/// Interpolates any number of times over one set of shares.
pub struct Interpolator<G: Group>(Plan<G::Scalar>);

enum Plan<F> {
    Full(Vec<F>),
    /// `λᵢ = ±factorᵢ · scale`: a sum with short factors, then at most one full multiplication.
    Short {
        factors: Vec<u128>,
        negative: Vec<bool>,
        scale: Option<F>,
    },
}

impl<G: Group> Interpolator<G> {
    /// Plans for these distinct indices.
    pub fn new(indices: &[impl Copy + Into<ShareIndex>]) -> Self {
        Self(Self::short(indices).unwrap_or_else(|| Plan::Full(coefficients(indices))))
    }

    fn short(indices: &[impl Copy + Into<ShareIndex>]) -> Option<Plan<G::Scalar>> {
        let exact = |factors: &mut dyn Iterator<Item = u16>| {
            let mut product = 1u128;
            for factor in factors {
                product = product.checked_mul(factor.into())?;
            }
            Some(product)
        };
        let numerator = exact(&mut indices.iter().map(|&index| x(index)))?;
        let denominators: Vec<u128> =
            indices.iter().map(|&index| exact(&mut denominator(indices, x(index)))).collect::<Option<_>>()?;
        let common = denominators.iter().try_fold(1u128, |lcm, &d| (lcm / gcd(lcm, d)).checked_mul(d))?;
        let mut factors: Vec<u128> =
            denominators.iter().map(|d| common.checked_div(*d)).collect::<Option<_>>()?;
        let scale = if numerator.is_multiple_of(common) {
            factors =
                factors.iter().map(|factor| factor.checked_mul(numerator / common)).collect::<Option<_>>()?;
            None
        } else {
            Some(G::Scalar::from_u128(numerator) * small_inverse(common)?)
        };
        Some(Plan::Short {
            factors,
            negative: indices.iter().map(|&index| negative(indices, x(index))).collect(),
            scale,
        })
    }

    /// `f(0)·P`, from the points `f(xᵢ)·P` in the order of the indices.
    pub fn vartime_at_zero(&self, points: &[G]) -> G {
        self.vartime_each_at_zero([points.to_vec()].into()).pop().unwrap_or_else(G::identity)
    }

    /// The same for each list of points.
    pub fn vartime_each_at_zero(&self, mut lists: Vec<Vec<G>>) -> Vec<G> {
        match &self.0 {
            Plan::Full(coefficients) => {
                lists.iter().map(|points| G::vartime_sum(coefficients, points)).collect()
            }
            Plan::Short { factors, negative, scale } => {
                let signed = lists.iter_mut().flat_map(|points| points.iter_mut().zip(negative));
                signed.filter(|(_, negative)| **negative).for_each(|(point, _)| *point = -*point);
                G::vartime_short_sums(factors, *scale, &lists)
            }
        }
    }
}

/// `Σ coefficientsₖ·xᵏ` at a share's index, in constant time.
pub fn evaluate<F: Field>(coefficients: &[F], index: impl Into<ShareIndex>) -> F {
    let x = F::from_u128(x(index).into());
    coefficients.iter().rev().fold(F::from_u128(0), |value, &coefficient| value * x + coefficient)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::MemberId;
    use crate::math::group::{Fr, G1, Ristretto, Scalar};
    use crate::math::transcript::Transcript;

    fn recovers_the_secret<G: Group>() {
        let mut stream = Transcript::new("test").stream();
        let spread =
            |count: u16, step: u16| (0..count).map(|i| 1 + i * step + i % 2 * (step / 2)).collect::<Vec<_>>();
        let sets = [
            [1].into(),
            [3, 1].into(),
            [2, 1].into(),
            [65_535, 1, 40_000].into(),
            spread(17, 2),
            spread(30, 1),
            spread(40, 1600),
        ];
        for ids in sets {
            let ids: Vec<MemberId> = ids.into_iter().map(|id| MemberId::new(id).unwrap()).collect();
            let polynomial: Vec<G::Scalar> = ids.iter().map(|_| stream.scalar()).collect();
            let points: Vec<G> = ids.iter().map(|&id| G::mul_base(&evaluate(&polynomial, id))).collect();
            let expected = G::mul_base(&polynomial[0]);
            assert_eq!(Interpolator::new(&ids).vartime_at_zero(&points), expected, "{ids:?}");
            assert_eq!(G::vartime_sum(&coefficients(&ids), &points), expected, "{ids:?}");
        }
    }

    #[test]
    fn a_small_inverse_is_the_inverse() {
        for d in [1, 2, 3, 720_720, u64::MAX.into(), 3u128.pow(80), u128::MAX] {
            assert!(small_inverse(d) == Some(Scalar::from_u128(d).inverse()));
            assert!(small_inverse(d) == Some(Fr::from_u128(d).inverse()));
        }
    }

    #[test]
    fn short_and_full_coefficients_both_recover_the_secret() {
        recovers_the_secret::<Ristretto>();
        recovers_the_secret::<G1>();
    }
}
