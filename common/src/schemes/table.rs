//! The table of schemes: all that other code may know about a scheme, as plain data.
//!
//! Code outside `schemes/` never asks which scheme it has. It asks that scheme's [`Row`], or a key's
//! [`Rules`].

use crate::base::names::Family;
use crate::math::curve::CurveId;
use crate::math::dleq::PROOF_LEN;
use crate::{Approvals, Error, Forensics, Purpose, Scheme, Variant, limits};

/// The facts of one scheme.
#[derive(Clone, Copy)]
pub struct Row {
    /// What an enclave holds.
    pub variant: Variant,
    /// Its mathematics.
    pub family: Family,
    /// Where its secret is shared. A common key is not shared.
    pub curve: Option<CurveId>,
    /// The length of one point of a share.
    pub point_len: usize,
    /// The length of a signature or a coin. A plaintext has no fixed length, and counts as 0.
    pub result_len: usize,
    /// What shows one share to be right, under the default settings.
    pub share_check: ShareCheck,
    /// Whether a quorum of unchecked shares gives either the right result or none.
    pub checks_result: bool,
    /// How its approvals are made, unless a key says otherwise.
    pub default_approvals: Approvals,
    /// The forensics that a key may have, with the default first.
    pub forensics: &'static [Forensics],
    /// Whether a key may sign digests instead of messages.
    pub takes_digests: bool,
    /// Whether its public keys are only the `x` of a point whose `y` is even.
    pub is_x_only: bool,
}

/// What shows a share to be right, whatever its enclave did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShareCheck {
    /// Nothing does.
    None,
    /// A proof of equal logarithms, which the share carries.
    Proof,
    /// A pairing with its member's verification key.
    Pairing,
    /// Its tag: an approval holds nothing else that could be wrong.
    Approval,
}

/// How an enclave vouches for a share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    /// It does not.
    None,
    /// With its validity key.
    Signature,
    /// With a MAC, which only other enclaves can check.
    Mac,
}

const SEARCHES: &[Forensics] = &[Forensics::Direct, Forensics::Combinatorial];
/// The length of an ECDSA signature's `r` and `s`.
pub(crate) const ECDSA_LEN: usize = 64;

const TDH2: Row = Row {
    variant: Variant::Standard,
    family: Family::Tdh2,
    curve: Some(CurveId::Ristretto255),
    point_len: 32,
    result_len: 0,
    share_check: ShareCheck::Proof,
    checks_result: true,
    default_approvals: Approvals::Signed,
    forensics: &[Forensics::Direct],
    takes_digests: false,
    is_x_only: false,
};

const COIN: Row = Row { family: Family::Prf, result_len: 32, checks_result: false, ..TDH2 };

const BLS: Row = Row {
    variant: Variant::Standard,
    family: Family::Bls,
    curve: Some(CurveId::Bls12381),
    point_len: 96,
    result_len: 48,
    share_check: ShareCheck::Pairing,
    checks_result: true,
    default_approvals: Approvals::Signed,
    forensics: &[Forensics::Direct],
    takes_digests: false,
    is_x_only: false,
};

const BLS_G2: Row =
    Row { family: Family::BlsG2, curve: Some(CurveId::Bls12381G1), point_len: 192, result_len: 96, ..BLS };

const BLS_COIN: Row = Row { family: Family::BlsCoin, result_len: 32, ..BLS };

/// A split key is a standard one whose enclave signs its shares (SplitTEE, section 3.3).
const fn split(standard: Row, forensics: &'static [Forensics]) -> Row {
    Row { variant: Variant::Split, forensics, ..standard }
}

/// A common key's shares are approvals, which the enclave checks before it acts (SplitTEE, section 3.2).
const fn common(family: Family, result_len: usize) -> Row {
    Row {
        variant: Variant::Common,
        family,
        curve: None,
        point_len: 0,
        result_len,
        share_check: ShareCheck::Approval,
        checks_result: true,
        default_approvals: Approvals::Signed,
        forensics: &[Forensics::Direct],
        takes_digests: false,
        is_x_only: false,
    }
}

/// An interactive key makes no shares of one round, so it has neither points nor a check of them.
const fn interactive(variant: Variant, family: Family, curve: CurveId) -> Row {
    Row { variant, curve: Some(curve), share_check: ShareCheck::None, ..common(family, 64) }
}

const fn shared_ecdsa(curve: CurveId) -> Row {
    Row { takes_digests: true, ..interactive(Variant::Standard, Family::Ecdsa, curve) }
}

/// A hybrid key's approvals are MACs, since a validity signature would fall to a quantum computer.
const fn hybrid(post_quantum_len: usize) -> Row {
    Row { default_approvals: Approvals::Mac, ..common(Family::Suite, post_quantum_len + ECDSA_LEN) }
}

impl Row {
    /// The most points in one share. Those of G2 are twice as long as any other, so half as many fit.
    pub const fn most_points(&self) -> usize {
        if self.point_len > BLS.point_len { limits::BATCH / 2 } else { limits::BATCH }
    }

    /// Whether its keys have a chain code, from which other keys derive.
    pub const fn derives_keys(&self) -> bool {
        matches!(self.curve, Some(CurveId::Secp256k1 | CurveId::P256))
    }

    /// Whether its keys name a [`Protocol`](crate::Protocol).
    pub const fn takes_protocol(&self) -> bool {
        matches!(self.family, Family::Ecdsa)
    }

    /// The forensics of a key that does not choose.
    pub const fn default_forensics(&self) -> Forensics {
        if let [first, ..] = self.forensics { *first } else { Forensics::Direct }
    }
}

