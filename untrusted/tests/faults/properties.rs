//! The invariants of collecting, over seeded random committees, faults and orders of arrival.
//!
//! `PROPTEST_CASES` and `PROPTEST_RNG_SEED` ask for a longer run, or another one.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};
use quorate::{Error, Flaw, MemberId, Scheme, Share, Variant};
use quorate_common::internal::math::transcript::{Stream, Transcript};

use crate::rig::*;

/// What a faulty member sends. From `Wrong` on it has broken its enclave, if the key is split.
#[derive(Clone, Copy, Debug)]
enum Conduct {
    Silence,
    Garbage,
    /// Its share of another input, under this input's header.
    Replay,
    /// Shares in the honest members' names.
    Impersonate,
    Wrong,
    Undecodable,
    /// A point outside the subgroup, where there are such.
    Torsion,
    /// An error that cancels the next faulty member's, in the receiver's first quorum.
    Cancel,
    /// An error that opens a wrongly masked ciphertext, in the receiver's first quorum.
    Steer,
}

/// What a client sends, if the key decrypts.
#[derive(Clone, Copy, Debug)]
enum Client {
    Honest,
    Unproved,
    WrongBody,
    WrongMask,
}

#[derive(Clone, Debug)]
struct Scenario {
    ids: BTreeSet<u16>,
    faults: Index,
    quorum: Index,
    items: Vec<Client>,
    conduct: Vec<Conduct>,
    /// Decides the keys, who is faulty, and each honest member's view.
    seed: u64,
}

fn scenarios() -> impl Strategy<Value = Scenario> {
    use Conduct::*;
    let ids = prop::collection::btree_set(prop_oneof![1..=12u16, 1..=u16::MAX], 1..=8);
    let client =
        select(&[Client::Honest, Client::Honest, Client::Unproved, Client::WrongBody, Client::WrongMask]);
    let conduct =
        select(&[Silence, Garbage, Replay, Impersonate, Wrong, Undecodable, Torsion, Cancel, Cancel, Steer]);
    (
        ids,
        any::<[Index; 2]>(),
        prop::collection::vec(client, 1..=3),
        prop::collection::vec(conduct, 1..=4),
        any::<u64>(),
    )
        .prop_map(|(ids, [faults, quorum], items, conduct, seed)| Scenario {
            ids,
            faults,
            quorum,
            items,
            conduct,
            seed,
        })
}

struct Dice(Stream);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        usize::from(u16::from_le_bytes(*self.0.array())) % bound
    }

    fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|last| items.swap(last, self.below(last + 1)));
    }
}

/// One input's round, as the adversary knows it.
struct Round {
    case: Case,
    input: Vec<Item>,
    /// Each member's true share. There are none of a single ciphertext that fails its public check.
    shares: Vec<Share>,
    points: usize,
    faulty: Vec<usize>,
    honest: Vec<usize>,
}

impl Round {
    fn new(setting: &Case, scenario: &Scenario, dice: &mut Dice) -> Self {
        let n = scenario.ids.len();
        // Mostly as many faults as there may be.
        let t = ((n - 1) / 2).saturating_sub(scenario.faults.index(4) / 3);
        let q = t + 1 + scenario.quorum.index(n - 2 * t);
        let case = setting.resized(scenario.seed, scenario.ids.iter().copied(), t as u16, q as u16);
        let clients = scenario.items.iter().take(if case.batch { 3 } else { 1 });
        let input: Vec<Item> = (1..)
            .zip(clients)
            .map(|(number, client)| match client {
                Client::Unproved if case.decrypts() => {
                    let mut choices = publicly_malformed(&case);
                    choices.swap_remove(dice.below(choices.len()))
                }
                Client::WrongBody if case.is_tdh2() => case.sender(number).wrong_body(),
                Client::WrongMask if case.is_tdh2() => case.sender(number).wrong_mask(),
                Client::WrongBody if case.decrypts() => {
                    case.item(number).spoiled(Flaw::Body, |data| *data.last_mut().unwrap() ^= 1)
                }
                _ => case.item(number),
            })
            .collect();
        let has_point =
            |item: &&Item| matches!(item.truth, None | Some(Ok(_) | Err(Flaw::Seed | Flaw::Body)));
        let points = input.iter().filter(has_point).count();
        let shares = if points == 0 && !case.batch { vec![] } else { case.shares(&input) };
        let mut faulty: Vec<usize> = (0..n).collect();
        dice.shuffle(&mut faulty);
        let honest = faulty.split_off(t);
        Self { case, input, shares, points, faulty, honest }
    }

