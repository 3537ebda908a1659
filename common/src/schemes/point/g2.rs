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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::group::{CachedLines, Group};

    const ORDER_13: [&str; 4] = [
        "0e074268358ced055a27ab8de3bbdeb6d0c2949685103095e491dc537fc8ee474a73ce0b2826fae8eabfb3078a910b64",
        "157573f4c77585787c2c988585c1f6afe39f5b91aacb37509b42ec71fceb51a1576fda15dac1031f8d26785d6b139784",
        "09e0bb9c42f9ea2b05b2db46e0b0d8b48039fdad6642504847e80587d42075ea04ad3374ae459a306b03f82bea7838e4",
        "05f754dad2dca3ec8d91aa69f9a20c71e446adc544d89e7599a679e6993efd583e8262de71b409590c90fa9b6eda977d",
    ];

    /// One factor in 13 removes such a part from the sum that is paired, and a member can try until it has one.
    #[test]
    fn a_share_with_a_part_of_small_order_fails_whatever_the_factors() {
        let small = G2::read(&hex::decode(ORDER_13.concat()).unwrap()).unwrap();
        assert!((0..13).fold(G2::identity(), |sum, _| sum + small).is_identity());
        let base = G2::generator();
        let holds = |part: G2, attempt: u8| {
            let bases = Bases { flaws: [None; 2].into(), points: [base; 2].into(), bytes: [attempt].into() };
            let claim = Claim {
                header: &[],
                keys: &[G1::generator()],
                key_lines: &CachedLines::default(),
                key_bytes: &[],
                points: &G2::wrap([base, base + part].into()),
                point_bytes: &[],
                proof: &[],
            };
            G2::verify(&bases, &[claim])
        };
        assert!(holds(G2::identity(), 0) && !(0..100).any(|attempt| holds(small, attempt)));
    }
}
