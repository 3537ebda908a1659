//! One operator's run over a log: what it says in each phase, and what it asks its driver to do.

use std::collections::{BTreeSet, VecDeque};
use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::base::message::{Bytes, ToTheEnd};
use quorate_common::internal::committee::Body;
use quorate_common::{Committee, Error, MemberId, RefusalKind};

use super::entry::{Certification, Endorsement, Envelope, Kind, OVERHEAD, brings_body};
use super::file::{Frame, RunFile};
use super::ledger::{Admitted, Ledger, Status};
use super::mail::{Mail, Signed};
use super::output::Output;
use super::phases::Phases;
use crate::setup::start::{CLOCK_TOLERANCE, start};
use crate::setup::steps::limits::LETTER_LIMIT;
use crate::setup::steps::{Letters, Steps};
use crate::setup::{Consent, Event, Identity, Outcome, Previous, Roster, SetupError};
use crate::{Backend, Sealed};

/// One operator's run of set-up or of a handover over a chain's log: a state machine with no I/O.
///
/// Give it every final block from the run's first, and each letter as it comes. Call [`poll`](Self::poll)
/// until that gives nothing, at the start and after every other call. The [module](super) has an example.
///
/// **To resume after a crash**, start it again with the bytes of the run file, and give it the same blocks.
///
/// **Never back the run file up.** With the public log it yields this member's shares for good, even those
/// of a handover that was abandoned.
pub struct Run {
    phases: Phases,
    ledger: Ledger,
    mail: Mail,
    file: RunFile,
    /// The blocks that the ledger has taken, and the phases not yet.
    blocks: VecDeque<(u64, Vec<Admitted>)>,
    /// The letters that came from the run file, and so need no saving.
    restored: BTreeSet<Signed>,
    announcement: Option<Vec<u8>>,
    keys: Option<Sealed>,
    unsaved: Unsaved,
    /// Whether the driver still owes a call of [`Run::saved`].
    is_saving: bool,
    /// What has gone out since the last repeat, and the height of the next.
    sent: BTreeSet<(Kind, Option<MemberId>)>,
    next_repeat: u64,
    /// Why this member takes no further step. The ledger goes on.
    stopped: Option<SetupError>,
    /// A failure of this member's own enclave.
    failed: Option<SetupError>,
    has_ended: bool,
    outputs: VecDeque<Output>,
}

/// What must be in the run file before anything more goes out.
#[derive(Default)]
struct Unsaved {
    seed: Option<Sealed>,
    keys: Option<Sealed>,
    envelopes: Vec<Signed>,
}

impl Run {
    /// Starts or resumes this operator's part in the set-up of a first epoch. `file` is the content of the
    /// run file, and is empty at first.
    ///
    /// # Errors
    ///
    /// If the roster is a handover's, names no chain, does not list the identity, has a policy that the
    /// back end does not pass, or has a common key that [nothing protects](Roster::check_protection).
    /// Also if the file is of another run, or does not open on this back end.
    pub fn setup(
        roster: &Roster,
        identity: &Identity,
        backend: &Backend,
        file: &[u8],
    ) -> Result<Self, SetupError> {
        roster.check_protection()?;
        Self::new(Ledger::new(roster, None)?, start(roster, identity, backend, None)?, file)
    }

    /// Starts or resumes this operator's part in a handover. `backend` runs its new enclave, and is not
    /// used if the operator is leaving.
    ///
    /// # Errors
    ///
    /// As [`Run::setup`] and [`review`](crate::setup::review), and if an old operator's `consent` does not
    /// cover a change.
    pub fn handover(
        roster: &Roster,
        identity: &Identity,
        backend: &Backend,
        previous: Previous,
        consent: Consent,
        file: &[u8],
    ) -> Result<Self, SetupError> {
        roster.check_protection()?;
        let ledger = Ledger::new(roster, Some(previous.committee()))?;
        Self::new(ledger, start(roster, identity, backend, Some((previous, consent)))?, file)
    }

