//! What the schemes with a shared secret have in common (SplitTEE, section 2.1).
//!
//! TDH2, the coin and BLS are all "a point times my share": an item gives a *base* `B`, member `i`
//! answers with `xᵢ·B`, and a quorum interpolates `x·B`. [`Threshold`] holds what differs between
//! them: how an item becomes a base, and how `x·B` becomes a result. [`SharePoint`] holds what
//! differs between their groups: how `xᵢ·B` is checked.

use alloc::vec::Vec;

use zeroize::Zeroizing;

use super::input::{Input, Item};
use super::point::{Bases, SharePoint};
use super::result::ItemResult;
use crate::Flaw;
use crate::base::parallel;
use crate::math::group::Scalar;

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

    /// Turns combined points into results.
    ///
    /// A verified point always gives one. An unchecked point gives `None` unless it passes the scheme's
    /// check of results. Where that is one check for the whole list, one wrong point makes all `None`.
    fn finish(&self, combined: &[Combined<'_, Self::Point>], trust: Trust) -> Vec<Option<ItemResult>>;

    /// The result that a combined point stands for, where that needs no input and the point is sound.
    fn release(&self, _point: &Self::Point) -> Option<ItemResult> {
        None
    }

    /// The base's logarithm to the generator, if the result reveals it.
    fn logarithm(&self, _item: Item<'_>, _result: &ItemResult) -> Option<Zeroizing<Scalar>> {
        None
    }
}

/// A point and its encoding.
pub type Base<P> = (P, <P as SharePoint>::Wire);

impl<P: SharePoint> Bases<P> {
    /// Runs the public check of each item of `input`.
    pub fn new<K: Threshold<Point = P>>(key: &K, input: &Input) -> Self {
        let checked = parallel::map_chunks(&input.items(), |items| key.bases(items));
        // Vectors that grew could take twice the room, and an enclave's heap is fixed.
        let (mut points, mut bytes) =
            (Vec::with_capacity(checked.len()), Vec::with_capacity(checked.len() * P::WIDTH));
        for (point, wire) in checked.iter().flatten() {
            points.push(*point);
            bytes.extend_from_slice(wire.as_ref());
        }
        Self { flaws: checked.iter().map(|base| base.as_ref().err().copied()).collect(), points, bytes }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::group::{G1, G2, Group};
    use crate::schemes::{bls, bls_g2};

    fn assert_the_identity_is_no_result<K: Threshold>(key: &K) {
        let (item, base) = (Item { label: &[], data: &[] }, K::Point::generator());
        let finish = |points: [K::Point; 2]| {
            let results = key.finish(&points.map(|point| Combined { item, base, point }), Trust::Verified);
            results.iter().flatten().count()
        };
        assert_eq!((finish([base, base]), finish([base, Group::identity()])), (2, 0));
        assert!(key.release(&base).is_some() && key.release(&Group::identity()).is_none());
    }

    #[test]
    fn the_identity_is_no_bls_signature_and_spoils_its_batch() {
        assert_the_identity_is_no_result(
            &bls::Key::parse(bls::Use::Signature, &G2::generator().to_bytes()).unwrap(),
        );
        assert_the_identity_is_no_result(&bls_g2::Key::parse(&G1::generator().to_bytes()).unwrap());
    }
}
