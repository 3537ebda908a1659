//! ECDSA with no honest majority: Canetti, Gennaro, Goldfeder, Makriyannis and Peled, ePrint 2021/060 as revised in
//! 2024, from the `cggmp24` crate. Its arithmetic does **not** take constant time.
//!
//! Every run makes a presignature. One that has a digest spends it at once, as the crate's own signing does.

use alloc::boxed::Box;
use alloc::vec::Vec;

use cggmp24::key_share::{DirtyIncompleteKeyShare, DirtyKeyInfo, Validate, VssSetup};
use cggmp24::{ExecutionId, IncompleteKeyShare, KeyShare};
use generic_ec::{NonZero, Point, Scalar, SecretScalar};
use quorate_common::internal::math::curve::SEC1_LEN;
use quorate_common::internal::math::group::{Field, big_endian};
use quorate_common::internal::schemes::ecdsa::Part;
use quorate_common::{KeySpec, Refusal, RefusalKind, on_ecdsa_curve};
use zeroize::Zeroizing;

use super::ecdsa::{Ecdsa, only_share};
use super::worker::{Curve, Turn, Worker};
use super::{Letters, Presignature, Progress, Round, Start, abort};
use crate::keys::random::Random;
use crate::state::Secret;

/// `None` unless `secrets` are the logarithm of `verification_key`.
pub fn new(spec: &KeySpec, verification_key: &[u8], secrets: &[Secret]) -> Option<Box<dyn Ecdsa>> {
    on_ecdsa_curve!(spec.scheme, |G| Some(Box::new(Share::<G>(only_share::<G>(verification_key, secrets)?))))
}

struct Share<G: Curve>(Zeroizing<G::Scalar>);

impl<G: Curve> Share<G> {
    /// The share of the derived key, as the crate would have made it among just these signers.
    fn among_signers(&self, start: &Start<'_>) -> Option<IncompleteKeyShare<G::Theirs>> {
        let point = |bytes: &[u8]| NonZero::from_point(Point::from_bytes(bytes).ok()?);
        let derived = |key| point(&start.key.verification_key(G::from_bytes(key)?).to_bytes());
        let indices = start.shares.iter().map(|(index, _)| NonZero::from_scalar(Scalar::from(index.get())));
        let share = Zeroizing::new(start.key.share(*self.0).encode());
        let key_info = DirtyKeyInfo {
            curve: Default::default(),
            shared_public_key: point(&start.key.point)?,
            public_shares: start.shares.iter().map(|(_, key)| derived(key)).collect::<Option<_>>()?,
            vss_setup: Some(VssSetup {
                min_signers: start.spec.quorum.get(),
                I: indices.collect::<Option<_>>()?,
            }),
        };
        let i = start.offers.iter().position(|offer| offer.0 == start.member)?.try_into().ok()?;
        let x = NonZero::from_secret_scalar(SecretScalar::from_le_bytes(&*share).ok()?)?;
        DirtyIncompleteKeyShare { i, key_info, x }.validate().ok()
    }
}

impl<G: Curve> Ecdsa for Share<G> {
    fn start(&self, start: Start<'_>) -> Result<Progress, Refusal> {
        let unprepared = || {
            Refusal::new(RefusalKind::Platform, "this member has no primes for CGGMP; call `Member::prepare`")
        };
        let paillier = start.paillier.ok_or_else(unprepared)?.clone();
        let core =
            self.among_signers(&start).ok_or_else(|| abort("CGGMP cannot sign with a share that is zero"))?;
        let signers = start.offers.iter().map(|offer| offer.0).collect();
        let (ticket, mut random) = (*start.ticket, Random(start.random));
        let turn = Worker::start(start.member, signers, move |post| {
            let moduli = paillier.moduli(post, &ticket, &mut random)?;
            let share = KeyShare::from_parts((core, moduli))
                .map_err(|_| abort("the moduli do not fit the signers"))?;
            let everyone: Vec<_> = (0..).take(post.members.len()).collect();
            let signing = cggmp24::signing(ExecutionId::new(&ticket), post.own, &everyone, &share);
            let (theirs, _) = post.run(signing.generate_presignature_sync(&mut random), |_| true)?;
            Presigned::<G>::new(&theirs).ok_or_else(|| abort("CGGMP gave no presignature"))
        });
        turn.map(progress)
    }
}

fn progress<G: Curve>(turn: Turn<Presigned<G>>) -> Progress {
    match turn {
        Turn::Letters(worker, letters) => Progress::Letters(Box::new(worker), letters),
        Turn::Done(presigned) => Progress::Presigned(Box::new(presigned)),
    }
}

impl<G: Curve> Round for Worker<Presigned<G>> {
    fn step(self: Box<Self>, letters: &Letters) -> Result<Progress, Refusal> {
        Worker::step(*self, letters.clone()).map(progress)
    }
}

/// The nonce point `Γ = γ·G`, and this signer's summands of `1/γ` and of `x/γ`.
struct Presigned<G: Curve> {
    nonce: [u8; SEC1_LEN],
    k: Zeroizing<G::Scalar>,
    chi: Zeroizing<G::Scalar>,
}

impl<G: Curve> Presigned<G> {
    fn new(theirs: &cggmp24::Presignature<G::Theirs>) -> Option<Self> {
        Some(Self {
            nonce: theirs.Gamma.to_bytes(true).as_bytes().try_into().ok()?,
            k: G::our_secret(&theirs.tilde_k)?,
            chi: G::our_secret(&theirs.tilde_chi)?,
        })
    }
}

impl<G: Curve> Presignature for Presigned<G> {
    /// `σᵢ = kᵢ·m + χᵢ·r`
    fn sign(self: Box<Self>, digest: &[u8; 32]) -> Result<Part, Refusal> {
        let [_, x @ ..] = &self.nonce;
        let summand = *self.k * G::reduce(digest) + *self.chi * G::reduce(x);
        Ok(Part { nonce: self.nonce, summand: big_endian(&summand) })
    }
}
