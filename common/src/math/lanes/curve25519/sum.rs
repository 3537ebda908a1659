//! Sums of products with public scalars, in variable time.

use alloc::vec;
use alloc::vec::Vec;

use curve25519_dalek::Scalar;

use super::edwards::{Layout, Points};
use super::field::{Field, MAX_LANES};
use super::quad::{Addend, Quad};
use super::{Point, digits, product};
use crate::math::lanes::cpu::Cpu;
use crate::math::short_sum::{BosCoster, Step, multiple};

/// The lanes of a [`Quad`]'s second point.
const SECOND: u8 = 0xf0;

/// `Σ scalars[i]·points[i]`, over slices of one length.
pub fn vartime_sum<F: Field>(cpu: F::Cpu, scalars: &[Scalar], points: &[Point]) -> Point {
    // For each point, Straus adds about 50 times. Buckets add `255/w` times, and `2^w` times a window.
    match points.len() {
        0 => Point::IDENTITY,
        1..320 => straus::<F>(cpu, scalars, points),
        320..600 => pippenger::<F>(cpu, scalars, points, 6),
        600..1500 => pippenger::<F>(cpu, scalars, points, 7),
        _ => pippenger::<F>(cpu, scalars, points, 8),
    }
}

/// A point's number, and the odd multiple of it to add.
type Term = (u16, i8);

/// `P, 3P, .. 15P` for each point, as many points to a table as a [`Quad`] holds.
struct OddMultiples<F> {
    tables: Vec<[Addend<F>; 8]>,
    identity: Addend<F>,
}

impl<F: Field> OddMultiples<F> {
    fn new(cpu: F::Cpu, points: &[Point]) -> Self {
        let table = |points: &[Point]| {
            let mut multiple = Quad::<F>::load(cpu, points);
            let (mut table, mut twice) = ([multiple.addend(); 8], multiple);
            twice.double(1);
            let twice = twice.addend();
            for entry in &mut table[1..] {
                multiple.add(&twice);
                *entry = multiple.addend();
            }
            table
        };
        let tables = points.chunks(Quad::<F>::POINTS).map(table).collect();
        Self { tables, identity: Quad::identity(cpu).addend() }
    }

    /// A term in every place, still without its sign, and the mask of that sign.
    #[inline(always)]
    fn unsigned(&self, term: Option<&Term>) -> (Addend<F>, u8) {
        let Some(&(point, digit)) = term else { return (self.identity, 0) };
        let (table, place) = (usize::from(point) / Quad::<F>::POINTS, usize::from(point) % Quad::<F>::POINTS);
        (
            self.tables[table][usize::from(digit.unsigned_abs() / 2)].spread(place),
            (digit >> 7).cast_unsigned(),
        )
    }

    /// The first terms, one in each place.
    fn pick(&self, terms: &[Term]) -> Addend<F> {
        kernel!(self.identity.0.cpu(), {
            let (first, sign) = self.unsigned(terms.first());
            if Quad::<F>::POINTS == 1 {
                return first.negate_if(sign);
            }
            let (second, second_sign) = self.unsigned(terms.get(1));
            Addend(first.0.blend(SECOND, &second.0)).negate_if(sign & !SECOND | second_sign & SECOND)
        })
    }
}

/// Straus's method: all points share one run of doublings, as long as the longest scalar.
fn straus<F: Field>(cpu: F::Cpu, scalars: &[Scalar], points: &[Point]) -> Point {
    let (count, places) = (points.len(), Quad::<F>::POINTS);
    let (mut terms, mut lens) = (vec![(0, 0); 256 * count], [0u16; 256]);
    for (point, scalar) in (0..u16::MAX).zip(scalars) {
        digits::vartime_sparse(scalar, |position, digit| {
            terms[position * count + usize::from(lens[position])] = (point, digit);
            lens[position] += 1;
        });
    }
    let multiples = OddMultiples::<F>::new(cpu, points);
    // A second sum fills the latency of the first. With enough terms, that pays for its doublings.
    let paired = count >= 64;
    let (mut sum, mut second, mut last) = (Quad::<F>::identity(cpu), Quad::<F>::identity(cpu), None);
    for position in (0..256).rev().filter(|&position| position == 0 || lens[position] > 0) {
        let doublings = last.replace(position).map_or(0, |last| last - position);
        sum.double(doublings);
        second.double(if paired { doublings } else { 0 });
        let mut terms = &terms[position * count..][..lens[position].into()];
        while paired && terms.len() > places {
            Quad::add_both(
                [&mut sum, &mut second],
                [&multiples.pick(terms), &multiples.pick(&terms[places..])],
            );
            terms = terms.get(2 * places..).unwrap_or_default();
        }
        terms.chunks(places).for_each(|terms| sum.add(&multiples.pick(terms)));
    }
    sum.add(&second.addend());
    sum.total()
}

