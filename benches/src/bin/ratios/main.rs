//! Measures Quorate against the paper's baseline, other libraries, and an earlier commit of its own.
//!
//! Prints a JSON line for each cell on standard output, and a table on standard error.
//!
//! `ratios all` runs every round, and `ratios release` the `/release` ones. Further words keep the
//! cases whose names contain one of them, and numbers choose the values of `t`.
//! `ratios setup MEMBERS...` compares set-up with the base commit's.

#[cfg(feature = "peers")]
mod blsttc;
mod cases;
#[cfg(feature = "peers")]
mod commonware;
#[cfg(feature = "peers")]
mod dkls;
#[cfg(feature = "peers")]
mod frost;
#[path = "../worker/rounds.rs"]
mod rounds;
mod workers;

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::time::Duration;

use cases::Case;
use quorate_benches::{alternate, warm_up};

/// Prints a cell's line, and gives its ratio. `times` has ours first.
fn report(name: &str, t: u16, times: &[f64]) -> f64 {
    let (ours_us, other_us) = (times[0], times[1..].iter().copied().fold(f64::INFINITY, f64::min));
    let ratio = other_us / ours_us;
    println!(
        r#"{{"case": "{name}", "t": {t}, "ratio": {ratio:.2}, "ours_us": {ours_us:.1}, "other_us": {other_us:.1}}}"#
    );
    ratio
}

fn rounds(mut cases: Vec<Case>, words: &[String], sizes: &[u16]) -> Result<(), String> {
    let is_chosen = |case: &Case, word: &String| case.name.contains(word);
    if let Some(word) = words.iter().find(|word| !cases.iter().any(|case| is_chosen(case, word))) {
        let names: Vec<_> = cases.iter().map(|case| &case.name[..]).collect();
        return Err(format!("no case's name contains {word:?}; they are {}", names.join(", ")));
    }
    cases.retain(|case| words.is_empty() || words.iter().any(|word| is_chosen(case, word)));
    let sizes_of = |case: &Case| if sizes.is_empty() { case.sizes } else { sizes };
    let columns: BTreeSet<u16> = cases.iter().flat_map(sizes_of).copied().collect();

    let mut table = format!("{:36}", "the other side's time over ours");
    columns.iter().for_each(|t| table += &format!("{:>9}", format!("t={t}")));
    for case in &cases {
        table += &format!("\n{:36}", case.name);
        for &t in &columns {
            if !sizes_of(case).contains(&t) {
                table += &format!("{:>9}", "-");
                continue;
            }
            let (mut sides, turns) = ((case.sides)(t), if case.name.contains("-batch") { 5 } else { 15 });
            warm_up(&mut sides);
            let times = alternate(&mut sides, turns, Duration::from_millis(1500));
            table += &format!("{:>9.2}", report(&case.name, t, &times));
        }
    }
    eprintln!("Software back end, one thread, median CPU time of a round.\n{table}");
    Ok(())
}

/// A turn is a whole set-up, which is too long to need a warm-up.
fn setup(sizes: &[u16]) {
    for &n in sizes {
        let times = alternate(&mut workers::sides("setup", n), 3, Duration::ZERO);
        let ratio = report("setup/release", (n - 1) / 2, &times);
        let [ours, base] = [times[0] / 1e3, times[1] / 1e3];
        eprintln!(
            "Set-up among {n}: {ours:.0} ms for each member, and {base:.0} ms at the base ({ratio:.2})."
        );
    }
}

fn main() -> ExitCode {
    let (mut arguments, mut words, mut sizes) = (std::env::args().skip(1), Vec::new(), Vec::new());
    let which = arguments.next();
    for argument in arguments {
        match argument.parse() {
            Ok(size @ 1..) => sizes.push(size),
            _ => words.push(argument),
        }
    }
    let outcome = match which.as_deref() {
        Some("all") => {
            let mut all = cases::own();
            #[cfg(feature = "peers")]
            all.extend(cases::peers());
            all.extend(cases::release());
            rounds(all, &words, &sizes)
        }
        Some("release") => rounds(cases::release(), &words, &sizes),
        Some("setup") if words.is_empty() && !sizes.is_empty() => {
            setup(&sizes);
            Ok(())
        }
        _ => Err("usage: ratios all|release [TEXT]... [T]..., or ratios setup MEMBERS...".into()),
    };
    outcome.map_or_else(
        |message| {
            eprintln!("{message}");
            ExitCode::from(2)
        },
        |()| ExitCode::SUCCESS,
    )
}
