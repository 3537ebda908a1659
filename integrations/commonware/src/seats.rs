//! The engine's participants: a seat for each of the committee's `n`.
//!
//! The engine derives its quorum from the number of seats, and a key's quorum was chosen for the whole
//! roster. So a member that set-up left out keeps a *vacant* seat, under a network key that nobody holds.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use commonware_codec::FixedSize;
use commonware_codec::{DecodeExt, Encode};
use commonware_cryptography::bls12381::primitives::ops;
use commonware_cryptography::bls12381::primitives::variant::MinSig;
use commonware_cryptography::{Hasher, PublicKey, Sha256, bls12381};
use quorate::{Committee, MemberId};

use crate::Error;

const DOMAIN: &[u8] = b"quorate-commonware vacant seat";

/// About one hash in two is an Ed25519 key, and one in 256 a P-256 key.
const HASHES: u32 = 1 << 20;

/// How many derived keys are looked at.
const CANDIDATES: usize = 4096;

/// Network keys that are hashes, so that finding the secret of one is a discrete logarithm.
fn keys_of_nobody<P: PublicKey>(committee: &Committee) -> impl Iterator<Item = P> {
    let fingerprint = committee.fingerprint();
    let encoding = move |attempt: u32| -> Bytes {
        let seed = Sha256::hash(&[DOMAIN, fingerprint.as_bytes(), &attempt.to_be_bytes()]);
        // Hardly any string of bytes is in BLS12-381's subgroup, so those keys are hashed to it.
        if P::SIZE == bls12381::PublicKey::SIZE {
            return ops::hash::<MinSig>(DOMAIN, &seed).encode();
        }
        let blocks = (0u32..).flat_map(|block| Sha256::hash(&[&seed, &block.to_be_bytes()]).0);
        blocks.take(P::SIZE).collect()
    };
    (0..HASHES).filter_map(move |attempt| P::decode(encoding(attempt)).ok()).take(CANDIDATES)
}

/// Who sits in each seat, in the engine's order.
///
/// Keys that `validators` gives for left-out members are ignored, so that validators find the same
/// seats whether they list those or not.
pub fn seat<P: PublicKey>(
    committee: &Committee,
    validators: impl IntoIterator<Item = (MemberId, P)>,
) -> Result<BTreeMap<P, Option<MemberId>>, Error> {
    let (mut unseated, mut seats) = (committee.members().collect::<BTreeSet<_>>(), BTreeMap::new());
    let left_out: BTreeSet<_> = committee.left_out().collect();
    for (member, key) in validators.into_iter().filter(|(member, _)| !left_out.contains(member)) {
        if !unseated.remove(&member) {
            return Err(Error::Validators { member, problem: "is listed twice, or is not in the committee" });
        }
        if seats.insert(key, Some(member)).is_some() {
            return Err(Error::Validators { member, problem: "has another member's network key" });
        }
    }
    if let Some(&member) = unseated.first() {
        return Err(Error::Validators { member, problem: "is missing" });
    }

    // Votes and journals name a member by its place. Vacant seats go last, so that it depends on the
    // members' keys alone; only a key chosen to leave no room after it makes them go anywhere.
    let last = seats.keys().next_back().cloned();
    let after_all = keys_of_nobody(committee).filter(|key| Some(key) > last.as_ref());
    let mut vacant = after_all.chain(keys_of_nobody(committee));
    while seats.len() < committee.size().into() {
        seats.entry(vacant.next().ok_or(Error::NoVacantSeat)?).or_insert(None);
    }
    Ok(seats)
}
