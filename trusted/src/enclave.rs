//! The entry point: one function from bytes to bytes.

use alloc::vec::Vec;

use quorate_common::internal::base::wire::Reader;
use quorate_common::internal::calls as call;
use quorate_common::internal::committee::SignedCommittee;
use quorate_common::{Refusal, RefusalKind, limits};
use spin::Once;

use crate::Platform;
pub use crate::member::Opened;
use crate::setup::Setup;
use crate::state::Secrets;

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

    /// An enclave that already holds a dealer's secrets.
    #[cfg(feature = "testing")]
    pub fn dealt(
        platform: P,
        committee: alloc::sync::Arc<SignedCommittee>,
        secrets: Secrets,
    ) -> Result<Self, Refusal> {
        Ok(Self {
            platform,
            opened: Once::initialized(Opened::new(committee, secrets)?),
            setup: Setup::new(),
        })
    }

    /// Answers one call. No bytes make it panic.
    pub fn call(&self, request: &[u8]) -> Vec<u8> {
        call::reply(self.dispatch(request))
    }

    fn dispatch(&self, request: &[u8]) -> Result<Vec<u8>, Refusal> {
        if request.len() > call::MAX_MESSAGE {
            return Err(Refusal::new(RefusalKind::Request, "the call is longer than 24 MiB"));
        }
        let opened = || self.opened.get().ok_or_else(|| Refusal::new(RefusalKind::State, "no keys are open"));
        let mut reader = Reader::new("call", request);
        match reader.u8()? {
            call::OPEN => self.open(reader),
            call::SHARE => opened()?.share(reader),
            call::CHECK => opened()?.check(reader),
            name @ (call::ACT | call::APPROVE_AND_ACT) => {
                opened()?.act(reader, name == call::APPROVE_AND_ACT)
            }
            name @ call::SETUP.. => self.setup.call(&self.platform, self.opened.get(), name, reader),
            _ => Err(Refusal::new(RefusalKind::Request, "there is no such call")),
        }
    }

    fn open(&self, mut request: Reader<'_>) -> Result<Vec<u8>, Refusal> {
        let secrets = Secrets::unseal(&self.platform, request.bytes(limits::FILE)?)?;
        let identity = (secrets.fingerprint, secrets.member);
        let fresh = Opened::new(SignedCommittee::from_bytes(request.rest())?.into(), secrets)?;
        let Secrets { fingerprint, member, .. } = self.opened.call_once(|| fresh).secrets;
        if (fingerprint, member) != identity {
            return Err(Refusal::new(
                RefusalKind::State,
                "this enclave already holds other keys; start another",
            ));
        }
        Ok(member.get().to_be_bytes().into())
    }
}
