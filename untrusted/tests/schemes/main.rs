//! One suite over every scheme and setting, with keys from a real set-up.
//!
//! With the `sgx` feature and `QUORATE_ENCLAVE` naming a signed image, it runs in that enclave.
#![allow(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod drand;
mod fixture;
mod results;
mod steps;
