//! A queue for the processor. Each token has its own, so none waits behind another's work.

use std::sync::Arc;

use tokio::sync::Semaphore;

use super::session::{Cause, Refusal};

#[derive(Clone)]
pub struct Lane {
    /// The token's place, if it is a token's.
    pub token: Option<usize>,
    threads: Arc<Semaphore>,
}

impl Lane {
    pub fn of_token(place: usize) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self { token: Some(place), threads: Arc::new(Semaphore::new(cores)) }
    }

    /// For one session that no caller waits for.
    pub fn background() -> Self {
        Self { token: None, threads: Arc::new(Semaphore::new(1)) }
    }

    /// Runs `work` in its turn, off the thread that does I/O. Once it has begun, cancelling does not stop it.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Refusal> {
        let turn = self.threads.clone().acquire_owned().await;
        let done = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work()
        });
        done.await.map_err(|error| Refusal::new(Cause::Own, error))
    }
}
