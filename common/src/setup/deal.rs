//! A deal, and the checks of it that anyone can run.
//!
//! ```text
//! opening ‖ ephemeral key ‖ contribution's hash (fresh deals only)
//! for each lane:               count ‖ commitments ‖ link to the old key (carried deals only)
//! for each member, each lane:  share and blinding, under a pad
//! proof of the ephemeral key's logarithm, over all of the above
//! ```
//!
//! The ristretto255 lanes come before the BLS12-381 ones.

use alloc::vec::Vec;

use zeroize::Zeroizing;

use super::plan::{Lane, Plan, Role};
use super::proofs::{Proof, link_holds, log_holds, read_proof, read_verification_key};
use super::table::Table;
use crate::base::wire::{Format, Reader, Writer, coded};
use crate::math::group::{G1, Group, Ristretto};
use crate::math::pedersen::{Bls12381, Curve, OPENING_LEN, Opening, Ristretto255};
use crate::math::transcript::{Stream, Transcript};
use crate::{Error, MemberId, Result};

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

/// Says which deal of which run is meant.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    /// The run.
    pub plan: &'a Plan,
    /// The enclaves that are dealt to.
    pub table: &'a Table,
    /// Whether it is a fresh deal or a resharing.
    pub role: Role,
    /// Who deals.
    pub dealer: MemberId,
}

impl Slot<'_> {
    fn context(&self, domain: &'static str) -> Transcript {
        Transcript::new(domain)
            .bytes(&self.table.digest)
            .number(self.role as u64)
            .number(self.dealer.get().into())
    }

    /// The context of the proof that signs a deal.
    pub fn possession(&self, unsigned: &[u8]) -> Transcript {
        self.context("deal").bytes(unsigned)
    }

    /// The context of the proof that links a resharing to the old verification key.
    pub fn link(&self, lane: &Lane) -> Transcript {
        self.context("resharing").number(lane.old.unwrap_or_default() as u64)
    }

    /// The context of the proof in `member`'s complaint.
    pub fn complaint(&self, member: MemberId) -> Transcript {
        self.context("complaint").number(member.get().into())
    }

    /// The pads for `member`'s shares, one lane after another. `shared` is the Diffie-Hellman value
    /// of the ephemeral key and that member's deal key.
    pub fn pads(&self, member: MemberId, ephemeral: &Ristretto, shared: &Ristretto) -> Stream {
        let shared = Zeroizing::new(shared.to_bytes());
        self.context("deal pad").number(member.get().into()).point(ephemeral).bytes(shared.as_ref()).stream()
    }

    /// What a fresh deal says about the dealer's contribution to the common secret.
    pub fn contribution_hash(&self, contribution: &[u8; 32]) -> [u8; 32] {
        self.context("contribution").bytes(contribution).digest()
    }
}

/// The length of a deal to `members` members.
pub fn deal_len(plan: &Plan, role: Role, members: usize) -> usize {
    let (contribution, link) = if role == Role::Fresh { (32, 0) } else { (0, size_of::<Proof<3>>()) };
    let ristretto = plan.lanes::<Ristretto255>(role).map(|lane| lane.quorum * Ristretto::LEN);
    let bls = plan.lanes::<Bls12381>(role).map(|lane| lane.quorum * G1::LEN);
    let lanes: usize = ristretto.chain(bls).map(|points| 4 + points + link + members * OPENING_LEN).sum();
    Format::LEN + Ristretto::LEN + contribution + lanes + size_of::<Proof<2>>()
}

/// For each lane on one curve, the commitments to its polynomial's coefficients.
pub type Commitments<C> = Vec<Vec<<C as Curve>::Commitment>>;

/// One member's share of each lane.
pub type Shares = (Vec<Opening<Ristretto255>>, Vec<Opening<Bls12381>>);

/// A deal that has passed its public check.
pub struct Deal<'a> {
    slot: Slot<'a>,
    /// The key that the shares are encrypted under.
    pub ephemeral: Ristretto,
    /// The hash of the dealer's contribution.
    pub contribution: Option<[u8; 32]>,
    /// The commitments on ristretto255.
    pub ristretto: Commitments<Ristretto255>,
    /// The commitments on BLS12-381.
    pub bls: Commitments<Bls12381>,
    shares: &'a [u8],
}

