//! Shares in G2. As in G1 a pairing checks them, with the two groups' parts exchanged.

use alloc::vec::Vec;

use spin::Once;

use super::{Bases, Claim, Folded, Points, SharePoint, verdict_without_keys};
use crate::base::parallel;
use crate::math::group::{G1, G2, pairs_in_g2};

impl SharePoint for G2 {
    type Key = G1;
    type Wire = [u8; 192];
    const WIDTH: usize = 192;

    fn write(&self) -> [u8; 192] {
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
        Points::Twist(points.into(), Once::new())
    }

    fn unwrap(points: &Points) -> &[Self] {
        if let Points::Twist(points, _) = points { points } else { &[] }
    }

    fn verify(bases: &Bases<Self>, claims: &[Claim<'_, G1>]) -> bool {
        // The pairing is not bilinear outside G2, so here the subgroup check comes first.
        verdict_without_keys::<Self>(claims).unwrap_or_else(|| {
            claims.iter().all(|claim| in_subgroup(claim.points)) && {
                let Folded { point, base, key } = Folded::new(bases, claims);
                pairs_in_g2(&point, &key, &base)
            }
        })
    }
}

/// Whether all of a share's points lie in G2. The share remembers the verdict.
fn in_subgroup(points: &Points) -> bool {
    let Points::Twist(points, verdict) = points else { return false };
    // Computed outside the cell: a rayon worker that waits in there may steal a job that needs it.
    verdict.get().copied().unwrap_or_else(|| {
        let found = !parallel::map(points, G2::in_subgroup).contains(&false);
        *verdict.call_once(|| found)
    })
}
