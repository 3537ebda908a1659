//! The enclave's part in set-up and handover.

use alloc::vec::Vec;

use quorate_common::internal::wire::Reader;
use quorate_common::{Refusal, RefusalKind};

use crate::Platform;
use crate::enclave::Opened;

/// How far this enclave has come.
pub struct Setup;

impl Setup {
    pub const fn new() -> Self {
        Self
    }

    /// Answers the call `name`. `opened` holds the old epoch's keys during a handover.
    pub fn call(
        &self,
        _platform: &dyn Platform,
        _opened: Option<&Opened>,
        _name: u8,
        _request: Reader<'_>,
    ) -> Result<Vec<u8>, Refusal> {
        Err(Refusal::new(RefusalKind::Request, "there is no such call"))
    }
}
