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

/// The middle value, or the upper of the two.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Each side's time in microseconds. After one unmeasured round each, the sides take turns until
/// they have had `turns` each and `at_least` has passed.
///
/// A turn is as many rounds as fit in 10 ms, and at least one, so that a short round is not
/// always measured on the caches that the other side left. The first side gets the median of its
/// turns. The others get that times their median ratio to it, turn by turn, since a machine's speed
/// can change during a run.
pub fn compare<const N: usize>(mut sides: [Side; N], turns: usize, at_least: Duration) -> [f64; N] {
    for side in &mut sides {
        side();
    }
    let turn = |side: &mut Side| {
        let (began, mut rounds) = (ThreadTime::now(), Vec::new());
        while rounds.is_empty() || began.elapsed() < TURN {
            rounds.push(side().as_secs_f64() * 1e6);
        }
        median(rounds)
    };
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < turns || start.elapsed() < at_least {
        times.push(sides.each_mut().map(turn));
    }
    let first = median(times.iter().map(|turn| turn[0]).collect());
    std::array::from_fn(|side| first * median(times.iter().map(|turn| turn[side] / turn[0]).collect()))
}
