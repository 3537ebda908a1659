//! The order in which a collector spends its effort. Each stage begins only when the one before it
//! has failed, and none is entered twice.
//!
//! | key | stages |
//! |---|---|
//! | standard, common | optimistic, authenticate |
//! | split, direct forensics | optimistic, authenticate, search, verify |
//! | split, combinatorial forensics | optimistic, authenticate, search |
//! | split coin with proofs | optimistic, verify |
//! | the other coins that cannot check their result | authenticate |

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::BadShare;
use super::pool::{Level, Pool, borrow};
use super::search::{Found, Search};
use crate::base::sift::Expect;
use crate::client::combine::{Attempt, DecodedShare, open_slots, slots};
use crate::client::correction::Correction;
use crate::client::request_state::RequestState;
use crate::committee::quorum::Voter;
use crate::schemes::Trust;
use crate::schemes::result::ItemResult;
use crate::schemes::table::ShareCheck;
use crate::{Flaw, Result, Share, Variant};

const COMBINATORIAL_BUDGET: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    /// Make one check of the first quorum as a whole: of its result, of its approvals in the enclave, or
    /// of all its proofs together.
    Optimistic,
    /// Use only shares that pass their cheapest check. This is where SplitTEE's section 3.3 begins.
    Authenticate,
    /// Signed shares gave no result: try other subsets of them.
    Search,
    /// Use only shares that pass their proof or pairing.
    Verify,
}

pub enum Step {
    Waiting,
    Undecided,
    Done { results: Vec<ItemResult>, proof: Vec<Share> },
}

pub struct Stages {
    pool: Pool,
    stage: Stage,
    /// An entry for each item, from the first poll on. An item has one right result, so one that has passed
    /// its check is final, whichever quorum gave it.
    results: Option<Vec<Option<ItemResult>>>,
    /// The last quorum that gave no result, which is not worth combining again.
    failed: Vec<Arc<DecodedShare>>,
    search: Option<Search>,
    /// The budget of a search that has not begun.
    budget: u64,
}

impl Stages {
    pub fn new(state: Arc<RequestState>) -> Self {
        let (rules, quorum) = (state.rules(), u64::from(state.spec().quorum.get()));
        // Starting optimistically saves work only if there is a check beside each share's cheapest one.
        let optimistic = rules.checks_result || state.spec().has_forensics();
        let stage = if optimistic { Stage::Optimistic } else { Stage::Authenticate };
        // Direct forensics searches for as long as that is cheaper than finding a wrong share by bisection.
        // With pairings, bisection takes about log q of them, and each subset one. With proofs, it costs
        // about as much as the q subsets that leave one share out.
        // Weighted members have no such shortcut, and are fewer to check than a quorum has points.
        let budget = match rules.share_check {
            _ if rules.search_only => COMBINATORIAL_BUDGET,
            _ if state.key.committee.is_weighted() => 0,
            ShareCheck::Proof => quorum,
            _ => u64::from(quorum.ilog2()) + 1,
        };
        Self { pool: Pool::new(state), stage, results: None, failed: Vec::new(), search: None, budget }
    }

    pub fn insert(&mut self, share: Share, voter: Voter) -> Result<()> {
        self.pool.insert(share, voter)
    }

    pub fn bad_shares(&self) -> impl Iterator<Item = &BadShare> {
        self.pool.bad_shares()
    }

    pub fn set_budget(&mut self, subsets: u64) {
        *self.search.as_mut().map_or(&mut self.budget, |search| &mut search.budget) = subsets;
    }

