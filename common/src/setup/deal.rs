//! A deal, and the checks of it that anyone can run.
//!
//! This is Pedersen's verifiable secret sharing, step 1 of the key generation of Gennaro, Jarecki,
//! Krawczyk and Rabin (GJKR; Journal of Cryptology 20, figure 2). There shares travel over private
//! channels. Here they are encrypted and published, so that a complaint can be judged by anyone.
//!
//! ```text
//! opening ‖ ephemeral key ‖ contribution's hash (fresh deals only)
//! for each secret:               count ‖ commitments ‖ link to the old key (resharings only)
//! for each member, each secret:  share and blinding, under a pad
//! proof of the ephemeral key's logarithm, over all of the above
//! ```
//!
//! The secrets are ordered by curve, and then as the roster's keys are.

use alloc::vec::Vec;

use zeroize::Zeroizing;

use super::proofs::{LinkProof, LogProof};
use super::secret::{DealtSecret, Role};
use super::table::Enclaves;
use crate::base::codec::Codec;
use crate::base::wire::{Format, Reader, coded};
use crate::committee::Body;
use crate::math::group::{Group, Ristretto};
use crate::math::pedersen::{Curve, OPENING_LEN, Opening};
use crate::math::per_curve::{Contents, PerCurve};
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
    /// The run's secrets. It shares those of its role.
    pub secrets: &'a [DealtSecret],
    /// The committee whose keys a resharing carries over.
    pub old: Option<&'a Body>,
    /// Whether it is a fresh deal or a resharing.
    pub role: Role,
    /// Who deals.
    pub dealer: MemberId,
}

impl<'a> DealContext<'a> {
    /// The secrets that it shares on the curve `C`, in the deal's order.
    pub fn secrets_on<C: Curve>(self) -> impl Iterator<Item = &'a DealtSecret> + Clone {
        self.secrets.iter().filter(move |secret| secret.curve == C::ID && secret.role() == self.role)
    }

    /// How many secrets it shares.
    pub fn secret_count(&self) -> usize {
        self.secrets.iter().filter(|secret| secret.role() == self.role).count()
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

    /// The pads for `member`'s shares, one secret after another. `shared` is the Diffie-Hellman value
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

    /// The dealer's verification key for a carried secret, in the old committee.
    fn old_key<C: Curve>(&self, secret: &DealtSecret) -> Option<C::Key> {
        let old = self.old?;
        Group::from_bytes_or_identity(
            old.keys.get(secret.old?)?.verification_key(old.position(self.dealer)?)?,
        )
    }
}

/// The length of a deal that shares those of `secrets` that belong to `role` among this many members.
pub fn deal_len(secrets: &[DealtSecret], role: Role, members: usize) -> usize {
    let (contribution, link) = if role == Role::Fresh { (32, 0) } else { (0, LinkProof::LEN) };
    let mut len = Format::LEN + Ristretto::LEN + contribution + LogProof::LEN;
    for_each_curve!(|C| for secret in
        secrets.iter().filter(|secret| secret.curve == C::ID && secret.role() == role)
    {
        len += 4 + secret.quorum * <C as Curve>::Commitment::LEN + link + members * OPENING_LEN;
    });
    len
}

/// For each secret on a curve, the commitments to its polynomial's coefficients.
pub struct Commitments;

impl Contents for Commitments {
    type On<C: Curve> = Vec<Vec<C::Commitment>>;
}

/// One member's share of each secret on a curve.
pub struct Shares;

impl Contents for Shares {
    type On<C: Curve> = Vec<Opening<C>>;
}

/// A deal that has passed its public check.
pub struct Deal<'a> {
    context: DealContext<'a>,
    /// The key that the shares are encrypted under.
    pub ephemeral: Ristretto,
    ephemeral_bytes: [u8; 32],
    /// The hash of the dealer's contribution.
    pub contribution: Option<[u8; 32]>,
    /// GJKR's `Cᵢₖ`.
    pub commitments: PerCurve<Commitments>,
    shares: &'a [u8],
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
        if !LogProof::from_bytes("deal", proof)?.holds(context.possession(unsigned), &statement) {
            return Err(DealFlaw::Possession);
        }
        let contribution = if context.role == Role::Fresh { Some(*reader.array()?) } else { None };
        let commitments = per_curve!(|C| read_commitments::<C>(context, &mut reader)?);
        let shares = reader.raw(context.recipients.len() * context.secret_count() * OPENING_LEN)?;
        reader.finish()?;
        Ok(Self { context, ephemeral, ephemeral_bytes, contribution, commitments, shares })
    }

    /// Decrypts `member`'s shares. Gives none if any does not fit its commitments (GJKR, step 1b).
    pub fn open(&self, member: MemberId, shared: &Ristretto) -> Option<PerCurve<Shares>> {
        let position = self.context.recipients.keys().position(|&id| id == member)?;
        let mut pads = self.context.pads(member, &self.ephemeral_bytes, shared);
        let padded = self.shares.as_chunks::<OPENING_LEN>().0.iter();
        let mut plain = padded.skip(position * self.context.secret_count()).map(|padded| {
            let mut share = pads.array::<OPENING_LEN>();
            share.iter_mut().zip(padded).for_each(|(pad, byte)| *pad ^= byte);
            share
        });
        Some(per_curve!(|C| open_shares::<C>(self.commitments.on::<C>(), member, &mut plain)?))
    }
}

fn read_commitments<C: Curve>(
    context: DealContext<'_>,
    reader: &mut Reader<'_>,
) -> Result<Vec<Vec<C::Commitment>>, DealFlaw> {
    let read = |secret: &DealtSecret| {
        // One coefficient more would raise the quorum unnoticed.
        if reader.count(usize::MAX)? != secret.quorum {
            return Err(DealFlaw::Degree);
        }
        let encoded = reader.raw(secret.quorum * C::Commitment::LEN)?;
        let commitments = C::Commitment::from_bytes_all(encoded).ok_or(DealFlaw::Encoding)?;
        if context.role == Role::Carried {
            let proof = LinkProof::read(reader)?;
            let links = |(&constant, key)| proof.holds::<C>(context.link(secret), constant, key);
            if !commitments.first().zip(context.old_key::<C>(secret)).is_some_and(links) {
                return Err(DealFlaw::Resharing);
            }
        }
        Ok(commitments)
    };
    context.secrets_on::<C>().map(read).collect()
}

fn open_shares<C: Curve>(
    secrets: &[Vec<C::Commitment>],
    member: MemberId,
    plain: &mut impl Iterator<Item = Zeroizing<[u8; OPENING_LEN]>>,
) -> Option<Vec<Opening<C>>> {
    // A vector that grew would leave copies of the shares behind.
    let mut shares = Vec::with_capacity(secrets.len());
    for commitments in secrets {
        shares.push(Opening::decode(&*plain.next()?).filter(|share| share.is_share(commitments, member))?);
    }
    Some(shares)
}
