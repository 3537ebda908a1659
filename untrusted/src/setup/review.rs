//! What an old operator checks before it authorizes a handover, and what it must consent to.

use quorate_common::internal::committee::{Body, Terms};
use quorate_common::internal::setup::Plan;
use quorate_common::{Committee, KeySpec, MemberId};

use super::{Change, Policy, Roster, RosterMember, SetupError, TcbStatus};
use crate::{Backend, Member};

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
    /// The keys may go to images other than this operator's own, and to machines with a TCB status or
    /// an advisory that the old committee did not accept.
    pub images: bool,
    /// Common keys that someone may have read may be carried over.
    pub exposed_keys: bool,
    /// More members may join than may be faulty, or more weight may be given out.
    pub takeover: bool,
    /// A carried key may get weaker forensics or approvals, and a member may lose its pin to a machine.
    pub weaker_checks: bool,
}

impl Consent {
    /// Whether `change` is harmless, or agreed to.
    pub fn covers(&self, change: &Change) -> bool {
        match change {
            Change::Carried { old, new } => new.quorum >= old.quorum || self.lower_quorum,
            Change::Dropped(_) => self.drop_keys,
            Change::Rotated(_) => self.rotate_keys,
            Change::Image(_) | Change::TcbStatus(_) | Change::Advisory(_) => self.images,
            Change::Exposed(_) => self.exposed_keys,
            Change::Takeover { .. } => self.takeover,
            Change::Weakened(_) | Change::Unpinned(_) => self.weaker_checks,
            // What can be harmful about these is listed as one of the changes above.
            Change::Policy { .. } | Change::Size { .. } | Change::Faults { .. } | Change::Joins(_) => true,
            Change::Weight { .. } => true,
            Change::Name(_) | Change::Leaves(_) | Change::Gone(_) | Change::Added(_) => true,
        }
    }
}

/// What one operator knows beyond the committee file and the roster.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reviewer {
    /// The measurements of the images that it runs itself, and so already trusts.
    pub images: Vec<[u8; 32]>,
    /// The old members that it has verified evidence against.
    pub convicted: Vec<MemberId>,
}

impl Reviewer {
    /// An operator who starts its new enclave on `backend`, and has this old member, if any.
    pub(super) fn of(backend: &Backend, old: Option<&Member>) -> Self {
        Self {
            images: backend.measurement().into_iter().collect(),
            convicted: old.map(Member::convicted).unwrap_or_default(),
        }
    }
}

/// What `roster` would do to the committee `old`, for an operator who runs no image and holds no evidence.
///
/// # Errors
///
/// As [`review`].
pub fn changes(old: &Committee, roster: &Roster) -> Result<Vec<Change>, SetupError> {
    review(old, roster, &Reviewer::default())
}

/// What `roster` would do to the committee `old`. Show this to the operator before it signs.
///
/// # Errors
///
/// If the roster is no handover from `old`, is one that old enclaves would refuse, or carries a common
/// key past a conviction without marking it as exposed.
pub fn review(old: &Committee, roster: &Roster, reviewer: &Reviewer) -> Result<Vec<Change>, SetupError> {
    let plan = Plan::new(roster.clone(), Some(old.body().clone()))?;
    plan.check_exposure(&reviewer.convicted)?;
    let terms = old.body().terms.clone().unwrap_or_default();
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
    changes.extend(policy_changes(&terms, roster.policy(), &reviewer.images));
    changes.extend(member_changes(old, &terms, roster));
    changes.extend(key_changes(old.body(), &plan));
    Ok(changes)
}

fn policy_changes(old: &Terms, policy: &Policy, own_images: &[[u8; 32]]) -> Vec<Change> {
    let mut changes = Vec::new();
    if let Policy::Simulation { measurements, .. } | Policy::Dcap { measurements, .. } = policy {
        changes.extend(measurements.is_empty().then_some(Change::Image(None)));
        let foreign = measurements.iter().filter(|image| !own_images.contains(image));
        changes.extend(foreign.map(|&image| Change::Image(Some(image))));
    }
    let is_new = |status: &TcbStatus| *status != TcbStatus::UpToDate && !old.tcb_statuses.contains(status);
    changes.extend(policy.tcb_statuses().iter().copied().filter(is_new).map(Change::TcbStatus));
    let advisories = policy.advisories().iter().filter(|id| !old.advisories.contains(id));
    changes.extend(advisories.cloned().map(Change::Advisory));
    changes
}

fn member_changes(old: &Committee, terms: &Terms, roster: &Roster) -> Vec<Change> {
    let stays = |id| old.operator(id) == roster.operator(id);
    let left = |id| if roster.leaving().contains(&id) { Change::Leaves(id) } else { Change::Gone(id) };
    let mut changes: Vec<_> = old.members().filter(|&id| !stays(id)).map(left).collect();
    changes.extend(roster.members().iter().filter(|member| !stays(member.id)).cloned().map(Change::Joins));

    // A member that was left out already counted in the old committee, so it is no stranger.
    let was_left_out = |member: &RosterMember| {
        old.body().left_out_operators().any(|entry| entry == (member.id, member.operator))
    };
    // Weight that a member gains is as new as a stranger's: `t` did not have to cover it before.
    let mut gained = 0;
    for member @ &RosterMember { id, weight, .. } in roster.members() {
        let was = old.weight(id).filter(|_| stays(id) || was_left_out(member));
        changes.extend(was.filter(|&old| old != weight).map(|old| Change::Weight {
            member: id,
            old,
            new: weight,
        }));
        gained += weight.saturating_sub(was.unwrap_or(0));
    }
    let faults = old.faults().min(roster.faults());
    if gained > faults {
        changes.push(Change::Takeover { joining: gained, faults });
    }

    let pinned = terms.ppids.iter().map(|&(id, _)| id);
    let unpinned = pinned.filter(|&id| roster.operator(id).is_some() && roster.ppid(id).is_none());
    changes.extend(unpinned.map(Change::Unpinned));
    changes
}

fn key_changes(old: &Body, plan: &Plan) -> Vec<Change> {
    let (roster, mut changes) = (&plan.roster, Vec::new());
    for spec in roster.keys() {
        match plan.carried(spec) {
            Some((_, was)) => {
                changes.push(Change::Carried { old: was.spec.clone(), new: spec.clone() });
                if is_weaker(spec, &was.spec) {
                    changes.push(Change::Weakened(spec.clone()));
                }
                if roster.exposed().contains(&spec.name) && !old.is_exposed(&spec.name) {
                    changes.push(Change::Exposed(spec.clone()));
                }
            }
            None if roster.rotate().contains(&spec.name) => changes.push(Change::Rotated(spec.clone())),
            None => changes.push(Change::Added(spec.clone())),
        }
    }
    let old_keys = old.keys.iter().map(|key| &key.spec);
    let dropped = old_keys.filter(|old| roster.keys().iter().all(|spec| spec.name != old.name));
    changes.extend(dropped.cloned().map(Change::Dropped));
    changes
}

fn is_weaker(new: &KeySpec, old: &KeySpec) -> bool {
    new.approvals.is_weaker_than(old.approvals, new.scheme) || new.forensics.is_weaker_than(old.forensics)
}
