//! A member's keys, ready to use.

mod common;
mod shared;
mod suite;

use alloc::boxed::Box;

use quorate_common::internal::committee::KeyRecord;
use quorate_common::internal::schemes::Public;
use quorate_common::{Refusal, RefusalKind};

pub use common::{CommonKey, common_public_key};
pub use shared::{Multiplied, SharedKey};

/// What an enclave holds of one key.
pub enum Held {
    /// A share of it, for the standard and split variants.
    Share(Box<dyn SharedKey>),
    /// All of it.
    Whole(Box<CommonKey>),
}

impl Held {
    /// Expands the sealed `secret` of the member at `position`, and checks it against the committee.
    pub fn new(record: &KeyRecord, position: usize, secret: &[u8; 32]) -> Result<Self, Refusal> {
        let spec = &record.spec;
        let held = match record.verification_key(position) {
            None => CommonKey::new(record, secret)?.map(|key| Self::Whole(key.into())),
            Some(own) => match Public::parse(spec.scheme, spec.digests, &record.public)? {
                Public::Tdh2(key) => shared::new(key, spec, own, secret),
                Public::Prf(key) => shared::new(key, spec, own, secret),
                Public::Bls(key) => shared::new(key, spec, own, secret),
                Public::Hpke(_) | Public::Hmac | Public::Suite(_) => None,
            }
            .map(Self::Share),
        };
        held.ok_or_else(|| {
            Refusal::new(
                RefusalKind::Sealed,
                alloc::format!("the sealed secret of key {} does not match the committee", spec.name),
            )
        })
    }
}
