//! The steps after the dealers are fixed. Each message in them can be checked by itself, so hosts need
//! not agree on who sent what, and a late message is as good as a timely one.
//!
//! Only a member with an enclave takes these steps.

use quorate_common::MemberId;
use quorate_common::internal::calls::setup::TransferKind;
use quorate_common::internal::committee::Body;
use quorate_common::internal::committee::quorum::Tally;

use super::{Letters, NewEnclave, Result, Steps, out_of_order};
use crate::Sealed;
use crate::setup::{SetupError, Step};

impl Steps {
    fn enclave(&self) -> Result<NewEnclave> {
        self.enclave.clone().ok_or_else(out_of_order)
    }

    /// Has the enclave add up the deals. Gives this member's verification keys, with their proofs.
    pub fn extract(&mut self) -> Result<Vec<u8>> {
        let (deals, keys) = self.enclave()?.fix(&self.dealers)?;
        self.outcome = self.dealers.outcome(&*self.table()?, &deals);
        Ok(keys)
    }

    pub fn take_keys(&mut self, from: MemberId, keys: &[u8]) -> Result<()> {
        if self.enclave()?.take_keys(from, keys)? {
            self.extracted.insert(from);
        } else {
            self.ignore(from, "its verification keys do not fit the commitments");
        }
        Ok(())
    }

    /// The members whose verification keys hold, towards `n-t`.
    pub fn good_keys(&self) -> Tally {
        self.count(&self.extracted, self.plan.n_minus_t())
    }

    /// This operator's signature of the outcome.
    pub fn certify(&self) -> [u8; 64] {
        self.parties.identity.sign(&self.outcome)
    }

    pub fn take_certification(&mut self, from: MemberId, bytes: &[u8]) {
        match self.parties.signature(from, &self.outcome, bytes) {
            Some(signature) => self.certificate.push((from, signature)),
            None => self.ignore(from, "it signs another outcome than this member computed"),
        }
    }

    /// The signatures of this member's outcome, towards `n-t`.
    pub fn good_certifications(&self) -> Tally {
        self.count(self.certificate.iter().map(|(member, _)| member), self.plan.n_minus_t())
    }

    /// Shows the enclave those signatures. Gives its letters to the members who lack contributions.
    pub fn activate(&mut self) -> Result<Letters> {
        SetupError::require(Step::Certify, &self.good_certifications())?;
        self.certificate.sort_unstable();
        Ok(self.enclave()?.activate(&self.certificate, &self.lacking)?)
    }

    /// Takes the contributions that `from` has forwarded. Gives whether any of them was new.
    pub fn take_forwarded(&mut self, from: MemberId, letter: &[u8]) -> Result<bool> {
        let awaited = self.awaited_contributions().count();
        if awaited > 0 && !letter.is_empty() {
            self.holdings = self.enclave()?.receive(TransferKind::Forwarded, from, letter)?;
        }
        Ok(self.awaited_contributions().count() < awaited)
    }

    /// Whether the enclave has every secret that the common keys need.
    pub fn has_all_secrets(&self) -> bool {
        self.awaited_contributions().next().is_none() && !self.awaits_seeds()
    }

    /// Has the enclave seal its keys, which ends it.
    pub fn seal(&mut self) -> Result<(Sealed, Body)> {
        if !self.has_all_secrets() {
            return Err(SetupError::MissingSecrets);
        }
        Ok(self.enclave.take().ok_or_else(out_of_order)?.finish()?)
    }
}
