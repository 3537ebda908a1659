//! Times several sides in turn, so that whatever else the machine does falls on all alike.

use std::hint::black_box;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;

const TURN: Duration = Duration::from_millis(10);

/// Prepares a round, runs and checks it, and returns the time of the run alone.
pub type Side = Box<dyn FnMut() -> Duration>;

/// The result of `work`, and the CPU time that this thread spent on it.
///
/// Both clocks can only overstate that: the thread's by the system call that reads it, which shows in
/// the shortest rounds, and the wall's by any time that the thread was not running.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let (thread, wall) = (ThreadTime::now(), Instant::now());
    let result = black_box(work());
    (result, wall.elapsed().min(thread.elapsed()))
}

/// Each side's median in microseconds. After one unmeasured round each, the sides take turns until
/// they have had `turns` each and `at_least` has passed.
///
/// A turn is as many rounds as fit in 10 ms, and at least one, so that a short round is not
/// always measured on the caches that the other side left.
pub fn compare<const N: usize>(mut sides: [Side; N], turns: usize, at_least: Duration) -> [f64; N] {
    for side in &mut sides {
        side();
    }
    let (start, mut samples) = (Instant::now(), [const { Vec::new() }; N]);
    for _ in (0..).take_while(|&turn| turn < turns || start.elapsed() < at_least) {
        for (side, samples) in sides.iter_mut().zip(&mut samples) {
            let turn = ThreadTime::now();
            samples.push(side());
            while turn.elapsed() < TURN {
                samples.push(side());
            }
        }
    }
    samples.map(|mut samples| {
        samples.sort_unstable();
        samples[samples.len() / 2].as_secs_f64() * 1e6
    })
}
