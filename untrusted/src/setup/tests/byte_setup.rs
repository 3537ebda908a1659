//! A hostile host against its enclave, during set-up.

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::calls as call;
use quorate_common::internal::calls::setup::{CheckReply, TransferKind};
use quorate_common::internal::committee::KeyRecord;
use quorate_common::internal::math::group::{Field, Group, Ristretto, Scalar};
use quorate_common::internal::math::pedersen::{Curve, Opening, Ristretto255};
use quorate_common::internal::math::transcript::Transcript;
use quorate_common::internal::setup::{Deal, DealFlaw, Role};
use quorate_common::{EnclaveKind, Scheme};
use quorate_trusted::testing::forgery::Source;

use super::hosts::{Hosts, assert_refused, change_degree, forge, letter, signatures, spoil_share, start};
use super::{ROUND, START, Seeded, draft, id, key, keys, results, stream, time};
use crate::setup::Roster;
use crate::setup::steps::enclave::NewEnclave;

fn hosts(broken: &[u16]) -> Hosts {
    Hosts::new(draft(&[1, 2, 3, 4], 1, keys(2)), None, broken)
}

/// A broken enclave's share of a ristretto255 secret: the sum over all deals.
fn stolen_share(hosts: &Hosts, member: u16, secret: usize) -> Opening<Ristretto255> {
    let mut sum = Opening { value: Scalar::ZERO, blinding: Scalar::ZERO };
    for dealer in hosts.ids() {
        let deal = Deal::read(hosts.context(Role::Fresh, dealer), hosts.deal_of(dealer)).unwrap();
        let shares =
            deal.open(id(member), &(deal.ephemeral * hosts.stolen[&id(member)])).unwrap().ristretto255;
        sum.value += shares[secret][0].value;
        sum.blinding += shares[secret][0].blinding;
    }
    sum
}

#[test]
fn a_deal_with_a_coefficient_too_many_or_too_few_is_left_out() {
    for raise in [true, false] {
        let mut hosts = hosts(&[]);
        hosts.replace_deal(4, |deal, _| change_degree(deal, raise));
        let verdicts = hosts.check();
        assert!((1..=4).all(|member| matches!(
            verdicts[&(member, Role::Fresh, 4)],
            CheckReply::Flawed(DealFlaw::Degree)
        )));
        assert_refused(hosts.enclave(1).fix(&hosts.dealers), "no good share", raise);
        hosts.leave_out(4);
        let members = hosts.complete();
        assert_eq!(results(&members[..2]), results(&members[1..]), "two members are still a quorum");
    }
}

#[test]
fn nothing_about_a_key_shows_before_the_dealers_are_fixed_and_they_are_fixed_once() {
    let mut hosts = hosts(&[]);
    let withheld = hosts.deals.remove(&(Role::Fresh, id(4))).unwrap();
    hosts.check();
    assert_refused(hosts.enclave(1).take_keys(id(1), &[]), "out of turn", "before");
    assert_refused(hosts.enclave(1).activate(&Vec::new(), &hosts.dealers.members), "out of turn", "before");

    let all = hosts.dealers.clone();
    hosts.leave_out(4);
    hosts.fix();
    // Member 4 has now seen the key, and would like another.
    let late = hosts.enclave(1).check(Role::Fresh, id(4), &withheld.deal);
    assert_refused(late, "out of turn", "a late deal");
    assert_refused(hosts.enclave(1).fix(&all), "out of turn", "other dealers");

    hosts.extract();
    hosts.activate();
    let constant = |dealer| {
        Deal::read(hosts.context(Role::Fresh, dealer), hosts.deal_of(dealer))
            .unwrap()
            .commitments
            .ristretto255[0][0]
    };
    let visible: Ristretto = (1..=3).map(constant).sum();
    assert_ne!(
        hosts.finish()[0].committee().body().keys[0].public,
        visible.to_bytes(),
        "commitments must hide"
    );
}

