//! A whole key, which every enclave of the committee derives from the same seed (SplitTEE, section 3.2).

use alloc::boxed::Box;
use alloc::vec::Vec;

use hmac::{Hmac, KeyInit, Mac};
use quorate_common::internal::base::names::Family;
use quorate_common::internal::base::parallel;
use quorate_common::internal::committee::KeyRecord;
use quorate_common::internal::schemes::hpke;
use quorate_common::internal::schemes::input::Item;
use quorate_common::internal::schemes::result::ItemResult;
use quorate_common::{KeySpec, Refusal, RefusalKind};
use sha2::Sha512;

use super::suite::Signer;

/// A common key.
pub enum CommonKey {
    /// For decrypting.
    Hpke(hpke::SecretKey),
    /// For coins.
    Hmac(Box<Hmac<Sha512>>),
    /// For signing.
    Suite(Signer),
}

/// The public key of the common key that `seed` gives.
pub fn common_public_key(spec: &KeySpec, seed: &[u8; 32]) -> Result<Vec<u8>, Refusal> {
    Ok(CommonKey::derive(spec, seed)?.public())
}

impl CommonKey {
    fn derive(spec: &KeySpec, seed: &[u8; 32]) -> Result<Self, Refusal> {
        let not_common = || Refusal::new(RefusalKind::Request, "this is not a common key");
        match spec.scheme.family() {
            Family::Hpke => Ok(Self::Hpke(hpke::SecretKey::from_seed(seed))),
            Family::Hmac => {
                Hmac::new_from_slice(seed).map(|key| Self::Hmac(key.into())).map_err(|_| not_common())
            }
            Family::Suite => Signer::new(spec, seed).map(Self::Suite),
            _ => Err(not_common()),
        }
    }

    /// `None` unless `seed` is the one that `record` commits to.
    pub(super) fn new(record: &KeyRecord, seed: &[u8; 32]) -> Result<Option<Self>, Refusal> {
        let key = Self::derive(&record.spec, seed)?;
        Ok((record.verification == KeyRecord::seed_commitment(seed) && record.public == key.public())
            .then_some(key))
    }

    fn public(&self) -> Vec<u8> {
        match self {
            Self::Hpke(key) => key.public(),
            Self::Hmac(_) => Vec::new(),
            Self::Suite(signer) => signer.public(),
        }
    }

    /// Whether `item` passes its public check.
    pub fn accepts(&self, item: Item<'_>) -> bool {
        !matches!(self, Self::Hpke(_)) || hpke::check(item).is_ok()
    }

    /// The result for each item. The caller must have counted a quorum of approvals.
    pub fn apply_each(&self, items: &[Item<'_>]) -> Result<Vec<ItemResult>, Refusal> {
        let results = match self {
            Self::Hpke(key) => parallel::map_runs(items, parallel::LANES_RUN, |run| key.open_each(run)),
            Self::Suite(signer) => parallel::map(items, |item| signer.sign(item.data).map(Ok))
                .into_iter()
                .collect::<Result<_, _>>()?,
            // The number has a fixed length, so no two tosses run together.
            Self::Hmac(key) => parallel::map(items, |item| {
                let value = Hmac::clone(key).chain_update(item.data).chain_update(item.label).finalize();
                Ok(value.as_bytes().iter().take(32).copied().collect())
            }),
        };
        Ok(results.into_iter().map(Into::into).collect())
    }
}
