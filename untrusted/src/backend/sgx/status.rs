//! The statuses of Intel's runtime.

use quorate_common::Error;

use crate::backend::doctor::Host;
use crate::backend::remedies::{self, runtime};

/// An `sgx_status_t` that can hold any value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
#[must_use]
pub(super) struct Status(u32);

impl Status {
    pub(super) const BAD_REPLY: Self = Self(runtime::BAD_REPLY);

    pub(super) fn check(self) -> Result<(), Self> {
        if self.0 == 0 { Ok(()) } else { Err(self) }
    }

    /// The enclave is gone through no fault of the request.
    pub(super) fn is_lost(self) -> bool {
        matches!(self.0, runtime::ENCLAVE_LOST | runtime::INVALID_ENCLAVE_ID)
    }

    pub(super) fn is_crashed(self) -> bool {
        matches!(self.0, runtime::ENCLAVE_CRASHED | runtime::STACK_OVERRUN)
    }
}

impl From<Status> for Error {
    fn from(status: Status) -> Self {
        remedies::of_runtime(status.0, (!cfg!(sgx_simulation)).then(Host::this).as_ref())
    }
}
