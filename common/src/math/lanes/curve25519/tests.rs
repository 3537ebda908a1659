//! Every back end against `curve25519-dalek`, on seeded inputs and on the curve's awkward points.

use core::cell::Cell;

use curve25519_dalek::constants::{EIGHT_TORSION, X25519_LOW_ORDER_POINTS};
use curve25519_dalek::edwards::CompressedEdwardsY;
use curve25519_dalek::ristretto::CompressedRistretto;
use curve25519_dalek::traits::VartimeMultiscalarMul;
use curve25519_dalek::{EdwardsPoint, MontgomeryPoint, RistrettoPoint};

use super::*;
use crate::math::lanes::cpu;
use crate::math::transcript::{Stream, Transcript};

std::thread_local! {
    /// What [`backend`] gives in this thread, in place of the processor's choice.
    pub static CHOSEN: Cell<Option<Option<&'static dyn Backend>>> = const { Cell::new(None) };
}

/// Runs `check` with no lanes, with the stand-in, and with each back end that this processor has.
pub fn with_every_backend(mut check: impl FnMut()) {
    let present = [cpu::ifma().map(on_ifma), on_avx2()].into_iter().filter(Option::is_some);
    for chosen in [None, Some(on_ifma(cpu::StandIn))].into_iter().chain(present) {
        CHOSEN.set(Some(chosen));
        check();
    }
    CHOSEN.set(None);
}

fn on_every_backend(check: impl Fn(&dyn Backend, &mut Stream)) {
    with_every_backend(|| {
        backend().into_iter().for_each(|backend| check(backend, &mut Transcript::new("test").stream()))
    });
}

/// Scalars whose digits are extreme or carry far, and then random ones.
fn scalars(stream: &mut Stream, count: usize) -> Vec<Scalar> {
    let filled = [0x77, 0x88, 0x80, 0xff].map(|byte| {
        let mut bytes = [byte; 32];
        bytes[31] &= 0x0f;
        Scalar::from_bytes_mod_order(bytes)
    });
    let small = [Scalar::ZERO, Scalar::ONE, -Scalar::ONE, Scalar::from(1u128 << 60), Scalar::from(u128::MAX)];
    small.into_iter().chain(filled).chain(core::iter::repeat_with(|| stream.scalar())).take(count).collect()
}

/// Points of small order, of mixed order and of prime order, with repeats.
fn points(stream: &mut Stream, count: usize) -> Vec<EdwardsPoint> {
    let (step, mut point) = (EdwardsPoint::mul_base(&stream.scalar()), EdwardsPoint::default());
    let next = |i: usize| {
        point += if i % 7 == 3 { EdwardsPoint::default() } else { step };
        if i % 5 == 1 { EIGHT_TORSION[i % 8] } else { point + EIGHT_TORSION[i / 4 % 8] }
    };
    (0..count).map(next).collect()
}

fn import(backend: &dyn Backend, points: &[EdwardsPoint]) -> Vec<Point> {
    let encodings: Vec<_> = EdwardsPoint::compress_batch_alloc(points).iter().map(|point| point.0).collect();
    backend.decode_edwards(&encodings).into_iter().map(Option::unwrap).collect()
}

/// Also checks `T`, which the encoding does not show.
#[track_caller]
fn assert_is(point: &Point, expected: EdwardsPoint) {
    let [x, y, z, t] = point.0.each_ref().map(Single::new);
    assert_eq!((point.encode_edwards(), x.mul(&y).words()), (expected.compress().0, z.mul(&t).words()));
}

/// The numbers near 0 and near `p`, the points of small order, and random bytes, with either top bit.
fn awkward_encodings(stream: &mut Stream) -> Vec<[u8; 32]> {
    let with_first = |first, rest| core::array::from_fn(|i| if i == 0 { first } else { rest });
    let mut all: Vec<[u8; 32]> = (0..20).map(|n| with_first(n, 0)).collect();
    all.extend((0xea..=0xff).map(|n| with_first(n, 0xff)));
    all.extend(EIGHT_TORSION.map(|point| point.compress().0));
    all.push(field::to_bytes(&field::SQRT_M1));
    all.extend((0..30).map(|_| *stream.array()));
    all.extend(all.clone().into_iter().map(|mut bytes| {
        bytes[31] ^= 0x80;
        bytes
    }));
    all
}

/// Runs of each length that takes another path: a lone item, part of a vector, and more than a group.
fn runs<T>(items: &[T]) -> impl Iterator<Item = &[T]> {
    items.chunks(1).step_by(3).chain([&items[..0], &items[..2], &items[2..11], items])
}

#[test]
fn edwards_points_decode_as_zip_215_says() {
    on_every_backend(|backend, stream| {
        for run in runs(&awkward_encodings(stream)) {
            for (bytes, point) in run.iter().zip(backend.decode_edwards(run)) {
                let expected = CompressedEdwardsY(*bytes).decompress();
                assert_eq!(point.is_some(), expected.is_some(), "{bytes:?}");
                point.into_iter().zip(expected).for_each(|(point, expected)| assert_is(&point, expected));
            }
        }
    });
}

