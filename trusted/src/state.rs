//! What an enclave keeps across restarts: its keys for one epoch, and nothing else.

use alloc::vec::Vec;

use quorate_common::internal::base::wire::Format;
use quorate_common::{Fingerprint, MemberId, Refusal, RefusalKind, Result, limits};
use zeroize::Zeroizing;

use crate::Platform;

const FORMAT: Format = Format { what: "sealed state", magic: *b"QRst", version: 1 };

/// 32 bytes that are wiped when dropped.
pub type Secret = Zeroizing<[u8; 32]>;

/// A member's secrets in one epoch.
#[derive(Clone)]
pub struct Secrets {
    /// The only committee with which these open.
    pub fingerprint: Fingerprint,
    /// Whose they are.
    pub member: MemberId,
    /// The seed of the validity key.
    pub validity: Secret,
    /// The root of the MAC keys, which all of the committee's enclaves share.
    pub mac: Secret,
    /// For each of the committee's keys, in its order: a share for each of the member's units, or a common
    /// key's seed.
    pub keys: Vec<Secret>,
}

impl Secrets {
    /// Seals them to this enclave.
    pub fn seal(&self, platform: &dyn Platform) -> Result<Vec<u8>, Refusal> {
        let mut out = FORMAT.writer(32 + 2 + 32 + 32 + 4 + 32 * self.keys.len());
        out.raw(self.fingerprint.as_bytes()).member(self.member);
        out.raw(self.validity.as_ref()).raw(self.mac.as_ref()).count(self.keys.len());
        for key in &self.keys {
            out.raw(key.as_ref());
        }
        platform.seal(&Zeroizing::new(out.finish()))
    }

    /// Opens what [`Secrets::seal`] made.
    pub fn unseal(platform: &dyn Platform, sealed: &[u8]) -> Result<Self, Refusal> {
        Self::read(&platform.unseal(sealed)?)
            .map_err(|error| Refusal::new(RefusalKind::Sealed, alloc::format!("{error}")))
    }

    fn read(bytes: &[u8]) -> Result<Self> {
        let mut reader = FORMAT.reader(bytes)?;
        let (fingerprint, member) = (Fingerprint::from_bytes(*reader.array()?), reader.member()?);
        let (validity, mac) = (Zeroizing::new(*reader.array()?), Zeroizing::new(*reader.array()?));
        let count = reader.count(limits::KEYS * limits::MEMBERS)?;
        // A vector that grew would leave copies behind.
        let mut keys = Vec::with_capacity(count.min(bytes.len() / 32));
        for _ in 0..count {
            keys.push(Zeroizing::new(*reader.array()?));
        }
        reader.finish()?;
        Ok(Self { fingerprint, member, validity, mac, keys })
    }
}
