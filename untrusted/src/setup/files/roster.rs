//! The roster file. [`Roster::new`] checks what a roster means; this reads how it is spelled.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;
use std::time::Duration;

use quorate_common::{Approvals, EnclaveKind, Fingerprint, Forensics, KeySpec, MemberId, Purpose, Scheme};
use toml::{Spanned, Value};
use unicode_normalization::UnicodeNormalization;
use zeroize::Zeroizing;

use super::collateral::Collateral;
use super::schema::{self, Item, entries};
use super::spelling::{self, choice, flag};
use super::{RosterFileError, lines_of};
use crate::file;
use crate::setup::{Draft, Field, Log, Policy, Roster, RosterMember, TcbStatus, apportion};

type Result<T> = std::result::Result<T, RosterFileError>;

/// A roster as operators write it, in TOML, with its members' addresses.
///
/// ```
/// use std::path::Path;
///
/// let text = r#"
///     name = "trial"
///     faults = 0
///     start = 2027-01-04T09:00:00Z
///     round = "2s"
///     attestation.kind = "software"
///
///     [[member]]
///     id = 1
///     address = "node-1.example:7001"
///     operator = "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a"
///
///     [[key]]
///     name = "leader"
///     scheme = "standard-coin"
/// "#;
/// let file = quorate::setup::RosterFile::parse(text.as_bytes(), Path::new("."))?;
/// assert_eq!(file.addresses[&file.roster.members()[0].id], "node-1.example:7001");
/// # Ok::<(), quorate::setup::RosterFileError>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RosterFile {
    /// The roster.
    pub roster: Roster,
    /// `HOST:PORT` of each member, and of each who leaves. Addresses are no part of the roster's id.
    /// A roster for a run over a log need give none.
    pub addresses: BTreeMap<MemberId, String>,
    /// Each member's stake, if the file gives stakes. Only the weights that they give are part of the id.
    pub stakes: BTreeMap<MemberId, u128>,
}

impl RosterFile {
    /// The most bytes in the file.
    pub const LIMIT: usize = 2 << 20;

    /// Reads a roster that is to be run. It fails as [`parse`](Self::parse) does, or if the file cannot be
    /// read.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = Zeroizing::new(file::read(path, "a roster", Self::LIMIT).map_err(RosterFileError::new)?);
        Self::parse(&bytes, file::parent(path))
    }

    /// Reads a roster that is to be run from a file's bytes. Collateral files are found from `directory`.
    ///
    /// # Errors
    ///
    /// For any mistake, with its line. That includes a roster that fails [`Roster::check_protection`].
    pub fn parse(bytes: &[u8], directory: &Path) -> Result<Self> {
        let (file, objections) = Self::parse_stored(bytes, directory)?;
        objections.into_iter().next().map_or(Ok(file), Err)
    }

    /// Reads a roster that may have been run by an earlier release, and says why this one would not run it.
    #[doc(hidden)]
    pub fn parse_stored(bytes: &[u8], directory: &Path) -> Result<(Self, Vec<RosterFileError>)> {
        let source = Self::text(bytes)?;
        let mut reading = Reading { source: &source, objections: Vec::new() };
        let file = reading.file(&schema::parse(&source)?, directory)?;
        Ok((file, reading.objections))
    }

    /// The file as plain TOML, with each line where it was.
    #[doc(hidden)]
    pub fn text(bytes: &[u8]) -> Result<String> {
        if bytes.len() > Self::LIMIT {
            return Err(RosterFileError::new("is too large: a roster has at most 2 MiB"));
        }
        let text = lines_of(bytes);
        // Errors quote lines, so a secret file that was named by mistake must not get that far.
        if text.starts_with("QRsl") || text.starts_with("QRrf") || text.contains("PRIVATE KEY-----") {
            return Err(RosterFileError::new("holds secret keys, and is not a roster"));
        }
        // Chat programs put fences around text, and mail programs turn spaces into these two.
        let is_fence = |line: &str| {
            line.starts_with("```") && line.trim_start_matches('`').trim().chars().all(char::is_alphanumeric)
        };
        let lines = text.lines().flat_map(|line| [if is_fence(line) { "" } else { line }, "\n"]);
        Ok(lines.collect::<String>().replace(['\u{a0}', '\u{202f}'], " "))
    }
}

