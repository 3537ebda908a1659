//! The host's side of a member's calls: each method sends one call, and reads its reply.

use alloc::boxed::Box;
use alloc::vec::Vec;

use zeroize::Zeroizing;

use crate::base::wire::Reader;
use crate::calls::{
    self, Act, ActReply, ApprovalList, Call, Check, Codec, MakeShare, PublicCheck, ShareReply, Verdicts,
};
use crate::schemes::input::Input;
use crate::schemes::table::{Rules, ShareCheck};
use crate::{Error, MemberId, Result, Share};

/// An enclave that has opened a member's keys.
pub trait EnclaveHandle: Send + Sync {
    /// Whose it is.
    fn member(&self) -> MemberId;
    /// Sends it a call, and gives its reply.
    fn call(&self, request: &[u8]) -> Result<Vec<u8>>;
}

/// One input under one key of an enclave.
pub(super) struct EnclaveCalls<'a> {
    pub enclave: &'a dyn EnclaveHandle,
    /// The key's position in the committee.
    pub key: u8,
    pub rules: Rules,
    pub input: &'a Input,
}

/// Blames a reply that cannot be read on the enclave's image, so that it is never taken for a bad input.
fn garbled(error: Error) -> Error {
    match error {
        Error::Enclave(_) => error,
        garbled => Error::Backend(alloc::format!("{garbled}; use the enclave image of this release")),
    }
}

/// Reads all of a reply with `read`, or else the refusal that it holds.
pub fn parse<'a, T>(reply: &'a [u8], read: impl FnOnce(&mut Reader<'a>) -> Result<T>) -> Result<T> {
    let whole = |mut from: Reader<'a>| {
        let value = read(&mut from)?;
        from.finish().map(|()| value)
    };
    calls::payload(reply).and_then(whole).map_err(garbled)
}

fn misfit(problem: &str) -> Error {
    garbled(Error::invalid("reply from the enclave", problem))
}

impl EnclaveCalls<'_> {
    /// A reply may hold plaintexts, so it is wiped.
    fn send(&self, call: &Call<'_>) -> Result<Zeroizing<Vec<u8>>> {
        self.enclave.call(&call.to_bytes()).map(Zeroizing::new)
    }

    fn list<'s>(&self, approvals: impl Iterator<Item = &'s Share>) -> ApprovalList<'static> {
        ApprovalList::new(self.rules.tag_len(), approvals.map(|share| (share.member(), share.body())))
    }

    /// The body of this member's share, unless the input is one malformed ciphertext.
    ///
    /// For a shared key, `learn` gets what the enclave found in the public check, and says whether that fits.
    pub fn share(&self, learn: impl FnOnce(PublicCheck<'_>) -> bool) -> Result<Option<Box<[u8]>>> {
        let reply = self.send(&Call::Share(MakeShare { key: self.key, input: self.input.as_bytes() }))?;
        let shared = self.rules.share_check != ShareCheck::Approval;
        let ShareReply { check, body } = parse(&reply, |from| ShareReply::read(from, shared))?;
        if !check.is_none_or(|check| check.flaws.len() == self.input.len() && learn(check)) {
            return Err(misfit("it does not have a flaw or a valid base for each item"));
        }
        Ok(body.map(Box::from))
    }

    /// Whether each MAC approval holds.
    pub fn check<'s>(&self, approvals: impl Iterator<Item = &'s Share>) -> Result<Vec<bool>> {
        let approvals = self.list(approvals);
        let count = approvals.count();
        let reply =
            self.send(&Call::Check(Check { key: self.key, digest: self.input.digest(), approvals }))?;
        Ok(parse(&reply, |from| Verdicts::read(from, count))?.0)
    }

    /// Has the enclave use a common key, and gives a verdict on each of `approvals`.
    ///
    /// `own` is the approval that this enclave has itself made of the input. If it is among them, it is
    /// not sent back to be checked: the enclave is told to count itself instead.
    pub fn act<'s>(
        &self,
        approvals: impl Iterator<Item = &'s Share> + Clone,
        own: Option<&Share>,
    ) -> Result<ActReply> {
        let own = own.and_then(|own| approvals.clone().position(|approval| approval == own));
        let others =
            approvals.enumerate().filter(|&(place, _)| Some(place) != own).map(|(_, approval)| approval);
        let act = Act { key: self.key, input: self.input.as_bytes(), approvals: self.list(others) };
        let count = act.approvals.count();
        let reply = self.send(&if own.is_some() { Call::ApproveAndAct(act) } else { Call::Act(act) })?;

        let mut reply = parse(&reply, |from| ActReply::read(from, count))?;
        if reply.results.as_ref().is_some_and(|results| results.len() != self.input.len()) {
            return Err(misfit("it does not have a result for each item"));
        }
        if let Some(place) = own {
            reply.verdicts.0.insert(place, true);
        }
        Ok(reply)
    }
}
