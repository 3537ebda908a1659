//! An operator's signing key.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use quorate_common::internal::client::random::fresh_seed;
use quorate_common::internal::math::ed25519::SigningKey;
use quorate_common::{Committee, Fingerprint, Result};
#[cfg(feature = "files")]
use zeroize::Zeroizing;

use super::SetupError;
use super::record::Record;

/// Each operator key that has signed for a roster in this process, with that roster's id.
static USED: Mutex<BTreeSet<[[u8; 32]; 2]>> = Mutex::new(BTreeSet::new());

/// An operator's Ed25519 key. The host holds it, and signs set-up's messages and the committee file.
///
/// All that it signs here is a 64-byte hash under a domain of Quorate's, so the same key can serve
/// in TLS 1.3, whose signed messages are longer. Clones share one copy, which is wiped with the last.
#[derive(Clone)]
pub struct Identity {
    pub(super) key: Arc<Key>,
    pub(super) record: Record,
}

pub(super) struct Key {
    #[cfg(feature = "files")]
    pub seed: Zeroizing<[u8; 32]>,
    signing: SigningKey,
}

impl Identity {
    /// The key whose private half, in the sense of RFC 8032, is `seed`: 32 secret, random bytes, which
    /// the operator keeps.
    ///
    /// Only this process remembers the rosters that it has run, unless it is given a
    /// [record](Self::with_record). With the `files` feature, `Identity::read` opens a file and its record.
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        let key = Key {
            #[cfg(feature = "files")]
            seed: Zeroizing::new(*seed),
            signing: SigningKey::from_seed(seed),
        };
        Self { key: Arc::new(key), record: Record::default() }
    }

    /// A new key, from the system's randomness. Like one [from a seed](Self::from_seed), it has no record.
    pub fn generate() -> Result<Self> {
        Ok(Self::from_seed(&*fresh_seed()?))
    }

    /// The public key, as a roster lists it.
    pub fn public_key(&self) -> [u8; 32] {
        self.key.signing.public()
    }

    /// Keeps the record of used rosters below `directory`, which is made when it is first needed. Several
    /// identities can share one. A record that the identity already has still counts.
    #[must_use]
    pub fn with_record(mut self, directory: impl AsRef<Path>) -> Self {
        self.record.choose(&self.public_key(), directory.as_ref());
        self
    }

    /// Tries writing to the record, and gives its directory, or `None` if it is kept only in memory.
    /// Call this before a run, whose first step would otherwise be the one to fail.
    pub fn check_record(&self) -> Result<Option<&Path>> {
        self.record.place()
    }

    /// Refuses a roster that this operator has signed anything for.
    #[doc(hidden)]
    pub fn check_unused(&self, roster: &[u8; 32]) -> Result<(), SetupError> {
        let in_process =
            USED.lock().unwrap_or_else(PoisonError::into_inner).contains(&[self.public_key(), *roster]);
        refuse_repeat(self.record.find(&hex::encode(roster))?, in_process)
    }

    /// Records that this operator is about to sign for a roster. Of two runs that race, one fails here.
    pub(super) fn use_up(&self, roster: &[u8; 32]) -> Result<(), SetupError> {
        // The disk comes first, so that the roster can still be run if that fails.
        let on_disk = self.record.add(&hex::encode(roster))?;
        let is_first =
            USED.lock().unwrap_or_else(PoisonError::into_inner).insert([self.public_key(), *roster]);
        refuse_repeat(on_disk, !is_first)
    }

    /// Records that this operator has taken part in the handover that made `new`, and has seen it finish.
    /// [`succeed`](super::succeed) then asks for no consent a second time.
    pub fn note_handover(&self, new: &Committee) -> Result<()> {
        let Some(old) = new.previous() else { return Ok(()) };
        self.note_successor_of(old)?;
        self.record.add(&format!("saw-{}", new.fingerprint())).map(drop)
    }

    pub(super) fn has_seen(&self, new: &Committee) -> Result<bool> {
        Ok(self.record.find(&format!("saw-{}", new.fingerprint()))?.is_some())
    }

    pub(super) fn note_successor_of(&self, old: Fingerprint) -> Result<()> {
        self.record.add(&format!("after-{old}")).map(drop)
    }

    /// The file that shows that this operator has seen or signed a successor of `old`, if it has.
    #[doc(hidden)]
    pub fn handed_over(&self, old: Fingerprint) -> Result<Option<PathBuf>> {
        self.record.find(&format!("after-{old}"))
    }

    pub(super) fn sign(&self, statement: &[u8; 64]) -> [u8; 64] {
        self.key.signing.sign(statement)
    }
}

fn refuse_repeat(on_disk: Option<PathBuf>, in_process: bool) -> Result<(), SetupError> {
    if on_disk.is_some() || in_process {
        return Err(SetupError::AlreadyRun { record: on_disk.map(|mark| mark.display().to_string()) });
    }
    Ok(())
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Identity({})", hex::encode(self.public_key()))
    }
}
