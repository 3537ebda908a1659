//! `retire`: erases one epoch of one member, once the next can do its work.

use std::fs;
use std::io::{self, BufRead, Read};
use std::path::Path;

use quorate::Committee;
use quorate::storage::{self, COMMITTEE_FILE, Erasure, Successor, Target};
use serde_json::{Value, json};

use super::succession;
use crate::failure::{Failure, InFile, Result};
use crate::report::{self, Report};
use crate::{args, ending, load, text, ui};

const ABANDON: &str = "To give this member's keys up for good, pass --abandon.";

pub fn retire(args: &args::Retire) -> Result {
    Report::of_lasting_work(args.json, |report| erase(args, report))
}

fn erase(args: &args::Retire, report: &mut Report) -> Result {
    load::require_member_directory(&args.dir)?;
    // A link is followed this once, so all that follows is about one directory.
    let directory = fs::canonicalize(&args.dir).in_file(&args.dir)?;
    let erasure = Erasure::of_member(&directory)?;
    report.add(json!({ "dir": directory.to_string_lossy() }));
    match load::committee(&directory.join(COMMITTEE_FILE)) {
        Ok(old) => {
            let (name, epoch, fingerprint) = (old.name(), old.epoch(), old.fingerprint());
            let shown = directory.display();
            ui::note(format_args!(
                "{shown} holds a member's keys for epoch {epoch} of {name} ({fingerprint})"
            ));
            report.add(report::committee(&old));
            let successor = (!args.abandon).then(|| successor(args, &directory, &old)).transpose()?;
            report.add(describe_succession(&old, successor.as_ref()));
            if let Some(successor) = &successor {
                check_proof(args, &directory, &old, successor, report)
                    .map_err(|failure| failure.hint("Nothing was erased."))?;
            }
        }
        // Keys whose committee file is damaged must still be erasable.
        Err(failure) if args.abandon => ui::warn(failure.message),
        Err(failure) => {
            return Err(failure
                .hint("Without it no successor can be checked, so nothing was erased. Any member has a copy.")
                .hint(ABANDON));
        }
    }
    erasure.targets().for_each(|target| ui::note(format_args!("to erase: {}", target.path().display())));
    warn_of_links(&erasure);
    if !args.yes {
        confirm()?;
    }
    ending::irrevocably(|| Ok(erasure.erase()?))?;
    report.add(describe_erased(&erasure));
    ui::note(
        "This cannot guarantee that the keys are gone. A backup, a snapshot or the disk's spare blocks may \
         hold a copy, and any copy revives them. The epoch ends only when the other members erase theirs too.",
    );
    Ok(())
}

/// The next epoch, if it follows `old` and is whole.
fn successor(args: &args::Retire, directory: &Path, old: &Committee) -> Result<Successor> {
    let refuse = |failure: Failure| failure.hint("Nothing was erased.");
    let candidates = match &args.successor {
        Some(path) => vec![named_successor(path, old).map_err(refuse)?],
        None => storage::find_successors(directory, old)?,
    };
    if candidates.iter().zip(candidates.iter().skip(1)).any(|(one, next)| one.committee != next.committee) {
        let name = |failure: Failure, next: &Successor| {
            failure.hint(format_args!("{} is {}", next.path.display(), next.committee.fingerprint()))
        };
        let failure = Failure::usage(format_args!("epoch {} has more than one successor", old.epoch()));
        return Err(refuse(candidates.iter().fold(failure, name)).hint(
            "Compare fingerprints with the other operators, and name the right one with --successor.",
        ));
    }
    let mut damage = None;
    for candidate in candidates {
        match candidate.check_whole() {
            Ok(()) => return Ok(candidate),
            Err(error) => damage = Some(error),
        }
    }
    Err(match damage {
        Some(error) => refuse(Failure::usage(format_args!("the successor is not whole: {error}")))
            .hint("Finish it with `quorate recover`, or restore it. If this member has left, name the new committee file."),
        None => refuse(Failure::usage(format_args!("no successor of epoch {} is beside it", old.epoch())))
            .in_file(&args.dir)
            .hint("After a handover, name the new directory with --successor, or the new committee file if this member has left.")
            .hint(ABANDON),
    })
}

