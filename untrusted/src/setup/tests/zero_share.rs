//! A member who deals last can make its own share of every key zero. That must harm nobody.

use std::collections::BTreeMap;

use quorate_common::for_each_curve;
use quorate_common::internal::calls::setup::CheckReply;
use quorate_common::internal::math::group::{Field, Group, Ristretto, Scalar};
use quorate_common::internal::math::lagrange::coefficients;
use quorate_common::internal::math::pedersen::{OPENING_LEN, Opening};
use quorate_common::internal::math::per_curve::Listed;
use quorate_common::internal::setup::{Deal, LinkProof, Role};
use quorate_trusted::testing::forgery::Source;

use super::hosts::{Hosts, forge, forged_ephemeral, reshare};
use super::{draft, id, keys, results};
use crate::Member;

const LAST: u16 = 4;

/// The part of an unsigned deal that is still to be changed, and how many secrets lie before it.
struct Cursor {
    commitments: usize,
    secrets: usize,
}

/// Adds `δ·x` to each of the deal's polynomials on one curve, with the `δ` that makes the dealer's total zero.
fn steer<C: Listed>(hosts: &Hosts, role: Role, unsteered: &[u8], deal: &mut [u8], at: &mut Cursor) {
    let context = hosts.context(role, LAST);
    let dealers: Vec<_> = (1..=LAST).map(id).collect();
    let factors =
        if role == Role::Fresh { vec![Field::from_u128(1); 4] } else { coefficients::<C::Scalar>(&dealers) };
    let received: Vec<_> = (1..=LAST)
        .map(|dealer| {
            let bytes = if dealer == LAST { unsteered } else { &hosts.deals[&(role, id(dealer))].deal };
            let deal = Deal::read(hosts.context(role, dealer), bytes).unwrap();
            deal.open(id(LAST), &(deal.ephemeral * hosts.stolen[&id(LAST)])).unwrap()
        })
        .collect();
    let (ephemeral, x) = (forged_ephemeral(id(LAST)), |member: u16| C::Scalar::from_u128(member.into()));
    let shares = deal.len() - 4 * context.polynomial_count() * OPENING_LEN;

    for (index, (secret, _)) in context.polynomials_on::<C>().enumerate() {
        let terms =
            received.iter().zip(&factors).map(|(shares, &factor)| shares.on::<C>()[index][0].value * factor);
        let delta = -terms.reduce(|a, b| a + b).unwrap() * (factors[3] * x(LAST)).inverse();

        let linear = &mut deal[at.commitments + 4 + C::Commitment::LEN..][..C::Commitment::LEN];
        let moved = C::Commitment::from_bytes(linear).unwrap() + C::Commitment::mul_base(&delta);
        linear.copy_from_slice(moved.to_bytes().as_ref());

        for (position, (&member, keys)) in context.recipients.iter().enumerate() {
            let mut pads =
                context.pads(member, &Ristretto::mul_base(&ephemeral).to_bytes(), &(keys.deal * ephemeral));
            let pad = (0..=at.secrets).map(|_| pads.array::<OPENING_LEN>()).last().unwrap();
            let xor = |bytes: &[u8]| std::array::from_fn::<u8, OPENING_LEN, _>(|i| bytes[i] ^ pad[i]);
            let padded = &mut deal
                [shares + (position * context.polynomial_count() + at.secrets) * OPENING_LEN..]
                [..OPENING_LEN];
            let mut share = Opening::<C>::decode(&xor(padded)).unwrap();
            share.value = share.value + delta * x(member.get());
            padded.copy_from_slice(&xor(share.encode().as_flattened()));
        }
        let link = if role == Role::Carried { LinkProof::LEN } else { 0 };
        (at.commitments, at.secrets) =
            (at.commitments + 4 + secret.quorum * C::Commitment::LEN + link, at.secrets + 1);
    }
}

fn steered(hosts: &Hosts, role: Role, source: Source<'_>) -> Vec<u8> {
    let unsteered = forge(hosts.context(role, LAST), source, |_| ());
    forge(hosts.context(role, LAST), source, |deal| {
        let mut at =
            Cursor { commitments: if role == Role::Fresh { 5 + 32 + 32 } else { 5 + 32 }, secrets: 0 };
        for_each_curve!(|C| steer::<C>(hosts, role, &unsteered, deal, &mut at));
    })
}

#[track_caller]
fn assert_zero(members: &[Member]) {
    let keys: BTreeMap<_, _> =
        members[0].committee().body().keys.iter().map(|key| (&*key.spec.name, key)).collect();
    assert_eq!(keys["coin"].verification_key(3).unwrap(), [0; 32]);
    assert_eq!(keys["votes"].verification_key(3).unwrap()[0], 0xc0, "the flags of the identity");
}

#[test]
fn the_keys_work_and_are_handed_over_though_a_member_has_made_its_shares_zero() {
    let roster = || draft(&[1, 2, 3, 4], 1, keys(2));
    let mut first = Hosts::new(roster(), None, &[LAST]);
    first.replace_deal(LAST, |_, _| ());
    let deal = steered(&first, Role::Fresh, Source::Fresh(&[LAST as u8; 32]));
    first.deals.get_mut(&(Role::Fresh, id(LAST))).unwrap().deal = deal;
    first.check();
    let first = first.complete();
    assert_zero(&first);

    // It reshares its zeros, and again deals last.
    let mut second = Hosts::new(roster(), Some(first[0].committee()), &[LAST]);
    reshare(&mut second, &first);
    let deal = steered(&second, Role::Carried, Source::Carried(&vec![Scalar::ZERO.encode().into(); 3]));
    second.deals.get_mut(&(Role::Carried, id(LAST))).unwrap().deal = deal;
    assert!(second.check().values().all(|verdict| matches!(verdict, CheckReply::Good)));
    let second = second.complete();
    assert_zero(&second);
    assert_eq!(results(&second), results(&first));
}
