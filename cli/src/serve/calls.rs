//! A call to sign, decrypt or toss: from its token's limits, through the audit log, to its answer.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use quorate::KeySpec;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{timeout, timeout_at};

use super::lane::Lane;
use super::limits::{ARRIVAL, BODY, CONNECTIONS, SLOT_BYTES, SLOTS};
use super::metrics::label;
use super::running::{self, Account};
use super::session::{Answer, AnyKey, Ask, Cause, Refusal, Verb};
use super::table::Ticket;
use super::tokens::Token;
use super::{Phase, Service, lock};
use crate::text;

/// With this many more slots in use, a token's sessions wait once more as long for their peers.
const SLOTS_PER_PACE: usize = 32;

/// Whoever holds one token.
pub struct Caller {
    pub token: Token,
    pub lane: Lane,
    pub connections: Arc<Semaphore>,
    slots: Arc<Semaphore>,
}

impl Caller {
    pub fn new(place: usize, token: Token) -> Self {
        let (connections, slots) = (Arc::new(Semaphore::new(CONNECTIONS)), Arc::new(Semaphore::new(SLOTS)));
        Self { token, lane: Lane::of_token(place), connections, slots }
    }

    /// Takes the slots for a call that carries this many bytes.
    pub fn reserve(&self, bytes: usize) -> Result<Arc<OwnedSemaphorePermit>, Refusal> {
        let slots = self.slots.clone().try_acquire_many_owned(SLOTS.min(1 + bytes / SLOT_BYTES) as u32);
        slots.map(Arc::new).map_err(|_| {
            Refusal::new(Cause::Busy, format_args!("busy: this token's open calls use up its {SLOTS} slots"))
        })
    }
}

/// An answer that holds its slots until it has been sent, so a caller that does not read cannot pile answers up.
struct Unsent {
    answer: Answer,
    _slots: Arc<OwnedSemaphorePermit>,
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        self.answer.as_ref()
    }
}

pub fn hold(answer: Answer, slots: Arc<OwnedSemaphorePermit>) -> Bytes {
    Bytes::from_owner(Unsent { answer, _slots: slots })
}

pub struct Call {
    pub service: Arc<Service>,
    pub caller: Arc<Caller>,
    pub from: SocketAddr,
    pub key: AnyKey,
    pub verb: Verb,
}

impl Call {
    pub async fn answer(self, body: Incoming) -> Result<Bytes, Refusal> {
        // A body of unknown length counts as the longest.
        let len = body.size_hint().exact().map_or(BODY, |len| len.try_into().unwrap_or(usize::MAX));
        if len > BODY {
            return Err(too_large());
        }
        let slots = self.caller.reserve(len)?;
        let (body, began) = (read(body).await?, Instant::now());
        let (call, held) = (Arc::new(self), slots.clone());
        let approving = call.clone();
        let (ticket, patience) =
            call.caller.lane.run(move || approving.approve(&body, began, held)).await??;

        let (mut answer, mut phase) = (ticket.answer.subscribe(), call.service.phase.subscribe());
        let settled = async {
            tokio::select! {
                _ = answer.wait_for(Option::is_some) => {}
                _ = phase.wait_for(|phase| *phase == Phase::Stopped) => {}
            }
        };
        let _ = timeout_at((began + patience).into(), settled).await;
        let answer = ticket.answer.borrow().clone();
        let answer = answer.unwrap_or_else(|| Err(call.unanswered(&ticket, patience)))?;
        let seconds = &call.service.node.metrics.seconds;
        seconds.get_or_create(&label("key", &call.key.spec().name)).observe(began.elapsed().as_secs_f64());
        Ok(hold(answer, slots))
    }

    fn approve(
        &self,
        body: &[u8],
        began: Instant,
        slots: Arc<OwnedSemaphorePermit>,
    ) -> Result<(Arc<Ticket>, Duration), Refusal> {
        let (Self { service, caller, .. }, key) = (self, &self.key.spec().name);
        let Ask { subject, timeout } = Ask::read(self.verb, body)?;
        let pace = 1 + (SLOTS - caller.slots.available_permits()) / SLOTS_PER_PACE;
        let approved = self.key.approve(&subject, pace as u32)?;
        service.audit.record(&caller.token.name, self.from, key, &subject)?;
        service.node.metrics.approvals.get_or_create(&label("key", key)).inc();
        let account = Account {
            lane: caller.lane.clone(),
            key: key.clone(),
            deadline: Some(began + timeout),
            _slots: Some(slots),
        };
        Ok((running::start(&service.node, approved, account), timeout))
    }

    fn unanswered(&self, ticket: &Ticket, patience: Duration) -> Refusal {
        if *self.service.phase.borrow() == Phase::Stopped {
            return Refusal::new(Cause::Unavailable, "this member is shutting down, and no quorum has come");
        }
        let (node, spec @ KeySpec { name, .. }) = (&self.service.node, self.key.spec());
        let (peers, committee) = (node.peers(), node.member.committee());
        let missing = committee.members().filter(|id| *id != node.member.id() && !peers.contains(id));
        let heard = text::members(lock(&ticket.heard).iter().map(|id| id.get()));
        Refusal::new(
            Cause::NoQuorum,
            format_args!(
                "no quorum came in {} ms: key {name} needs {} to be asked the same; heard from: {heard}; unreachable or convicted: {}",
                patience.as_millis(),
                match committee.is_weighted() {
                    true => format!("honest members of weight {}", spec.signers()),
                    false => text::count(spec.signers(), "honest member"),
                },
                text::members(missing.map(|id| id.get())),
            ),
        )
    }
}

fn too_large() -> Refusal {
    Refusal::new(Cause::TooLarge, format_args!("the body is too large: the limit is {BODY} bytes"))
}

async fn read(body: Incoming) -> Result<Bytes, Refusal> {
    // Many small chunks take far more memory than their bytes, so each is copied as it comes.
    let all = async {
        let (mut body, mut bytes) = (Limited::new(body, BODY), Vec::new());
        while let Some(frame) = body.frame().await {
            match frame {
                Ok(frame) => bytes.extend_from_slice(frame.data_ref().map_or(&[], |data| &data[..])),
                Err(error) if error.is::<LengthLimitError>() => return Err(too_large()),
                Err(error) => return Err(Refusal::new(Cause::Invalid, error)),
            }
        }
        Ok(bytes.into())
    };
    let late = |_| Refusal::new(Cause::SlowBody, format_args!("the body did not arrive within {ARRIVAL:?}"));
    timeout(ARRIVAL, all).await.map_err(late)?
}
