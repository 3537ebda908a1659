//! Proof, for anyone with the committee file, that an enclave signed a wrong share.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;

use super::job::Job;
use super::key::Handle;
use super::task::Partial;
use crate::base::sift::Expect;
use crate::base::wire::{Format, Reader};
use crate::math::dleq::{self, PROOF_LEN, Proof, Statement};
use crate::math::group::{Group, Ristretto, Scalar};
use crate::schemes::SharePoint;
use crate::schemes::input::Input;
use crate::{Committee, Error, MemberId, Result, Scheme, Share, Variant, limits};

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

#[derive(Clone)]
enum Carried {
    Checked(Arc<Input>),
    Raw(Arc<[u8]>),
}

/// What one point of a share should have been, for shares that carry no proof to fail.
///
/// Whoever has opened a ciphertext knows `r = log u`, and member `i`'s true point is `r·vkᵢ`. This
/// proves that point without `r`, which would reveal the plaintext.
#[derive(Clone, PartialEq)]
pub(crate) struct Correction {
    slot: usize,
    point: [u8; 32],
    proof: [u8; PROOF_LEN],
}

impl Correction {
    /// The statement `log_G u = log_vk point`, with `u` and `vk`.
    fn statement(
        job: &Job,
        partial: &Partial,
        slot: usize,
        point: &[u8],
    ) -> Option<(Statement, Ristretto, Ristretto)> {
        let u = job.task.as_ref()?.base_bytes().chunks(32).nth(slot)?;
        let key = Self::key(job, partial)?;
        let context = [b"correction".as_slice(), &partial.share.header.to_bytes()].concat();
        Some((Statement::new(&context, u, key, point), Ristretto::read(u)?, Ristretto::read(key)?))
    }

    fn key<'a>(job: &'a Job, partial: &Partial) -> Option<&'a [u8]> {
        job.key
            .committee
            .body()
            .keys
            .get(usize::from(job.key.material.index))?
            .verification_key(partial.position)
    }

    /// Checks one point of a share against `r`, and corrects it if it is wrong.
    pub fn find(job: &Job, partial: &Partial, slot: usize, r: &Scalar) -> Option<Self> {
        let truth = Ristretto::read(Self::key(job, partial)?)? * r;
        if *Ristretto::unwrap(&partial.points).get(slot)? == truth {
            return None;
        }
        let point = truth.to_bytes();
        let (statement, _, key) = Self::statement(job, partial, slot, &point)?;
        Some(Self { slot, point, proof: statement.prove(r, &[key]).try_into().ok()? })
    }

    fn refutes(&self, job: &Job, partial: &Partial) -> Option<bool> {
        let (statement, u, key) = Self::statement(job, partial, self.slot, &self.point)?;
        let truth = Ristretto::read(&self.point)?;
        let proved =
            dleq::verify(&[key], &[Proof { statement, key: u, images: &[truth], bytes: &self.proof }]);
        Some(proved && *Ristretto::unwrap(&partial.points).get(self.slot)? != truth)
    }
}

impl Evidence {
    pub(crate) fn new(job: &Job, share: Share, correction: Option<Correction>) -> Self {
        Self { share, input: Carried::Checked(job.input.clone()), correction }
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
        let read = |r: &mut Reader<'_>| {
            Ok::<_, Error>(Correction {
                slot: r.count(limits::BATCH)?,
                point: *r.array()?,
                proof: *r.array()?,
            })
        };
        let correction = reader.flag()?.then(|| read(&mut reader)).transpose()?;
        reader.finish()?;
        Ok(Self { share, input: Carried::Raw(input.into()), correction })
    }

    /// The encoding.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = FORMAT.writer(256 + self.share.body().len() + self.input().len());
        out.bytes(&self.share.to_bytes()).bytes(self.input()).u8(self.correction.is_some().into());
        if let Some(Correction { slot, point, proof }) = &self.correction {
            out.count(*slot).raw(point).raw(proof);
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
        let key = Handle::new(committee, index, None, Default::default())?;
        let input = Input::parse(&key.material.spec, self.input())
            .map_err(|_| not_valid("its input does not fit its key"))?;
        self.holds(&Job::new(key, input))?;
        Ok(self.share.member())
    }

    pub(crate) fn holds(&self, job: &Job) -> Result<()> {
        if job.variant() != Variant::Split {
            return Err(not_valid("only split keys give evidence"));
        }
        let position = job
            .admit(&self.share)
            .map_err(|_| not_valid("its share is not a member's share of its input"))?;
        if job.signed(&[&self.share], Expect::Good) != [true] {
            return Err(not_valid("the member's enclave did not sign its share"));
        }
        let wrong = match (job.decode(self.share.clone(), position), &self.correction) {
            (Err(_), None) => true,
            (Ok(partial), None) => job.can_verify() && job.right(&[&partial], Expect::Good) == [false],
            (Ok(partial), Some(correction)) => {
                job.spec().scheme == Scheme::SplitEncryption
                    && correction.refutes(job, &partial) == Some(true)
            }
            (Err(_), Some(_)) => false,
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
