//! Makes, opens and describes an operator's identity file.

use std::path::Path;

use quorate::setup::{Identity, IdentityFile};
use serde_json::{Value, json};
use zeroize::Zeroizing;

use crate::failure::{Failure, InFile, Result};
use crate::files::{self, Access, Output};
use crate::{load, ui};

pub fn new(out: &Path, passphrase_file: Option<&Path>) -> Result {
    let (output, identity) = (Output::new(out)?, Identity::generate()?);
    output.write(identity.to_pem(load::passphrase(passphrase_file)?.as_ref())?.as_bytes(), Access::Keys)?;
    let public = hex::encode(identity.public_key());
    // Anything but a new file may be standard output, which must then hold the key alone.
    if !matches!(output, Output::File(_)) {
        ui::note(format_args!("its public key, for the roster's `operator`, is {public}"));
        return Ok(());
    }
    ui::note("keep that file secret; its public key, for the roster's `operator`, is:");
    ui::print(public)
}

/// `record` is the directory that `--record` names.
pub fn open(path: &Path, passphrase_file: Option<&Path>, record: Option<&Path>) -> Result<Identity> {
    let bytes = Zeroizing::new(files::read(path, "an identity", IdentityFile::LIMIT)?);
    // If standard input is a file, this leads to it, and so to its record.
    let origin = if files::is_stream(path) { Path::new("/dev/stdin") } else { path };
    let file = parse(&bytes, Some(origin)).in_file(path)?;
    if !file.is_encrypted() {
        files::warn_if_shared(path);
    }
    let identity = file
        .open(load::passphrase(passphrase_file)?.as_ref())
        .in_file(path)
        .map_err(|failure| failure.hint(load::PASSPHRASE_HINT))?;
    Ok(record.into_iter().fold(identity, Identity::with_record))
}

/// What `inspect` says. It needs no passphrase.
pub fn facts(bytes: &[u8]) -> Result<Value> {
    let file = parse(bytes, None)?;
    let public_key = file.public_key().map(hex::encode);
    Ok(match file.is_encrypted() {
        false => json!({ "kind": "identity", "public_key": public_key }),
        true => json!({
            "kind": "identity",
            "public_key": public_key,
            "encrypted": true,
            "checked": "no; without the passphrase, a public key is only the file's own claim",
        }),
    })
}

fn parse(bytes: &[u8], origin: Option<&Path>) -> Result<IdentityFile> {
    IdentityFile::parse(bytes, origin).map_err(|error| {
        Failure::from(error)
            .hint("Make one with `quorate identity new --out FILE` or `openssl genpkey -algorithm ed25519`.")
    })
}
