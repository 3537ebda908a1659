//! What `inspect` says of a roster.

use std::path::Path;
use std::time::Duration;

use quorate::setup::log::Ledger;
use quorate::setup::{self, CollateralFacts, Draft, Log, Policy, Roster, RosterFile, RosterMember};
use quorate::{KeySpec, MemberId};
use serde_json::{Value, json};

use super::committee::with;
use super::{key, risk};
use crate::drive::since_1970;
use crate::failure::{Failure, InFile, Result};
use crate::{roster, spelling, ui};

/// Refuses what set-up would. But a roster that has been run must still open, so what only stops a new
/// run is a warning.
pub fn inspect(bytes: &[u8], path: &Path) -> Result<Value> {
    let RosterFile { roster, addresses, stakes, .. } = &roster::parse_stored(bytes, path)?;
    let collateral = collateral(roster).in_file(path)?;
    let start = spelling::show_instant(roster.start().get());
    let log = roster.log();
    // A run over a log may begin up to a day after its `start`.
    let grace = Duration::from_secs(if log.is_some() { 24 * 60 * 60 } else { 0 });
    if roster.start().get().saturating_add(grace) <= since_1970() {
        let runners = roster::runners(roster);
        ui::warn(format_args!("{runners} would refuse this roster: `start` is in the past, at {start}"));
    }
    if log.is_some() {
        warn_of_risk(roster);
    }
    let policy = roster.policy();
    let measurements = match policy {
        Policy::Simulation { measurements, .. } | Policy::Dcap { measurements, .. } => {
            measurements.as_slice()
        }
        _ => &[],
    };
    let member = |RosterMember { id, operator, ppid, weight, .. }: &RosterMember| {
        let facts =
            json!({ "id": id.get(), "address": addresses.get(id), "operator": hex::encode(operator) });
        let facts = with(facts, "weight", roster.is_weighted().then_some((*weight).into()));
        let facts = with(facts, "stake", stakes.get(id).map(|stake| stake.to_string().into()));
        with(facts, "ppid", ppid.map(|ppid| hex::encode(ppid).into()))
    };
    let stake = |member: &RosterMember| stakes.get(&member.id).copied().unwrap_or(member.weight.into());
    let risks = || {
        let stakes = Vec::from_iter(roster.members().iter().map(stake));
        risk::table(&stakes, roster.size(), roster.faults(), roster.keys().iter())
    };
    let leaver = |id: &MemberId| json!({ "id": id.get(), "address": addresses.get(id) });
    let key = |spec: &KeySpec| {
        let facts = key(spec, ("rotate", roster.rotate().contains(&spec.name).into()));
        with(facts, "exposed", Some(roster.exposed().contains(&spec.name).into()))
    };
    Ok(json!({
        "kind": "roster",
        "name": roster.name(),
        "id": hex::encode(roster.id()),
        "previous": roster.previous().map(|previous| previous.to_string()),
        "total_weight": roster.is_weighted().then(|| roster.size()),
        "faults": roster.faults(),
        "absent": roster.absent(),
        "start": start,
        "round": log.is_none().then(|| format!("{:?}", roster.round())),
        "chain": log.map(|log| &log.chain),
        "patience": log.map(|log| log.patience),
        "until": log.map(|log| log.until),
        "log_bytes": log.map(|log| log_bytes(roster, log)).transpose().in_file(path)?,
        "attestation": policy.kind().name(),
        "exposed_keys": roster.exposed_keys(),
        "measurements": Vec::from_iter(measurements.iter().map(hex::encode)),
        "tcb_statuses": Vec::from_iter(policy.tcb_statuses().iter().map(|status| status.name())),
        "advisories": policy.advisories(),
        "collateral": collateral,
        "members": Vec::from_iter(roster.members().iter().map(member)),
        "leaving": Vec::from_iter(roster.leaving().iter().map(leaver)),
        "keys": Vec::from_iter(roster.keys().iter().map(key)),
        "least_stake": (!stakes.is_empty()).then(risks).transpose()?,
        "least_weight": (stakes.is_empty() && roster.is_weighted()).then(risks).transpose()?,
    }))
}

/// A handover's exact figure takes the old committee. But a resharing is about as long as the deal that it
/// replaces, so this gives the figure of a set-up with the same members and keys.
fn log_bytes(roster: &Roster, log: &Log) -> Result<usize> {
    let mut draft =
        Draft::new(roster.name(), roster.faults(), roster.start(), roster.round(), roster.policy().clone());
    (draft.absent, draft.log) = (roster.absent(), Some(log.clone()));
    (draft.members, draft.keys) = (roster.members().into(), roster.keys().into());
    Ok(Ledger::new(&Roster::new(draft).map_err(Failure::usage)?, None)?.expected_len())
}

fn warn_of_risk(roster: &Roster) {
    let names = Vec::from_iter(roster.keys_at_risk().map(|key| key.name.as_str()));
    if !names.is_empty() {
        ui::warn(format_args!(
            "if members are slower than `patience`, only n - absent - t = {} honest ones are sure to get keys, \
             which is less than the quorum of {}",
            roster.size() - roster.absent() - roster.faults(),
            names.join(", ")
        ));
    }
}

fn collateral(roster: &Roster) -> Result<Vec<Value>> {
    let entry = |facts: CollateralFacts| {
        json!({
            "fmspc": facts.fmspc,
            "evaluation_number": facts.evaluation_number,
            "valid_from": spelling::show_instant(facts.valid_from.get()),
            "valid_until": spelling::show_instant(facts.valid_until.get()),
            "superseded": facts.superseded,
        })
    };
    Ok(setup::collateral_facts(roster.policy(), roster.start())?.into_iter().map(entry).collect())
}
