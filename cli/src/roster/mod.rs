//! The roster file. The library checks what a roster means; this reads how it is spelled.

mod toml;

use std::collections::BTreeMap;
use std::path::Path;

use quorate::setup::{Draft, Field, Policy, Roster, RosterMember, TcbStatus};
use quorate::{Approvals, EnclaveKind, Fingerprint, Forensics, KeySpec, MemberId, Purpose, Scheme};
use unicode_normalization::UnicodeNormalization;

use self::toml::{Table, Value};
use crate::failure::{Failure, InFile, Result};
use crate::files::{self, MIB};
use crate::{spelling, text};

const TOP: &[&str] =
    &["name", "faults", "absent", "start", "round", "previous", "attestation", "member", "leaving", "key"];
const ATTESTATION: &[&str] = &["kind", "measurements", "tcb_statuses", "collateral"];
const MEMBER: &[&str] = &["id", "address", "operator"];
const LEAVING: &[&str] = &["id", "address"];
const KEY: &[&str] = &["name", "scheme", "quorum", "approvals", "forensics", "digests", "rotate"];

pub const LIMIT: usize = 2 * MIB;

pub struct RosterFile {
    pub roster: Roster,
    /// Of members and of those who leave. Addresses are no part of the roster's id.
    pub addresses: BTreeMap<MemberId, String>,
}

impl RosterFile {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&files::read_text(path, "a roster", LIMIT)?, path)
    }

    /// `path` is where the text came from: collateral files are found from there.
    pub fn parse(source: &str, path: &Path) -> Result<Self> {
        // Errors quote lines, so a secret file that was named by mistake must not get that far.
        if source.starts_with("QRsl") || source.contains("PRIVATE KEY-----") {
            return Err(Failure::usage("holds secret keys, and is not a roster").in_file(path));
        }
        // Mail and chat programs turn spaces into these.
        parse(&source.replace(['\u{a0}', '\u{202f}'], " "), files::parent(path)).in_file(path)
    }
}

fn parse(source: &str, directory: &Path) -> Result<RosterFile> {
    let document = toml::parse(source)?;
    let top = Table::root(source, &document, TOP)?;
    let (members, leaving, keys) =
        (top.tables("member", MEMBER)?, top.tables("leaving", LEAVING)?, top.tables("key", KEY)?);
    let attestation = top.require("attestation", "[attestation], and below it kind = \"software\"")?;
    let attestation = attestation.table("[attestation]".into(), ATTESTATION)?;

    let mut draft = Draft::new(
        // An accented letter has two encodings, and some systems turn one into the other.
        &top.require("name", "name = \"payments\"")?.text()?.nfc().collect::<String>(),
        top.require("faults", "faults = 1")?.number(0)?,
        top.require("start", "start = 2027-01-04T09:00:00Z")?.read(spelling::instant)?,
        top.require("round", "round = \"2s\"")?.read(spelling::duration)?,
        policy(&attestation, directory)?,
    );
    draft.absent = top.get("absent").map_or(Ok(0), |value| value.number(0))?;
    draft.previous = top.get("previous").map(Value::hex32).transpose()?.map(Fingerprint::from_bytes);

    let id = |entry: &Table| entry.require("id", "id = 1")?.number::<MemberId>(1);
    for member in &members {
        let operator =
            member.require("operator", "operator = \"<the hex that `quorate identity new` printed>\"")?;
        draft.members.push(RosterMember::new(id(member)?, operator.hex32()?));
    }
    draft.leaving = leaving.iter().map(id).collect::<Result<_>>()?;
    let mut rotated = Vec::new();
    for entry in &keys {
        let spec = key(entry, members.len().try_into().unwrap_or(u16::MAX), draft.faults)?;
        if entry.get("rotate").map_or(Ok(false), |value| value.read(spelling::flag))? {
            draft.rotate.push(spec.name.clone());
            rotated.push(entry.place_of("rotate"));
        }
        draft.keys.push(spec);
    }

    let roster = Roster::new(draft).map_err(|error| {
        let place = match error.field {
            Field::Name => Some(top.place_of("name")),
            Field::Faults => Some(top.place_of("faults")),
            Field::Absent => Some(top.place_of("absent")),
            Field::Round => Some(top.place_of("round")),
            Field::Previous => top.get("previous").map(|value| value.place),
            Field::Policy => Some(attestation.place),
            Field::Member(i) => members.get(i).map(|entry| entry.place_of("id")),
            Field::Operator(i) => members.get(i).map(|entry| entry.place_of("operator")),
            Field::Leaving(i) => leaving.get(i).map(|entry| entry.place_of("id")),
            Field::Key(i) => keys.get(i).map(|entry| entry.place_of("name")),
            Field::Quorum(i) => keys.get(i).map(|entry| entry.place_of("quorum")),
            Field::Rotate(i) => rotated.get(i).copied(),
            _ => None,
        };
        place.map_or_else(|| Failure::usage(&error), |place| place.error(&error))
    })?;

    let mut addresses = BTreeMap::new();
    for entry in members.iter().chain(&leaving) {
        let value = entry.require("address", "address = \"node.example:7001\"")?;
        let address = value.read(spelling::address)?;
        if let Some((other, _)) = addresses.iter().find(|(_, taken)| **taken == address) {
            return Err(
                value.error(format_args!("member {other} has {address} too; each member needs its own"))
            );
        }
        addresses.insert(id(entry)?, address);
    }
    Ok(RosterFile { roster, addresses })
}

