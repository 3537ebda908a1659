//! How hosts agree over a synchronous network: signed rounds, with Dolev-Strong broadcast on top.

pub(super) mod broadcast;
pub(super) mod bundle;
mod exchange;
mod script;
mod session;

pub use session::{Output, Session};
