//! Writes the directory of a new epoch.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use quorate_common::setup::Roster;
use quorate_common::{Committee, Fingerprint, Result};
use tempfile::TempDir;

use super::claim::Claim;
use super::erase::Target;
use super::location::{Location, entries, secured_for};
use super::read::{COMMITTEE_FILE, SEALED_FILE, read_committee};
use super::room::{self, Sizes};
use crate::file::{self, Access, at};

/// A file's path inside the directory, and its bytes.
type Entry<'a> = (PathBuf, &'a [u8]);

/// A place for a new epoch. Take it before set-up starts, so that a wrong path costs no attempt.
///
/// A directory that does not exist is built beside its place and renamed into it. One that exists, such
/// as a mounted volume, is filled where it is, with the keys last, and keeps its owner and mode.
/// Dropping this leaves all as it was, but for what [`secure`](Self::secure) wrote.
///
/// ```
/// # let votes = quorate::KeySpec::new("votes", quorate::Scheme::SplitSignature, quorate::Quorum::new(1)?);
/// # let (made, root) = (quorate::setup::local(1, 0, &[votes], &Backend::software())?, tempfile::tempdir()?);
/// # let (committee, sealed, path) = (&made.committee, &made.members[0].sealed, root.path().join("epoch-1"));
/// use quorate::{Backend, Member, storage::NewDirectory};
///
/// let mut place = NewDirectory::new(&path)?;
/// // When set-up asks for its keys to be stored:
/// place.secure(committee.fingerprint(), sealed)?;
/// // When set-up is done:
/// place.write_member(committee, sealed)?;
///
/// Member::open(&path, &Backend::software())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct NewDirectory {
    location: Location,
    exists: bool,
    /// Whether an interrupted run has already put the committee file there.
    has_committee: bool,
    /// The folder that [`Self::secure`] writes to.
    folder: PathBuf,
    secured: Option<PathBuf>,
    room_to_secure: Option<File>,
    room_to_publish: Vec<File>,
    _claim: Claim,
}

impl NewDirectory {
    /// Checks that `path` is absent or an empty directory, claims it against other runs, and tries
    /// each step that storing will take. Creates its parents.
    pub fn new(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::claim(path, None).map_err(at(path))
    }

    /// As [`Self::new`], but the directory may hold this committee's file already.
    #[doc(hidden)]
    pub fn resume(path: &Path, committee: &Committee) -> Result<Self> {
        Self::claim(path, Some(committee)).map_err(at(path))
    }

    fn claim(path: &Path, resumed: Option<&Committee>) -> io::Result<Self> {
        let exists = match fs::symlink_metadata(path) {
            Ok(_) if !path.is_dir() => return Err(occupied()),
            Ok(_) => true,
            Err(error) if error.kind() == ErrorKind::NotFound && path.file_name().is_some() => false,
            Err(error) => return Err(error),
        };
        let location = match exists {
            true => Location::of(path)?,
            false => Location::new(std::path::absolute(path)?.components().collect()),
        };
        let claim = if exists { Claim::existing(&location)? } else { Claim::absent(&location)? };
        let has_committee = resumed.is_some_and(|committee| {
            read_committee(&location.path.join(COMMITTEE_FILE)).is_ok_and(|there| there == *committee)
        });
        let mut place = Self {
            folder: location.parent().into(),
            location,
            exists,
            has_committee,
            secured: None,
            room_to_secure: None,
            room_to_publish: Vec::new(),
            _claim: claim,
        };
        place.check_empty()?;
        if exists {
            place.try_file(&place.location.path)?;
            place.folder = place.location.store(|folder| place.try_file(folder).map(|()| folder.into()))?;
        } else {
            place.try_file(&place.folder)?;
            place.try_directory()?;
        }
        Ok(place)
    }

    /// A fresh volume has `lost+found`, and an earlier run may have had to leave its files inside.
    fn check_empty(&self) -> io::Result<()> {
        let may_stay = |path: &PathBuf| {
            path.ends_with("lost+found")
                || secured_for(path).is_some()
                || self.location.owns_partial(path)
                || (self.has_committee && path.ends_with(COMMITTEE_FILE))
        };
        match entries(&self.location.path) {
            Ok(paths) if !paths.iter().all(may_stay) => Err(occupied()),
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            _ => Ok(()),
        }
    }

    fn try_file(&self, folder: &Path) -> io::Result<()> {
        // No name that storing needs is longer.
        let mut name = self.location.partial_prefix();
        name.push(format!("{:08x}", getrandom::u32().map_err(|error| io::Error::other(error.to_string()))?));
        let trial = folder.join(name);
        self.create(&trial, b"trial")?;
        fs::remove_file(trial)
    }

    fn try_directory(&self) -> io::Result<()> {
        let (staged, renamed) = (self.stage()?, self.stage()?);
        self.try_file(staged.path())?;
        fs::remove_dir(renamed.path())?;
        fs::rename(staged.path(), renamed.path())
    }

