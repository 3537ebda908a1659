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

mod call;
mod committee;
mod dleq;
mod ed25519;
mod error;
mod group;
#[cfg(not(quorate_enclave))]
mod host;
mod ids;
mod input;
mod lagrange;
pub mod limits;
mod outcome;
mod parallel;
mod scheme;
mod schemes;
pub mod setup;
mod share;
mod sift;
mod transcript;
mod wire;

pub use committee::Committee;
pub use error::{Error, Flaw, Refusal, RefusalKind, Rejection, Result};
pub use ids::{Epoch, Fingerprint, MemberId, Quorum};
pub use scheme::{Approvals, EnclaveKind, Forensics, KeySpec, Purpose, Scheme, Variant};
pub use share::{RequestId, Share};

#[cfg(not(quorate_enclave))]
pub use host::{
    Authentic, BadShare, Batch, Ciphertext, Coin, CoinValue, Collector, Decrypt, Decryption, Done, Evidence,
    Key, Operation, Progress, PublicKey, Request, Sign, Signature, Toss, Verified, Work,
};

/// What Quorate's own crates share. It is no part of the public API, and changes without notice.
#[doc(hidden)]
pub mod internal {
    macro_rules! expose {
        ($($module:ident),+) => {$(
            pub mod $module {
                pub use crate::$module::*;
            }
        )+};
    }
    expose!(call, committee, dleq, ed25519, group, input, lagrange, parallel);
    expose!(scheme, schemes, share, sift, transcript, wire);
    #[cfg(not(quorate_enclave))]
    pub use crate::host::{Exclusions, link};
}
