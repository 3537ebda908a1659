//! What a key's clones and requests share: its committee, its enclave, and whose shares count.

use alloc::collections::BTreeSet;
use alloc::sync::Arc;
use alloc::vec::Vec;

use spin::mutex::SpinMutex;

use super::decoded_key::DecodedKey;
use super::enclave::EnclaveHandle;
use crate::committee::quorum::{Tally, Voter};
use crate::{Committee, MemberId, Rejection, Result};

/// What a member's keys remember from one request or job to the next. Clones share it.
#[derive(Clone, Default)]
pub struct Memory {
    /// The members whose shares do not count.
    pub exclusions: Exclusions,
    #[cfg(feature = "signing")]
    pub(crate) stock: super::stock::Stock,
}

/// The members whose shares do not count. Clones share them.
#[derive(Clone, Default)]
pub struct Exclusions(Arc<SpinMutex<Arc<BTreeSet<MemberId>>>>);

impl Exclusions {
    /// Excludes `member` from all requests that start from now on.
    pub fn insert(&self, member: MemberId) {
        Arc::make_mut(&mut self.0.lock()).insert(member);
    }

    /// The members excluded so far. A request keeps the set that it started with, so a share that it has
    /// counted stays counted.
    pub(crate) fn snapshot(&self) -> Arc<BTreeSet<MemberId>> {
        self.0.lock().clone()
    }
}

/// A [`Key`](crate::Key) without its operation's type.
pub(crate) struct KeyState {
    pub committee: Committee,
    pub decoded: Arc<DecodedKey>,
    /// `None` for a key from a bare committee.
    pub enclave: Option<Arc<dyn EnclaveHandle>>,
    pub memory: Memory,
}

impl KeyState {
    /// The key at `index` in `committee`.
    pub fn new(
        committee: &Committee,
        index: usize,
        enclave: Option<Arc<dyn EnclaveHandle>>,
        memory: Memory,
    ) -> Result<Arc<Self>> {
        let decoded = committee.decoded_keys().get(committee.body(), index)?;
        Ok(Arc::new(Self { committee: committee.clone(), decoded, enclave, memory }))
    }

    /// An empty sum that must reach this key's quorum.
    #[inline]
    pub fn tally(&self) -> Tally {
        Tally::new(self.decoded.spec.quorum.count())
    }

    /// `member`, if its shares count.
    pub fn voter(&self, member: MemberId, excluded: &BTreeSet<MemberId>) -> Result<Voter> {
        let voter = self
            .committee
            .signed()
            .voters()
            .get(member)
            .ok_or_else(|| Rejection::UnknownMember.of(member))?;
        if excluded.contains(&member) {
            return Err(Rejection::Excluded.of(member));
        }
        Ok(voter)
    }

    /// A quorum of `entries`, with one for each voter. It takes the lowest ids, which interpolate fastest.
    pub fn pick_quorum<T>(&self, entries: impl IntoIterator<Item = Result<(Voter, T)>>) -> Result<Vec<T>> {
        let mut tally = self.tally();
        let mut distinct = Vec::with_capacity(tally.need());
        for entry in entries {
            let (voter, entry) = entry?;
            if tally.add(voter) {
                distinct.push((voter, entry));
            }
        }
        if !tally.is_reached() {
            return Err(tally.too_few_shares());
        }
        distinct.sort_unstable_by_key(|entry| entry.0);
        distinct.truncate(tally.first_quorum_len(distinct.iter().map(|entry| entry.0)));
        Ok(distinct.into_iter().map(|entry| entry.1).collect())
    }
}
