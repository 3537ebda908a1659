//! The `quorate` command, run as operators and their scripts run it.
#![allow(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod directories;
mod doctor;
mod evidence;
// The mock peer borrows the command's TLS, which names this.
#[cfg(feature = "serve")]
#[allow(dead_code)]
#[path = "../../src/failure.rs"]
mod failure;
mod files;
mod golden;
mod handover;
mod harness;
mod identity;
mod inspect;
mod local;
mod manual;
mod network;
mod outputs;
mod retire;
mod roster;
mod schemes;
#[cfg(feature = "serve")]
mod serve;
mod signing;
mod stalls;
mod succession;
mod weights;
