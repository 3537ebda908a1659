//! Reads the body of a call.

use std::fmt;
use std::time::Duration;

use quorate::limits;
use quorate::signing::KeyPath;
use serde::Deserialize;
use serde::de::{self, DeserializeOwned, Deserializer, SeqAccess, Visitor};

use super::{Cause, Refusal};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(300);
const MOST_CIPHERTEXTS: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Sign,
    Decrypt,
    Toss,
}

impl Verb {
    pub const ALL: [Self; 3] = [Self::Sign, Self::Decrypt, Self::Toss];

    pub fn name(self) -> &'static str {
        match self {
            Self::Sign => "sign",
            Self::Decrypt => "decrypt",
            Self::Toss => "toss",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|verb| verb.name() == name)
    }
}

pub struct Ask {
    pub subject: Subject,
    pub timeout: Duration,
}

pub enum Subject {
    Message { message: Vec<u8>, path: KeyPath },
    Ciphertexts { label: Vec<u8>, ciphertexts: Vec<Vec<u8>> },
    Toss { label: Vec<u8>, number: u64 },
}

impl Subject {
    pub fn verb(&self) -> Verb {
        match self {
            Self::Message { .. } => Verb::Sign,
            Self::Ciphertexts { .. } => Verb::Decrypt,
            Self::Toss { .. } => Verb::Toss,
        }
    }
}

// A misspelt `path` or `label` must not be taken for none, so unknown fields are refused.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SignBody {
    message: Hex,
    path: Option<String>,
    timeout_ms: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DecryptBody {
    #[serde(default)]
    label: Hex,
    ciphertexts: Ciphertexts,
    timeout_ms: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TossBody {
    #[serde(default)]
    label: Hex,
    number: u64,
    timeout_ms: Option<u64>,
}

impl Ask {
    pub fn read(verb: Verb, body: &[u8]) -> Result<Self, Refusal> {
        let (subject, timeout_ms) = match verb {
            Verb::Sign => {
                let SignBody { message, path, timeout_ms } = object(body)?;
                let path = path.map(|path| path.parse()).transpose().map_err(invalid)?.unwrap_or_default();
                (Subject::Message { message: message.0, path }, timeout_ms)
            }
            Verb::Decrypt => {
                let DecryptBody { label, ciphertexts, timeout_ms } = object(body)?;
                limits::check("ciphertexts", ciphertexts.count, MOST_CIPHERTEXTS)?;
                (
                    Subject::Ciphertexts { label: label.into_label()?, ciphertexts: ciphertexts.first },
                    timeout_ms,
                )
            }
            Verb::Toss => {
                let TossBody { label, number, timeout_ms } = object(body)?;
                (Subject::Toss { label: label.into_label()?, number }, timeout_ms)
            }
        };
        Ok(Self { subject, timeout: timeout(timeout_ms) })
    }
}

pub(super) fn object<T: DeserializeOwned>(body: &[u8]) -> Result<T, Refusal> {
    // Serde would also take a list of the fields.
    if !body.trim_ascii_start().starts_with(b"{") {
        return Err(invalid("it is not a JSON object"));
    }
    serde_json::from_slice(body).map_err(invalid)
}

pub(super) fn timeout(ms: Option<u64>) -> Duration {
    ms.map_or(DEFAULT_TIMEOUT, Duration::from_millis).min(LONGEST_TIMEOUT)
}

pub(super) fn invalid(problem: impl fmt::Display) -> Refusal {
    Refusal::new(Cause::Invalid, format_args!("invalid body: {problem}"))
}

#[derive(Default, Deserialize)]
#[serde(try_from = "String")]
pub struct Hex(pub Vec<u8>);

impl Hex {
    fn into_label(self) -> Result<Vec<u8>, Refusal> {
        limits::check("bytes in a label", self.0.len(), limits::LABEL).map(|()| self.0).map_err(invalid)
    }
}

impl TryFrom<String> for Hex {
    type Error = &'static str;

    fn try_from(digits: String) -> Result<Self, Self::Error> {
        let mut bytes = vec![0; digits.len() / 2];
        base16ct::mixed::decode(digits, &mut bytes)
            .map_err(|_| "expected pairs of hex digits, with no 0x")?;
        Ok(Self(bytes))
    }
}

/// A list that is counted to its end, and stored only up to the limit.
#[derive(Default)]
struct Ciphertexts {
    first: Vec<Vec<u8>>,
    count: usize,
}

impl<'de> Deserialize<'de> for Ciphertexts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for Ciphertexts {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of ciphertexts in hex")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(Hex(bytes)) = list.next_element()? {
            self.count += 1;
            self.first.extend((self.count <= MOST_CIPHERTEXTS).then_some(bytes));
        }
        if self.count == 0 { Err(de::Error::custom("the list of ciphertexts is empty")) } else { Ok(self) }
    }
}