fn key(entry: &Table, members: u16, faults: u16) -> Result<KeySpec> {
    let name = entry.require("name", "name = \"votes\"")?.text()?;
    let scheme = entry
        .require("scheme", "scheme = \"split-signature\"")?
        .read(|word| spelling::choice(word, Scheme::ALL))?;
    let quorum = match entry.get("quorum") {
        None if scheme.purpose() != Purpose::Sign => {
            spelling::quorum("t+1", members, faults).map_err(Failure::usage)?
        }
        _ => entry
            .require(
                "quorum",
                "quorum = \"n-t\" for consensus certificates, or \"t+1\". A signature key has no default.",
            )?
            .read(|word| spelling::quorum(word, members, faults))?,
    };
    let mut spec = KeySpec::new(name, scheme, quorum);
    if let Some(value) = entry.get("approvals") {
        spec.approvals = value.read(|word| spelling::choice(word, Approvals::ALL))?;
    }
    if let Some(value) = entry.get("forensics") {
        spec.forensics = value.read(|word| spelling::choice(word, Forensics::ALL))?;
    }
    if let Some(value) = entry.get("digests") {
        spec.digests = value.read(spelling::flag)?;
    }
    Ok(spec)
}

fn policy(section: &Table, directory: &Path) -> Result<Policy> {
    let kind = section
        .require("kind", "kind = \"software\"")?
        .read(|word| spelling::choice(word, EnclaveKind::ALL))?;
    // A field that had no effect would promise a check that is not made.
    let refuse =
        |fields: &[&'static str]| match fields.iter().find_map(|field| section.get(field)) {
            Some(value) => Err(value
                .error(format_args!("has no meaning with kind = \"{kind}\"; remove it, or change the kind"))),
            None => Ok(()),
        };
    let measurements = |value: Value| value.list().into_iter().map(Value::hex32).collect::<Result<Vec<_>>>();
    match kind {
        EnclaveKind::Software => {
            refuse(&["measurements", "tcb_statuses", "collateral"]).map(|()| Policy::Software)
        }
        EnclaveKind::Simulation => {
            refuse(&["tcb_statuses", "collateral"])?;
            Ok(Policy::simulation(section.get("measurements").map_or(Ok(Vec::new()), measurements)?))
        }
        _ => {
            let status = |value: Value| value.read(|word| spelling::choice(word, TcbStatus::ALL));
            Ok(Policy::dcap(
                measurements(
                    section.require("measurements", "measurements = [\"<from `quorate inspect IMAGE`>\"]")?,
                )?,
                match section.get("tcb_statuses") {
                    Some(value) => value.list().into_iter().map(status).collect::<Result<_>>()?,
                    None => vec![TcbStatus::UpToDate],
                },
                collateral(section.require("collateral", "collateral = \"collateral.json\"")?, directory)?,
            ))
        }
    }
}

/// Gathers collateral from files or inline JSON into one spelling, since the roster's id covers it.
fn collateral(value: Value, directory: &Path) -> Result<Vec<u8>> {
    let mut objects = std::collections::BTreeSet::new();
    let items = value.list();
    if items.len() > 64 {
        return Err(value.error("lists more than 64 files"));
    }
    for item in items {
        let (origin, json) = match item.text()? {
            inline if inline.starts_with(['{', '[']) => ("this text".into(), inline.into()),
            file => {
                let json = files::read_text(&directory.join(file), "collateral", MIB);
                (text::quote(file), json.map_err(|failure| item.error(failure.message))?)
            }
        };
        let mut json: serde_json::Value = serde_json::from_str(&json)
            .map_err(|error| item.error(format_args!("{origin} is not JSON: {error}")))?;
        json.sort_all_objects();
        match json {
            serde_json::Value::Array(list) => objects.extend(list.iter().map(ToString::to_string)),
            object => objects.extend([object.to_string()]),
        }
    }
    Ok(format!("[{}]", Vec::from_iter(objects).join(",")).into_bytes())
}
