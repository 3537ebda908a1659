//! Opens what the arguments name: committees, back ends, members and the subject of a share.

use std::fs;
use std::path::Path;

use quorate::storage::{self, COMMITTEE_FILE, SEALED_FILE};
use quorate::{Backend, Committee, Decrypt, EnclaveKind, Error, Flaw, Key, KeySpec, Member, Purpose, limits};

use crate::args::Subject;
use crate::failure::{Exit, Failure, InFile, Result};
use crate::{files, text, ui};

/// Reads a committee file, or the one in a directory.
pub fn committee(path: &Path) -> Result<Committee> {
    let path =
        &if path.is_dir() && !files::is_stream(path) { path.join(COMMITTEE_FILE) } else { path.into() };
    Committee::from_json(files::read_text(path, "a committee file", limits::FILE)?.as_bytes()).in_file(path)
}

pub fn key<'a>(committee: &'a Committee, name: &str) -> Result<&'a KeySpec> {
    committee.keys().find(|key| key.name == name).ok_or_else(|| {
        let names: Vec<&str> = committee.keys().map(|key| key.name.as_str()).collect();
        Failure::usage(format_args!("--key: the committee has no key named {}", text::quote(name)))
            .hint(format_args!("Its keys are: {}.", names.join(", ")))
    })
}

/// Says so when the back end protects nothing.
pub fn backend(image: Option<&Path>) -> Result<Backend> {
    let backend = match image {
        Some(image) => {
            fs::metadata(image).in_file(image)?;
            Backend::sgx(image)?
        }
        None => Backend::software(),
    };
    match backend.kind() {
        EnclaveKind::Software => ui::note("note: the software back end hides nothing from this machine"),
        EnclaveKind::Simulation => ui::note("note: a simulated enclave hides nothing from this machine"),
        _ => {}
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
        true => failure.hint(format_args!("Name one member's, such as {}.", first.display())),
        false => failure,
    })
}

/// A member's directory, read and not yet unsealed.
pub struct Directory<'a> {
    pub committee: Committee,
    keys: quorate::Sealed,
    directory: &'a Path,
}

impl<'a> Directory<'a> {
    pub fn read(directory: &'a Path) -> Result<Self> {
        require_member_directory(directory)?;
        let (committee, keys) = storage::read_member(directory)?;
        Ok(Self { committee, keys, directory })
    }

    pub fn is_software(&self) -> bool {
        self.keys.enclave_kind() == Ok(EnclaveKind::Software)
    }

    /// `flag` is the option that chose the back end.
    pub fn open(&self, backend: &Backend, flag: &str) -> Result<Member> {
        Member::from_sealed(self.committee.clone(), &self.keys, backend).map_err(|error| {
            let failure = Failure::from(error).in_file(&self.directory.join(SEALED_FILE));
            match self.keys.enclave_kind() {
                Ok(kind) if kind != EnclaveKind::Software && failure.exit == Exit::Usage => {
                    failure.hint(format_args!("{flag} names the image."))
                }
                _ => failure,
            }
        })
    }
}

pub fn member(directory: &Path, image: Option<&Path>) -> Result<Member> {
    Directory::read(directory)?.open(&backend(image)?, "--enclave")
}

/// What a share is for, checked against the key's purpose.
pub enum Input<'a> {
    Message(Vec<u8>),
    Ciphertext(Ciphertext<'a>),
    Toss(quorate::Toss<'a>),
}

impl<'a> Input<'a> {
    pub fn read(subject: &'a Subject, key: &KeySpec) -> Result<Self> {
        let label = subject.label.bytes()?;
        let wrong =
            |remedy| Err(Failure::usage(format_args!("key {} is a {} key: {remedy}", key.name, key.scheme)));
        match (key.scheme.purpose(), &subject.input, subject.toss) {
            (Purpose::Coin, _, Some(number)) => Ok(Self::Toss(quorate::Toss::new(label, number))),
            (Purpose::Coin, ..) => wrong("pass --toss N instead of --in"),
            (_, None, _) => wrong("pass --in FILE instead of --toss"),
            (Purpose::Decrypt, Some(path), _) => Ok(Self::Ciphertext(Ciphertext {
                bytes: files::read(path, "a ciphertext", limits::CIPHERTEXT)?,
                label,
                path,
            })),
            (_, Some(path), _) => message(path, label, key).map(Self::Message),
        }
    }
}

pub fn message(path: &Path, label: &[u8], key: &KeySpec) -> Result<Vec<u8>> {
    if !label.is_empty() {
        return Err(Failure::usage("a signature covers the message alone, so it takes no --label"));
    }
    let message = files::read(path, "a message", limits::INPUT)?;
    if key.digests && message.len() != 32 {
        return Err(Failure::usage(format_args!(
            "has {} bytes, but key {} signs 32-byte digests",
            message.len(),
            key.name
        ))
        .in_file(path)
        .hint("Pass the hash itself, as raw bytes and not as hex."));
    }
    Ok(message)
}

pub struct Ciphertext<'a> {
    bytes: Vec<u8>,
    label: &'a [u8],
    path: &'a Path,
}

impl Ciphertext<'_> {
    /// Runs the public check.
    pub fn checked(&self, key: &Key<Decrypt>) -> Result<quorate::Ciphertext<'_>> {
        let ciphertext = quorate::Ciphertext::new(self.label, &self.bytes);
        key.public().check(ciphertext).map(|()| ciphertext).map_err(|flaw| self.malformed(flaw))
    }

    pub fn malformed(&self, flaw: Flaw) -> Failure {
        let failure = Failure::from(Error::Malformed(flaw)).in_file(self.path);
        match label_of(&self.bytes) {
            Some(label) if flaw == Flaw::Label => {
                let show = |label| text::quote(&String::from_utf8_lossy(label));
                failure.hint(format_args!(
                    "Its label is {}, and --label is {}.",
                    show(label),
                    show(self.label)
                ))
            }
            _ => failure,
        }
    }
}

/// The label that a ciphertext claims. In both kinds it is the first field.
pub fn label_of(ciphertext: &[u8]) -> Option<&[u8]> {
    use quorate_common::internal::schemes::{hpke, tdh2};
    [tdh2::FORMAT, hpke::FORMAT]
        .iter()
        .find_map(|format| format.reader(ciphertext).ok()?.bytes(limits::LABEL).ok())
}
