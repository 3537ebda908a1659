//! The files that arguments name. `-` is a standard stream, and no file is ever replaced.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use quorate::storage::file;
pub use quorate::storage::file::{Access, create, parent};
use zeroize::Zeroizing;

use crate::failure::{Failure, InFile, Result};
use crate::{ending, ui};

pub const KIB: usize = 1 << 10;
pub const MIB: usize = 1 << 20;

pub fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Reads a file of at most `limit` bytes. `what` names its kind, as in "a roster".
pub fn read(path: &Path, what: &str, limit: usize) -> Result<Vec<u8>> {
    read_unnamed(path, what, limit).in_file(path)
}

/// As [`read`], for a caller that names the file itself.
pub fn read_unnamed(path: &Path, what: &str, limit: usize) -> Result<Vec<u8>> {
    match is_stream(path) {
        true => Ok(file::read_from(stdin()?, None, what, limit)?),
        false => Ok(file::read(path, what, limit)?),
    }
}

/// How many bytes [`read_by_head`] shows first.
pub const HEAD: usize = 256;

/// As [`read_unnamed`], where only the file's first bytes tell its kind and its limit.
pub fn read_by_head(path: &Path, kind: impl FnOnce(&[u8]) -> (&'static str, usize)) -> Result<Vec<u8>> {
    let (mut source, len): (Box<dyn Read>, _) = match is_stream(path) {
        true => (Box::new(stdin()?), None),
        false => (Box::new(File::open(path)?), Some(fs::metadata(path)?).filter(Metadata::is_file)),
    };
    let mut head = Zeroizing::new(Vec::with_capacity(HEAD + 1));
    source.by_ref().take(HEAD as u64).read_to_end(&mut head)?;
    let (what, limit) = kind(&head);
    Ok(file::read_from(head.as_slice().chain(source), len.map(|file| file.len()), what, limit)?)
}

fn stdin() -> Result<impl Read> {
    static TAKEN: AtomicBool = AtomicBool::new(false);
    match TAKEN.swap(true, Ordering::Relaxed) {
        true => Err(Failure::usage("standard input can stand for only one file")),
        false => Ok(io::stdin().lock()),
    }
}

/// Warns if others than its owner can get at a file that holds a secret in the clear.
pub fn warn_if_shared(path: &Path) {
    if !is_stream(path) && file::is_shared(path) {
        ui::warn(format_args!(
            "other users can read {}; run `chmod 600 {}`",
            path.display(),
            ui::shell(path)
        ));
    }
}

/// A place for a result, checked before the work starts.
pub enum Output {
    Stdout,
    /// A pipe or a device such as `/dev/null`, where nothing can be lost.
    Stream(PathBuf),
    File(PathBuf),
}

impl Output {
    pub fn new(path: &Path) -> Result<Self> {
        if is_stream(path) {
            return Ok(Self::Stdout);
        }
        if fs::metadata(path).is_ok_and(|m| m.file_type().is_char_device() || m.file_type().is_fifo()) {
            return Ok(Self::Stream(path.into()));
        }
        match fs::symlink_metadata(path) {
            Ok(_) => Err(exists(path)),
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error).in_file(path),
            Err(_) if !parent(path).is_dir() => Err(Failure::usage("its directory does not exist")
                .in_file(path)
                .hint(format_args!("Create {} first.", parent(path).display()))),
            Err(_) => Ok(Self::File(path.into())),
        }
    }

    /// A file is removed again if the command goes on to fail.
    pub fn write(&self, bytes: &[u8], access: Access) -> Result {
        match self {
            Self::Stdout => ui::print_bytes(bytes),
            Self::Stream(path) => File::options()
                .write(true)
                .open(path)
                .and_then(|stream| ui::write_stream(stream, bytes))
                .in_file(path),
            Self::File(path) => match ending::provisionally(path, || create(path, bytes, access)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(exists(path)),
                created => created.in_file(path),
            },
        }
    }
}

fn exists(path: &Path) -> Failure {
    Failure::usage("already exists, and quorate never overwrites a file")
        .in_file(path)
        .hint("Choose another name, or move that file away first. For standard output, the name is -.")
}
