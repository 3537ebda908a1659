//! Members' directories on disk.
//!
//! A directory holds one epoch: the public [`COMMITTEE_FILE`] and the member's [`SEALED_FILE`]. It is
//! built beside its place, synced, and renamed into it, so it appears whole or not at all. The rename
//! cannot replace a directory that holds anything. Files have mode 0600, and directories 0700.
//!
//! Every error names its file. [`Error::NotFound`] means that it is missing, [`Error::File`] that the
//! path or the content is wrong, and [`Error::Disk`] that the disk failed.

use std::ffi::OsString;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use quorate_common::{Committee, Error, Fingerprint, Result, limits};
use tempfile::TempDir;

use crate::Sealed;
use crate::setup::Local;

/// The name of the committee file in a member's directory.
pub const COMMITTEE_FILE: &str = "committee.json";
/// The name of the sealed keys in a member's directory.
pub const SEALED_FILE: &str = "keys.sealed";

/// A place for a new epoch. Take it before set-up starts, so that a wrong path costs no attempt.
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
    parent: PathBuf,
    name: OsString,
    secured: Option<PathBuf>,
}

impl NewDirectory {
    /// Checks that `path` is absent or an empty directory, and can be written. Creates its parents.
    pub fn new(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::probe(path).map_err(at(path))
    }

    fn probe(path: &Path) -> io::Result<Self> {
        let unfit = |why| {
            io::Error::new(ErrorKind::InvalidInput, format!("it {why}; name a new directory inside it"))
        };
        let exists = match fs::symlink_metadata(path) {
            Ok(_) if !path.is_dir() || fs::read_dir(path)?.next().is_some() => return Err(occupied()),
            Ok(_) => true,
            Err(error) if error.kind() == ErrorKind::NotFound => false,
            Err(error) => return Err(error),
        };
        let path = if exists { fs::canonicalize(path)? } else { std::path::absolute(path)? };
        if std::env::current_dir().is_ok_and(|current| current == path) {
            return Err(unfit("is the current directory"));
        }
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(unfit("is not the name of a new directory"));
        };
        create_parents(parent)?;
        let place = Self { parent: parent.into(), name: name.into(), secured: None };
        let trial = place.stage()?;
        if exists {
            fs::rename(trial.path(), &path).map_err(|error| match error.kind() {
                ErrorKind::ResourceBusy | ErrorKind::CrossesDevices => unfit("is a mount point"),
                _ => error,
            })?;
        }
        Ok(place)
    }

    /// Syncs sealed keys to a file beside the directory, and returns that file's path.
    ///
    /// A member does this before it signs the committee file. If it then crashes, this file and any
    /// other member's committee file make up its directory. Writing the directory erases the file.
    pub fn secure(&mut self, fingerprint: Fingerprint, sealed: &[u8]) -> Result<&Path> {
        let mut name = self.name.clone();
        name.push(format!(".{fingerprint:.8}.sealed"));
        let path = self.parent.join(name);
        let write = || {
            let mut file =
                tempfile::Builder::new().prefix(&self.partial_prefix()).tempfile_in(&self.parent)?;
            file.as_file_mut().write_all(sealed)?;
            file.as_file().sync_all()?;
            file.persist_noclobber(&path)?;
            sync(&self.parent)
        };
        write().map_err(at(&path))?;
        Ok(self.secured.insert(path))
    }

    /// Writes one member's directory. Only an enclave can tell whether `sealed` belongs to `committee`:
    /// if in doubt, [open](crate::Member::from_sealed) them first.
    pub fn write_member(self, committee: &Committee, sealed: &[u8]) -> Result<()> {
        self.publish(|directory| fill(directory, &committee.to_json(), sealed))
    }

    /// Writes a committee that was made in one process: its file, and beside that each member's
    /// directory, named by its id.
    pub fn write_local(self, local: &Local) -> Result<()> {
        let json = local.committee.to_json();
        self.publish(|root| {
            for member in &local.members {
                let directory = root.join(member.id.to_string());
                DirBuilder::new().mode(0o700).create(&directory)?;
                fill(&directory, &json, &member.sealed)?;
            }
            create(&root.join(COMMITTEE_FILE), json.as_bytes())?;
            sync(root)
        })
    }

    fn publish(self, fill: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
        let path = self.parent.join(&self.name);
        let write = || {
            let mut staged = self.stage()?;
            fill(staged.path())?;
            fs::rename(staged.path(), &path).map_err(|error| match error.kind() {
                ErrorKind::DirectoryNotEmpty | ErrorKind::AlreadyExists | ErrorKind::NotADirectory => {
                    occupied()
                }
                _ => error,
            })?;
            staged.disable_cleanup(true);
            sync(&self.parent)
        };
        write().map_err(at(&path))?;
        if let Some(secured) = &self.secured
            && let Err(error) = erase_file(secured)
        {
            tracing::warn!(%error, "a second copy of the sealed keys remains");
        }
        Ok(())
    }

    fn stage(&self) -> io::Result<TempDir> {
        let private = Permissions::from_mode(0o700);
        tempfile::Builder::new().prefix(&self.partial_prefix()).permissions(private).tempdir_in(&self.parent)
    }

    fn partial_prefix(&self) -> String {
        format!(".{}.partial-", self.name.display())
    }
}

