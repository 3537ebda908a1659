//! A deal, and the checks of it that anyone can run.
//!
//! This is Pedersen's verifiable secret sharing, step 1 of the key generation of Gennaro, Jarecki,
//! Krawczyk and Rabin (GJKR; Journal of Cryptology 20, figure 2). There shares travel over private
//! channels. Here they are encrypted and published, so that a complaint can be judged by anyone.
//!
//! ```text
//! opening ‖ ephemeral key ‖ contribution's hash (fresh deals only)
//! for each polynomial:               count ‖ commitments ‖ link to the old key (resharings only)
//! for each unit, each polynomial:    share and blinding, under a pad
//! proof of the ephemeral key's logarithm, over all of the above
//! ```
//!
//! A fresh deal has one polynomial for each secret, and a resharing one for each unit of its dealer's old
//! weight. The secrets are ordered by curve, and then as the roster's keys are.

use alloc::vec::Vec;

use zeroize::Zeroizing;

use super::proofs::{LinkProof, LogProof};
use super::secret::{DealtSecret, Role};
use super::table::{Enclaves, SharePoints};
use crate::base::codec::Codec;
use crate::base::ids::ShareIndex;
use crate::base::wire::{Format, Reader, coded};
use crate::committee::Body;
use crate::committee::quorum::Voter;
use crate::math::group::{Group, Ristretto};
use crate::math::pedersen::{Curve, OPENING_LEN, Opening, commitment_at};
use crate::math::per_curve::{Contents, Listed, PerCurve};
use crate::math::transcript::{Stream, Transcript};
use crate::{Error, MemberId, Result, for_each_curve, per_curve};

/// A deal's opening bytes.
pub const DEAL: Format = Format { what: "deal", magic: *b"QRdl", version: 1 };

coded! {
    /// Why a deal fails its public check.
    DealFlaw, "flaw of a deal" {
        /// It is cut, or holds an invalid point.
        Encoding = 1, "encoding";
        /// A polynomial has more or fewer coefficients than its quorum.
        Degree = 2, "degree";
        /// The dealer does not prove that the ephemeral key is its own, for this deal in this run.
        Possession = 3, "possession";
        /// A resharing is not of the dealer's share of the old key.
        Resharing = 4, "resharing";
    }
}

#[doc(hidden)]
impl From<Error> for DealFlaw {
    fn from(_: Error) -> Self {
        Self::Encoding
    }
}

/// Says which deal of which run is meant, and what it must share among whom.
#[derive(Clone, Copy)]
pub struct DealContext<'a> {
    /// The hash that ties its proofs, pads and letters to one run.
    pub binding: [u8; 32],
    /// The enclaves that are dealt to.
    pub recipients: &'a Enclaves,
    /// Where each of them gets its shares.
    pub points: &'a SharePoints,
    /// The run's secrets. It shares those of its role.
    pub secrets: &'a [DealtSecret],
    /// The committee whose keys a resharing carries over, and the dealer's seat in it.
    pub old: Option<(&'a Body, Voter)>,
    /// Whether it is a fresh deal or a resharing.
    pub role: Role,
    /// Who deals.
    pub dealer: MemberId,
}

impl<'a> DealContext<'a> {
    /// How many polynomials it has for each secret.
    pub fn units(&self) -> usize {
        if self.role == Role::Fresh { 1 } else { self.old.map_or(0, |(_, seat)| seat.weight()) }
    }

    /// The secret and the unit of each of its polynomials on the curve `C`, in the deal's order.
    pub fn polynomials_on<C: Curve>(self) -> impl Iterator<Item = (&'a DealtSecret, usize)> + Clone {
        let secrets =
            self.secrets.iter().filter(move |secret| secret.curve == C::ID && secret.role() == self.role);
        secrets.flat_map(move |secret| (0..self.units()).map(move |unit| (secret, unit)))
    }

    /// How many polynomials it has.
    pub fn polynomial_count(&self) -> usize {
        self.units() * self.secrets.iter().filter(|secret| secret.role() == self.role).count()
    }

