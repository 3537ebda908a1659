//! Where a member's directory is, and the names of the files that belong with it.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use quorate_common::{Fingerprint, Result};

use crate::file;

/// A directory's absolute path. Links are followed once, so repointing one later changes nothing.
#[derive(Clone, Debug)]
pub(crate) struct Location {
    pub path: PathBuf,
    name: OsString,
}

impl Location {
    /// Of a directory that exists.
    pub fn of(directory: &Path) -> io::Result<Self> {
        Ok(Self::new(fs::canonicalize(directory)?))
    }

    pub fn new(path: PathBuf) -> Self {
        Self { name: name_of(&path).into(), path }
    }

    pub fn parent(&self) -> &Path {
        file::parent(&self.path)
    }

    /// The folders that can hold its other files, the better one first. What lies beside a mount
    /// point is on another volume, which in a container does not outlast the process.
    pub fn folders(&self) -> [&Path; 2] {
        if self.is_mount_point() { [&self.path, self.parent()] } else { [self.parent(), &self.path] }
    }

    /// All that those folders hold. One that this user cannot list has nothing of this user's runs.
    pub fn neighbours(&self) -> impl Iterator<Item = PathBuf> {
        self.folders().into_iter().flat_map(|folder| entries(folder).unwrap_or_default())
    }

    /// Runs `write` on the better folder, and on the other if this user cannot write there.
    pub fn store<T>(&self, write: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
        let [better, other] = self.folders();
        write(better).or_else(|error| match error.kind() {
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => write(other).or(Err(error)),
            _ => Err(error),
        })
    }

    /// As [`Self::store`], but gives `write` the path of `DIR.suffix`. An error names it in the better folder.
    pub fn store_named<T>(&self, suffix: &str, write: impl Fn(&Path) -> io::Result<T>) -> Result<T> {
        let (name, [better, _]) = (self.named(suffix), self.folders());
        self.store(|folder| write(&folder.join(&name))).map_err(file::at(&better.join(&name)))
    }

    fn is_mount_point(&self) -> bool {
        // A bind mount can have its parent's device.
        #[cfg(target_os = "linux")]
        {
            use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, statx};
            let found = statx(CWD, &self.path, AtFlags::empty(), StatxFlags::empty());
            if found.is_ok_and(|found| found.stx_attributes.contains(StatxAttributes::MOUNT_ROOT)) {
                return true;
            }
        }
        matches!((self.path.metadata(), self.parent().metadata()), (Ok(own), Ok(above)) if own.dev() != above.dev())
    }

    /// `DIR.suffix`
    pub fn named(&self, suffix: impl Display) -> OsString {
        let mut name = self.name.clone();
        name.push(format!(".{suffix}"));
        name
    }

    fn hidden(&self, suffix: &str) -> OsString {
        let mut name = OsString::from(".");
        name.push(self.named(suffix));
        name
    }

    pub fn secured_name(&self, fingerprint: Fingerprint) -> OsString {
        self.named(format_args!("{fingerprint:.8}.sealed"))
    }

    /// How the name of each unfinished file or directory begins.
    pub fn partial_prefix(&self) -> OsString {
        self.hidden("partial-")
    }

    pub fn lock_file(&self) -> PathBuf {
        self.parent().join(self.hidden("partial-lock"))
    }

    /// Whether `path` is something unfinished that was meant for this directory. One that is inside
    /// it may have been written while the directory was mounted under another name.
    pub fn owns_partial(&self, path: &Path) -> bool {
        let name = name_of(path).as_bytes();
        name.starts_with(self.partial_prefix().as_bytes())
            || (file::parent(path) == self.path
                && name.starts_with(b".")
                && String::from_utf8_lossy(name).contains(".partial-"))
    }

    /// Whether the name of `path` begins with `DIR.suffix`.
    pub fn owns(&self, path: &Path, suffix: &str) -> bool {
        name_of(path).as_bytes().starts_with(self.named(suffix).as_bytes())
    }
}

/// The digits in a name of the form `DIR.FINGERPRINT.sealed`.
pub(super) fn secured_for(path: &Path) -> Option<&str> {
    let digits = Path::new(path.file_stem()?).extension()?.to_str()?;
    let fits = path.extension()? == "sealed" && digits.len() == 8;
    (fits && digits.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some(digits)
}

pub(super) fn name_of(path: &Path) -> &OsStr {
    path.file_name().unwrap_or_default()
}

/// What a folder holds, in order.
pub(super) fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

pub(super) fn same_file(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}
