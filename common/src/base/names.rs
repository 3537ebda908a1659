//! The schemes, and the choices that make a key.

use alloc::format;
use alloc::string::String;

use crate::base::wire::{Reader, Writer, coded};
use crate::{Error, Quorum, Result, limits};

coded! {
    /// What a key does, and in which [`Variant`].
    Scheme, "scheme" {
        /// TDH2 on ristretto255, with ChaCha20-Poly1305.
        StandardEncryption = 1, "standard-encryption";
        /// TDH2, with shares that an enclave vouches for.
        SplitEncryption = 2, "split-encryption";
        /// HPKE (RFC 9180) with X25519, HKDF-SHA-256 and ChaCha20-Poly1305.
        CommonEncryption = 3, "common-encryption";
        /// BLS12-381 signatures of 48 bytes.
        StandardSignature = 4, "standard-signature";
        /// BLS signatures, with shares that an enclave vouches for.
        SplitSignature = 5, "split-signature";
        /// Ed25519 (RFC 8032).
        CommonSignature = 6, "common-signature";
        /// The Cachin-Kursawe-Shoup coin on ristretto255.
        StandardCoin = 7, "standard-coin";
        /// **One broken enclave makes members disagree, unnoticed**: this coin's shares carry no
        /// proof, and its result cannot be checked. [`Scheme::SplitCoinBls`] has no such gap.
        SplitCoin = 8, "split-coin";
        /// HMAC-SHA-512.
        CommonCoin = 9, "common-coin";
        /// The hash of a BLS signature, which proves the coin to anyone.
        StandardCoinBls = 10, "standard-coin-bls";
        /// The BLS coin, with shares that an enclave vouches for.
        SplitCoinBls = 11, "split-coin-bls";
        /// BLS signatures, in the suite of [`Scheme::StandardSignature`].
        CommonSignatureBls = 12, "common-signature-bls";
        /// ECDSA on P-256. Needs the `ecdsa` feature.
        CommonSignatureP256 = 13, "common-signature-p256";
        /// ECDSA on secp256k1. Needs the `ecdsa` feature.
        CommonSignatureSecp256k1 = 14, "common-signature-secp256k1";
        /// ML-DSA-44 and ECDSA together. Needs the `hybrid` feature.
        CommonSignatureMlDsa44Secp256k1 = 15, "common-signature-mldsa44-secp256k1";
        /// SLH-DSA-SHA2-128f and ECDSA together. Needs the `hybrid` feature.
        CommonSignatureSlhDsa128fSecp256k1 = 16, "common-signature-slhdsa128f-secp256k1";
        /// FN-DSA-1024, which is not yet a standard, and ECDSA together. Needs the `hybrid` feature.
        CommonSignatureFnDsa1024Secp256k1 = 17, "common-signature-fndsa1024-secp256k1";
    }
}

coded! {
    /// What an enclave holds, and so what a share is.
    Variant, "variant" {
        /// A key share. A share is a partial result that a proof or a pairing checks.
        Standard = 1, "standard";
        /// A key share and a validity key, which signs each partial result.
        Split = 2, "split";
        /// The whole key. A share is an approval, and the enclave acts on a quorum of them.
        Common = 3, "common";
    }
}

coded! {
    /// What a key is for: the run-time name of an [`Operation`](crate::Operation).
    Purpose, "purpose" {
        /// Decrypting.
        Decrypt = 1, "encryption";
        /// Signing.
        Sign = 2, "signature";
        /// Tossing coins.
        Coin = 3, "coin";
    }
}

coded! {
    /// How a common key's approvals are made.
    Approvals, "kind of approvals" {
        /// Signed with the member's validity key, so that anyone can check them.
        Signed = 1, "signed";
        /// A MAC under a key that only the enclaves know. This is far faster, but only an enclave
        /// can check such an approval, and it proves nothing to others.
        Mac = 2, "mac";
    }
}

coded! {
    /// How a split key finds the wrong shares when a result fails its check.
    Forensics, "kind of forensics" {
        /// A short search, then a check of each share. It always ends, after linear work.
        Direct = 1, "direct";
        /// The search over subsets alone, with no proofs in shares. It can end undecided, and any
        /// sender of a ciphertext can make it so.
        Combinatorial = 2, "combinatorial";
    }
}

coded! {
    /// What counts as an enclave.
    EnclaveKind, "kind of enclave" {
        /// The software back end, which hides nothing from its host.
        Software = 1, "software";
        /// Intel's SGX simulator, which hides nothing either.
        Simulation = 2, "simulation";
        /// SGX hardware, attested by a DCAP quote.
        Dcap = 3, "dcap";
    }
}

impl EnclaveKind {
    #[doc(hidden)]
    pub const fn is_weaker_than(self, other: Self) -> bool {
        matches!(
            (self, other),
            (Self::Software, Self::Simulation | Self::Dcap) | (Self::Simulation, Self::Dcap)
        )
    }
}

/// The mathematics under a scheme, whoever vouches for its shares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Shoup-Gennaro encryption; shares and keys in ristretto255.
    Tdh2,
    /// The Cachin-Kursawe-Shoup coin; shares and keys in ristretto255.
    Prf,
    /// Threshold BLS signatures; shares in G1, keys in G2.
    Bls,
    /// The BLS coin; shares in G1, keys in G2.
    BlsCoin,
    /// HPKE under a common key.
    Hpke,
    /// HMAC under a common key.
    Hmac,
    /// An ordinary signature scheme under a common key.
    Suite,
}

