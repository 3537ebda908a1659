//! What a hostile client can send, alone or with a broken enclave's help.

use quorate::{Ciphertext, Decrypt, Error, Flaw, Share, Variant};
use quorate_common::internal::math::group::{Group, Ristretto};

use crate::rig::*;

fn flaw(item: &Item) -> Flaw {
    item.truth.clone().unwrap().unwrap_err()
}

#[test]
fn a_ciphertext_that_fails_the_public_check_gets_no_share_and_needs_none() {
    for case in cases(|case| case.decrypts() && !case.batch) {
        assert_eq!(case.encryption_key().check(case.item(1).ciphertext()), Ok(()));
        for item in publicly_malformed(&case) {
            let (flaw, input) = (flaw(&item), [item]);
            assert_eq!(case.encryption_key().check(input[0].ciphertext()), Err(flaw));
            assert_eq!(case.released(&input), None);
            assert_eq!(case.request(0, &input).share(), Err(Error::Malformed(flaw)));
            let done = case.collect(&input, []).done();
            assert_eq!(
                (done.outputs, done.openings, done.bad_shares.len()),
                (vec![Err(flaw)], vec![None], 0)
            );
        }
    }
}

#[test]
fn a_malformed_item_gets_no_point_and_the_rest_of_its_batch_decrypts() {
    for case in cases(|case| case.decrypts() && case.batch) {
        let mut input = publicly_malformed(&case);
        // Most of the malformed items copy the `u` of one of these.
        input.insert(2, case.item(1));
        input.push(case.item(2));
        assert_eq!(case.released(&input).unwrap().len(), case.spec.rules().body_len(2));
        let (shares, truth) = (case.shares(&input), case.truth(&input));

        // One request runs the public check itself, and one learns its outcome from its enclave.
        let informed = case.request(0, &input);
        informed.share().unwrap();
        for request in [case.request(0, &input), informed] {
            let done = request.collector().feed(&shares).done();
            assert_eq!((&done.outputs, done.bad_shares.len()), (&truth, 0));
            if case.can_verify() {
                assert_eq!(request.combine(&request.verified(&shares)).unwrap(), truth);
            }
        }
        if case.has_forensics() {
            let wrong = case.vouch(&case.shift(&shares[0], 1, 1));
            let done = case.collect(&input, [&wrong].into_iter().chain(&shares[1..])).done();
            assert_eq!((done.blamed(case.committee()), done.outputs), (vec![case.id(0)], truth));
        }
    }
}

#[test]
fn a_batch_with_no_sound_item_is_settled_without_shares_and_convicts_no_one() {
    for case in cases(|case| case.decrypts() && case.batch) {
        for input in [publicly_malformed(&case), vec![]] {
            assert_eq!(case.collect(&input, []).done().outputs, case.truth(&input));
            let (request, shares) = (case.request(0, &input), case.shares(&input));
            assert!(
                shares.iter().all(|share| share.body().len() == case.spec.rules().tag_len()
                    && request.accuse(share).is_none())
            );
            if case.can_verify() {
                assert_eq!(request.combine(&request.verified(&shares)).unwrap(), case.truth(&input));
            }
        }
    }
}

#[test]
fn a_common_key_releases_nothing_for_a_swapped_label_or_body() {
    for case in cases(|case| case.decrypts() && case.is(Variant::Common)) {
        let (sound, other) = (case.item(1), case.item(2));
        let relabelled = sound.clone().spoiled(Flaw::Body, |data| data[POINTS - 1] = b'8');
        let swapped = [
            Item { label: b"chain 8".into(), ..relabelled },
            sound
                .clone()
                .spoiled(Flaw::Body, |data| data[POINTS + 32..].copy_from_slice(&other.data[POINTS + 32..])),
            sound.clone().spoiled(Flaw::Body, |data| data[POINTS + 31] ^= 0x80),
        ];
        let unexpected = Item { label: b"chain 8".into(), ..sound.spoiled(Flaw::Label, |_| ()) };
        for item in swapped.into_iter().chain(case.batch.then_some(unexpected)) {
            let input = case.around(item);
            let shares = case.shares(&input);
            let acted = case.act(&input, &shares.iter().map(approval).collect::<Vec<_>>());
            assert_eq!(acted.results.unwrap()[case.middle()], (false, vec![]));
            let done = case.collect(&input, &shares).done();
            assert_eq!((done.outputs, done.bad_shares.len()), (case.truth(&input), 0));
        }
    }
}

#[test]
fn shares_that_a_sender_computes_for_its_unproved_ciphertext_open_nothing() {
    for case in cases(Case::is_tdh2) {
        let sender = case.sender(1);
        let input = case.around(sender.bad_proof());
        let request = case.request(4, &input);
        // The sender knows r, so r·vk is each member's true point: that of the sound ciphertext.
        let bodies = case.shares(&case.around(sender.sound()));
        let key = case.committee().body().keys[usize::from(case.index())].verification_key(0).unwrap();
        assert_eq!(
            bodies[0].body()[32 * case.middle()..][..32],
            (Ristretto::from_bytes(key).unwrap() * sender.r).to_bytes()
        );

        let mut collector = request.collector();
        for share in &bodies {
            let share = request.share_from_body(share.member(), share.body()).unwrap();
            rejection(request.authenticate(&share));
            collector.insert(&share).unwrap();
        }
        let done = collector.feed(&if case.batch { case.shares(&input) } else { vec![] }).done();
        assert_eq!((done.blamed(case.committee()), done.outputs), (vec![], case.truth(&input)));
        let opened =
            case.encryption_key().decrypt_with(sender.bad_proof().ciphertext(), &sender.seed).unwrap();
        assert_eq!(opened.plaintext(), Err(Flaw::Proof));
    }
}

