//! The entry point: one function from bytes to bytes.

use alloc::vec::Vec;

use quorate_common::internal::call;
use quorate_common::internal::wire::Reader;
use quorate_common::{Committee, Refusal, RefusalKind, limits};
use spin::Once;

use crate::Platform;
use crate::setup::Setup;
use crate::state::Secrets;

/// The keys that an `OPEN` call unsealed.
pub struct Opened {
    pub committee: Committee,
    pub secrets: Secrets,
}

/// One member's enclave, for one epoch. Any number of threads may call it at once.
pub struct Enclave<P> {
    platform: P,
    opened: Once<Opened>,
    setup: Setup,
}

impl<P: Platform> Enclave<P> {
    /// An enclave that holds nothing yet.
    pub const fn new(platform: P) -> Self {
        Self { platform, opened: Once::new(), setup: Setup::new() }
    }

    /// Answers one call. No bytes make it panic.
    pub fn call(&self, request: &[u8]) -> Vec<u8> {
        call::reply(self.dispatch(request))
    }

    fn dispatch(&self, request: &[u8]) -> Result<Vec<u8>, Refusal> {
        if request.len() > call::MAX_MESSAGE {
            return Err(Refusal::new(RefusalKind::Request, "the call is longer than 24 MiB"));
        }
        let mut reader = Reader::new("call", request);
        match reader.u8()? {
            call::OPEN => {
                let secrets = Secrets::unseal(&self.platform, reader.bytes(limits::FILE)?)?;
                let committee = Committee::from_bytes(reader.rest())?;
                if secrets.fingerprint != committee.fingerprint() {
                    return Err(Refusal::new(
                        RefusalKind::Sealed,
                        "the sealed state belongs to another committee",
                    ));
                }
                Ok(self
                    .opened
                    .call_once(|| Opened { committee, secrets })
                    .secrets
                    .member
                    .get()
                    .to_be_bytes()
                    .into())
            }
            name @ call::SETUP.. => self.setup.call(&self.platform, self.opened.get(), name, reader),
            _ => Err(Refusal::new(RefusalKind::Request, "there is no such call")),
        }
    }
}
