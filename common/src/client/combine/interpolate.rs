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
}

/// A shared key's public key, with each member's verification key.
pub(super) struct VerificationKeys<K: Threshold> {
    public: Arc<K>,
    rules: Rules,
    /// By position in the committee.
    members: Vec<VerificationKey<<K::Point as SharePoint>::Key>>,
}

struct VerificationKey<G> {
    point: G,
    bytes: Vec<u8>,
    /// Stays empty until a pairing checks one of this member's shares alone.
    lines: CachedLines,
    /// Whether the member's share is zero. A faulty dealer can arrange that for itself during set-up, and
    /// refusing its key would then take the whole key away from everyone.
    is_identity: bool,
}

impl<K: Threshold> VerificationKeys<K> {
    pub fn decode(public: &Arc<K>, record: &KeyRecord) -> Result<Arc<Self>> {
        let decode = |bytes: &[u8]| {
            let point = <K::Point as SharePoint>::Key::from_bytes_or_identity(bytes)?;
            Some(VerificationKey {
                is_identity: point == Group::identity(),
                point,
                bytes: bytes.into(),
                lines: CachedLines::default(),
            })
        };
        let members: Option<_> =
            record.verification.chunks(<K::Point as SharePoint>::Key::LEN).map(decode).collect();
        let members =
            members.ok_or_else(|| Error::invalid("committee", "a verification key is not a valid point"))?;
        Ok(Arc::new(Self { public: public.clone(), rules: record.spec.rules(), members }))
    }
}

impl<K: Threshold> SharedKey for VerificationKeys<K> {
    fn combiner(self: Arc<Self>, input: Arc<Input>) -> Arc<dyn Combiner> {
        Arc::new(Interpolate { keys: self, input, checked: Once::new() })
    }
}

struct Interpolate<K: Threshold> {
    keys: Arc<VerificationKeys<K>>,
    input: Arc<Input>,
    checked: Once<Bases<K::Point>>,
}

fn indices(shares: &[&DecodedShare]) -> Vec<ShareIndex> {
    shares.iter().map(|decoded| decoded.share.member().into()).collect()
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

    /// The part of a body that holds its points, if the body has the right length.
    fn encoded_points<'a>(&self, body: &'a [u8]) -> Option<&'a [u8]> {
        let Bases { points, bytes, .. } = self.checked();
        body.get(..bytes.len()).filter(|_| body.len() == self.keys.rules.body_len(points.len()))
    }

    /// Each share's point for `slot`.
    fn column(shares: &[&DecodedShare], slot: Slot) -> Vec<K::Point> {
        shares
            .iter()
            .filter_map(|decoded| K::Point::unwrap(&decoded.points).get(slot.point).copied())
            .collect()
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
        let key = self.keys.members.get(decoded.voter.position())?;
        let (point_bytes, rest) = decoded.share.body().split_at_checked(self.bases().len())?;
        Some(Claim {
            header,
            key: &key.point,
            key_lines: &key.lines,
            key_bytes: &key.bytes,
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
        let encoded = self.encoded_points(body)?;
        // No base is the identity, so only a share of zero turns one into it.
        let points = if self.keys.members.get(voter.position())?.is_identity {
            encoded.chunks(K::Point::WIDTH).map(K::Point::read_or_identity).collect()
        } else {
            K::Point::read_all(encoded)
        };
        points.map(K::Point::wrap)
    }

    fn decodes_together(&self, body: &[u8]) -> usize {
        match self.encoded_points(body) {
            Some(encoded @ [_, ..]) if K::Point::READS_IN_LANES => {
                (parallel::LANES_RUN * K::Point::WIDTH).div_ceil(encoded.len())
            }
            _ => 1,
        }
    }

    fn decode_all(&self, bodies: &[&[u8]]) -> Option<Vec<Points>> {
        let encoded: Vec<_> = bodies.iter().map(|body| self.encoded_points(body)).collect::<Option<_>>()?;
        let mut points = K::Point::read_all(&encoded.concat())?.into_iter();
        let each = self.checked().points.len();
        Some(bodies.iter().map(|_| K::Point::wrap(points.by_ref().take(each).collect())).collect())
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
        let interpolator = Interpolator::new(&indices(quorum));
        let finished = parallel::map_chunks(&open, |slots| {
            // A few columns at a time fill the lanes, and keep the copies small.
            let points = slots.chunks(parallel::LANES_RUN).flat_map(|run| {
                interpolator
                    .vartime_each_at_zero(run.iter().map(|&slot| Self::column(quorum, slot)).collect())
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
        self.passes(slot, Interpolator::new(&indices(quorum)).vartime_at_zero(&Self::column(quorum, slot)))
    }

    /// Let `λᵢ` be the coefficients of the whole group. Leaving member `k` out multiplies each by
    /// `1 - xᵢ/xₖ`, so every candidate is `Σ λᵢ·Pᵢ - (Σ λᵢxᵢ·Pᵢ)/xₖ`. These two sums serve them all.
    fn leave_one_out(self: Arc<Self>, group: &[&DecodedShare], slot: Slot) -> LeaveOneOut {
        let x = |index: ShareIndex| <K::Point as Group>::Scalar::from_u128(index.get().into());
        // That equation holds modulo the group's order only. A point outside the group would leave a trace
        // in the candidate that omits it, so it is replaced. It is wrong in any case.
        let sound = |point: K::Point| if point.is_sound() { point } else { Group::identity() };
        let indices = indices(group);
        let points: Vec<_> = Self::column(group, slot).into_iter().map(sound).collect();
        let lambdas = coefficients(&indices);
        let scaled: Vec<_> =
            lambdas.iter().zip(&indices).map(|(&lambda, &index)| x(index) * lambda).collect();
        let (whole, slope) =
            (K::Point::vartime_sum(&lambdas, &points), K::Point::vartime_sum(&scaled, &points));
        Box::new(move |left_out| {
            self.passes(slot, whole - K::Point::vartime_sum(&[x(left_out.into()).inverse()], &[slope]))
        })
    }

    fn logarithm(&self, slot: Slot, result: &ItemResult) -> Option<Zeroizing<Scalar>> {
        self.keys.public.logarithm(self.input.item(slot.item)?, result)
    }
}
