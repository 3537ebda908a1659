//! A call that approves something: from its token's limits, through the audit log, to its answer.

use std::io;
use std::net::SocketAddr;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use serde_json::Value;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{timeout, timeout_at};

use super::lane::Lane;
use super::limits::{ARRIVAL, BODY, CONNECTIONS, SLOT_BYTES, SLOTS};
use super::metrics::label;
use super::running::{self, Account};
use super::session::{Answer, AnyKey, Approved, Ask, Cause, Refusal, Verb};
use super::table::Ticket;
use super::tokens::{ANY_LOOSE, Token};
use super::{Phase, Service, audit, lock};
use crate::text;

/// A call's [pace](Call::pace) is 1, and 1 more for each this many slots that its token has in use.
const SLOTS_PER_PACE: usize = 32;

/// Whoever holds one token.
pub struct Caller {
    pub token: Token,
    pub lane: Lane,
    pub connections: Arc<Semaphore>,
    slots: Arc<Semaphore>,
}

impl Caller {
    pub fn new(place: usize, token: Token) -> io::Result<Self> {
        let (connections, slots) = (Arc::new(Semaphore::new(CONNECTIONS)), Arc::new(Semaphore::new(SLOTS)));
        Ok(Self { token, lane: Lane::of_token(place)?, connections, slots })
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
struct Unsent<T> {
    answer: T,
    _slots: Arc<OwnedSemaphorePermit>,
}

impl<T: AsRef<[u8]>> AsRef<[u8]> for Unsent<T> {
    fn as_ref(&self) -> &[u8] {
        self.answer.as_ref()
    }
}

pub fn hold(answer: impl AsRef<[u8]> + Send + 'static, slots: Arc<OwnedSemaphorePermit>) -> Bytes {
    Bytes::from_owner(Unsent { answer, _slots: slots })
}

pub struct Call {
    pub service: Arc<Service>,
    pub caller: Arc<Caller>,
    pub from: SocketAddr,
    /// The key's name.
    pub key: String,
    pub verb: &'static str,
}

/// What a call comes to, once it is in the audit log.
pub enum Work {
    /// `needs` says who must be asked the same.
    Session { approved: Approved, timeout: Duration, needs: String },
    #[cfg(feature = "loose")]
    Answered(Answer),
}

/// A session that a call waits for.
struct Waiting {
    ticket: Arc<Ticket>,
    patience: Duration,
    needs: String,
}

impl Call {
    /// `approve` reads the body, on the token's lane.
    pub async fn answer(
        self,
        body: Incoming,
        approve: impl FnOnce(&Self, &[u8]) -> Result<Work, Refusal> + Send + 'static,
    ) -> Result<Bytes, Refusal> {
        // A body of unknown length counts as the longest.
        let len = body.size_hint().exact().map_or(BODY, |len| len.try_into().unwrap_or(usize::MAX));
        if len > BODY {
            return Err(too_large());
        }
        let slots = self.caller.reserve(len)?;
        let (body, began) = (read(body).await?, Instant::now());
        let (call, held) = (Arc::new(self), slots.clone());
        let approving = call.clone();
        let start = move || Ok::<_, Refusal>(approving.start(approve(&approving, &body)?, began, held));
        let answer = match call.caller.lane.run(start).await?? {
            ControlFlow::Continue(waiting) => call.wait(&waiting, began).await?,
            ControlFlow::Break(answer) => answer,
        };
        let seconds = &call.service.node.metrics.seconds;
        seconds.get_or_create(&label("key", call.series())).observe(began.elapsed().as_secs_f64());
        Ok(hold(answer, slots))
    }

    /// The key's label in metrics. All loose keys share one, so that callers cannot add series.
    fn series(&self) -> &str {
        if self.key.contains('/') { ANY_LOOSE } else { &self.key }
    }

    /// The factor by which its session stretches each delay, since a busy member's peers are slow too.
    pub fn pace(&self) -> u32 {
        (1 + (SLOTS - self.caller.slots.available_permits()) / SLOTS_PER_PACE) as u32
    }

    pub fn permit(&self) -> Result<(), Refusal> {
        let Self { verb, key, .. } = self;
        let refusal =
            || Refusal::new(Cause::Forbidden, format_args!("this token may not {verb} with key {key}"));
        self.caller.token.allows(verb, key).then_some(()).ok_or_else(refusal)
    }

    /// If this fails, the call must go no further.
    pub fn audit(&self, what: Value) -> Result<(), Refusal> {
        self.service.audit.record(&self.caller.token.name, self.from, self.verb, &self.key, what)?;
        self.service.node.metrics.approvals.get_or_create(&label("key", self.series())).inc();
        Ok(())
    }

    /// Approves a request to sign, decrypt or toss.
    pub fn request(&self, key: &AnyKey, verb: Verb, body: &[u8]) -> Result<Work, Refusal> {
        let Ask { subject, timeout } = Ask::read(verb, body)?;
        let approved = key.approve(&subject, self.pace())?;
        self.audit(audit::describe(&subject))?;
        let needs = match self.service.node.member.committee().is_weighted() {
            true => format!("honest members of weight {}", key.spec().signers()),
            false => text::count(key.spec().signers(), "honest member"),
        };
        Ok(Work::Session { approved, timeout, needs })
    }

    fn start(
        &self,
        work: Work,
        began: Instant,
        slots: Arc<OwnedSemaphorePermit>,
    ) -> ControlFlow<Answer, Waiting> {
        match work {
            Work::Session { approved, timeout, needs } => {
                let (lane, key) = (self.caller.lane.clone(), self.series().into());
                let account = Account { lane, key, deadline: Some(began + timeout), _slots: Some(slots) };
                let ticket = running::start(&self.service.node, approved, account);
                ControlFlow::Continue(Waiting { ticket, patience: timeout, needs })
            }
            #[cfg(feature = "loose")]
            Work::Answered(answer) => ControlFlow::Break(answer),
        }
    }

    async fn wait(&self, waiting: &Waiting, began: Instant) -> Result<Answer, Refusal> {
        let (mut answer, mut phase) = (waiting.ticket.answer.subscribe(), self.service.phase.subscribe());
        let settled = async {
            tokio::select! {
                _ = answer.wait_for(Option::is_some) => {}
                _ = phase.wait_for(|phase| *phase == Phase::Stopped) => {}
            }
        };
        let _ = timeout_at((began + waiting.patience).into(), settled).await;
        let answer = waiting.ticket.answer.borrow().clone();
        answer.unwrap_or_else(|| Err(self.unanswered(waiting)))
    }

    fn unanswered(&self, Waiting { ticket, patience, needs }: &Waiting) -> Refusal {
        if *self.service.phase.borrow() == Phase::Stopped {
            return Refusal::new(Cause::Unavailable, "this member is shutting down, and no quorum has come");
        }
        let node = &self.service.node;
        let (peers, committee) = (node.peers(), node.member.committee());
        let missing = committee.members().filter(|id| *id != node.member.id() && !peers.contains(id));
        let heard = text::members(lock(&ticket.heard).iter().map(|id| id.get()));
        Refusal::new(
            Cause::NoQuorum,
            format_args!(
                "no quorum came in {} ms: key {} needs {needs} to be asked the same and to finish in that time; heard from: {heard}; unreachable or convicted: {}",
                patience.as_millis(),
                self.key,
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
