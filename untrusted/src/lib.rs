//! Quorate.
#![cfg_attr(not(feature = "sgx"), forbid(unsafe_code))]

mod attestation;
mod backend;
mod member;
pub mod setup;
pub mod storage;
#[cfg(feature = "testing")]
pub mod testing;

pub use backend::*;
pub use member::Member;
pub use quorate_common::*;
