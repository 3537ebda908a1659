//! MAC approvals: HMAC-SHA-256 over an input's digest, under a key that only the enclaves know.
//!
//! An approval must be bound to its whole header. The digest is the message, and the MAC key is derived
//! from the rest: the member, the key's position, and the fingerprint, which covers the epoch and the scheme.

use alloc::boxed::Box;

use ctutils::CtEq;
use hmac::KeyInit;
use hmac::block_api::HmacCore;
use hmac::digest::block_api::{Buffer, FixedOutputCore};
use quorate_common::internal::committee::SignedCommittee;
use quorate_common::internal::math::transcript::Transcript;
use sha2::Sha256;

/// The length of an approval.
const TAG_LEN: usize = 32;

type Key = HmacCore<Sha256>;

/// One key's MAC key for each seat.
pub struct MacKeys(Box<[Key]>);

impl MacKeys {
    /// Derives them from the epoch's root, for the key at position `key`.
    pub fn new(root: &[u8; 32], committee: &SignedCommittee, key: u8) -> Self {
        let start = Transcript::new("mac key")
            .bytes(root)
            .bytes(committee.fingerprint().as_bytes())
            .number(key.into());
        let block = |member: u16| zeroize::Zeroizing::new(start.clone().number(member.into()).wide());
        Self(committee.body().members.iter().map(|seat| Key::new((&*block(seat.id.get())).into())).collect())
    }

    /// The approval of the seat at `position`. HMAC's block interface spares a copy of its buffer.
    pub fn tag(&self, position: usize, digest: &[u8; 32]) -> Option<[u8; TAG_LEN]> {
        let mut tag = Default::default();
        self.0.get(position)?.clone().finalize_fixed_core(&mut Buffer::<Key>::new(digest), &mut tag);
        Some(tag.into())
    }

    /// Whether `tag` is that approval. It takes constant time.
    pub fn holds(&self, position: usize, digest: &[u8; 32], tag: &[u8]) -> bool {
        let (Some(expected), Ok(tag)) = (self.tag(position, digest), <&[u8; TAG_LEN]>::try_from(tag)) else {
            return false;
        };
        expected.ct_eq(tag).to_bool()
    }
}
