//! Times several sides in turn, so that whatever else the machine does falls on all alike.

use std::hint::black_box;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;

/// Prepares a round, runs and checks it, and returns the time of the run alone.
pub type Side = Box<dyn FnMut() -> Duration>;

/// The result of `work`, and the CPU time that this thread spent on it.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = ThreadTime::now();
    let result = black_box(work());
    (result, start.elapsed())
}

/// Each side's median in microseconds. After one unmeasured round each, the sides take turns until
/// they have run `rounds` times and `at_least` has passed.
pub fn compare<const N: usize>(mut sides: [Side; N], rounds: usize, at_least: Duration) -> [f64; N] {
    for side in &mut sides {
        side();
    }
    let (start, mut samples) = (Instant::now(), [const { Vec::new() }; N]);
    while samples[0].len() < rounds || start.elapsed() < at_least {
        for (side, samples) in sides.iter_mut().zip(&mut samples) {
            samples.push(side());
        }
    }
    samples.map(|mut samples| {
        samples.sort_unstable();
        samples[samples.len() / 2].as_secs_f64() * 1e6
    })
}
