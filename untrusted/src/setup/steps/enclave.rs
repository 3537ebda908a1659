//! A host's side of the set-up calls.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::base::message::{Bytes, Rest, ToTheEnd};
use quorate_common::internal::calls::payload;
use quorate_common::internal::calls::setup::{
    self as calls, Activate, Begin, BeginReply, CheckDeal, CheckReply, DealReply, Extracted, FinishReply,
    FixReply, Holdings, Receive, Release, SetupCall, TransferKind,
};
use quorate_common::internal::committee::{Body, Endorsements};
use quorate_common::internal::setup::{Dealers, Enclaves, Plan, Role, Table};
use quorate_common::{MemberId, Result, message};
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

/// An enclave's reply. Some hold sealed secrets, which the software back end may not have encrypted.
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

/// The first byte of a [`FirstImageRelease`].
const FIRST_IMAGE_RELEASE: u8 = 0x48;

message! {
    /// How the first release's image is asked for its keys. It has no release order, and reads the roster.
    pub struct FirstImageRelease<'a> {
        pub name: u8,
        pub roster: Bytes<'a>,
        pub enclaves: Enclaves,
        pub signatures: Endorsements,
    }
}

/// Has an old member's enclave reshare its keys.
pub fn release(old: &Member, plan: &Plan, table: &Table, signatures: &Endorsements) -> Result<Dealt> {
    let signatures = signatures.clone();
    let call = match plan.release_order(table) {
        Some(order) => SetupCall::Release(Release { order, signatures }).to_bytes(),
        None => {
            let (roster, enclaves) = (plan.roster.to_bytes().into(), table.enclaves.clone());
            FirstImageRelease { name: FIRST_IMAGE_RELEASE, roster, enclaves, signatures }.to_bytes()
        }
    };
    Reply(old.call(&call)?.into()).dealt(table)
}

/// What a new enclave gives when it begins.
pub struct Begun {
    /// An encoded [`Announcement`].
    pub announcement: Vec<u8>,
    /// In a run over a log, the seed from which another enclave can resume.
    pub seed: Option<Sealed>,
}

/// An enclave that is to hold the new epoch's keys.
#[derive(Clone)]
pub struct NewEnclave(pub Arc<dyn Instance>);

impl NewEnclave {
    fn call(&self, call: &SetupCall<'_>) -> Result<Reply> {
        Ok(Reply(self.0.call(&Zeroizing::new(call.to_bytes()))?.into()))
    }

    pub fn begin(&self, plan: &Plan, member: MemberId, seed: Option<&[u8]>) -> Result<Begun> {
        let (roster, target) = (plan.roster.to_bytes().into(), self.0.attestation_target()?.into());
        let call = Begin { member, roster, old: plan.old.clone(), target, seed: seed.map(Bytes::from) };
        let reply = self.call(&SetupCall::Begin(call))?;
        let BeginReply { keys, signature, report, seed } = reply.read()?;
        let evidence = Rest(self.0.quote(report.into())?.into());
        Ok(Begun {
            announcement: Announcement { keys, signature, evidence }.to_bytes(),
            seed: seed.map(|seed| Vec::from(seed).into()),
        })
    }

    pub fn deal(&self, table: &Table) -> Result<Dealt> {
        self.call(&SetupCall::Deal(table.enclaves.clone()))?.dealt(table)
    }

    pub fn check(&self, role: Role, dealer: MemberId, deal: &[u8]) -> Result<CheckReply> {
        self.call(&SetupCall::Check(CheckDeal { role, dealer, deal: deal.into() }))?.read()
    }

    pub fn receive(&self, kind: TransferKind, from: MemberId, letter: &[u8]) -> Result<Holdings> {
        self.call(&SetupCall::Receive(Receive { kind, from, letter: letter.into() }))?.read()
    }

    /// Gives the digest of the deals that count, and the member's verification keys.
    pub fn fix(&self, dealers: &Dealers) -> Result<([u8; 32], Vec<u8>)> {
        let reply = self.call(&SetupCall::Fix(dealers.clone()))?;
        let FixReply { deals, keys } = reply.read()?;
        Ok((deals, keys.into()))
    }

    /// Whether `from`'s verification keys hold.
    pub fn take_keys(&self, from: MemberId, keys: &[u8]) -> Result<bool> {
        self.call(&SetupCall::Extracted(Extracted { from, keys: keys.into() }))?.read()
    }

    /// Gives a letter with the contributions for each of `lacking`.
    pub fn activate(&self, signatures: &Endorsements, lacking: &BTreeSet<MemberId>) -> Result<Letters> {
        let call = Activate { signatures: signatures.clone(), lacking: lacking.clone() };
        Ok(address(self.call(&SetupCall::Activate(call))?.read()?, lacking.iter()))
    }

    /// Gives the sealed keys, and the committee's body.
    pub fn finish(&self) -> Result<(Sealed, Body)> {
        let reply = self.call(&SetupCall::Finish([]))?;
        let FinishReply { sealed, body } = reply.read()?;
        Ok((Vec::from(sealed).into(), body))
    }
}
