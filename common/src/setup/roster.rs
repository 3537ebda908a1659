//! The roster: who takes part, under which policy, to make which keys.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::time::Duration;

use super::{Field, Policy, Problem, RosterError, UnixTime};
use crate::base::wire::{Format, Reader, Writer};
use crate::math::ed25519::VerifyingKey;
use crate::math::transcript::Transcript;
use crate::{Error, Fingerprint, KeySpec, MemberId, Result, limits};

const FORMAT: Format = Format { what: "roster", magic: *b"QRro", version: 1 };

const ROUNDS: core::ops::RangeInclusive<Duration> = Duration::from_millis(1)..=Duration::from_hours(24);

/// A member, as a roster lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RosterMember {
    /// Its id.
    pub id: MemberId,
    /// Its operator's Ed25519 key.
    pub operator: [u8; 32],
}

impl RosterMember {
    /// The member `id`, run by the operator with this public key.
    pub fn new(id: MemberId, operator: [u8; 32]) -> Self {
        Self { id, operator }
    }
}

/// A roster that has not been checked. The order of its lists means nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Draft {
    /// The committee's name.
    pub name: String,
    /// `t`: how many members may be faulty.
    pub faults: u16,
    /// How many members may be left out before the run fails. At most `faults`.
    pub absent: u16,
    /// The latest start. Deadlines count from it, and attestations are judged at it. Each attempt
    /// needs a new one.
    pub start: UnixTime,
    /// The longest that a round's work, its messages and the clocks' error may take together.
    pub round: Duration,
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
            previous: None,
            members: Vec::new(),
            leaving: Vec::new(),
            keys: Vec::new(),
            rotate: Vec::new(),
        }
    }

    fn size(&self) -> u16 {
        self.members.len().try_into().unwrap_or(u16::MAX)
    }

    fn check(&self) -> Result<(), RosterError> {
        let (n, faults, absent) = (self.size(), self.faults, self.absent);
        let printable = !self.name.chars().any(char::is_control);
        require(printable && (1..=limits::NAME).contains(&self.name.len()), Field::Name, Problem::Name)?;
        require(ROUNDS.contains(&self.round), Field::Round, Problem::Round)?;
        self.check_members()?;
        require(faults.saturating_mul(2) < n, Field::Faults, Problem::TooManyFaults { faults, members: n })?;
        require(absent <= faults, Field::Absent, Problem::TooManyAbsent { absent, faults })?;
        self.check_keys()
    }

    fn check_members(&self) -> Result<(), RosterError> {
        require(!self.members.is_empty(), Field::Members, Problem::NoMembers)?;
        limits::check("members", self.members.len(), limits::MEMBERS).map_err(at(Field::Members))?;
        limits::check("leaving members", self.leaving.len(), limits::MEMBERS)
            .map_err(at(Field::Leaving(limits::MEMBERS)))?;
        let (mut ids, mut operators) = (BTreeSet::new(), BTreeMap::new());
        for (i, RosterMember { id, operator }) in self.members.iter().enumerate() {
            require(ids.insert(id), Field::Member(i), Problem::RepeatedId(*id))?;
            require(VerifyingKey::from_bytes(operator).is_some(), Field::Operator(i), Problem::Operator)?;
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
            require(names.insert(&key.name), Field::Key(i), Problem::RepeatedKey(key.name.clone()))?;
        }
        for (i, name) in self.rotate.iter().enumerate() {
            require(self.previous.is_some(), Field::Rotate(i), Problem::NoHandover)?;
            require(names.contains(name), Field::Rotate(i), Problem::NothingToRotate(name.clone()))?;
        }
        Ok(())
    }

    fn encode(&self) -> Vec<u8> {
        let mut out = FORMAT.writer(0);
        out.bytes(self.name.as_bytes()).u16(self.faults).u16(self.absent);
        write_duration(&mut out, self.start.get());
        write_duration(&mut out, self.round);
        self.policy.write(&mut out);
        out.u8(self.previous.is_some().into());
        if let Some(previous) = &self.previous {
            out.raw(previous.as_bytes());
        }
        out.count(self.members.len());
        for RosterMember { id, operator } in &self.members {
            out.member(*id).raw(operator);
        }
        out.count(self.leaving.len());
        for &id in &self.leaving {
            out.member(id);
        }
        out.count(self.keys.len());
        for key in &self.keys {
            key.write(&mut out);
        }
        out.count(self.rotate.len());
        for name in &self.rotate {
            out.bytes(name.as_bytes());
        }
        out.finish()
    }

    fn decode(bytes: &[u8]) -> Result<Self> {
        let mut reader = FORMAT.reader(bytes)?;
        let draft = Self {
            name: reader.text(limits::NAME)?.into(),
            faults: reader.u16()?,
            absent: reader.u16()?,
            start: UnixTime::new(read_duration(&mut reader)?)?,
            round: read_duration(&mut reader)?,
            policy: Policy::read(&mut reader)?,
            previous: if reader.flag()? { Some(Fingerprint::from_bytes(*reader.array()?)) } else { None },
            members: reader.list(limits::MEMBERS, |r| Ok(RosterMember::new(r.member()?, *r.array()?)))?,
            leaving: reader.list(limits::MEMBERS, Reader::member)?,
            keys: reader.list(limits::KEYS, KeySpec::read)?,
            rotate: reader.list(limits::KEYS, |r| Ok(r.text(limits::NAME)?.into()))?,
        };
        reader.finish()?;
        Ok(draft)
    }
}

