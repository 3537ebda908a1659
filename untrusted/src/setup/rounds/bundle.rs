//! The one kind of message between hosts: what one member sends to another in one round.

use quorate_common::internal::base::wire::Format;
use quorate_common::internal::math::transcript::Transcript;
use quorate_common::{MemberId, Result};

use crate::setup::Identity;
use crate::setup::steps::Parties;

const FORMAT: Format = Format { what: "set-up message", magic: *b"QRbn", version: 1 };

/// What a bundle adds to its two parts.
pub const OVERHEAD: usize = Format::LEN + 32 + 4 + 2 + 2 + 4 + 4 + 64;

/// A bundle's content.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Parts {
    /// The sender's move in the running broadcast.
    pub broadcast: Vec<u8>,
    /// What the sender tells the recipient outside any broadcast.
    pub direct: Vec<u8>,
}

/// Whose a bundle is, and where it belongs.
#[derive(Clone, Copy)]
pub struct Header {
    pub roster: [u8; 32],
    pub round: u32,
    pub from: MemberId,
    /// None if everyone gets the same, which saves signatures. Otherwise it keeps a recipient from
    /// passing its own bundle off as another's.
    pub to: Option<MemberId>,
}

fn statement(unsigned: &[u8]) -> [u8; 64] {
    Transcript::new("set-up message").bytes(unsigned).wide()
}

impl Header {
    pub fn seal(&self, parts: &Parts, identity: &Identity) -> Vec<u8> {
        let mut out = FORMAT.writer(OVERHEAD + parts.broadcast.len() + parts.direct.len());
        out.raw(&self.roster)
            .raw(&self.round.to_be_bytes())
            .member(self.from)
            .u16(self.to.map_or(0, MemberId::get));
        out.bytes(&parts.broadcast).bytes(&parts.direct);
        out.raw(&identity.sign(&statement(out.as_bytes())));
        out.finish()
    }
}

/// A bundle whose signature has not been checked.
pub struct Bundle<'a> {
    pub header: Header,
    bytes: &'a [u8],
    broadcast: &'a [u8],
    direct: &'a [u8],
}

impl<'a> Bundle<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        let mut reader = FORMAT.reader(bytes)?;
        let header = Header {
            roster: *reader.array()?,
            round: u32::from_be_bytes(*reader.array()?),
            from: reader.member()?,
            to: MemberId::new(reader.u16()?).ok(),
        };
        let (broadcast, direct) = (reader.bytes(bytes.len())?, reader.bytes(bytes.len())?);
        reader.array::<64>()?;
        reader.finish()?;
        Ok(Self { header, bytes, broadcast, direct })
    }

    /// The content, if `operator` signed it.
    pub fn verify(&self, parties: &Parties, operator: MemberId) -> Option<Parts> {
        let (unsigned, signature) = self.bytes.split_last_chunk::<64>()?;
        let holds = parties.signed(operator, &statement(unsigned), signature);
        holds.then(|| Parts { broadcast: self.broadcast.into(), direct: self.direct.into() })
    }
}
