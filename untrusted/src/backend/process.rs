//! State that a forked child must not inherit.

use std::process;
use std::sync::OnceLock;

/// A value of which each process has its own.
///
/// A child never touches its parent's: the threads that held its locks are gone. It adds its own to the
/// end of a chain, which it has a private copy of.
pub(super) struct PerProcess<T> {
    owner: u32,
    value: T,
    child: OnceLock<Box<Self>>,
}

impl<T> PerProcess<T> {
    pub(super) fn new(value: T) -> Self {
        Self { owner: process::id(), value, child: OnceLock::new() }
    }

    /// This process's value, which after a fork is `fresh`.
    pub(super) fn get(&self, fresh: impl FnOnce() -> T) -> &T {
        self.of(process::id(), fresh)
    }

    fn of(&self, owner: u32, fresh: impl FnOnce() -> T) -> &T {
        // Only the last can be ours. An ancestor that has ended may have had the same id.
        let mut last = self;
        while let Some(child) = last.child.get() {
            last = child;
        }
        if last.owner != owner {
            last =
                last.child.get_or_init(|| Box::new(Self { owner, value: fresh(), child: OnceLock::new() }));
        }
        &last.value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_generation_makes_its_own_value_once() {
        let (state, parent) = (PerProcess::new("parent"), process::id());
        assert_eq!(*state.get(|| "again"), "parent");
        assert_eq!(*state.of(parent + 1, || "child"), "child");
        assert_eq!(*state.of(parent + 1, || "again"), "child");
        assert_eq!(*state.of(parent, || "grandchild"), "grandchild");
    }
}
