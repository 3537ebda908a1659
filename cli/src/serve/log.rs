//! The service's log: one JSON object to a line, on standard error. It never holds a token, an input or a result.

use std::io::{self, Write};

use serde_json::{Value, json};

/// `fields` as one line, after the time and the fields of `head`.
pub fn line(head: Value, fields: Value) -> String {
    let all = [json!({ "time": format!("{:.3}", jiff::Timestamp::now()) }), head, fields];
    let objects =
        all.into_iter().filter_map(|value| if let Value::Object(map) = value { Some(map) } else { None });
    format!("{}\n", Value::Object(objects.flatten().collect()))
}

fn write(level: &str, event: &str, fields: Value) {
    // A closed standard error must not stop the service.
    let _ = io::stderr().write_all(line(json!({ "level": level, "event": event }), fields).as_bytes());
}

pub fn info(event: &str, fields: Value) {
    write("info", event, fields);
}

pub fn warn(event: &str, fields: Value) {
    write("warn", event, fields);
}

pub fn error(event: &str, fields: Value) {
    write("error", event, fields);
}
