//! Committees for tests: dealt from a seed, of any size, with enclaves that can be broken.
//!
//! This module needs the `testing` feature.
//!
//! **Anyone who knows the seed knows every key.** Real committees come from [`setup`](crate::setup).
//!
//! ```
//! use quorate::testing::Dealer;
//! use quorate::{KeySpec, MemberId, Progress, Quorum, Scheme, Sign};
//!
//! let votes = KeySpec::new("votes", Scheme::SplitSignature, Quorum::new(2)?);
//! let dealer = Dealer::new(7, 1..=3, 1, &[votes])?;
//! let culprit = MemberId::new(1)?;
//!
//! let mut collector = dealer.committee().key::<Sign>("votes")?.request(b"block")?.collector();
//! for id in dealer.committee().members() {
//!     let member = if id == culprit { dealer.broken_member(id)? } else { dealer.member(id)? };
//!     collector.insert(member.key::<Sign>("votes")?.request(b"block")?.share()?)?;
//! }
//! let Progress::Done(done) = collector.poll()? else { panic!("two right shares are a quorum") };
//! assert_eq!(done.bad_shares[0].evidence.as_ref().unwrap().verify(dealer.committee())?, culprit);
//! # Ok::<(), quorate::Error>(())
//! ```

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use quorate_common::internal::calls::{self, Call, Codec, ShareReply};
use quorate_common::internal::client::EnclaveHandle;
use quorate_common::internal::committee::share::Header;
use quorate_common::internal::math::curve::CurveId;
use quorate_common::internal::math::ed25519::SigningKey;
use quorate_common::internal::math::group::{G1, G2, Ristretto};
use quorate_common::internal::math::transcript::Transcript;
use quorate_common::internal::schemes::input::Input;
use quorate_common::internal::schemes::{Public, SharePoint};
use quorate_common::{Committee, Decrypt, Error, Flaw, KeySpec, MemberId, PublicKey, Result, Share, Variant};
use quorate_trusted::Enclave;
use quorate_trusted::testing::{Secrets, deal};

use crate::backend::Software;
use crate::member::Opened;
use crate::{Member, Sealed};

/// Makes a committee's keys in one place, and keeps them all.
#[derive(Clone)]
pub struct Dealer {
    committee: Committee,
    secrets: Arc<[Secrets]>,
}

impl Dealer {
    /// Deals `keys` to the members with these ids. The same arguments give the same committee.
    pub fn new(seed: u64, ids: impl IntoIterator<Item = u16>, faults: u16, keys: &[KeySpec]) -> Result<Self> {
        Self::weighted(seed, ids.into_iter().map(|id| (id, 1)), faults, keys)
    }

    /// The same for members with these ids and weights.
    pub fn weighted(
        seed: u64,
        weights: impl IntoIterator<Item = (u16, u16)>,
        faults: u16,
        keys: &[KeySpec],
    ) -> Result<Self> {
        let weights = weights.into_iter().map(|(id, weight)| Ok((MemberId::new(id)?, weight)));
        let (committee, secrets) = deal(seed, &weights.collect::<Result<Vec<_>>>()?, faults, keys)?;
        Ok(Self { committee: committee.into(), secrets: secrets.into() })
    }

