//! `verify`: checks a signature, a coin's proof or evidence with the committee file alone.

use std::path::Path;

use quorate::storage::file;
use quorate::{Coin, Committee, Error, Evidence, Key, PublicKey, Sign, Toss};

use super::{input, succession};
use crate::failure::{Failure, InFile, Result};
use crate::files::{self, MIB};
use crate::{args, load, text, ui};

/// A compressed point of BLS12-381's first group.
const PROOF_LEN: usize = 48;
/// ECDSA's `r` and `s`.
const SCALARS_LEN: usize = 64;

pub fn verify(args: &args::Verify) -> Result {
    if let Some(successor) = &args.successor {
        return succession::verify(args, successor);
    }
    let committee = load::pinned_committee(&args.committee, &args.fingerprint)?;
    if let Some(path) = &args.evidence {
        return evidence(&committee, path);
    }
    let key = load::key(&committee, args.key.as_deref().unwrap_or_default())?;
    let label = args.label.bytes()?;
    match (&args.signature, args.toss, &args.proof) {
        (Some(path), ..) if args.input.is_given() => {
            let (message, key) = (input::message(&args.input, label, key)?, committee.key(&key.name)?);
            signature(&key, &key.derive(&args.path.clone().unwrap_or_default())?, &message, path)?;
            ui::print("valid")
        }
        (_, Some(number), Some(path)) => {
            let public = committee.key::<Coin>(&key.name)?.public().clone();
            let proof = files::read(path, "a proof", MIB)?;
            let coin = public.verify(Toss::new(label, number), &proof).map_err(|error| match error {
                Error::VerificationFailed { .. } if proof.len() != PROOF_LEN => {
                    wrong_length(error, &format!("{PROOF_LEN} bytes"), proof.len()).in_file(path)
                }
                Error::VerificationFailed { .. } => Failure::from(error).in_file(path),
                error => error.into(),
            })?;
            ui::note("the proof is valid, and the coin is:");
            ui::print(hex::encode(coin.as_bytes()))
        }
        _ => Err(Failure::usage("pass --in with --signature, or --toss with --proof")),
    }
}

/// An ECDSA signature may have its fixed size, or be in DER.
fn signature(key: &Key<Sign>, public: &PublicKey<Sign>, message: &[u8], path: &Path) -> Result {
    let signature = files::read(path, "a signature", MIB)?;
    let Err(error) = public.verify(message, &signature) else { return Ok(()) };
    let (len, found) = (key.signature_len(), signature.len());
    let failure = match public.verify_der(message, &signature) {
        Ok(_) => return Ok(()),
        Err(_) if found == len => match signature.get(SCALARS_LEN).filter(|_| key.spec().digests) {
            Some(id @ 4..) => Failure::from(error).hint(format_args!(
                "Expected a recovery id of 0 to 3 as its last byte, and found {id}. Ethereum's older `v` is 27 more than the id."
            )),
            _ => error.into(),
        },
        Err(Error::Unsupported { .. }) => wrong_length(error, &format!("{len} bytes"), found),
        Err(as_der) => wrong_length(as_der, &format!("{len} bytes, or DER of at most 72 with nothing after it"), found),
    };
    Err(failure.in_file(path))
}

fn wrong_length(error: Error, expected: &str, found: usize) -> Failure {
    Failure::from(error)
        .hint(format_args!("Expected {expected}, and found {}.", text::count(found, "byte")))
        .hint("The file must hold the raw bytes that `combine` writes: not hex or base64, and no line end.")
}

fn evidence(committee: &Committee, path: &Path) -> Result {
    let evidence = match Evidence::from_bytes(&files::read(path, "evidence", file::EVIDENCE_LIMIT)?) {
        Err(error @ Error::Invalid { .. }) => return Err(Failure::no(error).in_file(path)),
        read => read.in_file(path)?,
    };
    let member = evidence.verify(committee).in_file(path)?;
    let (scheme, epoch) = (evidence.share().scheme(), committee.epoch());
    ui::print(format_args!(
        "valid: the enclave of member {member} signed a wrong {scheme} share in epoch {epoch}"
    ))
}
