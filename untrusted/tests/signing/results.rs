//! Honest members' signatures, and how many rounds they take.

use quorate::signing::{Outcome, Route};
use quorate::{Error, KeySpec, Quorum, limits, setup};

use super::network::Network;
use super::*;

#[test]
fn keys_from_set_up_sign_under_each_path_and_every_signer_is_told() {
    let members =
        setup::local(3, 1, &ALL.map(|scheme| spec(scheme, 2)), &backend()).unwrap().open(&backend()).unwrap();
    let root = format!("m/1/tr:{}", "ab".repeat(32));
    for scheme in ALL {
        // Enough keys and nonces that each has either parity.
        let paths: &[&str] = match scheme {
            ED25519 => &["m", "m"],
            BIP340 => &["m", "m/0", "m/1", "m/2/3", "m/tr", "m/0/tr", "m/4/tr", "m/5/tr", &root],
            _ => &["m", "m/0", "m/2147483647/7"],
        };
        for (text, message) in paths.iter().zip([&[][..], &[7; 5000], MESSAGE].into_iter().cycle()) {
            let key = |member: &Member| member.key::<Sign>(scheme.name()).unwrap();
            let jobs: Vec<_> =
                members.iter().map(|it| key(it).job(message).unwrap().path(&path(text)).unwrap()).collect();
            let done = Network::new(&jobs).run();
            let public =
                members[0].committee().key::<Sign>(scheme.name()).unwrap().derive(&path(text)).unwrap();
            public.verify(message, done.signature().as_bytes()).unwrap();
            public.verify(b"another", done.signature().as_bytes()).unwrap_err();
            assert_eq!(&public == key(&members[0]).public(), *text == "m");
            assert!(members.iter().all(|member| done.told.get(&member.id()) == done.outcome.as_ref()));
        }
    }
}

#[test]
fn ids_with_gaps_and_a_large_quorum_sign() {
    for scheme in ALL {
        let ids = (0..19).map(|i| 65_535 - 3001 * i);
        let dealer = Dealer::new(1, ids, 6, &[spec(scheme, 9)]).unwrap();
        Network::shuffled(&jobs(&members(&dealer, &[]), scheme), 1).run().signature();
    }
}

#[test]
fn a_key_for_digests_gives_a_recovery_id_and_takes_only_32_bytes() {
    for scheme in [SECP256K1, P256] {
        let mut key = spec(scheme, 2);
        key.digests = true;
        let members = members(&Dealer::new(1, 1..=3, 1, &[key]).unwrap(), &[]);
        let key = |member: &Member| member.key::<Sign>(scheme.name()).unwrap();
        assert_says(key(&members[0]).job(MESSAGE), "exactly 32 bytes");
        assert_says(key(&members[0]).presign(1), "allows forgery");
        // All ones is above the order. A wrong id or a high `s` would fail a run.
        for byte in [0, 1, 2, 3, 4, 5, 6, 0xff] {
            let done =
                Network::new(&Vec::from_iter(members.iter().map(|it| key(it).job(&[byte; 32]).unwrap())))
                    .run();
            assert!(done.signature().recovery_id().is_some_and(|id| id < 2) && done.tickets.len() == 1);
        }
    }
}

#[test]
fn after_its_first_signature_frost_takes_one_round() {
    for scheme in FROST {
        let members = members(&dealer(scheme, 4, 1, 3), &[]);
        let rounds = [(); 3].map(|()| Network::new(&jobs(&members, scheme)).run().rounds);
        assert_eq!(rounds, [2, 1, 1]);
    }
}

