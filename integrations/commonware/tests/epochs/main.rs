//! A chain's epochs and its operators, with real files, on blocks that the test makes itself.
#![allow(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod crashes;
mod operators;
mod rules;
mod world;
