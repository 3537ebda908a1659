//! From commitments to public keys. This takes the place of GJKR's step 4.
//!
//! There, dealers publish `g·aᵢₖ`, and the secret of one who does not is reconstructed in the open. Here
//! each member publishes `g·xᵢ` with a proof that ties it to the commitments, and any quorum of those
//! gives the public key and the other members' keys. No dealer's secret is ever opened, so a slow
//! network cannot leak one.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::vec::Vec;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::base::wire::{Reader, Writer};
use quorate_common::internal::committee::KeyRecord;
use quorate_common::internal::math::group::{Field, Group};
use quorate_common::internal::math::lagrange::{Interpolator, coefficients};
use quorate_common::internal::math::pedersen::{Curve, Opening, commitment_at};
use quorate_common::internal::math::per_curve::{Contents, PerCurve};
use quorate_common::internal::math::transcript::{Stream, Transcript};
use quorate_common::internal::setup::{DealtSecret, LinkProof};
use quorate_common::{KeySpec, MemberId, Refusal, for_each_curve, per_curve};
use zeroize::Zeroizing;

use super::context::{RunContext, refuse};
use crate::state::Secret;

/// One secret, shared by all the deals that count.
pub struct Shared<C: Curve> {
    pub secret: DealtSecret,
    pub commitments: Vec<C::Commitment>,
    pub share: Opening<C>,
    /// The verification keys that have been proved so far.
    pub keys: BTreeMap<MemberId, C::Key>,
}

/// Each secret on a curve: the new ones, and then the carried ones.
pub struct SharedSecrets;

impl Contents for SharedSecrets {
    type On<C: Curve> = Vec<Shared<C>>;
}

/// One member's verification key for each secret on a curve.
struct VerificationKeys;

impl Contents for VerificationKeys {
    type On<C: Curve> = Vec<C::Key>;
}

pub struct Extracting {
    /// What `n-t` operators must sign before this enclave activates.
    pub outcome: [u8; 64],
    pub members: BTreeSet<MemberId>,
    pub secrets: PerCurve<SharedSecrets>,
}

impl Extracting {
    fn context(&self, member: MemberId) -> Transcript {
        Transcript::new("verification key").bytes(&self.outcome).number(member.get().into())
    }

    /// This member's verification key for each shared key, with its proof.
    pub fn publish(&self, member: MemberId, rng: &mut Stream) -> Vec<u8> {
        let (context, mut out) = (self.context(member), Writer::default());
        for_each_curve!(|C| for (shared, context) in with_contexts(self.secrets.on::<C>(), &context) {
            let (key, proof) = LinkProof::new(context, &shared.share, rng);
            proof.write(out.raw(key.to_bytes().as_ref()));
        });
        out.finish()
    }

    /// Keeps what another member published, if every proof holds.
    pub fn take_keys(&mut self, member: MemberId, message: &[u8]) -> Option<()> {
        self.members.get(&member)?;
        let (context, mut reader) = (self.context(member), Reader::new("verification keys", message));
        let keys: PerCurve<VerificationKeys> =
            per_curve!(|C| verify(self.secrets.on::<C>(), &context, member, &mut reader)?);
        reader.finish().ok()?;
        for_each_curve!(
            |C| for (shared, &key) in self.secrets.on_mut::<C>().iter_mut().zip(keys.on::<C>()) {
                shared.keys.insert(member, key);
            }
        );
        Some(())
    }

    /// The public record of each shared key, by its position in the roster.
    pub fn records(&self, run: &RunContext) -> Result<BTreeMap<usize, KeyRecord>, Refusal> {
        let mut records = BTreeMap::new();
        for (position, spec) in run.plan.roster.keys().iter().enumerate() {
            for_each_curve!(|C| if let Some(shared) = find(self.secrets.on::<C>(), position) {
                records.insert(position, shared.record(run, spec, &self.members)?);
            });
        }
        Ok(records)
    }

