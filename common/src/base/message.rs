//! Messages whose encoding is their fields' encodings, in order.
//!
//! [`message!`](crate::message) defines such a struct together with its [`Codec`], so that its writer and
//! its reader cannot disagree. This file says how each type of field is encoded.

use alloc::borrow::Cow;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Deref;

use super::codec::Codec;
use super::error::Result;
use super::ids::{Fingerprint, MemberId, Quorum, ShareIndex};
use super::limits;
use super::names::{EnclaveKind, Protocol, Scheme};
use super::wire::{Reader, Writer};

/// The most entries in a list: one for each member of two committees, and as many again.
const ENTRIES: usize = 4 * limits::MEMBERS;

/// Defines a struct with public fields, and its [`Codec`].
#[doc(hidden)]
#[macro_export]
macro_rules! message {
    ($(#[$doc:meta])* pub struct $name:ident $(<$life:lifetime>)? {
        $($(#[$field_doc:meta])* pub $field:ident: $type:ty,)+
    }) => {
        $(#[$doc])*
        pub struct $name $(<$life>)? {
            $($(#[$field_doc])* pub $field: $type,)+
        }

        $crate::message!(@codec $name $(<$life>)?, [$($life)? 'any], $($field)+);
    };
    (@codec $name:ty, [$life:lifetime $($_unused:lifetime)?], $($field:ident)+) => {
        const _: () = {
            use $crate::internal::base::codec::Codec;
            use $crate::internal::base::wire::{Reader, Writer};

            impl<$life> Codec<$life> for $name {
                fn len(&self) -> usize {
                    0 $(+ Codec::len(&self.$field))+
                }

                fn write(&self, out: &mut Writer) {
                    $(Codec::write(&self.$field, out);)+
                }

                fn read(from: &mut Reader<$life>) -> $crate::Result<Self> {
                    Ok(Self { $($field: Codec::read(from)?,)+ })
                }
            }
        };
    };
}

/// Defines an enum of messages, and its [`Codec`]: a byte that names the variant, and then its fields.
macro_rules! tagged {
    ($(#[$doc:meta])* pub enum $name:ident<$life:lifetime>, $what:literal {
        $($(#[$variant_doc:meta])* $variant:ident($fields:ty) = $tag:literal,)+
    }) => {
        $(#[$doc])*
        #[allow(clippy::large_enum_variant, reason = "a message is read once, and not stored")]
        pub enum $name<$life> {
            $($(#[$variant_doc])* $variant($fields),)+
        }

        const _: () = {
            use $crate::base::codec::Codec;
            use $crate::base::wire::{Reader, Writer};

            impl<$life> $name<$life> {
                /// Reads the fields of the variant that has this first byte.
                pub fn named(tag: u8, fields: &mut Reader<$life>) -> $crate::Result<Self> {
                    match tag {
                        $($tag => Codec::read(fields).map(Self::$variant),)+
                        _ => Err(fields.invalid(concat!("there is no such ", $what))),
                    }
                }
            }

            impl<$life> Codec<$life> for $name<$life> {
                fn len(&self) -> usize {
                    1 + match self {
                        $(Self::$variant(fields) => Codec::len(fields),)+
                    }
                }

                fn write(&self, out: &mut Writer) {
                    match self {
                        $(Self::$variant(fields) => Codec::write(fields, out.u8($tag)),)+
                    }
                }

                fn read(from: &mut Reader<$life>) -> $crate::Result<Self> {
                    Self::named(from.u8()?, from)
                }
            }
        };
    };
}
pub(crate) use tagged;

/// The fields of a variant that has none.
pub type Nothing = [u8; 0];

/// A field of fixed length, which [`Writer`] and [`Reader`] already know.
macro_rules! fixed {
    ($type:ty, $len:literal, $write:ident, $read:ident) => {
        impl Codec<'_> for $type {
            fn len(&self) -> usize {
                $len
            }

            fn write(&self, out: &mut Writer) {
                out.$write((*self).into());
            }

            fn read(from: &mut Reader<'_>) -> Result<Self> {
                from.$read()
            }
        }
    };
}

fixed!(bool, 1, u8, flag);
fixed!(u8, 1, u8, u8);
fixed!(u16, 2, u16, u16);
fixed!(u64, 8, u64, u64);
fixed!(MemberId, 2, member, member);

/// A field that is encoded as another type, to which it converts without loss.
macro_rules! encoded_as {
    ($type:ty, $encoded:ty, $encode:expr, $decode:expr) => {
        impl Codec<'_> for $type {
            fn len(&self) -> usize {
                size_of::<$encoded>()
            }

            fn write(&self, out: &mut Writer) {
                <$encoded as Codec>::write(&$encode(self), out);
            }

            fn read(from: &mut Reader<'_>) -> Result<Self> {
                $decode(<$encoded as Codec>::read(from)?)
            }
        }
    };
}

encoded_as!(Fingerprint, [u8; 32], |it: &Self| *it.as_bytes(), |bytes| Ok(Self::from_bytes(bytes)));
encoded_as!(ShareIndex, u16, |it: &Self| it.get(), |index| MemberId::new(index).map(Self::from));
encoded_as!(Quorum, u16, |it: &Self| it.get(), Self::new);
encoded_as!(Protocol, u8, |it: &Self| it.code(), Self::from_code);
encoded_as!(Scheme, u8, |it: &Self| it.code(), Self::from_code);
encoded_as!(EnclaveKind, u8, |it: &Self| it.code(), Self::from_code);

impl<const N: usize> Codec<'_> for [u8; N] {
    fn len(&self) -> usize {
        N
    }

    fn write(&self, out: &mut Writer) {
        out.raw(self);
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        from.array().copied()
    }
}

/// Bytes behind their length. Reading them copies nothing.
#[derive(Clone, Default)]
pub struct Bytes<'a>(pub Cow<'a, [u8]>);

impl Deref for Bytes<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl<'a> From<&'a [u8]> for Bytes<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self(bytes.into())
    }
}

impl From<Vec<u8>> for Bytes<'_> {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes.into())
    }
}

impl From<Bytes<'_>> for Vec<u8> {
    fn from(bytes: Bytes<'_>) -> Self {
        bytes.0.into_owned()
    }
}

impl<'a> Codec<'a> for Bytes<'a> {
    fn len(&self) -> usize {
        4 + self.0.len()
    }

    fn write(&self, out: &mut Writer) {
        out.bytes(self);
    }

    fn read(from: &mut Reader<'a>) -> Result<Self> {
        from.bytes(limits::FILE).map(Self::from)
    }
}

/// A name, behind its length.
impl Codec<'_> for String {
    fn len(&self) -> usize {
        4 + self.as_str().len()
    }

    fn write(&self, out: &mut Writer) {
        out.bytes(self.as_bytes());
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        from.text(limits::NAME).map(Self::from)
    }
}

/// All the bytes up to the end of a message.
pub struct Rest<'a>(pub Bytes<'a>);

