//! The engine's `Scheme`: its validators and attestations, turned into members and shares.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use commonware_consensus::simplex::types::Subject;
use commonware_cryptography::certificate::{self, AssemblyError, Attestation, Membership, Verification};
use commonware_cryptography::{Digest, PublicKey};
use commonware_parallel::Strategy;
use commonware_utils::iter::NonEmpty;
use commonware_utils::ordered::Set;
use commonware_utils::{Faults, N3f1, Participant};
use quorate::{Key, KeySpec, MemberId};
use rand_core::CryptoRng;

use crate::ballots::{Ballots, Cast, Motion};
use crate::seats::seat;
use crate::verifier::{Chain, round_of, verifier_items};
use crate::{Certificate, Config, Elector, Error, Verifier, Vote, width};

/// One validator's voting scheme, for one epoch. Clones share their state, so make a new one each time
/// that the engine starts.
///
/// `P` is the type of the validators' network keys. `WIDTH` is the size of a vote's shares: the
/// default fits any keys, and an exact [`width`] saves the padding. All validators need the same.
///
/// A quorum of votes is combined first, and only the result is checked. If that fails, each vote is
/// verified; for a split key that means a pairing, never the validity signature alone. A vote that
/// could not be checked, because this validator's enclave failed, is neither verified nor invalid.
///
/// The first answer to a request to skip a view stands, since the engine journals no other. A validator
/// whose enclave failed at that moment abstains from skipping that view.
///
/// The engine's `assemble` names no subject. With a common key or a coin it therefore works only for
/// the last 128 subjects that this scheme voted on or counted, and the last 128 it verified votes for.
#[derive(Clone)]
pub struct Scheme<P, const WIDTH: usize = { width::ANY }>(Arc<Inner<P>>);

struct Inner<P> {
    validators: Set<P>,
    /// In the order of `validators`, which is the engine's. `None` is a vacant seat.
    members: Vec<Option<MemberId>>,
    me: Option<Participant>,
    verifier: Verifier<P>,
    has_coin: bool,
    ballots: Ballots,
}

pub(crate) fn check_quorum(key: &KeySpec, members: usize) -> Result<(), Error> {
    let (found, needed) = (key.quorum.get(), N3f1::quorum(members));
    if u32::from(found) != needed {
        return Err(Error::Quorum { key: key.name.clone(), found, needed, members });
    }
    Ok(())
}

impl<P: PublicKey, const WIDTH: usize> Scheme<P, WIDTH> {
    /// `validators` gives the network key of each member of the committee, in any order.
    ///
    /// The engine gets `n` seats. Those of members that set-up left out are vacant: they never vote, and
    /// the network keys are derived, so that nobody holds them. Any given for such members are ignored.
    ///
    /// The keys' quorum must be the engine's, `n - (n-1)/3`. It counts heads, so a weighted committee is
    /// refused.
    pub fn new(config: Config, validators: impl IntoIterator<Item = (MemberId, P)>) -> Result<Self, Error> {
        let Config { namespace, votes, coin, .. } = &config;
        let committee = votes.committee();
        if committee.is_weighted() {
            return Err(Error::Weighted);
        }
        let verifier =
            Verifier::new(namespace, votes.public().clone(), coin.as_ref().map(|key| key.public().clone()))?;
        let (keys, members): (Vec<P>, Vec<_>) = seat(committee, validators)?.into_iter().unzip();
        check_quorum(votes.spec(), keys.len())?;
        if let Some(coin) = coin {
            if (coin.committee().fingerprint(), coin.member()) != (committee.fingerprint(), votes.member()) {
                return Err(Error::MixedKeys);
            }
            check_quorum(coin.spec(), keys.len())?;
        }
        let needed = votes.body_len() + coin.as_ref().map_or(0, Key::body_len);
        if needed > WIDTH {
            return Err(Error::Width { needed, found: WIDTH });
        }
        let me = votes.member().and_then(|me| members.iter().position(|&id| id == Some(me)));
        Ok(Self(Arc::new(Inner {
            validators: Set::from_iter_dedup(keys),
            me: me.map(Participant::from_usize),
            members,
            has_coin: coin.is_some(),
            ballots: Ballots::new(config, verifier.0.clone()),
            verifier,
        })))
    }

    /// Elects leaders by this scheme's coin.
    pub fn elector(&self) -> Result<Elector<P>, Error> {
        if !self.0.has_coin {
            return Err(Error::NoCoin);
        }
        let seats = (0..self.0.members.len()).map(Participant::from_usize);
        let candidates = seats.filter(|&seat| self.member(seat).is_some()).collect();
        Ok(Elector { verifier: self.0.verifier.clone(), candidates })
    }

    /// Its public side.
    pub fn verifier(&self) -> &Verifier<P> {
        &self.0.verifier
    }

    /// The member that the engine calls `participant`. A vacant seat has none.
    pub fn member(&self, participant: Participant) -> Option<MemberId> {
        self.0.members.get(usize::from(participant)).copied().flatten()
    }

    fn chain(&self) -> &Chain {
        &self.0.verifier.0
    }

    fn motion<D: Digest>(&self, subject: &Subject<'_, D>) -> Motion {
        let is_skip = matches!(subject, Subject::Nullify { .. });
        Motion { round: round_of(subject), is_skip, message: self.chain().message(subject) }
    }

