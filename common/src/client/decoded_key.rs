//! The public side of a committee's keys, decoded once and shared by all who use them.

use alloc::sync::Arc;
use alloc::vec::Vec;

use spin::Once;

use super::combine::Method;
use super::public_key::DecodedPublicKey;
use crate::committee::{Body, KeyRecord};
use crate::schemes::table::Rules;
use crate::{Error, KeySpec, Result};

/// A [`KeyRecord`] whose points have been decoded.
pub(crate) struct DecodedKey {
    /// Its position in the committee.
    pub index: u8,
    pub spec: KeySpec,
    pub rules: Rules,
    pub public: Arc<DecodedPublicKey>,
    pub method: Method,
}

impl DecodedKey {
    fn new(index: u8, record: &KeyRecord) -> Result<Arc<Self>> {
        let spec = record.spec.clone();
        let public = DecodedPublicKey::new(spec.scheme, spec.digests, &record.public)?;
        let method = Method::new(index, record, &public.key)?;
        Ok(Arc::new(Self { index, rules: spec.rules(), spec, public, method }))
    }
}

/// A committee's keys, each decoded on first use: a thousand points of G2 take a while.
pub(crate) struct DecodedKeys(Vec<Once<Result<Arc<DecodedKey>>>>);

impl DecodedKeys {
    pub fn new(keys: usize) -> Self {
        Self((0..keys).map(|_| Once::new()).collect())
    }

    /// The key at `index` in `body`, which must always be the same committee's.
    pub fn get(&self, body: &Body, index: usize) -> Result<Arc<DecodedKey>> {
        match (u8::try_from(index), self.0.get(index), body.keys.get(index)) {
            (Ok(index), Some(cache), Some(record)) => {
                cache.call_once(|| DecodedKey::new(index, record)).clone()
            }
            _ => Err(Error::invalid("key", "the committee has none at this position")),
        }
    }
}
