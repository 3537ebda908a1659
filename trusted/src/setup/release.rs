//! An old enclave's one step in a handover: the only way by which its secrets ever leave it.

use alloc::format;
use alloc::vec::Vec;

use quorate_common::Refusal;
use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::calls::setup::{DealReply, Release, TransferKind};
use quorate_common::internal::committee::{Endorsements, SignedCommittee, signers};
use quorate_common::internal::math::transcript::Stream;
use quorate_common::internal::setup::{DealContext, ReleaseOrder, Role};
use zeroize::Zeroizing;

use super::context::refuse;
use super::dealer::{Source, Unsigned};
use super::transfer::Transfer;
use crate::member::Opened;

pub fn release(opened: &Opened, call: &Release, rng: &mut Stream) -> Result<Vec<u8>, Refusal> {
    let (Opened { committee, secrets, .. }, Release { order, signatures }) = (opened, call);
    let reshared =
        order.check(committee.body(), committee.fingerprint()).map_err(|error| refuse(format!("{error}")))?;
    let binding = order.binding();
    check_authorized(committee, signatures, &ReleaseOrder::statement(&binding))?;

    let context = DealContext {
        binding,
        recipients: &order.recipients,
        points: &order.points,
        secrets: &reshared,
        old: Some((committee.body(), opened.voter())),
        role: Role::Carried,
        dealer: secrets.member,
    };
    let deal = Unsigned::new(context, Source::Carried(&secrets.keys), rng)?.sign(context, rng).into();

    let mut seeds = Zeroizing::new(Vec::with_capacity(32 * order.keys.as_slice().len()));
    for key in order.keys.iter().filter(|key| key.scheme.row().curve.is_none()) {
        let seed = opened
            .secrets_of(key.position.into())
            .first()
            .ok_or_else(|| refuse("the old epoch lacks a carried key"))?;
        seeds.extend_from_slice(seed.as_ref());
    }
    let recipients = order.recipients.keys().copied().filter(|_| !seeds.is_empty());
    let letters = Transfer { context, kind: TransferKind::Seeds }.send(&seeds, recipients, rng);
    Ok(DealReply { deal, letters }.to_bytes())
}

/// One of any `n-t` signers is honest, and has checked the attestation of each recipient.
fn check_authorized(
    committee: &SignedCommittee,
    signatures: &Endorsements,
    statement: &[u8; 64],
) -> Result<(), Refusal> {
    let old = committee.body();
    let operator = |id| Some(old.members.get(old.position(id)?)?.operator);
    let tally =
        committee.voters().count(signers(signatures, statement, operator), (old.size() - old.faults).into());
    if !tally.is_reached() {
        return Err(refuse(format!(
            "{} old operators sign this release order, and n-t = {} must",
            tally.have(),
            tally.need()
        )));
    }
    Ok(())
}
