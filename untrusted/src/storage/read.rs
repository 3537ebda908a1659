//! The two files of a member's directory.

use std::path::Path;

use quorate_common::{Committee, Result};

use crate::Sealed;
use crate::file::{self, at};

/// The name of the committee file in a member's directory.
pub const COMMITTEE_FILE: &str = "committee.json";
/// The name of the sealed keys in a member's directory.
pub const SEALED_FILE: &str = "keys.sealed";

/// Reads a member's directory: its committee, and its keys, still sealed.
pub fn read_member(directory: impl AsRef<Path>) -> Result<(Committee, Sealed)> {
    let directory = directory.as_ref();
    Ok((read_committee(&directory.join(COMMITTEE_FILE))?, read_sealed(&directory.join(SEALED_FILE))?))
}

pub(super) fn read_committee(path: &Path) -> Result<Committee> {
    let json = file::read_regular(path, "a committee file", file::COMMITTEE_LIMIT).map_err(at(path))?;
    Committee::from_json(&json).map_err(|cause| cause.in_file(path.display()))
}

pub(super) fn read_sealed(path: &Path) -> Result<Sealed> {
    Ok(file::read_regular(path, "a file of sealed keys", file::SEALED_LIMIT).map_err(at(path))?.into())
}
