//! Evidence against a decryption share that carries no proof to fail.
//!
//! Whoever has opened a ciphertext knows `r = log u`, and member `i`'s true point is `xᵢ·u = r·vkᵢ`. A
//! correction gives that point, and proves it without `r`, which would reveal the plaintext.

use super::combine::{DecodedShare, Slot};
use super::request_state::RequestState;
use crate::base::codec::Codec;
use crate::base::wire::{Reader, Writer};
use crate::math::dleq::{self, PROOF_LEN, Proof, Statement};
use crate::math::group::{Group, Ristretto, Scalar};
use crate::schemes::SharePoint;
use crate::{Purpose, Result, limits};

/// What one point of a share should have been.
#[derive(Clone, PartialEq)]
pub(crate) struct Correction {
    /// Its place among the share's points.
    place: usize,
    point: [u8; 32],
    proof: [u8; PROOF_LEN],
}

/// For the share's point at `place`: the encoded `u` of its ciphertext, and its unit's verification key.
fn base_and_key<'a>(
    state: &'a RequestState,
    decoded: &DecodedShare,
    place: usize,
) -> Option<(&'a [u8], &'a [u8])> {
    let record = state.key.committee.body().keys.get(usize::from(state.key.decoded.index))?;
    let mut bases = state.combiner.bases().chunks(Ristretto::WIDTH);
    let unit = decoded.voter.units().nth(place.checked_div(bases.len())?)?;
    Some((bases.nth(place % bases.len())?, record.verification_key(unit)?))
}

/// `log_G u = log_vk point`, bound to the share that it corrects.
fn statement(decoded: &DecodedShare, u: &[u8], key: &[u8], point: &[u8]) -> Statement {
    Statement::new(&[b"correction".as_slice(), &decoded.share.header.to_bytes()].concat(), u, key, point)
}

impl Correction {
    /// Checks each unit's point for `slot` against `r`, and corrects the first that is wrong.
    pub fn find(state: &RequestState, decoded: &DecodedShare, slot: Slot, r: &Scalar) -> Option<Self> {
        let items = state.combiner.bases().len() / Ristretto::WIDTH;
        (0..decoded.voter.weight()).find_map(|unit| Self::at(state, decoded, unit * items + slot.point, r))
    }

    fn at(state: &RequestState, decoded: &DecodedShare, place: usize, r: &Scalar) -> Option<Self> {
        let (u, key_bytes) = base_and_key(state, decoded, place)?;
        let key = Ristretto::from_bytes_or_identity(key_bytes)?;
        let truth = key * r;
        if *Ristretto::unwrap(&decoded.points).get(place)? == truth {
            return None;
        }
        let point = truth.to_bytes();
        let proof = statement(decoded, u, key_bytes, &point).prove(r, &[key]);
        Some(Self { place, point, proof: proof.try_into().ok()? })
    }

    /// Whether its proof holds, and its point differs from the share's. `None` if it does not fit the share.
    pub fn refutes(&self, state: &RequestState, decoded: &DecodedShare) -> Option<bool> {
        if state.spec().scheme.purpose() != Purpose::Decrypt {
            return None;
        }
        let (u, key) = base_and_key(state, decoded, self.place)?;
        let truth = Ristretto::from_bytes_or_identity(&self.point)?;
        let proof = Proof {
            statement: statement(decoded, u, key, &self.point),
            keys: &[Ristretto::from_bytes(u)?],
            images: &[truth],
            bytes: &self.proof,
        };
        let proved = dleq::verify(&[Ristretto::from_bytes_or_identity(key)?], &[proof]);
        Some(proved && *Ristretto::unwrap(&decoded.points).get(self.place)? != truth)
    }
}

impl Codec<'_> for Correction {
    fn len(&self) -> usize {
        4 + self.point.len() + self.proof.len()
    }

    fn write(&self, out: &mut Writer) {
        out.count(self.place).raw(&self.point).raw(&self.proof);
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        Ok(Self { place: from.count(limits::BATCH)?, point: *from.array()?, proof: *from.array()? })
    }
}
