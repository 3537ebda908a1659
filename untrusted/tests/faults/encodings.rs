//! Points, scalars and framings that must not parse, or must not pass.

use curve25519_dalek::constants::{ED25519_BASEPOINT_POINT, EIGHT_TORSION, X25519_LOW_ORDER_POINTS};
use curve25519_dalek::{EdwardsPoint, Scalar};
use quorate::{Coin, Decrypt, Error, PublicKey, Purpose, Rejection, Scheme, Share, Sign, Variant};
use quorate_common::internal::math::ed25519::SigningKey;
use quorate_common::internal::math::group::{G1, G2, Group, Lines, pairs_with};
use sha2::{Digest, Sha512};

use crate::rig::*;

/// Bodies that are not well formed, from one that is.
fn undecodable(case: &Case, share: &Share) -> Vec<Share> {
    let mut spoiled = vec![edit(share, |body| body.insert(0, 0)), edit(share, |body| drop(body.drain(..1)))];
    let width = case.spec.rules().point_len;
    let with_point =
        |point: &[u8]| edit(share, |body| body[case.middle() * width..][..width].copy_from_slice(point));
    if case.is_shared() {
        let point = &share.body()[case.middle() * width..][..width];
        spoiled.extend([with_point(&vec![0; width]), with_point(&vec![0xff; width])]);
        spoiled.push(edit(share, |body| drop(body.splice(..0, point.to_vec()))));
        let mut off_curve = point.to_vec();
        off_curve[if case.is_bls() { width - 1 } else { 0 }] ^= 1;
        spoiled.push(with_point(&off_curve));
        if case.is_g2() {
            let compressed = G2::from_uncompressed(point).unwrap().to_bytes();
            spoiled.push(with_point(&[compressed, [0; 96]].concat()));
            spoiled.push(with_point(&G2::identity().to_uncompressed()));
        } else if case.is_bls() {
            let compressed = G1::from_uncompressed(point).unwrap().to_bytes();
            spoiled.push(with_point(&[compressed, [0; 48]].concat()));
            spoiled.push(with_point(&G1::identity().to_uncompressed()));
        }
    }
    spoiled
}

#[test]
fn a_share_with_the_identity_a_false_point_or_a_wrong_length_is_rejected() {
    for case in every_case() {
        let input = case.input(1);
        let (request, shares, truth) = (case.request(4, &input), case.shares(&input), case.truth(&input));
        for bad in undecodable(&case, &shares[0]).iter().chain([&edit(&shares[0], Vec::clear)]) {
            assert_eq!(rejection(request.authenticate(bad)), Rejection::Encoding);
            let done = request.collector().feed([bad].into_iter().chain(&shares[1..])).done();
            assert_eq!(done.reasons(), [(case.id(0), Rejection::Encoding)]);
            assert_eq!((done.blamed(case.committee()), &done.outputs), (vec![], &truth));
        }
    }
}

#[test]
fn an_enclave_that_signs_an_undecodable_share_is_convicted() {
    for case in cases(|case| case.is(Variant::Split)) {
        let input = case.input(1);
        let (request, shares) = (case.request(4, &input), case.shares(&input));
        for bad in undecodable(&case, &shares[0]) {
            // Once it is convicted, even its right share is ignored.
            let mut collector = request.collector();
            assert!(collector.feed([&case.vouch(&bad)].into_iter().chain(&shares[..3])).is_waiting());
            assert_eq!(collector.feed(&shares[3..]).done().blamed(case.committee()), [case.id(0)]);
        }
    }
}

#[test]
fn a_share_outside_the_subgroup_never_reaches_a_result() {
    for case in cases(Case::is_bls) {
        let case = case.resized(6, [5, 9, 14], 1, 2);
        let input = case.input(1);
        let (request, shares, truth) = (case.request(2, &input), case.shares(&input), case.truth(&input));
        let bad = case.vouch(&case.add_torsion(&shares[0], case.middle()));
        assert_eq!(rejection(request.verify(&bad)), Rejection::Wrong);
        assert_eq!(
            request.verdicts(&[shares[1].clone(), bad.clone(), shares[2].clone()]),
            [true, false, true]
        );
        // Only one subset works, and the search must find it whichever share it leaves out.
        for order in [[&bad, &shares[1], &shares[2]], [&shares[1], &bad, &shares[2]]] {
            let done = request.collector().feed(order).done();
            assert_eq!((done.reasons(), &done.outputs), (vec![(case.id(0), Rejection::Wrong)], &truth));
            assert_eq!(done.blamed(case.committee()).len(), usize::from(case.is(Variant::Split)));
        }
    }
}

