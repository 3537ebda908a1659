//! A roster as its authors write it, and the checks that it must pass.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use super::{Field, Policy, Problem, RosterError, TooLarge, UnixTime};
use crate::committee::most_absent;
use crate::math::ed25519::VerifyingKey;
use crate::{EnclaveKind, Error, Fingerprint, KeySpec, MemberId, Result, Variant, limits, message};

const ROUNDS: core::ops::RangeInclusive<Duration> = Duration::from_millis(1)..=Duration::from_hours(24);

/// A member, as a roster lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RosterMember {
    /// Its id.
    pub id: MemberId,
    /// Its operator's Ed25519 key.
    pub operator: [u8; 32],
    /// Under `dcap`, the PPID of the machine that it must run on. Without one, any machine that
    /// passes the policy will do.
    pub ppid: Option<[u8; 16]>,
    /// What it counts for in `n`, `faults`, `absent` and every quorum. Once any member weighs more than 1,
    /// none may weigh more than `faults`. [`apportion`](super::apportion) makes weights of stakes.
    pub weight: u16,
}

impl RosterMember {
    /// The member `id`, run by the operator with this public key. It weighs 1.
    pub fn new(id: MemberId, operator: [u8; 32]) -> Self {
        Self { id, operator, ppid: None, weight: 1 }
    }
}

message! {
    /// What a roster says of a run over a chain's log, in place of the length of a round.
    #[derive(Clone, Debug, PartialEq, Eq)]
    #[non_exhaustive]
    pub struct Log {
        /// The chain's name, of 1 to 64 bytes. No entry of this run counts in a run that names another.
        pub chain: String,
        /// The most blocks that an honest member's work, letters and entry for one phase take together,
        /// even after `t` faulty leaders in a row.
        pub patience: u64,
        /// The height at which the run is abandoned. It must succeed in an earlier block.
        pub until: u64,
    }
}

impl Log {
    /// A run on `chain` with this patience, which is abandoned at the height `until`.
    pub fn new(chain: &str, patience: u64, until: u64) -> Self {
        Self { chain: chain.into(), patience, until }
    }
}

/// A roster that has not been checked. The order of its lists means nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Draft {
    /// The committee's name.
    pub name: String,
    /// `t`: how many members may be faulty, or how much weight.
    pub faults: u16,
    /// How many members may be left out, or fail to sign the committee, before the run fails. It is at
    /// most `faults`, and `2·absent + faults` is less than `n`. It too counts weight.
    pub absent: u16,
    /// The latest start. Deadlines count from it, and attestations are judged at it. Each attempt
    /// needs a new one.
    pub start: UnixTime,
    /// The longest that a round's work, its messages and the clocks' error may take together.
    pub round: Duration,
    /// Set for a run over a chain's log, which has no rounds: `round` is then ignored.
    pub log: Option<Log>,
    /// What counts as an enclave.
    pub policy: Policy,
    /// For a handover, the committee that hands over.
    pub previous: Option<Fingerprint>,
    /// The members.
    pub members: Vec<RosterMember>,
    /// For a handover, the old members who help and then leave.
    pub leaving: Vec<MemberId>,
    /// The keys. In a handover, one whose name the old committee has is carried over.
    pub keys: Vec<KeySpec>,
    /// For a handover, the names of old keys that are made anew instead of being carried over.
    pub rotate: Vec<String>,
    /// For a handover, the names of common keys that are carried over though someone may have read
    /// them. The committee keeps that mark, and passes it on, until the key is rotated.
    pub exposed: Vec<String>,
    /// Allows common keys without `dcap`, where any one host can read them: see
    /// [`Roster::check_protection`](super::Roster::check_protection). It is no part of the id.
    pub exposed_keys: bool,
}

impl Draft {
    /// A draft with no members and no keys yet, which lets nobody be left out.
    pub fn new(name: &str, faults: u16, start: UnixTime, round: Duration, policy: Policy) -> Self {
        Self {
            name: name.into(),
            faults,
            absent: 0,
            start,
            round,
            policy,
            log: None,
            previous: None,
            members: Vec::new(),
            leaving: Vec::new(),
            keys: Vec::new(),
            rotate: Vec::new(),
            exposed: Vec::new(),
            exposed_keys: false,
        }
    }

    pub(super) fn size(&self) -> u16 {
        self.members.iter().fold(0, |sum, member| sum.saturating_add(member.weight))
    }

    /// The members' weights in their order, or none if all weigh 1.
    pub(super) fn weights(&self) -> Vec<u16> {
        let is_weighted = self.members.iter().any(|member| member.weight != 1);
        self.members.iter().map(|member| member.weight).filter(|_| is_weighted).collect()
    }

    pub(super) fn check(&self) -> Result<(), RosterError> {
        let (n, faults, absent) = (self.size(), self.faults, self.absent);
        require(is_name(&self.name), Field::Name, Problem::Name)?;
        match &self.log {
            None => require(ROUNDS.contains(&self.round), Field::Round, Problem::Round)?,
            Some(Log { chain, patience, until }) => {
                require(is_name(chain), Field::Chain, Problem::Name)?;
                require((1..*until).contains(patience), Field::Patience, Problem::Patience)?;
            }
        }
        self.check_members()?;
        check_weights(&self.weights(), faults)?;
        require(faults.saturating_mul(2) < n, Field::Faults, Problem::TooManyFaults { faults, members: n })?;
        require(absent <= faults, Field::Absent, Problem::TooManyAbsent { absent, faults })?;
        let most = most_absent(n, faults);
        require(absent <= most, Field::Absent, Problem::CouldSplit { absent, most })?;
        self.check_keys()?;
        self.check_size().map_err(at(Field::Members))
    }

