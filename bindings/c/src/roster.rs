//! What a chain decides before a run.

use std::mem::MaybeUninit;
use std::time::Duration;

use quorate::setup::{Draft, Log, Policy, Roster, RosterMember, TcbStatus, UnixTime};
use quorate::{EnclaveKind, Fingerprint, MemberId};

use crate::arguments::{QuorateBuffer, QuorateBytes, QuorateList, QuorateText, required};
use crate::committee::QuorateSeat;
use crate::error::{Failure, QuorateError, Result, create, free, guard};
use crate::key::QuorateKeySpec;

/// What counts as an enclave, as in a roster file's `[attestation]`.
#[repr(C)]
pub struct QuoratePolicy<'a> {
    /// "software", "simulation" or "dcap".
    pub kind: QuorateText<'a>,
    /// The images allowed, of 32 bytes each. For "simulation", none means any.
    pub measurements: QuorateList<'a, QuorateBytes<'a>>,
    /// For "dcap": the TCB statuses accepted, by Intel's names. None means "UpToDate".
    pub tcb_statuses: QuorateList<'a, QuorateText<'a>>,
    /// For "dcap": the advisories that a machine may have.
    pub advisories: QuorateList<'a, QuorateText<'a>>,
    /// For "dcap": Intel's collateral, as JSON.
    pub collateral: QuorateBytes<'a>,
}

/// The roster of a run over a chain's log, before it is checked. The order of its lists means nothing.
#[repr(C)]
pub struct QuorateDraft<'a> {
    /// The committee's name, of up to 64 bytes.
    pub name: QuorateText<'a>,
    /// The chain's name, of up to 64 bytes.
    pub chain: QuorateText<'a>,
    /// Seconds since 1970, from the last block. An operator takes part only within a day of it.
    pub start: u64,
    /// The most blocks that an honest member needs for one phase, even after `t` faulty leaders in a row.
    pub patience: u64,
    /// The height at which the run is abandoned. Allow ten times `patience`.
    pub until: u64,
    /// `t`: how much weight may be faulty.
    pub faults: u16,
    /// How much weight may be left out, or fail to endorse. At most `faults`, and `2 * absent + faults < n`.
    pub absent: u16,
    /// What counts as an enclave.
    pub policy: QuoratePolicy<'a>,
    /// The new committee's members.
    pub members: QuorateList<'a, QuorateSeat<'a>>,
    /// Its keys. In a handover, one whose name the old committee has is carried over.
    pub keys: QuorateList<'a, QuorateKeySpec<'a>>,
    /// In a handover, the old committee's fingerprint. Otherwise empty.
    pub previous: QuorateBytes<'a>,
    /// In a handover, the old members who help and then leave.
    pub leaving: QuorateList<'a, u16>,
    /// Allows common keys without "dcap", where any one host can read them.
    pub exposed_keys: bool,
}

/// A roster that has been checked.
pub struct QuorateRoster(pub(crate) Roster);

impl QuoratePolicy<'_> {
    fn parse(&self) -> Result<Policy> {
        let measurements =
            self.measurements.map("measurements", |image| image.array("measurement").copied())?;
        let mut statuses = self.tcb_statuses.map("tcb_statuses", |status| status.parse("TCB status"))?;
        let advisories = self.advisories.map("advisories", |id| id.get("advisory").map(String::from))?;
        let collateral = self.collateral.get("collateral")?;
        let is_plain = statuses.is_empty() && advisories.is_empty() && collateral.is_empty();
        match self.kind.parse("kind")? {
            EnclaveKind::Software if is_plain && measurements.is_empty() => Ok(Policy::Software),
            EnclaveKind::Simulation if is_plain => Ok(Policy::simulation(measurements)),
            EnclaveKind::Dcap => {
                if statuses.is_empty() {
                    statuses.push(TcbStatus::UpToDate);
                }
                Ok(Policy::dcap(measurements, statuses, collateral.into()).with_advisories(advisories))
            }
            kind => Err(Failure::invalid("policy", format!("it sets a field that {kind} would not check"))),
        }
    }
}

impl QuorateDraft<'_> {
    fn parse(&self) -> Result<Draft> {
        let start = UnixTime::new(Duration::from_secs(self.start))?;
        let mut draft =
            Draft::new(self.name.get("name")?, self.faults, start, Duration::ZERO, self.policy.parse()?);
        draft.log = Some(Log::new(self.chain.get("chain")?, self.patience, self.until));
        (draft.absent, draft.exposed_keys) = (self.absent, self.exposed_keys);
        draft.previous = self.previous.optional("previous")?.map(Fingerprint::from_bytes);
        draft.leaving = self.leaving.map("leaving", |&id| Ok(MemberId::new(id)?))?;
        draft.members = self.members.map("members", |seat| {
            let mut member =
                RosterMember::new(MemberId::new(seat.id)?, *seat.operator_key.array("operator_key")?);
            member.weight = seat.weight;
            member.ppid = seat.ppid.optional("ppid")?;
            Ok(member)
        })?;
        for key in self.keys.get("keys")? {
            let spec = key.parse()?;
            draft.rotate.extend(key.rotate.then(|| spec.name.clone()));
            draft.exposed.extend(key.exposed.then(|| spec.name.clone()));
            draft.keys.push(spec);
        }
        Ok(draft)
    }
}

/// Checks a draft, and copies it. Every node must make the same one after the same block.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_roster_new(
    draft: Option<&QuorateDraft<'_>>,
    out: Option<&mut MaybeUninit<*mut QuorateRoster>>,
) -> Option<Box<QuorateError>> {
    create(out, || {
        let roster = Roster::new(required(draft, "draft")?.parse()?)?;
        // No operator would run it, so the chain must not open it.
        roster.check_protection()?;
        Ok(QuorateRoster(roster))
    })
}

/// The hash of its meaning, of 32 bytes.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_roster_id(
    roster: Option<&QuorateRoster>,
    buffer: QuorateBuffer<'_>,
    len: Option<&mut MaybeUninit<usize>>,
) -> Option<Box<QuorateError>> {
    guard(|| buffer.fill(len, || Ok(required(roster, "roster")?.0.id())))
}

/// Frees a roster.
#[unsafe(no_mangle)]
pub extern "C" fn quorate_roster_free(roster: Option<Box<QuorateRoster>>) {
    free(roster);
}