    /// Holds room on the disk for all that a member of `roster` will store, until it stores it.
    /// So a full disk is found before anything is signed.
    pub fn reserve(&mut self, roster: &Roster) -> Result<()> {
        let Sizes { committee, sealed } = Sizes::of(&roster.voters(), roster.keys());
        let hold = |len| room::hold(&self.folder, len).map_err(at(&self.location.path));
        self.room_to_secure = Some(hold(sealed)?);
        // The last is for the directory itself.
        self.room_to_publish = vec![hold(sealed)?, hold(committee)?, hold(1)?];
        Ok(())
    }

    /// Syncs sealed keys to a file beside the directory, and returns that file's path.
    ///
    /// A member does this before it signs the committee file. If it then crashes, this file and any
    /// other member's committee file make up its directory. Writing the directory erases the file.
    pub fn secure(&mut self, fingerprint: Fingerprint, sealed: &[u8]) -> Result<&Path> {
        let path = self.folder.join(self.location.secured_name(fingerprint));
        self.room_to_secure = None;
        self.create(&path, sealed).map_err(at(&path))?;
        Ok(self.secured.insert(path))
    }

    /// Writes one member's directory. Only an enclave can tell whether `sealed` belongs to `committee`:
    /// if in doubt, [open](crate::Member::from_sealed) them first.
    pub fn write_member(self, committee: &Committee, sealed: &[u8]) -> Result<()> {
        let json = committee.to_json();
        let files = [(COMMITTEE_FILE.into(), json.as_bytes()), (SEALED_FILE.into(), sealed)];
        let written = usize::from(self.has_committee);
        self.publish(files.into_iter().skip(written).collect())
    }

    pub(crate) fn publish(mut self, files: Vec<Entry<'_>>) -> Result<()> {
        self.room_to_secure = None;
        self.room_to_publish.clear();
        let path = &self.location.path;
        let written = match self.exists {
            true => self.check_empty().and_then(|()| self.fill(path, &files)),
            false => self.fill_and_rename(&files),
        };
        written.map_err(at(path))?;
        if let Some(secured) = &self.secured
            && let Err(error) = Target::open(secured).and_then(|copy| copy.erase())
        {
            tracing::warn!(%error, "a second copy of the sealed keys remains");
        }
        Ok(())
    }

    fn fill_and_rename(&self, files: &[Entry<'_>]) -> io::Result<()> {
        let mut staged = self.stage()?;
        self.fill(staged.path(), files)?;
        fs::rename(staged.path(), &self.location.path).map_err(|error| match error.kind() {
            ErrorKind::DirectoryNotEmpty | ErrorKind::AlreadyExists | ErrorKind::NotADirectory => occupied(),
            _ => error,
        })?;
        staged.disable_cleanup(true);
        // A failure must leave no directory, so it goes back to its hidden name and is removed.
        file::sync(self.location.parent()).inspect_err(|_| {
            staged.disable_cleanup(false);
            let _ = fs::rename(&self.location.path, staged.path());
        })
    }

    /// Writes all of the files, in order, or none.
    fn fill(&self, root: &Path, files: &[Entry<'_>]) -> io::Result<()> {
        let mut made = Vec::new();
        let filled = files.iter().try_for_each(|(name, bytes)| {
            let path = root.join(name);
            let folder = file::parent(&path);
            if !folder.exists() {
                DirBuilder::new().mode(0o700).create(folder)?;
                made.push(folder.to_owned());
                file::sync(root)?;
            }
            self.create(&path, bytes)?;
            made.push(path);
            Ok(())
        });
        filled.inspect_err(|_| {
            made.iter().rev().for_each(|path| drop(fs::remove_file(path).or_else(|_| fs::remove_dir(path))));
        })
    }

    fn create(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        file::create_through(&self.location.partial_prefix(), path, bytes, Access::Keys)
    }

    fn stage(&self) -> io::Result<TempDir> {
        let (prefix, private) = (self.location.partial_prefix(), Permissions::from_mode(0o700));
        tempfile::Builder::new().prefix(&prefix).permissions(private).tempdir_in(self.location.parent())
    }
}

/// The files of sealed keys that runs into `directory` have [secured](NewDirectory::secure) and left.
pub fn secured_files(directory: &Path) -> Vec<PathBuf> {
    let location =
        Location::of(directory).unwrap_or_else(|_| Location::new(directory.components().collect()));
    let is_ours = |path: &PathBuf| {
        secured_for(path).is_some_and(|digits| {
            file::parent(path) == location.path
                || path.ends_with(location.named(format_args!("{digits}.sealed")))
        })
    };
    location.neighbours().filter(is_ours).collect()
}

fn occupied() -> io::Error {
    let message =
        "it already exists and is not an empty directory; nothing is ever overwritten, so name a new one";
    io::Error::new(ErrorKind::AlreadyExists, message)
}
