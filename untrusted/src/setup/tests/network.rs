//! A seeded network in virtual time, which runs real sessions.
//!
//! Members start at different times, their clocks differ, and messages are delayed, reordered and
//! repeated. A faulty member runs a real session too, whose messages and enclave a [`Fault`] bends.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, UNIX_EPOCH};

use quorate_common::internal::math::transcript::Stream;
use quorate_common::{Committee, EnclaveKind, MemberId};

use super::adversary::Adversary;
use super::faults::{self, Fault};
use super::rogue::{self, Log};
use super::{ROUND, START, Seeded, id, open, plan, stream};
use crate::Member;
use crate::setup::rounds::bundle::Bundle;
use crate::setup::{Draft, Event, Outcome, Output, Released, Session, SetupError};

/// The most that a clock is off, in milliseconds.
const SKEW: u64 = 40;

/// Virtual milliseconds since the Unix epoch.
pub type Time = u64;

/// When round `round` ends, by a true clock.
pub fn deadline(round: u32) -> Time {
    (START + ROUND * (round + 1)).as_millis() as Time
}

pub struct Dice(pub Stream);

impl Dice {
    pub fn below(&mut self, bound: u64) -> u64 {
        u64::from_le_bytes(*self.0.array()) % bound
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize].clone()
    }
}

/// When a message is sent, and for which round.
#[derive(Clone, Copy)]
pub struct Sent {
    pub now: Time,
    pub round: u32,
}

/// How long a message from one member to another takes.
pub type Delay = Box<dyn Fn(&mut Dice, MemberId, MemberId, Sent) -> u64>;

pub struct Scenario<'a> {
    pub seed: u64,
    pub draft: Draft,
    /// The run that made the old committee. Its members who are not in `lost` open their keys.
    pub old: Option<&'a Run>,
    pub lost: Vec<u16>,
    pub faults: Vec<(u16, Fault)>,
    pub delay: Delay,
}

#[derive(Default)]
pub struct Node {
    pub events: Vec<Event>,
    pub sealed: Option<Vec<u8>>,
    pub end: Option<Result<Outcome, SetupError>>,
    pub ended_at: Time,
    pub released: Option<Released>,
    pub faulty: bool,
}

pub struct Run {
    pub nodes: BTreeMap<MemberId, Node>,
    /// Every message that a session sent, with its sender and recipient.
    pub traffic: Vec<(MemberId, MemberId, Arc<[u8]>)>,
    pub log: Log,
}

enum Happening {
    Wake,
    Arrival(MemberId, Arc<[u8]>),
}

impl<'a> Scenario<'a> {
    /// An honest run on a network that only just keeps its promise.
    pub fn new(seed: u64, draft: Draft) -> Self {
        let slowest = ROUND.as_millis() as u64 - 2 * SKEW - 2;
        let delay = Box::new(move |dice: &mut Dice, _, _, _| 1 + dice.below(slowest));
        Self { seed, draft, old: None, lost: Vec::new(), faults: Vec::new(), delay }
    }

    pub fn after(mut self, old: &'a Run) -> Self {
        self.draft.previous = Some(old.committee().fingerprint());
        Self { old: Some(old), ..self }
    }

    pub fn with(mut self, member: u16, fault: Fault) -> Self {
        self.faults.push((member, fault));
        self
    }

    fn session(&self, member: MemberId, log: &Arc<Mutex<Log>>) -> Session {
        let old = self
            .old
            .map(|old| (old.committee(), old.nodes.get(&member).and_then(|node| node.sealed.as_deref())));
        let old =
            old.map(|(committee, sealed)| (committee, sealed.filter(|_| !self.lost.contains(&member.get()))));
        let salt = if old.is_some() { 2 } else { 0 };
        Session::new(rogue::steps(&self.draft, old, member, &self.faults_of(member), (self.seed, salt), log))
            .unwrap()
    }

    fn faults_of(&self, member: MemberId) -> Vec<Fault> {
        faults::of(&self.faults, member)
    }