/// A value, with what its errors need.
#[derive(Clone, Copy)]
struct Named<'a> {
    source: &'a str,
    name: &'static str,
    item: &'a Item,
}

impl<'a> Named<'a> {
    fn error(self, problem: impl Display) -> RosterFileError {
        RosterFileError::at(self.source, self.item.span().start, format_args!("`{}`: {problem}", self.name))
    }

    fn text(self) -> Result<&'a str> {
        match self.item.get_ref() {
            Value::String(text) if text.contains('\u{fffd}') => {
                Err(self.error("is not UTF-8; save the file as UTF-8"))
            }
            Value::String(text) => Ok(text.trim()),
            other => {
                Err(self
                    .error(format_args!("expected text in double quotes, found this {}", other.type_str())))
            }
        }
    }

    /// Parses a number, a date or a word, whether or not it is in quotes.
    fn read<T>(self, parse: impl FnOnce(&str) -> std::result::Result<T, String>) -> Result<T> {
        let parsed = match self.item.get_ref() {
            Value::String(_) => parse(self.text()?),
            Value::Integer(number) => parse(&number.to_string()),
            Value::Array(_) | Value::Table(_) => Err("expected a single value".into()),
            // As written, since TOML rounds what it cannot hold.
            _ => parse(self.source.get(self.item.span()).unwrap_or_default()),
        };
        parsed.map_err(|problem| self.error(problem))
    }

    fn hex<const N: usize>(self) -> Result<[u8; N]> {
        spelling::hex(self.text()?).map_err(|problem| self.error(problem))
    }
}

struct Reading<'a> {
    source: &'a str,
    objections: Vec<RosterFileError>,
}

/// Where a field is, or else its section.
fn place<T>(field: &Option<Item>, section: &Spanned<T>) -> usize {
    field.as_ref().map_or(section.span(), Spanned::span).start
}

