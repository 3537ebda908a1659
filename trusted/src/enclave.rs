//! The entry point: one function from bytes to bytes.

use alloc::vec::Vec;

use quorate_common::internal::base::wire::Reader;
use quorate_common::internal::calls::{self, Call, Codec, Open, OpenReply};
use quorate_common::internal::committee::SignedCommittee;
use quorate_common::{Refusal, RefusalKind};
use spin::Once;

use crate::Platform;
#[cfg(feature = "loose")]
use crate::loose::Loose;
use crate::member::Opened;
use crate::setup::Setup;
#[cfg(feature = "signing")]
use crate::signing::{Scope, Signing};
use crate::state::Secrets;

/// One member's enclave, for one epoch. Any number of threads may call it at once.
pub struct Enclave<P> {
    platform: P,
    opened: Once<Opened>,
    setup: Setup,
    #[cfg(feature = "signing")]
    signing: Signing,
    #[cfg(feature = "loose")]
    loose: Loose,
}

impl<P: Platform> Enclave<P> {
    /// An enclave that holds nothing yet.
    pub const fn new(platform: P) -> Self {
        Self {
            platform,
            opened: Once::new(),
            setup: Setup::new(),
            #[cfg(feature = "signing")]
            signing: Signing::new(),
            #[cfg(feature = "loose")]
            loose: Loose::new(),
        }
    }

    /// An enclave that already holds a dealer's secrets.
    #[cfg(feature = "testing")]
    pub fn dealt(
        platform: P,
        committee: alloc::sync::Arc<SignedCommittee>,
        secrets: Secrets,
    ) -> Result<Self, Refusal> {
        Ok(Self { opened: Once::initialized(Opened::new(committee, secrets)?), ..Self::new(platform) })
    }

    /// Answers one call. No bytes make it panic.
    pub fn call(&self, request: &[u8]) -> Vec<u8> {
        calls::reply(self.dispatch(request))
    }

    fn dispatch(&self, request: &[u8]) -> Result<Vec<u8>, Refusal> {
        if request.len() > calls::MAX_MESSAGE {
            return Err(Refusal::new(RefusalKind::Request, "the call is longer than 24 MiB"));
        }
        let opened = || self.opened.get().ok_or_else(|| Refusal::new(RefusalKind::State, "no keys are open"));
        match Call::from_bytes("call", request)? {
            Call::Open(call) => self.open(&call),
            Call::Share(call) => opened()?.share(&call),
            Call::Check(call) => opened()?.check(&call),
            Call::Act(call) => opened()?.act(&call, false),
            Call::ApproveAndAct(call) => opened()?.act(&call, true),
            #[cfg(feature = "signing")]
            Call::Signing(call) => self.signing.call(&self.platform, Scope::of(opened()?), call),
            #[cfg(feature = "cggmp")]
            Call::Prepare(call) => self.signing.prepare(&self.platform, opened()?, call),
            #[cfg(feature = "loose")]
            Call::Loose(call) => self.loose.call(&self.platform, opened()?, &self.signing, call),
            Call::Setup { name, fields } => {
                self.setup.call(&self.platform, self.opened.get(), name, Reader::new("call", fields))
            }
            #[allow(
                unreachable_patterns,
                reason = "another crate may turn on more of `quorate-common` than this one"
            )]
            _ => Err(Refusal::new(
                RefusalKind::Request,
                "this enclave was built without the feature that this call needs",
            )),
        }
    }

    fn open(&self, call: &Open<'_>) -> Result<Vec<u8>, Refusal> {
        let secrets = Secrets::unseal(&self.platform, call.sealed)?;
        let identity = (secrets.fingerprint, secrets.member);
        let fresh = Opened::new(SignedCommittee::from_bytes(call.committee)?.into(), secrets)?;
        let Secrets { fingerprint, member, .. } = self.opened.call_once(|| fresh).secrets;
        if (fingerprint, member) != identity {
            return Err(Refusal::new(
                RefusalKind::State,
                "this enclave already holds other keys; start another",
            ));
        }
        Ok(OpenReply { member }.to_bytes())
    }
}
