//! Shares in G1. They need no proof, since a pairing checks them (SplitTEE, section 2.1, case b).

use alloc::vec::Vec;

use spin::Once;

use super::{Bases, Claim, Folded, Points, SharePoint, verdict_without_keys};
use crate::base::parallel;
use crate::math::group::{G1, G2, Lines, pairs_with};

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

    fn verify(bases: &Bases<Self>, claims: &[Claim<'_, G2>]) -> bool {
        // A wrong share most likely fails the pairing, and is then spared the other check.
        verdict_without_keys::<Self>(claims)
            .unwrap_or_else(|| pairing_holds(bases, claims) && all_in_subgroup(bases.points.len(), claims))
    }
}

/// `e(point, g₂) = e(base, key)`.
fn pairing_holds(bases: &Bases<G1>, claims: &[Claim<'_, G2>]) -> bool {
    let Folded { point, base, key } = Folded::new(bases, claims);
    let holds = |lines: &Lines| pairs_with(&point, &[(base, lines)]);
    match claims {
        [Claim { keys: [_], key_lines, .. }] => key_lines.with(&key, holds),
        _ => holds(&Lines::new(&key)),
    }
}

/// Whether every point lies in G1. Each claim has at least `items` of them, and remembers its verdict.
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