/// A committee file from a run over a log may be of one that was abandoned, and only the proof rules that out.
fn check_proof(
    args: &args::Retire,
    directory: &Path,
    old: &Committee,
    next: &Successor,
    report: &mut Report,
) -> Result {
    let Successor { path, committee } = next;
    if !args.succession.is_empty() {
        succession::proof(old, (committee, path), &args.succession, report)?;
        ui::note("its succession is proved");
    } else if committee.chain().is_some() {
        return Err(Failure::usage(
            "was made over a chain's log, so only the proof of succession shows that it took over",
        )
        .in_file(path)
        .hint("Once that proof is final on the chain, name it with --succession."));
    } else {
        let signed = storage::has_succession(directory, committee.fingerprint());
        report.add(json!({ "signed_succession": signed }));
        if !signed {
            ui::note(
                "this operator has not run `quorate succeed` with this directory. Clients need n-t such \
                 signatures to follow to the successor, and signing takes the committee file that is to be erased",
            );
        }
    }
    Ok(())
}

fn named_successor(path: &Path, old: &Committee) -> Result<Successor> {
    let committee = load::committee(path)?;
    if committee.previous() == Some(old.fingerprint()) {
        return Ok(Successor { path: path.into(), committee });
    }
    let found = match committee.previous() {
        _ if committee == *old => "it is that epoch itself".into(),
        Some(previous) => format!("it follows {previous}"),
        None => "it is a first epoch".into(),
    };
    Err(Failure::usage(format_args!("is not the successor of {}: {found}", old.fingerprint())).in_file(path))
}

/// Says which keys end with this epoch, and gives the same for the report.
fn describe_succession(old: &Committee, successor: Option<&Successor>) -> Value {
    let mut lost = Vec::new();
    for key in &old.body().keys {
        let name = &key.spec.name;
        let next = successor.map(|next| next.committee.body().keys.iter().find(|new| new.spec.name == *name));
        match next {
            Some(Some(new)) if new.continues(key) => {}
            Some(Some(_)) => lost.push((name.as_str(), "rotated")),
            Some(None) => lost.push((name, "dropped")),
            None => lost.push((name, "abandoned")),
        }
    }
    let names = Vec::from_iter(lost.iter().map(|(name, how)| format!("{name} ({how})"))).join(", ");
    let facts = successor.map(|Successor { path, committee }| {
        let (epoch, fingerprint) = (committee.epoch(), committee.fingerprint());
        ui::note(format_args!("its successor is epoch {epoch} ({fingerprint}), in {}", path.display()));
        report::warn_of_members(committee);
        let mut facts = report::committee(committee);
        facts.as_object_mut().and_then(|facts| facts.insert("path".into(), path.to_string_lossy().into()));
        facts
    });
    match lost.len() {
        0 => ui::note("it carries every key"),
        count => ui::warn(format_args!("no successor carries {}: {names}", text::count(count, "key"))),
    }
    let lost = Vec::from_iter(lost.iter().map(|(name, how)| json!({ "key": name, "reason": how })));
    json!({ "successor": facts, "not_carried": lost })
}

fn confirm() -> Result {
    ui::note("Without them this member cannot make shares, or help a handover from that epoch.");
    ui::note("Erase them for good? Type yes to go on.");
    let mut answer = Vec::new();
    io::stdin().lock().take(64).read_until(b'\n', &mut answer)?;
    match answer.trim_ascii().to_ascii_lowercase().as_slice() {
        b"y" | b"yes" => Ok(()),
        _ => Err(Failure::usage("not confirmed, so nothing was erased").hint("In a script, pass --yes.")),
    }
}

pub fn warn_of_links(erasure: &Erasure) {
    for path in erasure.linked_elsewhere().map(Target::path) {
        ui::warn(format_args!(
            "{} has other names (hard links), as in a backup. Only this name is removed, and the keys live on under those",
            path.display()
        ));
    }
}

/// Names each file that went and each that stays, and gives the same for the report.
pub fn describe_erased(erasure: &Erasure) -> Value {
    let erased = Vec::from_iter(erasure.targets().map(|target| target.path().to_string_lossy()));
    let left = Vec::from_iter(erasure.left().iter().map(|path| path.to_string_lossy()));
    erased.iter().for_each(|path| ui::note(format_args!("erased {path}")));
    left.iter().for_each(|path| ui::note(format_args!("left {path}")));
    if !left.is_empty() {
        ui::note("If one of those is a copy of the keys, erase it yourself.");
    }
    json!({ "erased": erased, "left": left })
}
