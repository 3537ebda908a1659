//! Pedersen commitments `g·x + h·x'`. They hide `x` even from an attacker who can take logarithms.

use alloc::vec::Vec;

use spin::Once;
use zeroize::{Zeroize, Zeroizing};

use crate::base::ids::ShareIndex;
use crate::math::curve::CurveId;
#[cfg(feature = "signing")]
use crate::math::group;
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

/// Keys and commitments in G1.
pub struct Bls12381G1;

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

impl Curve for Bls12381G1 {
    type Scalar = Fr;
    type Commitment = G1;
    type Key = G1;
    const ID: CurveId = CurveId::Bls12381G1;

    fn blinding_base() -> G1 {
        Bls12381::blinding_base()
    }
}

/// Keys on Ed25519's curve, but commitments in ristretto255, which has the same scalars and needs no check of order.
#[cfg(feature = "signing")]
impl Curve for group::Edwards {
    type Scalar = Scalar;
    type Commitment = Ristretto;
    type Key = Self;
    const ID: CurveId = CurveId::Edwards25519;

    fn blinding_base() -> Ristretto {
        Ristretto255::blinding_base()
    }
}

#[cfg(feature = "signing")]
impl Curve for group::Secp256k1 {
    type Scalar = <Self as Group>::Scalar;
    type Commitment = Self;
    type Key = Self;
    const ID: CurveId = CurveId::Secp256k1;

    fn blinding_base() -> Self {
        static BASE: Once<group::Secp256k1> = Once::new();
        *BASE.call_once(|| Self::hash(b"QUORATE-V01-PEDERSEN-with-secp256k1_XMD:SHA-256_SSWU_RO_", b"h"))
    }
}

#[cfg(feature = "signing")]
impl Curve for group::P256 {
    type Scalar = <Self as Group>::Scalar;
    type Commitment = Self;
    type Key = Self;
    const ID: CurveId = CurveId::P256;

    fn blinding_base() -> Self {
        static BASE: Once<group::P256> = Once::new();
        *BASE.call_once(|| Self::hash(b"QUORATE-V01-PEDERSEN-with-P256_XMD:SHA-256_SSWU_RO_", b"h"))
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

    /// `Σ factorsₖ·openingsₖ`, which opens the same sum of their commitments. It takes constant time.
    pub fn fold<'a>(openings: impl Iterator<Item = &'a Self>, factors: &[C::Scalar]) -> Self {
        let mut sum = Self { value: Field::from_u128(0), blinding: Field::from_u128(0) };
        for (term, &factor) in openings.zip(factors) {
            sum.value = sum.value + term.value * factor;
            sum.blinding = sum.blinding + term.blinding * factor;
        }
        sum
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

/// The commitment to the shares at `indices`, [folded](Opening::fold) with `factors`, of which the first is 1.
///
/// The share at `x` is committed to by `Σⱼ commitmentsⱼ·xʲ`. So however many shares there are, their fold takes
/// one sum: `Σⱼ commitmentsⱼ·(Σₖ factorsₖ·xₖʲ)`.
///
/// A commitment may be any point of its curve, and stands for its part in the group. Taking that part of the result
/// costs one check, where checking the commitments would cost one each.
pub fn commitment_at<G: Group>(commitments: &[G], indices: &[ShareIndex], factors: &[G::Scalar]) -> G {
    if let [only] = indices {
        return G::vartime_evaluate(commitments, only.get()).vartime_prime_part();
    }
    let xs: Vec<_> = indices.iter().map(|index| G::Scalar::from_u128(index.get().into())).collect();
    let mut terms = factors.to_vec();
    let next_power = |_| {
        let sum = terms.iter().fold(G::Scalar::from_u128(0), |sum, &term| sum + term);
        terms.iter_mut().zip(&xs).for_each(|(term, &x)| *term = *term * x);
        sum
    };
    G::vartime_sum(&commitments.iter().map(next_power).collect::<Vec<_>>(), commitments).vartime_prime_part()
}
