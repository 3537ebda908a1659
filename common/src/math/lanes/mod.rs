//! Arithmetic in vector lanes: the same operation on several independent values at once.
//!
//! `docs/lanes.md` says what runs where. Every back end gives the same result on every input.

pub mod bls12;
pub mod cpu;
pub mod curve25519;
