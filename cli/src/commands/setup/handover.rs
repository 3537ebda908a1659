//! `handover`: shows what the next roster changes, asks for consent, and takes part.

use std::path::Path;

use quorate::setup::{self, Change, Consent, Identity, Previous, Reviewer, Roster, Session};
use quorate::storage::{self, file};
use quorate::{Backend, Committee, Evidence, Member};
use serde_json::json;

use super::operator::{Call, Operator};
use crate::failure::{Failure, InFile, Result};
use crate::report::Report;
use crate::{args, files, load, roster, ui};

pub fn handover(args: &args::Handover) -> Result {
    Report::of_lasting_work(args.run.json, |report| {
        report.add(json!({ "dry_run": args.run.dry_run, "signed": false }));
        run(args, report)
    })
}

fn run(args: &args::Handover, report: &mut Report) -> Result {
    let file = roster::read(&args.roster)?;
    let directory = args.from_dir.as_deref().map(load::Directory::read).transpose()?;
    let old = match (directory.as_ref().zip(args.from_dir.as_ref()), &args.from_committee) {
        (Some((directory, path)), _) => {
            args.fingerprint.check(&directory.committee, path).map(|()| directory.committee.clone())?
        }
        (None, Some(path)) => load::pinned_committee(path, &args.fingerprint)?,
        (None, None) => return Err(Failure::usage("pass --from-dir or --from-committee")),
    };
    if file.roster.previous().is_none() {
        return Err(Failure::usage("has no `previous`, which a handover's roster needs")
            .in_file(&args.roster)
            .hint(format_args!("Add at the top: previous = \"{}\"", old.fingerprint()))
            .hint("`quorate roster next` writes such a roster."));
    }
    report.add(json!({ "previous": old.fingerprint().to_string() }));

    // The changes are worth seeing even if the keys do not open.
    let backend = load::backend(&args.enclave)?;
    let member = directory.map(|directory| open(&directory, args, &backend)).transpose();
    let evidence = args.evidence.iter().map(|path| evidence(path, &old)).collect::<Result<Vec<_>>>()?;
    let mut reviewer = Reviewer::default();
    reviewer.images.extend(backend.measurement());
    reviewer.convicted.extend(member.iter().flatten().flat_map(Member::convicted));
    reviewer.convicted.extend(evidence.iter().map(|evidence| evidence.share().member()));
    let changes = setup::review(&old, &file.roster, &reviewer).in_file(&args.roster)?;
    show(&changes, &old, args, report)?;
    warn_of_convicts(&reviewer, &old, &file.roster);

    let call = Call {
        roster: &args.roster,
        identity: &args.identity,
        dir: args.dir.as_deref(),
        from_dir: args.from_dir.as_deref(),
        listen: args.listen.as_deref(),
        record: args.record.as_deref(),
        enclave: &args.enclave,
        run: &args.run,
    };
    let operator = Operator::new(call, file, report)?;
    let member = member?;
    let mut given = args.consent.flags();
    if old.members().any(|id| old.operator(id) == Some(operator.identity.public_key())) {
        refuse_a_fork(args, &old, &operator.identity)?;
        let needed = changes.iter().filter(|change| !consent(given).covers(change));
        let mut missing: Vec<_> = needed.filter_map(flag_for).collect();
        missing.sort_unstable();
        missing.dedup();
        report.add(json!({ "missing_flags": missing }));
        let remedy = format!("If you agree to them, run it again with {}.", missing.join(" "));
        match (missing.is_empty(), args.run.dry_run) {
            (true, _) => {}
            // A dry run is how an operator learns of the flags, so it goes on as if it had them.
            (false, true) => {
                ui::warn(format_args!("some changes need your consent. {remedy}"));
                given.fill(true);
            }
            (false, false) => {
                let problem = "this handover makes changes that need your consent; nothing was signed";
                return Err(Failure::usage(problem).hint(remedy));
            }
        }
    }
    if let Some(member) = member.as_ref().filter(|_| !args.run.dry_run) {
        for error in evidence.iter().filter_map(|evidence| member.convict(evidence).err()) {
            ui::warn(format_args!("the evidence counts in this run, but was not stored: {error}"));
        }
    }
    let previous = member.map_or(Previous::Committee(old), Previous::Member);
    let session =
        Session::handover(&operator.file.roster, &operator.identity, &backend, previous, consent(given));
    let session = session.in_file(&args.roster)?;
    operator.take_part(session, report)
}

