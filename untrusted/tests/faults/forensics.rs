//! Broken enclaves cost time, and get their owners caught.

use quorate::{Error, Rejection, Scheme, Share, Variant};

use crate::rig::*;

/// Every member's share, wrong for the first `broken` seats.
fn with_broken(case: &Case, input: &[Item], broken: usize) -> Vec<Share> {
    let mut shares = case.shares(input);
    shares[..broken].iter_mut().for_each(|share| *share = case.wrong(share));
    shares
}

#[test]
fn broken_enclaves_are_convicted_and_the_result_is_right() {
    for case in cases(Case::has_forensics) {
        let input = case.input(1);
        let (request, truth) = (case.start(&Source::Committee, &[], &input).unwrap(), case.truth(&input));
        for broken in [1, 2] {
            let shares = with_broken(&case, &input, broken);
            for state in [request.collector().feed(&shares), request.collector().pour(&shares)] {
                let done = state.done();
                assert_eq!((done.blamed(case.committee()), &done.outputs), (case.ids(0..broken), &truth));
                assert_eq!((done.bad_shares.len(), done.proof.len()), (broken, 0));
            }
        }
    }
}

#[test]
fn a_signed_share_is_authentic_even_if_it_is_wrong() {
    for case in cases(|case| case.is(Variant::Split)) {
        let input = case.input(1);
        let (request, wrong) = (case.request(4, &input), case.wrong(&case.share(0, &input)));
        assert_eq!(request.authenticate(&wrong).unwrap().member(), case.id(0));
        if case.can_verify() {
            assert_eq!(rejection(request.verify(&wrong)), Rejection::Wrong);
            assert_eq!(request.accuse(&wrong).unwrap().verify(case.committee()), Ok(case.id(0)));
        } else {
            assert!(matches!(request.verify(&wrong), Err(Error::Unsupported { .. })));
            assert!(request.accuse(&wrong).is_none());
        }
    }
}

#[test]
fn errors_that_cancel_in_one_subset_neither_clear_their_authors_nor_blame_the_others() {
    for case in cases(|case| case.is_shared() && !case.is_unproved_coin()) {
        let input = case.input(1);
        let (honest, truth) = (case.shares(&input), case.truth(&input));
        // The first quorum, which is never questioned, and then the first subset that a search tries.
        for third in [2, 3] {
            let (mut shares, subset) = (honest.clone(), case.ids([0, 1, third]));
            shares[0] = case.vouch(&case.steer(&honest[0], case.middle(), 5, &subset));
            shares[1] = case.vouch(&case.steer(&honest[1], case.middle(), -5, &subset));
            let done = case.request(4, &input).collector().pour(&shares).done();
            assert_eq!(done.outputs, truth);
            // A split coin's shares are always checked.
            let checked = third == 3 || case.spec.scheme == Scheme::SplitCoin;
            let caught = if checked && case.has_forensics() { case.ids(0..2) } else { vec![] };
            assert_eq!(done.blamed(case.committee()), caught);
            assert!(done.bad_shares.iter().all(|bad| bad.member < case.id(2)));
        }
    }
}

#[test]
fn enclaves_that_spoil_different_items_of_a_batch_are_all_convicted() {
    for case in cases(|case| case.has_forensics() && case.batch) {
        let input = case.input(1);
        let mut shares = case.shares(&input);
        for (seat, slot) in [(0, 2), (1, 1)] {
            shares[seat] = case.vouch(&case.shift(&shares[seat], slot, 1));
        }
        let request = case.request(4, &input);
        for state in [request.collector().feed(&shares), request.collector().pour(&shares)] {
            let done = state.done();
            assert_eq!((done.blamed(case.committee()), done.outputs), (case.ids(0..2), case.truth(&input)));
        }
    }
}

