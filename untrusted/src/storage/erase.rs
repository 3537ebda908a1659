//! Erases an epoch's keys, and the copies that interrupted runs left of them.
//!
//! Files are opened first and erased later, through those handles. So whatever a user has been shown in
//! between is what goes, even if a link is repointed or a directory renamed meanwhile.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use quorate_common::internal::math::transcript::Transcript;
use quorate_common::{Committee, Error, Fingerprint, Result};
use rustix::fs::{AtFlags, Mode, OFlags, openat, unlinkat};

use super::location::{Location, entries, name_of, same_file, secured_for};
use super::read::{COMMITTEE_FILE, SEALED_FILE, read_committee, read_sealed};
use super::{RunFile, loose};
use crate::file::{self, at};

/// Erases a member's directory: overwrites and removes the sealed keys, the copies that interrupted
/// runs left beside it and its [run file](RunFile::beside), then removes the committee file. It does not
/// ask whether the epoch has a successor, but refuses while the member holds a loose key.
///
/// Other files stay, and the directory with them. Keys that have another name, as in a backup made of hard
/// links, are removed but not overwritten. A backup, a snapshot or the disk itself may still hold the
/// keys, and any copy revives them.
pub fn erase_member(directory: impl AsRef<Path>) -> Result<()> {
    Erasure::of_member(directory.as_ref())?.erase()
}

/// An open file that is to be erased.
#[derive(Debug)]
pub struct Target {
    path: PathBuf,
    folder: File,
    file: File,
}

impl Target {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let open = || {
            // Writing through a link could destroy a file that is not this member's.
            if !fs::symlink_metadata(path)?.is_file() {
                let problem = "is not a regular file; erase what it stands for by hand";
                return Err(io::Error::new(ErrorKind::InvalidData, problem));
            }
            let folder = File::open(file::parent(path))?;
            Ok(Self { file: open_in(&folder, name_of(path), OFlags::RDONLY)?, folder, path: path.into() })
        };
        open().map_err(at(path))
    }

    /// Where it was found.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Opens whatever has its name now, and fails unless that is still this file.
    fn reopen(&self, access: OFlags) -> io::Result<File> {
        let file = open_in(&self.folder, name_of(&self.path), access)?;
        if !same_file(&file.metadata()?, &self.file.metadata()?) {
            return Err(io::Error::new(
                ErrorKind::InvalidData,
                "was replaced meanwhile, so it is not erased",
            ));
        }
        Ok(file)
    }

    pub(crate) fn erase(&self) -> Result<()> {
        let erase = || {
            let metadata = self.reopen(OFlags::RDONLY)?.metadata()?;
            if metadata.permissions().readonly() && metadata.nlink() == 1 {
                self.file.set_permissions(Permissions::from_mode(0o600))?;
            }
            // Another name is someone's backup, which overwriting would destroy unseen.
            let writable = (metadata.nlink() == 1).then(|| self.reopen(OFlags::WRONLY)).transpose()?;
            if let Some(mut file) = writable {
                io::copy(&mut io::repeat(0).take(metadata.len()), &mut file)?;
                file.sync_all()?;
            }
            self.unlink()
        };
        erase().map_err(at(&self.path))
    }

    fn unlink(&self) -> io::Result<()> {
        unlinkat(&self.folder, name_of(&self.path), AtFlags::empty())?;
        self.folder.sync_all()
    }

    /// Fails unless it is still there and its folder lets this user remove it.
    fn check(&self) -> Result<()> {
        let may_remove =
            || rustix::fs::accessat(&self.folder, ".", rustix::fs::Access::WRITE_OK, AtFlags::empty());
        self.reopen(OFlags::RDONLY).and_then(|_| Ok(may_remove()?)).map_err(at(&self.path))
    }
}

/// All that is to be erased, and all that will stay.
#[derive(Debug, Default)]
pub struct Erasure {
    /// The files that can hold keys.
    secrets: Vec<Target>,
    committee_file: Option<Target>,
    /// Folders to remove if that leaves them empty, innermost first.
    folders: Vec<(PathBuf, File)>,
    left: Vec<PathBuf>,
}

impl Erasure {
    /// A member's directory, and the copies of its keys that runs left.
    pub fn of_member(directory: &Path) -> Result<Self> {
        let location = Location::of(directory).map_err(at(directory))?;
        let (sealed, json) = (location.path.join(SEALED_FILE), location.path.join(COMMITTEE_FILE));
        let keys = Target::open(&sealed)?;
        if let held @ 1.. = loose::ids(&location.path)?.len() {
            let problem =
                format!("it holds {held}, and no handover carries them; export or delete each first");
            return Err(Error::invalid("folder of loose keys", problem)
                .in_file(location.path.join(loose::FOLDER).display()));
        }
        let mut erasure = Self { committee_file: Target::open(&json).ok(), ..Self::default() };
        erasure.add_leftovers(&location, read_committee(&json).ok().as_ref().map(Committee::fingerprint));
        erasure.add_run_file(RunFile::beside(&location.path));
        let added = [loose::FOLDER, loose::PRIMES_FILE].map(|name| location.path.join(name));
        added.into_iter().filter(|path| path.exists()).for_each(|path| erasure.add_tree(path, 1));
        // They go last, so that an erasure that was interrupted can be run again.
        erasure.secrets.push(keys);
        for path in entries(&location.path).map_err(at(directory))? {
            if !erasure.covers(&path) && !erasure.left.contains(&path) {
                erasure.left.push(path);
            }
        }
        erasure.add_folder(&location.path);
        erasure.targets().try_for_each(Target::check)?;
        Ok(erasure)
    }

