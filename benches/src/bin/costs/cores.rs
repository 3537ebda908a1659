//! What a second core buys: for one member used from two threads, and for a batch under `rayon`.
//!
//! These are wall-clock times, so they need an idle machine.

use std::time::{Duration, Instant};

use quorate::Scheme;
use quorate_benches::{Bench, Workload, base_schemes, spec, with_operation};

const T: u16 = 16;

/// The time with one thread over the time with two, each the best of five turns.
fn speedup(work: impl Fn(usize)) -> f64 {
    let mut best = [Duration::MAX; 2];
    for _ in 0..5 {
        for (threads, best) in (1..).zip(&mut best) {
            let start = Instant::now();
            work(threads);
            *best = start.elapsed().min(*best);
        }
    }
    best[0].div_duration_f64(best[1])
}

fn threads<O: Workload>(scheme: Scheme) -> f64 {
    let bench = Bench::<O>::dealt(&spec(scheme, T));
    let rounds: Vec<_> = (0..64).map(|_| bench.prepare(None)).collect();
    bench.check(&rounds[0].case, &bench.tuned(&rounds[0]).output);
    speedup(|threads| {
        std::thread::scope(|scope| {
            for part in rounds.chunks(rounds.len() / threads) {
                scope.spawn(|| part.iter().for_each(|round| drop(bench.tuned(round))));
            }
        });
    })
}

#[cfg(feature = "rayon")]
fn batch(scheme: Scheme) -> f64 {
    let bench = Bench::<quorate::Decrypt>::dealt(&spec(scheme, T));
    let (cases, shares) = bench.prepare_batch(1000);
    let pools = [1, 2].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    speedup(|threads| {
        let outputs = pools[threads - 1].install(|| bench.batch(&cases, &shares));
        cases.iter().zip(&outputs).for_each(|(case, output)| bench.check(case, output));
    })
}

pub fn report() {
    println!("Software back end, t={T}: throughput on two threads over that on one.");
    for scheme in base_schemes() {
        println!("{scheme:22}{:.2}", with_operation!(scheme, O => threads::<O>(scheme)));
    }
    #[cfg(feature = "rayon")]
    for scheme in [Scheme::SplitEncryption, Scheme::CommonEncryption] {
        println!("{scheme:22}{:.2} for one batch of 1,000, with rayon", batch(scheme));
    }
}
