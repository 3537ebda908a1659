//! Charging each member for its own calls.

use std::time::Duration;

use quorate::{Committee, Sealed};
use quorate_benches::{median, timed};

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

/// What one member has used.
#[derive(Clone, Default)]
pub struct Meter {
    time: Duration,
    heap: isize,
    peak_heap: isize,
    pub bytes_sent: usize,
}

impl Meter {
    pub fn charge<T>(&mut self, work: impl FnOnce() -> T) -> T {
        HEAP.reset_peak_usage();
        let without_it = HEAP.current_usage() as isize - self.heap;
        let (result, time) = timed(work);
        self.time += time;
        self.heap = HEAP.current_usage() as isize - without_it;
        self.peak_heap = self.peak_heap.max(HEAP.peak_usage() as isize - without_it);
        result
    }
}

/// What a run made, and what it cost.
pub struct Measured {
    pub committee: Committee,
    pub sealed: Vec<Sealed>,
    pub meters: Vec<Meter>,
    /// Its rounds, or its phases.
    pub steps: usize,
    pub bytes_on_log: usize,
}

impl Measured {
    pub const HEADING: &str =
        "run                   n    t  steps  time, ms  peak heap, MB  sent, kB  on the log, kB";

    /// The median member's processor time, in milliseconds.
    pub fn time(&self) -> f64 {
        self.typical(|meter| meter.time.as_secs_f64() * 1e3)
    }

    fn typical(&self, figure: fn(&Meter) -> f64) -> f64 {
        median(self.meters.iter().map(figure).collect())
    }

    pub fn print(&self, what: &str) {
        println!(
            "{what:<18} {:>4} {:>4} {:>6} {:>9.0} {:>14.1} {:>9.1} {:>15.1}",
            self.committee.size(),
            self.committee.faults(),
            self.steps,
            self.time(),
            self.typical(|meter| meter.peak_heap as f64 / 1e6),
            self.typical(|meter| meter.bytes_sent as f64 / 1e3),
            self.bytes_on_log as f64 / 1e3,
        );
    }
}
