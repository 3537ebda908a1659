//! Each step of every interactive scheme, at the paper's sizes, on the software back end.
#![allow(missing_docs)]

use std::cell::LazyCell;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode, criterion_group, criterion_main};
use quorate::Scheme;
use quorate_benches::{JobBench, SIZES, Step};

fn scheme(criterion: &mut Criterion, scheme: Scheme, t: u16) {
    let (mut group, bench) =
        (criterion.benchmark_group(scheme.name()), LazyCell::new(|| JobBench::new(scheme, t)));
    // All signers must run for one to be timed.
    group.sampling_mode(SamplingMode::Flat);
    let steps: &[Step] = match scheme.has_forensics() {
        true => &[Step::Ticket, Step::Coordinate],
        false => &[Step::Offer, Step::Ticket, Step::Letters, Step::Spend, Step::Coordinate],
    };
    for &step in steps {
        let once = || {
            if step == Step::Spend {
                bench.presign();
            }
            bench.sign()[&step]
        };
        let name = BenchmarkId::new(format!("{step:?}").to_lowercase(), t);
        group.bench_function(name, |timer| timer.iter_custom(|runs| (0..runs).map(|_| once()).sum()));
    }
}

fn schemes(criterion: &mut Criterion) {
    for t in SIZES {
        Scheme::ALL.iter().filter(|each| each.is_interactive()).for_each(|&each| scheme(criterion, each, t));
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));
    targets = schemes
}
criterion_main!(benches);
