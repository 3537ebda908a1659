//! The sizes that Quorate accepts. Anything larger is refused, by name, before it is allocated.

use crate::{Error, Result};

/// The most members in a committee, and the most that they may weigh together.
pub const MEMBERS: usize = 1024;
/// The most keys in a committee.
pub const KEYS: usize = 64;
/// The most bytes in a message, a plaintext or a batch, and in the results of a batch.
pub const INPUT: usize = 16 << 20;
/// The most bytes in a ciphertext or a batch of them: [`INPUT`], and room for a label and a proof.
pub const CIPHERTEXT: usize = INPUT + (4 << 10);
/// The most items in a batch. Under a standard or split key, it is divided by the committee's greatest
/// weight, and halved for signatures in G2.
pub const BATCH: usize = 65_536;
/// The most bytes in a label.
pub const LABEL: usize = 1024;
/// The most bytes in the name of a key or of a committee.
pub const NAME: usize = 64;
/// The most children on the path to a derived key.
pub const PATH: usize = 32;
/// The most bytes in any encoded committee, share or evidence.
pub const FILE: usize = 24 << 20;

/// The longest plaintext with its Poly1305 tag, so that whatever passes the public check fits a request.
pub(crate) const SEALED_BODY: usize = INPUT + 16;

#[doc(hidden)]
pub fn check(what: &'static str, size: usize, limit: usize) -> Result<()> {
    if size > limit {
        return Err(Error::Limit { what, size, limit });
    }
    Ok(())
}
