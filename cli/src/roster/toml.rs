//! TOML values that know their line, so that every error can name it.

use std::fmt::Display;
use std::str::FromStr;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::failure::{Failure, Result};
use crate::text::{self, quote};

/// A place in the file.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    source: &'a str,
    offset: usize,
}

impl Place<'_> {
    pub fn line(self) -> usize {
        1 + self.source.bytes().take(self.offset).filter(|&byte| byte == b'\n').count()
    }

    pub fn error(self, problem: impl Display) -> Failure {
        Failure::usage(format_args!("line {}: {problem}", self.line()))
    }
}

pub fn parse(source: &str) -> Result<DeTable<'_>> {
    DeTable::parse(source).map(Spanned::into_inner).map_err(|error| {
        let Some(span) = error.span() else { return Failure::usage(error.message()) };
        let place = Place { source, offset: span.start };
        let line = source.lines().nth(place.line() - 1).unwrap_or_default().trim();
        let failure = place.error(format_args!("{}, in {}", error.message(), quote(line)));
        if line.contains(['“', '”', '„', '‘', '’']) {
            failure.hint("A mail or chat program has curled the quotes. Use straight ones: \"")
        } else if line.starts_with(['>', '`']) {
            failure.hint("Remove the marks that a mail or chat program put around the text.")
        } else if let Some(odd) = line.chars().find(|&c| text::is_unprintable(c) && c != '\t') {
            failure.hint(format_args!("Remove the invisible character U+{:04X}.", u32::from(odd)))
        } else if line.starts_with("start") {
            failure.hint("Write it as: start = 2027-01-04T09:00:00Z")
        } else if line.contains('=') && !line.contains('"') {
            failure.hint("Text, hex and durations go between double quotes.")
        } else {
            failure
        }
    })
}

pub struct Table<'a> {
    /// As in "this [[member]]".
    title: String,
    entries: &'a DeTable<'a>,
    pub place: Place<'a>,
}

impl<'a> Table<'a> {
    pub fn root(source: &'a str, entries: &'a DeTable<'a>, known: &[&str]) -> Result<Self> {
        Self { title: "the roster".into(), entries, place: Place { source, offset: 0 } }.allow(known)
    }

    fn allow(self, known: &[&str]) -> Result<Self> {
        let unknown = self.entries.keys().filter(|key| !known.contains(&key.get_ref().as_ref()));
        let Some(key) = unknown.min_by_key(|key| key.span().start) else { return Ok(self) };
        let (name, place) = (key.get_ref().as_ref(), Place { offset: key.span().start, ..self.place });
        let problem = format!("unknown field {} in {}", quote(name), self.title);
        Err(if super::TOP.contains(&name) {
            place.error(format_args!("{problem}; it belongs at the top, before the first [section]"))
        } else {
            let nearest = text::nearest(name, known.iter().copied()).unwrap_or_default();
            place.error(format_args!("{problem}; did you mean `{nearest}`?"))
        }
        .hint(format_args!("Its fields are: {}.", known.join(", "))))
    }

    pub fn get(&self, name: &'static str) -> Option<Value<'a>> {
        self.entries.get(name).map(|value| Value::new(name, value, self.place))
    }

    /// `example` is a line, or a part of the file, that would supply it.
    pub fn require(&self, name: &'static str, example: &str) -> Result<Value<'a>> {
        self.get(name).ok_or_else(|| {
            let problem = format!("{} has no `{name}`", self.title);
            let is_root = self.title == "the roster";
            if is_root { Failure::usage(problem) } else { self.place.error(problem) }
                .hint(format_args!("Add, for example: {example}"))
        })
    }

    /// The field's place, or the table's if it is absent.
    pub fn place_of(&self, name: &'static str) -> Place<'a> {
        self.get(name).map_or(self.place, |value| value.place)
    }

    /// The entries `[[name]]`.
    pub fn tables(&self, name: &'static str, known: &[&str]) -> Result<Vec<Self>> {
        let entries = self.get(name).map(Value::list).unwrap_or_default();
        entries.into_iter().map(|entry| entry.table(format!("this [[{name}]]"), known)).collect()
    }
}

#[derive(Clone, Copy)]
pub struct Value<'a> {
    name: &'static str,
    value: &'a DeValue<'a>,
    pub place: Place<'a>,
}

impl<'a> Value<'a> {
    fn new(name: &'static str, value: &'a Spanned<DeValue<'a>>, within: Place<'a>) -> Self {
        Self { name, value: value.get_ref(), place: Place { offset: value.span().start, ..within } }
    }

    pub fn error(self, problem: impl Display) -> Failure {
        self.place.error(format_args!("`{}`: {problem}", self.name))
    }

    fn expected(self, what: &str) -> Failure {
        self.error(format_args!("expected {what}, found this {}", self.value.type_str()))
    }

    pub fn table(self, title: String, known: &[&str]) -> Result<Table<'a>> {
        let entries = self.value.as_table().ok_or_else(|| self.expected("a [section]"))?;
        Table { title, entries, place: self.place }.allow(known)
    }

    /// An array's items. A single value stands for a list of one.
    pub fn list(self) -> Vec<Self> {
        match self.value {
            DeValue::Array(items) => {
                items.iter().map(|item| Self::new(self.name, item, self.place)).collect()
            }
            _ => vec![self],
        }
    }

    pub fn text(self) -> Result<&'a str> {
        match self.value.as_str() {
            Some(text) if text.contains('\u{fffd}') => {
                Err(self.error("is not UTF-8; save the file as UTF-8"))
            }
            Some(text) => Ok(text.trim()),
            None => Err(self.expected("text in double quotes")),
        }
    }

    /// Parses a number, a date or a word, whether or not it is in quotes.
    pub fn read<T, E: Display>(self, parse: impl FnOnce(&str) -> Result<T, E>) -> Result<T> {
        let spelling = match self.value {
            DeValue::Integer(number) => match i64::from_str_radix(number.as_str(), number.radix()) {
                Ok(number) => number.to_string(),
                Err(_) => number.to_string(),
            },
            DeValue::Float(number) => number.as_str().into(),
            DeValue::Boolean(flag) => flag.to_string(),
            DeValue::Datetime(time) => time.to_string(),
            DeValue::String(_) => self.text()?.into(),
            _ => return Err(self.expected("a single value")),
        };
        parse(&spelling).map_err(|problem| self.error(problem))
    }

    pub fn number<T: FromStr>(self, least: u16) -> Result<T> {
        self.read(|text| {
            text.parse().map_err(|_| format!("{} is not a whole number from {least} to 65535", quote(text)))
        })
    }

    pub fn hex32(self) -> Result<[u8; 32]> {
        let bytes = text::from_hex(self.text()?)
            .map_err(|problem| self.error(format_args!("{problem}; it needs 64")))?;
        <[u8; 32]>::try_from(bytes)
            .map_err(|bytes| self.error(format_args!("has {} hex digits, and needs 64", 2 * bytes.len())))
    }
}
