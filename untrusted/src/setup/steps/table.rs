//! Agreeing on one attested enclave per member, and the old operators' consent to those.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::math::ed25519::VerifyingKey;
use quorate_common::internal::setup::EnclaveKeys;
use quorate_common::{Error, MemberId, RefusalKind};

use super::messages::Announcement;
use super::{Letters, Next, Outgoing, Result, Steps, Verdicts};
use crate::attestation;
use crate::setup::{Reason, Released, SetupError, Step};

impl Steps {
    /// Has the enclave make its keys. Whatever the others would refuse is refused here, before the
    /// operator has spent its one run of this roster.
    pub fn announce(&self) -> Result<Outgoing> {
        let roster = &self.plan.roster;
        attestation::check_policy(roster.policy(), roster.start().get().as_secs())
            .map_err(SetupError::unfit)?;
        let Some(enclave) = &self.enclave else { return Ok(Outgoing::default()) };
        let announcement = enclave.begin(&self.plan, self.parties.me).map_err(|error| match error {
            Error::Enclave(refusal) if refusal.kind != RefusalKind::Platform => SetupError::unfit(refusal),
            other => other.into(),
        })?;
        self.attested(self.parties.me, &announcement).map_err(SetupError::unfit)?;
        Ok(Outgoing { value: Some(announcement), letters: Letters::new() })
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

    pub(super) fn fix_table(&mut self, verdicts: Verdicts) -> Result<Next> {
        // Each enclave has signed with its validity key, so only faulty members can share one.
        let mut taken: BTreeSet<_> =
            self.plan.roster.members().iter().map(|member| member.operator).collect();
        let mut enclaves = BTreeMap::new();
        for (member, verdict) in verdicts {
            match verdict.and_then(|announcement| self.attested(member, &announcement)) {
                Ok(keys) if taken.insert(keys.validity) => drop(enclaves.insert(member, keys)),
                Ok(_) => self.leave_out(member, Reason::ValidityKey),
                Err(reason) => self.leave_out(member, reason),
            }
        }
        self.check_remaining(true)?;
        let table = self.table.insert(Arc::new(self.plan.table(enclaves)?)).clone();

        if self.plan.old.is_none() {
            return self.deal(&Vec::new());
        }
        if !self.old_members().contains(&self.parties.me) {
            return Ok(Next::Say(Step::Authorize, Outgoing::default()));
        }
        // From here on the faulty may complete the authorization, whatever this member goes on to see.
        self.released = Released::new(&self.plan, &table);
        let signature = self.parties.identity.sign(&self.plan.authorization(&table));
        Ok(Next::Say(Step::Authorize, Outgoing { value: Some(signature.into()), letters: Letters::new() }))
    }

    /// The signatures are broadcast, so that all honest members go on or all stop. New members insist
    /// on them too, so that no committee names a predecessor that did not agree to it, even if no key
    /// is carried.
    pub(super) fn authorize(&mut self, verdicts: Verdicts) -> Result<Next> {
        let table = self.table()?;
        let (statement, mut signatures) = (self.plan.authorization(&table), Vec::new());
        for (member, value) in
            verdicts.into_iter().filter_map(|(member, verdict)| Some((member, verdict.ok()?)))
        {
            match self.parties.signature(member, &statement, &value) {
                Some(signature) => signatures.push((member, signature)),
                None => {
                    self.ignore(member, "it authorizes something other than this roster and these enclaves")
                }
            }
        }
        let (have, need) = (signatures.len(), self.plan.old_n_minus_t());
        if have < need {
            return Err(SetupError::NotAuthorized { have, need });
        }
        self.released = Released::new(&self.plan, &table);
        self.deal(&signatures)
    }
}
