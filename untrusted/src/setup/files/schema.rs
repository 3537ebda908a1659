//! The fields of a roster file, each with its place, and the wording of mistakes in their syntax.

use std::fmt;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, Deserializer, IntoDeserializer, Visitor};
use toml::{Spanned, Value};

use super::RosterFileError;
use super::spelling::{nearest, quote};
use crate::file::is_unprintable;

/// The parser takes up to a kilobyte for each part of a dotted key. The largest roster that can run has
/// about a third of this many names, values, marks and spaces.
const TOKENS: usize = 150_000;

/// People quote numbers and dates or not, so a field's value may have any type until it is read.
pub type Item = Spanned<Value>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Top {
    pub name: Option<Item>,
    pub faults: Option<Item>,
    pub absent: Option<Item>,
    pub start: Option<Item>,
    pub round: Option<Item>,
    pub chain: Option<Item>,
    pub patience: Option<Item>,
    pub until: Option<Item>,
    pub previous: Option<Item>,
    pub exposed_keys: Option<Item>,
    pub total_weight: Option<Item>,
    pub attestation: Option<Spanned<Attestation>>,
    pub member: Option<Spanned<List<Member>>>,
    pub leaving: Option<Spanned<List<Leaving>>>,
    pub key: Option<Spanned<List<Key>>>,
}

/// The fields of [`Top`] that a section above them would swallow.
const BEFORE_SECTIONS: [&str; 11] = [
    "name",
    "faults",
    "absent",
    "start",
    "round",
    "chain",
    "patience",
    "until",
    "previous",
    "exposed_keys",
    "total_weight",
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an [attestation] section")]
pub struct Attestation {
    pub kind: Option<Item>,
    pub measurements: Option<Spanned<List<Value>>>,
    pub tcb_statuses: Option<Spanned<List<Value>>>,
    pub advisories: Option<Spanned<List<Value>>>,
    pub collateral: Option<Spanned<List<Value>>>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[member]] section")]
pub struct Member {
    pub id: Option<Item>,
    pub address: Option<Item>,
    pub operator: Option<Item>,
    pub ppid: Option<Item>,
    pub weight: Option<Item>,
    pub stake: Option<Item>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[leaving]] section")]
pub struct Leaving {
    pub id: Option<Item>,
    pub address: Option<Item>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[key]] section")]
pub struct Key {
    pub name: Option<Item>,
    pub scheme: Option<Item>,
    pub quorum: Option<Item>,
    pub approvals: Option<Item>,
    pub forensics: Option<Item>,
    pub digests: Option<Item>,
    pub protocol: Option<Item>,
    pub rotate: Option<Item>,
    pub exposed: Option<Item>,
}

/// A list, or one text or section that stands for a list of one.
pub enum List<T> {
    One(T),
    Many(Vec<Spanned<T>>),
}

/// The entries of a list, each with its own place. A missing list has none.
pub fn entries<T: Clone>(list: &Option<Spanned<List<T>>>) -> Vec<Spanned<T>> {
    let Some(list) = list else { return Vec::new() };
    match list.get_ref() {
        List::One(entry) => vec![Spanned::new(list.span(), entry.clone())],
        List::Many(entries) => entries.clone(),
    }
}

// An untagged enum would lose the places of the entries.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ListVisitor(PhantomData))
    }
}

struct ListVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ListVisitor<T> {
    type Value = List<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<List<T>, E> {
        T::deserialize(text.into_deserializer()).map(List::One)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, section: A) -> Result<List<T>, A::Error> {
        T::deserialize(MapAccessDeserializer::new(section)).map(List::One)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<List<T>, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list)).map(List::Many)
    }
}

pub fn parse(source: &str) -> Result<Top, RosterFileError> {
    if toml_parser::Source::new(source).lex().nth(TOKENS).is_some() {
        let problem = format!("is too large: a roster has at most {TOKENS} names, values, marks and spaces");
        return Err(RosterFileError::new(problem));
    }
    toml::from_str(source).map_err(|error| explain(source, &error))
}

fn explain(source: &str, error: &toml::de::Error) -> RosterFileError {
    // A message may quote a value of any length.
    let message: String = error.message().chars().take(400).collect();
    let Some(span) = error.span() else { return RosterFileError::new(message) };
    let at = |problem| RosterFileError::at(source, span.start, problem);
    let unknown =
        error.message().strip_prefix("unknown field `").and_then(|rest| rest.rsplit_once("`, expected"));
    if let Some((name, expected)) = unknown {
        let known: Vec<&str> = expected.split('`').skip(1).step_by(2).collect();
        let remedy = match BEFORE_SECTIONS.contains(&name) {
            true => "it belongs at the top, before the first [section]".into(),
            false => format!("did you mean `{}`?", nearest(name, known.iter().copied()).unwrap_or_default()),
        };
        let problem = format!("unknown field {}; {remedy}", quote(name));
        return at(problem).hint(format_args!("The fields here are: {}.", known.join(", ")));
    }

    let number = at(String::new()).line.unwrap_or(1);
    let line = source.lines().nth(number - 1).unwrap_or_default().trim();
    let error = at(format!("{message}, in {}", quote(line)));
    if line.contains(['“', '”', '„', '‘', '’']) {
        error.hint("A mail or chat program has curled the quotes. Use straight ones: \"")
    } else if line.starts_with(['>', '`']) {
        error.hint("Remove the marks that a mail or chat program put around the text.")
    } else if line.contains('\0') {
        error.hint("If this is UTF-16, it lacks its byte-order mark. Save the file as UTF-8.")
    } else if let Some(odd) = line.chars().find(|&c| is_unprintable(c) && c != '\t') {
        error.hint(format_args!("Remove the invisible character U+{:04X}.", u32::from(odd)))
    } else if line.starts_with("stake") {
        error.hint("Write digits alone, and put a stake of 19 digits or more between double quotes.")
    } else if line.starts_with("start") {
        error.hint("Write it as: start = 2027-01-04T09:00:00Z")
    } else if line.contains('=') && !line.contains('"') {
        error.hint("Text, hex and durations go between double quotes.")
    } else {
        error
    }
}
