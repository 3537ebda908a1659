//! The file in which a member keeps a run over a log.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use quorate_common::{Result, limits};

use super::file::{at, parent, read_from, sync};
use crate::Sealed;

/// The run file of a [`log::Run`](crate::setup::log::Run), locked against other processes. It has mode 0600.
///
/// Name it with [`RunFile::beside`], so that retiring that epoch erases it too. Never back it up.
#[derive(Debug)]
pub struct RunFile {
    path: PathBuf,
    file: File,
}

impl RunFile {
    /// The place for the run file of the epoch that is to be stored in `directory`.
    pub fn beside(directory: impl AsRef<Path>) -> PathBuf {
        directory.as_ref().components().as_path().with_added_extension("run")
    }

    /// Opens the file, or creates it empty. Gives its content too, from which the run starts or resumes.
    pub fn open(path: impl AsRef<Path>) -> Result<(Self, Sealed)> {
        let path = path.as_ref();
        let open = || {
            let file =
                File::options().read(true).write(true).create(true).truncate(false).mode(0o600).open(path)?;
            file.try_lock()
                .map_err(|_| io::Error::new(ErrorKind::AlreadyExists, "another process has this run open"))?;
            sync(parent(path))?;
            let mut content = read_from(&file, Some(file.metadata()?.len()), "a run file", 2 * limits::FILE)?;
            // A crash in the middle of `erase` leaves zeros, which stand for no file at all.
            if content.iter().all(|&byte| byte == 0) {
                content.clear();
            }
            Ok((Self { path: path.into(), file }, content.into()))
        };
        open().map_err(at(path))
    }

    /// Carries out an [`Output::Save`](crate::setup::log::Output::Save).
    pub fn save(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        let saved = self.file.set_len(offset).and_then(|()| self.file.write_all_at(bytes, offset));
        saved.and_then(|()| self.file.sync_all()).map_err(at(&self.path))
    }

    /// Overwrites and removes the file. Do this once the keys are stored, or the run is abandoned.
    pub fn erase(self) -> Result<()> {
        let erase = || {
            self.file.write_all_at(&vec![0; self.file.metadata()?.len() as usize], 0)?;
            self.file.sync_all()?;
            std::fs::remove_file(&self.path)?;
            sync(parent(&self.path))
        };
        erase().map_err(at(&self.path))
    }
}
