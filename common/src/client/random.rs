//! The operating system's randomness.

use alloc::format;

use zeroize::Zeroizing;

use crate::{Error, Result};

/// Secret, uniform bytes.
pub fn fresh_seed() -> Result<Zeroizing<[u8; 32]>> {
    let mut seed = Zeroizing::new([0; 32]);
    getrandom::fill(seed.as_mut())
        .map_err(|error| Error::Backend(format!("the system gave no randomness: {error}")))?;
    Ok(seed)
}
