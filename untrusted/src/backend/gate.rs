//! Makes callers wait for the enclave's threads and heap, both of which are fixed when it is built.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use quorate_edl::{HEAP, THREADS};

/// The heap for what the enclave keeps between calls: the committee, or a set-up in progress.
pub(super) const RESIDENT: usize = 64 << 20;

/// The heap that comes with each thread. A call that needs no more never waits behind a larger one.
const PER_THREAD: usize = 2 << 20;

/// The rest, which larger calls take in the order of their arrival.
const SHARED: usize = HEAP - RESIDENT - THREADS * PER_THREAD;

/// The most heap that one call can be sure of.
#[cfg(test)]
pub(super) const LARGEST_CALL: usize = SHARED + PER_THREAD;

struct State {
    slots: Vec<usize>,
    heap: usize,
    /// Tickets for the shared heap, so that a stream of medium calls cannot starve a large one.
    issued: u64,
    served: u64,
    waiting: usize,
}

pub(super) struct Gate {
    state: Mutex<State>,
    changed: Condvar,
}

/// The right to one of the enclave's threads, and to the heap for one call.
pub(super) struct Permit<'a> {
    gate: &'a Gate,
    heap: usize,
    /// Below `THREADS`, and held by no other permit.
    pub(super) slot: usize,
}

impl Gate {
    pub(super) fn new() -> Self {
        let state = State { slots: (0..THREADS).collect(), heap: SHARED, issued: 0, served: 0, waiting: 0 };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    /// Waits until a call that needs this much heap may enter. One that needs more than there is
    /// enters when it can have all of it.
    pub(super) fn enter(&self, need: usize) -> Permit<'_> {
        let heap = need.saturating_sub(PER_THREAD).min(SHARED);
        let mut state = self.lock();
        if heap > 0 {
            let ticket = state.issued;
            state.issued += 1;
            while state.served != ticket || state.heap < heap {
                state = self.wait(state);
            }
            state.served += 1;
            state.heap -= heap;
            self.wake(&state);
        }
        loop {
            match state.slots.pop() {
                Some(slot) => return Permit { gate: self, heap, slot },
                None => state = self.wait(state),
            }
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait<'a>(&self, mut state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        state.waiting += 1;
        state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        state.waiting -= 1;
        state
    }

    /// Notifying is a system call even when nobody waits.
    fn wake(&self, state: &State) {
        if state.waiting > 0 {
            self.changed.notify_all();
        }
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        let mut state = self.gate.lock();
        state.slots.push(self.slot);
        state.heap += self.heap;
        self.gate.wake(&state);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::thread;

    use super::*;

    fn until_waiting(gate: &Gate, callers: usize) {
        while gate.lock().waiting < callers {
            thread::yield_now();
        }
    }

    #[test]
    fn one_caller_too_many_waits_for_the_slot_that_comes_free() {
        let gate = Gate::new();
        let mut inside: Vec<_> = (0..THREADS).map(|_| gate.enter(100)).collect();
        assert!(inside.iter().map(|permit| permit.slot).collect::<BTreeSet<_>>().into_iter().eq(0..THREADS));
        thread::scope(|scope| {
            let late = scope.spawn(|| gate.enter(100).slot);
            until_waiting(&gate, 1);
            let freed = inside.remove(3).slot;
            assert_eq!(late.join().unwrap(), freed);
        });
    }

    #[test]
    fn large_calls_take_turns_in_order_and_small_ones_pass_them() {
        let (gate, order) = (Gate::new(), Mutex::new(Vec::new()));
        let enter = |length, name| {
            let _permit = gate.enter(length);
            order.lock().unwrap().push(name);
        };
        thread::scope(|scope| {
            let running = gate.enter(16 << 20);
            scope.spawn(|| enter(usize::MAX, "large"));
            until_waiting(&gate, 1);
            scope.spawn(|| enter(16 << 20, "medium"));
            until_waiting(&gate, 2);
            enter(100, "small");
            drop(running);
        });
        assert_eq!(*order.lock().unwrap(), ["small", "large", "medium"]);
        assert_eq!(gate.lock().heap, SHARED);
    }
}
