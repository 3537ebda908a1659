//! What operators agree on before set-up or a handover: the [`Roster`], and its [`Policy`].
//!
//! The state machine that runs a roster is `quorate::setup::Session`.

mod calls;
mod deal;
mod pedersen;
mod plan;
mod policy;
mod problem;
mod proofs;
mod roster;
mod table;
mod time;

pub use policy::{Policy, TcbStatus};
pub use problem::{Field, HandoverError, Problem, RosterError};
pub use roster::{Draft, Roster, RosterMember};
pub use time::UnixTime;

/// The messages and public checks that a host and its enclave share. No part of the public API.
#[doc(hidden)]
pub mod internal {
    /// The enclave's set-up calls.
    pub mod calls {
        pub use crate::setup::calls::*;
    }
    pub use super::deal::*;
    pub use super::pedersen::*;
    pub use super::plan::*;
    pub use super::proofs::*;
    pub use super::table::*;
}
