//! How a member's points `xᵢ·Bⱼ` travel and are checked: by a proof in ristretto255, by a pairing in G1.

use alloc::boxed::Box;
use alloc::vec::Vec;

use spin::Once;

use super::Bases;
use crate::base::parallel;
use crate::committee::share::Header;
use crate::math::dleq::{self, Proof, Statement};
use crate::math::group::{Fr, G1, G2, Group, Lines, Ristretto, Scalar, pairs_with};
use crate::math::transcript::Transcript;

/// A share's decoded points, in whichever group they lie.
pub enum Points {
    /// An approval has none.
    None,
    /// ristretto255.
    Ristretto(Box<[Ristretto]>),
    /// Points of the curve, and whether all lie in G1, once that has been asked.
    Curve(Box<[G1]>, Once<bool>),
}

/// What one share asserts: that its points are the bases times the logarithm of `key`.
pub struct Claim<'a, K> {
    /// The share's header.
    pub header: &'a Header,
    /// Its member's verification key.
    pub key: &'a K,
    /// That key's encoding.
    pub key_bytes: &'a [u8],
    /// Its points.
    pub points: &'a Points,
    /// Their encodings.
    pub point_bytes: &'a [u8],
    /// Its proof, where the group needs one.
    pub proof: &'a [u8],
}

/// A group that shares lie in.
pub trait SharePoint: Group {
    /// The group of the verification keys.
    type Key: Group<Scalar = Self::Scalar>;
    /// A point as it travels.
    type Wire: AsRef<[u8]> + Send + Sync;
    /// The length of that.
    const WIDTH: usize;

    /// Encodes a point.
    fn write(&self) -> Self::Wire;
    /// Decodes a point other than the identity.
    fn read(bytes: &[u8]) -> Option<Self>;
    /// Whether a decoded point lies in the prime-order group.
    fn is_sound(&self) -> bool;
    /// Forgets which group these are in.
    fn wrap(points: Vec<Self>) -> Points;
    /// The points, if they are in this group; otherwise none.
    fn unwrap(points: &Points) -> &[Self];
    /// What a share must carry for [`SharePoint::verify`] to accept its `points`.
    fn prove(
        header: &Header,
        secret: &Self::Scalar,
        key: &[u8],
        bases: &Bases<Self>,
        points: &[u8],
    ) -> Vec<u8>;
    /// Whether every claim is true. Each has one point for each base, and there is at least one base.
    fn verify(bases: &Bases<Self>, claims: &[Claim<'_, Self::Key>]) -> bool;

    /// Decodes points that lie back to back.
    fn read_all(bytes: &[u8]) -> Option<Vec<Self>> {
        if bytes.len() == Self::WIDTH {
            return Some([Self::read(bytes)?].into());
        }
        parallel::map(&bytes.chunks(Self::WIDTH).collect::<Vec<_>>(), |bytes| Self::read(bytes))
            .into_iter()
            .collect()
    }
}

impl SharePoint for Ristretto {
    type Key = Self;
    type Wire = [u8; 32];
    const WIDTH: usize = 32;

    fn write(&self) -> [u8; 32] {
        self.to_bytes()
    }

    fn read(bytes: &[u8]) -> Option<Self> {
        Self::from_bytes(bytes)
    }

    fn is_sound(&self) -> bool {
        true
    }

    fn wrap(points: Vec<Self>) -> Points {
        Points::Ristretto(points.into())
    }

    fn unwrap(points: &Points) -> &[Self] {
        if let Points::Ristretto(points) = points { points } else { &[] }
    }

    fn prove(header: &Header, secret: &Scalar, key: &[u8], bases: &Bases<Self>, points: &[u8]) -> Vec<u8> {
        Statement::new(&header.to_bytes(), key, &bases.bytes, points).prove(secret, &bases.points)
    }

    fn verify(bases: &Bases<Self>, claims: &[Claim<'_, Self>]) -> bool {
        let proofs = claims.iter().map(|claim| Proof {
            statement: Statement::new(
                &claim.header.to_bytes(),
                claim.key_bytes,
                &bases.bytes,
                claim.point_bytes,
            ),
            key: *claim.key,
            images: Self::unwrap(claim.points),
            bytes: claim.proof,
        });
        dleq::verify(&bases.points, &proofs.collect::<Vec<_>>())
    }
}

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

    fn prove(_: &Header, _: &Fr, _: &[u8], _: &Bases<Self>, _: &[u8]) -> Vec<u8> {
        Vec::new()
    }

    /// `e(Σᵢ zᵢ Σⱼ wⱼ·σᵢⱼ, g₂) = e(Σⱼ wⱼ·Bⱼ, Σᵢ zᵢ·vkᵢ)`.
    fn verify(bases: &Bases<Self>, claims: &[Claim<'_, G2>]) -> bool {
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
        let per_item = transcript.clone().bytes(b"items").short_weights(bases.points.len());
        let per_member = transcript.bytes(b"members").short_weights(claims.len());
        let folded =
            parallel::map(claims, |claim| G1::vartime_short_sum(&per_item, Self::unwrap(claim.points)));
        let key =
            G2::vartime_short_sum(&per_member, &claims.iter().map(|claim| *claim.key).collect::<Vec<_>>());
        let base = G1::vartime_short_sum(&per_item, &bases.points);
        pairs_with(&G1::vartime_short_sum(&per_member, &folded), &[(base, &Lines::new(&key))])
    }
}
