//! One run as the chain sees it, with the entries from which an operator resumes.

use std::sync::Arc;

use quorate::setup::log::{Ledger, Run, Status};
use quorate::{Committee, Epoch, Result};

/// Names a run among all that a chain ever opens. An epoch's next attempt opens no earlier than the last
/// one's `until`, so no two have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Attempt {
    /// The epoch that it is to make.
    pub epoch: Epoch,
    pub until: u64,
}

#[derive(Clone)]
pub struct Handover {
    pub attempt: Attempt,
    pub old: Committee,
    pub ledger: Ledger,
    /// Each block that had entries for it, by height.
    blocks: Vec<(u64, Arc<[Vec<u8>]>)>,
}

impl Handover {
    pub fn new(attempt: Attempt, old: Committee, ledger: Ledger) -> Self {
        Self { attempt, old, ledger, blocks: Vec::new() }
    }

    pub fn is_open(&self) -> bool {
        self.ledger.status() == Status::Open
    }

    /// Keeps only what the ledger could admit, so that others' entries and junk take no room.
    pub fn finalize(&mut self, height: u64, entries: &[&[u8]]) -> Result<()> {
        let own = entries.iter().filter(|entry| self.ledger.check(entry).is_ok());
        let own: Arc<[_]> = own.map(|entry| entry.to_vec()).collect();
        self.ledger.finalize(height, &*own)?;
        if !own.is_empty() {
            self.blocks.push((height, own));
        }
        Ok(())
    }

    /// Gives `run` the blocks above `from`, up to the chain's height `to`.
    pub fn replay(&self, run: &mut Run, from: u64, to: u64) -> Result<()> {
        let mut last = from;
        for (height, entries) in self.blocks.iter().skip_while(|(height, _)| *height <= from) {
            run.finalize(*height, &**entries)?;
            last = *height;
        }
        if last < to { run.finalize(to, [b""; 0]) } else { Ok(()) }
    }

    /// Whether this operator is a new member, or an old one who helps and leaves.
    pub fn involves(&self, operator: [u8; 32]) -> bool {
        let roster = self.ledger.roster();
        roster.members().iter().any(|member| member.operator == operator)
            || roster.leaving().iter().any(|&id| self.old.operator(id) == Some(operator))
    }
}
