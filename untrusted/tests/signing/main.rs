//! Interactive keys. With `QUORATE_ENCLAVE` set, the members that set-up makes run in that SGX image.
#![allow(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod answers;
mod cggmp;
mod dkls;
mod evidence;
mod faults;
mod host;
mod invariants;
mod keys;
mod letters;
mod loose;
mod network;
mod planted;
mod primes;
mod results;
mod vectors;

use quorate::signing::{Job, KeyPath};
use quorate::testing::Dealer;
use quorate::{Backend, KeySpec, Member, MemberId, Protocol, Quorum, Scheme, Sign};

const ED25519: Scheme = Scheme::SplitSignatureEd25519;
const BIP340: Scheme = Scheme::SplitSignatureBip340;
const SECP256K1: Scheme = Scheme::StandardSignatureSecp256k1;
const P256: Scheme = Scheme::StandardSignatureP256;
const FROST: [Scheme; 2] = [ED25519, BIP340];
const ALL: [Scheme; 4] = [ED25519, BIP340, SECP256K1, P256];

const MESSAGE: &[u8] = b"pay 10 to account 4";

fn backend() -> Backend {
    std::env::var_os("QUORATE_ENCLAVE").map_or_else(Backend::software, |image| Backend::sgx(image).unwrap())
}

fn id(id: u16) -> MemberId {
    MemberId::new(id).unwrap()
}

fn path(text: &str) -> KeyPath {
    text.parse().unwrap()
}

/// A key that is named after its scheme.
fn spec(scheme: Scheme, quorum: u16) -> KeySpec {
    let mut spec = KeySpec::new(scheme.name(), scheme, Quorum::new(quorum).unwrap());
    spec.protocol = (!FROST.contains(&scheme)).then_some(Protocol::Djnpo);
    spec
}

/// The quorum at which a signature takes exactly three signers.
fn quorum_for_three(scheme: Scheme) -> u16 {
    if FROST.contains(&scheme) { 3 } else { 2 }
}

fn dealer(scheme: Scheme, members: u16, faults: u16, quorum: u16) -> Dealer {
    Dealer::new(22, 1..=members, faults, &[spec(scheme, quorum)]).unwrap()
}

/// All of `dealer`'s members, of whom these have broken enclaves.
fn members(dealer: &Dealer, broken: &[u16]) -> Vec<Member> {
    let member =
        |id: MemberId| if broken.contains(&id.get()) { dealer.broken_member(id) } else { dealer.member(id) };
    dealer.committee().members().map(|id| member(id).unwrap()).collect()
}

fn job(member: &Member, scheme: Scheme) -> Job {
    member.key::<Sign>(scheme.name()).unwrap().job(MESSAGE).unwrap()
}

fn jobs(members: &[Member], scheme: Scheme) -> Vec<Job> {
    members.iter().map(|member| job(member, scheme)).collect()
}

#[track_caller]
fn assert_says<T>(result: Result<T, impl std::fmt::Display>, cause: &str) {
    let Err(error) = result else { panic!("it was accepted, though {cause}") };
    assert!(error.to_string().contains(cause), "{error}");
}
