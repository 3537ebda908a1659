//! BLS signatures in G1 with keys in G2, shared as Boldyreva describes; and the coin that is their hash.
//!
//! A member signs with its share as with a whole key. The combined point is an ordinary signature, so the
//! ordinary verification is its check (SplitTEE, section 3.3).

use alloc::vec::Vec;

use spin::Once;

use super::{Base, Combined, SharePoint, Threshold, Trust};
use crate::Flaw;
use crate::math::group::{G1, G2, Group, Lines, pairs_with};
use crate::math::transcript::Transcript;
use crate::schemes::input::Item;
use crate::schemes::result::ItemResult;

/// What a key signs. Each use hashes to the curve under its own tag.
#[derive(Clone, Copy)]
pub enum Use {
    /// Messages, in the IETF draft's basic suite.
    Signature,
    /// Tosses: the number in eight bytes, then the label.
    Coin,
}

impl Use {
    /// The point that is signed for `item`.
    pub fn hash(self, item: Item<'_>) -> G1 {
        match self {
            Self::Signature => G1::hash(b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_", item.data),
            Self::Coin => G1::hash(
                b"QUORATE-COIN-V01-CS01-with-BLS12381G1_XMD:SHA-256_SSWU_RO_",
                &[item.data, item.label].concat(),
            ),
        }
    }

    fn result(self, signature: &G1) -> ItemResult {
        let bytes = signature.to_bytes();
        match self {
            Self::Signature => Ok(bytes.into()).into(),
            Self::Coin => ItemResult::from(Ok(Transcript::new("bls coin").bytes(&bytes).digest().into()))
                .witnessed_by(&bytes),
        }
    }
}

/// A public key.
pub struct Key {
    usage: Use,
    point: G2,
    lines: Once<Lines>,
}

impl Key {
    /// Reads a compressed point of G2.
    pub fn parse(usage: Use, bytes: &[u8]) -> Option<Self> {
        Some(Self { usage, point: G2::from_bytes(bytes)?, lines: Once::new() })
    }

    /// Whether each pair is a hash and its signature. The signatures must lie in the subgroup.
    fn all_hold(&self, pairs: &[(G1, G1)]) -> bool {
        let (hash, signature) = match pairs {
            [] => return true,
            [only] => *only,
            _ => {
                let start = Transcript::new("bls signatures").point(&self.point);
                let factors = pairs
                    .iter()
                    .fold(start, |t, (hash, signature)| t.point(hash).point(signature))
                    .short_batch_factors(pairs.len());
                let (hashes, signatures): (Vec<G1>, Vec<G1>) = pairs.iter().copied().unzip();
                (G1::vartime_short_sum(&factors, &hashes), G1::vartime_short_sum(&factors, &signatures))
            }
        };
        pairs_with(&signature, &[(hash, self.lines.call_once(|| Lines::new(&self.point)))])
    }

    /// Checks compressed signatures as one batch. If all hold, gives the result that each stands for.
    pub fn verify(&self, signed: &[(Item<'_>, &[u8])]) -> Option<Vec<ItemResult>> {
        let pairs = crate::base::parallel::map(signed, |&(item, signature)| {
            Some((self.usage.hash(item), G1::from_bytes(signature)?))
        });
        let pairs: Vec<(G1, G1)> = pairs.into_iter().collect::<Option<_>>()?;
        self.all_hold(&pairs)
            .then(|| pairs.iter().map(|(_, signature)| self.usage.result(signature)).collect())
    }

    /// The result that a combined point stands for, if it lies in the subgroup.
    pub(crate) fn release(&self, point: &G1) -> Option<ItemResult> {
        (!point.is_identity() && point.in_subgroup()).then(|| self.usage.result(point))
    }
}

impl Threshold for Key {
    type Point = G1;

    fn bases(&self, items: &[Item<'_>]) -> Vec<Result<Base<G1>, Flaw>> {
        items.iter().map(|&item| self.usage.hash(item)).map(|base| Ok((base, base.write()))).collect()
    }

    fn finish(&self, combined: &[Combined<'_, G1>], trust: Trust) -> Vec<Option<ItemResult>> {
        let results: Vec<_> = combined.iter().map(|one| self.release(&one.point)).collect();
        // They pass or fail together: finding which failed would cost a pairing each, and name no one.
        let holds = || {
            results.iter().all(Option::is_some)
                && self.all_hold(&combined.iter().map(|one| (one.base, one.point)).collect::<Vec<_>>())
        };
        if trust == Trust::Verified || holds() { results } else { alloc::vec![None; combined.len()] }
    }
}
