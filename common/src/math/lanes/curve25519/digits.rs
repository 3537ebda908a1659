//! Scalars as digits. A scalar is reduced, and so below 2²⁵³.

use curve25519_dalek::Scalar;

use super::field::{Words, to_words};

/// The order of the base point.
const ORDER: Words = [0x5812631a5cf5d3ed, 0x14def9dea2f79cd6, 0, 0x1000000000000000];

/// At least 64 bits of `words`, from bit `at` on. Bits past the end are zero.
fn bits_from(words: &Words, at: usize) -> u64 {
    let word = |i: usize| u128::from(words.get(i).copied().unwrap_or(0));
    ((word(at / 64) | word(at / 64 + 1) << 64) >> (at % 64)) as u64
}

/// `N` digits in base `2^width`, from `-2^(width-1)` up to less than `2^(width-1)`, in constant time.
///
/// The width is at most 8, and the digits span at least 255 bits, which leaves no carry.
pub fn signed<const N: usize>(scalar: &Scalar, width: usize) -> [i8; N] {
    let (words, mut carry) = (to_words(scalar.as_bytes()), 0);
    core::array::from_fn(|i| {
        let digit = (bits_from(&words, i * width) & ((1 << width) - 1)) + carry;
        carry = (digit + (1 << (width - 1))) >> width;
        digit.wrapping_sub(carry << width) as i8
    })
}

/// The digits of the non-adjacent form of width 5 that are not zero, each with its position, which is
/// below 256. They are odd, between -15 and 15, and at least five places apart.
pub fn vartime_sparse(scalar: &Scalar, mut each: impl FnMut(usize, i8)) {
    let (words, mut at, mut carry) = (to_words(scalar.as_bytes()), 0, false);
    while at < 256 {
        let bits = bits_from(&words, at);
        // A carry runs through ones, and leaves zeros.
        let skipped = if carry { bits.trailing_ones() } else { bits.trailing_zeros() } as usize;
        if skipped > 59 {
            at += 59;
            continue;
        }
        let digit = (bits >> skipped & 31 | 1) as i8;
        carry = digit > 16;
        each(at + skipped, if carry { digit - 32 } else { digit });
        at += skipped + 5;
    }
}

/// Bits `bᵢ` with `scalar = Σ (2bᵢ - 1)·2ⁱ` modulo the order, in constant time.
///
/// An odd `k` is that sum for the bits of `2²⁵⁵ + (k - 1)/2`, and adding the order makes a scalar odd.
pub fn plus_or_minus(scalar: &Scalar) -> Words {
    let mut k = to_words(scalar.as_bytes());
    // Hidden from the optimizer, which might branch on it.
    let (even, mut carry) = (core::hint::black_box((k[0] & 1).wrapping_sub(1)), false);
    for (word, order) in k.iter_mut().zip(ORDER) {
        (*word, carry) = word.carrying_add(order & even, carry);
    }
    [k[0] >> 1 | k[1] << 63, k[1] >> 1 | k[2] << 63, k[2] >> 1 | k[3] << 63, k[3] >> 1 | 1 << 63]
}
