//! Combining for a shared key: Lagrange interpolation of a quorum's points (SplitTEE, section 2.1), then
//! the scheme's own step from that point to a result.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use spin::Once;
use zeroize::Zeroizing;

use super::{Attempt, Combiner, DecodedShare, LeaveOneOut, Slot, open_slots};
use crate::base::ids::ShareIndex;
use crate::base::parallel;
use crate::calls::PublicCheck;
use crate::committee::KeyRecord;
use crate::committee::quorum::Voter;
use crate::math::group::{CachedLines, Field, Group, Scalar};
use crate::math::lagrange::{Interpolator, coefficients};
use crate::schemes::input::Input;
use crate::schemes::result::ItemResult;
use crate::schemes::table::Rules;
use crate::schemes::{Bases, Claim, Combined, Points, SharePoint, Threshold, Trust};
use crate::{Error, Flaw, Result, Share};

/// [`VerificationKeys`] of any scheme.
pub(crate) trait SharedKey: Send + Sync {
    /// Starts the work on `input`.
    fn combiner(self: Arc<Self>, input: Arc<Input>) -> Arc<dyn Combiner>;

    /// The points in `voter`'s body for this many items. `None` if they, or the body's length, are wrong.
    fn decode(&self, voter: Voter, items: usize, body: &[u8]) -> Option<Points>;

    /// The result of one item from a quorum's points alone, if the scheme has one and it is sound.
    fn combine_unchecked(&self, quorum: &[(Voter, Points)]) -> Option<ItemResult>;
}

/// A shared key's public key, with the verification key of each unit of each seat.
pub(super) struct VerificationKeys<K: Threshold> {
    public: Arc<K>,
    rules: Rules,
    quorum: usize,
    points: Vec<<K::Point as SharePoint>::Key>,
    bytes: Vec<u8>,
    /// Each stays empty until a pairing checks one share against that key alone.
    lines: Vec<CachedLines>,
    /// Whether each unit's share is zero. A faulty dealer can arrange that for itself during set-up, and
    /// refusing its key would then take the whole key away from everyone.
    is_identity: Vec<bool>,
}

impl<K: Threshold> VerificationKeys<K> {
    const KEY_LEN: usize = <K::Point as SharePoint>::Key::LEN;

    pub fn new(public: &Arc<K>, record: &KeyRecord) -> Result<Arc<Self>> {
        let points = record.verification.chunks(Self::KEY_LEN).map(Group::from_bytes_or_identity);
        let points: Vec<_> = points
            .collect::<Option<_>>()
            .ok_or_else(|| Error::invalid("committee", "a verification key is not a valid point"))?;
        Ok(Arc::new(Self {
            public: public.clone(),
            rules: record.spec.rules(),
            quorum: record.spec.quorum.count(),
            bytes: record.verification.clone(),
            lines: points.iter().map(|_| CachedLines::default()).collect(),
            is_identity: points.iter().map(|point| *point == Group::identity()).collect(),
            points,
        }))
    }

    /// The part of a body that holds its points, if the body has the right length.
    fn encoded_points<'a>(&self, voter: Voter, items: usize, body: &'a [u8]) -> Option<&'a [u8]> {
        let points = voter.weight() * items;
        body.get(..points * K::Point::WIDTH).filter(|_| body.len() == self.rules.body_len(points))
    }

    /// The indices of a quorum's first `q` units. Its last member may bring more, which are not needed.
    fn indices(&self, quorum: impl Iterator<Item = Voter>) -> Vec<ShareIndex> {
        let mut indices = Vec::with_capacity(self.quorum);
        indices.extend(quorum.flat_map(Voter::indices).take(self.quorum));
        indices
    }
}

impl<K: Threshold> SharedKey for VerificationKeys<K> {
    fn combiner(self: Arc<Self>, input: Arc<Input>) -> Arc<dyn Combiner> {
        Arc::new(Interpolate { keys: self, input, checked: Once::new() })
    }

