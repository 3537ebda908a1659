//! What `inspect` says of a roster.

use quorate::MemberId;
use quorate::setup::{Policy, RosterMember};
use serde_json::{Value, json};

use super::key;
use crate::roster::RosterFile;
use crate::spelling;

pub fn facts(RosterFile { roster, addresses }: &RosterFile) -> Value {
    let (measurements, tcb_statuses) = match roster.policy() {
        Policy::Simulation { measurements, .. } => (measurements.as_slice(), [].as_slice()),
        Policy::Dcap { measurements, tcb_statuses, .. } => (measurements.as_slice(), tcb_statuses.as_slice()),
        _ => Default::default(),
    };
    let member = |RosterMember { id, operator, .. }: &RosterMember| json!({ "id": id.get(), "address": addresses.get(id), "operator": hex::encode(operator) });
    let leaver = |id: &MemberId| json!({ "id": id.get(), "address": addresses.get(id) });
    json!({
        "kind": "roster",
        "name": roster.name(),
        "id": hex::encode(roster.id()),
        "previous": roster.previous().map(|previous| previous.to_string()),
        "faults": roster.faults(),
        "absent": roster.absent(),
        "start": spelling::show_instant(roster.start().get()),
        "round": format!("{:?}", roster.round()),
        "attestation": roster.policy().kind().name(),
        "measurements": Vec::from_iter(measurements.iter().map(hex::encode)),
        "tcb_statuses": Vec::from_iter(tcb_statuses.iter().map(|status| status.name())),
        "members": Vec::from_iter(roster.members().iter().map(member)),
        "leaving": Vec::from_iter(roster.leaving().iter().map(leaver)),
        "keys": Vec::from_iter(roster.keys().iter().map(|spec| key(spec, ("rotate", roster.rotate().contains(&spec.name).into())))),
    })
}
