//! A seeded chain, which runs real members over its log.
//!
//! Entries and letters are delayed, reordered, repeated or censored, and members crash at their writes. A
//! faulty member runs a real [`Run`] too, whose entries, letters and enclave a [`Fault`] bends.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, UNIX_EPOCH};

use quorate_common::{Committee, EnclaveKind, MemberId};

use super::entries::Forger;
use super::faults::{self, Fault};
use super::network::Dice;
use super::{START, Seeded, open, plan, rogue, stream};
use crate::Member;
use crate::setup::log::entry::{Envelope, Kind};
use crate::setup::log::{Ledger, Output, Run, Status};
use crate::setup::{Draft, Event, Log, Outcome, Released, SetupError};

pub const PATIENCE: u64 = 6;
pub const UNTIL: u64 = 120;

/// How many blocks an entry or a letter takes from this height. With none it is lost.
pub type Delay = Box<dyn Fn(&mut Dice, &Envelope<'_>, u64) -> Option<u64>>;

/// What happens to a member at one of its writes. It then starts again from its file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Crash {
    /// Nothing of the write reaches the disk.
    Before,
    /// Half of it does.
    Torn,
    /// All of it does, but the run is not told.
    After,
    /// What followed the write has gone out, and then the file is put back to its first so many writes.
    RolledBack(usize),
}

pub struct Scenario<'a> {
    pub seed: u64,
    pub draft: Draft,
    /// The chain that made the old committee.
    pub old: Option<&'a Chain>,
    pub faults: Vec<(u16, Fault)>,
    pub delay: Delay,
    /// By member, and the number of its write.
    pub crashes: BTreeMap<(u16, usize), Crash>,
    /// What the operators' clocks show, where that is not the roster's start.
    pub clocks: BTreeMap<u16, Duration>,
}

#[derive(Default)]
pub struct Node {
    pub events: Vec<Event>,
    /// The run file after each write.
    pub files: Vec<Vec<u8>>,
    pub writes: usize,
    pub restarts: u64,
    pub sealed: Option<Vec<u8>>,
    pub end: Option<Result<Outcome, (SetupError, Option<Released>)>>,
    /// Every entry that it gave out, whether or not the chain took it.
    pub posted: Vec<Arc<[u8]>>,
    pub finished: bool,
    pub faulty: bool,
}

pub struct Chain {
    pub nodes: BTreeMap<MemberId, Node>,
    /// The view of a node that takes no part.
    pub ledger: Ledger,
    /// The block at each height, from 0.
    pub blocks: Vec<Vec<Arc<[u8]>>>,
    pub letters: Vec<Arc<[u8]>>,
    pub log: Arc<Mutex<rogue::Log>>,
    /// What is on its way, by the height at which it arrives.
    pending: BTreeMap<u64, Vec<Arc<[u8]>>>,
}

impl<'a> Scenario<'a> {
    /// An honest run, on a chain that only just keeps its promise.
    pub fn new(seed: u64, mut draft: Draft) -> Self {
        draft.log = Some(Log::new("test chain", PATIENCE, UNTIL));
        // A letter and then an entry fit in `patience` blocks.
        let delay: Delay = Box::new(|dice, _, _| Some(1 + dice.below(PATIENCE / 2)));
        Self {
            seed,
            draft,
            old: None,
            faults: Vec::new(),
            delay,
            crashes: BTreeMap::new(),
            clocks: BTreeMap::new(),
        }
    }

    pub fn after(mut self, old: &'a Chain) -> Self {
        self.draft.previous = Some(old.committee().fingerprint());
        Self { old: Some(old), ..self }
    }

    pub fn with(mut self, member: u16, fault: Fault) -> Self {
        self.faults.push((member, fault));
        self
    }

