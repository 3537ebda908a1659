//! Why a roster cannot be run.

use alloc::string::String;

use crate::math::group::{G1, Group};
use crate::math::pedersen::OPENING_LEN;
use crate::{EnclaveKind, Error, Fingerprint, MemberId, Scheme, limits};

/// A [`Draft`](super::Draft) that is no roster.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem}")]
#[non_exhaustive]
pub struct RosterError {
    /// Where the problem is.
    pub field: Field,
    /// What it is.
    pub problem: Problem,
}

/// A place in a [`Draft`](super::Draft). An index counts in the draft's own list, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Field {
    /// The name.
    Name,
    /// The number of faults.
    Faults,
    /// How many members may be left out.
    Absent,
    /// The length of a round.
    Round,
    /// The policy.
    Policy,
    /// The previous committee.
    Previous,
    /// The members, as a whole.
    Members,
    /// One member's id.
    Member(usize),
    /// One member's operator key.
    Operator(usize),
    /// One leaving member.
    Leaving(usize),
    /// The keys, as a whole.
    Keys,
    /// One key's name or settings.
    Key(usize),
    /// One key's quorum.
    Quorum(usize),
    /// One name among the keys to rotate.
    Rotate(usize),
    /// One name among the exposed keys.
    Exposed(usize),
    /// One member's PPID.
    Ppid(usize),
    /// The name of the chain.
    Chain,
    /// The patience of a run over a log.
    Patience,
    /// One member's weight, or its stake.
    Weight(usize),
    /// What the members weigh together.
    TotalWeight,
}

/// What is wrong with a [`Field`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// The name is empty, too long, or not printable.
    #[error("the name must be 1 to 64 bytes long, with no control characters")]
    Name,
    /// There is no member.
    #[error("the roster has no members; list at least one")]
    NoMembers,
    /// There is no key.
    #[error("the roster has no keys; list at least one")]
    NoKeys,
    /// `t >= n/2`.
    #[error(
        "faults = {faults} needs at least {} members or units of weight, and there are {members}; lower it or add members",
        2 * usize::from(*faults) + 1
    )]
    TooManyFaults {
        /// `t`.
        faults: u16,
        /// `n`.
        members: u16,
    },
    /// A member weighs nothing.
    #[error("a weight must be at least 1; raise it, or remove this member")]
    NoWeight,
    /// One member could not fail without more than `t` failing.
    #[error(
        "this member weighs {weight}, and faults = {faults} must cover any one member; {}",
        match 2 * usize::from(*weight) < *total {
            true => alloc::format!("raise faults to {weight}, or lower this member's weight or stake"),
            false => alloc::format!("no faults can, since that is half of the total of {total} or more, so lower this member's weight or stake"),
        }
    )]
    #[non_exhaustive]
    TooHeavy {
        /// Its weight.
        weight: u16,
        /// `t`.
        faults: u16,
        /// `n`.
        total: usize,
    },
    /// The members weigh more than [`limits::MEMBERS`] together.
    #[error("the total weight is {0}, and the limit is {limit}; lower it, or scale the weights down", limit = limits::MEMBERS)]
    TooMuchWeight(usize),
    /// The total weight is less than the number of members.
    #[error("each member weighs at least 1, so the total weight must be at least {0}; raise it")]
    TooLittleWeight(usize),
    /// A member has no stake.
    #[error("a stake must be at least 1; remove this member, since it would weigh 1 all the same")]
    NoStake,
    /// The stakes are too large to compute with.
    #[error(
        "the stakes' sum times the total weight must be below 2^128; divide every stake by the same number"
    )]
    StakeOverflow,
    /// More members may be left out than may be faulty.
    #[error("absent = {absent} is above faults = {faults}, and a member who is left out counts as faulty")]
    TooManyAbsent {
        /// How many may be left out.
        absent: u16,
        /// `t`.
        faults: u16,
    },
    /// `2·absent + t >= n`: two parts of the network could each finish.
    #[error(
        "absent = {absent} would let this roster end in two committees, since 2·absent + faults must be less than the number of members; lower it to {most}, or add members"
    )]
    #[non_exhaustive]
    CouldSplit {
        /// How many may be left out.
        absent: u16,
        /// The most that is safe.
        most: u16,
    },
    /// The deals would not fit into an enclave.
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
    /// A common key would lie where any one host can read it.
    #[error(
        "key {key} is a {scheme} key, and under `{kind}` any one member's host can read all of it; use {instead}, or attest with dcap, or for a trial put `exposed_keys = true` at the top of the roster"
    )]
    #[non_exhaustive]
    Unprotected {
        /// Its name.
        key: String,
        /// Its scheme.
        scheme: Scheme,
        /// The roster's kind of enclave.
        kind: EnclaveKind,
        /// The name of the standard scheme for the same purpose.
        instead: String,
    },
    /// A key that is marked as exposed is not a common key that a handover carries.
    #[error("only a common key that is carried over can be exposed, and {0:?} is none; remove its `exposed`")]
    NotExposable(String),
    /// An advisory's id is misspelt.
    #[error("{0:?} is not the id of an advisory, such as INTEL-SA-00615")]
    Advisory(String),
    /// A member is pinned to a machine, and nothing would check that.
    #[error("only dcap can tell which machine a member runs on; remove the ppid, or change the kind")]
    PpidWithoutDcap,
    /// A round is not a plausible length.
    #[error("a round must last from one millisecond to one day")]
    Round,
    /// A run over a log has no time for a phase.
    #[error("patience must be at least one block, and less than `until`")]
    Patience,
    /// A `dcap` policy allows no image.
    #[error("a dcap policy needs the measurement of at least one enclave image")]
    NoMeasurement,
    /// Two entries have one id.
    #[error("id {0} is listed twice; each member, staying or leaving, needs an id of its own")]
    RepeatedId(MemberId),
    /// Two members have one operator key.
    #[error("this operator key is also member {0}'s; each member needs an identity of its own")]
    RepeatedOperator(MemberId),
    /// An operator key is no Ed25519 key of prime order.
    #[error("this is not an Ed25519 public key; ask its operator to send it again")]
    Operator,
    /// Two keys have one name.
    #[error("there are two keys named {0}; rename one")]
    RepeatedKey(String),
    /// A key to rotate is not among the keys.
    #[error("there is no key named {0:?} to rotate")]
    NothingToRotate(String),
    /// A roster with no previous committee has leaving members, or keys to rotate.
    #[error(
        "only a handover has leaving members and rotated keys; name the previous committee, or remove this"
    )]
    NoHandover,
    /// A limit, or a key's settings.
    #[error(transparent)]
    Invalid(#[from] Error),
}

