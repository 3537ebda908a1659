//! Coordinating FROST by ROAST (Ruffing, Ronge, Jin, Schneider-Bensch and Schröder, ePrint 2022/550).
//!
//! A signer is *pending* until it has returned a right share, and a ticket goes out whenever a quorum of signers
//! are not pending. A faulty member can therefore hold up one ticket at most, and one of the first `n - q + 1`
//! tickets finishes.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

use super::action::{Action, Outcome};
use super::job::Job;
use super::message::{Reply, ToCoordinator, ToSigner};
use super::strategy::{Desk, Strategy};
use crate::base::codec::Codec;
use crate::calls::signing::StepReply;
use crate::client::frost_share::{BODY_LEN, is_signed};
use crate::schemes::frost::{self, Signing};
use crate::ticket::{Name, OFFER_LIMIT, Ticket};
use crate::{Evidence, MemberId, Share};

enum Standing {
    /// It has been asked for an offer.
    Invited,
    /// It has made this offer.
    Ready(Vec<u8>),
    /// It owes a share of the session at this place.
    Pending(usize),
    /// It has sent that share and this next offer. The share is checked only if that offer is needed, or its
    /// session fails.
    Answered(usize, Vec<u8>),
}

/// A ticket that has gone out.
struct Session {
    name: Name,
    ticket: Ticket<'static>,
    signing: Box<dyn Signing>,
    bodies: BTreeMap<MemberId, [u8; BODY_LEN]>,
    has_failed: bool,
}

pub(super) struct Roast {
    job: Job,
    /// A member that has shown itself faulty is taken out.
    members: BTreeMap<MemberId, Standing>,
    /// Those who have replaced an offer that they lost. Each may once, or it could hold up any number of tickets.
    replaced: BTreeSet<MemberId>,
    sessions: Vec<Session>,
}

impl Roast {
    pub fn new(desk: &mut Desk) -> Self {
        let job = desk.job.clone();
        let standing = |id| {
            job.state().memory.stock.take_offer(job.task.key, id).map_or(Standing::Invited, Standing::Ready)
        };
        let members: BTreeMap<_, _> = job.candidates().into_iter().map(|id| (id, standing(id))).collect();
        let roast = Self { job, members, replaced: BTreeSet::new(), sessions: Vec::new() };
        desk.ask(roast.those(|standing| matches!(standing, Standing::Invited)), &ToSigner::Invite([]));
        roast
    }

    fn those(&self, picks: impl Fn(&Standing) -> bool) -> Vec<MemberId> {
        self.members.iter().filter(|(_, standing)| picks(standing)).map(|(&id, _)| id).collect()
    }

    /// Adds up each session that has all its shares. If the sum is no signature, its shares are checked.
    fn aggregate(&mut self, desk: &mut Desk) {
        for place in 0..self.sessions.len() {
            let is_whole = |session: &&mut Session| {
                !session.has_failed && session.bodies.len() == session.ticket.offers.len()
            };
            let Some(session) = self.sessions.get_mut(place).filter(is_whole) else { continue };
            let shares: Vec<_> =
                session.bodies.values().filter_map(|body| body.first_chunk().copied()).collect();
            if let Some(signature) =
                session.signing.aggregate(&shares).and_then(|sum| self.job.accept(&sum).ok())
            {
                return desk.publish(signature);
            }
            session.has_failed = true;
            for member in
                self.those(|standing| matches!(standing, Standing::Answered(its, _) if *its == place))
            {
                self.judge(desk, member);
            }
        }
    }

    /// Checks the share of a member that has answered. It is then ready, or faulty.
    fn judge(&mut self, desk: &mut Desk, member: MemberId) -> Option<()> {
        let Standing::Answered(place, offer) = self.members.remove(&member)? else { return None };
        let (session, key) = (self.sessions.get_mut(place)?, self.job.interactive_key().ok()?);
        let body = session.bodies.get(&member)?;
        if session.signing.is_right(member, key.signer_key(member)?, body.first_chunk()?) {
            self.members.insert(member, Standing::Ready(offer));
            return Some(());
        }
        let share = Share { header: key.header(member, &session.name), body: body[..].into() };
        if is_signed(self.job.committee(), &share) {
            let task_and_ticket = [self.job.task.to_bytes(), session.ticket.to_bytes()].concat();
            desk.actions.push_back(Action::Evidence(Evidence::of_ticket(share, task_and_ticket)));
        }
        None
    }

