//! Times a round of each signature suite against one plain signature by the same crates.
//!
//! Prints a table in microseconds. An argument keeps only the schemes whose names contain it.

use std::hint::black_box;
use std::time::Duration;

use fn_dsa::{DOMAIN_NONE, FN_DSA_LOGN_1024, HASH_ID_RAW, KeyPairGenerator, SigningKey as _};
use k256::ecdsa::signature::Signer;
use quorate::{Approvals, Scheme};
use quorate_benches::{Mode, SIZES, Side, compare, side, spec, timed};

/// Times `sign` on fresh 32-byte messages, as the rounds have.
fn signing<T>(mut sign: impl FnMut(&[u8]) -> T + 'static) -> Side {
    Box::new(move || {
        let message: [u8; 32] = rand::random();
        timed(|| sign(black_box(&message))).1
    })
}

fn secp256k1() -> impl Fn(&[u8]) -> k256::ecdsa::Signature {
    let key = k256::ecdsa::SigningKey::from_slice(&rand::random::<[u8; 32]>()).unwrap();
    move |message| key.sign(message)
}

/// A plain hybrid signature is one of each half.
fn hybrid<T>(mut post_quantum: impl FnMut(&[u8]) -> T + 'static) -> Side {
    let classical = secp256k1();
    signing(move |message| (post_quantum(message), classical(message)))
}

/// One signer who holds the whole key, already expanded.
fn plain(scheme: Scheme) -> Side {
    let seed: [u8; 32] = rand::random();
    match scheme {
        Scheme::CommonSignatureP256 => {
            let key = p256::ecdsa::SigningKey::from_slice(&seed).unwrap();
            signing(move |message| -> p256::ecdsa::Signature { key.sign(message) })
        }
        Scheme::CommonSignatureSecp256k1 => signing(secp256k1()),
        Scheme::CommonSignatureBls => {
            let key = blst::min_sig::SecretKey::key_gen(&seed, &[]).unwrap();
            signing(move |message| {
                key.sign(message, b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_", &[]).compress()
            })
        }
        Scheme::CommonSignatureMlDsa44Secp256k1 => {
            let key = ml_dsa::SigningKey::<ml_dsa::MlDsa44>::from_seed(&seed.into());
            hybrid(move |message| key.sign(message).encode())
        }
        Scheme::CommonSignatureSlhDsa128fSecp256k1 => {
            let key = slh_dsa::SigningKey::<slh_dsa::Sha2_128f>::new(&mut rand::rng());
            hybrid(move |message| key.sign(message).to_bytes())
        }
        Scheme::CommonSignatureFnDsa1024Secp256k1 => {
            let mut secret = [0; fn_dsa::sign_key_size(FN_DSA_LOGN_1024)];
            let mut public = [0; fn_dsa::vrfy_key_size(FN_DSA_LOGN_1024)];
            fn_dsa::KeyPairGenerator1024::default().keygen(
                FN_DSA_LOGN_1024,
                &mut Random,
                &mut secret,
                &mut public,
            );
            let mut key = fn_dsa::SigningKey1024::decode(&secret).unwrap();
            hybrid(move |message| {
                let mut signature = [0; fn_dsa::signature_size(FN_DSA_LOGN_1024)];
                key.sign(&mut Random, &DOMAIN_NONE, &HASH_ID_RAW, message, &mut signature).unwrap();
                signature
            })
        }
        _ => panic!("{scheme} has no plain signer here"),
    }
}

/// The thread's generator, under the older `rand_core` that `fn-dsa` takes.
struct Random;

impl fn_dsa::RngCore for Random {
    fn next_u32(&mut self) -> u32 {
        rand::random()
    }

    fn next_u64(&mut self) -> u64 {
        rand::random()
    }

    fn fill_bytes(&mut self, out: &mut [u8]) {
        rand::fill(out);
    }

    fn try_fill_bytes(&mut self, out: &mut [u8]) -> Result<(), fn_dsa::RngError> {
        rand::fill(out);
        Ok(())
    }
}

impl fn_dsa::CryptoRng for Random {}

fn round(scheme: Scheme, t: u16, approvals: Approvals) -> Side {
    let mut spec = spec(scheme, t);
    spec.approvals = approvals;
    side(&spec, Mode::Tuned)
}

fn main() {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let suites = Scheme::ALL.iter().copied().filter(|scheme| scheme.name().starts_with("common-signature-"));
    println!("{:<40}{:>4}{:>10}{:>10}{:>10}{:>12}", "scheme", "t", "plain", "mac", "signed", "mac/plain");
    for scheme in suites.filter(|scheme| scheme.name().contains(&filter)) {
        // ML-DSA retries a random number of times, so its median takes many rounds to settle.
        let rounds = if scheme == Scheme::CommonSignatureMlDsa44Secp256k1 { 1001 } else { 31 };
        for t in SIZES {
            let sides =
                [plain(scheme), round(scheme, t, Approvals::Mac), round(scheme, t, Approvals::Signed)];
            let [plain, mac, signed] = compare(sides, rounds, Duration::from_secs(2));
            let ratio = mac / plain;
            println!("{:<40}{t:>4}{plain:>10.1}{mac:>10.1}{signed:>10.1}{ratio:>12.2}", scheme.name());
        }
    }
}
