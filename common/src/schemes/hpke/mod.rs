//! Encryption to a common key: HPKE (RFC 9180) in base mode, one message for each context.
//!
//! The suite is DHKEM(X25519, HKDF-SHA256), HKDF-SHA256 and ChaCha20-Poly1305. The label is the
//! associated data. It is the base scheme of SplitTEE's section 3.2: the enclave decrypts once a quorum
//! has approved the ciphertext. Enclaves never encrypt, so that side is in `client/hpke.rs`.

mod secret;

pub use secret::SecretKey;

use crate::base::wire::Format;
use crate::math::x25519::has_low_order;
use crate::schemes::input::Item;
use crate::{Flaw, Result, limits};

/// How these ciphertexts begin.
pub const FORMAT: Format = Format { what: "ciphertext", magic: *b"QRch", version: 1 };

/// HPKE's `info`.
pub const INFO: &[u8] = b"quorate/1/common-encryption";

/// The public check. Gives the encapsulated key and the sealed body.
pub fn check(item: Item<'_>) -> Result<(&[u8; 32], &[u8]), Flaw> {
    let read = || {
        let mut reader = FORMAT.reader(item.data)?;
        let fields = (reader.bytes(limits::LABEL)?, reader.array()?, reader.bytes(limits::SEALED_BODY)?);
        reader.finish()?;
        Ok(fields)
    };
    match read().map_err(Flaw::unreadable)? {
        (label, _, _) if label != item.label => Err(Flaw::Label),
        (_, enc, _) if has_low_order(enc) => Err(Flaw::Encoding),
        (_, enc, body) => Ok((enc, body)),
    }
}

/// A public key.
#[derive(Clone)]
pub struct Key([u8; 32]);

impl Key {
    pub(crate) fn parse(bytes: &[u8]) -> Option<Self> {
        bytes.try_into().ok().filter(|point| !has_low_order(point)).map(Self)
    }

    /// The X25519 point.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}