/// Reads a member's directory: its committee, and its keys, still sealed.
pub fn read_member(directory: impl AsRef<Path>) -> Result<(Committee, Sealed)> {
    let (json, sealed) = (directory.as_ref().join(COMMITTEE_FILE), directory.as_ref().join(SEALED_FILE));
    let committee = Committee::from_json(&read(&json)?).map_err(|cause| cause.in_file(json.display()))?;
    Ok((committee, read(&sealed)?.into()))
}

/// Erases a member's directory: overwrites and removes the sealed keys, then removes the committee file.
///
/// Other files stay, and the directory with them. A backup, a snapshot or the disk itself may still
/// hold the keys, and any copy revives them.
pub fn erase_member(directory: impl AsRef<Path>) -> Result<()> {
    let directory = &fs::canonicalize(&directory).map_err(at(directory.as_ref()))?;
    erase_file(&directory.join(SEALED_FILE))?;
    let rest = fs::remove_file(directory.join(COMMITTEE_FILE));
    rest.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
        .map_err(at(directory))?;
    // This fails if the directory holds something else or is a mount point, and then it should stay.
    let _ = fs::remove_dir(directory);
    Ok(())
}

fn erase_file(path: &Path) -> Result<()> {
    let erase = || {
        // Writing through a link could destroy a file that is not this member's.
        if !fs::symlink_metadata(path)?.is_file() {
            return Err(io::Error::new(
                ErrorKind::InvalidInput,
                "it is not a regular file; erase what it stands for by hand",
            ));
        }
        fs::set_permissions(path, Permissions::from_mode(0o600))?;
        let mut file = File::options().write(true).open(path)?;
        io::copy(&mut io::repeat(0).take(file.metadata()?.len()), &mut file)?;
        file.sync_all()?;
        fs::remove_file(path)?;
        path.parent().map_or(Ok(()), sync)
    };
    erase().map_err(at(path))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        // Opening a pipe would wait for ever.
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() || metadata.len() > limits::FILE as u64 {
            return Err(io::Error::new(ErrorKind::InvalidInput, "it is too large, or is not a regular file"));
        }
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        File::open(path)?.take(metadata.len()).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    read().map_err(at(path))
}

fn fill(directory: &Path, committee: &str, sealed: &[u8]) -> io::Result<()> {
    create(&directory.join(SEALED_FILE), sealed)?;
    create(&directory.join(COMMITTEE_FILE), committee.as_bytes())?;
    sync(directory)
}

fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
    file.write_all(bytes)?;
    file.sync_all()
}

/// A new directory survives a power cut only once its own parent is synced.
fn create_parents(directory: &Path) -> io::Result<()> {
    let missing: Vec<&Path> = directory.ancestors().take_while(|ancestor| !ancestor.exists()).collect();
    fs::create_dir_all(directory)?;
    missing.into_iter().filter_map(Path::parent).try_for_each(sync)
}

