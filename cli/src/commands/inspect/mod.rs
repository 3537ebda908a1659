//! `inspect`: says what a file or directory is. It unseals nothing, and copies no unknown bytes out.

mod roster;

use std::fs;
use std::path::Path;

use quorate::storage::{COMMITTEE_FILE, SEALED_FILE};
use quorate::{
    Coin, Committee, Decrypt, Evidence, KeySpec, MemberId, Operation, PublicKey, Sealed, SgxImage, Share,
    Sign, Variant, limits,
};
use serde_json::{Map, Value, json};
use zeroize::Zeroizing;

use super::public::Encodings;
use crate::failure::{Failure, InFile, Result};
use crate::files::{self, MIB};
use crate::identity::Identity;
use crate::roster::RosterFile;
use crate::{args, load, text, ui};

/// Enclave images are the largest files.
const LIMIT: usize = 128 * MIB;

pub fn inspect(args: &args::Inspect) -> Result {
    let path = &args.path;
    let facts = if path.is_dir() && !files::is_stream(path) {
        directory(path)?
    } else {
        file(&Zeroizing::new(files::read(path, "a file that quorate knows", LIMIT)?), path)?
    };
    if args.json { ui::print_json(&facts) } else { show(&facts) }
}

fn directory(path: &Path) -> Result<Value> {
    if path.extension().is_some_and(|extension| extension == "used") && !path.join(COMMITTEE_FILE).exists() {
        let ids = fs::read_dir(path)
            .in_file(path)?
            .flatten()
            .map(|entry| entry.file_name().to_string_lossy().into_owned());
        return Ok(
            json!({ "kind": "record of attempts", "rosters": ids.collect::<std::collections::BTreeSet<_>>() }),
        );
    }
    let kind = if path.join(SEALED_FILE).exists() { "member directory" } else { "committee" };
    committee(kind, &load::committee(path)?)
}

fn file(bytes: &[u8], path: &Path) -> Result<Value> {
    let holds = |words: &[u8]| bytes.windows(words.len()).any(|window| window == words);
    match bytes.first_chunk().unwrap_or(&[0; 4]) {
        b"\x7fELF" => Ok(image(&SgxImage::from_bytes(bytes).in_file(path)?)),
        b"QRsh" => Ok(share("share", &Share::from_bytes(bytes).in_file(path)?)),
        b"QRev" => Ok(share("evidence", Evidence::from_bytes(bytes).in_file(path)?.share())),
        b"QRpk" => public_key::<Sign>(bytes)
            .or_else(|_| public_key::<Decrypt>(bytes))
            .or_else(|_| public_key::<Coin>(bytes))
            .in_file(path),
        b"QRsl" => sealed(bytes).in_file(path),
        b"QRct" => ciphertext("standard-encryption or split-encryption", bytes).in_file(path),
        b"QRch" => ciphertext("common-encryption", bytes).in_file(path),
        _ if holds(b"-----BEGIN") && !holds(b"[[member]]") => pem(bytes).in_file(path),
        _ => {
            let source = Zeroizing::new(text::decode(bytes));
            if source.trim_start().starts_with('{') {
                return committee("committee", &Committee::from_json(source.as_bytes()).in_file(path)?);
            }
            // A roster's errors quote its lines, which a file of another kind must never suffer.
            let fields = ["faults", "attestation", "[[member", "[[key"];
            if bytes.len() <= crate::roster::LIMIT && fields.iter().any(|field| source.contains(field)) {
                return Ok(roster::facts(&RosterFile::parse(&source, path)?));
            }
            raw(bytes).in_file(path)
        }
    }
}

fn pem(bytes: &[u8]) -> Result<Value> {
    if bytes.starts_with(b"-----BEGIN PUBLIC KEY") {
        return Ok(json!({ "kind": "public key", "encoding": "PEM; `openssl pkey -pubin -text` shows it" }));
    }
    Ok(json!({ "kind": "identity", "public_key": hex::encode(Identity::from_pem(bytes)?.public()) }))
}

/// Results are written without a header, so only their length hints at what they are.
fn raw(bytes: &[u8]) -> Result<Value> {
    let is_text = std::str::from_utf8(bytes).is_ok();
    let guess = match bytes.len() {
        0 => return Err(Failure::usage("is empty")),
        32 if !is_text => "a coin",
        48 if !is_text => "a BLS signature, or a coin's proof",
        64 if !is_text => "an Ed25519 signature",
        65 if !is_text => "an ECDSA signature with its recovery id",
        66..=72 if !is_text && bytes.starts_with(&[0x30]) => "an ECDSA signature in DER",
        1344 | 2484 | 17152 if !is_text => "a hybrid signature",
        _ => {
            return Err(Failure::usage("not a roster, an enclave image, or a file in one of quorate's formats")
                .hint("Plaintexts, signatures and coins have no header; `quorate verify` checks signatures and proofs."));
        }
    };
    Ok(json!({ "kind": "raw bytes", "bytes": bytes.len(), "could_be": guess }))
}

