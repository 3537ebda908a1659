//! The service, as four processes on loopback.

mod api;
#[cfg(feature = "cggmp")]
mod cggmp;
mod cluster;
mod faults;
mod http;
mod liar;
mod lies;
mod limits;
#[cfg(feature = "loose")]
mod loose;
mod schemes;
mod start;
