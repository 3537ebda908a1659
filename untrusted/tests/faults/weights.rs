//! Committees whose members weigh differently. Whatever counts members must count their weight.

use std::sync::LazyLock;

use quorate::testing::Dealer;
use quorate::{Committee, Error, Flaw, Purpose, Rejection, Share, Sign, Variant, limits};
use quorate_common::internal::calls as call;
use quorate_common::internal::committee::Body;

use crate::rig::*;

const IDS: [u16; 5] = [2, 3, 7, 200, 65_535];
const WEIGHTS: [u16; 5] = [3, 1, 2, 1, 2];
const QUORUM: usize = 5;

/// `n = 9` and `t = 3`, so the first member may be faulty.
static WEIGHTED: LazyLock<Dealer> =
    LazyLock::new(|| Dealer::weighted(5, IDS.into_iter().zip(WEIGHTS), 3, &settings(QUORUM as u16)).unwrap());

fn weighted(wanted: impl Fn(&Case) -> bool) -> impl Iterator<Item = Case> {
    let picked: Vec<_> = Case::all(&WEIGHTED).filter(wanted).collect();
    assert!(!picked.is_empty());
    picked.into_iter().inspect(Case::announce)
}

/// Every set of seats, with what it weighs.
fn subsets() -> impl Iterator<Item = (Vec<usize>, usize)> {
    (0..1 << IDS.len()).map(|set| {
        let seats: Vec<usize> = (0..IDS.len()).filter(|seat| set >> seat & 1 == 1).collect();
        let weight = seats.iter().map(|&seat| usize::from(WEIGHTS[seat])).sum();
        (seats, weight)
    })
}

fn pick(shares: &[Share], seats: &[usize]) -> Vec<Share> {
    seats.iter().map(|&seat| shares[seat].clone()).collect()
}

#[test]
fn exactly_the_sets_that_weigh_a_quorum_give_the_result() {
    for case in weighted(|_| true) {
        let input = case.input(1);
        let (shares, truth, request) = (case.shares(&input), case.truth(&input), case.request(4, &input));
        let verified = case.can_verify().then(|| request.verified(&shares));
        for (number, (mut seats, have)) in subsets().enumerate() {
            if number % 2 == 1 {
                seats.reverse();
            }
            match request.collector().feed(&pick(&shares, &seats)) {
                State::Done(done) => assert!(have >= QUORUM && done.outputs == truth, "{seats:?}"),
                state => assert!(have < QUORUM && state.is_waiting(), "{seats:?}"),
            }
            if let Some(verified) = &verified {
                let combined =
                    request.combine(&seats.iter().map(|&seat| verified[seat].clone()).collect::<Vec<_>>());
                let expected = if have < QUORUM {
                    Err(Error::TooFewShares { have, need: QUORUM })
                } else {
                    Ok(truth.clone())
                };
                assert_eq!(combined, expected, "{seats:?}");
            }
        }
    }
}

#[test]
fn an_enclave_adds_up_the_weights_of_the_approvals_and_counts_each_once() {
    for case in weighted(|case| !case.is_shared() && !case.batch) {
        let input = case.input(1);
        let approvals: Vec<_> = case.shares(&input).iter().map(approval).collect();
        for (seats, weight) in subsets() {
            let twice: Vec<_> = seats.iter().chain(&seats).map(|&seat| approvals[seat].clone()).collect();
            assert_eq!(case.act(&input, &twice).results.is_some(), weight >= QUORUM, "{seats:?}");
        }
        let forged = approval(&case.forge(&case.share(0, &input)));
        let acted = case.act(&input, &[forged, approvals[2].clone(), approvals[4].clone()]);
        assert_eq!(acted, Acted { verdicts: vec![false, true, true], results: None });
    }
}

#[test]
fn a_member_sends_one_proof_and_one_signature_whatever_it_weighs() {
    for case in weighted(|_| true) {
        let (input, rules) = (case.input(1), case.spec.rules());
        for (share, weight) in case.shares(&input).iter().zip(WEIGHTS) {
            let points = usize::from(weight) * input.len() * rules.point_len;
            assert_eq!(share.body().len(), points + rules.proof_len() + rules.tag_len());
        }
    }
}

