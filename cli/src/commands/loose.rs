//! `loose`: the owner's side of an import, and the recipient's side of an export.

use std::path::{Path, PathBuf};

use quorate::loose::{self, Recipient, Terms};
use quorate::storage::file;
use quorate::{MemberId, Quorum};
use serde_json::{Value, json};
use zeroize::Zeroizing;

use crate::failure::{Failure, InFile, Result};
use crate::files::{self, Access, KIB, MIB, Output};
use crate::{args, load, text, ui};

pub fn run(command: &args::Loose) -> Result {
    match command {
        args::Loose::Deal(args) => deal(args),
        args::Loose::Recipient(args) => ui::print(hex::encode(recipient(args)?.public())),
        args::Loose::Open(args) => open(args),
    }
}

/// No error quotes the file.
fn secret(path: &Path) -> Result<Zeroizing<[u8; 32]>> {
    let bytes = Zeroizing::new(files::read(path, "a secret", KIB)?);
    files::warn_if_shared(path);
    let (text, mut secret) = (file::decode(&bytes), Zeroizing::new([0; 32]));
    let digits = text.trim().trim_start_matches("0x");
    match base16ct::mixed::decode(digits, secret.as_mut()).map(<[u8]>::len) {
        Ok(32) => Ok(secret),
        _ => Err(Failure::usage("does not hold exactly 64 hex digits").in_file(path)),
    }
}

fn recipient(args: &args::Recipient) -> Result<Recipient> {
    Ok(Recipient::from_seed(&*secret(&args.secret)?))
}

/// The member and the bytes in `field` of each answer in these files. An answer that is a refusal is skipped.
fn answers(paths: &[PathBuf], field: &str) -> Result<Vec<(MemberId, Vec<u8>)>> {
    let mut all = Vec::new();
    for path in paths {
        let bytes = files::read(path, "a file of answers", MIB)?;
        for answer in serde_json::Deserializer::from_str(&file::decode(&bytes)).into_iter::<Value>() {
            let answer = answer.map_err(Failure::usage).in_file(path)?;
            let read = || {
                let member = MemberId::new(answer.get("member")?.as_u64()?.try_into().ok()?).ok()?;
                Some((member, text::from_hex(answer.get(field)?.as_str()?).ok()?))
            };
            match (read(), answer.get("error")) {
                (Some(found), _) => all.push(found),
                (None, Some(error)) => ui::warn(format_args!("{} holds a refusal: {error}", path.display())),
                (None, None) => {
                    return Err(
                        Failure::usage(format_args!("holds an answer with no `{field}`")).in_file(path)
                    );
                }
            }
        }
    }
    Ok(all)
}

fn deal(args: &args::Deal) -> Result {
    let committee = load::pinned_committee(&args.committee, &args.fingerprint)?;
    let offers = answers(&args.offers, "offer")?;
    let mut terms = Terms::new(args.scheme, Quorum::new(args.quorum)?, offers.iter().map(|offer| offer.0));
    (terms.protocol, terms.digests, terms.exportable) = (args.protocol, args.digests, args.exportable);
    let (record, deal) =
        loose::deal(&committee, &terms, &*secret(&args.secret)?, &offers.into_iter().collect())?;
    let holders = text::members(terms.holders.iter().map(|id| id.get()));
    ui::note(format_args!("key {} is for {holders}. Keep your copy until they report it", record.id()));
    ui::print(json!({ "deal": hex::encode(deal) }))
}

fn open(args: &args::Open) -> Result {
    let out = Output::new(&args.out)?;
    let parcels = Vec::from_iter(answers(&args.parcels, "parcel")?.into_iter().map(|(_, parcel)| parcel));
    let secret = recipient(&args.recipient)?.open(args.id, &parcels)?;
    let mut line = Zeroizing::new([b'\n'; 65]);
    // It fails only for want of room.
    let _ = base16ct::lower::encode(&*secret, line.as_mut());
    out.write(&*line, Access::Keys)
}
