//! Spreads the items of a batch over the cores, with the `rayon` feature; otherwise a plain loop.

use alloc::vec::Vec;

/// How many items share one batch check. Beyond this a sum gains little, and takes more memory.
pub const CHUNK: usize = 256;

/// Applies `work` to each item, and keeps the order.
pub fn map<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync + Send) -> Vec<U> {
    #[cfg(feature = "rayon")]
    if items.len() > 1 {
        use rayon::prelude::*;
        return items.par_iter().map(work).collect();
    }
    items.iter().map(work).collect()
}

/// Applies `work` to each run of [`CHUNK`] items, and joins the results.
pub fn map_chunks<T: Sync, U: Send>(items: &[T], work: impl Fn(&[T]) -> Vec<U> + Sync + Send) -> Vec<U> {
    if items.len() <= CHUNK {
        return work(items);
    }
    map(&items.chunks(CHUNK).collect::<Vec<_>>(), |chunk| work(chunk)).into_iter().flatten().collect()
}
