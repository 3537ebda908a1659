//! The coin of Cachin, Kursawe and Shoup (section 6) on ristretto255: `H(x·H(toss))`.
//!
//! Nothing can check the result (SplitTEE, section 3.3), so the shares are checked before they are combined.

use alloc::vec::Vec;

use super::{Base, Combined, Threshold, Trust};
use crate::Flaw;
use crate::math::group::{Group, Ristretto};
use crate::math::transcript::Transcript;
use crate::schemes::input::Item;
use crate::schemes::result::ItemResult;

/// A public key. It only keeps different keys' coins apart.
pub struct Key([u8; 32]);

impl Key {
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        Ristretto::from_bytes(bytes).and(bytes.try_into().ok()).map(Self)
    }

    fn transcript(&self, domain: &'static str, toss: Item<'_>) -> Transcript {
        Transcript::new(domain).bytes(&self.0).bytes(toss.label).bytes(toss.data)
    }
}

impl Threshold for Key {
    type Point = Ristretto;

    fn bases(&self, tosses: &[Item<'_>]) -> Vec<Result<Base<Ristretto>, Flaw>> {
        let uniform: Vec<_> = tosses.iter().map(|&toss| self.transcript("coin base", toss).wide()).collect();
        let bases = Ristretto::derive_each(&uniform);
        bases.iter().copied().zip(Ristretto::encode_each(&bases)).map(Ok).collect()
    }

    fn finish(&self, combined: &[Combined<'_, Ristretto>], _: Trust) -> Vec<Option<ItemResult>> {
        let points = Ristretto::encode_each(&combined.iter().map(|one| one.point).collect::<Vec<_>>());
        let values = combined
            .iter()
            .zip(&points)
            .map(|(one, point)| self.transcript("coin value", one.item).bytes(point).digest());
        values.map(|value| Some(Ok(value.into()).into())).collect()
    }
}
