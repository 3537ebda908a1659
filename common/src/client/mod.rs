//! What hosts and clients do with public values: start requests, collect shares, judge evidence.
//!
//! None of it is in the SGX image.

/// The hidden opening of an example: `members` are three, and any two can use the key `$name`.
macro_rules! members_with {
    ($name:literal, $scheme:literal) => {
        concat!(
            "# use quorate::{Backend, KeySpec, Quorum, Scheme};\n",
            concat!("# let spec = KeySpec::new(\"", $name, "\", Scheme::", $scheme, ", Quorum::new(2)?);\n"),
            "# let made = quorate::setup::local(3, 1, &[spec], &Backend::software())?;\n",
            "# let members = made.open(&Backend::software())?;",
        )
    };
}

mod collector;
mod combine;
mod committee;
mod correction;
mod decoded_key;
mod enclave;
mod evidence;
mod export;
#[cfg(feature = "frost")]
mod frost_share;
mod hpke;
#[cfg(feature = "json")]
mod json;
mod key;
mod key_state;
mod label;
#[cfg(feature = "loose")]
pub mod loose;
mod operation;
mod output;
mod public_key;
#[cfg(feature = "std")]
pub mod random;
mod request;
mod request_state;
#[cfg(feature = "signing")]
pub mod signing;
#[cfg(feature = "signing")]
mod stock;
mod succession;
pub mod text;

pub use collector::{BadShare, Collector, Done, Progress};
pub use committee::Committee;
pub use enclave::{EnclaveHandle, parse};
pub use evidence::Evidence;
pub use key::Key;
pub use key_state::Memory;
pub use operation::{Batch, Ciphertext, Coin, Decrypt, Operation, Sign, Toss, Work};
pub use output::{CoinValue, Decryption, Signature};
pub use public_key::PublicKey;
pub use request::{Authentic, Request, Verified};
pub use succession::Succession;
