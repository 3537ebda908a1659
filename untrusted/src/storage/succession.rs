//! The copy of its operator's signature of the next epoch that a member's directory keeps.

use std::path::Path;

use quorate_common::{Fingerprint, Result, Succession};

use super::location::Location;
use crate::file::{self, Access, at};

/// The most bytes in a succession file.
pub const SUCCESSION_LIMIT: usize = 128 << 10;

/// Stores the signature with the old epoch's directory, so that retiring it needs no identity to know of it.
pub fn record_succession(old_directory: &Path, succession: &Succession) -> Result<()> {
    if has_succession(old_directory, succession.successor()) {
        return Ok(());
    }
    let location = Location::of(old_directory).map_err(at(old_directory))?;
    let suffix = format!("succession-{:.8}", succession.successor());
    location.store_named(&suffix, |path| file::create(path, &succession.to_bytes(), Access::Public))
}

/// Whether [`record_succession`] has stored a signature of this successor.
pub fn has_succession(old_directory: &Path, successor: Fingerprint) -> bool {
    let Ok(location) = Location::of(old_directory) else { return false };
    let mut stored =
        location.neighbours().filter(|path| location.owns(path, "succession-")).filter_map(|path| {
            Succession::from_bytes(&file::read_regular(&path, "a succession", SUCCESSION_LIMIT).ok()?).ok()
        });
    stored.any(|succession| succession.successor() == successor)
}
