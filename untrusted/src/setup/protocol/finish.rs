//! The four steps after the dealers are fixed. Each message in them can be checked by itself, so
//! they need no broadcast. A member who leaves only listens to the last.

use std::collections::BTreeMap;

use quorate_common::internal::base::wire::{Reader, Writer};
use quorate_common::internal::calls::setup as calls;
use quorate_common::internal::committee::{Body, Endorsements};
use quorate_common::{Committee, Fingerprint};

use super::{Letters, Next, Protocol, Result, Speech};
use crate::setup::enclave::Calls;
use crate::setup::{Outcome, SetupError, Step};

impl Protocol {
    /// Gives how many of the letters the enclave accepted.
    fn offer(&mut self, enclave: &Calls, call: u8, letters: &Letters, why: &'static str) -> Result<usize> {
        let mut good = 0;
        for (&from, letter) in letters {
            if enclave.offer(call, from, letter)? { good += 1 } else { self.ignore(from, why) }
        }
        Ok(good)
    }

    pub(super) fn extract(&mut self, letters: &Letters) -> Result<Next> {
        let Some(enclave) = self.enclave.clone() else {
            return Ok(Next::Say(Step::Certify, Speech::default()));
        };
        let good = self.offer(
            &enclave,
            calls::EXTRACTED,
            letters,
            "its verification keys do not fit the commitments",
        )?;
        SetupError::require(Step::Extract, good, self.plan.honest())?;
        let signature = self.parties.identity.sign(&self.outcome);
        Ok(Next::Say(Step::Certify, Self::to_each(self.dealers.members.clone(), &signature)))
    }

    pub(super) fn activate(&mut self, letters: &Letters) -> Result<Next> {
        let Some(enclave) = self.enclave.clone() else { return Ok(Next::Say(Step::Open, Speech::default())) };
        let signatures = self.signatures(letters, &self.outcome.clone());
        SetupError::require(Step::Certify, signatures.len(), self.plan.honest())?;
        Ok(Next::Say(
            Step::Open,
            Speech { value: None, letters: enclave.activate(&self.dealers, &signatures)? },
        ))
    }

    pub(super) fn open(&mut self, letters: &Letters) -> Result<Next> {
        let Some(enclave) = self.enclave.take() else {
            return Ok(Next::Say(Step::Publish, Speech::default()));
        };
        let good = self.offer(&enclave, calls::OPENED, letters, "its share of the common secret is wrong")?;
        SetupError::require(Step::Open, good, self.plan.honest())?;
        let (sealed, body) = enclave.finish()?;
        Ok(Next::Store(self.body.insert(body).fingerprint(), sealed))
    }

    /// Signs the committee file, once the sealed keys are on disk.
    pub fn publish(&self) -> Speech {
        let Some(body) = &self.body else { return Speech::default() };
        let mut letter = Writer::default();
        letter.raw(&self.parties.identity.sign(&Body::endorsement(&body.fingerprint())));
        let mut speech = Self::to_each(self.dealers.members.clone(), letter.as_bytes());
        body.write(&mut letter);
        speech.letters.extend(self.plan.roster.leaving().iter().map(|&to| (to, letter.as_bytes().into())));
        speech
    }

    pub(super) fn conclude(&mut self, letters: &Letters) -> Result<Next> {
        let (body, signatures) = match self.body.take() {
            Some(body) => {
                let signatures = self.signatures(letters, &Body::endorsement(&body.fingerprint()));
                (Some(body), signatures)
            }
            None => self
                .most_endorsed(letters)
                .map_or((None, Vec::new()), |(body, signatures)| (Some(body), signatures)),
        };
        let (have, need) = (signatures.len(), self.plan.honest());
        let body =
            body.filter(|_| have >= need).ok_or(SetupError::TooFew { step: Step::Publish, have, need })?;
        let ids = body.members.iter().map(|seat| seat.id);
        let unconfirmed = ids.filter(|id| signatures.iter().all(|(signer, _)| signer != id)).collect();
        let left_out = std::mem::take(&mut self.left_out).into_iter().collect();
        Ok(Next::Done(Outcome { committee: Committee::new(body, signatures)?, left_out, unconfirmed }))
    }

    /// For a member who leaves: the body that the most new operators have signed.
    fn most_endorsed(&mut self, letters: &Letters) -> Option<(Body, Endorsements)> {
        let mut candidates = BTreeMap::<Fingerprint, (Body, Endorsements)>::new();
        for (&from, letter) in letters {
            let mut reader = Reader::new("committee", letter);
            let read = reader.array::<64>().and_then(|signature| Ok((*signature, Body::read(&mut reader)?)));
            let endorsed = read.ok().map(|(signature, body)| (body.fingerprint(), signature, body)).filter(
                |(fingerprint, signature, body)| {
                    body.roster == self.parties.roster
                        && self.parties.signed(from, &Body::endorsement(fingerprint), signature)
                },
            );
            match endorsed {
                Some((fingerprint, signature, body)) => {
                    candidates.entry(fingerprint).or_insert((body, Vec::new())).1.push((from, signature));
                }
                None => self.ignore(from, "it is no signed committee of this roster"),
            }
        }
        candidates.into_values().max_by_key(|(_, signatures)| signatures.len())
    }
}
