//! What faulty members do in the simulated network: on the wire, and inside a broken enclave.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use quorate_common::internal::call;
use quorate_common::internal::group::{Field, Group, Ristretto, Scalar};
use quorate_common::internal::wire::{Reader, Writer};
use quorate_common::setup::internal::{
    Bls12381, Complaint, Deal, Plan, Ristretto255, Role, Slot, Table, calls, prove_log,
};
use quorate_common::{EnclaveKind, MemberId, Result};
use quorate_trusted::testing::Secrets;
use quorate_trusted::testing::forgery::{Cargo, Source};

use super::hosts::{change_degree, forge, letter, spoil_share};
use super::network::{Dice, Time, deadline};
use super::{ROUND, START, Seeded, id, identity, stream, time};
use crate::backend::{Instance, Software};
use crate::setup::Step;
use crate::setup::broadcast::{Broadcast, Value};
use crate::setup::bundle::{Bundle, Header, Parts};
use crate::setup::enclave::Calls;
use crate::setup::exchange::Parties;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// Sends nothing from this step on.
    Crash(Step),
    /// In this step, sends nothing to some members.
    Shun(Step),
    /// In this step, tells some members something else.
    Equivocate(Step),
    /// In this step, sends signed nonsense.
    Garbage(Step),
    /// In this step, sends what it said in another run, and its own bundles of the round before.
    Replay(Step),
    /// In this step, times each message to arrive within a clock's error of its deadline.
    LastMoment(Step),
    /// In this broadcast, shows its value to one honest member alone, as late as all faulty members'
    /// signatures allow.
    RevealLate(Step),
    /// In this broadcast, sends its value as usual, and a second one as in `RevealLate`.
    EquivocateLate(Step),
    /// As `EquivocateLate`, but in the very last round, when nobody can pass it on. The chain is
    /// short, or padded with its own signature, or with forged ones of honest members.
    EquivocateTooLate(Step, Padding),
    /// Tells some members that it holds nothing.
    LieAboutHoldings(Step),
    /// Shows evidence that binds other keys.
    WrongEvidence,
    /// Claims a validity key whose signature it cannot make.
    BorrowedValidityKey,
    /// Deals a wrong share to this member.
    WrongShare(u16),
    /// Deals one coefficient too many, or too few.
    WrongDegree(bool),
    /// Deals under an ephemeral key that is not its own.
    ForeignEphemeral,
    /// Sends its contribution to the first so many members only.
    Withhold(usize),
    /// Complains of this member's good deal, with the true Diffie-Hellman value or a false one.
    FalseComplaint(u16, bool),
    /// Publishes verification keys that it cannot prove.
    WrongKey,
    /// Sends a wrong share of the common secret.
    WrongOpening,
    /// Reshares a secret of its own choice.
    WrongResharing,
    /// Reshares its true share, but wrongly to this member.
    WrongReshare(u16),
    /// Hands over a common key of its own.
    OwnSeeds,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Padding {
    None,
    Repeated,
    Forged,
}

/// What all enclaves of a run let out.
#[derive(Default)]
pub struct Log {
    /// The accuser and the dealer of each complaint that an enclave itself made.
    pub complaints: Vec<(MemberId, MemberId)>,
    /// The members whose enclaves sent their shares of the common secret.
    pub activated: BTreeSet<MemberId>,
}

/// An enclave whose replies its faults change.
pub struct Rogue {
    inner: Arc<dyn Instance>,
    seed: u64,
    member: MemberId,
    plan: Plan,
    faults: Vec<Fault>,
    /// The sealed state that an old enclave opened.
    sealed: Option<Vec<u8>>,
    table: Mutex<Option<Table>>,
    log: Arc<Mutex<Log>>,
}

impl Rogue {
    pub fn new(
        inner: Arc<dyn Instance>,
        seed: u64,
        member: MemberId,
        plan: Plan,
        faults: Vec<Fault>,
        sealed: Option<Vec<u8>>,
        log: Arc<Mutex<Log>>,
    ) -> Self {
        Self { inner, seed, member, plan, faults, sealed, table: Mutex::default(), log }
    }

