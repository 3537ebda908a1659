//! A member's keys, ready to use.

mod common;
#[cfg(feature = "signing")]
pub mod interactive;
#[cfg(any(feature = "hybrid", feature = "threads"))]
pub mod random;
mod shared;
mod suite;

use alloc::boxed::Box;

use quorate_common::internal::committee::KeyRecord;
use quorate_common::internal::committee::quorum::Voter;
use quorate_common::internal::schemes::Public;
use quorate_common::{Refusal, RefusalKind};

pub use common::{CommonKey, common_public_key};
pub use shared::{Multiplied, SharedKey};

use crate::state::Secret;

/// What an enclave holds of one key.
pub enum Held {
    /// A share of it, for the standard and split variants.
    Share(Box<dyn SharedKey>),
    /// All of it.
    Whole(Box<CommonKey>),
    /// A share of a key that signs in several rounds.
    #[cfg(feature = "signing")]
    Interactive(alloc::sync::Arc<dyn interactive::Protocol>),
}

impl Held {
    /// Expands the sealed `secrets` of `voter` for one key, and checks them against the committee.
    pub fn new(record: &KeyRecord, voter: Voter, secrets: &[Secret]) -> Result<Self, Refusal> {
        let spec = &record.spec;
        spec.check_built()?;
        let held = match (record.verification_keys(voter), secrets) {
            (None, [seed]) => CommonKey::new(record, seed)?.map(|key| Self::Whole(key.into())),
            (None, _) => None,
            #[cfg(feature = "signing")]
            (Some(own), _) if spec.scheme.is_interactive() => {
                interactive::new(record, own, secrets)?.map(Self::Interactive)
            }
            (Some(own), _) => match Public::parse(spec.scheme, spec.digests, &record.public)? {
                Public::Tdh2(key) => shared::new(key, spec, own, secrets),
                Public::Prf(key) => shared::new(key, spec, own, secrets),
                Public::Bls(key) => shared::new(key, spec, own, secrets),
                Public::BlsG2(key) => shared::new(key, spec, own, secrets),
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
