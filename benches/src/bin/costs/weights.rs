//! What weights cost: 100 validators whose stakes fall as 1/rank, with a total weight of 400.

use std::time::Duration;

use quorate::testing::Dealer;
use quorate::{Key, KeySpec, MemberId, Progress, Quorum, Scheme, Share, Variant, setup};
use quorate_benches::{Attack, Side, Workload, compare, timed, with_operation};
use rand::seq::SliceRandom;

const TOTAL: u16 = 400;
const FAULTS: u16 = 133;

/// The members of a round, by their places: the faulty ones, and then honest ones who weigh a quorum.
fn draw(weights: &[u16], quorum: u16, faults: u16) -> (Vec<usize>, Vec<usize>) {
    let mut order: Vec<usize> = (0..weights.len()).collect();
    order.shuffle(&mut rand::rng());
    let (mut faulty, mut honest, mut bad, mut good) = (Vec::new(), Vec::new(), 0, 0);
    for place in order {
        if bad + weights[place] <= faults {
            bad += weights[place];
            faulty.push(place);
        } else if good < quorum {
            good += weights[place];
            honest.push(place);
        }
    }
    (faulty, honest)
}

/// Rounds with one random set of members, of whom the first honest one is timed. Each has a fresh input.
fn side<O: Workload>(
    spec: &KeySpec,
    weights: &[u16],
    (faulty, honest): &(Vec<usize>, Vec<usize>),
    attack: Attack,
) -> Side {
    let total: u16 = weights.iter().sum();
    let faults = FAULTS.min(spec.quorum.get() - 1).min(total - spec.quorum.get());
    let dealer =
        Dealer::weighted(1, (1..).zip(weights.iter().copied()), faults, std::slice::from_ref(spec)).unwrap();
    let keys = |places: &[usize], broken: bool| -> Vec<Key<O>> {
        let ids = places.iter().map(|&place| MemberId::new(place as u16 + 1).unwrap());
        let members = ids.map(|id| if broken { dealer.broken_member(id) } else { dealer.member(id) });
        members.map(|member| member.unwrap().key(&spec.name).unwrap()).collect()
    };
    let (faulty, honest) = (keys(faulty, attack == Attack::Broken), keys(honest, false));
    Box::new(move || {
        let case = O::fresh(&honest[0]);
        let share = |key: &Key<O>| key.request(O::input(&case)).unwrap().share().unwrap();
        let lie =
            |key| if attack == Attack::Broken { share(key) } else { dealer.forge(&share(key)).unwrap() };
        let others: Vec<_> =
            faulty.iter().map(lie).chain(honest[1..].iter().map(share)).map(|it| it.to_bytes()).collect();
        let round = || {
            let request = honest[0].request(O::input(&case)).unwrap();
            let (own, mut collector) = (request.share().unwrap(), request.collector());
            let mut shares =
                [own].into_iter().chain(others.iter().map(|bytes| Share::from_bytes(bytes).unwrap()));
            let done = |share| {
                if let Progress::Done(done) = collector.add(share).unwrap() { Some(done) } else { None }
            };
            shares.find_map(done).expect("a quorum of right shares gave no result")
        };
        let (done, time) = timed(round);
        assert_eq!(done.bad_shares.len(), faulty.len());
        O::check(&honest[0], &case, &done.output, || round().output);
        time
    })
}

/// The weighted round's time, and the unweighted one's, for one draw of members.
fn pair(scheme: Scheme, weights: &[u16], attack: Option<Attack>) -> [f64; 2] {
    let quorum = if scheme.purpose() == quorate::Purpose::Sign { TOTAL - FAULTS } else { FAULTS + 1 };
    let faults = attack.map_or(0, |_| FAULTS);
    let members = draw(weights, quorum, faults);
    // A common key is compared at as many approvals, and a shared key at as many points.
    let is_common = scheme.variant() == Variant::Common;
    let (size, other_quorum) =
        if is_common { (weights.len(), members.1.len() as u16) } else { (TOTAL.into(), quorum) };
    let (spec, ones) = (|quorum| KeySpec::new("key", scheme, Quorum::new(quorum).unwrap()), vec![1; size]);
    let attack = attack.unwrap_or(Attack::Garbage);
    let sides = with_operation!(scheme, O => [
        side::<O>(&spec(quorum), weights, &members, attack),
        side::<O>(&spec(other_quorum), &ones, &draw(&ones, other_quorum, faults), attack),
    ]);
    compare(sides, if is_common { 9 } else { 3 }, Duration::ZERO)
}

pub fn report() {
    use Scheme::*;
    let stakes: Vec<u128> = (1..=100).map(|rank| 1_000_000_000 / rank).collect();
    let shared = setup::apportion(&stakes, TOTAL, FAULTS).unwrap();
    let honest = [CommonSignature, CommonEncryption, CommonCoin].map(|scheme| (scheme, None));
    let attacks = |scheme: Scheme| {
        let broken = (scheme.variant() == Variant::Split).then_some(Some(Attack::Broken));
        [None, Some(Attack::Garbage)].into_iter().chain(broken).map(move |attack| (scheme, attack))
    };
    let schemes =
        [StandardSignature, SplitSignature, StandardEncryption, SplitEncryption, StandardCoin, SplitCoin];
    println!("{:22}{:10}{:>14}{:>16}{:>8}", "scheme", "faulty", "weighted, µs", "unweighted, µs", "ratio");
    for (scheme, attack) in honest.into_iter().chain(schemes.into_iter().flat_map(attacks)) {
        let mut draws: Vec<_> = (0..5).map(|_| pair(scheme, shared.weights(), attack)).collect();
        draws.sort_unstable_by(|a, b| (a[0] / a[1]).total_cmp(&(b[0] / b[1])));
        let ([weighted, plain], attack) =
            (draws[2], attack.map_or("none".into(), |attack| format!("{attack:?}")));
        println!(
            "{scheme:22}{:10}{weighted:14.0}{plain:16.0}{:8.2}",
            attack.to_lowercase(),
            weighted / plain
        );
    }
}
