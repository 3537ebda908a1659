//! What a request is about: one item or a batch, in the form that enclaves and evidence carry.

use alloc::vec::Vec;
use core::ops::Range;

use crate::base::wire::{Reader, Writer};
use crate::math::transcript::Transcript;
use crate::{Error, KeySpec, Purpose, Result, limits};

/// A message, a ciphertext with the label expected of it, or a toss's label and number.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    /// Empty for a message.
    pub label: &'a [u8],
    /// For a toss, its number in eight bytes.
    pub data: &'a [u8],
}

impl<'a> Item<'a> {
    #[inline]
    fn read(from: &mut Reader<'a>) -> Result<Self> {
        Ok(Self { label: from.bytes(limits::LABEL)?, data: from.bytes(limits::CIPHERTEXT)? })
    }
}

/// An encoded list of items that fits a key, and its digest.
pub struct Input {
    bytes: Vec<u8>,
    items: Vec<(Range<usize>, Range<usize>)>,
    batch: bool,
    digest: [u8; 32],
}

/// Holds a list to the limits as it grows, so that nothing past them is ever copied.
struct SizeCheck<'a> {
    spec: &'a KeySpec,
    items: usize,
    bytes: usize,
}

impl<'a> SizeCheck<'a> {
    fn new(spec: &'a KeySpec) -> Self {
        Self { spec, items: 0, bytes: 0 }
    }

    fn add(&mut self, Item { label, data }: Item<'_>) -> Result<()> {
        self.items += 1;
        self.bytes = self.bytes.saturating_add(label.len()).saturating_add(data.len());
        limits::check("items in a batch", self.items, limits::BATCH)?;
        limits::check("bytes in a label", label.len(), limits::LABEL)?;
        let purpose = self.spec.scheme.purpose();
        let limit = if purpose == Purpose::Decrypt { limits::CIPHERTEXT } else { limits::INPUT };
        limits::check("bytes of input", self.bytes, limit)?;
        match purpose {
            Purpose::Sign if !label.is_empty() => Err(Error::invalid("message", "it cannot have a label")),
            Purpose::Sign if self.spec.digests && data.len() != 32 => {
                Err(Error::invalid("digest", "this key signs exactly 32 bytes"))
            }
            Purpose::Sign => limits::check(
                "bytes of signatures in a batch",
                self.items * self.spec.result_len(),
                limits::INPUT,
            ),
            Purpose::Coin if data.len() != 8 => Err(Error::invalid("toss", "its number is not eight bytes")),
            Purpose::Coin | Purpose::Decrypt => Ok(()),
        }
    }
}

/// Encodes an [`Input`], item by item.
pub struct Builder<'a> {
    size: SizeCheck<'a>,
    out: Writer,
}

impl<'a> Builder<'a> {
    /// Starts a batch, or a single input.
    pub fn new(spec: &'a KeySpec, batch: bool) -> Self {
        let mut out = Writer::with_capacity(64);
        out.u8(batch.into());
        Self { size: SizeCheck::new(spec), out }
    }

    /// Adds an item.
    pub fn push(&mut self, item: Item<'_>) -> Result<()> {
        self.size.add(item)?;
        self.out.bytes(item.label).bytes(item.data);
        Ok(())
    }

    /// The input.
    pub fn finish(self) -> Result<Input> {
        Input::index(self.size.spec, self.out.finish())
    }
}

impl Input {
    /// The longest encoding.
    pub const LIMIT: usize = 1 + 8 * limits::BATCH + limits::CIPHERTEXT;

    /// Copies an encoding in, checks it against `spec` and computes its digest.
    pub fn parse(spec: &KeySpec, bytes: &[u8]) -> Result<Self> {
        limits::check("bytes of input", bytes.len(), Self::LIMIT)?;
        Self::index(spec, bytes.into())
    }

    fn index(spec: &KeySpec, bytes: Vec<u8>) -> Result<Self> {
        let mut reader = Reader::new("input", &bytes);
        let batch = reader.flag()?;
        let (mut size, mut items, mut end) = (SizeCheck::new(spec), Vec::new(), 1);
        while end < bytes.len() {
            let item = Item::read(&mut reader)?;
            size.add(item)?;
            let label = end + 4..end + 4 + item.label.len();
            let data = label.end + 4..label.end + 4 + item.data.len();
            end = data.end;
            items.push((label, data));
        }
        if !batch && items.len() != 1 {
            return Err(reader.invalid("only a batch can have other than one item"));
        }
        let digest = Transcript::new("input").bytes(&bytes).digest();
        Ok(Self { bytes, items, batch, digest })
    }

    /// How many items an encoding holds before its end or its first error, up to the limit. Nothing is
    /// allocated.
    pub fn count_items(bytes: &[u8]) -> usize {
        let mut reader = Reader::new("input", bytes.get(1..).unwrap_or_default());
        (0..limits::BATCH).take_while(|_| !reader.is_empty() && Item::read(&mut reader).is_ok()).count()
    }

    /// The encoding.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// What shares are bound to. It covers every item and label, and whether this is a batch.
    pub fn digest(&self) -> &[u8; 32] {
        &self.digest
    }

    /// Whether this is a batch, which it may be with any number of items.
    pub fn is_batch(&self) -> bool {
        self.batch
    }

    pub(crate) fn len(&self) -> usize {
        self.items.len()
    }

    /// The item at `index`.
    pub fn item(&self, index: usize) -> Option<Item<'_>> {
        let (label, data) = self.items.get(index)?.clone();
        Some(Item { label: self.bytes.get(label)?, data: self.bytes.get(data)? })
    }

    /// The items.
    pub fn items(&self) -> Vec<Item<'_>> {
        (0..self.items.len()).filter_map(|index| self.item(index)).collect()
    }
}
