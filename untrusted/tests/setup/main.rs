//! Set-up and handover through the public API. With `QUORATE_ENCLAVE` set, members run in that SGX image.
#![allow(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod consent;
mod epochs;
mod handover;
mod local;
mod roster;
mod start;
mod weights;

use std::time::{Duration, SystemTime};

use quorate::setup::{Draft, Identity, Local, RosterMember};
use quorate::{
    Backend, Ciphertext, Coin, Committee, Decrypt, KeySpec, Member, MemberId, Operation, Progress, Purpose,
    Quorum, Scheme, Share, Sign, Toss,
};

fn backend() -> Backend {
    std::env::var_os("QUORATE_ENCLAVE").map_or_else(Backend::software, |image| Backend::sgx(image).unwrap())
}

fn id(id: u16) -> MemberId {
    MemberId::new(id).unwrap()
}

fn seed(member: u16) -> [u8; 32] {
    let mut seed = [1; 32];
    seed[..2].copy_from_slice(&member.to_be_bytes());
    seed
}

fn identity(member: u16) -> Identity {
    Identity::from_seed(&seed(member))
}

fn key(name: &str, scheme: Scheme, quorum: u16) -> KeySpec {
    KeySpec::new(name, scheme, Quorum::new(quorum).unwrap())
}

/// A key of each scheme that is not interactive.
fn every_scheme(quorum: u16) -> Vec<KeySpec> {
    Scheme::ALL
        .iter()
        .filter(|scheme| !scheme.is_interactive())
        .map(|&scheme| key(scheme.name(), scheme, quorum))
        .collect()
}

fn draft(members: &[u16], faults: u16, keys: &[KeySpec]) -> Draft {
    let now = SystemTime::now().try_into().unwrap();
    let mut draft = Draft::new("test", faults, now, Duration::from_secs(1), backend().policy().unwrap());
    draft.members =
        members.iter().map(|&member| RosterMember::new(id(member), identity(member).public_key())).collect();
    draft.keys = keys.into();
    draft
}

fn open(made: &Local) -> Vec<Member> {
    made.open(&backend()).unwrap()
}

/// A ciphertext for the key, if it is an encryption key.
fn ciphertext(committee: &Committee, name: &str) -> Vec<u8> {
    committee
        .key::<Decrypt>(name)
        .map(|key| key.public().encrypt(b"label", b"plaintext").unwrap())
        .unwrap_or_default()
}

/// What the first of `members` makes of all their shares.
fn collect<O: Operation>(members: &[Member], name: &str, input: O::Input<'_>) -> Option<O::Output> {
    let request = |member: &Member| member.key::<O>(name).unwrap().request(input).unwrap();
    let mut collector = request(&members[0]).collector();
    members.iter().find_map(|member| match collector.add(request(member).share().unwrap()).unwrap() {
        Progress::Done(done) => Some(done.output),
        _ => None,
    })
}

/// The key's result for a fixed input, if these members are a quorum.
fn result(members: &[Member], spec: &KeySpec, ciphertext: &[u8]) -> Option<Vec<u8>> {
    let name = &spec.name;
    Some(match spec.scheme.purpose() {
        Purpose::Coin => collect::<Coin>(members, name, Toss::new(b"label", 7))?.as_bytes().into(),
        Purpose::Decrypt => {
            let decryption = collect::<Decrypt>(members, name, Ciphertext::new(b"label", ciphertext))?;
            assert_eq!(decryption.plaintext(), Ok(&b"plaintext"[..]), "{name}");
            decryption.plaintext().unwrap().into()
        }
        _ => {
            let signature = collect::<Sign>(members, name, b"message")?;
            members[0].key::<Sign>(name).unwrap().public().verify(b"message", signature.as_bytes()).unwrap();
            signature.as_bytes().into()
        }
    })
}

/// `from`'s share for that input, offered to `to`'s collector.
fn offer(from: &Member, to: &Member, spec: &KeySpec, ciphertext: &[u8]) -> quorate::Result<()> {
    fn offer<O: Operation>(
        from: &Member,
        to: &Member,
        name: &str,
        input: O::Input<'_>,
    ) -> quorate::Result<()> {
        let share: Share = from.key::<O>(name)?.request(input)?.share()?;
        to.key::<O>(name)?.request(input)?.collector().insert(share)
    }
    match spec.scheme.purpose() {
        Purpose::Coin => offer::<Coin>(from, to, &spec.name, Toss::new(b"label", 7)),
        Purpose::Decrypt => offer::<Decrypt>(from, to, &spec.name, Ciphertext::new(b"label", ciphertext)),
        _ => offer::<Sign>(from, to, &spec.name, b"message"),
    }
}
