//! Certificates, checked with public keys alone.

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

use commonware_consensus::simplex::scheme::Namespace;
use commonware_consensus::simplex::types::Subject;
use commonware_consensus::types::Round;
use commonware_cryptography::certificate::{self, Subject as _};
use commonware_cryptography::{Digest, PublicKey as NetworkKey};
use commonware_parallel::Strategy;
use commonware_utils::iter::NonEmpty;
use commonware_utils::{N3f1, union_unique};
use quorate::{Coin, CoinValue, PublicKey, Scheme, Sign, Toss, limits};
use rand_core::CryptoRng;

use crate::recent::{Recent, lock};
use crate::{Certificate, Error};

const LONGEST_NAMESPACE: usize = 512;

pub fn round_of<D: Digest>(subject: &Subject<'_, D>) -> Round {
    match subject {
        Subject::Notarize { proposal } | Subject::Finalize { proposal } => proposal.round,
        Subject::Nullify { round } => *round,
    }
}

/// A chain's public side.
pub struct Chain {
    namespace: Namespace,
    votes: PublicKey<Sign>,
    coin: Option<PublicKey<Coin>>,
    /// Coins whose proofs held. A round's certificates and the elector all need the same one.
    coins: Mutex<Recent<Round, CoinValue>>,
}

impl Chain {
    pub fn new(
        namespace: &[u8],
        votes: PublicKey<Sign>,
        coin: Option<PublicKey<Coin>>,
    ) -> Result<Self, Error> {
        use Scheme::*;
        if namespace.len() > LONGEST_NAMESPACE {
            return Err(Error::Namespace(namespace.len()));
        }
        if !matches!(
            votes.scheme(),
            StandardSignature | SplitSignature | CommonSignature | CommonSignatureBls
        ) {
            return Err(Error::VoteScheme(votes.scheme()));
        }
        if let Some(scheme) = coin.as_ref().map(PublicKey::scheme)
            && !matches!(scheme, StandardCoinBls | SplitCoinBls)
        {
            return Err(Error::CoinScheme(scheme));
        }
        Ok(Self { namespace: Namespace::new(namespace), votes, coin, coins: Mutex::new(Recent::new()) })
    }

    pub fn message<D: Digest>(&self, subject: &Subject<'_, D>) -> Vec<u8> {
        union_unique(subject.namespace(&self.namespace), &subject.message())
    }

    /// A toss names no Quorate epoch, so its label names the engine's: views start again in each.
    pub fn with_toss<T>(&self, round: Round, then: impl FnOnce(Toss<'_>) -> T) -> T {
        let label = [&self.namespace.seed[..], &round.epoch().get().to_be_bytes()].concat();
        then(Toss::new(&label, round.view().get()))
    }

    pub fn known_coin(&self, round: Round) -> Option<CoinValue> {
        lock(&self.coins).get(&round).cloned()
    }

    pub fn remember(&self, round: Round, coin: &CoinValue) {
        let mut coins = lock(&self.coins);
        if coins.get(&round).is_none() {
            coins.put(round, coin.clone());
        }
    }

    pub fn coin(&self, round: Round, certificate: &Certificate) -> Option<CoinValue> {
        let (key, proof) = (self.coin.as_ref()?, certificate.proof.as_ref()?);
        // BLS signatures are unique, so any other proof than the known one is false.
        if let Some(known) = self.known_coin(round) {
            return (known.proof() == Some(&proof[..])).then_some(known);
        }
        let coin = self.with_toss(round, |toss| key.verify(toss, proof)).ok()?;
        self.remember(round, &coin);
        Some(coin)
    }

    pub fn verify<'a, D: Digest>(
        &self,
        certificates: impl IntoIterator<Item = (Subject<'a, D>, &'a Certificate)>,
    ) -> bool {
        let claims = certificates
            .into_iter()
            .map(|(subject, certificate)| (round_of(&subject), self.message(&subject), certificate));
        self.all_hold(&claims.collect::<Vec<_>>())
    }

    fn all_hold(&self, claims: &[(Round, Vec<u8>, &Certificate)]) -> bool {
        let signed: Vec<_> =
            claims.iter().map(|(_, message, certificate)| (&message[..], certificate.signature())).collect();
        signed.chunks(limits::BATCH).all(|signed| self.votes.verify_all(signed).is_ok())
            && claims.iter().all(|(round, _, certificate)| match self.coin {
                Some(_) => self.coin(*round, certificate).is_some(),
                None => certificate.proof.is_none(),
            })
    }
}

/// Checks certificates without a committee, as a light client does. One serves every epoch that
/// carries the keys over.
///
/// `P` is the type of the validators' network keys.
#[derive(Clone)]
pub struct Verifier<P>(pub(crate) Arc<Chain>, PhantomData<fn() -> P>);

impl<P> Verifier<P> {
    /// Takes the namespace and the public parts of the keys that the validators use.
    pub fn new(
        namespace: &[u8],
        votes: PublicKey<Sign>,
        coin: Option<PublicKey<Coin>>,
    ) -> Result<Self, Error> {
        Ok(Self(Arc::new(Chain::new(namespace, votes, coin)?), PhantomData))
    }

    /// The bytes that a certificate for `subject` signs, for verifiers in other software.
    pub fn message<D: Digest>(&self, subject: Subject<'_, D>) -> Vec<u8> {
        self.0.message(&subject)
    }

    /// The coin of `round`, if `certificate` proves it.
    ///
    /// Faulty validators can know it before the round's block is settled, so let it decide nothing
    /// in that block.
    pub fn coin(&self, round: Round, certificate: &Certificate) -> Option<CoinValue> {
        self.0.coin(round, certificate)
    }
}

impl<P> fmt::Debug for Verifier<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Verifier").field("votes", &self.0.votes).field("coin", &self.0.coin).finish()
    }
}

/// The engine's `Verifier`, for a type whose `chain()` gives its [`Chain`].
macro_rules! verifier_items {
    () => {
        type Subject<'a, D: Digest> = Subject<'a, D>;
        type Faults = N3f1;
        type PublicKey = P;
        type Certificate = Certificate;

        fn verify_certificate<R: CryptoRng, D: Digest>(
            &self,
            _: &mut R,
            subject: Subject<'_, D>,
            certificate: &Certificate,
            _: &impl Strategy,
        ) -> bool {
            self.chain().verify([(subject, certificate)])
        }

        fn verify_certificates<'a, R, D, I>(&self, _: &mut R, all: NonEmpty<I>, _: &impl Strategy) -> bool
        where
            R: CryptoRng,
            D: Digest,
            I: Iterator<Item = (Subject<'a, D>, &'a Certificate)>,
        {
            self.chain().verify(all)
        }

        fn is_batchable() -> bool {
            true
        }

        fn max_certificate_size(_: u32) -> usize {
            Certificate::LONGEST
        }

        fn certificate_codec_config(&self) {}

        fn certificate_codec_config_unbounded() {}
    };
}
pub(crate) use verifier_items;

impl<P> Verifier<P> {
    fn chain(&self) -> &Chain {
        &self.0
    }
}

impl<P: NetworkKey> certificate::Verifier for Verifier<P> {
    verifier_items!();
}
