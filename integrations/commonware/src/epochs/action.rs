//! What an operator asks of its node, and tells it.

use std::sync::Arc;

use quorate::setup::{Event, Outcome, Released, SetupError};
use quorate::{Epoch, MemberId};

/// Something that an [`Operator`](super::Operator) wants sent, or has done. Only the first two need more than
/// a line in a log.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "actions are rare, and a box would show in the API")]
pub enum Action {
    /// Submit this entry to the chain. It comes again every few blocks until it is final.
    Post(Arc<[u8]>),
    /// Deliver this letter to that member's [`Operator::receive`](super::Operator::receive). It comes again
    /// too, so one attempt is enough.
    Send {
        /// The recipient.
        to: MemberId,
        /// The letter, which is signed and encrypted.
        letter: Arc<[u8]>,
    },
    /// It has resumed the run for this epoch from its run file.
    Resumed(Epoch),
    /// It takes no part in the open run, which may succeed without it.
    Refused(SetupError),
    /// How a run is going.
    Event(Event),
    /// A run has succeeded, and this member's keys, if it got any, are stored.
    Done(Outcome),
    /// The run that it took part in was abandoned. Of several since the last poll, it tells of the last.
    Abandoned {
        /// Why, as far as this member can tell.
        cause: SetupError,
        /// Who may hold the carried keys even so.
        released: Option<Released>,
    },
    /// It has erased this epoch's keys. Drop every `Member`, `Key` and `Scheme` of that epoch.
    Retired(Epoch),
}
