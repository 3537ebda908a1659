//! What faulty hosts do on the wire of the simulated network.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use quorate_common::internal::base::wire::Reader;
use quorate_common::internal::setup::Plan;
use quorate_common::{EnclaveKind, MemberId};

use super::network::{Dice, Time, deadline};
use super::{ROUND, START, Seeded, identity, stream, time};
use crate::setup::Step;
use crate::setup::rounds::broadcast::{Broadcast, Value};
use crate::setup::rounds::bundle::{Bundle, Header, Parts};
use crate::setup::steps::Parties;
use crate::setup::steps::enclave::NewEnclave;

use super::faults::{Fault, Padding};

/// The faulty members' hosts, acting as one.
pub struct Adversary {
    faults: BTreeMap<MemberId, Vec<Fault>>,
    parties: Parties,
    /// Each round's step, and its number within that step.
    rounds: Vec<(Step, usize)>,
    /// For each faulty member, a second enclave's announcement, and one from another run.
    announcements: BTreeMap<MemberId, [Vec<u8>; 2]>,
    /// What each faulty member's session meant to broadcast in this step.
    values: BTreeMap<MemberId, Vec<u8>>,
    previous: BTreeMap<(MemberId, MemberId), Arc<[u8]>>,
    /// The members who are treated differently. At least one is honest, and one honest one is not.
    chosen: BTreeSet<MemberId>,
    confidant: MemberId,
    dice: Dice,
}

impl Adversary {
    pub fn new(plan: &Plan, mut faults: BTreeMap<MemberId, Vec<Fault>>, seed: u64) -> Self {
        let mut dice = Dice(stream("adversary", seed));
        let mut honest: Vec<_> =
            faults.iter().filter(|(_, own)| own.is_empty()).map(|(member, _)| *member).collect();
        let turn = dice.below(honest.len() as u64) as usize;
        honest.rotate_left(turn);
        let chosen =
            honest[..1 + dice.below(honest.len().max(2) as u64 - 1) as usize].iter().copied().collect();
        faults.retain(|_, own| !own.is_empty());

        let parties = Parties::new(plan, &identity(honest[0])).unwrap();
        let length = |step: Step| if step.is_broadcast() { Broadcast::rounds(parties.faults) } else { 1 };
        let rounds =
            Step::all(plan.old.is_some()).flat_map(|step| (0..length(step)).map(move |round| (step, round)));
        let announce = |plan: &Plan, member| {
            NewEnclave(Seeded::start(EnclaveKind::Software, !seed))
                .begin(plan, member, None)
                .ok()
                .map(|begun| begun.announcement)
        };
        let mut earlier = super::draft(&[], plan.roster.faults(), super::keys(plan.roster.faults() + 1));
        (earlier.members, earlier.start) = (plan.roster.members().into(), time(START - ROUND));
        let earlier = Plan::new(crate::setup::Roster::new(earlier).unwrap(), None).unwrap();
        let announcements = faults
            .keys()
            .filter_map(|&member| Some((member, [announce(plan, member)?, announce(&earlier, member)?])));
        Self {
            announcements: announcements.collect(),
            rounds: rounds.collect(),
            values: BTreeMap::new(),
            previous: BTreeMap::new(),
            confidant: honest[0],
            faults,
            parties,
            chosen,
            dice,
        }
    }

    /// A move that carries `body` as `sender`'s value, signed by `signers` in the names of `names`.
    fn signed(&self, step: Step, body: &[u8], names: &[MemberId], signers: &[MemberId]) -> Vec<u8> {
        let mut value = Value::new(&self.parties.roster, step, names[0], body);
        names.iter().zip(signers).for_each(|(&name, &signer)| value.sign(name, &identity(signer)));
        Value::encode(&[&value])
    }

    /// A second value of `from`'s. For the first step it is a true one, from a second enclave.
    fn second_value(&self, step: Step, from: MemberId) -> Vec<u8> {
        match (step, self.announcements.get(&from)) {
            (Step::Enclaves, Some([second, _])) => second.clone(),
            _ => b"something else".into(),
        }
    }

