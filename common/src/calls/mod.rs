//! The enclave's byte interface: a call's first byte names it, and a reply's says how it went.
//!
//! Host and enclave share each definition. A host may run an image of an earlier release, so the bytes of
//! the calls below [`SETUP`] never change.

mod approvals;
#[cfg(feature = "loose")]
pub mod loose;
mod member;
pub mod setup;
#[cfg(feature = "signing")]
pub mod signing;

use alloc::vec::Vec;

use zeroize::Zeroizing;

pub use approvals::{ApprovalList, Verdicts};
pub use member::{Act, ActReply, Check, MakeShare, Open, OpenReply, PublicCheck, ShareReply};

pub use crate::base::codec::Codec;
use crate::base::wire::{Reader, Writer};
use crate::{Error, Refusal, Result};

/// The most bytes in a call or a reply.
pub const MAX_MESSAGE: usize = 24 << 20;

/// The first byte of [`Open`].
pub const OPEN: u8 = 1;
/// The first byte of [`MakeShare`].
pub const SHARE: u8 = 2;
/// The first byte of [`Check`].
pub const CHECK: u8 = 3;
/// The first byte of [`Act`].
pub const ACT: u8 = 4;
/// The first byte of [`Call::ApproveAndAct`].
pub const APPROVE_AND_ACT: u8 = 5;
/// This call and those above it, up to [`LOOSE`], belong to interactive keys.
pub const SIGNING: u8 = 0x20;
/// The first byte of the call that makes or opens CGGMP's primes.
pub const PREPARE: u8 = 0x2f;
/// This call and those above it, up to [`SETUP`], belong to loose keys.
pub const LOOSE: u8 = 0x30;
/// This call and all above it belong to set-up and handover.
pub const SETUP: u8 = 0x40;

const DONE: u8 = 0;
const REFUSED: u8 = 1;

/// Anything that a host can ask of its enclave.
pub enum Call<'a> {
    /// Unseal a member's keys.
    Open(Open<'a>),
    /// Make a share.
    Share(MakeShare<'a>),
    /// Check MAC approvals.
    Check(Check<'a>),
    /// Use a common key.
    Act(Act<'a>),
    /// Use a common key, with this member counted as approving. Its host could ask for that approval and
    /// pass it back, so leaving the detour out gives the host no new power, and saves a check.
    ApproveAndAct(Act<'a>),
    /// A call about an interactive key.
    #[cfg(feature = "signing")]
    Signing(signing::SigningCall<'a>),
    /// Make or open CGGMP's primes. The reply is their sealed form.
    #[cfg(feature = "cggmp")]
    Prepare(signing::Prepare<'a>),
    /// A call about a loose key.
    #[cfg(feature = "loose")]
    Loose(loose::LooseCall<'a>),
    /// A step of set-up or handover, which [`setup`] defines.
    Setup {
        /// Its first byte, which is [`SETUP`] or above.
        name: u8,
        /// The rest.
        fields: &'a [u8],
    },
}

impl<'a> Codec<'a> for Call<'a> {
    #[inline]
    fn len(&self) -> usize {
        1 + match self {
            Self::Open(call) => call.len(),
            Self::Share(call) => call.len(),
            Self::Check(call) => call.len(),
            Self::Act(call) | Self::ApproveAndAct(call) => call.len(),
            #[cfg(feature = "signing")]
            Self::Signing(call) => call.len() - 1,
            #[cfg(feature = "cggmp")]
            Self::Prepare(call) => call.len(),
            #[cfg(feature = "loose")]
            Self::Loose(call) => call.len() - 1,
            Self::Setup { fields, .. } => fields.len(),
        }
    }

    #[inline]
    fn write(&self, out: &mut Writer) {
        match self {
            Self::Open(call) => call.write(out.u8(OPEN)),
            Self::Share(call) => call.write(out.u8(SHARE)),
            Self::Check(call) => call.write(out.u8(CHECK)),
            Self::Act(call) => call.write(out.u8(ACT)),
            Self::ApproveAndAct(call) => call.write(out.u8(APPROVE_AND_ACT)),
            #[cfg(feature = "signing")]
            Self::Signing(call) => call.write(out),
            #[cfg(feature = "cggmp")]
            Self::Prepare(call) => call.write(out.u8(PREPARE)),
            #[cfg(feature = "loose")]
            Self::Loose(call) => call.write(out),
            Self::Setup { name, fields } => _ = out.u8(*name).raw(fields),
        }
    }

    #[inline]
    fn read(from: &mut Reader<'a>) -> Result<Self> {
        match from.u8()? {
            OPEN => Open::read(from).map(Self::Open),
            SHARE => MakeShare::read(from).map(Self::Share),
            CHECK => Check::read(from).map(Self::Check),
            ACT => Act::read(from).map(Self::Act),
            APPROVE_AND_ACT => Act::read(from).map(Self::ApproveAndAct),
            #[cfg(feature = "cggmp")]
            PREPARE => signing::Prepare::read(from).map(Self::Prepare),
            #[cfg(feature = "signing")]
            name @ SIGNING..LOOSE => signing::SigningCall::named(name, from).map(Self::Signing),
            #[cfg(feature = "loose")]
            name @ LOOSE..SETUP => loose::LooseCall::named(name, from).map(Self::Loose),
            name @ SETUP.. => Ok(Self::Setup { name, fields: from.rest() }),
            _ => Err(from.invalid("there is no such call")),
        }
    }
}

/// Starts a call by hand.
pub fn start(call: u8, capacity: usize) -> Writer {
    let mut out = Writer::with_capacity(1 + capacity);
    out.u8(call);
    out
}

/// Encodes a reply.
pub fn reply(outcome: Result<Vec<u8>, Refusal>) -> Vec<u8> {
    match outcome {
        // The payload may be a plaintext.
        Ok(payload) => [&[DONE], Zeroizing::new(payload).as_slice()].concat(),
        Err(refusal) => {
            let mut out = start(REFUSED, 0);
            refusal.write(&mut out);
            out.finish()
        }
    }
}

/// Decodes a reply into its payload, or the enclave's refusal.
pub fn payload(reply: &[u8]) -> Result<Reader<'_>> {
    let mut reader = Reader::new("reply from the enclave", reply);
    match reader.u8()? {
        DONE => Ok(reader),
        _ => Err(Error::Enclave(Refusal::read(&mut reader)?)),
    }
}
