//! Rounds: signing bundles, holding early ones, and knowing whom to wait for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use quorate_common::{Error, MemberId};

use super::bundle::{Bundle, Header, OVERHEAD, Parts};
use crate::setup::Event;
use crate::setup::steps::Parties;

#[derive(Default)]
struct Peer {
    /// Its bundles for this round and later ones.
    bundles: BTreeMap<u32, Parts>,
    /// What they take up.
    held: usize,
    faulty: bool,
    /// What has been reported about its messages, so that nothing is reported twice.
    reported: Vec<Event>,
}

fn size(parts: &Parts) -> usize {
    OVERHEAD + parts.broadcast.len() + parts.direct.len()
}

pub struct Exchange {
    parties: Arc<Parties>,
    peers: BTreeMap<MemberId, Peer>,
    pub round: u32,
    pub rounds: u32,
    pub max_message: usize,
}

impl Exchange {
    pub fn new(parties: Arc<Parties>, rounds: u32, max_message: usize) -> Self {
        let others = parties.operators.keys().filter(|&&id| id != parties.me);
        Self {
            peers: others.map(|&id| (id, Peer::default())).collect(),
            parties,
            round: 0,
            rounds,
            max_message,
        }
    }

    /// Signs this round's bundles.
    pub fn send(&self, bundles: &BTreeMap<MemberId, Parts>) -> Vec<(MemberId, Arc<[u8]>)> {
        let Parties { roster, me, identity, .. } = &*self.parties;
        let seal = |to, parts| {
            Arc::from(Header { roster: *roster, round: self.round, from: *me, to }.seal(parts, identity))
        };
        let same = bundles.values().next().filter(|first| bundles.values().all(|parts| parts == *first));
        let shared: Option<Arc<[u8]>> = same.map(|parts| seal(None, parts));
        let send = |(&to, parts)| (to, shared.clone().unwrap_or_else(|| seal(Some(to), parts)));
        bundles.iter().map(send).collect()
    }

    /// Keeps the first bundle that `from` signed for each round. Gives what there is to report.
    pub fn receive(&mut self, from: MemberId, bytes: &[u8]) -> Option<Event> {
        let problem = self.admit(from, bytes).err()?;
        let reported = &mut self.peers.get_mut(&from)?.reported;
        (!reported.contains(&problem)).then(|| {
            reported.push(problem.clone());
            problem
        })
    }

    fn admit(&mut self, from: MemberId, bytes: &[u8]) -> Result<(), Event> {
        let Some(peer) = self.peers.get_mut(&from) else {
            return Ok(());
        };
        let ignored = |why| Event::Ignored { member: from, why };
        if bytes.len() > self.max_message {
            return Err(ignored("it is longer than any message of this run"));
        }
        let bundle = Bundle::read(bytes).map_err(|error| match error {
            Error::Version { .. } => ignored("it is from another release of Quorate"),
            _ => ignored("it is no set-up message"),
        })?;
        let Header { roster, round, from: sender, to } = bundle.header;
        let verify = || {
            bundle
                .verify(&self.parties, from)
                .ok_or_else(|| ignored("that member's operator did not sign it"))
        };
        if roster != self.parties.roster {
            return verify().and(Err(Event::OtherRoster { member: from }));
        }
        if sender != from || to.is_some_and(|to| to != self.parties.me) || round >= self.rounds {
            return Err(ignored("it names another sender, another recipient, or no round of this run"));
        }
        if round < self.round || peer.bundles.contains_key(&round) {
            return Ok(());
        }
        // A member that waits for this one is at most two rounds ahead of it.
        if round > self.round && peer.held.saturating_add(bytes.len()) > self.max_message.saturating_mul(3) {
            return Err(ignored("it is too far ahead of this member"));
        }
        peer.bundles.insert(round, verify()?);
        peer.held += bytes.len();
        Ok(())
    }

    /// Stops waiting for a member. What it still sends in time counts. Gives whether this is news.
    pub fn found_faulty(&mut self, member: MemberId) -> bool {
        self.peers.get_mut(&member).is_some_and(|peer| !std::mem::replace(&mut peer.faulty, true))
    }

    /// Those of `senders` that this round still waits for.
    pub fn awaited(&self, senders: &BTreeSet<MemberId>) -> impl Iterator<Item = MemberId> {
        let missing = |peer: &Peer| !peer.faulty && !peer.bundles.contains_key(&self.round);
        senders.iter().copied().filter(move |id| self.peers.get(id).is_some_and(missing))
    }

    /// The letter in this round's bundle from `sender`, if that has arrived.
    pub fn letter(&self, sender: MemberId) -> Option<&[u8]> {
        Some(&self.peers.get(&sender)?.bundles.get(&self.round)?.direct)
    }

    /// Ends the round, and gives the bundles of `senders`.
    pub fn end_round(&mut self, senders: &BTreeSet<MemberId>) -> BTreeMap<MemberId, Parts> {
        let round = self.round;
        self.round += 1;
        let bundles = self.peers.iter_mut().filter_map(|(&id, peer)| {
            let parts = peer.bundles.remove(&round)?;
            peer.held -= size(&parts);
            senders.contains(&id).then_some((id, parts))
        });
        bundles.collect()
    }
}