impl<'a> Deal<'a> {
    /// Runs the public check.
    pub fn read(slot: Slot<'a>, bytes: &'a [u8]) -> Result<Self, DealFlaw> {
        let (unsigned, proof) = bytes.split_last_chunk::<64>().ok_or(DealFlaw::Encoding)?;
        let mut reader = DEAL.reader(unsigned)?;
        let ephemeral = Ristretto::from_bytes(reader.raw(Ristretto::LEN)?).ok_or(DealFlaw::Encoding)?;
        // Without this proof, a dealer could pass off another message's ephemeral key as its own,
        // and the complaint that followed would open that message.
        let proof = read_proof(&mut Reader::new("deal", proof))?;
        if !log_holds(slot.possession(unsigned), &[(Group::generator(), ephemeral)], &proof) {
            return Err(DealFlaw::Possession);
        }
        let contribution = if slot.role == Role::Fresh { Some(*reader.array()?) } else { None };
        let ristretto = read_commitments::<Ristretto255>(slot, &mut reader)?;
        let bls = read_commitments::<Bls12381>(slot, &mut reader)?;
        let shares = reader.raw(slot.table.enclaves.len() * (ristretto.len() + bls.len()) * OPENING_LEN)?;
        reader.finish()?;
        Ok(Self { slot, ephemeral, contribution, ristretto, bls, shares })
    }

    /// Decrypts `member`'s shares. Gives none if any does not fit its commitments.
    pub fn open(&self, member: MemberId, shared: &Ristretto) -> Option<Shares> {
        let position = self.slot.table.enclaves.keys().position(|&id| id == member)?;
        let mut pads = self.slot.pads(member, &self.ephemeral, shared);
        let padded = self.shares.as_chunks::<OPENING_LEN>().0.iter();
        let mut plain = padded.skip(position * (self.ristretto.len() + self.bls.len())).map(|padded| {
            let mut share = pads.array::<OPENING_LEN>();
            share.iter_mut().zip(padded).for_each(|(pad, byte)| *pad ^= byte);
            share
        });
        Some((open_lanes(&self.ristretto, member, &mut plain)?, open_lanes(&self.bls, member, &mut plain)?))
    }
}

fn read_commitments<C: Curve>(slot: Slot<'_>, reader: &mut Reader<'_>) -> Result<Commitments<C>, DealFlaw> {
    let lanes = slot.plan.lanes::<C>(slot.role).map(|lane| {
        // One coefficient more would raise the quorum unnoticed.
        if reader.count(usize::MAX)? != lane.quorum {
            return Err(DealFlaw::Degree);
        }
        let mut commitments = Vec::with_capacity(lane.quorum);
        for _ in 0..lane.quorum {
            commitments.push(Group::from_bytes(reader.raw(C::Commitment::LEN)?).ok_or(DealFlaw::Encoding)?);
        }
        if slot.role == Role::Carried {
            let proof = read_proof(reader)?;
            let key = slot.plan.old_verification_key(lane, slot.dealer).and_then(read_verification_key);
            let links = |(&constant, key)| link_holds::<C>(slot.link(lane), constant, key, &proof);
            if !commitments.first().zip(key).is_some_and(links) {
                return Err(DealFlaw::Resharing);
            }
        }
        Ok(commitments)
    });
    lanes.collect()
}

fn open_lanes<C: Curve>(
    lanes: &Commitments<C>,
    member: MemberId,
    plain: &mut impl Iterator<Item = Zeroizing<[u8; OPENING_LEN]>>,
) -> Option<Vec<Opening<C>>> {
    let mut shares = Vec::with_capacity(lanes.len());
    for commitments in lanes {
        shares.push(Opening::decode(&*plain.next()?).filter(|share| share.is_share(commitments, member))?);
    }
    Some(shares)
}

/// A member's proof of what one deal gave it.
#[derive(Clone)]
pub struct Complaint {
    /// The Diffie-Hellman value of the deal's ephemeral key and the member's deal key.
    pub shared: Ristretto,
    /// That it is that value.
    pub proof: Proof<2>,
}

impl Complaint {
    /// The length of the encoding.
    pub const LEN: usize = Ristretto::LEN + size_of::<Proof<2>>();

    /// The pairs of a base and a point that the proof is about.
    pub fn statement(
        deal_key: Ristretto,
        ephemeral: Ristretto,
        shared: Ristretto,
    ) -> [(Ristretto, Ristretto); 2] {
        [(Group::generator(), deal_key), (ephemeral, shared)]
    }

    /// Appends the encoding.
    pub fn write(&self, out: &mut Writer) {
        out.raw(&self.shared.to_bytes()).raw(self.proof.as_flattened());
    }

    /// Reads the encoding.
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let shared = Ristretto::from_bytes(reader.raw(Ristretto::LEN)?);
        Ok(Self {
            shared: shared.ok_or_else(|| reader.invalid("a complaint is no point"))?,
            proof: read_proof(reader)?,
        })
    }
}