#[test]
fn a_dealer_who_reuses_an_ephemeral_key_gets_no_complaint() {
    let hosts = hosts(&[]);
    let honest = hosts.deal_of(2);
    let reusing = forge(hosts.context(Role::Fresh, 4), Source::Fresh(&[4; 32]), |deal| {
        deal[5..37].copy_from_slice(&honest[5..37]);
    });
    let mut changed = honest.to_vec();
    spoil_share(&mut changed[..honest.len() - 64], &hosts.table, 2, id(1));
    for (dealer, deal) in [(4, &reusing[..]), (3, honest), (2, &changed)] {
        let verdict = hosts.enclave(1).check(Role::Fresh, id(dealer), deal).unwrap();
        assert!(matches!(verdict, CheckReply::Flawed(DealFlaw::Possession)), "as member {dealer}'s");
    }
}

#[test]
fn a_deal_from_another_run_or_for_another_table_gets_no_complaint() {
    let mut later = draft(&[1, 2, 3, 4], 1, keys(2));
    later.start = time(START + ROUND);
    let (hosts, other_table, other_roster) = (hosts(&[]), hosts(&[]), Hosts::new(later, None, &[]));
    for (dealer, other) in [(2, other_table), (3, other_roster)] {
        let verdict = hosts.enclave(1).check(Role::Fresh, id(dealer), other.deal_of(dealer)).unwrap();
        assert!(matches!(verdict, CheckReply::Flawed(DealFlaw::Possession)));
    }
}

#[test]
fn a_letter_fed_as_a_deal_gets_no_complaint() {
    let mut hosts = hosts(&[]);
    let slow = hosts.enclaves.remove(&id(4)).unwrap();
    hosts.check();
    hosts.fix();
    hosts.extract();
    hosts.activate();
    // Member 4's host has kept its enclave in the step where it still complains.
    let forwarded = &hosts.forwarded[&id(1)][&id(4)];
    let contribution = &hosts.deals[&(Role::Fresh, id(2))].letters[&id(4)];
    let dressed = forge(hosts.context(Role::Fresh, 3), Source::Fresh(&[3; 32]), |deal| {
        deal[5..37].copy_from_slice(&forwarded[1088..1120]);
    });
    for (dealer, message) in [(1, forwarded), (2, contribution), (3, &dressed)] {
        assert!(matches!(slow.check(Role::Fresh, id(dealer), message).unwrap(), CheckReply::Flawed(_)));
    }
}

#[test]
fn a_verification_key_shifted_by_the_blinding_base_is_refused() {
    let mut hosts =
        Hosts::new(draft(&[1, 2, 3, 4], 1, vec![key("coin", Scheme::StandardCoin, 2)]), None, &[4]);
    hosts.check();
    hosts.fix();
    let (share, h) = (stolen_share(&hosts, 4, 0), Ristretto255::blinding_base());
    // The prover knows the opening of its commitment, and so also `log_h(C - Y) = x' - d`.
    let shifted = |d: Scalar, claimed_blinding: Scalar| {
        let rng = &mut stream("nonce", 0);
        let nonce = Opening::<Ristretto255> { value: rng.scalar(), blinding: rng.scalar() };
        let key = Ristretto::mul_base(&share.value) + h * d;
        let context = Transcript::new("verification key").bytes(&hosts.outcome).number(4).number(0).point(&h);
        let statement = context.point(&share.commit()).point(&key);
        let c: Scalar = statement.point(&nonce.commit()).point(&Ristretto::mul_base(&nonce.value)).scalar();
        let responses = [nonce.value + c * share.value, nonce.blinding + c * claimed_blinding];
        [key.to_bytes(), c.encode(), responses[0].encode(), responses[1].encode()].concat()
    };
    let offer = |member, from, keys: &[u8]| hosts.enclave(member).take_keys(id(from), keys).unwrap();
    assert!(offer(2, 4, &shifted(Scalar::ZERO, share.blinding)), "with no shift, this prover is honest");
    assert!(!offer(1, 4, &shifted(Scalar::ONE, share.blinding - Scalar::ONE)));
    assert!(!offer(1, 4, &shifted(Scalar::ONE, share.blinding)));
    assert!(!offer(1, 4, &hosts.verification_keys[&id(3)]), "another member's keys");

    // Member 2 has member 4's true key, and the others must work it out.
    hosts.verification_keys.remove(&id(4));
    hosts.extract();
    hosts.activate();
    results(&hosts.finish());
}

