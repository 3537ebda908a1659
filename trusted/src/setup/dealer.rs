//! Making a deal: the sharing phase of Gennaro, Jarecki, Krawczyk and Rabin.

use alloc::vec::Vec;

use quorate_common::internal::base::wire::Writer;
use quorate_common::internal::math::group::{Field, Group, Ristretto, Scalar};
use quorate_common::internal::math::lagrange::evaluate;
use quorate_common::internal::math::pedersen::{Bls12381, Curve, OPENING_LEN, Opening, Ristretto255};
use quorate_common::internal::math::transcript::Stream;
use quorate_common::internal::setup::{DEAL, Slot, deal_len, prove_link, prove_log};
use quorate_common::{MemberId, Refusal};
use zeroize::Zeroizing;

use super::refuse;
use crate::state::Secret;

/// What a dealer shares.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// Random secrets. The deal carries the hash of this contribution.
    Fresh(&'a [u8; 32]),
    /// Its own shares, in the order of the old committee's keys.
    Carried(&'a [Secret]),
}

/// A secret polynomial, and the one that blinds it.
struct Polynomial<C: Curve> {
    values: Zeroizing<Vec<C::Scalar>>,
    blindings: Zeroizing<Vec<C::Scalar>>,
}

impl<C: Curve> Polynomial<C> {
    /// Draws one for each of the slot's lanes on this curve, and appends their commitments.
    fn draw(
        slot: Slot<'_>,
        source: Source<'_>,
        out: &mut Writer,
        rng: &mut Stream,
    ) -> Result<Vec<Self>, Refusal> {
        let lanes = slot.plan.lanes::<C>(slot.role).map(|lane| {
            let mut random = || Zeroizing::new((0..lane.quorum).map(|_| rng.scalar()).collect::<Vec<_>>());
            let (mut values, blindings) = (random(), random());
            if let (Source::Carried(shares), Some(constant)) = (source, values.first_mut()) {
                let share = lane.old.and_then(|key| shares.get(key)).and_then(|share| Field::decode(share));
                *constant = share.ok_or_else(|| refuse("the old epoch lacks a share of a carried key"))?;
            }
            let coefficients = values.iter().zip(blindings.iter());
            let mut coefficients = coefficients.map(|(&value, &blinding)| Opening::<C> { value, blinding });
            out.count(lane.quorum);
            for coefficient in coefficients.clone() {
                out.raw(coefficient.commit().to_bytes().as_ref());
            }
            if let (Source::Carried(_), Some(constant)) = (source, coefficients.next()) {
                out.raw(prove_link(slot.link(lane), &constant, rng).1.as_flattened());
            }
            Ok(Self { values, blindings })
        });
        lanes.collect()
    }

    fn write_share(&self, member: MemberId, pads: &mut Stream, out: &mut Writer) {
        let share = Opening::<C> {
            value: evaluate(&self.values, member),
            blinding: evaluate(&self.blindings, member),
        };
        let mut padded = pads.array::<OPENING_LEN>();
        padded.iter_mut().zip(share.encode().as_flattened()).for_each(|(pad, byte)| *pad ^= byte);
        out.raw(padded.as_ref());
    }
}

/// A deal that lacks only its proof.
pub struct Unsigned {
    /// The deal so far.
    pub bytes: Vec<u8>,
    ephemeral: Zeroizing<Scalar>,
}

impl Unsigned {
    /// Shares `source` among the table's enclaves.
    pub fn new(slot: Slot<'_>, source: Source<'_>, rng: &mut Stream) -> Result<Self, Refusal> {
        let ephemeral = Zeroizing::new(rng.scalar::<Scalar>());
        let public = Ristretto::mul_base(&ephemeral);
        let mut out = DEAL.writer(deal_len(slot.plan, slot.role, slot.table.enclaves.len()));
        out.raw(&public.to_bytes());
        if let Source::Fresh(contribution) = source {
            out.raw(&slot.contribution_hash(contribution));
        }
        let ristretto = Polynomial::<Ristretto255>::draw(slot, source, &mut out, rng)?;
        let bls = Polynomial::<Bls12381>::draw(slot, source, &mut out, rng)?;
        for (&member, keys) in &slot.table.enclaves {
            let mut pads = slot.pads(member, &public, &Zeroizing::new(keys.deal * *ephemeral));
            ristretto.iter().for_each(|lane| lane.write_share(member, &mut pads, &mut out));
            bls.iter().for_each(|lane| lane.write_share(member, &mut pads, &mut out));
        }
        Ok(Self { bytes: out.finish(), ephemeral })
    }

    /// Signs the deal with its ephemeral key.
    pub fn sign(mut self, slot: Slot<'_>, rng: &mut Stream) -> Vec<u8> {
        let key = [(Group::generator(), Ristretto::mul_base(&self.ephemeral))];
        let proof = prove_log(slot.possession(&self.bytes), &key, &self.ephemeral, rng);
        self.bytes.extend(proof.as_flattened());
        self.bytes
    }
}
