//! Proof, for anyone with the committee file, that an enclave signed a wrong share.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;

use super::correction::Correction;
use super::key_state::KeyState;
use super::request_state::RequestState;
use crate::base::codec::Codec;
use crate::base::sift::Expect;
use crate::base::wire::Format;
use crate::schemes::input::Input;
use crate::schemes::table::ShareCheck;
use crate::{Committee, Error, MemberId, Result, Share, Variant, limits};

const FORMAT: Format = Format { what: "evidence", magic: *b"QRev", version: 1 };

/// A validly signed, wrong share, with the input that it is wrong for.
///
/// An intact enclave never signs such a share, so this convicts its member. It holds the messages,
/// tosses or ciphertexts of the request, and never a plaintext. Clones share the input.
///
/// ```
/// use quorate::{Evidence, KeySpec, MemberId, Quorum, Scheme, Sign, testing::Dealer};
///
/// let dealer = Dealer::new(7, 1..=3, 1, &[KeySpec::new("votes", Scheme::SplitSignature, Quorum::new(2)?)])?;
/// let (committee, culprit) = (dealer.committee(), MemberId::new(3)?);
/// let wrong = dealer.broken_member(culprit)?.key::<Sign>("votes")?.request(b"block 7")?.share()?;
///
/// // A collector puts the same among its bad shares.
/// let evidence = committee.key::<Sign>("votes")?.request(b"block 7")?.accuse(&wrong).unwrap();
/// assert_eq!(Evidence::from_bytes(&evidence.to_bytes())?.verify(committee)?, culprit);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Evidence {
    share: Share,
    input: Carried,
    correction: Option<Correction>,
}

/// The input, shared with the request that found the share, or as it was read from hostile bytes.
#[derive(Clone)]
enum Carried {
    Checked(Arc<Input>),
    Raw(Arc<[u8]>),
}

impl Evidence {
    pub(crate) fn new(state: &RequestState, share: Share, correction: Option<Correction>) -> Self {
        Self { share, input: Carried::Checked(state.input.clone()), correction }
    }

    /// Evidence against a FROST share. What it is wrong for is an encoded task and ticket.
    #[cfg(feature = "frost")]
    pub(crate) fn of_ticket(share: Share, task_and_ticket: Vec<u8>) -> Self {
        Self { share, input: Carried::Raw(task_and_ticket.into()), correction: None }
    }

    fn input(&self) -> &[u8] {
        match &self.input {
            Carried::Checked(input) => input.as_bytes(),
            Carried::Raw(bytes) => bytes,
        }
    }

    /// Reads what [`Evidence::to_bytes`] wrote. It proves nothing until it is [verified](Self::verify).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        limits::check("bytes of evidence", bytes.len(), limits::FILE)?;
        let mut reader = FORMAT.reader(bytes)?;
        let (share, input) = (Share::from_bytes(reader.bytes(limits::FILE)?)?, reader.bytes(Input::LIMIT)?);
        let correction = reader.flag()?.then(|| Correction::read(&mut reader)).transpose()?;
        reader.finish()?;
        Ok(Self { share, input: Carried::Raw(input.into()), correction })
    }

    /// The encoding.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = FORMAT.writer(256 + self.share.body().len() + self.input().len());
        out.bytes(&self.share.to_bytes()).bytes(self.input()).u8(self.correction.is_some().into());
        if let Some(correction) = &self.correction {
            correction.write(&mut out);
        }
        out.finish()
    }

    /// The accused share, which names a member, an epoch and a committee.
    pub fn share(&self) -> &Share {
        &self.share
    }

    /// Checks the evidence against the committee that it names, and gives the convicted member.
    pub fn verify(&self, committee: &Committee) -> Result<MemberId> {
        let index = usize::from(self.share.header.key);
        if self.share.fingerprint() != committee.fingerprint() || index >= committee.keys().len() {
            return Err(not_valid("it is about another committee, or another epoch"));
        }
        let key = KeyState::new(committee, index, None, Default::default())?;
        key.decoded.spec.check_built()?;
        #[cfg(feature = "frost")]
        if key.decoded.spec.scheme.is_interactive() {
            let is_wrong =
                super::frost_share::is_signed_and_wrong(committee.signed(), &self.share, self.input());
            return (self.correction.is_none() && is_wrong == Some(true))
                .then_some(self.share.member())
                .ok_or(not_valid("it does not show a signed share to be wrong for its ticket"));
        }
        let input = Input::parse(&key.decoded.spec, self.input())
            .and_then(|input| committee.signed().check_batch(&key.decoded.spec, input))
            .map_err(|_| not_valid("its input does not fit its key"))?;
        self.holds(&RequestState::new(key, input))?;
        Ok(self.share.member())
    }

    /// Checks the evidence against the request that its share is for.
    pub(crate) fn holds(&self, state: &RequestState) -> Result<()> {
        if state.rules().variant != Variant::Split {
            return Err(not_valid("only split keys give evidence"));
        }
        let voter = state
            .admit(&self.share)
            .map_err(|_| not_valid("its share is not a member's share of its input"))?;
        if !state.is_signed(&self.share) {
            return Err(not_valid("the member's enclave did not sign its share"));
        }
        let wrong = match (state.decode(self.share.clone(), voter), &self.correction) {
            // An intact enclave signs no body that does not decode.
            (Err(_), None) => true,
            (Err(_), Some(_)) => false,
            (Ok(decoded), None) => {
                state.rules().share_check != ShareCheck::None
                    && state.verify_each(&[&decoded], Expect::Good) == [false]
            }
            (Ok(decoded), Some(correction)) => correction.refutes(state, &decoded) == Some(true),
        };
        wrong.then_some(()).ok_or(not_valid("it does not show the share to be wrong"))
    }
}

fn not_valid(problem: &'static str) -> Error {
    Error::VerificationFailed { what: "evidence", problem }
}

impl PartialEq for Evidence {
    fn eq(&self, other: &Self) -> bool {
        (&self.share, self.input(), &self.correction) == (&other.share, other.input(), &other.correction)
    }
}

impl Eq for Evidence {}

impl fmt::Debug for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Evidence").field(&self.share).finish()
    }
}
