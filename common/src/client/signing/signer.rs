//! A member's side of a job that it has approved: it passes coordinators' requests to its enclave.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;

use super::action::{Action, Outcome};
use super::job::Job;
use super::message::{Reply, ToCoordinator, ToSigner, Turn};
use crate::base::codec::Codec;
use crate::base::message::Bytes;
use crate::calls::signing::{Forget, MakeOffer, SigningCall, Step, StepReply, TakeStep};
use crate::client::enclave::{EnclaveHandle, parse};
use crate::math::transcript::Transcript;
use crate::ticket::{Name, Task, offer_name};
use crate::{Error, MemberId, RefusalKind, Result, limits};

/// A member's consent to one job. It serves any member who coordinates that job, until it is dropped.
///
/// It needs no clock: coordinators ask again.
pub struct Signer {
    job: Job,
    enclave: Arc<dyn EnclaveHandle>,
    served: BTreeMap<MemberId, Served>,
    actions: VecDeque<Action>,
    is_done: bool,
}

/// What has been done for one coordinator.
#[derive(Default)]
struct Served {
    /// The answer to an invitation, until a ticket lists it.
    offer: Option<Vec<u8>>,
    /// The open run, and the last step taken in it.
    run: Option<Turn>,
    /// The hash of the last request, and its answer. The enclave would not give that answer twice.
    last: Option<(Name, Arc<[u8]>)>,
    runs: usize,
}

impl Job {
    /// Consents to the job. **Treat its message as signed from now on.**
    pub fn approve(&self) -> Result<Signer> {
        let enclave = self.state().enclave.clone().ok_or(Error::NoEnclave)?;
        Ok(Signer {
            job: self.clone(),
            enclave,
            served: BTreeMap::new(),
            actions: VecDeque::new(),
            is_done: false,
        })
    }
}

impl Signer {
    /// Takes a message from the coordinator `from`, whom the link must have authenticated.
    ///
    /// After an error the job can go on, though an offer may be lost. [`Error::Enclave`] and [`Error::Backend`] are
    /// about this member's own enclave, and any other is about the message.
    pub fn receive(&mut self, from: MemberId, bytes: &[u8]) -> Result<()> {
        self.job.state().voter(from, &self.job.state().memory.exclusions.snapshot())?;
        let message = self.job.id().open(bytes)?;
        let mut served = self.served.remove(&from).unwrap_or_default();
        let answer =
            self.answer(from, &mut served, message, Transcript::new("request").bytes(bytes).digest());
        self.served.insert(from, served);
        self.actions.extend(answer?.map(|bytes| Action::Send { to: from, bytes }));
        Ok(())
    }

    /// The next thing to do. [`Action::Done`] comes when a coordinator has sent the signature.
    pub fn poll(&mut self) -> Option<Action> {
        self.actions.pop_front()
    }

