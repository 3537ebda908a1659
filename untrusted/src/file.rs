//! The one bounded read and the one atomic write, for Quorate's own crates.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use quorate_common::Error;
pub use quorate_common::internal::client::text::{decode, escape, is_unprintable};
use rustix::io::Errno;
use zeroize::Zeroizing;

/// The most bytes in a committee file. With the most members and keys, one has 14 MB.
pub const COMMITTEE_LIMIT: usize = 16 << 20;
/// The most bytes in a file of sealed keys. Each of up to 64 keys takes 32 bytes for each of the member's
/// units of weight, of which it has at most 511.
pub const SEALED_LIMIT: usize = 1 << 20;
/// The most bytes in evidence: the largest input, its labels and a share of the largest batch.
pub const EVIDENCE_LIMIT: usize = quorate_common::limits::FILE;

/// Reads a file or a pipe of at most `limit` bytes. `what` names its kind, as in "a roster".
pub fn read(path: &Path, what: &str, limit: usize) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_dir() {
        return Err(io::Error::new(ErrorKind::InvalidData, format!("is a directory, but {what} is a file")));
    }
    read_from(file, metadata.is_file().then_some(metadata.len()), what, limit)
}

/// As [`read`], for a file that the user did not name. Opening a pipe there would wait for ever.
pub fn read_regular(path: &Path, what: &str, limit: usize) -> io::Result<Vec<u8>> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::new(ErrorKind::InvalidData, format!("is not a regular file, as {what} is")));
    }
    read(path, what, limit)
}

/// As [`read`], from a source that is already open. `len` is its length, if that is known.
pub fn read_from(mut source: impl Read, len: Option<u64>, what: &str, limit: usize) -> io::Result<Vec<u8>> {
    let too_large = || {
        let size =
            if limit >= 1 << 20 { format!("{} MiB", limit >> 20) } else { format!("{} KiB", limit >> 10) };
        io::Error::new(ErrorKind::InvalidData, format!("is too large: {what} has at most {size}"))
    };
    let len = len.unwrap_or(limit.min(64 << 10) as u64);
    if len > limit as u64 {
        return Err(too_large());
    }
    let (mut bytes, mut room) = (Zeroizing::new(Vec::new()), len as usize + 1);
    loop {
        // A vector that grew by itself would leave copies of a secret behind.
        let mut larger = Zeroizing::new(Vec::with_capacity(room));
        larger.extend_from_slice(&bytes);
        bytes = larger;
        source.by_ref().take((room - bytes.len()) as u64).read_to_end(&mut bytes)?;
        match bytes.len() {
            read if read < room => break,
            read if read > limit => return Err(too_large()),
            _ => room = (4 * room).min(limit + 1),
        }
    }
    Ok(std::mem::take(&mut bytes))
}

/// Who may read a new file, and how sure it is to outlast a power cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Anyone whom the umask allows. It is synced as far as the file system lets this user.
    Public,
    /// Its owner alone. It is synced likewise.
    Private,
    /// Its owner alone. It cannot be made again, so the write fails where a sync is refused.
    Keys,
}

/// Makes a file that appears whole or not at all. Fails with `AlreadyExists` if the name is taken.
pub fn create(path: &Path, bytes: &[u8], access: Access) -> io::Result<()> {
    create_through(".quorate.partial-".as_ref(), path, bytes, access)
}

/// As [`create`]. Until it is whole, the file has a name that begins with `prefix`.
pub(crate) fn create_through(prefix: &OsStr, path: &Path, bytes: &[u8], access: Access) -> io::Result<()> {
    let mode = if access == Access::Public { 0o666 } else { 0o600 };
    // Opened here, because the crate's own errors would name the hidden file and not the user's.
    let open = |partial: &Path| File::options().write(true).create_new(true).mode(mode).open(partial);
    let mut file = tempfile::Builder::new().prefix(prefix).make_in(parent(path), open)?;
    let synced = |result: io::Result<()>| match result {
        Err(error) if access != Access::Keys && is_refusal(&error) => Ok(()),
        Err(error) if is_refusal(&error) => Err(io::Error::new(
            error.kind(),
            format!("keys must be synced to disk, and that is refused here: {error}"),
        )),
        result => result,
    };
    file.as_file_mut().write_all(bytes)?;
    synced(file.as_file().sync_all())?;
    file.persist_noclobber(path).map_err(|failed| match failed.error {
        error if is_refusal(&error) => io::Error::new(
            ErrorKind::Unsupported,
            format!("this file system has neither hard links nor a rename that replaces nothing: {error}"),
        ),
        error => error,
    })?;
    synced(sync(parent(path))).inspect_err(|_| drop(fs::remove_file(path)))
}

/// Whether a sync was not allowed or is not offered. Any other failure means that data may be lost.
fn is_refusal(error: &io::Error) -> bool {
    let refusals = [
        Errno::ACCESS,
        Errno::PERM,
        Errno::INVAL,
        Errno::NOSYS,
        Errno::NOTSUP,
        Errno::OPNOTSUPP,
        Errno::NOTTY,
    ];
    Errno::from_io_error(error).is_some_and(|errno| refusals.contains(&errno))
}

/// Makes the names in a directory outlast a power cut.
pub fn sync(directory: &Path) -> io::Result<()> {
    File::open(directory)?.sync_all()
}

/// The directory that holds `path`.
pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Whether users other than its owner have any access to this regular file.
pub fn is_shared(path: &Path) -> bool {
    let shared = |permissions: Permissions| permissions.mode() & 0o077 != 0;
    fs::metadata(path).is_ok_and(|file| file.is_file() && shared(file.permissions()))
}

/// Names the file in an error, and tells the caller's mistakes from the disk's.
pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Error + '_ {
    use ErrorKind::*;
    move |error| {
        let (path, problem) = (path.display().to_string(), error.to_string());
        match error.kind() {
            NotFound => Error::not_found(path),
            InvalidData => Error::invalid("file", format!("it {problem}")).in_file(path),
            PermissionDenied | AlreadyExists | NotADirectory | InvalidFilename | InvalidInput => {
                Error::invalid("path", problem).in_file(path)
            }
            _ => Error::disk(path, problem),
        }
    }
}
