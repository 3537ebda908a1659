use alloc::vec::Vec;
use core::array::from_fn;

use blst::*;

use super::bls12::constants::Z;
use super::bls12::hash::map_to_group;
use super::bls12::pairing::{final_power, miller_loop};
use super::oracle::*;
use super::*;

fn factor(stream: &mut Stream) -> u128 {
    u128::from_le_bytes(*stream.array())
}

/// Three points that lie in G1, and then twelve that do not.
fn assorted(stream: &mut Stream) -> Vec<blst_p1> {
    let member = in_group(*stream.array());
    let mut points = [member, blst_p1::default(), add(&member, &negate(&member))].to_vec();
    points.extend([on_curve(*stream.array()), on_curve(*stream.array())]);
    for order in SMALL_ORDERS {
        let small =
            core::iter::repeat_with(|| of_order(order, *stream.array())).find(|p| p.z != blst_fp::default());
        points.extend(small.into_iter().flat_map(|small| [small, add(&small, &member)]));
    }
    points
}

on_each_back_end! {
    fn sums_of_every_length_and_size_are_right<C>(cpu, stream) {
        let points: Vec<_> = (0..17).map(|_| on_curve(*stream.array())).collect();
        for (count, bits) in [(0, 1), (1, 128), (2, 1), (3, 3), (7, 32), (8, 33), (9, 127), (17, 50)] {
            let factors: Vec<_> = (0..count).map(|_| factor(stream) >> (128 - bits)).collect();
            check_sum(cpu, &factors, &points);
        }
        check_sum(cpu, &[5; 9], &points[..3]);
        let each_digit = u128::MAX / 15;
        for factor in [0, 1, 8, 9, 1 << 127, 7 * each_digit, 8 * each_digit, 8 * each_digit + 1, u128::MAX] {
            check_sum(cpu, &[3, factor], &points);
        }
    }

    fn sums_pass_through_the_identity_and_equal_and_opposite_points<C>(cpu, stream) {
        let points = assorted(stream);
        check_sum(cpu, &points.iter().map(|_| factor(stream) >> 90).collect::<Vec<_>>(), &points);
        for point in points {
            let (some, opposite) = (factor(stream) >> 100, negate(&point));
            check_sum(cpu, &[some, some], &[point, opposite]);
            check_sum(cpu, &[some, some, 33], &[point, point, opposite]);
            // The last step of Horner's rule meets its own total, and then that total's opposite.
            check_sum(cpu, &[16, 8, 8], &[point, point, point]);
            check_sum(cpu, &[16, 8, 8], &[point, opposite, opposite]);
        }
    }

    fn sums_with_the_same_factors_are_right_in_every_lane<C>(cpu, stream) {
        let points = assorted(stream);
        let mut lists: Vec<_> = points.windows(3).map(<[_]>::to_vec).collect();
        let member = points[0];
        lists.extend([[member; 3].into(), [member, negate(&member)].into(), Vec::new()]);
        check_sums(cpu, &[factor(stream) >> 80; 3], &lists);
        for factors in [&[][..], &[0, 0], &[1, 7, 9], &[u128::MAX, 1 << 127, factor(stream)], &[16, 0, 48, 5]] {
            check_sums(cpu, factors, &lists[6..]);
        }
    }

    fn hashes_are_those_of_blst<C>(cpu, stream) {
        let text = stream.array::<300>();
        let messages: Vec<&[u8]> = (0..18).map(|i| &text[..i * i]).collect();
        for (count, tag) in [(0, 5), (1, 0), (9, 43), (18, 300)] {
            check_hashes(cpu, &text[..tag], &messages[..count]);
        }
    }

    fn the_map_to_the_curve_has_no_exceptions<C>(cpu, stream) {
        // The first map takes this to the kernel of the isogeny.
        const TO_KERNEL: [u64; 6] = [
            0x23e1_6e32_52bc_d042, 0x5bbf_450f_9215_6e0e, 0xcd38_efdd_330c_6d4f,
            0xacaa_5f23_f381_6aad, 0x6372_8a7a_1468_d79b, 0x0a26_05e5_991f_cf3e,
        ];
        let number = |words: [u64; 6]| -> blst_fp { output!(blst_fp_from_uint64(words.as_ptr())) };
        let minus = |u: blst_fp| -> blst_fp { output!(blst_fp_cneg(&u, true)) };
        // The denominator of the first candidate is zero at zero, and at this root of -1/11.
        let pole = output!(blst_fp_inverse(&minus(number([11, 0, 0, 0, 0, 0]))));
        let (pole, zero, kernel) = (output!(blst_fp_sqrt(&pole)), number([0; 6]), number(TO_KERNEL));
        let u = on_curve(*stream.array()).x;
        let pairs = [[kernel; 2], [u, minus(u)], [u; 2], [zero, u], [u, pole], [minus(pole), zero], [u, kernel]];
        let expected = pairs.map(|[u, v]| compress(&output!(blst_map_to_g1(&u, &v))));
        assert_eq!(expected[..2], [compress(&blst_p1::default()); 2]);
        let singly = pairs.iter().flat_map(|pair| map_to_group::<C::Vector>(cpu, &[*pair])).collect();
        for points in [map_to_group::<C::Vector>(cpu, &pairs), singly] {
            assert_eq!(points.iter().map(compress).collect::<Vec<_>>(), expected);
        }
    }

    fn polynomials_of_any_points_are_evaluated_exactly<C>(cpu, stream) {
        let points = assorted(stream);
        for (count, x) in [(0, 2), (1, 2), (8, 1), (9, 3), (15, 11), (4, 0xffff)] {
            check_evaluation(cpu, &points[points.len() - count..], x);
        }
        check_evaluation(cpu, &[times(&points[0], 6), negate(&times(&points[0], 5)), points[0]], 5);
    }

    fn only_points_of_g1_are_members_alone_or_in_any_lane<C>(cpu, stream) {
        let mut points = assorted(stream);
        let expected: Vec<_> = (0..points.len()).map(|i| i < 3).collect();
        assert_eq!(points.chunks(2).flat_map(|few| check_membership(cpu, few)).collect::<Vec<_>>(), expected);
        assert_eq!(check_membership(cpu, &points), expected);
        for _ in 0..3 {
            points.rotate_right(2);
            check_membership(cpu, &points[..8]);
        }
    }

    fn only_canonical_encodings_of_g1_decompress<C>(cpu, stream) {
        let mut encodings: Vec<_> = assorted(stream).iter().map(compress).collect();
        let valid = encodings[0];
        for flags in 0..8 {
            for mut bytes in [valid, [0; 48]] {
                bytes[0] = bytes[0] & 0x1f | flags << 5;
                encodings.push(bytes);
            }
        }
        // Half of these abscissas have no point.
        encodings.extend((1..8).map(|change| from_fn(|i| valid[i] ^ (change * u8::from(i == 47)))));
        encodings.extend([[0xff; 48], with_p_added(stream)]);
        assert_eq!(check_decompression(cpu, &encodings).iter().filter(|valid| **valid).count(), 3);
        assert_eq!(check_decompression(cpu, &[encodings[3], valid]), [false, true]);
    }

    fn a_pairing_has_the_value_that_blst_gives<C>(cpu, stream) {
        let (point, (key, lines)) = (in_group(*stream.array()), key(cpu, factor(stream)));
        let expected = blst_fp12::miller_loop(&key, &output!(blst_p1_to_affine(&point))).final_exp();
        let value = final_power(&miller_loop::<C::Vector>(cpu, &[(point, &lines)]));
        assert_eq!(value.conjugate().to_blst(), expected);
    }

    fn a_product_of_pairings_is_one_only_where_it_should_be<C>(cpu, stream) {
        let (hash, secret) = (in_group(*stream.array()), factor(stream));
        let signature = negate(&times(&hash, secret));
        assert!(check_pairing(cpu, &[]));
        assert!(check_pairing(cpu, &[(signature, 1), (hash, secret)]));
        assert!(!check_pairing(cpu, &[(signature, 1), (hash, secret ^ 1)]));
        assert!(!check_pairing(cpu, &[(hash, secret)]));
        // A pairing does not see a part of small order, which is why membership has its own check.
        let small = of_order(SMALL_ORDERS[2], *stream.array());
        let tiny = of_order(3, [1; 48]);
        assert!(check_pairing(cpu, &[(add(&signature, &small), 1), (hash, secret), (tiny, 7)]));
    }

    fn a_product_of_many_pairings_keeps_its_bounds<C>(cpu, stream) {
        let hash = in_group(*stream.array());
        let mut terms: Vec<_> = (1..=10).map(|i| (times(&hash, i), Z.into())).collect();
        terms.push((negate(&times(&hash, Z.into())), 55));
        assert!(check_pairing(cpu, &terms));
    }
}

/// The encoding of a point of G1, with `p` added to its abscissa.
fn with_p_added(stream: &mut Stream) -> [u8; 48] {
    let mut below_p = [0; 48];
    let minus_one: blst_fp = output!(blst_fp_cneg(&blst_fp12::default().fp6[0].fp2[0].fp[0], true));
    // SAFETY: `below_p` has the length of an element.
    unsafe { blst_bendian_from_fp(below_p.as_mut_ptr(), &minus_one) };
    let mut encodings = core::iter::repeat_with(|| compress(&in_group(*stream.array())));
    let (mut bytes, mut carry) = (encodings.find(|bytes| bytes[0] & 0x1f < 5).unwrap(), true);
    for (byte, other) in bytes.iter_mut().zip(below_p).rev() {
        (*byte, carry) = byte.carrying_add(other, carry);
    }
    bytes
}
