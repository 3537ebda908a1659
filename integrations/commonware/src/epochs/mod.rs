//! A chain that changes its own committee, by [runs over its log](quorate::setup::log).
//!
//! | Who | Keeps | Which |
//! |---|---|---|
//! | every node | [`Epochs`] | opens runs, admits their entries, switches committees and collects the proofs |
//! | each validator, and each who is to become one | an [`Operator`] | takes part in runs, stores keys and retires them |
//!
//! Neither touches the network. `examples/chain` puts both under simplex, and `docs/chain.md` in the
//! repository is the manual.
//!
//! ```
//! use std::time::SystemTime;
//! use quorate::setup::{Consent, Policy, Roster};
//! use quorate::{Backend, storage::NewDirectory};
//! use quorate_commonware::epochs::{Action, Epochs, Operator};
//!
//! # let (backend, root) = (Backend::software(), tempfile::tempdir()?);
//! # let votes = quorate::KeySpec::new("votes", quorate::Scheme::SplitSignature, quorate::Quorum::new(1)?);
//! # let made = quorate::setup::local(1, 0, &[votes], &backend)?;
//! # let (first, identity, sealed) = (made.committee, made.members[0].identity.clone(), &made.members[0].sealed);
//! let mut operator = Operator::new(root.path(), identity, backend, Consent::default());
//! NewDirectory::new(operator.directory(first.epoch()))?.write_member(&first, sealed)?;
//!
//! // Every node makes the same roster, after the same block. This one only refreshes the shares.
//! let mut epochs = Epochs::new("my chain", first.clone(), 0).voting_with(&["votes"]);
//! epochs.open(&Roster::new(epochs.draft(SystemTime::now().try_into()?, Policy::Software, 10, 100))?)?;
//! for height in 1..10 {
//!     let mut block = Vec::new();
//!     operator.poll(&epochs, height - 1, SystemTime::now(), |action| {
//!         if let Action::Post(entry) = action {
//!             block.push(entry);
//!         }
//!     })?;
//!     epochs.finalize(height, &block)?;
//! }
//! assert_eq!(epochs.committee().previous(), Some(first.fingerprint()));
//! assert!(operator.member(epochs.committee())?.is_some() && operator.member(&first)?.is_none());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod action;
mod chain;
mod handover;
mod home;
mod operator;

pub use action::Action;
pub use chain::{Epochs, OpenError, Period};
pub use operator::Operator;