    /// All that one honest member receives, in order: every honest share, and what was meant for it.
    fn view(&self, conduct: &[Conduct], dice: &mut Dice) -> Vec<Share> {
        let Self { case, shares, .. } = self;
        if self.points == 0 {
            return shares.clone();
        }
        let mut honest = self.honest.clone();
        dice.shuffle(&mut honest);
        let order: Vec<usize> = self.faulty.iter().chain(&honest).copied().collect();
        let (first, slot) = (case.ids(order[..case.quorum()].iter().copied()), dice.below(self.points));
        // A split coin without proofs is known not to survive a broken enclave.
        let vouch = |share: Share| if case.has_forensics() { case.vouch(&share) } else { share };

        let (mut view, tactic) = (Vec::new(), dice.below(conduct.len()));
        for (rank, &seat) in self.faulty.iter().enumerate() {
            let own = &shares[seat];
            for turn in 0..1 + dice.below(3) / 2 {
                // Half of the time the faulty members act as one.
                let choice = if turn == 0 && tactic % 2 == 0 { tactic } else { dice.below(conduct.len()) };
                match conduct[choice] {
                    Conduct::Silence => {}
                    Conduct::Garbage => view.push(edit(own, |body| dice.0.fill(body))),
                    Conduct::Replay => {
                        view.push(assemble(own.header(), case.share(seat, &case.input(9)).body()))
                    }
                    Conduct::Impersonate => {
                        view.extend(
                            honest.iter().flat_map(|&h| [case.forge(&shares[h]), rename(own, case.id(h))]),
                        );
                    }
                    Conduct::Undecodable => view.push(vouch(edit(own, |body| body.insert(0, 0)))),
                    Conduct::Torsion if case.is_bls() => view.push(vouch(case.add_torsion(own, slot))),
                    Conduct::Cancel if case.is_shared() => {
                        view.push(vouch(case.steer(own, slot, if rank % 2 == 0 { 3 } else { -3 }, &first)));
                    }
                    Conduct::Steer if case.is_shared() && rank == 0 => {
                        view.push(vouch(case.steer(own, slot, 1, &first)))
                    }
                    Conduct::Steer => view.push(own.clone()),
                    _ => view.push(vouch(case.forge(own))),
                }
            }
        }
        view.extend(honest.iter().map(|&seat| shares[seat].clone()));
        if dice.below(2) == 0 {
            view.push(view[dice.below(view.len())].clone());
            dice.shuffle(&mut view);
        }
        view
    }
}

