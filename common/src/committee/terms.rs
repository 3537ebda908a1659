//! What a committee keeps of its roster, so that the next handover can be compared with it.

use alloc::string::String;
use alloc::vec::Vec;

use crate::base::codec::Codec;
use crate::base::wire::{Reader, Writer, coded};
use crate::{MemberId, Result, limits};

/// The most advisories that a policy may accept.
pub const ADVISORIES: usize = 256;

/// The id that Intel's certificate gives one machine.
pub type Ppid = [u8; 16];

coded! {
    /// What Intel says of an SGX machine's firmware. No policy accepts a revoked one.
    TcbStatus, "TCB status" {
        /// Nothing is needed.
        UpToDate = 1, "UpToDate";
        /// The enclave must defend itself against some advisories.
        SwHardeningNeeded = 2, "SWHardeningNeeded";
        /// A firmware setting, such as hyper-threading, leaves it exposed.
        ConfigurationNeeded = 3, "ConfigurationNeeded";
        /// Both of the last two.
        ConfigurationAndSwHardeningNeeded = 4, "ConfigurationAndSWHardeningNeeded";
        /// The firmware has known flaws.
        OutOfDate = 5, "OutOfDate";
        /// The firmware has known flaws, and a setting leaves it exposed too.
        OutOfDateConfigurationNeeded = 6, "OutOfDateConfigurationNeeded";
    }
}

/// The fields that version 2 adds to a committee's body.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Terms {
    /// How much weight may be missing from the endorsements.
    pub absent: u16,
    /// The operator key of each member that was left out, in their order.
    pub left_out_operators: Vec<[u8; 32]>,
    /// The names of the common keys that someone may have read, rising.
    pub exposed: Vec<String>,
    /// The machines that members are pinned to, by rising id.
    pub ppids: Vec<(MemberId, Ppid)>,
    /// The TCB statuses that the policy accepted.
    pub tcb_statuses: Vec<TcbStatus>,
    /// The advisories that the policy accepted.
    pub advisories: Vec<String>,
    /// The chain on whose log the committee was made, if any.
    pub chain: Option<String>,
    /// The weight of each member, those left out included, by rising id. It is empty if all weigh 1.
    pub weights: Vec<u16>,
}

impl Terms {
    pub(super) fn write(&self, out: &mut Writer) {
        out.u16(self.absent);
        out.count(self.left_out_operators.len()).raw(self.left_out_operators.as_flattened());
        write_names(out, &self.exposed);
        self.ppids.write(out);
        write_statuses(out, &self.tcb_statuses);
        write_names(out, &self.advisories);
        self.chain.write(out);
        self.weights.write(out);
    }

    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        Ok(Self {
            absent: reader.u16()?,
            left_out_operators: reader.list(limits::MEMBERS, |r| Ok(*r.array()?))?,
            exposed: read_names(reader, limits::KEYS)?,
            ppids: read_ppids(reader)?,
            tcb_statuses: read_statuses(reader)?,
            advisories: read_names(reader, ADVISORIES)?,
            chain: Codec::read(reader)?,
            weights: reader.list(limits::MEMBERS, Reader::u16)?,
        })
    }
}

/// Whether `id` has the form of an advisory's, such as `INTEL-SA-00615`.
pub fn is_advisory(id: &str) -> bool {
    let allowed = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '-';
    (1..=limits::NAME).contains(&id.len()) && id.chars().all(allowed)
}

pub(crate) fn write_names(out: &mut Writer, names: &[String]) {
    out.count(names.len());
    for name in names {
        out.bytes(name.as_bytes());
    }
}

pub(crate) fn read_names(reader: &mut Reader<'_>, limit: usize) -> Result<Vec<String>> {
    reader.list(limit, |r| Ok(r.text(limits::NAME)?.into()))
}

pub(crate) fn read_ppids(reader: &mut Reader<'_>) -> Result<Vec<(MemberId, Ppid)>> {
    reader.list(limits::MEMBERS, |r| Ok((r.member()?, *r.array()?)))
}

pub(crate) fn write_statuses(out: &mut Writer, statuses: &[TcbStatus]) {
    out.count(statuses.len());
    for status in statuses {
        out.u8(status.code());
    }
}

pub(crate) fn read_statuses(reader: &mut Reader<'_>) -> Result<Vec<TcbStatus>> {
    reader.list(TcbStatus::ALL.len(), |r| TcbStatus::from_code(r.u8()?))
}