impl Reading<'_> {
    fn get<'a>(&'a self, name: &'static str, field: &'a Option<Item>) -> Option<Named<'a>> {
        field.as_ref().map(|item| Named { source: self.source, name, item })
    }

    /// `example` is a line that would supply the field, and starts with its name. `section` is where the
    /// field's section starts, unless it belongs at the top.
    fn require<'a>(
        &'a self,
        field: &'a Option<Item>,
        section: Option<usize>,
        example: &'static str,
    ) -> Result<Named<'a>> {
        self.get(name_in(example), field).ok_or_else(|| self.missing(section, example))
    }

    fn missing(&self, section: Option<usize>, example: &'static str) -> RosterFileError {
        let name = name_in(example);
        match section {
            Some(at) => RosterFileError::at(self.source, at, format_args!("this section has no `{name}`")),
            None => RosterFileError::new(format_args!("the roster has no `{name}`")),
        }
        .hint(format_args!("Add, for example: {example}"))
    }

    fn is_set(&self, name: &'static str, field: &Option<Item>) -> Result<bool> {
        self.get(name, field).map_or(Ok(false), |value| value.read(flag))
    }

    fn id(&self, field: &Option<Item>, section: usize) -> Result<MemberId> {
        self.require(field, Some(section), "id = 1")?.read(|word| spelling::number(word, 1))
    }

    fn file(&mut self, top: &schema::Top, directory: &Path) -> Result<RosterFile> {
        let (members, leaving, keys) = (entries(&top.member), entries(&top.leaving), entries(&top.key));
        let attestation = top.attestation.as_ref();
        let attestation = attestation
            .ok_or_else(|| self.missing(None, "[attestation] and, below it, kind = \"software\""))?;
        let count = |word: &str| spelling::number(word, 0);
        let (round, log) = self.timing(top)?;
        let mut draft = Draft::new(
            // An accented letter has two encodings, and some systems turn one into the other.
            &self.require(&top.name, None, "name = \"payments\"")?.text()?.nfc().collect::<String>(),
            self.require(&top.faults, None, "faults = 1")?.read(count)?,
            self.require(&top.start, None, "start = 2027-01-04T09:00:00Z")?.read(spelling::instant)?,
            round,
            self.policy(attestation, directory)?,
        );
        draft.log = log;
        draft.absent = self.get("absent", &top.absent).map_or(Ok(0), |value| value.read(count))?;
        let previous = self.get("previous", &top.previous).map(Named::hex).transpose()?;
        draft.previous = previous.map(Fingerprint::from_bytes);
        draft.exposed_keys = self.is_set("exposed_keys", &top.exposed_keys)?;
        draft.members = members.iter().map(|entry| self.member(entry)).collect::<Result<_>>()?;
        let stakes = self.weigh(top, &members, &mut draft)?;
        let size = draft.members.iter().fold(0, |sum, member| member.weight.saturating_add(sum));
        for entry in &leaving {
            draft.leaving.push(self.id(&entry.get_ref().id, entry.span().start)?);
        }
        let (mut rotated, mut exposed) = (Vec::new(), Vec::new());
        for entry in &keys {
            let spec = self.key(entry, size, draft.faults)?;
            let schema::Key { rotate, exposed: mark, .. } = entry.get_ref();
            if self.is_set("rotate", rotate)? {
                draft.rotate.push(spec.name.clone());
                rotated.push(place(rotate, entry));
            }
            if self.is_set("exposed", mark)? {
                draft.exposed.push(spec.name.clone());
                exposed.push(place(mark, entry));
            }
            draft.keys.push(spec);
        }
        let names: Vec<String> = draft.keys.iter().map(|spec| spec.name.clone()).collect();

        let source = self.source;
        let locate = |field, problem: &dyn Display| {
            let at_top = |field: &Option<Item>| field.as_ref().map(|item| item.span().start);
            let offset = match field {
                Field::Name => at_top(&top.name),
                Field::Faults => at_top(&top.faults),
                Field::Absent => at_top(&top.absent),
                Field::Round => at_top(&top.round),
                Field::Chain => at_top(&top.chain),
                Field::Patience => at_top(&top.patience),
                Field::Previous => at_top(&top.previous),
                Field::Policy => Some(attestation.span().start),
                Field::Member(i) => members.get(i).map(|entry| place(&entry.get_ref().id, entry)),
                Field::Operator(i) => members.get(i).map(|entry| place(&entry.get_ref().operator, entry)),
                Field::Ppid(i) => members.get(i).map(|entry| place(&entry.get_ref().ppid, entry)),
                Field::Weight(i) => members.get(i).map(|entry| place(&entry.get_ref().weight, entry)),
                Field::Leaving(i) => leaving.get(i).map(|entry| place(&entry.get_ref().id, entry)),
                Field::Key(i) => keys.get(i).map(|entry| place(&entry.get_ref().name, entry)),
                Field::Quorum(i) => keys.get(i).map(|entry| place(&entry.get_ref().quorum, entry)),
                Field::Rotate(i) => rotated.get(i).copied(),
                Field::Exposed(i) => exposed.get(i).copied(),
                _ => None,
            };
            offset
                .map_or_else(|| RosterFileError::new(problem), |at| RosterFileError::at(source, at, problem))
        };
        let roster = Roster::new(draft).map_err(|error| locate(error.field, &error))?;
        if let Err(error) = roster.check_protection() {
            // A roster's keys are sorted, and the file's are not.
            let key = if let Field::Key(i) = error.field { roster.keys().get(i) } else { None };
            let position = key.and_then(|key| names.iter().position(|name| *name == key.name));
            self.objections.push(locate(position.map_or(Field::Keys, Field::Key), &error));
        }

        let staying =
            members.iter().map(|entry| (&entry.get_ref().id, &entry.get_ref().address, entry.span()));
        let leaving =
            leaving.iter().map(|entry| (&entry.get_ref().id, &entry.get_ref().address, entry.span()));
        let mut owners = BTreeMap::new();
        for (id, address, section) in staying.chain(leaving) {
            // A chain has its own way to reach its validators.
            if address.is_none() && roster.log().is_some() {
                continue;
            }
            let value = self.require(address, Some(section.start), "address = \"node.example:7001\"")?;
            let address = value.read(spelling::peer_address)?;
            if let Some(other) = owners.insert(address.clone(), self.id(id, section.start)?) {
                return Err(
                    value.error(format_args!("member {other} has {address} too; each member needs its own"))
                );
            }
        }
        Ok(RosterFile {
            roster,
            stakes,
            addresses: owners.into_iter().map(|(address, id)| (id, address)).collect(),
        })
    }

    /// A run goes either in rounds or over a log.
    fn timing(&self, top: &schema::Top) -> Result<(Duration, Option<Log>)> {
        let Some(chain) = self.get("chain", &top.chain) else {
            if let Some(stray) = self.get("patience", &top.patience).or(self.get("until", &top.until)) {
                return Err(stray.error("has no meaning without `chain`; remove it, or name the chain"));
            }
            return Ok((self.require(&top.round, None, "round = \"2s\"")?.read(spelling::duration)?, None));
        };
        if let Some(round) = self.get("round", &top.round) {
            return Err(
                round.error("has no meaning with `chain`, since a run over a log counts blocks; remove it")
            );
        }
        let blocks = |word: &str| {
            word.parse().map_err(|_| format!("{} is not a whole number of blocks", spelling::quote(word)))
        };
        let patience = self.require(&top.patience, None, "patience = 50")?.read(blocks)?;
        let until = self.require(&top.until, None, "until = 120000")?.read(blocks)?;
        Ok((Duration::ZERO, Some(Log::new(&chain.text()?.nfc().collect::<String>(), patience, until))))
    }

    fn member(&self, entry: &Spanned<schema::Member>) -> Result<RosterMember> {
        let (fields, section) = (entry.get_ref(), entry.span().start);
        let example = "operator = \"<the hex that `quorate identity new` printed>\"";
        let operator = self.require(&fields.operator, Some(section), example)?.hex()?;
        let mut member = RosterMember::new(self.id(&fields.id, section)?, operator);
        member.ppid = self.get("ppid", &fields.ppid).map(Named::hex).transpose()?;
        Ok(member)
    }

    /// Gives `draft`'s members their weights, as written or from their stakes. Returns the stakes.
    fn weigh(
        &self,
        top: &schema::Top,
        entries: &[Spanned<schema::Member>],
        draft: &mut Draft,
    ) -> Result<BTreeMap<MemberId, u128>> {
        let whole = |word: &str| spelling::number(word, 1);
        let members = entries.iter().zip(&mut draft.members);
        if top.total_weight.is_none() && entries.iter().all(|entry| entry.get_ref().stake.is_none()) {
            for (entry, member) in members {
                member.weight =
                    self.get("weight", &entry.get_ref().weight).map_or(Ok(1), |value| value.read(whole))?;
            }
            return Ok(BTreeMap::new());
        }
        let (total, mut staked) = (self.require(&top.total_weight, None, "total_weight = 100")?, Vec::new());
        for (entry, member) in members {
            if let Some(weight) = self.get("weight", &entry.get_ref().weight) {
                return Err(weight
                    .error("cannot stand beside `total_weight` and stakes, which decide it; remove one"));
            }
            let value = self.require(&entry.get_ref().stake, Some(entry.span().start), "stake = 1000")?;
            staked.push((value.read(spelling::stake)?, value, member));
        }
        // Ties go to the lower id, so that the order of the file means nothing.
        staked.sort_by_key(|(.., member)| member.id);
        let stakes: Vec<_> = staked.iter().map(|(stake, ..)| *stake).collect();
        let shared = apportion(&stakes, total.read(whole)?, draft.faults).map_err(|error| {
            let own = if let Field::Weight(i) = error.field { staked.get(i) } else { None };
            own.map_or(total, |(_, value, _)| *value).error(error)
        })?;
        staked.iter_mut().zip(shared.weights()).for_each(|((.., member), &weight)| member.weight = weight);
        Ok(staked.into_iter().map(|(stake, _, member)| (member.id, stake)).collect())
    }

    fn key(&mut self, entry: &Spanned<schema::Key>, members: u16, faults: u16) -> Result<KeySpec> {
        let (fields, section) = (entry.get_ref(), Some(entry.span().start));
        let name = self.require(&fields.name, section, "name = \"votes\"")?.text()?;
        let scheme = self.require(&fields.scheme, section, "scheme = \"split-signature\"")?;
        let scheme = scheme.read(|word| choice(word, Scheme::ALL))?;
        let quorum = |word: &str| spelling::quorum(word, members, faults);
        let quorum = if fields.quorum.is_none() && scheme.purpose() != Purpose::Sign {
            quorum("t+1").map_err(RosterFileError::new)?
        } else {
            let example = "quorum = \"n-t\" for consensus certificates (if n > 3t), or \"t+1\". A signature key has no default.";
            self.require(&fields.quorum, section, example)?.read(quorum)?
        };
        let mut spec = KeySpec::new(name, scheme, quorum);
        spec.digests = self.is_set("digests", &fields.digests)?;
        if let Some(value) = self.get("approvals", &fields.approvals) {
            spec.approvals = value.read(|word| choice(word, Approvals::ALL))?;
        }
        if let Some(value) = self.get("protocol", &fields.protocol) {
            spec.protocol = Some(value.read(|word| choice(word, quorate_common::Protocol::ALL))?);
        }
        if let Some(value) = self.get("forensics", &fields.forensics) {
            let written = value.read(|word| choice(word, Forensics::ALL))?;
            spec.forensics = written.from_stored(scheme);
            if spec.forensics != written {
                let problem = format!(
                    "on a {scheme} key, \"{written}\" is an old name for \"none\", and checks no share"
                );
                let hint = "Write \"proved\", so that a wrong share is caught, or \"none\".";
                self.objections.push(value.error(problem).hint(hint));
            }
        }
        Ok(spec)
    }

    fn policy(&self, attestation: &Spanned<schema::Attestation>, directory: &Path) -> Result<Policy> {
        let (fields, section) = (attestation.get_ref(), Some(attestation.span().start));
        let kind = self.require(&fields.kind, section, "kind = \"software\"")?;
        let kind = kind.read(|word| choice(word, EnclaveKind::ALL))?;
        let lists = [
            ("measurements", &fields.measurements, kind != EnclaveKind::Software),
            ("tcb_statuses", &fields.tcb_statuses, kind == EnclaveKind::Dcap),
            ("advisories", &fields.advisories, kind == EnclaveKind::Dcap),
            ("collateral", &fields.collateral, kind == EnclaveKind::Dcap),
        ];
        for (name, list, applies) in lists {
            // A field that had no effect would promise a check that is not made.
            if let Some(list) = list.as_ref().filter(|_| !applies) {
                let problem =
                    format!("`{name}`: has no meaning with kind = \"{kind}\"; remove it, or change the kind");
                return Err(RosterFileError::at(self.source, list.span().start, problem));
            }
        }
        let measurements = self.each("measurements", &fields.measurements, |value| value.hex())?;
        match kind {
            EnclaveKind::Software => return Ok(Policy::Software),
            EnclaveKind::Simulation => return Ok(Policy::simulation(measurements)),
            _ => {}
        }
        if fields.measurements.is_none() {
            return Err(self.missing(section, "measurements = [\"<from `quorate inspect IMAGE`>\"]"));
        }
        if fields.collateral.is_none() {
            return Err(self.missing(section, "collateral = \"collateral.json\""));
        }
        let mut statuses = self.each("tcb_statuses", &fields.tcb_statuses, |value| {
            value.read(|word| choice(word, TcbStatus::ALL))
        })?;
        match &fields.tcb_statuses {
            None => statuses.push(TcbStatus::UpToDate),
            Some(list) if statuses.is_empty() => {
                let problem =
                    "`tcb_statuses`: is empty, so no machine would pass; remove it for [\"UpToDate\"]";
                return Err(RosterFileError::at(self.source, list.span().start, problem));
            }
            Some(_) => {}
        }
        let advisories = self.each("advisories", &fields.advisories, |value| value.text().map(Into::into))?;
        let mut collateral = Collateral::default();
        self.each("collateral", &fields.collateral, |value| {
            collateral.add(value.text()?, directory).map_err(|problem| value.error(problem))
        })?;
        Ok(Policy::dcap(measurements, statuses, collateral.into_bytes()).with_advisories(advisories))
    }

    fn each<T>(
        &self,
        name: &'static str,
        list: &Option<Spanned<schema::List<Value>>>,
        mut read: impl FnMut(Named<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        entries(list).iter().map(|item| read(Named { source: self.source, name, item })).collect()
    }
}

fn name_in(example: &'static str) -> &'static str {
    example.split(' ').next().unwrap_or(example)
}
