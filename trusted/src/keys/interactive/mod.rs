//! A share of a key that signs in several rounds.
//!
//! Each step takes the state before it by value, so nothing here can serve twice. None of it can be cloned or sealed.

#[cfg(feature = "cggmp")]
mod cggmp;
#[cfg(any(feature = "cggmp", feature = "djnpo", feature = "dkls"))]
pub mod channels;
#[cfg(feature = "djnpo")]
mod djnpo;
#[cfg(feature = "dkls")]
mod dkls;
#[cfg(any(feature = "cggmp", feature = "djnpo", feature = "dkls"))]
mod ecdsa;
#[cfg(feature = "frost")]
mod frost;
#[cfg(feature = "cggmp")]
pub mod paillier;
#[cfg(all(feature = "testing", any(feature = "cggmp", feature = "djnpo", feature = "dkls")))]
pub mod trial;
#[cfg(feature = "threads")]
pub mod worker;

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;

use quorate_common::internal::committee::KeyRecord;
use quorate_common::internal::math::transcript::Stream;
use quorate_common::internal::schemes::derive::Derived;
use quorate_common::internal::schemes::ecdsa::Part;
use quorate_common::internal::ticket::Name;
use quorate_common::{KeySpec, MemberId, Refusal, RefusalKind};
use zeroize::Zeroizing;

use crate::state::Secret;

/// A protocol, with this member's share of one key.
pub trait Protocol: Send + Sync {
    /// Makes a secret for one run, and the content of its offer.
    fn offer(self: Arc<Self>, random: &[u8; 64]) -> Result<(Box<dyn Offer>, Vec<u8>), Refusal>;
}

/// The secret behind an offer.
pub trait Offer: Send {
    /// Starts the run of a ticket that lists it.
    fn start(self: Box<Self>, start: Start<'_>) -> Result<Progress, Refusal>;
}

/// A run that waits for a round's letters.
pub trait Round: Send {
    /// Takes a letter from each other signer.
    fn step(self: Box<Self>, letters: &Letters) -> Result<Progress, Refusal>;
}

/// All of an ECDSA signature that does not depend on its message.
pub trait Presignature: Send {
    /// This signer's part of the signature of `digest`.
    fn sign(self: Box<Self>, digest: &[u8; 32]) -> Result<Part, Refusal>;
}

/// A message to or from each other signer.
pub type Letters = BTreeMap<MemberId, Zeroizing<Vec<u8>>>;

/// A task and its ticket, after every check that does not depend on the protocol.
#[allow(dead_code, reason = "no one protocol needs every field")]
pub struct Start<'a> {
    pub member: MemberId,
    pub spec: &'a KeySpec,
    /// The key that signs.
    pub key: &'a Derived,
    /// `None` for a presignature.
    pub input: Option<&'a [u8]>,
    pub ticket: &'a Name,
    /// The content of each signer's offer, by rising id.
    pub offers: &'a [(MemberId, &'a [u8])],
    /// The point at which each signer's share lies, and its verification key, in the same order.
    pub shares: &'a [(MemberId, &'a [u8])],
    #[cfg(feature = "cggmp")]
    pub paillier: Option<&'a Arc<paillier::Paillier>>,
    /// Fresh for this run.
    pub random: Stream,
}

/// What a step leads to.
#[allow(dead_code, reason = "no one protocol needs every variant")]
pub enum Progress {
    Letters(Box<dyn Round>, Letters),
    Presigned(Box<dyn Presignature>),
    /// This signer's part of the signature.
    Part(Vec<u8>),
}

/// The protocol of `record`. `None` unless `secrets` are the logarithm of `verification_key`.
pub fn new(
    record: &KeyRecord,
    verification_key: &[u8],
    secrets: &[Secret],
) -> Result<Option<Arc<dyn Protocol>>, Refusal> {
    match record.spec.protocol {
        #[cfg(feature = "frost")]
        None => Ok(frost::new(record, verification_key, secrets)),
        #[cfg(feature = "cggmp")]
        Some(quorate_common::Protocol::Cggmp) => {
            Ok(cggmp::new(&record.spec, verification_key, secrets).map(ecdsa::with_letters))
        }
        #[cfg(feature = "djnpo")]
        Some(quorate_common::Protocol::Djnpo) => {
            Ok(djnpo::new(&record.spec, verification_key, secrets).map(ecdsa::with_letters))
        }
        #[cfg(feature = "dkls")]
        Some(quorate_common::Protocol::Dkls) => {
            Ok(dkls::new(&record.spec, verification_key, secrets).map(ecdsa::with_letters))
        }
        _ => Err(Refusal::new(
            RefusalKind::Request,
            format!("this enclave was built without the protocol of key {}", record.spec.name),
        )),
    }
}

/// A check of the protocol has failed, and the run is over.
pub fn abort(problem: impl Into<alloc::string::String>) -> Refusal {
    Refusal::new(RefusalKind::Protocol, problem)
}
