//! Who counts towards a quorum, and what a share counts for.

use quorate::{Backend, Error, Member, MemberId, Purpose, Rejection, Scheme, Share, Sign, Variant};
use quorate_common::internal::committee::share::Header;

use crate::rig::*;

#[test]
fn a_repeated_share_counts_once() {
    for case in every_case() {
        let input = case.input(1);
        let (shares, request) = (case.shares(&input), case.request(4, &input));
        for (seats, have) in [([0, 0, 0], 1), ([0, 1, 0], 2)] {
            let repeats = seats.map(|seat| shares[seat].clone());
            let mut collector = request.collector();
            assert!(collector.feed(&repeats).is_waiting());
            assert!(collector.bad_shares().is_empty(), "networks repeat messages, so this share is not bad");
            if case.can_verify() {
                assert_eq!(
                    request.combine(&request.verified(&repeats)),
                    Err(Error::TooFewShares { have, need: 3 })
                );
            }
        }
    }
}

#[test]
fn a_share_copied_into_other_names_counts_once() {
    for case in every_case() {
        let input = case.input(1);
        let share = case.share(0, &input);
        let mut collector = case.request(4, &input).collector();
        assert!(collector.feed(&[0, 1, 2].map(|seat| rename(&share, case.id(seat)))).is_waiting());
        let bad: Vec<_> = collector
            .bad_shares()
            .iter()
            .map(|bad| (bad.member, bad.reason, bad.evidence.is_some()))
            .collect();
        assert_eq!(bad, [1, 2].map(|seat| (case.id(seat), case.forgery(), false)));
    }
}

#[test]
fn bare_bodies_need_a_quorum_of_distinct_members_too() {
    for case in cases(|case| case.is_bls() && case.spec.scheme.purpose() == Purpose::Sign && !case.batch) {
        let (input, key) = (case.input(1), case.committee().key::<Sign>(&case.spec.name).unwrap());
        let shares = case.shares(&input);
        let join = |last: &Share| {
            key.combine_unchecked([&shares[0], &shares[1], last].map(|share| (share.member(), share.body())))
        };
        assert_eq!(Ok(join(&shares[2]).unwrap().as_bytes().to_vec()), case.truth(&input)[0]);
        assert_eq!(join(&shares[0]), Err(Error::TooFewShares { have: 2, need: 3 }));
        assert_eq!(rejection(join(&rename(&shares[2], MemberId::new(6).unwrap()))), Rejection::UnknownMember);
        assert_eq!(rejection(join(&edit(&shares[2], |body| body.push(0)))), Rejection::Encoding);
        assert!(matches!(join(&case.add_torsion(&shares[2], 0)), Err(Error::VerificationFailed { .. })));
    }
}

#[test]
fn a_share_for_something_else_is_refused_by_name_and_fails_under_a_new_header() {
    let (epoch, committee) = (next_epoch(&DEALER), twin(&DEALER, |body| body.name.push('2')));
    for case in every_case() {
        let input = case.input(1);
        let request = case.request(4, &input);
        for (shares, reason) in strays(&case, &input, &epoch, &committee) {
            assert_eq!(rejection(request.collector().insert(&shares[0])), reason);
            assert_eq!(rejection(request.authenticate(&shares[0])), reason);
            assert!(request.accuse(&shares[0]).is_none());

            // A standard BLS share is a bare point, which is right wherever key share and message are.
            let moved = request.share_from_body(case.id(0), shares[0].body()).unwrap();
            if !(case.is(Variant::Standard) && case.is_bls() && moved == case.share(0, &input)) {
                let why = rejection(request.authenticate(&moved));
                assert!(why == case.forgery() || why == Rejection::Encoding, "{reason:?} gave {why:?}");
            }
            assert!(request.accuse(&moved).is_none());
        }
        let share = case.share(0, &input);
        let header = Header { scheme: Scheme::CommonSignatureSlhDsa128fSecp256k1, ..*share.header() };
        assert_eq!(rejection(request.authenticate(&assemble(&header, share.body()))), Rejection::OtherScheme);
    }
}

