//! Curve25519 on every back end, against `curve25519-dalek`: the same verdict and bytes for any input.
#![no_main]

use curve25519_dalek::constants::EIGHT_TORSION;
use curve25519_dalek::edwards::CompressedEdwardsY;
use curve25519_dalek::ristretto::CompressedRistretto;
use curve25519_dalek::traits::VartimeMultiscalarMul;
use curve25519_dalek::{EdwardsPoint, MontgomeryPoint, RistrettoPoint, Scalar};
use libfuzzer_sys::fuzz_target;
use quorate_common::internal::math::lanes::cpu;
use quorate_common::internal::math::lanes::curve25519::{
    Backend, Equation, Point, PublicComb, on_avx2, on_ifma,
};
use quorate_fuzz::Tape;

/// Random bytes seldom reach a limb's bound or a point of small order, so most strings start as those.
fn string(tape: &mut Tape<'_>) -> [u8; 32] {
    let mut bytes = match tape.below(4) {
        0 => return std::array::from_fn(|_| tape.byte()),
        1 => [0; 32],
        2 => [0xff; 32],
        _ => tape.pick(&EIGHT_TORSION).compress().0,
    };
    for _ in 0..tape.below(4) {
        bytes[tape.below(32)] ^= tape.byte();
    }
    bytes
}

/// The strings that are points of the curve, on both sides.
fn edwards(lanes: &dyn Backend, strings: &[[u8; 32]]) -> (Vec<Point>, Vec<EdwardsPoint>) {
    let pair = |(bytes, ours): (&[u8; 32], Option<Point>)| {
        let theirs = CompressedEdwardsY(*bytes).decompress();
        assert_eq!(ours.map(|point| point.encode_edwards()), theirs.map(|point| point.compress().0));
        ours.zip(theirs)
    };
    strings.iter().zip(lanes.decode_edwards(strings)).filter_map(pair).unzip()
}

fn assert_same(ours: &Point, theirs: EdwardsPoint) {
    assert_eq!(ours.encode_edwards(), theirs.compress().0);
}

fn ristretto(lanes: &dyn Backend, strings: &[[u8; 32]]) {
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for (bytes, point) in strings.iter().zip(lanes.decode_ristretto(strings)) {
        let expected = CompressedRistretto(*bytes).decompress();
        assert_eq!(point.is_some(), expected.is_some());
        ours.extend(point);
        theirs.extend(expected);
    }
    let uniform = strings.as_flattened().as_chunks().0;
    ours.extend(lanes.derive_ristretto(uniform));
    theirs.extend(uniform.iter().map(RistrettoPoint::from_uniform_bytes));
    let mut encodings = vec![[0; 32]; ours.len()];
    lanes.encode_ristretto(&ours, &mut encodings);
    for i in 0..ours.len() {
        assert_eq!(encodings[i], theirs[i].compress().0);
        assert_eq!(ours[i].equals_in_ristretto(&ours[0]), theirs[i] == theirs[0]);
    }
}

fn products(lanes: &dyn Backend, strings: &[[u8; 32]], scalars: &[Scalar]) {
    let (mut ours, theirs) = edwards(lanes, strings);
    let some = &scalars[..ours.len()];
    assert_same(&lanes.vartime_sum(some, &ours), EdwardsPoint::vartime_multiscalar_mul(some, &theirs));

    let factors: Vec<_> =
        some.iter().map(|scalar| u128::from_le_bytes(*scalar.as_bytes().first_chunk().unwrap())).collect();
    let expected =
        EdwardsPoint::vartime_multiscalar_mul(factors.iter().map(|&factor| Scalar::from(factor)), &theirs);
    assert_same(&lanes.vartime_short_sums(&factors, None, &[ours.clone()])[0], expected);

    assert_same(&lanes.multiply_base(&scalars[0]), EdwardsPoint::mul_base(&scalars[0]));
    lanes.multiply_each(&mut ours, &scalars[0]);
    ours.iter().zip(&theirs).for_each(|(ours, theirs)| assert_same(ours, theirs * scalars[0]));
}

fn x25519(lanes: &dyn Backend, strings: &[[u8; 32]], secret: [u8; 32]) {
    let mut ours = strings.to_vec();
    lanes.x25519_each(&mut ours, &secret);
    assert!(
        strings.iter().zip(ours).all(|(point, ours)| ours == MontgomeryPoint(*point).mul_clamped(secret).0)
    );
}

/// Signatures that would be right with `R = nonce·B`, but whose `R` is that plus a point, or else no point.
fn signatures(lanes: &dyn Backend, strings: &[[u8; 32]], scalars: &[Scalar], blocks: usize) {
    let secret = scalars[0];
    let key = lanes.public_comb(&lanes.multiply_base(&secret), blocks * PublicComb::BLOCK_SIZE);
    let (mut signed, mut expected) = (Vec::new(), Vec::new());
    for (bytes, &[nonce, k]) in strings.iter().zip(scalars.array_windows()) {
        let error = CompressedEdwardsY(*bytes).decompress();
        let shifted =
            error.filter(|_| nonce != Scalar::ZERO).map(|error| EdwardsPoint::mul_base(&nonce) + error);
        signed.push((shifted.map_or(*bytes, |r| r.compress().0), k, nonce + k * secret));
        expected.push(error.is_some_and(|error| error.is_small_order()));
    }
    let equations: Vec<_> = signed.iter().map(|(r, k, s)| Equation { key: &key, r, k: *k, s: *s }).collect();
    assert_eq!(lanes.vartime_verify(&equations), expected);
}

fuzz_target!(|input: &[u8]| {
    let tape = &mut Tape(input);
    let (operation, count, blocks) = (tape.below(4), 1 + tape.below(10), 1 << tape.below(3));
    let strings: Vec<_> = (0..count).map(|_| string(tape)).collect();
    let secrets: Vec<_> = (0..=count).map(|_| string(tape)).collect();
    let scalars: Vec<_> = secrets.iter().copied().map(Scalar::from_bytes_mod_order).collect();
    for lanes in [Some(on_ifma(cpu::StandIn)), cpu::ifma().map(on_ifma), on_avx2()].into_iter().flatten() {
        match operation {
            0 => ristretto(lanes, &strings),
            1 => products(lanes, &strings, &scalars),
            2 => x25519(lanes, &strings, secrets[0]),
            _ => signatures(lanes, &strings, &scalars, blocks),
        }
    }
});