    pub fn run(self) -> Run {
        let (mut dice, log) = (Dice(stream("network", self.seed)), Arc::default());
        let ids = self.draft.members.iter().map(|member| member.id).chain(self.draft.leaving.clone());
        let mut sessions: BTreeMap<_, _> = ids.map(|member| (member, self.session(member, &log))).collect();
        let faults = sessions.keys().map(|&member| (member, self.faults_of(member))).collect();
        let mut adversary =
            Adversary::new(&plan(&self.draft, self.old.map(Run::committee)), faults, self.seed);

        let (mut nodes, mut clocks, mut traffic) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
        let (mut queue, mut sequence) = (BTreeMap::new(), 0u64);
        let mut schedule = |queue: &mut BTreeMap<_, _>, at: Time, to: MemberId, happening| {
            sequence += 1;
            queue.insert((at, sequence), (to, happening));
        };
        for &member in sessions.keys() {
            nodes.insert(member, Node { faulty: !self.faults_of(member).is_empty(), ..Node::default() });
            let starts = START.as_millis() as Time - dice.below(3000);
            clocks.insert(member, (starts, dice.below(2 * SKEW + 1)));
            schedule(&mut queue, starts, member, Happening::Wake);
        }

        while let Some(((now, _), (member, happening))) = queue.pop_first() {
            let (session, node) = (sessions.get_mut(&member).unwrap(), nodes.get_mut(&member).unwrap());
            let (starts, ahead) = clocks[&member];
            let before = session.deadline();
            match happening {
                Happening::Arrival(from, bytes) => session.receive(from, &bytes),
                Happening::Wake => session.tick(UNIX_EPOCH + Duration::from_millis(now + ahead - SKEW)),
            }
            while now >= starts && node.end.is_none() {
                node.ended_at = now;
                match session.poll() {
                    Ok(None) => break,
                    Ok(Some(Output::Send { to, bytes })) => {
                        assert!(bytes.len() <= session.max_message_len());
                        let sent = Sent { now, round: Bundle::read(&bytes).unwrap().header.round };
                        traffic.push((member, to, bytes.clone()));
                        for (at, bytes) in adversary.bend(member, to, bytes) {
                            for _ in 0..1 + u64::from(dice.below(10) == 0) {
                                let at =
                                    at.unwrap_or_else(|| now + (self.delay)(&mut dice, member, to, sent));
                                schedule(
                                    &mut queue,
                                    at.max(now),
                                    to,
                                    Happening::Arrival(member, bytes.clone()),
                                );
                            }
                        }
                    }
                    Ok(Some(Output::Event(event))) => node.events.push(event),
                    Ok(Some(Output::Store { sealed, .. })) => {
                        node.sealed = Some(sealed.to_vec());
                        session.stored();
                    }
                    Ok(Some(Output::Done(outcome))) => node.end = Some(Ok(outcome)),
                    Err(error) => (node.end, node.released) = (Some(Err(error)), session.released()),
                }
            }
            if let Some(due) = session.deadline().filter(|&due| Some(due) != before) {
                let due = due.duration_since(UNIX_EPOCH).unwrap().as_millis() as Time + SKEW - ahead;
                schedule(&mut queue, due.max(now), member, Happening::Wake);
            }
        }
        assert!(nodes.values().all(|node| node.end.is_some()), "every session ends");
        let log = std::mem::take(&mut *log.lock().unwrap());
        Run { nodes, traffic, log }
    }
}

impl Run {
    pub fn honest(&self) -> impl Iterator<Item = (MemberId, &Node)> {
        self.nodes.iter().filter(|(_, node)| !node.faulty).map(|(&member, node)| (member, node))
    }

    pub fn end(&self, member: u16) -> &Result<Outcome, SetupError> {
        self.nodes[&id(member)].end.as_ref().unwrap()
    }

    /// What every honest member ended with. Only `unconfirmed` is a member's own view.
    #[track_caller]
    pub fn agreed(&self) -> Result<&Outcome, &SetupError> {
        let mut ends = self.honest().map(|(member, _)| self.end(member.get()).as_ref());
        let first = ends.next().unwrap();
        let shared = |end: Result<&Outcome, _>| {
            end.map(|outcome| (outcome.committee.clone(), outcome.left_out.clone()))
        };
        for end in ends {
            assert_eq!(shared(end), shared(first), "honest members disagree");
        }
        first
    }

    #[track_caller]
    pub fn committee(&self) -> &Committee {
        &self.agreed().unwrap().committee
    }

    /// The honest members of the new committee, opened.
    pub fn members(&self) -> Vec<Member> {
        let sealed = self.honest().filter_map(|(_, node)| node.sealed.as_ref());
        sealed.map(|sealed| open(Seeded::start(EnclaveKind::Software, 0), self.committee(), sealed)).collect()
    }
}
