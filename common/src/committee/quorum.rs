//! Who counts, and when they are enough. Hosts and enclaves count every quorum here.

use alloc::vec::Vec;
use core::ops::Range;

use crate::base::ids::ShareIndex;
use crate::{Error, MemberId, limits};

/// A member as a roster or a committee lists it.
#[derive(Clone, Copy)]
pub struct Listed {
    /// Its id.
    pub id: MemberId,
    /// Its weight.
    pub weight: u16,
    /// Whether it has a seat. One that was left out has none, but its units keep their numbers.
    pub is_seated: bool,
}

/// The members who have a seat, by rising id.
#[derive(Clone, Debug, Default)]
pub struct Voters(Vec<(MemberId, Voter)>);

impl Voters {
    /// Numbers the units of these members, whose ids must rise.
    pub fn new(listed: &[Listed]) -> Self {
        let is_weighted = listed.iter().any(|member| member.weight != 1);
        let (mut voters, mut next, mut position, mut offset) = (Vec::new(), ShareIndex::FIRST, 0u16, 0u16);
        for &Listed { id, weight, is_seated } in listed {
            if is_seated {
                let first = if is_weighted { next } else { id.into() };
                voters.push((id, Voter { position, weight, first, offset }));
                (position, offset) = (position.saturating_add(1), offset.saturating_add(weight));
            }
            next = next.after(weight);
        }
        Self(voters)
    }

    /// `member`, if it has a seat.
    #[inline]
    pub fn get(&self, member: MemberId) -> Option<Voter> {
        // Most committees count from 1 with no gaps, and this runs twice for each share.
        let guess = self.0.get(usize::from(member.get() - 1)).filter(|entry| entry.0 == member);
        let search = || self.0.get(self.0.binary_search_by_key(&member, |entry| entry.0).ok()?);
        guess.or_else(search).map(|entry| entry.1)
    }

    /// Each member with a seat.
    pub fn iter(&self) -> impl Iterator<Item = (MemberId, Voter)> + Clone {
        self.0.iter().copied()
    }

    /// What `member` weighs, or 0 if it has no seat.
    pub fn weight(&self, member: MemberId) -> usize {
        self.get(member).map_or(0, Voter::weight)
    }

    /// What they weigh together.
    pub fn total(&self) -> usize {
        self.0.last().map_or(0, |(_, last)| last.units().end)
    }

    /// The greatest weight.
    pub fn heaviest(&self) -> usize {
        self.iter().map(|(_, voter)| voter.weight()).max().unwrap_or(0)
    }

    /// The most members that together weigh `faults` or less.
    pub fn most_faulty(&self, faults: u16) -> usize {
        let mut lightest_first: Vec<_> = self.iter().map(|(_, voter)| voter).collect();
        lightest_first.sort_unstable_by_key(|voter| voter.weight);
        Tally::new(usize::from(faults) + 1).first_quorum_len(lightest_first).saturating_sub(1)
    }

    /// Counts those of `members` that have a seat, towards `need`.
    pub fn count(&self, members: impl IntoIterator<Item = MemberId>, need: usize) -> Tally {
        let mut tally = Tally::new(need);
        tally.extend(members.into_iter().filter_map(|member| self.get(member)));
        tally
    }
}

/// A member as it is counted: its seat, its weight, and which shares of a key it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Voter {
    position: u16,
    weight: u16,
    first: ShareIndex,
    /// What the seats before it weigh.
    offset: u16,
}

impl Voter {
    /// Its position among the seats.
    #[inline]
    pub fn position(self) -> usize {
        self.position.into()
    }

    /// What it adds to a sum.
    #[inline]
    pub fn weight(self) -> usize {
        self.weight.into()
    }

    /// The index of each of its shares.
    #[inline]
    pub fn indices(self) -> impl Iterator<Item = ShareIndex> + Clone {
        (0..self.weight).map(move |unit| self.first.after(unit))
    }

    /// Where its verification keys lie among those of all seats.
    #[inline]
    pub fn units(self) -> Range<usize> {
        self.offset.into()..usize::from(self.offset) + self.weight()
    }

    /// Its word and its bit in a [`Tally`].
    #[inline]
    fn bit(self) -> (usize, u64) {
        (self.position() / 64, 1 << (self.position % 64))
    }
}

/// A running sum of voters, in which each counts once. It allocates nothing.
#[derive(Clone)]
pub struct Tally {
    counted: [u64; limits::MEMBERS.div_ceil(64)],
    have: usize,
    need: usize,
}

impl Tally {
    /// An empty sum that must reach `need`.
    #[inline]
    pub fn new(need: usize) -> Self {
        Self { counted: [0; _], have: 0, need }
    }