    /// Takes over a committee that set-up made on the software back end, from all its members'
    /// sealed keys.
    pub fn from_sealed<'a>(committee: Committee, sealed: impl IntoIterator<Item = &'a [u8]>) -> Result<Self> {
        let secrets = sealed.into_iter().map(|sealed| Secrets::unseal(&Software, sealed));
        Ok(Self { committee, secrets: secrets.collect::<Result<_, _>>()? })
    }

    /// The committee.
    pub fn committee(&self) -> &Committee {
        &self.committee
    }

    #[doc(hidden)]
    pub fn secrets(&self, id: MemberId) -> Result<&Secrets> {
        let secrets = self.secrets.iter().find(|secrets| secrets.member == id);
        secrets.ok_or_else(|| Error::invalid("member id", format!("{id} is not in the committee")))
    }

    fn enclave(&self, id: MemberId) -> Result<Opened> {
        Ok(Opened(
            id,
            Arc::new(Enclave::dealt(Software, self.committee.signed().clone(), self.secrets(id)?.clone())?),
        ))
    }

    /// An honest member, on the software back end.
    pub fn member(&self, id: MemberId) -> Result<Member> {
        Ok(Member::new(self.committee.clone(), Arc::new(self.enclave(id)?)))
    }

    /// A member whose enclave is broken: its standard and split shares are wrong, and the split ones
    /// validly signed. So are its parts of a job's signature. Its approvals are unchanged, since an approval cannot be wrong.
    pub fn broken_member(&self, id: MemberId) -> Result<Member> {
        Ok(Member::new(self.committee.clone(), Arc::new(Broken(self.enclave(id)?, self.clone()))))
    }

    /// An honest member whose enclave fails every call while `down` is set.
    pub fn failing_member(&self, id: MemberId, down: Arc<AtomicBool>) -> Result<Member> {
        Ok(Member::new(self.committee.clone(), Arc::new(Failing(self.enclave(id)?, down))))
    }

    /// A member's keys, sealed for [`Member::from_sealed`] on the software back end.
    pub fn sealed(&self, id: MemberId) -> Result<Sealed> {
        Ok(self.secrets(id)?.seal(&Software)?.into())
    }

    /// What a faulty host with an intact enclave can make of `share`: one that is well formed but
    /// wrong, and whose proof, signature or MAC no longer holds.
    pub fn forge(&self, share: &Share) -> Result<Share> {
        let mut bytes = share.to_bytes();
        let body = bytes.len() - share.body().len();
        spoil(self.spec(share.header().key)?, share.member(), bytes.get_mut(body..).unwrap_or_default());
        Share::from_bytes(&bytes)
    }

    /// Replaces the validity signature that ends `body`, as a broken enclave can.
    #[doc(hidden)]
    pub fn vouch(&self, header: &Header, body: &mut [u8]) -> Result<()> {
        let (content, signature) =
            body.split_last_chunk_mut().ok_or_else(|| Error::invalid("share", "it has no signature"))?;
        *signature = SigningKey::from_seed(&self.secrets(header.member)?.validity)
            .sign(&header.subject().vouched(header.member, content));
        Ok(())
    }

    fn spec(&self, index: u8) -> Result<&KeySpec> {
        self.committee
            .keys()
            .nth(index.into())
            .ok_or_else(|| Error::invalid("key", "the committee has none at this position"))
    }
}

/// Moves a body's first point by an amount that differs for each member, or else damages its tag.
fn spoil(spec: &KeySpec, member: MemberId, body: &mut [u8]) {
    fn shift<P: SharePoint>(member: MemberId, body: &mut [u8]) -> Option<()> {
        let bytes = body.get_mut(..P::WIDTH)?;
        let wrong = P::read_or_identity(bytes)? + P::hash(b"quorate testing", &member.get().to_be_bytes());
        bytes.copy_from_slice(wrong.write().as_ref());
        Some(())
    }
    let shifted = match spec.scheme.row().curve.filter(|_| body.len() > spec.rules().tag_len()) {
        Some(CurveId::Ristretto255) => shift::<Ristretto>(member, body),
        Some(CurveId::Bls12381) => shift::<G1>(member, body),
        Some(CurveId::Bls12381G1) => shift::<G2>(member, body),
        _ => None,
    };
    if let (None, Some(byte)) = (shifted, body.iter_mut().nth_back(31)) {
        *byte ^= 1;
    }
}

/// A hostile client's ciphertext, which passes the public check and then turns out to have `flaw`:
/// [`Flaw::Body`] or, except under a common key, [`Flaw::Seed`].
pub fn malformed(key: &PublicKey<Decrypt>, flaw: Flaw, random: &[u8; 32], label: &[u8]) -> Result<Vec<u8>> {
    let mut ciphertext = key.encrypt_with(random, label, b"")?;
    match (Public::parse(key.scheme(), false, key.raw())?, flaw, ciphertext.last_mut()) {
        (Public::Tdh2(key), Flaw::Seed | Flaw::Body, _) => {
            ciphertext = key.malformed(
                &Transcript::new("malformed").bytes(random).digest(),
                label,
                flaw == Flaw::Seed,
            );
        }
        (_, Flaw::Body, Some(tag)) => *tag ^= 1,
        _ => return Err(Error::invalid("flaw", "no ciphertext of this key passes the public check with it")),
    }
    Ok(ciphertext)
}

