//! A host's side of the set-up calls.

use std::collections::BTreeMap;
use std::sync::Arc;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::base::message::{Rest, ToTheEnd};
use quorate_common::internal::calls::payload;
use quorate_common::internal::calls::setup::{
    self as calls, Begin, BeginReply, CheckDeal, CheckReply, Checked, DealReply, FinishReply, FixReply,
    Offer, Release, SetupCall,
};
use quorate_common::internal::committee::{Body, Endorsements};
use quorate_common::internal::setup::{DealFlaw, Dealers, Plan, Role, Table};
use quorate_common::{MemberId, Result};
use zeroize::Zeroizing;

use super::messages::Announcement;
use crate::backend::Instance;
use crate::{Member, Sealed};

/// A message for each of several members.
pub type Letters = BTreeMap<MemberId, Vec<u8>>;

/// A deal or a resharing, and its letter to each member of the table.
#[derive(Clone, Default)]
pub struct Dealt {
    pub deal: Vec<u8>,
    pub letters: Letters,
}

/// An enclave's reply. The last one holds the sealed keys, which the software back end does not encrypt.
struct Reply(Zeroizing<Vec<u8>>);

impl Reply {
    fn read<'a, T: Codec<'a>>(&'a self) -> Result<T> {
        T::from_bytes("reply from the enclave", payload(&self.0)?.rest())
    }

    fn dealt(&self, table: &Table) -> Result<Dealt> {
        let DealReply { deal, letters } = self.read()?;
        Ok(Dealt { deal: deal.into(), letters: address(letters, table.enclaves.keys()) })
    }
}

fn address<'a>(
    ToTheEnd(letters): calls::Letters<'_>,
    recipients: impl Iterator<Item = &'a MemberId>,
) -> Letters {
    recipients.copied().zip(letters.into_iter().map(Vec::from)).collect()
}

/// Has an old member's enclave reshare its keys.
pub fn release(old: &Member, plan: &Plan, table: &Table, signatures: &Endorsements) -> Result<Dealt> {
    let (roster, enclaves) = (plan.roster.to_bytes().into(), table.enclaves.clone());
    let call = SetupCall::Release(Release { roster, enclaves, signatures: signatures.clone() });
    Reply(old.call(&call.to_bytes())?.into()).dealt(table)
}

/// An enclave that is to hold the new epoch's keys.
#[derive(Clone)]
pub struct NewEnclave(pub Arc<dyn Instance>);

impl NewEnclave {
    fn call(&self, call: &SetupCall<'_>) -> Result<Reply> {
        Ok(Reply(self.0.call(&call.to_bytes())?.into()))
    }

    /// Gives the member's [`Announcement`].
    pub fn begin(&self, plan: &Plan, member: MemberId) -> Result<Vec<u8>> {
        let (roster, target) = (plan.roster.to_bytes().into(), self.0.attestation_target()?.into());
        let reply = self.call(&SetupCall::Begin(Begin { member, roster, old: plan.old.clone(), target }))?;
        let BeginReply { keys, signature, report } = reply.read()?;
        Ok(Announcement { keys, signature, evidence: Rest(self.0.quote(report.into())?.into()) }.to_bytes())
    }

    pub fn deal(&self, table: &Table) -> Result<Dealt> {
        self.call(&SetupCall::Deal(table.enclaves.clone()))?.dealt(table)
    }

    pub fn check(
        &self,
        role: Role,
        dealer: MemberId,
        deal: &[u8],
        letter: &[u8],
    ) -> Result<Result<Checked, DealFlaw>> {
        let call = CheckDeal { role, dealer, deal: deal.into(), letter: letter.into() };
        Ok(self.call(&SetupCall::Check(call))?.read::<CheckReply>()?.0)
    }

    /// Gives the digest of the deals that count, and the member's verification keys.
    pub fn fix(&self, dealers: &Dealers) -> Result<([u8; 32], Vec<u8>)> {
        let reply = self.call(&SetupCall::Fix(dealers.clone()))?;
        let FixReply { deals, keys } = reply.read()?;
        Ok((deals, keys.into()))
    }

    /// Whether `from`'s verification keys hold.
    pub fn take_keys(&self, from: MemberId, message: &[u8]) -> Result<bool> {
        self.call(&SetupCall::Extracted(Offer { from, message: message.into() }))?.read()
    }

    pub fn activate(&self, dealers: &Dealers, signatures: &Endorsements) -> Result<Letters> {
        Ok(address(self.call(&SetupCall::Activate(signatures.clone()))?.read()?, dealers.members.iter()))
    }

    /// Whether `from`'s opening holds.
    pub fn take_opening(&self, from: MemberId, message: &[u8]) -> Result<bool> {
        self.call(&SetupCall::Opened(Offer { from, message: message.into() }))?.read()
    }

    /// Gives the sealed keys, and the committee's body.
    pub fn finish(&self) -> Result<(Sealed, Body)> {
        let reply = self.call(&SetupCall::Finish([]))?;
        let FinishReply { sealed, body } = reply.read()?;
        Ok((Vec::from(sealed).into(), body))
    }
}
