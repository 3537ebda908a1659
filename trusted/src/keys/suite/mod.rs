//! The ordinary signature schemes that a common key can use: their secret side.

#[cfg(feature = "ecdsa")]
mod ecdsa;
#[cfg(feature = "hybrid")]
mod fn_dsa;
#[cfg(feature = "hybrid")]
mod hybrid;

use alloc::boxed::Box;
use alloc::vec::Vec;

use quorate_common::internal::math::ed25519::SigningKey;
use quorate_common::internal::math::group::{Fr, G2, Group};
use quorate_common::internal::math::transcript::Transcript;
use quorate_common::internal::schemes::bls::Use;
use quorate_common::internal::schemes::input::Item;
use quorate_common::{KeySpec, Refusal, RefusalKind, Scheme};
use zeroize::Zeroizing;

/// A signing key. Each signs deterministically, so that all members get the same bytes.
pub enum Signer {
    /// Ed25519.
    Ed25519(Box<SigningKey>),
    /// BLS.
    Bls(Zeroizing<Fr>),
    /// ECDSA, on either curve.
    #[cfg(feature = "ecdsa")]
    Ecdsa(Box<ecdsa::Key>),
    /// A post-quantum scheme and ECDSA together.
    #[cfg(feature = "hybrid")]
    Hybrid(Box<hybrid::Key>),
}

impl Signer {
    /// Derives the key from a common key's seed.
    pub fn new(spec: &KeySpec, seed: &[u8; 32]) -> Result<Self, Refusal> {
        match spec.scheme {
            Scheme::CommonSignature => Ok(Self::Ed25519(SigningKey::from_seed(seed).into())),
            Scheme::CommonSignatureBls => {
                Ok(Self::Bls(Zeroizing::new(Transcript::new("bls key").bytes(seed).scalar())))
            }
            #[cfg(feature = "ecdsa")]
            Scheme::CommonSignatureP256 | Scheme::CommonSignatureSecp256k1 => {
                Ok(Self::Ecdsa(ecdsa::Key::new(spec, seed).into()))
            }
            #[cfg(feature = "hybrid")]
            Scheme::CommonSignatureMlDsa44Secp256k1 => Ok(Self::Hybrid(hybrid::Key::ml_dsa(spec, seed))),
            #[cfg(feature = "hybrid")]
            Scheme::CommonSignatureSlhDsa128fSecp256k1 => Ok(Self::Hybrid(hybrid::Key::slh_dsa(spec, seed))),
            #[cfg(feature = "hybrid")]
            Scheme::CommonSignatureFnDsa1024Secp256k1 => Ok(Self::Hybrid(hybrid::Key::fn_dsa(spec, seed))),
            scheme => Err(Refusal::new(
                RefusalKind::Request,
                alloc::format!("this enclave was built without {scheme}"),
            )),
        }
    }

    /// The public key, in its standard encoding.
    pub fn public(&self) -> Vec<u8> {
        match self {
            Self::Ed25519(key) => key.public().into(),
            Self::Bls(secret) => G2::mul_base(secret).to_bytes().into(),
            #[cfg(feature = "ecdsa")]
            Self::Ecdsa(key) => key.public(),
            #[cfg(feature = "hybrid")]
            Self::Hybrid(key) => key.public(),
        }
    }

    /// The signature, in its fixed-size encoding.
    pub fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Refusal> {
        Ok(match self {
            Self::Ed25519(key) => key.sign(message).into(),
            Self::Bls(secret) => {
                (Use::Signature.hash(Item { label: &[], data: message }) * **secret).to_bytes().into()
            }
            #[cfg(feature = "ecdsa")]
            Self::Ecdsa(key) => key.sign(message),
            #[cfg(feature = "hybrid")]
            Self::Hybrid(key) => key.sign(message)?,
        })
    }
}

#[cfg(test)]
#[cfg(feature = "hybrid")]
mod tests {
    extern crate std;

    use quorate_common::Quorum;

    use super::*;

    /// A hash of the public key and a signature that a fixed seed gives.
    fn trace(scheme: Scheme, digests: bool) -> u64 {
        let mut spec = KeySpec::new("test", scheme, Quorum::new(1).unwrap());
        spec.digests = digests;
        let signer = Signer::new(&spec, &[1; 32]).unwrap();
        let hash =
            Transcript::new("test").bytes(&signer.public()).bytes(&signer.sign(&[2; 32]).unwrap()).digest();
        u64::from_be_bytes(*hash.first_chunk().unwrap())
    }

    /// Recorded from this code. They show that it has not changed, not that it is right.
    const TRACES: [(Scheme, bool, u64); 9] = [
        (Scheme::CommonSignature, false, 0x64fce0c28cafd9c8),
        (Scheme::CommonSignatureBls, false, 0xd094f1fee6a320f6),
        (Scheme::CommonSignatureP256, false, 0x8d8890d19d42dec7),
        (Scheme::CommonSignatureP256, true, 0x308b61d48634d1aa),
        (Scheme::CommonSignatureSecp256k1, false, 0xc7b774c70175d290),
        (Scheme::CommonSignatureSecp256k1, true, 0x6f6461f456cff0ad),
        (Scheme::CommonSignatureMlDsa44Secp256k1, false, 0x02576d3a5f220a6f),
        (Scheme::CommonSignatureSlhDsa128fSecp256k1, false, 0xae3bb53913018091),
        (Scheme::CommonSignatureFnDsa1024Secp256k1, false, 0x5ab6b7d13fcbdda6),
    ];

    /// Only seeds are sealed and handed over, so a release that changed these would lose keys.
    #[test]
    fn a_seed_gives_the_same_key_and_signatures_in_every_release() {
        assert_eq!(TRACES.map(|(scheme, digests, _)| (scheme, digests, trace(scheme, digests))), TRACES);
    }

    /// An overflow aborts the test. The SGX image gives each thread 1 MiB.
    #[test]
    fn every_suite_runs_in_three_quarters_of_the_enclave_stack() {
        let run = || TRACES.map(|(scheme, digests, _)| trace(scheme, digests));
        assert_eq!(
            std::thread::Builder::new().stack_size(768 << 10).spawn(run).unwrap().join().unwrap(),
            run()
        );
    }
}
