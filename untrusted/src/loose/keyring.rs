//! A member's loose keys.

use std::path::PathBuf;

use quorate_common::internal::calls::Codec;
use quorate_common::internal::calls::loose::LooseCall;
use quorate_common::internal::loose::{Deal, Record, Terms};
use quorate_common::internal::math::transcript::Transcript;
use quorate_common::{EnclaveKind, Error, Fingerprint, Result};

use super::key::{LooseKey, ask, rest};
use super::making::Making;
use crate::Member;
use crate::storage::{self, Target};

/// The loose keys in a member's directory.
#[derive(Clone, Debug)]
pub struct Keyring {
    member: Member,
    directory: PathBuf,
}

impl Keyring {
    /// Of a member that was [opened](Member::open) from a directory, on the software back end.
    pub fn of(member: &Member) -> Result<Self> {
        let refuse = |problem| Error::invalid("member for loose keys", problem);
        if member.committee().enclave_kind() != EnclaveKind::Software {
            return Err(refuse("it runs in SGX, and only the software back end has loose keys"));
        }
        let directory =
            member.directory().ok_or_else(|| refuse("it has no directory; use `Member::open`"))?;
        Ok(Self { member: member.clone(), directory: directory.into() })
    }

    /// Each key that it holds, by rising id. A making that failed elsewhere may have left one that was never reported.
    pub fn ids(&self) -> Result<Vec<Fingerprint>> {
        storage::loose::ids(&self.directory)
    }

    /// The key of this id, or [`Error::NotFound`].
    pub fn key(&self, id: Fingerprint) -> Result<LooseKey> {
        LooseKey::read(&self.member, &self.directory, id)
    }

    /// Overwrites and removes this member's share. Says whether it had one. A backup may still hold it.
    pub fn delete(&self, id: Fingerprint) -> Result<bool> {
        let copies = storage::loose::copies(&self.directory, id)?;
        copies.iter().try_for_each(|path| Target::open(path)?.erase())?;
        Ok(!copies.is_empty())
    }

    /// Starts to make a key that nobody knows. Every holder must take part, with the same terms and label.
    ///
    /// Give each try a label of its own, so that no message of an earlier one is taken for its own.
    pub fn generate(&self, terms: &Terms, label: &[u8]) -> Result<Making> {
        terms.check(self.member.committee().signed())?;
        terms.point(self.member.id())?;
        Making::generate(
            &self.member,
            &self.directory,
            terms,
            Transcript::new("loose label").bytes(label).digest(),
        )
    }

    /// What an owner [deals](super::deal) to. It serves one import, and a restart loses it.
    pub fn offer(&self) -> Result<Vec<u8>> {
        ask(&self.member, &LooseCall::Offer(true), rest)
    }

    /// Checks and stores this member's share of a deal.
    pub fn import(&self, deal: &[u8]) -> Result<Making> {
        let deal = Deal::from_bytes(Deal::FORMAT.what, Deal::FORMAT.reader(deal)?.rest())?;
        let record = deal.record(self.member.committee().signed())?;
        record.terms.point(self.member.id())?;
        self.store(&record, &LooseCall::Import(deal))
    }

    /// Stores this member's share of the sum of two keys with the same terms. The sum is exportable only if both are.
    pub fn add(&self, one: Fingerprint, other: Fingerprint) -> Result<Making> {
        let (one, other) = (self.key(one)?, self.key(other)?);
        self.store(
            &one.record().add(other.record())?,
            &LooseCall::Add((one.sealed[..].into(), other.sealed[..].into())),
        )
    }

    /// A repeat finds the key there, and needs no offer.
    fn store(&self, record: &Record, make: &LooseCall<'_>) -> Result<Making> {
        let sealed = match self.key(record.id()) {
            Err(Error::NotFound { .. }) => ask(&self.member, make, rest)?.into(),
            found => found?.sealed,
        };
        let key = LooseKey::store(&self.member, &self.directory, sealed)?;
        Ok(Making::stored(&self.member, &self.directory, &key))
    }
}
