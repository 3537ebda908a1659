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

    fn verify(bases: &Bases<Self>, claims: &[Claim<'_, G2>]) -> bool {
        // No pairing check passes with the identity for a key, and none is needed: its right points are the
        // identity. Beside other claims, such a claim adds nothing to either side unless it is wrong.
        if claims.iter().all(|claim| claim.key.is_identity()) {
            return claims.iter().all(|claim| Self::unwrap(claim.points).iter().all(G1::is_identity));
        }
        // A wrong share most likely fails the pairing, and is then spared the other check.
        pairing_holds(bases, claims) && all_in_subgroup(bases.points.len(), claims)
    }
}

/// `e(Σᵢ zᵢ Σⱼ wⱼ·σᵢⱼ, g₂) = e(Σⱼ wⱼ·Bⱼ, Σᵢ zᵢ·vkᵢ)`.
fn pairing_holds(bases: &Bases<G1>, claims: &[Claim<'_, G2>]) -> bool {
    let start = Transcript::new("bls shares").bytes(&bases.bytes);
    let transcript = claims.iter().fold(start, |t, claim| t.bytes(claim.key_bytes).bytes(claim.point_bytes));
    let per_item = transcript.clone().bytes(b"items").short_batch_factors(bases.points.len());
    let folded = parallel::map(claims, |claim| G1::vartime_short_sum(&per_item, G1::unwrap(claim.points)));
    let base = G1::vartime_short_sum(&per_item, &bases.points);
    if let ([claim], [share]) = (claims, folded.as_slice()) {
        return claim.key_lines.with(claim.key, |lines| pairs_with(share, &[(base, lines)]));
    }
    let per_member = transcript.bytes(b"members").short_batch_factors(claims.len());
    let key = G2::vartime_short_sum(&per_member, &claims.iter().map(|claim| *claim.key).collect::<Vec<_>>());
    pairs_with(&G1::vartime_short_sum(&per_member, &folded), &[(base, &Lines::new(&key))])
}

/// Whether every point lies in G1. Each claim has `items` of them, and remembers its verdict.
fn all_in_subgroup(items: usize, claims: &[Claim<'_, G2>]) -> bool {
    let mut open = Vec::new();
    for claim in claims {
        match claim.points {
            Points::Curve(points, verdict) if verdict.get().is_none() => open.push((points, verdict)),
            Points::Curve(_, verdict) if verdict.get() == Some(&true) => {}
            _ => return false,
        }
    }
    // Short shares are checked together, to fill the lanes.
    let together: Vec<_> = open.chunks(parallel::CHUNK.div_ceil(items.max(1))).collect();
    let passed = parallel::map(&together, |shares| {
        let points: Vec<G1> = shares.iter().flat_map(|(points, _)| points.iter().copied()).collect();
        let mut members = G1::each_in_subgroup(&points).into_iter();
        shares.iter().fold(true, |all, (points, verdict)| {
            let strangers = members.by_ref().take(points.len()).filter(|member| !member).count();
            all & *verdict.call_once(|| strangers == 0)
        })
    });
    !passed.contains(&false)
}
