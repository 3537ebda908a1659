//! What a second core buys: for one member used from two threads, and for a batch under `rayon`.
//!
//! These are wall-clock times, so they need an idle machine.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use quorate::Scheme;
use quorate_benches::{Bench, Workload, base_schemes, median, spec, timed, with_operation};

const T: u16 = 16;

/// The median, over nine turns, of the time with one thread over the time with two.
fn speedup(work: impl Fn(usize)) -> f64 {
    let time = |threads| {
        let start = Instant::now();
        work(threads);
        start.elapsed()
    };
    median((0..9).map(|_| time(1).div_duration_f64(time(2))).collect())
}

/// The threads take rounds from one queue, which holds about half a second of work.
fn threads<O: Workload>(scheme: Scheme) -> f64 {
    let bench = Bench::<O>::dealt(&spec(scheme, T));
    let rounds: Vec<_> = (0..64).map(|_| bench.prepare(None)).collect();
    bench.check(&rounds[0].case, &bench.tuned(&rounds[0]).output);
    let count = Duration::from_millis(500).div_duration_f64(timed(|| bench.tuned(&rounds[1])).1) as usize;
    speedup(|threads| {
        let taken = AtomicUsize::new(0);
        let queue =
            || std::iter::repeat_with(|| taken.fetch_add(1, Relaxed)).take_while(|&next| next < count);
        std::thread::scope(|scope| {
            for _ in 0..threads {
                scope.spawn(|| queue().for_each(|next| drop(bench.tuned(&rounds[next % rounds.len()]))));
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
