//! The one binary encoding: big-endian integers, and byte strings behind a 32-bit length.
//!
//! Every value has one encoding, and a reader borrows from its input, so it allocates nothing.

use alloc::format;
use alloc::vec::Vec;

use crate::{Error, MemberId, Result, limits};

/// The opening of a stored or transmitted object: four bytes that name it, then a version byte.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// What errors call the object.
    pub what: &'static str,
    /// The bytes that name it.
    pub magic: [u8; 4],
    /// The version that this release writes.
    pub version: u8,
}

impl Format {
    /// The length of the opening.
    pub const LEN: usize = 5;

    /// Starts an object.
    pub fn writer(&self, capacity: usize) -> Writer {
        let mut out = Writer::with_capacity(Self::LEN + capacity);
        out.raw(&self.magic).u8(self.version);
        out
    }

    /// Checks an object's opening.
    #[inline]
    pub fn reader<'a>(&self, bytes: &'a [u8]) -> Result<Reader<'a>> {
        let mut reader = Reader::new(self.what, bytes);
        let found = reader.array()?;
        if found != &self.magic {
            return Err(self.other_magic(found));
        }
        match reader.u8()? {
            found if found == self.version => Ok(reader),
            found => Err(Error::Version { what: self.what, found: found.into(), known: self.version }),
        }
    }

    #[cold]
    fn other_magic(&self, found: &[u8; 4]) -> Error {
        let (expected, found) = (self.magic.escape_ascii(), found.escape_ascii());
        Error::invalid(self.what, format!("it should begin with \"{expected}\", and begins with \"{found}\""))
    }
}

/// Builds an encoding. One that holds a secret must be given its full capacity at the start, so
/// that growing leaves no copy behind.
#[derive(Default)]
pub struct Writer(Vec<u8>);

impl Writer {
    /// An empty encoding with room for `capacity` bytes.
    pub fn with_capacity(capacity: usize) -> Self {
        Self(Vec::with_capacity(capacity))
    }

    /// Appends bytes whose length the reader knows.
    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }

    /// Appends a byte.
    #[inline]
    pub fn u8(&mut self, value: u8) -> &mut Self {
        self.raw(&[value])
    }

    /// Appends a 16-bit integer.
    #[inline]
    pub fn u16(&mut self, value: u16) -> &mut Self {
        self.raw(&value.to_be_bytes())
    }

    /// Appends a 64-bit integer.
    pub fn u64(&mut self, value: u64) -> &mut Self {
        self.raw(&value.to_be_bytes())
    }

    /// Appends a length or a count. The limits keep these far below 2³²; a larger one is written
    /// as a value that every reader refuses.
    #[inline]
    pub fn count(&mut self, count: usize) -> &mut Self {
        self.raw(&u32::try_from(count).unwrap_or(u32::MAX).to_be_bytes())
    }

    /// Appends bytes behind their length.
    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.count(bytes.len()).raw(bytes)
    }

    /// Appends a member's id.
    #[inline]
    pub fn member(&mut self, member: MemberId) -> &mut Self {
        self.u16(member.get())
    }

    /// What has been written so far.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The encoding.
    pub fn finish(self) -> Vec<u8> {
        self.0
    }
}

