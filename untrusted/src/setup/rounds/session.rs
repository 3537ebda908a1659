//! The state machine that a driver sees.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use quorate_common::{Fingerprint, MemberId};

use super::broadcast::{Broadcast, Verdicts};
use super::bundle::{OVERHEAD, Parts};
use super::exchange::Exchange;
use super::script::{Incoming, Next, Script};
use crate::setup::start::{CLOCK_TOLERANCE, start};
use crate::setup::steps::{Letters, Outgoing, Parties, Steps};
use crate::setup::{
    Consent, Event, Identity, Outcome, Previous, Released, Roster, RosterMember, SetupError, Step,
};
use crate::{Backend, Sealed};

/// The last steps wait this many rounds past their deadlines for late members, and no less than this long.
const PATIENCE: (u32, Duration) = (10, Duration::from_secs(20));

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

/// One operator's run of set-up or of a handover: a state machine that leaves the network, the
/// storing of keys and the time to its driver.
///
/// Call [`poll`](Self::poll) until it gives nothing, at the start and after every other call. A
/// round ends as soon as all that it waits for has arrived, so an honest run never reaches a deadline.
///
/// **An identity runs a roster once.** The first `poll` is the first to sign, and uses the roster up.
/// An [`Identity`] that was read from a file records that on disk. With any other, this process
/// remembers it, and the driver must record the roster's [id](Roster::id) for after a restart.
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
    pub(in crate::setup) parties: Arc<Parties>,
    exchange: Exchange,
    script: Script,
    state: State,
    outputs: VecDeque<Output>,
    /// The first step in which this member's own message missed an honest member's deadline.
    late: Option<Step>,
    /// Whether the identity has yet to record that it runs this roster.
    unused: bool,
}

enum State {
    /// A step is about to begin.
    Ready(Step, Outgoing),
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
    /// In a step without a broadcast, the senders whose letters are still to be taken.
    unheard: BTreeSet<MemberId>,
    clock: Clock,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Clock {
    Running,
    /// The deadline has passed. A step without a broadcast waits until this time, if it lacks letters.
    Overdue {
        until: SystemTime,
        reported: bool,
    },
    Over,
}

impl Session {
    /// Starts this operator's enclave for the set-up of a first epoch.
    ///
    /// # Errors
    ///
    /// If the roster is a handover's, does not list the identity, or has a policy that the back end
    /// does not pass. Also if the identity has run it before, or if by the system's clock its start is
    /// more than a day ago.
    pub fn setup(roster: &Roster, identity: &Identity, backend: &Backend) -> Result<Self, SetupError> {
        Self::guarded(roster, identity, backend, None)
    }

    /// Starts this operator's part in a handover. `backend` runs its new enclave, and is not used if
    /// the operator is leaving.
    ///
    /// # Errors
    ///
    /// As [`Session::setup`] and [`review`](crate::setup::review), and if an old operator's `consent` does not cover a change.
    pub fn handover(
        roster: &Roster,
        identity: &Identity,
        backend: &Backend,
        previous: Previous,
        consent: Consent,
    ) -> Result<Self, SetupError> {
        Self::guarded(roster, identity, backend, Some((previous, consent)))
    }

    fn guarded(
        roster: &Roster,
        identity: &Identity,
        backend: &Backend,
        handover: Option<(Previous, Consent)>,
    ) -> Result<Self, SetupError> {
        if roster.log().is_some() {
            return Err(SetupError::unfit("it names a chain, and so is run over that chain's log"));
        }
        let steps = start(roster, identity, backend, handover)?;
        identity.check_unused(&roster.id())?;
        if UNIX_EPOCH.elapsed().is_ok_and(|now| now > roster.start().get() + CLOCK_TOLERANCE) {
            return Err(SetupError::Stale);
        }
        Ok(Self { unused: true, ..Self::new(steps)? })
    }

