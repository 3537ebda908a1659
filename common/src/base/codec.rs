//! One definition of a message, for the side that writes it and the side that reads it.

use alloc::vec::Vec;

use super::error::Result;
use super::wire::{Reader, Writer};

/// A message with one encoding. What is read may borrow from its bytes for `'a`.
#[allow(clippy::len_without_is_empty, reason = "this is the length of an encoding, not of a collection")]
pub trait Codec<'a>: Sized {
    /// The exact length of the encoding. A buffer of this size never grows, so it leaves no copy of a
    /// secret behind.
    fn len(&self) -> usize;

    /// Appends the encoding.
    fn write(&self, out: &mut Writer);

    /// Takes one message from hostile bytes.
    fn read(from: &mut Reader<'a>) -> Result<Self>;

    /// The encoding.
    fn to_bytes(&self) -> Vec<u8> {
        let mut out = Writer::with_capacity(self.len());
        self.write(&mut out);
        debug_assert_eq!(out.as_bytes().len(), self.len());
        out.finish()
    }

    /// Reads a message that fills `bytes`. Errors call it `what`.
    fn from_bytes(what: &'static str, bytes: &'a [u8]) -> Result<Self> {
        let mut reader = Reader::new(what, bytes);
        let message = Self::read(&mut reader)?;
        reader.finish()?;
        Ok(message)
    }
}