    fn decode(&self, voter: Voter, items: usize, body: &[u8]) -> Option<Points> {
        let (encoded, zeros) =
            (self.encoded_points(voter, items, body)?, self.is_identity.get(voter.units())?);
        if !zeros.contains(&true) {
            return K::Point::read_all(encoded).map(K::Point::wrap);
        }
        // No base is the identity, so only a share of zero turns one into it.
        let zeros = zeros.iter().flat_map(|&is_zero| core::iter::repeat_n(is_zero, items));
        let read = |(bytes, is_zero)| {
            if is_zero { K::Point::read_or_identity(bytes) } else { K::Point::read(bytes) }
        };
        encoded.chunks(K::Point::WIDTH).zip(zeros).map(read).collect::<Option<_>>().map(K::Point::wrap)
    }

    fn combine_unchecked(&self, quorum: &[(Voter, Points)]) -> Option<ItemResult> {
        let points = quorum.iter().flat_map(|(_, points)| K::Point::unwrap(points)).take(self.quorum);
        let interpolator = Interpolator::new(&self.indices(quorum.iter().map(|entry| entry.0)));
        self.public.release(&interpolator.vartime_at_zero(&points.copied().collect::<Vec<_>>()))
    }
}

struct Interpolate<K: Threshold> {
    keys: Arc<VerificationKeys<K>>,
    input: Arc<Input>,
    checked: Once<Bases<K::Point>>,
}

impl<K: Threshold> Interpolate<K> {
    /// What the public check finds.
    fn checked(&self) -> &Bases<K::Point> {
        // Computed outside the cell: a rayon worker that waits in there may steal a job that needs it.
        self.checked.get().unwrap_or_else(|| {
            let bases = Bases::new(&*self.keys.public, &self.input);
            self.checked.call_once(|| bases)
        })
    }

    /// How many items have points.
    fn items(&self) -> usize {
        self.checked().points.len()
    }

    fn interpolator(&self, quorum: &[&DecodedShare]) -> Interpolator<K::Point> {
        Interpolator::new(&self.keys.indices(quorum.iter().map(|decoded| decoded.voter)))
    }

    /// The point for `slot` of each of the first `units` units.
    fn column(&self, shares: &[&DecodedShare], slot: Slot, units: usize) -> Vec<K::Point> {
        let by_unit =
            shares.iter().flat_map(|decoded| K::Point::unwrap(&decoded.points).chunks(self.items()));
        let mut column = Vec::with_capacity(units);
        column.extend(by_unit.take(units).filter_map(|points| points.get(slot.point)));
        column
    }

    fn combined(&self, slot: Slot, point: K::Point) -> Option<Combined<'_, K::Point>> {
        Some(Combined {
            item: self.input.item(slot.item)?,
            base: *self.checked().points.get(slot.point)?,
            point,
        })
    }

    /// Whether `point` passes the scheme's check of results for `slot`.
    fn passes(&self, slot: Slot, point: K::Point) -> bool {
        let candidate = self.combined(slot, point);
        self.keys.public.finish(candidate.as_slice(), Trust::Unchecked).iter().any(Option::is_some)
    }

    fn claim<'a>(
        &'a self,
        decoded: &'a DecodedShare,
        header: &'a [u8],
    ) -> Option<Claim<'a, <K::Point as SharePoint>::Key>> {
        let (units, key_len) = (decoded.voter.units(), VerificationKeys::<K>::KEY_LEN);
        let (point_bytes, rest) = decoded.share.body().split_at_checked(units.len() * self.bases().len())?;
        Some(Claim {
            header,
            key_lines: self.keys.lines.get(units.start)?,
            key_bytes: self.keys.bytes.get(units.start * key_len..units.end * key_len)?,
            keys: self.keys.points.get(units)?,
            points: &decoded.points,
            point_bytes,
            proof: rest.get(..self.keys.rules.proof_len())?,
        })
    }
}

impl<K: Threshold> Combiner for Interpolate<K> {
    fn flaws(&self) -> &[Option<Flaw>] {
        &self.checked().flaws
    }

    fn decode(&self, voter: Voter, body: &[u8]) -> Option<Points> {
        self.keys.decode(voter, self.items(), body)
    }

    fn decodes_together(&self, voter: Voter, body: &[u8]) -> usize {
        match self.keys.encoded_points(voter, self.items(), body) {
            Some(encoded @ [_, ..]) if K::Point::READS_IN_LANES => {
                (parallel::LANES_RUN * K::Point::WIDTH).div_ceil(encoded.len())
            }
            _ => 1,
        }
    }

