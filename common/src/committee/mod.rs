//! Who counts: a committee's members and public keys in one epoch, and their shares.

mod body;
pub mod quorum;
pub mod share;
mod signed;
pub(crate) mod terms;

pub use body::{Body, KeyRecord, Seat, most_absent};
pub use signed::{Endorsements, SignedCommittee, signers};
pub use terms::{Ppid, TcbStatus, Terms};
