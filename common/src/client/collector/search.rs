//! The combinatorial search of SplitTEE (section 3.3): which quorum of the signed shares gives a result?
//!
//! Quorums are taken in colexicographic order of arrival. All those of the first `m` shares come
//! before any that holds a later one, so the search resumes as shares arrive and never repeats.

use alloc::collections::BTreeSet;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::pool::borrow;
use crate::client::combine::{Combiner, DecodedShare, LeaveOneOut, Slot};

pub struct Search {
    /// The signed shares. None is ever removed, so their places do not change.
    shares: Vec<Arc<DecodedShare>>,
    quorums: Quorums,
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

/// The sets of shares that weigh enough, and would not without their earliest. Every set that weighs enough
/// holds one. Where all weigh 1, they are the sets of `q`.
struct Quorums {
    /// The weight of each share.
    weights: Vec<usize>,
    need: usize,
    /// The last one that was tried, as falling places in `weights`.
    last: Vec<usize>,
}

impl Quorums {
    /// The first quorum whose latest shares are `set`. `None` if the shares before those are too light.
    fn complete(&self, mut set: Vec<usize>) -> Option<Vec<usize>> {
        let weight = |place: &usize| self.weights.get(*place).copied();
        let mut short = self.need.saturating_sub(set.iter().filter_map(weight).sum());
        // `earlier` is what the shares before `end` weigh. A share joins if those alone would fall short.
        let (mut end, mut earlier) = (0, 0);
        while earlier < short {
            (earlier, end) = (earlier + weight(&end)?, end + 1);
        }
        for place in (0..end).rev() {
            earlier -= weight(&place)?;
            if earlier < short {
                short = short.saturating_sub(weight(&place)?);
                set.push(place);
            }
        }
        Some(set)
    }

    /// The one after the last: its earliest share that can move on does so, and all before it start again.
    fn next(&self) -> Option<Vec<usize>> {
        let mut set = self.last.clone();
        while let Some(earliest) = set.pop() {
            if set.last() != Some(&(earliest + 1)) {
                set.push(Some(earliest + 1).filter(|&place| place < self.weights.len())?);
                break;
            }
        }
        self.complete(set)
    }
}

impl Search {
    /// Goes on from `failed`, the first signed shares to reach the quorum `need`, which gave no result.
    pub fn after(failed: Vec<Arc<DecodedShare>>, need: usize, budget: u64) -> Self {
        let weights = failed.iter().map(|decoded| decoded.voter.weight()).collect();
        let mut quorums = Quorums { weights, need, last: Vec::new() };
        // The first quorum may do without some light shares, and is then still to be tried.
        quorums.last = quorums.next().filter(|first| first.len() == failed.len()).unwrap_or_default();
        Self { shares: failed, quorums, shortcut: None, budget }
    }

    /// Adds those of `signed` that it does not have yet.
    pub fn extend(&mut self, signed: Vec<Arc<DecodedShare>>) {
        let known: BTreeSet<_> = self.shares.iter().map(|decoded| decoded.voter).collect();
        for decoded in signed.into_iter().filter(|decoded| !known.contains(&decoded.voter)) {
            self.quorums.weights.push(decoded.voter.weight());
            self.shares.push(decoded);
        }
    }

    /// Tries subsets on `slot` until one gives a result.
    pub fn run(&mut self, combiner: &Arc<dyn Combiner>, slot: Slot) -> Found {
        let quorum = self.quorums.need;
        let first_group = self.shares.get(..=quorum);
        let first_group = first_group.filter(|group| group.iter().all(|decoded| decoded.voter.weight() == 1));
        while let Some(places) = self.quorums.next() {
            let Some(budget) = self.budget.checked_sub(1) else { return Found::OutOfBudget };
            let subset: Vec<_> =
                places.iter().rev().filter_map(|&place| self.shares.get(place).cloned()).collect();

            // A subset of the first `q+1` shares is known by the one that it leaves out, and has a shortcut.
            let first_gap = places.iter().rev().enumerate().position(|(index, &place)| index != place);
            let left_out = first_gap
                .filter(|_| places.first() == Some(&quorum))
                .and_then(|place| self.shares.get(place)?.voter.indices().next());
            let works = match left_out.zip(first_group) {
                Some((left_out, group)) => {
                    self.shortcut.take_if(|(point, _)| *point != slot.point);
                    let build = || (slot.point, combiner.clone().leave_one_out(&borrow(group), slot));
                    self.shortcut.get_or_insert_with(build).1(left_out)
                }
                None => combiner.gives_result(&borrow(&subset), slot),
            };
            (self.quorums.last, self.budget) = (places, budget);
            if works {
                return Found::Subset(subset);
            }
        }
        Found::OutOfSubsets
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_quorum_of_the_shares_at_hand_comes_once_before_any_later_share() {
        for (weights, need) in [([1; 8], 3), ([1, 3, 1, 2, 4, 1, 1, 2], 5), ([4, 1, 1, 1, 1, 4, 2, 3], 9)] {
            let (mut quorums, mut seen) =
                (Quorums { weights: Vec::new(), need, last: Vec::new() }, Vec::new());
            for (count, weight) in (1..).zip(weights) {
                quorums.weights.push(weight);
                while let Some(places) = quorums.next() {
                    seen.push(places.iter().map(|place| 1u32 << place).sum::<u32>());
                    quorums.last = places;
                }
                let sum = |set: u32| (0..8).filter(|i| set >> i & 1 == 1).map(|i| weights[i]).sum::<usize>();
                let expected = (1..1 << count).filter(|&set| sum(set) >= need && sum(set & (set - 1)) < need);
                assert_eq!(seen, expected.collect::<Vec<_>>());
            }
        }
    }
}
