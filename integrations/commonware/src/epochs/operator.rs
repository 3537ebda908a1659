//! A validator's part in its chain's runs, from the first entry to the erasure of the old keys.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;
use std::time::SystemTime;

use quorate::setup::log::{Output, Run, Status};
use quorate::setup::{Consent, Identity, Previous, SetupError};
use quorate::storage::RunFile;
use quorate::{Backend, Committee, Epoch, Member};

use super::handover::{Attempt, Handover};
use super::home::Home;
use super::{Action, Epochs};

type Act<'a> = &'a mut dyn FnMut(Action);

/// Takes part in each run that lists its identity, stores each epoch's keys, and retires them.
///
/// It needs no care after a crash: make it again, bring [`Epochs`] up to date from the stored blocks, and
/// [poll](Self::poll). **Never back up or copy the `*.run` files in its directory.** With the public log,
/// one yields this member's shares for good.
pub struct Operator {
    home: Home,
    identity: Identity,
    consent: Consent,
    runs: BTreeMap<Attempt, Part>,
    /// The runs that it has refused, or has no more to do in but sign the succession.
    over: BTreeSet<Attempt>,
    /// The runs that have a file. The directory is read once.
    files: Option<BTreeSet<Attempt>>,
    /// How many of the chain's first epochs it no longer holds keys of.
    retired: usize,
    /// The height from which it posts its signature of the succession again.
    next_signature: u64,
}

/// A run that it takes part in.
struct Part {
    run: Run,
    /// Gone once the run has ended.
    file: Option<RunFile>,
    height: u64,
}

impl Operator {
    /// An operator that keeps its files in `root`, and runs its enclaves on `backend`. As an old member it
    /// helps with a handover only if `consent` covers every change.
    ///
    /// A member of the chain's first committee puts its keys in that epoch's [directory](Self::directory).
    pub fn new(root: impl Into<PathBuf>, identity: Identity, backend: Backend, consent: Consent) -> Self {
        Self {
            home: Home::new(root.into(), backend),
            identity,
            consent,
            runs: BTreeMap::new(),
            over: BTreeSet::new(),
            files: None,
            retired: 0,
            next_signature: 0,
        }
    }

    /// Where this epoch's keys are: `epoch-N` below the root.
    pub fn directory(&self, epoch: Epoch) -> PathBuf {
        self.home.directory(epoch)
    }

    /// Its member of `committee`, unless it has no keys: it is no member, is still waiting for letters, or
    /// has retired that epoch. Give evidence to this member, so that the next handover knows of it.
    pub fn member(&mut self, committee: &Committee) -> quorate::Result<Option<Member>> {
        self.home.member(committee)
    }

    /// Takes a letter, for the next poll. One that is forged, or is for no run of its own, is dropped.
    pub fn receive(&mut self, letter: &[u8]) {
        self.runs.values_mut().for_each(|part| part.run.receive(letter));
    }

    /// Does all that is due, which can take a while, and calls `act` with each [`Action`]. Whatever it gives
    /// out is already on disk. Call it at the start, and after new blocks, letters or decryptions.
    ///
    /// `epochs` must hold only final blocks that the node has stored. `decrypted` is the height up to which
    /// the node needs no keys any more, even after a crash. An epoch is retired once that covers its last
    /// block, and the proof of its succession is final.
    ///
    /// # Errors
    ///
    /// If the disk or the enclave fails. Nothing is lost, and the next call tries again.
    pub fn poll(
        &mut self,
        epochs: &Epochs,
        decrypted: u64,
        now: SystemTime,
        mut act: impl FnMut(Action),
    ) -> Result<(), SetupError> {
        self.work(epochs, decrypted, now, &mut act)
    }

    /// One step's failure holds up no other, least of all an erasure.
    fn work(&mut self, epochs: &Epochs, decrypted: u64, now: SystemTime, act: Act) -> Result<(), SetupError> {
        // Only the blocks that it missed can tell it whether an abandoned run had released the keys.
        let told = epochs.lost().map_or(Ok(()), |lost| self.take_part(lost, epochs.height(), now, act));
        let mut result = told.and(self.forget(epochs));
        for handover in epochs.handovers() {
            result = result.and(self.take_part(handover, epochs.height(), now, act));
            self.sign_succession(handover, epochs.height(), act);
        }
        result.and(self.retire(epochs, decrypted, act))
    }

    /// Ends the runs that the chain has left behind and erases their files, those from before a crash too.
    fn forget(&mut self, epochs: &Epochs) -> Result<(), SetupError> {
        self.over.retain(|&attempt| !epochs.has_left_behind(attempt));
        self.runs.retain(|&attempt, _| !epochs.has_left_behind(attempt));
        let files = match &mut self.files {
            Some(files) => files,
            unread => unread.insert(self.home.attempts()?.into_iter().collect()),
        };
        while let Some(&attempt) = files.iter().find(|&&attempt| epochs.has_left_behind(attempt)) {
            self.home.erase_run_file(attempt)?;
            files.remove(&attempt);
        }
        Ok(())
    }

