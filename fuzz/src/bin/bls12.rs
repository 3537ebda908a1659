//! BLS12-381 in the lanes against `blst`, on the stand-in and on the processor's own instructions.
//!
//! Points are built from each other, so that equal, opposite and small-order ones meet often.
#![no_main]

extern crate alloc;

#[allow(dead_code)]
#[path = "../../../common/src/math/lanes/bls12/ffi.rs"]
mod ffi;
#[path = "../../../common/src/math/lanes/bls12/tests/oracle.rs"]
mod oracle;

use std::array::from_fn;

use blst::blst_p1;
use ffi::output;
use libfuzzer_sys::fuzz_target;
use oracle::*;
use quorate_common::internal::math::lanes::bls12;
use quorate_common::internal::math::lanes::cpu::{Ifma, StandIn, ifma};
use quorate_fuzz::{Tape, sow};

const CHECKS: u8 = 7;

fn factor(tape: &mut Tape<'_>) -> u128 {
    (0..tape.below(17)).fold(0, |factor, _| factor << 8 | u128::from(tape.byte()))
}

fn seed(tape: &mut Tape<'_>) -> [u8; 48] {
    let length = tape.below(49);
    from_fn(|i| if i < length { tape.byte() } else { 0 })
}

fn points(tape: &mut Tape<'_>) -> Vec<blst_p1> {
    let mut points = vec![blst_p1::default()];
    for _ in 0..=tape.below(18) {
        points.push(match tape.below(7) {
            0 => in_group(seed(tape)),
            1 => on_curve(seed(tape)),
            2 => of_order(*tape.pick(&SMALL_ORDERS), seed(tape)),
            3 => *tape.pick(&points),
            4 => negate(tape.pick(&points)),
            5 => add(tape.pick(&points), tape.pick(&points)),
            _ => times(tape.pick(&points), factor(tape)),
        });
    }
    points.split_off(1)
}

fn check<C: Ifma>(cpu: C, tape: &mut Tape<'_>) {
    let (kind, points) = (tape.byte() % CHECKS, points(tape));
    let factors: Vec<u128> = points.iter().map(|_| factor(tape)).collect();
    match kind {
        0 => check_sum(cpu, &factors, &points),
        1 => {
            let terms = 1 + tape.below(points.len());
            check_sums(cpu, &factors[..terms], &points.windows(terms).map(<[_]>::to_vec).collect::<Vec<_>>());
        }
        2 => check_evaluation(cpu, &points, (factors[0] as u64).max(1)),
        3 => drop(check_membership(cpu, &points)),
        4 => {
            let edited = points.iter().filter_map(|point| tape.edit(&compress(point)).first_chunk().copied());
            check_decompression(cpu, &edited.collect::<Vec<_>>());
        }
        5 => check_hashes(cpu, &tape.edit(b"tag"), &tape.0.chunks(20).take(10).collect::<Vec<_>>()),
        _ => {
            // The last term makes the product one, unless its key is changed.
            let mut terms: Vec<_> = points.into_iter().zip(factors).take(3).collect();
            let total =
                terms.iter().fold(blst_p1::default(), |sum, (point, key)| add(&sum, &times(point, *key)));
            let key = 1 + u128::from(tape.byte());
            terms.push((negate(&total), key));
            assert!(check_pairing(cpu, &terms) || key != 1);
        }
    }
}

fuzz_target!(init: sow((0..CHECKS).map(|kind| [kind, 9].into_iter().chain(0..200).collect())), |data: &[u8]| {
    check(StandIn, &mut Tape(data));
    if let Some(cpu) = ifma() {
        check(cpu, &mut Tape(data));
    }
});
