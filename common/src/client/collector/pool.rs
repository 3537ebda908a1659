//! A collector's books: at most one share and one bad share for each member.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::BadShare;
use crate::base::sift::Expect;
use crate::client::evidence::Correction;
use crate::client::job::Job;
use crate::client::task::Partial;
use crate::{Evidence, Forensics, MemberId, Rejection, Result, Scheme, Share, Variant};

/// How far a share has been checked.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Unchecked,
    /// It passed its cheapest check. Only for a split key is that less than being right.
    Authentic,
    Right,
}

pub struct Pool {
    pub job: Arc<Job>,
    /// In the order of arrival.
    held: Vec<(Arc<Partial>, Level)>,
    /// For each seat, whether it has ever had a share held, which spares most arrivals a search.
    seen: Vec<bool>,
    bad_shares: BTreeMap<MemberId, BadShare>,
}

pub fn borrow(partials: &[Arc<Partial>]) -> Vec<&Partial> {
    partials.iter().map(Arc::as_ref).collect()
}

impl Pool {
    pub fn new(job: Arc<Job>) -> Self {
        let seen = alloc::vec![false; job.key.committee.members().len()];
        Self { held: Vec::with_capacity(job.key.quorum()), seen, job, bad_shares: BTreeMap::new() }
    }

    pub fn bad_shares(&self) -> impl Iterator<Item = &BadShare> {
        self.bad_shares.values()
    }

    pub fn has_quorum(&self) -> bool {
        self.held.len() >= self.job.key.quorum()
    }

    /// Whether no further member can bring a share.
    pub fn is_complete(&self) -> bool {
        let job = &self.job;
        let awaited =
            job.key.committee.members().filter(|id| !job.excluded.contains(id) && !self.is_convicted(*id));
        self.held.iter().filter(|held| !self.is_convicted(held.0.share.member())).count() >= awaited.count()
    }

    /// The first quorum to arrive.
    pub fn quorum(&self) -> Vec<Arc<Partial>> {
        self.held.iter().take(self.job.key.quorum()).map(|held| held.0.clone()).collect()
    }

    /// That quorum's shares.
    pub fn quorum_shares(&self) -> Vec<&Share> {
        self.held.iter().take(self.job.key.quorum()).map(|held| &held.0.share).collect()
    }

    pub fn at(&self, level: Level) -> Vec<Arc<Partial>> {
        self.held.iter().filter(|held| held.1 == level).map(|held| held.0.clone()).collect()
    }

    fn is_convicted(&self, member: MemberId) -> bool {
        self.bad_shares.get(&member).is_some_and(|bad| bad.evidence.is_some())
    }

    fn reject(&mut self, member: MemberId, reason: Rejection) {
        #[cfg(feature = "tracing")]
        tracing::debug!(key = self.job.spec().name, member = member.get(), %reason, "rejected a share");
        self.bad_shares.entry(member).or_insert(BadShare { member, reason, evidence: None });
    }

    /// Records that `share`, which is validly signed, is wrong.
    pub fn convict(&mut self, share: Share, correction: Option<Correction>) {
        let member = share.member();
        #[cfg(feature = "tracing")]
        tracing::warn!(key = self.job.spec().name, member = member.get(), "an enclave signed a wrong share");
        let evidence = Some(Evidence::new(&self.job, share, correction));
        self.bad_shares.insert(member, BadShare { member, reason: Rejection::Wrong, evidence });
    }

    fn find(&self, position: usize) -> Option<(Arc<Partial>, Level)> {
        self.seen.get(position).filter(|seen| **seen)?;
        self.held.iter().find(|held| held.0.position == position).cloned()
    }

