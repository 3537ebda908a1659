//! An old enclave's one step in a handover: the only way by which its secrets ever leave it.

use alloc::format;
use alloc::vec::Vec;

use quorate_common::internal::base::wire::{Reader, Writer};
use quorate_common::internal::math::transcript::Stream;
use quorate_common::internal::setup::{Role, Slot, Table, count_signers};
use quorate_common::{Refusal, limits};
use zeroize::Zeroizing;

use super::dealer::{Source, Unsigned};
use super::keys::{Cargo, Route};
use super::refuse;
use crate::enclave::Opened;

pub fn release(opened: &Opened, mut request: Reader<'_>, rng: &mut Stream) -> Result<Vec<u8>, Refusal> {
    let Opened { committee, secrets, .. } = opened;
    let plan = super::plan(request.bytes(limits::FILE)?, Some(committee.body().clone()))?;
    let table = Table::read(&plan, &mut request)?;
    // One of any `n-t` signers is honest, and has checked the attestation of each enclave in the table.
    let need = plan.old_honest();
    let have = count_signers(&mut request, &table.authorization(&plan), need, |id| plan.old_operator(id))?;
    request.finish()?;
    if have < need {
        return Err(refuse(format!(
            "{have} old operators sign this roster and table, and n-t = {need} must"
        )));
    }

    let slot = Slot { plan: &plan, table: &table, role: Role::Carried, dealer: secrets.member };
    let mut out = Writer::default();
    out.bytes(&Unsigned::new(slot, Source::Carried(&secrets.keys), rng)?.sign(slot, rng));

    let mut seeds = Zeroizing::new(Vec::with_capacity(32 * limits::KEYS));
    for (position, _) in plan.carried_seeds() {
        let seed = secrets.keys.get(position).ok_or_else(|| refuse("the old epoch lacks a carried key"))?;
        seeds.extend_from_slice(seed.as_ref());
    }
    let route = Route { table: &table, cargo: Cargo::Seeds, from: secrets.member };
    route.send(&seeds, table.enclaves.keys().copied(), &mut out, rng);
    Ok(out.finish())
}
