//! The sender's side of HPKE, by the `hpke` crate.

use alloc::vec::Vec;

use hpke::aead::ChaCha20Poly1305;
use hpke::kdf::HkdfSha256;
use hpke::kem::X25519HkdfSha256;
use hpke::{Deserializable, OpModeS, Serializable};

use super::{FORMAT, INFO, Key};
use crate::math::transcript::Transcript;
use crate::{Error, Result};

impl Key {
    /// Encrypts. The seed must be secret and never used again.
    pub(crate) fn encrypt(&self, seed: &[u8; 32], label: &[u8], plaintext: &[u8]) -> Result<Vec<u8>> {
        let mut random = Transcript::new("hpke ephemeral").bytes(seed).stream();
        let seal = hpke::single_shot_seal_with_rng::<ChaCha20Poly1305, HkdfSha256, X25519HkdfSha256>;
        let sealed = Deserializable::from_bytes(&self.0)
            .and_then(|key| seal(&OpModeS::Base, &key, INFO, plaintext, label, &mut random));
        let (enc, body) = sealed.map_err(|_| Error::invalid("public key", "HPKE cannot encrypt to it"))?;
        let mut out = FORMAT.writer(8 + label.len() + 32 + body.len());
        out.bytes(label).raw(&enc.to_bytes()).bytes(&body);
        Ok(out.finish())
    }
}
