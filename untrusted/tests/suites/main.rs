//! What is particular to the signature schemes of common keys. `tests/schemes` covers what they
//! share with all others, and `make outside` has other software check their results.
#![allow(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod digests;
mod ecdsa;
mod every;
mod hybrid;

use quorate::testing::Dealer;
use quorate::{Error, Key, KeySpec, Progress, Quorum, Scheme, Sign, Signature};

const ECDSA: [Scheme; 2] = [Scheme::CommonSignatureP256, Scheme::CommonSignatureSecp256k1];
const HYBRID: [Scheme; 3] = [
    Scheme::CommonSignatureMlDsa44Secp256k1,
    Scheme::CommonSignatureSlhDsa128fSecp256k1,
    Scheme::CommonSignatureFnDsa1024Secp256k1,
];

/// A key for three members, of whom any two sign.
fn spec(scheme: Scheme) -> KeySpec {
    KeySpec::new(scheme.name(), scheme, Quorum::new(2).unwrap())
}

fn digest_spec(scheme: Scheme) -> KeySpec {
    let mut spec = spec(scheme);
    spec.name += ".digests";
    spec.digests = true;
    spec
}

/// The key, as each of three members holds it. All keys dealt here have the same seed.
fn deal(spec: &KeySpec) -> Vec<Key<Sign>> {
    let dealer = Dealer::new(1, 1..=3, 1, std::slice::from_ref(spec)).unwrap();
    dealer.committee().members().map(|id| dealer.member(id).unwrap().key(&spec.name).unwrap()).collect()
}

/// What the first of `keys` gets from the approvals of the last two.
fn sign(keys: &[Key<Sign>], message: &[u8]) -> Signature {
    let mut collector = keys[0].request(message).unwrap().collector();
    for key in &keys[keys.len() - 2..] {
        collector.insert(key.request(message).unwrap().share().unwrap()).unwrap();
    }
    match collector.poll().unwrap() {
        Progress::Done(done) => done.output,
        other => panic!("a quorum gave {other:?}"),
    }
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(verdict: Result<T, Error>) {
    assert!(matches!(verdict, Err(Error::VerificationFailed { .. })), "{verdict:?}");
}

/// `n - s`, for the order `n` of the scheme's curve (SEC 2, sections 2.4.1 and 2.4.2).
fn negate(scheme: Scheme, s: &[u8]) -> Vec<u8> {
    let (high, low): (u128, u128) = match scheme {
        Scheme::CommonSignatureP256 => {
            (0xffffffff_00000000_ffffffff_ffffffff, 0xbce6faad_a7179e84_f3b9cac2_fc632551)
        }
        _ => (0xffffffff_ffffffff_ffffffff_fffffffe, 0xbaaedce6_af48a03b_bfd25e8c_d0364141),
    };
    let half = |bytes: &[u8]| u128::from_be_bytes(bytes.try_into().unwrap());
    let (low, borrow) = low.overflowing_sub(half(&s[16..]));
    [(high - half(&s[..16]) - u128::from(borrow)).to_be_bytes(), low.to_be_bytes()].concat()
}
