//! The final blocks, and the tree of those that may yet be.

use std::collections::{BTreeMap, BTreeSet};

use crate::block::Block;
use crate::network::Message;
use crate::state::State;
use crate::{Certificate, Digest, Result};

/// How many blocks that nobody asked for each peer may leave here, and so how many one answer holds.
const WINDOW: usize = 64;

pub struct Blocks {
    /// The state after the last final block.
    pub tip: State,
    first: Digest,
    /// From height 1.
    finals: Vec<(Block, Option<Certificate>)>,
    heights: BTreeMap<Digest, u64>,
    /// Each with who sent it, and the state after it once that is known.
    pending: BTreeMap<Digest, (Block, u16, Option<State>)>,
    /// The newest certificate whose block is not final here yet.
    goal: Option<Certificate>,
    pub wanted: BTreeSet<Digest>,
}

/// Why there is no state after a block.
pub enum Lack {
    /// It, or one before it, has not arrived.
    Missing,
    Invalid,
}

impl Blocks {
    pub fn new(tip: State) -> Self {
        let (finals, heights, pending, wanted) = Default::default();
        Self { first: tip.digest, tip, finals, heights, pending, goal: None, wanted }
    }

    pub fn at(&self, height: u64) -> Option<&Block> {
        Some(&self.finals.get(usize::try_from(height.checked_sub(1)?).ok()?)?.0)
    }

    pub fn get(&self, digest: &Digest) -> Option<&Block> {
        self.pending.get(digest).map(|pending| &pending.0).or_else(|| self.at(*self.heights.get(digest)?))
    }

    /// The block that the present epoch builds on.
    pub fn genesis(&self) -> Digest {
        let period = self.tip.epochs.periods().next_back();
        period.and_then(|period| self.at(period.after)).map_or(self.first, Block::digest)
    }

    pub fn insert(&mut self, from: u16, block: Block) {
        let digest = block.digest();
        let has_room = self.pending.values().filter(|pending| pending.1 == from).count() < WINDOW;
        if (self.wanted.remove(&digest) || has_room) && block.height > self.tip.height() {
            self.pending.entry(digest).or_insert((block, from, None));
        }
    }

    /// The blocks after the tip up to `digest`, oldest first. The first that is missing becomes wanted.
    fn branch(&mut self, mut digest: Digest) -> std::result::Result<Vec<Digest>, Lack> {
        let mut branch = Vec::new();
        while digest != self.tip.digest {
            let Some((block, ..)) = self.pending.get(&digest) else {
                if !self.heights.contains_key(&digest) {
                    self.wanted.insert(digest);
                }
                return Err(Lack::Missing);
            };
            branch.push(std::mem::replace(&mut digest, block.parent));
        }
        branch.reverse();
        Ok(branch)
    }

    /// The state if `digest` became final. Proposals are judged by this, and nothing else may act on it.
    pub fn state_after(&mut self, digest: Digest) -> std::result::Result<State, Lack> {
        self.branch(digest)?.iter().try_fold(self.tip.clone(), |before, digest| {
            let (block, _, after) = self.pending.get_mut(digest).ok_or(Lack::Missing)?;
            *after = after.take().or_else(|| before.after(block));
            after.clone().ok_or(Lack::Invalid)
        })
    }

    pub fn is_news(&self, certificate: &Certificate) -> bool {
        !self.heights.contains_key(&certificate.proposal.payload)
            && self.goal.as_ref().is_none_or(|goal| goal.proposal.round != certificate.proposal.round)
    }

    /// Takes a certificate that holds, and gives the records of what that makes final.
    pub fn certify(&mut self, certificate: Certificate) -> Result<Vec<Message>> {
        // A node that is behind must be able to use an older certificate than the newest that it has seen.
        let records = self.commit(&certificate)?;
        if records.is_empty()
            && self.goal.as_ref().is_none_or(|goal| goal.proposal.round < certificate.proposal.round)
        {
            self.goal = Some(certificate);
        }
        Ok(records)
    }

    /// Gives the records of what has become final through blocks that came after their certificate.
    pub fn catch_up(&mut self) -> Result<Vec<Message>> {
        self.goal.take_if(|goal| self.heights.contains_key(&goal.proposal.payload));
        self.goal.clone().map_or(Ok(Vec::new()), |goal| self.commit(&goal))
    }

    fn commit(&mut self, certificate: &Certificate) -> Result<Vec<Message>> {
        let mut records = Vec::new();
        for digest in self.branch(certificate.proposal.payload).unwrap_or_default() {
            let (block, _, after) = self.pending.remove(&digest).ok_or("a branch has a gap")?;
            records.push(Message::Block(block.clone()));
            self.push(block, after)?;
        }
        if !records.is_empty() {
            self.attach(certificate.clone());
            records.push(Message::Final(certificate.clone().into()));
            self.pending.retain(|_, (block, ..)| block.height > self.tip.height());
        }
        Ok(records)
    }

    /// Adds the next final block.
    pub fn push(&mut self, block: Block, after: Option<State>) -> Result {
        self.tip = after.or_else(|| self.tip.after(&block)).ok_or("a final block is not valid")?;
        self.heights.insert(self.tip.digest, block.height);
        self.finals.push((block, None));
        Ok(())
    }

    /// Keeps the certificate of the last final block.
    pub fn attach(&mut self, certificate: Certificate) {
        if let Some((_, place)) = self.finals.last_mut() {
            *place = Some(certificate);
        }
    }

    /// The next blocks above `height`, up to one that has a certificate, and that certificate.
    pub fn above(&self, height: u64) -> Vec<Message> {
        let later = self.finals.get(height as usize..).unwrap_or_default();
        let mut certified = later.iter().enumerate().filter_map(|(at, block)| Some((at, block.1.as_ref()?)));
        let first = certified.next();
        let Some((last, certificate)) = certified.take_while(|(at, _)| *at < WINDOW / 2).last().or(first)
        else {
            return Vec::new();
        };
        let blocks = later[..=last].iter().map(|(block, _)| Message::Block(block.clone()));
        blocks.chain([Message::Final(certificate.clone().into())]).collect()
    }
}
