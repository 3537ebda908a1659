//! From stakes to weights, and how much stake each key then withstands.

use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::draft::{at, check_weights, require};
use super::{Field, Problem, RosterError};
use crate::{KeySpec, Variant, limits};

/// Weights that stand for stakes.
///
/// Rounding gives some members more weight than their stake deserves, and an attacker would pick those. So
/// the figures here are not `t/n` of the stake: each is the exact least over all sets of members.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Apportionment {
    weights: Vec<u16>,
    total_stake: u128,
    /// For each weight from 0 to the total, the least stake of any members that weigh at least that.
    least: Vec<u128>,
}

/// The least stake that could harm one key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeyRisk {
    /// That of members who reach its quorum, and so can sign, decrypt or foresee coins by themselves.
    pub to_break: u128,
    /// That of members without whom the others have no quorum.
    pub to_stall: u128,
    /// The smallest stake, if one broken enclave is enough: it reveals a common key, and makes members
    /// disagree on a split key without forensics.
    pub with_a_broken_enclave: Option<u128>,
}

/// Shares `total_weight` out in proportion to `stakes`, with at least 1 for each.
///
/// Those whose share would be less than 1 get 1, and the others share the rest by Hamilton's method: each gets
/// its whole part, and the largest remainders one more. Of equal remainders the earlier wins, so give the
/// stakes by rising id, as every other node does.
///
/// ```
/// use quorate::{KeySpec, Quorum, Scheme, setup};
///
/// let shared = setup::apportion(&[2_900, 2_600, 2_000, 1_500, 990, 10], 20, 6)?;
/// assert_eq!(shared.weights(), [5, 5, 4, 3, 2, 1]);
///
/// let votes = KeySpec::new("votes", Scheme::SplitSignature, Quorum::new(14)?);
/// assert_eq!(shared.risk(&votes).to_stall, 3_000);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// For a stake of zero, stakes too large to compute with, a total that is too small or too large, and a member
/// who would weigh more than `faults`. [`Field::Weight`] counts among `stakes`.
pub fn apportion(stakes: &[u128], total_weight: u16, faults: u16) -> Result<Apportionment, RosterError> {
    let (members, total) = (stakes.len(), usize::from(total_weight));
    require(members > 0, Field::Members, Problem::NoMembers)?;
    require(total <= limits::MEMBERS, Field::TotalWeight, Problem::TooMuchWeight(total))?;
    require(total >= members, Field::TotalWeight, Problem::TooLittleWeight(members))?;
    let mut total_stake = 0u128;
    for (i, &stake) in stakes.iter().enumerate() {
        require(stake > 0, Field::Weight(i), Problem::NoStake)?;
        let sum = total_stake.checked_add(stake).filter(|sum| sum.checked_mul(total_weight.into()).is_some());
        total_stake = sum.ok_or_else(|| at(Field::Weight(i))(Problem::StakeOverflow))?;
    }
    let weights = hamilton(stakes, total_stake, total_weight);
    check_weights(&weights, faults)?;
    Ok(Apportionment { least: knapsack(stakes, &weights, total), weights, total_stake })
}

/// `stake` is the sum of `stakes`, and `units` at least their number.
fn hamilton(stakes: &[u128], mut stake: u128, units: u16) -> Vec<u16> {
    let (mut units, mut rising) = (u128::from(units), stakes.to_vec());
    rising.sort_unstable();
    // Each small stake that is rounded up leaves less for the others, which may make the next one small.
    let mut smallest_sharing = 0;
    for own in rising {
        if own * units >= stake {
            smallest_sharing = own;
            break;
        }
        (stake, units) = (stake - own, units - 1);
    }
    let quota = |&own: &u128| {
        if own < smallest_sharing { (1, 0) } else { (own * units / stake, own * units % stake) }
    };
    let mut quotas: Vec<(u128, u128)> = stakes.iter().map(quota).collect();
    let spare = quotas.iter().map(|&(_, remainder)| remainder).sum::<u128>() / stake;
    let mut by_remainder: Vec<_> = quotas.iter_mut().collect();
    by_remainder.sort_by_key(|(_, remainder)| Reverse(*remainder));
    by_remainder.into_iter().zip(0..spare).for_each(|((whole, _), _)| *whole += 1);
    quotas.into_iter().map(|(whole, _)| whole.try_into().unwrap_or(u16::MAX)).collect()
}

/// The 0/1 knapsack, by dynamic programming over the weight.
fn knapsack(stakes: &[u128], weights: &[u16], total: usize) -> Vec<u128> {
    let mut least = vec![u128::MAX; total + 1];
    least.iter_mut().take(1).for_each(|nobody| *nobody = 0);
    for (&stake, &weight) in stakes.iter().zip(weights) {
        let without = least.clone();
        let rest = core::iter::repeat_n(&0, weight.into()).chain(&without);
        least.iter_mut().zip(rest).for_each(|(best, rest)| *best = stake.saturating_add(*rest).min(*best));
    }
    least
}

impl Apportionment {
    /// The weights, in the order of the stakes.
    pub fn weights(&self) -> &[u16] {
        &self.weights
    }

    /// The sum of the stakes.
    pub fn total_stake(&self) -> u128 {
        self.total_stake
    }

    /// The least stake of any members that weigh `weight` or more, or else all of it. With `t+1`, it is the
    /// least that could break what the committee assumes.
    pub fn least_stake(&self, weight: usize) -> u128 {
        self.least.get(weight).copied().unwrap_or(self.total_stake)
    }

    /// The least stake that could harm a key with these settings.
    pub fn risk(&self, key: &KeySpec) -> KeyRisk {
        let trusts_enclaves = key.scheme.variant() != Variant::Standard && !key.has_forensics();
        KeyRisk {
            to_break: self.least_stake(key.quorum.count()),
            to_stall: self.least_stake(self.least.len().saturating_sub(key.quorum.count())),
            with_a_broken_enclave: trusts_enclaves.then(|| self.least_stake(1)),
        }
    }
}
