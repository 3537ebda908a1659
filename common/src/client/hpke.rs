//! The sender's side of HPKE: the single-shot `Seal` of RFC 9180 (section 6.1), by the `hpke` crate.

use alloc::vec::Vec;

use hpke::aead::ChaCha20Poly1305;
use hpke::kdf::HkdfSha256;
use hpke::kem::X25519HkdfSha256;
use hpke::{Deserializable, OpModeS, Serializable};

use crate::math::transcript::Transcript;
use crate::schemes::hpke::{FORMAT, INFO, Key};
use crate::{Error, Result};

impl Key {
    /// Encrypts. The seed must be secret and never used again.
    pub(crate) fn encrypt(&self, seed: &[u8; 32], label: &[u8], plaintext: &[u8]) -> Result<Vec<u8>> {
        let mut random = Transcript::new("hpke ephemeral").bytes(seed).stream();
        let seal = hpke::single_shot_seal_with_rng::<ChaCha20Poly1305, HkdfSha256, X25519HkdfSha256>;
        let sealed = Deserializable::from_bytes(self.as_bytes())
            .and_then(|key| seal(&OpModeS::Base, &key, INFO, plaintext, label, &mut random));
        let (enc, body) = sealed.map_err(|_| Error::invalid("public key", "HPKE cannot encrypt to it"))?;
        let mut out = FORMAT.writer(8 + label.len() + 32 + body.len());
        out.bytes(label).raw(&enc.to_bytes()).bytes(&body);
        Ok(out.finish())
    }
}

#[cfg(test)]
mod tests {
    use hpke::Kem;

    use super::*;
    use crate::Scheme;
    use crate::schemes::Public;
    use crate::schemes::hpke::SecretKey;
    use crate::schemes::input::Item;

    #[test]
    fn the_enclaves_side_derives_the_keys_and_opens_the_messages_of_the_hpke_crate() {
        for byte in 0..8 {
            let key = SecretKey::from_seed(&[byte; 32]);
            assert_eq!(key.public(), X25519HkdfSha256::derive_keypair(&[byte; 32]).1.to_bytes().as_slice());
            let Ok(Public::Hpke(public)) = Public::parse(Scheme::CommonEncryption, false, &key.public())
            else {
                panic!("the public key does not parse")
            };
            let data = public.encrypt(&[byte; 32], b"label", b"text").unwrap();
            assert_eq!(key.open_each(&[Item { label: b"label", data: &data }]), [Ok(b"text".into())]);
        }
    }
}
