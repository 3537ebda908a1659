//! Quorate's rounds, by the names that cases give them.

use quorate::{Approvals, Scheme};
use quorate_benches::{Attack, Mode, Side, side, spec};

/// The inputs of a `-batch`.
pub const BATCH: usize = 1000;

/// `name` is a scheme's, alone or followed by `-none`, `-mac`, `-garbage`, `-broken` or `-batch`.
pub fn named(name: &str, t: u16) -> Side {
    if let Ok(scheme) = name.parse::<Scheme>() {
        return side(&spec(scheme, t), Mode::Tuned);
    }
    let (scheme, suffix) = name.rsplit_once('-').unwrap();
    let (mut key, mut mode) = (spec(scheme.parse().unwrap(), t), Mode::Tuned);
    match suffix {
        // A base commit may not know this name. Its split coin then has no forensics by default.
        "none" => key.forensics = "none".parse().unwrap_or(key.forensics),
        "mac" => key.approvals = Approvals::Mac,
        "garbage" => mode = Mode::Attacked(Attack::Garbage),
        "broken" => mode = Mode::Attacked(Attack::Broken),
        "batch" => mode = Mode::Batch(BATCH),
        _ => panic!("no round is called {name}"),
    }
    side(&key, mode)
}
