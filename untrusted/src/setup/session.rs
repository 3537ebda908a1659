//! The state machine that a driver sees.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use quorate_common::internal::setup::Plan;
use quorate_common::{Committee, Fingerprint, MemberId};

use super::broadcast::{Broadcast, Verdicts};
use super::bundle::{OVERHEAD, Parts};
use super::enclave::{Calls, Letters};
use super::exchange::{Exchange, Parties};
use super::protocol::{Heard, Next, Protocol, Speech};
use super::{Consent, Event, Identity, Reason, Roster, RosterMember, SetupError, Step, changes};
use crate::{Backend, Member, Sealed};

/// What an operator has of the committee that hands over.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Previous {
    /// Its keys. The old epoch stays usable during the handover, and after it.
    Member(Member),
    /// The committee file alone: the operator is joining, or has lost its machine.
    Committee(Committee),
}

/// What a [`Session`] wants done.
///
/// A driver may ignore any kind that a later release adds, unless it has asked for that.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Output {
    /// Deliver these bytes to that member's [`Session::receive`], retrying if need be.
    #[non_exhaustive]
    Send {
        /// The recipient.
        to: MemberId,
        /// The message. It is signed, and all that is secret in it is encrypted.
        bytes: Arc<[u8]>,
    },
    /// Something to show the operator.
    Event(Event),
    /// Write these sealed keys durably, then call [`Session::stored`]. They open only with the
    /// committee that [`Output::Done`] brings, or any other member's copy of it.
    #[non_exhaustive]
    Store {
        /// That committee's fingerprint.
        fingerprint: Fingerprint,
        /// The keys.
        sealed: Sealed,
    },
    /// The run has finished. Deliver what is still unsent before you exit.
    Done(Outcome),
}

/// The end of a run that finished.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// The new committee.
    pub committee: Committee,
    /// The roster's members who got no keys, and why.
    pub left_out: Vec<(MemberId, Reason)>,
    /// The committee's members whose signatures did not arrive here. They may not have stored their keys.
    pub unconfirmed: Vec<MemberId>,
}

/// One operator's run of set-up or of a handover: a state machine with no I/O and no clock.
///
/// Call [`poll`](Self::poll) until it gives nothing, at the start and after every other call. A
/// round ends as soon as all that it waits for has arrived, so an honest run never reaches a deadline.
///
/// **Run a roster once.** Record its [id](Roster::id) durably before the first `poll`, which is the
/// first to sign, and refuse an id that is recorded.
///
/// Here threads stand for machines, and channels for the network:
///
/// ```
/// use std::sync::{Arc, mpsc};
/// use std::time::{Duration, SystemTime};
/// use quorate::setup::{Draft, Identity, Output, Policy, Roster, RosterMember, Session, SetupError};
/// use quorate::{Backend, KeySpec, Member, MemberId, Quorum, Scheme};
///
/// type Message = (MemberId, Arc<[u8]>);
///
/// fn drive(mut session: Session, inbox: mpsc::Receiver<Message>, peers: &[mpsc::Sender<Message>])
/// -> Result<Member, SetupError> {
///     let mut keys = None;
///     loop {
///         while let Some(output) = session.poll()? {
///             match output {
///                 Output::Send { to, bytes, .. } => {
///                     let _ = peers[usize::from(to.get()) - 1].send((session.id(), bytes));
///                 }
///                 Output::Store { sealed, .. } => {
///                     keys = Some(sealed); // a real driver syncs them to disk: see `storage`
///                     session.stored();
///                 }
///                 Output::Done(outcome) => {
///                     let keys = keys.expect("only a leaving member stores none");
///                     return Ok(Member::from_sealed(outcome.committee, &keys, &Backend::software())?);
///                 }
///                 Output::Event(event) => eprintln!("{event}"),
///                 _ => {}
///             }
///         }
///         let left = session.deadline().and_then(|due| due.duration_since(SystemTime::now()).ok());
///         match inbox.recv_timeout(left.unwrap_or_default()) {
///             Ok((from, bytes)) => session.receive(from, &bytes),
///             Err(_) => session.tick(SystemTime::now()),
///         }
///     }
/// }
///
/// let identities = [1, 2, 3].map(|seed| Identity::from_seed(&[seed; 32])); // real seeds are random
/// let (start, round) = (SystemTime::now().try_into()?, Duration::from_secs(30));
/// let mut draft = Draft::new("testnet", 1, start, round, Policy::Software);
/// for (id, identity) in (1..).zip(&identities) {
///     draft.members.push(RosterMember::new(MemberId::new(id)?, identity.public_key()));
/// }
/// draft.keys.push(KeySpec::new("votes", Scheme::SplitSignature, Quorum::new(2)?));
/// let roster = Roster::new(draft)?;
///
/// let (peers, inboxes): (Vec<_>, Vec<_>) = (0..3).map(|_| mpsc::channel()).unzip();
/// let mut machines = Vec::new();
/// for (identity, inbox) in identities.iter().zip(inboxes) {
///     let (session, peers) = (Session::setup(&roster, identity, &Backend::software())?, peers.clone());
///     machines.push(std::thread::spawn(move || drive(session, inbox, &peers)));
/// }
/// let members = machines.into_iter().map(|machine| machine.join().unwrap()).collect::<Result<Vec<_>, _>>()?;
/// assert_eq!(members[0].committee(), members[2].committee());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Session {
    pub(super) parties: Arc<Parties>,
    exchange: Exchange,
    protocol: Protocol,
    state: State,
    outputs: VecDeque<Output>,
    /// The first step in which this member's own message missed an honest member's deadline.
    late: Option<Step>,
}

