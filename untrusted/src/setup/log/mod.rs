//! Set-up and handover over a chain's log, for a chain that changes its own committee.
//!
//! The steps are those of a [`Session`](super::Session), with the chain's final blocks in place of a
//! broadcast. There are no rounds and no deadlines by the clock: a roster's [`Log`](super::Log) counts blocks.
//!
//! | Who | Keeps | Which |
//! |---|---|---|
//! | the chain, at every node | a [`Ledger`] | admits entries, counts endorsements, and says when to switch |
//! | each operator, old or new | a [`Run`] | reads the same blocks, and says what to post, send and save |
//!
//! The chain must have one run open at a time, and open none from a committee that has a successor.
//!
//! Here a vector stands for the chain, and all three operators are in one process:
//!
//! ```
//! use std::time::{Duration, SystemTime};
//! use quorate::setup::log::{Ledger, Output, Run, Status};
//! use quorate::setup::{Draft, Identity, Log, Policy, Roster, RosterMember};
//! use quorate::{Backend, KeySpec, Member, MemberId, Quorum, Scheme};
//!
//! let identities = [1, 2, 3].map(|seed| Identity::from_seed(&[seed; 32])); // real seeds are random
//! let mut draft = Draft::new("testnet", 1, SystemTime::now().try_into()?, Duration::ZERO, Policy::Software);
//! draft.log = Some(Log::new("chain 7", 10, 1000));
//! for (id, identity) in (1..).zip(&identities) {
//!     draft.members.push(RosterMember::new(MemberId::new(id)?, identity.public_key()));
//! }
//! draft.keys.push(KeySpec::new("mempool", Scheme::StandardEncryption, Quorum::new(2)?));
//! let roster = Roster::new(draft)?;
//!
//! let (backend, mut ledger, mut members) = (Backend::software(), Ledger::new(&roster, None)?, Vec::new());
//! let mut runs = identities.each_ref().map(|identity| Run::setup(&roster, identity, &backend, &[]).unwrap());
//! for height in 1..10 {
//!     let mut block = Vec::new();
//!     for i in 0..runs.len() {
//!         while let Some(output) = runs[i].poll(SystemTime::now())? {
//!             match output {
//!                 Output::Save { .. } => runs[i].saved(), // a real driver syncs it first: see `storage::RunFile`
//!                 Output::Post(entry) => block.push(entry),
//!                 Output::Send { to, bytes, .. } => runs[usize::from(to.get()) - 1].receive(&bytes),
//!                 Output::Done { outcome, keys: Some(keys), .. } => {
//!                     members.push(Member::from_sealed(outcome.committee, &keys, &backend)?);
//!                 }
//!                 _ => {}
//!             }
//!         }
//!     }
//!     ledger.finalize(height, &block)?;
//!     runs.iter_mut().try_for_each(|run| run.finalize(height, &block))?;
//! }
//! assert_eq!(ledger.status(), Status::Succeeded(members[2].committee()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(super) mod entry;
mod file;
mod ledger;
mod mail;
mod output;
mod phases;
mod run;

pub use ledger::{EntryError, Ledger, Status};
pub use output::Output;
pub use run::Run;
