//! A member's keys, as its enclave hands them out for storing.

use std::fmt;
use std::ops::Deref;

use quorate_common::{EnclaveKind, Result};
use zeroize::Zeroizing;

use crate::Passphrase;

/// A member's sealed keys: bytes to store, and to give to [`Member::from_sealed`](crate::Member::from_sealed).
///
/// Without a [`Passphrase`] the software back end does not encrypt them, so they are wiped when dropped,
/// and `Debug` does not show them.
#[derive(Clone)]
pub struct Sealed(Zeroizing<Vec<u8>>);

impl Sealed {
    /// The kind of enclave that they name as their author, which alone can open them.
    pub fn enclave_kind(&self) -> Result<EnclaveKind> {
        Ok(quorate_edl::envelope::read(self)?.0)
    }

    /// Whether they are the software back end's, encrypted under a [`Passphrase`].
    pub fn is_encrypted(&self) -> bool {
        quorate_edl::envelope::open(EnclaveKind::Software, self).is_ok_and(Passphrase::is_encrypted)
    }
}

impl From<Vec<u8>> for Sealed {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes.into())
    }
}

impl Deref for Sealed {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for Sealed {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl fmt::Debug for Sealed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Sealed({} bytes)", self.len())
    }
}
