//! Work of every kind for a member's enclave.

mod heap;

use quorate_common::internal::calls::signing::{MakeOffer, SigningCall, Step, TakeStep};
use quorate_common::internal::calls::{self, Codec};
use quorate_common::internal::ticket::{Task, Ticket};

use crate::signing::{KeyPath, Outcome};
use crate::testing::run_job;
use crate::{
    Ciphertext, Coin, Decrypt, KeySpec, Member, MemberId, Progress, Protocol, Purpose, Quorum, Request,
    Result, Scheme, Sign, Toss, Variant, Work,
};

pub fn specs(schemes: &[Scheme], quorum: u16) -> Vec<KeySpec> {
    let spec = |&scheme: &Scheme| {
        let mut spec = KeySpec::new(scheme.name(), scheme, Quorum::new(quorum).unwrap());
        let is_shared_ecdsa = scheme.is_interactive() && scheme.variant() == Variant::Standard;
        spec.protocol = is_shared_ecdsa.then_some(Protocol::Djnpo);
        spec
    };
    schemes.iter().map(spec).collect()
}

pub fn one_round_schemes() -> Vec<Scheme> {
    Scheme::ALL.iter().copied().filter(|scheme| !scheme.is_interactive()).collect()
}

pub fn interactive_schemes() -> Vec<Scheme> {
    Scheme::ALL.iter().copied().filter(|scheme| scheme.is_interactive()).collect()
}

fn finish<W: Work>(request: Result<Request<W>>) -> W::Output {
    let request = request.unwrap();
    match request.collector().add(request.share().unwrap()).unwrap() {
        Progress::Done(done) => done.output,
        _ => panic!("one share is a quorum"),
    }
}

/// Takes a job with a message of this many `bytes` to its checked signature.
pub fn sign_together(members: &[Member], scheme: Scheme, bytes: usize) {
    let message = vec![7; bytes];
    let job = |member: &Member| member.key::<Sign>(scheme.name()).unwrap().job(&message).unwrap();
    let jobs: Vec<_> = members.iter().map(job).collect();
    match run_job(&jobs).unwrap() {
        (Outcome::Signed(signature), _) => jobs[0].public().verify(&message, signature.as_bytes()).unwrap(),
        other => panic!("{scheme} ends in {other:?}"),
    }
}

/// Takes a batch of `items` inputs, of about `bytes` in all, from share to checked result.
pub fn exercise(member: &Member, scheme: Scheme, items: usize, bytes: usize) {
    let data = vec![7; bytes / items];
    match scheme.purpose() {
        Purpose::Sign => {
            let key = member.key::<Sign>(scheme.name()).unwrap();
            let signatures = finish(key.batch((0..items).map(|_| &data[..])));
            assert_eq!(signatures.len(), items);
            key.public().verify(&data, signatures[items - 1].as_bytes()).unwrap();
        }
        Purpose::Decrypt => {
            let key = member.key::<Decrypt>(scheme.name()).unwrap();
            let overhead = key.public().encrypt(b"", b"").unwrap().len();
            let plaintext = data.get(overhead..).unwrap_or_default();
            let ciphertext = key.public().encrypt(b"", plaintext).unwrap();
            let opened = finish(key.batch((0..items).map(|_| Ciphertext::new(b"", &ciphertext))));
            assert!(opened.len() == items && opened.iter().all(|one| one.plaintext() == Ok(plaintext)));
        }
        _ => {
            let key = member.key::<Coin>(scheme.name()).unwrap();
            let label = &data[..data.len().saturating_sub(8).min(crate::limits::LABEL)];
            let coins = finish(key.batch((0..items as u64).map(|number| Toss::new(label, number))));
            assert_eq!(coins.len(), items);
            assert_eq!(coins[0].as_bytes(), finish(key.request(Toss::new(label, 0))).as_bytes());
        }
    }
}

fn ask(member: &Member, call: &SigningCall<'_>) -> Result<Vec<u8>> {
    calls::payload(&member.call(&call.to_bytes())?).map(|mut reply| reply.rest().into())
}

/// A fresh offer under the key at this position.
pub fn offer(member: &Member, coordinator: MemberId, key: u8) -> Vec<u8> {
    ask(member, &SigningCall::Offer(MakeOffer { coordinator, key })).unwrap()
}

/// The first step of signing with the key at the end of `path`.
pub fn start(
    member: &Member,
    coordinator: MemberId,
    key: u8,
    path: &KeyPath,
    ticket: &Ticket<'_>,
) -> Result<Vec<u8>> {
    let task = Task { key, path: path.clone(), input: Some(b"block".as_slice().into()) };
    ask(member, &SigningCall::Step(TakeStep { coordinator, step: Step::Start((task, ticket.clone())) }))
}