fn open(directory: &load::Directory, args: &args::Handover, new_backend: &Backend) -> Result<Member> {
    let backend = match args.from_enclave.as_deref() {
        Some(image) => load::image(image)?,
        None if directory.is_software() => load::software(&args.enclave)?,
        None => new_backend.clone(),
    };
    let member = directory.open(&backend, "--from-enclave")?;
    // It may have shown that the common keys are exposed.
    match member.damaged_evidence().first() {
        Some(error) => Err(Failure::usage(format_args!("stored evidence is damaged: {error}"))
            .hint("Replace it with another member's copy, or move it away if it convicted no one.")),
        None => Ok(member),
    }
}

fn evidence(path: &Path, old: &Committee) -> Result<Evidence> {
    let evidence =
        Evidence::from_bytes(&files::read(path, "evidence", file::EVIDENCE_LIMIT)?).in_file(path)?;
    evidence.verify(old).map_err(Failure::usage).in_file(path).map(|_| evidence)
}

fn warn_of_convicts(reviewer: &Reviewer, old: &Committee, roster: &Roster) {
    let takes_part = |&id: &_| roster.operator(id) == old.operator(id) || roster.leaving().contains(&id);
    for id in old.members().filter(|id| reviewer.convicted.contains(id)).filter(takes_part) {
        ui::warn(format_args!("member {id}'s enclave is convicted, and the roster still lists that member"));
    }
}

/// A dry run's result is this list, so there it goes to standard output.
fn show(changes: &[Change], old: &Committee, args: &args::Handover, report: &mut Report) -> Result {
    let entry = |change: &Change| json!({ "change": change.to_string(), "needs": flag_for(change) });
    report.add(json!({ "changes": Vec::from_iter(changes.iter().map(entry)) }));
    let title = format!(
        "handover from epoch {} ({}) to epoch {}:",
        old.epoch(),
        old.fingerprint(),
        old.epoch().next()?
    );
    let lines = changes.iter().map(|change| match flag_for(change) {
        Some(flag) => format!("  {change} (needs {flag})"),
        None => format!("  {change}"),
    });
    let mut lines = [title].into_iter().chain(lines);
    if args.run.dry_run && !args.run.json {
        return lines.try_for_each(ui::print);
    }
    lines.for_each(ui::note);
    Ok(())
}

/// Two successors of one epoch would both be valid, and hold the same keys.
fn refuse_a_fork(args: &args::Handover, old: &Committee, identity: &Identity) -> Result {
    let beside = args.from_dir.as_deref().and_then(|directory| storage::find_successors(directory, old).ok());
    let beside = beside.into_iter().flatten().next().map(|successor| successor.path);
    let Some(proof) = beside.or(identity.handed_over(old.fingerprint())?) else { return Ok(()) };
    let problem = format!("epoch {} already has a successor, as {} shows", old.epoch(), proof.display());
    if args.allow_fork {
        ui::warn(format_args!("{problem}; retire every directory of the one that you give up"));
        return Ok(());
    }
    Err(Failure::usage(problem)
        .hint("Hand over from that successor. A second one would be just as valid, and hold the same keys.")
        .hint("If the first is lost or given up, run this again with --allow-fork. Nothing was signed."))
}

/// What the flags of [`args::Consent::FLAGS`] agree to.
fn consent(given: [bool; 7]) -> Consent {
    let mut consent = Consent::default();
    [
        consent.lower_quorum,
        consent.drop_keys,
        consent.rotate_keys,
        consent.images,
        consent.exposed_keys,
        consent.takeover,
        consent.weaker_checks,
    ] = given;
    consent
}

/// The flag that consents to a change, if it needs one.
fn flag_for(change: &Change) -> Option<&'static str> {
    let flags = args::Consent::FLAGS;
    flags.into_iter().find(|&left_out| !consent(flags.map(|flag| flag != left_out)).covers(change))
}