/// Pippenger's buckets, with digits of `width` bits. The places of a [`Quad`] take neighbouring windows.
fn pippenger<F: Field>(cpu: F::Cpu, scalars: &[Scalar], points: &[Point], width: usize) -> Point {
    let places = Quad::<F>::POINTS;
    let digits: Vec<[i8; 44]> = scalars.iter().map(|scalar| digits::signed(scalar, width)).collect();
    let addends: Vec<_> = points.iter().map(|point| Quad::<F>::load(cpu, &[*point]).addend()).collect();
    let identity = Quad::<F>::identity(cpu);
    // Bucket `n` gathers the points whose digit is `±n`. Nothing reads bucket 0.
    let (mut sum, mut buckets) = (identity, vec![identity; (1 << (width - 1)) + 1]);
    for window in (0..255usize.div_ceil(width)).step_by(places).rev() {
        buckets.fill(identity);
        for (digits, addend) in digits.iter().zip(&addends) {
            let (low, high) = (digits[window], digits[window + places - 1]);
            if low == 0 && high == 0 {
                continue;
            }
            let signs = (low >> 7).cast_unsigned() & !SECOND | (high >> 7).cast_unsigned() & SECOND;
            let (low, high) = (usize::from(low.unsigned_abs()), usize::from(high.unsigned_abs()));
            kernel!(cpu, {
                let mut both = Quad(buckets[low].0.blend(SECOND, &buckets[high].0));
                both.add(&addend.negate_if(signs));
                buckets[low].0 = both.0.blend(SECOND, &buckets[low].0);
                buckets[high].0 = buckets[high].0.blend(SECOND, &both.0);
            });
        }
        sum.double(places * width);
        // Bucket `n` is part of `n` of the running sums. Each is added one step late, beside the next.
        let mut running = identity;
        for bucket in buckets[1..].iter().rev() {
            let before = running.addend();
            Quad::add_both([&mut running, &mut sum], [&bucket.addend(), &before]);
        }
        sum.add(&running.addend());
    }
    let mut shifted = sum;
    shifted.double(width);
    kernel!(cpu, Quad(sum.0.blend(SECOND, &shifted.0))).total()
}

/// `scale·Σᵢ factors[i]·list[i]` for each list. Each lane takes one sum, since all share every step.
pub fn vartime_short_sums<F: Field>(
    cpu: F::Cpu,
    factors: &[u128],
    scale: Option<&Scalar>,
    lists: &[Vec<Point>],
) -> Vec<Point> {
    let steps: Vec<Step> = BosCoster::new(factors).collect();
    let scale = scale.map(|scale| digits::signed(scale, 4));
    let (mut sums, mut points) = (vec![Point::IDENTITY; lists.len()], Vec::with_capacity(factors.len() + 1));
    for (lists, sums) in lists.chunks(F::LANES).zip(sums.chunks_mut(F::LANES)) {
        points.clear();
        for i in 0..factors.len() {
            let mut terms = [Point::IDENTITY; MAX_LANES];
            terms
                .iter_mut()
                .zip(lists)
                .for_each(|(term, list)| *term = *list.get(i).unwrap_or(&Point::IDENTITY));
            points.push(Points::<F>::load(cpu, &terms));
        }
        points.push(Points::identity(cpu));
        for &Step { to, from, times } in &steps {
            let mut addend = points[from].addend();
            if times > 1 {
                addend = multiple(points[from], times, |sum| sum.double(1), |sum| sum.add(&addend)).addend();
            }
            points[to].add(&addend);
        }
        let sum = &points[factors.len()];
        scale.as_ref().map_or(*sum, |scale| product::multiply(cpu, sum, scale)).store(sums);
    }
    sums
}
