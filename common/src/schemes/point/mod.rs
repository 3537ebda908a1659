//! How a member's points `xᵢ·Bⱼ` travel and are checked: by a proof in ristretto255, by a pairing in G1 and G2.

mod g1;
mod g2;
mod ristretto;

use alloc::boxed::Box;
use alloc::vec::Vec;

use spin::Once;

use crate::Flaw;
use crate::base::parallel;
use crate::math::group::{CachedLines, G1, G2, Group, Ristretto};
use crate::math::transcript::Transcript;

/// What an input's public check found: the bases `Bⱼ` that its shares multiply.
pub struct Bases<P> {
    /// For each item, why it is malformed.
    pub flaws: Vec<Option<Flaw>>,
    /// A base for each item that is not.
    pub points: Vec<P>,
    /// Their encodings, back to back.
    pub bytes: Vec<u8>,
}

impl<P: SharePoint> Bases<P> {
    /// Takes the findings of this member's own enclave. `None` unless `bytes` are a point for each item
    /// without a flaw.
    pub fn from_parts(flaws: Vec<Option<Flaw>>, bytes: &[u8]) -> Option<Self> {
        let points = P::read_all(bytes)?;
        let sound = flaws.iter().filter(|flaw| flaw.is_none()).count();
        (points.len() == sound).then(|| Self { flaws, points, bytes: bytes.into() })
    }
}

/// A share's decoded points, in whichever group they lie.
pub enum Points {
    /// An approval has none.
    None,
    /// ristretto255.
    Ristretto(Box<[Ristretto]>),
    /// Points of the curve, and whether all lie in G1, once that has been asked.
    Curve(Box<[G1]>, Once<bool>),
    /// The same for the twist, and G2.
    Twist(Box<[G2]>, Once<bool>),
}

/// What one share asserts: that its points are the bases times the logarithm of each of `keys` in turn.
pub struct Claim<'a, K> {
    /// The share's encoded header, to which a proof binds it.
    pub header: &'a [u8],
    /// The verification key of each of its member's units. Any may be the identity.
    pub keys: &'a [K],
    /// Where a pairing check keeps the lines of a member's only key.
    pub key_lines: &'a CachedLines,
    /// The keys' encodings.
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
    /// Whether [`SharePoint::read_all`] takes much less time for each point when it has many.
    const READS_IN_LANES: bool = false;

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
        _header: &[u8],
        _secrets: &[Self::Scalar],
        _keys: &[u8],
        _: &Bases<Self>,
        _points: &[u8],
    ) -> Vec<u8> {
        Vec::new()
    }
    /// Whether every claim is true. Each has one point for each key and base, and there is at least one base.
    fn verify(bases: &Bases<Self>, claims: &[Claim<'_, Self::Key>]) -> bool;

    /// Decodes a point, which may be the identity. Only a member whose verification key is the identity
    /// rightly sends that.
    fn read_or_identity(bytes: &[u8]) -> Option<Self> {
        Self::read(bytes).or_else(|| (bytes == Self::identity().write().as_ref()).then(Self::identity))
    }

    /// Each base times `secret`, encoded and back to back. The multiplications take constant time.
    fn write_products(bases: &[Self], secret: &Self::Scalar) -> Vec<u8> {
        let products = parallel::map(bases, |&base| (base * *secret).write());
        products.iter().map(AsRef::as_ref).collect::<Vec<_>>().concat()
    }

    /// Decodes points that lie back to back, none of which is the identity.
    fn read_all(bytes: &[u8]) -> Option<Vec<Self>> {
        if bytes.len() == Self::WIDTH {
            return Some([Self::read(bytes)?].into());
        }
        parallel::map(&bytes.chunks(Self::WIDTH).collect::<Vec<_>>(), |bytes| Self::read(bytes))
            .into_iter()
            .collect()
    }
}

/// The claims of several shares, folded with hashed factors `wⱼ` for the bases and `zₖ` for the units.
/// One pairing check of these three sums stands for all.
struct Folded<P: SharePoint> {
    /// `Σₖ zₖ Σⱼ wⱼ·Pₖⱼ`.
    point: P,
    /// `Σⱼ wⱼ·Bⱼ`.
    base: P,
    /// `Σₖ zₖ·vkₖ`.
    key: P::Key,
}

impl<P: SharePoint> Folded<P> {
    fn new(bases: &Bases<P>, claims: &[Claim<'_, P::Key>]) -> Self {
        let start = Transcript::new("bls shares").bytes(&bases.bytes);
        let transcript =
            claims.iter().fold(start, |t, claim| t.bytes(claim.key_bytes).bytes(claim.point_bytes));
        let per_item = transcript.clone().bytes(b"items").short_batch_factors(bases.points.len());
        let units = claims.iter().flat_map(|claim| P::unwrap(claim.points).chunks(bases.points.len().max(1)));
        let points =
            parallel::map(&units.collect::<Vec<_>>(), |points| P::vartime_short_sum(&per_item, points));
        let keys: Vec<_> = claims.iter().flat_map(|claim| claim.keys).copied().collect();
        let per_unit = transcript.bytes(b"members").short_batch_factors(keys.len());
        Self {
            point: P::vartime_short_sum(&per_unit, &points),
            base: P::vartime_short_sum(&per_item, &bases.points),
            key: Group::vartime_short_sum(&per_unit, &keys),
        }
    }
}

/// The verdict on claims whose keys are all the identity. No pairing check passes with such a key, and none
/// is needed: its right points are the identity. Beside other keys, it adds nothing to either side unless
/// its points are wrong.
fn verdict_without_keys<P: SharePoint>(claims: &[Claim<'_, P::Key>]) -> Option<bool> {
    let mut points = claims.iter().flat_map(|claim| P::unwrap(claim.points));
    let are_zero = claims.iter().flat_map(|claim| claim.keys).all(|key| *key == Group::identity());
    are_zero.then(|| points.all(|point| *point == P::identity()))
}
