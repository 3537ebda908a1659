//! Finds the epoch that follows a member's directory.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use quorate_common::{Committee, Result};

use super::location::Location;
use super::read::{COMMITTEE_FILE, SEALED_FILE, read_committee, read_sealed};
use crate::file::{self, Access, at};

/// A committee that names an older one as its `previous`.
#[derive(Debug)]
pub struct Successor {
    /// A member's directory, or a committee file.
    pub path: PathBuf,
    /// The newer committee.
    pub committee: Committee,
}

impl Successor {
    /// Fails if it is a directory whose keys are missing or damaged. Nothing is unsealed.
    pub fn check_whole(&self) -> Result<()> {
        if self.path.is_dir() {
            let keys = self.path.join(SEALED_FILE);
            read_sealed(&keys)?.enclave_kind().map_err(|cause| cause.in_file(keys.display()))?;
        }
        Ok(())
    }
}

/// Stores the next epoch's committee with the directory of a member that has left, and so has no new
/// directory to show that the handover ended. Gives the file's path.
pub fn record_successor(old_directory: &Path, new: &Committee) -> Result<PathBuf> {
    let location = Location::of(old_directory).map_err(at(old_directory))?;
    location.store_named(&format!("successor-{:.8}.json", new.fingerprint()), |path| {
        match file::create(path, new.to_json().as_bytes(), Access::Public) {
            Err(error)
                if error.kind() == ErrorKind::AlreadyExists
                    && read_committee(path).is_ok_and(|there| there == *new) => {}
            created => created?,
        }
        Ok(path.to_path_buf())
    })
}

/// Fails if [`record_successor`] would find no place that it can write.
pub fn probe_successor(old_directory: &Path) -> Result<()> {
    let location = Location::of(old_directory).map_err(at(old_directory))?;
    let [better, _] = location.folders();
    location.store(|folder| tempfile::tempfile_in(folder).map(drop)).map_err(at(better))
}

/// The successors of `old` among the directories beside its own, and the files of [`record_successor`].
pub fn find_successors(old_directory: &Path, old: &Committee) -> Result<Vec<Successor>> {
    let location = Location::of(old_directory).map_err(at(old_directory))?;
    let successor = |path: PathBuf| {
        let json = match path.is_dir() {
            // A directory that was never renamed into its place is not whole, whatever it holds.
            true if path.file_name()?.to_string_lossy().contains(".partial-") => return None,
            true => path.join(COMMITTEE_FILE),
            false if location.owns(&path, "successor-") => path.clone(),
            false => return None,
        };
        let committee = read_committee(&json).ok()?;
        (committee.previous() == Some(old.fingerprint())).then_some(Successor { path, committee })
    };
    Ok(location.neighbours().filter_map(successor).collect())
}
