//! A complaint: a member's proof that one deal gave it a wrong share.
//!
//! In GJKR (steps 1b to 1d) the dealer answers a complaint by publishing the share. Here the accuser
//! opens its own part of the deal, so no answer is needed, and a slow dealer loses nothing.

use super::deal::{Deal, DealContext};
use super::proofs::LogProof;
use super::table::read_point;
use crate::base::codec::Codec;
use crate::base::wire::{Reader, Writer};
use crate::math::group::{Group, Ristretto, Scalar};
use crate::math::transcript::Stream;
use crate::{MemberId, Result};

/// What opens one member's shares of one deal.
#[derive(Clone)]
pub struct Complaint {
    /// The Diffie-Hellman value of the deal's ephemeral key and the member's deal key.
    pub shared: Ristretto,
    /// The proof that `shared` is that value.
    pub proof: LogProof,
}

impl Codec<'_> for Complaint {
    fn len(&self) -> usize {
        Self::LEN
    }

    fn write(&self, out: &mut Writer) {
        self.proof.write(out.raw(&self.shared.to_bytes()));
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        Ok(Self { shared: read_point(from)?, proof: LogProof::read(from)? })
    }
}

/// The pairs of a base and a point that have the accuser's deal key as their logarithm.
fn statement(deal_key: Ristretto, deal: &Deal<'_>, shared: Ristretto) -> [(Ristretto, Ristretto); 2] {
    [(Group::generator(), deal_key), (deal.ephemeral, shared)]
}

impl Complaint {
    /// The length of the encoding.
    pub const LEN: usize = Ristretto::LEN + LogProof::LEN;

    /// Reveals `shared`, and proves it with `accuser`'s secret deal key.
    pub fn new(
        context: DealContext<'_>,
        deal: &Deal<'_>,
        (accuser, deal_key): (MemberId, &Scalar),
        shared: Ristretto,
        rng: &mut Stream,
    ) -> Self {
        let statement = statement(Group::mul_base(deal_key), deal, shared);
        Self { shared, proof: LogProof::new(context.complaint(accuser), &statement, deal_key, rng) }
    }

    /// Whether it opens `accuser`'s shares of this deal, and one of them is wrong.
    #[must_use]
    pub fn is_upheld(&self, context: DealContext<'_>, deal: &[u8], accuser: MemberId) -> bool {
        let (Ok(deal), Some(keys)) = (Deal::read(context, deal), context.recipients.get(&accuser)) else {
            return false;
        };
        self.proof.holds(context.complaint(accuser), &statement(keys.deal, &deal, self.shared))
            && deal.open(accuser, &self.shared).is_none()
    }
}
