//! The secrets that a running member adds to its directory: loose keys, and CGGMP's primes.
//!
//! Every build knows these names, so that none erases a directory that still has a loose key.
#![cfg_attr(not(feature = "loose"), allow(dead_code))]

use std::fs::DirBuilder;
use std::io::ErrorKind;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use quorate_common::{Fingerprint, Result};

use super::location::entries;
use crate::file::{self, Access, at};

pub const FOLDER: &str = "loose";
pub const PRIMES_FILE: &str = "primes.sealed";

pub fn path(directory: &Path, id: Fingerprint) -> PathBuf {
    directory.join(FOLDER).join(format!("{id}.sealed"))
}

fn partial_prefix(id: Fingerprint) -> String {
    format!(".{id}.partial-")
}

fn files(directory: &Path) -> Result<Vec<PathBuf>> {
    let folder = directory.join(FOLDER);
    match entries(&folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        found => found.map_err(at(&folder)),
    }
}

/// The loose keys in a member's directory, by rising id.
pub fn ids(directory: &Path) -> Result<Vec<Fingerprint>> {
    let id = |path: &PathBuf| path.file_name()?.to_str()?.strip_suffix(".sealed")?.parse().ok();
    Ok(files(directory)?.iter().filter_map(id).collect())
}

/// A key's file, and what interrupted writes left of it.
pub fn copies(directory: &Path, id: Fingerprint) -> Result<Vec<PathBuf>> {
    let (own, prefix) = (path(directory, id), partial_prefix(id));
    let is_partial =
        |path: &Path| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&prefix));
    Ok(files(directory)?.into_iter().filter(|path| *path == own || is_partial(path)).collect())
}

/// Once this has returned, a file of that key outlasts a power cut. One that is already there stays.
pub fn store(directory: &Path, id: Fingerprint, sealed: &[u8]) -> Result<()> {
    let (folder, path) = (directory.join(FOLDER), path(directory, id));
    let store = || {
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        file::sync(directory)?;
        match file::create_through(partial_prefix(id).as_ref(), &path, sealed, Access::Keys) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => file::sync(&folder),
            created => created,
        }
    };
    store().map_err(at(&path))
}
