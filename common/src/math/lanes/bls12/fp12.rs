//! One element of `Fp12 = Fp2[w]/(w⁶ - ξ)`, with `Fp2 = Fp[i]/(i² + 1)` and `ξ = 1 + i`.
//!
//! Lane `k` holds the coefficient of `w^k`. Lanes 6 and 7 keep the bounds, and mean nothing.

use core::array::from_fn;
use core::ops::Mul;

use blst::{blst_fp2, blst_fp12};
use spin::Once;

use super::ffi;
use super::fp::{Fp, Index, Wide};
use crate::math::lanes::cpu::{Cpu, Vector};

/// Both parts of an element are carried, and at most this many times `p`.
pub const MAX: i64 = 128;

#[derive(Clone, Copy)]
pub struct Fp12<V> {
    pub re: Fp<V>,
    pub im: Fp<V>,
}

/// Eight elements of Fp2 as Karatsuba's product takes them: `re`, `im` and `re + im`, all carried.
type Parts<V> = [Fp<V>; 3];

/// Eight elements of Fp2, and `ξ` times each.
pub struct Factors<V>([Parts<V>; 2]);

/// One product in each lane: of a coefficient, and of one of [`Factors`], or from 8 on `ξ` times it.
struct Product {
    coefficient: Index,
    factor: Index,
}

impl Product {
    /// An element times `w^power` times the factor in `lane`. Powers from `w⁶` on wrap round with `ξ`.
    const fn shifted(power: u64, lane: u64) -> Self {
        Self {
            coefficient: eight!(k => (k as u64 + 6 - power) % 6),
            factor: eight!(k => if (k as u64) < power { lane + 8 } else { lane }),
        }
    }

    /// Lane `k` multiplies the coefficients `pairs[k]` of an element that is also the factors.
    const fn of_pairs(pairs: [(u64, u64); 6]) -> Self {
        Self {
            coefficient: eight!(k => pairs[k % 6].0),
            factor: eight!(k => pairs[k % 6].1 + (pairs[k % 6].0 + pairs[k % 6].1) / 6 * 8),
        }
    }
}

impl<V: Vector> Factors<V> {
    /// Both parts are carried, and at most [`MAX`] times `p`.
    pub fn new(re: &Fp<V>, im: &Fp<V>) -> Self {
        kernel!(re.cpu(), {
            let (re, im) = (re.within(MAX), im.within(MAX));
            let sum = (re + im).carry();
            Self([[re, im, sum], [(re - im).lift(MAX), sum, (re + re).carry()]])
        })
    }

    pub fn from_blst(cpu: V::Cpu, elements: &[blst_fp2; 8]) -> Self {
        let [re, im] = parts_from_blst(cpu, elements);
        Self::new(&re, &im)
    }
}

pub fn parts_from_blst<V: Vector>(cpu: V::Cpu, elements: &[blst_fp2; 8]) -> [Fp<V>; 2] {
    [0, 1].map(|part| Fp::from_blst(cpu, &from_fn(|lane| elements[lane].fp[part])))
}

/// `blst` has `Fp12 = Fp6[w]/(w² - v)`, so its coefficient of `v^j·w^i` is ours of `w^(2j + i)`.
fn coefficients(element: &blst_fp12) -> [blst_fp2; 8] {
    from_fn(|k| element.fp6[k % 2].fp2[k / 2 % 3])
}

impl<V: Vector> Fp12<V> {
    pub fn one(cpu: V::Cpu) -> Self {
        kernel!(cpu, Self { re: Fp::zero(cpu).blend(1, Fp::one(cpu)), im: Fp::zero(cpu) })
    }

    pub fn from_blst(cpu: V::Cpu, element: &blst_fp12) -> Self {
        let [re, im] = parts_from_blst(cpu, &coefficients(element));
        Self { re, im }
    }

    pub fn to_blst(self) -> blst_fp12 {
        let (re, im, mut element) = (self.re.to_blst(), self.im.to_blst(), blst_fp12::default());
        for k in 0..6 {
            element.fp6[k % 2].fp2[k / 2].fp = [re[k], im[k]];
        }
        element
    }