    /// At how many points it evaluates each.
    pub fn point_count(&self) -> usize {
        self.points.values().map(Vec::len).sum()
    }

    fn transcript(&self, domain: &'static str) -> Transcript {
        Transcript::new(domain).bytes(&self.binding).number(self.role as u64).number(self.dealer.get().into())
    }

    /// The context of the proof that signs a deal.
    pub fn possession(&self, unsigned: &[u8]) -> Transcript {
        self.transcript("deal").bytes(unsigned)
    }

    /// The context of the proof that links a resharing to the old verification key.
    pub fn link(&self, secret: &DealtSecret) -> Transcript {
        self.transcript("resharing").number(secret.old.unwrap_or_default() as u64)
    }

    /// The context of the proof in `member`'s complaint.
    pub fn complaint(&self, member: MemberId) -> Transcript {
        self.transcript("complaint").number(member.get().into())
    }

    /// The pads for `member`'s shares, one after another. `shared` is the Diffie-Hellman value
    /// of the ephemeral key and that member's deal key.
    pub fn pads(&self, member: MemberId, ephemeral: &[u8; 32], shared: &Ristretto) -> Stream {
        let shared = Zeroizing::new(shared.to_bytes());
        self.transcript("deal pad")
            .number(member.get().into())
            .bytes(ephemeral)
            .bytes(shared.as_ref())
            .stream()
    }

    /// What a fresh deal says about the dealer's contribution to the common keys.
    pub fn contribution_hash(&self, contribution: &[u8; 32]) -> [u8; 32] {
        self.transcript("contribution").bytes(contribution).digest()
    }

    /// The verification key of one of the dealer's units for a carried secret, in the old committee.
    fn old_key<C: Curve>(&self, secret: &DealtSecret, unit: usize) -> Option<C::Key> {
        let (old, seat) = self.old?;
        Group::from_bytes_or_identity(old.keys.get(secret.old?)?.verification_key(seat.units().nth(unit)?)?)
    }
}

/// The length of a deal with `units` polynomials for each of `secrets` that belongs to `role`, at this many points.
pub fn deal_len(secrets: &[DealtSecret], role: Role, units: usize, points: usize) -> usize {
    let (contribution, link) = if role == Role::Fresh { (32, 0) } else { (0, LinkProof::LEN) };
    let mut len = Format::LEN + Ristretto::LEN + contribution + LogProof::LEN;
    for_each_curve!(|C| for secret in
        secrets.iter().filter(|secret| secret.curve == C::ID && secret.role() == role)
    {
        len += units * (4 + secret.quorum * <C as Curve>::Commitment::LEN + link + points * OPENING_LEN);
    });
    len
}

/// For each polynomial on a curve, the commitments to its coefficients.
pub struct Commitments;

impl Contents for Commitments {
    type On<C: Curve> = Vec<Vec<C::Commitment>>;
}

/// For each polynomial on a curve, one member's share at each of its points.
pub struct Shares;

impl Contents for Shares {
    type On<C: Curve> = Vec<Vec<Opening<C>>>;
}

/// A deal that has passed its public check.
pub struct Deal<'a> {
    context: DealContext<'a>,
    /// The key that the shares are encrypted under.
    pub ephemeral: Ristretto,
    ephemeral_bytes: [u8; 32],
    /// The hash of the dealer's contribution.
    pub contribution: Option<[u8; 32]>,
    /// GJKR's `Cᵢₖ`, as [`commitment_at`] takes them.
    pub commitments: PerCurve<Commitments>,
    shares: &'a [u8],
    /// The challenge of its proof, which is a hash of all the rest.
    hash: [u8; 32],
}

