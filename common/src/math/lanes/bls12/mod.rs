//! BLS12-381 with IFMA: sums in G1, membership of G1, hashing to it, and pairing checks.
//!
//! All of it takes variable time, and is for public data only. Points come and go in the form that
//! `blst` gives them, and every result is the one that `blst` would give.
#![allow(clippy::indexing_slicing, reason = "indices are lanes, limbs and places, whose ranges are fixed")]

/// An array with one item for each of these numbers, so that all indices in it are constants.
macro_rules! unrolled {
    ($i:ident => $item:expr; $($number:literal)*) => { [$({ let $i: usize = $number; $item }),*] };
}

macro_rules! eight {
    ($i:ident => $item:expr) => { unrolled!($i => $item; 0 1 2 3 4 5 6 7) };
}

macro_rules! sixteen {
    ($i:ident => $item:expr) => { unrolled!($i => $item; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15) };
}

/// Evaluates `work` in a function of its own, which is compiled for the vector instructions.
macro_rules! kernel {
    ($cpu:expr, $work:expr) => {
        $cpu.kernel(
            #[inline(always)]
            || $work,
        )
    };
}

/// Evaluates `work` in the caller's kernel. Debug builds give it its own, and so compile it only once.
macro_rules! inline {
    ($cpu:expr, $work:expr) => {
        cfg_select! {
            debug_assertions => kernel!($cpu, $work),
            _ => $work,
        }
    };
}

mod bound;
mod constants;
mod cyclotomic;
pub(crate) mod ffi;
mod fp;
mod fp12;
mod hash;
mod membership;
mod pairing;
mod point;
mod points;
mod root;
mod sum;
mod sums;
#[cfg(test)]
pub(crate) mod tests;

pub use constants::Z;
pub use hash::hash;
pub use membership::{decompress, in_subgroup};
pub use pairing::{Lines, product_is_one};
pub use sum::{evaluate, sum};
pub use sums::sums;