enum State {
    /// A step is about to begin.
    Ready(Step, Speech),
    Waiting(Round),
    Storing,
    Done,
    Failed(SetupError),
}

struct Round {
    step: Step,
    /// Whose bundles it takes.
    senders: BTreeSet<MemberId>,
    broadcast: Option<Box<Broadcast>>,
    /// The step's letters to this member, which come in its first round.
    letters: Letters,
    first: bool,
    expired: bool,
}

impl Session {
    /// Starts this operator's enclave for the set-up of a first epoch.
    ///
    /// # Errors
    ///
    /// If the roster is a handover's, does not list the identity, or has a policy that the back end
    /// does not pass.
    pub fn setup(roster: &Roster, identity: &Identity, backend: &Backend) -> Result<Self, SetupError> {
        Self::new(Plan::new(roster.clone(), None)?, identity, || Ok(Calls(backend.start()?)), None)
    }

    /// Starts this operator's part in a handover. `backend` runs its new enclave, and is not used if
    /// the operator is leaving.
    ///
    /// # Errors
    ///
    /// As [`Session::setup`] and [`changes`], and if an old operator's `consent` does not cover a change.
    pub fn handover(
        roster: &Roster,
        identity: &Identity,
        backend: &Backend,
        previous: Previous,
        consent: Consent,
    ) -> Result<Self, SetupError> {
        let (old, member) = match &previous {
            Previous::Member(member) => (member.committee(), Some(member)),
            Previous::Committee(committee) => (committee, None),
        };
        let is_operator = |id| old.operator(id) == Some(identity.public_key());
        if let Some(member) = member.filter(|member| !is_operator(member.id())) {
            return Err(SetupError::OtherMember(member.id()));
        }
        let unagreed = changes(old, roster)?.into_iter().find(|change| !consent.covers(change));
        if let Some(change) = unagreed.filter(|_| old.members().any(is_operator)) {
            return Err(SetupError::NeedsConsent(change));
        }
        let plan = Plan::new(roster.clone(), Some(old.body().clone()))?;
        Self::new(plan, identity, || Ok(Calls(backend.start()?)), member.cloned())
    }

