//! A member's random contribution to the common keys, of which its deal publishes only a hash.

use alloc::boxed::Box;

use quorate_common::internal::setup::DealContext;
use zeroize::Zeroizing;

use crate::state::Secret;

/// A contribution, as far as this enclave knows it.
#[derive(Clone)]
pub struct Contribution {
    pub hash: [u8; 32],
    /// Boxed, so that the maps that move it about leave no copy behind.
    pub value: Option<Box<Secret>>,
}

impl Contribution {
    /// Keeps `value` if it is the one that this deal committed to. Both hashes are public.
    pub fn offer(&mut self, deal: DealContext<'_>, value: &[u8; 32]) {
        if self.value.is_none() && deal.contribution_hash(value) == self.hash {
            self.value = Some(Zeroizing::new(*value).into());
        }
    }
}
