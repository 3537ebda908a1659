//! Drives a session: gives it its mail and the time, and carries out what it asks for.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use serde_json::json;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::timeout_at;

use super::lane::Lane;
use super::metrics::label;
use super::node::Node;
use super::session::{Approved, Context, Effects, Id, Letter, Session};
use super::table::{Open, Ticket};
use super::{lock, log};

/// On whose account a session runs.
pub struct Account {
    pub lane: Lane,
    pub key: String,
    pub deadline: Option<Instant>,
    /// Held until the session ends, even if its caller has hung up.
    pub _slots: Option<Arc<OwnedSemaphorePermit>>,
}

struct Running {
    node: Arc<Node>,
    id: Id,
    session: Box<dyn Session>,
    account: Account,
    ticket: Arc<Ticket>,
    began: Instant,
    wake: Option<Instant>,
}

/// Starts the session and takes its first step, or joins the one that is open under the same id.
pub fn start(node: &Arc<Node>, approved: Approved, account: Account) -> Arc<Ticket> {
    let Approved { id, session, keep } = approved;
    let mut table = lock(&node.table);
    if let Some(open) = table.open.get_mut(&id) {
        open.deadline = open.deadline.max(account.deadline);
        return open.ticket.clone();
    }
    let (ticket, earlier) =
        (Arc::<Ticket>::default(), table.kept(id).map(|frame| (node.member.id(), frame.clone())));
    table.open.insert(id, Open { ticket: ticket.clone(), deadline: account.deadline, keep });
    drop(table);

    let (node, began) = (node.clone(), Instant::now());
    let running = Running { node, id, session, account, ticket: ticket.clone(), began, wake: None };
    if let Some(running) = running.step(earlier) {
        tokio::spawn(running.run());
    }
    ticket
}

impl Running {
    async fn run(mut self) {
        let (node, id, lane) = (self.node.clone(), self.id, self.account.lane.clone());
        loop {
            // The bell may also have rung for mail that the last step took.
            while !self.ticket.has_mail.load(Ordering::Relaxed) {
                let bell = self.ticket.bell.notified();
                match self.wake {
                    Some(wake) => {
                        if timeout_at(wake.into(), bell).await.is_err() {
                            break;
                        }
                    }
                    None => bell.await,
                }
            }
            match lane.run(move || self.step(None)).await {
                Ok(Some(next)) => self = next,
                Ok(None) => return,
                Err(_) => return lock(&node.table).close(id, lane.token),
            }
        }
    }

    /// Gives itself back unless the session has ended.
    fn step(mut self, earlier: Option<Letter>) -> Option<Self> {
        let mut mail = lock(&self.node.table).take_mail(self.id, &self.ticket);
        lock(&self.ticket.heard).extend(mail.iter().map(|(from, _)| *from));
        mail.extend(earlier);
        let mut out = Effects::default();
        self.session.step(&Context { now: self.began.elapsed(), peers: &self.node.peers() }, &mail, &mut out);
        self.report(&out);
        out.sends.into_iter().for_each(|(to, frame)| self.node.send(to, frame));

        // One lock covers the deadline and the end, so no caller joins a session that is about to time out.
        let mut table = lock(&self.node.table);
        let open = table.open.get_mut(&self.id)?;
        open.keep = open.keep.take().or(out.keep);
        let is_over = out.is_over || open.deadline.is_some_and(|deadline| deadline <= Instant::now());
        self.wake = out.wake.map(|wake| self.began + wake).into_iter().chain(open.deadline).min();
        if is_over {
            table.close(self.id, self.account.lane.token);
        }
        drop(table);
        if let Some(answer) = out.answer {
            self.ticket.answer.send_replace(Some(answer));
        }
        (!is_over).then_some(self)
    }

    fn report(&self, out: &Effects) {
        let (node, key) = (&self.node, &self.account.key);
        out.evidence.iter().for_each(|evidence| node.convict(evidence));
        out.rejected.iter().for_each(|&peer| node.reject(peer));
        if let Some(error) = out.troubles.first() {
            log::error("enclave_failed", json!({ "key": key, "error": error.to_string() }));
        }
        if let Some(rounds) = out.rounds {
            node.metrics.coordinated.get_or_create(&label("key", key)).inc();
            node.metrics.rounds.get_or_create(&label("key", key)).inc_by(rounds);
        }
    }
}
