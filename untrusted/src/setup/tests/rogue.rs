//! What a broken enclave does in a simulated network or chain.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::calls as call;
use quorate_common::internal::calls::setup::{
    CheckReply, DealReply, FixReply, Letters, SetupCall, TransferKind,
};
use quorate_common::internal::math::group::{Field, Group, Ristretto, Scalar};
use quorate_common::internal::setup::{Complaint, Deal, DealContext, Plan, Role, TRANSFER_OVERHEAD, Table};
use quorate_common::{Committee, EnclaveKind, MemberId, Result};
use quorate_trusted::testing::Secrets;
use quorate_trusted::testing::forgery::Source;

use super::hosts::{change_degree, forge, letter, spoil_share};
use super::{Seeded, id, identity, open, plan, stream};
use crate::backend::{Instance, Software};
use crate::setup::Draft;
use crate::setup::steps::{NewEnclave, Steps};

use super::faults::Fault;

/// What all enclaves of a run let out.
#[derive(Default)]
pub struct Log {
    /// The accuser and the dealer of each complaint that an enclave itself made.
    pub complaints: Vec<(MemberId, MemberId)>,
    /// The members whose enclaves were shown a certified outcome.
    pub activated: BTreeSet<MemberId>,
    /// The last release that each old enclave was asked for and gave.
    pub releases: BTreeMap<MemberId, Vec<u8>>,
}

/// An enclave whose replies its faults change.
pub struct Rogue {
    pub inner: Arc<dyn Instance>,
    pub seed: u64,
    pub member: MemberId,
    pub plan: Plan,
    pub faults: Vec<Fault>,
    /// The sealed state that an old enclave opened.
    pub sealed: Option<Vec<u8>>,
    pub table: Mutex<Option<Table>>,
    pub log: Arc<Mutex<Log>>,
}

/// A member's steps, with enclaves that have its faults. `old` is the old committee, and the member's
/// sealed keys in it. The new enclave's randomness differs with each `salt`.
pub fn steps(
    draft: &Draft,
    old: Option<(&Committee, Option<&[u8]>)>,
    member: MemberId,
    faults: &[Fault],
    (seed, salt): (u64, u64),
    log: &Arc<Mutex<Log>>,
) -> Steps {
    let plan = || plan(draft, old.map(|(committee, _)| committee));
    let rogue = |salt: u64, sealed: Option<&[u8]>| {
        let seed = seed << 32 | salt << 16 | u64::from(member.get());
        Arc::new(Rogue {
            inner: Seeded::start(EnclaveKind::Software, seed),
            seed,
            member,
            plan: plan(),
            faults: faults.into(),
            sealed: sealed.map(Vec::from),
            table: Mutex::default(),
            log: log.clone(),
        })
    };
    let old_enclave =
        old.and_then(|(committee, sealed)| Some(open(rogue(salt << 8 | 1, sealed), committee, sealed?)));
    Steps::new(plan(), &identity(member), || Ok(NewEnclave(rogue(salt, None))), old_enclave).unwrap()
}

impl Rogue {
    fn bend_deal(&self, fault: Fault, context: DealContext<'_>, table: &Table, reply: &mut DealReply<'_>) {
        let spoil = |victim| {
            move |deal: &mut Vec<u8>| {
                if table.enclaves.contains_key(&id(victim)) {
                    spoil_share(deal, table, context.polynomial_count(), id(victim));
                }
            }
        };
        let fresh = Source::Fresh(&[0; 32]);
        let old = || Secrets::unseal(&Software, self.sealed.as_ref().unwrap()).unwrap().keys;
        let DealReply { deal, letters } = reply;
        match (context.role, fault) {
            (Role::Fresh, Fault::WrongShare(_) | Fault::WrongDegree(_))
                if context.polynomial_count() == 0 => {}
            (Role::Fresh, Fault::WrongShare(victim)) => *deal = forge(context, fresh, spoil(victim)).into(),
            (Role::Fresh, Fault::WrongDegree(raise)) => {
                *deal = forge(context, fresh, |deal| change_degree(deal, raise)).into()
            }
            (Role::Fresh, Fault::ForeignEphemeral) => {
                let foreign = Ristretto::generator().to_bytes();
                *deal = forge(context, fresh, |deal| deal[5..37].copy_from_slice(&foreign)).into();
            }
            (Role::Fresh, Fault::Withhold(sent)) => {
                letters.0.iter_mut().skip(sent).for_each(|letter| letter.0.to_mut().clear())
            }
            (Role::Carried, Fault::WrongResharing) => {
                *deal =
                    forge(context, Source::Carried(&vec![Scalar::ONE.encode().into(); 64]), |_| ()).into();
            }
            (Role::Carried, Fault::WrongReshare(victim)) => {
                *deal = forge(context, Source::Carried(&old()), spoil(victim)).into()
            }
            (Role::Carried, Fault::OwnSeeds) => {
                letters.0 = table
                    .enclaves
                    .keys()
                    .map(|&to| letter(context, TransferKind::Seeds, to, &[7; 32]).into())
                    .collect();
            }
            _ => {}
        }
    }

