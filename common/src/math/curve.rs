//! The curves on which a secret can be shared, by name.

use super::group::{G1, G2, Group, Ristretto};

/// The length of a compressed point of secp256k1 or P-256 (SEC 1, section 2.3.3).
pub const SEC1_LEN: usize = 33;

/// Names a [`Curve`](super::pedersen::Curve) at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CurveId {
    /// ristretto255.
    Ristretto255,
    /// BLS12-381, with keys in G2.
    Bls12381,
    /// BLS12-381, with keys in G1.
    Bls12381G1,
    /// Ed25519's group of prime order.
    Edwards25519,
    /// secp256k1.
    Secp256k1,
    /// P-256.
    P256,
}

impl CurveId {
    /// The length of a public key, and of each member's verification key.
    pub const fn key_len(self) -> usize {
        match self {
            Self::Ristretto255 => Ristretto::LEN,
            Self::Bls12381 => G2::LEN,
            Self::Bls12381G1 => G1::LEN,
            Self::Edwards25519 => 32,
            Self::Secp256k1 | Self::P256 => SEC1_LEN,
        }
    }
}
