//! The open sessions, the mail that waits for them, and what ended ones have left for late members.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use quorate::MemberId;
use tokio::sync::{Notify, watch};

use super::limits::{EARLY, FRAMES_PER_STEP, KEPT};
use super::session::{Answer, Frame, Id, Letter, Refusal};
use super::shelf::Shelf;

/// What a session shares with those who wait for it.
#[derive(Default)]
pub struct Ticket {
    pub answer: watch::Sender<Option<Result<Answer, Refusal>>>,
    /// The peers that have sent it anything.
    pub heard: Mutex<BTreeSet<MemberId>>,
    pub has_mail: AtomicBool,
    pub bell: Notify,
}

pub struct Open {
    pub ticket: Arc<Ticket>,
    /// The latest of its callers' deadlines. A session without callers has none.
    pub deadline: Option<Instant>,
    pub keep: Option<Arc<[u8]>>,
}

/// Each peer and each token has a shelf of its own, so a flood displaces only itself.
#[derive(Default)]
pub struct Table {
    pub open: BTreeMap<Id, Open>,
    mail: BTreeMap<MemberId, Shelf>,
    kept: BTreeMap<usize, Shelf>,
}

impl Table {
    pub fn kept(&self, id: Id) -> Option<&Arc<[u8]>> {
        self.kept.values().find_map(|shelf| shelf.newest(id))
    }

    /// Files a peer's frame. Gives the reply, if the table has one.
    pub fn file(&mut self, from: MemberId, frame: &Frame, bytes: Arc<[u8]>) -> Option<Arc<[u8]>> {
        let id = frame.id();
        let open = self.open.get(&id);
        let ready = open.and_then(|open| open.keep.as_ref()).or_else(|| self.kept(id));
        match (frame, ready) {
            (Frame::Want(_), Some(ready)) => return Some(ready.clone()),
            // A coordinator tells everyone the signature anyway.
            (Frame::Want(Id::Job(_)), None) => return None,
            (_, Some(_)) if open.is_none() => return None,
            _ => {}
        }
        if let Some(Open { ticket, .. }) = open {
            ticket.has_mail.store(true, Ordering::Relaxed);
            ticket.bell.notify_one();
        }
        self.mail.entry(from).or_insert_with(|| Shelf::new(EARLY)).put(id, bytes, Instant::now());
        None
    }

    /// Takes one step's mail.
    pub fn take_mail(&mut self, id: Id, ticket: &Ticket) -> Vec<Letter> {
        let (mut mail, mut has_more) = (Vec::new(), false);
        for (&from, shelf) in &mut self.mail {
            mail.extend(std::iter::from_fn(|| Some((from, shelf.take(id)?))).take(FRAMES_PER_STEP));
            has_more |= shelf.newest(id).is_some();
        }
        ticket.has_mail.store(has_more, Ordering::Relaxed);
        mail
    }

    /// Ends a session that this token began.
    pub fn close(&mut self, id: Id, token: Option<usize>) {
        for shelf in self.mail.values_mut() {
            while shelf.take(id).is_some() {}
        }
        if let (Some(Open { keep: Some(keep), .. }), Some(token)) = (self.open.remove(&id), token) {
            self.kept.entry(token).or_insert_with(|| Shelf::new(KEPT)).put(id, keep, Instant::now());
        }
    }

    pub fn sweep(&mut self) {
        self.mail.values_mut().chain(self.kept.values_mut()).for_each(|shelf| shelf.sweep(Instant::now()));
    }

    pub fn buffered_bytes(&self) -> usize {
        self.mail.values().chain(self.kept.values()).map(Shelf::bytes).sum()
    }
}
