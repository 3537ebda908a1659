//! Shares in G1. They need no proof, since a pairing checks them (SplitTEE, section 2.1, case b).

use alloc::vec::Vec;

use spin::Once;

use super::{Bases, Claim, Points, SharePoint};
use crate::base::parallel;
use crate::math::group::{Fr, G1, G2, Group, Lines, pairs_with};
use crate::math::transcript::Transcript;

impl SharePoint for G1 {
    type Key = G2;
    type Wire = [u8; 96];
    const WIDTH: usize = 96;

    fn write(&self) -> [u8; 96] {
        self.to_uncompressed()
    }

    /// Leaves the subgroup check until a pairing needs it: while all goes well, only the result does.
    fn read(bytes: &[u8]) -> Option<Self> {
        Self::from_uncompressed(bytes)
    }

    fn is_sound(&self) -> bool {
        self.in_subgroup()
    }

    fn wrap(points: Vec<Self>) -> Points {
        Points::Curve(points.into(), Once::new())
    }

    fn unwrap(points: &Points) -> &[Self] {
        if let Points::Curve(points, _) = points { points } else { &[] }
    }

    fn prove(_: &[u8], _: &Fr, _: &[u8], _: &Bases<Self>, _: &[u8]) -> Vec<u8> {
        Vec::new()
    }

    /// `e(Σᵢ zᵢ Σⱼ wⱼ·σᵢⱼ, g₂) = e(Σⱼ wⱼ·Bⱼ, Σᵢ zᵢ·vkᵢ)`.
    fn verify(bases: &Bases<Self>, claims: &[Claim<'_, G2>]) -> bool {
        // No pairing check passes with the identity for a key, and none is needed: its right points are the
        // identity. Beside other claims, such a claim adds nothing to either side unless it is wrong.
        if claims.iter().all(|claim| claim.key.is_identity()) {
            return claims.iter().all(|claim| Self::unwrap(claim.points).iter().all(G1::is_identity));
        }
        let in_subgroup = |claim: &Claim<'_, G2>| match claim.points {
            Points::Curve(points, checked) => *checked.call_once(|| points.iter().all(G1::in_subgroup)),
            _ => false,
        };
        if parallel::map(claims, in_subgroup).contains(&false) {
            return false;
        }
        let start = Transcript::new("bls shares").bytes(&bases.bytes);
        let transcript =
            claims.iter().fold(start, |t, claim| t.bytes(claim.key_bytes).bytes(claim.point_bytes));
        let per_item = transcript.clone().bytes(b"items").short_batch_factors(bases.points.len());
        let per_member = transcript.bytes(b"members").short_batch_factors(claims.len());
        let folded =
            parallel::map(claims, |claim| G1::vartime_short_sum(&per_item, Self::unwrap(claim.points)));
        let key =
            G2::vartime_short_sum(&per_member, &claims.iter().map(|claim| *claim.key).collect::<Vec<_>>());
        let base = G1::vartime_short_sum(&per_item, &bases.points);
        pairs_with(&G1::vartime_short_sum(&per_member, &folded), &[(base, &Lines::new(&key))])
    }
}
