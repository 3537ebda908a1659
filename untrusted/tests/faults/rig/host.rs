//! An enclave's byte interface, as a hostile host calls it.

use quorate::{Error, Member, RefusalKind, Share};
use quorate_common::internal::base::wire::Writer;
use quorate_common::internal::calls as call;

use super::{Case, Item};

/// A member's id, which need not be one, and what is offered as its approval.
pub type Approval = (u16, Vec<u8>);

pub fn approval(share: &Share) -> Approval {
    (share.member().get(), share.body().into())
}

/// What an enclave said to a list of approvals.
#[derive(Debug, PartialEq, Eq)]
pub struct Acted {
    pub verdicts: Vec<bool>,
    /// For each item, whether it is sound, and all else that came out of the enclave for it.
    pub results: Option<Vec<(bool, Vec<u8>)>>,
}

pub fn encode(batch: bool, input: &[Item]) -> Vec<u8> {
    let mut out = Writer::default();
    out.u8(batch.into());
    for item in input {
        out.bytes(&item.label).bytes(&item.data);
    }
    out.finish()
}

fn with_approvals(mut request: Writer, approvals: &[Approval]) -> Vec<u8> {
    request.count(approvals.len());
    for (member, tag) in approvals {
        request.u16(*member).raw(tag);
    }
    request.finish()
}

/// Why the enclave refuses `request`. It must.
#[track_caller]
pub fn refusal(member: &Member, request: &[u8]) -> RefusalKind {
    match call::payload(&member.call(request).unwrap()).err() {
        Some(Error::Enclave(refusal)) => refusal.kind,
        other => panic!("expected a refusal, and got {other:?}"),
    }
}

impl Case {
    pub fn share_call(&self, encoded: &[u8]) -> Vec<u8> {
        let mut request = call::start(call::SHARE, 0);
        request.u8(self.index()).bytes(encoded);
        request.finish()
    }

    pub fn act_call(&self, input: &[Item], approvals: &[Approval]) -> Vec<u8> {
        let mut request = call::start(call::ACT, 0);
        request.u8(self.index()).bytes(&encode(self.batch, input));
        with_approvals(request, approvals)
    }

    pub fn check_call(&self, digest: &[u8; 32], approvals: &[Approval]) -> Vec<u8> {
        let mut request = call::start(call::CHECK, 0);
        request.u8(self.index()).raw(digest);
        with_approvals(request, approvals)
    }

    /// The body that the first member's enclave releases for `input`, if any.
    pub fn released(&self, input: &[Item]) -> Option<Vec<u8>> {
        let reply = self.members[0].call(&self.share_call(&encode(self.batch, input))).unwrap();
        let mut reader = call::payload(&reply).unwrap();
        if self.is_shared() {
            let _flaws_and_bases = [reader.bytes(usize::MAX).unwrap(), reader.bytes(usize::MAX).unwrap()];
        }
        let body = reader.flag().unwrap().then(|| reader.bytes(usize::MAX).unwrap().into());
        reader.finish().unwrap();
        body
    }

    /// Asks the first member's enclave to use its common key, and reads every byte of the reply.
    pub fn act(&self, input: &[Item], approvals: &[Approval]) -> Acted {
        let reply = self.members[0].call(&self.act_call(input, approvals)).unwrap();
        let mut reader = call::payload(&reply).unwrap();
        let verdicts = approvals.iter().map(|_| reader.flag().unwrap()).collect();
        let results = reader
            .flag()
            .unwrap()
            .then(|| reader.list(usize::MAX, |r| Ok((r.u8()? == 0, r.bytes(usize::MAX)?.to_vec()))).unwrap());
        reader.finish().unwrap();
        Acted { verdicts, results }
    }
}
