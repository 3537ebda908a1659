//! One round of Quorate, through its public API and with default settings.

use std::time::Duration;

use quorate::testing::Dealer;
use quorate::{Backend, Done, Key, KeySpec, Member, Progress, Quorum, Request, Scheme, Share, Work};
use rand::seq::SliceRandom;

use crate::{Side, Workload, base_schemes, timed, with_operation};

/// What the `t` faulty members send, ahead of everyone else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attack {
    /// Faulty hosts send well-formed wrong shares that their enclaves have not signed.
    Garbage,
    /// Broken enclaves send validly signed wrong shares.
    Broken,
}

/// How a round is run.
#[derive(Clone, Copy, Debug)]
pub enum Mode {
    /// With a collector, as applications do.
    Tuned,
    /// The paper's baseline: verify each of the quorum's shares singly, then combine.
    OneByOne,
    /// With a collector, under attack. It must name all `t` faulty members.
    Attacked(Attack),
    /// This many inputs in one batch.
    Batch(usize),
    /// This many rounds, one after another.
    Singles(usize),
}

/// A key with quorum `t+1` and default settings.
pub fn spec(scheme: Scheme, t: u16) -> KeySpec {
    KeySpec::new(scheme.name(), scheme, Quorum::new(t + 1).unwrap())
}

/// All `2t+1` members of a real set-up on `backend`, with a key of each base scheme.
///
/// One set-up serves every key, since starting the enclaves takes longer than all the rounds.
pub fn generate(t: u16, backend: &Backend) -> Vec<Member> {
    let specs: Vec<_> = base_schemes().map(|scheme| spec(scheme, t)).collect();
    quorate::setup::local(2 * t + 1, t, &specs, backend).unwrap().open(backend).unwrap()
}

/// Rounds of the key `spec` on the software back end.
pub fn side(spec: &KeySpec, mode: Mode) -> Side {
    with_operation!(spec.scheme, O => {
        let bench = Bench::<O>::dealt(spec);
        Box::new(move || bench.run(mode))
    })
}

/// All `2t+1` members of a committee with one key.
pub struct Bench<O> {
    /// Each member's key, by rising id.
    keys: Vec<Key<O>>,
    dealer: Option<Dealer>,
    t: usize,
}

/// What a member is handed for one round.
pub struct Prepared<O: Workload> {
    /// The input.
    pub case: O::Case,
    /// The other members' shares, in their order of arrival.
    pub shares: Vec<Vec<u8>>,
}

/// Makes this member's share, and collects the others until the result is there.
fn collect<W: Work>(request: Request<W>, others: &[Vec<u8>]) -> Done<W::Output> {
    let own = request.share().unwrap();
    std::hint::black_box(own.to_bytes());
    let mut collector = request.collector();
    for share in [own].into_iter().chain(others.iter().map(|bytes| Share::from_bytes(bytes).unwrap())) {
        if let Progress::Done(done) = collector.add(share).unwrap() {
            return done;
        }
    }
    panic!("a quorum of right shares gave no result");
}

impl<O: Workload> Bench<O> {
    /// A dealt committee on the software back end.
    pub fn dealt(spec: &KeySpec) -> Self {
        let t = spec.quorum.get() - 1;
        let dealer = Dealer::new(rand::random(), 1..=2 * t + 1, t, std::slice::from_ref(spec)).unwrap();
        let keys = dealer
            .committee()
            .members()
            .map(|id| dealer.member(id).unwrap().key(&spec.name).unwrap())
            .collect();
        Self { keys, dealer: Some(dealer), t: t.into() }
    }

    /// The key `spec` of these members, who are a whole committee.
    pub fn among(members: &[Member], spec: &KeySpec) -> Self {
        let keys = members.iter().map(|member| member.key(&spec.name).unwrap()).collect();
        Self { keys, dealer: None, t: members.len() / 2 }
    }

    /// The member that is timed: the one with the middle id.
    pub fn member(&self) -> &Key<O> {
        &self.keys[self.t]
    }

    /// The other members, in random order.
    fn others(&self) -> Vec<&Key<O>> {
        let mut others: Vec<_> = self.keys[..self.t].iter().chain(&self.keys[self.t + 1..]).collect();
        others.shuffle(&mut rand::rng());
        others
    }

    fn share(key: &Key<O>, case: &O::Case) -> Share {
        key.request(O::input(case)).unwrap().share().unwrap()
    }

