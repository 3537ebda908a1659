//! What a broken enclave does in the simulated network.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use quorate_common::internal::base::wire::{Reader, Writer};
use quorate_common::internal::calls as call;
use quorate_common::internal::calls::setup as calls;
use quorate_common::internal::math::group::{Field, Group, Ristretto, Scalar};
use quorate_common::internal::math::pedersen::{Bls12381, Ristretto255};
use quorate_common::internal::setup::{Complaint, Deal, Plan, Role, Slot, Table, prove_log};
use quorate_common::{MemberId, Result};
use quorate_trusted::testing::Secrets;
use quorate_trusted::testing::forgery::{Cargo, Source};

use super::hosts::{change_degree, forge, letter, spoil_share};
use super::{Seeded, id, stream};
use crate::backend::{Instance, Software};

use super::faults::Fault;

/// What all enclaves of a run let out.
#[derive(Default)]
pub struct Log {
    /// The accuser and the dealer of each complaint that an enclave itself made.
    pub complaints: Vec<(MemberId, MemberId)>,
    /// The members whose enclaves sent their shares of the common secret.
    pub activated: BTreeSet<MemberId>,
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

impl Rogue {
    /// Changes a reply that is a deal and a letter for each member.
    fn bend_deal(&self, fault: Fault, slot: Slot<'_>, reply: &[u8]) -> Vec<u8> {
        let mut reader = Reader::new("reply", reply);
        let mut parts: Vec<Vec<u8>> =
            std::iter::from_fn(|| Some(reader.bytes(usize::MAX).ok()?.into())).collect();
        let lanes = self.plan.lanes::<Ristretto255>(slot.role).count()
            + self.plan.lanes::<Bls12381>(slot.role).count();
        let spoil = |victim| {
            move |deal: &mut Vec<u8>| {
                if slot.table.enclaves.contains_key(&id(victim)) {
                    spoil_share(deal, slot.table, lanes, id(victim));
                }
            }
        };
        let fresh = Source::Fresh(&[0; 32]);
        let old = || Secrets::unseal(&Software, self.sealed.as_ref().unwrap()).unwrap().keys;
        match (slot.role, fault) {
            (Role::Fresh, Fault::WrongShare(victim)) => parts[0] = forge(slot, fresh, spoil(victim)),
            (Role::Fresh, Fault::WrongDegree(raise)) => {
                parts[0] = forge(slot, fresh, |deal| change_degree(deal, raise))
            }
            (Role::Fresh, Fault::ForeignEphemeral) => {
                let foreign = Ristretto::generator().to_bytes();
                parts[0] = forge(slot, fresh, |deal| deal[5..37].copy_from_slice(&foreign));
            }
            (Role::Fresh, Fault::Withhold(sent)) => parts.iter_mut().skip(1 + sent).for_each(Vec::clear),
            (Role::Carried, Fault::WrongResharing) => {
                parts[0] = forge(slot, Source::Carried(&vec![Scalar::ONE.encode().into(); 64]), |_| ());
            }
            (Role::Carried, Fault::WrongReshare(victim)) => {
                parts[0] = forge(slot, Source::Carried(&old()), spoil(victim))
            }
            (Role::Carried, Fault::OwnSeeds) => {
                let own = |&to| letter(slot.table, Cargo::Seeds, self.member, to, &[7; 32]);
                parts.splice(1.., slot.table.enclaves.keys().map(own));
            }
            _ => {}
        }
        join(&parts)
    }

    fn bend(
        &self,
        fault: Fault,
        name: u8,
        mut request: Reader<'_>,
        table: &Table,
        reply: &mut Vec<u8>,
    ) -> Result<()> {
        let slot = |role, dealer| Slot { plan: &self.plan, table, role, dealer };
        match (name, fault) {
            (calls::DEAL, _) => *reply = self.bend_deal(fault, slot(Role::Fresh, self.member), reply),
            (calls::RELEASE, _) => *reply = self.bend_deal(fault, slot(Role::Carried, self.member), reply),
            (calls::CHECK, Fault::FalseComplaint(accused, truthful)) => {
                let slot = slot(Role::from_flag(request.flag()?), request.member()?);
                let deal = Deal::read(slot, request.bytes(usize::MAX)?);
                if let Some(deal) = deal.ok().filter(|_| slot.dealer == id(accused)) {
                    let (secret, public) = Seeded::deal_key(self.seed);
                    let shared = if truthful { deal.ephemeral * secret } else { deal.ephemeral };
                    let statement = Complaint::statement(public, deal.ephemeral, shared);
                    let proof =
                        prove_log(slot.complaint(self.member), &statement, &secret, &mut stream("proof", 0));
                    let mut out = Writer::default();
                    Complaint { shared, proof }.write(out.raw(&[0, 0, 1]));
                    *reply = out.finish();
                }
            }
            (calls::FIX, Fault::WrongKey) => {
                reply[36..68].copy_from_slice(&Ristretto::generator().to_bytes())
            }
            (calls::ACTIVATE, Fault::WrongOpening) => {
                let mut reader = Reader::new("reply", reply);
                let count = std::iter::from_fn(|| reader.bytes(usize::MAX).ok()).count();
                let wrong = |&to| letter(table, Cargo::Opening, self.member, to, &[1; 64]);
                *reply = join(&table.enclaves.keys().take(count).map(wrong).collect::<Vec<_>>());
            }
            _ => {}
        }
        Ok(())
    }
}

fn join(parts: &[Vec<u8>]) -> Vec<u8> {
    let mut out = Writer::default();
    for part in parts {
        out.bytes(part);
    }
    out.finish()
}

impl Instance for Rogue {
    fn call(&self, request: &[u8]) -> Result<Vec<u8>> {
        let reply = self.inner.call(request)?;
        let Ok(mut payload) = call::payload(&reply).map(|mut reader| reader.rest().to_vec()) else {
            return Ok(reply);
        };
        let (name, mut reader) = (request[0], Reader::new("call", &request[1..]));
        let (mut table, mut log) = (self.table.lock().unwrap(), self.log.lock().unwrap());
        match name {
            calls::DEAL => *table = Some(Table::read(&self.plan, &mut reader.clone())?),
            calls::RELEASE => {
                reader.bytes(usize::MAX)?;
                *table = Some(Table::read(&self.plan, &mut reader)?);
            }
            calls::CHECK if payload.len() > 3 => {
                log.complaints.push((self.member, id(u16::from_be_bytes([request[2], request[3]]))));
            }
            calls::ACTIVATE => drop(log.activated.insert(self.member)),
            _ => {}
        }
        if let Some(table) = &*table {
            for &fault in &self.faults {
                self.bend(fault, name, reader.clone(), table, &mut payload)?;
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
