//! The most bytes that an honest member says in each step.

use quorate_common::MemberId;
use quorate_common::internal::setup::{Complaint, EnclaveKeys, LinkProof, Plan, Role};

use crate::attestation::MAX_EVIDENCE;
use crate::setup::Step;

/// The most bytes in a letter. The contributions of 1,024 members, forwarded, have 34,000.
pub const LETTER_LIMIT: usize = 40 << 10;

/// The most bytes in what `member` tells everyone in `step`.
pub fn value_limit(plan: &Plan, step: Step, member: MemberId) -> usize {
    let (new, old) = (plan.roster.members().len(), plan.old.as_ref().map_or(0, |old| old.members.len()));
    match step {
        Step::Enclaves => EnclaveKeys::LEN + 64 + MAX_EVIDENCE,
        Step::Authorize | Step::Certify => 64,
        // With room for a deal that is a little too long, so that it is left out under its true reason.
        Step::Deal => plan.deal_len(Role::Fresh, member) + plan.deal_len(Role::Carried, member) + 1024,
        Step::Complain => 8 + 2 * new + (new + old) * (3 + Complaint::LEN),
        Step::Extract => keys_len(plan) * plan.voters.weight(member) + LinkProof::LEN * plan.secrets.len(),
        Step::Open => 0,
        Step::Publish => 64 + body_limit(plan),
    }
}

/// The length of one unit's verification keys.
pub fn keys_len(plan: &Plan) -> usize {
    plan.secrets.iter().map(|secret| secret.curve.key_len()).sum()
}

/// More than the new committee's body has: its terms, each member, and each key with its verification keys.
fn body_limit(plan: &Plan) -> usize {
    let (members, keys) = (plan.roster.members().len(), plan.roster.keys().len());
    let terms = 512 + 68 * plan.roster.policy().advisories().len();
    terms + (66 + 32 + 18 + 2) * members + (256 + 4096) * keys + keys_len(plan) * plan.voters.total()
}