    fn answer(
        &mut self,
        to: MemberId,
        served: &mut Served,
        message: ToSigner<'_>,
        hash: Name,
    ) -> Result<Option<Arc<[u8]>>> {
        if let Some((_, answer)) = served.last.as_ref().filter(|last| last.0 == hash) {
            return Ok(Some(answer.clone()));
        }
        let (id, own) = (self.job.id(), &*self.job.task);
        let task =
            || Task { key: own.key, path: own.path.clone(), input: own.input.as_deref().map(Bytes::from) };
        let (turn, step) = match message {
            ToSigner::Invite(_) => {
                let offer = served.offer.take().map_or_else(|| self.offer(to), Ok)?;
                return Ok(Some(id.seal(&ToCoordinator::Offer(served.offer.insert(offer)[..].into()))));
            }
            ToSigner::Signed(_) if self.is_done || own.input.is_none() => return Ok(None),
            ToSigner::Signed(signature) => {
                self.actions.push_back(Action::Done(Outcome::Signed(self.job.accept(&signature)?)));
                self.is_done = true;
                return Ok(None);
            }
            ToSigner::Ticket(ticket) => {
                served.offer.take_if(|offer| {
                    ticket.offers.get(&self.enclave.member()).is_some_and(|it| **it == **offer)
                });
                (Turn { ticket: ticket.name(id.as_bytes()), round: 0 }, Step::Start((task(), ticket)))
            }
            ToSigner::Letters((turn, letters)) => (turn, Step::Continue((turn.ticket, letters))),
            ToSigner::Spend(ticket) => (Turn { ticket, round: 0 }, Step::Spend((ticket, task()))),
        };
        let open = served.run.filter(|run| run.ticket == turn.ticket);
        let answer = match (open, &step) {
            // A late copy of an earlier request must not end the run.
            (Some(run), _) if run.round.checked_add(1) != Some(turn.round) => return Ok(None),
            // The enclave may hold this run for another job, whose signer is the one to go on with it.
            (None, Step::Continue(_)) => id.seal(&ToCoordinator::Lost((turn.ticket, None))),
            (Some(_), _) => self.step(to, served, turn, step)?,
            (None, _) => {
                // ROAST starts at most one run for each member and one for each replaced offer, and ECDSA's
                // coordinator gives up after 32. Presigning takes as many runs as were asked for.
                let most = if own.input.is_some() {
                    2 * self.job.committee().body().members.len() + 32
                } else {
                    usize::MAX
                };
                limits::check("runs of one job for one coordinator", served.runs + 1, most)?;
                served.runs += 1;
                self.step(to, served, turn, step)?
            }
        };
        Ok(Some(served.last.insert((hash, answer)).1.clone()))
    }

    fn step(
        &self,
        coordinator: MemberId,
        served: &mut Served,
        turn: Turn,
        step: Step<'_>,
    ) -> Result<Arc<[u8]>> {
        let reply = self.enclave.call(&SigningCall::Step(TakeStep { coordinator, step }).to_bytes())?;
        let next_offer = || self.is_frost().then(|| self.offer(coordinator).map(Bytes::from)).transpose();
        let answer = match parse(&reply, StepReply::read) {
            Ok(step) => {
                let open = matches!(step, StepReply::Letters(_)).then_some(turn);
                let before = core::mem::replace(&mut served.run, open);
                before
                    .filter(|run| run.ticket != turn.ticket)
                    .inspect(|run| self.forget(coordinator, run.ticket));
                ToCoordinator::Reply(Reply { turn, step, offer: next_offer()? })
            }
            Err(Error::Enclave(refusal)) if refusal.kind == RefusalKind::State => {
                ToCoordinator::Lost((turn.ticket, next_offer()?))
            }
            Err(Error::Enclave(refusal))
                if matches!(refusal.kind, RefusalKind::Request | RefusalKind::Protocol) =>
            {
                #[cfg(feature = "tracing")]
                tracing::warn!(%coordinator, %refusal, "a run of a job has failed");
                ToCoordinator::Aborted(turn.ticket)
            }
            Err(error) => return Err(error),
        };
        Ok(self.job.id().seal(&answer))
    }

    fn is_frost(&self) -> bool {
        self.job.state().decoded.spec.protocol.is_none()
    }

    fn offer(&self, coordinator: MemberId) -> Result<Vec<u8>> {
        let reply = self
            .enclave
            .call(&SigningCall::Offer(MakeOffer { coordinator, key: self.job.task.key }).to_bytes())?;
        parse(&reply, |from| Ok(from.rest().into()))
    }

    /// If this fails, the enclave's quota drops the slot later.
    fn forget(&self, coordinator: MemberId, name: Name) {
        let _ = self.enclave.call(&SigningCall::Forget(Forget { coordinator, name }).to_bytes());
    }
}

/// Ends its open runs. FROST's unused offers stay, since coordinators keep them for later jobs.
impl Drop for Signer {
    fn drop(&mut self) {
        for (&coordinator, served) in &self.served {
            let offer = served
                .offer
                .as_ref()
                .filter(|_| !self.is_frost())
                .map(|offer| offer_name(self.job.task.key, offer));
            served
                .run
                .map(|run| run.ticket)
                .into_iter()
                .chain(offer)
                .for_each(|name| self.forget(coordinator, name));
        }
    }
}

impl fmt::Debug for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Signer").field(&self.job).finish()
    }
}
