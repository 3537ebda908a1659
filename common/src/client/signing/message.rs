//! What a coordinator and its signers send each other: `QRjb`, a version, the job's id, and one of these.

use alloc::sync::Arc;
use core::fmt;

use crate::base::codec::Codec;
use crate::base::message::{Bytes, Nothing, tagged};
use crate::base::wire::{Format, Reader};
use crate::calls::signing::{Letters, StepReply};
use crate::ticket::{Name, Ticket};
use crate::{Error, Result, limits, message};

const FORMAT: Format = Format { what: "message of a job", magic: *b"QRjb", version: 1 };

/// The first tag of [`ToCoordinator`].
const TO_COORDINATOR: u8 = 0x80;

tagged! {
    /// What a coordinator sends.
    pub enum ToSigner<'a>, "message to a signer" {
        /// Asks for an offer.
        Invite(Nothing) = 1,
        /// Starts a run.
        Ticket(Ticket<'a>) = 2,
        /// Passes on the other signers' letters.
        Letters((Turn, Letters<'a>)) = 3,
        /// Asks for a part of the signature, from the presignature of this ticket.
        Spend(Name) = 4,
        /// Gives the result.
        Signed(Bytes<'a>) = 5,
    }
}

tagged! {
    /// What a signer sends.
    pub enum ToCoordinator<'a>, "message to a coordinator" {
        /// An offer.
        Offer(Bytes<'a>) = 0x80,
        /// What a step led to.
        Reply(Reply<'a>) = 0x81,
        /// The enclave no longer holds what this ticket needs, as after a restart. Under FROST, here is a new offer.
        Lost((Name, Option<Bytes<'a>>)) = 0x82,
        /// A check has failed in the run of this ticket.
        Aborted(Name) = 0x83,
    }
}

message! {
    /// A place in a run.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Turn {
        /// The run.
        pub ticket: Name,
        /// How many rounds of letters have been passed on.
        pub round: u8,
    }
}

message! {
    /// The fields of [`ToCoordinator::Reply`].
    pub struct Reply<'a> {
        /// The step that it answers.
        pub turn: Turn,
        /// What that led to.
        pub step: StepReply<'a>,
        /// Under FROST, the next offer.
        pub offer: Option<Bytes<'a>>,
    }
}

/// Names a job: its committee, key, path and input. It is the same at every member.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId(pub(super) Name);

impl JobId {
    /// The 32 bytes.
    pub const fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }

    pub(super) fn seal<'a>(self, message: &impl Codec<'a>) -> Arc<[u8]> {
        let mut out = FORMAT.writer(32 + message.len());
        message.write(out.raw(&self.0));
        out.finish().into()
    }

    pub(super) fn open<'a, M: Codec<'a>>(self, bytes: &'a [u8]) -> Result<M> {
        let (job, mut reader) = Self::of(bytes)?;
        if job != self {
            return Err(Error::invalid(FORMAT.what, "it is for another committee, key, path or input"));
        }
        let message = M::read(&mut reader)?;
        reader.finish().map(|()| message)
    }

    fn of(bytes: &[u8]) -> Result<(Self, Reader<'_>)> {
        limits::check("bytes in a message of a job", bytes.len(), limits::INPUT)?;
        let mut reader = FORMAT.reader(bytes)?;
        Ok((Self(*reader.array()?), reader))
    }
}

impl fmt::Debug for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "JobId({})", hex::encode(self.0))
    }
}

/// Where a message belongs. Keep signers and coordinators in maps under their jobs' ids, and look each message up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Route {
    /// To this job's [`Signer`](super::Signer).
    Signer(JobId),
    /// To this job's [`Coordinator`](super::Coordinator).
    Coordinator(JobId),
}

impl Route {
    /// Reads the opening of a message, which is only a claim.
    pub fn of(bytes: &[u8]) -> Result<Self> {
        let (job, mut reader) = JobId::of(bytes)?;
        Ok(if reader.u8()? < TO_COORDINATOR { Self::Signer(job) } else { Self::Coordinator(job) })
    }
}