#[test]
fn every_member_finds_a_wrong_seed_or_body_malformed_from_one_quorum_and_blames_no_one() {
    for case in cases(Case::is_tdh2) {
        let sender = case.sender(1);
        for item in
            [sender.wrong_body(), sender.wrong_mask(), sender.foreign_exponent(), sender.foreign_base()]
        {
            assert_eq!(case.encryption_key().check(item.ciphertext()), Ok(()));
            let (flaw, input) = (flaw(&item), case.around(item));
            let (mut shares, truth) = (case.shares(&input), case.truth(&input));
            if flaw == Flaw::Seed && case.is_combinatorial() {
                let mut collector = case.request(0, &input).collector();
                assert!(
                    collector.feed(&shares[..4]).is_waiting() && collector.feed(&shares[4..]).is_undecided()
                );
                assert!(collector.bad_shares().is_empty());
                continue;
            }
            for seat in 0..5 {
                shares.rotate_left(1);
                let done = case.request(seat, &input).collector().feed(&shares[..3]).done();
                assert_eq!((&done.outputs, done.bad_shares.len()), (&truth, 0));
                assert_eq!(done.openings[case.middle()], (flaw == Flaw::Body).then_some(sender.seed));
                assert_eq!(done.proof.len(), if flaw == Flaw::Seed { 3 } else { 0 });
            }
        }
    }
}

#[test]
fn a_sender_and_a_broken_enclave_cannot_open_a_ciphertext_for_some_members_only() {
    for case in cases(Case::is_tdh2) {
        let sender = case.sender(1);
        let input = case.around(sender.wrong_mask());
        let mut shares = case.shares(&input);
        shares[0] = case.vouch(&case.steer(&shares[0], case.middle(), 1, &case.ids(0..3)));
        assert_eq!(case.request(4, &input).try_combine(&shares.iter().collect::<Vec<_>>()), Ok(None));
        let state = case.collect(&input, &shares);
        if case.is_combinatorial() {
            assert!(state.is_undecided());
            continue;
        }
        let done = state.done();
        assert_eq!((done.reasons().len(), &done.outputs), (1, &case.truth(&input)));

        // The proof holds only verified shares, so it convinces a party that has no enclave.
        let outsider = case.start(&Source::Committee, &[], &input).unwrap();
        assert_eq!(done.proof.iter().map(Share::member).collect::<Vec<_>>(), case.ids(1..4));
        assert_eq!(outsider.collector().feed(&done.proof).done().outputs, done.outputs);
    }
}

#[test]
fn a_false_point_that_fits_the_seed_does_not_stand_in_for_the_true_one() {
    for case in cases(|case| case.is_tdh2() && !case.is_combinatorial()) {
        let case = case.resized(4, [1], 0, 1);
        let sender = case.sender(1);
        let input = case.around(sender.foreign_base());
        let honest = case.share(0, &input);
        let fake =
            edit(&honest, |body| body[32 * case.middle()..][..32].copy_from_slice(&sender.shared.to_bytes()));
        assert_eq!(case.collect(&input, [&fake, &honest]).done().outputs, case.truth(&input));
    }
}

#[test]
fn an_opening_gives_the_members_outcome_or_is_refused() {
    for case in cases(|case| case.is_tdh2() && !case.batch) {
        let (key, sender) = (case.encryption_key(), case.sender(1));
        for item in [sender.sound(), sender.wrong_body()] {
            let opened = key.decrypt_with(item.ciphertext(), &sender.seed).unwrap();
            assert_eq!(Some(opened.plaintext().map(Vec::from)), item.truth);
            assert!(key.decrypt_with(item.ciphertext(), &case.sender(2).seed).is_err());
        }
        for item in [sender.wrong_mask(), sender.foreign_exponent(), sender.foreign_base()] {
            assert!(matches!(
                key.decrypt_with(item.ciphertext(), &sender.seed),
                Err(Error::VerificationFailed { what: "opening", .. })
            ));
        }
    }
}

#[test]
fn decryptions_with_different_flaws_are_not_equal() {
    let case = cases(|case| case.decrypts() && !case.batch).next().unwrap();
    let key = case.members[0].key::<Decrypt>(&case.spec.name).unwrap();
    let decrypt = |bytes: &[u8]| {
        let progress = key.request(Ciphertext::new(b"ours", bytes)).unwrap().collector().poll().unwrap();
        let quorate::Progress::Done(done) = progress else { panic!("a malformed ciphertext needs no share") };
        done.output
    };
    let (cut, foreign) = (decrypt(&[]), decrypt(&key.public().encrypt(b"theirs", b"pay 10").unwrap()));
    assert_eq!((cut.plaintext(), foreign.plaintext()), (Err(Flaw::Encoding), Err(Flaw::Label)));
    assert_ne!(cut, foreign);
    assert_eq!(cut, decrypt(&[]));
}
