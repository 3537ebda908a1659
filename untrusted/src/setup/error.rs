//! Why a run did not start, or did not finish.

use quorate_common::internal::committee::quorum::Tally;
use quorate_common::{Error, MemberId};

use super::event::name_members;
use super::{Change, HandoverError, Reason, RosterError, Step};

const AGAIN: &str = "try again with a new start time";

/// Why a run did not start, or did not finish. A failed run leaves any old epoch as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    /// The arguments of [`local`](super::local) make no roster.
    #[error(transparent)]
    Roster(#[from] RosterError),
    /// The roster does not fit the previous committee.
    #[error(transparent)]
    Handover(#[from] HandoverError),
    /// The identity is that of no member, staying or leaving.
    #[error(
        "this identity's key is not among the roster's operators; use the identity that the roster lists"
    )]
    NotInRoster,
    /// The old keys are not this operator's.
    #[error(
        "the old keys are member {0}'s, but the identity is not that member's operator; use the two that belong together"
    )]
    OtherMember(MemberId),
    /// This build or back end cannot run the roster, for this cause.
    #[error("this roster cannot be run here: {0}")]
    Unfit(String),
    /// The identity has signed messages for this roster before. A second run would show a second
    /// enclave, which the others count as cheating.
    #[error("this identity has already run this roster{}; each attempt needs a new start time",
        record.as_ref().map(|path| format!(", as recorded in {path}")).unwrap_or_default())]
    #[non_exhaustive]
    AlreadyRun {
        /// The file that says so, unless the earlier run was this process's.
        record: Option<String>,
    },
    /// The roster's start is more than a day ago. Evidence is judged as of then, so a machine that has
    /// been revoked since would pass.
    #[error(
        "the roster's start is more than a day ago; check this machine's clock, or agree on a new start time"
    )]
    Stale,
    /// The handover makes a change that this operator has not consented to.
    #[error("the handover needs this operator's consent, and nothing was signed: {0}")]
    NeedsConsent(Change),
    /// The others go on without this member.
    #[error("this member is left out, and has no keys: {0}; it can join through a handover")]
    LeftOut(Reason),
    /// More members are left out than the roster allows.
    #[error(
        "the roster lets {allowed} members be left out, and there are more ({}); mend that or raise `absent`, and {AGAIN}",
        list(left_out)
    )]
    #[non_exhaustive]
    TooManyLeftOut {
        /// Who, and why.
        left_out: Vec<(MemberId, Reason)>,
        /// The roster's `absent`.
        allowed: u16,
    },
    /// Fewer than the old `n-t` operators signed the new roster and enclaves.
    #[error(
        "{have} old operators authorized the handover, and n-t = {need} must; bring more of them in, and {AGAIN}"
    )]
    #[non_exhaustive]
    NotAuthorized {
        /// Those whose signatures arrived.
        have: usize,
        /// The old `n-t`.
        need: usize,
    },
    /// Too few old enclaves reshared the carried keys.
    #[error(
        "{have} old members reshared their keys, and {} {} {need}; have more of them open their old epoch, or else rotate or drop {} to save the other keys, and {AGAIN}",
        keys.join(", "),
        if keys.len() == 1 { "needs" } else { "need up to" },
        if keys.len() == 1 { "that key" } else { "those keys" }
    )]
    #[non_exhaustive]
    TooFewResharings {
        /// The good resharings.
        have: usize,
        /// The largest old quorum among the carried keys.
        need: usize,
        /// The names of the carried keys that need more than there are.
        keys: Vec<String>,
    },
    /// Fewer than `n - absent` operators' signatures of the committee arrived here. They may all have
    /// arrived elsewhere, so any keys that this member has stored must be kept.
    #[error(
        "{have} operators' signatures of the committee arrived here, and n - absent = {need} must; none came from {}. Another member may have them all and be using the committee, so keep what this member has stored, and ask for the committee file",
        name_members(missing)
    )]
    #[non_exhaustive]
    Unendorsed {
        /// The signatures that arrived.
        have: usize,
        /// `n - absent`.
        need: usize,
        /// The members whose signatures did not.
        missing: Vec<MemberId>,
    },
    /// Too few members kept up, so more than `t` are faulty or the network is too slow.
    #[error(
        "{have} members agreed with this one in time while {step}, and {need} must, so it has no keys; if the others finished, join through a handover, or else lengthen `round` and {AGAIN}"
    )]
    #[non_exhaustive]
    TooFew {
        /// When.
        step: Step,
        /// How many did.
        have: usize,
        /// How many must.
        need: usize,
    },
    /// A run over a log reached its `until` in this step.
    #[error(
        "the run reached its last block while {step}, still waiting for {}; leave out those who stop it, or raise `absent` or `until`",
        name_members(members)
    )]
    #[non_exhaustive]
    Unfinished {
        /// The step of the phase that was open.
        step: Step,
        /// Those who had not posted in it.
        members: Vec<MemberId>,
    },
    /// The letters with the secrets behind the common keys did not reach this member.
    #[error(
        "nobody's letter with the secrets of the common keys reached this member in time, so it has no keys; if the others finished, join through a handover, or else {AGAIN}"
    )]
    MissingSecrets,
    /// This member's own messages missed the others' deadlines.
    #[error(
        "this member's message reached the others too late while {0}; check its clock and its network, then join through a handover or {AGAIN}"
    )]
    TooLate(Step),
    /// This member's own enclave or storage gave an error.
    #[error(transparent)]
    System(#[from] Error),
}

fn list(left_out: &[(MemberId, Reason)]) -> String {
    const SHOWN: usize = 8;
    let mut parts: Vec<_> =
        left_out.iter().take(SHOWN).map(|(id, reason)| format!("member {id}: {reason}")).collect();
    if left_out.len() > SHOWN {
        parts.push(format!("{} more", left_out.len() - SHOWN));
    }
    parts.join("; ")
}

impl SetupError {
    /// Whether the session refused its arguments, before anything was signed.
    pub fn is_usage(&self) -> bool {
        use SetupError::*;
        matches!(
            self,
            Roster(_)
                | Handover(_)
                | NotInRoster
                | OtherMember(_)
                | Unfit(_)
                | NeedsConsent(_)
                | AlreadyRun { .. }
                | Stale
        )
    }

    pub(super) fn unfit(cause: impl ToString) -> Self {
        Self::Unfit(cause.to_string())
    }

    pub(super) fn require(step: Step, tally: &Tally) -> Result<(), Self> {
        tally.is_reached().then_some(()).ok_or(Self::TooFew { step, have: tally.have(), need: tally.need() })
    }
}
