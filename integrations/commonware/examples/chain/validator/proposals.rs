//! The mempool, and the answers to the engine: what to propose, and whether a proposal is valid.
//!
//! Nobody knows in advance which block ends an epoch, and simplex builds on blocks before they are final. So
//! on top of a block that would end it, the only valid proposal is that same block again.

use std::collections::BTreeSet;
use std::time::{SystemTime, UNIX_EPOCH};

use commonware_consensus::simplex::types::Context as Turn;

use super::blocks::{Blocks, Lack};
use super::engine::Question;
use crate::block::{BLOCK_SIZE, Block, Item, Kind};
use crate::state::State;
use crate::{Digest, Peer};

const POOL_SIZE: usize = 1000;
/// The least milliseconds from one block to the next. It makes `patience` last for a known least time.
const INTERVAL: u64 = 100;

#[derive(Default)]
pub struct Proposals {
    pool: Vec<Item>,
    pub questions: Vec<Question>,
    /// The blocks that this validator has made, until they are final.
    pub own: BTreeSet<Digest>,
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

fn round(turn: &Turn<Digest, Peer>) -> (u64, u64) {
    (turn.round.epoch().get(), turn.round.view().get())
}

impl Proposals {
    /// Clients' transactions can neither fill the pool for the other kinds, nor go ahead of them. Otherwise
    /// they could delay a run's entries past its patience.
    pub fn submit(&mut self, item: Item, tip: &State) {
        let has_room = self.pool.iter().filter(|other| other.0 == item.0).count() < POOL_SIZE;
        if has_room && !self.holds(&item) && tip.clone().admit(&item).is_some() {
            self.pool.push(item);
            self.pool.sort_by_key(|item| item.0 == Kind::Ciphertext);
        }
    }

    pub fn holds(&self, item: &Item) -> bool {
        self.pool.contains(item)
    }

    pub fn prune(&mut self, tip: &State) {
        let mut state = tip.clone();
        self.pool.retain(|item| state.admit(item).is_some());
    }

    /// Answers what can be answered by now. The rest waits for a block, or for the clock.
    pub fn answer(&mut self, me: u16, blocks: &mut Blocks) {
        for question in std::mem::take(&mut self.questions) {
            match question {
                Question::Propose(turn, answer) if !answer.is_closed() => {
                    match self.propose(me, &turn, blocks) {
                        Some(digest) => _ = answer.send(digest),
                        None => self.questions.push(Question::Propose(turn, answer)),
                    }
                }
                Question::Verify(turn, digest, answer) if !answer.is_closed() => {
                    match verify(&turn, digest, blocks) {
                        Some(verdict) => _ = answer.send(verdict),
                        None => self.questions.push(Question::Verify(turn, digest, answer)),
                    }
                }
                _ => {}
            }
        }
    }

    fn propose(&mut self, me: u16, turn: &Turn<Digest, Peer>, blocks: &mut Blocks) -> Option<Digest> {
        let (round, parent, time) = (round(turn), turn.parent.1, now());
        let mut state = blocks.state_after(parent).ok()?;
        if state.epoch() != round.0 {
            return Some(parent);
        }
        (time >= state.time + INTERVAL).then_some(())?;
        let items =
            self.pool.iter().filter(|item| state.admit(item).is_some()).take(BLOCK_SIZE).cloned().collect();
        let block = Block { round, height: state.height() + 1, time, parent, items };
        let digest = block.digest();
        blocks.wanted.insert(digest);
        blocks.insert(me, block);
        self.own.insert(digest);
        Some(digest)
    }
}

fn verify(turn: &Turn<Digest, Peer>, digest: Digest, blocks: &mut Blocks) -> Option<bool> {
    let parent = blocks.state_after(turn.parent.1).ok()?;
    if parent.epoch() != round(turn).0 {
        return Some(digest == parent.digest);
    }
    if let Some(block) = blocks.get(&digest)
        && ((block.round, block.parent) != (round(turn), parent.digest)
            || block.time < parent.time + INTERVAL)
    {
        return Some(false);
    }
    match blocks.state_after(digest) {
        Ok(state) => (state.time <= now()).then_some(true),
        Err(Lack::Invalid) => Some(false),
        Err(Lack::Missing) => None,
    }
}
