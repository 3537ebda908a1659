//! A post-quantum scheme and ECDSA on secp256k1 together.
//!
//! Each half's secret is a hash of the seed under its own domain, so whoever breaks the curve
//! learns nothing of the other half.

use alloc::boxed::Box;
use alloc::vec::Vec;

use ml_dsa::{Keypair, MlDsa44, Signer};
use quorate_common::internal::math::transcript::{Stream, Transcript};
use quorate_common::internal::schemes::suite::frame;
use quorate_common::{KeySpec, Refusal, RefusalKind, Scheme};
use slh_dsa::Sha2_128f;

use super::{ecdsa, fn_dsa};

/// A signing key. It is wiped when dropped.
pub struct Key {
    scheme: Scheme,
    post_quantum: PostQuantum,
    classical: ecdsa::Key,
}

enum PostQuantum {
    Ml(Box<ml_dsa::SigningKey<MlDsa44>>),
    Slh(slh_dsa::SigningKey<Sha2_128f>),
    Fn(fn_dsa::Key),
}

impl Key {
    fn new(spec: &KeySpec, seed: &[u8; 32], generate: fn(Stream) -> PostQuantum) -> Box<Self> {
        let stream =
            Transcript::new("post-quantum key").bytes(spec.scheme.name().as_bytes()).bytes(seed).stream();
        Box::new(Self {
            scheme: spec.scheme,
            post_quantum: generate(stream),
            classical: ecdsa::Key::new(spec, seed),
        })
    }

    /// With ML-DSA-44, from `ML-DSA.KeyGen_internal` (FIPS 204).
    pub fn ml_dsa(spec: &KeySpec, seed: &[u8; 32]) -> Box<Self> {
        Self::new(spec, seed, |mut stream| {
            PostQuantum::Ml(ml_dsa::SigningKey::from_seed((&*stream.array::<32>()).into()).into())
        })
    }

    /// With SLH-DSA-SHA2-128f, from `slh_keygen_internal` (FIPS 205).
    pub fn slh_dsa(spec: &KeySpec, seed: &[u8; 32]) -> Box<Self> {
        Self::new(spec, seed, |mut stream| {
            let [secret, prf, public] = core::array::from_fn(|_| stream.array::<16>());
            PostQuantum::Slh(slh_dsa::SigningKey::slh_keygen_internal(&*secret, &*prf, &*public))
        })
    }

    /// With FN-DSA-1024.
    pub fn fn_dsa(spec: &KeySpec, seed: &[u8; 32]) -> Box<Self> {
        Self::new(spec, seed, |stream| PostQuantum::Fn(fn_dsa::Key::new(stream)))
    }

    /// The post-quantum key, then ECDSA's.
    pub fn public(&self) -> Vec<u8> {
        let mut bytes = match &self.post_quantum {
            PostQuantum::Ml(key) => key.verifying_key().encode().to_vec(),
            PostQuantum::Slh(key) => key.verifying_key().to_bytes().to_vec(),
            PostQuantum::Fn(key) => key.public().into(),
        };
        bytes.extend(self.classical.public());
        bytes
    }

    /// The post-quantum signature, in its deterministic variant with an empty context, then ECDSA's.
    pub fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Refusal> {
        let framed = frame(self.scheme, message);
        let classical = self.classical.sign(&framed);
        let join = |first: &[u8]| [first, &classical].concat();
        let failed = |_| "the post-quantum scheme cannot sign this message; change it";
        match &self.post_quantum {
            PostQuantum::Ml(key) => key.try_sign(&framed).map(|first| join(&first.encode())).map_err(failed),
            PostQuantum::Slh(key) => key
                .try_sign_with_context(&framed, &[], None)
                .map(|first| join(&first.to_bytes()))
                .map_err(failed),
            PostQuantum::Fn(key) => key.sign(&framed).map(|first| join(&first)),
        }
        .map_err(|problem| Refusal::new(RefusalKind::Request, problem))
    }
}
