//! One member of a committee: its enclave, opened with its sealed keys.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use quorate_common::internal::calls::{self, Call, Codec, Open, OpenReply};
use quorate_common::internal::client::{EnclaveHandle, Memory};
use quorate_common::{Committee, Error, Evidence, Key, MemberId, Operation, RefusalKind, Result};
use zeroize::Zeroizing;

use crate::backend::{Backend, Instance};
use crate::storage::{self, evidence::Location};

/// A member of a committee in one epoch, with its enclave running.
///
/// Clones are cheap and share the enclave, which any number of threads may use at once.
///
/// ```
/// use quorate::{Backend, Key, Member, Sign};
///
/// # let votes = quorate::KeySpec::new("votes", quorate::Scheme::SplitSignature, quorate::Quorum::new(1)?);
/// # let (made, root) = (quorate::setup::local(1, 0, &[votes], &Backend::software())?, tempfile::tempdir()?);
/// # quorate::storage::NewDirectory::new(root.path())?.write_local(&made)?;
/// # let directory = root.path().join("1");
/// // `directory` is the `--dir` of `quorate setup`.
/// let member = Member::open(directory, &Backend::software())?;
/// let votes: Key<Sign> = member.key("votes")?;
/// let share = votes.request(b"block 7")?.share()?;
/// assert_eq!(share.member(), member.id());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Member {
    committee: Committee,
    enclave: Arc<dyn EnclaveHandle>,
    memory: Memory,
    /// Each convicted member, and the file that holds the evidence once it is stored.
    convicted: Arc<Mutex<BTreeMap<MemberId, Option<PathBuf>>>>,
    directory: Option<Arc<Directory>>,
    /// The sealed primes, once its enclave has them.
    #[cfg(feature = "cggmp")]
    primes: Arc<Mutex<Option<crate::Sealed>>>,
}

/// Where a member was opened.
struct Directory {
    location: Location,
    damaged_evidence: Vec<Error>,
}

/// An enclave that holds a member's keys.
pub(crate) struct Opened(pub MemberId, pub Arc<dyn Instance>);

impl EnclaveHandle for Opened {
    fn member(&self) -> MemberId {
        self.0
    }

    fn call(&self, request: &[u8]) -> Result<Vec<u8>> {
        self.1.call(request)
    }
}

impl Member {
    /// Opens the directory that set-up wrote for this member, on the back end that wrote it.
    ///
    /// Members that it has [convicted](Self::convict) are excluded again.
    pub fn open(directory: impl AsRef<Path>, backend: &Backend) -> Result<Self> {
        let directory = directory.as_ref();
        let (committee, sealed) = storage::read_member(directory)?;
        Self::from_sealed(committee, &sealed, backend)
            .map_err(|error| match &error {
                Error::Enclave(refusal) if refusal.kind == RefusalKind::Sealed => {
                    error.in_file(directory.join(storage::SEALED_FILE).display())
                }
                _ => error,
            })?
            .stored_in(directory)
    }

    /// Ties a member from [`Self::from_sealed`] to the directory that was read for it.
    #[doc(hidden)]
    pub fn stored_in(mut self, directory: &Path) -> Result<Self> {
        let location = Location::of(directory).map_err(storage::file::at(directory))?;
        let stored = storage::evidence::read(&location, &self.committee);
        for error in &stored.damaged {
            // A member that stayed down for this would help an attacker more than a slow path does.
            tracing::warn!(%error, "stored evidence is damaged, and excludes no one");
        }
        for (member, file) in stored.convicted {
            self.memory.exclusions.insert(member);
            self.convictions().insert(member, Some(file));
        }
        self.directory = Some(Arc::new(Directory { location, damaged_evidence: stored.damaged }));
        Ok(self)
    }

    /// Opens sealed keys that the application has stored itself.
    pub fn from_sealed(committee: Committee, sealed: &[u8], backend: &Backend) -> Result<Self> {
        let instance = backend.start()?;
        let request =
            Zeroizing::new(Call::Open(Open { sealed, committee: &committee.to_bytes() }).to_bytes());
        let id = OpenReply::read(&mut calls::payload(&instance.call(&request)?)?)?.member;
        Ok(Self::new(committee, Arc::new(Opened(id, instance))))
    }

    pub(crate) fn new(committee: Committee, enclave: Arc<dyn EnclaveHandle>) -> Self {
        Self {
            committee,
            enclave,
            memory: Memory::default(),
            convicted: Arc::default(),
            directory: None,
            #[cfg(feature = "cggmp")]
            primes: Arc::default(),
        }
    }

    /// Its id.
    pub fn id(&self) -> MemberId {
        self.enclave.member()
    }

    /// Its committee.
    pub fn committee(&self) -> &Committee {
        &self.committee
    }

    /// The key of this name, as a `Key<Sign>`, `Key<Decrypt>` or `Key<Coin>`.
    pub fn key<O: Operation>(&self, name: &str) -> Result<Key<O>> {
        self.committee.linked_key(name, Some(self.enclave.clone()), self.memory.clone())
    }

