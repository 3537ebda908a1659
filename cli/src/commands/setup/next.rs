//! `roster next`: edits an epoch's roster into the next one's, and keeps its comments and layout.

use std::time::Duration;

use quorate::setup::{self, Roster, RosterFile};
use quorate::{Committee, KeySpec, Scheme};
use toml_edit::{Datetime, DocumentMut, Item, TableLike, Value};

use crate::drive::since_1970;
use crate::failure::{Failure, InFile, Result};
use crate::{args, files, load, roster, spelling, text, ui};

pub fn next_roster(args: &args::NextRoster) -> Result {
    let committee = load::pinned_committee(&args.from_dir, &args.fingerprint)?;
    let (path, bytes) = (&args.roster, roster::bytes(&args.roster)?);
    let (old, _) = RosterFile::parse_stored(&bytes, files::parent(path)).in_file(path)?;
    if !describes(&old.roster, &committee) {
        let problem =
            format!("is not the roster of epoch {} in {}", committee.epoch(), args.from_dir.display());
        return Err(Failure::usage(problem).in_file(path).hint(format_args!(
            "That one has the id {}, which `quorate inspect ROSTER` prints.",
            hex::encode(committee.roster_id())
        )));
    }
    let start = start(&args.start).map_err(|problem| Failure::usage(format_args!("--start: {problem}")))?;
    let start = spelling::show_instant(start);

    let mut document: DocumentMut =
        RosterFile::text(&bytes).in_file(path)?.parse().map_err(Failure::usage)?;
    set(document.as_table_mut(), "previous", committee.fingerprint().to_string());
    set(document.as_table_mut(), "start", start.parse::<Datetime>().map_err(Failure::usage)?);
    match (old.roster.log(), args.until) {
        (Some(_), Some(until)) => set(document.as_table_mut(), "until", until),
        (Some(log), None) => {
            return Err(Failure::usage("is for a run over a log, so the next one needs --until HEIGHT")
                .in_file(path)
                .hint(format_args!(
                    "That is the height at which the run is abandoned. Last time it was {}.",
                    log.until
                )));
        }
        (None, Some(_)) => {
            return Err(Failure::usage("has no `chain`, so --until has no meaning").in_file(path));
        }
        (None, None) => {}
    }
    document.remove("leaving");
    for entry in document.get_mut("key").into_iter().flat_map(sections) {
        carry(entry, &committee);
    }
    let text = document.to_string();

    let next = roster::parse_stored(text.as_bytes(), path)?.roster;
    // Collateral lasts about a month, so this is usual, and the roster is needed in order to mend it.
    let refusal = setup::collateral_facts(next.policy(), next.start()).err().map(|error| error.to_string());
    let refusal = refusal.or_else(|| setup::changes(&committee, &next).err().map(|error| error.to_string()));
    if let Some(refusal) = refusal {
        ui::warn(format_args!("handover would refuse this roster: {refusal}"));
    }
    if committee.left_out().next().is_some() {
        let members = text::members(committee.left_out().map(|id| id.get()));
        let how = if next.log().is_some() { "as new" } else { "with --from-committee" };
        ui::note(format_args!("{members} got no keys last time, and will join {how}"));
    }
    ui::note(format_args!(
        "this roster starts at {start}. Edit it as needed, and send all operators the same file"
    ));
    ui::print_bytes(text.as_bytes())
}

/// The ids differ where a default has changed since the roster was run, so this compares what it lists.
fn describes(roster: &Roster, committee: &Committee) -> bool {
    let listed = |spec: &KeySpec| (spec.name.clone(), spec.scheme, spec.quorum, spec.approvals, spec.digests);
    (roster.name(), roster.faults(), roster.previous())
        == (committee.name(), committee.faults(), committee.previous())
        && roster.log().map(|log| log.chain.as_str()) == committee.chain()
        && roster.size() == committee.size()
        && committee.members().all(|id| roster.operator(id) == committee.operator(id))
        && roster.members().iter().all(|member| committee.weight(member.id) == Some(member.weight))
        && committee.left_out().all(|id| roster.operator(id).is_some())
        && roster.keys().iter().map(listed).eq(committee.keys().map(listed))
}

/// A time, or how long from now.
fn start(word: &str) -> Result<Duration, String> {
    let now = since_1970();
    let start = match word.contains(':') {
        true => spelling::instant(word)?.get(),
        false => {
            Duration::from_secs(now.saturating_add(spelling::duration(word)?).as_secs().saturating_add(1))
        }
    };
    setup::UnixTime::new(start).map_err(|error| error.to_string())?;
    if start > now { Ok(start) } else { Err(format!("{} is in the past", text::quote(word))) }
}

/// Makes a key's entry say that it stays as the committee has it.
fn carry(entry: &mut dyn TableLike, committee: &Committee) {
    entry.remove("rotate");
    let name = entry.get("name").and_then(Item::as_str).map(str::trim);
    let Some(spec) = committee.keys().find(|spec| Some(spec.name.as_str()) == name) else { return };
    if spec.scheme == Scheme::SplitCoin {
        set(entry, "forensics", spec.forensics.name());
    }
    if committee.is_exposed(&spec.name) {
        set(entry, "exposed", true);
    }
}

/// Keeps any comment on the field's line.
fn set(section: &mut dyn TableLike, name: &str, value: impl Into<Value>) {
    let mut value = value.into();
    match section.get_mut(name).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(section.insert(name, Item::Value(value))),
    }
}

/// The entries of a list, in each of the ways that TOML has to write one.
fn sections(list: &mut Item) -> Vec<&mut dyn TableLike> {
    match list {
        Item::ArrayOfTables(tables) => tables.iter_mut().map(|table| table as _).collect(),
        Item::Value(Value::Array(values)) => {
            values.iter_mut().filter_map(Value::as_inline_table_mut).map(|table| table as _).collect()
        }
        one => one.as_table_like_mut().into_iter().collect(),
    }
}