#[test]
fn shares_of_one_input_never_combine_with_another() {
    for case in every_case() {
        let (ours, theirs) = (case.input(1), case.input(2));
        let (request, shares) = (case.request(4, &ours), case.shares(&theirs));
        let moved: Vec<Share> = shares
            .iter()
            .map(|share| request.share_from_body(share.member(), share.body()).unwrap())
            .collect();
        let mut collector = request.collector();
        assert!(collector.feed(&moved).is_waiting());
        let done = collector.feed(&case.shares(&ours)).done();
        assert_eq!((done.blamed(case.committee()), done.outputs), (vec![], case.truth(&ours)));
        if case.can_verify() {
            let verified = case.request(4, &theirs).verified(&shares);
            assert_eq!(rejection(request.combine(&verified)), Rejection::OtherInput);
        }
    }
}

#[test]
fn a_share_from_outside_the_committee_is_refused() {
    for case in every_case() {
        let input = case.input(1);
        let (request, share) = (case.request(4, &input), case.share(0, &input));
        for outsider in [1, 6, 65_534] {
            let stray = rename(&share, MemberId::new(outsider).unwrap());
            assert_eq!(rejection(request.collector().insert(&stray)), Rejection::UnknownMember);
            assert_eq!(rejection(request.authenticate(&stray)), Rejection::UnknownMember);
        }
        let mut bytes = share.to_bytes();
        bytes[47..49].fill(0);
        assert!(matches!(Share::from_bytes(&bytes), Err(Error::Invalid { what: "member id", .. })));
    }
}

#[test]
fn every_quorum_gives_the_same_result_in_any_order() {
    for case in cases(|case| !case.batch || case.is_shared()) {
        for quorum in [2, 3] {
            let case = case.resized(5, [1, 9, 10, 40_000], 1, quorum);
            let input = case.input(1);
            let (shares, truth, request) = (case.shares(&input), case.truth(&input), case.request(0, &input));
            for seats in (0..16u32).filter(|seats| seats.count_ones() == u32::from(quorum)) {
                let mut subset: Vec<&Share> =
                    (0..4).filter(|i| seats >> i & 1 == 1).map(|i| &shares[i]).collect();
                // Each turn swaps another pair, which passes through every order.
                for turn in 0..if quorum == 2 { 2 } else { 6 } {
                    let done = request.collector().feed(subset.iter().copied()).done();
                    assert_eq!((&done.outputs, done.bad_shares.len()), (&truth, 0));
                    let place = turn % (subset.len() - 1);
                    subset.swap(place, place + 1);
                }
            }
        }
    }
}

#[test]
fn a_forgery_in_a_members_name_neither_shuts_out_nor_blames_that_member() {
    for case in every_case() {
        let input = case.input(1);
        let (shares, truth) = (case.shares(&input), case.truth(&input));
        let [a, real, b] = [&shares[0], &shares[1], &shares[2]];
        for fake in [&case.forge(real), &edit(real, |body| body.insert(0, 0))] {
            for order in [[fake, real, a, b], [fake, a, b, real], [real, fake, a, b], [a, fake, real, b]] {
                let done = case.collect(&input, order).done();
                assert_eq!((done.blamed(case.committee()), &done.outputs), (vec![], &truth));
                assert_eq!(done.bad_shares.iter().map(|bad| bad.member).collect::<Vec<_>>(), [real.member()]);
            }
        }
    }
}

#[test]
fn a_forgery_in_the_collectors_own_name_is_checked_like_any_other() {
    for case in every_case() {
        let input = case.input(1);
        let (request, shares) = (case.request(0, &input), case.shares(&input));
        let fake = case.forge(&request.share().unwrap());
        let done = request.collector().feed([&fake, &shares[1], &shares[2], &shares[0]]).done();
        assert_eq!(done.reasons(), [(case.id(0), case.forgery())]);
        assert_eq!(done.outputs, case.truth(&input));
    }
}

