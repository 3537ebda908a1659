//! The receiver's side of HPKE.
//!
//! The `hpke` crate, which encrypts, would derive the public key again for each message and use the
//! Montgomery ladder. Decrypting here does neither.

use alloc::vec::Vec;

use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{ChaCha20Poly1305, KeyInit};
use hkdf::{Hkdf, HkdfExtract};
use sha2::Sha256;
use zeroize::Zeroizing;

use super::{INFO, check};
use crate::Flaw;
use crate::math::x25519;
use crate::schemes::input::Item;

/// A `suite_id`, which labels every use of HKDF (RFC 9180, section 4).
struct Suite(&'static [u8]);

const KEM: Suite = Suite(b"KEM\x00\x20");
const HPKE: Suite = Suite(b"HPKE\x00\x20\x00\x01\x00\x03");

impl Suite {
    /// `LabeledExtract`: the key, and the same ready to expand.
    fn extract(&self, salt: &[u8], label: &[u8], ikm: &[u8]) -> (Zeroizing<[u8; 32]>, Hkdf<Sha256>) {
        let mut extract = HkdfExtract::<Sha256>::new(Some(salt));
        [b"HPKE-v1", self.0, label, ikm].into_iter().for_each(|part| extract.input_ikm(part));
        let (key, expander) = extract.finalize();
        (Zeroizing::new(key.into()), expander)
    }

    /// `LabeledExpand`, with `info` in two parts.
    fn expand<const N: usize>(
        &self,
        key: &Hkdf<Sha256>,
        label: &[u8],
        info: [&[u8]; 2],
    ) -> Zeroizing<[u8; N]> {
        // HKDF fails only for a length far above this.
        const { assert!(N <= 32) };
        let mut out = Zeroizing::new([0; N]);
        let _ =
            key.expand_multi_info(&[&[0, N as u8], b"HPKE-v1", self.0, label, info[0], info[1]], &mut *out);
        out
    }
}

/// The private key, which only enclaves hold. It is wiped when dropped.
pub struct SecretKey {
    secret: Zeroizing<[u8; 32]>,
    public: [u8; 32],
    /// `key_schedule_context`, which is the same for every message.
    context: Vec<u8>,
}

impl SecretKey {
    /// `DeriveKeyPair` (section 7.1.3).
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        let secret = KEM.expand(&KEM.extract(b"", b"dkp_prk", seed).1, b"sk", [b"", b""]);
        let (psk_id, info) =
            (HPKE.extract(b"", b"psk_id_hash", b"").0, HPKE.extract(b"", b"info_hash", INFO).0);
        let context = [&[0], &psk_id[..], &info[..]].concat();
        Self { public: x25519::public_key(&secret), secret, context }
    }

    /// The public key's encoding.
    pub fn public(&self) -> Vec<u8> {
        self.public.into()
    }

    /// Decrypts each item.
    pub fn open_each(&self, items: &[Item<'_>]) -> Vec<Result<Vec<u8>, Flaw>> {
        // This refuses the points of low order, which alone would give a shared point of zero.
        let checked: Vec<_> = items.iter().map(|&item| check(item)).collect();
        let points = x25519::shared_each(
            &self.secret,
            &checked.iter().flatten().map(|(enc, _)| **enc).collect::<Vec<_>>(),
        );
        let mut points = points.iter();
        let open = |(item, checked): (&Item<'_>, Result<_, Flaw>)| {
            let (enc, body) = checked?;
            self.open(enc, points.next().ok_or(Flaw::Encoding)?, Payload { msg: body, aad: item.label })
        };
        items.iter().zip(checked).map(open).collect()
    }

    /// `Decap` (section 4.1) from its shared point on, `KeySchedule` (5.1), and `Open` of the first message (5.2).
    fn open(&self, enc: &[u8; 32], point: &[u8; 32], sealed: Payload<'_, '_>) -> Result<Vec<u8>, Flaw> {
        let (_, point) = KEM.extract(b"", b"eae_prk", point);
        let shared = KEM.expand::<32>(&point, b"shared_secret", [enc, &self.public]);
        let (_, secret) = HPKE.extract(&*shared, b"secret", b"");
        let key = HPKE.expand::<32>(&secret, b"key", [&self.context, b""]);
        let nonce = HPKE.expand::<12>(&secret, b"base_nonce", [&self.context, b""]);
        ChaCha20Poly1305::new((&*key).into()).decrypt((&*nonce).into(), sealed).map_err(|_| Flaw::Body)
    }
}
