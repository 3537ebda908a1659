//! From stakes to weights.

use std::mem::MaybeUninit;

use quorate::{limits, setup};

use crate::arguments::{QuorateList, QuorateMemory};
use crate::error::{Failure, QuorateError, create, free};

/// Weights that stand for stakes. Free it with `quorate_apportionment_free`.
#[repr(C)]
pub struct QuorateApportionment {
    /// In the order of the stakes.
    weights: QuorateList<'static, u16>,
    /// For each weight from 0 to the total, the least stake of any members who weigh at least that. A key
    /// with quorum `q` is broken by the stake at `q`, and stalled by that at `n-q+1`.
    least_stake: QuorateList<'static, u64>,
    /// Private.
    memory: Box<QuorateMemory>,
}

/// Shares `total_weight` out in proportion to `stakes`, with at least 1 and at most `faults` for each. Ties go
/// to the earlier, so list the stakes by rising id. Their sum must fit 64 bits.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_apportion(
    stakes: QuorateList<'_, u64>,
    total_weight: u16,
    faults: u16,
    out: Option<&mut MaybeUninit<*mut QuorateApportionment>>,
) -> Option<Box<QuorateError>> {
    create(out, || {
        let stakes = stakes.get("stakes")?;
        limits::check("stakes", stakes.len(), limits::MEMBERS)?;
        let stakes: Vec<u128> = stakes.iter().map(|&stake| stake.into()).collect();
        let shared = setup::apportion(&stakes, total_weight, faults)?;
        let least = (0..=total_weight.into()).map(|weight| u64::try_from(shared.least_stake(weight)));
        let least = least.collect::<Result<_, _>>();
        let least = least.map_err(|_| Failure::invalid("stakes", "their sum needs more than 64 bits"))?;
        let mut memory = Box::<QuorateMemory>::default();
        Ok(QuorateApportionment {
            weights: memory.list(shared.weights().to_vec()),
            least_stake: memory.list(least),
            memory,
        })
    })
}

/// Frees what `quorate_apportion` gave.
#[unsafe(no_mangle)]
pub extern "C" fn quorate_apportionment_free(apportionment: Option<Box<QuorateApportionment>>) {
    free(apportionment);
}
