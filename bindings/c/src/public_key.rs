//! What clients do: encrypt and verify.

use std::mem::MaybeUninit;

use quorate::{Ciphertext, Coin, Decrypt, Error, PublicKey, Purpose, Sign, Toss};

use crate::arguments::{QuorateBuffer, QuorateBytes, QuorateText, required};
use crate::committee::QuorateCommittee;
use crate::error::{Failure, QuorateCode, QuorateError, Result, create, free, guard};
use crate::result::QuorateResult;

/// A key's public part. It stays the same when the key is handed over.
pub struct QuoratePublicKey(AnyPublicKey);

enum AnyPublicKey {
    Decrypt(PublicKey<Decrypt>),
    Sign(PublicKey<Sign>),
    Coin(PublicKey<Coin>),
}

/// Tries each purpose in turn, while the last attempt says that the key has another.
macro_rules! of_any_purpose {
    ($attempt:expr) => {{
        let is_other_purpose = |result: &quorate::Result<_>| matches!(result, Err(Error::Unsupported { .. }));
        let mut key = $attempt.map(AnyPublicKey::Decrypt);
        if is_other_purpose(&key) {
            key = $attempt.map(AnyPublicKey::Sign);
        }
        if is_other_purpose(&key) {
            key = $attempt.map(AnyPublicKey::Coin);
        }
        Ok(QuoratePublicKey(key?))
    }};
}

impl QuoratePublicKey {
    fn is_not_for(&self, purpose: Purpose) -> Failure {
        let scheme = match &self.0 {
            AnyPublicKey::Decrypt(key) => key.scheme(),
            AnyPublicKey::Sign(key) => key.scheme(),
            AnyPublicKey::Coin(key) => key.scheme(),
        };
        Failure::new(QuorateCode::Unsupported, format!("a {scheme} key is no {purpose} key"))
    }

    fn encryption(&self) -> Result<&PublicKey<Decrypt>> {
        if let AnyPublicKey::Decrypt(key) = &self.0 {
            Ok(key)
        } else {
            Err(self.is_not_for(Purpose::Decrypt))
        }
    }
}

/// The public part of a committee's key.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_committee_public_key(
    committee: Option<&QuorateCommittee>,
    name: QuorateText<'_>,
    out: Option<&mut MaybeUninit<*mut QuoratePublicKey>>,
) -> Option<Box<QuorateError>> {
    create(out, || {
        let (committee, name) = (&required(committee, "committee")?.0, name.get("name")?);
        of_any_purpose!(committee.key(name).map(|key| key.public().clone()))
    })
}

/// Reads what `quorate_public_key_to_bytes` or `quorate pubkey --format quorate` wrote.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_public_key_parse(
    bytes: QuorateBytes<'_>,
    out: Option<&mut MaybeUninit<*mut QuoratePublicKey>>,
) -> Option<Box<QuorateError>> {
    create(out, || {
        let bytes = bytes.get("bytes")?;
        of_any_purpose!(PublicKey::from_bytes(bytes))
    })
}

/// An encoding that names the scheme.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_public_key_to_bytes(
    key: Option<&QuoratePublicKey>,
    buffer: QuorateBuffer<'_>,
    len: Option<&mut MaybeUninit<usize>>,
) -> Option<Box<QuorateError>> {
    guard(|| {
        buffer.fill(len, || {
            Ok(match &required(key, "key")?.0 {
                AnyPublicKey::Decrypt(key) => key.to_bytes(),
                AnyPublicKey::Sign(key) => key.to_bytes(),
                AnyPublicKey::Coin(key) => key.to_bytes(),
            })
        })
    })
}

/// The key in its scheme's standard encoding, for other software. A common coin's is empty.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_public_key_raw(
    key: Option<&QuoratePublicKey>,
    buffer: QuorateBuffer<'_>,
    len: Option<&mut MaybeUninit<usize>>,
) -> Option<Box<QuorateError>> {
    guard(|| {
        buffer.fill(len, || {
            Ok(match &required(key, "key")?.0 {
                AnyPublicKey::Decrypt(key) => key.raw(),
                AnyPublicKey::Sign(key) => key.raw(),
                AnyPublicKey::Coin(key) => key.raw(),
            })
        })
    })
}

/// Encrypts to the committee. The label is public, and members decrypt only under the same one.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_encrypt(
    key: Option<&QuoratePublicKey>,
    label: QuorateBytes<'_>,
    plaintext: QuorateBytes<'_>,
    buffer: QuorateBuffer<'_>,
    len: Option<&mut MaybeUninit<usize>>,
) -> Option<Box<QuorateError>> {
    guard(|| {
        buffer.fill(len, || {
            Ok(required(key, "key")?
                .encryption()?
                .encrypt(label.get("label")?, plaintext.get("plaintext")?)?)
        })
    })
}

/// The public check, for a mempool to run on admission. A ciphertext that passes can still turn out
/// malformed once it is decrypted.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_check_ciphertext(
    key: Option<&QuoratePublicKey>,
    label: QuorateBytes<'_>,
    ciphertext: QuorateBytes<'_>,
) -> Option<Box<QuorateError>> {
    guard(|| {
        let ciphertext = Ciphertext::new(label.get("label")?, ciphertext.get("ciphertext")?);
        Ok(required(key, "key")?.encryption()?.check(ciphertext).map_err(Error::Malformed)?)
    })
}

/// Decrypts without shares, from the opening that a member found. A false opening is refused.
/// The result has one output.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_decrypt_with(
    key: Option<&QuoratePublicKey>,
    label: QuorateBytes<'_>,
    ciphertext: QuorateBytes<'_>,
    opening: QuorateBytes<'_>,
    out: Option<&mut MaybeUninit<*mut QuorateResult>>,
) -> Option<Box<QuorateError>> {
    create(out, || {
        let ciphertext = Ciphertext::new(label.get("label")?, ciphertext.get("ciphertext")?);
        let decryption =
            required(key, "key")?.encryption()?.decrypt_with(ciphertext, opening.get("opening")?)?;
        Ok(QuorateResult::new(&decryption, &[], &[]))
    })
}

/// Checks a signature. Like every function here, it returns null for success.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_verify_signature(
    key: Option<&QuoratePublicKey>,
    message: QuorateBytes<'_>,
    signature: QuorateBytes<'_>,
) -> Option<Box<QuorateError>> {
    guard(|| match required(key, "key")? {
        QuoratePublicKey(AnyPublicKey::Sign(key)) => {
            Ok(key.verify(message.get("message")?, signature.get("signature")?)?)
        }
        other => Err(other.is_not_for(Purpose::Sign)),
    })
}

/// Checks a BLS coin's proof, and gives the coin's 32 bytes.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_verify_coin(
    key: Option<&QuoratePublicKey>,
    label: QuorateBytes<'_>,
    number: u64,
    proof: QuorateBytes<'_>,
    buffer: QuorateBuffer<'_>,
    len: Option<&mut MaybeUninit<usize>>,
) -> Option<Box<QuorateError>> {
    guard(|| {
        buffer.fill(len, || match required(key, "key")? {
            QuoratePublicKey(AnyPublicKey::Coin(key)) => {
                Ok(*key.verify(Toss::new(label.get("label")?, number), proof.get("proof")?)?.as_bytes())
            }
            other => Err(other.is_not_for(Purpose::Coin)),
        })
    })
}

/// Frees a public key.
#[unsafe(no_mangle)]
pub extern "C" fn quorate_public_key_free(key: Option<Box<QuoratePublicKey>>) {
    free(key);
}
