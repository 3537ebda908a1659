//! `committee.json`: the body and its signatures, spelled for people.
//!
//! The fingerprint is computed from the canonical body, so the spelling of the file does not matter.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use serde::{Deserialize, Serialize, de};

use super::{Committee, text};
use crate::committee::terms::ADVISORIES;
use crate::committee::{Body, KeyRecord, Seat, Terms};
use crate::{Epoch, Error, Fingerprint, Forensics, KeySpec, MemberId, Quorum, Result, limits};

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
    /// Present from version 2 on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    terms: Option<TermsFile>,
    signatures: List<Endorsement, { limits::MEMBERS }>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TermsFile {
    absent: u16,
    left_out_operators: List<String, { limits::MEMBERS }>,
    exposed: List<String, { limits::KEYS }>,
    ppids: List<Pin, { limits::MEMBERS }>,
    tcb_statuses: List<String, { crate::committee::TcbStatus::ALL.len() }>,
    advisories: List<String, ADVISORIES>,
    chain: Option<String>,
    weights: List<u16, { limits::MEMBERS }>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Pin {
    member: u16,
    ppid: String,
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    protocol: Option<String>,
    public_key: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    extended_key: String,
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

/// The start of a message. The parser's can quote a string as long as the file.
struct Excerpt(String);

impl fmt::Write for Excerpt {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.extend(text.chars().take(300usize.saturating_sub(self.0.len())));
        Ok(())
    }
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| {
        let mut excerpt = Excerpt(String::new());
        let _ = fmt::write(&mut excerpt, format_args!("{error}"));
        Error::invalid("committee", text::escape(&excerpt.0))
    })
}

impl Key {
    fn new(record: &KeyRecord, version: u8) -> Self {
        let spec = &record.spec;
        // Version 1 had no word for a split coin without proofs.
        let forensics = if version == 1 { spec.forensics.stored(spec.scheme) } else { spec.forensics };
        Self {
            name: spec.name.clone(),
            scheme: spec.scheme.to_string(),
            quorum: spec.quorum.get(),
            approvals: spec.approvals.to_string(),
            forensics: forensics.to_string(),
            digests: spec.digests,
            protocol: spec.protocol.map(|protocol| protocol.to_string()),
            public_key: hex::encode(&record.public),
            extended_key: hex::encode(&record.extended),
            verification: List(
                record.verification.chunks(record.key_len().unwrap_or(32)).map(hex::encode).collect(),
            ),
        }
    }

    fn record(self) -> Result<KeyRecord> {
        let scheme = self.scheme.parse()?;
        Ok(KeyRecord {
            public: unhex("public_key", &self.public_key)?,
            verification: unhex("verification", &self.verification.0.concat())?,
            extended: unhex("extended_key", &self.extended_key)?,
            spec: KeySpec {
                name: self.name,
                scheme,
                quorum: Quorum::new(self.quorum)?,
                approvals: self.approvals.parse()?,
                forensics: self.forensics.parse::<Forensics>()?.from_stored(scheme),
                digests: self.digests,
                protocol: self.protocol.map(|name| name.parse()).transpose()?,
            },
        })
    }
}

impl TermsFile {
    fn new(terms: &Terms) -> Self {
        let pin = |(id, ppid): &(MemberId, _)| Pin { member: id.get(), ppid: hex::encode(ppid) };
        Self {
            absent: terms.absent,
            left_out_operators: List(terms.left_out_operators.iter().map(hex::encode).collect()),
            exposed: List(terms.exposed.clone()),
            ppids: List(terms.ppids.iter().map(pin).collect()),
            tcb_statuses: List(terms.tcb_statuses.iter().map(ToString::to_string).collect()),
            advisories: List(terms.advisories.clone()),
            chain: terms.chain.clone(),
            weights: List(terms.weights.clone()),
        }
    }

    fn terms(self) -> Result<Terms> {
        let operator = |text: &String| unhex("left_out_operators", text);
        let pin = |pin: &Pin| Ok((MemberId::new(pin.member)?, unhex("ppid", &pin.ppid)?));
        Ok(Terms {
            absent: self.absent,
            left_out_operators: self.left_out_operators.0.iter().map(operator).collect::<Result<_>>()?,
            exposed: self.exposed.0,
            ppids: self.ppids.0.iter().map(pin).collect::<Result<_>>()?,
            tcb_statuses: self.tcb_statuses.0.iter().map(|name| name.parse()).collect::<Result<_>>()?,
            advisories: self.advisories.0,
            chain: self.chain,
            weights: self.weights.0,
        })
    }
}

impl Committee {
    /// Reads a `committee.json`, and checks its operators' signatures. It is UTF-8, unless a
    /// byte-order mark says UTF-16.
    pub fn from_json(json: &[u8]) -> Result<Self> {
        limits::check("bytes in a committee file", json.len(), limits::FILE)?;
        let json = &*text::decode(json);
        let Opening { format, version } = parse(json)?;
        if format != KIND {
            return Err(Error::invalid("committee", format!("the field `format` is not {KIND:?}")));
        }
        Body::check_version(version)?;
        let file: File = parse(json)?;
        if file.terms.is_some() != (version > 1) {
            return Err(Error::invalid(
                "committee",
                "version 2 has the field `terms`, and version 1 does not",
            ));
        }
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
            terms: file.terms.map(TermsFile::terms).transpose()?,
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
            version: body.version(),
            fingerprint: self.fingerprint().to_string(),
            name: body.name.clone(),
            epoch: body.epoch.get(),
            previous: body.previous.map(|previous| previous.to_string()),
            roster: hex::encode(body.roster),
            enclave: body.enclave.to_string(),
            faults: body.faults,
            members: List(body.members.iter().map(member).collect()),
            left_out: List(body.left_out.iter().map(|id| id.get()).collect()),
            keys: List(body.keys.iter().map(|key| Key::new(key, body.version())).collect()),
            terms: body.terms.as_ref().map(TermsFile::new),
            signatures: List(self.signed().endorsements().iter().map(endorsement).collect()),
        };
        // Strings, numbers and lists of them always serialise.
        serde_json::to_string_pretty(&file).unwrap_or_default() + "\n"
    }
}
