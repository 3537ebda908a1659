//! One coordinator and its signers, on a network that a test controls.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use quorate::signing::{Action, Coordinator, Job, Outcome, Route, Signer};
use quorate::{Evidence, MemberId, Signature};
use quorate_common::internal::math::transcript::{Stream, Transcript};

/// Where a message's kind lies, and the kinds that tests look for.
pub const KIND: usize = 37;
pub const INVITE: u8 = 1;
pub const TICKET: u8 = 2;
pub const LETTERS: u8 = 3;
pub const SIGNED: u8 = 5;
pub const OFFER: u8 = 0x80;
pub const REPLY: u8 = 0x81;
pub const LOST: u8 = 0x82;
pub const ABORTED: u8 = 0x83;

#[derive(Clone)]
pub struct Packet {
    /// Its sender or its recipient, whichever is not the coordinator.
    pub signer: MemberId,
    pub bytes: Vec<u8>,
    /// How many of the coordinator's questions in a row have led to it.
    round: usize,
}

impl Packet {
    pub fn kind(&self) -> u8 {
        self.bytes[KIND]
    }
}

pub struct Network {
    pub leader: MemberId,
    pub coordinator: Coordinator,
    pub signers: BTreeMap<MemberId, Signer>,
    /// With this, packets overtake each other.
    pub shuffle: Option<Stream>,
    pub evidence: Vec<Evidence>,
    pub tickets: BTreeSet<Arc<[u8]>>,
    /// What each signer has been told.
    pub told: BTreeMap<MemberId, Outcome>,
    pub outcome: Option<Outcome>,
    /// How many round trips the outcome took.
    pub rounds: usize,
    pub timeouts: u32,
    now: Duration,
    in_flight: Vec<Packet>,
}

impl Network {
    /// Each of `jobs` is approved, and the first is coordinated.
    pub fn new(jobs: &[Job]) -> Self {
        Self {
            leader: jobs[0].key().member().unwrap(),
            coordinator: jobs[0].coordinate(),
            signers: jobs.iter().map(|job| (job.key().member().unwrap(), job.approve().unwrap())).collect(),
            shuffle: None,
            evidence: Vec::new(),
            tickets: BTreeSet::new(),
            told: BTreeMap::new(),
            outcome: None,
            rounds: 0,
            timeouts: 0,
            now: Duration::ZERO,
            in_flight: Vec::new(),
        }
    }

    pub fn shuffled(jobs: &[Job], seed: u64) -> Self {
        Self { shuffle: Some(Transcript::new("network").number(seed).stream()), ..Self::new(jobs) }
    }

    fn poll(&mut self, round: usize) {
        self.coordinator.tick(self.now);
        while let Some(action) = self.coordinator.poll() {
            match action {
                Action::Send { to, bytes } => {
                    self.tickets.extend(Some(bytes.clone()).filter(|bytes| bytes[KIND] == TICKET));
                    self.in_flight.push(Packet { signer: to, bytes: bytes.to_vec(), round: round + 1 });
                }
                Action::Evidence(evidence) => self.evidence.push(evidence),
                Action::Done(outcome) => {
                    assert!(self.outcome.replace(outcome).is_none(), "a job ends once");
                    self.rounds = round;
                }
                _ => panic!("{action:?}"),
            }
        }
    }

    /// Runs until the job has ended and the network is quiet, or for 200 time-outs. `meddle` turns each packet
    /// into those that arrive.
    pub fn run_with(mut self, mut meddle: impl FnMut(&mut Self, Packet) -> Vec<Packet>) -> Self {
        self.poll(0);
        while !self.in_flight.is_empty() || self.outcome.is_none() && self.timeouts < 200 {
            if self.in_flight.is_empty() {
                (self.now, self.timeouts) = (self.coordinator.deadline().unwrap(), self.timeouts + 1);
                self.poll(0);
                continue;
            }
            let draw = self.shuffle.as_mut().map_or(0, |random| u16::from_le_bytes(*random.array()).into());
            let packet = self.in_flight.remove(draw % self.in_flight.len());
            for packet in meddle(&mut self, packet) {
                self.deliver(&packet);
            }
        }
        self
    }

    pub fn run(self) -> Self {
        self.run_with(|_, packet| vec![packet])
    }

    /// A message that is refused is dropped, as a driver would.
    fn deliver(&mut self, Packet { signer: id, bytes, round }: &Packet) {
        if let Ok(Route::Coordinator(_)) = Route::of(bytes) {
            let _ = self.coordinator.receive(*id, bytes);
            return self.poll(*round);
        }
        let Some(signer) = self.signers.get_mut(id) else { return };
        let _ = signer.receive(self.leader, bytes);
        while let Some(action) = signer.poll() {
            match action {
                Action::Send { to, bytes } if to == self.leader => {
                    self.in_flight.push(Packet { signer: *id, bytes: bytes.to_vec(), round: *round });
                }
                Action::Done(outcome) => assert!(self.told.insert(*id, outcome).is_none()),
                _ => panic!("{action:?}"),
            }
        }
    }

    #[track_caller]
    pub fn signature(&self) -> &Signature {
        let Some(Outcome::Signed(signature)) = &self.outcome else {
            panic!("the outcome is {:?}", self.outcome)
        };
        signature
    }
}
