//! Pedersen commitments `g·x + h·x'`. They hide `x` even from an attacker who can take logarithms.

use spin::Once;
use zeroize::{Zeroize, Zeroizing};

use crate::base::ids::ShareIndex;
use crate::math::curve::CurveId;
use crate::math::group::{Field, Fr, G1, G2, Group, Ristretto, Scalar};

/// The groups in which one kind of key is committed to, and published.
pub trait Curve: 'static {
    /// Secrets and shares.
    type Scalar: Field;
    /// Commitments.
    type Commitment: Group<Scalar = Self::Scalar>;
    /// Public keys and verification keys.
    type Key: Group<Scalar = Self::Scalar>;
    /// Its name.
    const ID: CurveId;

    /// `h`, whose logarithm nobody knows.
    fn blinding_base() -> Self::Commitment;
}

/// ristretto255 throughout.
pub struct Ristretto255;

/// Keys in G2, but commitments in G1, where they are half the size and take a third of the work.
pub struct Bls12381;

impl Curve for Ristretto255 {
    type Scalar = Scalar;
    type Commitment = Ristretto;
    type Key = Ristretto;
    const ID: CurveId = CurveId::Ristretto255;

    fn blinding_base() -> Ristretto {
        static BASE: Once<Ristretto> = Once::new();
        *BASE.call_once(|| Group::hash(b"quorate/1/pedersen", b"h"))
    }
}

impl Curve for Bls12381 {
    type Scalar = Fr;
    type Commitment = G1;
    type Key = G2;
    const ID: CurveId = CurveId::Bls12381;

    fn blinding_base() -> G1 {
        static BASE: Once<G1> = Once::new();
        *BASE.call_once(|| G1::hash(b"QUORATE-V01-PEDERSEN-with-BLS12381G1_XMD:SHA-256_SSWU_RO_", b"h"))
    }
}

/// A secret and its blinding. It is wiped when dropped.
pub struct Opening<C: Curve> {
    /// `x`.
    pub value: C::Scalar,
    /// `x'`.
    pub blinding: C::Scalar,
}

/// The length of an [`Opening`].
pub const OPENING_LEN: usize = 64;

impl<C: Curve> Opening<C> {
    /// `g·x + h·x'`, in constant time.
    pub fn commit(&self) -> C::Commitment {
        C::Commitment::mul_base(&self.value) + C::blinding_base() * self.blinding
    }

    /// Whether this is the share at `index` of the polynomial behind `commitments`.
    pub fn is_share(&self, commitments: &[C::Commitment], index: impl Into<ShareIndex>) -> bool {
        self.commit() == commitment_at(commitments, index)
    }

    /// Both scalars.
    pub fn encode(&self) -> Zeroizing<[[u8; 32]; 2]> {
        Zeroizing::new([self.value.encode(), self.blinding.encode()])
    }

    /// Reads two canonical scalars.
    pub fn decode(bytes: &[u8; OPENING_LEN]) -> Option<Self> {
        Some(Self {
            value: Field::decode(bytes.first_chunk()?)?,
            blinding: Field::decode(bytes.last_chunk()?)?,
        })
    }
}

impl<C: Curve> Drop for Opening<C> {
    fn drop(&mut self) {
        self.value.zeroize();
        self.blinding.zeroize();
    }
}

/// `Σ commitmentsₖ·indexᵏ`.
pub fn commitment_at<G: Group>(commitments: &[G], index: impl Into<ShareIndex>) -> G {
    G::vartime_evaluate(commitments, index.into().get())
}
