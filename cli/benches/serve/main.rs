//! Four `quorate serve` processes on loopback, beside the same rounds in the library alone. It needs Linux's `/proc`.
//!
//! Arguments name the cases to run. With `memory`, it checks instead that memory stays flat through 100,000 requests.
#![allow(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

#[allow(dead_code)]
#[path = "../../tests/cli/serve/cluster.rs"]
mod cluster;
#[allow(dead_code)]
#[path = "../../tests/cli/harness/mod.rs"]
mod harness;
#[allow(dead_code)]
#[path = "../../tests/cli/serve/http.rs"]
mod http;
mod library;
mod load;

use std::ops::Range;
use std::time::Instant;

use cluster::{ALL, Cluster};
use load::Case;

const KEYS: &str = "--key frost=split-signature-ed25519 --key bids=split-encryption --key coin=common-coin,approvals=mac \
                    --key ecdsa=standard-signature-secp256k1,protocol=djnpo";
/// The service and the library take turns this often, so that both meet the same noise.
const TURNS: u64 = 4;

fn main() {
    let names = Vec::from_iter(std::env::args().skip(1).filter(|argument| !argument.starts_with('-')));
    let mut cluster = Cluster::new(KEYS);
    cluster.launch(&ALL, "");
    cluster.settle();
    ALL.into_iter()
        .for_each(|id| cluster.wait_until(id, "presignatures{key=\"ecdsa\"}", |stock| stock == 16.0));
    if names == ["memory"] {
        return memory(&cluster);
    }
    println!("                 a second        ratio by      processor µs       loaded ms         alone ms");
    println!(
        "case      service  library   clock  processor  service  library     p50     p99     p50     p99"
    );
    let is_named = |name: &str| names.is_empty() || names.iter().any(|given| given == name);
    for (name, case, count) in
        [("bls", Case::Bls, 400), ("frost", Case::Frost, 1200), ("decrypt", Case::Decrypt, 64)]
    {
        if is_named(name) {
            compare(&cluster, name, &case, count);
        }
    }
    if is_named("ecdsa") {
        presigned(&cluster);
    }
}

/// `/proc`'s name for each member.
fn pids(cluster: &Cluster) -> [String; 4] {
    ALL.map(|id| cluster.sandbox.text(&format!("{id}.pid")).trim().to_owned())
}

/// Seconds on the clock, and of these processes' processor time.
fn measure(pids: &[String], work: impl FnOnce()) -> [f64; 2] {
    let seconds = |pid: &String| {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
        let times = stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(2);
        times.map(|ticks| ticks.parse::<f64>().unwrap() / 100.0).sum::<f64>()
    };
    let (began, before) = (Instant::now(), pids.iter().map(seconds).sum::<f64>());
    work();
    [began.elapsed().as_secs_f64(), pids.iter().map(seconds).sum::<f64>() - before]
}

fn percentiles(mut milliseconds: Vec<f64>) -> String {
    milliseconds.sort_by(f64::total_cmp);
    String::from_iter(
        [50, 99].map(|percent| format!("{:8.1}", milliseconds[milliseconds.len() * percent / 100])),
    )
}

fn compare(cluster: &Cluster, name: &str, case: &Case, count: u64) {
    let (members, block) = (library::open(cluster), load::block(cluster));
    let serve = |numbers: Range<u64>, window| {
        load::run(cluster, &ALL, numbers, window, |number| case.call(&block, number))
    };
    let (mut service, mut alone, mut loaded) = ([0.0; 2], [0.0; 2], Vec::new());
    let add = |sum: &mut [f64; 2], part: [f64; 2]| *sum = [sum[0] + part[0], sum[1] + part[1]];
    // Tables are built, and FROST's offers stocked.
    serve(u64::MAX - 32..u64::MAX, 16);
    library::run(&members, case, &block, 0..16);
    for numbers in (0..TURNS).map(|turn| turn * count..(turn + 1) * count) {
        add(&mut service, measure(&pids(cluster), || loaded.extend(serve(numbers.clone(), 32))));
        add(&mut alone, measure(&["self".into()], || library::run(&members, case, &block, numbers)));
    }
    let total = (TURNS * count) as f64;
    println!(
        "{name:8} {:8.0} {:8.0} {:7.2} {:10.2} {:8.0} {:8.0}{}{}",
        total / service[0],
        total / alone[0],
        alone[0] / service[0],
        alone[1] / service[1],
        1e6 * service[1] / total,
        1e6 * alone[1] / total,
        percentiles(loaded),
        percentiles(serve(TURNS * count..TURNS * count + 100, 1)),
    );
}

/// Few enough that no member's stock runs out.
fn presigned(cluster: &Cluster) {
    let times = load::run(cluster, &ALL, 0..16, 1, |number| Case::Ecdsa.call(&[], number));
    let total = |series| {
        ALL.map(|id| cluster.metric(id, &format!("{series}_total{{key=\"ecdsa\"}}"))).iter().sum::<f64>()
    };
    let rounds = total("coordinated_rounds") / total("coordinated");
    println!(
        "{:79}{}",
        format!("ecdsa, presigned: {rounds:.2} round trips for each signature"),
        percentiles(times)
    );
}

/// Every limit is reached in the first third: member 4 is never asked, so it holds all that it may for later.
fn memory(cluster: &Cluster) {
    let resident = || {
        pids(cluster).map(|pid| {
            let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
            let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
            line.trim_end_matches("kB").trim().parse::<u64>().unwrap()
        })
    };
    let block = load::block(cluster);
    let call = |number| match number % 100 {
        0 => Case::Bls.call(&[], number),
        1 | 2 => Case::Frost.call(&[], number),
        3 => Case::Decrypt.call(&block[..20], number / 100),
        _ => ("coin/toss", format!("\"number\":{number}")),
    };
    println!("requests  resident KiB of each member");
    let sizes = Vec::from_iter((0..10).map(|part| {
        load::run(cluster, &[1, 2, 3], part * 10_000..(part + 1) * 10_000, 64, call);
        let sizes = resident();
        println!("{:8}  {sizes:?}", (part + 1) * 10_000);
        sizes
    }));
    // A leak of 32 bytes for each request would be more.
    assert!(sizes[2].iter().zip(sizes[9]).all(|(early, late)| late < early + 2048), "memory has grown");
}
