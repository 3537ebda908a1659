//! The record on disk of what an identity has taken part in: a file for each event.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use quorate_common::{Error, Result};

use crate::file::{self, Access};

/// Survives a restart, and can be written by a user who has no home.
const LAST_RESORT: &str = "/var/tmp";

/// The directories that may hold one identity's marks. All are read, and one is written.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// The directory that the operator chose. If there is one, no other is written.
    chosen: Option<PathBuf>,
    /// The best comes first.
    defaults: Vec<PathBuf>,
}

fn name(operator: &[u8; 32]) -> String {
    format!("{}.used", hex::encode(operator))
}

impl Record {
    /// The places for a key that came from `file`, or from no file.
    #[cfg(feature = "files")]
    pub fn of(operator: &[u8; 32], file: Option<&Path>) -> Self {
        // Links are followed, so that two names for one key share one record.
        let file = file.and_then(|file| fs::canonicalize(file).ok()).filter(|file| file.is_file());
        let state = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        let state = state.or_else(|| Some(std::env::home_dir()?.join(".local/state")));
        let defaults = [
            file.map(|file| file.with_added_extension("used")),
            state.map(|state| state.join("quorate").join(name(operator))),
            Some(Path::new(LAST_RESORT).join(format!("quorate-{}", name(operator)))),
        ];
        Self { chosen: None, defaults: defaults.into_iter().flatten().collect() }
    }

    pub fn choose(&mut self, operator: &[u8; 32], directory: &Path) {
        // An earlier choice is still read, or a roster that it records could be run again.
        self.defaults.extend(self.chosen.replace(directory.join(name(operator))));
    }

    /// The mark with this name, if any place has it.
    pub fn find(&self, mark: &str) -> Result<Option<PathBuf>> {
        for place in self.chosen.iter().chain(&self.defaults).filter(|place| is_trusted(place)) {
            let path = place.join(mark);
            // A record that is there and cannot be read may hold the mark.
            if place.is_dir() && path.try_exists().map_err(|error| unusable(place, &error))? {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    /// Where a mark would go, having tried that. `None` if this record is not kept on disk.
    pub fn place(&self) -> Result<Option<&Path>> {
        let mut refusal = None;
        for place in self.chosen.as_ref().map_or(self.defaults.as_slice(), std::slice::from_ref) {
            match probe(place) {
                Ok(()) => return Ok(Some(place)),
                Err(error) => drop(refusal.get_or_insert_with(|| unusable(place, &error))),
            }
        }
        refusal.map_or(Ok(None), Err)
    }

    /// Syncs a mark to disk. Gives its path if it was there already, so one of two runs that race fails.
    pub fn add(&self, mark: &str) -> Result<Option<PathBuf>> {
        self.add_holding(mark, &[])
    }

    /// As [`Self::add`], for a mark that is not empty. It appears whole or not at all.
    pub fn add_holding(&self, mark: &str, content: &[u8]) -> Result<Option<PathBuf>> {
        if let Some(earlier) = self.find(mark)? {
            return Ok(Some(earlier));
        }
        let Some(place) = self.place()? else { return Ok(None) };
        let path = place.join(mark);
        let missing = place.ancestors().take_while(|ancestor| !ancestor.exists()).count();
        let create = || {
            DirBuilder::new().recursive(true).mode(0o700).create(place)?;
            // A new directory survives a power cut only once its own parent is synced.
            fs::canonicalize(place)?.ancestors().skip(1).take(missing).try_for_each(file::sync)?;
            file::create(&path, content, Access::Keys)
        };
        match create() {
            Ok(()) => Ok(None),
            Err(error) if error.kind() == ErrorKind::AlreadyExists && path.exists() => Ok(Some(path)),
            Err(error) => Err(Error::disk(path.display().to_string(), error.to_string())),
        }
    }
}

/// Anyone can make a directory of any name in the last resort. One that is closed to others, and that
/// this user can list, is this user's.
fn is_trusted(place: &Path) -> bool {
    let is_own = |found: fs::Metadata| {
        found.is_dir() && found.permissions().mode() & 0o077 == 0 && fs::read_dir(place).is_ok()
    };
    place.parent() != Some(Path::new(LAST_RESORT)) || fs::symlink_metadata(place).map_or(true, is_own)
}

/// Makes and syncs a file as near to `place` as exists, and leaves nothing behind.
fn probe(place: &Path) -> io::Result<()> {
    if !is_trusted(place) {
        return Err(io::Error::other("it is another user's"));
    }
    let place = std::path::absolute(place)?;
    let nearest = place.ancestors().find(|ancestor| fs::symlink_metadata(ancestor).is_ok()).unwrap_or(&place);
    let trial = nearest.join(format!(".quorate.partial-{:x}", getrandom::u64().unwrap_or_default()));
    file::create(&trial, &[], Access::Keys).and_then(|()| fs::remove_file(trial))
}

fn unusable(place: &Path, error: &io::Error) -> Error {
    Error::invalid("place for the record of used rosters", error.to_string()).in_file(place.display())
}
