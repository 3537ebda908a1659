//! One loose key, as a holder has it.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use quorate_common::internal::base::wire::Reader;
use quorate_common::internal::calls::Codec;
use quorate_common::internal::calls::loose::LooseCall;
use quorate_common::internal::calls::signing::SigningCall;
use quorate_common::internal::client::{EnclaveHandle, parse};
use quorate_common::internal::loose::{KEY_NAME, Record};
use quorate_common::{Committee, Error, Fingerprint, Key, MemberId, Result, Sign};
use zeroize::Zeroizing;

use crate::file::{self, at};
use crate::{Member, Sealed, storage};

/// A holder's share of a loose key. It stays usable until it is dropped, even if the key is deleted.
#[derive(Clone)]
pub struct LooseKey {
    member: Member,
    record: Record,
    pub(super) sealed: Sealed,
    /// This member's signature that it has the key.
    pub(super) receipt: [u8; 64],
}

/// Sends a call, and reads its reply. Both may hold a share that is sealed without a passphrase, so they are wiped.
pub(super) fn ask<T>(
    member: &Member,
    call: &LooseCall<'_>,
    read: impl FnOnce(&mut Reader<'_>) -> Result<T>,
) -> Result<T> {
    parse(&Zeroizing::new(member.call(&Zeroizing::new(call.to_bytes()))?), read)
}

pub(super) fn rest(reply: &mut Reader<'_>) -> Result<Vec<u8>> {
    Ok(reply.rest().into())
}

impl LooseKey {
    fn unseal(member: &Member, sealed: Sealed) -> Result<Self> {
        let (record, receipt) = ask(member, &LooseCall::Describe(sealed[..].into()), |reply| {
            Ok((Record::read(reply)?, *reply.array()?))
        })?;
        Ok(Self { member: member.clone(), record, sealed, receipt })
    }

    pub(super) fn read(member: &Member, directory: &Path, id: Fingerprint) -> Result<Self> {
        let path = storage::loose::path(directory, id);
        let sealed = file::read_regular(&path, "a loose key", file::SEALED_LIMIT).map_err(at(&path))?;
        let named = |key: Self| match key.record.id() == id {
            true => Ok(key),
            false => Err(Error::invalid(
                "loose key",
                format!("the file holds key {}, and is named for another", key.record.id()),
            )),
        };
        Self::unseal(member, sealed.into()).and_then(named).map_err(|error| error.in_file(path.display()))
    }

    /// The result is what the disk gives back, so a receipt never speaks for a file that does not open.
    pub(super) fn store(member: &Member, directory: &Path, sealed: Sealed) -> Result<Self> {
        let Self { record, sealed, .. } = Self::unseal(member, sealed)?;
        storage::loose::store(directory, record.id(), &sealed)?;
        Self::read(member, directory, record.id())
    }

    /// All that is public of it.
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// The key for [jobs](Key::job). It has no derived keys, and its committee is only its holders.
    pub fn signing_key(&self) -> Result<Key<Sign>> {
        let holders = Committee::from(self.record.holders(self.member.committee().signed())?);
        holders.linked_key(KEY_NAME, Some(Arc::new(self.clone())), self.member.fresh_memory())
    }

    /// This holder's parcel for a [`Recipient`](super::Recipient). **A quorum of parcels is the whole key.**
    pub fn export(&self, recipient: &[u8; 32]) -> Result<Vec<u8>> {
        ask(&self.member, &LooseCall::Export((self.sealed[..].into(), *recipient)), rest)
    }
}

#[doc(hidden)]
impl EnclaveHandle for LooseKey {
    fn member(&self) -> MemberId {
        self.member.id()
    }

    fn call(&self, request: &[u8]) -> Result<Vec<u8>> {
        let call = LooseCall::Sign((self.sealed[..].into(), SigningCall::from_bytes("call", request)?));
        self.member.call(&Zeroizing::new(call.to_bytes()))
    }
}

impl fmt::Debug for LooseKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LooseKey").field(&self.record.id()).finish()
    }
}