impl<'a> Deal<'a> {
    /// Runs the public check.
    pub fn read(context: DealContext<'a>, bytes: &'a [u8]) -> Result<Self, DealFlaw> {
        let (unsigned, proof) = bytes.split_last_chunk::<{ LogProof::LEN }>().ok_or(DealFlaw::Encoding)?;
        let mut reader = DEAL.reader(unsigned)?;
        let ephemeral_bytes = *reader.array()?;
        let ephemeral = Ristretto::from_bytes(&ephemeral_bytes).ok_or(DealFlaw::Encoding)?;
        // Without this proof, a dealer could pass off another message's ephemeral key as its own,
        // and the complaint that followed would open that message.
        let statement = [(Group::generator(), ephemeral)];
        let proof = LogProof::from_bytes("deal", proof)?;
        if !proof.holds(context.possession(unsigned), &statement) {
            return Err(DealFlaw::Possession);
        }
        let contribution = if context.role == Role::Fresh { Some(*reader.array()?) } else { None };
        let commitments = per_curve!(|C| read_commitments::<C>(context, &mut reader)?);
        let shares = reader.raw(context.point_count() * context.polynomial_count() * OPENING_LEN)?;
        reader.finish()?;
        Ok(Self {
            context,
            ephemeral,
            ephemeral_bytes,
            contribution,
            commitments,
            shares,
            hash: proof.challenge,
        })
    }

    /// Decrypts `member`'s shares. Gives none if any does not fit its commitments (GJKR, step 1b).
    pub fn open(&self, member: MemberId, shared: &Ristretto) -> Option<PerCurve<Shares>> {
        let points = self.context.points.get(&member)?;
        let earlier: usize = self.context.points.range(..member).map(|(_, points)| Vec::len(points)).sum();
        let mut pads = self.context.pads(member, &self.ephemeral_bytes, shared);
        let padded = self.shares.as_chunks::<OPENING_LEN>().0.iter();
        let mut plain = padded.skip(earlier * self.context.polynomial_count()).map(|padded| {
            let mut share = pads.array::<OPENING_LEN>();
            share.iter_mut().zip(padded).for_each(|(pad, byte)| *pad ^= byte);
            share
        });
        // A vector that grew would leave copies of the shares behind.
        let mut shares: PerCurve<Shares> = per_curve!(|C| self
            .commitments
            .on::<C>()
            .iter()
            .map(|_| Vec::with_capacity(Vec::len(points)))
            .collect());
        for _ in points {
            for_each_curve!(|C| for own in shares.on_mut::<C>() {
                own.push(Opening::decode(&*plain.next()?)?);
            });
        }
        for_each_curve!(|C| self.all_fit::<C>(points, shares.on::<C>()).then_some(())?);
        Some(shares)
    }

    /// A member's shares of one polynomial are checked as one, with factors that the dealer could not choose.
    /// Whoever judges a complaint finds the same.
    fn all_fit<C: Listed>(&self, points: &[ShareIndex], shares: &[Vec<Opening<C>>]) -> bool {
        let factors = || Transcript::new("deal units").bytes(&self.hash).batch_factors(points.len());
        let factors = if shares.is_empty() { Vec::new() } else { factors() };
        self.commitments.on::<C>().iter().zip(shares).all(|(commitments, own)| {
            Opening::fold(own.iter(), &factors).commit() == commitment_at(commitments, points, &factors)
        })
    }
}

fn read_commitments<C: Curve>(
    context: DealContext<'_>,
    reader: &mut Reader<'_>,
) -> Result<Vec<Vec<C::Commitment>>, DealFlaw> {
    let read = |(secret, unit): (&DealtSecret, usize)| {
        // One coefficient more would raise the quorum unnoticed.
        if reader.count(usize::MAX)? != secret.quorum {
            return Err(DealFlaw::Degree);
        }
        let encoded = reader.raw(secret.quorum * C::Commitment::LEN)?;
        let commitments = C::Commitment::curve_points_from_bytes(encoded).ok_or(DealFlaw::Encoding)?;
        if context.role == Role::Carried {
            let proof = LinkProof::read(reader)?;
            let links = |(constant, key): (&C::Commitment, _)| {
                proof.holds::<C>(context.link(secret), constant.vartime_prime_part(), key)
            };
            if !commitments.first().zip(context.old_key::<C>(secret, unit)).is_some_and(links) {
                return Err(DealFlaw::Resharing);
            }
        }
        Ok(commitments)
    };
    context.polynomials_on::<C>().map(read).collect()
}
