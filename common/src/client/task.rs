//! The arithmetic of one request under a shared key, with its group hidden from the callers.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use spin::Once;
use zeroize::Zeroizing;

use crate::base::parallel;
use crate::base::wire::Reader;
use crate::committee::KeyRecord;
use crate::committee::share::Layout;
use crate::math::group::{Field, Group, Scalar};
use crate::math::lagrange::{Interpolator, coefficients};
use crate::schemes::input::Input;
use crate::schemes::outcome::Outcome;
use crate::schemes::{Bases, Claim, Combined, Points, Public, SharePoint, Threshold, Trust};
use crate::{Error, Flaw, MemberId, Result, Share};

/// A share whose header fits its request and whose points decode.
pub(crate) struct Partial {
    pub share: Share,
    /// Its member's seat.
    pub position: usize,
    pub points: Points,
}

/// An item that passed its public check, and so has a point in each share.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    /// Its place among the input's items.
    pub item: usize,
    /// Its place among a share's points.
    pub point: usize,
}

/// The slots of an input with these flaws.
pub(crate) fn slots(flaws: &[Option<Flaw>]) -> impl Iterator<Item = Slot> {
    let items = flaws.iter().enumerate().filter(|(_, flaw)| flaw.is_none());
    items.enumerate().map(|(point, (item, _))| Slot { item, point })
}

/// Tries a group of `q+1` shares on one item, with the given member left out.
pub(crate) type LeaveOneOut = Box<dyn Fn(MemberId) -> bool + Send + Sync>;

pub(crate) trait Task: Send + Sync {
    /// The public check of each item, run on first use.
    fn flaws(&self) -> &[Option<Flaw>];
    /// The encoded base of each slot.
    fn base_bytes(&self) -> &[u8];
    /// Takes the public check's outcome from this member's own enclave, which has just run it.
    fn learn(&self, reply: &mut Reader<'_>) -> Result<()>;
    fn decode(&self, points: &[u8]) -> Option<Points>;
    /// Whether every share is right, by proof or pairing.
    fn verify(&self, shares: &[&Partial]) -> bool;
    /// Combines a quorum's points for each slot, and finishes them.
    fn resolve(&self, quorum: &[&Partial], slots: &[Slot], trust: Trust) -> Vec<Option<Outcome>>;
    fn leave_one_out(self: Arc<Self>, group: &[&Partial], slot: Slot) -> LeaveOneOut;
    /// See [`Threshold::logarithm`].
    fn logarithm(&self, slot: Slot, outcome: &Outcome) -> Option<Zeroizing<Scalar>>;
}

/// A shared key with its members' verification keys.
pub(crate) trait Sharing: Send + Sync {
    fn task(self: Arc<Self>, input: Arc<Input>) -> Arc<dyn Task>;
}

struct Shared<K: Threshold> {
    key: Arc<K>,
    layout: Layout,
    verification: Vec<(<K::Point as SharePoint>::Key, Vec<u8>)>,
}

/// Decodes the verification keys. A common key has none.
pub(crate) fn sharing(public: &Public, record: &KeyRecord) -> Result<Option<Arc<dyn Sharing>>> {
    fn build<K: Threshold>(key: &Arc<K>, record: &KeyRecord) -> Result<Option<Arc<dyn Sharing>>> {
        let encoded = record.verification.chunks(<K::Point as SharePoint>::Key::LEN);
        let verification =
            encoded.map(|bytes| Some((Group::from_bytes(bytes)?, bytes.into()))).collect::<Option<_>>();
        let verification = verification
            .ok_or_else(|| Error::invalid("committee", "a verification key is not a valid point"))?;
        Ok(Some(Arc::new(Shared { key: key.clone(), layout: Layout::of(&record.spec), verification })))
    }
    match public {
        Public::Tdh2(key) => build(key, record),
        Public::Prf(key) => build(key, record),
        Public::Bls(key) => build(key, record),
        Public::Hpke(_) | Public::Hmac | Public::Suite(_) => Ok(None),
    }
}

impl<K: Threshold> Sharing for Shared<K> {
    fn task(self: Arc<Self>, input: Arc<Input>) -> Arc<dyn Task> {
        Arc::new(Typed { shared: self, input, bases: Once::new() })
    }
}

struct Typed<K: Threshold> {
    shared: Arc<Shared<K>>,
    input: Arc<Input>,
    bases: Once<Bases<K::Point>>,
}

fn ids(shares: &[&Partial]) -> Vec<MemberId> {
    shares.iter().map(|partial| partial.share.member()).collect()
}

impl<K: Threshold> Typed<K> {
    fn bases(&self) -> &Bases<K::Point> {
        // Computed outside the cell: a rayon worker that waits in there may steal a job that needs it.
        self.bases.get().unwrap_or_else(|| {
            let bases = Bases::new(&*self.shared.key, &self.input);
            self.bases.call_once(|| bases)
        })
    }