    fn cast<'a>(&self, attestation: &'a Attestation<Self>) -> Option<Cast<'a>> {
        self.0.ballots.cast(self.member(attestation.signer)?, &attestation.signature.get()?.0)
    }

    /// Sets aside the signers of attestations that are no votes at all.
    fn well_formed(
        &self,
        attestations: impl IntoIterator<Item = Attestation<Self>>,
    ) -> (Vec<Attestation<Self>>, Vec<Participant>) {
        let (votes, rest): (Vec<_>, Vec<_>) =
            attestations.into_iter().partition(|one| self.cast(one).is_some());
        (votes, rest.iter().map(|one| one.signer).collect())
    }

    fn casts<'a>(&self, attestations: impl IntoIterator<Item = &'a Attestation<Self>>) -> Vec<Cast<'a>> {
        attestations.into_iter().filter_map(|one| self.cast(one)).collect()
    }

    /// Votes without a verdict go into neither list.
    fn sort(
        votes: Vec<Attestation<Self>>,
        verdicts: Vec<bool>,
        invalid: Vec<Participant>,
    ) -> Verification<Self> {
        let mut sorted = Verification::new(Vec::new(), invalid);
        for (vote, right) in votes.into_iter().zip(verdicts) {
            if right { sorted.verified.push(vote) } else { sorted.invalid.push(vote.signer) }
        }
        sorted
    }
}

impl<P, const WIDTH: usize> fmt::Debug for Scheme<P, WIDTH> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scheme").field("me", &self.0.me).field("verifier", &self.0.verifier).finish()
    }
}

impl<P: PublicKey, const WIDTH: usize> certificate::Verifier for Scheme<P, WIDTH> {
    verifier_items!();
}

impl<P: PublicKey, const WIDTH: usize> certificate::Scheme for Scheme<P, WIDTH> {
    type Signature = Vote<WIDTH>;

    fn me(&self) -> Option<Membership> {
        self.0.me.map(Membership::Signer)
    }

    fn participants(&self) -> &Set<P> {
        &self.0.validators
    }

    fn sign<D: Digest>(&self, subject: Subject<'_, D>) -> Option<Attestation<Self>> {
        let signer = self.0.me?;
        let vote = Vote::padded(&self.0.ballots.vote(&self.motion(&subject))?)?;
        Some(Attestation { signer, signature: vote.into() })
    }

    /// Also `false` if MAC approvals cannot be checked. `verify_attestations` tells the two apart.
    fn verify_attestation<R: CryptoRng, D: Digest>(
        &self,
        _: &mut R,
        subject: Subject<'_, D>,
        attestation: &Attestation<Self>,
        _: &impl Strategy,
    ) -> bool {
        self.cast(attestation)
            .is_some_and(|vote| self.0.ballots.verify(&self.motion(&subject), &[vote]) == [true])
    }

    fn verify_attestations<R, D, I>(
        &self,
        _: &mut R,
        subject: Subject<'_, D>,
        attestations: I,
        _: &impl Strategy,
    ) -> Verification<Self>
    where
        R: CryptoRng,
        D: Digest,
        I: IntoIterator<Item = Attestation<Self>>,
        I::IntoIter: Send,
    {
        let (votes, invalid) = self.well_formed(attestations);
        let verdicts = self.0.ballots.verify(&self.motion(&subject), &self.casts(&votes));
        Self::sort(votes, verdicts, invalid)
    }

    fn optimistic_assemble<'a, R, D, I, J>(
        &self,
        _: &mut R,
        subject: Subject<'_, D>,
        pending: I,
        verified: J,
        _: &impl Strategy,
    ) -> Result<Certificate, Verification<Self>>
    where
        R: CryptoRng,
        D: Digest,
        I: IntoIterator<Item = Attestation<Self>>,
        I::IntoIter: ExactSizeIterator + Send,
        J: IntoIterator<Item = &'a Attestation<Self>>,
        J::IntoIter: Send,
    {
        let (votes, invalid) = self.well_formed(pending);
        let count = self.0.ballots.count(&self.motion(&subject), &self.casts(&votes), &self.casts(verified));
        let judged = count.verdicts.len() == votes.len();
        let mut sorted = Self::sort(votes, count.verdicts, invalid);
        match count.certificate {
            // Only an error can name the invalid. The engine then assembles, and finds the result kept.
            Some(certificate) if !judged || sorted.invalid.is_empty() => Ok(certificate),
            _ => {
                sorted.verified.truncate(count.release);
                Err(sorted)
            }
        }
    }

    fn assemble<I>(&self, attestations: NonEmpty<I>, _: &impl Strategy) -> Result<Certificate, AssemblyError>
    where
        I: Iterator<Item = Attestation<Self>> + Send,
    {
        let attestations: Vec<_> = attestations.into_iter().collect();
        let (mut signers, mut votes) = (BTreeSet::new(), Vec::new());
        for attestation @ Attestation { signer, .. } in &attestations {
            self.member(*signer).ok_or(AssemblyError::UnknownSigner(*signer))?;
            if !signers.insert(signer) {
                return Err(AssemblyError::DuplicateSigner(*signer));
            }
            votes.push(self.cast(attestation).ok_or(AssemblyError::MalformedSignature(*signer))?);
        }
        let quorum = self.0.ballots.quorum;
        if votes.len() < quorum {
            return Err(AssemblyError::InsufficientAttestations(quorum as u32, votes.len() as u32));
        }
        self.0.ballots.assemble(&votes).ok_or(AssemblyError::RecoveryFailed)
    }

    /// A quorum of standard shares yields anyone's, and any enclave can make a MAC approval.
    fn is_attributable() -> bool {
        false
    }
}
