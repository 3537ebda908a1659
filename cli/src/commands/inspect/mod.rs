//! `inspect`: says what a file or directory is. It unseals nothing, and copies no unknown bytes out.

mod committee;
mod risk;
mod roster;
mod show;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use quorate::storage::{COMMITTEE_FILE, SEALED_FILE, SUCCESSION_LIMIT, file};
use quorate::{
    Ciphertext, Coin, Committee, Decrypt, Evidence, MemberId, Operation, PublicKey, Sealed, SgxImage, Share,
    Sign, Succession, limits,
};
use serde_json::{Value, json};
use zeroize::Zeroizing;

use self::committee::key;
use crate::failure::{Failure, InFile, Result};
use crate::files::{self, KIB, MIB};
use crate::{args, identity, load, ui};

pub fn inspect(args: &args::Inspect) -> Result {
    let path = &args.path;
    let facts = if path.is_dir() && !files::is_stream(path) { directory(path)? } else { file(path)? };
    if args.json { ui::print_json(&facts) } else { show::show(&facts) }
}

fn directory(path: &Path) -> Result<Value> {
    let names = |wanted: fn(&String) -> bool| -> Result<BTreeSet<String>> {
        let entries = fs::read_dir(path).in_file(path)?.flatten();
        Ok(entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(wanted).collect())
    };
    match extension(path).filter(|_| !path.join(COMMITTEE_FILE).exists()).as_deref() {
        Some("used") => {
            let rosters = names(|name| hex::decode(name).is_ok_and(|id| id.len() == 32))?;
            return Ok(json!({ "kind": "record of attempts", "rosters": rosters }));
        }
        Some("evidence") => {
            return Ok(
                json!({ "kind": "stored evidence", "files": names(|name| name.ends_with(".evidence"))? }),
            );
        }
        _ => {}
    }
    let (committee, keys) = (load::committee(path)?, path.join(SEALED_FILE));
    if !keys.exists() {
        return committee::facts("committee", &committee);
    }
    let facts = committee::facts("member directory", &committee)?;
    // The public facts are worth showing to a user who may not read the keys.
    let read = file::read_regular(&keys, "a file of sealed keys", file::SEALED_LIMIT).in_file(&keys);
    let keys =
        read.and_then(|bytes| sealed(&bytes.into(), &keys)).inspect_err(|failure| ui::warn(&failure.message));
    let encrypted = keys.ok().and_then(|keys| keys.get("encrypted").cloned());
    Ok(committee::with(facts, "encrypted", Some(Value::from(encrypted))))
}

#[derive(Clone, Copy)]
enum Kind {
    Image,
    Share,
    Evidence,
    PublicKey,
    Sealed,
    Succession,
    RunFile,
    /// With the schemes that write it.
    Ciphertext(&'static str),
    Pem,
    Committee,
    Roster,
    Unknown,
}

impl Kind {
    /// Binary files go by their magic. Text goes by its extension, or else by how it begins.
    fn of(head: &[u8], path: &Path) -> Self {
        match (head.first_chunk().unwrap_or(&[0; 4]), extension(path).as_deref()) {
            (b"\x7fELF", _) => Self::Image,
            (b"QRsh", _) => Self::Share,
            (b"QRev", _) => Self::Evidence,
            (b"QRpk", _) => Self::PublicKey,
            (b"QRsl", _) => Self::Sealed,
            (b"QRsu", _) => Self::Succession,
            (b"QRrf", _) => Self::RunFile,
            (b"QRct", _) => Self::Ciphertext("standard-encryption or split-encryption"),
            (b"QRch", _) => Self::Ciphertext("common-encryption"),
            (b"----" | b"Publ", _) | (_, Some("pem")) => Self::Pem,
            (_, Some("toml")) => Self::Roster,
            (_, Some("json")) => Self::Committee,
            _ if file::decode(head).trim_start().starts_with('{') => Self::Committee,
            _ => Self::Unknown,
        }
    }

