//! ECDSA with SHA-256, RFC 6979 nonces and a low `s`.

use alloc::vec::Vec;

use quorate_common::internal::transcript::Transcript;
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