#[test]
fn an_enclave_whose_complaint_is_hidden_does_not_activate() {
    let mut hosts = hosts(&[]);
    hosts.replace_deal(3, |deal, table| spoil_share(deal, table, 2, id(4)));
    let verdicts = hosts.check();
    let complained = |member| matches!(verdicts[&(member, Role::Fresh, 3)], CheckReply::WrongShare(_));
    assert_eq!([1, 2, 3, 4].map(complained), [false, false, false, true]);

    let cheated = hosts.enclaves.remove(&id(4)).unwrap();
    assert_refused(cheated.fix(&hosts.dealers), "no good share", "the others' dealers");
    let mut own_view = hosts.dealers.clone();
    own_view.members.remove(&id(3));
    own_view.dealers.remove(&id(3));
    own_view.contributors.remove(&id(3));
    cheated.fix(&own_view).unwrap();

    results(&hosts.complete());
    let certificate = signatures(&[1, 2, 3, 4], &hosts.outcome);
    assert_refused(cheated.activate(&certificate, &own_view.members), "0 operators sign", "its own dealers");
    assert_refused(cheated.finish(), "out of turn", "sealing");
}

#[test]
fn an_enclave_activates_only_on_n_minus_t_distinct_operators_and_a_quorum_of_keys() {
    let mut hosts = hosts(&[]);
    hosts.check();
    hosts.fix();
    let activate = |signers: &[u16]| {
        hosts.enclave(1).activate(&signatures(signers, &hosts.outcome), &hosts.dealers.members)
    };
    assert_refused(activate(&[1, 2, 3]), "0 proved verification keys", "no keys");
    hosts.extract();
    for signers in [&[1, 2][..], &[1, 2, 2], &[1, 2, 9]] {
        assert_refused(activate(signers), "2 operators sign", signers);
    }
    let mixed = [signatures(&[1, 2], &hosts.outcome), signatures(&[3, 4], &[0; 64])].concat();
    assert_refused(
        hosts.enclave(1).activate(&mixed, &hosts.dealers.members),
        "2 operators sign",
        "another outcome",
    );
    activate(&[2, 3, 4]).unwrap();
}

#[test]
fn contributions_are_not_forwarded_to_a_member_who_is_left_out() {
    let mut hosts = hosts(&[]);
    hosts.check();
    hosts.leave_out(4);
    hosts.fix();
    hosts.extract();
    let certificate = signatures(&[1, 2, 3], &hosts.outcome);
    assert_refused(hosts.enclave(1).activate(&certificate, &[id(2), id(4)].into()), "members who remain", 4);
    assert_eq!(hosts.enclave(1).activate(&certificate, &[id(2)].into()).unwrap().len(), 1);
}

#[test]
fn a_wrong_contribution_that_is_forwarded_displaces_no_true_one() {
    let mut hosts = hosts(&[]);
    hosts.deals.get_mut(&(Role::Fresh, id(2))).unwrap().letters.remove(&id(1));
    hosts.check();
    hosts.fix();
    hosts.extract();
    hosts.activate();
    let wrong = letter(hosts.context(Role::Fresh, 4), TransferKind::Forwarded, id(1), &[7; 4 * 32]);
    for (from, letter) in [(4, &wrong), (3, &hosts.forwarded[&id(3)][&id(2)])] {
        let holdings = hosts.enclave(1).receive(TransferKind::Forwarded, id(from), letter).unwrap();
        assert_eq!(holdings.contributions, [1, 3, 4].map(id).into());
    }
    results(&hosts.finish());
}

