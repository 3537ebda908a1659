//! What an operator sees of a run, and what it adds to a failure.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use quorate::setup::{Event, Roster, Step};

use quorate::MemberId;

use super::contact::Contact;
use super::sockets::Own;
use super::{Stop, since_1970};
use crate::failure::Failure;
use crate::net::{self, Link, PROXY, Peer};
use crate::ui::{self, Status};
use crate::{spelling, text};

/// A peer can cause any number of lines, so each gets this many.
const LINES_PER_PEER: u32 = 12;
/// The most peers whose troubles are listed at once.
const LISTED: usize = 8;

pub struct Watch {
    status: Status,
    contacts: BTreeMap<u16, Contact>,
    /// Those who have been connected and are not left out.
    present: BTreeSet<u16>,
    own: Own,
    /// The new committee's `n-t`, less this member's weight in it.
    peers_needed: usize,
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
    pub fn new(roster: &Roster, peers: &[Peer], own: Own, rounds: u32) -> Self {
        ui::note(format_args!(
            "starting once all are connected, and by {} at the latest",
            spelling::show_instant(roster.start().get())
        ));
        let voters = roster.voters();
        let contact = |peer: &Peer| Contact {
            address: peer.address.clone(),
            weight: MemberId::new(peer.id).map_or(0, |id| voters.weight(id)),
            link: None,
            has_called: false,
            skew: None,
            lines: 0,
        };
        let contacts: BTreeMap<_, _> = peers.iter().map(|peer| (peer.id, contact(peer))).collect();
        let staying: usize = contacts.values().map(|contact| contact.weight).sum();
        Self {
            status: Status::new("connecting"),
            contacts,
            own,
            peers_needed: staying.saturating_sub(roster.faults().into()),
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

    pub fn round_length(&self) -> Duration {
        self.round_length
    }

    /// Clears the display, and returns how many rounds ran.
    pub fn finish(self) -> u32 {
        self.round
    }

    pub fn network(&mut self, event: net::Event) {
        match event {
            net::Event::Link { peer, state } => self.link(peer, state),
            net::Event::Called { peer } => {
                self.contacts.entry(peer).and_modify(|contact| contact.has_called = true);
                self.greet(peer);
            }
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
                self.greet(id);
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

    fn greet(&mut self, id: u16) {
        if self.contacts.get(&id).is_some_and(Contact::is_connected) {
            let (up, all) = (self.connected() + 1, self.contacts.len() + 1);
            self.about(id, format!("member {id} is connected ({up} of {all})"));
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
        self.contacts.values().filter(|contact| contact.is_connected()).count()
    }

    fn unconnected(&self) -> Vec<u16> {
        self.contacts.iter().filter(|(_, contact)| !contact.is_connected()).map(|(id, _)| *id).collect()
    }

    fn troubles(&self) -> impl Iterator<Item = String> {
        self.contacts
            .iter()
            .filter_map(|(id, contact)| contact.trouble(*id))
            .take(LISTED)
            .chain(self.unreached())
    }

    /// If peers answer and none calls, the fault is most likely at this end.
    fn unreached(&self) -> Vec<String> {
        let contacts = || self.contacts.values();
        if contacts().any(|contact| contact.has_called) || !contacts().any(Contact::is_up) {
            return Vec::new();
        }
        let Own { address, bound, wildcard } = &self.own;
        let mut lines = vec![format!(
            "nobody has reached this member at {address}; open its firewall, and mind that {PROXY}"
        )];
        if bound.iter().all(|local| !local.ip().is_unspecified()) {
            let bound: Vec<_> = bound.iter().map(SocketAddr::to_string).collect();
            lines.push(format!(
                "it listens only on {}; if calls arrive elsewhere, pass --listen {wildcard}",
                bound.join(" and ")
            ));
        }
        lines
    }

    pub fn refresh(&mut self) {
        let missing = self.unconnected();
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

    /// Whether the time has come to sign, which uses the roster up.
    ///
    /// At the start, `n-t` members are enough, whatever `absent` is. All honest members are connected
    /// by then, so a faulty one cannot hold one of them back while the others go on.
    pub fn is_worth_signing(&self) -> Result<bool, Stop> {
        // Any `t` members can lie, so only more of them stop a run.
        let who_say = |says: fn(&Link) -> bool| {
            let saying = self
                .contacts
                .iter()
                .filter(|(_, contact)| contact.weight > 0 && contact.link.as_ref().is_some_and(says));
            let (ids, weights): (Vec<u16>, Vec<usize>) =
                saying.map(|(id, contact)| (*id, contact.weight)).unzip();
            (weights.iter().sum::<usize>() > self.faults).then(|| text::members(ids))
        };
        if let Some(others) = who_say(|link| matches!(link, Link::OtherRoster(_) | Link::Disowned)) {
            let failure = Failure::system(format_args!("this roster is different from that of {others}"));
            return Err(failure
                .hint("Compare the ids that `quorate inspect ROSTER` prints, and all run the right one.")
                .into());
        }
        if let Some(others) = who_say(|link| *link == Link::RanBefore) {
            return Err(Stop::RanBefore(others));
        }
        let staying: usize = self
            .contacts
            .values()
            .filter(|contact| contact.is_connected())
            .map(|contact| contact.weight)
            .sum();
        let now = since_1970();
        if now >= self.start + self.round_length {
            let missing = text::members(self.unconnected());
            return Err(Failure::system(format_args!(
                "the start has passed with too few members: no link with {missing}"
            ))
            .into());
        }
        Ok(self.connected() == self.contacts.len() || (now >= self.start && staying >= self.peers_needed))
    }

    /// What the links showed, since the state machine knows only that a member was silent.
    pub fn findings(&self) -> Vec<String> {
        // A member who was connected and is no longer has most likely stopped for the same reason as we.
        let is_suspect =
            |id, contact: &Contact| self.round == 0 || !self.present.contains(id) || !contact.has_called;
        let suspects = self.contacts.iter().filter(|(id, contact)| is_suspect(*id, contact));
        let troubles = suspects.filter_map(|(id, contact)| contact.trouble(*id)).take(LISTED);
        let skews = self.contacts.values().filter_map(|contact| contact.skew.clone()).take(LISTED);
        troubles.chain(self.unreached()).chain(skews).collect()
    }
}
