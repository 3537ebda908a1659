//! One member of a committee: its enclave, opened with its sealed keys.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use quorate_common::internal::calls as call;
use quorate_common::internal::client::Exclusions;
use quorate_common::internal::client::link::Link;
use quorate_common::{Committee, Error, Key, MemberId, Operation, RefusalKind, Result};
use zeroize::Zeroizing;

use crate::backend::{Backend, Instance};
use crate::storage;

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
    link: Arc<dyn Link>,
    exclusions: Exclusions,
}

/// An enclave that holds a member's keys.
pub(crate) struct Opened(pub MemberId, pub Arc<dyn Instance>);

impl Link for Opened {
    fn member(&self) -> MemberId {
        self.0
    }

    fn call(&self, request: &[u8]) -> Result<Vec<u8>> {
        self.1.call(request)
    }
}

impl Member {
    /// Opens the directory that set-up wrote for this member, on the back end that wrote it.
    pub fn open(directory: impl AsRef<Path>, backend: &Backend) -> Result<Self> {
        let directory = directory.as_ref();
        let (committee, sealed) = storage::read_member(directory)?;
        Self::from_sealed(committee, &sealed, backend).map_err(|error| match &error {
            Error::Enclave(refusal) if refusal.kind == RefusalKind::Sealed => {
                error.in_file(directory.join(storage::SEALED_FILE).display())
            }
            _ => error,
        })
    }

    /// Opens sealed keys that the application has stored itself.
    pub fn from_sealed(committee: Committee, sealed: &[u8], backend: &Backend) -> Result<Self> {
        let instance = backend.start()?;
        let public = committee.to_bytes();
        let mut request = call::start(call::OPEN, 4 + sealed.len() + public.len());
        request.bytes(sealed).raw(&public);
        let reply = instance.call(&Zeroizing::new(request.finish()))?;
        let id = call::payload(&reply)?.member()?;
        Ok(Self::new(committee, Arc::new(Opened(id, instance))))
    }

    pub(crate) fn new(committee: Committee, link: Arc<dyn Link>) -> Self {
        Self { committee, link, exclusions: Exclusions::default() }
    }

    /// Its id.
    pub fn id(&self) -> MemberId {
        self.link.member()
    }

    /// Its committee.
    pub fn committee(&self) -> &Committee {
        &self.committee
    }

    /// The key of this name, as a `Key<Sign>`, `Key<Decrypt>` or `Key<Coin>`.
    pub fn key<O: Operation>(&self, name: &str) -> Result<Key<O>> {
        self.committee.linked_key(name, Some(self.link.clone()), self.exclusions.clone())
    }

    /// Calls its enclave's byte interface.
    #[doc(hidden)]
    pub fn call(&self, request: &[u8]) -> Result<Vec<u8>> {
        self.link.call(request)
    }
}

impl fmt::Debug for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Member").field("id", &self.id()).field("committee", &self.committee).finish()
    }
}
