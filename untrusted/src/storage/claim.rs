//! Keeps two runs from writing to one directory.
//!
//! The claim is a lock, which the system drops however the process ends. So a crash blocks no later run.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;

use super::location::{Location, same_file};
use crate::file;

/// Dropping it removes what it made.
#[derive(Debug, Default)]
pub(super) struct Claim {
    locked: Option<File>,
    lock_file: Option<PathBuf>,
    /// The parents that did not exist, innermost first.
    parents: Vec<PathBuf>,
}

impl Claim {
    /// Locks a directory that exists, and so needs no right to write beside it.
    pub fn existing(location: &Location) -> io::Result<Self> {
        // A run that began before the directory was made holds the file instead.
        if let Ok(file) = open_lock_file(&location.lock_file(), false) {
            lock(&file)?;
        }
        let directory = File::open(&location.path)?;
        lock(&directory)?;
        Ok(Self { locked: Some(directory), lock_file: None, parents: Vec::new() })
    }

    /// Makes the parents of a directory that does not exist, and locks an empty file in its stead.
    pub fn absent(location: &Location) -> io::Result<Self> {
        let (mut claim, path) = (Self::default(), location.lock_file());
        // Another run that ends removes its file and its empty parents, perhaps between two of these steps.
        let mut outcome = Ok(());
        for _ in 0..8 {
            outcome = claim.create_parents(location.parent()).and_then(|()| claim.lock_file(&path));
            if !outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
                break;
            }
        }
        outcome.map(|()| claim).map_err(|error| match error.kind() {
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => io::Error::new(
                error.kind(),
                format!("it cannot be made: {error}. An empty directory that this user can write will do"),
            ),
            _ => error,
        })
    }

    /// A new directory survives a power cut only once its own parent is synced.
    fn create_parents(&mut self, innermost: &Path) -> io::Result<()> {
        self.parents.extend(innermost.ancestors().take_while(|path| !path.exists()).map(PathBuf::from));
        fs::create_dir_all(innermost)?;
        self.parents.iter().try_for_each(|made| file::sync(file::parent(made)))
    }

    fn lock_file(&mut self, path: &Path) -> io::Result<()> {
        let file = open_lock_file(path, true)?;
        lock(&file)?;
        if !same_file(&file.metadata()?, &fs::symlink_metadata(path)?) {
            return Err(ErrorKind::NotFound.into());
        }
        (self.locked, self.lock_file) = (Some(file), Some(path.into()));
        Ok(())
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _ = self.lock_file.as_ref().map(fs::remove_file);
        // Closing would not do while a forked child still has a copy of the handle.
        let _ = self.locked.as_ref().map(File::unlock);
        // This fails for each that now holds something, which should stay.
        self.parents.iter().for_each(|parent| drop(fs::remove_dir(parent)));
    }
}

fn open_lock_file(path: &Path, create: bool) -> io::Result<File> {
    let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed();
    File::options().write(true).create(create).truncate(false).mode(0o600).custom_flags(flags).open(path)
}

fn lock(file: &File) -> io::Result<()> {
    match file.try_lock() {
        Ok(()) => Ok(()),
        Err(TryLockError::WouldBlock) => Err(io::Error::new(
            ErrorKind::AlreadyExists,
            "another run is about to write its keys there; give each member a directory of its own",
        )),
        // Storing needs no lock, and replaces nothing without one.
        Err(TryLockError::Error(error)) => {
            tracing::warn!(%error, "this file system has no locks, so a second run would be noticed late");
            Ok(())
        }
    }
}
