//! Who counts, and when they are enough. Hosts and enclaves count every quorum here.

use super::Body;
use crate::{Error, MemberId, limits};

/// A member as it is counted: its position, and what it adds to a sum. Every member adds one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Voter {
    position: u32,
    weight: u32,
}

impl Voter {
    /// `member`, if it has a seat in the committee.
    #[inline]
    pub fn of(committee: &Body, member: MemberId) -> Option<Self> {
        committee.position(member).map(Self::at)
    }

    /// The member at `position` in a committee's or a roster's list.
    #[inline]
    pub fn at(position: usize) -> Self {
        Self { position: position.try_into().unwrap_or(u32::MAX), weight: 1 }
    }

    /// Its position.
    #[inline]
    pub fn position(self) -> usize {
        self.position as usize
    }

    #[inline]
    fn weight(self) -> usize {
        self.weight as usize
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

    #[test]
    fn each_voter_counts_once_until_it_is_removed() {
        let mut tally = Tally::new(limits::MEMBERS);
        for voter in (0..limits::MEMBERS).map(Voter::at) {
            assert!(!tally.is_reached() && !tally.contains(voter));
            assert!(tally.add(voter) && !tally.add(voter) && tally.contains(voter));
        }
        assert!(tally.is_reached() && !tally.add(Voter::at(limits::MEMBERS)));
        tally.remove(Voter::at(64));
        tally.remove(Voter::at(64));
        assert!(!tally.contains(Voter::at(64)) && tally.contains(Voter::at(65)));
        assert_eq!((tally.have(), tally.need()), (limits::MEMBERS - 1, limits::MEMBERS));
    }

    #[test]
    fn the_first_quorum_ends_with_the_voter_who_completes_it() {
        let lengths = [2, 3, 5].map(|voters| Tally::new(3).first_quorum_len((0..voters).map(Voter::at)));
        assert_eq!(lengths, [2, 3, 3]);
    }
}