    /// On an error the run is dropped, and the next poll resumes it from its file.
    fn take_part(
        &mut self,
        handover: &Handover,
        height: u64,
        now: SystemTime,
        act: Act,
    ) -> Result<(), SetupError> {
        let attempt = handover.attempt;
        let mut part = match self.runs.remove(&attempt) {
            Some(part) => part,
            None if self.over.contains(&attempt) => return Ok(()),
            None => match self.start(handover, act)? {
                Some(part) => part,
                None => {
                    self.over.insert(attempt);
                    return Ok(());
                }
            },
        };
        handover.replay(&mut part.run, part.height, height)?;
        part.height = height;
        while let Some(output) = part.run.poll(now)? {
            match output {
                Output::Save { offset, bytes, .. } => {
                    part.file.as_mut().map(|file| file.save(offset, &bytes)).transpose()?;
                    part.run.saved();
                }
                Output::Post(entry) => act(Action::Post(entry)),
                Output::Send { to, bytes, .. } => act(Action::Send { to, letter: bytes }),
                Output::Event(event) => act(Action::Event(event)),
                Output::Done { outcome, keys, .. } => {
                    keys.map(|keys| self.home.store(&outcome.committee, &keys)).transpose()?;
                    part.file.take().map(RunFile::erase).transpose()?;
                    act(Action::Done(outcome));
                }
                Output::Abandoned { cause, released, .. } => act(Action::Abandoned { cause, released }),
                _ => {}
            }
        }
        // It stays for the whole epoch, since a member that is late may still want its letters.
        self.runs.insert(attempt, part);
        Ok(())
    }

    /// Starts or resumes a run, if this operator has anything to do in it.
    fn start(&mut self, handover: &Handover, act: Act) -> Result<Option<Part>, SetupError> {
        let attempt = handover.attempt;
        if !handover.involves(self.identity.public_key()) {
            return Ok(None);
        }
        if self.home.has_keys(attempt.epoch)? {
            // A crash came between storing the keys and erasing the file. Only keys that open replace it.
            if let Status::Succeeded(committee) = handover.ledger.status() {
                self.home.member(committee)?;
                self.home.erase_run_file(attempt)?;
            }
            return Ok(None);
        }
        if handover.is_open() {
            // A place that cannot take the keys should show before anything is signed.
            self.home.prepare(attempt.epoch)?;
        } else if !self.home.has_run_file(attempt)? {
            return Ok(None);
        }
        let previous = match self.home.member(&handover.old)? {
            Some(member) => Previous::Member(member),
            None => Previous::Committee(handover.old.clone()),
        };
        self.files.iter_mut().for_each(|files| _ = files.insert(attempt));
        let (file, saved) = RunFile::open(self.home.run_file(attempt))?;
        if !handover.is_open() && saved.is_empty() {
            // A crash came between overwriting the file and removing it.
            file.erase()?;
            return Ok(None);
        }
        let roster = handover.ledger.roster();
        match Run::handover(roster, &self.identity, &self.home.backend, previous, self.consent, &saved) {
            Ok(run) => {
                if !saved.is_empty() {
                    act(Action::Resumed(attempt.epoch));
                }
                Ok(Some(Part { run, file: Some(file), height: 0 }))
            }
            Err(SetupError::System(error)) => {
                Err(error.in_file(self.home.run_file(attempt).display()).into())
            }
            Err(refusal) => {
                // What an earlier start saved stays: with more consent, it can still be resumed.
                if saved.is_empty() {
                    file.erase()?;
                }
                act(Action::Refused(refusal));
                Ok(None)
            }
        }
    }

    /// A run posts the signature itself. This is for an operator that has none, as after a restart.
    fn sign_succession(&mut self, handover: &Handover, height: u64, act: Act) {
        if height >= self.next_signature
            && !self.runs.contains_key(&handover.attempt)
            && let Some(entry) = handover.ledger.succession_entry(&self.identity)
        {
            let patience = handover.ledger.roster().log().map_or(1, |log| log.patience);
            self.next_signature = height.saturating_add(patience.div_ceil(4));
            act(Action::Post(entry));
        }
    }

    fn retire(&mut self, epochs: &Epochs, decrypted: u64, act: Act) -> Result<(), SetupError> {
        for (old, new) in epochs.periods().skip(self.retired).zip(epochs.periods().skip(self.retired + 1)) {
            if new.succession.is_none() || decrypted < new.after {
                break;
            }
            if self.home.retire(&old.committee)? {
                act(Action::Retired(old.committee.epoch()));
            }
            self.retired += 1;
        }
        Ok(())
    }
}

impl fmt::Debug for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Operator")
            .field("root", &self.home.root)
            .field("identity", &self.identity)
            .finish_non_exhaustive()
    }
}
