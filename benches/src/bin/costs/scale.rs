//! How a round's time and memory grow with the committee, when all are honest and when `t` enclaves
//! are broken.

use quorate::Scheme;
use quorate_benches::{Attack, Bench, Workload, base_schemes, spec, timed, with_operation};

use crate::HEAP;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Arrival {
    Honest,
    /// The wrong shares come before any right one.
    BrokenFirst,
    /// The wrong shares come one by one, each completing a quorum.
    BrokenTrickle,
}

/// The median time in milliseconds, and the most heap that a round took, in KiB.
fn measure<O: Workload>(bench: &Bench<O>, t: usize, arrival: Arrival) -> (f64, usize) {
    let mut runs = [(); 3].map(|()| {
        let mut round = bench.prepare((arrival != Arrival::Honest).then_some(Attack::Broken));
        if arrival == Arrival::BrokenTrickle {
            round.shares[..2 * t - 1].rotate_left(t);
        }
        HEAP.reset_peak_usage();
        let before = HEAP.current_usage();
        let (done, time) = timed(|| bench.tuned(&round));
        let heap = HEAP.peak_usage() - before;
        bench.check(&round.case, &done.output);
        assert_eq!(
            done.bad_shares.iter().filter(|bad| bad.evidence.is_some()).count(),
            round.shares.len() - t
        );
        (time, heap)
    });
    runs.sort_unstable();
    (runs[1].0.as_secs_f64() * 1e3, runs[1].1 >> 10)
}

fn rows<O: Workload>(scheme: Scheme) {
    let benches = [6, 64, 511].map(|t| (Bench::<O>::dealt(&spec(scheme, t)), usize::from(t)));
    let attacks = if spec(scheme, 1).has_forensics() {
        &[Arrival::BrokenFirst, Arrival::BrokenTrickle][..]
    } else {
        &[]
    };
    for &arrival in [Arrival::Honest].iter().chain(attacks) {
        print!("{scheme:22}{:15}", format!("{arrival:?}"));
        for (bench, t) in &benches {
            let (milliseconds, heap) = measure(bench, *t, arrival);
            print!("{:>22}", format!("{milliseconds:.2} ms {heap:5} KiB"));
        }
        println!();
    }
}

pub fn report() {
    println!("Software back end, one thread: a round's median CPU time, and its peak heap.");
    println!("{:37}{:>22}{:>22}{:>22}", "", "n=13", "n=129", "n=1023");
    for scheme in base_schemes() {
        with_operation!(scheme, O => rows::<O>(scheme));
    }
}
