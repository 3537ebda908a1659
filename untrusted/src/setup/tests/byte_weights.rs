//! A host's lies to the enclaves of a weighted run.

use quorate_common::internal::calls::setup::CheckReply;
use quorate_common::internal::math::group::{Field, Group, Ristretto, Scalar};
use quorate_common::internal::math::pedersen::OPENING_LEN;
use quorate_common::internal::setup::{Deal, DealFlaw, Role};
use quorate_trusted::testing::forgery::Source;

use super::hosts::{Hosts, assert_refused, forge, forged_ephemeral, signatures};
use super::{UNEQUAL, id, key, reweighed, weighted};
use crate::setup::steps::enclave::release;
use crate::testing::Dealer;
use crate::{KeySpec, Scheme};

fn coin(quorum: u16) -> Vec<KeySpec> {
    vec![key("coin", Scheme::StandardCoin, quorum)]
}

fn hosts() -> Hosts {
    Hosts::new(weighted(UNEQUAL, 3, coin(4)), None, &[])
}

#[test]
fn a_wrong_share_of_any_unit_is_a_complaint_that_holds_even_if_two_errors_cancel() {
    for errors in [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, -1, 0], [0, 1, -1]] {
        let mut hosts = hosts();
        let (context, ephemeral) = (hosts.context(Role::Fresh, 1), forged_ephemeral(id(1)));
        let shared = hosts.table.enclaves[&id(2)].deal * ephemeral;
        let mut pads = context.pads(id(2), &Ristretto::mul_base(&ephemeral).to_bytes(), &shared);
        hosts.replace_deal(1, |deal, _| {
            // Member 2 has the second to the fourth of ten units.
            let own = deal.len() - 9 * OPENING_LEN;
            for (padded, error) in deal[own..].chunks_mut(OPENING_LEN).zip(errors) {
                let pad = pads.array::<OPENING_LEN>();
                let xor = |bytes: &[u8]| std::array::from_fn::<u8, 32, _>(|i| bytes[i] ^ pad[i]);
                let value =
                    Scalar::decode(&xor(padded)).unwrap() + Scalar::from((error + 1) as u8) - Scalar::ONE;
                padded[..32].copy_from_slice(&xor(&value.encode()));
            }
        });
        let check = |member| hosts.enclave(member).check(Role::Fresh, id(1), hosts.deal_of(1)).unwrap();
        let CheckReply::WrongShare(complaint) = check(2) else { panic!("{errors:?} passed") };
        assert!(complaint.is_upheld(hosts.context(Role::Fresh, 1), hosts.deal_of(1), id(2)));
        assert!(matches!(check(4), CheckReply::Good));
    }
}

#[test]
fn each_units_verification_key_must_be_its_own_even_if_two_errors_cancel() {
    let mut hosts = hosts();
    hosts.check();
    hosts.fix();
    let honest = &hosts.verification_keys[&id(2)];
    let shifted = |by: [Ristretto; 3]| {
        let keys = honest
            .chunks(32)
            .zip(by)
            .flat_map(|(key, by)| (Ristretto::from_bytes(key).unwrap() + by).to_bytes());
        keys.chain(honest[96..].iter().copied()).collect::<Vec<_>>()
    };
    let (one, zero) = (Ristretto::generator(), Ristretto::identity());
    for by in [[zero, zero, one], [one, -one, zero], [zero, one, -one]] {
        assert!(!hosts.enclave(1).take_keys(id(2), &shifted(by)).unwrap());
    }
    assert!(hosts.enclave(1).take_keys(id(2), &shifted([zero; 3])).unwrap());
}

#[test]
fn an_enclave_activates_and_releases_on_weight_and_not_on_heads() {
    let mut first = hosts();
    first.check();
    first.fix();
    first.extract();
    // Four members weigh 5, and five members with a repeat 6. Three others weigh 7.
    let (light, heavy): ([&[u16]; 2], _) = ([&[1, 4, 9, 700], &[2, 2, 1, 9, 700]], [2, 4, 20]);
    let activate = |signers| first.enclave(1).activate(&signatures(signers, &first.outcome), &[].into());
    light.iter().for_each(|signers| assert_refused(activate(signers), "n-t = 7", signers));
    activate(&heavy).unwrap();

    let mut first = hosts();
    first.check();
    let old = first.complete();
    let next = Hosts::new(reweighed(coin(5)), Some(old[0].committee()), &[]);
    let statement = next.plan.authorization(&next.table);
    let release = |signers| release(&old[1], &next.plan, &next.table, &signatures(signers, &statement));
    light.iter().for_each(|signers| assert_refused(release(signers), "n-t = 7", signers));
    release(&heavy).unwrap();
}

#[test]
fn a_resharing_must_be_of_each_of_its_dealers_own_units_in_their_order() {
    let old = Dealer::weighted(1, UNEQUAL.iter().copied(), 3, &coin(4)).unwrap();
    let mut draft = reweighed(coin(5));
    for member in &mut draft.members {
        member.operator = old.committee().operator(member.id).unwrap_or(member.operator);
    }
    let next = Hosts::new(draft, Some(old.committee()), &[]);
    let (context, own) = (next.context(Role::Carried, 2), &old.secrets(id(2)).unwrap().keys);
    let flaw = |units: [usize; 3]| {
        let deal = forge(context, Source::Carried(&units.map(|unit| own[unit].clone())), |_| ());
        Deal::read(context, &deal).err()
    };
    assert_eq!(flaw([0, 1, 2]), None);
    assert_eq!([[0, 1, 1], [0, 2, 1], [0, 0, 0]].map(flaw), [Some(DealFlaw::Resharing); 3]);
}
