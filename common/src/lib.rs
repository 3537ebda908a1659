//! The public side of Quorate.
#![no_std]

extern crate alloc;
#[cfg(any(test, feature = "std"))]
extern crate std;

mod call;
mod committee;
mod ed25519;
mod error;
mod group;
mod ids;
mod lagrange;
pub mod limits;
mod scheme;
pub mod setup;
mod transcript;
mod wire;

pub use committee::Committee;
pub use error::{Error, Flaw, Refusal, RefusalKind, Rejection, Result};
pub use ids::{Epoch, Fingerprint, MemberId, Quorum};
pub use scheme::{Approvals, EnclaveKind, Forensics, KeySpec, Purpose, Scheme, Variant};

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
    expose!(call, committee, ed25519, group, lagrange, scheme, transcript, wire);
}