fn sync(directory: &Path) -> io::Result<()> {
    File::open(directory)?.sync_all()
}

fn occupied() -> io::Error {
    let message =
        "it already exists and is not an empty directory; nothing is ever overwritten, so name a new one";
    io::Error::new(ErrorKind::AlreadyExists, message)
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> Error + '_ {
    use ErrorKind::*;
    move |error| {
        let (path, problem) = (path.display().to_string(), error.to_string());
        match error.kind() {
            NotFound => Error::not_found(path),
            PermissionDenied | AlreadyExists | NotADirectory | InvalidFilename | InvalidInput => {
                Error::invalid("path", problem).in_file(path)
            }
            _ => Error::disk(path, problem),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FINGERPRINT: Fingerprint = Fingerprint::from_bytes([0xab; 32]);

    fn names(directory: &Path) -> Vec<String> {
        let entries = fs::read_dir(directory).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn write(place: NewDirectory, sealed: &[u8]) -> Result<()> {
        place.publish(|directory| fill(directory, "{}", sealed))
    }

    #[test]
    fn a_directory_appears_whole_and_private() {
        let root = TempDir::new().unwrap();
        let path = root.path().join("state/epoch");
        let mut place = NewDirectory::new(&path).unwrap();
        place.secure(FINGERPRINT, b"keys").unwrap();
        assert_eq!(names(&root.path().join("state")), ["epoch.abababab.sealed"]);
        write(place, b"keys").unwrap();
        assert_eq!(names(&root.path().join("state")), ["epoch"]);
        let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        assert_eq!((mode(&path), mode(&path.join(SEALED_FILE))), (0o700, 0o600));
    }

    #[test]
    fn of_two_writers_to_one_place_the_second_replaces_nothing() {
        let root = TempDir::new().unwrap();
        let path = root.path().join("epoch");
        let (first, second) = (NewDirectory::new(&path).unwrap(), NewDirectory::new(&path).unwrap());
        write(first, b"live").unwrap();
        assert!(write(second, b"late").unwrap_err().to_string().contains("already exists"));
        assert!(matches!(NewDirectory::new(&path), Err(Error::File { .. })));
        assert_eq!(fs::read(path.join(SEALED_FILE)).unwrap(), b"live");
        assert_eq!(names(root.path()), ["epoch"]);
    }

    #[test]
    fn a_failed_write_leaves_no_directory_and_keeps_the_secured_keys() {
        let root = TempDir::new().unwrap();
        let mut place = NewDirectory::new(root.path().join("epoch")).unwrap();
        place.secure(FINGERPRINT, b"keys").unwrap();
        let full = |directory: &Path| {
            create(&directory.join(SEALED_FILE), b"ke").and(Err(ErrorKind::StorageFull.into()))
        };
        assert!(matches!(place.publish(full), Err(Error::Disk { .. })));
        assert_eq!(names(root.path()), ["epoch.abababab.sealed"]);
    }

    #[test]
    fn an_empty_directory_is_filled_even_through_a_link() {
        let root = TempDir::new().unwrap();
        fs::create_dir(root.path().join("real")).unwrap();
        std::os::unix::fs::symlink("real", root.path().join("link")).unwrap();
        write(NewDirectory::new(root.path().join("link")).unwrap(), b"keys").unwrap();
        assert_eq!(names(&root.path().join("real")), [COMMITTEE_FILE, SEALED_FILE]);
    }

    #[test]
    fn erasing_overwrites_the_keys_and_spares_other_files() {
        let root = TempDir::new().unwrap();
        let path = root.path().join("epoch");
        write(NewDirectory::new(&path).unwrap(), b"keys").unwrap();
        fs::write(path.join("notes"), "mine").unwrap();
        let mut still_open = File::open(path.join(SEALED_FILE)).unwrap();
        erase_member(&path).unwrap();
        assert_eq!(names(&path), ["notes"]);
        let mut bytes = Vec::new();
        still_open.read_to_end(&mut bytes).unwrap();
        assert_eq!(bytes, [0; 4]);
    }
}
