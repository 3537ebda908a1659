//! The order in which a collector spends its effort. Each stage begins only when the one before it
//! has failed, and none is entered twice.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::BadShare;
use super::pool::{Level, Pool, borrow};
use super::search::{Found, Search};
use crate::base::names::Family;
use crate::base::sift::Expect;
use crate::client::evidence::Correction;
use crate::client::job::Job;
use crate::client::task::{Partial, Slot, Task, slots};
use crate::schemes::Trust;
use crate::schemes::outcome::Outcome;
use crate::{Flaw, Forensics, Result, Share, Variant};

const COMBINATORIAL_BUDGET: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    /// Use the first quorum unchecked: check its result, or let the enclave check its approvals.
    Hope,
    /// Use only shares that pass their cheapest check.
    Screen,
    /// Signed shares gave no result: try other subsets of them.
    Search,
    /// Use only shares that pass their proof or pairing.
    Verify,
}

pub enum Step {
    Waiting,
    Undecided,
    Done { outcomes: Vec<Outcome>, proof: Vec<Share> },
}

pub struct Stages {
    pool: Pool,
    stage: Stage,
    /// Each item's outcome, once known. Results are unique, so one that passed its check is final.
    outcomes: Option<Vec<Option<Outcome>>>,
    /// The last quorum that gave no result, which is not worth combining again.
    failed: Vec<Arc<Partial>>,
    search: Option<Search>,
    budget: u64,
}

impl Stages {
    pub fn new(job: Arc<Job>) -> Self {
        let (spec, quorum) = (job.spec(), u64::from(job.spec().quorum.get()));
        let stage = if spec.scheme.family() == Family::Prf { Stage::Screen } else { Stage::Hope };
        // Bisecting costs about log q pairings, and a candidate costs one. For TDH2 it costs about
        // as much as the q candidates that leave one share out.
        let budget = match (spec.forensics, spec.scheme.family()) {
            (Forensics::Combinatorial, _) => COMBINATORIAL_BUDGET,
            (Forensics::Direct, Family::Tdh2) => quorum,
            (Forensics::Direct, _) => u64::from(quorum.ilog2()) + 1,
        };
        Self { pool: Pool::new(job), stage, outcomes: None, failed: Vec::new(), search: None, budget }
    }

    pub fn insert(&mut self, share: Share, position: usize) -> Result<()> {
        self.pool.insert(share, position)
    }

    pub fn bad_shares(&self) -> impl Iterator<Item = &BadShare> {
        self.pool.bad_shares()
    }

    pub fn set_budget(&mut self, subsets: u64) {
        *self.search.as_mut().map_or(&mut self.budget, |search| &mut search.budget) = subsets;
    }

    fn outcomes(&mut self) -> &mut Vec<Option<Outcome>> {
        self.outcomes.get_or_insert_with(|| self.pool.job.settled())
    }

    fn pending(&mut self) -> Vec<Slot> {
        let job = self.pool.job.clone();
        let outcomes = self.outcomes();
        slots(job.flaws()).filter(|slot| matches!(outcomes.get(slot.item), Some(None))).collect()
    }

    /// Combines `quorum` for the items that are still open, and says whether none is left.
    fn attempt(&mut self, task: &Arc<dyn Task>, quorum: Vec<Arc<Partial>>, trust: Trust) -> bool {
        let pending = self.pending();
        for (slot, outcome) in pending.iter().zip(task.resolve(&borrow(&quorum), &pending, trust)) {
            if let Some(entry) = self.outcomes().get_mut(slot.item) {
                *entry = outcome;
            }
        }
        self.failed = quorum;
        self.is_settled()
    }

    fn is_settled(&mut self) -> bool {
        self.outcomes().iter().all(Option::is_some)
    }

    fn done(&mut self) -> Step {
        let outcomes: Vec<Outcome> = core::mem::take(self.outcomes()).into_iter().flatten().collect();
        self.finish(outcomes)
    }

    fn finish(&self, outcomes: Vec<Outcome>) -> Step {
        let needs_proof = outcomes.iter().any(|outcome| outcome.flaw == Some(Flaw::Seed));
        let proof = if needs_proof {
            self.pool.quorum().iter().map(|partial| partial.share.clone()).collect()
        } else {
            Vec::new()
        };
        Step::Done { outcomes, proof }
    }

    fn enter(&mut self, stage: Stage) {
        #[cfg(feature = "tracing")]
        tracing::info!(
            key = self.pool.job.spec().name,
            ?stage,
            "a quorum gave no result; taking the slow path"
        );
        self.stage = stage;
    }

