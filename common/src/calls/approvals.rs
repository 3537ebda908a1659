//! Approvals on their way into the enclave, and its verdicts on their way out.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use crate::base::codec::Codec;
use crate::base::wire::{Reader, Writer};
use crate::{MemberId, Result, limits};

/// Members' ids, each with a tag. It stays encoded, so reading it allocates nothing.
///
/// A list ends its call, and all its tags have one length. So that length follows from the count.
pub struct ApprovalList<'a> {
    count: usize,
    /// An id and a tag.
    entry_len: usize,
    entries: Cow<'a, [u8]>,
}

impl ApprovalList<'_> {
    /// Lists `approvals`, whose tags must all have `tag_len` bytes.
    pub fn new<'t>(tag_len: usize, approvals: impl Iterator<Item = (MemberId, &'t [u8])>) -> Self {
        let (entry_len, most) = (2 + tag_len, approvals.size_hint().1.unwrap_or(0));
        let (mut out, mut count) = (Writer::with_capacity(most * entry_len), 0);
        for (member, tag) in approvals {
            out.member(member).raw(tag);
            count += 1;
        }
        Self { count, entry_len, entries: out.finish().into() }
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Whether every tag has `len` bytes.
    pub fn has_tags_of(&self, len: usize) -> bool {
        self.count == 0 || self.entry_len == 2 + len
    }

    /// Each member and its tag, in order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (MemberId, &[u8])> {
        self.entries.chunks_exact(self.entry_len).filter_map(|entry| {
            let (id, tag) = entry.split_first_chunk()?;
            Some((MemberId::new(u16::from_be_bytes(*id)).ok()?, tag))
        })
    }
}

impl<'a> Codec<'a> for ApprovalList<'a> {
    fn len(&self) -> usize {
        4 + self.entries.len()
    }

    fn write(&self, out: &mut Writer) {
        out.count(self.count).raw(&self.entries);
    }

    fn read(from: &mut Reader<'a>) -> Result<Self> {
        let (count, entries) = (from.count(limits::MEMBERS)?, from.rest());
        let entry_len = entries.len().checked_div(count).unwrap_or(2);
        if entry_len < 2 || count * entry_len != entries.len() {
            return Err(from.invalid("its length does not fit its count of approvals"));
        }
        if entries.chunks_exact(entry_len).any(|entry| entry.starts_with(&[0, 0])) {
            return Err(from.invalid("an approval is from member 0"));
        }
        Ok(Self { count, entry_len, entries: entries.into() })
    }
}

/// Whether each approval of a list holds. They carry no count: the host knows how many it sent.
pub struct Verdicts(pub Vec<bool>);

impl Verdicts {
    /// Appends the encoding.
    pub fn write(&self, out: &mut Writer) {
        for &verdict in &self.0 {
            out.u8(verdict.into());
        }
    }

    /// The encoding.
    pub fn into_bytes(self) -> Vec<u8> {
        self.0.into_iter().map(u8::from).collect()
    }

    /// Takes the verdicts on `approvals` approvals.
    pub fn read(from: &mut Reader<'_>, approvals: usize) -> Result<Self> {
        // The host adds a verdict for its own approval.
        let mut verdicts = Vec::with_capacity(approvals + 1);
        for _ in 0..approvals {
            verdicts.push(from.flag()?);
        }
        Ok(Self(verdicts))
    }
}
