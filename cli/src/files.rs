//! Reads that are bounded, and writes that are whole and never replace a file. `-` is a standard stream.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::failure::{Failure, InFile, Result};
use crate::{text, ui};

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
    static STDIN_TAKEN: AtomicBool = AtomicBool::new(false);
    let most = limit as u64 + 1;
    let mut bytes = Vec::new();
    if is_stream(path) {
        if STDIN_TAKEN.swap(true, Ordering::Relaxed) {
            return Err(Failure::usage("standard input can stand for only one file"));
        }
        io::stdin().lock().take(most).read_to_end(&mut bytes)?;
    } else {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            return Err(Failure::usage(format_args!("is a directory, but {what} is a file")));
        }
        // Reserved at once, so that growing leaves no copy of a secret behind.
        bytes.reserve_exact(metadata.len().min(most) as usize + 1);
        file.take(most).read_to_end(&mut bytes)?;
    }
    if bytes.len() > limit {
        let size = if limit >= MIB { format!("{} MiB", limit / MIB) } else { format!("{} KiB", limit / KIB) };
        return Err(Failure::usage(format_args!("is too large: {what} has at most {size}")));
    }
    Ok(bytes)
}

pub fn read_text(path: &Path, what: &str, limit: usize) -> Result<String> {
    Ok(text::decode(&read(path, what, limit)?))
}

/// Who may read a new file.
#[derive(Clone, Copy)]
pub enum Access {
    /// As the umask allows.
    Public,
    /// Its owner alone.
    Private,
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
        if is_stream(path) || path == Path::new("/dev/stdout") {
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

    pub fn write(&self, bytes: &[u8], access: Access) -> Result {
        match self {
            Self::Stdout => ui::print_bytes(bytes),
            Self::Stream(path) => File::options()
                .write(true)
                .open(path)
                .and_then(|mut stream| stream.write_all(bytes))
                .in_file(path),
            Self::File(path) => match create(path, bytes, access) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(exists(path)),
                created => created.in_file(path),
            },
        }
    }
}

/// Writes all of the outputs or, as far as they are files, none.
pub fn write_all(outputs: &[(&Output, &[u8], Access)]) -> Result {
    // A stream cannot be taken back, so streams go last.
    let mut ordered: Vec<_> = outputs.iter().collect();
    ordered.sort_by_key(|(output, ..)| !matches!(output, Output::File(_)));
    let mut created = Vec::new();
    for (output, bytes, access) in ordered {
        if let Err(failure) = output.write(bytes, *access) {
            for path in created {
                let _ = fs::remove_file(path);
            }
            return Err(failure);
        }
        if let Output::File(path) = output {
            created.push(path);
        }
    }
    Ok(())
}

/// Makes a synced file that appears whole or not at all, and fails if the name is taken.
pub fn create(path: &Path, bytes: &[u8], access: Access) -> io::Result<()> {
    let mode = match access {
        Access::Public => 0o666,
        Access::Private => 0o600,
    };
    let mut file = tempfile::Builder::new()
        .prefix(".quorate-")
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(parent(path))?;
    file.as_file_mut().write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist_noclobber(path)?;
    sync_parent(path).inspect_err(|_| drop(fs::remove_file(path)))
}

pub fn sync_parent(path: &Path) -> io::Result<()> {
    File::open(parent(path))?.sync_all()
}

pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn exists(path: &Path) -> Failure {
    Failure::usage("already exists, and quorate never overwrites a file")
        .in_file(path)
        .hint("Choose another name, or move that file away first.")
}
