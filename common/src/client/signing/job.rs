//! What is to be signed, and with which key.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::time::Duration;

use super::message::JobId;
use crate::client::key_state::KeyState;
use crate::client::public_key::DecodedPublicKey;
use crate::committee::SignedCommittee;
use crate::schemes::derive::{Derived, KeyPath};
use crate::ticket::{InteractiveKey, Task, quota};
use crate::{Key, MemberId, Protocol, PublicKey, Result, Sign, Signature, limits};

const PATIENCE: Duration = Duration::from_secs(2);

/// One signature under an [interactive](crate::Scheme::is_interactive) key, or presignatures for later ones.
///
/// Clones are cheap.
#[derive(Clone)]
pub struct Job {
    key: Key<Sign>,
    id: JobId,
    pub(super) task: Arc<Task<'static>>,
    #[cfg(feature = "frost")]
    pub(super) derived: Derived,
    public: PublicKey<Sign>,
    /// How many presignatures its coordinator makes, if the task has no input.
    pub(super) presignatures: usize,
    pub(super) patience: Duration,
}

impl Key<Sign> {
    /// The job of signing `input`: a message, or a digest if the key [takes those](crate::KeySpec::digests).
    pub fn job(&self, input: &[u8]) -> Result<Job> {
        limits::check("bytes of input", input.len(), limits::INPUT)?;
        Job::new(
            self,
            Task {
                key: self.state.decoded.index,
                path: KeyPath::default(),
                input: Some(input.to_vec().into()),
            },
        )
    }

    /// The job of making `count` ECDSA presignatures, each of which lets one later job finish in one round.
    ///
    /// They serve only the member that coordinates this job, and only its path. They are never stored, so a restart
    /// loses them. `count` is no part of the job's id, so one [`Signer`](super::Signer) can serve all such jobs.
    pub fn presign(&self, count: usize) -> Result<Job> {
        let job =
            Job::new(self, Task { key: self.state.decoded.index, path: KeyPath::default(), input: None })?;
        limits::check("presignatures for a committee of this size", count, job.quota())?;
        Ok(Job { presignatures: count, ..job })
    }

    /// How many presignatures this member has in stock for `path`.
    pub fn presignatures(&self, path: &KeyPath) -> usize {
        self.state.memory.stock.count_presignatures(self.state.decoded.index, path)
    }

    /// The public key at the end of `path`. It stays the same across handovers.
    pub fn derive(&self, path: &KeyPath) -> Result<PublicKey<Sign>> {
        self.public_of(&self.derived(path)?)
    }

    fn derived(&self, path: &KeyPath) -> Result<Derived> {
        let record = self.committee().body().keys.get(usize::from(self.state.decoded.index));
        Derived::new(
            self.spec().scheme,
            self.public().raw(),
            record.map_or(&[], |record| &record.extended),
            path,
        )
    }

    fn public_of(&self, derived: &Derived) -> Result<PublicKey<Sign>> {
        // Reusing the committee's key keeps its precomputed tables.
        if derived.public() == self.public().raw() {
            return Ok(self.public().clone());
        }
        PublicKey::typed(DecodedPublicKey::new(self.spec().scheme, self.spec().digests, derived.public())?)
    }
}

impl Job {
    fn new(key: &Key<Sign>, task: Task<'static>) -> Result<Self> {
        let committee = key.committee().signed();
        task.check(committee)?;
        let derived = key.derived(&task.path)?;
        Ok(Self {
            key: key.clone(),
            id: JobId(task.name(committee)),
            task: task.into(),
            public: key.public_of(&derived)?,
            #[cfg(feature = "frost")]
            derived,
            presignatures: 0,
            // In each round a signer works for every other signer: up to a second under DKLs23, and many seconds
            // under CGGMP.
            patience: match key.spec().protocol {
                None | Some(Protocol::Djnpo) => PATIENCE,
                Some(Protocol::Dkls) => PATIENCE * u32::from(key.spec().quorum.get()),
                Some(Protocol::Cggmp) => 20 * PATIENCE * u32::from(key.spec().quorum.get()),
            },
        })
    }

    /// The same job for the key at the end of `path`.
    pub fn path(self, path: &KeyPath) -> Result<Self> {
        let Self { key, task, presignatures, patience, .. } = self;
        let task = Task { path: path.clone(), ..Arc::unwrap_or_clone(task) };
        Ok(Self { presignatures, patience, ..Self::new(&key, task)? })
    }

    /// Sets how long its coordinator waits for a round. It then asks again, or under ECDSA tries without those who
    /// have not answered. Safety never depends on this.
    ///
    /// The default is two seconds under FROST and DJNPO20, two for each signer under DKLs23, and 40 for each
    /// signer under CGGMP.
    #[must_use]
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// How long its coordinator waits for a round: the [patience](Self::patience) that was set, or the default.
    pub fn round_time(&self) -> Duration {
        self.patience
    }

    /// What its messages name it by.
    pub fn id(&self) -> JobId {
        self.id
    }

    /// The committee's key that it was made from.
    pub fn key(&self) -> &Key<Sign> {
        &self.key
    }

    /// The key that its signature verifies under.
    pub fn public(&self) -> &PublicKey<Sign> {
        &self.public
    }

    pub(super) fn state(&self) -> &KeyState {
        &self.key.state
    }

    pub(super) fn committee(&self) -> &SignedCommittee {
        self.key.committee().signed()
    }

    pub(super) fn interactive_key(&self) -> Result<InteractiveKey<'_>> {
        InteractiveKey::new(self.committee(), self.task.key)
    }

    pub(super) fn quota(&self) -> usize {
        quota(self.committee().body().members.len())
    }

    /// The members who may sign, by rising id.
    pub(super) fn candidates(&self) -> Vec<MemberId> {
        let (key, excluded) = (self.interactive_key(), self.state().memory.exclusions.snapshot());
        let may_sign = |id: &MemberId| {
            !excluded.contains(id) && key.as_ref().is_ok_and(|key| key.signer_key(*id).is_some())
        };
        self.key.committee().members().filter(may_sign).collect()
    }

    /// `bytes` as this job's signature, if the standard verifier accepts them.
    pub(super) fn accept(&self, bytes: &[u8]) -> Result<Signature> {
        self.public.verify(self.task.input.as_deref().unwrap_or_default(), bytes)?;
        Ok(Signature::new(self.public.scheme(), Ok(bytes.into()).into()))
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Job({}, {}, {:?})", self.key.spec().name, self.task.path, self.id)
    }
}