    pub fn advance(&mut self) -> Result<Step> {
        if self.outcomes.is_none() && self.is_settled() {
            return Ok(self.done());
        }
        // Checks begin singly just after a failure, and as one batch for shares that came later.
        let mut expect = Expect::Good;
        while self.pool.has_quorum() {
            if self.stage != Stage::Hope {
                self.pool.authenticate(&self.pool.at(Level::Unchecked), expect)?;
            }
            if self.stage == Stage::Verify {
                self.pool.verify(&self.pool.at(Level::Authentic), expect);
            }
            if !self.pool.has_quorum() {
                break;
            }
            if let Some(step) = self.run_stage()? {
                return Ok(step);
            }
            expect = Expect::Bad;
        }
        Ok(Step::Waiting)
    }

    /// Works on a quorum that has been checked as the stage requires. `None` moves to the next stage.
    fn run_stage(&mut self) -> Result<Option<Step>> {
        let job = self.pool.job.clone();
        match (self.stage, &job.task) {
            (Stage::Hope, None) => {
                match job.act(self.pool.quorum_shares())? {
                    (_, Some(outcomes)) => return Ok(Some(self.finish(outcomes))),
                    (verdicts, None) => self.pool.record_authentic(&self.pool.quorum(), &verdicts),
                }
                self.enter(Stage::Screen);
            }
            (Stage::Hope, Some(task)) => {
                if self.attempt(task, self.pool.quorum(), Trust::Unchecked) {
                    return Ok(Some(self.done()));
                }
                self.enter(Stage::Screen);
            }
            (Stage::Screen, Some(task)) if job.variant() == Variant::Split => {
                let quorum = self.pool.quorum();
                let tried = self.failed.len() == quorum.len()
                    && self.failed.iter().zip(&quorum).all(|(a, b)| Arc::ptr_eq(a, b));
                if !tried && self.attempt(task, quorum, Trust::Unchecked) {
                    return Ok(Some(self.done()));
                }
                self.enter(Stage::Search);
            }
            (Stage::Search, Some(task)) => return Ok(self.search(task)),
            _ => return Ok(Some(self.finish(job.combine(&borrow(&self.pool.quorum()))?))),
        }
        Ok(None)
    }

    fn search(&mut self, task: &Arc<dyn Task>) -> Option<Step> {
        let mut search =
            self.search.take().unwrap_or_else(|| Search::after(self.failed.clone(), self.budget));
        search.extend(self.pool.at(Level::Authentic));
        let direct = self.pool.job.spec().forensics == Forensics::Direct;
        let mut found = Found::OutOfSubsets;
        while let Some(&slot) = self.pending().first() {
            found = search.run(task, slot);
            let Found::Subset(subset) = &found else { break };
            if self.attempt(task, subset.clone(), Trust::Unchecked) {
                self.audit(task);
                return Some(self.done());
            }
            // Culprits who each spoil another item of a batch would cost a pass over it apiece.
            if direct {
                break;
            }
        }
        if direct {
            self.enter(Stage::Verify);
            return None;
        }
        self.search = Some(search);
        Some(if matches!(found, Found::OutOfBudget) || self.pool.is_complete() {
            Step::Undecided
        } else {
            Step::Waiting
        })
    }

    /// Finds the culprits once the search has the results. Errors can cancel, so the subset that
    /// worked clears no one and convicts no one: each share gets a check of its own.
    fn audit(&mut self, task: &Arc<dyn Task>) {
        let job = self.pool.job.clone();
        let mut signed = self.pool.at(Level::Authentic);
        if job.can_verify() {
            let inside = |partial: &Arc<Partial>| self.failed.iter().any(|used| Arc::ptr_eq(used, partial));
            let (likely_right, suspects): (Vec<_>, Vec<_>) = signed.into_iter().partition(inside);
            self.pool.verify(&suspects, Expect::Bad);
            self.pool.verify(&likely_right, Expect::Good);
            return;
        }
        for slot in slots(job.flaws()) {
            let Some(r) =
                self.outcomes().get(slot.item).and_then(|outcome| task.logarithm(slot, outcome.as_ref()?))
            else {
                continue;
            };
            signed.retain(|partial| {
                let correction = Correction::find(&job, partial, slot.point, &r);
                correction
                    .map(|correction| self.pool.convict(partial.share.clone(), Some(correction)))
                    .is_none()
            });
        }
    }
}