    pub(in crate::setup) fn new(mut steps: Steps) -> Result<Self, SetupError> {
        let value = steps.announce(None)?.map(|begun| begun.announcement);
        let (plan, parties, script) = (steps.plan.clone(), steps.parties.clone(), Script::new(steps));
        let order = || Step::all(plan.old.is_some());
        let rounds =
            order().map(|step| if step.is_broadcast() { Broadcast::rounds(parties.faults) } else { 1 });
        let rounds = u32::try_from(rounds.sum::<usize>()).map_err(SetupError::unfit)?;
        let longest = order().map(|step| {
            let limits = script.value_limits(step).into_values().filter(|_| step.is_broadcast());
            let letter = parties.operators.keys().map(|&from| script.letter_limit(step, from)).max();
            Broadcast::max_move(limits, parties.faults).saturating_add(OVERHEAD + letter.unwrap_or(0))
        });
        Ok(Self {
            exchange: Exchange::new(parties.clone(), rounds, longest.max().unwrap_or(OVERHEAD)),
            state: State::Ready(Step::Enclaves, Outgoing { value, letters: Letters::new() }),
            parties,
            script,
            outputs: VecDeque::new(),
            late: None,
            unused: false,
        })
    }

    /// This operator's member.
    pub fn id(&self) -> MemberId {
        self.parties.me
    }

    fn roster(&self) -> &Roster {
        &self.script.steps.plan.roster
    }

