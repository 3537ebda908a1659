//! What the holders of a new loose key send each other: `QRlm`, a version, the making's name, a kind and its content.

use std::sync::Arc;

use quorate_common::internal::base::wire::Format;
use quorate_common::internal::ticket::Name;
use quorate_common::{Fingerprint, Result, limits};

const FORMAT: Format = Format { what: "message of a making", magic: *b"QRlm", version: 1 };

/// No generation has more rounds after its offers.
const ROUNDS: u8 = 4;
const RECEIPT: u8 = 0xff;
/// The longest letter has a commitment for each member of the quorum.
const LONGEST: usize = 16 << 10;

pub enum Message<'a> {
    /// In round 0 an offer, and then a letter.
    Round(u8, &'a [u8]),
    /// The sender has stored this key.
    Receipt(Fingerprint, [u8; 64]),
}

impl<'a> Message<'a> {
    pub fn write(&self, making: &Name) -> Arc<[u8]> {
        let mut out = FORMAT.writer(0);
        match self {
            Self::Round(round, content) => out.raw(making).u8(*round).raw(content),
            Self::Receipt(key, signature) => out.raw(making).u8(RECEIPT).raw(key.as_bytes()).raw(signature),
        };
        out.finish().into()
    }

    pub fn read(bytes: &'a [u8]) -> Result<(Name, Self)> {
        limits::check("bytes in a message of a making", bytes.len(), LONGEST)?;
        let mut from = FORMAT.reader(bytes)?;
        let making = *from.array()?;
        let message = match from.u8()? {
            round @ 0..=ROUNDS => Self::Round(round, from.rest()),
            RECEIPT => Self::Receipt(Fingerprint::from_bytes(*from.array()?), *from.array()?),
            _ => return Err(from.invalid("there is no such round")),
        };
        from.finish().map(|()| (making, message))
    }
}
