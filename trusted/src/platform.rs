//! What the trusted code needs from the machine that it runs on.

use alloc::vec::Vec;

use quorate_common::{EnclaveKind, Refusal};
use zeroize::Zeroizing;

/// Randomness, sealing and evidence.
pub trait Platform: Send + Sync {
    /// What kind of enclave this is.
    fn kind(&self) -> EnclaveKind;

    /// Fills `out` with secret, uniform bytes.
    fn random(&self, out: &mut [u8]) -> Result<(), Refusal>;

    /// A number that changes when `fork` copies this memory. An SGX enclave cannot be copied so.
    fn process(&self) -> u32 {
        0
    }

    /// Protects `secret` so that only this build, on this machine, can open it.
    fn seal(&self, secret: &[u8]) -> Result<Vec<u8>, Refusal>;

    /// Opens what [`Platform::seal`] made, and refuses anything else.
    fn unseal(&self, sealed: &[u8]) -> Result<Zeroizing<Vec<u8>>, Refusal>;

    /// Evidence that this enclave stands behind `binding`, for the verifier that `target` names.
    fn attest(&self, target: &[u8], binding: &[u8; 64]) -> Result<Vec<u8>, Refusal>;
}

/// Secret, uniform bytes.
pub fn fresh<const N: usize>(platform: &dyn Platform) -> Result<Zeroizing<[u8; N]>, Refusal> {
    let mut random = Zeroizing::new([0; N]);
    platform.random(random.as_mut()).map(|()| random)
}