    /// Whether it only helps with a handover, and gets no keys.
    pub fn is_leaving(&self) -> bool {
        self.roster().operator(self.id()).is_none()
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

    /// Who may hold the carried keys, from the moment that this operator has authorized the handover
    /// or seen that others have. Show it to the operator if the run then fails.
    pub fn released(&self) -> Option<Released> {
        self.script.steps.released.clone()
    }

    /// When the running round stops waiting: `round` after the previous deadline, from the roster's start.
    ///
    /// The steps from [`Step::Extract`] on do not need a timely network. If one of them has too few
    /// answers at its deadline, it waits ten more rounds, and at least 20 seconds.
    pub fn deadline(&self) -> Option<SystemTime> {
        let State::Waiting(round) = &self.state else { return None };
        if let Clock::Overdue { until, .. } = round.clock {
            return Some(until);
        }
        let roster = self.roster();
        UNIX_EPOCH.checked_add(roster.start().get() + roster.round() * (self.exchange.round + 1))
    }

    /// Tells the time. If the deadline has passed, the running round ends, and no later one: hand
    /// over what has arrived before each call.
    pub fn tick(&mut self, now: SystemTime) {
        let passed = self.deadline().is_some_and(|deadline| now >= deadline);
        // This counts from now, so that a member who was itself stalled has time to catch up.
        let patience = (self.roster().round() * PATIENCE.0).max(PATIENCE.1);
        if let (true, State::Waiting(round)) = (passed, &mut self.state) {
            let until = now.checked_add(patience);
            round.clock = match (round.clock, until) {
                (Clock::Running, Some(until)) => Clock::Overdue { until, reported: false },
                _ => Clock::Over,
            };
        }
    }

    /// Says that the keys of [`Output::Store`] are on disk. Only now does the operator sign the
    /// committee file, so that no committee counts on keys that a crash has lost.
    pub fn stored(&mut self) {
        let handed_out = !self.outputs.iter().any(|output| matches!(output, Output::Store { .. }));
        if matches!(self.state, State::Storing) && handed_out {
            self.state = State::Ready(Step::Publish, self.script.publish());
        }
    }

    /// Does the work that is due, which can take a while, and gives the next thing to do.
    ///
    /// # Errors
    ///
    /// If the run cannot finish. All messages have been given out by then, and should still be
    /// delivered. Every later call gives the same error.
    pub fn poll(&mut self) -> Result<Option<Output>, SetupError> {
        if std::mem::take(&mut self.unused)
            && let Err(error) = self.parties.identity.use_up(&self.parties.roster)
        {
            self.state = self.fail(error);
        }
        loop {
            if let Some(output) = self.outputs.pop_front() {
                return Ok(Some(output));
            }
            self.state = match std::mem::replace(&mut self.state, State::Done) {
                State::Ready(step, outgoing) => self.begin_step(step, outgoing),
                State::Waiting(mut round) => match self.may_end(&mut round) {
                    Ok(true) => self.end_round(round),
                    Ok(false) => {
                        self.state = State::Waiting(round);
                        return Ok(self.outputs.pop_front());
                    }
                    Err(error) => self.fail(error),
                },
                State::Failed(error) => {
                    self.state = State::Failed(error.clone());
                    return Err(error);
                }
                idle @ (State::Done | State::Storing) => {
                    self.state = idle;
                    return Ok(None);
                }
            };
        }
    }

    /// A broadcast's round ends at its deadline. Any other goes on while late letters could still save it.
    fn may_end(&mut self, round: &mut Round) -> Result<bool, SetupError> {
        if round.clock == Clock::Running && self.exchange.awaited(&round.senders).next().is_some() {
            return Ok(false);
        }
        if round.broadcast.is_some() {
            return Ok(true);
        }
        for member in round.unheard.clone() {
            let own = round.letters.get(&member).map(Vec::as_slice);
            if let Some(letter) = own.or_else(|| self.exchange.letter(member)) {
                round.unheard.remove(&member);
                let fits = letter.len() <= self.script.letter_limit(round.step, member);
                self.script.take_letter(round.step, member, if fits { letter } else { &[] })?;
            }
        }
        if self.script.has_enough(round.step) || round.unheard.is_empty() || round.clock == Clock::Over {
            return Ok(true);
        }
        if let Clock::Overdue { reported: reported @ false, .. } = &mut round.clock {
            *reported = true;
            self.report(Event::Overdue {
                step: round.step,
                members: round.unheard.iter().copied().collect(),
            });
        }
        Ok(false)
    }

    fn begin_step(&mut self, step: Step, mut outgoing: Outgoing) -> State {
        let (senders, broadcast) = if step.is_broadcast() {
            let limits = self.script.value_limits(step);
            let broadcast = Broadcast::new(self.parties.clone(), step, limits, outgoing.value.as_deref());
            (self.script.steps.participants(), Some(Box::new(broadcast)))
        } else if self.is_leaving() && step > Step::Complain && step < Step::Publish {
            (BTreeSet::new(), None)
        } else {
            (self.script.speakers(step), None)
        };
        let letters = outgoing.letters.remove_entry(&self.id()).into_iter().collect();
        self.begin_round(
            Round {
                step,
                unheard: senders.clone(),
                senders,
                broadcast,
                letters,
                first: true,
                clock: Clock::Running,
            },
            outgoing.letters,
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
        self.outputs
            .extend(self.exchange.send(&bundles).into_iter().map(|(to, bytes)| Output::Send { to, bytes }));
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
            if round.first && parts.direct.len() <= self.script.letter_limit(step, member) {
                round.letters.insert(member, parts.direct);
            }
        }
        if round.broadcast.as_mut().is_some_and(|broadcast| !broadcast.end_round()) {
            return self.begin_round(Round { first: false, clock: Clock::Running, ..round }, Letters::new());
        }
        if round.broadcast.as_ref().is_some_and(|broadcast| broadcast.was_late()) {
            self.late.get_or_insert(step);
        }
        let verdicts = round.broadcast.map_or_else(Verdicts::new, |broadcast| broadcast.verdicts());
        self.end_step(step, Incoming { verdicts, letters: round.letters })
    }

    fn end_step(&mut self, step: Step, heard: Incoming) -> State {
        let next = self.script.close(step, heard);
        self.outputs.extend(self.script.steps.events.drain(..).map(Output::Event));
        match next {
            Ok(Next::Say(step, outgoing)) => State::Ready(step, outgoing),
            Ok(Next::Store(fingerprint, sealed)) => {
                self.outputs.push_back(Output::Store { fingerprint, sealed });
                State::Storing
            }
            Ok(Next::Done(outcome)) => {
                self.outputs.push_back(Output::Done(outcome));
                State::Done
            }
            Err(error) => self.fail(error),
        }
    }

    fn fail(&mut self, error: SetupError) -> State {
        self.script.steps.end();
        // A member that was late sees all the others as faulty, which would mislead its operator.
        // But one that has stored its keys must hear that it should keep them.
        let late = self.late.filter(|_| !matches!(error, SetupError::Unendorsed { .. }));
        State::Failed(late.map_or(error, SetupError::TooLate))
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
