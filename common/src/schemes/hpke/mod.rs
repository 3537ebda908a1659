//! Encryption to a common key: HPKE (RFC 9180) in base mode, one message for each context.
//!
//! The suite is DHKEM(X25519, HKDF-SHA256), HKDF-SHA256 and ChaCha20-Poly1305. The label is the
//! associated data.

mod secret;

use alloc::vec::Vec;

use curve25519_dalek::MontgomeryPoint;
use curve25519_dalek::constants::X25519_LOW_ORDER_POINTS;
use hpke::aead::ChaCha20Poly1305;
use hpke::kdf::HkdfSha256;
use hpke::kem::X25519HkdfSha256;
use hpke::{Deserializable, Kem, OpModeS, Serializable};

pub use secret::SecretKey;

use crate::input::Item;
use crate::transcript::Transcript;
use crate::wire::Format;
use crate::{Error, Flaw, Result, limits};

/// How these ciphertexts begin.
pub const FORMAT: Format = Format { what: "ciphertext", magic: *b"QRch", version: 1 };

const INFO: &[u8] = b"quorate/1/common-encryption";

/// Such a point gives the same shared secret with every key. Points compare as field elements, so
/// this catches their non-canonical encodings too.
fn has_low_order(point: &[u8; 32]) -> bool {
    X25519_LOW_ORDER_POINTS.contains(&MontgomeryPoint(*point))
}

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
pub struct Key(<X25519HkdfSha256 as Kem>::PublicKey);

impl Key {
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        (!has_low_order(bytes.try_into().ok()?)).then(|| Deserializable::from_bytes(bytes).ok().map(Self))?
    }

    /// Encrypts. The seed must be secret and never used again.
    pub(crate) fn encrypt(&self, seed: &[u8; 32], label: &[u8], plaintext: &[u8]) -> Result<Vec<u8>> {
        let mut random = Transcript::new("hpke ephemeral").bytes(seed).stream();
        let sealed = hpke::single_shot_seal_with_rng::<ChaCha20Poly1305, HkdfSha256, X25519HkdfSha256>(
            &OpModeS::Base,
            &self.0,
            INFO,
            plaintext,
            label,
            &mut random,
        );
        let (enc, body) = sealed.map_err(|_| Error::invalid("public key", "HPKE cannot encrypt to it"))?;
        let mut out = FORMAT.writer(8 + label.len() + 32 + body.len());
        out.bytes(label).raw(&enc.to_bytes()).bytes(&body);
        Ok(out.finish())
    }
}
