//! What only a real image can show. `make test-sgx` builds one and names it in the environment.

mod handover;
mod heap;
mod image;
mod running;
mod signing;

use std::env;
use std::path::PathBuf;

use crate::signing::Outcome;
use crate::testing::run_job;
use crate::{
    Backend, Ciphertext, Coin, Decrypt, KeySpec, Member, Progress, Protocol, Purpose, Quorum, Request,
    Scheme, Sign, Toss, Variant, Work, setup,
};

fn variable(name: &str) -> PathBuf {
    env::var_os(name).unwrap_or_else(|| panic!("{name} is not set; run `make test-sgx`")).into()
}

fn backend() -> Backend {
    Backend::sgx(variable("QUORATE_ENCLAVE")).unwrap()
}

/// The same code, signed in another way.
fn variant(name: &str) -> PathBuf {
    variable("QUORATE_ENCLAVE_VARIANTS").join(name)
}

fn specs(schemes: &[Scheme], quorum: u16) -> Vec<KeySpec> {
    let spec = |&scheme: &Scheme| {
        let mut spec = KeySpec::new(scheme.name(), scheme, Quorum::new(quorum).unwrap());
        let is_shared_ecdsa = scheme.is_interactive() && scheme.variant() == Variant::Standard;
        spec.protocol = is_shared_ecdsa.then_some(Protocol::Djnpo);
        spec
    };
    schemes.iter().map(spec).collect()
}

fn one_round_schemes() -> Vec<Scheme> {
    Scheme::ALL.iter().copied().filter(|scheme| !scheme.is_interactive()).collect()
}

fn interactive_schemes() -> Vec<Scheme> {
    Scheme::ALL.iter().copied().filter(|scheme| scheme.is_interactive()).collect()
}

/// A committee of one, so that one enclave goes from share to result.
fn lone_member(schemes: &[Scheme]) -> (crate::Committee, crate::Sealed) {
    let mut local = setup::local(1, 0, &specs(schemes, 1), &backend()).unwrap();
    (local.committee, local.members.remove(0).sealed)
}

fn finish<W: Work>(request: crate::Result<Request<W>>) -> W::Output {
    let request = request.unwrap();
    match request.collector().add(request.share().unwrap()).unwrap() {
        Progress::Done(done) => done.output,
        _ => panic!("one share is a quorum"),
    }
}

/// Takes a job with a message of this many `bytes` to its checked signature.
fn sign_together(members: &[Member], scheme: Scheme, bytes: usize) {
    let message = vec![7; bytes];
    let job = |member: &Member| member.key::<Sign>(scheme.name()).unwrap().job(&message).unwrap();
    let jobs: Vec<_> = members.iter().map(job).collect();
    match run_job(&jobs).unwrap() {
        (Outcome::Signed(signature), _) => jobs[0].public().verify(&message, signature.as_bytes()).unwrap(),
        other => panic!("{scheme} ends in {other:?}"),
    }
}

/// Takes a batch of `items` inputs, of about `bytes` in all, from share to checked result.
fn exercise(member: &Member, scheme: Scheme, items: usize, bytes: usize) {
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