    pub(in crate::setup) fn new(ledger: Ledger, mut steps: Steps, file: &[u8]) -> Result<Self, SetupError> {
        let (file, frames) = RunFile::open(file, steps.parties.roster, steps.parties.me)?;
        let mut mail = Mail::new(steps.parties.clone());
        let saved: Vec<Signed> =
            frames.iter().flat_map(|frame| &frame.envelopes.0).map(|signed| (**signed).into()).collect();
        saved.iter().for_each(|signed| mail.restore(signed));
        let restored = saved.into_iter().collect();
        let seed = frames.iter().find_map(|frame| frame.seed.as_deref());
        let (announcement, new_seed) =
            steps.announce(seed)?.map(|begun| (begun.announcement, begun.seed)).unzip();
        let at_risk = ledger
            .roster()
            .keys_at_risk()
            .map(|key| Output::Event(Event::QuorumAtRisk { key: key.name.clone() }));
        Ok(Self {
            outputs: at_risk.collect(),
            phases: Phases::new(steps, ledger.patience()),
            ledger,
            mail,
            file,
            blocks: VecDeque::new(),
            restored,
            announcement,
            keys: frames.iter().find_map(|frame| frame.keys.as_deref()).map(|keys| keys.to_vec().into()),
            unsaved: Unsaved { seed: new_seed.flatten().filter(|_| seed.is_none()), ..Unsaved::default() },
            is_saving: false,
            sent: BTreeSet::new(),
            next_repeat: 0,
            stopped: None,
            failed: None,
            has_ended: false,
        })
    }

    /// This operator's member.
    pub fn id(&self) -> MemberId {
        self.phases.steps.parties.me
    }

    /// The chain's view of the run, as of the last block that it was given.
    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    /// The most bytes in a letter. The run holds at most two letters from each operator.
    pub fn max_letter_len(&self) -> usize {
        OVERHEAD + LETTER_LIMIT
    }

    /// Takes a final block, as [`Ledger::finalize`] does. The work is left to [`poll`](Self::poll).
    pub fn finalize(
        &mut self,
        height: u64,
        entries: impl IntoIterator<Item: AsRef<[u8]>>,
    ) -> Result<(), Error> {
        self.blocks.push_back((height, self.ledger.admit(height, entries)?));
        Ok(())
    }

    /// Takes a letter. Letters may come early, twice and in any order. Each is signed, so a forged one
    /// costs a check and shuts nothing out.
    pub fn receive(&mut self, letter: &[u8]) {
        if self.phases.steps.has_enclave() {
            self.mail.receive(letter);
        }
    }

    /// Says that the bytes of [`Output::Save`] are on disk.
    pub fn saved(&mut self) {
        self.is_saving &= self.outputs.iter().any(|output| matches!(output, Output::Save { .. }));
    }

    /// Whether nothing is left to do: the run was abandoned, or it succeeded and the log has all that this
    /// member owes it.
    ///
    /// Members who have not endorsed may still want this one's letters. Keep the run a while longer if
    /// [`Outcome::unconfirmed`] lists any.
    pub fn is_finished(&self) -> bool {
        let owes = |kind| self.mail.own.contains_key(&(kind, None)) && !self.ledger.has(kind, self.id());
        self.has_ended
            && self.outputs.is_empty()
            && (self.ledger.status() == Status::Abandoned || !owes(Kind::Endorse) && !owes(Kind::Succeed))
    }

    /// Does the work that is due, which can take a while, and gives the next thing to do.
    ///
    /// `now` serves one rule: an operator announces or authorizes only if the roster's start is within a
    /// day of it. Evidence is judged as of the start, so old collateral could admit a revoked machine.
    ///
    /// # Errors
    ///
    /// If this member's own enclave fails. Keep the run file, and resume from it. Every later call gives
    /// the same error.
    pub fn poll(&mut self, now: SystemTime) -> Result<Option<Output>, SetupError> {
        if self.outputs.is_empty() && !self.is_saving && self.failed.is_none() {
            self.work(now);
        }
        match (self.outputs.pop_front(), &self.failed) {
            (None, Some(error)) => Err(error.clone()),
            (output, _) => Ok(output),
        }
    }

