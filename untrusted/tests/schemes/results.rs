//! What a collector gives when all are honest.

use quorate::{Decrypt, Error, Flaw, Forensics, Member, Operation, PublicKey, Sign, Variant};

use crate::fixture::{FIXTURE, Sample, collect, each_key, for_every_key, quorum, shares};

for_every_key! {
    fn members_with_different_quorums_reach_the_same_right_result<O>(keys) {
        let (q, owned) = (quorum(&keys[0]), O::make(&keys[0], 1));
        let shares = shares(keys, &owned);
        let first = collect(&keys[0].request(O::input(&owned)).unwrap(), &shares[..q]);
        let last = collect(&keys[3].request(O::input(&owned)).unwrap(), &shares[4 - q..]);
        O::check(&keys[0], 1, &first);
        assert_eq!(first, last);
    }

    fn a_batch_gives_each_input_the_result_that_it_gets_alone<O>(keys) {
        let (q, owned) = (quorum(&keys[0]), [0, 2].map(|number| O::make(&keys[0], number)));
        let requests: Vec<_> = keys.iter().map(|key| key.batch(owned.iter().map(O::input)).unwrap()).collect();
        let batch: Vec<_> = requests[..q].iter().map(|request| request.share().unwrap()).collect();
        let outputs = collect(&requests[0], &batch);
        O::check(&keys[0], 0, &outputs[0]);
        assert_ne!(outputs[0], outputs[1]);
        assert_eq!(outputs[1], collect(&keys[1].request(O::input(&owned[1])).unwrap(), &shares(&keys[..q], &owned[1])));
    }

    fn an_empty_batch_is_done_at_once<O>(keys) {
        let request = keys[0].batch([]).unwrap();
        let quorate::Progress::Done(done) = request.collector().add(request.share().unwrap()).unwrap() else { panic!() };
        assert!(done.output.is_empty());
    }

    fn only_common_keys_need_an_enclave_to_combine<O>(keys) {
        let (q, owned) = (quorum(&keys[0]), O::make(&keys[0], 3));
        let shares = shares(&keys[..q], &owned);
        let outsider = keys[0].committee().key::<O>(&keys[0].spec().name).unwrap();
        let request = outsider.request(O::input(&owned)).unwrap();
        assert_eq!(request.share(), Err(Error::NoEnclave));
        if outsider.spec().scheme.variant() == Variant::Common {
            let mut collector = request.collector();
            shares.into_iter().for_each(|share| collector.insert(share).unwrap());
            assert_eq!(collector.poll().err(), Some(Error::NoEnclave));
        } else {
            O::check(&outsider, 3, &collect(&request, &shares));
        }
    }

    fn a_public_key_survives_both_its_encodings<O>(keys) {
        let public = keys[0].public();
        assert_eq!(PublicKey::<O>::from_bytes(&public.to_bytes()).as_ref(), Ok(public));
        assert_eq!(PublicKey::<O>::from_raw(public.scheme(), public.raw()).as_ref(), Ok(public));
        assert_eq!(PublicKey::<Sign>::from_bytes(&public.to_bytes()).is_ok(), O::PURPOSE == Sign::PURPOSE);
    }

    fn threads_that_share_a_member_get_the_same_share<O>(keys) {
        let owned = O::make(&keys[0], 4);
        let make = || shares(&keys[..1], &owned);
        std::thread::scope(|scope| {
            let threads = [(); 3].map(|()| scope.spawn(make));
            threads.into_iter().for_each(|thread| assert_eq!(thread.join().unwrap(), make()));
        });
    }
}

#[test]
fn a_reopened_member_makes_the_same_shares() {
    fn test<O: Sample>(again: &Member) {
        each_key::<O>(|keys| {
            let owned = O::make(&keys[0], 5);
            assert_eq!(
                shares(&[again.key::<O>(&keys[0].spec().name).unwrap()], &owned),
                shares(&keys[..1], &owned)
            );
        });
    }
    let committee =
        quorate::Committee::from_json(FIXTURE.members[0].committee().to_json().as_bytes()).unwrap();
    let again = Member::from_sealed(committee, &FIXTURE.sealed[0], &FIXTURE.backend).unwrap();
    test::<Sign>(&again);
    test::<Decrypt>(&again);
    test::<quorate::Coin>(&again);
}

#[test]
fn an_opening_decrypts_its_own_ciphertext_without_shares() {
    each_key::<Decrypt>(|keys| {
        let (public, [ciphertext, other]) =
            (keys[0].public(), [6, 6].map(|number| Decrypt::make(&keys[0], number)));
        assert_eq!(public.check(Decrypt::input(&ciphertext)), Ok(()));
        let request = keys[0].request(Decrypt::input(&ciphertext)).unwrap();
        let decryption = collect(&request, &shares(&keys[..quorum(&keys[0])], &ciphertext));
        assert_eq!(decryption.opening().is_none(), public.scheme().variant() == Variant::Common);
        if let Some(opening) = decryption.opening() {
            assert_eq!(public.decrypt_with(Decrypt::input(&ciphertext), opening).as_ref(), Ok(&decryption));
            assert!(matches!(
                public.decrypt_with(Decrypt::input(&other), opening),
                Err(Error::VerificationFailed { .. })
            ));
        }
    });
}

#[test]
fn a_long_batch_has_one_point_for_each_sound_ciphertext() {
    each_key::<Decrypt>(|keys| {
        let mut block: Vec<_> = (0..300).map(|number| Decrypt::make(&keys[0], (number % 7) as u8)).collect();
        block[280].pop();
        let requests: Vec<_> =
            keys.iter().map(|key| key.batch(block.iter().map(Decrypt::input)).unwrap()).collect();
        let shares: Vec<_> =
            requests[..quorum(&keys[0])].iter().map(|request| request.share().unwrap()).collect();
        let points = if keys[0].spec().scheme.variant() == Variant::Common { 0 } else { 298 };
        assert_eq!(shares[0].body().len(), keys[0].body_len() + 32 * points);
        if keys[0].spec().forensics != Forensics::Combinatorial {
            assert!(requests[3].verify_all(&shares).unwrap().iter().all(Result::is_ok));
        }
        for (number, outcome) in collect(&requests[3], &shares).iter().enumerate() {
            match number {
                280 => assert_eq!(outcome.plaintext(), Err(Flaw::Encoding)),
                _ => Decrypt::check(&keys[0], (number % 7) as u8, outcome),
            }
        }
    });
}

#[test]
fn a_key_of_another_name_or_purpose_is_refused_with_the_remedy() {
    let member = &FIXTURE.members[0];
    assert!(member.key::<Sign>("votes").unwrap_err().to_string().contains("it has: common-coin,"));
    assert!(member.key::<Sign>("split-coin").unwrap_err().to_string().contains("choose a signature key"));
}

#[test]
fn what_an_engine_holds_can_cross_threads() {
    fn sendable<T: Send + Sync + 'static>(value: T) -> T {
        value
    }
    let member = sendable(FIXTURE.members[0].clone());
    let request =
        sendable(sendable(member.key::<Sign>("split-signature").unwrap()).request(b"block").unwrap());
    let (mut collector, share) = (sendable(request.collector()), sendable(request.share().unwrap()));
    let progress = std::thread::spawn(move || collector.add(share)).join().unwrap();
    assert!(matches!(progress, Ok(quorate::Progress::Waiting)));
}
