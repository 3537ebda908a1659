//! What every node knows of the chain's committees. It depends on the final blocks alone.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use quorate::setup::log::{EntryError, Ledger, Status};
use quorate::setup::{Draft, Log, Policy, Roster, SetupError, UnixTime};
use quorate::{Committee, Error, Succession};

use super::handover::{Attempt, Handover};
use crate::scheme::check_quorum;

/// One committee's time in office.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Period {
    /// The committee.
    pub committee: Committee,
    /// The height of the block that its first block builds on.
    pub after: u64,
    /// The proof that it succeeds the committee before, once that is final. The first has none.
    pub succession: Option<Succession>,
}

/// Why a run cannot open.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    /// Another is open.
    #[error("a run is already open; wait until it succeeds, or the chain reaches height {0}")]
    Busy(u64),
    /// The last one has succeeded, but too few old operators have signed that.
    #[error("the succession of the present committee is not final yet; wait for the old operators")]
    Unproved,
    /// The roster has no `log`, or one of another chain.
    #[error("the roster does not name the chain {0:?} in its `log`")]
    OtherChain(String),
    /// A member weighs more than 1. The engine could not run on the committee, so the chain would halt.
    #[error("the roster is weighted, but simplex counts heads; give every member a weight of 1")]
    Weighted,
    /// The roster drops a key that the engine [runs on](Epochs::voting_with).
    #[error("the engine runs on key {0}, and the roster has no such key")]
    MissingKey(String),
    /// A key that the engine [runs on](Epochs::voting_with) would not have the engine's quorum.
    #[error(transparent)]
    Quorum(crate::Error),
    /// No block is left in which it could succeed.
    #[error("the roster's `until` is {until}, and the chain is already at height {height}")]
    TooLate {
        /// The roster's.
        until: u64,
        /// The chain's.
        height: u64,
    },
    /// The roster is no handover from the present committee.
    #[error(transparent)]
    Roster(#[from] SetupError),
}

/// A chain's committees, and the run that is to make the next. It holds no secret and does no I/O.
///
/// One run is open at a time, and only from the present committee. So a committee has one successor at most.
///
/// It keeps the entries of the open run, the one that made the present committee and the last that was
/// abandoned, from which an [`Operator`](super::Operator) resumes. Clones share those, so a node can judge a
/// proposal on a clone that has taken the blocks that are not final yet. Never show such a clone to an operator.
#[derive(Clone)]
pub struct Epochs {
    chain: Arc<str>,
    engine_keys: Arc<[String]>,
    height: u64,
    past: Arc<Vec<Period>>,
    present: Period,
    made: Option<Handover>,
    open: Option<Handover>,
    lost: Option<Handover>,
}

impl Epochs {
    /// The chain of this name, on which `committee` makes the blocks above `height`.
    ///
    /// After a restart, start from the same, and give it the same blocks and rosters again.
    pub fn new(chain: &str, committee: Committee, height: u64) -> Self {
        let present = Period { committee, after: height, succession: None };
        Self {
            chain: chain.into(),
            engine_keys: Arc::default(),
            height,
            past: Arc::default(),
            present,
            made: None,
            open: None,
            lost: None,
        }
    }

    /// Names the keys for votes and for the coin, so that no run opens which drops one or gives it another
    /// quorum than the engine's. The chain would halt at that switch. Every node must name the same keys.
    #[must_use]
    pub fn voting_with(self, keys: &[&str]) -> Self {
        Self { engine_keys: keys.iter().map(|&name| name.into()).collect(), ..self }
    }

    /// The height of the last block that it was given.
    pub fn height(&self) -> u64 {
        self.height
    }

    /// The committee that makes the next block. When this changes, the last block has ended its epoch.
    pub fn committee(&self) -> &Committee {
        &self.present.committee
    }

    /// The committee that makes the block at `height`, and so decrypts it. There is none at or below the
    /// height that this started from, or above the next block.
    pub fn committee_at(&self, height: u64) -> Option<&Committee> {
        let period = self.periods().rfind(|period| period.after < height)?;
        (height - 1 <= self.height).then_some(&period.committee)
    }

    /// Every committee so far, oldest first. This is what a light client follows.
    pub fn periods(&self) -> impl DoubleEndedIterator<Item = &Period> {
        self.past.iter().chain([&self.present])
    }

    /// The ledger of the open run.
    pub fn run(&self) -> Option<&Ledger> {
        self.open.as_ref().map(|open| &open.ledger)
    }

    /// Whether a run may open now: none is open, and the last one's succession proof is final.
    pub fn may_open(&self) -> bool {
        self.check_idle().is_ok()
    }

    fn check_idle(&self) -> Result<(), OpenError> {
        match &self.open {
            Some(open) => Err(OpenError::Busy(open.attempt.until)),
            None if self.made.is_some() && self.present.succession.is_none() => Err(OpenError::Unproved),
            None => Ok(()),
        }
    }

