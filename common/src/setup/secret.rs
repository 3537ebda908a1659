//! What a deal shares.

use crate::Result;
use crate::base::codec::Codec;
use crate::base::wire::{Reader, Writer};
use crate::math::curve::CurveId;

/// The two kinds of deal. A member who stays through a handover makes one of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// A new enclave shares random secrets, of which the new keys are the sums.
    Fresh = 0,
    /// An old enclave shares its own shares of the carried keys.
    Carried = 1,
}

impl Codec<'_> for Role {
    fn len(&self) -> usize {
        1
    }

    fn write(&self, out: &mut Writer) {
        out.u8(*self as u8);
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        Ok(if from.flag()? { Self::Carried } else { Self::Fresh })
    }
}

/// One secret that a deal shares.
#[derive(Clone, Copy, Debug)]
pub struct DealtSecret {
    /// Its position among the roster's keys. An old enclave knows no roster, and counts among the keys of
    /// its release order.
    pub key: usize,
    /// If it is carried over, its position among the old committee's keys.
    pub old: Option<usize>,
    /// How many coefficients its polynomial has.
    pub quorum: usize,
    /// The curve that it is committed to on.
    pub curve: CurveId,
}

impl DealtSecret {
    /// The kind of deal that shares it.
    pub fn role(&self) -> Role {
        if self.old.is_some() { Role::Carried } else { Role::Fresh }
    }
}