#[test]
fn a_heavy_member_who_repeats_itself_or_borrows_a_name_counts_once() {
    for case in weighted(|_| true) {
        let input = case.input(1);
        let (heavy, request) = (case.share(0, &input), case.request(4, &input));
        let copies = [0, 0, 1, 2, 3, 4].map(|seat| rename(&heavy, case.id(seat)));
        let mut collector = request.collector();
        assert!(collector.feed(&copies).is_waiting());
        assert!(collector.bad_shares().iter().all(|bad| bad.member != case.id(0) && bad.evidence.is_none()));
        // Nor does a light member's share gain by a heavy name.
        assert!(request.authenticate(&rename(&case.share(1, &input), case.id(0))).is_err());
    }
}

#[test]
fn a_member_who_lies_about_any_one_unit_is_found_and_the_result_is_right() {
    for case in weighted(|case| case.is_shared() && !case.is_unproved_coin()) {
        let input = case.input(1);
        let (shares, truth, request) = (case.shares(&input), case.truth(&input), case.request(4, &input));
        for unit in 0..3 {
            let lie = case.vouch(&case.shift(&shares[0], unit * input.len() + case.middle(), 1));
            if case.can_verify() {
                assert_eq!(rejection(request.verify(&lie)), Rejection::Wrong);
                assert_eq!(request.accuse(&lie).is_some(), case.is(Variant::Split));
            }
            let done = request.collector().feed([&lie].into_iter().chain(&shares[1..])).done();
            assert_eq!((&done.outputs, done.reasons()), (&truth, vec![(case.id(0), Rejection::Wrong)]));
            assert_eq!(done.blamed(case.committee()).len(), usize::from(case.is(Variant::Split)));
        }
    }
}

#[test]
fn errors_in_two_units_do_not_cancel_and_units_cannot_change_places() {
    for case in weighted(|case| case.is_shared() && case.can_verify()) {
        let input = case.input(1);
        let (honest, request) = (case.share(0, &input), case.request(4, &input));
        let unit_len = input.len() * case.spec.rules().point_len;
        let cancelling = case.shift(&case.shift(&honest, 0, 1), input.len(), -1);
        let rotated = edit(&honest, |body| body[..3 * unit_len].rotate_left(unit_len));
        for lie in [cancelling, rotated] {
            assert_eq!(rejection(request.verify(&case.vouch(&case.reprove(&lie, &input)))), Rejection::Wrong);
        }
        assert_eq!(case.reprove(&honest, &input), honest);
        let short = edit(&honest, |body| drop(body.drain(..unit_len)));
        assert_eq!(rejection(request.verify(&case.vouch(&short))), Rejection::Encoding);
    }
}

#[test]
fn every_set_that_may_be_faulty_is_convicted_or_passed_over_and_nobody_else_is_blamed() {
    for case in weighted(|case| case.has_forensics() && !case.batch) {
        let input = case.input(1);
        let (shares, truth, request) = (case.shares(&input), case.truth(&input), case.request(4, &input));
        for (faulty, _) in subsets().filter(|&(_, weight)| (1..=3).contains(&weight)) {
            let lies = faulty.iter().map(|&seat| case.wrong(&shares[seat]));
            let honest = (0..5).filter(|seat| !faulty.contains(seat)).map(|seat| shares[seat].clone());
            let done = request.collector().feed(&lies.chain(honest).collect::<Vec<_>>()).done();
            assert_eq!((&done.outputs, done.blamed(case.committee())), (&truth, case.ids(faulty)));
        }
    }
}

#[test]
fn a_ciphertext_with_a_wrong_seed_is_malformed_for_every_quorum_and_blames_no_one() {
    for case in weighted(|case| case.is_tdh2() && !case.is_combinatorial()) {
        let input = case.around(case.sender(1).wrong_mask());
        let done = case.collect(&input, &case.shares(&input)).done();
        assert_eq!((&done.outputs[case.middle()], done.bad_shares.len()), (&Err(Flaw::Seed), 0));
        assert_eq!(case.collect(&input, &done.proof).done().outputs, done.outputs);
    }
}

