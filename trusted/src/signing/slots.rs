//! What an enclave holds for one use: offers, open runs and presignatures. None of it is ever sealed.

use alloc::collections::{BTreeMap, VecDeque};

use quorate_common::MemberId;
use quorate_common::internal::ticket::Name;
use spin::mutex::SpinMutex;

/// Oldest first.
type Queue<T> = VecDeque<(Name, T)>;

/// The process that filled the queues, and a queue for each coordinator.
pub struct Slots<T>(SpinMutex<(u32, BTreeMap<MemberId, Queue<T>>)>);

impl<T> Slots<T> {
    pub const fn new() -> Self {
        Self(SpinMutex::new((0, BTreeMap::new())))
    }

    /// Works on `coordinator`'s slots under the lock. A forked process finds none: its parent may use them too.
    fn with<R>(&self, process: u32, coordinator: MemberId, work: impl FnOnce(&mut Queue<T>) -> R) -> R {
        let (owner, all) = &mut *self.0.lock();
        if core::mem::replace(owner, process) != process {
            all.clear();
        }
        work(all.entry(coordinator).or_default())
    }

    /// Keeps `slot`. Past `quota`, the coordinator's oldest goes, and nobody else's.
    pub fn put(&self, process: u32, coordinator: MemberId, quota: usize, name: Name, slot: T) {
        // What goes is dropped after the lock is.
        let _oldest = self.with(process, coordinator, |queue| {
            let oldest = (queue.len() >= quota).then(|| queue.pop_front());
            queue.push_back((name, slot));
            oldest
        });
    }

    /// Takes a slot out. Of any number of calls at once, only one gets it.
    pub fn take(&self, process: u32, coordinator: MemberId, name: &Name) -> Option<T> {
        let take = |queue: &mut Queue<T>| queue.remove(queue.iter().rposition(|slot| slot.0 == *name)?);
        self.with(process, coordinator, take).map(|(_, slot)| slot)
    }
}
