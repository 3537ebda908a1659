//! One member's part in an interactive signature, as its coordinator and as one of its signers.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use quorate::signing::{Action, Job, Outcome};
use quorate::testing::Dealer;
use quorate::{Key, MemberId, Protocol, Scheme, Sign};
use rand::seq::IteratorRandom;

use crate::{spec, timed};

/// What a member spends time on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    /// Making an offer. Under FROST, each share after the first brings the next offer instead.
    Offer,
    /// Answering a ticket: FROST's share, or ECDSA's first round.
    Ticket,
    /// ECDSA's other rounds.
    Letters,
    /// Signing with a presignature.
    Spend,
    /// All of the coordinator's work, with checking the signature.
    Coordinate,
}

/// As many members of `2t+1` as a signature takes, chosen at random. The others stay silent.
pub struct JobBench(Vec<Key<Sign>>);

impl JobBench {
    /// ECDSA is by DJNPO20.
    pub fn new(scheme: Scheme, t: u16) -> Self {
        let mut spec = spec(scheme, t);
        spec.protocol = (!scheme.has_forensics()).then_some(Protocol::Djnpo);
        let dealer = Dealer::new(1, 1..=2 * t + 1, t, std::slice::from_ref(&spec)).unwrap();
        let signers = dealer.committee().members().sample(&mut rand::rng(), spec.signers());
        Self(signers.into_iter().map(|id| dealer.member(id).unwrap().key(&spec.name).unwrap()).collect())
    }

    /// Signs a fresh message, and gives the first member's time in each step.
    pub fn sign(&self) -> BTreeMap<Step, Duration> {
        let message: [u8; 32] = rand::random();
        self.run(|key| key.job(&message).unwrap())
    }

    /// Puts one presignature into stock.
    pub fn presign(&self) -> BTreeMap<Step, Duration> {
        self.run(|key| key.presign(1).unwrap())
    }

    fn run(&self, job: impl Fn(&Key<Sign>) -> Job) -> BTreeMap<Step, Duration> {
        let (own, mut times) = (self.0[0].member().unwrap(), BTreeMap::new());
        let mut count = |step, time| *times.entry(step).or_default() += time;
        let mut signers: BTreeMap<MemberId, _> =
            self.0.iter().map(|key| (key.member().unwrap(), job(key).approve().unwrap())).collect();
        let (mut coordinator, time) = timed(|| job(&self.0[0]).coordinate());
        count(Step::Coordinate, time);

        let mut answers = VecDeque::<(MemberId, std::sync::Arc<[u8]>)>::new();
        loop {
            let (actions, time) = timed(|| {
                answers.drain(..).for_each(|(from, bytes)| coordinator.receive(from, &bytes).unwrap());
                Vec::from_iter(std::iter::from_fn(|| coordinator.poll()))
            });
            count(Step::Coordinate, time);
            if let Action::Done(outcome) = actions.last().expect("the job is stuck") {
                assert_ne!(*outcome, Outcome::Undecided);
                return times;
            }
            for action in actions {
                let Action::Send { to, bytes } = action else { panic!("{action:?}") };
                let Some(signer) = signers.get_mut(&to) else { continue };
                let (answer, time) = timed(|| signer.receive(own, &bytes).map(|()| signer.poll()));
                let Ok(Some(Action::Send { bytes: answer, .. })) = answer else { panic!("{answer:?}") };
                answers.push_back((to, answer));
                if to == own {
                    // A message's kind follows its opening and its job's id.
                    count(
                        [Step::Offer, Step::Ticket, Step::Letters, Step::Spend][usize::from(bytes[37]) - 1],
                        time,
                    );
                }
            }
        }
    }
}
