//! What a broken enclave can put into its encrypted letters in each ECDSA protocol, and CGGMP's file of primes.
//!
//! A run of CGGMP takes too long, so its letters go to the parser alone.
#![no_main]

#[path = "../../../untrusted/tests/signing/primes.rs"]
mod primes;

use std::sync::LazyLock;

use cggmp_sha2::Sha256;
use cggmp24::security_level::SecurityLevel128;
use cggmp24::supported_curves::Secp256k1;
use cggmp24::{key_refresh, keygen, signing};
use libfuzzer_sys::fuzz_target;
use quorate::testing::Dealer;
use quorate::{EnclaveKind, KeySpec, MemberId, Protocol, Quorum, Scheme};
use quorate_edl::envelope;
use quorate_fuzz::{Tape, sow};
use quorate_trusted::testing::trial::{Trial, read_cggmp_letter};

/// An input's first byte says what it is for.
const DKLS: u8 = 0;
const DJNPO: u8 = 1;
const PRIMES: u8 = 2;
const CGGMP: u8 = 3;

static DEALER: LazyLock<Dealer> =
    LazyLock::new(|| Dealer::new(24, 1..=3, 1, &[key(Protocol::Cggmp)]).unwrap());

fn key(protocol: Protocol) -> KeySpec {
    let mut key = KeySpec::new("key", Scheme::StandardSignatureSecp256k1, Quorum::new(2).unwrap());
    key.protocol = Some(protocol);
    key
}

/// A run may fail only if a letter was changed.
fn run(protocol: Protocol, mut tape: Tape<'_>) {
    let mut is_changed = false;
    let ended = Trial { spec: &key(protocol), primes: &[] }.run(|_, _, letter| {
        let edited = tape.edit(letter);
        is_changed |= edited != *letter;
        *letter = edited;
    });
    assert!(ended.is_ok() || is_changed);
}

fn prepare(mut tape: Tape<'_>) {
    let member = DEALER.member(MemberId::new(1).unwrap()).unwrap();
    let valid = primes::sealed(&member);
    let plain = tape.edit(envelope::open(EnclaveKind::Software, &valid).unwrap());
    let sealed = envelope::wrap(EnclaveKind::Software, &plain);
    assert!(member.prepare(Some(&sealed)).is_err() || sealed.len() == valid.len());
}

fn read(letter: &[u8]) {
    read_cggmp_letter::<key_refresh::Msg<Sha256, SecurityLevel128>>(letter);
    read_cggmp_letter::<signing::msg::Msg<Secp256k1, Sha256>>(letter);
    read_cggmp_letter::<keygen::ThresholdMsg<Secp256k1, SecurityLevel128, Sha256>>(letter);
}

/// The letters of an honest run, which takes about a minute.
fn cggmp_seeds() -> Vec<Vec<u8>> {
    let (primes, mut seeds) = ([1, 2].map(primes::of), Vec::new());
    let trial = Trial { spec: &key(Protocol::Cggmp), primes: &[&primes[0], &primes[1]] };
    trial.run(|_, _, letter| seeds.push([&[CGGMP], &letter[..]].concat())).unwrap();
    seeds
}

fn seeds() -> impl Iterator<Item = Vec<u8>> {
    let each_round =
        |part| (0..5).map(move |round| [vec![part], vec![0; round], vec![1, 1, 9, 0, 1, 1]].concat());
    [DKLS, DJNPO, PRIMES].into_iter().flat_map(each_round).chain(std::iter::once_with(cggmp_seeds).flatten())
}

fuzz_target!(init: sow(seeds()), |data: &[u8]| {
    match data.split_first() {
        Some((&DKLS, rest)) => run(Protocol::Dkls, Tape(rest)),
        Some((&DJNPO, rest)) => run(Protocol::Djnpo, Tape(rest)),
        Some((&PRIMES, rest)) => prepare(Tape(rest)),
        Some((_, letter)) => read(letter),
        None => {}
    }
});
