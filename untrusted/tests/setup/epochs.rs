//! A first epoch, and handovers from it.

use quorate::setup::{self, Consent, Draft, Local, Previous, Roster, RosterMember, Session, SetupError};
use quorate::{Committee, KeySpec, Member};

use crate::{backend, draft, id, identity, open};

/// Runs a set-up with all of the draft's members.
pub fn set_up(draft: Draft) -> Local {
    let roster = Roster::new(draft).unwrap();
    let start =
        |member: &RosterMember| Session::setup(&roster, &identity(member.id.get()), &backend()).unwrap();
    setup::run_local(roster.members().iter().map(start).collect()).unwrap()
}

pub fn first_epoch(keys: &[KeySpec]) -> Vec<Member> {
    open(&set_up(draft(&[1, 2, 3, 4], 1, keys)))
}

/// The draft of a handover that changes nothing.
pub fn unedited(old: &Committee) -> Draft {
    let Draft { start, round, policy, .. } = draft(&[], 0, &[]);
    Draft::handover(old, start, round, policy)
}

pub fn next_draft(old: &[Member], members: &[u16], leaving: &[u16], faults: u16, keys: &[KeySpec]) -> Draft {
    let mut draft = draft(members, faults, keys);
    draft.previous = Some(old[0].committee().fingerprint());
    draft.leaving = leaving.iter().copied().map(id).collect();
    draft
}

pub fn session(
    old: &[Member],
    roster: &Roster,
    member: u16,
    consent: Consent,
) -> Result<Session, SetupError> {
    let own = old.iter().find(|old| old.id() == id(member)).cloned();
    let previous = own.map_or_else(|| Previous::Committee(old[0].committee().clone()), Previous::Member);
    Session::handover(roster, &identity(member), &backend(), previous, consent)
}

/// Consent to new members, and as `to` says to a lower quorum, a drop and a rotation.
pub fn consenting(to: [bool; 3]) -> Consent {
    let mut consent = Consent::default();
    [consent.lower_quorum, consent.drop_keys, consent.rotate_keys] = to;
    consent.takeover = true;
    consent
}

pub fn hand_over(old: &[Member], draft: Draft, consent: Consent) -> Local {
    let roster = Roster::new(draft).unwrap();
    let ids = roster.members().iter().map(|member| &member.id).chain(roster.leaving());
    setup::run_local(ids.map(|member| session(old, &roster, member.get(), consent).unwrap()).collect())
        .unwrap()
}
