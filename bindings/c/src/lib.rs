//! Quorate's C interface. `README.md` is its manual, and `include/quorate.h` is generated from this crate.
//!
//! Each argument has a Rust type whose validity is the promise that the header asks of its caller: a
//! pointer that may be null is an `Option`, and a pointer with a length is a type of [`arguments`]. So the
//! functions are safe Rust, and only that module reads through a raw pointer.
#![allow(unsafe_code, reason = "exporting a symbol is unsafe")]

#[cfg(panic = "abort")]
compile_error!("the C interface turns panics into errors, which needs `panic = \"unwind\"`");

pub mod arguments;
pub mod backend;
pub mod collector;
pub mod committee;
pub mod error;
pub mod identity;
pub mod key;
pub mod ledger;
pub mod member;
pub mod public_key;
pub mod result;
pub mod roster;
pub mod run;
pub mod stakes;

// The header promises that any number of threads may share a handle.
const _: () = {
    const fn shared<T: Send + Sync>() {}
    shared::<(backend::QuorateBackend, collector::QuorateCollector, committee::QuorateCommittee)>();
    shared::<(identity::QuorateIdentity, key::QuorateKey, ledger::QuorateLedger, member::QuorateMember)>();
    shared::<(public_key::QuoratePublicKey, roster::QuorateRoster, run::QuorateRun)>();
};
