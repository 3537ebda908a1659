//! The public side of loose keys: ECDSA keys that a running committee makes on demand.
//!
//! A key's holders have Shamir shares at the points 1, 2, 3 and so on, by rising id, since `cggmp24` generates those.

mod deal;
mod record;
mod terms;

pub use deal::Deal;
pub use record::{Point, Record};
pub use terms::{KEY_NAME, Terms, offer_subject};
