//! From commitments to public keys. This takes the place of GJKR's step 4.
//!
//! There, dealers publish `g·aᵢₖ`, and the secret of one who does not is reconstructed in the open. Here
//! each member publishes `g·xᵢ` with a proof that ties it to the commitments, and any quorum of those
//! gives the public key and the other members' keys. No dealer's secret is ever opened, so a slow
//! network cannot leak one.
//!
//! A weighted member publishes a key for each of its units. Factors hashed from those keys fold them, so that
//! one proof covers all.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::vec::Vec;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::base::ids::ShareIndex;
use quorate_common::internal::base::wire::{Reader, Writer};
use quorate_common::internal::committee::KeyRecord;
use quorate_common::internal::math::group::{Field, Group};
use quorate_common::internal::math::lagrange::{Interpolator, coefficients};
use quorate_common::internal::math::pedersen::{Curve, Opening, commitment_at};
use quorate_common::internal::math::per_curve::{Contents, PerCurve};
use quorate_common::internal::math::transcript::{Stream, Transcript};
use quorate_common::internal::setup::{DealtSecret, LinkProof, SharePoints};
use quorate_common::{KeySpec, MemberId, Refusal, for_each_curve, per_curve};
use zeroize::Zeroizing;

use super::context::{RunContext, refuse};
use crate::state::Secret;

/// One secret, shared by all the deals that count.
pub struct Shared<C: Curve> {
    pub secret: DealtSecret,
    pub commitments: Vec<C::Commitment>,
    /// This member's, for each of its units.
    pub shares: Vec<Opening<C>>,
    /// The verification keys that have been proved so far.
    pub keys: BTreeMap<ShareIndex, C::Key>,
}

/// Each secret on a curve: the new ones, and then the carried ones.
pub struct SharedSecrets;

impl Contents for SharedSecrets {
    type On<C: Curve> = Vec<Shared<C>>;
}

/// One member's verification keys for each secret on a curve.
struct VerificationKeys;

impl Contents for VerificationKeys {
    type On<C: Curve> = Vec<Vec<C::Key>>;
}

pub struct Extracting {
    /// What `n-t` operators must sign before this enclave activates.
    pub outcome: [u8; 64],
    /// The members who remain, and where their shares lie.
    pub members: SharePoints,
    pub secrets: PerCurve<SharedSecrets>,
}

impl Extracting {
    fn context(&self, member: MemberId) -> Transcript {
        Transcript::new("verification key").bytes(&self.outcome).number(member.get().into())
    }

    /// This member's verification keys for each shared key, with their proof.
    pub fn publish(&self, member: MemberId, rng: &mut Stream) -> Vec<u8> {
        let (context, mut out) = (self.context(member), Writer::default());
        for_each_curve!(|C| for (shared, context) in with_contexts(self.secrets.on::<C>(), &context) {
            shared.publish(context, &mut out, rng);
        });
        out.finish()
    }

    /// Keeps what another member published, if every proof holds.
    pub fn take_keys(&mut self, member: MemberId, message: &[u8]) -> Option<()> {
        let points = self.members.get(&member)?;
        let (context, mut reader) = (self.context(member), Reader::new("verification keys", message));
        let keys: PerCurve<VerificationKeys> =
            per_curve!(|C| verify(self.secrets.on::<C>(), &context, points, &mut reader)?);
        reader.finish().ok()?;
        for_each_curve!(
            |C| for (shared, keys) in self.secrets.on_mut::<C>().iter_mut().zip(keys.on::<C>()) {
                shared.keys.extend(points.iter().copied().zip(keys.iter().copied()));
            }
        );
        Some(())
    }

    /// The public record of each shared key, by its position in the roster.
    pub fn records(&self, run: &RunContext) -> Result<BTreeMap<usize, KeyRecord>, Refusal> {
        let mut records = BTreeMap::new();
        for (position, spec) in run.plan.roster.keys().iter().enumerate() {
            for_each_curve!(|C| if let Some(shared) = find(self.secrets.on::<C>(), position) {
                records.insert(position, shared.record(run, spec, self)?);
            });
        }
        Ok(records)
    }

