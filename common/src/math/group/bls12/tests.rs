//! Both back ends of each function, side by side. Without IFMA, `blst` is tested alone.

use super::g1::LAMBDA;
use super::pairing::{CACHE_LIMIT, product_is_one};
use super::*;
use crate::math::lanes::bls12::tests::oracle::{self, SMALL_ORDERS};
use crate::math::lanes::cpu::Avx512;
use crate::math::transcript::{Stream, Transcript};

fn back_ends() -> impl Iterator<Item = Option<Avx512>> {
    [None].into_iter().chain(ifma().map(Some))
}

/// Points in G1, of each small order, with a part of each kind, and the identity.
fn assorted(stream: &mut Stream) -> Vec<G1> {
    let member = G1::mul_base(&stream.scalar());
    let small =
        SMALL_ORDERS.into_iter().chain([3, 3, 11]).map(|order| G1(oracle::of_order(order, *stream.array())));
    small.flat_map(|small| [small, small + member]).chain([member, -member, member, G1::identity()]).collect()
}

#[test]
fn a_scalar_splits_into_two_short_ones() {
    let (mut stream, number) = (Transcript::new("test").stream(), Fr::from_u128);
    let edges = [0, 1, LAMBDA / 2, LAMBDA / 2 + 1, LAMBDA - 1, LAMBDA, LAMBDA + 1].map(number);
    let mut scalars: Vec<Fr> = edges.iter().flat_map(|&a| edges.map(|b| a + b * number(LAMBDA))).collect();
    scalars.extend((0..200).map(|_| stream.scalar::<Fr>()));
    for scalar in scalars {
        let [a, b] = g1::split(&scalar).map(|part| {
            assert!(part.unsigned_abs() <= LAMBDA / 2 + 2);
            if part < 0 { -number(part.unsigned_abs()) } else { number(part.unsigned_abs()) }
        });
        assert!(a + b * number(LAMBDA) == scalar);
    }
}

#[test]
fn every_back_end_sums_points_outside_the_group_exactly() {
    let mut stream = Transcript::new("test").stream();
    let points = assorted(&mut stream);
    let long: Vec<G1> =
        points.iter().cycle().take(70).copied().filter(|point| point.0.x != Default::default()).collect();
    let lists = [1, 2, 5].into_iter().flat_map(|count| points.windows(count)).chain([&points[..], &long]);
    for (round, points) in lists.enumerate() {
        let factors: Vec<u128> =
            points.iter().map(|_| u128::from_le_bytes(*stream.array()) >> (round % 3 * 60)).collect();
        let terms = factors.iter().zip(points).map(|(&factor, point)| G1(oracle::times(&point.0, factor)));
        let expected = terms.fold(G1::identity(), Add::add);
        let scalars: Vec<Fr> = points.iter().map(|_| stream.scalar()).collect();
        for cpu in back_ends() {
            assert_eq!(g1::short_sum(cpu, &factors, points), expected, "{round}");
            assert_eq!(g1::sum(cpu, &scalars, points), g1::sum(None, &scalars, points), "{round}");
        }
    }
}

#[test]
fn every_back_end_sums_a_batch_as_it_sums_each_list() {
    let mut stream = Transcript::new("test").stream();
    let lists: Vec<Vec<G1>> = assorted(&mut stream).windows(3).map(<[_]>::to_vec).collect();
    for scale in [None, Some(Fr::from_u128(0)), Some(-Fr::from_u128(5)), Some(stream.scalar())] {
        let factors = [3, u128::from_le_bytes(*stream.array()), 0x1_0000_0021];
        let expected = crate::math::group::short_sums_in_turn(&factors, scale, &lists);
        for cpu in back_ends() {
            assert_eq!(g1::short_sums(cpu, &factors, scale, &lists), expected);
        }
    }
}

#[test]
fn every_back_end_evaluates_a_polynomial_alike() {
    let points = assorted(&mut Transcript::new("test").stream());
    for (count, x) in [(0, 1), (1, 5), (8, 0), (8, 1), (9, 3), (7, u16::MAX), (points.len(), 11)] {
        let powers: Vec<u128> = (0..count).map(|k| u128::from(x).pow(k as u32)).collect();
        for cpu in back_ends() {
            assert_eq!(g1::evaluate(cpu, &points[..count], x), g1::short_sum(None, &powers, &points), "{x}");
        }
    }
}