    fn column(shares: &[&Partial], slot: Slot) -> Vec<K::Point> {
        shares
            .iter()
            .filter_map(|partial| K::Point::unwrap(&partial.points).get(slot.point).copied())
            .collect()
    }

    fn combined(&self, slot: Slot, point: K::Point) -> Option<Combined<'_, K::Point>> {
        Some(Combined {
            item: self.input.item(slot.item)?,
            base: *self.bases().points.get(slot.point)?,
            point,
        })
    }

    fn claim<'a>(&'a self, partial: &'a Partial) -> Option<Claim<'a, <K::Point as SharePoint>::Key>> {
        let (key, key_bytes) = self.shared.verification.get(partial.position)?;
        let (point_bytes, rest) = partial.share.body.split_at_checked(self.base_bytes().len())?;
        let proof = rest.get(..self.shared.layout.proof)?;
        Some(Claim {
            header: &partial.share.header,
            key,
            key_bytes,
            points: &partial.points,
            point_bytes,
            proof,
        })
    }
}

impl<K: Threshold> Task for Typed<K> {
    fn flaws(&self) -> &[Option<Flaw>] {
        &self.bases().flaws
    }

    fn base_bytes(&self) -> &[u8] {
        &self.bases().bytes
    }

    fn learn(&self, reply: &mut Reader<'_>) -> Result<()> {
        let bases = Bases::read(reply, self.input.len())?;
        self.bases.call_once(|| bases);
        Ok(())
    }

    fn decode(&self, points: &[u8]) -> Option<Points> {
        K::Point::read_all(points).map(K::Point::wrap)
    }

    fn verify(&self, shares: &[&Partial]) -> bool {
        let claims = || shares.iter().map(|partial| self.claim(partial)).collect::<Option<Vec<_>>>();
        self.bases().points.is_empty()
            || claims().is_some_and(|claims| K::Point::verify(self.bases(), &claims))
    }

    fn resolve(&self, quorum: &[&Partial], slots: &[Slot], trust: Trust) -> Vec<Option<Outcome>> {
        let interpolator = Interpolator::new(&ids(quorum));
        parallel::map_chunks(slots, |slots| {
            let combined = slots.iter().filter_map(|&slot| {
                self.combined(slot, interpolator.vartime_at_zero(&Self::column(quorum, slot)))
            });
            self.shared.key.finish(&combined.collect::<Vec<_>>(), trust)
        })
    }

    /// Leaving member `k` out multiplies each `λᵢ` by `1 - xᵢ/xₖ`, so every candidate is
    /// `Σ λᵢ·Pᵢ - (Σ λᵢxᵢ·Pᵢ)/xₖ`: two sums serve them all.
    fn leave_one_out(self: Arc<Self>, group: &[&Partial], slot: Slot) -> LeaveOneOut {
        let x = |id: MemberId| <K::Point as Group>::Scalar::from_u128(id.get().into());
        // A part outside the group would not cancel when its share is left out.
        let sound = |point: K::Point| if point.is_sound() { point } else { Group::identity() };
        let (ids, points): (_, Vec<_>) =
            (ids(group), Self::column(group, slot).into_iter().map(sound).collect());
        let plain = coefficients(&ids);
        let weighted: Vec<_> = plain.iter().zip(&ids).map(|(&lambda, &id)| x(id) * lambda).collect();
        let (whole, slope) =
            (K::Point::vartime_sum(&plain, &points), K::Point::vartime_sum(&weighted, &points));
        Box::new(move |left_out| {
            let candidate =
                self.combined(slot, whole - K::Point::vartime_sum(&[x(left_out).inverse()], &[slope]));
            self.shared.key.finish(candidate.as_slice(), Trust::Unchecked).iter().any(Option::is_some)
        })
    }

    fn logarithm(&self, slot: Slot, outcome: &Outcome) -> Option<Zeroizing<Scalar>> {
        self.shared.key.logarithm(self.input.item(slot.item)?, outcome)
    }
}