fn image(image: &SgxImage) -> Value {
    json!({
        "kind": "enclave image",
        "measurement": hex::encode(image.measurement()),
        "enclave": image.kind().name(),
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

fn public_key<O: Operation>(bytes: &[u8]) -> quorate::Result<Value> {
    let key = PublicKey::<O>::from_bytes(bytes)?;
    Ok(json!({ "kind": "public key", "scheme": key.scheme().name(), "public_key": hex::encode(key.raw()) }))
}

fn sealed(bytes: &[u8]) -> Result<Value> {
    Ok(
        json!({ "kind": "sealed keys", "enclave": Sealed::from(bytes.to_vec()).enclave_kind()?.name(), "bytes": bytes.len() }),
    )
}

fn ciphertext(scheme: &str, bytes: &[u8]) -> Result<Value> {
    let label = quorate::Ciphertext::label_of(bytes).ok().filter(|_| bytes.len() <= limits::CIPHERTEXT);
    let label = label.ok_or_else(|| {
        Failure::no("a ciphertext that is malformed, or of a format version that this release does not know")
    })?;
    Ok(json!({
        "kind": "ciphertext",
        "scheme": scheme,
        "label": std::str::from_utf8(label).ok(),
        "label_hex": hex::encode(label),
        "bytes": bytes.len(),
    }))
}

fn key(spec: &KeySpec, last: (&str, Value)) -> Value {
    let mut facts = Map::new();
    let mut add = |name: &str, value: Value| facts.insert(name.into(), value);
    add("name", spec.name.as_str().into());
    add("scheme", spec.scheme.name().into());
    add("quorum", spec.quorum.get().into());
    if spec.scheme.variant() == Variant::Common {
        add("approvals", spec.approvals.name().into());
    }
    if spec.scheme.has_forensics() {
        add("forensics", spec.forensics.name().into());
    }
    if spec.digests {
        add("digests", true.into());
    }
    add(last.0, last.1);
    facts.into()
}

fn committee(kind: &str, committee: &Committee) -> Result<Value> {
    let member =
        |id: MemberId| json!({ "id": id.get(), "operator": committee.operator(id).map(hex::encode) });
    let with_public_key =
        |spec| Ok(key(spec, ("public_key", hex::encode(Encodings::of(committee, spec)?.raw).into())));
    Ok(json!({
        "kind": kind,
        "name": committee.name(),
        "fingerprint": committee.fingerprint().to_string(),
        "epoch": committee.epoch().get(),
        "previous": committee.previous().map(|previous| previous.to_string()),
        "roster": hex::encode(committee.roster_id()),
        "enclave": committee.enclave_kind().name(),
        "faults": committee.faults(),
        "members": Vec::from_iter(committee.members().map(member)),
        "left_out": Vec::from_iter(committee.left_out().map(MemberId::get)),
        "keys": committee.keys().map(with_public_key).collect::<Result<Vec<_>>>()?,
    }))
}

/// The same facts for people: one field to a line, and lists of entries as tables.
fn show(facts: &Value) -> Result {
    for (name, value) in facts.as_object().into_iter().flatten() {
        let name = name.replace('_', " ");
        match value {
            Value::Null => {}
            Value::Array(entries) if entries.is_empty() => {}
            Value::Array(entries) if entries.iter().all(Value::is_object) => {
                ui::print(format_args!("{name} ({})", entries.len()))?;
                table(entries)?;
            }
            value => ui::print(format_args!("{name:13} {}", plain(value)))?,
        }
    }
    Ok(())
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

fn table(entries: &[Value]) -> Result {
    let cell = |(name, value): (&String, &Value)| match (name.as_str(), value) {
        // `pubkey` prints it; here it would fill the screen.
        ("public_key", _) | (_, Value::Bool(false)) => None,
        (_, Value::Bool(true)) => Some(name.clone()),
        ("quorum" | "approvals" | "forensics", _) => Some(format!("{name} {}", plain(value))),
        _ => Some(plain(value)),
    };
    let rows: Vec<Vec<String>> = entries
        .iter()
        .filter_map(Value::as_object)
        .map(|entry| entry.iter().filter_map(cell).collect())
        .collect();
    let width = |column| rows.iter().filter_map(|row| row.get(column)).map(String::len).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    rows.iter().try_for_each(|row| {
        let line: String = row.iter().zip(&widths).map(|(cell, &width)| format!("  {cell:width$}")).collect();
        ui::print(line.trim_end())
    })
}
