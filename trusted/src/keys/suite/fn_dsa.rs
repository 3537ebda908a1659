//! FN-DSA-1024, made deterministic and shareable between threads.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

use fn_dsa_kgen::{KeyPairGenerator, KeyPairGenerator1024};
use fn_dsa_sign::{
    CryptoRng, DOMAIN_NONE, FN_DSA_LOGN_1024 as DEGREE, HASH_ID_RAW, RngCore, RngError, SigningKey,
    SigningKey1024, sign_key_size, signature_size, vrfy_key_size,
};
use quorate_common::internal::transcript::{Stream, Transcript};
use spin::Mutex;
use zeroize::Zeroizing;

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
        KeyPairGenerator1024::default().keygen(DEGREE, &mut Seeded(stream), &mut encoded, &mut public);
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
    pub fn sign(&self, message: &[u8]) -> Option<Vec<u8>> {
        let idle = self.idle.lock().take();
        let mut key = idle.or_else(|| self.expand())?;
        let mut random = Seeded(Transcript::new("fn-dsa nonce").bytes(&*self.nonces).bytes(message).stream());
        let mut signature = vec![0; signature_size(DEGREE)];
        key.sign(&mut random, &DOMAIN_NONE, &HASH_ID_RAW, message, &mut signature)?;
        // The one displaced is wiped after the lock is released.
        let _displaced = self.idle.lock().replace(key);
        Some(signature)
    }
}

/// A [`Stream`], under the older `rand_core` that `fn-dsa` takes.
struct Seeded(Stream);

impl RngCore for Seeded {
    fn next_u32(&mut self) -> u32 {
        u32::from_le_bytes(*self.0.array())
    }

    fn next_u64(&mut self) -> u64 {
        u64::from_le_bytes(*self.0.array())
    }

    fn fill_bytes(&mut self, out: &mut [u8]) {
        self.0.fill(out);
    }

    fn try_fill_bytes(&mut self, out: &mut [u8]) -> Result<(), RngError> {
        self.0.fill(out);
        Ok(())
    }
}

impl CryptoRng for Seeded {}