    /// Sends a ticket to `signers`, who are ready; or else takes out those whose offers are not valid.
    fn start_session(&mut self, desk: &mut Desk, signers: &[MemberId]) -> Option<()> {
        let offer = |id: &MemberId| match self.members.get(id)? {
            Standing::Ready(offer) => Some((*id, offer.clone().into())),
            _ => None,
        };
        let (ticket, key) =
            (Ticket { offers: signers.iter().filter_map(offer).collect() }, self.job.interactive_key().ok()?);
        let (scheme, message) = (key.record.spec.scheme, self.job.task.input.as_deref()?);
        let signing = match key.unsigned(ticket.offers.iter().map(|(&id, offer)| (id, &**offer))) {
            unsigned if unsigned.is_empty() => {
                frost::signing(scheme, &self.job.derived, message, &ticket.contents())
                    .map_err(|member| [member].into())
            }
            unsigned => Err(unsigned),
        };
        match signing {
            Ok(signing) => {
                self.members.extend(signers.iter().map(|&id| (id, Standing::Pending(self.sessions.len()))));
                desk.ask(signers.iter().copied(), &ToSigner::Ticket(ticket.clone()));
                let name = ticket.name(self.job.id().as_bytes());
                self.sessions.push(Session {
                    name,
                    ticket,
                    signing,
                    bodies: BTreeMap::new(),
                    has_failed: false,
                });
            }
            Err(faulty) => self.members.retain(|id, _| !faulty.contains(id)),
        }
        Some(())
    }

    /// Puts the unused offers into stock.
    fn restock(&mut self) {
        let (stock, key, quota) = (&self.job.state().memory.stock, self.job.task.key, self.job.quota());
        self.members.retain(|&id, standing| {
            let (Standing::Ready(offer) | Standing::Answered(_, offer)) = standing else { return true };
            stock.put_offer(quota, key, id, core::mem::take(offer));
            false
        });
    }
}

impl Strategy for Roast {
    fn receive(&mut self, desk: &mut Desk, from: MemberId, message: ToCoordinator<'_>) {
        let Some(standing) = self.members.get_mut(&from) else { return };
        let session = match *standing {
            Standing::Pending(place) => self.sessions.get_mut(place).map(|session| (place, session)),
            _ => None,
        };
        let fits = |offer: &[u8]| offer.len() <= OFFER_LIMIT;
        *standing = match (message, session) {
            (ToCoordinator::Offer(offer), None) if matches!(standing, Standing::Invited) && fits(&offer) => {
                Standing::Ready(offer.into())
            }
            (
                ToCoordinator::Reply(Reply { turn, step: StepReply::Part(body), offer: Some(offer) }),
                Some((place, session)),
            ) if turn.ticket == session.name && fits(&offer) => {
                let Ok(body) = body[..].try_into() else { return };
                session.bodies.insert(from, body);
                Standing::Answered(place, offer.into())
            }
            (ToCoordinator::Lost((ticket, Some(offer))), Some((_, session)))
                if ticket == session.name && fits(&offer) && self.replaced.insert(from) =>
            {
                Standing::Ready(offer.into())
            }
            _ => return,
        };
        desk.unanswered.remove(&from);
    }

    fn advance(&mut self, desk: &mut Desk) {
        let quorum = self.job.state().decoded.spec.signers();
        if !desk.is_done {
            self.aggregate(desk);
        }
        while !desk.is_done {
            let ready = self.those(|standing| matches!(standing, Standing::Ready(_)));
            let answered = self.those(|standing| matches!(standing, Standing::Answered(..)));
            if self.members.len() < quorum {
                desk.finish(Outcome::Undecided);
            } else if let Some(signers) = ready.get(..quorum) {
                if self.start_session(desk, signers).is_none() {
                    desk.finish(Outcome::Undecided);
                }
            } else if ready.len() + answered.len() >= quorum {
                answered
                    .into_iter()
                    .take(quorum - ready.len())
                    .for_each(|member| _ = self.judge(desk, member));
            } else {
                return;
            }
        }
        self.restock();
    }

    fn time_out(&mut self, desk: &mut Desk) {
        desk.ask_again();
    }
}

impl Drop for Roast {
    fn drop(&mut self) {
        self.restock();
    }
}
