//! What an operator sees of a run, and what it adds to a failure.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use quorate::setup::{Event, Roster, Step};

use super::since_1970;
use crate::failure::{Failure, Result};
use crate::net::{self, Link, Peer};
use crate::ui::{self, Status};
use crate::{spelling, text};

/// A peer can cause any number of lines, so each gets this many.
const LINES_PER_PEER: u32 = 12;
/// The most peers whose troubles are listed at once.
const LISTED: usize = 8;

struct Contact {
    address: String,
    /// Whether it is a member of the new committee, and not one who leaves.
    stays: bool,
    link: Option<Link>,
    /// What was last seen of its clock, if that is far enough off to matter.
    skew: Option<String>,
    lines: u32,
}

impl Contact {
    fn is_up(&self) -> bool {
        matches!(self.link, Some(Link::Up { .. }))
    }

    fn trouble(&self, id: u16) -> Option<String> {
        let address = &self.address;
        Some(match &self.link {
            Some(Link::Up { .. }) => return None,
            None => format!("member {id} at {address}: no answer"),
            Some(Link::Down(why)) => format!("member {id} at {address}: {why}"),
            Some(Link::OtherRoster(theirs)) => {
                format!("member {id} has a different roster, with id {}", hex::encode(theirs))
            }
            Some(Link::Disowned) => {
                format!("member {id} has a different roster, without this operator's key")
            }
            Some(Link::WrongKey) => format!(
                "what answers at {address} does not hold member {id}'s operator key: a wrong address, or a different roster"
            ),
        })
    }
}

pub struct Watch {
    status: Status,
    contacts: BTreeMap<u16, Contact>,
    /// Those who have been connected and are not left out.
    present: BTreeSet<u16>,
    start: Duration,
    round_length: Duration,
    faults: usize,
    step: Option<Step>,
    /// Rounds begun, of `rounds`.
    round: u32,
    rounds: u32,
    began: Instant,
    next_reminder: Duration,
}

impl Watch {
    pub fn new(roster: &Roster, peers: &[Peer], rounds: u32) -> Self {
        ui::note(format_args!(
            "starting once all are connected, and by {} at the latest",
            spelling::show_instant(roster.start().get())
        ));
        let contact = |peer: &Peer| Contact {
            address: peer.address.clone(),
            stays: roster.leaving().iter().all(|id| id.get() != peer.id),
            link: None,
            skew: None,
            lines: 0,
        };
        Self {
            status: Status::new("connecting"),
            contacts: peers.iter().map(|peer| (peer.id, contact(peer))).collect(),
            present: BTreeSet::new(),
            start: roster.start().get(),
            round_length: roster.round(),
            faults: roster.faults().into(),
            step: None,
            round: 0,
            rounds,
            began: Instant::now(),
            next_reminder: Duration::from_secs(5),
        }
    }

    pub fn present(&self) -> &BTreeSet<u16> {
        &self.present
    }

    /// Clears the display, and returns how many rounds ran.
    pub fn finish(self) -> u32 {
        self.round
    }

    pub fn network(&mut self, event: net::Event) {
        match event {
            net::Event::Link { peer, state } => self.link(peer, state),
            net::Event::Oversized { peer, len } => {
                self.about(peer, format!("warning: member {peer} sent a message of {len} bytes, which is over the limit"));
            }
            net::Event::Stranger { from } => self.status.note(format_args!(
                "warning: turned away {from}, whose key is not in this roster: a stranger, or an operator with a different roster"
            )),
            net::Event::Message { .. } => {}
        }
    }

