//! Opens what the arguments name: committees, back ends and members.

use std::fs;
use std::path::Path;
use std::sync::OnceLock;

use quorate::storage::{self, COMMITTEE_FILE, SEALED_FILE, file};
use quorate::{Backend, Committee, EnclaveKind, KeySpec, Member, Passphrase, Sealed};
use zeroize::Zeroizing;

use crate::failure::{Exit, Failure, InFile, Result};
use crate::files::{self, KIB};
use crate::{args, text, ui};

pub const PASSPHRASE_HINT: &str = "--passphrase-file names the file whose first line is the passphrase.";

/// Reads a committee file, or the one in a directory.
pub fn committee(path: &Path) -> Result<Committee> {
    let path =
        &if path.is_dir() && !files::is_stream(path) { path.join(COMMITTEE_FILE) } else { path.into() };
    Committee::from_json(&files::read(path, "a committee file", file::COMMITTEE_LIMIT)?).in_file(path)
}

/// As [`committee`], and refuses any but the one that `--fingerprint` names.
pub fn pinned_committee(path: &Path, fingerprint: &args::Fingerprint) -> Result<Committee> {
    let committee = committee(path)?;
    fingerprint.check(&committee, path).map(|()| committee)
}

pub fn key<'a>(committee: &'a Committee, name: &str) -> Result<&'a KeySpec> {
    committee.keys().find(|key| key.name == name).ok_or_else(|| {
        let names: Vec<&str> = committee.keys().map(|key| key.name.as_str()).collect();
        Failure::usage(format_args!("--key: the committee has no key named {}", text::quote(name)))
            .hint(format_args!("Its keys are: {}.", names.join(", ")))
    })
}

/// A key whose members each make one share.
pub fn one_round_key<'a>(committee: &'a Committee, name: &str) -> Result<&'a KeySpec> {
    let key = key(committee, name)?;
    if key.scheme.is_interactive() {
        return Err(Failure::usage(format_args!(
            "key {name} is a {} key, which signs in several rounds",
            key.scheme
        ))
        .hint("Its members must be running at the same time, as under `quorate serve`."));
    }
    Ok(key)
}

/// The back end that the flags choose. Says so when it protects nothing.
pub fn backend(enclave: &args::Enclave) -> Result<Backend> {
    match &enclave.image {
        Some(path) => image(path),
        None => {
            let backend = software(enclave)?;
            ui::note("note: the software back end hides nothing from this machine");
            Ok(backend)
        }
    }
}

/// The software back end, whatever `--enclave` says.
pub fn software(enclave: &args::Enclave) -> Result<Backend> {
    Ok(passphrase(enclave.passphrase_file.as_deref())?
        .map_or_else(Backend::software, Backend::software_with_passphrase))
}

/// The command's one `--passphrase-file`. It may be a pipe, so it is read only once.
pub fn passphrase(file: Option<&Path>) -> Result<Option<Passphrase>> {
    static READ: OnceLock<Passphrase> = OnceLock::new();
    let Some(path) = file else { return Ok(None) };
    if let Some(passphrase) = READ.get() {
        return Ok(Some(passphrase.clone()));
    }
    let bytes = Zeroizing::new(files::read(path, "a passphrase file", 64 * KIB)?);
    let passphrase = Passphrase::from_bytes(&bytes).in_file(path)?;
    Ok(Some(READ.get_or_init(|| passphrase).clone()))
}

/// The SGX back end with this image.
pub fn image(path: &Path) -> Result<Backend> {
    fs::metadata(path).in_file(path)?;
    let backend = Backend::sgx(path)?;
    if backend.kind() == EnclaveKind::Simulation {
        ui::note("note: a simulated enclave hides nothing from this machine");
    }
    Ok(backend)
}

pub fn require_member_directory(directory: &Path) -> Result {
    fs::read_dir(directory).in_file(directory)?;
    if directory.join(SEALED_FILE).try_exists().in_file(directory)? {
        return Ok(());
    }
    let failure =
        Failure::usage(format_args!("not a member's directory: it has no {SEALED_FILE}")).in_file(directory);
    let first = directory.join("1");
    Err(match first.join(SEALED_FILE).exists() {
        true => failure.hint(format_args!("Name one member's, such as {}.", ui::shell(first))),
        false => failure,
    })
}

/// Simulated sealing uses a key that anyone can derive, so it counts for nothing.
pub fn is_encrypted(keys: &Sealed) -> bool {
    keys.is_encrypted() || keys.enclave_kind() == Ok(EnclaveKind::Dcap)
}

pub fn warn_if_readable(keys: &Sealed, path: &Path) {
    if !is_encrypted(keys) {
        files::warn_if_shared(path);
    }
}

/// Opens sealed keys that were read from `path`. `flag` is the option that chose the back end.
pub fn unseal(
    committee: &Committee,
    keys: &Sealed,
    path: &Path,
    backend: &Backend,
    flag: &str,
) -> Result<Member> {
    Member::from_sealed(committee.clone(), keys, backend).map_err(|error| {
        let failure = Failure::from(error).in_file(path);
        match keys.enclave_kind() {
            Ok(kind) if kind != EnclaveKind::Software && failure.exit == Exit::Usage => {
                failure.hint(format_args!("{flag} names the image."))
            }
            _ if keys.is_encrypted() && failure.exit == Exit::Usage => failure.hint(PASSPHRASE_HINT),
            _ => failure,
        }
    })
}

/// A member's directory, read and not yet unsealed.
pub struct Directory<'a> {
    pub committee: Committee,
    keys: Sealed,
    directory: &'a Path,
}

impl<'a> Directory<'a> {
    pub fn read(directory: &'a Path) -> Result<Self> {
        require_member_directory(directory)?;
        let (committee, keys) = storage::read_member(directory)?;
        warn_if_readable(&keys, &directory.join(SEALED_FILE));
        Ok(Self { committee, keys, directory })
    }

    pub fn is_software(&self) -> bool {
        self.keys.enclave_kind() == Ok(EnclaveKind::Software)
    }

    /// Unseals it, with the evidence that it has stored. `flag` is the option that chose the back end.
    pub fn open(&self, backend: &Backend, flag: &str) -> Result<Member> {
        let path = self.directory.join(SEALED_FILE);
        let member = unseal(&self.committee, &self.keys, &path, backend, flag)?.stored_in(self.directory)?;
        for error in member.damaged_evidence() {
            ui::warn(format_args!("stored evidence is damaged, and excludes no one: {error}"));
        }
        Ok(member)
    }
}

pub fn member(path: &Path, fingerprint: &args::Fingerprint, enclave: &args::Enclave) -> Result<Member> {
    let directory = Directory::read(path)?;
    fingerprint.check(&directory.committee, path)?;
    directory.open(&backend(enclave)?, "--enclave")
}
