//! Finds the bad items in a list, with a check that can only say whether a whole group is good.

use alloc::vec::Vec;

/// What is known of a list before it is sifted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expect {
    /// Probably all good: begin with one check of everything.
    Good,
    /// Something has already failed: begin with single checks.
    Bad,
}

/// Says for each item whether it is good.
///
/// A group that fails is bisected down to its first bad item. The next group is as long as the run
/// of good items behind it, so mostly bad lists are checked singly, mostly good ones in large
/// batches, and the sizes of all groups add up to a small multiple of the list.
pub fn sift<T>(items: &[T], expect: Expect, mut all_good: impl FnMut(&[T]) -> bool) -> Vec<bool> {
    let mut verdicts = Vec::with_capacity(items.len());
    let (mut bad, mut run) = (0usize, if expect == Expect::Good { items.len() } else { 0 });
    while let Some(rest @ [_, ..]) = items.get(verdicts.len()..) {
        let sparse = verdicts.len().checked_div(bad.saturating_mul(bad)).unwrap_or(0);
        let (mut group, _) = rest.split_at(run.max(sparse).clamp(1, rest.len()));
        if all_good(group) {
            verdicts.resize(verdicts.len() + group.len(), true);
            run += group.len();
            continue;
        }
        while group.len() > 1 {
            let (first, second) = group.split_at(group.len() / 2);
            group = if all_good(first) {
                verdicts.resize(verdicts.len() + first.len(), true);
                second
            } else {
                first
            };
        }
        verdicts.push(false);
        (bad, run) = (bad + 1, 0);
    }
    verdicts
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The number of checks, and the sum of their sizes.
    fn cost(items: &[bool], expect: Expect) -> (usize, usize) {
        let (mut checks, mut work) = (0, 0);
        let verdicts = sift(items, expect, |group| {
            (checks, work) = (checks + 1, work + group.len());
            group.iter().all(|&good| good)
        });
        assert_eq!(verdicts, items);
        (checks, work)
    }

    #[test]
    fn every_pattern_is_sorted_exactly() {
        for len in 0..=10 {
            for pattern in 0..1u32 << len {
                let items: Vec<bool> = (0..len).map(|bit| pattern >> bit & 1 == 1).collect();
                cost(&items, Expect::Good);
                cost(&items, Expect::Bad);
            }
        }
    }

    #[test]
    fn good_lists_take_one_check_and_bad_ones_are_checked_singly() {
        assert_eq!(cost(&[true; 1000], Expect::Good), (1, 1000));
        assert_eq!(cost(&[false; 1000], Expect::Bad), (1000, 1000));
    }

    #[test]
    fn work_stays_linear_however_the_bad_items_lie() {
        for period in [2, 3, 5, 17, 100, 999] {
            for from in [0, 2000] {
                let items: Vec<bool> = (0..4000).map(|i| i < from || i % period != 0).collect();
                assert!(cost(&items, Expect::Good).1 <= 6 * items.len(), "{period} {from}");
            }
        }
    }
}
