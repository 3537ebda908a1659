//! Dealing, and having the enclave check what the others dealt.

use quorate_common::MemberId;
use quorate_common::internal::base::wire::Reader;
use quorate_common::internal::committee::Endorsements;
use quorate_common::internal::setup::{Deal, Role, Slot};

use super::complaints::Report;
use super::{Heard, Letters, Next, Protocol, Result, Speech, pair};
use crate::setup::enclave::{Checked, release};
use crate::setup::{Event, Reason, Step};

/// Splits a value or a letter into its parts for the fresh deal and for the resharing.
fn unpair(bytes: &[u8]) -> Option<[&[u8]; 2]> {
    let mut reader = Reader::new("pair", bytes);
    let parts = [reader.bytes(bytes.len()).ok()?, reader.bytes(bytes.len()).ok()?];
    reader.finish().ok().map(|()| parts)
}

impl Protocol {
    pub(super) fn deal(&mut self, authorization: &Endorsements) -> Result<Next> {
        let table = self.table()?;
        let fresh =
            self.enclave.as_ref().map(|enclave| enclave.deal(&table)).transpose()?.unwrap_or_default();
        let old = self.old_enclave.take().filter(|_| self.plan.resharers_needed() > 0);
        let carried =
            old.map(|old| release(&old, &self.plan, &table, authorization)).transpose()?.unwrap_or_default();

        let letter = |letters: &Letters, to| letters.get(to).cloned().unwrap_or_default();
        let letters =
            table.enclaves.keys().map(|to| (*to, pair(&letter(&fresh.1, to), &letter(&carried.1, to))));
        Ok(Next::Say(
            Step::Deal,
            Speech { value: Some(pair(&fresh.0, &carried.0)), letters: letters.collect() },
        ))
    }

    pub(super) fn check_deals(&mut self, heard: Heard) -> Result<Next> {
        let (old_members, carries) = (self.old_members(), self.plan.resharers_needed() > 0);
        let mut report = Report::default();
        for (&dealer, verdict) in &heard.verdicts {
            let deals = match verdict {
                Ok(value) => unpair(value).ok_or(Reason::Malformed(Step::Deal)),
                Err(reason) => Err(reason.clone()),
            };
            let letters = heard.letters.get(&dealer).and_then(|letter| unpair(letter)).unwrap_or_default();
            if self.dealers.members.contains(&dealer) {
                let deal = deals.clone().map(|[fresh, _]| fresh);
                self.check_deal(Role::Fresh, dealer, deal, letters[0], &mut report)?;
            }
            // An old operator whose machine is lost has nothing to reshare, and that is no fault.
            let resharing = deals.map(|[_, carried]| carried);
            if carries && old_members.contains(&dealer) && resharing != Ok(&[]) {
                self.check_deal(Role::Carried, dealer, resharing, letters[1], &mut report)?;
            }
        }
        self.check_remaining(true)?;
        let value = self.enclave.is_some().then(|| report.encode());
        Ok(Next::Say(Step::Complain, Speech { value, letters: Letters::new() }))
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
            Ok(bytes) => self.inspect(role, dealer, bytes, letter)?.map(|checked| (bytes, checked)),
            Err(reason) => Err(reason),
        };
        let (bytes, checked) = match verdict {
            Ok(passed) => passed,
            Err(reason) => {
                self.disqualify(role, dealer, reason);
                return Ok(());
            }
        };
        self.deals.insert((role, dealer), bytes.into());
        match (checked.complaint, role) {
            (Some(complaint), _) => report.complaints.push((role, dealer, complaint)),
            _ if self.enclave.is_none() => {}
            (None, Role::Fresh) if checked.held => drop(report.acknowledged.insert(dealer)),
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
        let slot = Slot { plan: &self.plan, table: &*self.table()?, role, dealer };
        let verdict = match &self.enclave {
            Some(enclave) => enclave.check(role, dealer, deal, letter)?,
            None => Deal::read(slot, deal).map(|_| Checked::default()),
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
