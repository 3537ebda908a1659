//! What a handover changes, in words for an operator.

use std::fmt;

use quorate_common::{EnclaveKind, KeySpec, MemberId};

use super::{Policy, RosterMember, TcbStatus};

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
    /// The enclaves that the keys go to. This is always listed.
    #[non_exhaustive]
    Policy {
        /// The kind now.
        old: EnclaveKind,
        /// The roster's policy.
        new: Policy,
    },
    /// An image other than the operator's own may receive the keys: the one with this measurement, or any.
    Image(Option<[u8; 32]>),
    /// Machines with a TCB status that was not accepted before may receive the keys.
    TcbStatus(TcbStatus),
    /// Machines with an advisory that was not accepted before may receive the keys.
    Advisory(String),
    /// A member is no longer pinned to a machine.
    Unpinned(MemberId),
    /// A member who stays gets another weight.
    #[non_exhaustive]
    Weight {
        /// The member.
        member: MemberId,
        /// Its weight now.
        old: u16,
        /// Its weight after.
        new: u16,
    },
    /// More members join than may be faulty, or more weight is given out.
    #[non_exhaustive]
    Takeover {
        /// What those who join weigh, and what those who stay gain.
        joining: u16,
        /// The lower of the two committees' `t`.
        faults: u16,
    },
    /// A member joins.
    Joins(RosterMember),
    /// A member helps, and then leaves.
    Leaves(MemberId),
    /// A member leaves without taking part, or its id goes to another operator. In this handover it
    /// uses up one of the old committee's `t` faults.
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
    /// A carried key's shares or approvals are checked less strictly than before.
    Weakened(KeySpec),
    /// A common key is carried over though someone may have read it.
    Exposed(KeySpec),
    /// A key is replaced by a new one of the same name.
    Rotated(KeySpec),
    /// A key is given up.
    Dropped(KeySpec),
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => write!(f, "the committee is renamed to {name:?}"),
            Self::Size { old, new } => write!(f, "n goes from {old} to {new}"),
            Self::Faults { old, new } => write!(f, "t goes from {old} to {new}"),
            Self::Policy { old, new } => show_policy(f, *old, new),
            Self::Joins(RosterMember { id, operator, weight, .. }) => {
                write!(f, "member {id} joins, with operator key {}", hex::encode(operator))?;
                if *weight == 1 { Ok(()) } else { write!(f, " and weight {weight}") }
            }
            Self::Weight { member, old, new } => {
                write!(f, "member {member}'s weight goes from {old} to {new}")
            }
            Self::Leaves(id) => write!(f, "member {id} helps, and then leaves"),
            Self::Gone(id) => write!(
                f,
                "old member {id} is removed, and takes no part, which uses up one of the old t faults"
            ),
            Self::Image(None) => write!(f, "any image at all may receive the keys"),
            Self::Image(Some(image)) => write!(
                f,
                "image {}, which is not this operator's own, may receive the keys",
                hex::encode(image)
            ),
            Self::TcbStatus(status) => {
                write!(f, "machines whose TCB status is {status} may receive the keys")
            }
            Self::Advisory(id) => write!(f, "machines that {id} affects may receive the keys"),
            Self::Unpinned(id) => write!(f, "member {id} is no longer pinned to one machine"),
            Self::Takeover { joining, faults } => write!(
                f,
                "{joining} of the members or units of weight are new, which is more than t = {faults}, so the keys rest on their honesty"
            ),
            Self::Weakened(KeySpec { name, .. }) => {
                write!(f, "key {name}'s shares are checked less strictly")
            }
            Self::Exposed(KeySpec { name, .. }) => {
                write!(f, "key {name} is marked as exposed: someone may have read it")
            }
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
    if let Some((old, new)) = old.protocol.zip(new.protocol).filter(|(old, new)| old != new) {
        write!(f, "; its protocol goes from {old} to {new}")?;
    }
    if old.forensics != new.forensics {
        write!(f, "; its forensics go from {} to {}", old.forensics, new.forensics)?;
    }
    Ok(())
}
