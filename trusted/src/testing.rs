//! A dealer who knows every secret, for tests and demonstrations. No SGX image contains it.

use alloc::vec::Vec;

use quorate_common::internal::committee::quorum::{Listed, Voters};
use quorate_common::internal::committee::{Body, KeyRecord, Seat, SignedCommittee, Terms};
use quorate_common::internal::math::ed25519::SigningKey;
use quorate_common::internal::math::group::{Field, Group};
use quorate_common::internal::math::lagrange::evaluate;
use quorate_common::internal::math::pedersen::Curve;
use quorate_common::internal::math::transcript::{Stream, Transcript};
use quorate_common::{EnclaveKind, Epoch, KeySpec, MemberId, Result, for_each_curve, limits};

use crate::keys::common_public_key;
#[cfg(any(feature = "cggmp", feature = "djnpo", feature = "dkls"))]
pub use crate::keys::interactive::trial;
pub use crate::setup::forgery;
use crate::state::Secret;
pub use crate::state::Secrets;

/// A key's record, and each member's secrets of it.
type DealtKey = (KeyRecord, Vec<Vec<Secret>>);

fn share_out<G: Group>(spec: &KeySpec, voters: &Voters, random: &mut Stream) -> DealtKey {
    let polynomial: Vec<G::Scalar> = (0..spec.quorum.get()).map(|_| random.scalar()).collect();
    let shares: Vec<Vec<G::Scalar>> = voters
        .iter()
        .map(|(_, voter)| voter.indices().map(|index| evaluate(&polynomial, index)).collect())
        .collect();
    let points = |scalars: &[G::Scalar]| {
        scalars.iter().flat_map(|x| G::mul_base(x).to_bytes().as_ref().to_vec()).collect()
    };
    let point: Vec<u8> = points(polynomial.get(..1).unwrap_or_default());
    let chain_code = Transcript::new("test chain code").bytes(&point).digest();
    let record = KeyRecord::shared(spec, &point, points(&shares.concat()), &chain_code);
    (record, shares.iter().map(|own| own.iter().map(|share| share.encode().into()).collect()).collect())
}

fn deal_key(spec: &KeySpec, voters: &Voters, random: &mut Stream) -> Result<DealtKey> {
    for_each_curve!(|C| if spec.scheme.row().curve == Some(C::ID) {
        return Ok(share_out::<<C as Curve>::Key>(spec, voters, random));
    });
    let seed = random.array();
    let record = KeyRecord::common(spec, common_public_key(spec, &seed)?, &seed);
    let seeds = voters.iter().map(|_| [seed.clone()].into()).collect();
    Ok((record, seeds))
}

/// A committee and each member's secrets, by rising id. They depend on the arguments alone.
pub fn deal(
    seed: u64,
    weights: &[(MemberId, u16)],
    faults: u16,
    keys: &[KeySpec],
) -> Result<(SignedCommittee, Vec<Secrets>)> {
    let mut listed: Vec<_> =
        weights.iter().map(|&(id, weight)| Listed { id, weight, is_seated: true }).collect();
    listed.sort_unstable_by_key(|member| member.id);
    let (voters, is_weighted) = (Voters::new(&listed), listed.iter().any(|member| member.weight != 1));
    limits::check("members", voters.total().max(listed.len()), limits::MEMBERS)?;
    let (size, mut keys) = (voters.total().try_into().unwrap_or(u16::MAX), keys.to_vec());
    keys.sort_by(|a, b| a.name.cmp(&b.name));
    let mut random = Transcript::new("test dealer").number(seed).stream();

    let (mut records, mut secrets) = (Vec::new(), Vec::new());
    for spec in &keys {
        spec.check(size, faults)?;
        spec.check_built()?;
        let (record, per_member) = deal_key(spec, &voters, &mut random)?;
        records.push(record);
        secrets.push(per_member);
    }

    let people: Vec<(MemberId, SigningKey, Secret)> =
        voters.iter().map(|(id, _)| (id, SigningKey::from_seed(&random.array()), random.array())).collect();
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
        terms: is_weighted.then(|| Terms {
            weights: listed.iter().map(|member| member.weight).collect(),
            ..Terms::default()
        }),
    };
    let (fingerprint, mac) = (body.fingerprint(), random.array());
    let endorsements = people
        .iter()
        .map(|(id, operator, _)| (*id, operator.sign(&Body::endorsement(&fingerprint))))
        .collect();
    let members = people.into_iter().enumerate().map(|(position, (member, _, validity))| {
        let keys = secrets.iter().filter_map(|key| key.get(position)).flatten().cloned().collect();
        Secrets { fingerprint, member, validity, mac: mac.clone(), keys }
    });
    Ok((SignedCommittee::new(body, endorsements)?, members.collect()))
}
