//! Making a deal: step 1a of Gennaro, Jarecki, Krawczyk and Rabin (GJKR). A resharing is the same with a
//! given constant term, as in Desmedt and Jajodia's redistribution of shares.

use alloc::vec::Vec;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::base::ids::ShareIndex;
use quorate_common::internal::base::wire::Writer;
use quorate_common::internal::math::group::{Field, Group, Ristretto, Scalar};
use quorate_common::internal::math::lagrange::evaluate;
use quorate_common::internal::math::pedersen::{Curve, OPENING_LEN, Opening};
use quorate_common::internal::math::per_curve::{Contents, PerCurve};
use quorate_common::internal::math::transcript::Stream;
use quorate_common::internal::setup::{DEAL, DealContext, DealtSecret, LinkProof, LogProof, deal_len};
use quorate_common::{Refusal, for_each_curve, per_curve};
use zeroize::Zeroizing;

use super::context::refuse;
use crate::state::Secret;

/// What a dealer shares.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// Random secrets. The deal carries the hash of this contribution.
    Fresh(&'a [u8; 32]),
    /// Its own shares, as its sealed state lists them.
    Carried(&'a [Secret]),
}

/// A secret polynomial and the one that blinds it: GJKR's `fᵢ` and `f'ᵢ`.
struct Polynomial<C: Curve> {
    values: Zeroizing<Vec<C::Scalar>>,
    blindings: Zeroizing<Vec<C::Scalar>>,
}

/// The polynomials on a curve.
struct Polynomials;

impl Contents for Polynomials {
    type On<C: Curve> = Vec<Polynomial<C>>;
}

impl<C: Curve> Polynomial<C> {
    fn draw(
        context: DealContext<'_>,
        (secret, unit): (&DealtSecret, usize),
        source: Source<'_>,
        rng: &mut Stream,
    ) -> Result<Self, Refusal> {
        let mut random = || Zeroizing::new((0..secret.quorum).map(|_| rng.scalar()).collect::<Vec<_>>());
        let (mut values, blindings) = (random(), random());
        if let (Source::Carried(shares), Some(constant)) = (source, values.first_mut()) {
            let place = context
                .old
                .zip(secret.old)
                .and_then(|((old, seat), key)| old.secrets_of(key, seat)?.nth(unit));
            let share = place.and_then(|place| Field::decode(shares.get(place)?));
            *constant = share.ok_or_else(|| refuse("the old epoch lacks a share of a carried key"))?;
        }
        Ok(Self { values, blindings })
    }

    /// Appends `Cᵢₖ = g·aᵢₖ + h·bᵢₖ` for each coefficient. A resharing also proves that its constant term
    /// is the dealer's old share.
    fn commit(&self, context: DealContext<'_>, secret: &DealtSecret, out: &mut Writer, rng: &mut Stream) {
        let coefficients = self.values.iter().zip(self.blindings.iter());
        let mut coefficients = coefficients.map(|(&value, &blinding)| Opening::<C> { value, blinding });
        out.count(secret.quorum);
        for coefficient in coefficients.clone() {
            out.raw(coefficient.commit().to_bytes().as_ref());
        }
        if let (Some(_), Some(constant)) = (secret.old, coefficients.next()) {
            LinkProof::new(context.link(secret), &constant, rng).write(out);
        }
    }

    /// Appends the share at `point` and its blinding, under the next pad.
    fn write_share(&self, point: ShareIndex, pads: &mut Stream, out: &mut Writer) {
        let share =
            Opening::<C> { value: evaluate(&self.values, point), blinding: evaluate(&self.blindings, point) };
        let mut padded = pads.array::<OPENING_LEN>();
        padded.iter_mut().zip(share.encode().as_flattened()).for_each(|(pad, byte)| *pad ^= byte);
        out.raw(padded.as_ref());
    }
}

/// Draws the polynomials on the curve `C`, and appends their commitments.
fn draw_all<C: Curve>(
    context: DealContext<'_>,
    source: Source<'_>,
    out: &mut Writer,
    rng: &mut Stream,
) -> Result<Vec<Polynomial<C>>, Refusal> {
    let draw = |(secret, unit)| {
        let polynomial = Polynomial::draw(context, (secret, unit), source, rng)?;
        polynomial.commit(context, secret, out, rng);
        Ok(polynomial)
    };
    context.polynomials_on::<C>().map(draw).collect()
}

/// A deal that lacks only its proof.
pub struct Unsigned {
    /// The deal so far.
    pub bytes: Vec<u8>,
    ephemeral: Zeroizing<Scalar>,
}

impl Unsigned {
    /// Shares `source` among the context's recipients.
    pub fn new(context: DealContext<'_>, source: Source<'_>, rng: &mut Stream) -> Result<Self, Refusal> {
        let ephemeral = Zeroizing::new(rng.scalar::<Scalar>());
        let public = Ristretto::mul_base(&ephemeral).to_bytes();
        let mut out =
            DEAL.writer(deal_len(context.secrets, context.role, context.units(), context.point_count()));
        out.raw(&public);
        if let Source::Fresh(contribution) = source {
            out.raw(&context.contribution_hash(contribution));
        }
        let polynomials: PerCurve<Polynomials> =
            per_curve!(|C| draw_all::<C>(context, source, &mut out, rng)?);
        for ((&member, keys), points) in context.recipients.iter().zip(context.points.values()) {
            let mut pads = context.pads(member, &public, &Zeroizing::new(keys.deal * *ephemeral));
            for &point in points {
                for_each_curve!(|C| for polynomial in polynomials.on::<C>() {
                    polynomial.write_share(point, &mut pads, &mut out);
                });
            }
        }
        Ok(Self { bytes: out.finish(), ephemeral })
    }

    /// Signs the deal with its ephemeral key.
    pub fn sign(mut self, context: DealContext<'_>, rng: &mut Stream) -> Vec<u8> {
        let statement = [(Group::generator(), Ristretto::mul_base(&self.ephemeral))];
        let proof = LogProof::new(context.possession(&self.bytes), &statement, &self.ephemeral, rng);
        self.bytes.extend(proof.to_bytes());
        self.bytes
    }
}