    /// What messages call it, and its most bytes.
    fn limit(self) -> (&'static str, usize) {
        match self {
            Self::Image => ("an enclave image", 64 * MIB),
            Self::Share => ("the share of the largest batch", 8 * MIB),
            Self::Evidence => ("evidence", file::EVIDENCE_LIMIT),
            Self::PublicKey => ("a public key", 64 * KIB),
            Self::Sealed => ("a file of sealed keys", file::SEALED_LIMIT),
            Self::Succession => ("a succession", SUCCESSION_LIMIT),
            Self::RunFile => ("a run file", 2 * limits::FILE),
            Self::Ciphertext(_) => ("a ciphertext", limits::CIPHERTEXT),
            Self::Pem => ("a key in PEM", 64 * KIB),
            Self::Committee => ("a committee file", file::COMMITTEE_LIMIT),
            Self::Roster => ("a roster", crate::roster::LIMIT),
            Self::Unknown => ("it has none of quorate's headers, and a roster", crate::roster::LIMIT),
        }
    }
}

fn extension(path: &Path) -> Option<String> {
    Some(path.extension()?.to_str()?.to_ascii_lowercase())
}

fn file(path: &Path) -> Result<Value> {
    let bytes =
        &Zeroizing::new(files::read_by_head(path, |head| Kind::of(head, path).limit()).in_file(path)?);
    if bytes.is_empty() {
        return Err(Failure::usage("is empty").in_file(path));
    }
    match Kind::of(bytes.get(..files::HEAD).unwrap_or(bytes), path) {
        Kind::Image => Ok(image(&SgxImage::from_bytes(bytes).in_file(path)?)),
        Kind::Share => Ok(share("share", &Share::from_bytes(bytes).in_file(path)?)),
        Kind::Evidence => Ok(share("evidence", Evidence::from_bytes(bytes).in_file(path)?.share())),
        Kind::PublicKey => public_key::<Sign>(bytes)
            .or_else(|_| public_key::<Decrypt>(bytes))
            .or_else(|_| public_key::<Coin>(bytes))
            .in_file(path),
        Kind::Sealed => sealed(&bytes.to_vec().into(), path),
        Kind::Succession => Ok(succession(&Succession::from_bytes(bytes).in_file(path)?)),
        Kind::RunFile => {
            files::warn_if_shared(path);
            Ok(json!({ "kind": "run file", "secret": "yes; it yields this member's shares, so never copy it" }))
        }
        Kind::Ciphertext(scheme) => ciphertext(scheme, bytes).in_file(path),
        Kind::Pem => pem(bytes).in_file(path),
        Kind::Committee => committee::facts("committee", &Committee::from_json(bytes).in_file(path)?),
        Kind::Roster => roster::inspect(bytes, path),
        // A roster has no magic, and in a pipe no extension either. Its errors quote its lines, which a
        // file of another kind must never suffer.
        Kind::Unknown => roster::inspect(bytes, path).map_err(|_| {
            Failure::usage("not a valid roster, an enclave image, or a file in one of quorate's formats")
                .in_file(path)
                .hint("To see what is wrong with a roster, give it a name that ends in .toml.")
                .hint("Plaintexts, signatures and coins have no header; `quorate verify` checks signatures and proofs.")
        }),
    }
}

fn pem(bytes: &[u8]) -> Result<Value> {
    if bytes.starts_with(b"-----BEGIN PUBLIC KEY") {
        return Ok(json!({ "kind": "public key", "encoding": "PEM; `openssl pkey -pubin -text` shows it" }));
    }
    identity::facts(bytes)
}

fn image(image: &SgxImage) -> Value {
    json!({
        "kind": "enclave image",
        "measurement": hex::encode(image.measurement()),
        "enclave": image.kind().name(),
        "cpu": image.cpu(),
        "debug": image.is_debug(),
        "hardened": image.is_hardened(),
    })
}

fn share(kind: &str, share: &Share) -> Value {
    json!({
        "kind": kind,
        "member": share.member().get(),
        "scheme": share.scheme().name(),
        "epoch": share.epoch().get(),
        "fingerprint": share.fingerprint().to_string(),
        "input_digest": hex::encode(share.header().input),
        "checked": "no; these are the file's own claims",
    })
}

fn succession(succession: &Succession) -> Value {
    json!({
        "kind": "succession",
        "previous": succession.previous().to_string(),
        "successor": succession.successor().to_string(),
        "signers": Vec::from_iter(succession.signers().map(MemberId::get)),
        "checked": "no; these are the file's own claims",
    })
}

fn public_key<O: Operation>(bytes: &[u8]) -> quorate::Result<Value> {
    let key = PublicKey::<O>::from_bytes(bytes)?;
    Ok(json!({ "kind": "public key", "scheme": key.scheme().name(), "public_key": hex::encode(key.raw()) }))
}

fn sealed(keys: &Sealed, path: &Path) -> Result<Value> {
    let kind = keys.enclave_kind().in_file(path)?;
    load::warn_if_readable(keys, path);
    Ok(json!({
        "kind": "sealed keys",
        "enclave": kind.name(),
        "encrypted": load::is_encrypted(keys),
        "bytes": keys.len(),
    }))
}

fn ciphertext(scheme: &str, bytes: &[u8]) -> Result<Value> {
    let label = Ciphertext::label_of(bytes).map_err(Failure::no)?;
    Ok(json!({
        "kind": "ciphertext",
        "scheme": scheme,
        "label": std::str::from_utf8(label).ok(),
        "label_hex": hex::encode(label),
        "bytes": bytes.len(),
    }))
}