#[test]
fn each_presignature_makes_one_signature_of_its_path_take_one_round() {
    let members = members(&dealer(SECP256K1, 4, 1, 2), &[]);
    let key = |member: &Member| member.key::<Sign>(SECP256K1.name()).unwrap();
    let presign: Vec<_> =
        members.iter().map(|it| key(it).presign(2).unwrap().path(&path("m/7")).unwrap()).collect();
    assert_eq!(Network::new(&presign).run().outcome, Some(Outcome::Presigned));
    assert_eq!(["m/7", "m"].map(|text| key(&members[0]).presignatures(&path(text))), [2, 0]);

    let rounds = ["m", "m/7", "m/7", "m/7"].map(|text| {
        let jobs: Vec<_> =
            jobs(&members, SECP256K1).into_iter().map(|job| job.path(&path(text)).unwrap()).collect();
        let done = Network::new(&jobs).run();
        jobs[0].public().verify(MESSAGE, done.signature().as_bytes()).unwrap();
        done.rounds
    });
    assert_eq!(rounds, [5, 1, 1, 5]);
    assert!(matches!(key(&members[0]).presign(513), Err(Error::Limit { limit: 512, .. })));
}

#[test]
fn a_bare_committee_coordinates_and_cannot_approve() {
    let dealer = dealer(ED25519, 3, 1, 2);
    let job = dealer.committee().key::<Sign>(ED25519.name()).unwrap().job(MESSAGE).unwrap();
    assert_eq!(job.approve().err(), Some(Error::NoEnclave));
    let mut network = Network::new(&jobs(&members(&dealer, &[]), ED25519));
    network.coordinator = job.coordinate();
    network
        .run_with(|_, packet| {
            assert!(
                [Route::Signer(job.id()), Route::Coordinator(job.id())]
                    .contains(&Route::of(&packet.bytes).unwrap())
            );
            vec![packet]
        })
        .signature();
}

#[test]
fn each_kind_of_key_refuses_the_other_kinds_steps_with_the_remedy() {
    let one_round = KeySpec::new("votes", Scheme::SplitSignature, Quorum::new(2).unwrap());
    let dealer = Dealer::new(1, 1..=3, 1, &[spec(ED25519, 2), spec(P256, 2), one_round]).unwrap();
    let key = |name| dealer.member(id(1)).unwrap().key::<Sign>(name).unwrap();
    assert_says(key("votes").job(MESSAGE), "start a request");
    assert_says(key("votes").derive(&path("m/1")), "has no derived keys");
    assert_says(key(ED25519.name()).request(MESSAGE), "start a job");
    assert_says(key(P256.name()).batch([MESSAGE]), "start a job");
    assert_says(key(ED25519.name()).presign(1), "has no presignatures");
    assert_says(key(ED25519.name()).job(MESSAGE).unwrap().path(&path("m/1")), "has no derived keys");
    assert_says(key(P256.name()).derive(&path("m/1/tr")), "has no Taproot outputs");
    assert!(matches!(key(P256.name()).job(&vec![0; limits::INPUT + 1]), Err(Error::Limit { .. })));
}

#[test]
fn a_path_reads_as_it_is_written_or_names_what_is_wrong() {
    for text in ["m", "m/0/2147483647", "m/tr", &format!("m/3/tr:{}", "0f".repeat(32))] {
        assert_eq!(path(text).to_string(), text);
    }
    assert_eq!(path(" M/0 / 7\n"), KeyPath::new(&[0, 7]).unwrap());
    for hardened in ["m/44'/0", "m/44’", "m/0h", "m/2147483648"] {
        assert_says(hardened.parse::<KeyPath>(), "hardened");
    }
    for misspelt in ["", "0/7", "m/", "m//1", "m/-1", "m/tr/1", "m/tr:ab", "m/trout", "tr", "m/4294967296"] {
        assert_says(misspelt.parse::<KeyPath>(), "is not like m/0/7");
    }
    assert!(format!("m{}/tr", "/1".repeat(limits::PATH)).parse::<KeyPath>().is_ok());
    for steps in [limits::PATH + 1, 1000] {
        assert_says(format!("m{}", "/1".repeat(steps)).parse::<KeyPath>(), "too many steps");
    }
}

#[test]
fn ecdsa_hashes_a_message_that_is_as_long_as_a_digest() {
    let sign = |member: &Member| member.key::<Sign>(P256.name()).unwrap().job(&[7; 32]).unwrap();
    let jobs = Vec::from_iter(members(&dealer(P256, 3, 1, 2), &[]).iter().map(sign));
    jobs[0].public().verify(&[7; 32], Network::new(&jobs).run().signature().as_bytes()).unwrap();
}
