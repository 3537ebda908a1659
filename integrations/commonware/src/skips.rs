//! Votes to skip a view, which must not come late.
//!
//! The engine asks for this vote again and again until it leaves the view, but journals only the first
//! answer. If that was no vote, a later one would be sent and forgotten, and after a restart the validator
//! could also vote to finalize the view. So the first answer for a round is the answer for good.
//!
//! The engine asks once for its other votes, and journals each that it gets.

use std::collections::BTreeMap;

use commonware_consensus::types::Round;

use crate::recent::CAPACITY;

#[derive(Default)]
struct Skip {
    /// The first answer, once there is one.
    answer: Option<Option<Vec<u8>>>,
    /// Whether the enclave failed while others' votes were counted. The engine will not offer them again.
    lost_votes: bool,
    reported: bool,
}

/// The latest rounds. The engine asks only about its current view, which never goes back.
#[derive(Default)]
pub struct Skips {
    rounds: BTreeMap<Round, Skip>,
    /// The latest round whose refusal was dropped from `rounds`. No vote is made for it or before it.
    closed: Option<Round>,
}

impl Skips {
    fn round(&mut self, round: Round) -> &mut Skip {
        if !self.rounds.contains_key(&round)
            && self.rounds.len() >= CAPACITY
            && let Some((oldest, Skip { answer: Some(None), .. })) = self.rounds.pop_first()
        {
            self.closed = self.closed.max(Some(oldest));
        }
        self.rounds.entry(round).or_default()
    }

    /// The vote for `round`. Only the first call for a round can make one.
    pub fn answer(&mut self, round: Round, vote: impl FnOnce() -> Option<Vec<u8>>) -> Option<Vec<u8>> {
        let is_open = self.closed < Some(round);
        self.round(round).answer.get_or_insert_with(|| is_open.then(vote).flatten()).clone()
    }

    pub fn lose_votes(&mut self, round: Round) {
        self.round(round).lost_votes = true;
    }

    /// Whether an earlier failure still keeps this validator from helping to skip `round`, though
    /// `enclave_works` by now. True once for each round.
    pub fn is_stalled(&mut self, round: Round, enclave_works: impl FnOnce() -> bool) -> bool {
        let Some(skip) = self.rounds.get_mut(&round) else { return false };
        let is_hindered = skip.answer.as_ref().is_some_and(|vote| vote.is_none() || skip.lost_votes);
        let is_stalled = is_hindered && !skip.reported && enclave_works();
        skip.reported |= is_stalled;
        is_stalled
    }
}
