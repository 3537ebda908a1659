//! MAC approvals: HMAC-SHA-256 over an input's digest, under a key that only the enclaves know.
//!
//! That key depends on the rest of the share's header: the fingerprint covers the epoch and the scheme.

use alloc::boxed::Box;
use alloc::vec::Vec;

use hmac::{Hmac, KeyInit, Mac};
use quorate_common::Committee;
use quorate_common::internal::transcript::Transcript;
use sha2::Sha256;

/// The length of an approval.
pub const TAG_LEN: usize = 32;

/// One key's MAC key for each seat.
pub struct MacKeys(Box<[Hmac<Sha256>]>);

impl MacKeys {
    /// Derives them from the epoch's root, for the key at position `key`.
    pub fn new(root: &[u8; 32], committee: &Committee, key: u8) -> Self {
        let start = Transcript::new("mac key")
            .bytes(root)
            .bytes(committee.fingerprint().as_bytes())
            .number(key.into());
        let block = |member: u16| zeroize::Zeroizing::new(start.clone().number(member.into()).wide());
        Self(committee.members().map(|member| Hmac::new((&*block(member.get())).into())).collect())
    }

    fn over(&self, position: usize, digest: &[u8; 32]) -> Option<Hmac<Sha256>> {
        Some(self.0.get(position)?.clone().chain_update(digest))
    }

    /// The approval of the seat at `position`.
    pub fn tag(&self, position: usize, digest: &[u8; 32]) -> Vec<u8> {
        self.over(position, digest).map(|mac| mac.finalize().as_bytes().to_vec()).unwrap_or_default()
    }

    /// Whether `tag` is that approval. It takes constant time.
    pub fn holds(&self, position: usize, digest: &[u8; 32], tag: &[u8]) -> bool {
        self.over(position, digest).is_some_and(|mac| mac.verify_slice(tag).is_ok())
    }
}
