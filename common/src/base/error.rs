//! What can go wrong, and whose fault it is.

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use crate::base::wire::{Reader, Writer};
use crate::{Epoch, MemberId, Scheme, limits};

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// Why a call failed.
///
/// Only [`Error::Share`] says anything about another member. In particular [`Error::Enclave`] and
/// [`Error::Backend`] mean that this member's own enclave did not do its work.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Bytes or arguments that are not what they should be.
    #[error("invalid {what}: {problem}")]
    #[non_exhaustive]
    Invalid {
        /// The thing that was being read.
        what: &'static str,
        /// What is wrong with it.
        problem: String,
    },
    /// An encoding from a release that this one does not know.
    #[error(
        "this {what} has format version {found}, and this release reads up to version {known}; upgrade Quorate"
    )]
    #[non_exhaustive]
    Version {
        /// The thing that was being read.
        what: &'static str,
        /// Its version.
        found: u64,
        /// The newest version that this release reads.
        known: u8,
    },
    /// Something larger than one of the [`limits`](crate::limits).
    #[error("too many {what}: {size}, and the limit is {limit}")]
    #[non_exhaustive]
    Limit {
        /// What was counted.
        what: &'static str,
        /// How many there were.
        size: usize,
        /// How many there may be.
        limit: usize,
    },
    /// The committee has no key of this name.
    #[error("the committee has no key named {name:?}; it has: {}", known.join(", "))]
    #[non_exhaustive]
    UnknownKey {
        /// The name asked for.
        name: String,
        /// The names that the committee has.
        known: Vec<String>,
    },
    /// The key's scheme cannot do this.
    #[error("a {scheme} key {problem}")]
    #[non_exhaustive]
    Unsupported {
        /// The key's scheme.
        scheme: Scheme,
        /// What it cannot do, and what can.
        problem: &'static str,
    },
    /// The step needs a member's enclave, and the key came from a bare committee.
    #[error("this step needs a member's enclave; take the key from a member, not from the committee")]
    NoEnclave,
    /// A share that does not count.
    #[error("share from member {member} {reason}")]
    Share {
        /// The member that the share names. Anyone may have written that name.
        member: MemberId,
        /// Why it does not count.
        reason: Rejection,
    },
    /// Fewer good shares from distinct members than the quorum.
    #[error("too few good shares: {have} of the {need} needed")]
    TooFewShares {
        /// The good shares on hand.
        have: usize,
        /// The quorum.
        need: usize,
    },
    /// Fewer of the old operators have signed a succession than their `n-t`.
    #[error("{have} of the old operators have signed the succession, and n-t = {need} must")]
    #[non_exhaustive]
    TooFewSigners {
        /// Those who have.
        have: usize,
        /// The old committee's `n-t`.
        need: usize,
    },
    /// The ciphertext is malformed, so there is no share of it.
    #[error("the ciphertext is malformed: {0}")]
    Malformed(Flaw),
    /// A signature, proof, opening or piece of evidence that does not hold.
    #[error("the {what} is not valid: {problem}")]
    #[non_exhaustive]
    VerificationFailed {
        /// The thing that was checked.
        what: &'static str,
        /// Why it does not hold.
        problem: &'static str,
    },
    /// The enclave ran, and refused.
    #[error("the enclave refused: {0}")]
    Enclave(Refusal),
    /// The enclave could not be run, or the system gave no randomness.
    #[error("{0}")]
    Backend(String),
    /// There is no such file or directory.
    #[error("{path}: no such file or directory")]
    #[non_exhaustive]
    NotFound {
        /// The file or directory.
        path: String,
    },
    /// The disk failed.
    #[error("{path}: {problem}")]
    #[non_exhaustive]
    Disk {
        /// The file or directory.
        path: String,
        /// What the system said.
        problem: String,
    },
    /// A file whose content is wrong.
    #[error("{path}: {cause}")]
    #[non_exhaustive]
    File {
        /// The file.
        path: String,
        /// What is wrong with it.
        cause: Box<Error>,
    },
}

#[doc(hidden)]
impl Error {
    #[cold]
    pub fn invalid(what: &'static str, problem: impl Into<String>) -> Self {
        // A problem may quote hostile input of any length.
        const LONGEST: usize = 1000;
        let mut problem: String = problem.into();
        if problem.len() > LONGEST {
            problem.truncate(problem.floor_char_boundary(LONGEST));
            problem.push('…');
        }
        Self::Invalid { what, problem }
    }

    pub fn in_file(self, path: impl ToString) -> Self {
        Self::File { path: path.to_string(), cause: self.into() }
    }

    pub fn not_found(path: String) -> Self {
        Self::NotFound { path }
    }

    pub fn disk(path: String, problem: String) -> Self {
        Self::Disk { path, problem }
    }
}

