//! BLS signatures in G2 with keys in G1, which Ethereum's validators make. They are shared as in `bls.rs`.

use alloc::vec::Vec;

use super::bls::fold_pairs;
use super::{Base, Combined, SharePoint, Threshold, Trust};
use crate::Flaw;
use crate::base::parallel;
use crate::math::group::{G1, G2, Group, pairs_in_g2};
use crate::math::transcript::Transcript;
use crate::schemes::input::Item;
use crate::schemes::result::ItemResult;

/// The IETF draft's suite with proofs of possession, for minimal keys.
const SUITE: &[u8] = b"BLS_SIG_BLS12381G2_XMD:SHA-256_SSWU_RO_POP_";

fn hash(item: &Item<'_>) -> G2 {
    G2::hash(SUITE, item.data)
}

/// A public key.
pub struct Key(G1);

impl Key {
    /// Reads a compressed point of G1.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        G1::from_bytes(bytes).map(Self)
    }

    /// Whether each pair is a hash and its signature. All must lie in G2.
    fn all_hold(&self, pairs: &[(G2, G2)]) -> bool {
        let start = || Transcript::new("bls signatures in g2").point(&self.0);
        let Some((hash, signature)) = fold_pairs(start, pairs) else { return true };
        pairs_in_g2(&signature, &self.0, &hash)
    }

    /// Checks compressed signatures as one batch.
    pub fn verify(&self, signed: &[(Item<'_>, &[u8])]) -> bool {
        let pairs =
            parallel::map(signed, |(item, signature)| G2::from_bytes(signature).map(|it| (hash(item), it)));
        pairs.into_iter().collect::<Option<Vec<_>>>().is_some_and(|pairs| self.all_hold(&pairs))
    }
}

impl Threshold for Key {
    type Point = G2;

    fn bases(&self, items: &[Item<'_>]) -> Vec<Result<Base<G2>, Flaw>> {
        items.iter().map(hash).map(|base| Ok((base, base.write()))).collect()
    }

    fn finish(&self, combined: &[Combined<'_, G2>], trust: Trust) -> Vec<Option<ItemResult>> {
        let results: Vec<_> = combined.iter().map(|one| self.release(&one.point)).collect();
        // They pass or fail together: finding which failed would cost a pairing each, and name no one.
        let pairs: Vec<_> = combined.iter().map(|one| (one.base, one.point)).collect();
        let passed =
            results.iter().all(Option::is_some) && (trust == Trust::Verified || self.all_hold(&pairs));
        results.into_iter().map(|result| result.filter(|_| passed)).collect()
    }

    fn release(&self, point: &G2) -> Option<ItemResult> {
        (!point.is_identity() && point.in_subgroup()).then(|| Ok(point.to_bytes().into()).into())
    }
}