    pub(super) fn new(
        plan: Plan,
        identity: &Identity,
        start: impl FnOnce() -> quorate_common::Result<Calls>,
        old_enclave: Option<Member>,
    ) -> Result<Self, SetupError> {
        plan.check_size().map_err(SetupError::unfit)?;
        let parties = Arc::new(Parties::new(&plan, identity)?);
        let steps: Vec<_> = Step::all(plan.old.is_some()).collect();
        let enclave = plan.roster.operator(parties.me).map(|_| start()).transpose()?;
        let protocol = Protocol::new(plan, parties.clone(), enclave, old_enclave);

        let rounds =
            steps.iter().map(|step| if step.is_broadcast() { Broadcast::rounds(parties.faults) } else { 1 });
        let longest = steps.iter().map(|&step| {
            let relayed =
                Broadcast::max_move(parties.operators.len(), parties.faults, protocol.value_limit(step));
            relayed.saturating_add(OVERHEAD + protocol.letter_limit(step))
        });
        let rounds = u32::try_from(rounds.sum::<usize>()).map_err(SetupError::unfit)?;
        Ok(Self {
            exchange: Exchange::new(parties.clone(), rounds, longest.max().unwrap_or(OVERHEAD)),
            state: State::Ready(Step::Enclaves, protocol.announce()?),
            parties,
            protocol,
            outputs: VecDeque::new(),
            late: None,
        })
    }

    /// This operator's member.
    pub fn id(&self) -> MemberId {
        self.parties.me
    }

    /// Whether it only helps with a handover, and gets no keys.
    pub fn is_leaving(&self) -> bool {
        self.protocol.plan.roster.operator(self.id()).is_none()
    }

    /// All others who take part, leaving members too.
    pub fn peers(&self) -> Vec<RosterMember> {
        let others = self.parties.operators.iter().filter(|(id, _)| **id != self.id());
        others.map(|(&id, key)| RosterMember::new(id, *key.as_bytes())).collect()
    }

    /// The most bytes in any honest member's message. The session holds at most four times this
    /// much of each peer's.
    pub fn max_message_len(&self) -> usize {
        self.exchange.max_message
    }

    /// How many rounds the run has.
    pub fn rounds(&self) -> u32 {
        self.exchange.rounds
    }

    /// Takes a message. Messages may come early, twice and in any order. Each is signed, so a forged
    /// one costs a check and an [`Event::Ignored`], and shuts nothing out.
    pub fn receive(&mut self, from: MemberId, bytes: &[u8]) {
        if !matches!(self.state, State::Done | State::Failed(_)) {
            self.outputs.extend(self.exchange.receive(from, bytes).map(Output::Event));
        }
    }

    /// When the running round stops waiting: `round` after the previous deadline, from the roster's start.
    pub fn deadline(&self) -> Option<SystemTime> {
        let State::Waiting(_) = self.state else { return None };
        let roster = &self.protocol.plan.roster;
        UNIX_EPOCH.checked_add(roster.start().get() + roster.round() * (self.exchange.round + 1))
    }

    /// Tells the time. If the deadline has passed, the running round ends, and no later one: hand
    /// over what has arrived before each call.
    pub fn tick(&mut self, now: SystemTime) {
        let passed = self.deadline().is_some_and(|deadline| now >= deadline);
        if let State::Waiting(round) = &mut self.state {
            round.expired |= passed;
        }
    }

    /// Says that the keys of [`Output::Store`] are on disk. Only now does the operator sign the
    /// committee file, so that no committee counts on keys that a crash has lost.
    pub fn stored(&mut self) {
        let handed_out = !self.outputs.iter().any(|output| matches!(output, Output::Store { .. }));
        if matches!(self.state, State::Storing) && handed_out {
            self.state = State::Ready(Step::Publish, self.protocol.publish());
        }
    }

    /// Does the work that is due, which can take a while, and gives the next thing to do.
    ///
    /// # Errors
    ///
    /// If the run cannot finish. All messages have been given out by then, and should still be
    /// delivered. Every later call gives the same error.
    pub fn poll(&mut self) -> Result<Option<Output>, SetupError> {
        loop {
            if let Some(output) = self.outputs.pop_front() {
                return Ok(Some(output));
            }
            match &self.state {
                State::Failed(error) => return Err(error.clone()),
                State::Done | State::Storing => return Ok(None),
                State::Waiting(round)
                    if !round.expired && self.exchange.awaited(&round.senders).next().is_some() =>
                {
                    return Ok(None);
                }
                State::Ready(..) | State::Waiting(_) => {}
            }
            self.state = match std::mem::replace(&mut self.state, State::Done) {
                State::Ready(step, speech) => self.begin_step(step, speech),
                State::Waiting(round) => self.end_round(round),
                other => other,
            };
        }
    }

