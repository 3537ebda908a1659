//! Committees with chosen shares, in enclaves whose randomness and process a test sets.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use quorate::{Committee, EnclaveKind, Key, Refusal, Result};
use quorate_common::internal::client::{EnclaveHandle, Memory};
use quorate_common::internal::committee::{Body, KeyRecord};
use quorate_common::internal::math::ed25519::SigningKey;
use quorate_trusted::Platform;
use quorate_trusted::testing::Secrets;
use zeroize::Zeroizing;

use super::*;

#[derive(Clone, Default)]
pub struct Machine {
    /// Its next random bytes. After them come the system's.
    pub random: Arc<Mutex<VecDeque<u8>>>,
    pub process: Arc<AtomicU32>,
}

/// It cannot seal, so no test that uses it can have an enclave store anything.
impl Platform for Machine {
    fn kind(&self) -> EnclaveKind {
        EnclaveKind::Software
    }

    fn random(&self, out: &mut [u8]) -> Result<(), Refusal> {
        getrandom::fill(out).unwrap();
        let mut chosen = self.random.lock().unwrap();
        out.iter_mut().for_each(|byte| *byte = chosen.pop_front().unwrap_or(*byte));
        Ok(())
    }

    fn process(&self) -> u32 {
        self.process.load(Ordering::Relaxed)
    }

    fn seal(&self, _: &[u8]) -> Result<Vec<u8>, Refusal> {
        panic!("signing seals nothing")
    }

    fn unseal(&self, _: &[u8]) -> Result<Zeroizing<Vec<u8>>, Refusal> {
        panic!("signing unseals nothing")
    }

    fn attest(&self, _: &[u8], _: &[u8; 64]) -> Result<Vec<u8>, Refusal> {
        panic!("signing attests nothing")
    }
}

#[derive(Clone)]
pub struct Planted {
    pub machine: Machine,
    committee: Committee,
    member: MemberId,
    enclave: Arc<quorate_trusted::Enclave<Machine>>,
}

impl Planted {
    pub fn new(committee: &Committee, secrets: Secrets) -> Self {
        let (machine, member) = (Machine::default(), secrets.member);
        let secrets = Secrets { fingerprint: committee.fingerprint(), ..secrets };
        let enclave =
            quorate_trusted::Enclave::dealt(machine.clone(), committee.signed().clone(), secrets).unwrap();
        Self { machine, committee: committee.clone(), member, enclave: enclave.into() }
    }

    pub fn key(&self) -> Key<Sign> {
        let name = &self.committee.body().keys[0].spec.name;
        self.committee.linked_key(name, Some(Arc::new(self.clone())), Memory::default()).unwrap()
    }
}

impl EnclaveHandle for Planted {
    fn member(&self) -> MemberId {
        self.member
    }

    fn call(&self, request: &[u8]) -> Result<Vec<u8>> {
        Ok(self.enclave.call(request))
    }
}

impl host::Enclave for Planted {
    fn id(&self) -> MemberId {
        self.member
    }

    fn send(&self, call: &[u8]) -> Vec<u8> {
        self.enclave.call(call)
    }
}

/// `dealer`'s committee with its one key changed, signed by other operators.
pub fn with_key(dealer: &Dealer, change: impl FnOnce(&mut KeyRecord)) -> Result<Committee> {
    let mut body = dealer.committee().body().clone();
    change(&mut body.keys[0]);
    let operator = |member: MemberId| SigningKey::from_seed(&[member.get() as u8; 32]);
    body.members.iter_mut().for_each(|seat| seat.operator = operator(seat.id).public());
    let statement = Body::endorsement(&body.fingerprint());
    Committee::new(body, dealer.committee().members().map(|id| (id, operator(id).sign(&statement))).collect())
}