    fn link(&mut self, id: u16, state: Link) {
        let Some(contact) = self.contacts.get_mut(&id) else { return };
        let was_up = contact.is_up();
        contact.link = Some(state.clone());
        let trouble = contact.trouble(id).unwrap_or_default();
        match state {
            Link::Up { skew } => {
                // Deadlines are counted from the start time, so skew eats into every round.
                let off = Duration::from_millis(skew.unsigned_abs());
                let way = if skew > 0 { "ahead of" } else { "behind" };
                contact.skew = (off > self.round_length / 4).then(|| {
                    format!("clock skew: member {id}'s clock is {} {way} this machine's", ui::duration(off))
                });
                let skew = contact.skew.clone();
                self.present.insert(id);
                let (up, all) = (self.connected() + 1, self.contacts.len() + 1);
                self.about(id, format!("member {id} is connected ({up} of {all})"));
                if let Some(skew) = skew {
                    self.about(id, format!("warning: {skew}; synchronise the clocks"));
                }
            }
            // In the last round, members who have finished hang up.
            Link::Down(_) if was_up && self.round < self.rounds => {
                self.about(id, format!("lost {trouble}; retrying"))
            }
            Link::Down(_) => {}
            _ => self.about(id, format!("warning: {trouble}")),
        }
    }

    pub fn protocol(&mut self, event: &Event) {
        match event {
            Event::Round { step, round, .. } => {
                self.round = round + 1;
                if self.step.replace(*step) != Some(*step) {
                    self.status.note(format_args!("round {} of {}: {step}", self.round, self.rounds));
                }
            }
            Event::LeftOut { member, .. } => {
                self.present.remove(&member.get());
                self.status.note(event);
            }
            Event::Late { member, .. }
            | Event::Ignored { member, .. }
            | Event::OtherRoster { member, .. } => {
                self.about(member.get(), event.to_string());
            }
            _ => self.status.note(event),
        }
    }

    fn about(&mut self, id: u16, line: String) {
        let Some(contact) = self.contacts.get_mut(&id) else { return };
        contact.lines = contact.lines.saturating_add(1);
        if contact.lines < LINES_PER_PEER {
            self.status.note(line);
        } else if contact.lines == LINES_PER_PEER {
            self.status.note(format_args!("no more is shown about member {id}'s link"));
        }
    }

    fn connected(&self) -> usize {
        self.contacts.values().filter(|contact| contact.is_up()).count()
    }

    fn troubles(&self) -> impl Iterator<Item = String> {
        self.contacts.iter().filter_map(|(id, contact)| contact.trouble(*id)).take(LISTED)
    }

    pub fn refresh(&mut self) {
        let missing: Vec<u16> =
            self.contacts.iter().filter(|(_, contact)| !contact.is_up()).map(|(id, _)| *id).collect();
        if self.round <= 1 && !missing.is_empty() {
            let left = ui::duration((self.start + self.round_length).saturating_sub(since_1970()));
            let waiting = format!("waiting for {}, for at most {left}", text::members(missing));
            if self.began.elapsed() >= self.next_reminder {
                self.next_reminder = 4 * self.began.elapsed();
                self.status.note(&waiting);
                self.troubles().for_each(|trouble| self.status.note(format_args!("  {trouble}")));
            }
            self.status.set(waiting);
        } else if let Some(step) = self.step {
            let (up, all) = (self.connected() + 1, self.contacts.len() + 1);
            self.status.set(format_args!(
                "round {} of {}: {step} ({up} of {all} connected)",
                self.round, self.rounds
            ));
        }
    }

    /// With more than `t` members on other rosters, waiting is pointless. Fewer must not stop a run.
    pub fn check_agreement(&self) -> Result {
        let differs = |contact: &Contact| {
            contact.stays && matches!(contact.link, Some(Link::OtherRoster(_) | Link::Disowned))
        };
        let others: Vec<u16> =
            self.contacts.iter().filter(|(_, contact)| differs(contact)).map(|(id, _)| *id).collect();
        if others.len() > self.faults {
            return Err(Failure::system(format_args!("this roster is different from that of {}", text::members(others)))
                .hint("Compare the ids that `quorate inspect ROSTER` prints. If only this copy is wrong, run again with theirs."));
        }
        Ok(())
    }

    /// Adds what the links showed, since the state machine knows only that a member was silent.
    pub fn explain(&self, mut failure: Failure) -> Failure {
        // A member who was connected and is no longer has most likely stopped for the same reason as we.
        let never_there = self.contacts.iter().filter(|(id, _)| !self.present.contains(id));
        failure.hints.extend(never_there.filter_map(|(id, contact)| contact.trouble(*id)).take(LISTED));
        failure.hints.extend(self.contacts.values().filter_map(|contact| contact.skew.clone()).take(LISTED));
        failure
    }
}
