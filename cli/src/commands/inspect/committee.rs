//! What `inspect` says of a committee.

use quorate::{Committee, KeySpec, MemberId, Variant};
use serde_json::{Map, Value, json};

use super::risk;
use crate::commands::public::Encodings;
use crate::failure::Result;
use crate::report;

/// A key's settings, and then the field `last`.
pub fn key(spec: &KeySpec, last: (&str, Value)) -> Value {
    let mut facts = Map::new();
    let mut add = |name: &str, value: Value| facts.insert(name.into(), value);
    add("name", spec.name.as_str().into());
    add("scheme", spec.scheme.name().into());
    add("quorum", spec.quorum.get().into());
    if spec.scheme.variant() == Variant::Common {
        add("approvals", spec.approvals.name().into());
    }
    if spec.scheme.variant() == Variant::Split {
        add("forensics", spec.forensics.name().into());
    }
    if spec.digests {
        add("digests", true.into());
    }
    if let Some(protocol) = spec.protocol {
        add("protocol", protocol.name().into());
    }
    add(last.0, last.1);
    facts.into()
}

/// Adds a field to an object, if there is a value for it.
pub fn with(mut facts: Value, name: &str, value: Option<Value>) -> Value {
    if let (Some(facts), Some(value)) = (facts.as_object_mut(), value) {
        facts.insert(name.into(), value);
    }
    facts
}

pub fn facts(kind: &str, committee: &Committee) -> Result<Value> {
    report::warn_of_keys(committee.size(), committee.faults(), committee.keys());
    let member = |id: MemberId| {
        let facts = json!({ "id": id.get(), "operator": committee.operator(id).map(hex::encode) });
        with(facts, "weight", committee.weight(id).filter(|_| committee.is_weighted()).map(Value::from))
    };
    // A committee file has no stakes, and those who were left out can neither break a key nor help it.
    let weights = || committee.members().filter_map(|id| committee.weight(id));
    let risks = || {
        risk::table(
            &Vec::from_iter(weights().map(u128::from)),
            weights().sum(),
            committee.faults(),
            committee.keys(),
        )
    };
    let key_facts = |spec: &KeySpec| {
        let facts = key(spec, ("public_key", hex::encode(Encodings::of(committee, spec)?.raw).into()));
        let is_common = spec.scheme.variant() == Variant::Common;
        Ok(with(facts, "exposed", is_common.then(|| Value::from(committee.is_exposed(&spec.name)))))
    };
    Ok(json!({
        "kind": kind,
        "name": committee.name(),
        "fingerprint": committee.fingerprint().to_string(),
        "epoch": committee.epoch().get(),
        "previous": committee.previous().map(|previous| previous.to_string()),
        "roster": hex::encode(committee.roster_id()),
        "chain": committee.chain(),
        "enclave": committee.enclave_kind().name(),
        "total_weight": committee.is_weighted().then(|| committee.size()),
        "faults": committee.faults(),
        "absent": committee.absent(),
        "members": Vec::from_iter(committee.members().map(member)),
        "left_out": Vec::from_iter(committee.left_out().map(MemberId::get)),
        "unconfirmed": Vec::from_iter(report::unconfirmed(committee).map(MemberId::get)),
        "keys": committee.keys().map(key_facts).collect::<Result<Vec<_>>>()?,
        "least_weight": committee.is_weighted().then(risks).transpose()?,
    }))
}
