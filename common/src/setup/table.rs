//! What members agree on, step by step, and the statements about it that operators sign.

use alloc::collections::{BTreeMap, BTreeSet};

use super::plan::Plan;
use crate::base::wire::{Reader, Writer};
use crate::math::ed25519::VerifyingKey;
use crate::math::group::{Group, Ristretto};
use crate::math::transcript::Transcript;
use crate::{Error, MemberId, Result, limits};

/// The length of an X-Wing public key: ML-KEM-768's, then X25519's.
pub const TRANSFER_KEY_LEN: usize = 1216;
/// What encryption to a transfer key adds: X-Wing's ciphertext and Poly1305's tag.
pub const TRANSFER_OVERHEAD: usize = 1120 + 16;

/// The public keys that an enclave makes for one run.
#[derive(Clone)]
pub struct EnclaveKeys {
    /// Signs shares once the committee stands.
    pub validity: [u8; 32],
    /// Receives dealt shares. A complaint opens one deal's encryption to it.
    pub deal: Ristretto,
    /// Receives all that the common keys depend on. No complaint touches it.
    pub transfer: [u8; TRANSFER_KEY_LEN],
}

impl EnclaveKeys {
    /// The length of the encoding.
    pub const LEN: usize = 32 + 32 + TRANSFER_KEY_LEN;

    /// Appends the encoding.
    pub fn write(&self, out: &mut Writer) {
        out.raw(&self.validity).raw(&self.deal.to_bytes()).raw(&self.transfer);
    }

    /// Reads the encoding.
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let validity = *reader.array()?;
        let deal =
            Ristretto::from_bytes(reader.raw(32)?).ok_or_else(|| reader.invalid("a deal key is no point"))?;
        Ok(Self { validity, deal, transfer: *reader.array()? })
    }

    /// What the enclave's attestation covers, and what its validity key signs.
    pub fn binding(&self, roster: &[u8; 32], member: MemberId) -> [u8; 64] {
        let hash = Transcript::new("enclave keys").bytes(roster).number(member.get().into());
        hash.bytes(&self.validity).point(&self.deal).bytes(&self.transfer).wide()
    }
}

/// One enclave for each member that showed exactly one.
pub struct Table {
    /// Their keys.
    pub enclaves: BTreeMap<MemberId, EnclaveKeys>,
    /// The hash of the epoch, the roster's id and the keys. Every later message is bound to it.
    pub digest: [u8; 32],
}

impl Table {
    /// Refuses strangers, and leaving out more members than the roster allows.
    pub fn new(plan: &Plan, enclaves: BTreeMap<MemberId, EnclaveKeys>) -> Result<Self> {
        if enclaves.len() < plan.fewest() || enclaves.keys().any(|&id| plan.roster.operator(id).is_none()) {
            return Err(Error::invalid("table", "it lists a stranger, or too few of the roster's members"));
        }
        let mut table = Self { enclaves, digest: [0; 32] };
        let mut out = Writer::default();
        table.write(&mut out);
        let hash = Transcript::new("table").number(plan.epoch()?.get()).bytes(&plan.roster.id());
        table.digest = hash.bytes(out.as_bytes()).digest();
        Ok(table)
    }

    /// Appends the encoding.
    pub fn write(&self, out: &mut Writer) {
        out.count(self.enclaves.len());
        for (&id, keys) in &self.enclaves {
            keys.write(out.member(id));
        }
    }

    /// Reads the encoding.
    pub fn read(plan: &Plan, reader: &mut Reader<'_>) -> Result<Self> {
        let entries = reader.list(limits::MEMBERS, |r| Ok((r.member()?, EnclaveKeys::read(r)?)))?;
        if !entries.is_sorted_by(|a, b| a.0 < b.0) {
            return Err(reader.invalid("the table's ids repeat, or are not in rising order"));
        }
        Self::new(plan, entries.into_iter().collect())
    }

    /// What an old operator signs to let the carried keys go to these enclaves.
    pub fn authorization(&self, plan: &Plan) -> [u8; 64] {
        let previous = plan.roster.previous().map_or([0; 32], |old| *old.as_bytes());
        Transcript::new("handover").bytes(&previous).bytes(&plan.roster.id()).bytes(&self.digest).wide()
    }
}

/// Whose deals count, once the complaints are judged.
#[derive(Clone, Debug, Default)]
pub struct Dealers {
    /// The new members who remain. Each of them dealt.
    pub members: BTreeSet<MemberId>,
    /// The old members whose resharings count.
    pub resharers: BTreeSet<MemberId>,
    /// The members whose contributions `n-t` members acknowledged.
    pub contributors: BTreeSet<MemberId>,
}

impl Dealers {
    /// Appends the encoding.
    pub fn write(&self, out: &mut Writer) {
        for set in [&self.members, &self.resharers, &self.contributors] {
            write_ids(out, set);
        }
    }

    /// Reads the encoding.
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        Ok(Self { members: read_ids(reader)?, resharers: read_ids(reader)?, contributors: read_ids(reader)? })
    }

    /// What an operator signs to certify the outcome. `deals` is the hash of the deals that count,
    /// and so of every commitment and of every contribution's hash.
    pub fn outcome(&self, table: &Table, deals: &[u8; 32]) -> [u8; 64] {
        let mut out = Writer::default();
        self.write(&mut out);
        Transcript::new("outcome").bytes(&table.digest).bytes(out.as_bytes()).bytes(deals).wide()
    }
}

/// Appends a set of ids.
pub fn write_ids(out: &mut Writer, ids: &BTreeSet<MemberId>) {
    out.count(ids.len());
    for &id in ids {
        out.member(id);
    }
}

/// Reads a set of ids.
pub fn read_ids(reader: &mut Reader<'_>) -> Result<BTreeSet<MemberId>> {
    let ids = reader.list(limits::MEMBERS, Reader::member)?;
    if !ids.is_sorted_by(|a, b| a < b) {
        return Err(reader.invalid("its ids repeat, or are not in rising order"));
    }
    Ok(ids.into_iter().collect())
}

/// Appends operators' signatures.
pub fn write_signatures(out: &mut Writer, signatures: &[(MemberId, [u8; 64])]) {
    out.count(signatures.len());
    for (id, signature) in signatures {
        out.member(*id).raw(signature);
    }
}

/// Reads operators' signatures, and counts the distinct operators who signed `statement`, up to `need`.
pub fn count_signers(
    reader: &mut Reader<'_>,
    statement: &[u8; 64],
    need: usize,
    operator: impl Fn(MemberId) -> Option<[u8; 32]>,
) -> Result<usize> {
    let signatures = reader.list(limits::MEMBERS, |r| Ok((r.member()?, r.array::<64>()?)))?;
    let holds = |(id, signature): &(MemberId, &[u8; 64])| {
        let key = operator(*id).and_then(|key| VerifyingKey::from_bytes(&key));
        key.is_some_and(|key| key.verify(statement, *signature))
    };
    let one_each: BTreeMap<_, _> = signatures.into_iter().collect();
    Ok(one_each.into_iter().filter(holds).take(need).count())
}