/// A run whose deals would not fit into an enclave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(transparent)]
pub struct TooLarge(Excess);

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
enum Excess {
    #[error(
        "the deals would hold {0} commitments (members, or their total weight, times the sum of the quorums), and the limit is {COMMITMENTS}; list fewer members or shared keys, or lower the weights or the quorums"
    )]
    Commitments(usize),
    #[error(
        "the heaviest member's resharing would take {0} bytes, and the limit is {RESHARING}; list fewer shared keys, or lower the weights"
    )]
    Resharing(usize),
}

/// The most commitments in all deals together. An enclave holds them until the dealers are fixed,
/// and this many fill 64 MiB.
const COMMITMENTS: usize = 400_000;
/// The most bytes of commitments and shares in one resharing, which is one call to an enclave.
const RESHARING: usize = limits::INPUT;

impl TooLarge {
    pub(super) fn check_commitments(commitments: usize) -> Result<(), Self> {
        if commitments > COMMITMENTS { Err(Self(Excess::Commitments(commitments))) } else { Ok(()) }
    }

    /// For each unit of its dealer's `weight`, a resharing has this many commitments and shares.
    pub(super) fn check_resharing(weight: usize, commitments: usize, shares: usize) -> Result<(), Self> {
        let bytes = weight * (commitments * G1::LEN + shares * OPENING_LEN);
        if bytes > RESHARING { Err(Self(Excess::Resharing(bytes))) } else { Ok(()) }
    }
}

/// A roster that does not fit the committee that it is to follow.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HandoverError {
    /// A handover's roster was given to set-up.
    #[error("this roster names a previous committee; run a handover from that committee")]
    NeedsPrevious,
    /// A set-up's roster was given to a handover.
    #[error("this roster names no previous committee; to hand over, set previous to {0}")]
    NoPrevious(Fingerprint),
    /// The roster follows another committee.
    #[error("the roster follows committee {expected}, but the committee given is {found}")]
    OtherCommittee {
        /// The roster's.
        expected: Fingerprint,
        /// The one given.
        found: Fingerprint,
    },
    /// Keys would move to a weaker kind of enclave.
    #[error("the old committee's policy is {old}, and its keys never move to the weaker {new}")]
    WeakerPolicy {
        /// The old committee's kind.
        old: EnclaveKind,
        /// The roster's.
        new: EnclaveKind,
    },
    /// A carried key would change its scheme.
    #[error("key {key} is a {old} key, and cannot be carried over as {new}; keep its scheme, or rotate it")]
    OtherScheme {
        /// Its name.
        key: String,
        /// Its scheme now.
        old: Scheme,
        /// Its scheme in the roster.
        new: Scheme,
    },
    /// A carried key would change between signing messages and signing digests.
    #[error("key {0} cannot change between signing messages and digests; keep its setting, or rotate it")]
    OtherInput(String),
    /// A common key that someone may have read would be carried over as if nobody had.
    #[error(
        "someone may have read the common key {key}, since {}; rotate it, or mark it with `exposed = true`",
        match convicted {
            Some(member) => alloc::format!("member {member}'s enclave is convicted"),
            None => "it has lain outside SGX hardware".into(),
        }
    )]
    #[non_exhaustive]
    Exposed {
        /// Its name.
        key: String,
        /// The member whose enclave is broken, if that is the cause.
        convicted: Option<MemberId>,
    },
    /// A key that is marked as exposed is new.
    #[error("key {0} is marked as exposed, but the old committee has none of that name; check the spelling")]
    NothingExposed(String),
    /// The roster uses what the old enclaves cannot read.
    #[error(
        "the old members run the first release's image, which knows nothing of {0}; hand over to a new image without that first"
    )]
    FirstImage(&'static str),
    /// The deals and resharings would not fit into an enclave.
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
    /// This build lacks the code for one of the roster's keys.
    #[error(transparent)]
    NotBuilt(Error),
    /// A key to rotate is new.
    #[error("key {0} is to be rotated, but the old committee has none of that name; check the spelling")]
    NothingToRotate(String),
    /// A leaving member was never there.
    #[error("member {0} is listed as leaving, but holds no keys in the old committee; remove that entry")]
    NotAMember(MemberId),
    /// An old operator comes back under another id.
    #[error("member {new} has the operator key of old member {old}; an operator who stays keeps its id")]
    OtherId {
        /// Its id in the old committee.
        old: MemberId,
        /// Its id in the roster.
        new: MemberId,
    },
    /// The roster lists too few old members for the handover ever to finish.
    #[error("the roster lists {have} of the old operators, and n-t = {need} must sign; list more as leaving")]
    TooFewOldMembers {
        /// Those who stay or are listed as leaving.
        have: usize,
        /// The old committee's `n-t`.
        need: usize,
    },
}