/// Why a share does not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Rejection {
    /// It was made in another epoch.
    #[error("is for epoch {found}, but this key is in epoch {expected}")]
    OtherEpoch {
        /// The share's epoch.
        found: Epoch,
        /// The key's epoch.
        expected: Epoch,
    },
    /// It was made by another committee.
    #[error("is for another committee; compare the fingerprints")]
    OtherCommittee,
    /// It was made with another of the committee's keys.
    #[error("is for another key of this committee")]
    OtherKey,
    /// It names another scheme than the key's.
    #[error("is for another scheme")]
    OtherScheme,
    /// It was made for another input, or under another label.
    #[error("is for another input or label")]
    OtherInput,
    /// Its member is not in the committee.
    #[error("names a member who is not in the committee")]
    UnknownMember,
    /// The application has excluded its member.
    #[error("is ignored, because that member is excluded")]
    Excluded,
    /// Its length, a point or a scalar is not well formed.
    #[error("has a wrong length, or holds an invalid point or scalar")]
    Encoding,
    /// Its validity signature or its MAC does not hold.
    #[error("was not made by that member's enclave: its signature or MAC does not hold")]
    NotAuthentic,
    /// Its proof or its pairing check fails.
    #[error("is wrong: it fails the check against that member's verification key")]
    Wrong,
    /// The member already has another share that counts.
    #[error("differs from the share that this member has already sent")]
    Conflict,
}

impl Rejection {
    pub(crate) fn of(self, member: MemberId) -> Error {
        Error::Share { member, reason: self }
    }
}

/// What is wrong with a malformed ciphertext. Every honest member finds the same flaw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Flaw {
    /// It is not a ciphertext of the key's scheme.
    #[error("it is cut, holds an invalid point or scalar, or is not a ciphertext of this scheme")]
    Encoding,
    /// Its format version is not one that this release knows.
    #[error("it has a format version that this release does not know")]
    Version,
    /// It has another label than the expected one.
    #[error("it has another label than the expected one")]
    Label,
    /// Its proof does not hold.
    #[error("its proof does not hold; it was changed, or made for another key")]
    Proof,
    /// Its masked seed is not the one that it was made with.
    #[error("its masked seed is wrong")]
    Seed,
    /// Its body does not open under the right key.
    #[error("its body does not open; it was changed, or made for another key")]
    Body,
}

impl Flaw {
    /// What each byte in an enclave's reply stands for.
    const CODES: [Option<Self>; 7] = [
        None,
        Some(Self::Encoding),
        Some(Self::Version),
        Some(Self::Label),
        Some(Self::Proof),
        Some(Self::Seed),
        Some(Self::Body),
    ];

    #[doc(hidden)]
    pub fn code(flaw: Option<Self>) -> u8 {
        (0..).zip(Self::CODES).find_map(|(code, entry)| (entry == flaw).then_some(code)).unwrap_or(u8::MAX)
    }

    pub(crate) fn from_code(code: u8) -> Result<Option<Self>> {
        Self::CODES
            .get(usize::from(code))
            .copied()
            .ok_or_else(|| Error::invalid("flaw", "its number is unknown"))
    }

    pub(crate) fn unreadable(error: Error) -> Self {
        if matches!(error, Error::Version { .. }) { Self::Version } else { Self::Encoding }
    }
}

/// An enclave's answer to a call that it will not carry out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{detail}")]
#[non_exhaustive]
pub struct Refusal {
    /// The kind of cause.
    pub kind: RefusalKind,
    /// The cause and the remedy, in words.
    pub detail: String,
}

crate::base::wire::coded! {
    /// The kinds of [`Refusal`].
    RefusalKind, "kind of refusal" {
        /// The call could not be read, or is past a limit.
        Request = 1, "request";
        /// The call does not fit what the enclave has done so far.
        State = 2, "state";
        /// The sealed state is changed, cut, or from another machine, build or committee.
        Sealed = 3, "sealed";
        /// Randomness, sealing or attestation failed.
        Platform = 4, "platform";
        /// A check of set-up or handover failed.
        Protocol = 5, "protocol";
    }
}

#[doc(hidden)]
impl Refusal {
    pub fn new(kind: RefusalKind, detail: impl Into<String>) -> Self {
        Self { kind, detail: detail.into() }
    }

    pub fn write(&self, out: &mut Writer) {
        out.u8(self.kind.code()).bytes(self.detail.as_bytes());
    }

    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let kind = RefusalKind::from_code(reader.u8()?)?;
        Ok(Self::new(kind, String::from_utf8_lossy(reader.bytes(limits::FILE)?)))
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::Enclave(refusal)
    }
}

/// Inside the enclave, whatever fails to parse is the host's request.
#[doc(hidden)]
impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match error {
            Error::Enclave(refusal) => refusal,
            other => Self::new(RefusalKind::Request, alloc::format!("{other}")),
        }
    }
}
