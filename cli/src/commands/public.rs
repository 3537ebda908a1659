//! `pubkey`, `encrypt` and `verify`: what anyone can do with the committee file.

use std::path::Path;

use quorate::{Coin, Committee, Decrypt, Error, Evidence, KeySpec, Purpose, Sign, Toss, limits};
use zeroize::Zeroizing;

use crate::args::{self, KeyFormat};
use crate::failure::{Failure, InFile, Result};
use crate::files::{self, Access, MIB, Output};
use crate::{load, ui};

pub fn pubkey(args: &args::Pubkey) -> Result {
    let committee = load::committee(&args.committee)?;
    let key = load::key(&committee, &args.key)?;
    let raw = raw_public_key(&committee, key)?;
    if raw.is_empty() {
        return Err(Failure::usage(format_args!(
            "key {} is a {} key, which has no public key",
            key.name, key.scheme
        ))
        .hint("For coins that anyone can check, use standard-coin-bls or split-coin-bls."));
    }
    match args.format {
        KeyFormat::Hex => ui::print(hex::encode(raw)),
        KeyFormat::Pem => ui::print_bytes(pem(&committee, key)?.as_bytes()),
    }
}

pub fn raw_public_key(committee: &Committee, key: &KeySpec) -> Result<Vec<u8>> {
    Ok(match key.scheme.purpose() {
        Purpose::Sign => committee.key::<Sign>(&key.name)?.public().raw().into(),
        Purpose::Coin => committee.key::<Coin>(&key.name)?.public().raw().into(),
        _ => committee.key::<Decrypt>(&key.name)?.public().raw().into(),
    })
}

fn pem(committee: &Committee, key: &KeySpec) -> Result<String> {
    let pem = match key.scheme.purpose() {
        Purpose::Decrypt => committee.key::<Decrypt>(&key.name).and_then(|key| key.public().to_pem()),
        _ => committee.key::<Sign>(&key.name).and_then(|key| key.public().to_pem()),
    };
    pem.map_err(|_| {
        Failure::usage(format_args!("a {} key has no standard PEM form; use --format hex", key.scheme))
    })
}

pub fn encrypt(args: &args::Encrypt) -> Result {
    let out = Output::new(&args.out)?;
    let committee = load::committee(&args.committee)?;
    let key = committee.key::<Decrypt>(&load::key(&committee, &args.key)?.name)?;
    let label = args.label.bytes()?;
    let plaintext = Zeroizing::new(files::read(&args.input, "a plaintext", limits::INPUT)?);
    out.write(&key.public().encrypt(label, &plaintext)?, Access::Public)
}

pub fn verify(args: &args::Verify) -> Result {
    let committee = load::committee(&args.committee)?;
    if let Some(evidence) = &args.evidence {
        return verify_evidence(&committee, evidence);
    }
    let key = load::key(&committee, args.key.as_deref().unwrap_or_default())?;
    let label = args.label.bytes()?;
    match (&args.input, &args.signature, args.toss, &args.proof) {
        (Some(message), Some(path), ..) => {
            let public = committee.key::<Sign>(&key.name)?.public().clone();
            let (message, signature) =
                (load::message(message, label, key)?, files::read(path, "a signature", MIB)?);
            let as_der = |error| public.verify_der(&message, &signature).map(drop).or(Err(error));
            public
                .verify(&message, &signature)
                .or_else(as_der)
                .map_err(|error| not_valid(error, path, &signature))?;
            ui::print("valid")
        }
        (.., Some(number), Some(path)) => {
            let public = committee.key::<Coin>(&key.name)?.public().clone();
            let proof = files::read(path, "a proof", MIB)?;
            let coin = public
                .verify(Toss::new(label, number), &proof)
                .map_err(|error| not_valid(error, path, &proof))?;
            ui::note("the proof is valid, and the coin is:");
            ui::print(hex::encode(coin.as_bytes()))
        }
        _ => Err(Failure::usage("pass --in with --signature, or --toss with --proof")),
    }
}

fn not_valid(error: Error, path: &Path, content: &[u8]) -> Failure {
    if !matches!(error, Error::NotValid { .. }) {
        return error.into();
    }
    let failure = Failure::from(error).in_file(path);
    if !content.is_empty() && content.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
    {
        return failure
            .hint("This file is text. It must hold the raw bytes that `combine` writes, not hex or base64.");
    }
    failure
}

fn verify_evidence(committee: &Committee, path: &Path) -> Result {
    let evidence = match Evidence::from_bytes(&files::read(path, "evidence", limits::FILE)?) {
        Err(error @ Error::Invalid { .. }) => return Err(Failure::no(error).in_file(path)),
        read => read.in_file(path)?,
    };
    let member = evidence.verify(committee).in_file(path)?;
    let (scheme, epoch) = (evidence.share().scheme(), committee.epoch());
    ui::print(format_args!(
        "valid: the enclave of member {member} signed a wrong {scheme} share in epoch {epoch}"
    ))
}
