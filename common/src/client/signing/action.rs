//! What a job's two sides ask of their driver.

use alloc::sync::Arc;

use crate::{Evidence, MemberId, Signature};

/// Something for the driver to do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "an action is carried out at once, and not stored")]
pub enum Action {
    /// Send these bytes, which hold no secret in the clear. The recipient may be this member itself.
    Send {
        /// The recipient.
        to: MemberId,
        /// The message.
        bytes: Arc<[u8]>,
    },
    /// A signer's enclave has vouched for a wrong share. Pass this to `Member::convict`.
    Evidence(Evidence),
    /// The job has ended. This comes once, after the messages that tell the signers so.
    Done(Outcome),
}

/// How a job ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// With this signature, which its scheme's verifier has accepted.
    Signed(Signature),
    /// With all the presignatures in stock.
    Presigned,
    /// With too few signers who are not known to be faulty, or with every set that was tried having failed.
    Undecided,
}