    /// This member's share of the key at `position`, if that is a shared key.
    pub fn share(&self, position: usize) -> Option<Secret> {
        for_each_curve!(|C| if let Some(shared) = find(self.secrets.on::<C>(), position) {
            return Some(Zeroizing::new(shared.share.value.encode()));
        });
        None
    }
}

fn find<C: Curve>(secrets: &[Shared<C>], position: usize) -> Option<&Shared<C>> {
    secrets.iter().find(|shared| shared.secret.key == position)
}

/// The secrets, each with the context of its proofs.
fn with_contexts<'a, C: Curve>(
    secrets: &'a [Shared<C>],
    context: &Transcript,
) -> impl Iterator<Item = (&'a Shared<C>, Transcript)> {
    secrets.iter().map(|shared| (shared, context.clone().number(shared.secret.key as u64)))
}

/// A verification key may be the identity. A member who deals last can make its own share zero, and
/// refusing that would let it stop a run whose keys it has seen.
fn verify<C: Curve>(
    secrets: &[Shared<C>],
    context: &Transcript,
    member: MemberId,
    reader: &mut Reader<'_>,
) -> Option<Vec<C::Key>> {
    let keys = with_contexts(secrets, context).map(|(shared, context)| {
        let key = C::Key::from_bytes_or_identity(reader.raw(C::Key::LEN).ok()?)?;
        let commitment = commitment_at(&shared.commitments, member);
        LinkProof::read(reader).ok()?.holds::<C>(context, commitment, key).then_some(key)
    });
    keys.collect()
}

impl<C: Curve> Shared<C> {
    fn record(
        &self,
        run: &RunContext,
        spec: &KeySpec,
        members: &BTreeSet<MemberId>,
    ) -> Result<KeyRecord, Refusal> {
        let (name, have, need) = (&spec.name, self.keys.len(), self.secret.quorum);
        if have < need {
            return Err(refuse(format!("key {name} has {have} proved verification keys, and needs {need}")));
        }
        let (ids, points): (Vec<_>, Vec<_>) =
            self.keys.iter().take(need).map(|(&id, &key)| (id, key)).unzip();
        let key_of = |member| match self.keys.get(&member) {
            Some(&key) => key,
            None => C::Key::vartime_sum(&coefficients_at(&ids, member), &points),
        };
        if key_of(run.member) != C::Key::mul_base(&self.share.value) {
            return Err(refuse(format!(
                "this enclave's share of key {name} does not fit its verification key"
            )));
        }
        let public = Interpolator::new(&ids).vartime_at_zero(&points).to_bytes().as_ref().to_vec();
        if run.plan.carried(spec).is_some_and(|(_, old)| old.public != public) {
            return Err(refuse(format!("the resharings of key {name} do not give its public key")));
        }
        let mut verification = Vec::with_capacity(members.len() * C::Key::LEN);
        for &member in members {
            verification.extend_from_slice(key_of(member).to_bytes().as_ref());
        }
        Ok(KeyRecord { spec: spec.clone(), public, verification })
    }
}

/// The `λᵢ(x)` with `f(x) = Σ λᵢ(x)·f(xᵢ)`, for an `x` that is none of the `xᵢ`:
/// `λᵢ(x) = λᵢ(0) · Πⱼ≠ᵢ rⱼ`, where `rⱼ = (xⱼ - x) / xⱼ`.
fn coefficients_at<F: Field>(ids: &[MemberId], member: MemberId) -> Vec<F> {
    let point = |id: &MemberId| F::from_u128(id.get().into());
    let (one, x) = (F::from_u128(1), point(&member));
    let (above, below) =
        ids.iter().map(point).fold((one, one), |(above, below), xj| (above * (xj - x), below * xj));
    let all = above * below.inverse();
    let at_zero = coefficients::<F>(ids).into_iter().zip(ids.iter().map(point));
    at_zero.map(|(lambda, xi)| lambda * all * xi * (xi - x).inverse()).collect()
}
