//! Pairs of errors that would cancel in a batch check without weights.

use quorate::{Flaw, Purpose, Rejection, Scheme, Share, Sign, Variant};
use quorate_common::internal::math::dleq::Statement;
use quorate_common::internal::math::group::{Field, G1, G2, Group, Ristretto, Scalar};

use crate::rig::*;

const OPPOSITES: [(usize, i32); 2] = [(1, 1), (2, -1)];

fn scalar(sign: i32) -> Scalar {
    if sign < 0 { -Scalar::ONE } else { Scalar::ONE }
}

fn nudge(share: &Share, from_end: usize, sign: i32) -> Share {
    edit(share, |body| add_to_scalar(&mut body[share.body().len() - from_end..], scalar(sign)))
}

#[test]
fn two_validity_signatures_cannot_cancel() {
    // A small batch in a large committee is summed without the tables.
    let cases = cases(|case| case.is_signed() && case.can_verify() && !case.batch);
    for case in cases.flat_map(|case| [case.resized(8, 1..=37, 2, 3), case]) {
        let input = case.input(1);
        let mut shares = [0, 1, 2].map(|seat| case.share(seat, &input));
        for (seat, sign) in OPPOSITES {
            shares[seat] = nudge(&shares[seat], 32, sign);
        }
        assert_eq!(case.request(0, &input).verdicts(&shares), [true, false, false]);
        if case.is(Variant::Common) {
            let acted = case.act(&input, &shares.each_ref().map(approval));
            assert_eq!(acted, Acted { verdicts: vec![true, false, false], results: None });
        }
    }
}

#[test]
fn two_members_proofs_or_points_cannot_cancel() {
    for case in cases(|case| case.is_shared() && case.can_verify()) {
        let input = case.input(1);
        let mut shares = case.shares(&input);
        for (seat, sign) in OPPOSITES {
            let share = &shares[seat];
            let bad = if case.is_bls() {
                case.shift(share, 0, sign)
            } else {
                nudge(share, case.spec.rules().tag_len() + 32, sign)
            };
            shares[seat] = case.vouch(&bad);
        }
        assert_eq!(case.request(0, &input).verdicts(&shares), [true, false, false, true, true]);
    }
}

/// The first member's `share` with a new proof. Unlike [`Case::reprove`], it proves with any `secret`.
fn reprove(case: &Case, share: &Share, bases: &[u8], secret: Scalar) -> Share {
    let key = case.committee().body().keys[usize::from(case.index())].verification_key(0).unwrap();
    let statement = Statement::new(&share.header().to_bytes(), key, bases, &share.body()[..bases.len()]);
    let points: Vec<Ristretto> = bases.chunks(32).map(|base| Group::from_bytes(base).unwrap()).collect();
    case.vouch(&edit(share, |body| {
        body[bases.len()..][..96].copy_from_slice(&statement.prove(&secret, &points))
    }))
}

#[test]
fn a_member_cannot_prove_wrong_points_even_if_they_cancel() {
    for case in cases(|case| case.is_shared() && case.can_verify()) {
        let input = case.input(1);
        let (request, honest) = (case.request(4, &input), case.share(0, &input));
        let mut bad = vec![case.shift(&honest, 0, 1)];
        if case.batch {
            bad.push(
                OPPOSITES.iter().fold(honest.clone(), |share, &(slot, sign)| case.shift(&share, slot, sign)),
            );
        }
        if !case.is_bls() {
            let secret =
                Scalar::decode(&case.dealer.secrets(case.id(0)).unwrap().keys[usize::from(case.index())])
                    .unwrap();
            let times = |factor: Scalar| -> Vec<u8> {
                let points = honest.body()[..32 * input.len()].chunks(32);
                points.flat_map(|point| (Ristretto::from_bytes(point).unwrap() * factor).to_bytes()).collect()
            };
            let bases = times(secret.invert());
            assert_eq!(reprove(&case, &honest, &bases, secret), honest);
            bad = bad.iter().map(|share| reprove(&case, share, &bases, secret)).collect();
            // Right for another secret, which only the verification key's half of the proof can tell.
            let doubled =
                edit(&honest, |body| body[..bases.len()].copy_from_slice(&times(Scalar::from(2u8))));
            bad.push(reprove(&case, &doubled, &bases, secret + secret));
        }
        for share in bad {
            assert_eq!(rejection(request.verify(&case.vouch(&share))), Rejection::Wrong);
        }
    }
}

#[test]
fn two_results_of_a_batch_cannot_cancel() {
    for case in cases(|case| case.is_bls() && case.batch) {
        let input = case.input(1);
        let mut shares = case.shares(&input);
        shares[0] =
            OPPOSITES.iter().fold(shares[0].clone(), |share, &(slot, sign)| case.shift(&share, slot, sign));
        assert_eq!(case.collect(&input, &shares).done().outputs, case.truth(&input));
    }
}

#[test]
fn two_ciphertexts_proofs_cannot_cancel() {
    for case in cases(|case| case.is_tdh2() && case.batch) {
        // Long lists are summed another way.
        for len in [3, 50] {
            let mut input: Vec<Item> = (0..len).map(|number| case.item(number)).collect();
            for (place, sign) in OPPOSITES {
                let nudge = |data: &mut Vec<u8>| add_to_scalar(&mut data[RESPONSE..], scalar(sign));
                input[place] = input[place].clone().spoiled(Flaw::Proof, nudge);
            }
            assert_eq!(case.released(&input).unwrap().len(), case.spec.rules().body_len(input.len() - 2));
            assert_eq!(case.collect(&input, &case.shares(&input)).done().outputs, case.truth(&input));
        }
    }
}

/// The point that `bytes` are, plus or minus the generator.
fn moved<G: Group>(bytes: &[u8], sign: i32) -> Option<Vec<u8>> {
    let step = if sign < 0 { -G::generator() } else { G::generator() };
    Some((G::from_bytes(bytes)? + step).to_bytes().as_ref().into())
}

#[test]
fn two_finished_signatures_cannot_cancel() {
    let summed = |case: &Case| {
        case.is_bls() || matches!(case.spec.scheme, Scheme::CommonSignature | Scheme::CommonSignatureBls)
    };
    for case in cases(|case| summed(case) && case.spec.scheme.purpose() == Purpose::Sign && case.batch) {
        let input = case.input(1);
        let mut signatures: Vec<Vec<u8>> = case.truth(&input).into_iter().map(Result::unwrap).collect();
        for (place, sign) in OPPOSITES {
            let signature = &mut signatures[place];
            match moved::<G1>(signature, sign).or_else(|| moved::<G2>(signature, sign)) {
                Some(point) => *signature = point,
                None => add_to_scalar(&mut signature[32..], scalar(sign)),
            }
        }
        let pairs: Vec<_> = input.iter().zip(&signatures).map(|(item, s)| (&item.data[..], &s[..])).collect();
        assert!(case.committee().key::<Sign>(&case.spec.name).unwrap().public().verify_all(&pairs).is_err());
    }
}

#[test]
fn a_proofs_weights_and_challenge_depend_on_every_part_of_its_statement() {
    // Whoever can change a part and keep the weights can choose errors that cancel under them.
    let bases = [Ristretto::generator(), Ristretto::generator().double()];
    let prove = |parts: [u8; 4]| {
        let [context, key, points, images] = parts.map(|byte| [byte]);
        Statement::new(&context, &key, &points, &images).prove(&Scalar::ONE, &bases)
    };
    for changed in [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]] {
        assert_ne!(prove(changed), prove([0; 4]));
    }
}
