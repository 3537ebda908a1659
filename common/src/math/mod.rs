//! Arithmetic: groups, hashing, interpolation, proofs and commitments. Nothing here knows a scheme.

pub mod curve;
pub mod dleq;
pub mod ed25519;
pub mod group;
pub mod lagrange;
pub mod lanes;
pub mod pedersen;
pub mod per_curve;
mod short_sum;
pub mod transcript;
pub mod x25519;
