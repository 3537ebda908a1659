//! Dealing, and having the enclave check what the others dealt.

use quorate_common::MemberId;
use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::calls::setup::{CheckReply, TransferKind};
use quorate_common::internal::committee::quorum::Tally;
use quorate_common::internal::setup::{Deal, Role};

use super::enclave::{Dealt, release};
use super::messages::{Accusation, PerRole};
use super::{Outgoing, Result, Steps, Verdict};
use crate::setup::{Event, Reason, Step};

impl Steps {
    /// Has the new enclave deal. It must do that before it checks any other deal.
    pub fn deal(&self) -> Result<Dealt> {
        let table = self.table()?;
        Ok(self.enclave.as_ref().map(|enclave| enclave.deal(&table)).transpose()?.unwrap_or_default())
    }

    /// Has the old enclave reshare, and joins that to the fresh deal.
    pub fn reshare(&mut self, fresh: &Dealt) -> Result<Outgoing> {
        let table = self.table()?;
        let old = self.old_enclave.take().filter(|_| self.plan.resharers_needed() > 0);
        let carried = old
            .map(|old| release(&old, &self.plan, &table, &self.authorizations))
            .transpose()?
            .unwrap_or_default();

        let join = |fresh: &[u8], carried: &[u8]| {
            PerRole { fresh: fresh.into(), carried: carried.into() }.to_bytes()
        };
        let letters = table.enclaves.keys().filter_map(|to| {
            let [fresh, carried] =
                [fresh, &carried].map(|dealt| dealt.letters.get(to).map_or(&[][..], Vec::as_slice));
            (fresh.len() + carried.len() > 0).then(|| (*to, join(fresh, carried)))
        });
        Ok(Outgoing { value: Some(join(&fresh.deal, &carried.deal)), letters: letters.collect() })
    }

    /// Takes what `dealer` published: its deal if it is a new member, and its resharing if it is an old one.
    pub fn take_deals(&mut self, dealer: MemberId, verdict: Verdict) -> Result<()> {
        let both = verdict
            .as_deref()
            .map_err(Reason::clone)
            .and_then(|bytes| PerRole::from_bytes("deals", bytes).map_err(|_| Reason::Malformed(Step::Deal)));
        let carries = self.plan.resharers_needed() > 0 && self.plan.old_seats().any(|seat| seat.id == dealer);
        for (role, expected) in [(Role::Fresh, self.members().contains(&dealer)), (Role::Carried, carries)] {
            match both.as_ref().map(|both| both.of(role)) {
                _ if !expected => {}
                // An old operator whose machine is lost has nothing to reshare, and that is no fault.
                // Nor, on a log, is silence after announcing.
                Ok([]) if role == Role::Carried || self.plan.roster.log().is_some() => {}
                Ok(deal) => self.check_deal(role, dealer, deal)?,
                Err(reason) => self.disqualify(role, dealer, reason.clone()),
            }
        }
        self.deals.extend(verdict.iter().map(|bytes| (dealer, bytes.clone())));
        Ok(())
    }

    /// The enclave must decode each deal anyway, so the host does that only if it has no enclave.
    fn check_deal(&mut self, role: Role, dealer: MemberId, deal: &[u8]) -> Result<()> {
        let table = self.table()?;
        let reply = match &self.enclave {
            Some(enclave) => enclave.check(role, dealer, deal)?,
            None => Deal::read(self.plan.context(&table, role, dealer), deal)
                .map_or_else(CheckReply::Flawed, |_| CheckReply::Good),
        };
        match reply {
            CheckReply::Flawed(flaw) => {
                self.disqualify(role, dealer, Reason::of_deal(flaw));
                return Ok(());
            }
            CheckReply::WrongShare(complaint) => {
                self.accusations.push(Accusation { role, dealer, complaint })
            }
            CheckReply::Good => {}
        }
        match role {
            Role::Fresh => self.dealers.dealers.insert(dealer),
            Role::Carried => self.dealers.resharers.insert(dealer),
        };
        Ok(())
    }

    /// A wrong resharing says nothing about the member's new enclave, which may be the cure for it.
    pub(super) fn disqualify(&mut self, role: Role, dealer: MemberId, reason: Reason) {
        match role {
            Role::Fresh => self.leave_out(dealer, reason),
            Role::Carried => {
                self.dealers.resharers.remove(&dealer);
                self.events.push(Event::ResharingRejected { member: dealer, reason });
            }
        }
    }

    /// The deals that have passed the public check, towards `n-t`.
    pub fn good_deals(&self) -> Tally {
        self.count(&self.dealers.dealers, self.plan.n_minus_t())
    }

    /// The resharings that count so far, towards what the carried keys need.
    pub fn good_resharings(&self) -> Tally {
        self.plan.count_old(self.dealers.resharers.iter().copied(), self.plan.resharers_needed())
    }

    /// Takes the letter that goes with `from`'s deals, after those. Gives whether it brought anything new.
    pub fn take_deal_letter(&mut self, from: MemberId, letter: &[u8]) -> Result<bool> {
        let Some(enclave) = self.enclave.clone() else { return Ok(false) };
        let (letters, before) =
            (PerRole::from_bytes("letter", letter).unwrap_or_default(), self.holdings.clone());
        // This enclave keeps nothing of a deal that it has complained of.
        let accused = self
            .accusations
            .iter()
            .any(|accusation| (accusation.role, accusation.dealer) == (Role::Fresh, from));
        if self.awaited_contributions().any(|dealer| dealer == from) && !accused {
            self.holdings = enclave.receive(TransferKind::Contribution, from, &letters.fresh)?;
            if !self.holdings.contributions.contains(&from) {
                self.ignore(from, "its contribution is missing, or not the one in its deal");
            }
        }
        if self.awaits_seeds() && !letters.carried.is_empty() {
            self.holdings = enclave.receive(TransferKind::Seeds, from, &letters.carried)?;
            if !self.holdings.seeds {
                self.ignore(from, "its common keys are not the old committee's");
            }
        }
        Ok(self.holdings != before)
    }

    /// The dealers whose contributions may count, or do, and have not come.
    pub fn awaited_contributions(&self) -> impl Iterator<Item = MemberId> {
        let wanted = if self.is_fixed { &self.dealers.contributors } else { &self.dealers.dealers };
        wanted.difference(&self.holdings.contributions).copied().filter(|_| self.plan.needs_contributions())
    }

    pub(super) fn awaits_seeds(&self) -> bool {
        !self.holdings.seeds && self.plan.carried_seeds().next().is_some()
    }
}
