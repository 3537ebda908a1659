//! What faulty hosts make of their entries and letters on the simulated chain.

use std::collections::BTreeMap;
use std::sync::Arc;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::setup::Plan;
use quorate_common::{EnclaveKind, MemberId};

use super::chain::PATIENCE;
use super::faults::{self, Fault};
use super::network::Dice;
use super::{Seeded, identity, stream};
use crate::setup::Step;
use crate::setup::log::entry::{Envelope, Kind};
use crate::setup::steps::NewEnclave;
use crate::setup::steps::messages::Report;

/// Something signed, and how many blocks later than usual it arrives.
type Sent = (u64, Arc<[u8]>);

pub struct Forger {
    faults: Vec<(u16, Fault)>,
    /// For each faulty member, a second enclave's announcement.
    announcements: BTreeMap<MemberId, Vec<u8>>,
    /// What each has meant to send. A host that bends it does so once, and does not repeat itself.
    seen: Vec<Arc<[u8]>>,
    dice: Dice,
}

/// Whether this entry or letter does the work of `step`.
fn serves(sent: &Envelope<'_>, step: Step) -> bool {
    match (sent.kind, sent.to) {
        (Kind::Certify, _) => matches!(step, Step::Extract | Step::Certify),
        (Kind::Endorse, Some(_)) => step == Step::Open,
        (kind, _) => step == kind.step(),
    }
}

impl Forger {
    pub fn new(plan: &Plan, faults: &[(u16, Fault)], seed: u64) -> Self {
        let announce =
            |member| NewEnclave(Seeded::start(EnclaveKind::Software, !seed)).begin(plan, member, None).ok();
        let faulty = faults.iter().map(|&(member, _)| super::id(member));
        let announcements =
            faulty.filter_map(|member| Some((member, announce(member)?.announcement))).collect();
        Self { faults: faults.into(), announcements, seen: Vec::new(), dice: Dice(stream("forger", seed)) }
    }

    /// What goes out in place of a member's entry or letter.
    pub fn bend(&mut self, signed: Arc<[u8]>) -> Vec<Sent> {
        let sent = Envelope::peek(&signed).unwrap();
        let faults = faults::of(&self.faults, sent.from);
        if faults.is_empty() {
            return vec![(0, signed.clone())];
        } else if self.seen.contains(&signed) {
            return Vec::new();
        }
        let resign = |roster, content: &[u8]| {
            Envelope { roster, content: content.into(), ..sent }.sign(&identity(sent.from))
        };
        let with = |content: &[u8]| resign(sent.roster, content);
        let flipped = |place: usize| {
            let mut content = sent.content.to_vec();
            content.get_mut(place).into_iter().for_each(|byte| *byte ^= 1);
            with(&content)
        };
        let second = match sent.kind {
            Kind::Announce => with(&self.announcements[&sent.from]),
            _ => flipped(sent.content.0.len() / 2),
        };
        let is_chosen = sent.to.is_some_and(|to| to.get() % 2 == 0);

        let (mut own, mut others) = ((0, signed.clone()), Vec::new());
        for fault in faults {
            match fault {
                Fault::Crash(first) if Step::all(true).any(|step| step >= first && serves(&sent, step)) => {
                    return Vec::new();
                }
                Fault::Shun(step) if serves(&sent, step) && is_chosen => return Vec::new(),
                Fault::Snub(step, victim) if serves(&sent, step) && sent.to == Some(super::id(victim)) => {
                    return Vec::new();
                }
                Fault::Equivocate(step) if serves(&sent, step) => others.push((0, second.clone())),
                Fault::EquivocateLate(step) | Fault::EquivocateTooLate(step, _) if serves(&sent, step) => {
                    others.push((self.dice.below(2 * PATIENCE), second.clone()));
                }
                Fault::Garbage(step) if serves(&sent, step) => {
                    own.1 = with(&self.dice.0.array::<100>()[..self.dice.below(100) as usize]);
                    others.push((0, signed[..signed.len() / 2].into()));
                }
                Fault::Replay(step) if serves(&sent, step) => {
                    others.push((0, resign([7; 32], &sent.content)));
                    others.extend(self.seen.iter().map(|earlier| (0, earlier.clone())));
                }
                Fault::LastMoment(step) | Fault::RevealLate(step) if serves(&sent, step) => {
                    own.0 = PATIENCE - 2 + self.dice.below(5)
                }
                Fault::LieAboutHoldings(step) if sent.kind == Kind::Report => {
                    let held = if step == Step::Deal { (1..=10).map(super::id).collect() } else { [].into() };
                    own.1 = with(&Report { held, accusations: Vec::new() }.to_bytes());
                }
                Fault::WrongEvidence if sent.kind == Kind::Announce => own.1 = flipped(1350),
                Fault::BorrowedValidityKey if sent.kind == Kind::Announce => own.1 = flipped(1280),
                _ => {}
            }
        }
        self.seen.push(signed.clone());
        others.push(own);
        others
    }
}
