//! `setup` and `handover`: the commands that write a member's directory.

use std::path::Path;
use std::time::Instant;

use quorate::setup::{self, Change, Consent, Outcome, Previous, Session};
use quorate::storage::{COMMITTEE_FILE, NewDirectory};
use quorate::{Committee, KeySpec, Quorum, Scheme};

use crate::drive::Operator;
use crate::failure::{Failure, InFile, Result};
use crate::roster::RosterFile;
use crate::ui::{self, Status};
use crate::{args, load, spelling, text};

/// The schemes that `demo` runs, and `setup --local` makes by default.
pub const BASE_SCHEMES: [Scheme; 11] = [
    Scheme::StandardEncryption,
    Scheme::SplitEncryption,
    Scheme::CommonEncryption,
    Scheme::StandardSignature,
    Scheme::SplitSignature,
    Scheme::CommonSignature,
    Scheme::StandardCoin,
    Scheme::SplitCoin,
    Scheme::CommonCoin,
    Scheme::StandardCoinBls,
    Scheme::SplitCoinBls,
];

/// One key of each base scheme, named after it, with quorum t+1.
pub fn base_keys(faults: u16) -> Result<Vec<KeySpec>> {
    let quorum = Quorum::new(faults + 1)?;
    Ok(BASE_SCHEMES.map(|scheme| KeySpec::new(scheme.name(), scheme, quorum)).into())
}

pub fn setup(args: &args::Setup) -> Result {
    let (Some(roster), Some(identity)) = (&args.roster, &args.identity) else { return local(args) };
    let file = RosterFile::read(roster)?;
    if file.roster.previous().is_some() {
        return Err(Failure::usage("has `previous`, so it is a handover's roster")
            .in_file(roster)
            .hint("Run `quorate handover` with it."));
    }
    let operator = Operator::new(file, roster, identity)?;
    let backend = load::backend(args.enclave.image.as_deref())?;
    let session = Session::setup(&operator.file.roster, &operator.identity(), &backend).in_file(roster)?;
    let place = NewDirectory::new(&args.dir)?;
    let outcome = operator.run(session, Some((place, &args.dir)), args.listen.as_deref())?;
    report(&outcome, Some(&args.dir))
}

fn local(args: &args::Setup) -> Result {
    let members = args.members.unwrap_or(1);
    let most = (members - 1) / 2;
    let faults = args.faults.unwrap_or(most);
    if faults > most {
        return Err(Failure::usage(format_args!(
            "--faults {faults} is too many: fewer than half of the members may be faulty, so at most {most} of {members}"
        )));
    }
    let key = |key: &String| {
        spelling::key(key, members, faults)
            .map_err(|problem| Failure::usage(format_args!("--key {}: {problem}", text::quote(key))))
    };
    let keys = if args.keys.is_empty() {
        base_keys(faults)?
    } else {
        args.keys.iter().map(key).collect::<Result<_>>()?
    };
    let backend = load::backend(args.enclave.image.as_deref())?;
    let place = NewDirectory::new(&args.dir)?;

    let what = format!("{} for {}", text::count(keys.len(), "key"), text::count(members.into(), "member"));
    if members > 32 {
        ui::note(format_args!("generating {what}; one process does the work of all, so this takes a while"));
    }
    let (began, status) = (Instant::now(), Status::new(format_args!("generating {what}")));
    let made = setup::local(members, faults, &keys, &backend)?;
    place.write_local(&made)?;
    drop(status);
    ui::note(format_args!(
        "generated {what}, of whom {faults} may be faulty, in {}",
        ui::duration(began.elapsed())
    ));
    ui::note(format_args!(
        "wrote {} and {} to {}; the fingerprint is:",
        args.dir.join(COMMITTEE_FILE).display(),
        args.dir.join("1").display(),
        args.dir.join(members.to_string()).display()
    ));
    ui::print(made.committee.fingerprint())
}

