//! The combinatorial search of SplitTEE (section 3.3): which `q` of the signed shares give a result?
//!
//! Subsets are taken in colexicographic order of arrival. All those of the first `m` shares come
//! before any that holds a later one, so the search resumes as shares arrive and never repeats.

use alloc::collections::BTreeSet;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::pool::borrow;
use crate::client::combine::{Combiner, DecodedShare, LeaveOneOut, Slot};

pub struct Search {
    /// The signed shares. None is ever removed, so their places do not change.
    shares: Vec<Arc<DecodedShare>>,
    /// The next subset to try, as rising places in `shares`.
    next: Vec<usize>,
    /// The shortcut for the subsets of the first `q+1` shares, and the point that it is for.
    shortcut: Option<(usize, LeaveOneOut)>,
    /// How many more subsets may be tried.
    pub budget: u64,
}

pub enum Found {
    /// These shares give a result for the slot.
    Subset(Vec<Arc<DecodedShare>>),
    OutOfSubsets,
    OutOfBudget,
}

/// Steps to the next subset in colexicographic order.
fn advance(subset: &mut [usize]) {
    let mut places = subset.iter_mut().enumerate().peekable();
    while let Some((lowest, place)) = places.next() {
        if places.peek().is_none_or(|(_, above)| **above != *place + 1) {
            *place += 1;
            return;
        }
        *place = lowest;
    }
}

impl Search {
    /// Goes on from `failed`, a quorum of signed shares that gave no result.
    pub fn after(failed: Vec<Arc<DecodedShare>>, budget: u64) -> Self {
        let mut next: Vec<usize> = (0..failed.len()).collect();
        advance(&mut next);
        Self { shares: failed, next, shortcut: None, budget }
    }

    /// Adds those of `signed` that it does not have yet.
    pub fn extend(&mut self, signed: Vec<Arc<DecodedShare>>) {
        let known: BTreeSet<_> = self.shares.iter().map(|decoded| decoded.voter).collect();
        self.shares.extend(signed.into_iter().filter(|decoded| !known.contains(&decoded.voter)));
    }

    /// Tries subsets on `slot` until one gives a result.
    pub fn run(&mut self, combiner: &Arc<dyn Combiner>, slot: Slot) -> Found {
        let quorum = self.next.len();
        loop {
            let Some(subset) =
                self.next.iter().map(|&place| self.shares.get(place).cloned()).collect::<Option<Vec<_>>>()
            else {
                return Found::OutOfSubsets;
            };
            let Some(budget) = self.budget.checked_sub(1) else { return Found::OutOfBudget };
            self.budget = budget;

            // A subset of the first `q+1` shares is known by the one that it leaves out, and has a shortcut.
            let first_gap = self.next.iter().enumerate().position(|(index, &place)| index != place);
            let left_out = first_gap
                .filter(|_| self.next.last() == Some(&quorum))
                .and_then(|place| self.shares.get(place));
            let works = match (left_out, self.shares.get(..=quorum)) {
                (Some(left_out), Some(group)) => {
                    self.shortcut.take_if(|(point, _)| *point != slot.point);
                    let build = || (slot.point, combiner.clone().leave_one_out(&borrow(group), slot));
                    self.shortcut.get_or_insert_with(build).1(left_out.share.member())
                }
                _ => combiner.gives_result(&borrow(&subset), slot),
            };
            advance(&mut self.next);
            if works {
                return Found::Subset(subset);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_subset_of_the_shares_at_hand_comes_once_before_any_later_share() {
        let (mut subset, mut seen) = ([0, 1, 2], BTreeSet::new());
        for (shares, subsets) in [(3, 1), (4, 4), (5, 10), (8, 56)] {
            while subset[2] < shares {
                assert!(subset.is_sorted_by(|a, b| a < b) && seen.insert(subset));
                advance(&mut subset);
            }
            assert_eq!(seen.len(), subsets);
        }
    }
}
