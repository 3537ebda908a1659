//! The `quorate` command, run as operators and their scripts run it.
#![allow(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod evidence;
mod files;
mod golden;
mod handover;
mod harness;
mod manual;
mod network;
mod roster;
mod schemes;