#[test]
fn a_scalar_has_one_spelling() {
    for case in cases(|case| case.is_signed() || case.spec.rules().proof_len() != 0) {
        let input = case.input(1);
        let (request, share) = (case.request(4, &input), case.share(0, &input));
        let respell =
            |from_end: usize| edit(&share, |body| add_order(&mut body[share.body().len() - from_end..]));
        assert_eq!(rejection(request.authenticate(&respell(32))), case.forgery());
        if case.is(Variant::Split) && case.spec.rules().proof_len() != 0 {
            assert_eq!(rejection(request.verify(&case.vouch(&respell(96)))), Rejection::Wrong);
        }
    }
}

#[test]
fn no_byte_of_a_share_can_change_unnoticed() {
    for case in every_case() {
        let input = case.input(1);
        let (request, bytes) = (case.request(4, &input), case.share(0, &input).to_bytes());
        assert!(Share::from_bytes(&[&bytes[..], &[0]].concat()).is_err());
        for at in 0..bytes.len() {
            assert!(Share::from_bytes(&bytes[..at]).is_err());
            let mut changed = bytes.clone();
            changed[at] ^= 1 << (at % 8);
            if let Ok(share) = Share::from_bytes(&changed) {
                rejection(request.authenticate(&share));
            }
        }
    }
}

#[test]
fn a_validity_signature_with_a_small_order_part_passes_alone_in_a_batch_and_in_the_enclave() {
    for case in cases(|case| case.is_signed() && !case.batch) {
        let input = case.input(1);
        let (request, mut shares) = (case.request(4, &input), case.shares(&input));
        let seed = *case.dealer.secrets(case.id(1)).unwrap().validity;
        let clamped = curve25519_dalek::scalar::clamp_integer(*Sha512::digest(seed).first_chunk().unwrap());
        let content = shares[1].body()[..shares[1].body().len() - 64].to_vec();
        for small in EIGHT_TORSION {
            let nonce = Scalar::from(77u8);
            let r = (EdwardsPoint::mul_base(&nonce) + small).compress().to_bytes();
            let message = shares[1].header().subject().vouched(case.id(1), &content);
            let signed = [&r[..], &SigningKey::from_seed(&seed).public(), &message].concat();
            let k = Scalar::from_bytes_mod_order_wide(&Sha512::digest(signed).into());
            let s = nonce + k * Scalar::from_bytes_mod_order(clamped);
            shares[1] = assemble(shares[1].header(), &[&content, &r[..], s.as_bytes()].concat());

            request.authenticate(&shares[1]).unwrap();
            assert!(request.collector().feed(&shares[..3]).done().bad_shares.is_empty());
            if case.can_verify() {
                assert_eq!(request.verdicts(&shares), [true; 5]);
            }
            if case.is(Variant::Common) {
                assert_eq!(
                    case.act(&input, &shares.iter().map(approval).collect::<Vec<_>>()).verdicts,
                    [true; 5]
                );
            }
        }
    }
}

fn parse_raw(scheme: Scheme, raw: &[u8]) -> quorate::Result<Vec<u8>> {
    match scheme.purpose() {
        Purpose::Decrypt => PublicKey::<Decrypt>::from_raw(scheme, raw).map(|key| key.to_bytes()),
        Purpose::Sign => PublicKey::<Sign>::from_raw(scheme, raw).map(|key| key.to_bytes()),
        _ => PublicKey::<Coin>::from_raw(scheme, raw).map(|key| key.to_bytes()),
    }
}