    fn work(&mut self, now: SystemTime) {
        if self.stopped.is_none()
            && !self.has_ended
            && let Err(error) = self.take_steps(now)
        {
            self.phases.steps.end();
            // An enclave that refuses a step has found that it cannot get keys, and would again.
            let refused = matches!(&error, SetupError::System(Error::Enclave(refusal)) if refusal.kind == RefusalKind::Protocol);
            if matches!(error, SetupError::System(_)) && !refused {
                self.failed = Some(error);
                return;
            }
            self.stopped = Some(error);
        }
        self.blocks.clear();
        self.outputs.extend(self.phases.steps.events.drain(..).map(Output::Event));
        if !self.save() {
            self.conclude();
            self.send();
        }
    }

    fn take_steps(&mut self, now: SystemTime) -> Result<(), SetupError> {
        while let Some((height, entries)) = self.blocks.pop_front() {
            self.phases.block(height, entries)?;
        }
        self.read_letters()?;
        if self.ledger.status() == Status::Abandoned {
            return Ok(());
        }
        for (to, letter) in std::mem::take(&mut self.phases.forwarded) {
            // A resumed enclave forwards the same contributions, so these need no saving.
            self.mail.write(Kind::Endorse, Some(to), &letter);
        }
        let (kind, me) = (self.phases.open, self.id());
        if kind == Kind::Endorse {
            self.endorse()?;
        } else if self.phases.awaited.contains(&me) && !self.mail.own.contains_key(&(kind, None)) {
            self.speak(kind, now)?;
        }
        Ok(())
    }

    /// Hands the enclave the letters that it can judge by now, and saves those that it had a use for.
    fn read_letters(&mut self) -> Result<(), SetupError> {
        let Phases { open, awaited, steps, .. } = &mut self.phases;
        let is_ready = |kind, from| match kind {
            Kind::Deal => *open > Kind::Deal || *open == Kind::Deal && !awaited.contains(&from),
            _ => *open > Kind::Report,
        };
        for letter in self.mail.take(|kind, from| steps.has_enclave() && is_ready(kind, from)) {
            let Envelope { kind, from, content, .. } = Envelope::peek(&letter)?;
            let was_new = if kind == Kind::Deal {
                steps.take_deal_letter(from, &content)?
            } else {
                steps.take_forwarded(from, &content)?
            };
            if was_new && !self.restored.contains(&letter) {
                self.unsaved.envelopes.push(letter);
            }
        }
        Ok(())
    }

    /// Makes this member's entry for the open phase, if it can and may.
    fn speak(&mut self, kind: Kind, now: SystemTime) -> Result<(), SetupError> {
        let start = self.ledger.roster().start().get();
        let is_timely =
            now.duration_since(UNIX_EPOCH).is_ok_and(|now| now.abs_diff(start) <= CLOCK_TOLERANCE);
        let Phases { steps, dealt, keys, letters_due, .. } = &mut self.phases;
        let (content, letters) = match kind {
            Kind::Announce | Kind::Authorize if !is_timely => return Ok(()),
            Kind::Announce => (self.announcement.take(), Letters::new()),
            Kind::Authorize => (steps.authorize()?, Letters::new()),
            Kind::Deal => steps.reshare(dealt).map(|outgoing| (outgoing.value, outgoing.letters))?,
            Kind::Report
                if self.ledger.height() < *letters_due && steps.awaited_contributions().next().is_some() =>
            {
                return Ok(());
            }
            Kind::Report => (steps.report(), Letters::new()),
            _ => (
                Some(Certification { keys: keys.as_slice().into(), signature: steps.certify() }.to_bytes()),
                Letters::new(),
            ),
        };
        let all = content
            .map(|content| (None, content))
            .into_iter()
            .chain(letters.into_iter().map(|(to, letter)| (Some(to), letter)));
        self.unsaved.envelopes.extend(all.map(|(to, content)| self.mail.write(kind, to, &content)));
        Ok(())
    }

