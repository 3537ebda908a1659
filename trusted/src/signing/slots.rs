//! What an enclave holds for one use: offers, open runs and presignatures. None of it is ever sealed.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, VecDeque};

use quorate_common::MemberId;
use quorate_common::internal::schemes::derive::KeyPath;
use quorate_common::internal::ticket::Name;
use spin::mutex::SpinMutex;

use crate::keys::interactive::{Offer, Presignature, Round};

pub enum Slot {
    Offer(Box<dyn Offer>),
    Run(Box<dyn Round>, Signs),
    Presignature(Box<dyn Presignature>, Signs),
}

/// The key that a run or a presignature is for.
#[derive(PartialEq, Eq)]
pub struct Signs {
    pub key: u8,
    pub path: KeyPath,
}

/// Each coordinator's slots, oldest first. Presignatures queue apart, so that offers do not push them out.
#[derive(Default)]
struct Queues {
    passing: VecDeque<(Name, Slot)>,
    presignatures: VecDeque<(Name, Slot)>,
}

pub struct Slots(SpinMutex<(u32, BTreeMap<MemberId, Queues>)>);

impl Slots {
    pub const fn new() -> Self {
        Self(SpinMutex::new((0, BTreeMap::new())))
    }

    /// Works on `coordinator`'s slots under the lock. A forked process finds none: its parent may use them too.
    fn with<T>(&self, process: u32, coordinator: MemberId, work: impl FnOnce(&mut Queues) -> T) -> T {
        let (owner, all) = &mut *self.0.lock();
        if core::mem::replace(owner, process) != process {
            all.clear();
        }
        work(all.entry(coordinator).or_default())
    }

    /// Keeps `slot`. Past `quota`, the coordinator's oldest goes, and nobody else's.
    pub fn put(&self, process: u32, coordinator: MemberId, quota: usize, name: Name, slot: Slot) {
        // What goes is dropped after the lock is.
        let _oldest = self.with(process, coordinator, |queues| {
            let is_presignature = matches!(slot, Slot::Presignature(..));
            let queue = if is_presignature { &mut queues.presignatures } else { &mut queues.passing };
            let oldest = (queue.len() >= quota).then(|| queue.pop_front());
            queue.push_back((name, slot));
            oldest
        });
    }

    /// Takes a slot out. Of any number of calls at once, only one gets it.
    pub fn take(&self, process: u32, coordinator: MemberId, name: &Name) -> Option<Slot> {
        self.with(process, coordinator, |Queues { passing, presignatures }| {
            let take = |queue: &mut VecDeque<(Name, Slot)>| {
                queue.remove(queue.iter().rposition(|slot| slot.0 == *name)?)
            };
            take(passing).or_else(|| take(presignatures)).map(|(_, slot)| slot)
        })
    }
}
