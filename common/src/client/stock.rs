//! What a coordinator has left over for later jobs: FROST's unused offers, and ECDSA's presignatures.
//!
//! All of it is public. The secrets lie in the signers' enclaves, which may have dropped them since.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::sync::Arc;
use alloc::vec::Vec;

use spin::mutex::SpinMutex;

use crate::MemberId;
use crate::schemes::derive::KeyPath;
use crate::ticket::Name;

/// Clones share it.
#[derive(Clone, Default)]
pub(crate) struct Stock(Arc<SpinMutex<Shelves>>);

#[derive(Default)]
struct Shelves {
    /// Each member's offers with their keys' positions, oldest first.
    offers: BTreeMap<MemberId, VecDeque<(u8, Vec<u8>)>>,
    /// Oldest first.
    presignatures: VecDeque<Presigned>,
}

/// A run that has ended in a presignature.
pub(crate) struct Presigned {
    pub key: u8,
    pub path: KeyPath,
    pub ticket: Name,
    pub signers: Vec<MemberId>,
}

/// Drops the oldest entry once there are `quota`, as an enclave does with their secrets.
fn push<T>(queue: &mut VecDeque<T>, quota: usize, entry: T) {
    if queue.len() >= quota {
        queue.pop_front();
    }
    queue.push_back(entry);
}

#[cfg_attr(not(feature = "frost"), allow(dead_code))]
impl Stock {
    pub fn put_offer(&self, quota: usize, key: u8, member: MemberId, offer: Vec<u8>) {
        push(self.0.lock().offers.entry(member).or_default(), quota, (key, offer));
    }

    /// The newest, which is the least likely to have been dropped.
    pub fn take_offer(&self, key: u8, member: MemberId) -> Option<Vec<u8>> {
        let mut shelves = self.0.lock();
        let offers = shelves.offers.get_mut(&member)?;
        offers.remove(offers.iter().rposition(|offer| offer.0 == key)?).map(|offer| offer.1)
    }
}

impl Stock {
    pub fn put_presignature(&self, quota: usize, presigned: Presigned) {
        push(&mut self.0.lock().presignatures, quota, presigned);
    }

    pub fn take_presignature(&self, key: u8, path: &KeyPath) -> Option<Presigned> {
        let all = &mut self.0.lock().presignatures;
        all.remove(all.iter().position(|presigned| (presigned.key, &presigned.path) == (key, path))?)
    }

    pub fn count_presignatures(&self, key: u8, path: &KeyPath) -> usize {
        self.0
            .lock()
            .presignatures
            .iter()
            .filter(|presigned| (presigned.key, &presigned.path) == (key, path))
            .count()
    }

    /// Drops the presignatures that would need `member`.
    pub fn drop_presignatures_of(&self, member: MemberId) {
        self.0.lock().presignatures.retain(|presigned| !presigned.signers.contains(&member));
    }
}