impl Scheme {
    const fn parts(self) -> (Variant, Family) {
        match self {
            Self::StandardEncryption => (Variant::Standard, Family::Tdh2),
            Self::SplitEncryption => (Variant::Split, Family::Tdh2),
            Self::CommonEncryption => (Variant::Common, Family::Hpke),
            Self::StandardSignature => (Variant::Standard, Family::Bls),
            Self::SplitSignature => (Variant::Split, Family::Bls),
            Self::StandardCoin => (Variant::Standard, Family::Prf),
            Self::SplitCoin => (Variant::Split, Family::Prf),
            Self::CommonCoin => (Variant::Common, Family::Hmac),
            Self::StandardCoinBls => (Variant::Standard, Family::BlsCoin),
            Self::SplitCoinBls => (Variant::Split, Family::BlsCoin),
            Self::CommonSignature
            | Self::CommonSignatureBls
            | Self::CommonSignatureP256
            | Self::CommonSignatureSecp256k1
            | Self::CommonSignatureMlDsa44Secp256k1
            | Self::CommonSignatureSlhDsa128fSecp256k1
            | Self::CommonSignatureFnDsa1024Secp256k1 => (Variant::Common, Family::Suite),
        }
    }

    /// What an enclave holds for this scheme.
    pub const fn variant(self) -> Variant {
        self.parts().0
    }

    #[doc(hidden)]
    pub const fn family(self) -> Family {
        self.parts().1
    }

    /// What this scheme is for.
    pub const fn purpose(self) -> Purpose {
        match self.family() {
            Family::Tdh2 | Family::Hpke => Purpose::Decrypt,
            Family::Bls | Family::Suite => Purpose::Sign,
            Family::Prf | Family::BlsCoin | Family::Hmac => Purpose::Coin,
        }
    }

    /// Whether a broken enclave's shares are detected, repaired and blamed.
    pub const fn has_forensics(self) -> bool {
        matches!(self, Self::SplitEncryption | Self::SplitSignature | Self::SplitCoinBls)
    }

    const fn is_hybrid(self) -> bool {
        matches!(
            self,
            Self::CommonSignatureMlDsa44Secp256k1
                | Self::CommonSignatureSlhDsa128fSecp256k1
                | Self::CommonSignatureFnDsa1024Secp256k1
        )
    }

    pub(crate) fn unsupported(self, problem: &'static str) -> Error {
        Error::Unsupported { scheme: self, problem }
    }
}

/// A key's name, scheme and settings.
///
/// ```
/// use quorate::{Approvals, KeySpec, Quorum, Scheme};
///
/// let mut votes = KeySpec::new("votes", Scheme::CommonSignature, Quorum::new(3)?);
/// votes.approvals = Approvals::Mac;
/// votes.check(4, 1)?;
/// # Ok::<(), quorate::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct KeySpec {
    /// Up to 64 letters, digits, `-`, `_` and `.`.
    pub name: String,
    /// The scheme. [`KeySpec::new`] chose the defaults below for it, so make a new spec to change it.
    pub scheme: Scheme,
    /// From `t+1`, which secrecy and coins need, to `n-t`, which consensus certificates need.
    pub quorum: Quorum,
    /// For common keys. Signed by default, but MACs for hybrid keys, since a validity signature
    /// would fall to a quantum computer.
    pub approvals: Approvals,
    /// For split keys. Direct by default.
    pub forensics: Forensics,
    /// For ECDSA keys: sign 32-byte digests, with a recovery id, instead of messages.
    pub digests: bool,
}

impl KeySpec {
    /// A key with the scheme's default settings.
    pub fn new(name: impl Into<String>, scheme: Scheme, quorum: Quorum) -> Self {
        let approvals = if scheme.is_hybrid() { Approvals::Mac } else { Approvals::Signed };
        Self { name: name.into(), scheme, quorum, approvals, forensics: Forensics::Direct, digests: false }
    }

    /// Checks that the settings fit the scheme, and a committee of `members` with up to `faults` faulty.
    pub fn check(&self, members: u16, faults: u16) -> Result<()> {
        let Self { name, scheme, quorum, .. } = self;
        let allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        if name.is_empty() || name.len() > limits::NAME || !name.chars().all(allowed) {
            return Err(Error::invalid(
                "key name",
                format!("{name:?} is not 1 to 64 letters, digits, '-', '_' or '.'"),
            ));
        }
        let (least, most) = (faults.saturating_add(1), members.saturating_sub(faults));
        if !(least..=most).contains(&quorum.get()) {
            let problem = format!("key {name} has {quorum}, and needs from t+1 = {least} to n-t = {most}");
            return Err(Error::invalid("quorum", problem));
        }
        if self.approvals == Approvals::Mac && scheme.variant() != Variant::Common {
            return Err(scheme.unsupported("has no approvals; only common keys can choose MACs"));
        }
        if self.forensics == Forensics::Combinatorial && !scheme.has_forensics() {
            return Err(scheme.unsupported("has no forensics to choose"));
        }
        if self.digests && !matches!(scheme, Scheme::CommonSignatureP256 | Scheme::CommonSignatureSecp256k1) {
            return Err(scheme.unsupported("cannot sign digests; only ECDSA keys can"));
        }
        Ok(())
    }

    #[doc(hidden)]
    pub fn write(&self, out: &mut Writer) {
        out.bytes(self.name.as_bytes()).u8(self.scheme.code()).u16(self.quorum.get());
        out.u8(self.approvals.code()).u8(self.forensics.code()).u8(self.digests.into());
    }

    #[doc(hidden)]
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        Ok(Self {
            name: reader.text(limits::NAME)?.into(),
            scheme: Scheme::from_code(reader.u8()?)?,
            quorum: Quorum::new(reader.u16()?)?,
            approvals: Approvals::from_code(reader.u8()?)?,
            forensics: Forensics::from_code(reader.u8()?)?,
            digests: reader.flag()?,
        })
    }
}
