//! A key's line to its member's enclave: the host's side of the calls in `call.rs`.

use alloc::boxed::Box;
use alloc::vec::Vec;

use zeroize::Zeroizing;

use super::task::Task;
use crate::base::wire::{Reader, Writer};
use crate::calls as call;
use crate::schemes::input::Input;
use crate::schemes::outcome::Outcome;
use crate::{Error, Flaw, MemberId, Result, Share, limits};

/// An opened enclave.
pub trait Link: Send + Sync {
    /// Whose it is.
    fn member(&self) -> MemberId;
    /// Sends it a call, and gives its reply.
    fn call(&self, request: &[u8]) -> Result<Vec<u8>>;
}

/// The enclave's verdict on each approval, and the results if a quorum of them held.
pub(crate) type Acted = (Vec<bool>, Option<Vec<Outcome>>);

impl dyn Link {
    fn exchange<T>(&self, request: Writer, read: impl FnOnce(&mut Reader<'_>) -> Result<T>) -> Result<T> {
        let reply = Zeroizing::new(self.call(request.as_bytes())?);
        let parsed = call::payload(&reply).and_then(|mut reader| {
            let value = read(&mut reader)?;
            reader.finish().map(|()| value)
        });
        parsed.map_err(|error| match error {
            Error::Enclave(_) => error,
            garbled => Error::Backend(alloc::format!("{garbled}; use the enclave image of this release")),
        })
    }

    /// The body of this member's share, unless the input is one malformed ciphertext.
    pub(crate) fn share(&self, key: u8, input: &Input, task: Option<&dyn Task>) -> Result<Option<Box<[u8]>>> {
        let mut request = call::start(call::SHARE, 5 + input.as_bytes().len());
        request.u8(key).bytes(input.as_bytes());
        self.exchange(request, |reply| {
            task.map_or(Ok(()), |task| task.learn(reply))?;
            reply.flag()?.then(|| reply.bytes(Share::BODY_LIMIT).map(Box::from)).transpose()
        })
    }

    /// Whether each MAC approval holds.
    pub(crate) fn check(&self, key: u8, input: &Input, approvals: &[&Share]) -> Result<Vec<bool>> {
        let mut request = call::start(call::CHECK, 37 + 34 * approvals.len());
        write_approvals(request.u8(key).raw(input.digest()), approvals);
        self.exchange(request, |reply| read_verdicts(reply, approvals.len()))
    }

    /// Has the enclave use a common key. `own` is the approval that it has itself made of `input`.
    pub(crate) fn act(
        &self,
        key: u8,
        input: &Input,
        mut approvals: Vec<&Share>,
        own: Option<&Share>,
    ) -> Result<Acted> {
        let own = approvals.iter().position(|&approval| Some(approval) == own);
        let name = if own.is_some() { call::APPROVE_AND_ACT } else { call::ACT };
        let mut request = call::start(name, 9 + input.as_bytes().len() + 66 * approvals.len());
        if let Some(place) = own {
            approvals.remove(place);
        }
        write_approvals(request.u8(key).bytes(input.as_bytes()), &approvals);
        self.exchange(request, |reply| {
            let mut verdicts = read_verdicts(reply, approvals.len())?;
            if let Some(place) = own {
                verdicts.insert(place, true);
            }
            let outcomes = reply.flag()?.then(|| reply.list(limits::BATCH, read_outcome)).transpose()?;
            if outcomes.as_ref().is_some_and(|outcomes| outcomes.len() != input.len()) {
                return Err(reply.invalid("it does not have a result for each item"));
            }
            Ok((verdicts, outcomes))
        })
    }
}

fn write_approvals(out: &mut Writer, approvals: &[&Share]) {
    out.count(approvals.len());
    for approval in approvals {
        out.member(approval.member()).raw(approval.body());
    }
}

fn read_verdicts(reply: &mut Reader<'_>, count: usize) -> Result<Vec<bool>> {
    let mut verdicts = Vec::with_capacity(count + 1);
    for _ in 0..count {
        verdicts.push(reply.flag()?);
    }
    Ok(verdicts)
}

fn read_outcome(reply: &mut Reader<'_>) -> Result<Outcome> {
    let (flaw, value) = (Flaw::from_code(reply.u8()?)?, reply.bytes(limits::CIPHERTEXT)?);
    Ok(flaw.map_or_else(|| Ok(value.into()), Err).into())
}
