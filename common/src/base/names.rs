//! The names of the schemes and of a key's settings. What each means is in `schemes/table.rs`.

use super::wire::coded;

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
        /// The same coin, with shares that an enclave vouches for. Its result cannot be checked, so
        /// its shares also carry a proof, unless the key has [`Forensics::None`].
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
        /// BLS signatures of 96 bytes under a key of 48, in the suite of Ethereum's validators.
        StandardSignatureG2 = 18, "standard-signature-g2";
        /// The same, with shares that an enclave vouches for.
        SplitSignatureG2 = 19, "split-signature-g2";
        /// Ed25519, by FROST (RFC 9591). It is [interactive](Scheme::is_interactive), and needs the `frost` feature.
        SplitSignatureEd25519 = 20, "split-signature-ed25519";
        /// Bitcoin's Schnorr signatures (BIP-340), likewise by FROST.
        SplitSignatureBip340 = 21, "split-signature-bip340";
        /// ECDSA on secp256k1 with a shared key. It is [interactive](Scheme::is_interactive), and needs a [`Protocol`].
        StandardSignatureSecp256k1 = 22, "standard-signature-secp256k1";
        /// The same on P-256.
        StandardSignatureP256 = 23, "standard-signature-p256";
    }
}

coded! {
    /// How the holders of a shared ECDSA key sign. Each is experimental, and needs the cargo feature of its name.
    Protocol, "protocol" {
        /// CGGMP, on Paillier encryption. It takes a quorum of signers, and no SGX image has it.
        Cggmp = 1, "cggmp";
        /// DKLs23, on oblivious transfer. It takes a quorum of signers, and no SGX image has it.
        Dkls = 2, "dkls";
        /// DJNPO20, which takes `2·quorum - 1` signers. US patent 11,757,657 describes it.
        Djnpo = 3, "djnpo";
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
    /// How a split key finds the wrong shares of a broken enclave.
    ///
    /// `split-coin` takes `Proved` or `None`. The other split keys take `Direct` or `Combinatorial`.
    Forensics, "kind of forensics" {
        /// If a result fails its check: a short search, then a check of each share. It always
        /// ends, after linear work.
        Direct = 1, "direct";
        /// The search over subsets alone, with no proofs in shares. It can end undecided, and any
        /// sender of a ciphertext can make it so.
        Combinatorial = 2, "combinatorial";
        /// Each share of a `split-coin` carries a proof, which is checked before the share is used.
        Proved = 3, "proved";
        /// The paper's `split-coin`, whose shares are only signed. It is faster, but **one broken
        /// enclave makes members disagree, unnoticed**.
        None = 0, "none";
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
    /// Threshold BLS signatures; shares in G2, keys in G1.
    BlsG2,
    /// The BLS coin; shares in G1, keys in G2.
    BlsCoin,
    /// HPKE under a common key.
    Hpke,
    /// HMAC under a common key.
    Hmac,
    /// An ordinary signature scheme under a common key.
    Suite,
    /// Schnorr signatures in two rounds.
    Frost,
    /// ECDSA with a shared key, by the key's [`Protocol`].
    Ecdsa,
}
