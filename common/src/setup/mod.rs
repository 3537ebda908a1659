//! What operators agree on before set-up or a handover: the [`Roster`], and its [`Policy`].
//!
//! The state machine that runs a roster is `quorate::setup::Session`.

pub(crate) mod complaint;
pub(crate) mod deal;
mod draft;
pub(crate) mod plan;
mod policy;
mod problem;
pub(crate) mod proofs;
pub(crate) mod release;
mod roster;
pub(crate) mod secret;
mod stakes;
pub(crate) mod table;
mod time;

pub use crate::committee::TcbStatus;
pub use draft::{Draft, Log, RosterMember};
pub use policy::Policy;
pub use problem::{Field, HandoverError, Problem, RosterError, TooLarge};
pub use roster::Roster;
pub use stakes::{Apportionment, KeyRisk, apportion};
pub use time::UnixTime;