#[test]
fn a_relay_that_swaps_a_proof_gets_the_share_rejected_and_no_one_blamed() {
    for case in cases(|case| case.spec.rules().proof_len() != 0) {
        let input = case.input(1);
        let (request, shares) = (case.request(4, &input), case.shares(&input));
        let proof = 32 * input.len()..32 * input.len() + 96;
        let swapped =
            edit(&shares[1], |body| body[proof.clone()].copy_from_slice(&shares[2].body()[proof.clone()]));
        assert_eq!(rejection(request.verify(&swapped)), case.forgery());
        assert!(request.accuse(&swapped).is_none());

        // Its points are right, so it is looked at only once something else has failed.
        let wrong = case.wrong(&shares[0]);
        let done = request.collector().feed([&wrong, &swapped].into_iter().chain(&shares[2..])).done();
        assert_eq!(done.reasons(), [(case.id(0), Rejection::Wrong), (case.id(1), case.forgery())]);
        assert!(!done.blamed(case.committee()).contains(&case.id(1)));
    }
}

#[test]
fn an_enclave_that_signs_two_shares_is_convicted_in_either_order() {
    for case in cases(Case::is_direct) {
        let input = case.input(1);
        let shares = case.shares(&input);
        let wrong = case.wrong(&shares[0]);
        let late_forgery = case.forge(&wrong);
        for pair in [[&wrong, &shares[0]], [&shares[0], &wrong]] {
            let mut collector = case.request(4, &input).collector();
            assert!(collector.feed(pair).is_waiting() && collector.bad_shares()[0].evidence.is_some());
            let done =
                case.collect(&input, pair.into_iter().chain([&late_forgery]).chain(&shares[1..])).done();
            assert_eq!((done.blamed(case.committee()), done.outputs), (vec![case.id(0)], case.truth(&input)));
        }
    }
}

#[test]
fn a_second_signed_share_is_only_a_conflict_without_direct_forensics() {
    for case in cases(|case| case.is(Variant::Split) && !case.is_direct()) {
        let input = case.input(1);
        let shares = case.shares(&input);
        let done = case.collect(&input, [&shares[0], &case.wrong(&shares[0]), &shares[1], &shares[2]]).done();
        assert_eq!(done.reasons(), [(case.id(0), Rejection::Conflict)]);
        assert_eq!((done.blamed(case.committee()), done.outputs), (vec![], case.truth(&input)));
    }
}

#[test]
fn a_wrong_share_from_a_members_own_enclave_is_found_wherever_anything_is_checked() {
    for case in cases(|case| case.is_tdh2() || case.is_bls() || case.has_forensics()) {
        let (input, broken) = (case.input(1), case.dealer.broken_member(case.id(0)).unwrap());
        let request = case.start(&Source::Member(&broken), &[], &input).unwrap();
        let own = request.share().unwrap();
        let done = request.collector().feed([&own].into_iter().chain(&case.shares(&input)[1..])).done();
        assert_eq!(
            (done.reasons(), done.outputs),
            (vec![(case.id(0), Rejection::Wrong)], case.truth(&input))
        );
    }
}

#[test]
fn an_excluded_member_cannot_cause_the_slow_path_again() {
    for case in every_case() {
        let input = case.input(1);
        let shares = with_broken(&case, &input, 1);
        let request = case.start(&Source::Member(&case.members[4]), &[case.id(0)], &input).unwrap();
        let mut collector = request.collector();
        assert_eq!(rejection(collector.insert(&shares[0])), Rejection::Excluded);
        assert_eq!(rejection(request.authenticate(&shares[0])), Rejection::Excluded);
        let done = collector.feed(&shares[1..4]).done();
        assert_eq!((done.outputs, done.bad_shares.len()), (case.truth(&input), 0));
        if case.can_verify() {
            let verified = case.request(4, &input).verified(&case.shares(&input));
            assert_eq!(rejection(request.combine(&verified)), Rejection::Excluded);
        }
    }
}