    fn begin_step(&mut self, step: Step, mut speech: Speech) -> State {
        let (speakers, limit) = (self.protocol.speakers(step), self.protocol.value_limit(step));
        let (senders, broadcast) = if step.is_broadcast() {
            let broadcast =
                Broadcast::new(self.parties.clone(), step, speakers, limit, speech.value.as_deref());
            (self.protocol.relays(), Some(Box::new(broadcast)))
        } else if self.is_leaving() && step > Step::Complain && step < Step::Publish {
            (BTreeSet::new(), None)
        } else {
            (speakers, None)
        };
        let letters = speech.letters.remove_entry(&self.id()).into_iter().collect();
        self.begin_round(
            Round { step, senders, broadcast, letters, first: true, expired: false },
            speech.letters,
        )
    }

    fn begin_round(&mut self, mut round: Round, letters: Letters) -> State {
        let mut bundles = BTreeMap::<MemberId, Parts>::new();
        if let Some(broadcast) = &mut round.broadcast {
            let mut others = round.senders.clone();
            others.remove(&self.id());
            for (to, bytes) in broadcast.moves(&others) {
                bundles.entry(to).or_default().broadcast = bytes;
            }
        }
        for (to, letter) in letters {
            bundles.entry(to).or_default().direct = letter;
        }
        self.report(Event::Round { step: round.step, round: self.exchange.round });
        self.outputs.extend(self.exchange.send(&bundles));
        State::Waiting(round)
    }

    fn end_round(&mut self, mut round: Round) -> State {
        let step = round.step;
        for member in self.exchange.awaited(&round.senders).collect::<Vec<_>>() {
            self.exchange.found_faulty(member);
            self.report(Event::Late { member, step });
        }
        for (member, parts) in self.exchange.end_round(&round.senders) {
            let flawed = round.broadcast.as_mut().is_some_and(|b| b.hear(member, &parts.broadcast).is_err());
            if flawed && self.exchange.found_faulty(member) {
                self.report(Event::Ignored { member, why: "it breaks the rules of the broadcast" });
            }
            if round.first && parts.direct.len() <= self.protocol.letter_limit(step) {
                round.letters.insert(member, parts.direct);
            }
        }
        if round.broadcast.as_mut().is_some_and(|broadcast| !broadcast.end_round()) {
            return self.begin_round(Round { first: false, expired: false, ..round }, Letters::new());
        }
        if round.broadcast.as_ref().is_some_and(|broadcast| broadcast.was_late()) {
            self.late.get_or_insert(step);
        }
        let verdicts = round.broadcast.map_or_else(Verdicts::new, |broadcast| broadcast.verdicts());
        self.end_step(step, Heard { verdicts, letters: round.letters })
    }

    fn end_step(&mut self, step: Step, heard: Heard) -> State {
        let next = self.protocol.hear(step, heard);
        self.outputs.extend(self.protocol.events.drain(..).map(Output::Event));
        match next {
            Ok(Next::Say(step, speech)) => State::Ready(step, speech),
            Ok(Next::Store(fingerprint, sealed)) => {
                self.outputs.push_back(Output::Store { fingerprint, sealed });
                State::Storing
            }
            Ok(Next::Done(outcome)) => {
                self.outputs.push_back(Output::Done(outcome));
                State::Done
            }
            // A member that was late sees all the others as faulty, which would mislead its operator.
            Err(error) => {
                self.protocol.end();
                State::Failed(self.late.map_or(error, SetupError::TooLate))
            }
        }
    }

    fn report(&mut self, event: Event) {
        self.outputs.push_back(Output::Event(event));
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("id", &self.id())
            .field("round", &self.exchange.round)
            .finish_non_exhaustive()
    }
}
