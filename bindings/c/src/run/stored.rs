//! A run together with its files, so that no secret crosses the interface and no caller can save out of order.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use quorate::setup::log::{Ledger, Output, Run, Status};
use quorate::setup::{Consent, Identity, Previous, Roster};
use quorate::storage::file::{at, parent, sync};
use quorate::storage::{NewDirectory, RunFile, SEALED_FILE};
use quorate::{Backend, Committee, Member, MemberId};

use crate::error::{Failure, Result};

pub enum Action {
    Post(Arc<[u8]>),
    Send(MemberId, Arc<[u8]>),
    Event(String),
    Stored,
    NoKeys,
    Abandoned(String),
}

pub struct Start<'a> {
    pub roster: &'a Roster,
    pub identity: &'a Identity,
    pub backend: &'a Backend,
    pub directory: &'a Path,
    pub old: Option<&'a Committee>,
    pub previous: Option<Previous>,
    pub consent: Consent,
}

pub enum StoredRun {
    Running(Box<Running>),
    Kept(Box<Kept>),
    Failed(Failure),
}

pub struct Running {
    run: Run,
    /// Gone once the run has ended.
    file: Option<RunFile>,
    directory: PathBuf,
}

/// A run whose keys were stored before a restart. Its operator may still owe its signature of the succession.
pub struct Kept {
    ledger: Ledger,
    identity: Identity,
    has_told: bool,
    height: u64,
    next_post: u64,
}

impl StoredRun {
    pub fn start(start: Start<'_>) -> Result<Self> {
        let Start { roster, identity, backend, directory, old, previous, consent } = start;
        // The run outlives this call, and the working directory may change meanwhile.
        let directory = path::absolute(directory).map_err(at(directory))?;
        if exists(&directory.join(SEALED_FILE))? {
            // Only keys that open, and are this run's, replace the run file.
            let member = Member::open(&directory, backend)?;
            let committee = member.committee();
            if committee.roster_id() != roster.id()
                || committee.operator(member.id()) != Some(identity.public_key())
            {
                let problem = format!("{} holds the keys of another run or operator", directory.display());
                return Err(Failure::invalid("directory", problem));
            }
            let (ledger, identity) = (Ledger::new(roster, old)?, identity.clone());
            erase_run_file(&directory)?;
            return Ok(Self::Kept(Box::new(Kept {
                ledger,
                identity,
                has_told: false,
                height: 0,
                next_post: 0,
            })));
        }
        let run_file = RunFile::beside(&directory);
        let is_new = !exists(&run_file)?;
        if is_new {
            let above = parent(&run_file);
            let made = DirBuilder::new().recursive(true).mode(0o700).create(above);
            made.and_then(|()| sync(parent(above))).map_err(at(above))?;
            // A place that cannot take the keys should show before anything is signed.
            NewDirectory::new(&directory)?;
        }
        let (file, saved) = RunFile::open(&run_file)?;
        let run = match previous {
            None => Run::setup(roster, identity, backend, &saved),
            Some(previous) => Run::handover(roster, identity, backend, previous, consent, &saved),
        };
        match run {
            Ok(run) => Ok(Self::Running(Box::new(Running { run, file: Some(file), directory }))),
            Err(refusal) => {
                // What an earlier start saved stays: with more consent, it can still be resumed.
                if is_new {
                    file.erase()?;
                }
                Err(refusal.into())
            }
        }
    }

    pub fn finalize(&mut self, height: u64, entries: &[&[u8]]) -> Result<()> {
        match self {
            Self::Running(running) => Ok(running.run.finalize(height, entries)?),
            Self::Kept(kept) => Ok(kept.ledger.finalize(height, entries).map(|()| kept.height = height)?),
            Self::Failed(failure) => Err(failure.clone()),
        }
    }

    pub fn receive(&mut self, letter: &[u8]) {
        if let Self::Running(running) = self {
            running.run.receive(letter);
        }
    }

    pub fn poll(&mut self) -> Result<Option<Action>> {
        match self {
            // An output that was not carried out does not come again, so the run must not go on.
            Self::Running(running) => {
                running.poll().inspect_err(|failure| *self = Self::Failed(failure.clone()))
            }
            Self::Kept(kept) => Ok(kept.poll()),
            Self::Failed(failure) => Err(failure.clone()),
        }
    }

    pub fn is_finished(&self) -> bool {
        match self {
            Self::Running(running) => running.run.is_finished(),
            Self::Kept(kept) => {
                let has_succeeded = matches!(kept.ledger.status(), Status::Succeeded(_));
                kept.has_told && has_succeeded && kept.ledger.succession_entry(&kept.identity).is_none()
            }
            Self::Failed(_) => false,
        }
    }
}

impl Running {
    fn poll(&mut self) -> Result<Option<Action>> {
        while let Some(output) = self.run.poll(SystemTime::now())? {
            return Ok(Some(match output {
                Output::Save { offset, bytes, .. } => {
                    self.file.as_mut().map(|file| file.save(offset, &bytes)).transpose()?;
                    self.run.saved();
                    continue;
                }
                Output::Post(entry) => Action::Post(entry),
                Output::Send { to, bytes, .. } => Action::Send(to, bytes),
                Output::Event(event) => Action::Event(event.to_string()),
                Output::Done { outcome, keys, .. } => {
                    if let Some(keys) = &keys {
                        let place = NewDirectory::resume(&self.directory, &outcome.committee)?;
                        place.write_member(&outcome.committee, keys)?;
                    }
                    self.file.take().map(RunFile::erase).transpose()?;
                    if keys.is_some() { Action::Stored } else { Action::NoKeys }
                }
                Output::Abandoned { cause, released, .. } => {
                    self.file.take().map(RunFile::erase).transpose()?;
                    Action::Abandoned(
                        released.map_or(cause.to_string(), |released| format!("{cause}; {released}")),
                    )
                }
                _ => continue,
            }));
        }
        Ok(None)
    }
}

impl Kept {
    fn poll(&mut self) -> Option<Action> {
        if !std::mem::replace(&mut self.has_told, true) {
            return Some(Action::Stored);
        }
        let entry = self.ledger.succession_entry(&self.identity).filter(|_| self.height >= self.next_post)?;
        self.next_post = self.height.saturating_add(self.ledger.roster().log()?.patience.div_ceil(4));
        Some(Action::Post(entry))
    }
}

fn exists(path: &Path) -> Result<bool> {
    Ok(path.try_exists().map_err(at(path))?)
}

pub fn erase_run_file(directory: &Path) -> Result<()> {
    let path = RunFile::beside(directory);
    if exists(&path)? { Ok(RunFile::open(path)?.0.erase()?) } else { Ok(()) }
}