#[test]
fn ristretto_accepts_only_canonical_encodings_and_writes_them_again() {
    on_every_backend(|backend, stream| {
        let mut encodings = awkward_encodings(stream);
        for _ in 0..10 {
            let valid = RistrettoPoint::mul_base(&stream.scalar()).compress().0;
            let (negative, mut top_bit) = (Single::new(&field::to_words(&valid)).neg().words(), valid);
            top_bit[31] |= 0x80;
            encodings.extend([valid, field::to_bytes(&negative), top_bit]);
        }
        for run in runs(&encodings) {
            let decoded = backend.decode_ristretto(run);
            let valid = run.iter().filter(|bytes| CompressedRistretto(**bytes).decompress().is_some());
            let (valid, points): (Vec<_>, Vec<_>) =
                (valid.copied().collect(), decoded.into_iter().flatten().collect());
            let mut written = vec![[0; 32]; points.len()];
            backend.encode_ristretto(&points, &mut written);
            assert_eq!(written, valid);
        }
    });
}

#[test]
fn all_four_points_of_a_ristretto_element_are_equal_and_encode_alike() {
    on_every_backend(|backend, stream| {
        for scalar in scalars(stream, 12) {
            let four =
                import(backend, &[0, 2, 4, 6].map(|i| EdwardsPoint::mul_base(&scalar) + EIGHT_TORSION[i]));
            let mut written = [[0; 32]; 4];
            backend.encode_ristretto(&four, &mut written);
            assert_eq!(written, [RistrettoPoint::mul_base(&scalar).compress().0; 4]);
            for point in &four {
                assert!(point.equals_in_ristretto(&four[0]));
                assert!(!point.equals_in_ristretto(&backend.add(&four[0], &Point::BASE)));
            }
        }
    });
}

#[test]
fn uniform_bytes_give_the_same_element() {
    on_every_backend(|backend, stream| {
        let halves = awkward_encodings(stream);
        let uniform = halves.as_flattened().as_chunks::<64>().0;
        let mut written = vec![[0; 32]; uniform.len()];
        backend.encode_ristretto(&backend.derive_ristretto(uniform), &mut written);
        for (bytes, written) in uniform.iter().zip(written) {
            assert_eq!(written, RistrettoPoint::from_uniform_bytes(bytes).compress().0);
        }
    });
}

#[test]
fn points_of_any_order_add_and_multiply() {
    on_every_backend(|backend, stream| {
        let expected = points(stream, 11);
        let points = import(backend, &expected);
        for (a, b) in (0..11).flat_map(|a| (0..=a).map(move |b| (a, b))) {
            assert_is(&backend.add(&points[a], &points[b].negated()), expected[a] - expected[b]);
        }
        for (scalar, len) in scalars(stream, 12).iter().zip([9, 10, 11, 2].into_iter().cycle()) {
            let mut products = points[..len].to_vec();
            backend.multiply_each(&mut products, scalar);
            products.iter().zip(&expected).for_each(|(product, point)| assert_is(product, point * scalar));
        }
    });
}

#[test]
fn a_tabled_point_multiplies() {
    on_every_backend(|backend, stream| {
        let point = EdwardsPoint::mul_base(&stream.scalar());
        let table = backend.secret_comb(&import(backend, &[point])[0]);
        for scalar in scalars(stream, 30) {
            assert_is(&backend.multiply_fixed(&table, &scalar), point * scalar);
            assert_is(&backend.multiply_base(&scalar), EdwardsPoint::mul_base(&scalar));
        }
    });
}

#[test]
fn sums_of_every_size_agree() {
    on_every_backend(|backend, stream| {
        let expected = points(stream, 1500);
        let (points, scalars) = (import(backend, &expected), scalars(stream, 1500));
        let singles = (0..12).map(|i| i..i + 1);
        for range in singles.chain([0, 2, 3, 17, 65, 319, 320, 600, 1500].map(|len| 0..len)) {
            let sum =
                EdwardsPoint::vartime_multiscalar_mul(&scalars[range.clone()], &expected[range.clone()]);
            assert_is(&backend.vartime_sum(&scalars[range.clone()], &points[range]), sum);
        }
    });
}

#[test]
fn sums_that_share_short_factors_agree() {
    on_every_backend(|backend, stream| {
        let expected = points(stream, 5 * 9);
        let (points, scale) = (import(backend, &expected), stream.scalar());
        let lists: Vec<_> = points.chunks(5).map(<[_]>::to_vec).collect();
        let cases =
            [([0u128; 5], None), ([1, 0, 1, 7, 7], None), ([u128::MAX, 3, 1 << 70, 12345, 99], Some(&scale))];
        for (factors, scale) in cases {
            let sums = backend.vartime_short_sums(&factors, scale, &lists);
            assert_eq!(sums.len(), 9);
            for (sum, list) in sums.iter().zip(expected.chunks(5)) {
                let unscaled = EdwardsPoint::vartime_multiscalar_mul(factors.map(Scalar::from), list);
                assert_is(sum, unscaled * scale.unwrap_or(&Scalar::ONE));
            }
        }
    });
}

