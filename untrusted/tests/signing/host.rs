//! A host that speaks to enclaves in bytes, and keeps to no protocol.

use std::collections::BTreeMap;

use quorate::{Error, RefusalKind, Result};
use quorate_common::internal::calls::signing::{
    Forget, Letters, MakeOffer, SigningCall, Step, StepReply, TakeStep,
};
use quorate_common::internal::calls::{self, Codec};
use quorate_common::internal::ticket::{Name, Task, Ticket};

use super::*;

pub trait Enclave: Sync {
    fn id(&self) -> MemberId;
    fn send(&self, call: &[u8]) -> Vec<u8>;

    fn call(&self, call: &SigningCall<'_>) -> Result<Vec<u8>> {
        calls::payload(&self.send(&call.to_bytes())).map(|mut reply| reply.rest().into())
    }

    fn offer_to(&self, coordinator: u16, key: u8) -> Result<Vec<u8>> {
        self.call(&SigningCall::Offer(MakeOffer { coordinator: id(coordinator), key }))
    }

    fn step_for(&self, coordinator: u16, step: Step<'_>) -> Result<Vec<u8>> {
        self.call(&SigningCall::Step(TakeStep { coordinator: id(coordinator), step }))
    }

    fn start(&self, task: &Task<'_>, ticket: &Ticket<'_>) -> Result<Vec<u8>> {
        self.step_for(1, Step::Start((task.clone(), ticket.clone())))
    }

    fn go_on(&self, run: Name, letters: Letters<'_>) -> Result<Vec<u8>> {
        self.step_for(1, Step::Continue((run, letters)))
    }

    fn spend(&self, run: Name, task: &Task<'_>) -> Result<Vec<u8>> {
        self.step_for(1, Step::Spend((run, task.clone())))
    }

    fn forget(&self, name: Name) {
        self.call(&SigningCall::Forget(Forget { coordinator: id(1), name })).unwrap();
    }
}

impl Enclave for Member {
    fn id(&self) -> MemberId {
        Member::id(self)
    }

    fn send(&self, call: &[u8]) -> Vec<u8> {
        Member::call(self, call).unwrap()
    }
}

/// The task of signing `input` with the first key.
pub fn task(input: Option<&[u8]>) -> Task<'_> {
    Task { key: 0, path: KeyPath::default(), input: input.map(Into::into) }
}

/// A ticket of fresh offers to coordinator 1, under the first key.
pub fn ticket(signers: &[impl Enclave]) -> Ticket<'static> {
    Ticket {
        offers: signers.iter().map(|signer| (signer.id(), signer.offer_to(1, 0).unwrap().into())).collect(),
    }
}

/// An ECDSA run.
pub struct Run<'a> {
    signers: &'a [Member],
    pub name: Name,
    /// Each signer's last reply.
    pub replies: BTreeMap<MemberId, Vec<u8>>,
}

impl<'a> Run<'a> {
    pub fn start(signers: &'a [Member], task: &Task<'_>) -> Self {
        let ticket = ticket(signers);
        let replies =
            signers.iter().map(|signer| (signer.id(), signer.start(task, &ticket).unwrap())).collect();
        Self { signers, name: ticket.name(&task.name(signers[0].committee().signed())), replies }
    }

    /// The letters of the last round that are for `to`.
    pub fn letters(&self, to: u16) -> Letters<'static> {
        let letter = |(&from, reply): (_, &Vec<u8>)| match StepReply::from_bytes("reply", reply).unwrap() {
            StepReply::Letters(letters) => Some((from, letters.get(&id(to))?.to_vec().into())),
            _ => panic!("the run has ended"),
        };
        self.replies.iter().filter_map(letter).collect()
    }

    pub fn after(mut self, rounds: usize) -> Self {
        for _ in 0..rounds {
            let step = |signer: &Member| {
                (signer.id(), signer.go_on(self.name, self.letters(signer.id().get())).unwrap())
            };
            self.replies = self.signers.iter().map(step).collect();
        }
        self
    }
}

/// Asserts that the enclave does not hold what the call would use up.
#[track_caller]
pub fn assert_gone(result: Result<Vec<u8>>) {
    assert!(
        matches!(&result, Err(Error::Enclave(refusal)) if refusal.kind == RefusalKind::State),
        "{result:?}"
    );
}
