//! FN-DSA-1024, made deterministic and shareable between threads.
//!
//! Two signatures with one salt, whose floating-point arithmetic differed even slightly, can reveal
//! the key (Lin, Tibouchi, Yu and Zhang, ePrint 2024/1709). Here a message always gets the same salt,
//! so the arithmetic must never differ.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;
use core::hint::black_box;

use fn_dsa_kgen::{KeyPairGenerator, KeyPairGenerator1024};
use fn_dsa_sign::{
    DOMAIN_NONE, FN_DSA_LOGN_1024 as DEGREE, HASH_ID_RAW, SigningKey, SigningKey1024, sign_key_size,
    signature_size, vrfy_key_size,
};
use quorate_common::internal::math::transcript::{Stream, Transcript};
use spin::Mutex;
use zeroize::Zeroizing;

use crate::keys::random::Random;

/// Names the release of `fn-dsa-sign`. Change it with that, so that other arithmetic gets other salts.
const NONCE_DOMAIN: &str = "fn-dsa 0.4.0 nonce";

/// Whether this thread has IEEE 754's default rounding, which C code in the same process can change.
fn rounds_to_nearest() -> bool {
    let above_one = |ulps: f64| (black_box(1.0) + black_box(ulps * f64::EPSILON)).to_bits() - 1f64.to_bits();
    above_one(0.25) == 0 && above_one(0.75) == 1
}

/// A signing key. It is wiped when dropped.
pub struct Key {
    encoded: Zeroizing<Vec<u8>>,
    public: Vec<u8>,
    /// With the message, this seeds the salt and the sampler.
    nonces: Zeroizing<[u8; 32]>,
    /// An expanded key holds its own scratch space, so it serves one thread at a time. A thread
    /// that finds none here expands another instead of waiting.
    idle: Mutex<Option<Box<SigningKey1024>>>,
}

impl Key {
    /// Generates the key that `stream` determines.
    pub fn new(mut stream: Stream) -> Self {
        let nonces = stream.array();
        let mut encoded = Zeroizing::new(vec![0; sign_key_size(DEGREE)]);
        let mut public = vec![0; vrfy_key_size(DEGREE)];
        KeyPairGenerator1024::default().keygen(DEGREE, &mut Random(stream), &mut encoded, &mut public);
        Self { encoded, public, nonces, idle: Mutex::new(None) }
    }

    /// The public key's encoding.
    pub fn public(&self) -> &[u8] {
        &self.public
    }

    /// Not inlined, because its frame holds copies of a 120 KiB value.
    #[inline(never)]
    fn expand(&self) -> Option<Box<SigningKey1024>> {
        SigningKey1024::decode(&self.encoded).map(Box::new)
    }

    /// Signs, with an empty context.
    pub fn sign(&self, message: &[u8]) -> Result<Vec<u8>, &'static str> {
        const BAD_KEY: &str = "FN-DSA cannot sign with its own key; rotate it";
        if !rounds_to_nearest() {
            return Err("FN-DSA needs this thread's floating-point rounding set to nearest");
        }
        let idle = self.idle.lock().take();
        let mut key = idle.or_else(|| self.expand()).ok_or(BAD_KEY)?;
        let mut random = Random(Transcript::new(NONCE_DOMAIN).bytes(&*self.nonces).bytes(message).stream());
        let mut signature = vec![0; signature_size(DEGREE)];
        key.sign(&mut random, &DOMAIN_NONE, &HASH_ID_RAW, message, &mut signature).ok_or(BAD_KEY)?;
        // The one displaced is wiped after the lock is released.
        let _displaced = self.idle.lock().replace(key);
        Ok(signature)
    }
}
