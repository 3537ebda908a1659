//! The roster: who takes part, under which policy, to make which keys.

use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::time::Duration;

use super::draft::at;
use super::{Draft, Field, Log, Policy, Problem, RosterError, RosterMember, UnixTime};
use crate::base::codec::Codec;
use crate::base::wire::{Format, Reader, Writer};
use crate::committee::quorum::{Listed, Voters};
use crate::committee::terms::{ADVISORIES, read_names, read_ppids, write_names};
use crate::committee::{Ppid, Terms};
use crate::math::transcript::Transcript;
use crate::{EnclaveKind, Error, Fingerprint, KeySpec, MemberId, Result, Variant, limits};

const VERSION_1: Format = Format { what: "roster", magic: *b"QRro", version: 1 };
/// A roster is in version 2 only if it uses a field that version 1 lacks, so that all others keep their ids.
const VERSION_2: Format = Format { version: 2, ..VERSION_1 };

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
        if draft.log.is_some() {
            draft.round = Duration::ZERO;
        }
        draft.members.sort_unstable_by_key(|member| member.id);
        draft.leaving.sort_unstable();
        draft.keys.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        for names in [&mut draft.rotate, &mut draft.exposed] {
            names.sort_unstable();
            names.dedup();
        }
        Ok(Self { id: Transcript::new("roster").bytes(&draft.encode()).digest(), draft: Arc::new(draft) })
    }

    /// Refuses a common key that no SGX hardware would protect, unless [`Draft::exposed_keys`] allows
    /// that. A driver for real committees calls this before it starts a session.
    ///
    /// The error's [`Field::Key`] counts among [`Roster::keys`].
    pub fn check_protection(&self) -> Result<(), RosterError> {
        let kind = self.policy().kind();
        let common = self.keys().iter().enumerate().find(|(_, key)| key.scheme.variant() == Variant::Common);
        match common.filter(|_| kind != EnclaveKind::Dcap && !self.exposed_keys()) {
            None => Ok(()),
            Some((i, &KeySpec { ref name, scheme, .. })) => {
                let instead = format!("{}-{}", Variant::Standard, scheme.purpose());
                Err(at(Field::Key(i))(Problem::Unprotected { key: name.clone(), scheme, kind, instead }))
            }
        }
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

    /// `n`: how many members it lists, without those who leave; or what they weigh together.
    pub fn size(&self) -> u16 {
        self.draft.size()
    }

    /// Whether any member weighs more than 1. `n`, `t`, `absent` and the quorums then count weight.
    pub fn is_weighted(&self) -> bool {
        !self.draft.weights().is_empty()
    }

    /// Its members, as they are counted.
    #[doc(hidden)]
    pub fn voters(&self) -> Voters {
        let listed = |&RosterMember { id, weight, .. }| Listed { id, weight, is_seated: true };
        Voters::new(&self.members().iter().map(listed).collect::<Vec<_>>())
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

    /// Its chain and that chain's timing, if it is for a run over a log.
    pub fn log(&self) -> Option<&Log> {
        self.draft.log.as_ref()
    }

    /// The time between one deadline and the next. It is zero for a run over a log.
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
        Some(self.member(member)?.operator)
    }

    /// The machine that a member must run on, if the roster names one.
    pub fn ppid(&self, member: MemberId) -> Option<[u8; 16]> {
        self.member(member)?.ppid
    }

    fn member(&self, id: MemberId) -> Option<&RosterMember> {
        self.members().get(self.members().binary_search_by_key(&id, |member| member.id).ok()?)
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

    /// The names of the carried common keys that it marks as exposed, rising.
    pub fn exposed(&self) -> &[String] {
        &self.draft.exposed
    }

    /// The keys whose quorum the honest members may not reach, if the run's timing fails.
    ///
    /// Up to `absent` honest members may then be without keys, and `t` others faulty.
    pub fn keys_at_risk(&self) -> impl Iterator<Item = &KeySpec> {
        let sure = self.size() - self.absent() - self.faults();
        self.keys().iter().filter(move |key| key.quorum.get() > sure)
    }

    /// Whether it allows common keys without SGX hardware.
    pub fn exposed_keys(&self) -> bool {
        self.draft.exposed_keys
    }

    pub(super) fn version_2_field(&self) -> Option<&'static str> {
        self.draft.version_2_field()
    }

    /// What a committee of this roster records of it, given who was left out and which keys are exposed.
    pub(super) fn terms(&self, left_out: &[MemberId], exposed: Vec<String>) -> Terms {
        Terms {
            absent: self.absent(),
            left_out_operators: left_out.iter().filter_map(|&id| self.operator(id)).collect(),
            exposed,
            ppids: self.draft.ppids(),
            tcb_statuses: self.policy().tcb_statuses().into(),
            advisories: self.policy().advisories().into(),
            chain: self.log().map(|log| log.chain.clone()),
            weights: self.draft.weights(),
        }
    }
}

