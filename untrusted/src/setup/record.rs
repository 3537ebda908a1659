//! The record on disk of what an identity has taken part in: a file for each event.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use quorate_common::{Error, Result};
use rustix::process::geteuid;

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
            // Someone else may have made it since it was tried.
            require_trusted(place)?;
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

/// Anyone can make a directory of any name in the last resort. There, only this user's own counts.
fn is_trusted(place: &Path) -> bool {
    place.parent() != Some(Path::new(LAST_RESORT)) || is_private_or_absent(place, geteuid().as_raw())
}

fn require_trusted(place: &Path) -> io::Result<()> {
    is_trusted(place).then_some(()).ok_or_else(|| io::Error::other("it is another user's, or open to others"))
}

fn is_private_or_absent(place: &Path, user: u32) -> bool {
    let is_private = |found: fs::Metadata| found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0;
    fs::symlink_metadata(place).map_or(true, is_private)
}

/// Makes and syncs a file as near to `place` as exists, and leaves nothing behind.
fn probe(place: &Path) -> io::Result<()> {
    require_trusted(place)?;
    let place = std::path::absolute(place)?;
    let nearest = place.ancestors().find(|ancestor| fs::symlink_metadata(ancestor).is_ok()).unwrap_or(&place);
    let trial = nearest.join(format!(".quorate.partial-{:x}", getrandom::u64().unwrap_or_default()));
    file::create(&trial, &[], Access::Keys).and_then(|()| fs::remove_file(trial))
}

fn unusable(place: &Path, error: &io::Error) -> Error {
    Error::invalid("place for the record of used rosters", error.to_string()).in_file(place.display())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    const OPERATOR: [u8; 32] = [7; 32];

    #[test]
    fn a_directory_that_another_user_could_have_made_is_not_private() {
        let (root, user) = (tempfile::tempdir().unwrap(), geteuid().as_raw());
        let [own, link, file] = ["own", "link", "file"].map(|name| root.path().join(name));
        DirBuilder::new().mode(0o700).create(&own).unwrap();
        symlink(&own, &link).unwrap();
        file::create(&file, &[], Access::Keys).unwrap();
        assert!(is_private_or_absent(&own, user) && !is_private_or_absent(&own, user + 1));
        assert!(!is_private_or_absent(&link, user) && !is_private_or_absent(&file, user));
        fs::set_permissions(&own, fs::Permissions::from_mode(0o707)).unwrap();
        assert!(!is_private_or_absent(&own, user));
    }

    #[test]
    fn a_shared_directory_in_the_last_resort_is_neither_read_nor_written() {
        let place = tempfile::tempdir_in(LAST_RESORT).unwrap();
        let record = Record { chosen: None, defaults: vec![place.path().into()] };
        let set_mode = |mode| fs::set_permissions(&place, fs::Permissions::from_mode(mode)).unwrap();
        set_mode(0o700);
        assert!(record.add("mark").unwrap().is_none() && record.find("mark").unwrap().is_some());
        set_mode(0o777);
        assert!(record.find("mark").unwrap().is_none() && record.place().is_err());
    }

    #[test]
    fn a_mark_in_a_directory_that_was_chosen_earlier_still_counts() {
        let (root, mut record) = (tempfile::tempdir().unwrap(), Record::default());
        record.choose(&OPERATOR, &root.path().join("first"));
        assert!(record.add("mark").unwrap().is_none());
        record.choose(&OPERATOR, &root.path().join("second"));
        assert!(record.add("mark").unwrap().is_some());
    }
}
