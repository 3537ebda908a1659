//! `committee.json`: the body and its signatures, spelled for people.
//!
//! The fingerprint is computed from the canonical body, so the spelling of the file does not matter.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use serde::{Deserialize, Serialize, de};

use super::Committee;
use crate::committee::signed::FORMAT;
use crate::committee::{Body, KeyRecord, Seat};
use crate::{Epoch, Error, Fingerprint, KeySpec, MemberId, Quorum, Result, limits};

const KIND: &str = "quorate-committee";

/// Read first, so that a later version is refused by name and not for a field that it added.
#[derive(Deserialize)]
struct Opening {
    format: String,
    version: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    format: String,
    version: u8,
    fingerprint: String,
    name: String,
    epoch: u64,
    previous: Option<String>,
    roster: String,
    enclave: String,
    faults: u16,
    members: List<Member, { limits::MEMBERS }>,
    left_out: List<u16, { limits::MEMBERS }>,
    keys: List<Key, { limits::KEYS }>,
    signatures: List<Endorsement, { limits::MEMBERS }>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Member {
    id: u16,
    operator: String,
    validity: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Key {
    name: String,
    scheme: String,
    quorum: u16,
    approvals: String,
    forensics: String,
    digests: bool,
    public_key: String,
    verification: List<String, { limits::MEMBERS }>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Endorsement {
    member: u16,
    signature: String,
}

/// A list that stops growing at its limit.
#[derive(Serialize)]
#[serde(transparent)]
struct List<T, const LIMIT: usize>(Vec<T>);

impl<'de, T: Deserialize<'de>, const LIMIT: usize> Deserialize<'de> for List<T, LIMIT> {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor<T, const LIMIT: usize>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>, const LIMIT: usize> de::Visitor<'de> for Visitor<T, LIMIT> {
            type Value = List<T, LIMIT>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "a list of at most {LIMIT} entries")
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
                let mut list = Vec::new();
                while let Some(entry) = entries.next_element()? {
                    if list.len() == LIMIT {
                        return Err(de::Error::invalid_length(LIMIT + 1, &self));
                    }
                    list.push(entry);
                }
                Ok(List(list))
            }
        }

        deserializer.deserialize_seq(Visitor(PhantomData))
    }
}

fn unhex<T: TryFrom<Vec<u8>>>(field: &str, text: &str) -> Result<T> {
    let value = hex::decode(text).ok().and_then(|bytes| T::try_from(bytes).ok());
    value.ok_or_else(|| {
        Error::invalid("committee", format!("the field `{field}` is not hex of the right length"))
    })
}

fn parse<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T> {
    // The parser's message can quote the file.
    let escaped = |error: serde_json::Error| {
        let text = error.to_string();
        text.chars()
            .map(|c| {
                if c.is_ascii_graphic() || c == ' ' { c.to_string() } else { c.escape_default().to_string() }
            })
            .collect::<String>()
    };
    serde_json::from_slice(json).map_err(|error| Error::invalid("committee", escaped(error)))
}

impl Key {
    fn new(record: &KeyRecord) -> Self {
        let spec = &record.spec;
        Self {
            name: spec.name.clone(),
            scheme: spec.scheme.to_string(),
            quorum: spec.quorum.get(),
            approvals: spec.approvals.to_string(),
            forensics: spec.forensics.to_string(),
            digests: spec.digests,
            public_key: hex::encode(&record.public),
            verification: List(
                record
                    .verification
                    .chunks(record.verification_key_len().unwrap_or(32))
                    .map(hex::encode)
                    .collect(),
            ),
        }
    }

    fn record(self) -> Result<KeyRecord> {
        Ok(KeyRecord {
            public: unhex("public_key", &self.public_key)?,
            verification: unhex("verification", &self.verification.0.concat())?,
            spec: KeySpec {
                name: self.name,
                scheme: self.scheme.parse()?,
                quorum: Quorum::new(self.quorum)?,
                approvals: self.approvals.parse()?,
                forensics: self.forensics.parse()?,
                digests: self.digests,
            },
        })
    }
}

impl Committee {
    /// Reads a `committee.json`, and checks its operators' signatures.
    pub fn from_json(json: &[u8]) -> Result<Self> {
        limits::check("bytes in a committee file", json.len(), limits::FILE)?;
        if json.starts_with(b"\xff\xfe") || json.starts_with(b"\xfe\xff") {
            return Err(Error::invalid("committee", "the file is UTF-16; save it as UTF-8"));
        }
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let Opening { format, version } = parse(json)?;
        if format != KIND {
            return Err(Error::invalid("committee", format!("the field `format` is not {KIND:?}")));
        }
        if version != u64::from(FORMAT.version) {
            return Err(Error::Version { what: FORMAT.what, found: version, known: FORMAT.version });
        }
        let file: File = parse(json)?;
        let seat = |member: Member| {
            Ok(Seat {
                id: MemberId::new(member.id)?,
                operator: unhex("operator", &member.operator)?,
                validity: unhex("validity", &member.validity)?,
            })
        };
        let body = Body {
            name: file.name,
            epoch: Epoch::new(file.epoch)?,
            previous: file
                .previous
                .map(|text| unhex("previous", &text).map(Fingerprint::from_bytes))
                .transpose()?,
            roster: unhex("roster", &file.roster)?,
            enclave: file.enclave.parse()?,
            faults: file.faults,
            members: file.members.0.into_iter().map(seat).collect::<Result<_>>()?,
            left_out: file.left_out.0.into_iter().map(MemberId::new).collect::<Result<_>>()?,
            keys: file.keys.0.into_iter().map(Key::record).collect::<Result<_>>()?,
        };
        let endorsement =
            |entry: &Endorsement| Ok((MemberId::new(entry.member)?, unhex("signature", &entry.signature)?));
        let committee = Self::new(body, file.signatures.0.iter().map(endorsement).collect::<Result<_>>()?)?;
        if committee.fingerprint() != file.fingerprint.parse()? {
            return Err(Error::invalid(
                "committee",
                "the field `fingerprint` is not the hash of the rest; get a fresh copy",
            ));
        }
        Ok(committee)
    }

    /// The text of `committee.json`.
    pub fn to_json(&self) -> String {
        let body = self.body();
        let member = |seat: &Seat| Member {
            id: seat.id.get(),
            operator: hex::encode(seat.operator),
            validity: hex::encode(seat.validity),
        };
        let endorsement = |(id, signature): &(MemberId, [u8; 64])| Endorsement {
            member: id.get(),
            signature: hex::encode(signature),
        };
        let file = File {
            format: KIND.into(),
            version: FORMAT.version,
            fingerprint: self.fingerprint().to_string(),
            name: body.name.clone(),
            epoch: body.epoch.get(),
            previous: body.previous.map(|previous| previous.to_string()),
            roster: hex::encode(body.roster),
            enclave: body.enclave.to_string(),
            faults: body.faults,
            members: List(body.members.iter().map(member).collect()),
            left_out: List(body.left_out.iter().map(|id| id.get()).collect()),
            keys: List(body.keys.iter().map(Key::new).collect()),
            signatures: List(self.signed().endorsements().iter().map(endorsement).collect()),
        };
        // Strings, numbers and lists of them always serialise.
        serde_json::to_string_pretty(&file).unwrap_or_default() + "\n"
    }
}