#[test]
fn a_public_key_must_be_an_element_of_prime_order_and_nothing_more() {
    // On the twist, x = 2 belongs to a point outside G2.
    let outside_g2 = [&[0x80][..], &[0; 94], &[2]].concat();
    for case in cases(|case| !case.batch) {
        let (scheme, raw) =
            (case.spec.scheme, &case.committee().body().keys[usize::from(case.index())].public);
        let mut bad = vec![[&raw[..], &[0]].concat()];
        if let [_, cut @ ..] = &raw[..] {
            bad.extend([cut.to_vec(), vec![], vec![0; raw.len()]]);
        }
        match scheme {
            Scheme::CommonEncryption => bad.extend(X25519_LOW_ORDER_POINTS.map(|point| point.0.to_vec())),
            Scheme::CommonSignature => {
                let points = EIGHT_TORSION.into_iter().chain([ED25519_BASEPOINT_POINT + EIGHT_TORSION[1]]);
                bad.extend(points.map(|point| point.compress().0.to_vec()));
            }
            _ if raw.len() == 96 => bad.extend([G2::identity().to_bytes().to_vec(), outside_g2.clone()]),
            _ => bad.push(vec![0xff; raw.len().max(1)]),
        }
        for bad in bad {
            assert!(
                matches!(parse_raw(scheme, &bad), Err(Error::Invalid { what: "public key", .. })),
                "{bad:?}"
            );
        }

        let encoded = parse_raw(scheme, raw).unwrap();
        let parses = |bytes: &[u8]| {
            [
                PublicKey::<Decrypt>::from_bytes(bytes).is_ok(),
                PublicKey::<Sign>::from_bytes(bytes).is_ok(),
                PublicKey::<Coin>::from_bytes(bytes).is_ok(),
            ]
        };
        assert_eq!(
            parses(&encoded),
            [Purpose::Decrypt, Purpose::Sign, Purpose::Coin].map(|p| p == scheme.purpose())
        );
        let ecdsa = matches!(scheme, Scheme::CommonSignatureP256 | Scheme::CommonSignatureSecp256k1);
        // The magic, the version, the scheme, and the flag for digests.
        for (at, value) in [(0, b'q'), (4, 2), (5, 0), (6, 2), (6, if ecdsa { 3 } else { 1 })] {
            let mut changed = encoded.clone();
            changed[at] = value;
            assert_eq!(parses(&changed), [false; 3], "byte {at}");
        }
    }
}

/// Encodings near a right result, none of which may pass.
fn near_misses(result: &[u8]) -> Vec<Vec<u8>> {
    let mut bad = vec![[result, &[0]].concat(), result[1..].into(), vec![], vec![0; result.len()]];
    if let Some(point) = G1::from_bytes(result) {
        bad.extend([G1::identity(), point + torsion(), -point].map(|point| point.to_bytes().to_vec()));
    }
    if let Some(point) = G2::from_bytes(result) {
        bad.extend([G2::identity(), point + twist_torsion(), -point].map(|point| point.to_bytes().to_vec()));
    }
    bad
}

#[test]
fn a_signature_passes_only_in_its_one_encoding_and_for_its_message() {
    for case in cases(|case| case.spec.scheme.purpose() == Purpose::Sign && !case.batch) {
        let (input, key) = (case.input(1), case.committee().key::<Sign>(&case.spec.name).unwrap());
        let (message, signature) = (&input[0].data[..], case.truth(&input).remove(0).unwrap());
        let mut bad = near_misses(&signature);
        if case.spec.scheme == Scheme::CommonSignature {
            bad.push(signature.clone());
            add_order(&mut bad.last_mut().unwrap()[32..]);
        }
        assert!(key.public().verify(b"another message", &signature).is_err());
        key.public().verify_all(&[(message, &signature), (message, &signature)]).unwrap();
        for bad in &bad {
            assert!(matches!(key.public().verify(message, bad), Err(Error::VerificationFailed { .. })));
            assert!(key.public().verify_all(&[(message, &signature), (message, bad)]).is_err());
        }
    }
}

#[test]
fn a_coins_proof_passes_only_for_its_toss_and_is_no_signature() {
    for case in cases(|case| case.is_bls() && case.spec.scheme.purpose() == Purpose::Coin && !case.batch) {
        let (input, key) = (case.input(1), case.committee().key::<Coin>(&case.spec.name).unwrap());
        let request = key.request(input[0].toss()).unwrap();
        let coin = request.combine(&request.verified(&case.shares(&input))).unwrap();
        let proof = coin.proof().unwrap();
        assert_eq!(key.public().verify(input[0].toss(), proof).as_ref(), Ok(&coin));
        assert!(key.public().verify(case.item(2).toss(), proof).is_err());
        for bad in near_misses(proof) {
            assert!(key.public().verify(input[0].toss(), &bad).is_err());
        }
        let as_signing = PublicKey::<Sign>::from_raw(Scheme::StandardSignature, key.public().raw()).unwrap();
        assert!(as_signing.verify(&[&input[0].data, LABEL].concat(), proof).is_err());
    }
}

#[test]
fn no_pairing_check_passes_on_the_identity() {
    let (one, zero) = (G1::generator(), G1::identity());
    let (key, no_key) = (Lines::new(&G2::generator()), Lines::new(&G2::identity()));
    assert!(pairs_with(&one, &[(one, &key)]));
    assert!(!pairs_with(&zero, &[(zero, &key)]));
    assert!(!pairs_with(&one, &[(one, &key), (zero, &key)]));
    assert!(!pairs_with(&one, &[(one, &key), (one, &no_key)]));
}
