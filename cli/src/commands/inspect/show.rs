//! Prints facts for people.

use serde_json::Value;

use crate::failure::Result;
use crate::ui;

/// One field to a line, and lists of entries as tables.
pub fn show(facts: &Value) -> Result {
    for (name, value) in facts.as_object().into_iter().flatten() {
        let name = name.replace('_', " ");
        match value {
            Value::Null => {}
            Value::Array(entries) if entries.is_empty() => {}
            Value::Array(entries) if entries.iter().all(Value::is_object) => {
                ui::print(format_args!("{name} ({})", entries.len()))?;
                table(entries)?;
            }
            value => ui::print(format_args!("{name:13} {}", plain(value)))?,
        }
    }
    Ok(())
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

fn table(entries: &[Value]) -> Result {
    let cell = |(name, value): (&String, &Value)| match (name.as_str(), value) {
        // `pubkey` prints it; here it would fill the screen.
        ("public_key", _) | (_, Value::Bool(false) | Value::Null) => None,
        (_, Value::Bool(true)) => Some(name.clone()),
        ("quorum" | "approvals" | "forensics" | "weight" | "stake", _)
        | ("to_break" | "to_stall" | "with_a_broken_enclave", _) => {
            Some(format!("{} {}", name.replace('_', " "), plain(value)))
        }
        _ if name.ends_with("_percent") => Some(format!("({value}%)")),
        _ => Some(plain(value)),
    };
    let rows: Vec<Vec<String>> = entries
        .iter()
        .filter_map(Value::as_object)
        .map(|entry| entry.iter().filter_map(cell).collect())
        .collect();
    let width = |column| rows.iter().filter_map(|row| row.get(column)).map(String::len).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    rows.iter().try_for_each(|row| {
        let line: String = row.iter().zip(&widths).map(|(cell, &width)| format!("  {cell:width$}")).collect();
        ui::print(line.trim_end())
    })
}
