//! A dealer can add points of small order to its commitments on BLS12-381. That must change nothing.

use quorate_common::Scheme;
use quorate_common::internal::calls::setup::CheckReply;
use quorate_common::internal::math::group::{Field, G1, Group};
use quorate_common::internal::setup::{Deal, Role};
use quorate_trusted::testing::forgery::Source;

use super::hosts::{Hosts, forge, reshare, spoil_share};
use super::{draft, id, key, results};

const DEALER: u16 = 4;

/// Moves both commitments of a deal's only polynomial out of G1.
fn shift(deal: &mut [u8], role: Role) {
    let mut x_is_four = [0; 48];
    (x_is_four[0], x_is_four[47]) = (0x80, 4);
    let point = G1::curve_points_from_bytes(&x_is_four).unwrap()[0];
    let start = 5 + 32 + if role == Role::Fresh { 32 } else { 0 } + 4;
    for bytes in deal[start..][..2 * G1::LEN].chunks_mut(G1::LEN) {
        let moved = G1::from_bytes(bytes).unwrap() + point - point.vartime_prime_part();
        assert!(!moved.in_subgroup());
        bytes.copy_from_slice(&moved.to_bytes());
    }
}

fn hosts(old: Option<&crate::Committee>) -> Hosts {
    Hosts::new(draft(&[1, 2, 3, 4], 1, vec![key("votes", Scheme::SplitSignature, 2)]), old, &[DEALER])
}

#[test]
fn such_a_deal_and_such_a_resharing_count_for_their_parts_in_the_group() {
    let mut first = hosts(None);
    first.replace_deal(DEALER, |deal, _| shift(deal, Role::Fresh));
    assert!(first.check().values().all(|verdict| matches!(verdict, CheckReply::Good)));
    let dealt = |dealer| {
        let deal = Deal::read(first.context(Role::Fresh, dealer), first.deal_of(dealer)).unwrap();
        deal.open(id(DEALER), &(deal.ephemeral * first.stolen[&id(DEALER)])).unwrap().bls12381[0][0].value
    };
    let shares = [(1..=4).map(dealt).reduce(|sum, share| sum + share).unwrap().encode().into()];
    let first = first.complete();
    assert_eq!(results(&first[..2]), results(&first[2..]));

    let mut second = hosts(Some(first[0].committee()));
    reshare(&mut second, &first);
    let deal = forge(second.context(Role::Carried, DEALER), Source::Carried(&shares), |deal| {
        shift(deal, Role::Carried)
    });
    second.deals.get_mut(&(Role::Carried, id(DEALER))).unwrap().deal = deal;
    assert!(second.check().values().all(|verdict| matches!(verdict, CheckReply::Good)));
    assert_eq!(results(&second.complete()), results(&first));
}

#[test]
fn a_wrong_share_in_such_a_deal_is_still_caught() {
    let mut hosts = hosts(None);
    hosts.replace_deal(DEALER, |deal, table| {
        shift(deal, Role::Fresh);
        spoil_share(deal, table, 1, id(1));
    });
    let verdicts = hosts.check();
    assert!(matches!(verdicts[&(1, Role::Fresh, DEALER)], CheckReply::WrongShare(_)));
    assert!(matches!(verdicts[&(2, Role::Fresh, DEALER)], CheckReply::Good));
}