    /// The reply that `fault` makes of the honest one.
    fn bend(&self, fault: Fault, call: &SetupCall<'_>, table: &Table, reply: &[u8]) -> Result<Vec<u8>> {
        let own = |role| self.plan.context(table, role, self.member);
        Ok(match (call, fault) {
            (SetupCall::Deal(_) | SetupCall::Release(_), _) => {
                let role = if matches!(call, SetupCall::Deal(_)) { Role::Fresh } else { Role::Carried };
                let mut reply = DealReply::from_bytes("reply", reply)?;
                self.bend_deal(fault, own(role), table, &mut reply);
                reply.to_bytes()
            }
            (SetupCall::Check(call), Fault::FalseComplaint(accused, truthful))
                if call.dealer == id(accused) =>
            {
                let context = self.plan.context(table, call.role, call.dealer);
                let Ok(deal) = Deal::read(context, &call.deal) else { return Ok(reply.into()) };
                let (secret, _) = Seeded::deal_key(self.seed);
                let shared = if truthful { deal.ephemeral * secret } else { deal.ephemeral };
                let complaint =
                    Complaint::new(context, &deal, (self.member, &secret), shared, &mut stream("proof", 0));
                CheckReply::WrongShare(complaint).to_bytes()
            }
            (SetupCall::Fix(_), Fault::WrongKey) => {
                let mut reply = FixReply::from_bytes("reply", reply)?;
                reply.keys.0.to_mut()[..32].copy_from_slice(&Ristretto::generator().to_bytes());
                reply.to_bytes()
            }
            (SetupCall::Activate(call), Fault::WrongForwarding) => {
                let mut letters = Letters::from_bytes("reply", reply)?;
                for (sent, &to) in letters.0.iter_mut().zip(&call.lacking) {
                    let wrong = vec![1; sent.0.len().saturating_sub(TRANSFER_OVERHEAD)];
                    *sent = letter(own(Role::Fresh), TransferKind::Forwarded, to, &wrong).into();
                }
                letters.to_bytes()
            }
            _ => reply.into(),
        })
    }
}

impl Instance for Rogue {
    fn call(&self, request: &[u8]) -> Result<Vec<u8>> {
        let reply = self.inner.call(request)?;
        let (Ok(call), Ok(mut payload)) = (SetupCall::from_bytes("call", request), call::payload(&reply))
        else {
            return Ok(reply);
        };
        let mut payload = payload.rest().to_vec();
        let (mut table, mut log) = (self.table.lock().unwrap(), self.log.lock().unwrap());
        match &call {
            SetupCall::Deal(enclaves) => *table = Some(self.plan.table(enclaves.clone())?),
            SetupCall::Release(call) => {
                *table = Some(self.plan.table(call.order.recipients.clone())?);
                log.releases.insert(self.member, request.into());
            }
            SetupCall::Check(call)
                if matches!(CheckReply::from_bytes("reply", &payload)?, CheckReply::WrongShare(_)) =>
            {
                log.complaints.push((self.member, call.dealer));
            }
            SetupCall::Activate(_) => drop(log.activated.insert(self.member)),
            _ => {}
        }
        if let Some(table) = &*table {
            for &fault in &self.faults {
                payload = self.bend(fault, &call, table, &payload)?;
            }
        }
        Ok(call::reply(Ok(payload)))
    }

    fn attestation_target(&self) -> Result<Vec<u8>> {
        self.inner.attestation_target()
    }

    fn quote(&self, report: Vec<u8>) -> Result<Vec<u8>> {
        self.inner.quote(report)
    }
}
