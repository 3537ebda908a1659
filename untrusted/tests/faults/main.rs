//! What broken enclaves, hostile hosts and hostile clients can try, and what must come of it.
//!
//! Each test runs over every scheme and setting that its fault could touch, on single inputs and on
//! batches. When one fails, the last line of its output names the case.
#![allow(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod approvals;
mod cancelling;
mod ciphertexts;
mod committees;
mod encodings;
mod evidence;
mod failing_enclave;
mod forensics;
mod limits;
mod properties;
mod quorums;
mod rig;
mod sealed;
mod split_coin;
mod terms;
mod weights;
mod work;
mod zero_share;
