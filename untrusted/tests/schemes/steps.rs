//! The plain steps, for engines that keep their own books.

use quorate::{Coin, Error, Forensics, Member, Rejection, Scheme, Share, Sign, Toss, Variant};

use crate::fixture::{FIXTURE, Sample, collect, each_key, for_every_key, quorum, shares};

for_every_key! {
    fn a_quorum_of_verified_shares_combines_and_fewer_do_not<O>(keys) {
        let (q, owned, spec) = (quorum(&keys[0]), O::make(&keys[0], 1), keys[0].spec());
        let (request, shares) = (keys[0].request(O::input(&owned)).unwrap(), shares(keys, &owned));
        assert_eq!(request.authenticate(&shares[2]).unwrap().member().get(), 3);

        let no_proofs = spec.forensics == Forensics::None || spec.scheme == Scheme::SplitEncryption && spec.forensics == Forensics::Combinatorial;
        if no_proofs {
            return assert!(matches!(request.verify(&shares[0]), Err(Error::Unsupported { .. })));
        }
        let verified: Vec<_> = request.verify_all(&shares).unwrap().into_iter().map(Result::unwrap).collect();
        O::check(&keys[0], 1, &request.combine(&verified).unwrap());
        let repeated = verified[..q - 1].iter().chain(&verified[..1]);
        assert_eq!(request.combine(repeated).err(), Some(Error::TooFewShares { have: q - 1, need: q }));
        assert!(shares.iter().all(|share| request.accuse(share).is_none()));
    }

    fn trying_to_combine_gives_the_result_or_nothing<O>(keys) {
        let (q, owned) = (quorum(&keys[0]), O::make(&keys[0], 2));
        let (request, mut shares) = (keys[0].request(O::input(&owned)).unwrap(), shares(keys, &owned));
        if matches!(keys[0].spec().scheme, Scheme::StandardCoin | Scheme::SplitCoin) {
            return assert!(matches!(request.try_combine(&shares), Err(Error::Unsupported { .. })));
        }
        O::check(&keys[0], 2, &request.try_combine([&shares[1]].into_iter().chain(&shares[1..])).unwrap().unwrap());
        assert_eq!(request.try_combine(&shares[..q - 1]), Err(Error::TooFewShares { have: q - 1, need: q }));
        shares[0] = request.share_from_body(shares[0].member(), shares[3].body()).unwrap();
        assert_eq!(request.try_combine(&shares[..q]), Ok(None));
    }

    fn a_body_has_one_length_and_is_bound_to_its_member<O>(keys) {
        let owned = O::make(&keys[0], 3);
        let (request, shares) = (keys[0].request(O::input(&owned)).unwrap(), shares(&keys[..2], &owned));
        assert_eq!((shares[1].body().len(), shares[1].to_bytes().len()), (keys[0].body_len(), 85 + keys[0].body_len()));
        assert_eq!(request.share_from_body(shares[1].member(), shares[1].body()).as_ref(), Ok(&shares[1]));
        let borrowed = request.share_from_body(shares[0].member(), shares[1].body()).unwrap();
        assert!(matches!(request.authenticate(&borrowed), Err(Error::Share { reason: Rejection::Wrong | Rejection::NotAuthentic, .. })));
    }
}

#[test]
fn threshold_bls_combines_without_the_message() {
    each_key::<Sign>(|keys| {
        let shares = shares(keys, &Sign::make(&keys[0], 1));
        let signature = keys[0].combine_unchecked(shares.iter().map(|share| (share.member(), share.body())));
        match keys[0].spec().scheme.variant() {
            Variant::Common => assert!(matches!(signature, Err(Error::Unsupported { .. }))),
            _ => Sign::check(&keys[0], 1, &signature.unwrap()),
        }
    });
}

#[test]
fn a_batch_of_signatures_fails_if_two_are_swapped() {
    each_key::<Sign>(|keys| {
        let messages = [1, 2, 3].map(|number| Sign::make(&keys[0], number));
        let requests: Vec<_> = keys[..quorum(&keys[0])]
            .iter()
            .map(|key| key.batch(messages.iter().map(Sign::input)).unwrap())
            .collect();
        let signatures = collect(
            &requests[0],
            &requests.iter().map(|request| request.share().unwrap()).collect::<Vec<_>>(),
        );
        let pairs =
            |order: [usize; 3]| [0, 1, 2].map(|i| (&messages[i][..], signatures[order[i]].as_bytes()));
        assert_eq!(keys[0].public().verify_all(&pairs([0, 1, 2])), Ok(()));
        assert!(matches!(
            keys[0].public().verify_all(&pairs([0, 2, 1])),
            Err(Error::VerificationFailed { .. })
        ));
    });
}

#[test]
fn a_share_names_its_own_request_and_no_other() {
    let request = |member: usize, key, message: &[u8]| {
        FIXTURE.members[member].key::<Sign>(key).unwrap().request(message).unwrap()
    };
    let sent = request(1, "split-signature", b"a").share().unwrap().to_bytes();
    let id = Share::from_bytes(&sent).unwrap().request_id();
    assert_eq!(id, request(0, "split-signature", b"a").id());
    assert_ne!(id, request(0, "split-signature", b"b").id());
    assert_ne!(id, request(0, "split-signature.combinatorial", b"a").id());
}

#[test]
fn an_exclusion_holds_for_all_of_one_members_keys_from_the_next_request_on() {
    let (culprit, toss) = (&FIXTURE.members[3], Toss::new(b"", 1));
    let member =
        Member::from_sealed(culprit.committee().clone(), &FIXTURE.sealed[0], &FIXTURE.backend).unwrap();
    let request = |member: &Member| member.key::<Coin>("split-coin-bls").unwrap().request(toss).unwrap();
    let (share, earlier) = (request(culprit).share().unwrap(), request(&member));

    member.key::<Sign>("split-signature").unwrap().exclude(culprit.id());
    let excluded = Error::Share { member: culprit.id(), reason: Rejection::Excluded };
    assert_eq!(request(&member.clone()).verify(&share).unwrap_err(), excluded);
    earlier.verify(&share).unwrap();
    request(&FIXTURE.members[0]).verify(&share).unwrap();
}
