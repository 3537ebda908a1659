//! Quorate.
#![cfg_attr(not(feature = "sgx"), forbid(unsafe_code))]

mod attestation;
mod backend;
pub mod setup;
pub mod storage;

pub use backend::*;
pub use quorate_common::*;
