//! No attack buys more than linear work.
//!
//! Work is counted in bytes allocated, which no load on the machine changes: every sum of points
//! allocates in proportion to its terms.

use allocation_counter::measure;
use quorate::Share;

use crate::rig::*;

/// Asserts that four times the members cost less than six times the work.
#[track_caller]
fn assert_linear(
    case: &Case,
    faults: [u16; 2],
    all_at_once: bool,
    attack: impl Fn(&Case) -> (Vec<Item>, Vec<Share>),
) {
    let [small, large] = faults.map(|t| {
        let case = case.resized(1, 1..=2 * t + 1, t, t + 1);
        let (input, shares) = attack(&case);
        let request = case.request(0, &input);
        let run = || {
            if all_at_once { request.collector().pour(&shares) } else { request.collector().feed(&shares) }
        };
        assert_eq!(run().done().outputs, case.truth(&input));
        measure(|| drop(run())).bytes_total
    });
    assert!(large < 6 * small, "{small} bytes, then {large}");
}

#[test]
fn bad_shares_that_trickle_in_cost_linear_work() {
    for case in cases(|case| !case.batch && !case.is_combinatorial() && !case.is_unproved_coin()) {
        assert_linear(&case, [6, 24], false, |case| {
            let (input, t) = (case.input(1), usize::from(case.committee().faults()));
            let mut shares = case.shares(&input);
            shares[t..2 * t].iter_mut().for_each(|share| *share = case.wrong(share));
            (input, shares)
        });
    }
}

#[test]
fn a_ciphertext_with_a_wrong_seed_costs_linear_work() {
    for case in cases(|case| case.is_tdh2() && !case.is_combinatorial()) {
        assert_linear(&case, [6, 24], true, |case| {
            let input = case.around(case.sender(1).wrong_mask());
            let shares = case.shares(&input);
            (input, shares)
        });
    }
}

#[test]
fn enclaves_that_each_spoil_another_item_cost_linear_work() {
    // Only here does the default budget cover every way of leaving one member out.
    for case in cases(|case| case.is_direct() && case.decrypts() && case.batch) {
        assert_linear(&case, [10, 40], true, |case| {
            let input: Vec<Item> = (0..40).map(|number| case.item(number)).collect();
            let (mut shares, t) = (case.shares(&input), usize::from(case.committee().faults()));
            // In the order in which a search leaves members out.
            for slot in 0..40 {
                let share = &mut shares[t - slot * t / 40];
                *share = case.vouch(&case.shift(share, slot, 1));
            }
            (input, shares)
        });
    }
}