impl Draft {
    fn ppids(&self) -> Vec<(MemberId, Ppid)> {
        self.members.iter().filter_map(|member| Some((member.id, member.ppid?))).collect()
    }

    /// The name of a field of version 2 that it uses.
    fn version_2_field(&self) -> Option<&'static str> {
        let unused = [
            ("a run over a log", self.log.is_none()),
            ("`exposed`", self.exposed.is_empty()),
            ("`weight`", self.weights().is_empty()),
            ("`ppid`", self.ppids().is_empty()),
            ("`advisories`", self.policy.advisories().is_empty()),
        ];
        unused.into_iter().find_map(|(name, unused)| (!unused).then_some(name))
    }

    fn encode(&self) -> Vec<u8> {
        let extended = self.version_2_field().is_some();
        let mut out = if extended { VERSION_2 } else { VERSION_1 }.writer(0);
        out.bytes(self.name.as_bytes()).u16(self.faults).u16(self.absent);
        write_duration(&mut out, self.start.get());
        write_duration(&mut out, self.round);
        self.policy.write(&mut out);
        self.previous.write(&mut out);
        out.count(self.members.len());
        for RosterMember { id, operator, .. } in &self.members {
            out.member(*id).raw(operator);
        }
        self.leaving.write(&mut out);
        out.count(self.keys.len());
        for key in &self.keys {
            key.write(&mut out);
        }
        write_names(&mut out, &self.rotate);
        if extended {
            write_names(&mut out, &self.exposed);
            self.ppids().write(&mut out);
            write_names(&mut out, self.policy.advisories());
            self.log.write(&mut out);
            self.weights().write(&mut out);
        }
        out.finish()
    }

    fn decode(bytes: &[u8]) -> Result<Self> {
        let extended = VERSION_1.reader(bytes).is_err();
        let mut reader = if extended { VERSION_2 } else { VERSION_1 }.reader(bytes)?;
        let mut draft = Self {
            name: reader.text(limits::NAME)?.into(),
            faults: reader.u16()?,
            absent: reader.u16()?,
            start: UnixTime::new(read_duration(&mut reader)?)?,
            round: read_duration(&mut reader)?,
            policy: Policy::read(&mut reader)?,
            previous: Codec::read(&mut reader)?,
            members: reader.list(limits::MEMBERS, |r| Ok(RosterMember::new(r.member()?, *r.array()?)))?,
            leaving: reader.list(limits::MEMBERS, Reader::member)?,
            keys: reader.list(limits::KEYS, KeySpec::read)?,
            rotate: read_names(&mut reader, limits::KEYS)?,
            exposed: Vec::new(),
            exposed_keys: false,
            log: None,
        };
        if extended {
            draft.exposed = read_names(&mut reader, limits::KEYS)?;
            for (id, ppid) in read_ppids(&mut reader)? {
                let member = draft.members.iter_mut().find(|member| member.id == id);
                member.ok_or_else(|| reader.invalid("a PPID is no member's"))?.ppid = Some(ppid);
            }
            draft.policy = draft.policy.with_advisories(read_names(&mut reader, ADVISORIES)?);
            draft.log = Codec::read(&mut reader)?;
            let weights = reader.list(limits::MEMBERS, Reader::u16)?;
            draft.members.iter_mut().zip(&weights).for_each(|(member, &weight)| member.weight = weight);
            if draft.weights() != weights {
                return Err(reader.invalid("its weights are all 1, or not one for each member"));
            }
        }
        reader.finish()?;
        Ok(draft)
    }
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