    /// `start` plus a sum of products, of which the first `doubled` count twice. It adds at most `6p`.
    ///
    /// Each part is reduced once, after the whole sum (Longa, "Efficient algorithms for large prime
    /// characteristic fields and their application to bilinear pairings", ePrint 2022/367).
    fn sum_of_products(
        &self,
        factors: &Factors<V>,
        products: &[Product],
        doubled: usize,
        start: Option<&Self>,
    ) -> Self {
        let cpu = self.re.cpu();
        kernel!(cpu, {
            let (re, im) = (self.re.within(MAX), self.im.within(MAX));
            let (sum, [plain, times_xi]) = ((re + im).carry(), &factors.0);
            macro_rules! sum {
                ($own:expr, $part:literal) => {{
                    let mut sum = Wide::zero(cpu);
                    for (done, product) in products.iter().enumerate() {
                        if done == doubled && done > 0 {
                            sum = sum + sum;
                        }
                        let factor = plain[$part].permute_with(&product.factor, &times_xi[$part]);
                        sum = sum.add_product(&$own.permute(&product.coefficient), &factor);
                    }
                    sum
                }};
            }
            let (re_re, im_im) = (sum!(re, 0), sum!(im, 1));
            let both = re_re + im_im;
            let mut re = (re_re - im_im).reduce();
            if let Some(start) = start {
                re = re + start.re;
            }
            let re = re.lift(1);
            let mut im = (sum!(sum, 2) - both).reduce();
            if let Some(start) = start {
                im = im + start.im;
            }
            Self { re, im: im.lift(1) }
        })
    }

    /// The result is at most `6p`.
    pub fn square(&self) -> Self {
        // An odd power of `w` has no square terms, so one of its doubled products is taken twice.
        const PRODUCTS: [Product; 4] = [
            Product::of_pairs([(1, 5), (2, 5), (0, 2), (1, 2), (0, 4), (1, 4)]),
            Product::of_pairs([(2, 4), (3, 4), (3, 5), (4, 5), (1, 3), (2, 3)]),
            Product::of_pairs([(0, 0), (0, 1), (1, 1), (0, 3), (2, 2), (0, 5)]),
            Product::of_pairs([(3, 3), (0, 1), (4, 4), (0, 3), (5, 5), (0, 5)]),
        ];
        self.sum_of_products(&Factors::new(&self.re, &self.im), &PRODUCTS, 2, None)
    }

    /// Times `1 + b·w³ + c·w⁵`, where `b` and `c` are factors `2·line` and `2·line + 1`. It adds `6p`.
    pub fn times_line(&self, lines: &Factors<V>, line: usize) -> Self {
        const fn products(line: u64) -> [Product; 2] {
            [Product::shifted(3, 2 * line), Product::shifted(5, 2 * line + 1)]
        }
        const PRODUCTS: &[[Product; 2]; 4] = &[products(0), products(1), products(2), products(3)];
        self.sum_of_products(lines, &PRODUCTS[line], 0, Some(self))
    }

    /// The same element, at most `2p`.
    pub fn shrink(&self) -> Self {
        kernel!(self.re.cpu(), Self { re: self.re.shrink().carry(), im: self.im.shrink().carry() })
    }

    /// The power `p⁶`, which takes `w` to `-w`. In the cyclotomic subgroup it is the inverse.
    pub fn conjugate(&self) -> Self {
        const ODD: u8 = 0b10_1010;
        kernel!(self.re.cpu(), {
            let (re, im) = (self.re.within(MAX), self.im.within(MAX));
            Self { re: re.blend(ODD, (-re).lift(MAX)), im: im.blend(ODD, (-im).lift(MAX)) }
        })
    }

    /// The power `p`, which conjugates each coefficient and takes `w^k` to `ξ^(k(p - 1)/6)·w^k`.
    pub fn frobenius(&self) -> Self {
        const SAME: Index = eight!(k => k as u64);
        static POWERS: Once<[blst_fp2; 8]> = Once::new();
        let powers = POWERS.call_once(|| {
            let mut ones = blst_fp12::default();
            let one = ones.fp6[0].fp2[0];
            ones.fp6.iter_mut().for_each(|half| half.fp2 = [one; 3]);
            coefficients(&ffi::frobenius(&ones))
        });
        let cpu = self.re.cpu();
        let conjugate = kernel!(cpu, Self { re: self.re, im: (-self.im.within(MAX)).lift(MAX) });
        let products = [Product { coefficient: SAME, factor: SAME }];
        conjugate.sum_of_products(&Factors::from_blst(cpu, powers), &products, 0, None)
    }
}

impl<V: Vector> Mul for &Fp12<V> {
    type Output = Fp12<V>;

    /// The result is at most `6p`.
    fn mul(self, other: Self) -> Fp12<V> {
        const PRODUCTS: [Product; 6] = unrolled!(k => Product::shifted(k as u64, k as u64); 0 1 2 3 4 5);
        self.sum_of_products(&Factors::new(&other.re, &other.im), &PRODUCTS, 0, None)
    }
}
