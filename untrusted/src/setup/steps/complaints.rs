//! Judging complaints, which fixes the dealers.

use std::collections::{BTreeMap, BTreeSet};

use quorate_common::MemberId;
use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::setup::{Role, resharers_needed};

use super::messages::{Accusation, PerRole, Report};
use super::{Next, Outgoing, Result, Steps, Verdicts};
use crate::setup::{Reason, SetupError, Step};

impl Steps {
    pub(super) fn judge(&mut self, verdicts: Verdicts) -> Result<Next> {
        let (mut reports, mut failed) = (BTreeMap::new(), Vec::new());
        for (member, verdict) in verdicts {
            match verdict.and_then(|bytes| {
                Report::from_bytes("report", &bytes).map_err(|_| Reason::Malformed(Step::Complain))
            }) {
                Ok(report) => drop(reports.insert(member, report)),
                Err(reason) => failed.push((member, reason)),
            }
        }
        self.dealers.resharers = self.hear_complaints(&reports)?;
        for (member, reason) in failed {
            self.leave_out(member, reason);
        }
        self.check_remaining(false)?;

        let (have, need) = (self.dealers.resharers.len(), self.plan.resharers_needed());
        if have < need {
            let short = self.plan.carried_keys().filter(|(_, key)| resharers_needed(&key.spec) > have);
            let keys = short.map(|(_, key)| key.spec.name.clone()).collect();
            return Err(SetupError::TooFewResharings { have, need, keys });
        }
        reports.retain(|member, _| self.dealers.members.contains(member));
        let counts = |dealer: &MemberId| {
            reports.values().filter(|report| report.held.contains(dealer)).count() >= self.plan.n_minus_t()
        };
        self.dealers.contributors = self.dealers.members.iter().copied().filter(counts).collect();
        let need = usize::from(self.plan.roster.faults()) + 1;
        SetupError::require(Step::Complain, self.dealers.contributors.len(), need)?;

        let Some(enclave) = &self.enclave else { return Ok(Next::Say(Step::Extract, Outgoing::default())) };
        let (deals, keys) = enclave.fix(&self.dealers)?;
        self.outcome = self.dealers.outcome(&*self.table()?, &deals);
        Ok(Next::Say(Step::Extract, Self::to_each(self.dealers.members.clone(), &keys)))
    }

    /// Gives the resharers who remain. Each complaint that is judged ends a dealer or an accuser, so
    /// the work is linear.
    fn hear_complaints(&mut self, reports: &BTreeMap<MemberId, Report>) -> Result<BTreeSet<MemberId>> {
        let (plan, table, deals) = (self.plan.clone(), self.table()?, std::mem::take(&mut self.deals));
        let mut convicted = BTreeSet::new();
        for (&accuser, report) in reports {
            for &Accusation { role, dealer, ref complaint } in &report.accusations {
                if convicted.contains(&(role, dealer)) {
                    continue;
                }
                let both = deals.get(&dealer).and_then(|bytes| PerRole::from_bytes("deals", bytes).ok());
                let deal = both
                    .filter(|_| self.passed.contains(&(role, dealer)))
                    .map(|both| if role == Role::Fresh { both.fresh } else { both.carried });
                if !deal.is_some_and(|deal| {
                    complaint.is_upheld(plan.context(&table, role, dealer), &deal, accuser)
                }) {
                    self.leave_out(accuser, Reason::FalseComplaint(dealer));
                    break;
                }
                convicted.insert((role, dealer));
                self.disqualify(role, dealer, Reason::WrongShare(accuser));
            }
        }
        let remaining =
            self.passed.iter().copied().filter(|deal| deal.0 == Role::Carried && !convicted.contains(deal));
        Ok(remaining.map(|(_, dealer)| dealer).collect())
    }
}
