//! What a collector holds: at most one share and one bad share for each member.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::BadShare;
use crate::base::sift::Expect;
use crate::client::combine::DecodedShare;
use crate::client::correction::Correction;
use crate::client::request_state::RequestState;
use crate::committee::quorum::{Tally, Voter};
use crate::{Evidence, MemberId, Rejection, Result, Share, Variant};

/// How far a share has been checked.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Unchecked,
    /// A split share whose validity signature holds. A broken enclave's can still be wrong.
    Authentic,
    /// It is right, whatever its enclave did.
    Verified,
}

struct Held {
    decoded: Arc<DecodedShare>,
    level: Level,
}

pub struct Pool {
    pub state: Arc<RequestState>,
    /// In the order of arrival.
    held: Vec<Held>,
    /// Later arrivals, which wait to be decoded together. None waits while there is a quorum.
    waiting: Vec<(Share, Voter)>,
    /// The members of `held` and `waiting`.
    tally: Tally,
    bad_shares: BTreeMap<MemberId, BadShare>,
}

pub fn borrow(shares: &[Arc<DecodedShare>]) -> Vec<&DecodedShare> {
    shares.iter().map(Arc::as_ref).collect()
}

impl Pool {
    pub fn new(state: Arc<RequestState>) -> Self {
        let tally = state.key.tally();
        Self {
            held: Vec::with_capacity(tally.need()),
            waiting: Vec::new(),
            tally,
            state,
            bad_shares: BTreeMap::new(),
        }
    }

    pub fn bad_shares(&self) -> impl Iterator<Item = &BadShare> {
        self.bad_shares.values()
    }

    pub fn has_quorum(&self) -> bool {
        self.tally.is_reached()
    }

    /// Whether no further member can bring a share.
    pub fn is_complete(&self) -> bool {
        let state = &self.state;
        let awaited = state
            .key
            .committee
            .members()
            .filter(|id| !state.excluded.contains(id) && !self.is_convicted(*id));
        self.held.iter().filter(|held| !self.is_convicted(held.decoded.share.member())).count()
            >= awaited.count()
    }

    /// The first quorum to arrive.
    pub fn quorum(&self) -> impl Iterator<Item = &Arc<DecodedShare>> {
        let len = self.tally.first_quorum_len(self.held.iter().map(|held| held.decoded.voter));
        self.held.iter().take(len).map(|held| &held.decoded)
    }

    /// The shares that have been checked exactly as far as `level`.
    pub fn at(&self, level: Level) -> Vec<Arc<DecodedShare>> {
        self.held.iter().filter(|held| held.level == level).map(|held| held.decoded.clone()).collect()
    }

    fn is_convicted(&self, member: MemberId) -> bool {
        self.bad_shares.get(&member).is_some_and(|bad| bad.evidence.is_some())
    }

    fn reject(&mut self, member: MemberId, reason: Rejection) {
        #[cfg(feature = "tracing")]
        tracing::debug!(key = self.state.spec().name, member = member.get(), %reason, "rejected a share");
        self.bad_shares.entry(member).or_insert(BadShare { member, reason, evidence: None });
    }

    /// Records that `share`, which is validly signed, is wrong.
    pub fn convict(&mut self, share: Share, correction: Option<Correction>) {
        let member = share.member();
        #[cfg(feature = "tracing")]
        tracing::warn!(
            key = self.state.spec().name,
            member = member.get(),
            "an enclave signed a wrong share"
        );
        let evidence = Some(Evidence::new(&self.state, share, correction));
        self.bad_shares.insert(member, BadShare { member, reason: Rejection::Wrong, evidence });
    }

    /// The share that is held in `voter`'s name.
    fn find(&self, voter: Voter) -> Option<(Arc<DecodedShare>, Level)> {
        // The tally spares most arrivals the search.
        if !self.tally.contains(voter) {
            return None;
        }
        self.held
            .iter()
            .find(|held| held.decoded.voter == voter)
            .map(|held| (held.decoded.clone(), held.level))
    }

    /// Takes an admitted share.
    pub fn insert(&mut self, share: Share, voter: Voter) -> Result<()> {
        let together = self.state.combiner.decodes_together(voter, share.body());
        if together > 1 && !self.tally.contains(voter) && !self.is_convicted(share.member()) {
            self.tally.add(voter);
            self.waiting.push((share, voter));
            if self.has_quorum() || self.waiting.len() >= together {
                self.decode_waiting();
            }
            return Ok(());
        }
        self.decode_waiting();
        let (member, first) = (share.member(), self.find(voter));
        if self.is_convicted(member) || first.as_ref().is_some_and(|(first, _)| first.share == share) {
            return Ok(());
        }
        match self.state.decode(share, voter) {
            Ok(decoded) => {
                if first.is_none() || self.settle_conflict(&decoded)? {
                    self.hold(decoded);
                }
            }
            Err(share) => self.refuse_undecodable(share),
        }
        Ok(())
    }

