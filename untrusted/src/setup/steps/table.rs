//! Agreeing on one attested enclave per member, and the old operators' consent to those.

use std::sync::Arc;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::committee::quorum::Tally;
use quorate_common::internal::math::ed25519::VerifyingKey;
use quorate_common::internal::setup::EnclaveKeys;
use quorate_common::{Error, MemberId, RefusalKind};

use super::messages::Announcement;
use super::{Begun, Result, Steps, Verdict};
use crate::attestation;
use crate::setup::{Reason, Released, SetupError, Step};

impl Steps {
    /// Has the enclave make its keys, from `seed` if it resumes. Whatever the others would refuse is
    /// refused here, before the operator has signed anything.
    pub fn announce(&mut self, seed: Option<&[u8]>) -> Result<Option<Begun>> {
        let roster = &self.plan.roster;
        attestation::check_policy(roster.policy(), roster.start().get().as_secs())
            .map_err(SetupError::unfit)?;
        let Some(enclave) = &self.enclave else { return Ok(None) };
        let begun = enclave.begin(&self.plan, self.parties.me, seed).map_err(|error| match error {
            Error::Enclave(refusal)
                if !matches!(refusal.kind, RefusalKind::Platform | RefusalKind::Sealed) =>
            {
                SetupError::unfit(refusal)
            }
            other => other.into(),
        })?;
        self.own_keys = Some(self.attested(self.parties.me, &begun.announcement).map_err(SetupError::unfit)?);
        Ok(Some(begun))
    }

    /// The verdict depends on the roster alone, and not on this machine's clock.
    fn attested(&self, member: MemberId, announcement: &[u8]) -> std::result::Result<EnclaveKeys, Reason> {
        let Announcement { keys, signature, evidence } =
            Announcement::from_bytes("announcement", announcement)
                .map_err(|_| Reason::Malformed(Step::Enclaves))?;
        let roster = &self.plan.roster;
        let binding = keys.binding(&roster.id(), member);
        attestation::verify(
            roster.policy(),
            roster.ppid(member),
            &evidence.0,
            &binding,
            roster.start().get().as_secs(),
        )
        .map_err(|error| Reason::Attestation(error.to_string().replace(char::is_control, " ")))?;
        match VerifyingKey::from_bytes(&keys.validity) {
            Some(key) if key.verify(&binding, &signature) => Ok(keys),
            _ => Err(Reason::ValidityKey),
        }
    }

    pub fn take_announcement(&mut self, member: MemberId, verdict: Verdict) {
        // Each enclave has signed with its validity key, so only faulty members can share one.
        let is_taken = |validity: &[u8; 32]| {
            let operators = self.plan.roster.members().iter().map(|member| &member.operator);
            operators.chain(self.announced.values().map(|keys| &keys.validity)).any(|key| key == validity)
        };
        match verdict.and_then(|announcement| self.attested(member, &announcement)) {
            Ok(keys) if is_taken(&keys.validity) => self.leave_out(member, Reason::ValidityKey),
            Ok(keys) => _ = self.announced.insert(member, keys),
            Err(reason) => self.leave_out(member, reason),
        }
    }

    /// The good announcements so far, towards `n - absent`.
    pub fn announcements(&self) -> Tally {
        self.count(self.announced.keys(), self.plan.min_members())
    }

    /// Makes the table of those, and leaves everyone else out.
    pub fn fix_table(&mut self) -> Result<()> {
        for member in self.members().clone() {
            if !self.announced.contains_key(&member) {
                self.leave_out(member, Reason::Silent(Step::Enclaves));
            }
        }
        self.check_remaining()?;
        // The log can hold an earlier enclave of this member's, whose run file has been lost.
        if self.announced.get(&self.parties.me) != self.own_keys.as_ref() {
            self.enclave = None;
        }
        self.table = Some(Arc::new(self.plan.table(std::mem::take(&mut self.announced))?));
        Ok(())
    }

    /// This operator's signature of the release order, if it is an old one.
    pub fn authorize(&mut self) -> Result<Option<Vec<u8>>> {
        if !self.old_members().contains(&self.parties.me) {
            return Ok(None);
        }
        let table = self.table()?;
        // From here on the faulty may complete the authorization, whatever this member goes on to see.
        self.released = Released::new(&self.plan, &table);
        Ok(Some(self.parties.identity.sign(&self.plan.authorization(&table)).into()))
    }

    pub fn take_authorization(&mut self, member: MemberId, bytes: &[u8]) -> Result<()> {
        let table = self.table()?;
        match self.parties.signature(member, &self.plan.authorization(&table), bytes) {
            Some(signature) => self.authorizations.push((member, signature)),
            None => self.ignore(member, "it authorizes something other than this roster and these enclaves"),
        }
        if member == self.parties.me || self.authorizations().is_reached() {
            self.released = Released::new(&self.plan, &table);
        }
        Ok(())
    }

    /// The good authorizations so far, towards the old `n-t`.
    pub fn authorizations(&self) -> Tally {
        self.plan.count_old(self.authorizations.iter().map(|&(member, _)| member), self.plan.old_n_minus_t())
    }

    /// New members insist on the signatures too, so that no committee names a predecessor that did not
    /// agree to it, even if no key is carried.
    pub fn check_authorized(&self) -> Result<()> {
        let tally = self.authorizations();
        tally
            .is_reached()
            .then_some(())
            .ok_or(SetupError::NotAuthorized { have: tally.have(), need: tally.need() })
    }
}