    /// Takes an admitted share.
    pub fn insert(&mut self, share: Share, position: usize) -> Result<()> {
        let (member, first) = (share.member(), self.find(position));
        if self.is_convicted(member) || first.as_ref().is_some_and(|held| held.0.share == share) {
            return Ok(());
        }
        let split = self.job.variant() == Variant::Split;
        match self.job.decode(share, position) {
            Ok(partial) if first.is_some() && !self.yields_to(&partial)? => {}
            Ok(partial) => {
                let level = match self.job.spec().scheme {
                    _ if self.job.own.get() != Some(&partial.share) => Level::Unchecked,
                    // A member takes its own enclave's word wherever that saves work in an honest round.
                    Scheme::StandardCoin => Level::Right,
                    _ if split => Level::Authentic,
                    _ => Level::Unchecked,
                };
                self.held.push((Arc::new(partial), level));
                self.seen.get_mut(position).into_iter().for_each(|seen| *seen = true);
            }
            Err(share) if split && self.job.signed(&[&share], Expect::Good) == [true] => {
                self.convict(share, None)
            }
            Err(_) => self.reject(member, Rejection::Encoding),
        }
        Ok(())
    }

    /// Settles two different shares in one name, and says whether `second` takes the held one's place.
    fn yields_to(&mut self, second: &Partial) -> Result<bool> {
        let job = self.job.clone();
        if let Some((first, Level::Unchecked)) = self.find(second.position) {
            self.authenticate(&[first], Expect::Good)?;
        }
        // Shares are deterministic, so if both are signed the enclave is broken: look at both.
        let direct = job.spec().scheme.has_forensics() && job.spec().forensics == Forensics::Direct;
        if let Some((first, level)) = self.find(second.position)
            && direct
            && job.signed(&[&second.share], Expect::Good) == [true]
        {
            if level == Level::Authentic {
                self.verify(&[first], Expect::Good);
            }
            if job.right(&[second], Expect::Good) == [false] {
                self.convict(second.share.clone(), None);
                return Ok(false);
            }
        }
        let taken = self.find(second.position).is_some();
        if taken {
            self.reject(second.share.member(), Rejection::Conflict);
        }
        Ok(!taken)
    }

    /// Raises the shares that passed to `level`, drops the others, and returns those.
    fn apply(&mut self, checked: &[Arc<Partial>], verdicts: &[bool], level: Level) -> Vec<Arc<Partial>> {
        let verdicts: BTreeMap<usize, bool> =
            checked.iter().map(|partial| partial.position).zip(verdicts.iter().copied()).collect();
        let mut dropped = Vec::new();
        self.held.retain_mut(|(partial, reached)| {
            match verdicts.get(&partial.position) {
                Some(true) => *reached = level.max(*reached),
                Some(false) => {
                    dropped.push(partial.clone());
                    return false;
                }
                None => {}
            }
            true
        });
        dropped
    }

    /// Takes verdicts on the cheapest check of these held shares.
    pub fn record_authentic(&mut self, checked: &[Arc<Partial>], verdicts: &[bool]) {
        let (level, reason) = match self.job.variant() {
            Variant::Standard => (Level::Right, Rejection::Wrong),
            Variant::Split => (Level::Authentic, Rejection::NotAuthentic),
            Variant::Common => (Level::Right, Rejection::NotAuthentic),
        };
        for partial in self.apply(checked, verdicts, level) {
            self.reject(partial.share.member(), reason);
        }
    }

    /// Runs the cheapest check on these held shares.
    pub fn authenticate(&mut self, partials: &[Arc<Partial>], expect: Expect) -> Result<()> {
        let verdicts = self.job.authentic(&borrow(partials), expect)?;
        self.record_authentic(partials, &verdicts);
        Ok(())
    }

    /// Checks these held, authentic shares by proof or pairing, and convicts the wrong ones.
    pub fn verify(&mut self, partials: &[Arc<Partial>], expect: Expect) {
        let verdicts = self.job.right(&borrow(partials), expect);
        for partial in self.apply(partials, &verdicts, Level::Right) {
            self.convict(partial.share.clone(), None);
        }
    }
}
