//! What `inspect` says of weights: the least stake that could break each key, and that could stall it.

use quorate::{KeySpec, setup};
use serde_json::{Value, json};

use crate::failure::{Failure, Result};

/// A row for each key. `stakes` are by rising id, and give weights that sum to `total`. Where no stakes are
/// known, the weights stand for them.
pub fn table<'a>(
    stakes: &[u128],
    total: u16,
    faults: u16,
    keys: impl Iterator<Item = &'a KeySpec>,
) -> Result<Value> {
    let shared = setup::apportion(stakes, total, faults).map_err(Failure::usage)?;
    // Rounded down, so that it never flatters.
    let percent = |stake: u128| (stake as f64 * 1000.0 / shared.total_stake() as f64).floor() / 10.0;
    let row = |key: &KeySpec| {
        let risk = shared.risk(key);
        // As text, since many readers of JSON would round a large number.
        json!({
            "key": key.name,
            "to_break": risk.to_break.to_string(),
            "to_break_percent": percent(risk.to_break),
            "to_stall": risk.to_stall.to_string(),
            "to_stall_percent": percent(risk.to_stall),
            "with_a_broken_enclave": risk.with_a_broken_enclave.map(|stake| stake.to_string()),
            "with_a_broken_enclave_percent": risk.with_a_broken_enclave.map(percent),
        })
    };
    Ok(keys.map(row).collect())
}
