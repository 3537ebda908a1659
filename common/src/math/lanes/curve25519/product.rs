//! Points times one secret scalar, with no branch or address that depends on it.

use core::hint::black_box;

use curve25519_dalek::Scalar;

use super::edwards::{Layout, Points};
use super::field::Field;
use super::quad::Quad;
use super::{Point, digits};

/// Signed windows of four bits, over a table of `0·P` to `8·P`.
pub fn multiply<F: Field, L: Layout<F>>(cpu: F::Cpu, points: &L, digits: &[i8; 64]) -> L {
    let (mut table, mut multiple) = ([points.addend(); 9], *points);
    for i in 2..9 {
        multiple.add(&table[1]);
        table[i] = multiple.addend();
    }
    let mut product = L::identity(cpu);
    table[0] = product.addend();
    for (i, &digit) in digits.iter().enumerate().rev() {
        let sign = digit >> 7;
        let size = u16::from((digit ^ sign).wrapping_sub(sign).cast_unsigned());
        let masks = core::array::from_fn(|entry| ((size ^ entry as u16).wrapping_sub(1) >> 8) as u8);
        // Hidden from the optimizer, which might branch on them.
        product.add(&L::select(&table, black_box(&masks), black_box(sign.cast_unsigned())));
        product.double(if i == 0 { 0 } else { 4 });
    }
    product
}

/// Multiplies each point in place.
pub fn multiply_each<F: Field>(cpu: F::Cpu, points: &mut [Point], secret: &Scalar) {
    let digits = digits::signed(secret, 4);
    for chunk in points.chunks_mut(F::LANES) {
        if chunk.len() > 2 {
            multiply(cpu, &Points::<F>::load(cpu, chunk), &digits).store(chunk);
            continue;
        }
        for chunk in chunk.chunks_mut(Quad::<F>::POINTS) {
            multiply(cpu, &Quad::<F>::load(cpu, chunk), &digits).store(chunk);
        }
    }
}
