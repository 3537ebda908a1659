//! The three calls behind every interactive protocol, and their replies.
//!
//! An enclave keeps what these calls make under a coordinator's id, which only decides whose quota it takes.

use alloc::collections::BTreeMap;

use crate::base::message::{Bytes, Nothing, tagged};
use crate::ticket::{Name, Task, Ticket};
use crate::{Fingerprint, MemberId, message};

tagged! {
    /// A call about an interactive key.
    pub enum SigningCall<'a>, "call" {
        /// Make an offer. The reply is that offer.
        Offer(MakeOffer) = 0x20,
        /// Take a step. The reply is a [`StepReply`].
        Step(TakeStep<'a>) = 0x21,
        /// Forget an offer, a run or a presignature. The reply is empty.
        Forget(Forget) = 0x22,
    }
}

/// A message to or from each other signer.
pub type Letters<'a> = BTreeMap<MemberId, Bytes<'a>>;

message! {
    /// The fields of [`SigningCall::Offer`].
    pub struct MakeOffer {
        /// Whom it is for.
        pub coordinator: MemberId,
        /// The key's position in the committee.
        pub key: u8,
    }
}

message! {
    /// The fields of [`SigningCall::Step`].
    pub struct TakeStep<'a> {
        /// Who asks for it.
        pub coordinator: MemberId,
        /// The step.
        pub step: Step<'a>,
    }
}

tagged! {
    /// What a signer can be asked to do. Each uses up something that its enclave holds.
    pub enum Step<'a>, "step" {
        /// Use up an offer, to start a run.
        Start((Task<'a>, Ticket<'a>)) = 1,
        /// Take a round's letters into the run of this ticket.
        Continue((Name, Letters<'a>)) = 2,
        /// Sign with the presignature that the run of this ticket made.
        Spend((Name, Task<'a>)) = 3,
    }
}

tagged! {
    /// What a step leads to.
    pub enum StepReply<'a>, "reply" {
        /// The next round's letters.
        Letters(Letters<'a>) = 1,
        /// The run has ended, and the enclave holds a presignature.
        Presigned(Nothing) = 2,
        /// The run has ended with this part of a signature. FROST's ends in the validity key's signature.
        Part(Bytes<'a>) = 3,
    }
}

message! {
    /// The fields of [`SigningCall::Forget`].
    pub struct Forget {
        /// Whom it was for.
        pub coordinator: MemberId,
        /// The name of the offer, or of the ticket.
        pub name: Name,
    }
}

message! {
    /// The fields of the call that makes or opens CGGMP's primes.
    pub struct Prepare<'a> {
        /// The enclave's committee. Making primes takes minutes, which no stray call should start.
        pub committee: Fingerprint,
        /// An earlier reply to this call.
        pub sealed: Option<Bytes<'a>>,
    }
}
