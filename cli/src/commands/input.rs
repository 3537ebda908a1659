//! Reads what a share or a signature is for, and checks that it suits the key.

use std::path::Path;

use quorate::{Decrypt, Error, Flaw, Key, KeySpec, Purpose, limits};

use crate::failure::{Failure, Result};
use crate::{args, files, text};

pub enum Input<'a> {
    Message(Vec<u8>),
    Ciphertext(Ciphertext<'a>),
    Toss(quorate::Toss<'a>),
}

impl<'a> Input<'a> {
    pub fn read(subject: &'a args::Subject, key: &KeySpec) -> Result<Self> {
        let (label, input) = (subject.label.bytes()?, &subject.input);
        let wrong =
            |remedy| Err(Failure::usage(format_args!("key {} is a {} key: {remedy}", key.name, key.scheme)));
        match (key.scheme.purpose(), subject.toss) {
            (Purpose::Coin, Some(number)) => Ok(Self::Toss(quorate::Toss::new(label, number))),
            (Purpose::Coin, None) => wrong("pass --toss N instead of --in"),
            (_, Some(_)) => wrong("pass --in FILE instead of --toss"),
            (Purpose::Decrypt, None) => Ok(Self::Ciphertext(Ciphertext {
                bytes: bytes(input, "a ciphertext", limits::CIPHERTEXT)?,
                label,
                name: input.name(),
            })),
            (_, None) => message(input, label, key).map(Self::Message),
        }
    }
}

/// The bytes of `--in` or `--in-hex`. No argument can be as long as a limit.
pub fn bytes(input: &args::Input, what: &str, limit: usize) -> Result<Vec<u8>> {
    match &input.file {
        Some(path) => files::read(path, what, limit),
        None => Ok(input.hex.as_deref().unwrap_or_default().into()),
    }
}

pub fn message(input: &args::Input, label: &[u8], key: &KeySpec) -> Result<Vec<u8>> {
    if !label.is_empty() {
        return Err(Failure::usage("a signature covers the message alone, so it takes no --label"));
    }
    let message = bytes(input, "a message", limits::INPUT)?;
    if key.digests && message.len() != 32 {
        let found = text::count(message.len(), "byte");
        return Err(Failure::usage(format_args!("has {found}, but key {} signs 32-byte digests", key.name))
            .in_file(input.name())
            .hint("Pass the hash itself: as raw bytes with --in, or in hex with --in-hex."));
    }
    Ok(message)
}

pub struct Ciphertext<'a> {
    bytes: Vec<u8>,
    label: &'a [u8],
    name: &'a Path,
}

impl Ciphertext<'_> {
    /// Runs the public check.
    pub fn checked(&self, key: &Key<Decrypt>) -> Result<quorate::Ciphertext<'_>> {
        let ciphertext = quorate::Ciphertext::new(self.label, &self.bytes);
        key.public().check(ciphertext).map(|()| ciphertext).map_err(|flaw| self.malformed(flaw))
    }

    pub fn malformed(&self, flaw: Flaw) -> Failure {
        let failure = Failure::from(Error::Malformed(flaw)).in_file(self.name);
        let show = |label| text::quote(&String::from_utf8_lossy(label));
        match quorate::Ciphertext::label_of(&self.bytes) {
            Ok(label) if flaw == Flaw::Label => failure.hint(format_args!(
                "Its label is {}, and --label is {}.",
                show(label),
                show(self.label)
            )),
            Ok(_) => failure,
            Err(error) => failure.hint(format_args!(
                "Expected the bytes that `encrypt` writes, and found {}: {error}.",
                text::count(self.bytes.len(), "byte")
            )),
        }
    }
}