    /// Loses the entries and letters that `is_lost` picks.
    pub fn losing(self, is_lost: impl Fn(&Envelope<'_>, u64) -> bool + 'static) -> Self {
        let usual = self.delay;
        let delay: Delay =
            Box::new(move |dice, sent, height| usual(dice, sent, height).filter(|_| !is_lost(sent, height)));
        Self { delay, ..self }
    }

    pub fn ledger(&self) -> Ledger {
        let old = self.old.map(Chain::committee);
        Ledger::new(&plan(&self.draft, old).roster, old).unwrap()
    }

    /// Starts a member from its file, and gives it the blocks so far.
    fn start(&self, member: MemberId, chain: &Chain) -> Run {
        let node = &chain.nodes[&member];
        let old = self
            .old
            .map(|old| (old.committee(), old.nodes.get(&member).and_then(|node| node.sealed.as_deref())));
        let seed = (self.seed, 2 * node.restarts + 64 * old.map_or(0, |(old, _)| old.epoch().get()));
        let steps =
            rogue::steps(&self.draft, old, member, &faults::of(&self.faults, member), seed, &chain.log);
        let mut run = Run::new(self.ledger(), steps, node.files.last().map_or(&[], Vec::as_slice)).unwrap();
        (0..).zip(&chain.blocks).for_each(|(height, block)| run.finalize(height, block).unwrap());
        run
    }

    pub fn run(&self) -> Chain {
        let mut dice = Dice(stream("chain", self.seed));
        let ids: Vec<_> =
            self.draft.members.iter().map(|member| member.id).chain(self.draft.leaving.clone()).collect();
        let node = |&member| {
            (member, Node { faulty: !faults::of(&self.faults, member).is_empty(), ..Node::default() })
        };
        let mut chain = Chain {
            nodes: ids.iter().map(node).collect(),
            ledger: self.ledger(),
            blocks: Vec::new(),
            letters: Vec::new(),
            log: Arc::default(),
            pending: BTreeMap::new(),
        };
        let mut forger =
            Forger::new(&plan(&self.draft, self.old.map(Chain::committee)), &self.faults, self.seed);
        let mut runs: BTreeMap<_, _> =
            ids.iter().map(|&member| (member, self.start(member, &chain))).collect();

        for height in 0..UNTIL + 4 * PATIENCE {
            let mut block = Vec::new();
            for bytes in chain.pending.remove(&height).unwrap_or_default() {
                match Envelope::peek(&bytes).ok().and_then(|sent| runs.get_mut(&sent.to?)) {
                    Some(recipient) => recipient.receive(&bytes),
                    None => block.insert(dice.below(block.len() as u64 + 1) as usize, bytes),
                }
            }
            chain.ledger.finalize(height, &block).unwrap();
            runs.values_mut().for_each(|run| run.finalize(height, &block).unwrap());
            chain.blocks.push(block);
            for (&member, run) in &mut runs {
                for bytes in self.drive(member, run, &mut chain) {
                    let delay = (self.delay)(&mut dice, &Envelope::peek(&bytes).unwrap(), height);
                    for (later, bytes) in forger.bend(bytes) {
                        let copies = 1 + u64::from(dice.below(10) == 0);
                        for at in
                            delay.into_iter().flat_map(|delay| height + delay + later..).take(copies as usize)
                        {
                            chain.pending.entry(at).or_default().push(bytes.clone());
                        }
                    }
                }
                assert_eq!(run.ledger().status(), chain.ledger.status());
            }
            if chain.honest().all(|(_, node)| node.finished) {
                break;
            }
        }
        chain
    }

    /// Polls a member until it has nothing to do. Gives what it sends out.
    fn drive(&self, member: MemberId, run: &mut Run, chain: &mut Chain) -> Vec<Arc<[u8]>> {
        let now = UNIX_EPOCH + self.clocks.get(&member.get()).copied().unwrap_or(START);
        let (mut sent, mut rollback) = (Vec::new(), None);
        loop {
            let node = chain.nodes.get_mut(&member).unwrap();
            let mut has_crashed = false;
            match run.poll(now).unwrap() {
                Some(Output::Save { offset, bytes }) => {
                    assert!(node.end.is_none(), "a run file is written again after it was erased");
                    let crash = self.crashes.get(&(member.get(), node.writes)).copied();
                    let written = match crash {
                        Some(Crash::Before) => 0,
                        Some(Crash::Torn) => bytes.len() / 2,
                        _ => bytes.len(),
                    };
                    let file = node.files.last().map_or(&[][..], Vec::as_slice);
                    node.files.push([&file[..offset as usize], &bytes[..written]].concat());
                    node.writes += 1;
                    match crash {
                        Some(Crash::RolledBack(writes)) => rollback = Some(writes),
                        other => has_crashed = other.is_some(),
                    }
                    run.saved();
                }
                Some(Output::Post(entry)) => {
                    assert!(entry.len() <= run.ledger().max_entry_len());
                    node.posted.push(entry.clone());
                    sent.push(entry);
                }
                Some(Output::Send { bytes, .. }) => {
                    assert!(bytes.len() <= run.max_letter_len());
                    chain.letters.push(bytes.clone());
                    sent.push(bytes);
                }
                Some(Output::Event(event)) => node.events.push(event),
                Some(Output::Done { outcome, keys }) => {
                    (node.end, node.sealed) = (Some(Ok(outcome)), keys.map(|keys| keys.to_vec()))
                }
                Some(Output::Abandoned { cause, released }) => node.end = Some(Err((cause, released))),
                None => match rollback.take().filter(|_| node.end.is_none()) {
                    Some(writes) => {
                        node.files.truncate(writes);
                        has_crashed = true;
                    }
                    None => {
                        node.finished = run.is_finished();
                        return sent;
                    }
                },
            }
            if has_crashed {
                node.restarts += 1;
                *run = self.start(member, chain);
            }
        }
    }
}

impl Chain {
    pub fn honest(&self) -> impl Iterator<Item = (MemberId, &Node)> {
        self.nodes.iter().filter(|(_, node)| !node.faulty).map(|(&member, node)| (member, node))
    }

    #[track_caller]
    pub fn committee(&self) -> &Committee {
        let Status::Succeeded(committee) = self.ledger.status() else {
            panic!(
                "the run did not succeed: {:?}",
                self.honest().map(|(_, node)| &node.end).collect::<Vec<_>>()
            );
        };
        committee
    }

    /// The honest members who have keys, opened.
    pub fn members(&self) -> Vec<Member> {
        let sealed = self.honest().filter_map(|(_, node)| node.sealed.as_ref());
        sealed.map(|sealed| open(Seeded::start(EnclaveKind::Software, 0), self.committee(), sealed)).collect()
    }

    /// The entries of this kind that a member gave out.
    pub fn posted(&self, member: MemberId, kind: Kind) -> impl Iterator<Item = &Arc<[u8]>> {
        self.nodes[&member].posted.iter().filter(move |entry| Envelope::peek(entry).unwrap().kind == kind)
    }
}
