//! Sets three keys up among real `quorate` processes on loopback. Arguments are committee sizes.
#![allow(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

#[allow(dead_code)]
#[path = "../tests/cli/harness/mod.rs"]
mod harness;

use std::time::Instant;

use harness::{Plan, Sandbox};

fn main() {
    let mut sizes: Vec<u16> = std::env::args().filter_map(|argument| argument.parse().ok()).collect();
    if sizes.is_empty() {
        sizes = vec![4, 16, 64];
    }
    println!("members  faults  seconds  rounds  bytes sent per member");
    for members in sizes {
        let sandbox = Sandbox::new();
        // The start is far off, so a round that waited for its deadline could not go unnoticed.
        let plan = Plan { faults: (members - 1) / 2, start_in: 3600, round: "30s", ..Plan::new(1..=members) };
        sandbox.roster("roster.toml", &plan);

        let began = Instant::now();
        let runs = harness::finish(plan.members.iter().map(|&id| sandbox.setup(id)));
        let seconds = began.elapsed().as_secs_f64();

        harness::agreed(&runs);
        let figure = |stderr: &str, unit: &str| -> usize {
            let line = stderr.lines().find(|line| line.starts_with("finished in")).unwrap();
            line.split_once(unit).unwrap().0.rsplit(' ').next().unwrap().parse().unwrap()
        };
        let rounds = figure(&runs[0].stderr, " rounds");
        let bytes = runs.iter().map(|run| figure(&run.stderr, " bytes")).sum::<usize>() / runs.len();
        println!("{members:7}  {:6}  {seconds:7.2}  {rounds:6}  {bytes:21}", plan.faults);
    }
}