    /// Changes a reply that is a deal and a letter for each member.
    fn bend_deal(&self, fault: Fault, slot: Slot<'_>, reply: &[u8]) -> Vec<u8> {
        let mut reader = Reader::new("reply", reply);
        let mut parts: Vec<Vec<u8>> =
            std::iter::from_fn(|| Some(reader.bytes(usize::MAX).ok()?.into())).collect();
        let lanes = self.plan.lanes::<Ristretto255>(slot.role).count()
            + self.plan.lanes::<Bls12381>(slot.role).count();
        let spoil = |victim| {
            move |deal: &mut Vec<u8>| {
                if slot.table.enclaves.contains_key(&id(victim)) {
                    spoil_share(deal, slot.table, lanes, id(victim));
                }
            }
        };
        let fresh = Source::Fresh(&[0; 32]);
        let old = || Secrets::unseal(&Software, self.sealed.as_ref().unwrap()).unwrap().keys;
        match (slot.role, fault) {
            (Role::Fresh, Fault::WrongShare(victim)) => parts[0] = forge(slot, fresh, spoil(victim)),
            (Role::Fresh, Fault::WrongDegree(raise)) => {
                parts[0] = forge(slot, fresh, |deal| change_degree(deal, raise))
            }
            (Role::Fresh, Fault::ForeignEphemeral) => {
                let foreign = Ristretto::generator().to_bytes();
                parts[0] = forge(slot, fresh, |deal| deal[5..37].copy_from_slice(&foreign));
            }
            (Role::Fresh, Fault::Withhold(sent)) => parts.iter_mut().skip(1 + sent).for_each(Vec::clear),
            (Role::Carried, Fault::WrongResharing) => {
                parts[0] = forge(slot, Source::Carried(&vec![Scalar::ONE.encode().into(); 64]), |_| ());
            }
            (Role::Carried, Fault::WrongReshare(victim)) => {
                parts[0] = forge(slot, Source::Carried(&old()), spoil(victim))
            }
            (Role::Carried, Fault::OwnSeeds) => {
                let own = |&to| letter(slot.table, Cargo::Seeds, self.member, to, &[7; 32]);
                parts.splice(1.., slot.table.enclaves.keys().map(own));
            }
            _ => {}
        }
        join(&parts)
    }

    fn bend(
        &self,
        fault: Fault,
        name: u8,
        mut request: Reader<'_>,
        table: &Table,
        reply: &mut Vec<u8>,
    ) -> Result<()> {
        let slot = |role, dealer| Slot { plan: &self.plan, table, role, dealer };
        match (name, fault) {
            (calls::DEAL, _) => *reply = self.bend_deal(fault, slot(Role::Fresh, self.member), reply),
            (calls::RELEASE, _) => *reply = self.bend_deal(fault, slot(Role::Carried, self.member), reply),
            (calls::CHECK, Fault::FalseComplaint(accused, truthful)) => {
                let slot = slot(Role::from_flag(request.flag()?), request.member()?);
                let deal = Deal::read(slot, request.bytes(usize::MAX)?);
                if let Some(deal) = deal.ok().filter(|_| slot.dealer == id(accused)) {
                    let (secret, public) = Seeded::deal_key(self.seed);
                    let shared = if truthful { deal.ephemeral * secret } else { deal.ephemeral };
                    let statement = Complaint::statement(public, deal.ephemeral, shared);
                    let proof =
                        prove_log(slot.complaint(self.member), &statement, &secret, &mut stream("proof", 0));
                    let mut out = Writer::default();
                    Complaint { shared, proof }.write(out.raw(&[0, 0, 1]));
                    *reply = out.finish();
                }
            }
            (calls::FIX, Fault::WrongKey) => {
                reply[36..68].copy_from_slice(&Ristretto::generator().to_bytes())
            }
            (calls::ACTIVATE, Fault::WrongOpening) => {
                let mut reader = Reader::new("reply", reply);
                let count = std::iter::from_fn(|| reader.bytes(usize::MAX).ok()).count();
                let wrong = |&to| letter(table, Cargo::Opening, self.member, to, &[1; 64]);
                *reply = join(&table.enclaves.keys().take(count).map(wrong).collect::<Vec<_>>());
            }
            _ => {}
        }
        Ok(())
    }
}

fn join(parts: &[Vec<u8>]) -> Vec<u8> {
    let mut out = Writer::default();
    for part in parts {
        out.bytes(part);
    }
    out.finish()
}

impl Instance for Rogue {
    fn call(&self, request: &[u8]) -> Result<Vec<u8>> {
        let reply = self.inner.call(request)?;
        let Ok(mut payload) = call::payload(&reply).map(|mut reader| reader.rest().to_vec()) else {
            return Ok(reply);
        };
        let (name, mut reader) = (request[0], Reader::new("call", &request[1..]));
        let (mut table, mut log) = (self.table.lock().unwrap(), self.log.lock().unwrap());
        match name {
            calls::DEAL => *table = Some(Table::read(&self.plan, &mut reader.clone())?),
            calls::RELEASE => {
                reader.bytes(usize::MAX)?;
                *table = Some(Table::read(&self.plan, &mut reader)?);
            }
            calls::CHECK if payload.len() > 3 => {
                log.complaints.push((self.member, id(u16::from_be_bytes([request[2], request[3]]))));
            }
            calls::ACTIVATE => drop(log.activated.insert(self.member)),
            _ => {}
        }
        if let Some(table) = &*table {
            for &fault in &self.faults {
                self.bend(fault, name, reader.clone(), table, &mut payload)?;
            }
        }
        Ok(call::reply(Ok(payload)))
    }

    fn attestation_target(&self) -> Result<Vec<u8>> {
        self.inner.attestation_target()
    }

    fn quote(&self, report: Vec<u8>) -> Result<Vec<u8>> {
        self.inner.quote(report)
    }
}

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
        let announce =
            |plan: &Plan, member| Calls(Seeded::start(EnclaveKind::Software, !seed)).begin(plan, member).ok();
        let mut earlier = super::draft(&[], 0, super::keys(1));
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
        let mut parts = bundle.verify(&self.parties.operators[&from]).unwrap();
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