#[test]
fn bare_bodies_count_by_weight_too() {
    for case in weighted(|case| case.is_bls() && case.spec.scheme.purpose() == Purpose::Sign && !case.batch) {
        let key = case.committee().key::<Sign>(&case.spec.name).unwrap();
        let input = case.input(1);
        let shares = case.shares(&input);
        let join = |seats: &[usize]| {
            key.combine_unchecked(seats.iter().map(|&seat| (case.id(seat), shares[seat].body())))
        };
        assert_eq!(Ok(join(&[0, 1, 2]).unwrap().as_bytes().to_vec()), case.truth(&input)[0]);
        assert_eq!(join(&[1, 2, 3, 2]), Err(Error::TooFewShares { have: 4, need: QUORUM }));
    }
}

#[test]
fn the_heaviest_member_sets_the_longest_batch_for_hosts_and_enclaves_alike() {
    for case in weighted(|case| case.batch && !case.decrypts() && case.spec.name == case.spec.scheme.name()) {
        let most = limits::BATCH
            / if case.is_g2() {
                6
            } else if case.is_shared() {
                3
            } else {
                1
            };
        let input = vec![case.item(1); most + 1];
        case.start(&Source::Committee, &[], &input[..most]).unwrap();
        assert!(matches!(case.start(&Source::Committee, &[], &input).err(), Some(Error::Limit { .. })));
        // The second member weighs 1.
        let reply = case.members[1].call(&case.share_call(&encode(true, &input))).unwrap();
        assert!(call::payload(&reply).err().unwrap().to_string().contains("too many items"));
    }
}

#[test]
fn a_committees_weights_must_fit_its_members_and_its_faults() {
    let refused = |words: &str, weights: &[u16]| {
        let error =
            amend(&WEIGHTED, |body| body.terms.as_mut().unwrap().weights = weights.into()).unwrap_err();
        assert!(error.to_string().contains(words), "{weights:?}: {error}");
    };
    refused("one weight", &[3, 1, 2, 3]);
    refused("all are 1", &[1; 5]);
    refused("weighs nothing", &[3, 0, 2, 2, 2]);
    refused("more than may be faulty", &[4, 1, 1, 1, 2]);
    refused("wrong length", &[3, 2, 2, 1, 2]);
    refused("too many units", &[60_000, 60_000, 2, 1, 2]);
    let committee = WEIGHTED.committee();
    assert_eq!(&Committee::from_json(committee.to_json().as_bytes()).unwrap(), committee);
    assert_eq!((committee.size(), committee.weight(id(7)), committee.weight(id(8))), (9, Some(2), None));
}

#[test]
fn endorsements_count_by_weight() {
    let mut body = WEIGHTED.committee().body().clone();
    body.terms.as_mut().unwrap().absent = 2;
    let (body, signatures) = endorse(body);
    for (seats, weight) in subsets() {
        let signed = Committee::new(body.clone(), seats.iter().map(|&seat| signatures[seat]).collect());
        assert_eq!(signed.is_ok(), weight >= 7, "{seats:?}");
    }
}

#[test]
fn a_member_who_is_left_out_uses_up_its_weight_of_absent() {
    let without_the_third = |absent| {
        amend(&WEIGHTED, |body: &mut Body| {
            let seat = body.members.remove(2);
            body.left_out = vec![seat.id];
            body.keys.retain(|key| key.spec.scheme.variant() == Variant::Common);
            let terms = body.terms.as_mut().unwrap();
            (terms.absent, terms.left_out_operators) = (absent, vec![seat.operator]);
        })
    };
    assert!(without_the_third(1).unwrap_err().to_string().contains("than may be absent"));
    assert_eq!(without_the_third(2).unwrap().weight(id(7)), Some(2));
}