    /// Readies it to sign by CGGMP, which it refuses until then. Gives its sealed primes.
    ///
    /// The first call of an epoch finds four safe primes, which **takes minutes**. If the member was [opened](Self::open)
    /// from a directory, they are stored there. Otherwise store the result yourself, and pass it as `stored` after a restart.
    #[cfg(feature = "cggmp")]
    pub fn prepare(&self, stored: Option<&[u8]>) -> Result<crate::Sealed> {
        use storage::file::{self, Access, at};

        let mut primes = self.primes.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(sealed) = &*primes {
            return Ok(sealed.clone());
        }
        let call = |sealed: Option<&[u8]>| {
            let call = calls::signing::Prepare {
                committee: self.committee.fingerprint(),
                sealed: sealed.map(Into::into),
            };
            let reply = Zeroizing::new(self.call(&Zeroizing::new(Call::Prepare(call).to_bytes()))?);
            calls::payload(&reply).map(|mut reply| crate::Sealed::from(reply.rest().to_vec()))
        };
        let sealed = match self.directory().map(|directory| directory.join(storage::loose::PRIMES_FILE)) {
            Some(path) if path.exists() => {
                let stored = Zeroizing::new(
                    file::read_regular(&path, "a file of primes", file::SEALED_LIMIT).map_err(at(&path))?,
                );
                call(Some(&stored)).map_err(|error| error.in_file(path.display()))?
            }
            Some(path) => {
                let sealed = call(stored)?;
                file::create(&path, &sealed, Access::Private).map_err(at(&path)).map(|()| sealed)?
            }
            None => call(stored)?,
        };
        Ok(primes.insert(sealed).clone())
    }

    #[cfg(any(feature = "cggmp", feature = "loose"))]
    pub(crate) fn directory(&self) -> Option<&Path> {
        self.directory.as_ref().map(|directory| directory.location.path.as_path())
    }

    /// What a key outside its committee starts with: the exclusions, and no stock.
    #[cfg(feature = "loose")]
    pub(crate) fn fresh_memory(&self) -> Memory {
        let mut memory = Memory::default();
        memory.exclusions = self.memory.exclusions.clone();
        memory
    }

    /// Verifies evidence, and from now on ignores the shares of the member that it convicts, under all
    /// keys. Gives that member.
    ///
    /// If this member was [opened](Self::open) from a directory, the evidence is stored beside it. So the
    /// conviction outlasts a restart, and a handover knows that the common keys are exposed. If storing
    /// fails, the error names the file; the member is excluded all the same, and calling again tries again.
    ///
    /// ```
    /// # use quorate::{KeySpec, MemberId, Quorum, Scheme, Sign, testing::Dealer};
    /// # let dealer = Dealer::new(7, 1..=3, 1, &[KeySpec::new("votes", Scheme::SplitSignature, Quorum::new(2)?)])?;
    /// # let (member, culprit) = (dealer.member(MemberId::new(1)?)?, MemberId::new(3)?);
    /// # let wrong = dealer.broken_member(culprit)?.key::<Sign>("votes")?.request(b"block 7")?.share()?;
    /// // A collector puts the same among its bad shares.
    /// let evidence = member.key::<Sign>("votes")?.request(b"block 7")?.accuse(&wrong).unwrap();
    /// member.convict(&evidence)?;
    /// assert_eq!(member.convicted(), [culprit]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn convict(&self, evidence: &Evidence) -> Result<MemberId> {
        let member = evidence.verify(&self.committee)?;
        self.memory.exclusions.insert(member);
        let mut convicted = self.convictions();
        // One file is enough, so a broken enclave cannot fill the disk.
        if let (file @ None, Some(directory)) = (convicted.entry(member).or_default(), &self.directory) {
            *file = Some(storage::evidence::write(&directory.location, evidence)?);
        }
        Ok(member)
    }

    /// The members that it has [convicted](Self::convict), before a restart too, by rising id.
    pub fn convicted(&self) -> Vec<MemberId> {
        self.convictions().keys().copied().collect()
    }

    /// The file that holds the evidence against a convicted member.
    #[doc(hidden)]
    pub fn evidence_file(&self, member: MemberId) -> Option<PathBuf> {
        self.convictions().get(&member)?.clone()
    }

    /// What is wrong with each stored piece of evidence that did not verify when it was opened.
    #[doc(hidden)]
    pub fn damaged_evidence(&self) -> &[Error] {
        self.directory.as_ref().map_or(&[], |directory| &directory.damaged_evidence)
    }

    fn convictions(&self) -> MutexGuard<'_, BTreeMap<MemberId, Option<PathBuf>>> {
        self.convicted.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Calls its enclave's byte interface.
    #[doc(hidden)]
    pub fn call(&self, request: &[u8]) -> Result<Vec<u8>> {
        self.enclave.call(request)
    }
}

impl fmt::Debug for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Member").field("id", &self.id()).field("committee", &self.committee).finish()
    }
}
