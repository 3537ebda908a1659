//! The public side of ECDSA with a shared key: from the signers' last messages to a signature.
//!
//! Every protocol ends alike. Each signer names the nonce point `R`, and gives a number; the numbers add up to `s`.

use alloc::vec::Vec;

use sha2::{Digest, Sha256};

use crate::math::curve::SEC1_LEN;
use crate::math::group::{Field, Weierstrass, big_endian, from_big_endian};
use crate::{KeySpec, Protocol, message};

/// Evaluates `$body` with `$group` as the group of a scheme with a shared ECDSA key.
#[doc(hidden)]
#[macro_export]
macro_rules! on_ecdsa_curve {
    ($scheme:expr, |$group:ident| $body:expr) => {{
        use $crate::internal::math::{curve, group};
        if $scheme.row().curve == Some(curve::CurveId::P256) {
            type $group = group::P256;
            $body
        } else {
            type $group = group::Secp256k1;
            $body
        }
    }};
}

message! {
    /// A signer's part of a signature.
    #[derive(Clone, Copy)]
    pub struct Part {
        /// `R`, compressed.
        pub nonce: [u8; SEC1_LEN],
        /// Its summand of `s`, big-endian.
        pub summand: [u8; 32],
    }
}

impl Protocol {
    /// Whether it can do all rounds but the last before the message is known.
    pub const fn presigns(self) -> bool {
        matches!(self, Self::Cggmp | Self::Djnpo)
    }

    /// The most bytes that a signer sends to another in one round, encryption included.
    pub(crate) const fn longest_letter(self) -> usize {
        match self {
            Self::Djnpo => 256,
            Self::Cggmp | Self::Dkls => 1 << 20,
        }
    }
}

/// What is signed for an input: its SHA-256, or the input itself under a key for digests.
pub fn digest(spec: &KeySpec, input: &[u8]) -> [u8; 32] {
    input.try_into().ok().filter(|_| spec.digests).unwrap_or_else(|| Sha256::digest(input).into())
}

/// The signature that `parts` make, with a low `s` and, under a key for digests, its recovery id. It is not checked.
pub fn combine(spec: &KeySpec, parts: &[Part]) -> Option<Vec<u8>> {
    let (scalars, recovery_id) = on_ecdsa_curve!(spec.scheme, |G| combine_on::<G>(parts))?;
    Some(scalars.into_iter().flatten().chain(spec.digests.then_some(recovery_id)).collect())
}

fn combine_on<G: Weierstrass>(parts: &[Part]) -> Option<([[u8; 32]; 2], u8)> {
    let nonce @ [prefix, x @ ..] = &parts.first()?.nonce;
    let add = |sum, part: &Part| {
        Some(sum + from_big_endian::<G::Scalar>(&part.summand).filter(|_| part.nonce == *nonce)?)
    };
    let s = parts.iter().try_fold(G::Scalar::from_u128(0), add)?;
    let (r, s, negated) = (big_endian(&G::reduce(x)), big_endian(&s), big_endian(&-s));
    // SEC 1, section 4.1.6: the id says whether `y` is odd, and whether `x` was reduced. Negating `s` negates `R`.
    let recovery_id = ((prefix & 1) ^ u8::from(negated < s)) | (u8::from(r != *x) << 1);
    Some(([r, s.min(negated)], recovery_id))
}
