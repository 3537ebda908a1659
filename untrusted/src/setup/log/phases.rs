//! Follows the log through the run's phases. When a phase closes depends on the blocks alone, so all
//! members judge the same entries, whenever and however often they read them.

use std::collections::BTreeSet;

use quorate_common::MemberId;
use quorate_common::internal::base::codec::Codec;

use super::entry::{Certification, Kind};
use super::ledger::Admitted;
use crate::setup::steps::enclave::Dealt;
use crate::setup::steps::{Letters, Steps};
use crate::setup::{Event, SetupError, Step};

type Result<T> = std::result::Result<T, SetupError>;

pub struct Phases {
    pub steps: Steps,
    patience: u64,
    /// The open phase. The last never closes here: the ledger says when the run has ended.
    pub open: Kind,
    /// Those who are still in the run and have not posted in it.
    pub awaited: BTreeSet<MemberId>,
    /// The height at which it closes, once it has its minimum of good entries.
    closes: Option<u64>,
    /// Entries for phases that have not opened yet, in the log's order.
    early: Vec<Admitted>,
    /// The height by which honest dealers' letters have arrived, if timing holds.
    pub letters_due: u64,
    /// What this member's enclave gave when its phase opened: its deal, its verification keys, and the
    /// contributions that it forwards.
    pub dealt: Dealt,
    pub keys: Vec<u8>,
    pub forwarded: Letters,
}

impl Phases {
    pub fn new(steps: Steps, patience: u64) -> Self {
        Self {
            awaited: steps.members().clone(),
            steps,
            patience,
            open: Kind::Announce,
            closes: None,
            early: Vec::new(),
            letters_due: 0,
            dealt: Dealt::default(),
            keys: Vec::new(),
            forwarded: Letters::new(),
        }
    }

    /// Takes the entries that the ledger admitted at `height`.
    pub fn block(&mut self, height: u64, entries: Vec<Admitted>) -> Result<()> {
        // A phase may have run out in a block that the application skipped.
        self.close_due(|closes| closes < height)?;
        for entry in entries {
            self.take(entry)?;
            self.settle(height)?;
        }
        self.close_due(|closes| closes == height)
    }

    fn close_due(&mut self, is_due: impl Fn(u64) -> bool) -> Result<()> {
        while let Some(height) = self.closes.filter(|&closes| is_due(closes)) {
            self.close(height)?;
            self.settle(height)?;
        }
        Ok(())
    }

    fn take(&mut self, entry: Admitted) -> Result<()> {
        if entry.kind > self.open {
            self.early.push(entry);
            return Ok(());
        }
        let Admitted { kind, from, content } = entry;
        if kind < self.open || !self.awaited.remove(&from) {
            return Ok(());
        }
        match kind {
            Kind::Announce => self.steps.take_announcement(from, Ok(content)),
            Kind::Authorize => self.steps.take_authorization(from, &content)?,
            Kind::Deal => self.steps.take_deals(from, Ok(content))?,
            Kind::Report => self.steps.take_report(from, Ok(content)),
            Kind::Certify => match Certification::from_bytes("certification", &content) {
                Ok(Certification { keys, signature }) => {
                    self.steps.take_keys(from, &keys)?;
                    self.steps.take_certification(from, &signature);
                }
                Err(_) => self.steps.ignore(from, "its certification cannot be read"),
            },
            Kind::Endorse | Kind::Succeed => {}
        }
        Ok(())
    }

    /// A phase closes when all have posted, or `patience` blocks after its minimum of good entries. Those
    /// in which a latecomer has nothing to add close as soon as they have that minimum.
    fn settle(&mut self, height: u64) -> Result<()> {
        while self.open < Kind::Endorse {
            let has_minimum = self.has_minimum();
            if self.awaited.is_empty() || has_minimum && matches!(self.open, Kind::Authorize | Kind::Certify)
            {
                self.close(height)?;
                continue;
            }
            // An honest member may report only when its letters are due, so patience counts from no earlier.
            let from = if self.open == Kind::Report { height.max(self.letters_due) } else { height };
            self.closes = self.closes.or(has_minimum.then_some(from.saturating_add(self.patience)));
            break;
        }
        Ok(())
    }

    fn has_minimum(&self) -> bool {
        let steps = &self.steps;
        match self.open {
            Kind::Announce => steps.announcements().is_reached(),
            Kind::Authorize => steps.authorizations().is_reached(),
            Kind::Deal => steps.good_deals().is_reached() && steps.good_resharings().is_reached(),
            Kind::Report => steps.good_reports().is_reached(),
            Kind::Certify => steps.good_keys().is_reached() && steps.good_certifications().is_reached(),
            Kind::Endorse | Kind::Succeed => false,
        }
    }

    /// Closes the open phase, and opens the next with the entries that came early for it.
    fn close(&mut self, height: u64) -> Result<()> {
        (self.open, self.closes) = (self.conclude(height)?, None);
        self.steps.events.push(Event::Phase { step: self.open.step(), height });
        self.awaited = match self.open {
            Kind::Authorize => self.steps.old_members(),
            Kind::Deal => self.steps.participants(),
            _ => self.steps.members().clone(),
        };
        std::mem::take(&mut self.early).into_iter().try_for_each(|entry| self.take(entry))
    }

    /// Gives the next phase.
    fn conclude(&mut self, height: u64) -> Result<Kind> {
        let steps = &mut self.steps;
        match self.open {
            Kind::Announce => steps.fix_table()?,
            Kind::Authorize => steps.check_authorized()?,
            Kind::Deal => {
                steps.check_remaining()?;
                SetupError::require(Step::Deal, &steps.good_deals())?;
                return Ok(Kind::Report);
            }
            Kind::Report => {
                steps.judge()?;
                // A member without an enclave has nothing to certify, and waits for the ledger's verdict.
                if !steps.has_enclave() {
                    return Ok(Kind::Endorse);
                }
                self.keys = steps.extract()?;
                return Ok(Kind::Certify);
            }
            Kind::Certify | Kind::Endorse | Kind::Succeed => {
                SetupError::require(Step::Extract, &steps.good_keys())?;
                self.forwarded = steps.activate()?;
                return Ok(Kind::Endorse);
            }
        }
        if self.open == Kind::Announce && steps.plan.old.is_some() {
            return Ok(Kind::Authorize);
        }
        self.dealt = steps.deal()?;
        self.letters_due =
            if steps.plan.needs_contributions() { height.saturating_add(self.patience) } else { 0 };
        Ok(Kind::Deal)
    }
}