/// Reads an encoding from hostile bytes.
#[derive(Clone)]
pub struct Reader<'a> {
    what: &'static str,
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    /// Reads `bytes`, which errors will call `what`.
    pub fn new(what: &'static str, bytes: &'a [u8]) -> Self {
        Self { what, rest: bytes }
    }

    /// An error about the thing being read.
    #[cold]
    pub fn invalid(&self, problem: &str) -> Error {
        Error::invalid(self.what, problem)
    }

    /// Takes `len` bytes.
    #[inline]
    pub fn raw(&mut self, len: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..len).ok_or_else(|| self.invalid("it is cut short"))
    }

    /// Takes `N` bytes.
    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<&'a [u8; N]> {
        let (head, rest) = self.rest.split_first_chunk().ok_or_else(|| self.invalid("it is cut short"))?;
        self.rest = rest;
        Ok(head)
    }

    /// Takes a byte.
    #[inline]
    pub fn u8(&mut self) -> Result<u8> {
        Ok(u8::from_be_bytes(*self.array()?))
    }

    /// Takes a byte that must be 0 or 1.
    #[inline]
    pub fn flag(&mut self) -> Result<bool> {
        match self.u8()? {
            0 => Ok(false),
            1 => Ok(true),
            _ => Err(self.invalid("a flag is neither 0 nor 1")),
        }
    }

    /// Takes a 16-bit integer.
    #[inline]
    pub fn u16(&mut self) -> Result<u16> {
        Ok(u16::from_be_bytes(*self.array()?))
    }

    /// Takes a 64-bit integer.
    #[inline]
    pub fn u64(&mut self) -> Result<u64> {
        Ok(u64::from_be_bytes(*self.array()?))
    }

    /// Takes a length or a count of at most `limit`.
    #[inline]
    pub fn count(&mut self, limit: usize) -> Result<usize> {
        let count = u32::from_be_bytes(*self.array()?);
        usize::try_from(count)
            .ok()
            .filter(|&count| count <= limit)
            .ok_or_else(|| self.invalid(&format!("it holds a length of {count} where the limit is {limit}")))
    }

    /// Takes at most `limit` bytes from behind their length.
    #[inline]
    pub fn bytes(&mut self, limit: usize) -> Result<&'a [u8]> {
        let len = self.count(limit)?;
        self.raw(len)
    }

    /// Takes at most `limit` bytes of UTF-8 from behind their length.
    pub fn text(&mut self, limit: usize) -> Result<&'a str> {
        str::from_utf8(self.bytes(limit)?).map_err(|_| self.invalid("a name is not UTF-8"))
    }

    /// Takes a member's id.
    #[inline]
    pub fn member(&mut self) -> Result<MemberId> {
        MemberId::new(self.u16()?)
    }

    /// Takes a count of at most `limit`, then that many things. Beyond a committee's worth, memory grows
    /// only as they are read.
    pub fn list<T>(&mut self, limit: usize, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let count = self.count(limit)?;
        let mut list = Vec::with_capacity(count.min(self.rest.len()).min(limits::MEMBERS));
        for _ in 0..count {
            list.push(read(self)?);
        }
        Ok(list)
    }

    /// Whether nothing is left.
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// Takes all that is left.
    pub fn rest(&mut self) -> &'a [u8] {
        core::mem::take(&mut self.rest)
    }

    /// Refuses trailing bytes.
    #[inline]
    pub fn finish(self) -> Result<()> {
        match self.rest.len() {
            0 => Ok(()),
            extra => Err(self.invalid(&format!("{extra} bytes follow its end"))),
        }
    }
}

/// Defines a public enum whose variants each have a byte on the wire and a name in text.
macro_rules! coded {
    ($(#[$doc:meta])* $name:ident, $what:literal {
        $($(#[$variant_doc:meta])* $variant:ident = $code:literal, $text:literal;)+
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)+
        }

        impl $name {
            /// Every value that this release knows.
            pub const ALL: &'static [Self] = &[$(Self::$variant),+];

            /// The name that files and the command line use.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }

            #[doc(hidden)]
            pub const fn code(self) -> u8 {
                match self {
                    $(Self::$variant => $code,)+
                }
            }

            #[doc(hidden)]
            pub fn from_code(code: u8) -> $crate::Result<Self> {
                match code {
                    $($code => Ok(Self::$variant),)+
                    _ => Err($crate::Error::invalid($what, alloc::format!("number {code} is unknown to this release"))),
                }
            }
        }

        impl core::fmt::Display for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.pad(self.name())
            }
        }

        /// Parses the name, in any letter case.
        impl core::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                Self::ALL.iter().copied().find(|value| value.name().eq_ignore_ascii_case(text)).ok_or_else(|| {
                    $crate::Error::invalid($what, alloc::format!("{text:?} is not one of: {}", [$($text),+].join(", ")))
                })
            }
        }
    };
}
pub(crate) use coded;