#[test]
fn a_contribution_needs_both_halves_of_the_transfer_key_and_its_hash() {
    let mut hosts = hosts(&[]);
    let other = letter(hosts.context(Role::Fresh, 4), TransferKind::Contribution, id(3), &[9; 32]);
    let letters = &mut hosts.deals.get_mut(&(Role::Fresh, id(4))).unwrap().letters;
    // ML-KEM's ciphertext has 1,088 bytes, and X25519's follows.
    letters.get_mut(&id(1)).unwrap()[0] ^= 1;
    letters.get_mut(&id(2)).unwrap()[1088] ^= 1;
    letters.insert(id(3), other);
    let verdicts = hosts.check();
    let holds = |member| hosts.holdings(member).contributions.contains(&id(4));
    assert_eq!([1, 2, 3, 4].map(holds), [false, false, false, true]);
    assert!(
        verdicts.values().all(|verdict| matches!(verdict, CheckReply::Good)),
        "no complaint touches a transfer key"
    );

    hosts.fix();
    hosts.extract();
    hosts.activate();
    for from in 1..=3 {
        hosts
            .enclave(1)
            .receive(TransferKind::Forwarded, id(from), &hosts.forwarded[&id(from)][&id(1)])
            .unwrap();
    }
    assert_refused(hosts.enclave(1).finish(), "member 4's contribution", "nobody has forwarded it yet");
    results(&hosts.finish());
}

/// Whoever can take logarithms has every deal key, and so all shares, but no contribution.
#[test]
fn a_common_key_is_a_hash_of_the_outcome_and_every_contribution() {
    let mut hosts = hosts(&[]);
    (1..=4).for_each(|dealer| hosts.replace_deal(dealer, |_, _| ()));
    hosts.check();
    let members = hosts.complete();

    let commitment = |contributions: &[u8]| {
        let hash = Transcript::new("contributions").bytes(&hosts.outcome);
        let mixed = contributions.iter().fold(hash, |hash, &byte| hash.bytes(&[byte; 32])).digest();
        KeyRecord::seed_commitment(&Transcript::new("common key").bytes(&mixed).bytes(b"common").digest())
    };
    assert_eq!(members[0].committee().body().keys[1].verification, commitment(&[1, 2, 3, 4]));
}

#[test]
fn a_host_cannot_choose_too_few_dealers_or_contributions() {
    let hosts = hosts(&[]);
    hosts.check();
    let with = |members: &[u16], contributors: &[u16]| {
        let mut dealers = hosts.dealers.clone();
        dealers.members = members.iter().copied().map(id).collect();
        dealers.dealers = dealers.members.clone();
        dealers.contributors = contributors.iter().copied().map(id).collect();
        hosts.enclave(1).fix(&dealers)
    };
    assert_refused(with(&[1, 2], &[1, 2]), "left out", "two absent");
    assert_refused(with(&[2, 3, 4], &[2, 3, 4]), "left out", "itself absent");
    assert_refused(with(&[1, 2, 3], &[1]), "contributions", "one contribution");
    assert_refused(with(&[1, 2, 3], &[1, 4]), "contributions", "an absent member's contribution");
    let mut silent = hosts.dealers.clone();
    (silent.dealers, silent.contributors) = ([1, 2].map(id).into(), [1, 2].map(id).into());
    assert_refused(hosts.enclave(1).fix(&silent), "deals count", "two deals of four");
    with(&[1, 2, 3], &[1, 2]).unwrap();
}

#[test]
fn an_enclave_takes_part_once_and_only_in_a_table_that_lists_it() {
    let hosts = hosts(&[]);
    assert_refused(hosts.enclave(1).begin(&hosts.plan, id(2), None), "out of turn", "a second run");
    assert_refused(hosts.enclave(1).deal(&hosts.table), "out of turn", "a second deal");
    hosts.enclave(1).check(Role::Fresh, id(2), hosts.deal_of(2)).unwrap();
    assert_refused(hosts.enclave(1).check(Role::Fresh, id(2), hosts.deal_of(2)), "out of turn", "twice");
    assert_refused(hosts.enclave(1).check(Role::Fresh, id(9), hosts.deal_of(2)), "no such deal", "stranger");

    let twin = NewEnclave(start());
    assert_refused(twin.begin(&hosts.plan, id(9), None), "no member 9", "a stranger");
    twin.begin(&hosts.plan, id(1), None).unwrap();
    assert_refused(twin.deal(&hosts.table), "does not list", "a second enclave of member 1");

    let software = NewEnclave(Seeded::start(EnclaveKind::Software, 0));
    assert_refused(software.begin(&hosts.plan, id(1), None), "policy is simulation", "a weaker enclave");
}