#[test]
fn each_signature_gets_the_verdict_of_zip_215() {
    on_every_backend(|backend, stream| {
        let secrets: [Scalar; 3] = core::array::from_fn(|_| stream.scalar());
        let keys = secrets.map(|secret| EdwardsPoint::mul_base(&secret));
        // The nonce is zero for the awkward encodings, so that those of small order are valid.
        let mut nonces: Vec<_> = awkward_encodings(stream).into_iter().map(|r| (Scalar::ZERO, r)).collect();
        for (i, nonce) in scalars(stream, 24).into_iter().enumerate() {
            let point = EdwardsPoint::mul_base(&nonce);
            nonces.insert(3 * i, (nonce, [point, point + EIGHT_TORSION[i % 8], -point][i % 3].compress().0));
        }
        let challenges = scalars(stream, nonces.len());
        for (blocks, len) in [([4; 3], nonces.len()), ([2; 3], 12), ([1; 3], 12), ([4, 1, 2], 12)] {
            let table = |i: usize| {
                backend.public_comb(&import(backend, &keys)[i], blocks[i] * PublicComb::BLOCK_SIZE)
            };
            let tables = [0, 1, 2].map(table);
            let case = |i: usize| {
                let ((nonce, r), k) = (&nonces[i], challenges[i]);
                let (key, s) = (i / 3 % 3, nonce + k * secrets[i / 3 % 3]);
                let error = CompressedEdwardsY(*r).decompress().map(|r| EdwardsPoint::mul_base(nonce) - r);
                (Equation { key: &tables[key], r, k, s }, error.is_some_and(|error| error.is_small_order()))
            };
            let (equations, expected): (Vec<_>, Vec<_>) = (0..len).map(case).unzip();
            assert!(expected.contains(&true) && expected.contains(&false));
            assert_eq!(backend.vartime_verify(&equations), expected);
            for range in [0..0, 0..1, 3..4, 6..7, 2..4, 3..6, 3..7, 1..6] {
                assert_eq!(backend.vartime_verify(&equations[range.clone()]), expected[range]);
            }
        }
    });
}

#[test]
fn x25519_agrees_on_the_curve_on_its_twist_and_at_low_order() {
    on_every_backend(|backend, stream| {
        let mut points: Vec<_> = X25519_LOW_ORDER_POINTS.iter().map(|point| point.0).collect();
        points.extend(awkward_encodings(stream).into_iter().step_by(5));
        for (i, run) in runs(&points).enumerate() {
            let (secret, mut products) =
                ([*stream.array(), [0; 32], [0xff; 32], *stream.array()][i % 4], run.to_vec());
            backend.x25519_each(&mut products, &secret);
            for (point, product) in run.iter().zip(products) {
                assert_eq!(product, MontgomeryPoint(*point).mul_clamped(secret).0);
            }
        }
    });
}

/// Paints the stack, runs `work`, and counts the bytes that it left there, below the few frames that wait for it.
#[cfg(target_os = "linux")]
fn left_on_the_stack(work: &dyn Fn()) -> usize {
    use std::os::unix::fs::FileExt;

    const DEPTH: usize = 256 << 10;
    const PAINT: u8 = 0xa5;
    let (memory, mut copy) = (std::fs::File::open("/proc/self/mem").unwrap(), vec![0; DEPTH - (2 << 10)]);
    let bottom = Plain.kernel(|| core::hint::black_box(&mut [PAINT; DEPTH]).as_ptr().addr());
    work();
    memory.read_exact_at(&mut copy, bottom as u64).unwrap();
    copy.iter().filter(|&&byte| byte != 0 && byte != PAINT).count()
}

#[test]
#[cfg(target_os = "linux")]
fn work_on_secrets_leaves_nothing_on_the_stack() {
    on_every_backend(|backend, stream| {
        let (secret, table) = (stream.scalar(), backend.secret_comb(&Point::BASE));
        let point = backend.multiply_fixed(&table, &secret);
        // The wiping function's own calls leave a return address or two.
        let assert_clean = |work: &dyn Fn()| assert!(left_on_the_stack(work) < 32);
        assert_clean(&|| _ = backend.multiply_fixed(&table, &secret));
        assert_clean(&|| _ = core::hint::black_box(point.encode_edwards()));
        for count in [1, 9] {
            assert_clean(&|| backend.multiply_each(&mut vec![point; count], &secret));
            assert_clean(&|| backend.encode_ristretto(&vec![point; count], &mut vec![[0; 32]; count]));
            assert_clean(&|| backend.x25519_each(&mut vec![[9; 32]; count], secret.as_bytes()));
        }
        assert!(left_on_the_stack(&|| _ = backend.vartime_sum(&[secret], &[point])) > 200);
    });
}
