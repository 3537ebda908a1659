//! Judging complaints, which fixes the dealers.

use std::collections::{BTreeMap, BTreeSet};

use quorate_common::MemberId;
use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::committee::quorum::Tally;
use quorate_common::internal::setup::resharers_needed;

use super::messages::{Accusation, PerRole, Report};
use super::{Result, Steps, Verdict};
use crate::setup::{Reason, SetupError, Step};

impl Steps {
    /// What this member has found, unless it has no enclave.
    pub fn report(&self) -> Option<Vec<u8>> {
        let report =
            || Report { held: self.holdings.contributions.clone(), accusations: self.accusations.clone() };
        self.enclave.as_ref().map(|_| report().to_bytes())
    }

    pub fn take_report(&mut self, member: MemberId, verdict: Verdict) {
        let read =
            |bytes: &[u8]| Report::from_bytes("report", bytes).map_err(|_| Reason::Malformed(Step::Complain));
        match verdict.and_then(|bytes| read(&bytes)) {
            Ok(report) => _ = self.reports.insert(member, report),
            Err(reason) => self.leave_out(member, reason),
        }
    }

    /// The readable reports so far, towards `n-t`.
    pub fn good_reports(&self) -> Tally {
        self.count(self.reports.keys(), self.plan.n_minus_t())
    }

    /// Judges the complaints, and settles whose deals and contributions count. All hosts settle the same.
    pub fn judge(&mut self) -> Result<()> {
        let mut reports = std::mem::take(&mut self.reports);
        self.hear_complaints(&reports)?;
        self.check_remaining()?;
        let resharings = self.good_resharings();
        if !resharings.is_reached() {
            let (have, need) = (resharings.have(), resharings.need());
            let short = self.plan.carried_keys().filter(|(_, key)| resharers_needed(&key.spec) > have);
            return Err(SetupError::TooFewResharings {
                have,
                need,
                keys: short.map(|(_, key)| key.spec.name.clone()).collect(),
            });
        }
        reports.retain(|member, _| self.members().contains(member));
        self.is_fixed = true;
        if self.plan.needs_contributions() { self.choose_contributors(&reports) } else { Ok(()) }
    }

    /// Each complaint that is judged disqualifies a dealer or its accuser, so the work is linear.
    fn hear_complaints(&mut self, reports: &BTreeMap<MemberId, Report>) -> Result<()> {
        let (plan, table, deals) = (self.plan.clone(), self.table()?, std::mem::take(&mut self.deals));
        let mut convicted = BTreeSet::new();
        for (&accuser, report) in reports {
            for &Accusation { role, dealer, ref complaint } in &report.accusations {
                if convicted.contains(&(role, dealer)) {
                    continue;
                }
                let both = deals.get(&dealer).and_then(|bytes| PerRole::from_bytes("deals", bytes).ok());
                if !both.is_some_and(|both| {
                    complaint.is_upheld(plan.context(&table, role, dealer), both.of(role), accuser)
                }) {
                    self.leave_out(accuser, Reason::FalseComplaint(dealer));
                    break;
                }
                convicted.insert((role, dealer));
                self.disqualify(role, dealer, Reason::WrongShare(accuser));
            }
        }
        Ok(())
    }

    /// A contribution counts if more than `t` members hold it, so that an honest one can forward it. More
    /// than `t` must count: a host can forge its own deal, so only an honest dealer's is secret.
    fn choose_contributors(&mut self, reports: &BTreeMap<MemberId, Report>) -> Result<()> {
        let counts = |dealer: &MemberId| {
            let holders = reports.iter().filter(|(_, report)| report.held.contains(dealer));
            self.count(holders.map(|(member, _)| member), self.plan.t_plus_1()).is_reached()
        };
        let contributors: BTreeSet<_> = self.dealers.dealers.iter().copied().filter(counts).collect();
        SetupError::require(Step::Complain, &self.count(&contributors, self.plan.t_plus_1()))?;
        let lacks = |member: &MemberId| {
            reports.get(member).is_none_or(|report| !report.held.is_superset(&contributors))
        };
        self.lacking = self.members().iter().copied().filter(lacks).collect();
        self.dealers.contributors = contributors;
        Ok(())
    }
}
