//! What a run over a log asks of its driver.

use std::sync::Arc;

use quorate_common::MemberId;

use crate::Sealed;
use crate::setup::{Event, Outcome, Released, SetupError};

/// What a [`Run`](super::Run) wants done.
///
/// A driver may ignore any kind that a later release adds, unless it has asked for that.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Output {
    /// Cut the run file to `offset` bytes, append these, sync it, and then call [`Run::saved`](super::Run::saved). Nothing
    /// more comes until then. [`RunFile`](crate::storage::RunFile) does this.
    #[non_exhaustive]
    Save {
        /// Where they go.
        offset: u64,
        /// The bytes, which are as secret as sealed keys.
        bytes: Sealed,
    },
    /// Submit this entry to the chain. It is repeated every few blocks until the log has it.
    Post(Arc<[u8]>),
    /// Deliver this letter to that member's [`Run::receive`](super::Run::receive). It is repeated every few blocks until that
    /// member has endorsed, so one attempt is enough.
    #[non_exhaustive]
    Send {
        /// The recipient.
        to: MemberId,
        /// The letter. It is signed, and its content is encrypted.
        bytes: Arc<[u8]>,
    },
    /// Something to show the operator.
    Event(Event),
    /// The run has succeeded, and this member has all that it will get. Store the keys with the committee,
    /// and then erase the run file. Go on driving the run until it [is finished](super::Run::is_finished).
    #[non_exhaustive]
    Done {
        /// The new committee.
        outcome: Outcome,
        /// This member's keys. One that leaves, is left out or has fallen too far behind has none.
        keys: Option<Sealed>,
    },
    /// The block at `until` is final, and the run has not succeeded. Erase the run file.
    #[non_exhaustive]
    Abandoned {
        /// Why, as far as this member can tell.
        cause: SetupError,
        /// Who may hold the carried keys even so.
        released: Option<Released>,
    },
}
