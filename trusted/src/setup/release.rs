//! An old enclave's one step in a handover: the only way by which its secrets ever leave it.

use alloc::format;
use alloc::vec::Vec;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::calls::setup::{DealReply, Release};
use quorate_common::internal::committee::signers;
use quorate_common::internal::math::transcript::Stream;
use quorate_common::internal::setup::Role;
use quorate_common::{Refusal, limits};
use zeroize::Zeroizing;

use super::context::{plan, refuse};
use super::dealer::{Source, Unsigned};
use super::transfer::{Transfer, TransferKind};
use crate::member::Opened;

pub fn release(opened: &Opened, call: Release<'_>, rng: &mut Stream) -> Result<Vec<u8>, Refusal> {
    let Opened { committee, secrets, .. } = opened;
    let plan = plan(&call.roster, Some(committee.body().clone()))?;
    let table = plan.table(call.enclaves)?;
    // One of any `n-t` signers is honest, and has checked the attestation of each enclave in the table.
    let statement = plan.authorization(&table);
    let tally = plan
        .count_old(signers(&call.signatures, &statement, |id| plan.old_operator(id)), plan.old_n_minus_t());
    if !tally.is_reached() {
        let (have, need) = (tally.have(), tally.need());
        return Err(refuse(format!(
            "{have} old operators sign this roster and table, and n-t = {need} must"
        )));
    }

    let context = plan.context(&table, Role::Carried, secrets.member);
    let deal = Unsigned::new(context, Source::Carried(&secrets.keys), rng)?.sign(context, rng).into();
    let mut seeds = Zeroizing::new(Vec::with_capacity(32 * limits::KEYS));
    for (position, _) in plan.carried_seeds() {
        let seed = secrets.keys.get(position).ok_or_else(|| refuse("the old epoch lacks a carried key"))?;
        seeds.extend_from_slice(seed.as_ref());
    }
    let letters =
        Transfer { context, kind: TransferKind::Seeds }.send(&seeds, table.enclaves.keys().copied(), rng);
    Ok(DealReply { deal, letters }.to_bytes())
}
