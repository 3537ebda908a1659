//! From commitments to public keys.
//!
//! Each member publishes `g·xᵢ` with a proof that ties it to the commitments, and any quorum of
//! those gives the public key and the other members' keys. No dealer's secret is ever opened, so a
//! slow network cannot leak one. The common secret is not extracted: nothing public determines it.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;

use quorate_common::internal::base::wire::{Reader, Writer};
use quorate_common::internal::committee::KeyRecord;
use quorate_common::internal::math::group::{Field, Group};
use quorate_common::internal::math::lagrange::{Interpolator, coefficients};
use quorate_common::internal::math::pedersen::{Bls12381, Curve, Opening, Ristretto255, commitment_at};
use quorate_common::internal::math::transcript::{Stream, Transcript};
use quorate_common::internal::setup::{
    Lane, Table, link_holds, prove_link, read_proof, read_verification_key,
};
use quorate_common::{KeySpec, MemberId, Refusal, limits};
use zeroize::Zeroizing;

use super::opening::Contribution;
use super::{Own, refuse};
use crate::state::Secret;

/// One secret, shared by all the deals that count.
pub struct Shared<C: Curve> {
    pub lane: Lane,
    pub commitments: Vec<C::Commitment>,
    pub share: Opening<C>,
    /// The verification keys that have been proved so far.
    pub keys: BTreeMap<MemberId, C::Key>,
}

pub struct Extracting {
    /// What `n-t` operators must sign before this enclave activates.
    pub outcome: [u8; 64],
    pub table: Arc<Table>,
    pub members: BTreeSet<MemberId>,
    /// The common secret comes first.
    pub ristretto: Vec<Shared<Ristretto255>>,
    pub bls: Vec<Shared<Bls12381>>,
    pub contributions: BTreeMap<MemberId, Contribution>,
    pub seeds: Zeroizing<Vec<u8>>,
}

impl Extracting {
    fn context(&self, member: MemberId) -> Transcript {
        Transcript::new("verification key").bytes(&self.outcome).number(member.get().into())
    }

    /// This member's verification key for each shared key, with its proof.
    pub fn publish(&self, member: MemberId, rng: &mut Stream) -> Vec<u8> {
        let mut out = Writer::default();
        publish(&self.ristretto, &self.context(member), &mut out, rng);
        publish(&self.bls, &self.context(member), &mut out, rng);
        out.finish()
    }

    pub fn accept(&mut self, mut request: Reader<'_>) -> Result<Vec<u8>, Refusal> {
        let (member, message) = (request.member()?, request.bytes(limits::FILE)?);
        request.finish()?;
        Ok(alloc::vec![self.take_keys(member, message).is_some().into()])
    }

    fn take_keys(&mut self, member: MemberId, message: &[u8]) -> Option<()> {
        self.members.get(&member)?;
        let (context, mut reader) = (self.context(member), Reader::new("verification keys", message));
        let ristretto = verify(&self.ristretto, &context, member, &mut reader)?;
        let bls = verify(&self.bls, &context, member, &mut reader)?;
        reader.finish().ok()?;
        keep(&mut self.ristretto, member, ristretto);
        keep(&mut self.bls, member, bls);
        Some(())
    }

    /// The public record and this member's share of each shared key, by its position in the roster.
    pub fn records(&self, own: &Own) -> Result<BTreeMap<usize, KeyRecord>, Refusal> {
        let mut records = BTreeMap::new();
        for (position, spec) in own.plan.roster.keys().iter().enumerate() {
            if let Some(shared) = find(&self.ristretto, position) {
                records.insert(position, shared.record(own, spec, &self.members)?);
            } else if let Some(shared) = find(&self.bls, position) {
                records.insert(position, shared.record(own, spec, &self.members)?);
            }
        }
        Ok(records)
    }

    /// This member's share of the key at `position`, if that is a shared key.
    pub fn share(&self, position: usize) -> Option<Secret> {
        let ristretto =
            find(&self.ristretto, position).map(|shared| Zeroizing::new(shared.share.value.encode()));
        ristretto
            .or_else(|| find(&self.bls, position).map(|shared| Zeroizing::new(shared.share.value.encode())))
    }
}

fn find<C: Curve>(lanes: &[Shared<C>], position: usize) -> Option<&Shared<C>> {
    lanes.iter().find(|shared| shared.lane.key == Some(position))
}

/// The lanes that have public keys, each with the context of its proofs.
fn keyed<'a, C: Curve>(
    lanes: &'a [Shared<C>],
    context: &Transcript,
) -> impl Iterator<Item = (&'a Shared<C>, Transcript)> {
    lanes
        .iter()
        .filter_map(|shared| Some((shared, shared.lane.key.map(|key| context.clone().number(key as u64))?)))
}

fn publish<C: Curve>(lanes: &[Shared<C>], context: &Transcript, out: &mut Writer, rng: &mut Stream) {
    for (shared, context) in keyed(lanes, context) {
        let (key, proof) = prove_link(context, &shared.share, rng);
        out.raw(key.to_bytes().as_ref()).raw(proof.as_flattened());
    }
}

fn verify<C: Curve>(
    lanes: &[Shared<C>],
    context: &Transcript,
    member: MemberId,
    reader: &mut Reader<'_>,
) -> Option<Vec<C::Key>> {
    let keys = keyed(lanes, context).map(|(shared, context)| {
        let (key, proof) = (read_verification_key(reader.raw(C::Key::LEN).ok()?)?, read_proof(reader).ok()?);
        link_holds::<C>(context, commitment_at(&shared.commitments, member), key, &proof).then_some(key)
    });
    keys.collect()
}

fn keep<C: Curve>(lanes: &mut [Shared<C>], member: MemberId, keys: Vec<C::Key>) {
    for (shared, key) in lanes.iter_mut().filter(|shared| shared.lane.key.is_some()).zip(keys) {
        shared.keys.insert(member, key);
    }
}

impl<C: Curve> Shared<C> {
    fn record(&self, own: &Own, spec: &KeySpec, members: &BTreeSet<MemberId>) -> Result<KeyRecord, Refusal> {
        let (name, have, need) = (&spec.name, self.keys.len(), self.lane.quorum);
        if have < need {
            return Err(refuse(format!("key {name} has {have} proved verification keys, and needs {need}")));
        }
        let (ids, points): (Vec<_>, Vec<_>) =
            self.keys.iter().take(need).map(|(&id, &key)| (id, key)).unzip();
        let key_of = |member| match self.keys.get(&member) {
            Some(&key) => key,
            None => C::Key::vartime_sum(&coefficients_at(&ids, member), &points),
        };
        if key_of(own.member) != C::Key::mul_base(&self.share.value) {
            return Err(refuse(format!(
                "this enclave's share of key {name} does not fit its verification key"
            )));
        }
        let public = Interpolator::new(&ids).vartime_at_zero(&points).to_bytes().as_ref().to_vec();
        if own.plan.carried(spec).is_some_and(|(_, old)| old.public != public) {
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
