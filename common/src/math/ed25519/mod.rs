//! Ed25519 under one rule, the cofactored one of ZIP 215: `8·(R + k·A - s·B) = 0`, `s` canonical.
//!
//! Only with the factor 8 do a batch and a single check always agree.

mod key;
mod ring;

pub use key::{SigningKey, VerifyingKey};
pub use ring::{KeyRing, Signed};
