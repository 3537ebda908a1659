//! Many signatures under a fixed set of keys.
//!
//! In vector lanes, each signature is checked alone against its key's table. Without lanes or tables, a
//! whole batch is checked in one sum, which is bisected if it fails.

use alloc::vec;
use alloc::vec::Vec;
use core::sync::atomic::{AtomicU8, Ordering};

use curve25519_dalek::constants::ED25519_BASEPOINT_POINT;
use curve25519_dalek::edwards::{EdwardsPoint, VartimeEdwardsPrecomputation};
use curve25519_dalek::traits::{VartimeMultiscalarMul, VartimePrecomputedMultiscalarMul};
use spin::Once;

use super::key::{Terms, VerifyingKey};
use crate::base::parallel::CHUNK;
use crate::base::sift::{Expect, sift};
use crate::math::group::Scalar;
use crate::math::lanes::curve25519::{Backend, Equation, PublicComb, backend};
use crate::math::transcript::Transcript;

/// The keys' tables share this much memory, but each may have one block. That is 48 KiB a key for up to 170
/// keys, and 12 MiB in all for 1,024.
const TABLE_MEMORY: usize = 8 << 20;

/// A key's table costs several checks, so a program that runs once and exits should not build it. It is
/// built once the key has been used this often.
const USES_BEFORE_TABLE: u8 = 2;

/// One signature in a batch.
#[derive(Clone, Copy)]
pub struct Signed<'a> {
    /// The position of its key in the [`KeyRing`].
    pub key: usize,
    /// What was signed.
    pub message: &'a [u8],
    /// The signature.
    pub signature: &'a [u8],
}

struct Member {
    key: VerifyingKey,
    uses: AtomicU8,
    table: Once<Option<PublicComb>>,
}

/// Public keys that check many signatures, and are tabled for that as they are used.
pub struct KeyRing {
    members: Vec<Member>,
    /// The tables of a processor without lanes.
    without_lanes: Once<VartimeEdwardsPrecomputation>,
}

impl KeyRing {
    /// Holds `keys`, which are then named by position.
    pub fn new(keys: Vec<VerifyingKey>) -> Self {
        let members = keys.into_iter().map(|key| Member { key, uses: 0.into(), table: Once::new() });
        Self { members: members.collect(), without_lanes: Once::new() }
    }

    /// Whether every signature holds.
    #[must_use]
    pub fn verify(&self, batch: &[Signed<'_>]) -> bool {
        let (verdicts, untabled) = self.verify_tabled(batch);
        !verdicts.contains(&Some(false)) && self.all_hold(&untabled)
    }

    /// Whether each signature holds.
    pub fn verify_each(&self, batch: &[Signed<'_>], expect: Expect) -> Vec<bool> {
        let (verdicts, untabled) = self.verify_tabled(batch);
        let mut rest = sift(&untabled, expect, |group| self.all_hold(group)).into_iter();
        verdicts.into_iter().map(|verdict| verdict.or_else(|| rest.next()) == Some(true)).collect()
    }

    /// Counts a use of `member`'s key, and gives its table if it has earned one.
    fn table<'a>(&self, member: &'a Member, lanes: &dyn Backend) -> Option<&'a PublicComb> {
        let count = |uses| (uses < USES_BEFORE_TABLE).then(|| uses + 1);
        if member.uses.try_update(Ordering::Relaxed, Ordering::Relaxed, count).is_ok() {
            return None;
        }
        let build = || {
            let point = lanes.decode_edwards(&[*member.key.as_bytes()]).pop()??;
            Some(lanes.public_comb(&point, TABLE_MEMORY / self.members.len()))
        };
        member.table.call_once(build).as_ref()
    }

