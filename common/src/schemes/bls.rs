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
        self.hash_each(&[item]).pop().unwrap_or_else(G1::identity)
    }

    fn hash_each(self, items: &[Item<'_>]) -> Vec<G1> {
        match self {
            Self::Signature => G1::hash_each(
                b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_",
                &items.iter().map(|item| item.data).collect::<Vec<_>>(),
            ),
            Self::Coin => {
                let tosses: Vec<_> = items.iter().map(|item| [item.data, item.label].concat()).collect();
                G1::hash_each(
                    b"QUORATE-COIN-V01-CS01-with-BLS12381G1_XMD:SHA-256_SSWU_RO_",
                    &tosses.iter().map(Vec::as_slice).collect::<Vec<_>>(),
                )
            }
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

/// Folds pairs of a hash and its signature into one with hashed factors, so that one pairing check stands for
/// all. `start` binds the factors to the key. `None` if there is no pair.
pub(super) fn fold_pairs<G: Group>(start: impl FnOnce() -> Transcript, pairs: &[(G, G)]) -> Option<(G, G)> {
    if pairs.len() < 2 {
        return pairs.first().copied();
    }
    let transcript = pairs.iter().fold(start(), |t, (hash, signature)| t.point(hash).point(signature));
    let factors = transcript.short_batch_factors(pairs.len());
    let (hashes, signatures): (Vec<G>, Vec<G>) = pairs.iter().copied().unzip();
    Some((G::vartime_short_sum(&factors, &hashes), G::vartime_short_sum(&factors, &signatures)))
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

    /// Whether each pair is a hash and its signature. That says nothing of parts outside the subgroup.
    fn all_hold(&self, pairs: &[(G1, G1)]) -> bool {
        let start = || Transcript::new("bls signatures").point(&self.point);
        let Some((hash, signature)) = fold_pairs(start, pairs) else { return true };
        pairs_with(&signature, &[(hash, self.lines.call_once(|| Lines::new(&self.point)))])
    }

    /// Checks compressed signatures as one batch. If all hold, gives the result that each stands for.
    pub fn verify(&self, signed: &[(Item<'_>, &[u8])]) -> Option<Vec<ItemResult>> {
        let encodings = signed.iter().map(|&(_, signature)| <[u8; G1::LEN]>::try_from(signature).ok());
        let signatures = G1::from_bytes_all(encodings.collect::<Option<Vec<_>>>()?.as_flattened())?;
        let hashes = self.usage.hash_each(&signed.iter().map(|&(item, _)| item).collect::<Vec<_>>());
        let pairs: Vec<(G1, G1)> = hashes.into_iter().zip(signatures).collect();
        self.all_hold(&pairs)
            .then(|| pairs.iter().map(|(_, signature)| self.usage.result(signature)).collect())
    }
}

impl Threshold for Key {
    type Point = G1;

    fn bases(&self, items: &[Item<'_>]) -> Vec<Result<Base<G1>, Flaw>> {
        self.usage.hash_each(items).into_iter().map(|base| Ok((base, base.write()))).collect()
    }

    fn finish(&self, combined: &[Combined<'_, G1>], trust: Trust) -> Vec<Option<ItemResult>> {
        let points = G1::normalise(combined.iter().map(|one| one.point).collect());
        // They pass or fail together: finding which failed would cost a pairing each, and name no one.
        let pairs: Vec<(G1, G1)> = combined.iter().map(|one| one.base).zip(points.iter().copied()).collect();
        let passed = (trust == Trust::Verified || self.all_hold(&pairs))
            && !points.iter().any(G1::is_identity)
            && !G1::each_in_subgroup(&points).contains(&false);
        points.iter().map(|point| passed.then(|| self.usage.result(point))).collect()
    }

    fn release(&self, point: &G1) -> Option<ItemResult> {
        (!point.is_identity() && point.in_subgroup()).then(|| self.usage.result(point))
    }
}
