//! Measures Quorate against the paper's baseline and against other libraries.
//!
//! Prints a JSON line for each cell on standard output, and a table on standard error. Arguments
//! narrow it to the cases whose names contain one of them.

mod blsttc;
mod commonware;

use std::time::Duration;

use commonware::Checking;
use quorate::{Approvals, Scheme};
use quorate_benches::{Attack, Mode, Side, compare, side, spec};

const SIZES: [u16; 4] = [1, 4, 16, 64];
const BATCH: usize = 1000;

type Maker = Box<dyn Fn(u16) -> Side>;

/// A comparison, and the ratio to reach at each size. Zero skips a size.
struct Case(&'static str, Maker, Maker, [f64; 4]);

fn ours(scheme: Scheme, mode: Mode) -> Maker {
    Box::new(move |t| side(&spec(scheme, t), mode))
}

fn cases() -> Vec<Case> {
    use Scheme::*;
    let tuned = |scheme| ours(scheme, Mode::Tuned);
    let baseline = |scheme| ours(scheme, Mode::OneByOne);
    let attacked = |attack| ours(SplitSignature, Mode::Attacked(attack));
    let peer = |checking| -> Maker { Box::new(move |t| commonware::side(t, checking)) };
    let batch = |name, scheme, targets| {
        Case(name, ours(scheme, Mode::Batch(BATCH)), ours(scheme, Mode::Singles(BATCH)), targets)
    };
    let with_macs = Box::new(|t| {
        let mut key = spec(CommonSignature, t);
        key.approvals = Approvals::Mac;
        side(&key, Mode::Tuned)
    });
    vec![
        Case("common-encryption", tuned(CommonEncryption), baseline(StandardEncryption), [3., 4., 5.5, 6.5]),
        Case("common-signature", tuned(CommonSignature), baseline(StandardSignature), [21., 30., 48., 55.]),
        Case("common-coin", tuned(CommonCoin), baseline(StandardCoin), [4., 5., 6.5, 7.]),
        Case("split-encryption", tuned(SplitEncryption), baseline(StandardEncryption), [1.5, 2.3, 4.5, 7.]),
        Case("split-signature", tuned(SplitSignature), baseline(StandardSignature), [1.8, 4., 10., 16.]),
        Case("split-coin", tuned(SplitCoin), baseline(StandardCoin), [1.7, 2.2, 2.9, 3.3]),
        Case("baseline/commonware", baseline(StandardSignature), peer(Checking::EachShare), [1.; 4]),
        Case(
            "standard-signature/commonware",
            tuned(StandardSignature),
            peer(Checking::Result),
            [1.1, 1.25, 1.7, 2.],
        ),
        Case(
            "split-signature/commonware",
            tuned(SplitSignature),
            peer(Checking::Result),
            [1.1, 1.25, 1.7, 2.],
        ),
        Case(
            "common-signature/commonware",
            tuned(CommonSignature),
            peer(Checking::Result),
            [12., 10., 8., 6.],
        ),
        Case("common-signature-mac/commonware", with_macs, peer(Checking::Result), [70., 80., 100., 120.]),
        Case(
            "split-encryption/blsttc",
            tuned(SplitEncryption),
            Box::new(blsttc::side),
            [15., 28., 60., 100.],
        ),
        Case(
            "split-signature-garbage/commonware",
            attacked(Attack::Garbage),
            peer(Checking::UnderAttack),
            [0., 0., 8., 11.],
        ),
        Case(
            "split-signature-broken/commonware",
            attacked(Attack::Broken),
            peer(Checking::UnderAttack),
            [0., 0., 1., 1.],
        ),
        batch("split-encryption-batch", SplitEncryption, [0., 0., 1.3, 0.]),
        batch("common-encryption-batch", CommonEncryption, [0., 0., 5., 15.]),
    ]
}

fn main() {
    let filters: Vec<String> = std::env::args().skip(1).collect();
    let mut table = format!("{:36}", "ratio (target); ! marks a miss");
    SIZES.iter().for_each(|t| table += &format!("{:>17}", format!("t={t} ")));
    for Case(name, ours, other, targets) in cases() {
        if !filters.is_empty() && !filters.iter().any(|filter| name.contains(filter)) {
            continue;
        }
        table += &format!("\n{name:36}");
        for (t, target) in SIZES.into_iter().zip(targets) {
            if target == 0. {
                table += &format!("{:>17}", "- ");
                continue;
            }
            let rounds = if name.ends_with("batch") { 3 } else { 15 };
            let [ours_us, other_us] = compare([ours(t), other(t)], rounds, Duration::from_millis(1500));
            let ratio = other_us / ours_us;
            println!(
                r#"{{"case": "{name}", "t": {t}, "ratio": {ratio:.2}, "ours_us": {ours_us:.1}, "other_us": {other_us:.1}}}"#
            );
            table += &format!(
                "{:>17}",
                format!("{ratio:.2} ({target}){}", if ratio < target { '!' } else { ' ' })
            );
        }
    }
    eprintln!("Software back end, one thread, median CPU time of a round.\n{table}");
}
