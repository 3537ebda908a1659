//! What anyone can do with a key's public part: no committee, no enclave, no `std`.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use crate::base::wire::Format;
use crate::math::transcript::Transcript;
use crate::schemes::input::Item;
use crate::schemes::{Public, Threshold, hpke};
use crate::{
    Ciphertext, Coin, CoinValue, Decrypt, Decryption, Error, Flaw, Operation, Purpose, Result, Scheme, Sign,
    Toss, limits,
};

const FORMAT: Format = Format { what: "public key", magic: *b"QRpk", version: 1 };

/// A key's public part. It stays the same when the key is handed over to another committee.
///
/// Clones are cheap, and share their precomputed tables.
///
/// ```
#[doc = members_with!("mempool", "SplitEncryption")]
/// use quorate::{Ciphertext, Decrypt, PublicKey};
///
/// let published = members[0].committee().key::<Decrypt>("mempool")?.public().to_bytes();
///
/// let key = PublicKey::<Decrypt>::from_bytes(&published)?;
/// let ciphertext = key.encrypt(b"chain 7", b"pay 10 to account 4")?;
/// key.check(Ciphertext::new(b"chain 7", &ciphertext))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct PublicKey<O> {
    pub(crate) inner: Arc<DecodedPublicKey>,
    operation: PhantomData<fn() -> O>,
}

/// A [`PublicKey`] without its operation's type.
pub(crate) struct DecodedPublicKey {
    pub scheme: Scheme,
    pub digests: bool,
    pub raw: Vec<u8>,
    pub key: Public,
}

impl DecodedPublicKey {
    pub fn new(scheme: Scheme, digests: bool, raw: &[u8]) -> Result<Arc<Self>> {
        Ok(Arc::new(Self { key: Public::parse(scheme, digests, raw)?, scheme, digests, raw: raw.into() }))
    }
}

impl<O: Operation> PublicKey<O> {
    pub(crate) fn typed(inner: Arc<DecodedPublicKey>) -> Result<Self> {
        if inner.scheme.purpose() != O::PURPOSE {
            return Err(inner.scheme.unsupported(match O::PURPOSE {
                Purpose::Decrypt => "cannot encrypt or decrypt; choose an encryption key",
                Purpose::Sign => "cannot sign; choose a signature key",
                Purpose::Coin => "cannot toss coins; choose a coin key",
            }));
        }
        Ok(Self { inner, operation: PhantomData })
    }

    /// Reads what [`PublicKey::to_bytes`] or `quorate pubkey --format quorate` wrote. For a bare key,
    /// see [`PublicKey::from_raw`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut reader = FORMAT.reader(bytes)?;
        Self::typed(DecodedPublicKey::new(Scheme::from_code(reader.u8()?)?, reader.flag()?, reader.rest())?)
    }

    /// Takes a key in its scheme's standard encoding, as [`PublicKey::raw`] gives it and
    /// `quorate pubkey` prints it. An ECDSA key made so verifies messages, not digests.
    pub fn from_raw(scheme: Scheme, raw: &[u8]) -> Result<Self> {
        Self::typed(DecodedPublicKey::new(scheme, false, raw)?)
    }

    /// An encoding that names the scheme, so that its readers need not know the variant.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = FORMAT.writer(2 + self.raw().len());
        out.u8(self.scheme().code()).u8(self.inner.digests.into()).raw(self.raw());
        out.finish()
    }

    /// The key in its scheme's standard encoding, for other software. A common coin's is empty.
    pub fn raw(&self) -> &[u8] {
        &self.inner.raw
    }

    /// The scheme.
    pub fn scheme(&self) -> Scheme {
        self.inner.scheme
    }
}

impl PublicKey<Sign> {
    /// Checks a signature.
    pub fn verify(&self, message: &[u8], signature: &[u8]) -> Result<()> {
        self.verify_all(&[(message, signature)])
    }

