//! Looks for secrets in the time that the vector lanes take, by the method of dudect (Reparaz, Balasch and
//! Verbauwhede, 2017).
//!
//! Each operation runs on a fixed secret and on random ones, in random order. Welch's `t` compares the two
//! sets of times. A `|t|` above 10 is a leak, and a real leak's grows with the number of runs.

use std::hint::black_box;
use std::process::ExitCode;
use std::time::Instant;

use quorate_common::internal::math::group::{Field, Scalar};
use quorate_common::internal::math::lanes::cpu;
use quorate_common::internal::math::lanes::curve25519::{Backend, Point, on_avx2, on_ifma};

const LEAK: f64 = 10.0;

/// One secret, in each form that an operation takes.
#[derive(Clone, Copy)]
struct Secret {
    bytes: [u8; 32],
    scalar: Scalar,
    point: Point,
}

type Operation = fn(&dyn Backend, &Secret);

/// Each operation, and how many times longer it takes than the quickest.
const OPERATIONS: [(&str, usize, Operation); 8] = [
    ("fixed base", 1, |lanes, secret| keep(lanes.multiply_base(&secret.scalar))),
    ("Ed25519 encoding", 1, |_, secret| keep(secret.point.encode_edwards())),
    ("ristretto255 encoding, one", 1, |lanes, secret| {
        lanes.encode_ristretto(&[secret.point], black_box(&mut [[0; 32]]))
    }),
    ("ristretto255 encoding, four", 1, |lanes, secret| {
        lanes.encode_ristretto(&[secret.point; 4], black_box(&mut [[0; 32]; 4]))
    }),
    ("variable base, one", 5, |lanes, secret| {
        lanes.multiply_each(black_box(&mut [Point::BASE]), &secret.scalar)
    }),
    ("variable base, four", 10, |lanes, secret| {
        lanes.multiply_each(black_box(&mut [Point::BASE; 4]), &secret.scalar)
    }),
    ("X25519, one", 5, |lanes, secret| lanes.x25519_each(black_box(&mut [[9; 32]]), &secret.bytes)),
    ("X25519, four", 10, |lanes, secret| lanes.x25519_each(black_box(&mut [[9; 32]; 4]), &secret.bytes)),
];

/// This one takes variable time. If it shows no leak, the measurement is too noisy to mean anything.
const CONTROL: Operation = |lanes, secret| keep(lanes.vartime_sum(&[secret.scalar], &[Point::BASE]));

fn keep<T>(value: T) {
    black_box(value);
}

fn secret(lanes: &dyn Backend, bytes: [u8; 32]) -> Secret {
    let scalar = Scalar::from_bytes_mod_order(bytes);
    Secret { bytes, scalar, point: lanes.multiply_base(&scalar) }
}

/// Welch's `t`, over runs that say whether their secret was the fixed one.
fn welch(runs: &[(f64, bool)]) -> f64 {
    let [(mean_a, error_a), (mean_b, error_b)] = [true, false].map(|class| {
        let times: Vec<f64> = runs.iter().filter(|run| run.1 == class).map(|run| run.0).collect();
        let count = times.len() as f64;
        let mean = times.iter().sum::<f64>() / count;
        (mean, times.iter().map(|time| (time - mean).powi(2)).sum::<f64>() / (count - 1.0) / count)
    });
    (mean_a - mean_b) / (error_a + error_b).sqrt()
}

/// The largest `|t|`, with more or fewer of the slowest runs left out, since interruptions make those.
fn measure(lanes: &dyn Backend, operation: Operation, fixed: Secret, count: usize) -> f64 {
    let mut runs = Vec::with_capacity(count);
    while runs.len() < count {
        // Both classes are prepared alike and beforehand, so that only the values differ.
        let draw = |_| (secret(lanes, rand::random()), rand::random());
        let drawn: Vec<(Secret, bool)> = (0..256).map(draw).collect();
        let secrets: Vec<_> =
            drawn.iter().map(|&(random, is_fixed)| if is_fixed { fixed } else { random }).collect();
        let time = |secret| {
            let start = Instant::now();
            operation(lanes, black_box(secret));
            start.elapsed().as_nanos() as f64
        };
        let times: Vec<f64> = secrets.iter().map(time).collect();
        runs.extend(times.into_iter().zip(drawn.iter().map(|drawn| drawn.1)));
    }
    // The sort is stable, so equal times stay in their random order.
    runs.sort_by(|a, b| a.0.total_cmp(&b.0));
    [25, 50, 75, 90, 99]
        .map(|percent| welch(&runs[..runs.len() * percent / 100]).abs())
        .into_iter()
        .fold(0.0, f64::max)
}

fn main() -> ExitCode {
    let count: usize =
        std::env::args().nth(1).map_or(200_000, |text| text.parse().expect("a number of runs"));
    let mut sound = true;
    for (name, lanes) in [("IFMA", cpu::ifma().map(on_ifma)), ("AVX2", on_avx2())] {
        let Some(lanes) = lanes else {
            println!("{name}: this processor does not have it");
            continue;
        };
        // Zero has the plainest digits and gives the identity. A random one shows what a repeated secret teaches
        // the branch predictor and the caches.
        let fixed =
            [Scalar::ZERO, Scalar::from_wide(&rand::random())].map(|scalar| secret(lanes, scalar.encode()));
        for (what, cost, operation) in OPERATIONS {
            let [zero, other] = fixed.map(|fixed| measure(lanes, operation, fixed, count / cost));
            println!(
                "{name}  {what:28} {:7} runs  |t| = {zero:5.1} for zero, {other:5.1} for another",
                count / cost
            );
            sound &= zero.max(other) < LEAK;
        }
        let control = measure(lanes, CONTROL, fixed[1], count / 5);
        println!("{name}  {:28} {:7} runs  |t| = {control:5.1}", "control, which must leak", count / 5);
        sound &= control > LEAK;
    }
    if sound { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
