//! Making a committee with no dealer, and handing its keys over to the next one.
//!
//! The operators agree on a [`Roster`]. Each then runs a [`Session`], a state machine with no I/O
//! and no clock, and carries its messages over any network. [`local`] runs all members in this
//! process:
//!
//! ```
//! use quorate::{Backend, KeySpec, Quorum, Scheme, setup};
//!
//! let votes = KeySpec::new("votes", Scheme::SplitSignature, Quorum::new(3)?);
//! let made = setup::local(4, 1, &[votes], &Backend::software())?;
//! assert_eq!(made.committee.members().len(), 4);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A chain that changes its own committee takes the same steps over its [`log`].
//!
//! Members finish as long as at most `t` are faulty, at most the roster's `absent` fail, and every honest
//! member's messages meet the deadlines. On a slower network a run may fail, but it reveals no secret,
//! and one roster never gives two committees.

mod changes;
mod error;
mod event;
#[cfg(feature = "files")]
mod files;
mod identity;
mod local;
pub mod log;
mod outcome;
mod record;
mod released;
mod review;
mod rounds;
mod start;
mod steps;
mod succeed;
#[cfg(test)]
mod tests;

pub use crate::attestation::{CollateralFacts, collateral_facts};
pub use changes::Change;
pub use error::SetupError;
pub use event::{Event, Reason, Step};
#[cfg(feature = "files")]
#[doc(hidden)]
pub use files::spelling;
#[cfg(feature = "files")]
pub use files::{IdentityFile, RosterFile, RosterFileError};
pub use identity::Identity;
pub use local::{Local, LocalMember, local, run_local};
#[doc(hidden)]
pub use local::{local_roster, run_local_with};
pub use outcome::{Outcome, Previous};
pub use quorate_common::setup::{
    Apportionment, Draft, Field, HandoverError, KeyRisk, Log, Policy, Problem, Roster, RosterError,
    RosterMember, TcbStatus, TooLarge, UnixTime, apportion,
};
pub use released::Released;
pub use review::{Consent, Reviewer, changes, review};
pub use rounds::{Output, Session};
pub use succeed::{SucceedError, succeed};
