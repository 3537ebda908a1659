//! The encodings that other software expects: PEM public keys, and DER signatures.

use alloc::string::String;
use alloc::vec::Vec;

use pem_rfc7468::LineEnding;

use crate::schemes::Public;
use crate::schemes::suite::Verifier;
#[cfg(feature = "ecdsa")]
use crate::{Error, Scheme, Sign, Signature};
use crate::{Operation, PublicKey, Result};

// A SubjectPublicKeyInfo for a key of fixed length is a constant, then the key.
/// RFC 8410, section 4, with id-Ed25519 (1.3.101.112).
const ED25519: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00";
/// The same, with id-X25519 (1.3.101.110).
const X25519: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x6e\x03\x21\x00";
/// RFC 5480, section 2, with id-ecPublicKey (1.2.840.10045.2.1) and secp256r1 (1.2.840.10045.3.1.7).
#[cfg(feature = "ecdsa")]
const P256: &[u8] =
    b"\x30\x59\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07\x03\x42\x00";
/// The same, with secp256k1 (1.3.132.0.10).
#[cfg(feature = "ecdsa")]
const SECP256K1: &[u8] =
    b"\x30\x56\x30\x10\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x05\x2b\x81\x04\x00\x0a\x03\x42\x00";

impl<O: Operation> PublicKey<O> {
    /// An Ed25519, ECDSA or X25519 (`common-encryption`) key as a PEM `PUBLIC KEY`, which OpenSSL reads.
    /// Other schemes have no standard one.
    ///
    /// ```
    /// use quorate::{PublicKey, Scheme, Sign};
    ///
    /// # let raw = hex::decode("19bf44096984cdfe8541bac167dc3b96c85086aa30b6b6cb0c5c38ad703166e1").unwrap();
    /// let pem = PublicKey::<Sign>::from_raw(Scheme::CommonSignature, &raw)?.to_pem()?;
    /// assert_eq!(pem.lines().nth(1), Some("MCowBQYDK2VwAyEAGb9ECWmEzf6FQbrBZ9w7lshQhqowtrbLDFw4rXAxZuE="));
    /// # Ok::<(), quorate::Error>(())
    /// ```
    pub fn to_pem(&self) -> Result<String> {
        self.subject_public_key_info()
            .and_then(|der| pem_rfc7468::encode_string("PUBLIC KEY", LineEnding::LF, &der).ok())
            .ok_or(self.scheme().unsupported("has no PEM form; only Ed25519, ECDSA and X25519 keys do"))
    }

    fn subject_public_key_info(&self) -> Option<Vec<u8>> {
        match &self.inner.key {
            Public::Hpke(_) => Some([X25519, self.raw()].concat()),
            Public::Suite(verifier) => match &**verifier {
                Verifier::Ed25519(_) => Some([ED25519, self.raw()].concat()),
                #[cfg(feature = "ecdsa")]
                Verifier::Ecdsa(key) => {
                    let start = if self.scheme() == Scheme::CommonSignatureP256 { P256 } else { SECP256K1 };
                    Some([start, &key.uncompressed()].concat())
                }
                _ => None,
            },
            _ => None,
        }
    }
}

#[cfg(feature = "ecdsa")]
impl PublicKey<Sign> {
    /// Checks an ECDSA signature in DER, and gives its fixed-size form: under a key for digests,
    /// with the recovery id that DER leaves out. Needs the `ecdsa` feature.
    pub fn verify_der(&self, message: &[u8], der: &[u8]) -> Result<Signature> {
        if let Public::Suite(verifier) = &self.inner.key
            && let Verifier::Ecdsa(key) = &**verifier
        {
            let fixed = key.verify_der(message, der).ok_or(Error::VerificationFailed {
                what: "signature",
                problem: "it is not this key's signature of this message, in DER with a low s",
            })?;
            return Ok(Signature::new(self.scheme(), Ok(fixed).into()));
        }
        Err(no_der(self.scheme()))
    }
}

#[cfg(feature = "ecdsa")]
impl Signature {
    /// An ECDSA signature in DER, as OpenSSL, X.509 and Bitcoin take it. It has no recovery id.
    /// Needs the `ecdsa` feature.
    pub fn to_der(&self) -> Result<Vec<u8>> {
        crate::schemes::suite::ecdsa::to_der(self.scheme, self.as_bytes()).ok_or(no_der(self.scheme))
    }

    /// For a signature of a [digest](crate::KeySpec::digests), its last byte, with which the public
    /// key can be recovered. This is Ethereum's `yParity`; its older `v` is 27 more.
    pub fn recovery_id(&self) -> Option<u8> {
        let ecdsa = matches!(self.scheme, Scheme::CommonSignatureP256 | Scheme::CommonSignatureSecp256k1);
        self.as_bytes().get(crate::schemes::suite::ECDSA_LEN).copied().filter(|_| ecdsa)
    }
}

#[cfg(feature = "ecdsa")]
fn no_der(scheme: Scheme) -> Error {
    scheme.unsupported("has no DER form; only ECDSA signatures do")
}
