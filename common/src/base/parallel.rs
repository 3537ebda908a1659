//! Spreads the items of a batch over the cores, with the `rayon` feature; otherwise a plain loop.

use alloc::vec::Vec;

/// How many items share one batch check. Beyond this a sum gains little, and takes more memory.
pub const CHUNK: usize = 256;

/// How many items go to a core together where they only share vector lanes. This fills every back end's.
pub const LANES_RUN: usize = 32;

/// Applies `work` to each item, and keeps the order.
pub fn map<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync + Send) -> Vec<U> {
    #[cfg(feature = "rayon")]
    if items.len() > 1 {
        use rayon::prelude::*;
        return items.par_iter().map(work).collect();
    }
    items.iter().map(work).collect()
}

/// Applies `work` to each run of `len` items, and joins the results.
pub fn map_runs<T: Sync, U: Send>(
    items: &[T],
    len: usize,
    work: impl Fn(&[T]) -> Vec<U> + Sync + Send,
) -> Vec<U> {
    if items.len() <= len {
        return work(items);
    }
    let mut results = Vec::with_capacity(items.len());
    map(&items.chunks(len).collect::<Vec<_>>(), |run| work(run))
        .into_iter()
        .for_each(|run| results.extend(run));
    results
}

/// The same for runs of [`CHUNK`] items.
pub fn map_chunks<T: Sync, U: Send>(items: &[T], work: impl Fn(&[T]) -> Vec<U> + Sync + Send) -> Vec<U> {
    map_runs(items, CHUNK, work)
}
