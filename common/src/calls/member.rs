//! The calls of a member whose keys exist, and their replies.
//!
//! A reply whose shape depends on its call is no [`Codec`], since its reader must be told that shape.

use alloc::vec::Vec;

use super::approvals::{ApprovalList, Verdicts};
use crate::base::codec::Codec;
use crate::base::wire::{Reader, Writer};
use crate::schemes::input::Input;
use crate::schemes::result::ItemResult;
use crate::{Flaw, MemberId, Result, Share, limits};

/// Unseals a member's keys. The reply is an [`OpenReply`].
pub struct Open<'a> {
    /// The sealed state.
    pub sealed: &'a [u8],
    /// The encoding of the signed committee that it was sealed for.
    pub committee: &'a [u8],
}

impl<'a> Codec<'a> for Open<'a> {
    fn len(&self) -> usize {
        4 + self.sealed.len() + self.committee.len()
    }

    fn write(&self, out: &mut Writer) {
        out.bytes(self.sealed).raw(self.committee);
    }

    fn read(from: &mut Reader<'a>) -> Result<Self> {
        Ok(Self { sealed: from.bytes(limits::FILE)?, committee: from.rest() })
    }
}

/// Whose keys were opened.
pub struct OpenReply {
    /// The member.
    pub member: MemberId,
}

impl Codec<'_> for OpenReply {
    fn len(&self) -> usize {
        2
    }

    fn write(&self, out: &mut Writer) {
        out.member(self.member);
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        Ok(Self { member: from.member()? })
    }
}

/// Makes this member's share. The reply is a [`ShareReply`].
pub struct MakeShare<'a> {
    /// The key's position in the committee.
    pub key: u8,
    /// The encoded [`Input`].
    pub input: &'a [u8],
}

impl<'a> Codec<'a> for MakeShare<'a> {
    fn len(&self) -> usize {
        1 + 4 + self.input.len()
    }

    fn write(&self, out: &mut Writer) {
        out.u8(self.key).bytes(self.input);
    }

    fn read(from: &mut Reader<'a>) -> Result<Self> {
        Ok(Self { key: from.u8()?, input: from.bytes(Input::LIMIT)? })
    }
}

/// What an enclave found in the public check of an input, which spares its host the same work.
pub struct PublicCheck<'a> {
    /// For each item, why it is malformed.
    pub flaws: Vec<Option<Flaw>>,
    /// The base of each item that is not, back to back.
    pub bases: &'a [u8],
}

impl<'a> Codec<'a> for PublicCheck<'a> {
    fn len(&self) -> usize {
        4 + self.flaws.len() + 4 + self.bases.len()
    }

    fn write(&self, out: &mut Writer) {
        out.count(self.flaws.len());
        for &flaw in &self.flaws {
            out.u8(Flaw::code(flaw));
        }
        out.bytes(self.bases);
    }

    fn read(from: &mut Reader<'a>) -> Result<Self> {
        let flaws = from.list(limits::BATCH, |from| Flaw::from_code(from.u8()?))?;
        Ok(Self { flaws, bases: from.bytes(Share::BODY_LIMIT)? })
    }
}

/// A member's share, without the header that its host can build.
pub struct ShareReply<'a> {
    /// Present for a standard or split key.
    pub check: Option<PublicCheck<'a>>,
    /// The share's body. A single input that fails its public check gets none.
    pub body: Option<&'a [u8]>,
}

impl<'a> ShareReply<'a> {
    /// The encoding.
    pub fn to_bytes(&self) -> Vec<u8> {
        let len = self.check.as_ref().map_or(0, Codec::len) + 1 + self.body.map_or(0, |body| 4 + body.len());
        let mut out = Writer::with_capacity(len);
        if let Some(check) = &self.check {
            check.write(&mut out);
        }
        out.u8(self.body.is_some().into());
        if let Some(body) = self.body {
            out.bytes(body);
        }
        out.finish()
    }

    /// Takes the reply for a key that is `shared`, or else common.
    pub fn read(from: &mut Reader<'a>, shared: bool) -> Result<Self> {
        let check = shared.then(|| PublicCheck::read(from)).transpose()?;
        Ok(Self { check, body: from.flag()?.then(|| from.bytes(Share::BODY_LIMIT)).transpose()? })
    }
}

/// Checks MAC approvals. The reply is their [`Verdicts`].
pub struct Check<'a> {
    /// The key's position in the committee.
    pub key: u8,
    /// The digest of the input that they approve.
    pub digest: &'a [u8; 32],
    /// The approvals.
    pub approvals: ApprovalList<'a>,
}

impl<'a> Codec<'a> for Check<'a> {
    fn len(&self) -> usize {
        1 + 32 + self.approvals.len()
    }

    fn write(&self, out: &mut Writer) {
        self.approvals.write(out.u8(self.key).raw(self.digest));
    }

    fn read(from: &mut Reader<'a>) -> Result<Self> {
        Ok(Self { key: from.u8()?, digest: from.array()?, approvals: ApprovalList::read(from)? })
    }
}

/// Uses a common key, if a quorum approves. The reply is an [`ActReply`].
pub struct Act<'a> {
    /// The key's position in the committee.
    pub key: u8,
    /// The encoded [`Input`].
    pub input: &'a [u8],
    /// The approvals.
    pub approvals: ApprovalList<'a>,
}

impl<'a> Codec<'a> for Act<'a> {
    fn len(&self) -> usize {
        1 + 4 + self.input.len() + self.approvals.len()
    }

    fn write(&self, out: &mut Writer) {
        self.approvals.write(out.u8(self.key).bytes(self.input));
    }

    fn read(from: &mut Reader<'a>) -> Result<Self> {
        Ok(Self { key: from.u8()?, input: from.bytes(Input::LIMIT)?, approvals: ApprovalList::read(from)? })
    }
}

/// What an enclave made of a list of approvals.
pub struct ActReply {
    /// Whether each held.
    pub verdicts: Verdicts,
    /// A result for each item, if those that held are a quorum.
    pub results: Option<Vec<ItemResult>>,
}

impl ActReply {
    /// The encoding. It may hold plaintexts, so its buffer is never grown.
    pub fn to_bytes(&self) -> Vec<u8> {
        let results_len = |results: &Vec<ItemResult>| 4 + results.iter().map(Codec::len).sum::<usize>();
        let len = self.verdicts.0.len() + 1 + self.results.as_ref().map_or(0, results_len);
        let mut out = Writer::with_capacity(len);
        self.verdicts.write(&mut out);
        out.u8(self.results.is_some().into());
        if let Some(results) = &self.results {
            out.count(results.len());
            results.iter().for_each(|result| result.write(&mut out));
        }
        out.finish()
    }

    /// Takes the reply to a call with `approvals` approvals.
    pub fn read(from: &mut Reader<'_>, approvals: usize) -> Result<Self> {
        let verdicts = Verdicts::read(from, approvals)?;
        let results = from.flag()?.then(|| from.list(limits::BATCH, ItemResult::read)).transpose()?;
        Ok(Self { verdicts, results })
    }
}

/// A flaw and a value. A common key's results have no witness.
impl Codec<'_> for ItemResult {
    fn len(&self) -> usize {
        1 + 4 + self.value.len()
    }

    fn write(&self, out: &mut Writer) {
        out.u8(Flaw::code(self.flaw)).bytes(&self.value);
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        let (flaw, value) = (Flaw::from_code(from.u8()?)?, from.bytes(limits::CIPHERTEXT)?);
        Ok(flaw.map_or_else(|| Ok(value.into()), Err).into())
    }
}
