//! Every scheme at the paper's sizes: share, verify, combine, and the whole round beside the
//! paper's baseline.
//!
//! With the `sgx` feature and `QUORATE_ENCLAVE` naming a signed image, members run in that enclave,
//! up to `t = 16`: that is 33 enclaves, and 9 GiB.
#![allow(missing_docs)]

use std::cell::LazyCell;
use std::ops::Deref;
use std::time::Duration;

use criterion::{BatchSize, BenchmarkId, Criterion, criterion_group, criterion_main};
use quorate::{Member, Scheme, Share, Variant};
use quorate_benches::{Bench, SIZES, Workload, base_schemes, enclave, generate, spec, with_operation};

/// Members in enclaves, who are set up only if a benchmark that needs them is chosen.
type Enclaves<'a> = Option<&'a dyn Deref<Target = Vec<Member>>>;

fn scheme<O: Workload>(criterion: &mut Criterion, scheme: Scheme, t: u16, enclaves: Enclaves<'_>) {
    let mut group = criterion.benchmark_group(scheme.name());
    let bench = LazyCell::new(|| match enclaves {
        Some(members) => Bench::<O>::among(members, &spec(scheme, t)),
        None => Bench::<O>::dealt(&spec(scheme, t)),
    });
    // A request whose own share is made, with a quorum's shares, that one first.
    let started = || {
        let round = bench.prepare(None);
        let request = bench.member().request(O::input(&round.case)).unwrap();
        let others = round.shares.iter().map(|bytes| Share::from_bytes(bytes).unwrap());
        let shares: Vec<_> = [request.share().unwrap()].into_iter().chain(others).collect();
        (request, shares)
    };

    group.bench_function(BenchmarkId::new("share", t), |timer| {
        let case = O::fresh(bench.member());
        timer.iter(|| bench.member().request(O::input(&case)).unwrap().share().unwrap());
    });
    group.bench_function(BenchmarkId::new("verify", t), |timer| {
        let (request, shares) = started();
        timer.iter(|| request.verify(&shares[1]).unwrap());
    });
    group.bench_function(BenchmarkId::new("combine", t), |timer| {
        let (request, shares) = started();
        let verified: Vec<_> = request.verify_all(&shares).unwrap().into_iter().map(Result::unwrap).collect();
        timer.iter(|| request.combine(&verified).unwrap());
    });
    group.bench_function(BenchmarkId::new("round", t), |timer| {
        timer.iter_batched_ref(|| bench.prepare(None), |round| bench.tuned(round), BatchSize::PerIteration);
    });
    if scheme.variant() == Variant::Standard {
        group.bench_function(BenchmarkId::new("round, one by one", t), |timer| {
            timer.iter_batched_ref(
                || bench.prepare(None),
                |round| bench.one_by_one(round),
                BatchSize::PerIteration,
            );
        });
    }
}

fn schemes(criterion: &mut Criterion) {
    let backend = enclave();
    for t in SIZES.into_iter().filter(|&t| backend.is_none() || t <= 16) {
        let members = backend.as_ref().map(|backend| LazyCell::new(move || generate(t, backend)));
        for each in base_schemes() {
            with_operation!(each, O => scheme::<O>(criterion, each, t, members.as_ref().map(|lazy| lazy as _)));
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));
    targets = schemes
}
criterion_main!(benches);
