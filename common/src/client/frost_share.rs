//! A FROST signer's share, as a [`Share`] whose input is its ticket. Its body is `zᵢ`, then the validity signature.

use crate::base::codec::Codec;
use crate::base::sift::Expect;
use crate::committee::SignedCommittee;
use crate::schemes::frost::{self, SignatureShare};
use crate::ticket::{Task, Ticket};
use crate::{Share, Variant};

/// The length of a body.
pub(super) const BODY_LEN: usize = size_of::<SignatureShare>() + 64;

/// Whether its member's enclave signed `share`.
pub(super) fn is_signed(committee: &SignedCommittee, share: &Share) -> bool {
    let signed = [(share.member(), share.body())];
    share.header.subject().check(committee, signed.into_iter(), Expect::Good) == [true]
}

/// Whether `share` convicts its member. `None` if the task and the ticket are not the share's, or are not valid.
pub(super) fn is_signed_and_wrong(
    committee: &SignedCommittee,
    share: &Share,
    task_and_ticket: &[u8],
) -> Option<bool> {
    let (task, ticket) = <(Task<'_>, Ticket<'_>)>::from_bytes("evidence", task_and_ticket).ok()?;
    let (key, member) = (task.check(committee).ok()?, share.member());
    key.check_signers(&ticket).ok()?;
    let scheme = key.record.spec.scheme;
    let is_its_ticket = share.header == key.header(member, &ticket.name(&task.name(committee)));
    if scheme.variant() != Variant::Split || !is_its_ticket || !ticket.offers.contains_key(&member) {
        return None;
    }
    let z = share.body().first_chunk().filter(|_| share.body().len() == BODY_LEN)?;
    if !is_signed(committee, share) {
        return Some(false);
    }
    let signing =
        frost::signing(scheme, &key.derive(&task.path).ok()?, task.input.as_deref()?, &ticket.contents());
    Some(!signing.ok()?.is_right(member, key.signer_key(member)?, z))
}
