//! Square roots.

use super::{Field, SQRT_M1};
use crate::math::lanes::cpu::Cpu;

/// How many vectors take their roots together. Their chains of squarings fill each other's latency.
pub const GROUP: usize = 4;

/// Squares each element `times` times, and multiplies it by its factor.
fn square_and_mul<F: Field>(elements: &mut [F], times: usize, factors: &[F]) {
    kernel!(factors[0].cpu(), {
        if let [only] = elements {
            // This keeps it in registers.
            let mut value = *only;
            for _ in 0..times {
                value = value.lazy_square().settle();
            }
            *only = value;
        } else {
            for _ in 0..times {
                for element in &mut *elements {
                    *element = element.lazy_square().settle();
                }
            }
        }
    });
    elements.iter_mut().zip(factors).for_each(|(element, factor)| *element = element.mul(factor));
}

/// Raises the first `len` elements to the power `(p - 5)/8 = 2²⁵² - 3`.
fn power_p58<F: Field>(x1: &[F; GROUP], len: usize) -> [F; GROUP] {
    let step = |from: &[F; GROUP], times, factors: &[F; GROUP]| {
        let mut result = *from;
        square_and_mul(&mut result[..len], times, factors);
        result
    };
    // The exponent of `xn` is `n` ones in binary.
    let x2 = step(x1, 1, x1);
    let x5 = step(&step(&x2, 2, &x2), 1, x1);
    let x10 = step(&x5, 5, &x5);
    let x20 = step(&x10, 10, &x10);
    let x50 = step(&step(&x20, 20, &x20), 10, &x10);
    let x100 = step(&x50, 50, &x50);
    let x250 = step(&step(&x100, 100, &x100), 50, &x50);
    step(&x250, 2, x1)
}

/// `SQRT_RATIO_M1` of RFC 9496, section 4.2, on one to [`GROUP`] pairs `(u, v)`. Both are settled, and
/// `u` has weight 1.
///
/// Gives the lanes in which `u/v` is a square, and the even root of `u/v` there or of `i·u/v` elsewhere.
pub fn sqrt_ratios<F: Field>(ratios: &[(F, F)]) -> [(u8, F); GROUP] {
    let cpu = ratios[0].0.cpu();
    let mut products = [ratios[0].0; GROUP];
    products.iter_mut().zip(ratios).for_each(|(product, (u, v))| *product = u.mul(v));
    let powers = power_p58(&products, ratios.len());
    let mut roots = [(0, powers[0]); GROUP];
    for (((u, v), power), root) in ratios.iter().zip(&powers).zip(&mut roots) {
        *root = kernel!(cpu, {
            // `v·r²` is `u` times `(uv)^((p-1)/4)`, a fourth root of unity.
            let (r, i) = (u.mul(power), F::splat(cpu, &SQRT_M1));
            let check = v.mul(&r.square());
            let (right, flipped) = (check.sub(u).is_zero(), check.add(u).is_zero());
            let turned = check.add(&u.mul(&i)).is_zero();
            (right | flipped, r.blend(flipped | turned, &r.mul(&i)).abs())
        });
    }
    roots
}
