//! The enclaves of a run, and whose deals count.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

use crate::base::codec::Codec;
use crate::base::ids::ShareIndex;
use crate::base::wire::{Reader, Writer};
use crate::math::group::{Group, Ristretto};
use crate::math::transcript::Transcript;
use crate::{MemberId, Result, message};

/// The length of an X-Wing public key: ML-KEM-768's, then X25519's.
pub const TRANSFER_KEY_LEN: usize = 1216;
/// What encryption to a transfer key adds: X-Wing's ciphertext and Poly1305's tag.
pub const TRANSFER_OVERHEAD: usize = 1120 + 16;

/// The public keys that an enclave makes for one run.
#[derive(Clone, PartialEq, Eq)]
pub struct EnclaveKeys {
    /// Signs shares once the committee stands.
    pub validity: [u8; 32],
    /// Receives dealt shares. A complaint opens one deal's encryption to it.
    pub deal: Ristretto,
    /// Receives all that the common keys depend on. No complaint touches it.
    pub transfer: [u8; TRANSFER_KEY_LEN],
}

impl Codec<'_> for EnclaveKeys {
    fn len(&self) -> usize {
        Self::LEN
    }

    fn write(&self, out: &mut Writer) {
        out.raw(&self.validity).raw(&self.deal.to_bytes()).raw(&self.transfer);
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        Ok(Self { validity: *from.array()?, deal: read_point(from)?, transfer: *from.array()? })
    }
}

pub(super) fn read_point(from: &mut Reader<'_>) -> Result<Ristretto> {
    Ristretto::from_bytes(from.raw(Ristretto::LEN)?).ok_or_else(|| from.invalid("it holds an invalid point"))
}

impl EnclaveKeys {
    /// The length of the encoding.
    pub const LEN: usize = 32 + 32 + TRANSFER_KEY_LEN;

    /// What the enclave's attestation covers, and what its validity key signs.
    pub fn binding(&self, roster: &[u8; 32], member: MemberId) -> [u8; 64] {
        let hash = Transcript::new("enclave keys").bytes(roster).number(member.get().into());
        hash.bytes(&self.validity).point(&self.deal).bytes(&self.transfer).wide()
    }
}

/// Each member's enclave.
pub type Enclaves = BTreeMap<MemberId, EnclaveKeys>;

/// For each recipient, the points at which its shares are evaluated.
pub type SharePoints = BTreeMap<MemberId, Vec<ShareIndex>>;

/// One enclave for each member that showed exactly one.
pub struct Table {
    /// Their keys.
    pub enclaves: Enclaves,
    /// Where each is dealt its shares.
    pub points: SharePoints,
    /// The hash of the epoch, the roster's id and the keys. Every later message is bound to it.
    pub digest: [u8; 32],
    /// The hash that resharings are bound to instead. It covers `digest`.
    pub release: [u8; 32],
}

message! {
    /// Whose deals count, once the complaints are judged.
    #[derive(Clone, Debug, Default)]
    pub struct Dealers {
        /// The new members who remain.
        pub members: BTreeSet<MemberId>,
        /// Those of them whose deals count. On a log, a member who is silent stays without having dealt.
        pub dealers: BTreeSet<MemberId>,
        /// The old members whose resharings count.
        pub resharers: BTreeSet<MemberId>,
        /// The dealers whose contributions more than `t` members hold.
        pub contributors: BTreeSet<MemberId>,
    }
}

impl Dealers {
    /// What an operator signs to certify the outcome. `deals` is the hash of the deals that count,
    /// and so of every commitment and of every contribution's hash.
    pub fn outcome(&self, table: &Table, deals: &[u8; 32]) -> [u8; 64] {
        Transcript::new("outcome").bytes(&table.digest).bytes(&self.to_bytes()).bytes(deals).wide()
    }
}
