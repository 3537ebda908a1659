//! The schemes, one to a file, and the table that says how they differ.

pub mod bls;
pub mod bls_g2;
#[cfg(feature = "signing")]
pub mod derive;
#[cfg(feature = "signing")]
pub mod ecdsa;
#[cfg(feature = "frost")]
pub mod frost;
pub mod hpke;
pub mod input;
mod point;
pub mod prf;
mod public;
pub mod result;
pub mod spec;
pub mod suite;
pub mod table;
pub mod tdh2;
mod threshold;

pub use point::{Bases, Claim, Points, SharePoint};
pub use public::Public;
pub use threshold::{Base, Combined, Threshold, Trust};
