//! The enclave's set-up calls, with their types.

use std::collections::BTreeMap;
use std::sync::Arc;

use quorate_common::internal::base::wire::{Reader, Writer};
use quorate_common::internal::calls as call;
use quorate_common::internal::calls::setup as calls;
use quorate_common::internal::committee::{Body, Endorsements};
use quorate_common::internal::setup::{
    Complaint, DealFlaw, Dealers, EnclaveKeys, Plan, Role, Table, write_signatures,
};
use quorate_common::{MemberId, Result};
use zeroize::Zeroizing;

use crate::backend::Instance;
use crate::{Member, Sealed};

/// A message for each of several members.
pub type Letters = BTreeMap<MemberId, Vec<u8>>;

/// What an enclave makes of a deal that passes the public check.
#[derive(Default)]
pub struct Checked {
    /// Whether the dealer's private message was the one committed to.
    pub held: bool,
    pub complaint: Option<Complaint>,
}

/// A new enclave.
#[derive(Clone)]
pub struct Calls(pub Arc<dyn Instance>);

fn letters(reader: &mut Reader<'_>, recipients: impl Iterator<Item = MemberId>) -> Result<Letters> {
    recipients.map(|to| Ok((to, reader.bytes(call::MAX_MESSAGE)?.into()))).collect()
}

fn deal_and_letters(reader: &mut Reader<'_>, table: &Table) -> Result<(Vec<u8>, Letters)> {
    Ok((reader.bytes(call::MAX_MESSAGE)?.into(), letters(reader, table.enclaves.keys().copied())?))
}

fn ask<T>(
    enclave: impl FnOnce(&[u8]) -> Result<Vec<u8>>,
    name: u8,
    write: impl FnOnce(&mut Writer),
    read: impl FnOnce(&mut Reader<'_>) -> Result<T>,
) -> Result<T> {
    let mut request = call::start(name, 0);
    write(&mut request);
    // The last reply holds the sealed keys.
    let reply = Zeroizing::new(enclave(request.as_bytes())?);
    let mut reader = call::payload(&reply)?;
    let value = read(&mut reader)?;
    reader.finish()?;
    Ok(value)
}

/// Has an old member's enclave reshare its keys.
pub fn release(
    old: &Member,
    plan: &Plan,
    table: &Table,
    signatures: &Endorsements,
) -> Result<(Vec<u8>, Letters)> {
    let write = |out: &mut Writer| {
        table.write(out.bytes(&plan.roster.to_bytes()));
        write_signatures(out, signatures);
    };
    ask(|request| old.call(request), calls::RELEASE, write, |reader| deal_and_letters(reader, table))
}

impl Calls {
    fn call<T>(
        &self,
        name: u8,
        write: impl FnOnce(&mut Writer),
        read: impl FnOnce(&mut Reader<'_>) -> Result<T>,
    ) -> Result<T> {
        ask(|request| self.0.call(request), name, write, read)
    }

    /// Gives the member's announcement: the enclave's keys, its validity key's signature, and evidence.
    pub fn begin(&self, plan: &Plan, member: MemberId) -> Result<Vec<u8>> {
        let target = self.0.attestation_target()?;
        let write = |out: &mut Writer| {
            out.member(member).bytes(&plan.roster.to_bytes()).u8(plan.old.is_some().into());
            plan.old.iter().for_each(|old| old.write(out));
            out.bytes(&target);
        };
        self.call(calls::BEGIN, write, |reader| {
            let keys = reader.raw(EnclaveKeys::LEN + 64)?;
            Ok([keys, &self.0.quote(reader.bytes(call::MAX_MESSAGE)?.into())?].concat())
        })
    }

    pub fn deal(&self, table: &Table) -> Result<(Vec<u8>, Letters)> {
        self.call(calls::DEAL, |out| table.write(out), |reader| deal_and_letters(reader, table))
    }

    pub fn check(
        &self,
        role: Role,
        dealer: MemberId,
        deal: &[u8],
        letter: &[u8],
    ) -> Result<Result<Checked, DealFlaw>> {
        let write = |out: &mut Writer| {
            out.u8(role as u8).member(dealer).bytes(deal).bytes(letter);
        };
        self.call(calls::CHECK, write, |reader| match reader.u8()? {
            0 => {
                let held = reader.flag()?;
                Ok(Ok(Checked {
                    held,
                    complaint: reader.flag()?.then(|| Complaint::read(reader)).transpose()?,
                }))
            }
            flaw => DealFlaw::from_code(flaw).map(Err),
        })
    }

    /// Gives the digest of the deals that count, and the member's verification keys.
    pub fn fix(&self, dealers: &Dealers) -> Result<([u8; 32], Vec<u8>)> {
        let read = |reader: &mut Reader<'_>| Ok((*reader.array()?, reader.bytes(call::MAX_MESSAGE)?.into()));
        self.call(calls::FIX, |out| dealers.write(out), read)
    }

    /// Hands over one member's message, by `EXTRACTED` or `OPENED`. Gives whether it held.
    pub fn offer(&self, name: u8, from: MemberId, message: &[u8]) -> Result<bool> {
        let write = |out: &mut Writer| {
            out.member(from).bytes(message);
        };
        self.call(name, write, |reader| reader.flag())
    }

    pub fn activate(&self, dealers: &Dealers, signatures: &Endorsements) -> Result<Letters> {
        let read = |reader: &mut Reader<'_>| letters(reader, dealers.members.iter().copied());
        self.call(calls::ACTIVATE, |out| write_signatures(out, signatures), read)
    }

    /// Gives the sealed keys, and the committee's body.
    pub fn finish(&self) -> Result<(Sealed, Body)> {
        self.call(
            calls::FINISH,
            |_| (),
            |reader| Ok((reader.bytes(call::MAX_MESSAGE)?.to_vec().into(), Body::read(reader)?)),
        )
    }
}
