//! A faulty dealer can make its own share zero, and so its verification key the identity. The key must work.

use quorate::testing::Dealer;
use quorate::{Rejection, Share, Sign, Variant};
use quorate_common::internal::math::group::{Field, G1, G2, Group, Ristretto};
use quorate_common::internal::schemes::SharePoint;

use crate::rig::*;

/// Subtracts the multiple of `x` from the key's polynomial that makes the first member's share zero. The
/// secret stays the same.
fn redeal<G: Group>(case: &Case) -> Dealer {
    let share = |id| G::Scalar::decode(&case.dealer.secrets(id).unwrap().keys[0]).unwrap();
    let x = |id: quorate::MemberId| G::Scalar::from_u128(id.get().into());
    let slope = share(case.id(0)) * x(case.id(0)).inverse();
    let shares: Vec<_> = case.committee().members().map(|id| (id, share(id) - slope * x(id))).collect();
    let keys = shares.iter().flat_map(|(_, share)| G::mul_base(share).to_bytes().as_ref().to_vec()).collect();
    let committee = amend(&case.dealer, |body| body.keys[0].verification = keys).unwrap();
    let sealed = shares.iter().map(|(id, share)| {
        reseal(&case.dealer.sealed(*id).unwrap(), |state| {
            state[5..37].copy_from_slice(committee.fingerprint().as_bytes());
            *state.last_chunk_mut().unwrap() = share.encode();
        })
    });
    Dealer::from_sealed(committee.clone(), sealed.collect::<Vec<_>>().iter().map(Vec::as_slice)).unwrap()
}

/// Each shared key that `wanted` picks, as it was dealt, and with a share of zero in its first seat.
fn pairs(wanted: impl Fn(&Case) -> bool) -> impl Iterator<Item = (Case, Case)> {
    cases(move |case| case.is_shared() && wanted(case)).map(|case| {
        let plain = case.resized(33, [2, 3, 7, 9, 40], 2, 3);
        let zero = plain.under(&match (plain.is_g2(), plain.is_bls()) {
            (true, _) => redeal::<G1>(&plain),
            (_, true) => redeal::<G2>(&plain),
            _ => redeal::<Ristretto>(&plain),
        });
        (plain, zero)
    })
}

fn identity(case: &Case) -> Vec<u8> {
    match (case.is_g2(), case.is_bls()) {
        (true, _) => G2::identity().write().into(),
        (_, true) => G1::identity().write().into(),
        _ => Ristretto::identity().write().into(),
    }
}

#[test]
fn the_identity_is_the_right_share_of_a_member_whose_key_is_the_identity() {
    for (plain, case) in pairs(|_| true) {
        let input = plain.input(1);
        let (shares, truth) = (case.shares(&input), plain.truth(&input));
        assert!(shares[0].body().starts_with(&identity(&case).repeat(input.len())));
        for seat in [0, 4] {
            let request = case.request(seat, &input);
            request.share().unwrap();
            let done = request.collector().feed(&shares).done();
            assert_eq!((&done.outputs, done.bad_shares.len()), (&truth, 0));
            request.authenticate(&shares[0]).unwrap();
            assert!(request.accuse(&shares[0]).is_none());
            if case.can_verify() {
                request.verify(&shares[0]).unwrap();
                assert_eq!(request.combine(&request.verified(&shares)).unwrap(), truth);
            }
        }
        if let (Ok(key), false) = (case.committee().key::<Sign>(&case.spec.name), case.batch) {
            let signature = key.combine_unchecked(shares.iter().map(|share| (share.member(), share.body())));
            assert_eq!(signature.unwrap().as_bytes(), truth[0].as_ref().unwrap());
        }
    }
}

#[test]
fn such_a_member_is_not_blamed_for_others_and_is_caught_with_any_other_point() {
    for (plain, case) in pairs(|case| !case.is_unproved_coin()) {
        let input = plain.input(1);
        for culprits in [vec![0], vec![1], vec![0, 1]] {
            let mut shares = case.shares(&input);
            for &seat in &culprits {
                shares[seat] = case.vouch(&case.shift(&shares[seat], case.middle(), 1));
            }
            let (request, ids) = (case.request(4, &input), case.ids(culprits.iter().copied()));
            let done = request.collector().pour(&shares).done();
            assert_eq!(done.outputs, plain.truth(&input));
            assert_eq!(done.reasons(), ids.iter().map(|&id| (id, Rejection::Wrong)).collect::<Vec<_>>());
            assert_eq!(done.blamed(case.committee()), if case.is(Variant::Split) { ids } else { vec![] });
            if case.can_verify() {
                let right: Vec<bool> = (0..5).map(|seat| !culprits.contains(&seat)).collect();
                assert_eq!(request.verdicts(&shares), right);
                assert_eq!(request.verify(&shares[0]).is_ok(), right[0]);
            }
        }
    }
}

#[test]
fn the_identity_from_any_other_member_is_wrong() {
    for (plain, case) in pairs(|_| true) {
        let input = plain.input(1);
        let mut shares: Vec<Share> = case.shares(&input);
        shares[1] = case.vouch(&rename(&shares[0], case.id(1)));
        let done = case.collect(&input, &shares).done();
        assert_eq!((&done.outputs, done.bad_shares.len()), (&plain.truth(&input), 1));
        assert_eq!(done.bad_shares[0].member, case.id(1));
        assert_eq!(done.blamed(case.committee()).len(), usize::from(case.is(Variant::Split)));
        assert_eq!(rejection(case.request(4, &input).authenticate(&shares[1])), Rejection::Encoding);
        if let (Ok(key), false) = (case.committee().key::<Sign>(&case.spec.name), case.batch) {
            let bodies = shares.iter().map(|share| (share.member(), share.body()));
            assert_eq!(rejection(key.combine_unchecked(bodies)), Rejection::Encoding);
        }
    }
}
