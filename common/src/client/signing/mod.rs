//! Signatures that take several rounds: Ed25519 and BIP-340 by FROST, and ECDSA, under keys that nobody holds whole.
//!
//! A [`Job`] says what is to be signed. Each member whose rules allow that [approves](Job::approve) it, and gets a
//! [`Signer`]. Any member may [coordinate](Job::coordinate), and nobody has to trust it. Neither side does I/O: feed
//! it what arrives, and carry out each [`Action`] that it gives. Messages must come over authenticated links, and
//! may be lost, repeated or late.
//!
//! ```
#![doc = members_with!("wallet", "SplitSignatureEd25519")]
//! use std::collections::{BTreeMap, VecDeque};
//! use quorate::Sign;
//! use quorate::signing::{Action, Outcome};
//!
//! // Members 1 and 2 approve, and member 1 also coordinates.
//! let job = |i: usize| members[i].key::<Sign>("wallet")?.job(b"pay 10 to account 4");
//! let mut signers = BTreeMap::from([(members[0].id(), job(0)?.approve()?), (members[1].id(), job(1)?.approve()?)]);
//! let mut coordinator = job(0)?.coordinate();
//!
//! let signature = loop {
//!     match coordinator.poll() {
//!         Some(Action::Send { to, bytes }) => {
//!             let Some(signer) = signers.get_mut(&to) else { continue };
//!             signer.receive(members[0].id(), &bytes)?;
//!             while let Some(Action::Send { bytes, .. }) = signer.poll() {
//!                 coordinator.receive(to, &bytes)?;
//!             }
//!         }
//!         Some(Action::Done(Outcome::Signed(signature))) => break signature,
//!         other => panic!("two are a quorum, but the coordinator gives {other:?}"),
//!     }
//! };
//! job(2)?.public().verify(b"pay 10 to account 4", signature.as_bytes())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! **Treat a message as signed once it is approved.** A faulty member may get the signature and keep it.

mod action;
mod coordinator;
mod job;
mod message;
mod relay;
#[cfg(feature = "frost")]
mod roast;
mod signer;
mod strategy;

pub use action::{Action, Outcome};
pub use coordinator::Coordinator;
pub use job::Job;
pub use message::{JobId, Route};
pub use signer::Signer;

pub use crate::schemes::derive::KeyPath;