impl<'a> Codec<'a> for Rest<'a> {
    fn len(&self) -> usize {
        self.0.0.len()
    }

    fn write(&self, out: &mut Writer) {
        out.raw(&self.0);
    }

    fn read(from: &mut Reader<'a>) -> Result<Self> {
        Ok(Self(from.rest().into()))
    }
}

/// Entries up to the end of a message, with no count before them.
pub struct ToTheEnd<T>(pub Vec<T>);

impl<T> Default for ToTheEnd<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'a, T: Codec<'a>> Codec<'a> for ToTheEnd<T> {
    fn len(&self) -> usize {
        self.0.iter().map(T::len).sum()
    }

    fn write(&self, out: &mut Writer) {
        self.0.iter().for_each(|entry| entry.write(out));
    }

    fn read(from: &mut Reader<'a>) -> Result<Self> {
        let mut entries = Vec::new();
        while !from.is_empty() {
            entries.push(T::read(from)?);
            limits::check("entries in a message", entries.len(), ENTRIES)?;
        }
        Ok(Self(entries))
    }
}

/// A flag, and the value if it is set.
impl<'a, T: Codec<'a>> Codec<'a> for Option<T> {
    fn len(&self) -> usize {
        1 + self.as_ref().map_or(0, T::len)
    }

    fn write(&self, out: &mut Writer) {
        self.is_some().write(out);
        self.iter().for_each(|value| value.write(out));
    }

    fn read(from: &mut Reader<'a>) -> Result<Self> {
        from.flag()?.then(|| T::read(from)).transpose()
    }
}

impl<'a, A: Codec<'a>, B: Codec<'a>> Codec<'a> for (A, B) {
    fn len(&self) -> usize {
        self.0.len() + self.1.len()
    }

    fn write(&self, out: &mut Writer) {
        self.0.write(out);
        self.1.write(out);
    }

    fn read(from: &mut Reader<'a>) -> Result<Self> {
        Ok((A::read(from)?, B::read(from)?))
    }
}

/// A count, and that many entries.
impl<'a, T: Codec<'a>> Codec<'a> for Vec<T> {
    fn len(&self) -> usize {
        4 + self.iter().map(T::len).sum::<usize>()
    }

    fn write(&self, out: &mut Writer) {
        out.count(self.as_slice().len());
        self.iter().for_each(|entry| entry.write(out));
    }

    fn read(from: &mut Reader<'a>) -> Result<Self> {
        from.list(ENTRIES, T::read)
    }
}

/// A list of ids with their values, by rising id.
impl<'a, T: Codec<'a>> Codec<'a> for BTreeMap<MemberId, T> {
    fn len(&self) -> usize {
        4 + self.values().map(|value| 2 + value.len()).sum::<usize>()
    }

    fn write(&self, out: &mut Writer) {
        out.count(BTreeMap::len(self));
        self.iter().for_each(|(&id, value)| value.write(out.member(id)));
    }

    fn read(from: &mut Reader<'a>) -> Result<Self> {
        let entries = from.list(limits::MEMBERS, <(MemberId, T)>::read)?;
        let rising = entries.is_sorted_by(|a, b| a.0 < b.0);
        rising.then(|| entries.into_iter().collect()).ok_or_else(|| from.invalid(NOT_RISING))
    }
}

/// A list of rising ids.
impl Codec<'_> for BTreeSet<MemberId> {
    fn len(&self) -> usize {
        4 + 2 * BTreeSet::len(self)
    }

    fn write(&self, out: &mut Writer) {
        out.count(BTreeSet::len(self));
        self.iter().for_each(|id| id.write(out));
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        let ids = from.list(limits::MEMBERS, Reader::member)?;
        let rising = ids.is_sorted_by(|a, b| a < b);
        rising.then(|| ids.into_iter().collect()).ok_or_else(|| from.invalid(NOT_RISING))
    }
}

const NOT_RISING: &str = "its ids repeat, or are not in rising order";
