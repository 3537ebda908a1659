//! What members send each other. A share, a job's message and evidence go as the library encodes them.
//!
//! The service adds one frame: `QRwa`, version 1, then a key's position or 255 for a job, and 32 bytes.

use std::sync::Arc;

use quorate::Share;
use quorate::signing::{JobId, Route};

const WANT: &[u8] = b"QRwa\x01";
const JOB: u8 = u8::MAX;

/// Names a session. It is the same at every member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Id {
    /// A one-round key's position, and the digest of the input.
    Round(u8, [u8; 32]),
    Job([u8; 32]),
    /// The one session that takes evidence.
    Court,
}

impl From<&Share> for Id {
    fn from(share: &Share) -> Self {
        Self::Round(share.header().key, share.header().input)
    }
}

impl From<JobId> for Id {
    fn from(job: JobId) -> Self {
        Self::Job(*job.as_bytes())
    }
}

pub enum Frame {
    /// The sender has been asked for this, and lacks our share or the signature.
    Want(Id),
    Share(Share),
    /// A message of a job, or of the making of a loose key.
    Job([u8; 32]),
    Evidence,
}

impl Frame {
    /// Reads as much as shows where the frame belongs. All of that is only a claim.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        match bytes.first_chunk()? {
            b"QRsh" => Share::from_bytes(bytes).ok().map(Self::Share),
            b"QRjb" => Route::of(bytes)
                .ok()
                .map(|(Route::Signer(job) | Route::Coordinator(job))| Self::Job(*job.as_bytes())),
            #[cfg(feature = "loose")]
            b"QRlm" => quorate::loose::Making::name_of(bytes).ok().map(Self::Job),
            b"QRev" => Some(Self::Evidence),
            _ => {
                let (&key, digest) = bytes.strip_prefix(WANT)?.split_first()?;
                let digest = digest.try_into().ok()?;
                Some(Self::Want(if key == JOB { Id::Job(digest) } else { Id::Round(key, digest) }))
            }
        }
    }

    pub fn id(&self) -> Id {
        match self {
            Self::Want(id) => *id,
            Self::Share(share) => share.into(),
            Self::Job(job) => Id::Job(*job),
            Self::Evidence => Id::Court,
        }
    }

    pub(super) fn want_share(share: &Share) -> Arc<[u8]> {
        [WANT, &[share.header().key], &share.header().input].concat().into()
    }

    pub(super) fn want_result(job: &[u8; 32]) -> Arc<[u8]> {
        [WANT, &[JOB], job].concat().into()
    }
}
