//! The `quorate` command, run as operators and their scripts run it.
#![allow(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod directories;
mod doctor;
mod evidence;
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
mod signing;
mod stalls;
mod succession;
mod weights;