    /// Checks pairs of a message and a signature, as one batch where the scheme allows.
    /// It fails if any does, without saying which.
    pub fn verify_all(&self, signed: &[(&[u8], &[u8])]) -> Result<()> {
        limits::check("items in a batch", signed.len(), limits::BATCH)?;
        let signed: Vec<_> =
            signed.iter().map(|&(data, signature)| (Item { label: &[], data }, signature)).collect();
        let valid = match &self.inner.key {
            Public::Bls(key) => key.verify(&signed).is_some(),
            Public::BlsG2(key) => key.verify(&signed),
            Public::Suite(key) => key.verify(&signed),
            _ => false,
        };
        valid.then_some(()).ok_or(Error::VerificationFailed {
            what: "signature",
            problem: "it is not this key's signature of this message",
        })
    }
}

impl PublicKey<Coin> {
    /// Checks a BLS coin's [proof](CoinValue::proof), and gives the coin.
    pub fn verify(&self, toss: Toss<'_>, proof: &[u8]) -> Result<CoinValue> {
        let Public::Bls(key) = &self.inner.key else {
            return Err(self.scheme().unsupported("has no proofs; only the BLS coins do"));
        };
        let result = key.verify(&[(toss.item(), proof)]).and_then(|mut results| results.pop());
        let result = result.ok_or(Error::VerificationFailed {
            what: "proof",
            problem: "it is not this key's proof of this toss",
        })?;
        Ok(CoinValue::new(self.scheme(), result))
    }
}

impl PublicKey<Decrypt> {
    /// Encrypts to the committee. The label is public, and members decrypt only under the same one.
    #[cfg(feature = "std")]
    pub fn encrypt(&self, label: &[u8], plaintext: &[u8]) -> Result<Vec<u8>> {
        self.encrypt_with(&*super::random::fresh_seed()?, label, plaintext)
    }

    /// Encrypts with the caller's randomness, which must be secret and should be fresh. If it is
    /// used again, observers learn only whether label and plaintext are also the same.
    pub fn encrypt_with(&self, random: &[u8; 32], label: &[u8], plaintext: &[u8]) -> Result<Vec<u8>> {
        limits::check("bytes in a label", label.len(), limits::LABEL)?;
        limits::check("bytes of plaintext", plaintext.len(), limits::INPUT)?;
        let seed = Transcript::new("encryption seed")
            .bytes(random)
            .bytes(self.raw())
            .bytes(label)
            .bytes(plaintext)
            .secret();
        match &self.inner.key {
            Public::Tdh2(key) => key.encrypt(&seed, label, plaintext),
            Public::Hpke(key) => key.encrypt(&seed, label, plaintext),
            _ => Err(self.scheme().unsupported("cannot encrypt")),
        }
    }

    /// The public check, for a mempool to run on admission. A ciphertext that passes can still turn
    /// out malformed once it is decrypted.
    pub fn check(&self, ciphertext: Ciphertext<'_>) -> Result<(), Flaw> {
        match &self.inner.key {
            Public::Tdh2(key) => {
                key.bases(&[ciphertext.item()]).into_iter().try_for_each(|base| base.map(drop))
            }
            _ => hpke::check(ciphertext.item()).map(drop),
        }
    }

    /// Decrypts without shares, from the [opening](Decryption::opening) that a member found. The
    /// opening may come from anyone: a false one is refused.
    pub fn decrypt_with(&self, ciphertext: Ciphertext<'_>, opening: &[u8]) -> Result<Decryption> {
        let Public::Tdh2(key) = &self.inner.key else {
            return Err(self.scheme().unsupported("has no openings; standard and split keys do"));
        };
        let result = opening.try_into().ok().and_then(|opening| key.open(ciphertext.item(), opening));
        let result = result.ok_or(Error::VerificationFailed {
            what: "opening",
            problem: "it does not open this ciphertext",
        })?;
        Ok(Decryption::new(self.scheme(), result))
    }
}

impl<O> Clone for PublicKey<O> {
    fn clone(&self) -> Self {
        Self { inner: self.inner.clone(), operation: PhantomData }
    }
}

impl<O: Operation> PartialEq for PublicKey<O> {
    fn eq(&self, other: &Self) -> bool {
        self.to_bytes() == other.to_bytes()
    }
}

impl<O: Operation> Eq for PublicKey<O> {}

impl<O> fmt::Debug for PublicKey<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PublicKey({}, {})", self.inner.scheme, hex::encode(&self.inner.raw))
    }
}