    /// Seals the keys, and endorses them. Both are saved in one frame, before the entry goes out.
    fn endorse(&mut self) -> Result<(), SetupError> {
        let steps = &mut self.phases.steps;
        if self.keys.is_some() || !steps.has_enclave() || !steps.has_all_secrets() {
            return Ok(());
        }
        let (sealed, body) = steps.seal()?;
        let fingerprint = body.fingerprint();
        let signature = steps.parties.identity.sign(&Body::endorsement(&fingerprint));
        let body = brings_body(&steps.plan, steps.parties.me).then_some(body);
        let entry =
            self.mail.write(Kind::Endorse, None, &Endorsement { fingerprint, signature, body }.to_bytes());
        self.unsaved.envelopes.push(entry);
        (self.unsaved.keys, self.keys) = (Some(sealed.clone()), Some(sealed));
        Ok(())
    }

    /// Gives whether there was anything to save. Once the run has ended its file is gone, and stays so.
    fn save(&mut self) -> bool {
        let Unsaved { seed, keys, envelopes } = std::mem::take(&mut self.unsaved);
        let is_over = self.has_ended || self.ledger.status() == Status::Abandoned;
        self.is_saving = !is_over && (seed.is_some() || keys.is_some() || !envelopes.is_empty());
        if self.is_saving {
            let (offset, bytes) = self.file.append(&Frame {
                seed: seed.as_deref().map(Bytes::from),
                keys: keys.as_deref().map(Bytes::from),
                envelopes: ToTheEnd(envelopes.iter().map(|signed| Bytes::from(&**signed)).collect()),
            });
            self.outputs.push_back(Output::Save { offset, bytes });
        }
        self.is_saving
    }

    fn conclude(&mut self) {
        let steps = &self.phases.steps;
        // A member that only lacks letters may yet get them, and its keys with them.
        let may_get_keys = self.keys.is_none() && steps.has_enclave();
        let end = match self.ledger.status() {
            _ if self.has_ended => return,
            Status::Open => return,
            Status::Succeeded(_) if may_get_keys => return,
            Status::Succeeded(committee) => {
                Output::Done { outcome: self.outcome(committee), keys: self.keys.take() }
            }
            Status::Abandoned => {
                let (step, members) =
                    (self.phases.open.step(), self.phases.awaited.iter().copied().collect());
                let cause = self.stopped.clone().unwrap_or(SetupError::Unfinished { step, members });
                Output::Abandoned { cause, released: steps.released.clone() }
            }
        };
        self.outputs.push_back(end);
        self.phases.steps.end();
        (self.has_ended, self.keys) = (true, None);
    }

    fn outcome(&self, committee: &Committee) -> Outcome {
        let unconfirmed = committee.members().filter(|&member| !self.ledger.has(Kind::Endorse, member));
        Outcome {
            committee: committee.clone(),
            left_out: self.phases.steps.left_out(),
            unconfirmed: unconfirmed.collect(),
        }
    }

    /// Gives out whatever of this member's is still wanted: at once if it is new, and again every few blocks.
    fn send(&mut self) {
        if !self.mail.own.contains_key(&(Kind::Succeed, None))
            && let Some(entry) = self.ledger.succession_entry(&self.phases.steps.parties.identity)
        {
            self.mail.restore(&entry);
        }
        if self.ledger.height() >= self.next_repeat {
            self.sent.clear();
            self.next_repeat = self.ledger.height().saturating_add(self.ledger.patience().div_ceil(4));
        }
        for (&(kind, to), signed) in &self.mail.own {
            let is_wanted = match (self.ledger.status(), to) {
                (Status::Abandoned, _) => false,
                (_, Some(to)) => {
                    self.phases.steps.members().contains(&to) && !self.ledger.has(Kind::Endorse, to)
                }
                (status, None) => {
                    let is_open = kind >= Kind::Endorse || kind >= self.phases.open && status == Status::Open;
                    is_open && !self.ledger.has(kind, self.id())
                }
            };
            if is_wanted && self.sent.insert((kind, to)) {
                self.outputs.push_back(to.map_or_else(
                    || Output::Post(signed.clone()),
                    |to| Output::Send { to, bytes: signed.clone() },
                ));
            }
        }
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run")
            .field("id", &self.id())
            .field("phase", &self.phases.open)
            .finish_non_exhaustive()
    }
}