impl Scheme {
    /// The table. It has no default arm, so a new scheme does not compile without its row.
    #[doc(hidden)]
    #[inline]
    pub const fn row(self) -> Row {
        match self {
            Self::StandardEncryption => TDH2,
            Self::SplitEncryption => split(TDH2, SEARCHES),
            Self::CommonEncryption => common(Family::Hpke, 0),
            Self::StandardSignature => BLS,
            Self::SplitSignature => split(BLS, SEARCHES),
            Self::CommonSignature => common(Family::Suite, 64),
            Self::StandardCoin => COIN,
            Self::SplitCoin => split(COIN, &[Forensics::Proved, Forensics::None]),
            Self::CommonCoin => common(Family::Hmac, 32),
            Self::StandardCoinBls => BLS_COIN,
            Self::SplitCoinBls => split(BLS_COIN, SEARCHES),
            Self::CommonSignatureBls => common(Family::Suite, 48),
            Self::CommonSignatureP256 | Self::CommonSignatureSecp256k1 => {
                Row { takes_digests: true, ..common(Family::Suite, ECDSA_LEN) }
            }
            Self::CommonSignatureMlDsa44Secp256k1 => hybrid(2420),
            Self::CommonSignatureSlhDsa128fSecp256k1 => hybrid(17_088),
            Self::CommonSignatureFnDsa1024Secp256k1 => hybrid(1280),
            Self::StandardSignatureG2 => BLS_G2,
            Self::SplitSignatureG2 => split(BLS_G2, SEARCHES),
            Self::SplitSignatureEd25519 => interactive(Variant::Split, Family::Frost, CurveId::Edwards25519),
            Self::SplitSignatureBip340 => {
                Row { is_x_only: true, ..interactive(Variant::Split, Family::Frost, CurveId::Secp256k1) }
            }
            Self::StandardSignatureSecp256k1 => shared_ecdsa(CurveId::Secp256k1),
            Self::StandardSignatureP256 => shared_ecdsa(CurveId::P256),
        }
    }

    /// What an enclave holds for this scheme.
    pub const fn variant(self) -> Variant {
        self.row().variant
    }

    #[doc(hidden)]
    pub const fn family(self) -> Family {
        self.row().family
    }

    /// What this scheme is for.
    pub const fn purpose(self) -> Purpose {
        match self.family() {
            Family::Tdh2 | Family::Hpke => Purpose::Decrypt,
            Family::Bls | Family::BlsG2 | Family::Suite | Family::Frost | Family::Ecdsa => Purpose::Sign,
            Family::Prf | Family::BlsCoin | Family::Hmac => Purpose::Coin,
        }
    }

    /// Whether a broken enclave's shares are detected, repaired and blamed under every key of this scheme.
    /// For `split-coin` that depends on the key: ask [`KeySpec::has_forensics`](crate::KeySpec::has_forensics).
    pub const fn has_forensics(self) -> bool {
        matches!(self.row(), Row { variant: Variant::Split, checks_result: true, .. })
    }

    /// Whether a signature takes several rounds. Such a key starts a *job* where others start a request.
    pub const fn is_interactive(self) -> bool {
        matches!(self.family(), Family::Frost | Family::Ecdsa)
    }

    /// Whether the first release's image knows of it.
    pub(crate) const fn is_in_first_release(self) -> bool {
        self.code() <= Self::CommonSignatureFnDsa1024Secp256k1.code()
    }

    pub(crate) fn unsupported(self, problem: &'static str) -> Error {
        Error::Unsupported { scheme: self, problem }
    }
}

/// What a key's shares hold, and how they are judged: its scheme's row, joined with its settings.
///
/// A share's body is a point for each of its member's units and each well-formed item, unit by unit. Then
/// comes one proof, and then one tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    /// What an enclave holds.
    pub variant: Variant,
    /// How an enclave vouches for a share.
    pub tag: Tag,
    /// What shows one share to be right.
    pub share_check: ShareCheck,
    /// Whether a quorum of unchecked shares gives either the right result or none.
    pub checks_result: bool,
    /// Whether a result that fails its check is repaired by the search over subsets alone.
    pub search_only: bool,
    /// The length of one point.
    pub point_len: usize,
}

impl Rules {
    /// The rules of a key with these settings.
    pub fn new(scheme: Scheme, approvals: Approvals, forensics: Forensics) -> Self {
        let Row { variant, share_check, checks_result, point_len, .. } = scheme.row();
        let tag = match (variant, approvals) {
            (Variant::Standard, _) => Tag::None,
            (_, Approvals::Signed) => Tag::Signature,
            (_, Approvals::Mac) => Tag::Mac,
        };
        // The paper's forms leave the proof out. A pairing needs nothing in the share, so it stays.
        let share_check = match (share_check, forensics) {
            (ShareCheck::Proof, Forensics::Combinatorial | Forensics::None) => ShareCheck::None,
            (check, _) => check,
        };
        let search_only = forensics == Forensics::Combinatorial;
        Self { variant, tag, share_check, checks_result, search_only, point_len }
    }

    /// The length of the proof, in a share that has any points.
    pub fn proof_len(&self) -> usize {
        if self.share_check == ShareCheck::Proof { PROOF_LEN } else { 0 }
    }

    /// The length of the tag.
    pub fn tag_len(&self) -> usize {
        match self.tag {
            Tag::None => 0,
            Tag::Signature => 64,
            Tag::Mac => 32,
        }
    }

    /// The length of a body with this many points.
    pub fn body_len(&self, points: usize) -> usize {
        points * self.point_len + if points == 0 { 0 } else { self.proof_len() } + self.tag_len()
    }
}
