//! ECDSA with SHA-256, RFC 6979 nonces and a low `s`.

use alloc::vec::Vec;

use quorate_common::internal::math::transcript::Transcript;
use quorate_common::{KeySpec, Scheme};
use sha2::{Digest, Sha256};

/// A signing key. It is wiped when dropped.
pub struct Key {
    secret: Secret,
    digests: bool,
}

enum Secret {
    P256(p256::ecdsa::SigningKey),
    Secp256k1(k256::ecdsa::SigningKey),
}

/// The same code for either curve. A generic function would need a dozen bounds.
macro_rules! on_curve {
    ($secret:expr, |$key:ident| $body:expr) => {
        match $secret {
            Secret::P256($key) => $body,
            Secret::Secp256k1($key) => $body,
        }
    };
}

impl Key {
    /// The key of an ECDSA scheme, or a hybrid's ECDSA half.
    ///
    /// Signing the digest `SHA-256(m)` is signing `m`. So one seed gives unrelated keys for
    /// digests and for messages, and no change of settings makes an approval of one serve the other.
    pub fn new(spec: &KeySpec, seed: &[u8; 32]) -> Self {
        let start = Transcript::new("ecdsa key").bytes(spec.scheme.name().as_bytes());
        let mut stream = start.number(spec.digests.into()).bytes(seed).stream();
        // Rejection sampling (FIPS 186-5, A.2.2). A draw fails with a probability below 2^-32.
        loop {
            let draw = stream.array::<32>();
            let secret = match spec.scheme {
                Scheme::CommonSignatureP256 => p256::ecdsa::SigningKey::from_slice(&*draw).map(Secret::P256),
                _ => k256::ecdsa::SigningKey::from_slice(&*draw).map(Secret::Secp256k1),
            };
            if let Ok(secret) = secret {
                return Self { secret, digests: spec.digests };
            }
        }
    }

    /// The compressed point.
    pub fn public(&self) -> Vec<u8> {
        on_curve!(&self.secret, |key| key.verifying_key().to_sec1_point(true).as_bytes().into())
    }

    /// `r ‖ s` of a message; or, under a key for digests, `r ‖ s ‖ recovery id` of a digest, whose
    /// length was checked when the input was parsed.
    pub fn sign(&self, input: &[u8]) -> Vec<u8> {
        let hash = (!self.digests).then(|| Sha256::digest(input));
        let digest = hash.as_deref().unwrap_or(input);
        on_curve!(&self.secret, |key| {
            let (signature, id) = key.sign_prehash_recoverable(digest);
            // Negating `s` stands for negating the nonce, which flips the parity of its point.
            let low = signature.normalize_s();
            let id = id.to_byte() ^ u8::from(low != signature);
            low.to_bytes().into_iter().chain(self.digests.then_some(id)).collect()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// RFC 6979, A.2.5, with SHA-256.
    #[test]
    fn nonces_are_those_of_rfc_6979() {
        let bytes = |halves: [u128; 2]| halves.map(u128::to_be_bytes).concat();
        let x = bytes([0xc9afa9d845ba75166b5c215767b1d693, 0x4e50c3db36e89b127b8a622b120f6721]);
        let key =
            Key { secret: Secret::P256(p256::ecdsa::SigningKey::from_slice(&x).unwrap()), digests: false };
        let r = bytes([0xf1abb023518351cd71d881567b1ea663, 0xed3efcf6c5132b354f28d3b0b7d38367]);
        let s = bytes([0x019f4113742a2b14bd25926b49c64915, 0x5f267e60d3814b4c0cc84250e46f0083]);
        assert_eq!(key.sign(b"test"), [r, s].concat());
    }
}