    /// Counts `voter`. Gives `false`, and changes nothing, if it counts already or lies past the limit on members.
    #[inline]
    pub fn add(&mut self, voter: Voter) -> bool {
        let (word, bit) = voter.bit();
        let Some(word) = self.counted.get_mut(word).filter(|word| **word & bit == 0) else { return false };
        *word |= bit;
        self.have += voter.weight();
        true
    }

    /// Takes `voter` out again, if it counts.
    pub fn remove(&mut self, voter: Voter) {
        let (word, bit) = voter.bit();
        if let Some(word) = self.counted.get_mut(word).filter(|word| **word & bit != 0) {
            *word &= !bit;
            self.have -= voter.weight();
        }
    }

    /// Whether `voter` counts.
    #[inline]
    pub fn contains(&self, voter: Voter) -> bool {
        let (word, bit) = voter.bit();
        self.counted.get(word).is_some_and(|word| word & bit != 0)
    }

    /// Whether the voters are enough.
    #[inline]
    pub fn is_reached(&self) -> bool {
        self.have >= self.need
    }

    /// The sum so far.
    pub fn have(&self) -> usize {
        self.have
    }

    /// What the sum must reach.
    pub fn need(&self) -> usize {
        self.need
    }

    /// How many of these distinct voters, taken in order, first reach what is needed; or else all of them.
    pub fn first_quorum_len(&self, voters: impl IntoIterator<Item = Voter>) -> usize {
        let mut sum = 0;
        let still_short = |voter: &Voter| {
            let short = sum < self.need;
            sum += voter.weight();
            short
        };
        voters.into_iter().take_while(still_short).count()
    }

    /// The error for a sum of shares that falls short.
    pub fn too_few_shares(&self) -> Error {
        Error::TooFewShares { have: self.have, need: self.need }
    }
}

impl Extend<Voter> for Tally {
    fn extend<I: IntoIterator<Item = Voter>>(&mut self, voters: I) {
        for voter in voters {
            self.add(voter);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(number: u16) -> MemberId {
        MemberId::new(number).unwrap()
    }

    /// Members 10, 20 and so on, of whom 20 may be left out.
    fn voters(weights: &[u16], second_is_seated: bool) -> Voters {
        let member =
            |(n, &weight): (u16, _)| Listed { id: id(10 * n), weight, is_seated: n != 2 || second_is_seated };
        Voters::new(&(1..).zip(weights).map(member).collect::<Vec<_>>())
    }

    fn each(voters: &Voters) -> Vec<Voter> {
        voters.iter().map(|(_, voter)| voter).collect()
    }

    #[test]
    fn each_voter_counts_once_until_it_is_removed() {
        let (all, mut tally) = (each(&voters(&[1; limits::MEMBERS + 1], true)), Tally::new(limits::MEMBERS));
        for &voter in &all[..limits::MEMBERS] {
            assert!(!tally.is_reached() && !tally.contains(voter));
            assert!(tally.add(voter) && !tally.add(voter) && tally.contains(voter));
        }
        assert!(tally.is_reached() && !tally.add(all[limits::MEMBERS]));
        tally.remove(all[64]);
        tally.remove(all[64]);
        assert!(!tally.contains(all[64]) && tally.contains(all[65]));
        assert_eq!((tally.have(), tally.need()), (limits::MEMBERS - 1, limits::MEMBERS));
    }

    #[test]
    fn the_first_quorum_ends_with_the_voter_who_completes_it() {
        let length = |weights| Tally::new(3).first_quorum_len(each(&voters(weights, true)));
        assert_eq!([&[1; 2][..], &[1; 3], &[1; 5], &[1, 3, 1], &[3, 1]].map(length), [2, 3, 3, 2, 1]);
    }

    #[test]
    fn units_are_numbered_by_rising_id_and_keep_their_numbers_when_a_member_is_left_out() {
        let indices = |voters: &Voters, member| {
            voters.get(id(member)).map(|voter| voter.indices().map(ShareIndex::get).collect::<Vec<_>>())
        };
        let (whole, short) = (voters(&[2, 3, 2], true), voters(&[2, 3, 2], false));
        assert_eq!([10, 20, 30].map(|id| indices(&whole, id).unwrap()), [&[1, 2][..], &[3, 4, 5], &[6, 7]]);
        assert_eq!((indices(&short, 20), indices(&short, 30)), (None, indices(&whole, 30)));
        assert_eq!((short.get(id(30)).unwrap().units(), short.total()), (2..4, 4));
        assert_eq!(indices(&voters(&[1; 3], false), 30).unwrap(), [30]);
    }

    #[test]
    fn the_lightest_members_are_the_most_that_can_be_faulty() {
        let voters = voters(&[4, 1, 3, 1, 2], true);
        assert_eq!([0, 1, 3, 4, 5].map(|faults| voters.most_faulty(faults)), [0, 1, 2, 3, 3]);
    }
}
