//! MAC approvals: HMAC-SHA-256 over a share's header, under a key that only the enclaves know.

use alloc::boxed::Box;
use alloc::vec::Vec;

use hmac::{Hmac, KeyInit, Mac};
use quorate_common::Committee;
use quorate_common::internal::share::Header;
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

    fn over(&self, position: usize, header: &Header) -> Option<Hmac<Sha256>> {
        Some(self.0.get(position)?.clone().chain_update(header.to_bytes()))
    }

    /// The approval of the seat at `position`.
    pub fn tag(&self, position: usize, header: &Header) -> Vec<u8> {
        self.over(position, header).map(|mac| mac.finalize().as_bytes().to_vec()).unwrap_or_default()
    }

    /// Whether `tag` is that approval. It takes constant time.
    pub fn holds(&self, position: usize, header: &Header, tag: &[u8]) -> bool {
        self.over(position, header).is_some_and(|mac| mac.verify_slice(tag).is_ok())
    }
}
