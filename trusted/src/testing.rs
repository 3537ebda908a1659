//! A dealer who knows every secret, for tests and demonstrations. No SGX image contains it.

use alloc::vec::Vec;

use quorate_common::internal::committee::{Body, KeyRecord, Seat, SignedCommittee};
use quorate_common::internal::math::curve::CurveId;
use quorate_common::internal::math::ed25519::SigningKey;
use quorate_common::internal::math::group::{Field, G2, Group, Ristretto};
use quorate_common::internal::math::lagrange::evaluate;
use quorate_common::internal::math::transcript::{Stream, Transcript};
use quorate_common::{EnclaveKind, Epoch, KeySpec, MemberId, Result, limits};

use crate::keys::common_public_key;
pub use crate::setup::forgery;
use crate::state::Secret;
pub use crate::state::Secrets;

fn share_out<G: Group>(spec: &KeySpec, ids: &[MemberId], random: &mut Stream) -> (KeyRecord, Vec<Secret>) {
    let polynomial: Vec<G::Scalar> = (0..spec.quorum.get()).map(|_| random.scalar()).collect();
    let shares: Vec<G::Scalar> = ids.iter().map(|&id| evaluate(&polynomial, id)).collect();
    let points = |scalars: &[G::Scalar]| {
        scalars.iter().flat_map(|x| G::mul_base(x).to_bytes().as_ref().to_vec()).collect()
    };
    let record = KeyRecord {
        spec: spec.clone(),
        public: points(polynomial.get(..1).unwrap_or_default()),
        verification: points(&shares),
    };
    (record, shares.iter().map(|share| share.encode().into()).collect())
}

/// A committee and each member's secrets, by rising id. They depend on the arguments alone.
pub fn deal(
    seed: u64,
    ids: &[MemberId],
    faults: u16,
    keys: &[KeySpec],
) -> Result<(SignedCommittee, Vec<Secrets>)> {
    limits::check("members", ids.len(), limits::MEMBERS)?;
    let size = ids.len().try_into().unwrap_or(u16::MAX);
    let (mut ids, mut keys) = (ids.to_vec(), keys.to_vec());
    ids.sort_unstable();
    keys.sort_by(|a, b| a.name.cmp(&b.name));
    let mut random = Transcript::new("test dealer").number(seed).stream();

    let (mut records, mut secrets) = (Vec::new(), Vec::new());
    for spec in &keys {
        spec.check(size, faults)?;
        let (record, per_member) = match spec.scheme.row().curve {
            Some(CurveId::Ristretto255) => share_out::<Ristretto>(spec, &ids, &mut random),
            Some(CurveId::Bls12381) => share_out::<G2>(spec, &ids, &mut random),
            None => {
                let seed = random.array();
                let (public, verification) =
                    (common_public_key(spec, &seed)?, KeyRecord::seed_commitment(&seed).into());
                (KeyRecord { spec: spec.clone(), public, verification }, alloc::vec![seed; ids.len()])
            }
        };
        records.push(record);
        secrets.push(per_member);
    }

    let people: Vec<(MemberId, SigningKey, Secret)> =
        ids.iter().map(|&id| (id, SigningKey::from_seed(&random.array()), random.array())).collect();
    let seats = people.iter().map(|(id, operator, validity)| Seat {
        id: *id,
        operator: operator.public(),
        validity: SigningKey::from_seed(validity).public(),
    });
    let body = Body {
        name: "dealt-for-testing".into(),
        epoch: Epoch::FIRST,
        previous: None,
        roster: *random.array(),
        enclave: EnclaveKind::Software,
        faults,
        members: seats.collect(),
        left_out: Vec::new(),
        keys: records,
        terms: None,
    };
    let (fingerprint, mac) = (body.fingerprint(), random.array());
    let endorsements = people
        .iter()
        .map(|(id, operator, _)| (*id, operator.sign(&Body::endorsement(&fingerprint))))
        .collect();
    let members = people.into_iter().enumerate().map(|(position, (member, _, validity))| {
        let keys = secrets.iter().filter_map(|key| key.get(position).cloned()).collect();
        Secrets { fingerprint, member, validity, mac: mac.clone(), keys }
    });
    Ok((SignedCommittee::new(body, endorsements)?, members.collect()))
}
