//! The statuses of Intel's runtime, and what an operator can do about each.

use quorate_common::Error;
use sgx_types::sgx_status_t::{self, *};

/// An `sgx_status_t` that can hold any value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
#[must_use]
pub(super) struct Status(u32);

impl Status {
    /// Ours: the ECALL returned, but without a reply.
    pub(super) const BAD_REPLY: Self = Self(u32::MAX);

    /// `SGX_ERROR_MEMORY_MAP_FAILURE`, which is newer than `sgx_types`.
    const NO_MAPPING: Self = Self(0xa);

    pub(super) fn check(self) -> Result<(), Self> {
        if self.known() == Some(SGX_SUCCESS) { Ok(()) } else { Err(self) }
    }

    /// The enclave is gone through no fault of the request.
    pub(super) fn is_lost(self) -> bool {
        matches!(self.known(), Some(SGX_ERROR_ENCLAVE_LOST | SGX_ERROR_INVALID_ENCLAVE_ID))
    }

    pub(super) fn is_crashed(self) -> bool {
        matches!(self.known(), Some(SGX_ERROR_ENCLAVE_CRASHED | SGX_ERROR_STACK_OVERRUN))
    }

    fn known(self) -> Option<sgx_status_t> {
        sgx_status_t::from_repr(self.0)
    }

    fn explain(self) -> &'static str {
        const MEMORY: &str = "there is too little memory for the enclave; free some, run fewer members in one \
                              process, or give SGX more in the firmware settings";
        match self.known() {
            _ if self.is_lost() => {
                "the enclave keeps being lost; stop the machine from suspending or migrating"
            }
            _ if self.is_crashed() => {
                "the enclave crashed, and the next call will load it again; report this as a bug"
            }
            None if self == Self::BAD_REPLY => {
                "the enclave gave no reply; build the image and this program from one release"
            }
            None if self == Self::NO_MAPPING => {
                "the enclave's memory cannot be mapped; check that /dev is not mounted `noexec`, and any limit on \
                 address space"
            }
            Some(SGX_ERROR_OUT_OF_MEMORY | SGX_ERROR_OUT_OF_EPC | SGX_ERROR_MEMORY_MAP_CONFLICT) => MEMORY,
            Some(SGX_ERROR_NO_DEVICE) => {
                "this machine offers no SGX; enable it in the firmware and check that /dev/sgx_enclave exists, or \
                 build with SGX_MODE=SIM"
            }
            Some(SGX_ERROR_NO_PRIVILEGE) => {
                "this user may not start enclaves; give it access to /dev/sgx_enclave"
            }
            Some(SGX_ERROR_MODE_INCOMPATIBLE) => {
                "the image and Intel's runtime differ in SGX_MODE; build both with one"
            }
            Some(SGX_ERROR_INVALID_VERSION) => {
                "Intel's runtime is older than the SDK that signed the image; upgrade libsgx-urts"
            }
            Some(
                SGX_ERROR_INVALID_ENCLAVE
                | SGX_ERROR_INVALID_SIGNATURE
                | SGX_ERROR_INVALID_METADATA
                | SGX_ERROR_UNDEFINED_SYMBOL,
            ) => "the image is damaged, or was changed after signing; build it again with `make enclave`",
            Some(
                SGX_ERROR_SERVICE_UNAVAILABLE
                | SGX_ERROR_SERVICE_TIMEOUT
                | SGX_ERROR_SERVICE_INVALID_PRIVILEGE
                | SGX_ERROR_INVALID_LAUNCH_TOKEN,
            ) => {
                "the enclave got no permission to launch; it needs a processor with flexible launch control, and \
                 Linux 5.11 or later"
            }
            _ => {
                "Intel's SGX runtime failed; check that libsgx-urts is installed, and look the status up in sgx_error.h"
            }
        }
    }
}

impl From<Status> for Error {
    fn from(status: Status) -> Self {
        Self::Backend(format!("{} (SGX status {:#x})", status.explain(), status.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_becomes_a_remedy_even_if_it_is_unknown() {
        let message = |code| Error::from(Status(code)).to_string();
        assert!(message(0x2006).contains("/dev/sgx_enclave exists"));
        assert!(message(0xa).contains("noexec"));
        assert!(message(0x7777).ends_with("sgx_error.h (SGX status 0x7777)"));
        assert!(Status(0x4).is_lost() && Status(0x1006).is_crashed() && !Status(0x1006).is_lost());
    }
}
