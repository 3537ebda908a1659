//! Wraps any of the engine's schemes, and counts the CPU time spent inside it.

use std::cell::Cell;
use std::time::Duration;

use commonware_codec::Read;
use commonware_cryptography::Digest;
use commonware_cryptography::certificate::{
    AssemblyError, Attestation, Membership, Scheme, Verification, Verifier,
};
use commonware_parallel::Strategy;
use commonware_utils::iter::NonEmpty;
use commonware_utils::ordered::Set;
use rand_core::CryptoRng;
use rustix::time::{ClockId, clock_gettime};

thread_local! {
    /// Time in the honest validators' schemes.
    pub static CRYPTOGRAPHY: Cell<Duration> = const { Cell::new(Duration::ZERO) };
    /// Time that the faulty spend on their lies, which is no cost of the chain's.
    pub static FORGERY: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// The simulation runs on one thread, so other load on the machine is not counted.
pub fn cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap()
}

pub fn charge<T>(account: &'static std::thread::LocalKey<Cell<Duration>>, work: impl FnOnce() -> T) -> T {
    let start = cpu_time();
    let result = work();
    account.set(account.get() + (cpu_time() - start));
    result
}

#[derive(Clone, Debug)]
pub struct Timed<S>(pub S);

fn retype<A: Scheme, B: Scheme<Signature = A::Signature>>(attestation: Attestation<A>) -> Attestation<B> {
    Attestation { signer: attestation.signer, signature: attestation.signature }
}

fn retype_all<A: Scheme, B: Scheme<Signature = A::Signature>>(
    attestations: impl IntoIterator<Item = Attestation<A>>,
) -> Vec<Attestation<B>> {
    attestations.into_iter().map(retype).collect()
}

impl<S: Scheme> Verifier for Timed<S> {
    type Subject<'a, D: Digest> = S::Subject<'a, D>;
    type Faults = S::Faults;
    type PublicKey = S::PublicKey;
    type Certificate = S::Certificate;

    fn verify_certificate<R: CryptoRng, D: Digest>(
        &self,
        rng: &mut R,
        subject: S::Subject<'_, D>,
        certificate: &S::Certificate,
        strategy: &impl Strategy,
    ) -> bool {
        charge(&CRYPTOGRAPHY, || self.0.verify_certificate::<R, D>(rng, subject, certificate, strategy))
    }

    fn verify_certificates<'a, R, D, I>(
        &self,
        rng: &mut R,
        all: NonEmpty<I>,
        strategy: &impl Strategy,
    ) -> bool
    where
        R: CryptoRng,
        D: Digest,
        I: Iterator<Item = (S::Subject<'a, D>, &'a S::Certificate)>,
    {
        charge(&CRYPTOGRAPHY, || self.0.verify_certificates::<R, D, I>(rng, all, strategy))
    }

    fn is_batchable() -> bool {
        S::is_batchable()
    }

    fn max_certificate_size(participants: u32) -> usize {
        S::max_certificate_size(participants)
    }

    fn certificate_codec_config(&self) -> <S::Certificate as Read>::Cfg {
        self.0.certificate_codec_config()
    }

    fn certificate_codec_config_unbounded() -> <S::Certificate as Read>::Cfg {
        S::certificate_codec_config_unbounded()
    }
}

impl<S: Scheme> Scheme for Timed<S> {
    type Signature = S::Signature;

    fn me(&self) -> Option<Membership> {
        self.0.me()
    }

    fn participants(&self) -> &Set<S::PublicKey> {
        self.0.participants()
    }

    fn sign<D: Digest>(&self, subject: S::Subject<'_, D>) -> Option<Attestation<Self>> {
        charge(&CRYPTOGRAPHY, || self.0.sign::<D>(subject)).map(retype)
    }

    fn verify_attestation<R: CryptoRng, D: Digest>(
        &self,
        rng: &mut R,
        subject: S::Subject<'_, D>,
        attestation: &Attestation<Self>,
        strategy: &impl Strategy,
    ) -> bool {
        let attestation = retype(attestation.clone());
        charge(&CRYPTOGRAPHY, || self.0.verify_attestation::<R, D>(rng, subject, &attestation, strategy))
    }

    fn verify_attestations<R, D, I>(
        &self,
        rng: &mut R,
        subject: S::Subject<'_, D>,
        attestations: I,
        strategy: &impl Strategy,
    ) -> Verification<Self>
    where
        R: CryptoRng,
        D: Digest,
        I: IntoIterator<Item = Attestation<Self>>,
        I::IntoIter: Send,
    {
        let all = retype_all(attestations);
        let sorted =
            charge(&CRYPTOGRAPHY, || self.0.verify_attestations::<R, D, _>(rng, subject, all, strategy));
        Verification::new(retype_all(sorted.verified), sorted.invalid)
    }

    fn optimistic_assemble<'a, R, D, I, J>(
        &self,
        rng: &mut R,
        subject: S::Subject<'_, D>,
        pending: I,
        verified: J,
        strategy: &impl Strategy,
    ) -> Result<S::Certificate, Verification<Self>>
    where
        R: CryptoRng,
        D: Digest,
        I: IntoIterator<Item = Attestation<Self>>,
        I::IntoIter: ExactSizeIterator + Send,
        J: IntoIterator<Item = &'a Attestation<Self>>,
        J::IntoIter: Send,
    {
        let (new, held) = (retype_all(pending), retype_all(verified.into_iter().cloned()));
        charge(&CRYPTOGRAPHY, || self.0.optimistic_assemble::<R, D, _, _>(rng, subject, new, &held, strategy))
            .map_err(|sorted| Verification::new(retype_all(sorted.verified), sorted.invalid))
    }

    fn assemble<I>(&self, all: NonEmpty<I>, strategy: &impl Strategy) -> Result<S::Certificate, AssemblyError>
    where
        I: Iterator<Item = Attestation<Self>> + Send,
    {
        let all = NonEmpty::try_new(retype_all(all).into_iter()).unwrap();
        charge(&CRYPTOGRAPHY, || self.0.assemble(all, strategy))
    }

    fn is_attributable() -> bool {
        S::is_attributable()
    }
}
