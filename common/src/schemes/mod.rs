//! The schemes, one to a file.
//!
//! TDH2, the coin and BLS are all "a point times my share": an item gives a *base* `B`, member `i`
//! answers with `xᵢ·B`, and a quorum interpolates `x·B`. [`Threshold`] holds what differs between
//! them: how an item becomes a base, and how `x·B` becomes a result. [`SharePoint`] holds what
//! differs between their groups: how `xᵢ·B` is checked.

pub mod bls;
pub mod hpke;
pub mod input;
pub mod outcome;
mod point;
pub mod prf;
pub mod suite;
pub mod tdh2;

use alloc::sync::Arc;
use alloc::vec::Vec;

pub use point::{Claim, Points, SharePoint};

use crate::base::names::Family;
use crate::base::parallel;
use crate::base::wire::{Reader, Writer};
use crate::schemes::input::{Input, Item};
use crate::schemes::outcome::Outcome;
use crate::{Error, Flaw, Result, Scheme, limits};

/// Whether a combined point may be taken on trust.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// It must be checked, if the scheme can do that.
    Unchecked,
    /// Every share in it was verified, so it is `x·B`.
    Verified,
}

/// An item, its base, and what a quorum's shares of it combined to.
pub struct Combined<'a, P> {
    /// The item.
    pub item: Item<'a>,
    /// `B`.
    pub base: P,
    /// Supposedly `x·B`.
    pub point: P,
}

/// The public key of a scheme whose secret is shared.
pub trait Threshold: Send + Sync + 'static {
    /// The group of its bases and shares.
    type Point: SharePoint;

    /// Runs each item's public check, and gives its base with that base's encoding.
    fn bases(&self, items: &[Item<'_>]) -> Vec<Result<Base<Self::Point>, Flaw>>;

    /// Turns combined points into results. An unchecked point gives `None` if it is not `x·B` or its
    /// item has no result, and may do so if another of these points is wrong.
    fn finish(&self, combined: &[Combined<'_, Self::Point>], trust: Trust) -> Vec<Option<Outcome>>;

    /// The base's logarithm to the generator, if the outcome reveals it.
    fn logarithm(
        &self,
        _item: Item<'_>,
        _outcome: &Outcome,
    ) -> Option<zeroize::Zeroizing<crate::math::group::Scalar>> {
        None
    }
}

/// A point and its encoding.
pub type Base<P> = (P, <P as SharePoint>::Wire);

/// The outcome of an input's public check.
pub struct Bases<P> {
    /// For each item, why it is malformed.
    pub flaws: Vec<Option<Flaw>>,
    /// A base for each item that is not.
    pub points: Vec<P>,
    /// Their encodings, back to back.
    pub bytes: Vec<u8>,
}

impl<P: SharePoint> Bases<P> {
    /// Checks `input`.
    pub fn new<K: Threshold<Point = P>>(key: &K, input: &Input) -> Self {
        let checked = parallel::map_chunks(&input.items(), |items| key.bases(items));
        Self {
            flaws: checked.iter().map(|base| base.as_ref().err().copied()).collect(),
            points: checked.iter().flatten().map(|base| base.0).collect(),
            bytes: checked.iter().flatten().flat_map(|base| base.1.as_ref()).copied().collect(),
        }
    }

    /// Encodes it, for an enclave to spare its host the same work.
    pub fn write(&self, out: &mut Writer) {
        out.bytes(&self.flaws.iter().map(|&flaw| Flaw::code(flaw)).collect::<Vec<_>>()).bytes(&self.bytes);
    }

    pub(crate) fn read(reader: &mut Reader<'_>, items: usize) -> Result<Self> {
        let flaws: Vec<_> =
            reader.bytes(limits::BATCH)?.iter().map(|&code| Flaw::from_code(code)).collect::<Result<_>>()?;
        let bytes = reader.bytes(limits::BATCH * P::WIDTH)?;
        let points = P::read_all(bytes).ok_or_else(|| reader.invalid("a base is not a point"))?;
        if flaws.len() != items || points.len() != flaws.iter().filter(|flaw| flaw.is_none()).count() {
            return Err(reader.invalid("it does not have a flaw or a base for each item"));
        }
        Ok(Self { flaws, points, bytes: bytes.into() })
    }
}

/// A parsed public key of any scheme.
#[derive(Clone)]
pub enum Public {
    /// TDH2.
    Tdh2(Arc<tdh2::Key>),
    /// The coin on ristretto255.
    Prf(Arc<prf::Key>),
    /// Threshold BLS, for signatures or for coins.
    Bls(Arc<bls::Key>),
    /// HPKE.
    Hpke(hpke::Key),
    /// The common coin, which has no public key.
    Hmac,
    /// An ordinary signature scheme.
    Suite(Arc<suite::Verifier>),
}

impl Public {
    /// Reads a key's standard encoding. `digests` is the key's setting of that name.
    pub fn parse(scheme: Scheme, digests: bool, bytes: &[u8]) -> Result<Self> {
        let key = match scheme.family() {
            Family::Suite => {
                suite::Verifier::parse(scheme, digests, bytes)?.map(|key| Self::Suite(key.into()))
            }
            _ if digests => None,
            Family::Tdh2 => tdh2::Key::parse(bytes).map(|key| Self::Tdh2(key.into())),
            Family::Prf => prf::Key::parse(bytes).map(|key| Self::Prf(key.into())),
            Family::Bls => bls::Key::parse(bls::Use::Signature, bytes).map(|key| Self::Bls(key.into())),
            Family::BlsCoin => bls::Key::parse(bls::Use::Coin, bytes).map(|key| Self::Bls(key.into())),
            Family::Hpke => hpke::Key::parse(bytes).map(Self::Hpke),
            Family::Hmac => bytes.is_empty().then_some(Self::Hmac),
        };
        key.ok_or_else(|| Error::invalid("public key", alloc::format!("these bytes are not a {scheme} key")))
    }
}
