//! The four steps after the dealers are fixed. Each letter in them can be checked by itself, so they
//! need no broadcast, and a late letter is as good as a timely one. A member who leaves only listens
//! to the last.

use quorate_common::internal::base::wire::{Reader, Writer};
use quorate_common::internal::committee::{Body, Endorsements};
use quorate_common::{Committee, MemberId};

use super::{NewEnclave, Next, Outgoing, Result, Steps};
use crate::setup::{Outcome, SetupError, Step};

impl Steps {
    /// Takes `from`'s one letter in one of these steps.
    pub fn take_letter(&mut self, step: Step, from: MemberId, letter: &[u8]) -> Result<()> {
        let offer = |take: fn(&NewEnclave, _, _) -> _| {
            self.enclave.as_ref().map_or(Ok(true), |enclave| take(enclave, from, letter))
        };
        let (good, flaw) = match step {
            Step::Extract => {
                (offer(NewEnclave::take_keys)?, "its verification keys do not fit the commitments")
            }
            Step::Open => (offer(NewEnclave::take_opening)?, "its share of the common secret is wrong"),
            Step::Certify => {
                let signature = self.parties.signature(from, &self.outcome, letter);
                self.certificate.extend(signature.map(|signature| (from, signature)));
                (signature.is_some(), "it signs another outcome than this member computed")
            }
            _ => (self.take_endorsement(from, letter).is_some(), "it does not sign this roster's committee"),
        };
        if good {
            self.good.insert(from);
        } else {
            self.ignore(from, flaw)
        }
        Ok(())
    }

    /// A member with keys is sent a signature, and one who leaves is sent the body after it.
    fn take_endorsement(&mut self, from: MemberId, letter: &[u8]) -> Option<()> {
        let (signature, rest) = letter.split_first_chunk::<64>()?;
        let leaving = self.plan.roster.operator(self.parties.me).is_none();
        let sent = if leaving { Some(Body::read(&mut Reader::new("committee", rest)).ok()?) } else { None };
        let fingerprint =
            sent.as_ref().map(Body::fingerprint).or_else(|| self.endorsed.keys().next().copied())?;
        self.parties.signature(from, &Body::endorsement(&fingerprint), signature)?;
        if let Some(body) = sent.filter(|body| body.roster == self.parties.roster) {
            self.endorsed.entry(fingerprint).or_insert((body, Endorsements::new()));
        }
        self.endorsed.get_mut(&fingerprint)?.1.push((from, *signature));
        Some(())
    }

    /// Whether enough good letters have come for `step` to end well.
    pub fn has_enough(&self, step: Step) -> bool {
        match step {
            Step::Publish => {
                self.endorsed.values().any(|(_, signatures)| signatures.len() >= self.plan.min_members())
            }
            _ => self.enclave.is_none() || self.good.len() >= self.plan.n_minus_t(),
        }
    }

    /// Ends a step that needs `n-t` good letters.
    fn end_step(&mut self, step: Step) -> Result<()> {
        SetupError::require(step, std::mem::take(&mut self.good).len(), self.plan.n_minus_t())
    }

    pub(super) fn certify(&mut self) -> Result<Next> {
        if self.enclave.is_none() {
            return Ok(Next::Say(Step::Certify, Outgoing::default()));
        }
        self.end_step(Step::Extract)?;
        let signature = self.parties.identity.sign(&self.outcome);
        Ok(Next::Say(Step::Certify, Self::to_each(self.dealers.members.clone(), &signature)))
    }

    pub(super) fn activate(&mut self) -> Result<Next> {
        let Some(enclave) = self.enclave.clone() else {
            return Ok(Next::Say(Step::Open, Outgoing::default()));
        };
        self.end_step(Step::Certify)?;
        self.certificate.sort_unstable();
        let letters = enclave.activate(&self.dealers, &self.certificate)?;
        Ok(Next::Say(Step::Open, Outgoing { value: None, letters }))
    }

    pub(super) fn seal(&mut self) -> Result<Next> {
        let Some(enclave) = self.enclave.take() else {
            return Ok(Next::Say(Step::Publish, Outgoing::default()));
        };
        self.end_step(Step::Open)?;
        let (sealed, body) = enclave.finish()?;
        let fingerprint = body.fingerprint();
        self.endorsed.insert(fingerprint, (body, Endorsements::new()));
        Ok(Next::Store(fingerprint, sealed))
    }

    /// Signs the committee file, once the sealed keys are on disk.
    pub fn publish(&self) -> Outgoing {
        let Some((fingerprint, (body, _))) = self.endorsed.first_key_value() else {
            return Outgoing::default();
        };
        let mut letter = Writer::default();
        letter.raw(&self.parties.identity.sign(&Body::endorsement(fingerprint)));
        let mut outgoing = Self::to_each(self.dealers.members.clone(), letter.as_bytes());
        body.write(&mut letter);
        outgoing.letters.extend(self.plan.roster.leaving().iter().map(|&to| (to, letter.as_bytes().into())));
        outgoing
    }

    /// Two sets of `n - absent` operators share an honest one, who endorses once. So whoever gets
    /// this far has the roster's only committee.
    pub(super) fn conclude(&mut self) -> Result<Next> {
        let best =
            std::mem::take(&mut self.endorsed).into_values().max_by_key(|(_, signatures)| signatures.len());
        let (body, signatures) = best.unzip();
        let signatures = signatures.unwrap_or_default();
        let has_signed = |id: &MemberId| signatures.iter().any(|(signer, _)| signer == id);
        let missing = self.dealers.members.iter().copied().filter(|id| !has_signed(id)).collect();
        let (have, need) = (signatures.len(), self.plan.min_members());
        let Some(body) = body.filter(|_| have >= need) else {
            return Err(SetupError::Unendorsed { have, need, missing });
        };
        let left_out = std::mem::take(&mut self.left_out).into_iter().collect();
        Ok(Next::Done(Outcome {
            committee: Committee::new(body, signatures)?,
            left_out,
            unconfirmed: missing,
        }))
    }
}
