//! The software back end: the trusted code in this process, with nothing to protect it.

use quorate_common::{EnclaveKind, Refusal, RefusalKind, Result};
use quorate_edl::envelope;
use quorate_trusted::{Enclave, Platform};
use zeroize::Zeroizing;

use super::Instance;

/// The platform of the software back end. Its sealing detects damage and hides nothing: any key for
/// it would have to lie beside the file. Its evidence is a bare claim.
pub(crate) struct Software;

impl Platform for Software {
    fn kind(&self) -> EnclaveKind {
        EnclaveKind::Software
    }

    fn random(&self, out: &mut [u8]) -> Result<(), Refusal> {
        getrandom::fill(out).map_err(|error| {
            Refusal::new(RefusalKind::Platform, format!("the system gave no randomness: {error}"))
        })
    }

    fn seal(&self, secret: &[u8]) -> Result<Vec<u8>, Refusal> {
        Ok(envelope::wrap(self.kind(), secret))
    }

    fn unseal(&self, sealed: &[u8]) -> Result<Zeroizing<Vec<u8>>, Refusal> {
        Ok(Zeroizing::new(envelope::open(self.kind(), sealed)?.into()))
    }

    fn attest(&self, _target: &[u8], binding: &[u8; 64]) -> Result<Vec<u8>, Refusal> {
        Ok(binding.into())
    }
}

impl<P: Platform> Instance for Enclave<P> {
    fn call(&self, request: &[u8]) -> Result<Vec<u8>> {
        Ok(Enclave::call(self, request))
    }

    fn attestation_target(&self) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }

    fn quote(&self, report: Vec<u8>) -> Result<Vec<u8>> {
        Ok([&[EnclaveKind::Software.code()], &report[..]].concat())
    }
}
