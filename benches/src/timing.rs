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

/// Runs one unmeasured round of each side, which builds its tables.
pub fn warm_up(sides: &mut [Side]) {
    for side in sides {
        side();
    }
}

/// Each side's time in microseconds. The sides take turns until they have had `turns` each and
/// `at_least` has passed.
///
/// A turn is as many rounds as fit in 10 ms, and at least one, so that a short round is not
/// always measured on the caches that the other side left. The first side gets the median of its
/// turns. The others get that times their median ratio to it, turn by turn, since a machine's speed
/// can change during a run.
pub fn alternate(sides: &mut [Side], turns: usize, at_least: Duration) -> Vec<f64> {
    let turn = |side: &mut Side| {
        let (began, mut rounds) = (Instant::now(), Vec::new());
        while rounds.is_empty() || began.elapsed() < TURN {
            rounds.push(side().as_secs_f64() * 1e6);
        }
        median(rounds)
    };
    let (start, mut times) = (Instant::now(), Vec::<Vec<f64>>::new());
    while times.len() < turns || start.elapsed() < at_least {
        times.push(sides.iter_mut().map(turn).collect());
    }
    let first = median(times.iter().map(|turn| turn[0]).collect());
    let ratio = |side: usize| median(times.iter().map(|turn| turn[side] / turn[0]).collect());
    (0..sides.len()).map(|side| first * ratio(side)).collect()
}

/// [`warm_up`], then [`alternate`].
pub fn compare<const N: usize>(mut sides: [Side; N], turns: usize, at_least: Duration) -> [f64; N] {
    warm_up(&mut sides);
    alternate(&mut sides, turns, at_least).try_into().unwrap()
}
