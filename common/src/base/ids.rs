//! Small identifiers that cannot hold a wrong value.

use alloc::format;
use core::fmt;
use core::num::{NonZeroU16, NonZeroU64};
use core::str::FromStr;

use crate::{Error, Result};

macro_rules! positive {
    ($(#[$doc:meta])* $name:ident($inner:ty, $int:ty), $what:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name($inner);

        impl $name {
            /// Refuses zero.
            #[inline]
            pub fn new(value: $int) -> Result<Self> {
                <$inner>::new(value)
                    .map(Self)
                    .ok_or_else(|| Error::invalid($what, "it is 0, and must be at least 1"))
            }

            /// The number.
            pub const fn get(self) -> $int {
                self.0.get()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                text.parse().map(Self).map_err(|_| {
                    Error::invalid($what, format!("{text:?} is not a number from 1 to {}", <$int>::MAX))
                })
            }
        }
    };
}

positive! {
    /// A member's id, from 1 to 65,535. A committee's ids may have gaps.
    MemberId(NonZeroU16, u16), "member id"
}

positive! {
    /// How much weight makes a result. Each member counts once, and weighs 1 unless the roster says otherwise.
    Quorum(NonZeroU16, u16), "quorum"
}

positive! {
    /// Counts a committee's generations: set-up makes epoch 1, and each handover the next.
    Epoch(NonZeroU64, u64), "epoch"
}

/// Where a secret's polynomial is evaluated for one share. It is never zero, where the secret itself lies.
///
/// In an unweighted committee a member holds one share, whose index is its id. In a weighted one it holds a
/// share for each *unit* of its weight, and the units are numbered from 1 by rising id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ShareIndex(NonZeroU16);

impl ShareIndex {
    /// The first unit of a weighted committee.
    pub const FIRST: Self = Self(NonZeroU16::MIN);

    /// The index that lies `units` further on.
    #[inline]
    pub const fn after(self, units: u16) -> Self {
        Self(self.0.saturating_add(units))
    }

    /// The number.
    #[inline]
    pub const fn get(self) -> u16 {
        self.0.get()
    }
}

impl From<MemberId> for ShareIndex {
    #[inline]
    fn from(member: MemberId) -> Self {
        Self(member.0)
    }
}

impl MemberId {
    #[cfg(feature = "signing")]
    pub(crate) const FIRST: Self = Self(NonZeroU16::MIN);
}

impl Quorum {
    pub(crate) fn count(self) -> usize {
        self.get().into()
    }
}

impl Epoch {
    /// The epoch that set-up makes.
    pub const FIRST: Self = Self(NonZeroU64::MIN);

    /// The epoch that a handover from this one makes.
    pub fn next(self) -> Result<Self> {
        self.0
            .checked_add(1)
            .map(Self)
            .ok_or_else(|| Error::invalid("epoch", "it is the last one there can be"))
    }
}

/// The hash of a committee's body. Operators compare it, and every share is bound to it.
///
/// It is shown and parsed as hex.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint([u8; 32]);

impl Fingerprint {
    /// Wraps 32 bytes.
    pub const fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The 32 bytes.
    pub const fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.0))
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fingerprint({self})")
    }
}

impl FromStr for Fingerprint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text, &mut bytes)
            .map_err(|_| Error::invalid("fingerprint", "it is not 64 hex digits"))?;
        Ok(Self(bytes))
    }
}
