//! What a run starts from, and what it ends with.

use quorate_common::{Committee, MemberId};

use super::Reason;
use crate::Member;

/// What an operator has of the committee that hands over.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Previous {
    /// Its keys. The old epoch stays usable during the handover, and after it.
    Member(Member),
    /// The committee file alone: the operator is joining, or has lost its machine.
    Committee(Committee),
}

/// The end of a run that finished.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// The new committee.
    pub committee: Committee,
    /// The roster's members who got no keys, and why.
    pub left_out: Vec<(MemberId, Reason)>,
    /// The committee's members whose signatures did not arrive here. They may not have stored their keys.
    pub unconfirmed: Vec<MemberId>,
}

impl Previous {
    pub(super) fn committee(&self) -> &Committee {
        match self {
            Self::Member(member) => member.committee(),
            Self::Committee(committee) => committee,
        }
    }
}
