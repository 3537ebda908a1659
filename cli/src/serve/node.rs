//! This member among its peers: who is linked, who is convicted, and where their frames go.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use quorate::storage::file;
use quorate::{Evidence, Member, MemberId};
use serde_json::json;

use super::limits::FRAME;
use super::metrics::{Metrics, label};
use super::session::Frame;
use super::table::Table;
use super::{lock, log};
use crate::failure::Result;
use crate::files;
use crate::net::{Event, Link, Sender};

pub struct Node {
    pub member: Member,
    pub metrics: Metrics,
    pub table: Mutex<Table>,
    /// The evidence against each convicted member.
    pub evidence: Mutex<BTreeMap<MemberId, Arc<[u8]>>>,
    /// Those who are linked and not convicted.
    peers: Mutex<Arc<BTreeSet<MemberId>>>,
    sender: Sender,
}

impl Node {
    pub fn new(member: Member, sender: Sender) -> Result<Self> {
        let stored = member.convicted().into_iter().filter_map(|id| Some((id, member.evidence_file(id)?)));
        let evidence =
            stored.map(|(id, path)| Ok((id, files::read(&path, "evidence", file::EVIDENCE_LIMIT)?.into())));
        Ok(Self {
            evidence: Mutex::new(evidence.collect::<Result<_>>()?),
            member,
            metrics: Metrics::new(),
            table: Mutex::default(),
            peers: Mutex::default(),
            sender,
        })
    }

    pub fn peers(&self) -> Arc<BTreeSet<MemberId>> {
        lock(&self.peers).clone()
    }

    /// A frame for a peer that is not linked is dropped. Sessions ask again.
    pub fn send(&self, to: MemberId, frame: Arc<[u8]>) {
        if frame.len() <= FRAME && lock(&self.peers).contains(&to) {
            self.sender.send(to.get(), frame);
        }
    }

    pub fn reject(&self, peer: MemberId) {
        self.metrics.rejected.get_or_create(&label("member", peer)).inc();
    }

    /// Excludes the member that verified evidence is against, stores the evidence, and passes it on.
    pub fn convict(&self, evidence: &Evidence) {
        let member = evidence.share().member();
        if lock(&self.evidence).contains_key(&member) {
            return;
        }
        if let Err(error) = self.member.convict(evidence) {
            log::error("evidence_not_stored", json!({ "member": member.get(), "error": error.to_string() }));
            if !self.member.convicted().contains(&member) {
                return;
            }
        }
        let bytes = Arc::<[u8]>::from(evidence.to_bytes());
        if lock(&self.evidence).insert(member, bytes.clone()).is_none() {
            let file = self.member.evidence_file(member).map(|path| path.display().to_string());
            log::warn("convicted", json!({ "member": member.get(), "file": file }));
            Arc::make_mut(&mut lock(&self.peers)).remove(&member);
            self.peers().iter().for_each(|&peer| self.send(peer, bytes.clone()));
        }
    }

    pub fn handle(&self, event: Event) {
        match event {
            Event::Message { from, bytes, .. } => {
                MemberId::new(from).map_or((), |from| self.receive(from, bytes))
            }
            Event::Link { peer, state } => MemberId::new(peer).map_or((), |peer| self.link(peer, &state)),
            Event::Oversized { peer, len } => {
                log::warn("frame_too_large", json!({ "member": peer, "bytes": len }))
            }
            Event::Stranger { from } => log::warn("stranger", json!({ "from": from.to_string() })),
            Event::Called { .. } => {}
        }
    }

    fn receive(&self, from: MemberId, bytes: Vec<u8>) {
        let Some(frame) = Frame::read(&bytes).filter(|_| !lock(&self.evidence).contains_key(&from)) else {
            return self.reject(from);
        };
        let bytes = bytes.into();
        let reply = lock(&self.table).file(from, &frame, bytes);
        if let Some(reply) = reply {
            self.send(from, reply);
        }
    }

    fn link(&self, peer: MemberId, state: &Link) {
        let problem = match state {
            Link::Up { .. } => {
                // This lock is held so that no conviction comes between the check and the link.
                let evidence = lock(&self.evidence);
                if !evidence.contains_key(&peer) {
                    Arc::make_mut(&mut lock(&self.peers)).insert(peer);
                    evidence.values().for_each(|bytes| self.send(peer, bytes.clone()));
                }
                return log::info("link_up", json!({ "member": peer.get() }));
            }
            Link::Down(problem) => problem,
            Link::OtherRoster(_) => "it serves another committee or epoch, or is running a set-up",
            Link::Disowned => "it does not accept this operator's key",
            Link::WrongKey => "what answers at its address does not hold its operator key",
            Link::RanBefore => "it claims frames that were never sent",
        };
        Arc::make_mut(&mut lock(&self.peers)).remove(&peer);
        log::warn("link_down", json!({ "member": peer.get(), "error": problem }));
    }
}
