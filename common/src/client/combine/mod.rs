//! How one request's shares become results, with the scheme hidden from the callers.
//!
//! A shared key's shares are interpolated, and a common key's are handed to the enclave.

mod ask_enclave;
mod interpolate;
mod method;

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use zeroize::Zeroizing;

pub(super) use method::Method;

use crate::base::ids::ShareIndex;
use crate::calls::PublicCheck;
use crate::committee::quorum::Voter;
use crate::math::group::Scalar;
use crate::schemes::result::ItemResult;
use crate::schemes::{Points, Trust};
use crate::{Flaw, Result, Share};

/// A share whose header fits its request, and whose points decode.
pub(crate) struct DecodedShare {
    pub share: Share,
    /// Its member.
    pub voter: Voter,
    pub points: Points,
}

/// An item that passed its public check, and so has a point in each share.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    /// Its place among the input's items.
    pub item: usize,
    /// Its place among the points of each unit of a share.
    pub point: usize,
}

/// The slots of an input with these flaws.
pub(crate) fn slots(flaws: &[Option<Flaw>]) -> impl Iterator<Item = Slot> {
    let items = flaws.iter().enumerate().filter(|(_, flaw)| flaw.is_none());
    items.enumerate().map(|(point, (item, _))| Slot { item, point })
}

/// Those of the slots that have no result yet.
pub(crate) fn open_slots(
    flaws: &[Option<Flaw>],
    results: &[Option<ItemResult>],
) -> impl Iterator<Item = Slot> {
    slots(flaws).filter(|slot| matches!(results.get(slot.item), Some(None)))
}

/// What came of combining a quorum.
pub(crate) enum Attempt {
    /// Every item has its result.
    Complete,
    /// Some item has none, and nothing says which share is at fault.
    Failed,
    /// The enclave did not act. These are its verdicts on the approvals.
    Refused(Vec<bool>),
}

/// Says whether a group of `q+1` shares gives a result for one item, once the one at this index is left out.
pub(crate) type LeaveOneOut = Box<dyn Fn(ShareIndex) -> bool + Send + Sync>;

/// The work on one input under one key.
///
/// The methods with a default are about points. Approvals have none, so common keys keep the defaults.
pub(crate) trait Combiner: Send + Sync {
    /// The public check of each item, run on first use.
    fn flaws(&self) -> &[Option<Flaw>];

    /// The points in `voter`'s body. `None` if they, or the body's length, are not well formed.
    fn decode(&self, voter: Voter, body: &[u8]) -> Option<Points>;

    /// Whether the points of all these shares are right, by one batch of proofs or one pairing check.
    fn all_correct(&self, shares: &[&DecodedShare]) -> bool;

    /// Fills in those of `results`, one for each item, that are still missing and that `quorum` can give.
    ///
    /// `own` is this member's share, if it has been made. An error is a failure of this member's enclave.
    fn combine(
        &self,
        quorum: &[&DecodedShare],
        results: &mut [Option<ItemResult>],
        trust: Trust,
        own: Option<&Share>,
    ) -> Result<Attempt>;

    /// How many bodies like this one are worth decoding together. One of a wrong length is not worth keeping.
    fn decodes_together(&self, _voter: Voter, _body: &[u8]) -> usize {
        1
    }

    /// [`Combiner::decode`] of every body, at less cost for each. After `None`, each must be decoded alone.
    fn decode_all(&self, _bodies: &[(Voter, &[u8])]) -> Option<Vec<Points>> {
        None
    }

    /// Takes over the public check that this member's enclave has just run. `false` if it is not well formed.
    fn learn(&self, _check: PublicCheck<'_>) -> bool {
        true
    }

    /// The encoded base of each slot, back to back.
    fn bases(&self) -> &[u8] {
        &[]
    }

    /// Whether `quorum` gives a result for `slot` that passes its check.
    fn gives_result(&self, _quorum: &[&DecodedShare], _slot: Slot) -> bool {
        false
    }

    /// [`Combiner::gives_result`] for each quorum within a `group` of `q+1` members who weigh 1, at less cost
    /// for each.
    fn leave_one_out(self: Arc<Self>, _group: &[&DecodedShare], _slot: Slot) -> LeaveOneOut {
        Box::new(|_| false)
    }

    /// The logarithm of `slot`'s base, if its result reveals that.
    fn logarithm(&self, _slot: Slot, _result: &ItemResult) -> Option<Zeroizing<Scalar>> {
        None
    }
}
