//! Holds room on the disk for files that a run will write at its end.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use quorate_common::internal::committee::quorum::Voters;
use quorate_common::{KeySpec, Variant};

/// At least the lengths of a member's two files.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sizes {
    pub committee: usize,
    pub sealed: usize,
}

impl Sizes {
    pub fn of(voters: &Voters, keys: &[KeySpec]) -> Self {
        let (members, units) = (voters.iter().count(), voters.total());
        // A common key has one public key, of up to 2 KiB. The others have up to 96 bytes for each
        // unit. JSON spells bytes in hex, with an indent and quotes.
        let key =
            |key: &KeySpec| if key.scheme.variant() == Variant::Common { 4400 } else { 600 + 208 * units };
        Self {
            // Each member has two keys, a signature, a weight and perhaps a PPID. The rest is mostly advisories.
            committee: 8192 + 540 * members + keys.iter().map(key).sum::<usize>(),
            // A key takes 32 bytes for each unit, and SGX adds 560 of its own.
            sealed: 2048 + 64 * keys.len() * voters.heaviest(),
        }
    }
}

/// A file without a name, so that its room is free again however the process ends.
pub(super) fn hold(folder: &Path, len: usize) -> io::Result<File> {
    // A file system that compresses would keep no room for zeros.
    let mut filling = vec![0; len];
    getrandom::fill(&mut filling).map_err(|error| io::Error::other(error.to_string()))?;
    let mut file = tempfile::tempfile_in(folder)?;
    file.write_all(&filling)?;
    // Network file systems report a full disk only now.
    file.sync_all()?;
    Ok(file)
}
