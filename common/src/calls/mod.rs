//! The enclave's byte interface: a call's first byte names it, and a reply's says how it went.

pub mod setup;

use alloc::vec::Vec;

use zeroize::Zeroizing;

use crate::base::wire::{Reader, Writer};
use crate::{Error, Refusal, Result};

/// The most bytes in a call or a reply.
pub const MAX_MESSAGE: usize = 24 << 20;

/// Unseals a member's keys. Takes the sealed state and the committee; gives the member's id.
pub const OPEN: u8 = 1;
/// Makes a share. Takes a key and an input; gives a shared key's bases, then the share's body.
pub const SHARE: u8 = 2;
/// Checks MAC approvals. Takes a key, an input's digest and approvals; gives a verdict on each.
pub const CHECK: u8 = 3;
/// Uses a common key. Takes a key, an input and approvals; gives a verdict on each approval, then
/// the results if a quorum held.
pub const ACT: u8 = 4;
/// [`ACT`], with this member counted as approving. Its host could get that approval from [`SHARE`]
/// and pass it back, so leaving the detour out gives it no new power, and saves a check.
pub const APPROVE_AND_ACT: u8 = 5;
/// This call and all above it belong to set-up and handover.
pub const SETUP: u8 = 0x40;

const DONE: u8 = 0;
const REFUSED: u8 = 1;

/// Starts a call.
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