#[test]
fn a_transfer_key_that_is_no_key_stops_nobody() {
    let hosts = hosts(&[]);
    let enclave = NewEnclave(start());
    let announcement = enclave.begin(&hosts.plan, id(1), None).unwrap().announcement;
    let mut enclaves = hosts.table.enclaves.clone();
    let mut reader = quorate_common::internal::base::wire::Reader::new("keys", &announcement);
    enclaves.insert(id(1), quorate_common::internal::setup::EnclaveKeys::read(&mut reader).unwrap());
    enclaves.get_mut(&id(4)).unwrap().transfer.fill(0xff);
    let letters = enclave.deal(&hosts.plan.table(enclaves).unwrap()).unwrap().letters;
    assert_eq!(letters.values().map(Vec::len).collect::<Vec<_>>(), [1168, 1168, 1168, 0]);
}

#[test]
fn a_roster_whose_deals_would_fill_the_heap_is_refused_by_name() {
    let ids: Vec<u16> = (1..=200).collect();
    let many = (0..64).map(|i| key(&format!("key{i}"), Scheme::StandardCoin, 100)).collect();
    let error = Roster::new(draft(&ids, 99, many)).unwrap_err();
    assert!(error.to_string().contains("commitments"), "{error}");
}

#[test]
fn cut_and_random_calls_are_refused_at_every_stage_and_change_nothing() {
    let mut hosts = hosts(&[]);
    let rng = &mut stream("junk", 0);
    let mut assault = |hosts: &Hosts| {
        let (table, dealers) = (hosts.table.enclaves.to_bytes(), hosts.dealers.to_bytes());
        let cut = (0..dealers.len()).map(|len| dealers[..len].to_vec());
        let junk = [vec![0xff; 64], rng.array::<200>().to_vec(), table[..table.len() - 1].to_vec()];
        for payload in cut.skip(1).chain(junk) {
            for name in call::SETUP..call::SETUP + 16 {
                let reply = hosts.enclave(1).0.call(&[&[name], &payload[..]].concat()).unwrap();
                // A cut that happens to parse is at most a message that does not hold.
                assert!(
                    call::payload(&reply).map_or(true, |mut answer| answer.rest() == [0]),
                    "call {name:#x}"
                );
            }
        }
    };
    assault(&hosts);
    hosts.check();
    hosts.fix();
    assault(&hosts);
    hosts.extract();
    hosts.activate();
    assault(&hosts);
    results(&hosts.finish());
}

#[test]
fn a_signed_deal_with_a_byte_to_spare_is_left_out() {
    let mut hosts = hosts(&[]);
    hosts.replace_deal(4, |deal, _| deal.push(0));
    let verdict = hosts.enclave(1).check(Role::Fresh, id(4), hosts.deal_of(4)).unwrap();
    assert!(matches!(verdict, CheckReply::Flawed(DealFlaw::Encoding)));
}

#[test]
fn a_letter_that_holds_more_than_its_contribution_is_not_taken() {
    let mut hosts = hosts(&[]);
    hosts.replace_deal(4, |_, _| ());
    hosts.enclave(1).check(Role::Fresh, id(4), hosts.deal_of(4)).unwrap();
    let is_taken = |secret: &[u8]| {
        let sent = letter(hosts.context(Role::Fresh, 4), TransferKind::Contribution, id(1), secret);
        hosts
            .enclave(1)
            .receive(TransferKind::Contribution, id(4), &sent)
            .unwrap()
            .contributions
            .contains(&id(4))
    };
    assert!(!is_taken(&[4; 64]) && is_taken(&[4; 32]));
}
