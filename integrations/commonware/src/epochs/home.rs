//! An operator's directory: `epoch-N` for each epoch's keys, and `epoch-N.until-H.run` for each run.

use std::collections::BTreeMap;
use std::fs::DirBuilder;
use std::io::ErrorKind;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use quorate::storage::file::{at, parent, sync};
use quorate::storage::{self, NewDirectory, RunFile, SEALED_FILE};
use quorate::{Backend, Committee, Epoch, Error, Member, Result};

use super::handover::Attempt;

pub struct Home {
    pub root: PathBuf,
    pub backend: Backend,
    /// One for each epoch, so that the engine, the application and a run all know the same convictions.
    opened: BTreeMap<Epoch, Member>,
}

impl Home {
    pub fn new(root: PathBuf, backend: Backend) -> Self {
        Self { root, backend, opened: BTreeMap::new() }
    }

    pub fn directory(&self, epoch: Epoch) -> PathBuf {
        self.root.join(format!("epoch-{}", epoch.get()))
    }

    pub fn has_keys(&self, epoch: Epoch) -> Result<bool> {
        exists(&self.directory(epoch).join(SEALED_FILE))
    }

    pub fn member(&mut self, committee: &Committee) -> Result<Option<Member>> {
        let epoch = committee.epoch();
        let member = match self.opened.get(&epoch) {
            Some(member) => member.clone(),
            None if self.has_keys(epoch)? => Member::open(self.directory(epoch), &self.backend)?,
            None => return Ok(None),
        };
        self.check_same(member.committee(), committee)?;
        self.opened.insert(epoch, member.clone());
        Ok(Some(member))
    }

    fn check_same(&self, stored: &Committee, chains: &Committee) -> Result<()> {
        let (found, expected) = (stored.fingerprint(), chains.fingerprint());
        if found != expected {
            let problem =
                format!("it is {found}, and this chain's is {expected}; give each chain its own directory");
            return Err(
                Error::invalid("committee", problem).in_file(self.directory(chains.epoch()).display())
            );
        }
        Ok(())
    }

    /// Makes the root, and tries each step that storing this epoch will take.
    pub fn prepare(&self, epoch: Epoch) -> Result<()> {
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&self.root);
        made.and_then(|()| sync(parent(&self.root))).map_err(at(&self.root))?;
        NewDirectory::new(self.directory(epoch)).map(drop)
    }

    pub fn store(&self, committee: &Committee, sealed: &[u8]) -> Result<()> {
        NewDirectory::resume(&self.directory(committee.epoch()), committee)?.write_member(committee, sealed)
    }

    /// Erases this committee's keys, and never another's. Gives whether there were any.
    pub fn retire(&mut self, committee: &Committee) -> Result<bool> {
        let epoch = committee.epoch();
        if !self.has_keys(epoch)? {
            return Ok(false);
        }
        self.check_same(&storage::read_member(self.directory(epoch))?.0, committee)?;
        self.opened.remove(&epoch);
        storage::erase_member(self.directory(epoch)).map(|()| true)
    }

    pub fn run_file(&self, attempt: Attempt) -> PathBuf {
        self.root.join(format!("epoch-{}.until-{}.run", attempt.epoch.get(), attempt.until))
    }

    pub fn has_run_file(&self, attempt: Attempt) -> Result<bool> {
        exists(&self.run_file(attempt))
    }

    pub fn erase_run_file(&self, attempt: Attempt) -> Result<()> {
        if self.has_run_file(attempt)? { RunFile::open(self.run_file(attempt))?.0.erase() } else { Ok(()) }
    }

    /// The runs that have a file here.
    pub fn attempts(&self) -> Result<Vec<Attempt>> {
        let entries = match self.root.read_dir() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.and_then(Iterator::collect::<std::io::Result<Vec<_>>>),
        };
        let attempt = |name: &str| {
            let (epoch, until) = name.strip_prefix("epoch-")?.strip_suffix(".run")?.split_once(".until-")?;
            Some(Attempt { epoch: Epoch::new(epoch.parse().ok()?).ok()?, until: until.parse().ok()? })
        };
        Ok(entries
            .map_err(at(&self.root))?
            .iter()
            .filter_map(|entry| attempt(entry.file_name().to_str()?))
            .collect())
    }
}

fn exists(path: &Path) -> Result<bool> {
    path.try_exists().map_err(at(path))
}
