//! Reads the roster that an argument names.

use std::path::Path;

use quorate::setup::{Roster, RosterFile, RosterFileError};
use zeroize::Zeroizing;

use crate::failure::{Failure, InFile, Result};
use crate::{files, report, ui};

pub const LIMIT: usize = RosterFile::LIMIT;

impl From<RosterFileError> for Failure {
    fn from(mut error: RosterFileError) -> Self {
        let hints = error.hint.take().into_iter().collect();
        Self { hints, ..Self::usage(error) }
    }
}

/// They are wiped, since the file may be a secret that was named by mistake.
pub fn bytes(path: &Path) -> Result<Zeroizing<Vec<u8>>> {
    files::read(path, "a roster", LIMIT).map(Zeroizing::new)
}

/// A roster that is to be run.
pub fn read(path: &Path) -> Result<RosterFile> {
    let (file, objections) = RosterFile::parse_stored(&bytes(path)?, files::parent(path)).in_file(path)?;
    if file.roster.log().is_some() {
        return Err(Failure::usage("has `chain`, so it is for a run over a log, which that chain's nodes make")
            .in_file(path)
            .hint("To run it with this command, put `round` in place of `chain`, `patience` and `until`, and give each member an `address`."));
    }
    objections.into_iter().next().map_or(Ok(()), Err).in_file(path)?;
    warn_of_keys(&file.roster);
    Ok(file)
}

/// A roster that may have been run long ago. What would stop a run today is only a warning.
pub fn parse_stored(bytes: &[u8], path: &Path) -> Result<RosterFile> {
    let (file, objections) = RosterFile::parse_stored(bytes, files::parent(path)).in_file(path)?;
    for objection in objections {
        ui::warn(format_args!("{} would refuse this roster: {objection}", runners(&file.roster)));
    }
    warn_of_keys(&file.roster);
    Ok(file)
}

/// Who runs a roster of this kind.
pub fn runners(roster: &Roster) -> &'static str {
    if roster.log().is_some() { "the chain's operators" } else { "setup and handover" }
}

pub fn warn_of_keys(roster: &Roster) {
    report::warn_of_keys(roster.size(), roster.faults(), roster.keys().iter());
}
