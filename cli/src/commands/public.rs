//! `pubkey`, `encrypt` and `verify`: what anyone can do with the committee file.

use std::path::Path;

use quorate::{Coin, Committee, Decrypt, Error, Evidence, KeySpec, Operation, Purpose, Sign, Toss, limits};
use zeroize::Zeroizing;

use crate::args::{self, KeyFormat};
use crate::failure::{Failure, InFile, Result};
use crate::files::{self, Access, MIB, Output};
use crate::{load, ui};

pub fn pubkey(args: &args::Pubkey) -> Result {
    let committee = load::committee(&args.committee)?;
    let key = load::key(&committee, &args.key)?;
    let Encodings { raw, pem, bytes } = Encodings::of(&committee, key)?;
    if raw.is_empty() {
        return Err(Failure::usage(format_args!(
            "key {} is a {} key, which has no public key",
            key.name, key.scheme
        ))
        .hint("For coins that anyone can check, use standard-coin-bls or split-coin-bls."));
    }
    match (args.format, pem) {
        (KeyFormat::Hex, _) => ui::print(hex::encode(raw)),
        (KeyFormat::Quorate, _) => ui::print_bytes(&bytes),
        (KeyFormat::Pem, Some(pem)) => ui::print_bytes(pem.as_bytes()),
        (KeyFormat::Pem, None) => Err(Failure::usage(format_args!(
            "a {} key has no standard PEM form; use --format hex",
            key.scheme
        ))),
    }
}

/// A public key of any purpose.
pub struct Encodings {
    pub raw: Vec<u8>,
    pem: Option<String>,
    bytes: Vec<u8>,
}

impl Encodings {
    pub fn of(committee: &Committee, key: &KeySpec) -> Result<Self> {
        fn typed<O: Operation>(committee: &Committee, name: &str) -> Result<Encodings> {
            let key = committee.key::<O>(name)?;
            let key = key.public();
            Ok(Encodings { raw: key.raw().into(), pem: key.to_pem().ok(), bytes: key.to_bytes() })
        }
        match key.scheme.purpose() {
            Purpose::Sign => typed::<Sign>(committee, &key.name),
            Purpose::Coin => typed::<Coin>(committee, &key.name),
            _ => typed::<Decrypt>(committee, &key.name),
        }
    }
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
    if !matches!(error, Error::VerificationFailed { .. }) {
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
