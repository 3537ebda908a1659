//! A queue for the processor. Each token has its own, so none waits behind another's work.
//!
//! A lane has its own threads, and no more than it can keep busy. In one pool for all, the work would visit ever more
//! threads, and the allocator keeps for each thread the most memory that it ever needed.

use std::io;

use tokio::runtime::{Builder, Handle};
use tokio::task::JoinSet;

use super::session::{Cause, Refusal};

#[derive(Clone)]
pub struct Lane {
    /// The token's place, if it is a token's.
    pub token: Option<usize>,
    threads: Handle,
}

impl Lane {
    pub fn of_token(place: usize) -> io::Result<Self> {
        Self::new(Some(place), std::thread::available_parallelism().map_or(1, usize::from))
    }

    /// For one session that no caller waits for.
    pub fn background() -> io::Result<Self> {
        Self::new(None, 1)
    }

    /// Lanes are made when the service starts, and last as long as its process. An idle thread ends.
    fn new(token: Option<usize>, threads: usize) -> io::Result<Self> {
        let pool = Builder::new_current_thread().max_blocking_threads(threads).build()?;
        Ok(Self { token, threads: Box::leak(Box::new(pool)).handle().clone() })
    }

    /// Runs `work` in its turn, off the thread that does I/O. Once it has begun, cancelling does not stop it.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Refusal> {
        // Dropping a set withdraws what has not begun.
        let (io, mut queued) = (Handle::current(), JoinSet::new());
        let spawning_on_io = move || {
            let _entered = io.enter();
            work()
        };
        queued.spawn_blocking_on(spawning_on_io, &self.threads);
        let done = queued.join_next().await.ok_or_else(|| Refusal::new(Cause::Own, "the work was lost"))?;
        done.map_err(|error| Refusal::new(Cause::Own, error))
    }
}