pub fn handover(args: &args::Handover) -> Result {
    let file = RosterFile::read(&args.roster)?;
    let sealed = args.from_dir.as_deref().map(load::Directory::read).transpose()?;
    let old = match (&sealed, &args.from_committee) {
        (Some(sealed), _) => sealed.committee.clone(),
        (None, Some(path)) => load::committee(path)?,
        (None, None) => return Err(Failure::usage("pass --from-dir or --from-committee")),
    };
    if file.roster.previous().is_none() {
        return Err(Failure::usage("has no `previous`, which a handover's roster needs")
            .in_file(&args.roster)
            .hint(format_args!("Add at the top: previous = \"{}\"", old.fingerprint())));
    }
    let changes = setup::changes(&old, &file.roster).in_file(&args.roster)?;
    let consent = consent([args.allow_lower_quorum, args.allow_drop, args.allow_rotate]);
    let mut lines = vec![format!(
        "handover from epoch {} ({}) to epoch {}:",
        old.epoch(),
        old.fingerprint(),
        old.epoch().next()?
    )];
    lines.extend(changes.iter().map(|change| match flag_for(change) {
        Some(flag) => format!("  {change} (needs {flag})"),
        None => format!("  {change}"),
    }));
    if args.dry_run {
        return lines.iter().try_for_each(ui::print);
    }
    lines.iter().for_each(ui::note);

    let operator = Operator::new(file, &args.roster, &args.identity)?;
    let identity = operator.identity();
    if old.members().any(|id| old.operator(id) == Some(identity.public_key())) {
        let mut missing: Vec<_> =
            changes.iter().filter(|change| !consent.covers(change)).filter_map(flag_for).collect();
        missing.sort_unstable();
        missing.dedup();
        if !missing.is_empty() {
            return Err(Failure::usage(
                "this handover makes changes that need your consent; nothing was signed",
            )
            .hint(format_args!("If you agree to them, run it again with {}.", missing.join(" "))));
        }
    }
    let image = args.enclave.image.as_deref();
    let backend = load::backend(image)?;
    let previous = match sealed {
        None => Previous::Committee(old),
        Some(sealed) => {
            let old_backend = match args.from_enclave.as_deref() {
                Some(old_image) => load::backend(Some(old_image))?,
                None if sealed.is_software() => quorate::Backend::software(),
                None => backend.clone(),
            };
            Previous::Member(sealed.open(&old_backend, "--from-enclave")?)
        }
    };
    let session = Session::handover(&operator.file.roster, &identity, &backend, previous, consent)
        .in_file(&args.roster)?;
    let id = session.id();
    let place = match (&args.dir, session.is_leaving()) {
        (Some(directory), false) => Some((NewDirectory::new(directory)?, directory.as_path())),
        (None, true) => None,
        (Some(_), true) => {
            return Err(Failure::usage(format_args!(
                "member {id} is leaving and gets no keys; leave out --dir"
            )));
        }
        (None, false) => {
            return Err(Failure::usage(format_args!(
                "member {id} is in the next epoch; pass --dir for its keys"
            )));
        }
    };
    let outcome = operator.run(session, place, args.listen.as_deref())?;
    if let Some(directory) = &args.from_dir {
        ui::note(format_args!(
            "{} is unchanged; `quorate retire` it once the new epoch is in use",
            directory.display()
        ));
    }
    report(&outcome, args.dir.as_deref())
}

const CONSENT_FLAGS: [&str; 3] = ["--allow-lower-quorum", "--allow-drop", "--allow-rotate"];

/// What those flags agree to.
fn consent(given: [bool; 3]) -> Consent {
    let mut consent = Consent::default();
    [consent.lower_quorum, consent.drop_keys, consent.rotate_keys] = given;
    consent
}

/// The flag that consents to a change, if it needs one.
fn flag_for(change: &Change) -> Option<&'static str> {
    CONSENT_FLAGS
        .into_iter()
        .find(|&left_out| !consent(CONSENT_FLAGS.map(|flag| flag != left_out)).covers(change))
}

fn report(outcome: &Outcome, directory: Option<&Path>) -> Result {
    for (member, reason) in &outcome.left_out {
        ui::warn(format_args!("member {member} holds no keys, as it was left out: {reason}"));
    }
    if !outcome.unconfirmed.is_empty() {
        let members = text::members(outcome.unconfirmed.iter().map(|id| id.get()));
        ui::warn(format_args!(
            "no signature on the committee file came from {members}; ask for a `quorate check` there"
        ));
    }
    announce(&outcome.committee, directory)
}

pub fn announce(committee: &Committee, directory: Option<&Path>) -> Result {
    if let Some(directory) = directory {
        ui::note(format_args!("wrote epoch {} to {}", committee.epoch(), directory.display()));
    }
    ui::note("compare this fingerprint with every other operator's before you use the keys:");
    ui::print(committee.fingerprint())
}