    /// A fresh input, and the shares of `t` random others. Under attack the rest come first.
    pub fn prepare(&self, attack: Option<Attack>) -> Prepared<O> {
        let (case, others) = (O::fresh(self.member()), self.others());
        let (honest, faulty) = others.split_at(self.t);
        let bad = attack.into_iter().flat_map(|attack| faulty.iter().map(move |key| (attack, key))).map(
            |(attack, key)| {
                let dealer = self.dealer.as_ref().unwrap();
                match attack {
                    Attack::Garbage => dealer.forge(&Self::share(key, &case)).unwrap(),
                    Attack::Broken => Self::share(
                        &dealer.broken_member(key.member().unwrap()).unwrap().key(&key.spec().name).unwrap(),
                        &case,
                    ),
                }
            },
        );
        let shares = bad
            .chain(honest.iter().map(|key| Self::share(key, &case)))
            .map(|share| share.to_bytes())
            .collect();
        Prepared { case, shares }
    }

    /// The round itself, with a collector.
    pub fn tuned(&self, round: &Prepared<O>) -> Done<O::Output> {
        collect(self.member().request(O::input(&round.case)).unwrap(), &round.shares)
    }

    /// The round itself, as the paper runs it.
    pub fn one_by_one(&self, round: &Prepared<O>) -> O::Output {
        let request = self.member().request(O::input(&round.case)).unwrap();
        let own = request.share().unwrap();
        std::hint::black_box(own.to_bytes());
        let shares =
            [own].into_iter().chain(round.shares.iter().map(|bytes| Share::from_bytes(bytes).unwrap()));
        request.combine(&shares.map(|share| request.verify(&share).unwrap()).collect::<Vec<_>>()).unwrap()
    }

    /// Panics unless `output` is the result for `case`.
    pub fn check(&self, case: &O::Case, output: &O::Output) {
        O::check(self.member(), case, output, || {
            let others = self.others();
            let shares: Vec<_> =
                others[1..=self.t].iter().map(|key| Self::share(key, case).to_bytes()).collect();
            collect(others[0].request(O::input(case)).unwrap(), &shares).output
        });
    }

    /// `count` fresh inputs, and the batch shares of `t` random others.
    pub fn prepare_batch(&self, count: usize) -> (Vec<O::Case>, Vec<Vec<u8>>) {
        let cases: Vec<_> = (0..count).map(|_| O::fresh(self.member())).collect();
        let share =
            |key: &&Key<O>| key.batch(cases.iter().map(O::input)).unwrap().share().unwrap().to_bytes();
        let shares = self.others()[..self.t].iter().map(share).collect();
        (cases, shares)
    }

    /// The round of a batch.
    pub fn batch(&self, cases: &[O::Case], shares: &[Vec<u8>]) -> Vec<O::Output> {
        collect(self.member().batch(cases.iter().map(O::input)).unwrap(), shares).output
    }

    /// Prepares, times and checks one round.
    pub fn run(&self, mode: Mode) -> Duration {
        let attack = match mode {
            Mode::Singles(count) => return (0..count).map(|_| self.run(Mode::Tuned)).sum(),
            Mode::Batch(count) => {
                let (cases, shares) = self.prepare_batch(count);
                let (outputs, time) = timed(|| self.batch(&cases, &shares));
                assert_eq!(outputs.len(), count);
                cases.iter().zip(&outputs).for_each(|(case, output)| self.check(case, output));
                return time;
            }
            Mode::Attacked(attack) => Some(attack),
            Mode::Tuned | Mode::OneByOne => None,
        };
        let round = self.prepare(attack);
        let ((output, bad_shares), time) = timed(|| match mode {
            Mode::OneByOne => (self.one_by_one(&round), Vec::new()),
            _ => {
                let done = self.tuned(&round);
                (done.output, done.bad_shares)
            }
        });
        self.check(&round.case, &output);
        let mut faulty: Vec<_> = round.shares[..round.shares.len() - self.t]
            .iter()
            .map(|bytes| Share::from_bytes(bytes).unwrap().member())
            .collect();
        faulty.sort_unstable();
        assert_eq!(bad_shares.iter().map(|bad| bad.member).collect::<Vec<_>>(), faulty);
        assert!(bad_shares.iter().all(|bad| bad.evidence.is_some() == (attack == Some(Attack::Broken))));
        time
    }
}
