//! A committee's keys.

use std::mem::MaybeUninit;

use quorate::{Coin, Committee, Decrypt, Key, KeySpec, MemberId, Quorum, Sign};

use crate::arguments::{QuorateMemory, QuorateText, required};
use crate::committee::QuorateCommittee;
use crate::error::{Failure, QuorateError, Result, create, free, guard};
use crate::member::QuorateMember;

/// What a key is taken for: `QUORATE_DECRYPT`, `QUORATE_SIGN` or `QUORATE_COIN`.
pub type QuoratePurpose = u32;
/// Decrypting.
pub const QUORATE_DECRYPT: QuoratePurpose = 1;
/// Signing.
pub const QUORATE_SIGN: QuoratePurpose = 2;
/// Tossing coins.
pub const QUORATE_COIN: QuoratePurpose = 3;

/// A key's name, scheme and settings, in the words of a roster file.
#[repr(C)]
pub struct QuorateKeySpec<'a> {
    /// Up to 64 letters, digits, `-`, `_` and `.`.
    pub name: QuorateText<'a>,
    /// Such as "standard-signature".
    pub scheme: QuorateText<'a>,
    /// From `t+1` to `n-t`.
    pub quorum: u16,
    /// For common keys: "signed" or "mac". Null is the scheme's default.
    pub approvals: QuorateText<'a>,
    /// For split keys: "direct", "combinatorial", "proved" or "none". Null is the scheme's default.
    pub forensics: QuorateText<'a>,
    /// For ECDSA keys: sign 32-byte digests, with a recovery id.
    pub digests: bool,
    /// In a handover: make the key anew, instead of carrying it over.
    pub rotate: bool,
    /// A common key that is carried over though someone may have read it.
    pub exposed: bool,
}

impl QuorateKeySpec<'_> {
    pub(crate) fn parse(&self) -> Result<KeySpec> {
        let quorum = Quorum::new(self.quorum)?;
        let mut spec = KeySpec::new(self.name.get("name")?, self.scheme.parse("scheme")?, quorum);
        spec.approvals = self.approvals.parse_or("approvals", spec.approvals)?;
        spec.forensics = self.forensics.parse_or("forensics", spec.forensics)?;
        spec.digests = self.digests;
        Ok(spec)
    }

    pub(crate) fn describe(spec: &KeySpec, committee: &Committee, memory: &mut QuorateMemory) -> Self {
        Self {
            name: memory.text(&spec.name),
            scheme: memory.text(spec.scheme),
            quorum: spec.quorum.get(),
            approvals: memory.text(spec.approvals),
            forensics: memory.text(spec.forensics),
            digests: spec.digests,
            rotate: false,
            exposed: committee.is_exposed(&spec.name),
        }
    }
}

/// A key for signing, decrypting or tossing coins.
pub struct QuorateKey(pub(crate) AnyKey);

pub(crate) enum AnyKey {
    Decrypt(Key<Decrypt>),
    Sign(Key<Sign>),
    Coin(Key<Coin>),
}

/// Takes a key from a member or a committee, whose `key` methods share no trait.
macro_rules! take_key {
    ($holder:expr, $name:expr, $purpose:expr) => {{
        let (holder, name) = ($holder, $name.get("name")?);
        Ok(QuorateKey(match $purpose {
            QUORATE_DECRYPT => AnyKey::Decrypt(holder.key(name)?),
            QUORATE_SIGN => AnyKey::Sign(holder.key(name)?),
            QUORATE_COIN => AnyKey::Coin(holder.key(name)?),
            other => {
                let problem = format!("{other} is not QUORATE_DECRYPT, QUORATE_SIGN or QUORATE_COIN");
                return Err(Failure::invalid("purpose", problem));
            }
        }))
    }};
}

/// A member's key of this name, which must be for this purpose.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_member_key(
    member: Option<&QuorateMember>,
    name: QuorateText<'_>,
    purpose: QuoratePurpose,
    out: Option<&mut MaybeUninit<*mut QuorateKey>>,
) -> Option<Box<QuorateError>> {
    create(out, || take_key!(&required(member, "member")?.0, name, purpose))
}

/// The same key for an observer, who checks and combines standard and split shares, and makes none.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_committee_key(
    committee: Option<&QuorateCommittee>,
    name: QuorateText<'_>,
    purpose: QuoratePurpose,
    out: Option<&mut MaybeUninit<*mut QuorateKey>>,
) -> Option<Box<QuorateError>> {
    create(out, || take_key!(&required(committee, "committee")?.0, name, purpose))
}

/// Has collectors that start from now on ignore this member. Nothing is stored. An observer does this on
/// evidence; a member calls `quorate_member_convict`.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_key_exclude(key: Option<&QuorateKey>, member: u16) -> Option<Box<QuorateError>> {
    guard(|| {
        let member = MemberId::new(member)?;
        match &required(key, "key")?.0 {
            AnyKey::Decrypt(key) => key.exclude(member),
            AnyKey::Sign(key) => key.exclude(member),
            AnyKey::Coin(key) => key.exclude(member),
        }
        Ok(())
    })
}

/// Frees a key.
#[unsafe(no_mangle)]
pub extern "C" fn quorate_key_free(key: Option<Box<QuorateKey>>) {
    free(key);
}