#[test]
fn combining_unverified_shares_gives_the_right_result_or_none() {
    for case in every_case() {
        let input = case.input(1);
        let (request, shares) = (case.request(4, &input), case.shares(&input));
        let [a, b, c] = [&shares[0], &shares[1], &shares[2]];
        if matches!(case.spec.scheme, Scheme::StandardCoin | Scheme::SplitCoin) {
            assert!(matches!(request.try_combine(&[a, b, c]), Err(Error::Unsupported { .. })));
            continue;
        }
        assert_eq!(request.try_combine(&[a, a, b, c]), Ok(Some(case.truth(&input))));
        assert_eq!(request.try_combine(&[a, b, &case.wrong(c)]), Ok(None));
        for third in [a, &case.share(2, &case.input(2))] {
            assert_eq!(request.try_combine(&[a, b, third]), Err(Error::TooFewShares { have: 2, need: 3 }));
        }
    }
}

#[test]
fn a_result_is_handed_out_once() {
    for case in every_case() {
        let input = case.input(1);
        let (shares, mut collector) = (case.shares(&input), case.request(0, &input).collector());
        collector.feed(&shares[..3]).done();
        assert!(matches!(collector.pour(&shares), State::Closed));
    }
}

#[test]
fn one_toss_number_gives_unrelated_coins_under_other_labels_keys_and_committees() {
    let mut coins: Vec<Vec<u8>> = Vec::new();
    for case in cases(|case| case.spec.scheme.purpose() == Purpose::Coin && case.batch) {
        // Bytes that move between label and number must not give the same toss.
        let tosses = [(&b""[..], 1u64), (b"\0", 1), (b"\x01", 0), (b"a", 1), (b"b", 1), (b"a", 2)].map(
            |(label, number)| Item { label: label.into(), data: number.to_be_bytes().into(), truth: None },
        );
        for case in [case.resized(2 + coins.len() as u64, [2, 3, 7], 1, 2), case] {
            let values = case.truth(&tosses);
            assert_eq!(Case { batch: false, ..case }.truth(&tosses[3..4]), values[3..4]);
            coins.extend(values.into_iter().map(Result::unwrap));
        }
    }
    for (i, a) in coins.iter().enumerate() {
        for b in &coins[..i] {
            let distance: u32 = a.iter().zip(b).map(|(a, b)| (a ^ b).count_ones()).sum();
            assert!((80..=176).contains(&distance), "{distance} of 256 bits differ");
        }
    }
}

#[test]
fn a_share_is_the_same_bytes_twice_and_after_a_restart() {
    let id = DEALER.committee().members().next().unwrap();
    let restarted =
        Member::from_sealed(DEALER.committee().clone(), &DEALER.sealed(id).unwrap(), &Backend::software())
            .unwrap();
    for case in every_case() {
        let input = case.input(1);
        let first = case.share(0, &input);
        assert_eq!(case.released(&input).unwrap(), first.body());
        let again = case.start(&Source::Member(&restarted), &[], &input).unwrap().share().unwrap();
        assert_eq!(again.to_bytes(), first.to_bytes());
    }
}

#[test]
fn no_two_proofs_share_a_nonce() {
    let epoch = next_epoch(&DEALER);
    let mut commitments = std::collections::BTreeSet::new();
    for case in cases(|case| case.spec.rules().proof_len() != 0) {
        // The twin proves the same points with the same secret, under another challenge.
        for (case, number) in [(&case, 1), (&case, 2), (&case.under(&epoch), 1)] {
            let input = case.input(number);
            for share in case.shares(&input) {
                assert!(commitments.insert(share.body()[32 * input.len()..][..32].to_vec()));
            }
        }
    }
}