    /// Does all that the shares at hand allow.
    pub fn advance(&mut self) -> Result<Step> {
        if self.results.is_none() {
            let results = self.results.insert(self.pool.state.results_without_shares());
            if results.iter().all(Option::is_some) {
                return Ok(self.done());
            }
        }
        // Right after a failure some share is known to be bad, so checks begin singly. Shares that arrive
        // later are probably good, and are checked as one batch.
        let mut expect = Expect::Good;
        while self.pool.has_quorum() {
            if self.stage != Stage::Optimistic {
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

    /// Works on a quorum that has been checked as the stage requires. `None` means that the next stage has begun.
    fn run_stage(&mut self) -> Result<Option<Step>> {
        let rules = self.pool.state.rules();
        let next = match self.stage {
            // This coin's result cannot be checked, but right proofs make it right. Signatures matter only for blame.
            Stage::Optimistic if !rules.checks_result => {
                if self.pool.state.combiner.all_correct(&self.quorum()) {
                    return self.combine_verified().map(Some);
                }
                Stage::Verify
            }
            Stage::Optimistic => {
                if self.try_first_quorum()? {
                    return Ok(Some(self.done()));
                }
                Stage::Authenticate
            }
            Stage::Authenticate if rules.variant == Variant::Split => {
                let tried = self.pool.quorum().map(Arc::as_ptr).eq(self.failed.iter().map(Arc::as_ptr));
                if !tried && self.try_first_quorum()? {
                    return Ok(Some(self.done()));
                }
                Stage::Search
            }
            Stage::Search => match self.search()? {
                Some(step) => return Ok(Some(step)),
                None => Stage::Verify,
            },
            // Unless the key is split, a share's cheapest check has verified it.
            Stage::Authenticate | Stage::Verify => return self.combine_verified().map(Some),
        };
        #[cfg(feature = "tracing")]
        tracing::info!(
            key = self.pool.state.spec().name,
            stage = ?next,
            "a quorum gave no result; taking the slow path"
        );
        self.stage = next;
        Ok(None)
    }

    fn quorum(&self) -> Vec<&DecodedShare> {
        self.pool.quorum().map(Arc::as_ref).collect()
    }

    /// Combines the first quorum without verifying it, and says whether every item now has its result.
    fn try_first_quorum(&mut self) -> Result<bool> {
        let quorum: Vec<_> = self.pool.quorum().map(Arc::as_ref).collect();
        let results = self.results.as_deref_mut().unwrap_or_default();
        let attempt = self.pool.state.attempt(&quorum, results, Trust::Unchecked)?;
        if matches!(attempt, Attempt::Complete) {
            return Ok(true);
        }
        self.failed = self.pool.quorum().cloned().collect();
        if let Attempt::Refused(verdicts) = attempt {
            self.pool.record_authentic(&self.failed, &verdicts);
        }
        Ok(false)
    }

    fn combine_verified(&self) -> Result<Step> {
        Ok(self.finish(self.pool.state.combine(&self.quorum())?))
    }

    /// Hands out the results, once every item has one.
    fn done(&mut self) -> Step {
        let results = self.results.take().unwrap_or_default();
        self.finish(results.into_iter().map(Option::unwrap_or_default).collect())
    }

    fn finish(&self, results: Vec<ItemResult>) -> Step {
        // No opening shows a wrong seed to others. Only the verified shares that revealed it do.
        let needs_proof = results.iter().any(|result| result.flaw == Some(Flaw::Seed));
        let proof = if needs_proof {
            self.pool.quorum().map(|decoded| decoded.share.clone()).collect()
        } else {
            Vec::new()
        };
        Step::Done { results, proof }
    }

    /// Looks for subsets that give the missing results. `None` means that direct forensics gives the search up.
    fn search(&mut self) -> Result<Option<Step>> {
        let state = self.pool.state.clone();
        let search_only = state.rules().search_only;
        let start = || Search::after(self.failed.clone(), state.spec().quorum.count(), self.budget);
        let mut search = self.search.take().unwrap_or_else(start);
        search.extend(self.pool.at(Level::Authentic));
        let mut found = Found::OutOfSubsets;
        loop {
            let results = self.results.as_deref_mut().unwrap_or_default();
            let Some(slot) = open_slots(state.combiner.flaws(), results).next() else { break };
            found = search.run(&state.combiner, slot);
            let Found::Subset(subset) = &found else { break };
            if matches!(state.attempt(&borrow(subset), results, Trust::Unchecked)?, Attempt::Complete) {
                self.audit(subset);
                return Ok(Some(self.done()));
            }
            // That subset mended one item of a batch, but not all. If each culprit spoils another item,
            // going on would combine the batch once for each of them. Checking the shares costs less.
            if !search_only {
                break;
            }
        }
        if !search_only {
            return Ok(None);
        }
        self.search = Some(search);
        let gives_up = matches!(found, Found::OutOfBudget) || self.pool.is_complete();
        Ok(Some(if gives_up { Step::Undecided } else { Step::Waiting }))
    }

    /// Finds the culprits, once `subset` has given the last results.
    ///
    /// Errors can cancel, so a subset that works clears no one, and one that fails convicts no one. Each
    /// share gets a check of its own: its proof or pairing, or else a comparison with the opened ciphertexts.
    fn audit(&mut self, subset: &[Arc<DecodedShare>]) {
        let state = self.pool.state.clone();
        let mut signed = self.pool.at(Level::Authentic);
        if state.rules().share_check != ShareCheck::None {
            let inside = |decoded: &Arc<DecodedShare>| subset.iter().any(|used| Arc::ptr_eq(used, decoded));
            let (likely_right, suspects): (Vec<_>, Vec<_>) = signed.into_iter().partition(inside);
            self.pool.verify(&suspects, Expect::Bad);
            self.pool.verify(&likely_right, Expect::Good);
            return;
        }
        for slot in slots(state.combiner.flaws()) {
            let result = self.results.as_ref().and_then(|results| results.get(slot.item)?.as_ref());
            let Some(r) = result.and_then(|result| state.combiner.logarithm(slot, result)) else { continue };
            signed.retain(|decoded| {
                let Some(correction) = Correction::find(&state, decoded, slot, &r) else { return true };
                self.pool.convict(decoded.share.clone(), Some(correction));
                false
            });
        }
    }
}