    /// A draft that refreshes the present committee's shares, and is abandoned `blocks` from now. Edit it to
    /// do more. All nodes need the same `start`, so take it from the last block.
    pub fn draft(&self, start: UnixTime, policy: Policy, patience: u64, blocks: u64) -> Draft {
        let mut draft = Draft::handover(self.committee(), start, Duration::ZERO, policy);
        draft.log = Some(Log::new(&self.chain, patience, self.height.saturating_add(blocks)));
        draft
    }

    /// Opens a run, whose entries count from the next block. Every node must do so after the same block,
    /// with the same roster: who may change the committee, and how, is the chain's own rule.
    pub fn open(&mut self, roster: &Roster) -> Result<(), OpenError> {
        self.check_idle()?;
        let log = roster.log().filter(|log| *log.chain == *self.chain);
        let until = log.ok_or_else(|| OpenError::OtherChain(self.chain.to_string()))?.until;
        if until <= self.height.saturating_add(1) {
            return Err(OpenError::TooLate { until, height: self.height });
        }
        self.check_engine_runs(roster)?;
        let old = self.committee().clone();
        let ledger = Ledger::new(roster, Some(&old))?;
        let epoch = old.epoch().next().map_err(SetupError::from)?;
        self.open = Some(Handover::new(Attempt { epoch, until }, old, ledger));
        Ok(())
    }

    fn check_engine_runs(&self, roster: &Roster) -> Result<(), OpenError> {
        if roster.is_weighted() {
            return Err(OpenError::Weighted);
        }
        self.engine_keys.iter().try_for_each(|name| {
            let key = roster.keys().iter().find(|key| key.name == *name);
            let key = key.ok_or_else(|| OpenError::MissingKey(name.clone()))?;
            check_quorum(key, roster.size().into()).map_err(OpenError::Quorum)
        })
    }

    /// Whether the next block may hold `entry`. Use this for the mempool, and to judge a proposal.
    pub fn check(&self, entry: &[u8]) -> Result<(), EntryError> {
        let mut verdicts = self.handovers().map(|handover| handover.ledger.check(entry));
        verdicts
            .find(|verdict| *verdict != Err(EntryError::OtherRoster))
            .unwrap_or(Err(EntryError::OtherRoster))
    }

    /// Takes the entries of the final block at `height`, and passes over those that it does not admit.
    ///
    /// If the open run succeeds in this block, the new [committee](Self::committee) makes the next. If this
    /// is the block at its `until`, the run is abandoned and the old committee goes on.
    ///
    /// # Errors
    ///
    /// Unless this is the next block. Nothing changes then.
    pub fn finalize(
        &mut self,
        height: u64,
        entries: impl IntoIterator<Item: AsRef<[u8]>>,
    ) -> Result<(), Error> {
        if self.height.checked_add(1) != Some(height) {
            let problem = format!("its height is {height}, and the last one's was {}", self.height);
            return Err(Error::invalid("block", problem));
        }
        let entries: Vec<_> = entries.into_iter().collect();
        self.take(height, &entries.iter().map(AsRef::as_ref).collect::<Vec<_>>())
    }

    fn take(&mut self, height: u64, entries: &[&[u8]]) -> Result<(), Error> {
        self.made.iter_mut().chain(&mut self.open).try_for_each(|run| run.finalize(height, entries))?;
        self.height = height;
        if let Some(ended) = self.open.take_if(|open| !open.is_open()) {
            if let Status::Succeeded(committee) = ended.ledger.status() {
                let next = Period { committee: committee.clone(), after: height, succession: None };
                Arc::make_mut(&mut self.past).push(std::mem::replace(&mut self.present, next));
                self.made = Some(ended);
            } else {
                self.lost = Some(ended);
            }
        }
        // The first proof stays, though more signatures come, so that every node serves the same one.
        if self.present.succession.is_none() {
            self.present.succession = self.made.as_ref().and_then(|made| made.ledger.succession()).cloned();
        }
        Ok(())
    }

    /// The run that made the present committee, and then the open one.
    pub(super) fn handovers(&self) -> impl Iterator<Item = &Handover> {
        self.made.iter().chain(&self.open)
    }

    /// The last run that was abandoned.
    pub(super) fn lost(&self) -> Option<&Handover> {
        self.lost.as_ref()
    }

    /// Whether this run was abandoned, or made a committee that has a successor by now. Of a run that these
    /// blocks have not reached, nothing is known.
    pub(super) fn has_left_behind(&self, attempt: Attempt) -> bool {
        self.handovers().all(|handover| handover.attempt != attempt)
            && (attempt.until <= self.height || attempt.epoch <= self.committee().epoch())
    }
}

impl fmt::Debug for Epochs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Epochs")
            .field("height", &self.height)
            .field("committee", self.committee())
            .field("run", &self.run())
            .finish_non_exhaustive()
    }
}