    /// The verdicts that the lanes can give, and the signatures that have none.
    fn verify_tabled<'a>(&self, batch: &[Signed<'a>]) -> (Vec<Option<bool>>, Vec<Signed<'a>>) {
        let mut verdicts = vec![None; batch.len()];
        let Some(lanes) = backend() else { return (verdicts, batch.into()) };
        let mut untabled = Vec::new();
        for (batch, verdicts) in batch.chunks(CHUNK).zip(verdicts.chunks_mut(CHUNK)) {
            let (mut equations, mut open) =
                (Vec::with_capacity(batch.len()), Vec::with_capacity(batch.len()));
            for (signed, verdict) in batch.iter().zip(verdicts) {
                let tabled = self
                    .members
                    .get(signed.key)
                    .and_then(|member| Some((member, self.table(member, lanes)?)));
                let Some((member, key)) = tabled else {
                    untabled.push(*signed);
                    continue;
                };
                *verdict = Some(false);
                if let Some(Terms { r, k, s }) = member.key.terms(signed.message, signed.signature) {
                    equations.push(Equation { key, r, k, s });
                    open.push(verdict);
                }
            }
            open.into_iter()
                .zip(lanes.vartime_verify(&equations))
                .for_each(|(verdict, holds)| *verdict = Some(holds));
        }
        (verdicts, untabled)
    }

    fn key(&self, signed: &Signed<'_>) -> Option<&VerifyingKey> {
        self.members.get(signed.key).map(|member| &member.key)
    }

    /// Whether every signature holds, without the lanes.
    fn all_hold(&self, batch: &[Signed<'_>]) -> bool {
        match batch {
            [] => true,
            [one] => self.key(one).is_some_and(|key| key.verify(one.message, one.signature)),
            _ => self.weighted_sum(batch).is_some_and(|sum| sum.is_small_order()),
        }
    }

    /// `Σ zᵢ·(Rᵢ + kᵢ·Aᵢ - sᵢ·B)`.
    fn weighted_sum(&self, batch: &[Signed<'_>]) -> Option<EdwardsPoint> {
        let mut transcript = Transcript::new("ed25519 batch");
        let (mut equations, mut nonces) = (Vec::with_capacity(batch.len()), Vec::with_capacity(batch.len()));
        for signed in batch {
            let terms = self.key(signed)?.terms(signed.message, signed.signature)?;
            // `k` is a hash of `R`, the key and the message.
            transcript.append(terms.k.as_bytes());
            transcript.append(terms.s.as_bytes());
            nonces.push(terms.nonce()?);
            equations.push(terms);
        }
        let factors = transcript.batch_factors::<Scalar>(batch.len());
        let terms = || batch.iter().zip(&equations).zip(&factors);
        let base = -terms().map(|((_, equation), z)| z * equation.s).sum::<Scalar>();

        // Each tabled key costs a little even when it is not used, so a small batch skips these tables. With
        // lanes, only a key's first uses come here.
        if batch.len() * 12 < self.members.len() || backend().is_some() {
            let keys = batch.iter().map(|signed| self.key(signed).map(|key| key.point));
            return EdwardsPoint::optional_multiscalar_mul(
                terms().map(|((_, equation), z)| z * equation.k).chain([base]).chain(factors.iter().copied()),
                keys.chain([ED25519_BASEPOINT_POINT].into_iter().chain(nonces).map(Some)),
            );
        }
        let mut per_key = vec![Scalar::ZERO; self.members.len()];
        for ((signed, equation), z) in terms() {
            *per_key.get_mut(signed.key)? += z * equation.k;
        }
        let tables = self.without_lanes.call_once(|| {
            VartimeEdwardsPrecomputation::new(
                self.members.iter().map(|member| member.key.point).chain([ED25519_BASEPOINT_POINT]),
            )
        });
        Some(tables.vartime_mixed_multiscalar_mul(per_key.iter().chain([&base]), &factors, nonces))
    }
}

#[cfg(test)]
mod tests {
    use curve25519_dalek::constants::EIGHT_TORSION;
    use ed25519_dalek::hazmat::ExpandedSecretKey;

    use super::*;
    use crate::math::ed25519::SigningKey;
    use crate::math::group::Field;
    use crate::math::lanes::curve25519::with_every_backend;

    fn key(seed: u8) -> VerifyingKey {
        VerifyingKey::from_bytes(&SigningKey::from_seed(&[seed; 32]).public()).unwrap()
    }

    fn sign(seed: u8) -> [u8; 64] {
        SigningKey::from_seed(&[seed; 32]).sign(b"m")
    }

    /// Checks signature `i` against key `i` on every back end: without tables, with some, and with all.
    #[track_caller]
    fn assert_verdicts(signatures: &[[u8; 64]], expected: &[bool]) {
        let batch: Vec<_> = signatures
            .iter()
            .enumerate()
            .map(|(key, signature)| Signed { key, message: b"m", signature })
            .collect();
        let keys: Vec<_> = (0..3).map(key).collect();
        with_every_backend(|| {
            for size in [3, 40] {
                let ring = KeyRing::new(keys.iter().copied().cycle().take(size).collect());
                assert_eq!(ring.verify(&batch), !expected.contains(&false));
                assert_eq!(ring.verify(&batch[..1]), expected[0]);
                for _ in 0..2 {
                    assert_eq!(ring.verify_each(&batch, Expect::Good), expected);
                }
                assert_eq!(ring.verify(&batch), !expected.contains(&false));
                assert_eq!(ring.members[0].table.is_completed(), backend().is_some());
            }
        });
    }

    fn shift_s(mut signature: [u8; 64], by: Scalar) -> [u8; 64] {
        let s = Scalar::decode(signature[32..].try_into().unwrap()).unwrap() + by;
        signature[32..].copy_from_slice(s.as_bytes());
        signature
    }

    #[test]
    fn errors_made_to_cancel_fail_the_batch() {
        let (good, one) = ([0, 1, 2].map(sign), Scalar::ONE);
        assert_verdicts(&good, &[true; 3]);
        assert_verdicts(&[shift_s(good[0], one), good[1], good[2]], &[false, true, true]);
        assert_verdicts(&[good[0], shift_s(good[1], one), shift_s(good[2], -one)], &[true, false, false]);
    }

    #[test]
    fn a_nonce_with_a_small_order_part_passes_alone_and_in_a_batch() {
        for torsion in EIGHT_TORSION {
            let (r, mut signature) = (Scalar::from(77u8), [0; 64]);
            signature[..32].copy_from_slice((EdwardsPoint::mul_base(&r) + torsion).compress().as_bytes());
            let k = key(0).terms(b"m", &signature).unwrap().k;
            let signature = shift_s(signature, r + k * ExpandedSecretKey::from(&[0; 32]).scalar);
            assert_verdicts(&[signature, sign(1)], &[true, true]);
        }
    }

    #[test]
    fn a_response_that_is_not_reduced_fails_and_so_does_a_key_outside_the_ring() {
        let (mut unreduced, mut carry) = (sign(0), true);
        for (byte, below_order) in unreduced[32..].iter_mut().zip((-Scalar::ONE).to_bytes()) {
            (*byte, carry) = byte.carrying_add(below_order, carry);
        }
        assert_verdicts(&[unreduced, sign(1)], &[false, true]);
        let outside = Signed { key: 1, message: b"m", signature: &sign(0) };
        assert_eq!(KeyRing::new([key(0)].into()).verify_each(&[outside; 4], Expect::Good), [false; 4]);
    }

    #[test]
    fn only_keys_in_steady_use_get_tables_and_the_largest_ring_keeps_them_small() {
        let (ring, signature) = (KeyRing::new(vec![key(0); crate::limits::MEMBERS]), sign(0));
        let signed = [0, 0, 0, 1, 1].map(|key| Signed { key, message: b"m", signature: &signature });
        assert!(ring.verify(&signed));
        let sizes: Vec<_> =
            ring.members.iter().filter_map(|member| Some(member.table.get()?.as_ref()?.size())).collect();
        assert_eq!(sizes, Vec::from_iter(backend().map(|_| 12 << 10)));
    }
}
