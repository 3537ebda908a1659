//! The flags that several commands share.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use quorate::{Committee, limits};

use crate::failure::{Failure, Result};
use crate::text;

#[derive(Args)]
pub struct Enclave {
    /// A signed SGX image. Without it, the software back end runs, which hides nothing from this machine
    #[arg(long = "enclave", value_name = "IMAGE")]
    pub image: Option<PathBuf>,
    /// A file whose first line is the passphrase that encrypts the software back end's keys on disk
    #[arg(long, value_name = "FILE")]
    pub passphrase_file: Option<PathBuf>,
}

/// Anyone can make a committee file that parses, so only its fingerprint shows whose it is.
#[derive(Args)]
pub struct Fingerprint {
    /// Refuse any committee but the one with this fingerprint
    #[arg(id = "fingerprint", long, value_name = "HEX", value_parser = fingerprint)]
    expected: Option<quorate::Fingerprint>,
}

impl Fingerprint {
    /// `path` is where `committee` was read.
    pub fn check(&self, committee: &Committee, path: &Path) -> Result {
        let Some(expected) = self.expected.filter(|expected| *expected != committee.fingerprint()) else {
            return Ok(());
        };
        let (name, epoch, found) =
            (text::quote(committee.name()), committee.epoch(), committee.fingerprint());
        Err(Failure::usage("is another committee than --fingerprint names")
            .in_file(path)
            .hint(format_args!("Expected {expected}."))
            .hint(format_args!("Found    {found}, which calls itself epoch {epoch} of {name}.")))
    }
}

fn fingerprint(digits: &str) -> Result<quorate::Fingerprint, String> {
    let bytes = text::from_hex(digits)?;
    let found = 2 * bytes.len();
    let bytes =
        bytes.try_into().map_err(|_| format!("a fingerprint has 64 hex digits, and this has {found}"))?;
    Ok(quorate::Fingerprint::from_bytes(bytes))
}

fn hex(digits: &str) -> Result<Box<[u8]>, String> {
    text::from_hex(digits).map(Vec::into_boxed_slice)
}

/// A plaintext, a ciphertext or a message.
#[derive(Args)]
#[group(skip)]
pub struct Input {
    /// The file that holds the message, the plaintext or the ciphertext
    #[arg(id = "input", long = "in", value_name = "FILE", group = "bytes")]
    pub file: Option<PathBuf>,
    /// Those bytes in hex, instead of --in. Other users of this machine can see arguments
    #[arg(id = "in_hex", long = "in-hex", value_name = "HEX", group = "bytes", value_parser = hex)]
    pub hex: Option<Box<[u8]>>,
}

impl Input {
    pub fn is_given(&self) -> bool {
        self.file.is_some() || self.hex.is_some()
    }

    /// What messages call it.
    pub fn name(&self) -> &Path {
        self.file.as_deref().unwrap_or(Path::new("--in-hex"))
    }
}

#[derive(Args)]
pub struct Label {
    /// The label of the ciphertext or the coin [default: empty]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    label: Option<String>,
    /// The label, in hex
    #[arg(long, value_name = "HEX", conflicts_with = "label", value_parser = hex)]
    label_hex: Option<Box<[u8]>>,
}

impl Label {
    pub fn bytes(&self) -> Result<&[u8]> {
        let label =
            self.label.as_deref().map(str::as_bytes).or(self.label_hex.as_deref()).unwrap_or_default();
        if label.len() > limits::LABEL {
            return Err(Failure::usage(format_args!(
                "the label has {} bytes, and the limit is {}",
                label.len(),
                limits::LABEL
            )));
        }
        Ok(label)
    }
}

/// What a share is for.
#[derive(Args)]
#[command(group = ArgGroup::new("what").required(true).args(["input", "in_hex", "toss"]))]
pub struct Subject {
    /// The key's name
    #[arg(long, value_name = "NAME")]
    pub key: String,
    #[command(flatten)]
    pub input: Input,
    /// The number of the coin to toss
    #[arg(long, value_name = "N")]
    pub toss: Option<u64>,
    #[command(flatten)]
    pub label: Label,
}
