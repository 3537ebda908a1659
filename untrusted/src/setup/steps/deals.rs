//! Dealing, and having the enclave check what the others dealt.

use quorate_common::MemberId;
use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::calls::setup::Checked;
use quorate_common::internal::committee::Endorsements;
use quorate_common::internal::setup::{Deal, Role};

use super::enclave::release;
use super::messages::{Accusation, PerRole, Report};
use super::{Incoming, Letters, Next, Outgoing, Result, Steps};
use crate::setup::{Event, Reason, Step};

fn pair(fresh: &[u8], carried: &[u8]) -> Vec<u8> {
    PerRole { fresh: fresh.into(), carried: carried.into() }.to_bytes()
}

fn unpair(bytes: &[u8]) -> Option<PerRole<'_>> {
    PerRole::from_bytes("deals", bytes).ok()
}

impl Steps {
    pub(super) fn deal(&mut self, authorization: &Endorsements) -> Result<Next> {
        let table = self.table()?;
        let fresh =
            self.enclave.as_ref().map(|enclave| enclave.deal(&table)).transpose()?.unwrap_or_default();
        let old = self.old_enclave.take().filter(|_| self.plan.resharers_needed() > 0);
        let carried =
            old.map(|old| release(&old, &self.plan, &table, authorization)).transpose()?.unwrap_or_default();

        let letter = |letters: &Letters, to| letters.get(to).cloned().unwrap_or_default();
        let letters = table
            .enclaves
            .keys()
            .map(|to| (*to, pair(&letter(&fresh.letters, to), &letter(&carried.letters, to))));
        Ok(Next::Say(
            Step::Deal,
            Outgoing { value: Some(pair(&fresh.deal, &carried.deal)), letters: letters.collect() },
        ))
    }

    pub(super) fn check_deals(&mut self, heard: Incoming) -> Result<Next> {
        let (old_members, carries) = (self.old_members(), self.plan.resharers_needed() > 0);
        let mut report = Report::default();
        for (&dealer, verdict) in &heard.verdicts {
            self.deals.extend(verdict.iter().map(|value| (dealer, value.clone())));
            let deals = match verdict {
                Ok(value) => unpair(value).ok_or(Reason::Malformed(Step::Deal)),
                Err(reason) => Err(reason.clone()),
            };
            let letters = heard.letters.get(&dealer).and_then(|letter| unpair(letter)).unwrap_or_default();
            if self.dealers.members.contains(&dealer) {
                let deal = deals.as_ref().map(|deals| &*deals.fresh).map_err(Reason::clone);
                self.check_deal(Role::Fresh, dealer, deal, &letters.fresh, &mut report)?;
            }
            // An old operator whose machine is lost has nothing to reshare, and that is no fault.
            let resharing = deals.as_ref().map(|deals| &*deals.carried).map_err(Reason::clone);
            if carries && old_members.contains(&dealer) && resharing != Ok(&[]) {
                self.check_deal(Role::Carried, dealer, resharing, &letters.carried, &mut report)?;
            }
        }
        self.check_remaining(true)?;
        let value = self.enclave.is_some().then(|| report.to_bytes());
        Ok(Next::Say(Step::Complain, Outgoing { value, letters: Letters::new() }))
    }

    fn check_deal(
        &mut self,
        role: Role,
        dealer: MemberId,
        deal: std::result::Result<&[u8], Reason>,
        letter: &[u8],
        report: &mut Report,
    ) -> Result<()> {
        let verdict = match deal {
            Ok(bytes) => self.inspect(role, dealer, bytes, letter)?,
            Err(reason) => Err(reason),
        };
        let checked = match verdict {
            Ok(passed) => passed,
            Err(reason) => {
                self.disqualify(role, dealer, reason);
                return Ok(());
            }
        };
        self.passed.insert((role, dealer));
        match (checked.complaint, role) {
            (Some(complaint), _) => report.accusations.push(Accusation { role, dealer, complaint }),
            _ if self.enclave.is_none() => {}
            (None, Role::Fresh) if checked.held => drop(report.held.insert(dealer)),
            (None, Role::Fresh) => {
                self.ignore(dealer, "its contribution is missing, or not the one in its deal")
            }
            (None, Role::Carried) if checked.held => {}
            (None, Role::Carried) => {
                self.ignore(dealer, "its common keys are missing, or not the old committee's")
            }
        }
        Ok(())
    }

    /// The enclave must decode each deal anyway, so the host does that only if it has no enclave.
    fn inspect(
        &self,
        role: Role,
        dealer: MemberId,
        deal: &[u8],
        letter: &[u8],
    ) -> Result<std::result::Result<Checked, Reason>> {
        let table = self.table()?;
        let verdict = match &self.enclave {
            Some(enclave) => enclave.check(role, dealer, deal, letter)?,
            None => Deal::read(self.plan.context(&table, role, dealer), deal).map(|_| Checked::default()),
        };
        Ok(verdict.map_err(Reason::of_deal))
    }

    /// A wrong resharing says nothing about the member's new enclave, which may be the cure for it.
    pub(super) fn disqualify(&mut self, role: Role, dealer: MemberId, reason: Reason) {
        match role {
            Role::Fresh => self.leave_out(dealer, reason),
            Role::Carried => self.events.push(Event::ResharingRejected { member: dealer, reason }),
        }
    }
}
