//! What `inspect` says of a roster.

use std::path::Path;

use quorate::setup::{self, CollateralFacts, Policy, Roster, RosterFile, RosterMember};
use quorate::{KeySpec, MemberId};
use serde_json::{Value, json};

use super::key;
use crate::drive::since_1970;
use crate::failure::{InFile, Result};
use crate::{roster, spelling, ui};

/// Refuses what set-up would. But a roster that has been run must still open, so what only stops a new
/// run is a warning.
pub fn inspect(bytes: &[u8], path: &Path) -> Result<Value> {
    let RosterFile { roster, addresses, .. } = &roster::parse_stored(bytes, path)?;
    let collateral = collateral(roster).in_file(path)?;
    let start = spelling::show_instant(roster.start().get());
    if roster.start().get() <= since_1970() {
        ui::warn(format_args!(
            "setup and handover would refuse this roster: `start` is in the past, at {start}"
        ));
    }
    let policy = roster.policy();
    let measurements = match policy {
        Policy::Simulation { measurements, .. } | Policy::Dcap { measurements, .. } => {
            measurements.as_slice()
        }
        _ => &[],
    };
    let member = |RosterMember { id, operator, ppid, .. }: &RosterMember| {
        let facts =
            json!({ "id": id.get(), "address": addresses.get(id), "operator": hex::encode(operator) });
        with(facts, "ppid", ppid.map(|ppid| hex::encode(ppid).into()))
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
        "faults": roster.faults(),
        "absent": roster.absent(),
        "start": start,
        "round": format!("{:?}", roster.round()),
        "attestation": policy.kind().name(),
        "exposed_keys": roster.exposed_keys(),
        "measurements": Vec::from_iter(measurements.iter().map(hex::encode)),
        "tcb_statuses": Vec::from_iter(policy.tcb_statuses().iter().map(|status| status.name())),
        "advisories": policy.advisories(),
        "collateral": collateral,
        "members": Vec::from_iter(roster.members().iter().map(member)),
        "leaving": Vec::from_iter(roster.leaving().iter().map(leaver)),
        "keys": Vec::from_iter(roster.keys().iter().map(key)),
    }))
}

fn with(mut facts: Value, name: &str, value: Option<Value>) -> Value {
    if let (Some(facts), Some(value)) = (facts.as_object_mut(), value) {
        facts.insert(name.into(), value);
    }
    facts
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
