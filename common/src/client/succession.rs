//! Proof, for anyone who trusts one committee, of which committee follows it.

use alloc::vec::Vec;

use super::committee::Committee;
use crate::base::codec::Codec;
use crate::base::wire::Format;
use crate::committee::{Endorsements, signers};
use crate::math::transcript::Transcript;
use crate::{Error, Fingerprint, MemberId, Result, limits, message};

const FORMAT: Format = Format { what: "succession", magic: *b"QRsu", version: 1 };

message! {
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Signed {
        pub old: Fingerprint,
        pub new: Fingerprint,
        pub signatures: Endorsements,
    }
}

/// Old operators' signatures that one committee has succeeded theirs. The old `n-t` make it a proof.
///
/// A client that trusts one committee follows such proofs, one epoch at a time, to today's. Operators who
/// have retired can forge what followed them, so start from a recent committee.
///
/// A proof rules out a second successor only if `n > 3t` and no honest operator signs two. In a smaller
/// committee, two sets of `n-t` signers may have only faulty members in common.
///
/// ```
/// use quorate::{Committee, Succession};
///
/// /// Gives the last committee of `history`, if each is proved to follow the one before.
/// fn follow(trusted: Committee, history: &[(Vec<u8>, Vec<u8>)]) -> quorate::Result<Committee> {
///     history.iter().try_fold(trusted, |old, (committee_file, proof)| {
///         let new = Committee::from_json(committee_file)?;
///         Succession::from_bytes(proof)?.verify(&old, &new)?;
///         Ok(new)
///     })
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Succession(Signed);

fn not_valid(problem: &'static str) -> Error {
    Error::VerificationFailed { what: "succession", problem }
}

impl Succession {
    /// One that nobody has signed yet. Fails unless `new` names `old`, and is of the next epoch.
    pub fn new(old: &Committee, new: &Committee) -> Result<Self> {
        if new.previous() != Some(old.fingerprint()) || old.epoch().next() != Ok(new.epoch()) {
            return Err(not_valid("the successor does not name this committee as the epoch before its own"));
        }
        Ok(Self(Signed { old: old.fingerprint(), new: new.fingerprint(), signatures: Vec::new() }))
    }

    /// Reads what [`Succession::to_bytes`] or `quorate succeed` wrote. It proves nothing until it is
    /// [verified](Self::verify).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let signed = Signed::from_bytes(FORMAT.what, FORMAT.reader(bytes)?.rest())?;
        limits::check("signatures", signed.signatures.as_slice().len(), limits::MEMBERS)?;
        if !signed.signatures.is_sorted_by(|a, b| a.0 < b.0) {
            return Err(Error::invalid(FORMAT.what, "its signers repeat, or are not in rising order"));
        }
        Ok(Self(signed))
    }

    /// The encoding.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = FORMAT.writer(self.0.len());
        self.0.write(&mut out);
        out.finish()
    }

    /// The committee that it says has handed over.
    pub fn previous(&self) -> Fingerprint {
        self.0.old
    }

    /// The committee that it says has taken over.
    pub fn successor(&self) -> Fingerprint {
        self.0.new
    }

    /// The old members whose signatures it claims to hold, rising.
    pub fn signers(&self) -> impl ExactSizeIterator<Item = MemberId> + '_ {
        self.0.signatures.iter().map(|&(signer, _)| signer)
    }

    /// Takes the signatures of `other`, which must be about the same two committees and hold no false one.
    /// If that fails, nothing changes.
    pub fn merge(&mut self, old: &Committee, other: &Self) -> Result<()> {
        other.check(self, old)?;
        for &(signer, signature) in &other.0.signatures {
            self.insert(signer, signature);
        }
        Ok(())
    }

    /// Checks that `n-t` of `old`'s operators have signed that `new` succeeds it.
    ///
    /// # Errors
    ///
    /// [`Error::TooFewSigners`] if all that it holds is good, but not enough. Otherwise
    /// [`Error::VerificationFailed`].
    pub fn verify(&self, old: &Committee, new: &Committee) -> Result<()> {
        self.check(&Self::new(old, new)?, old)?;
        let tally = old.signed().voters().count(self.signers(), (old.size() - old.faults()).into());
        tally
            .is_reached()
            .then_some(())
            .ok_or(Error::TooFewSigners { have: tally.have(), need: tally.need() })
    }

    /// Checks that it is about the same committees as `expected`, and that each signature holds.
    fn check(&self, expected: &Self, old: &Committee) -> Result<()> {
        if (self.0.old, self.0.new, old.fingerprint()) != (expected.0.old, expected.0.new, expected.0.old) {
            return Err(not_valid("it is about other committees; compare the fingerprints"));
        }
        if !signers(&self.0.signatures, &self.statement(), |id| old.operator(id)).eq(self.signers()) {
            return Err(not_valid("it holds a signature that is not its old operator's"));
        }
        Ok(())
    }

    /// What each old operator signs.
    #[doc(hidden)]
    pub fn statement(&self) -> [u8; 64] {
        Transcript::new("succession").bytes(self.0.old.as_bytes()).bytes(self.0.new.as_bytes()).wide()
    }

    /// Adds a signature without checking it, unless that member has one.
    #[doc(hidden)]
    pub fn insert(&mut self, signer: MemberId, signature: [u8; 64]) {
        if let Err(place) = self.0.signatures.binary_search_by_key(&signer, |entry| entry.0) {
            self.0.signatures.insert(place, (signer, signature));
        }
    }
}
