//! The chain's side of a run.

use std::mem::MaybeUninit;
use std::sync::Mutex;

use quorate::Succession;
use quorate::setup::log::{Ledger, Status};

use crate::arguments::{QuorateBuffer, QuorateBytes, QuorateList, required};
use crate::committee::QuorateCommittee;
use crate::error::{QuorateError, create, create_optional, free, give, guard, lock};
use crate::roster::QuorateRoster;

/// What every node knows of one run. It holds no secret, and depends on the final blocks alone.
pub struct QuorateLedger(Mutex<Ledger>);

/// Where a run stands.
#[repr(C)]
#[derive(Default)]
pub enum QuorateStatus {
    /// It may still succeed.
    #[default]
    Open,
    /// It has made a committee, to which the chain switches.
    Succeeded,
    /// The block at `until` is final, and the old epoch goes on.
    Abandoned,
}

/// The ledger of a run with no entries yet. `previous` is the committee that hands over, or null for the first.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_ledger_new(
    roster: Option<&QuorateRoster>,
    previous: Option<&QuorateCommittee>,
    out: Option<&mut MaybeUninit<*mut QuorateLedger>>,
) -> Option<Box<QuorateError>> {
    create(out, || {
        let ledger = Ledger::new(&required(roster, "roster")?.0, previous.map(|previous| &previous.0))?;
        Ok(QuorateLedger(Mutex::new(ledger)))
    })
}

/// Whether the next block could admit this entry. Use it in the mempool, and to judge a proposal.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_ledger_check(
    ledger: Option<&QuorateLedger>,
    entry: QuorateBytes<'_>,
) -> Option<Box<QuorateError>> {
    guard(|| Ok(lock(&required(ledger, "ledger")?.0)?.check(entry.get("entry")?)?))
}

/// Takes the entries of the final block at `height`, and passes over those that it does not admit.
/// Heights must rise.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_ledger_finalize(
    ledger: Option<&QuorateLedger>,
    height: u64,
    entries: QuorateList<'_, QuorateBytes<'_>>,
) -> Option<Box<QuorateError>> {
    guard(|| {
        let entries = entries.map("entries", |entry| entry.get("entry"))?;
        Ok(lock(&required(ledger, "ledger")?.0)?.finalize(height, entries)?)
    })
}

/// Where the run stands.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_ledger_status(
    ledger: Option<&QuorateLedger>,
    out: Option<&mut MaybeUninit<QuorateStatus>>,
) -> Option<Box<QuorateError>> {
    give(out, || {
        Ok(match lock(&required(ledger, "ledger")?.0)?.status() {
            Status::Open => QuorateStatus::Open,
            Status::Succeeded(_) => QuorateStatus::Succeeded,
            Status::Abandoned => QuorateStatus::Abandoned,
        })
    })
}

/// The new committee, or null unless the run has succeeded.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_ledger_committee(
    ledger: Option<&QuorateLedger>,
    out: Option<&mut MaybeUninit<*mut QuorateCommittee>>,
) -> Option<Box<QuorateError>> {
    create_optional(out, || {
        Ok(match lock(&required(ledger, "ledger")?.0)?.status() {
            Status::Succeeded(committee) => Some(QuorateCommittee(committee.clone())),
            Status::Open | Status::Abandoned => None,
        })
    })
}

/// The proof that the new committee succeeds the old. It is empty until the old `n-t` have signed.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_ledger_succession(
    ledger: Option<&QuorateLedger>,
    buffer: QuorateBuffer<'_>,
    len: Option<&mut MaybeUninit<usize>>,
) -> Option<Box<QuorateError>> {
    let proof = |ledger: &Ledger| ledger.succession().map(Succession::to_bytes).unwrap_or_default();
    guard(|| buffer.fill(len, || Ok(proof(&*lock(&required(ledger, "ledger")?.0)?))))
}

/// The most bytes in an entry. A block must have room for one.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_ledger_max_entry_len(
    ledger: Option<&QuorateLedger>,
    out: Option<&mut MaybeUninit<usize>>,
) -> Option<Box<QuorateError>> {
    give(out, || Ok(lock(&required(ledger, "ledger")?.0)?.max_entry_len()))
}

/// Frees a ledger.
#[unsafe(no_mangle)]
pub extern "C" fn quorate_ledger_free(ledger: Option<Box<QuorateLedger>>) {
    free(ledger);
}