    fn decode_all(&self, bodies: &[(Voter, &[u8])]) -> Option<Vec<Points>> {
        let encoded = bodies.iter().map(|&(voter, body)| self.keys.encoded_points(voter, self.items(), body));
        let mut points = K::Point::read_all(&encoded.collect::<Option<Vec<_>>>()?.concat())?.into_iter();
        let own = |(voter, _): &(Voter, _)| points.by_ref().take(voter.weight() * self.items()).collect();
        Some(bodies.iter().map(own).map(K::Point::wrap).collect())
    }

    fn all_correct(&self, shares: &[&DecodedShare]) -> bool {
        let headers: Vec<_> = shares.iter().map(|decoded| decoded.share.header.to_bytes()).collect();
        let claims = || {
            shares
                .iter()
                .zip(&headers)
                .map(|(decoded, header)| self.claim(decoded, header))
                .collect::<Option<Vec<_>>>()
        };
        self.bases().is_empty() || claims().is_some_and(|claims| K::Point::verify(self.checked(), &claims))
    }

    fn combine(
        &self,
        quorum: &[&DecodedShare],
        results: &mut [Option<ItemResult>],
        trust: Trust,
        _: Option<&Share>,
    ) -> Result<Attempt> {
        let open: Vec<Slot> = open_slots(self.flaws(), results).collect();
        let interpolator = self.interpolator(quorum);
        let finished = parallel::map_chunks(&open, |slots| {
            // A few columns at a time fill the lanes, and keep the copies small.
            let points = slots.chunks(parallel::LANES_RUN).flat_map(|run| {
                interpolator.vartime_each_at_zero(
                    run.iter().map(|&slot| self.column(quorum, slot, self.keys.quorum)).collect(),
                )
            });
            let combined = slots.iter().zip(points).filter_map(|(&slot, point)| self.combined(slot, point));
            self.keys.public.finish(&combined.collect::<Vec<_>>(), trust)
        });
        for (slot, result) in open.iter().zip(finished) {
            if let Some(entry) = results.get_mut(slot.item) {
                *entry = result;
            }
        }
        Ok(if results.iter().all(Option::is_some) { Attempt::Complete } else { Attempt::Failed })
    }

    fn learn(&self, PublicCheck { flaws, bases }: PublicCheck<'_>) -> bool {
        let Some(bases) = Bases::from_parts(flaws, bases) else { return false };
        self.checked.call_once(|| bases);
        true
    }

    fn bases(&self) -> &[u8] {
        &self.checked().bytes
    }

    fn gives_result(&self, quorum: &[&DecodedShare], slot: Slot) -> bool {
        self.passes(
            slot,
            self.interpolator(quorum).vartime_at_zero(&self.column(quorum, slot, self.keys.quorum)),
        )
    }

    /// Let `λᵢ` be the coefficients of the whole group. Leaving member `k` out multiplies each by
    /// `1 - xᵢ/xₖ`, so every candidate is `Σ λᵢ·Pᵢ - (Σ λᵢxᵢ·Pᵢ)/xₖ`. These two sums serve them all.
    fn leave_one_out(self: Arc<Self>, group: &[&DecodedShare], slot: Slot) -> LeaveOneOut {
        let x = |index: ShareIndex| <K::Point as Group>::Scalar::from_u128(index.get().into());
        // That equation holds modulo the group's order only. A point outside the group would leave a trace
        // in the candidate that omits it, so it is replaced. It is wrong in any case.
        let sound = |point: K::Point| if point.is_sound() { point } else { Group::identity() };
        let indices: Vec<_> = group.iter().flat_map(|decoded| decoded.voter.indices()).collect();
        let points: Vec<_> = self.column(group, slot, indices.len()).into_iter().map(sound).collect();
        let lambdas = coefficients(&indices);
        let scaled: Vec<_> =
            lambdas.iter().zip(&indices).map(|(&lambda, &index)| x(index) * lambda).collect();
        let (whole, slope) =
            (K::Point::vartime_sum(&lambdas, &points), K::Point::vartime_sum(&scaled, &points));
        Box::new(move |left_out| {
            self.passes(slot, whole - K::Point::vartime_sum(&[x(left_out).inverse()], &[slope]))
        })
    }

    fn logarithm(&self, slot: Slot, result: &ItemResult) -> Option<Zeroizing<Scalar>> {
        self.keys.public.logarithm(self.input.item(slot.item)?, result)
    }
}