fn at<P: Into<Problem>>(field: Field) -> impl Fn(P) -> RosterError {
    move |problem| RosterError { field, problem: problem.into() }
}

fn require(holds: bool, field: Field, problem: Problem) -> Result<(), RosterError> {
    if holds { Ok(()) } else { Err(RosterError { field, problem }) }
}

fn write_duration(out: &mut Writer, duration: Duration) {
    out.u64(duration.as_secs()).raw(&duration.subsec_nanos().to_be_bytes());
}

fn read_duration(reader: &mut Reader<'_>) -> Result<Duration> {
    match (reader.u64()?, u32::from_be_bytes(*reader.array()?)) {
        (seconds, nanos @ ..1_000_000_000) => Ok(Duration::new(seconds, nanos)),
        _ => Err(reader.invalid("a time has a second or more of nanoseconds")),
    }
}

/// What the operators agree on before they run set-up or a handover. Clones are cheap.
///
/// It holds no addresses: how messages travel is the driver's business, and changes no id.
///
/// ```
/// use std::time::Duration;
/// use quorate::setup::{Draft, Field, Identity, Policy, Roster, RosterMember, UnixTime};
/// use quorate::{KeySpec, MemberId, Quorum, Scheme};
///
/// # let operator = Identity::from_seed(&[1; 32]).public_key();
/// let (start, round) = (UnixTime::new(Duration::from_secs(1_800_000_000))?, Duration::from_secs(2));
/// let mut draft = Draft::new("testnet", 0, start, round, Policy::Software);
/// draft.members.push(RosterMember::new(MemberId::new(1)?, operator));
/// draft.keys.push(KeySpec::new("votes", Scheme::SplitSignature, Quorum::new(1)?));
/// assert!(Roster::new(draft.clone()).is_ok());
///
/// draft.faults = 1;
/// assert_eq!(Roster::new(draft).unwrap_err().field, Field::Faults);
/// # Ok::<(), quorate::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Roster {
    id: [u8; 32],
    draft: Arc<Draft>,
}

impl Roster {
    /// Checks a draft, and sorts its lists.
    pub fn new(mut draft: Draft) -> Result<Self, RosterError> {
        draft.check()?;
        draft.policy.normalize().map_err(at(Field::Policy))?;
        draft.members.sort_unstable_by_key(|member| member.id);
        draft.leaving.sort_unstable();
        draft.keys.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        draft.rotate.sort_unstable();
        draft.rotate.dedup();
        Ok(Self { id: Transcript::new("roster").bytes(&draft.encode()).digest(), draft: Arc::new(draft) })
    }

    #[doc(hidden)]
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::new(Draft::decode(bytes)?).map_err(|error| Error::invalid("roster", format!("{error}")))
    }

    #[doc(hidden)]
    pub fn to_bytes(&self) -> Vec<u8> {
        self.draft.encode()
    }

    /// The hash of its meaning, start time included. An operator must run each id at most once:
    /// a second run would sign other messages under it, as only a faulty member does.
    pub fn id(&self) -> [u8; 32] {
        self.id
    }

    /// The committee's name.
    pub fn name(&self) -> &str {
        &self.draft.name
    }

    /// `n`: how many members it lists, without those who leave.
    pub fn size(&self) -> u16 {
        self.draft.size()
    }

    /// `t`: how many members may be faulty.
    pub fn faults(&self) -> u16 {
        self.draft.faults
    }

    /// How many members may be left out.
    pub fn absent(&self) -> u16 {
        self.draft.absent
    }

    /// The latest start.
    pub fn start(&self) -> UnixTime {
        self.draft.start
    }

    /// The time between one deadline and the next.
    pub fn round(&self) -> Duration {
        self.draft.round
    }

    /// What counts as an enclave.
    pub fn policy(&self) -> &Policy {
        &self.draft.policy
    }

    /// For a handover, the committee that hands over.
    pub fn previous(&self) -> Option<Fingerprint> {
        self.draft.previous
    }

    /// The members, by rising id.
    pub fn members(&self) -> &[RosterMember] {
        &self.draft.members
    }

    /// A member's operator key. A leaving member's is in the old committee.
    pub fn operator(&self, member: MemberId) -> Option<[u8; 32]> {
        let position = self.members().binary_search_by_key(&member, |entry| entry.id).ok()?;
        self.members().get(position).map(|entry| entry.operator)
    }

    /// The old members who help with a handover and then leave, by rising id.
    pub fn leaving(&self) -> &[MemberId] {
        &self.draft.leaving
    }

    /// The keys, by rising name.
    pub fn keys(&self) -> &[KeySpec] {
        &self.draft.keys
    }

    /// The names of the old keys that a handover makes anew, rising.
    pub fn rotate(&self) -> &[String] {
        &self.draft.rotate
    }
}
