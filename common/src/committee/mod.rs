//! Who counts: a committee's members and public keys in one epoch, and their shares.

mod body;
pub mod share;
pub(crate) mod signed;

pub use body::{Body, KeyRecord, Seat};
pub use signed::{Endorsements, SignedCommittee};