    /// Only the copies, once `directory` is whole. `source` is the file that its keys came from, which
    /// goes too if a run left it.
    pub fn of_leftovers(directory: &Path, committee: &Committee, source: &Path) -> Result<Self> {
        let location = Location::of(directory).map_err(at(directory))?;
        let mut erasure = Self::default();
        erasure.add_leftovers(&location, Some(committee.fingerprint()));
        if let Ok(source) = fs::canonicalize(source)
            && source.is_file()
            && !erasure.covers(&source)
            && !erasure.left.contains(&source)
        {
            match secured_for(&source) == Some(&format!("{:.8}", committee.fingerprint())) {
                true => erasure.add_file(source),
                false => erasure.left.push(source),
            }
        }
        Ok(erasure)
    }

    fn add_leftovers(&mut self, location: &Location, fingerprint: Option<Fingerprint>) {
        let keys = read_sealed(&location.path.join(SEALED_FILE)).ok();
        // Comparing hashes takes a time that says nothing about the keys.
        let digest = |sealed: &[u8]| Transcript::new("copy of sealed keys").bytes(sealed).digest();
        let is_copy = |path: &Path| {
            let same = |(keys, copy): (&crate::Sealed, crate::Sealed)| digest(keys) == digest(&copy);
            keys.as_ref().zip(read_sealed(path).ok()).is_some_and(same)
        };
        let of_another_committee = |path: &Path| {
            let other = read_committee(&path.join(COMMITTEE_FILE));
            other.is_ok_and(|other| Some(other.fingerprint()) != fingerprint)
        };
        for path in location.neighbours() {
            if let Some(digits) = secured_for(&path) {
                // Keys of another attempt may have been endorsed, and a neighbour's are not ours.
                let named_for_us = path.ends_with(location.named(format_args!("{digits}.sealed")));
                let this_epoch = fingerprint.is_some_and(|own| digits == format!("{own:.8}"));
                if (named_for_us && this_epoch) || is_copy(&path) {
                    self.add_file(path);
                } else if named_for_us {
                    self.left.push(path);
                }
            } else if location.owns_partial(&path) {
                if of_another_committee(&path) { self.left.push(path) } else { self.add_tree(path, 2) }
            } else if ["evidence", "successor-", "succession-"].iter().any(|kind| location.owns(&path, kind))
            {
                self.left.push(path);
            }
        }
    }

    /// With the public log it yields the member's shares. A user's own file may have that name too.
    fn add_run_file(&mut self, path: PathBuf) {
        if fs::symlink_metadata(&path).is_err() {
            return;
        }
        let mut head = Vec::new();
        let is_read =
            Target::open(&path).is_ok_and(|found| found.file.take(4).read_to_end(&mut head).is_ok());
        // Zeros are what an interrupted erasure leaves.
        match is_read && (b"QRrf".starts_with(&head) || head == [0; 4]) {
            true => self.add_file(path),
            false => self.left.push(path),
        }
    }

    fn add_file(&mut self, path: PathBuf) {
        match Target::open(&path).and_then(|target| target.check().map(|()| target)) {
            Ok(target) => self.secrets.push(target),
            Err(_) => self.left.push(path),
        }
    }

    /// Follows no link, and goes no deeper than a run writes.
    fn add_tree(&mut self, path: PathBuf, depth: u8) {
        let is_folder = depth > 0 && fs::symlink_metadata(&path).is_ok_and(|found| found.is_dir());
        match is_folder.then(|| entries(&path)) {
            Some(Ok(paths)) => {
                paths.into_iter().for_each(|inner| self.add_tree(inner, depth - 1));
                self.add_folder(&path);
            }
            _ => self.add_file(path),
        }
    }

    fn add_folder(&mut self, path: &Path) {
        self.folders.extend(File::open(path).map(|folder| (path.into(), folder)));
    }

    fn covers(&self, path: &Path) -> bool {
        self.targets().any(|target| target.path == path)
            || self.folders.iter().any(|(folder, _)| folder == path)
    }

    /// Every file that will go.
    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        self.secrets.iter().chain(&self.committee_file)
    }

    /// The files of keys that have names besides those that will go, and so will not be overwritten.
    pub fn linked_elsewhere(&self) -> impl Iterator<Item = &Target> {
        self.secrets.iter().filter(|target| {
            target.file.metadata().is_ok_and(|own| {
                let is_it =
                    |other: &&Target| other.file.metadata().is_ok_and(|other| same_file(&own, &other));
                own.nlink() > self.secrets.iter().filter(is_it).count() as u64
            })
        })
    }

    /// What is in the directory or belongs with it, and will stay.
    pub fn left(&self) -> &[PathBuf] {
        &self.left
    }

    /// Erases nothing if any of the files has been replaced.
    pub fn erase(&self) -> Result<()> {
        self.targets().try_for_each(Target::check)?;
        self.secrets.iter().try_for_each(Target::erase)?;
        if let Some(target) = &self.committee_file {
            target.unlink().map_err(at(&target.path))?;
        }
        for (path, folder) in &self.folders {
            if matches!((folder.metadata(), fs::symlink_metadata(path)), (Ok(shown), Ok(now)) if same_file(&shown, &now))
            {
                // This fails if it holds something else or is a mount point, and then it should stay.
                let _ = fs::remove_dir(path);
            }
        }
        Ok(())
    }
}

fn open_in(folder: &File, name: &OsStr, access: OFlags) -> io::Result<File> {
    let flags = access | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(openat(folder, name, flags, Mode::empty())?.into())
}