    /// This also counts the keys that a handover carries, so that each committee can refresh its own.
    fn check_size(&self) -> Result<(), TooLarge> {
        let shared = self.keys.iter().filter(|key| key.scheme.variant() != Variant::Common);
        let (n, coefficients) =
            (usize::from(self.size()), shared.clone().map(|key| key.quorum.count()).sum());
        TooLarge::check_commitments(n * coefficients)?;
        let heaviest = self.weights().into_iter().max().unwrap_or(1);
        TooLarge::check_resharing(heaviest.into(), coefficients, n * shared.count())
    }

    fn check_members(&self) -> Result<(), RosterError> {
        require(!self.members.is_empty(), Field::Members, Problem::NoMembers)?;
        limits::check("members", self.members.len(), limits::MEMBERS).map_err(at(Field::Members))?;
        limits::check("leaving members", self.leaving.len(), limits::MEMBERS)
            .map_err(at(Field::Leaving(limits::MEMBERS)))?;
        let (mut ids, mut operators) = (BTreeSet::new(), BTreeMap::new());
        for (i, RosterMember { id, operator, ppid, .. }) in self.members.iter().enumerate() {
            require(ids.insert(id), Field::Member(i), Problem::RepeatedId(*id))?;
            require(VerifyingKey::from_bytes(operator).is_some(), Field::Operator(i), Problem::Operator)?;
            let checkable = ppid.is_none() || self.policy.kind() == EnclaveKind::Dcap;
            require(checkable, Field::Ppid(i), Problem::PpidWithoutDcap)?;
            if let Some(other) = operators.insert(operator, *id) {
                return Err(at(Field::Operator(i))(Problem::RepeatedOperator(other)));
            }
        }
        for (i, id) in self.leaving.iter().enumerate() {
            require(self.previous.is_some(), Field::Leaving(i), Problem::NoHandover)?;
            require(ids.insert(id), Field::Leaving(i), Problem::RepeatedId(*id))?;
        }
        Ok(())
    }

    fn check_keys(&self) -> Result<(), RosterError> {
        require(!self.keys.is_empty(), Field::Keys, Problem::NoKeys)?;
        limits::check("keys", self.keys.len(), limits::KEYS).map_err(at(Field::Keys))?;
        let mut names = BTreeSet::new();
        for (i, key) in self.keys.iter().enumerate() {
            key.check(self.size(), self.faults).map_err(|error| match error {
                Error::Invalid { what: "quorum", .. } => at(Field::Quorum(i))(error),
                _ => at(Field::Key(i))(error),
            })?;
            if !self.weights().is_empty() {
                key.check_weighted().map_err(at(Field::Key(i)))?;
            }
            require(names.insert(&key.name), Field::Key(i), Problem::RepeatedKey(key.name.clone()))?;
        }
        for (i, name) in self.rotate.iter().enumerate() {
            require(self.previous.is_some(), Field::Rotate(i), Problem::NoHandover)?;
            require(names.contains(name), Field::Rotate(i), Problem::NothingToRotate(name.clone()))?;
        }
        for (i, name) in self.exposed.iter().enumerate() {
            let common =
                self.keys.iter().any(|key| key.name == *name && key.scheme.variant() == Variant::Common);
            let carried = self.previous.is_some() && !self.rotate.contains(name);
            require(common && carried, Field::Exposed(i), Problem::NotExposable(name.clone()))?;
        }
        Ok(())
    }
}

/// Checks the weights of a weighted committee. An error counts in their order.
pub(super) fn check_weights(weights: &[u16], faults: u16) -> Result<(), RosterError> {
    let total = weights.iter().copied().map(usize::from).sum();
    require(total <= limits::MEMBERS, Field::TotalWeight, Problem::TooMuchWeight(total))?;
    if let Some(i) = weights.iter().position(|&weight| weight == 0) {
        return Err(at(Field::Weight(i))(Problem::NoWeight));
    }
    // The heaviest is named, since a remedy for it is one for all.
    let heaviest = weights.iter().copied().enumerate().rev().max_by_key(|&(_, weight)| weight);
    heaviest
        .filter(|&(_, weight)| weight > faults.max(1))
        .map_or(Ok(()), |(i, weight)| Err(at(Field::Weight(i))(Problem::TooHeavy { weight, faults, total })))
}

fn is_name(name: &str) -> bool {
    (1..=limits::NAME).contains(&name.len()) && !name.chars().any(char::is_control)
}

pub(super) fn at<P: Into<Problem>>(field: Field) -> impl Fn(P) -> RosterError {
    move |problem| RosterError { field, problem: problem.into() }
}

pub(super) fn require(holds: bool, field: Field, problem: Problem) -> Result<(), RosterError> {
    if holds { Ok(()) } else { Err(RosterError { field, problem }) }
}
