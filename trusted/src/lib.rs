//! The part of Quorate that touches a member's secrets.
//!
//! All of it lies behind one function, [`Enclave::call`]: bytes in, bytes out. It trusts nothing
//! that its host says, and asks its [`Platform`] for randomness, sealing and evidence. Applications
//! use it through the `quorate` crate; the Rust API of this one can change with any release.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;
#[cfg(feature = "threads")]
extern crate std;

mod enclave;
mod keys;
#[cfg(feature = "loose")]
mod loose;
mod mac;
mod member;
mod platform;
mod setup;
#[cfg(feature = "signing")]
mod signing;
mod state;
#[cfg(feature = "testing")]
pub mod testing;

pub use enclave::Enclave;
pub use platform::Platform;