    /// What arrives in place of a session's message, and when, if the adversary chooses that too.
    pub fn bend(&mut self, from: MemberId, to: MemberId, bytes: Arc<[u8]>) -> Vec<(Option<Time>, Arc<[u8]>)> {
        let Some(faults) = self.faults.get(&from).cloned() else { return vec![(None, bytes)] };
        let bundle = Bundle::read(&bytes).unwrap();
        let mut parts = bundle.verify(&self.parties, from).unwrap();
        let header = Header { to: Some(to), ..bundle.header };
        let (step, round) = self.rounds[header.round as usize];
        if round == 0 && step.is_broadcast() {
            let own = Reader::new("move", &parts.broadcast[4..]).bytes(usize::MAX);
            self.values.insert(from, own.unwrap_or_default().into());
        }

        let (mut at, mut arrivals) = (None, Vec::new());
        for fault in faults {
            match fault {
                Fault::Crash(first) if step >= first => return Vec::new(),
                Fault::Shun(when) if when == step && self.chosen.contains(&to) => return Vec::new(),
                Fault::Snub(when, victim) if when == step && to.get() == victim => return Vec::new(),
                Fault::LastMoment(when) if when == step => {
                    at = Some(deadline(header.round) - 45 + self.dice.below(90))
                }
                Fault::Replay(when) if when == step => {
                    let foreign = Header { roster: [7; 32], ..header }.seal(&parts, &identity(from));
                    arrivals.push((None, foreign.into()));
                    arrivals.extend(self.previous.get(&(from, to)).map(|bytes| (None, bytes.clone())));
                }
                _ => {}
            }
            self.rewrite(fault, (step, round), from, to, &mut parts);
        }
        self.previous.insert((from, to), bytes);
        arrivals.push((at, header.seal(&parts, &identity(from)).into()));
        arrivals
    }

    fn rewrite(
        &mut self,
        fault: Fault,
        (step, round): (Step, usize),
        from: MemberId,
        to: MemberId,
        parts: &mut Parts,
    ) {
        let opens = round == 0 && step.is_broadcast();
        let alone = |adversary: &Self, body: &[u8]| adversary.signed(step, body, &[from], &[from]);
        let gang: Vec<_> =
            [from].into_iter().chain(self.faults.keys().copied().filter(|&other| other != from)).collect();
        // A chain of one belongs to the first round, and the round after that carries no values.
        let confides = to == self.confidant && round == if gang.len() == 1 { 0 } else { gang.len() };
        let own = || self.values.get(&from).cloned().unwrap_or_default();
        match fault {
            Fault::Equivocate(when) if when == step && round == 0 && self.chosen.contains(&to) => {
                if opens {
                    parts.broadcast = alone(self, &self.second_value(step, from));
                } else if let Some(byte) = parts.direct.first_mut() {
                    *byte ^= 1;
                }
            }
            Fault::Garbage(when) if when == step => {
                let junk = self.dice.0.array::<100>().to_vec();
                let broadcast = if opens { alone(self, b"nonsense") } else { junk.clone() };
                *parts = Parts { broadcast, direct: junk };
            }
            Fault::Replay(when) if when == step && opens => {
                let stale = self.announcements.get(&from).map_or(&[][..], |[_, earlier]| earlier);
                parts.broadcast = alone(self, stale);
            }
            Fault::RevealLate(when) if when == step && confides => {
                parts.broadcast = self.signed(step, &own(), &gang, &gang)
            }
            Fault::RevealLate(when) if when == step && opens => parts.broadcast = Value::encode(&[]),
            Fault::EquivocateLate(when) if when == step && confides => {
                parts.broadcast = self.signed(step, &self.second_value(step, from), &gang, &gang);
            }
            Fault::EquivocateTooLate(when, padding)
                if when == step && to == self.confidant && round == self.parties.faults + 1 =>
            {
                let honest = self.parties.operators.keys().copied().filter(|member| !gang.contains(member));
                let names: Vec<_> = match padding {
                    Padding::None => gang.clone(),
                    Padding::Repeated => gang.iter().copied().cycle().take(round).collect(),
                    Padding::Forged => gang.iter().copied().chain(honest).take(round).collect(),
                };
                let signers: Vec<_> = gang.iter().copied().cycle().take(round).collect();
                parts.broadcast = self.signed(step, &self.second_value(step, from), &names, &signers);
            }
            Fault::LieAboutHoldings(when) if when == step && round == 1 && self.chosen.contains(&to) => {
                parts.broadcast = vec![0; 4];
            }
            Fault::WrongEvidence | Fault::BorrowedValidityKey if step == Step::Enclaves && opens => {
                let mut announcement = own();
                let place = if fault == Fault::WrongEvidence { 1350 } else { 1280 };
                announcement.get_mut(place).into_iter().for_each(|byte| *byte ^= 1);
                parts.broadcast = alone(self, &announcement);
            }
            _ => {}
        }
    }
}
