//! The public side of [Quorate](https://docs.rs/quorate): all that needs no secret and no `std`.
//!
//! Members of a committee use the `quorate` crate, which re-exports this one. Depend on this crate
//! alone in a client that encrypts with a [`PublicKey`], verifies signatures and coins, combines
//! standard and split shares under a [`Committee`], or checks [`Evidence`].
//!
//! ```
//! use quorate_common::{Ciphertext, Decrypt, Flaw, PublicKey, Scheme};
//!
//! // As `quorate pubkey` prints it.
//! let raw = hex::decode("6a493210f7499cd17fecb510ae0cea23a110e8d5b901f8acadd3095c73a3b919").unwrap();
//! let key = PublicKey::<Decrypt>::from_raw(Scheme::SplitEncryption, &raw)?;
//!
//! let ciphertext = key.encrypt(b"chain 7", b"pay 10 to account 4")?;
//! assert_eq!(key.check(Ciphertext::new(b"chain 7", &ciphertext)), Ok(()));
//! assert_eq!(key.check(Ciphertext::new(b"chain 8", &ciphertext)), Err(Flaw::Label));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![no_std]
// The SGX image is built with `--cfg quorate_enclave`, which leaves out all that only hosts and clients use.
#![cfg_attr(quorate_enclave, allow(dead_code))]

extern crate alloc;
#[cfg(any(test, feature = "std"))]
extern crate std;

// The layers, from the bottom up. Each imports only from those before it.
mod base;

mod math;

mod schemes;

mod committee;

pub mod setup;

#[cfg(feature = "signing")]
mod ticket;

#[cfg(feature = "loose")]
mod loose;

mod calls;

#[cfg(not(quorate_enclave))]
mod client;

pub use base::error::{Error, Flaw, Refusal, RefusalKind, Rejection, Result};
pub use base::ids::{Epoch, Fingerprint, MemberId, Quorum};
pub use base::limits;
pub use base::names::{Approvals, EnclaveKind, Forensics, Protocol, Purpose, Scheme, Variant};
#[cfg(not(quorate_enclave))]
pub use client::{
    Authentic, BadShare, Batch, Ciphertext, Coin, CoinValue, Collector, Committee, Decrypt, Decryption, Done,
    Evidence, Key, Operation, Progress, PublicKey, Request, Sign, Signature, Succession, Toss, Verified,
    Work,
};
pub use committee::share::{RequestId, Share};
pub use schemes::spec::KeySpec;

#[cfg(all(feature = "signing", not(quorate_enclave)))]
pub use client::signing;

/// The layers, for Quorate's own crates. This is no part of the public API, and changes without notice.
#[doc(hidden)]
pub mod internal {
    pub mod base {
        pub use crate::base::*;
    }
    pub mod math {
        pub use crate::math::*;
    }
    pub mod schemes {
        pub use crate::schemes::*;
    }
    pub mod committee {
        pub use crate::committee::*;
    }
    pub mod setup {
        pub use crate::setup::{complaint::*, deal::*, plan::*, proofs::*, release::*, secret::*, table::*};
    }
    #[cfg(feature = "signing")]
    pub mod ticket {
        pub use crate::ticket::*;
    }
    #[cfg(feature = "loose")]
    pub mod loose {
        pub use crate::loose::*;
    }
    pub mod calls {
        pub use crate::calls::*;
    }
    #[cfg(not(quorate_enclave))]
    pub mod client {
        pub use crate::client::*;
    }
}