#[test]
fn every_back_end_hashes_alike() {
    let messages: [&[u8]; 3] = [b"", b"abc", &[7; 200]];
    assert_eq!(G1::hash_each(b"test", &messages), g1::hash(None, b"test", &messages));
    assert_eq!(G1::hash(b"test", b"abc"), g1::hash(None, b"test", &messages)[1]);
}

#[test]
fn normalising_changes_no_point() {
    let points = assorted(&mut Transcript::new("test").stream());
    for points in [&points[..0], &points[1..2], &points[4..10], &points] {
        assert_eq!(G1::normalise(points.into()), points);
    }
}

#[test]
fn every_back_end_decodes_only_lists_of_members() {
    let mut stream = Transcript::new("test").stream();
    let members: Vec<G1> = (0..9).map(|_| G1::mul_base(&stream.scalar())).collect();
    let (encodings, stranger): (Vec<_>, _) =
        (members.iter().map(G1::to_bytes).collect(), G1(oracle::on_curve(*stream.array())));
    assert_eq!(G1::from_bytes_all(&encodings.as_flattened()[..97]), None);
    for cpu in back_ends() {
        assert_eq!(g1::in_subgroup(cpu, &[members[0], stranger, G1::identity()]), [true, false, true]);
        for count in [0, 1, 2, 9] {
            assert_eq!(g1::decompress(cpu, &encodings[..count]).unwrap(), members[..count]);
            for bad in [stranger, G1::identity()] {
                assert_eq!(g1::decompress(cpu, &[&encodings[..count], &[bad.to_bytes()]].concat()), None);
            }
        }
    }
}

#[test]
fn every_back_end_reads_points_of_the_curve_and_finds_their_prime_parts() {
    let mut stream = Transcript::new("test").stream();
    let member = G1::mul_base(&stream.scalar());
    // With `x = 1`, `x³ + 4` is not a square.
    let mut off_curve = [0; 48];
    (off_curve[0], off_curve[47]) = (0x80, 1);
    for small in SMALL_ORDERS.map(|order| G1(oracle::of_order(order, *stream.array()))) {
        let points = [member, member + small];
        assert_eq!(points.map(G1::vartime_prime_part), [member; 2]);
        assert_eq!(small.vartime_prime_part(), G1::identity());
        for cpu in back_ends() {
            assert_eq!(g1::decompress_on_curve(cpu, &points.map(|it| it.to_bytes())).unwrap(), points);
            for bad in [off_curve, G1::identity().to_bytes()] {
                assert_eq!(g1::decompress_on_curve(cpu, &[member.to_bytes(), bad]), None);
            }
        }
    }
}

#[test]
fn every_back_end_gives_a_pairing_check_the_same_verdict() {
    let secret: Fr = Transcript::new("test").scalar();
    let (hash, nothing) = (G1::hash(b"test", b"message"), G1::identity());
    for cpu in back_ends() {
        let [generator, key, no_key] = [G2::generator(), G2::mul_base(&secret), G2::identity()]
            .map(|key| Lines::for_back_end(cpu, &key));
        let right = [(hash * -secret, &generator), (hash, &key)];
        assert!(product_is_one(cpu, &right));
        assert!(!product_is_one(cpu, &[right[0], (hash.double(), &key)]));
        assert!(!product_is_one(cpu, &[right[0], right[1], (nothing, &key)]));
        assert!(!product_is_one(cpu, &[right[0], right[1], (hash, &no_key)]));
    }
}

#[test]
fn cached_lines_are_limited_and_give_their_room_back() {
    let mut caches: Vec<_> = (0..=CACHE_LIMIT).map(|_| CachedLines::default()).collect();
    caches.iter().for_each(|cache| cache.with(&G2::identity(), |_| ()));
    assert!(caches[0].is_filled() && !caches[CACHE_LIMIT].is_filled());

    let (late, hash) = (CachedLines::default(), G1::hash(b"test", b"message"));
    let passes = || late.with(&G2::generator(), |lines| pairs_with(&hash, &[(hash, lines)]));
    assert!(passes() && !late.is_filled());
    caches.clear();
    assert!(passes() && late.is_filled() && passes());
}
