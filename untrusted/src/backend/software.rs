//! The software back end: the trusted code in this process, with nothing to protect it.

use quorate_common::{EnclaveKind, Refusal, RefusalKind, Result};
use quorate_edl::envelope;
use quorate_trusted::{Enclave, Platform};
use zeroize::Zeroizing;

use super::Instance;
use crate::passphrase::{Passphrase, fill_random};

/// What a member's keys are encrypted as, so that no other file under the same passphrase passes for them.
const PURPOSE: &str = "sealed state";

/// The platform of the software back end. Its sealing detects damage and hides nothing: any key for
/// it would have to lie beside the file. Its evidence is a bare claim.
pub(crate) struct Software;

impl Platform for Software {
    fn kind(&self) -> EnclaveKind {
        EnclaveKind::Software
    }

    fn random(&self, out: &mut [u8]) -> Result<(), Refusal> {
        fill_random(out)
    }

    fn process(&self) -> u32 {
        std::process::id()
    }

    fn seal(&self, secret: &[u8]) -> Result<Vec<u8>, Refusal> {
        Ok(envelope::wrap(self.kind(), secret))
    }

    fn unseal(&self, sealed: &[u8]) -> Result<Zeroizing<Vec<u8>>, Refusal> {
        let content = envelope::open(self.kind(), sealed)?;
        if Passphrase::is_encrypted(content) {
            return Err(Refusal::new(
                RefusalKind::Sealed,
                "the keys are encrypted, and no passphrase was given; name its file with --passphrase-file, or \
                 open them with `Backend::software_with_passphrase`",
            ));
        }
        Ok(Zeroizing::new(content.into()))
    }

    fn attest(&self, _target: &[u8], binding: &[u8; 64]) -> Result<Vec<u8>, Refusal> {
        Ok(binding.into())
    }
}

/// The same platform, which encrypts what it seals and opens both forms.
pub(super) struct Encrypting(pub Passphrase);

impl Platform for Encrypting {
    fn kind(&self) -> EnclaveKind {
        Software.kind()
    }

    fn random(&self, out: &mut [u8]) -> Result<(), Refusal> {
        Software.random(out)
    }

    fn process(&self) -> u32 {
        Software.process()
    }

    fn seal(&self, secret: &[u8]) -> Result<Vec<u8>, Refusal> {
        Software.seal(&self.0.encrypt(PURPOSE, secret)?)
    }

    fn unseal(&self, sealed: &[u8]) -> Result<Zeroizing<Vec<u8>>, Refusal> {
        match envelope::open(self.kind(), sealed)? {
            content if Passphrase::is_encrypted(content) => self.0.decrypt(PURPOSE, content),
            content => Ok(Zeroizing::new(content.into())),
        }
    }

    fn attest(&self, target: &[u8], binding: &[u8; 64]) -> Result<Vec<u8>, Refusal> {
        Software.attest(target, binding)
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
