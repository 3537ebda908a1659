//! Gathers collateral from files or inline JSON into one spelling, since the roster's id covers it.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::lines_of;
use super::spelling::quote;
use crate::file;

/// One family's collateral has about 20 KiB.
const BYTES: usize = 1 << 20;
const PARTS: usize = 64;

#[derive(Default)]
pub struct Collateral {
    objects: BTreeSet<String>,
    parts: usize,
}

impl Collateral {
    /// Adds JSON, or the JSON in the file that `entry` names, which is found from `directory`.
    pub fn add(&mut self, entry: &str, directory: &Path) -> Result<(), String> {
        self.parts += 1;
        if self.parts > PARTS {
            return Err(format!("lists more than {PARTS} files"));
        }
        let too_large = || "is too large: all collateral together has at most 1 MiB".to_owned();
        let (origin, json) = if entry.starts_with(['{', '[']) {
            ("this text".into(), entry.to_owned().into())
        } else {
            let path = directory.join(entry);
            // Someone else wrote the roster, and opening a pipe would wait for ever.
            let bytes = file::read_regular(&path, "collateral", BYTES);
            let bytes = bytes.map_err(|error| format!("{}: {error}", quote(&path.to_string_lossy())))?;
            (quote(entry), lines_of(&bytes))
        };
        if json.len() > BYTES + 1 {
            return Err(too_large());
        }
        let mut json: Value =
            serde_json::from_str(&json).map_err(|error| format!("{origin} is not JSON: {error}"))?;
        // Another crate in the program may have made objects keep their order.
        json.sort_all_objects();
        match json {
            Value::Array(list) => self.objects.extend(list.iter().map(Value::to_string)),
            object => self.objects.extend([object.to_string()]),
        }
        if self.objects.iter().map(|object| object.len() + 1).sum::<usize>() > BYTES {
            return Err(too_large());
        }
        Ok(())
    }

    pub fn into_bytes(self) -> Vec<u8> {
        format!("[{}]", Vec::from_iter(self.objects).join(",")).into_bytes()
    }
}