/// Runs a job in this process, with no message lost. Each of `jobs` is one member's, who approves it. The first
/// member also coordinates. If they are too few, the outcome is *undecided*.
#[cfg(feature = "signing")]
pub fn run_job(jobs: &[crate::signing::Job]) -> Result<(crate::signing::Outcome, Vec<crate::Evidence>)> {
    use crate::signing::{Action, Outcome};

    let signers = jobs.iter().map(|job| Ok((job.key().member().ok_or(Error::NoEnclave)?, job.approve()?)));
    let mut signers: Vec<_> = signers.collect::<Result<_>>()?;
    let (Some(first), Some(&(leader, _))) = (jobs.first(), signers.first()) else {
        return Err(Error::NoEnclave);
    };
    let (mut coordinator, mut evidence) = (first.coordinate(), Vec::new());
    while let Some(action) = coordinator.poll() {
        match action {
            Action::Send { to, bytes } => {
                let Some((_, signer)) = signers.iter_mut().find(|signer| signer.0 == to) else { continue };
                signer.receive(leader, &bytes)?;
                while let Some(Action::Send { bytes, .. }) = signer.poll() {
                    coordinator.receive(to, &bytes)?;
                }
            }
            Action::Evidence(found) => evidence.push(found),
            Action::Done(outcome) => return Ok((outcome, evidence)),
            _ => {}
        }
    }
    Ok((Outcome::Undecided, evidence))
}

struct Failing(Opened, Arc<AtomicBool>);

impl EnclaveHandle for Failing {
    fn member(&self) -> MemberId {
        self.0.member()
    }

    fn call(&self, request: &[u8]) -> Result<Vec<u8>> {
        if self.1.load(Ordering::Relaxed) {
            return Err(Error::Backend("the enclave is down".into()));
        }
        self.0.call(request)
    }
}

struct Broken(Opened, Dealer);

impl EnclaveHandle for Broken {
    fn member(&self) -> MemberId {
        self.0.member()
    }

    fn call(&self, request: &[u8]) -> Result<Vec<u8>> {
        let Self(enclave, dealer) = self;
        let reply = enclave.call(request)?;
        let call = match Call::from_bytes("call", request) {
            Ok(Call::Share(call)) => call,
            #[cfg(feature = "signing")]
            Ok(Call::Signing(call)) => return self.spoil_part(&call, reply),
            _ => return Ok(reply),
        };
        let spec = dealer.spec(call.key)?;
        if spec.scheme.variant() == Variant::Common {
            return Ok(reply);
        }
        let ShareReply { check, body } = ShareReply::read(&mut calls::payload(&reply)?, true)?;
        let has_points = check.as_ref().is_some_and(|check| !check.bases.is_empty());
        let Some(mut body) = body.filter(|_| has_points).map(Vec::from) else { return Ok(reply) };
        spoil(spec, self.member(), &mut body);
        if spec.scheme.variant() == Variant::Split {
            let input = Input::parse(spec, call.input)?;
            let header =
                Header::new(dealer.committee.signed(), call.key, spec.scheme, self.member(), input.digest());
            dealer.vouch(&header, &mut body)?;
        }
        Ok(calls::reply(Ok(ShareReply { check, body: Some(&body) }.to_bytes())))
    }
}

#[cfg(feature = "signing")]
impl Broken {
    /// Changes the number in a signer's part of a signature. FROST's is then signed again.
    fn spoil_part(&self, call: &calls::signing::SigningCall<'_>, reply: Vec<u8>) -> Result<Vec<u8>> {
        use calls::signing::{SigningCall, Step, StepReply, TakeStep};

        let Ok(StepReply::Part(part)) =
            calls::payload(&reply).and_then(|mut from| StepReply::read(&mut from))
        else {
            return Ok(reply);
        };
        let (mut part, committee) = (Vec::from(part), self.1.committee.signed());
        // Two members' changes must not cancel.
        let change =
            Transcript::new("testing").number(self.member().get().into()).digest().into_iter().take(16);
        // An ECDSA part is never the first step's.
        if let SigningCall::Step(TakeStep { step: Step::Start((task, ticket)), .. }) = call {
            part.iter_mut().skip(8).zip(change).for_each(|(byte, change)| *byte ^= change);
            let header = task.check(committee)?.header(self.member(), &ticket.name(&task.name(committee)));
            self.1.vouch(&header, &mut part)?;
        } else {
            part.iter_mut().rev().zip(change).for_each(|(byte, change)| *byte ^= change);
        }
        Ok(calls::reply(Ok(StepReply::Part(part.into()).to_bytes())))
    }
}

impl fmt::Debug for Dealer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Dealer").field(&self.committee).finish()
    }
}
