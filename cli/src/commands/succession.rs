//! `succeed` and `verify --succession`: the old operators' word on which committee follows theirs.

use std::path::{Path, PathBuf};

use quorate::setup::{self, Consent, SucceedError};
use quorate::storage::{self, SEALED_FILE, SUCCESSION_LIMIT};
use quorate::{Committee, Error, MemberId, Succession};
use serde_json::json;

use crate::failure::{Exit, Failure, InFile, Result};
use crate::files::{self, Access, Output};
use crate::report::{self, Report};
use crate::{args, identity, load, text, ui};

pub fn succeed(args: &args::Succeed) -> Result {
    Report::of_lasting_work(args.json, |report| sign(args, report))
}

fn sign(args: &args::Succeed, report: &mut Report) -> Result {
    let output = output(&args.out, args.json)?;
    let (old, new) =
        (load::pinned_committee(&args.dir, &args.fingerprint)?, load::committee(&args.successor)?);
    describe(&old, &new, report);
    let identity = identity::open(&args.identity, args.passphrase_file.as_deref(), args.record.as_deref())?;
    let mut consent = Consent::default();
    (consent.drop_keys, consent.rotate_keys, consent.takeover) =
        (args.allow_drop, args.allow_rotate, args.allow_takeover);
    let signed = setup::succeed(&old, &new, &identity, consent, args.allow_fork)
        .map_err(|error| refusal(error, args, &new, report).hint("Nothing was signed."))?;
    report.add(json!({ "member": signed.signers().next().map(MemberId::get) }));
    output.write(&signed.to_bytes(), Access::Public)?;
    if args.dir.join(SEALED_FILE).exists()
        && let Err(error) = storage::record_succession(&args.dir, &signed)
    {
        ui::warn(format_args!("`retire` will not know of this signature: {error}"));
    }
    report::warn_of_members(&new);
    ui::note(format_args!(
        "signed that epoch {} ({}) succeeds epoch {} ({})",
        new.epoch(),
        new.fingerprint(),
        old.epoch(),
        old.fingerprint()
    ));
    let signers = match old.is_weighted() {
        true => format!("old operators who weigh {} together", needed(&old)),
        false => text::count(needed(&old).into(), "old operator"),
    };
    ui::note(format_args!("`quorate verify --succession` merges the files of {signers} into a proof"));
    Ok(())
}

fn refusal(error: SucceedError, args: &args::Succeed, new: &Committee, report: &mut Report) -> Failure {
    let failure = Failure::usage(&error).in_file(&args.successor);
    match error {
        SucceedError::NotAnOperator => Failure::usage(error).in_file(&args.identity),
        SucceedError::MadeOverALog => {
            failure.hint("The old operators' nodes sign on the log. Take the proof from the chain.")
        }
        SucceedError::Unendorsed { .. } => failure.hint("Another member's copy may have more signatures."),
        SucceedError::NeedsConsent { dropped, replaced, takeover } => {
            let changes = [
                (!dropped.is_empty(), "--allow-drop", format!("It drops {}", dropped.join(", "))),
                (!replaced.is_empty(), "--allow-rotate", format!("It replaces {}", replaced.join(", "))),
                (
                    takeover,
                    "--allow-takeover",
                    "Too few old operators have signed it to show that it is real".into(),
                ),
            ];
            let changes = changes.iter().filter(|(needed, ..)| *needed);
            report.add(json!({ "missing_flags": Vec::from_iter(changes.clone().map(|(_, flag, _)| flag)) }));
            changes
                .fold(failure, |failure, (_, flag, change)| {
                    failure.hint(format_args!("{change} (needs {flag})."))
                })
                .hint(format_args!(
                    "Anyone can make such a file. First ask those who took part whether theirs is {}.",
                    new.fingerprint()
                ))
        }
        SucceedError::Fork { .. } => failure
            .hint("With two proofs, clients can follow different committees.")
            .hint("If the first is lost or given up, run this again with --allow-fork."),
        SucceedError::Record(error) => Failure::from(error)
            .hint("What an identity signs is recorded first. --record DIR names a place for that."),
        _ => failure,
    }
}

pub fn verify(args: &args::Verify, successor: &Path) -> Result {
    Report::of_check(args.json, |report| check(args, successor, report))
}

fn check(args: &args::Verify, successor: &Path, report: &mut Report) -> Result {
    let output = args.out.as_deref().map(|out| output(out, args.json)).transpose()?;
    let (old, new) =
        (load::pinned_committee(&args.committee, &args.fingerprint)?, load::committee(successor)?);
    describe(&old, &new, report);
    let proof = proof(&old, (&new, successor), &args.succession, report)?;
    output.iter().try_for_each(|output| output.write(&proof.to_bytes(), Access::Public))?;
    let verdict = format!(
        "valid: epoch {} ({}) succeeds epoch {}, as signed by {}",
        new.epoch(),
        new.fingerprint(),
        old.epoch(),
        text::members(proof.signers().map(MemberId::get))
    );
    // Anything but a new file may be standard output, which must then hold the proof alone.
    if args.json || !matches!(output, None | Some(Output::File(_))) {
        ui::note(verdict);
        return Ok(());
    }
    ui::print(verdict)
}

/// Merges `paths` into a proof. A bad file is only named, so that one faulty operator cannot spoil it.
pub fn proof(
    old: &Committee,
    (new, new_path): (&Committee, &Path),
    paths: &[PathBuf],
    report: &mut Report,
) -> Result<Succession> {
    let mut proof = Succession::new(old, new).in_file(new_path)?;
    let mut rejected = Vec::new();
    for path in paths {
        let merged = match files::read_unnamed(path, "a succession", SUCCESSION_LIMIT) {
            Ok(bytes) => {
                Succession::from_bytes(&bytes).and_then(|part| proof.merge(old, &part)).map_err(Failure::from)
            }
            // A faulty operator can send too long a file. A name of no file is this user's own slip.
            Err(failure) if path.is_file() => Err(failure),
            Err(failure) => return Err(failure.in_file(path)),
        };
        if let Err(Failure { message: error, .. }) = merged {
            ui::warn(format_args!("rejected {}: {error}", path.display()));
            rejected.push(json!({ "file": path.to_string_lossy(), "reason": error }));
        }
    }
    let signers = Vec::from_iter(proof.signers().map(MemberId::get));
    report.add(json!({ "signers": signers, "needed": needed(old), "rejected": rejected }));
    match proof.verify(old, new) {
        Ok(()) => Ok(proof),
        Err(_) if rejected.len() == paths.len() => {
            Err(Failure::no("no file holds a valid signature of this succession"))
        }
        Err(error @ Error::TooFewSigners { .. }) => {
            let missing = old.members().map(MemberId::get).filter(|id| !signers.contains(id));
            Err(Failure::new(Exit::NotYet, error)
                .hint(format_args!("There is no signature of {}.", text::members(missing))))
        }
        Err(error) => Err(error.into()),
    }
}

/// The weight of old operators that a proof takes.
fn needed(old: &Committee) -> u16 {
    old.size() - old.faults()
}

fn describe(old: &Committee, new: &Committee, report: &mut Report) {
    report.add(json!({ "previous": old.fingerprint().to_string() }));
    report.add(report::committee(new));
}

fn output(path: &Path, json: bool) -> Result<Output> {
    if json && files::is_stream(path) {
        return Err(Failure::usage("--json takes standard output, so --out needs a file"));
    }
    Output::new(path)
}
