//! The side of a job that chooses signers, carries their messages and makes the signature. It holds no secret.

use alloc::boxed::Box;
use core::fmt;
use core::time::Duration;

use super::action::Action;
use super::job::Job;
use super::relay::Relay;
use super::strategy::{Desk, Strategy};
use crate::{MemberId, Result};

/// Drives one job to its end. If too few members approve, it waits until it is dropped.
///
/// Under FROST it signs as long as a quorum of honest members approve, whatever the others do, and it needs no clock.
/// Under ECDSA one faulty signer can spoil a run unseen, so it tries up to 32 sets of signers.
pub struct Coordinator {
    desk: Desk,
    strategy: Box<dyn Strategy>,
    has_news: bool,
}

impl Job {
    /// Starts to coordinate the job. That needs no enclave, and is no approval.
    ///
    /// Offers and presignatures that earlier jobs left with the same [`Key`](crate::Key), or with any key of the same
    /// member, save rounds.
    pub fn coordinate(&self) -> Coordinator {
        let mut desk = Desk::new(self.clone());
        let strategy: Box<dyn Strategy> = match self.state().decoded.spec.protocol {
            #[cfg(feature = "frost")]
            None => Box::new(super::roast::Roast::new(&mut desk)),
            _ => Box::new(Relay::new(&mut desk)),
        };
        Coordinator { desk, strategy, has_news: true }
    }
}

impl Coordinator {
    /// Takes a message from the signer `from`, whom the link must have authenticated. An error changes nothing.
    ///
    /// After the end it still takes FROST's late answers, whose offers go into stock.
    pub fn receive(&mut self, from: MemberId, bytes: &[u8]) -> Result<()> {
        let state = self.desk.job.state();
        state.voter(from, &state.memory.exclusions.snapshot())?;
        let message = self.desk.job.id().open(bytes)?;
        self.strategy.receive(&mut self.desk, from, message);
        self.has_news = true;
        Ok(())
    }

    /// Tells it the time, from any clock that does not go back. Call this after each batch of messages and at the
    /// [deadline](Self::deadline), and then poll.
    pub fn tick(&mut self, now: Duration) {
        // What has arrived may be the answer.
        self.catch_up();
        let asked_at = *self.desk.asked_at.get_or_insert(now);
        if !self.desk.is_done && now.saturating_sub(asked_at) >= self.desk.job.patience {
            self.strategy.time_out(&mut self.desk);
            self.strategy.advance(&mut self.desk);
            self.desk.asked_at = Some(now);
        }
    }

    /// When its patience ends. It is `None` after the end, and between a new question and the next tick.
    pub fn deadline(&self) -> Option<Duration> {
        self.desk.asked_at.filter(|_| !self.desk.is_done)?.checked_add(self.desk.job.patience)
    }

    /// The next thing to do. The work happens here, so pass on all that has arrived before you poll.
    pub fn poll(&mut self) -> Option<Action> {
        if self.desk.actions.is_empty() {
            self.catch_up();
        }
        self.desk.actions.pop_front()
    }

    fn catch_up(&mut self) {
        if core::mem::take(&mut self.has_news) {
            self.strategy.advance(&mut self.desk);
        }
    }

    /// The members who owe it an answer, by rising id.
    pub fn waiting_for(&self) -> impl ExactSizeIterator<Item = MemberId> + '_ {
        self.desk.unanswered.keys().copied()
    }
}

impl fmt::Debug for Coordinator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Coordinator").field(&self.desk.job).finish()
    }
}
