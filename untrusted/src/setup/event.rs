//! What a session tells its operator.

use std::fmt;

use quorate_common::MemberId;
use quorate_common::internal::setup::DealFlaw;

/// The steps of a run, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Step {
    /// Members agree on one attested enclave each.
    Enclaves,
    /// In a handover, the old operators sign the new roster and those enclaves.
    Authorize,
    /// Enclaves deal shares to each other.
    Deal,
    /// Members prove which deals were wrong.
    Complain,
    /// Members publish their verification keys.
    Extract,
    /// Operators sign the outcome.
    Certify,
    /// Enclaves forward contributions to those that lack them, and derive the common keys.
    Open,
    /// Operators sign the committee file.
    Publish,
}

impl Step {
    /// What signatures name it by.
    pub(super) fn number(self) -> u64 {
        match self {
            Self::Enclaves => 1,
            Self::Authorize => 2,
            Self::Deal => 3,
            Self::Complain => 4,
            Self::Extract => 5,
            Self::Certify => 6,
            Self::Open => 7,
            Self::Publish => 8,
        }
    }

    /// Whether all honest members must hear the same in this step.
    pub(super) fn is_broadcast(self) -> bool {
        matches!(self, Self::Enclaves | Self::Authorize | Self::Deal | Self::Complain)
    }

    pub(super) fn all(handover: bool) -> impl Iterator<Item = Self> {
        use Step::*;
        let steps = [Enclaves, Authorize, Deal, Complain, Extract, Certify, Open, Publish];
        steps.into_iter().filter(move |&step| handover || step != Authorize)
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Enclaves => "attesting enclaves",
            Self::Authorize => "authorizing the handover",
            Self::Deal => "dealing shares",
            Self::Complain => "hearing complaints",
            Self::Extract => "extracting public keys",
            Self::Certify => "certifying the outcome",
            Self::Open => "opening the common keys",
            Self::Publish => "signing the committee file",
        })
    }
}

/// Why a member, or its resharing, is left out. Every honest member finds the same reason.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// Nothing of it arrived in time.
    #[error("nothing came from it in time while {0}")]
    Silent(Step),
    /// It signed two different messages for one step.
    #[error("it signed two different messages while {0}; it is faulty, or ran this roster twice")]
    Equivocated(Step),
    /// Its message cannot be read.
    #[error("its message could not be read while {0}")]
    Malformed(Step),
    /// Its enclave's evidence does not pass the roster's policy, for this cause.
    #[error("its attestation fails: {0}")]
    Attestation(String),
    /// Its validity key is not its enclave's alone.
    #[error("its enclave does not show that its validity key is its own")]
    ValidityKey,
    /// Its deal has more or fewer coefficients than a key's quorum.
    #[error("its deal is for another quorum than the roster's")]
    WrongQuorum,
    /// Its deal's ephemeral key is not its own, or the deal is from another run.
    #[error("its deal is not signed by its own ephemeral key for this run")]
    ForeignDeal,
    /// It reshared something other than its share of a carried key.
    #[error("what it reshared is not its share of the old key")]
    WrongResharing,
    /// It dealt a wrong share to this member, who proved that.
    #[error("it dealt a wrong share to member {0}")]
    WrongShare(MemberId),
    /// It complained of this member's deal without cause.
    #[error("it complained falsely of member {0}'s deal")]
    FalseComplaint(MemberId),
}

impl Reason {
    pub(super) fn of_deal(flaw: DealFlaw) -> Self {
        match flaw {
            DealFlaw::Degree => Self::WrongQuorum,
            DealFlaw::Possession => Self::ForeignDeal,
            DealFlaw::Resharing => Self::WrongResharing,
            _ => Self::Malformed(Step::Deal),
        }
    }
}

/// Progress. No peer can cause more than a few of these.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// A round begins.
    #[non_exhaustive]
    Round {
        /// The step that it belongs to.
        step: Step,
        /// Its number, from 0 and below [`Session::rounds`](super::Session::rounds).
        round: u32,
    },
    /// In a run over a log, a phase opens.
    #[non_exhaustive]
    Phase {
        /// The step that it is for.
        step: Step,
        /// The height at which the one before it closed.
        height: u64,
    },
    /// In a run over a log, this key's quorum is more than the honest members who are sure to get keys.
    #[non_exhaustive]
    QuorumAtRisk {
        /// The key's name.
        key: String,
    },
    /// A member missed a deadline here, and later rounds will not wait for it.
    #[non_exhaustive]
    Late {
        /// The member.
        member: MemberId,
        /// When.
        step: Step,
    },
    /// One of the last steps has passed its deadline with too few answers, and waits for these members.
    #[non_exhaustive]
    Overdue {
        /// The step.
        step: Step,
        /// Those who have not answered.
        members: Vec<MemberId>,
    },
    /// A member gets no keys. All honest members agree on that.
    #[non_exhaustive]
    LeftOut {
        /// The member.
        member: MemberId,
        /// Why.
        reason: Reason,
    },
    /// An old member's resharing does not count. It may still be in the new committee.
    #[non_exhaustive]
    ResharingRejected {
        /// The old member.
        member: MemberId,
        /// Why.
        reason: Reason,
    },
    /// A message was of no use.
    #[non_exhaustive]
    Ignored {
        /// The member that it was received from.
        member: MemberId,
        /// Why.
        why: &'static str,
    },
    /// A member signed a message for a roster with another id.
    #[non_exhaustive]
    OtherRoster {
        /// The member.
        member: MemberId,
    },
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Round { step, round } => write!(f, "round {}: {step}", u64::from(*round) + 1),
            Self::Phase { step, height } => write!(f, "from height {height}: {step}"),
            Self::QuorumAtRisk { key } => write!(
                f,
                "if timing fails, too few honest members may get key {key} to use it; lower `absent` or its quorum"
            ),
            Self::Late { member, step } => {
                write!(f, "member {member} missed a deadline while {step}, and is no longer waited for")
            }
            Self::Overdue { step, members } => {
                write!(f, "past the deadline while {step}, and still waiting for {}", name_members(members))
            }
            Self::LeftOut { member, reason } => write!(f, "member {member} is left out: {reason}"),
            Self::ResharingRejected { member, reason } => {
                write!(f, "old member {member}'s resharing does not count: {reason}")
            }
            Self::Ignored { member, why } => write!(f, "ignored a message from member {member}: {why}"),
            Self::OtherRoster { member } => {
                write!(f, "member {member} runs a different roster; compare the ids")
            }
        }
    }
}

/// "member 3", or "members 1, 2, 7".
pub(super) fn name_members(members: &[MemberId]) -> String {
    let ids: Vec<_> = members.iter().map(MemberId::to_string).collect();
    format!("member{} {}", if ids.len() == 1 { "" } else { "s" }, ids.join(", "))
}
