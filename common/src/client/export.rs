//! The encodings that other software expects: PEM public keys, and DER signatures.

use alloc::string::String;
use alloc::vec::Vec;

use spki::der::asn1::BitStringRef;
use spki::der::{EncodePem, pem::LineEnding};
use spki::{AlgorithmIdentifier, ObjectIdentifier, SubjectPublicKeyInfo};

use crate::schemes::Public;
use crate::schemes::suite::Verifier;
#[cfg(feature = "ecdsa")]
use crate::{Error, Scheme, Sign, Signature};
use crate::{Operation, PublicKey, Result};

// RFC 8410, section 3.
const ED25519: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.101.112");
const X25519: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.101.110");
// RFC 5480, section 2.1.1, and SEC 2, appendix A.2.
#[cfg(feature = "ecdsa")]
const EC_PUBLIC_KEY: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.2.1");
#[cfg(feature = "ecdsa")]
const P256: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.3.1.7");
#[cfg(feature = "ecdsa")]
const SECP256K1: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.132.0.10");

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
        let encode = |(algorithm, key): (_, Vec<u8>)| {
            let subject_public_key = BitStringRef::from_bytes(&key).ok()?;
            SubjectPublicKeyInfo { algorithm, subject_public_key }.to_pem(LineEnding::LF).ok()
        };
        self.algorithm_and_key()
            .and_then(encode)
            .ok_or(self.scheme().unsupported("has no PEM form; only Ed25519, ECDSA and X25519 keys do"))
    }

    fn algorithm_and_key(&self) -> Option<(AlgorithmIdentifier<ObjectIdentifier>, Vec<u8>)> {
        let (oid, parameters, key) = match &self.inner.key {
            Public::Hpke(_) => (X25519, None, self.raw().into()),
            Public::Suite(verifier) => match &**verifier {
                Verifier::Ed25519(_) => (ED25519, None, self.raw().into()),
                #[cfg(feature = "ecdsa")]
                Verifier::Ecdsa(key) => {
                    let curve = if key.is_p256() { P256 } else { SECP256K1 };
                    (EC_PUBLIC_KEY, Some(curve), key.uncompressed())
                }
                _ => return None,
            },
            _ => return None,
        };
        Some((AlgorithmIdentifier { oid, parameters }, key))
    }

    /// The point of a secp256k1 ECDSA key as `x ‖ y`, which Ethereum hashes to an address.
    #[doc(hidden)]
    #[cfg(feature = "ecdsa")]
    pub fn secp256k1_coordinates(&self) -> Option<Vec<u8>> {
        let (algorithm, point) = self.algorithm_and_key()?;
        point.get(1..).filter(|_| algorithm.parameters == Some(SECP256K1)).map(Vec::from)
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
        let ecdsa = self.scheme.row().takes_digests;
        self.as_bytes().get(crate::schemes::table::ECDSA_LEN).copied().filter(|_| ecdsa)
    }
}

#[cfg(feature = "ecdsa")]
fn no_der(scheme: Scheme) -> Error {
    scheme.unsupported("has no DER form; only ECDSA signatures do")
}

impl crate::Key<crate::Sign> {
    /// The length of its signatures.
    #[doc(hidden)]
    pub fn signature_len(&self) -> usize {
        self.spec().result_len()
    }
}
