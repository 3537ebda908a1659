//! Judging complaints, which fixes the dealers.

use std::collections::{BTreeMap, BTreeSet};

use quorate_common::internal::base::wire::{Reader, Writer};
use quorate_common::internal::setup::{
    Complaint, Deal, Role, Slot, log_holds, read_ids, resharers_needed, write_ids,
};
use quorate_common::{MemberId, limits};

use super::{Next, Protocol, Result, Speech, Verdicts};
use crate::setup::{Reason, SetupError, Step};

/// What a member broadcasts about the deals that it received.
#[derive(Default)]
pub struct Report {
    /// The members whose contributions it holds.
    pub acknowledged: BTreeSet<MemberId>,
    pub complaints: Vec<(Role, MemberId, Complaint)>,
}

impl Report {
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Writer::default();
        write_ids(&mut out, &self.acknowledged);
        out.count(self.complaints.len());
        for (role, dealer, complaint) in &self.complaints {
            complaint.write(out.u8(*role as u8).member(*dealer));
        }
        out.finish()
    }

    fn decode(bytes: &[u8]) -> quorate_common::Result<Self> {
        let mut reader = Reader::new("report", bytes);
        let acknowledged = read_ids(&mut reader)?;
        let complaints = reader.list(2 * limits::MEMBERS, |r| {
            Ok((Role::from_flag(r.flag()?), r.member()?, Complaint::read(r)?))
        })?;
        reader.finish()?;
        Ok(Self { acknowledged, complaints })
    }
}

/// Whether the complaint opens `accuser`'s shares of this deal, and one of them is wrong.
fn upheld(slot: Slot<'_>, deal: &[u8], accuser: MemberId, complaint: &Complaint) -> bool {
    let (Ok(deal), Some(keys)) = (Deal::read(slot, deal), slot.table.enclaves.get(&accuser)) else {
        return false;
    };
    let statement = Complaint::statement(keys.deal, deal.ephemeral, complaint.shared);
    log_holds(slot.complaint(accuser), &statement, &complaint.proof)
        && deal.open(accuser, &complaint.shared).is_none()
}

impl Protocol {
    pub(super) fn judge(&mut self, verdicts: Verdicts) -> Result<Next> {
        let (mut reports, mut failed) = (BTreeMap::new(), Vec::new());
        for (member, verdict) in verdicts {
            match verdict
                .and_then(|bytes| Report::decode(&bytes).map_err(|_| Reason::Malformed(Step::Complain)))
            {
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
            reports.values().filter(|report| report.acknowledged.contains(dealer)).count()
                >= self.plan.honest()
        };
        self.dealers.contributors = self.dealers.members.iter().copied().filter(counts).collect();
        let need = usize::from(self.plan.roster.faults()) + 1;
        SetupError::require(Step::Complain, self.dealers.contributors.len(), need)?;

        let Some(enclave) = &self.enclave else { return Ok(Next::Say(Step::Extract, Speech::default())) };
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
            for &(role, dealer, ref complaint) in &report.complaints {
                if convicted.contains(&(role, dealer)) {
                    continue;
                }
                let slot = Slot { plan: &plan, table: &table, role, dealer };
                if !deals.get(&(role, dealer)).is_some_and(|deal| upheld(slot, deal, accuser, complaint)) {
                    self.leave_out(accuser, Reason::FalseComplaint(dealer));
                    break;
                }
                convicted.insert((role, dealer));
                self.disqualify(role, dealer, Reason::WrongShare(accuser));
            }
        }
        let remaining = deals.into_keys().filter(|deal| deal.0 == Role::Carried && !convicted.contains(deal));
        Ok(remaining.map(|(_, dealer)| dealer).collect())
    }
}
