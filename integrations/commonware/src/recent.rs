//! A small map that forgets what was used longest ago.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Entries in each cache. A view has up to three subjects, and the engine works on few views at once.
pub const CAPACITY: usize = 128;

/// Nothing under these locks is left half-changed by a panic.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Newest first, where nearly every search ends.
pub struct Recent<K, V>(VecDeque<(K, V)>);

impl<K: PartialEq, V> Recent<K, V> {
    pub fn new() -> Self {
        Self(VecDeque::new())
    }

    pub fn take(&mut self, key: &K) -> Option<V> {
        let at = self.0.iter().position(|entry| entry.0 == *key)?;
        self.0.remove(at).map(|entry| entry.1)
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        self.0.iter().find(|entry| entry.0 == *key).map(|entry| &entry.1)
    }

    /// The key must not be present.
    pub fn put(&mut self, key: K, value: V) {
        self.0.truncate(CAPACITY - 1);
        self.0.push_front((key, value));
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.0.iter().map(|entry| &entry.1)
    }
}
