//! Each scheme's round against the bare curve operations that it cannot avoid.
//!
//! The floor leaves out all hashing of headers and inputs, all framing and copying, the enclave's
//! interface, the collector's books, and the cipher of a TDH2 body.

use std::hint::black_box;
use std::time::Duration;

use quorate::{Decrypt, MemberId, PublicKey, Scheme, Variant};
use quorate_benches::{Mode, Side, base_schemes, compare, side, spec, timed};
use quorate_common::internal::base::names::Family;
use quorate_common::internal::math::ed25519::{KeyRing, Signed, SigningKey, VerifyingKey};
use quorate_common::internal::math::group::{Field, Fr, G1, G2, Group, Lines, Ristretto, Scalar, pairs_with};
use quorate_common::internal::math::lagrange::Interpolator;
use quorate_common::internal::schemes::hpke::SecretKey;
use quorate_common::internal::schemes::input::Item;
use rand::seq::index::sample;

type Step = Box<dyn FnOnce()>;

fn step<T>(work: impl FnOnce() -> T + 'static) -> Step {
    Box::new(|| drop(black_box(work())))
}

fn scalar<F: Field>() -> F {
    F::from_wide(&rand::random())
}

fn points<G: Group>(count: usize) -> Vec<G> {
    (0..count).map(|_| G::mul_base(&scalar())).collect()
}

/// Decoding `decoded` points, then one sum with `full` scalars of 253 bits and `short` ones of 128.
fn check_proofs(decoded: usize, full: usize, short: usize) -> Step {
    let points = points::<Ristretto>(full + short);
    let encoded: Vec<_> = points[..decoded].iter().map(Group::to_bytes).collect();
    let scalars: Vec<Scalar> =
        (0..full).map(|_| scalar()).chain((0..short).map(|_| Scalar::from_u128(rand::random()))).collect();
    step(move || (Ristretto::decode_each(&encoded), Ristretto::vartime_sum(&scalars, &points)))
}

fn ristretto(scheme: Scheme, quorum: Vec<MemberId>) -> Vec<Step> {
    let (t, base, x) = (quorum.len() - 1, points::<Ristretto>(1)[0], scalar::<Scalar>());
    let others: Vec<_> = points::<Ristretto>(t).iter().map(Group::to_bytes).collect();
    let mut steps = vec![step(move || {
        let own = base * x;
        let shares: Vec<_> = Ristretto::decode_each(&others).into_iter().flatten().chain([own]).collect();
        (own.to_bytes(), Interpolator::new(&quorum).vartime_at_zero(&shares).to_bytes())
    })];
    steps.push(step(move || Ristretto::encode_each(&[Ristretto::mul_base(&x), base * x])));
    if scheme.family() == Family::Tdh2 {
        steps.extend([check_proofs(4, 4, 1), step(move || [x, -x].map(|r| Ristretto::mul_base(&r)))]);
    } else {
        steps.push(step(|| Ristretto::derive_each(&[[7; 64]])));
        steps.push(check_proofs(2 * t, 2 * t + 2, 2 * t - 1));
    }
    steps
}

fn bls(quorum: Vec<MemberId>) -> Step {
    let others: Vec<_> = points::<G1>(quorum.len() - 1).iter().map(G1::to_uncompressed).collect();
    let (key, x) = (Lines::new(&points::<G2>(1)[0]), scalar::<Fr>());
    step(move || {
        let base = G1::hash(b"floor", &[0; 32]);
        let own = base * x;
        let shares: Vec<_> =
            others.iter().filter_map(|bytes| G1::from_uncompressed(bytes)).chain([own]).collect();
        let signature = Interpolator::new(&quorum).vartime_at_zero(&shares);
        (
            own.to_uncompressed(),
            signature.in_subgroup(),
            pairs_with(&signature, &[(base, &key)]),
            signature.to_bytes(),
        )
    })
}

fn floor(scheme: Scheme, t: usize) -> Side {
    let signers: &[SigningKey] =
        (0..=2 * t).map(|_| SigningKey::from_seed(&rand::random())).collect::<Vec<_>>().leak();
    let ring = &*Box::leak(Box::new(KeyRing::new(
        signers.iter().map(|key| VerifyingKey::from_bytes(&key.public()).unwrap()).collect(),
    )));
    Box::new(move || {
        // The member in the middle, and `t` others.
        let others = sample(&mut rand::rng(), 2 * t, t).into_iter().map(|seat| seat + usize::from(seat >= t));
        let seats: Vec<usize> = others.chain([t]).collect();
        let quorum = seats.iter().map(|&seat| MemberId::new(seat as u16 + 1).unwrap()).collect();
        let message: [u8; 32] = rand::random();
        let sign = || step(move || signers[t].sign(&message));

        let mut steps = match scheme.family() {
            Family::Tdh2 | Family::Prf => ristretto(scheme, quorum),
            Family::Bls | Family::BlsCoin => vec![bls(quorum)],
            Family::Suite => vec![sign()],
            Family::Hmac => Vec::new(),
            Family::Hpke => {
                let key = SecretKey::from_seed(&message);
                let data = PublicKey::<Decrypt>::from_raw(scheme, &key.public())
                    .unwrap()
                    .encrypt(b"", &[0; 1024])
                    .unwrap();
                vec![step(move || key.open_each(&[Item { label: b"", data: &data }]).remove(0).unwrap())]
            }
            _ => panic!("{scheme} has no floor"),
        };
        if scheme.variant() != Variant::Standard {
            steps.push(sign());
        }
        if scheme.variant() == Variant::Common {
            let signatures: Vec<_> =
                seats[..t].iter().map(|&seat| (seat, signers[seat].sign(&message))).collect();
            steps.push(step(move || {
                let batch = signatures.iter().map(|(key, signature)| Signed {
                    key: *key,
                    message: &message,
                    signature,
                });
                assert!(ring.verify(&batch.collect::<Vec<_>>()));
            }));
        }
        timed(|| steps.into_iter().for_each(|step| step())).1
    })
}

pub fn report() {
    println!("Software back end, one thread: a round's median CPU time in µs, and its ratio to the floor.");
    println!("{:22}{:>16}{:>16}{:>16}{:>16}", "", "t=1", "t=4", "t=16", "t=64");
    for scheme in base_schemes() {
        print!("{scheme:22}");
        for t in [1, 4, 16, 64] {
            let [round, floor] = compare(
                [side(&spec(scheme, t), Mode::Tuned), floor(scheme, t.into())],
                31,
                Duration::from_millis(500),
            );
            print!("{:>16}", format!("{round:.0} ({:.2})", round / floor));
        }
        println!();
    }
}
