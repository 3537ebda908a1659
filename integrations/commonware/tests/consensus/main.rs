//! The adapter under the engine: first its contract, call by call, then whole networks.
#![allow(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod cluster;
mod configuration;
mod contract;
mod handover;
mod keys;
mod left_out;
mod networks;
mod outages;
#[path = "../../simulation/mod.rs"]
mod simulation;
