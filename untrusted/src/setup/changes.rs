//! What a handover changes, and which changes need an operator's consent.

use std::fmt;

use quorate_common::internal::setup::Plan;
use quorate_common::{Committee, EnclaveKind, KeySpec, MemberId};

use super::{Policy, Roster, RosterMember, SetupError};

/// One thing that a handover does. It displays as a line for the operator.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// The committee gets another name.
    Name(String),
    /// `n` changes.
    #[non_exhaustive]
    Size {
        /// The members now.
        old: u16,
        /// The members after.
        new: u16,
    },
    /// `t` changes.
    #[non_exhaustive]
    Faults {
        /// How many may be faulty now.
        old: u16,
        /// How many may be after.
        new: u16,
    },
    /// The enclaves that the keys go to. A committee records only its policy's kind, so this is
    /// always listed.
    #[non_exhaustive]
    Policy {
        /// The kind now.
        old: EnclaveKind,
        /// The roster's policy.
        new: Policy,
    },
    /// A member joins.
    Joins(RosterMember),
    /// A member helps, and then leaves.
    Leaves(MemberId),
    /// A member leaves without taking part, or its id goes to another operator.
    Gone(MemberId),
    /// A new key is made.
    Added(KeySpec),
    /// A key keeps its public key.
    #[non_exhaustive]
    Carried {
        /// Its settings now.
        old: KeySpec,
        /// Its settings after.
        new: KeySpec,
    },
    /// A key is replaced by a new one of the same name.
    Rotated(KeySpec),
    /// A key is given up.
    Dropped(KeySpec),
}

/// The changes that an old operator agrees to beyond the harmless ones. The default is none.
///
/// ```
/// let mut consent = quorate::setup::Consent::default();
/// consent.rotate_keys = true;
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Consent {
    /// Fewer members may use a carried key than before.
    pub lower_quorum: bool,
    /// Keys may be given up.
    pub drop_keys: bool,
    /// Keys may be replaced.
    pub rotate_keys: bool,
}

impl Consent {
    /// Whether `change` is harmless, or agreed to.
    pub fn covers(&self, change: &Change) -> bool {
        match change {
            Change::Carried { old, new } => new.quorum >= old.quorum || self.lower_quorum,
            Change::Dropped(_) => self.drop_keys,
            Change::Rotated(_) => self.rotate_keys,
            _ => true,
        }
    }
}

/// What `roster` would do to the committee `old`. Show this to an operator before it signs.
///
/// # Errors
///
/// If the roster is no handover from `old`, or is one that old enclaves would refuse.
pub fn changes(old: &Committee, roster: &Roster) -> Result<Vec<Change>, SetupError> {
    let plan = Plan::new(roster.clone(), Some(old.body().clone()))?;
    let mut changes = Vec::new();
    if old.name() != roster.name() {
        changes.push(Change::Name(roster.name().into()));
    }
    if old.size() != roster.size() {
        changes.push(Change::Size { old: old.size(), new: roster.size() });
    }
    if old.faults() != roster.faults() {
        changes.push(Change::Faults { old: old.faults(), new: roster.faults() });
    }
    changes.push(Change::Policy { old: old.enclave_kind(), new: roster.policy().clone() });

    let stays = |id| old.operator(id) == roster.operator(id);
    let left = |id| if roster.leaving().contains(&id) { Change::Leaves(id) } else { Change::Gone(id) };
    changes.extend(old.members().filter(|&id| !stays(id)).map(left));
    changes.extend(roster.members().iter().filter(|member| !stays(member.id)).cloned().map(Change::Joins));

    changes.extend(roster.keys().iter().map(|spec| match plan.carried(spec) {
        Some((_, old)) => Change::Carried { old: old.spec.clone(), new: spec.clone() },
        None if roster.rotate().contains(&spec.name) => Change::Rotated(spec.clone()),
        None => Change::Added(spec.clone()),
    }));
    let dropped = old.keys().filter(|old| roster.keys().iter().all(|spec| spec.name != old.name));
    changes.extend(dropped.cloned().map(Change::Dropped));
    Ok(changes)
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => write!(f, "the committee is renamed to {name:?}"),
            Self::Size { old, new } => write!(f, "n goes from {old} to {new}"),
            Self::Faults { old, new } => write!(f, "t goes from {old} to {new}"),
            Self::Policy { old, new } => show_policy(f, *old, new),
            Self::Joins(RosterMember { id, operator, .. }) => {
                write!(f, "member {id} joins, with operator key {}", hex::encode(operator))
            }
            Self::Leaves(id) => write!(f, "member {id} helps, and then leaves"),
            Self::Gone(id) => write!(f, "old member {id} is removed, and takes no part"),
            Self::Added(KeySpec { name, scheme, quorum, .. }) => {
                write!(f, "key {name} is added: {scheme}, quorum {quorum}")
            }
            Self::Carried { old, new } => show_carried(f, old, new),
            Self::Rotated(KeySpec { name, scheme, quorum, .. }) => {
                write!(f, "key {name} is rotated, so its public key changes: {scheme}, quorum {quorum}")
            }
            Self::Dropped(KeySpec { name, scheme, .. }) => write!(f, "key {name} ({scheme}) is dropped"),
        }
    }
}

fn show_policy(f: &mut fmt::Formatter<'_>, old: EnclaveKind, new: &Policy) -> fmt::Result {
    match new.kind() {
        kind if kind == old => write!(f, "the policy stays {kind}")?,
        kind => write!(f, "the policy rises from {old} to {kind}")?,
    }
    if let Policy::Simulation { measurements, .. } | Policy::Dcap { measurements, .. } = new {
        let images: Vec<_> = measurements.iter().map(hex::encode).collect();
        match images.join(" or ").as_str() {
            "" => write!(f, ", with any image")?,
            images => write!(f, ", with image {images}")?,
        }
    }
    match new {
        Policy::Dcap { tcb_statuses, .. } => {
            let names: Vec<_> = tcb_statuses.iter().map(|status| status.name()).collect();
            write!(f, ", and TCB status {}", names.join(" or "))
        }
        _ => Ok(()),
    }
}

fn show_carried(f: &mut fmt::Formatter<'_>, old: &KeySpec, new: &KeySpec) -> fmt::Result {
    write!(f, "key {} is carried over", new.name)?;
    if old.quorum != new.quorum {
        let way = if new.quorum < old.quorum { "falls" } else { "rises" };
        write!(f, "; its quorum {way} from {} to {}", old.quorum, new.quorum)?;
    }
    if old.approvals != new.approvals {
        write!(f, "; its approvals go from {} to {}", old.approvals, new.approvals)?;
    }
    if old.forensics != new.forensics {
        write!(f, "; its forensics go from {} to {}", old.forensics, new.forensics)?;
    }
    Ok(())
}
