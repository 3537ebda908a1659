//! What is checked before an operator takes part in a run, whichever way its hosts agree.

use quorate_common::internal::setup::Plan;

use super::steps::{NewEnclave, Steps};
use super::{Consent, Identity, Previous, Reviewer, Roster, SetupError, review};
use crate::Backend;

/// Starts this operator's enclave for a set-up, or with `handover` for a handover that it consents to.
pub(super) fn start(
    roster: &Roster,
    identity: &Identity,
    backend: &Backend,
    handover: Option<(Previous, Consent)>,
) -> Result<Steps, SetupError> {
    let enclave = || Ok(NewEnclave(backend.start_for_run()?));
    let Some((previous, consent)) = handover else {
        return Steps::new(Plan::new(roster.clone(), None)?, identity, enclave, None);
    };
    let (old, member) =
        (previous.committee(), if let Previous::Member(member) = &previous { Some(member) } else { None });
    let is_operator = |id| old.operator(id) == Some(identity.public_key());
    if let Some(member) = member.filter(|member| !is_operator(member.id())) {
        return Err(SetupError::OtherMember(member.id()));
    }
    let changes = review(old, roster, &Reviewer::of(backend, member))?;
    let unagreed = changes.into_iter().find(|change| !consent.covers(change));
    if let Some(change) = unagreed.filter(|_| old.members().any(is_operator)) {
        return Err(SetupError::NeedsConsent(change));
    }
    Steps::new(Plan::new(roster.clone(), Some(old.body().clone()))?, identity, enclave, member.cloned())
}

/// How far a roster's start may lie from an operator's clock. Evidence is judged as of the start, so
/// with an older one a machine that has since been revoked would pass.
pub(super) const CLOCK_TOLERANCE: std::time::Duration = std::time::Duration::from_hours(24);
