//! One side of a `/release` case: `worker ROUND T`, or `worker setup MEMBERS`.
//!
//! For each line on standard input it takes a turn, and prints its time in nanoseconds. This
//! directory is also built in the base commit's tree, so it may use only what both trees have.

mod rounds;

use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use quorate::{Backend, KeySpec, Quorum, Scheme};
use quorate_benches::{Side, median};

/// As long as the turns of `ratios`, which so asks once for each.
const TURN: Duration = Duration::from_millis(10);

/// An honest set-up of three keys among `n`. Its time is the processor time for each member.
fn setup(n: u16) -> Side {
    let t = (n - 1) / 2;
    let key = |name, scheme, quorum| KeySpec::new(name, scheme, Quorum::new(quorum).unwrap());
    let keys = [
        key("signing", Scheme::SplitSignature, n - t),
        key("mempool", Scheme::SplitEncryption, t + 1),
        key("coin", Scheme::CommonCoin, t + 1),
    ];
    Box::new(move || {
        let began = ProcessTime::now();
        let made = quorate::setup::local(n, t, &keys, &Backend::software()).unwrap();
        let time = began.elapsed();
        assert_eq!(made.members.len(), usize::from(n));
        time / n.into()
    })
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [name, size] = &arguments[..] else { panic!("usage: worker ROUND T, or worker setup MEMBERS") };
    let size = size.parse().unwrap();
    let mut side = if name == "setup" { setup(size) } else { rounds::named(name, size) };
    for _ in std::io::stdin().lines().map_while(Result::ok) {
        let (began, mut times) = (Instant::now(), Vec::new());
        while times.is_empty() || began.elapsed() < TURN {
            times.push(side().as_nanos() as f64);
        }
        println!("{:.0}", median(times));
    }
}
