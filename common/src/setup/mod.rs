//! What operators agree on before set-up or a handover: the [`Roster`], and its [`Policy`].
//!
//! The state machine that runs a roster is `quorate::setup::Session`.

pub(crate) mod deal;
pub(crate) mod plan;
mod policy;
mod problem;
pub(crate) mod proofs;
mod roster;
pub(crate) mod table;
mod time;

pub use policy::{Policy, TcbStatus};
pub use problem::{Field, HandoverError, Problem, RosterError};
pub use roster::{Draft, Roster, RosterMember};
pub use time::UnixTime;