#[test]
fn a_search_stops_at_its_budget_resumes_and_tries_no_subset_twice() {
    for case in cases(Case::is_combinatorial) {
        let input = case.input(1);
        let (request, shares) = (case.request(4, &input), with_broken(&case, &input, 2));
        // Of the ten subsets the first has already failed, and only the last works.
        let mut collector = request.collector();
        collector.set_budget(8);
        assert!(collector.feed(&shares[..4]).is_waiting());
        assert!(collector.feed(&shares[4..]).is_undecided() && collector.poll().unwrap().is_undecided());
        assert!(collector.bad_shares().is_empty(), "an unfinished search convicts no one");
        collector.set_budget(1);
        let done = collector.poll().unwrap().done();
        assert_eq!((done.blamed(case.committee()), done.outputs), (case.ids(0..2), case.truth(&input)));

        let mut collector = request.collector();
        collector.set_budget(0);
        assert!(collector.feed(&shares[..4]).is_undecided());
    }
}

#[test]
fn direct_forensics_ends_whatever_the_budget() {
    for case in cases(Case::is_direct) {
        let input = case.input(1);
        let shares = with_broken(&case, &input, 2);
        for budget in [0, 1, u64::MAX] {
            let mut collector = case.request(4, &input).collector();
            collector.set_budget(budget);
            assert_eq!(collector.pour(&shares).done().blamed(case.committee()), case.ids(0..2));
        }
    }
}

#[test]
fn a_search_is_undecided_only_when_no_member_can_bring_another_share() {
    for case in cases(Case::is_combinatorial) {
        let input = case.input(1);
        let shares = with_broken(&case, &input, 2);
        let undecodable = case.vouch(&edit(&shares[0], |body| body.insert(0, 0)));
        let mut collector = case.request(4, &input).collector();
        assert!(collector.feed(shares[..4].iter().chain([&undecodable])).is_waiting());
        assert_eq!(collector.feed(&shares[4..]).done().blamed(case.committee()), case.ids(0..2));

        let mut collector = case.start(&Source::Committee, &[case.id(4)], &input).unwrap().collector();
        assert!(collector.feed(&shares[..3]).is_waiting() && collector.feed(&shares[3..4]).is_undecided());
        let mut collector = case.start(&Source::Committee, &[case.id(4)], &input).unwrap().collector();
        assert!(collector.feed([&undecodable].into_iter().chain(&shares[1..4])).is_undecided());
    }
}

#[test]
fn one_broken_enclave_changes_a_split_coin_without_proofs_unnoticed() {
    for case in cases(Case::is_unproved_coin) {
        let input = case.input(1);
        let done = case.collect(&input, &with_broken(&case, &input, 1)).done();
        assert!(done.outputs != case.truth(&input) && done.bad_shares.is_empty(), "the docs warn of this");
    }
}

#[test]
fn sixty_four_broken_enclaves_among_129_are_all_convicted() {
    for case in cases(Case::is_direct) {
        let case = case.resized(129, 1..=129, 64, 65);
        let input = case.input(1);
        let (shares, truth) = (with_broken(&case, &input, 64), case.truth(&input));
        // They send first; or each comes alone, as the last share that a quorum needs.
        let first: Vec<&Share> = shares.iter().collect();
        let trickle: Vec<&Share> = shares[65..].iter().chain(&shares[..65]).collect();
        for order in [first, trickle] {
            let done = case.collect(&input, order).done();
            assert_eq!((done.blamed(case.committee()), &done.outputs), (case.ids(0..64), &truth));
        }
    }
}

#[test]
fn the_search_alone_gives_up_on_many_broken_enclaves_but_is_never_wrong() {
    for case in cases(|case| case.is_combinatorial() && !case.batch) {
        let case = case.resized(129, 1..=129, 64, 65);
        let input = case.input(1);
        let mut collector = case.request(128, &input).collector();
        collector.set_budget(70);
        assert!(collector.feed(&with_broken(&case, &input, 64)).is_undecided());
        assert!(collector.bad_shares().is_empty());
    }
}