    /// Appends this member's shares of the key at `position`, if that is a shared key.
    pub fn write_shares(&self, position: usize, out: &mut Vec<Secret>) {
        for_each_curve!(|C| if let Some(shared) = find(self.secrets.on::<C>(), position) {
            out.extend(shared.shares.iter().map(|share| Zeroizing::new(share.value.encode())));
        });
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
    points: &[ShareIndex],
    reader: &mut Reader<'_>,
) -> Option<Vec<Vec<C::Key>>> {
    let keys = with_contexts(secrets, context).map(|(shared, context)| {
        let encoded = reader.raw(points.len() * C::Key::LEN).ok()?;
        let keys: Vec<_> =
            encoded.chunks(C::Key::LEN).map(Group::from_bytes_or_identity).collect::<Option<_>>()?;
        let factors = unit_factors(&context, encoded, points.len());
        let key = C::Key::vartime_short_sum(&factors, &keys);
        let commitment = commitment_at(&shared.commitments, points, &scalars(&factors));
        LinkProof::read(reader).ok()?.holds::<C>(context, commitment, key).then_some(keys)
    });
    keys.collect()
}

fn unit_factors(context: &Transcript, keys: &[u8], units: usize) -> Vec<u128> {
    Transcript::new("verification key units")
        .bytes(&context.clone().wide())
        .bytes(keys)
        .short_batch_factors(units)
}

fn scalars<F: Field>(factors: &[u128]) -> Vec<F> {
    factors.iter().copied().map(F::from_u128).collect()
}

impl<C: Curve> Shared<C> {
    /// This member's verification keys, encoded and back to back.
    fn own_keys(&self) -> Vec<u8> {
        encode(self.shares.iter().map(|share| C::Key::mul_base(&share.value)))
    }

    fn publish(&self, context: Transcript, out: &mut Writer, rng: &mut Stream) {
        let keys = self.own_keys();
        let folded =
            Opening::fold(self.shares.iter(), &scalars(&unit_factors(&context, &keys, self.shares.len())));
        LinkProof::new(context, &folded, rng).write(out.raw(&keys));
    }

    fn record(&self, run: &RunContext, spec: &KeySpec, all: &Extracting) -> Result<KeyRecord, Refusal> {
        let (name, have, need) = (&spec.name, self.keys.len(), self.secret.quorum);
        if have < need {
            return Err(refuse(format!("key {name} has {have} proved verification keys, and needs {need}")));
        }
        let (ids, points): (Vec<_>, Vec<_>) =
            self.keys.iter().take(need).map(|(&id, &key)| (id, key)).unzip();
        let mut at_zero = None;
        let mut key_of = |index: &ShareIndex| match self.keys.get(index) {
            Some(&key) => key,
            None => {
                let at_zero = at_zero.get_or_insert_with(|| coefficients(&ids));
                C::Key::vartime_sum(&coefficients_at(&ids, at_zero, *index), &points)
            }
        };
        let mut verification = Vec::new();
        for (&member, indices) in &all.members {
            let keys = encode(indices.iter().map(&mut key_of));
            if member == run.member && keys != self.own_keys() {
                return Err(refuse(format!(
                    "this enclave's share of key {name} does not fit its verification key"
                )));
            }
            verification.extend(keys);
        }
        let point = Interpolator::new(&ids).vartime_at_zero(&points).to_bytes();
        // A carried key keeps its chain code, and so all the keys that derive from it.
        let old = run.plan.carried(spec).map(|(_, old)| old);
        let fresh = Transcript::new("chain code").bytes(&all.outcome).bytes(name.as_bytes()).digest();
        let chain_code = old.and_then(|old| old.extended.first_chunk()).unwrap_or(&fresh);
        let record = KeyRecord::shared(spec, point.as_ref(), verification, chain_code);
        if old.is_some_and(|old| !record.continues(old)) {
            return Err(refuse(format!("the resharings of key {name} do not give its public key")));
        }
        Ok(record)
    }
}

fn encode<G: Group>(points: impl Iterator<Item = G>) -> Vec<u8> {
    points.fold(Vec::new(), |mut out, point| {
        out.extend_from_slice(point.to_bytes().as_ref());
        out
    })
}

/// The `λᵢ(x)` with `f(x) = Σ λᵢ(x)·f(xᵢ)`, for an `x` that is none of the `xᵢ`:
/// `λᵢ(x) = λᵢ(0) · Πⱼ≠ᵢ rⱼ`, where `rⱼ = (xⱼ - x) / xⱼ`.
fn coefficients_at<F: Field>(indices: &[ShareIndex], at_zero: &[F], index: ShareIndex) -> Vec<F> {
    let point = |index: &ShareIndex| F::from_u128(index.get().into());
    let (one, x) = (F::from_u128(1), point(&index));
    let (above, below) =
        indices.iter().map(point).fold((one, one), |(above, below), xj| (above * (xj - x), below * xj));
    let all = above * below.inverse();
    let at_zero = at_zero.iter().zip(indices.iter().map(point));
    at_zero.map(|(&lambda, xi)| lambda * all * xi * (xi - x).inverse()).collect()
}
