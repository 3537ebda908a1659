//! CPU time for each finalized block: Quorate's keys against the engine's own threshold BLS.
//!
//! Arguments: the numbers of validators, by default 4, 16 and 64. The schemes take turns, and each
//! figure is the median of three runs. From 64 validators on there is one, which averages over more
//! of them.
#![allow(clippy::indexing_slicing, clippy::unwrap_used)]

mod run;
#[path = "../../simulation/mod.rs"]
mod simulation;
mod timed;

use std::num::NonZeroU32;

use commonware_consensus::simplex::scheme::bls12381_threshold::{standard, vrf};
use commonware_cryptography::bls12381::dkg::feldman_desmedt::deal_anonymous;
use commonware_cryptography::bls12381::primitives::group::Share;
use commonware_cryptography::bls12381::primitives::sharing::{Mode, Sharing};
use commonware_cryptography::bls12381::primitives::variant::MinSig;
use commonware_utils::ordered::Set;
use commonware_utils::{N3f1, test_rng};
use quorate::Approvals::{self, Mac, Signed};
use quorate::Scheme::{self, *};
use quorate::testing::Dealer;
use quorate_commonware::Config;

use run::{Cost, Faulty, measure};
use simulation::{NAMESPACE, Peer, faults, peer, spec, validators};

#[derive(Clone, Copy)]
enum Contender {
    /// Its signatures are in G1, which is faster than G2 for all that a validator does.
    Engine(Mode),
    EngineWithSeed(Mode),
    Quorate(Scheme, Approvals, Option<Scheme>),
}
use Contender::*;

/// In each group, the ratios are to the faster of the engine's two ways to number its shares.
const GROUPS: [&[(&str, Contender)]; 2] = [
    &[
        ("engine BLS, counter", Engine(Mode::NonZeroCounter)),
        ("engine BLS, roots of unity", Engine(Mode::RootsOfUnity)),
        ("standard", Quorate(StandardSignature, Signed, None)),
        ("split", Quorate(SplitSignature, Signed, None)),
        ("common, signed approvals", Quorate(CommonSignature, Signed, None)),
        ("common, MAC approvals", Quorate(CommonSignature, Mac, None)),
    ],
    &[
        ("engine BLS + seed, counter", EngineWithSeed(Mode::NonZeroCounter)),
        ("engine BLS + seed, roots of unity", EngineWithSeed(Mode::RootsOfUnity)),
        ("standard + coin", Quorate(StandardSignature, Signed, Some(StandardCoinBls))),
        ("split + coin", Quorate(SplitSignature, Signed, Some(SplitCoinBls))),
    ],
];

type Signer<S> = fn(&[u8], Set<Peer>, Sharing<MinSig>, Share) -> Option<S>;

fn engine_schemes<S>(n: u16, mode: Mode, signer: Signer<S>) -> Vec<S> {
    let peers = Set::from_iter_dedup((1..=n).map(peer));
    let (sharing, shares) =
        deal_anonymous::<MinSig, N3f1>(test_rng(), mode, NonZeroU32::new(n.into()).unwrap());
    shares
        .into_iter()
        .map(|share| signer(NAMESPACE, peers.clone(), sharing.clone(), share).unwrap())
        .collect()
}

impl Contender {
    fn run(self, n: u16, faulty: Faulty) -> Option<Cost> {
        let blocks = (64 / usize::from(n)).max(2);
        let (scheme, approvals, coin) = match self {
            Quorate(SplitSignature, approvals, coin) => (SplitSignature, approvals, coin),
            // Only a split share can be validly signed and wrong.
            _ if faulty == Faulty::Broken => return None,
            Quorate(scheme, approvals, coin) => (scheme, approvals, coin),
            Engine(mode) => {
                return Some(measure(engine_schemes(n, mode, standard::Scheme::signer), faulty, blocks));
            }
            EngineWithSeed(mode) => {
                return Some(measure(engine_schemes(n, mode, vrf::Scheme::signer), faulty, blocks));
            }
        };
        let mut keys = vec![spec("votes", scheme, n)];
        keys[0].approvals = approvals;
        keys.extend(coin.map(|coin| spec("leaders", coin, n)));
        let dealer = Dealer::new(1, 1..=n, faults(n), &keys).unwrap();

        let mut seats = validators(dealer.committee());
        seats.sort_by(|a, b| a.1.cmp(&b.1));
        let schemes = seats.iter().zip(0..).map(|(&(id, _), seat)| {
            let broken = faulty == Faulty::Broken && seat >= n - faults(n);
            let member = if broken { dealer.broken_member(id) } else { dealer.member(id) }.unwrap();
            let config = Config::new(NAMESPACE, member.key("votes").unwrap());
            let config = member.key("leaders").into_iter().fold(config, Config::coin);
            quorate_commonware::Scheme::<_>::new(config, seats.clone()).unwrap()
        });
        Some(measure(schemes.collect(), faulty, blocks))
    }
}

fn median(runs: &[Cost]) -> Cost {
    let middle = |part: fn(&Cost) -> f64| {
        let mut values: Vec<_> = runs.iter().map(part).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    Cost { cryptography: middle(|cost| cost.cryptography), total: middle(|cost| cost.total) }
}

fn compare(n: u16, group: &[(&str, Contender)], conditions: &[Faulty]) {
    let rows: Vec<_> =
        conditions.iter().flat_map(|faulty| group.iter().map(move |row| (row, *faulty))).collect();
    let mut runs = vec![Vec::new(); rows.len()];
    for _ in 0..if n < 64 { 3 } else { 1 } {
        for (((_, contender), faulty), runs) in rows.iter().zip(&mut runs) {
            runs.extend(contender.run(n, *faulty));
        }
    }
    let (first, second) = (median(&runs[0]), median(&runs[1]));
    let (best_cryptography, best_total) =
        (first.cryptography.min(second.cryptography), first.total.min(second.total));
    for (((name, _), faulty), runs) in rows.iter().zip(&runs).filter(|(_, runs)| !runs.is_empty()) {
        let Cost { cryptography, total } = median(runs);
        let condition = match faulty {
            Faulty::Honest => "honest",
            Faulty::Misplace => "f wrong shares",
            Faulty::Broken => "f broken enclaves",
        };
        println!(
            "| {n:2} | {condition:17} | {name:33} | {cryptography:7.3} | {:6.2} | {total:7.2} | {:5.2} |",
            best_cryptography / cryptography,
            best_total / total,
        );
    }
}

fn main() {
    let given: Vec<u16> = std::env::args().filter_map(|argument| argument.parse().ok()).collect();
    assert!(given.iter().all(|n| (4..=256).contains(n)), "give numbers of validators from 4 to 256");
    println!("Milliseconds of CPU for each finalized block and honest validator, on software enclaves.");
    println!("Each speed-up is over the engine's own scheme. The total includes the simulated network.\n");
    println!(
        "| n | faulty | scheme | cryptography | speed-up | total | speed-up |\n|--:|---|---|--:|--:|--:|--:|"
    );
    for n in if given.is_empty() { vec![4, 16, 64] } else { given } {
        for group in GROUPS {
            compare(n, group, &[Faulty::Honest]);
            compare(n, group, &[Faulty::Misplace, Faulty::Broken]);
        }
    }
}
