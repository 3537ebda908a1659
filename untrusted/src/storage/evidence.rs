//! The evidence that a member has verified, kept with its directory.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use quorate_common::{Committee, Error, Evidence, MemberId, Result};

pub(crate) use super::location::Location;
use super::location::entries;
use crate::file::{self, Access, at};

const EXTENSION: &str = "evidence";

/// What is on disk.
#[derive(Default)]
pub(crate) struct Stored {
    /// Each convicted member, and a file that convicts it.
    pub convicted: BTreeMap<MemberId, PathBuf>,
    /// Why each other file about this committee proves nothing.
    pub damaged: Vec<Error>,
}

/// Verifies every file again, so that no one can exclude a member by writing one.
pub(crate) fn read(location: &Location, committee: &Committee) -> Stored {
    let mut stored = Stored::default();
    for folder in location.folders().map(|folder| folder.join(location.named(EXTENSION))) {
        let paths = entries(&folder).unwrap_or_else(|error| {
            stored.damaged.extend(folder.is_dir().then(|| at(&folder)(error)));
            Vec::new()
        });
        for path in paths.into_iter().filter(|path| path.extension().is_some_and(|end| end == EXTENSION)) {
            match convicts(&path, committee) {
                Ok(member) => stored.convicted.extend(member.map(|member| (member, path))),
                Err(error) => stored.damaged.push(error),
            }
        }
    }
    stored
}

/// `None` for evidence about another committee, whose directory once had the same name.
fn convicts(path: &Path, committee: &Committee) -> Result<Option<MemberId>> {
    let bytes = file::read_regular(path, "evidence", file::EVIDENCE_LIMIT).map_err(at(path))?;
    let verify = |evidence: Evidence| {
        (evidence.share().fingerprint() == committee.fingerprint())
            .then(|| evidence.verify(committee))
            .transpose()
    };
    Evidence::from_bytes(&bytes).and_then(verify).map_err(|cause| cause.in_file(path.display()))
}

pub(crate) fn write(location: &Location, evidence: &Evidence) -> Result<PathBuf> {
    let share = evidence.share();
    let stem = format!("member-{}-{:.8}", share.member(), share.fingerprint());
    location.store_named(EXTENSION, |folder| keep_evidence(folder, &stem, evidence))
}

/// Writes evidence into `folder` under the first free name that begins with `stem`, or finds it there.
pub fn keep_evidence(folder: &Path, stem: &str, evidence: &Evidence) -> io::Result<PathBuf> {
    let bytes = evidence.to_bytes();
    if !folder.is_dir() {
        fs::create_dir_all(folder)?;
        // As for the file itself, a sync that is refused is no reason to lose it.
        let _ = file::sync(file::parent(folder));
    }
    for copy in 1..=u16::MAX {
        let number = if copy == 1 { String::new() } else { format!(".{copy}") };
        let path = folder.join(format!("{stem}{number}.{EXTENSION}"));
        if fs::symlink_metadata(&path).is_err() {
            match file::create(&path, &bytes, Access::Public) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                created => return created.map(|()| path),
            }
        }
        if file::read_regular(&path, "evidence", bytes.len()).is_ok_and(|there| there == bytes) {
            return Ok(path);
        }
    }
    Err(io::Error::new(ErrorKind::InvalidData, "holds too much evidence against one member"))
}
