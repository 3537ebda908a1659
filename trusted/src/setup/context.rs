//! What stays the same through an enclave's run: its plan, its member, and the keys that it made.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::calls::setup::{Begin, BeginReply};
use quorate_common::internal::committee::Body;
use quorate_common::internal::math::ed25519::SigningKey;
use quorate_common::internal::math::group::{Ristretto, Scalar};
use quorate_common::internal::setup::{EnclaveKeys, Plan};
use quorate_common::setup::Roster;
use quorate_common::{MemberId, Refusal, RefusalKind, Variant};
use x_wing::{DecapsulationKey, Decapsulator, KeyExport};
use zeroize::Zeroizing;

use super::seed::Seed;
use super::transfer::Transfer;
use crate::keys::common_public_key;
use crate::platform::Platform;
use crate::state::Secret;

pub fn refuse(detail: impl Into<String>) -> Refusal {
    Refusal::new(RefusalKind::Protocol, detail)
}

pub fn out_of_turn() -> Refusal {
    Refusal::new(RefusalKind::State, "this set-up call is out of turn; each step runs once")
}

pub struct RunContext {
    pub plan: Plan,
    pub member: MemberId,
    /// The seed of the validity key.
    pub validity: Secret,
    pub deal_key: Zeroizing<Scalar>,
    transfer_key: DecapsulationKey,
    pub public: EnclaveKeys,
}

impl RunContext {
    /// Checks that this enclave can take part, makes its keys, and has the platform vouch for them.
    pub fn begin(platform: &dyn Platform, call: Begin<'_>, fresh: Seed) -> Result<(Self, Vec<u8>), Refusal> {
        call.old.as_ref().map(Body::check).transpose()?;
        let plan = Plan::new(Roster::from_bytes(&call.roster)?, call.old)
            .map_err(|error| refuse(format!("{error}")))?;
        let (roster, member) = (plan.roster.id(), call.member);
        if plan.roster.operator(member).is_none() {
            return Err(refuse(format!("the roster has no member {member}")));
        }
        let (have, need) = (platform.kind(), plan.roster.policy().kind());
        if have.is_weaker_than(need) {
            return Err(refuse(format!("the roster's policy is {need}, and this enclave's kind is {have}")));
        }
        // A build that lacks a scheme should say so now, and not after everyone's work.
        for spec in plan.roster.keys().iter().filter(|spec| spec.scheme.variant() == Variant::Common) {
            common_public_key(spec, &[1; 32])?;
        }

        // Only a run over a log can be resumed. Any other is short, and leaves no seed on disk.
        let seed = call.seed.map_or(Ok(fresh), |sealed| Seed::unseal(platform, &sealed, &roster, member))?;
        let sealed = plan.roster.log().map(|_| seed.seal(platform, &roster, member)).transpose()?;
        let mut rng = seed.stream();
        let (validity, deal_key) = (rng.array(), Zeroizing::new(rng.scalar()));
        let (signer, transfer_key) =
            (SigningKey::from_seed(&validity), DecapsulationKey::from(*rng.array::<32>()));
        let public = EnclaveKeys {
            validity: signer.public(),
            deal: Ristretto::mul_base(&deal_key),
            transfer: transfer_key.encapsulation_key().to_bytes().into(),
        };
        let binding = public.binding(&roster, member);
        // The signature shows that the validity key is this enclave's own, so nobody can claim a copy of it.
        let reply = BeginReply {
            keys: public.clone(),
            signature: signer.sign(&binding),
            report: platform.attest(&call.target, &binding)?.into(),
            seed: sealed.as_ref().map(|sealed| sealed.as_slice().into()),
        };
        Ok((Self { plan, member, validity, deal_key, transfer_key, public }, reply.to_bytes()))
    }

    /// Opens a message of `len` bytes that was sent to this enclave.
    pub fn receive(&self, transfer: Transfer<'_>, message: &[u8], len: usize) -> Option<Zeroizing<Vec<u8>>> {
        transfer.open(self.member, &self.transfer_key, message, len)
    }
}