    fn decode_waiting(&mut self) {
        if self.waiting.is_empty() {
            return;
        }
        let waiting = core::mem::take(&mut self.waiting);
        waiting.iter().for_each(|(_, voter)| self.tally.remove(*voter));
        for decoded in self.state.decode_each(waiting) {
            match decoded {
                Ok(decoded) => self.hold(decoded),
                Err(share) => self.refuse_undecodable(share),
            }
        }
    }

    fn hold(&mut self, decoded: DecodedShare) {
        self.tally.add(decoded.voter);
        self.held.push(Held { level: self.first_level(&decoded.share), decoded: Arc::new(decoded) });
    }

    fn refuse_undecodable(&mut self, share: Share) {
        if self.state.rules().variant == Variant::Split && self.state.is_signed(&share) {
            self.convict(share, None);
        } else {
            self.reject(share.member(), Rejection::Encoding);
        }
    }

    /// How far a share counts as checked when it arrives. Only the one that this member's enclave made is
    /// spared a check.
    fn first_level(&self, share: &Share) -> Level {
        if self.state.own.get() != Some(share) {
            return Level::Unchecked;
        }
        let rules = self.state.rules();
        match rules.variant {
            Variant::Split => Level::Authentic,
            // Every share of a standard coin is verified in every round, so this saves one check each time.
            Variant::Standard if !rules.checks_result => Level::Verified,
            // These are checked only after a failure, which this share may have caused.
            Variant::Standard | Variant::Common => Level::Unchecked,
        }
    }

    /// Decides between two different shares in one member's name. Gives `true` if the one that was held has
    /// been dropped, and `second` may take its place.
    fn settle_conflict(&mut self, second: &DecodedShare) -> Result<bool> {
        let state = self.state.clone();
        if let Some((first, Level::Unchecked)) = self.find(second.voter) {
            self.authenticate(&[first], Expect::Good)?;
        }
        // An intact enclave makes one share of an input. So if both are signed, one of them convicts it.
        if let Some((first, level)) = self.find(second.voter)
            && state.spec().has_forensics()
            && !state.rules().search_only
            && state.is_signed(&second.share)
        {
            if level == Level::Authentic {
                self.verify(&[first], Expect::Good);
            }
            if state.verify_each(&[second], Expect::Good) == [false] {
                self.convict(second.share.clone(), None);
                return Ok(false);
            }
        }
        let taken = self.tally.contains(second.voter);
        if taken {
            self.reject(second.share.member(), Rejection::Conflict);
        }
        Ok(!taken)
    }

    /// Raises the shares that passed to `level`, drops the others, and returns those.
    fn apply(
        &mut self,
        checked: &[Arc<DecodedShare>],
        verdicts: &[bool],
        level: Level,
    ) -> Vec<Arc<DecodedShare>> {
        let verdicts: BTreeMap<Voter, bool> =
            checked.iter().map(|decoded| decoded.voter).zip(verdicts.iter().copied()).collect();
        let mut dropped = Vec::new();
        self.held.retain_mut(|held| {
            match verdicts.get(&held.decoded.voter) {
                Some(true) => held.level = level.max(held.level),
                Some(false) => {
                    self.tally.remove(held.decoded.voter);
                    dropped.push(held.decoded.clone());
                    return false;
                }
                None => {}
            }
            true
        });
        dropped
    }

    /// Takes verdicts on the cheapest check of these held shares.
    pub fn record_authentic(&mut self, checked: &[Arc<DecodedShare>], verdicts: &[bool]) {
        let (level, reason) = match self.state.rules().variant {
            Variant::Standard => (Level::Verified, Rejection::Wrong),
            Variant::Split => (Level::Authentic, Rejection::NotAuthentic),
            Variant::Common => (Level::Verified, Rejection::NotAuthentic),
        };
        for decoded in self.apply(checked, verdicts, level) {
            self.reject(decoded.share.member(), reason);
        }
    }

    /// Runs the cheapest check on these held shares.
    pub fn authenticate(&mut self, shares: &[Arc<DecodedShare>], expect: Expect) -> Result<()> {
        let verdicts = self.state.authenticate_each(&borrow(shares), expect)?;
        self.record_authentic(shares, &verdicts);
        Ok(())
    }

    /// Checks these held, authentic shares by proof or pairing, and convicts the wrong ones.
    pub fn verify(&mut self, shares: &[Arc<DecodedShare>], expect: Expect) {
        let verdicts = self.state.verify_each(&borrow(shares), expect);
        for decoded in self.apply(shares, &verdicts, Level::Verified) {
            self.convict(decoded.share.clone(), None);
        }
    }
}
