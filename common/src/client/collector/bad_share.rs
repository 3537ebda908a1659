//! What a collector reports of a share that did not count.

use crate::{Evidence, MemberId, Rejection};

/// A share that did not count.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BadShare {
    /// The member that it names. Without evidence, anyone may have made it.
    pub member: MemberId,
    /// Why it did not count.
    pub reason: Rejection,
    /// Present if the member's enclave signed a wrong share. Only this is blame.
    pub evidence: Option<Evidence>,
}
