//! The vocabulary of every other layer: errors, ids, names, limits and the binary encoding.

pub mod codec;
pub mod error;
pub mod ids;
pub mod limits;
pub mod message;
pub mod names;
pub mod parallel;
pub mod sift;
pub mod wire;