/// Plays one scenario, and says how many convictions it led to.
fn play(setting: &Case, scenario: &Scenario) -> usize {
    let dice = &mut Dice(Transcript::new("test").number(scenario.seed).stream());
    let round = Round::new(setting, scenario, dice);
    let Round { case, input, .. } = &round;
    let truth = case.truth(input);
    let unopenable = truth.contains(&Err(Flaw::Seed));
    let mut excluded: Vec<MemberId> = Vec::new();
    let mut convictions = 0;

    for &seat in &round.honest {
        let request = case.start(&Source::Member(&case.members[seat]), &excluded, input).unwrap();
        if dice.below(2) == 0 {
            assert_eq!(request.share().ok().as_ref(), round.shares.get(seat));
        }
        let view = round.view(&scenario.conduct, dice);
        let mut collector = request.collector();
        let mut state = collector.poll().unwrap();
        for burst in view.chunks(1 + dice.below(4).pow(2)) {
            if matches!(state, State::Done(_)) {
                break;
            }
            for share in burst {
                let ignored = matches!(collector.insert(share), Err(Error::Share { .. }));
                assert_eq!(ignored, excluded.contains(&share.member()));
            }
            state = collector.poll().unwrap();
            assert!(!state.is_undecided() || unopenable && case.is_combinatorial());
        }

        // All honest members reach the one true outcome. With combinatorial forensics, a ciphertext
        // with a wrong seed gives none.
        let done = if unopenable && case.is_combinatorial() {
            assert!(!matches!(state, State::Done(_)));
            Done {
                outputs: truth.clone(),
                openings: vec![],
                bad_shares: collector.bad_shares(),
                proof: vec![],
            }
        } else {
            state.done()
        };
        assert_eq!(done.outputs, truth);
        for (item, (opening, output)) in input.iter().zip(done.openings.iter().zip(&truth)) {
            if let Some(opening) = opening {
                let opened = case.encryption_key().decrypt_with(item.ciphertext(), opening).unwrap();
                assert_eq!(&opened.plaintext().map(Vec::from), output);
            }
        }

        // Blame is only for a wrong share that a faulty member's enclave signed.
        let blamed = done.blamed(case.committee());
        assert!(blamed.iter().all(|member| case.ids(round.faulty.iter().copied()).contains(member)));
        assert!(blamed.is_empty() || case.has_forensics());
        for bad in &done.bad_shares {
            assert!(view.iter().any(|share| share.member() == bad.member && !round.shares.contains(share)));
            assert!(bad.evidence.as_ref().is_none_or(|evidence| !round.shares.contains(evidence.share())));
        }
        convictions += blamed.len();
        excluded.extend(blamed.into_iter().filter(|_| dice.below(4) == 0));

        // Exactly the true shares verify, and any quorum of them combines.
        if case.can_verify() && !view.is_empty() && dice.below(2) == 0 {
            let request = case.request(seat, input);
            let verdicts = request.verify_all(&view).unwrap();
            assert!(
                view.iter()
                    .zip(&verdicts)
                    .all(|(share, verdict)| verdict.is_ok() == round.shares.contains(share))
            );
            assert_eq!(request.combine(&verdicts.into_iter().flatten().collect::<Vec<_>>()).unwrap(), truth);
        }
    }
    convictions
}

fn hold(rounds: u32, wanted: impl Fn(&Case) -> bool) {
    for setting in cases(wanted) {
        let mut config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
        if std::env::var_os("PROPTEST_CASES").is_none() {
            config.cases = rounds;
        }
        if config.rng_seed == RngSeed::Random {
            config.rng_seed = RngSeed::Fixed(2 * u64::from(setting.index()) + u64::from(setting.batch));
        }
        let convictions = std::cell::Cell::new(0);
        let outcome = TestRunner::new(config).run(&scenarios(), |scenario| {
            convictions.set(convictions.get() + play(&setting, &scenario));
            Ok(())
        });
        outcome.unwrap_or_else(|failure| panic!("{failure}"));
        assert_eq!(convictions.get() > 0, setting.has_forensics(), "the scenarios must reach the slow path");
    }
}

#[test]
fn split_encryption_gives_one_outcome_and_blames_only_the_guilty() {
    hold(96, |case| case.spec.scheme == Scheme::SplitEncryption);
}

#[test]
fn split_signatures_and_coins_give_one_outcome_and_blame_only_the_guilty() {
    hold(20, |case| case.is(Variant::Split) && !case.decrypts());
}

#[test]
fn standard_keys_give_one_outcome_and_blame_no_one() {
    hold(20, |case| case.is(Variant::Standard));
}

#[test]
fn common_keys_give_one_outcome_and_blame_no_one() {
    hold(12, |case| case.is(Variant::Common));
}
