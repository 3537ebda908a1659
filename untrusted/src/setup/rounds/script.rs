//! The steps, in the order in which rounds take them: for each, who speaks, what is made of what they
//! said, and what this member says next.

use std::collections::{BTreeMap, BTreeSet};

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::base::wire::Reader;
use quorate_common::internal::committee::quorum::Tally;
use quorate_common::internal::committee::{Body, Endorsements};
use quorate_common::{Committee, Fingerprint, MemberId};

use super::broadcast::Verdicts;
use crate::Sealed;
use crate::setup::steps::limits::{LETTER_LIMIT, value_limit};
use crate::setup::steps::{Letters, Outgoing, Steps};
use crate::setup::{Outcome, SetupError, Step};

type Result<T> = std::result::Result<T, SetupError>;

/// What a member heard in a step with a broadcast.
pub struct Incoming {
    pub verdicts: Verdicts,
    pub letters: Letters,
}

pub enum Next {
    Say(Step, Outgoing),
    /// Sealed keys, which must be on disk before [`Script::publish`].
    Store(Fingerprint, Sealed),
    Done(Outcome),
}

pub struct Script {
    pub steps: Steps,
    /// Each body that operators have endorsed, with their signatures. A member with keys knows only its own.
    endorsed: BTreeMap<Fingerprint, (Body, Endorsements)>,
}

fn broadcast(step: Step, value: Option<Vec<u8>>) -> Next {
    Next::Say(step, Outgoing { value, letters: Letters::new() })
}

impl Script {
    pub fn new(steps: Steps) -> Self {
        Self { steps, endorsed: BTreeMap::new() }
    }

    /// Those who have something to say in `step`.
    pub fn speakers(&self, step: Step) -> BTreeSet<MemberId> {
        match step {
            Step::Authorize => self.steps.old_members(),
            Step::Deal => self.steps.participants(),
            _ => self.steps.members().clone(),
        }
    }

    /// The most bytes in the value that each speaker broadcasts in `step`.
    pub fn value_limits(&self, step: Step) -> BTreeMap<MemberId, usize> {
        self.speakers(step).into_iter().map(|id| (id, value_limit(&self.steps.plan, step, id))).collect()
    }

    /// The most bytes in `from`'s letter of `step`. Those who leave are sent the new committee's body.
    pub fn letter_limit(&self, step: Step, from: MemberId) -> usize {
        let with_body = step == Step::Publish && !self.steps.plan.roster.leaving().is_empty();
        LETTER_LIMIT
            + if with_body || step == Step::Extract { value_limit(&self.steps.plan, step, from) } else { 0 }
    }

    /// Takes the one letter from `from` in a step without a broadcast.
    pub fn take_letter(&mut self, step: Step, from: MemberId, letter: &[u8]) -> Result<()> {
        match step {
            Step::Extract => self.steps.take_keys(from, letter)?,
            Step::Certify => self.steps.take_certification(from, letter),
            Step::Open => _ = self.steps.take_forwarded(from, letter)?,
            _ if self.take_endorsement(from, letter).is_some() => {}
            _ => self.steps.ignore(from, "it does not sign this roster's committee"),
        }
        Ok(())
    }

    /// Whether enough good letters have come for such a step to end well.
    pub fn has_enough(&self, step: Step) -> bool {
        match step {
            Step::Extract => self.steps.good_keys().is_reached(),
            Step::Certify => self.steps.good_certifications().is_reached(),
            Step::Open => self.steps.has_all_secrets(),
            _ => self.endorsed.values().any(|(_, signatures)| self.count(signatures).is_reached()),
        }
    }

    /// Ends `step`.
    pub fn close(&mut self, step: Step, Incoming { verdicts, letters }: Incoming) -> Result<Next> {
        let steps = &mut self.steps;
        match step {
            Step::Enclaves => {
                verdicts.into_iter().for_each(|(member, verdict)| steps.take_announcement(member, verdict));
                steps.fix_table()?;
                self.check_still_serving()?;
                match self.steps.plan.old {
                    Some(_) => Ok(broadcast(Step::Authorize, self.steps.authorize()?)),
                    None => self.deal(),
                }
            }
            // The signatures are broadcast, so that all honest members go on or all stop.
            Step::Authorize => {
                for (member, verdict) in verdicts {
                    verdict.map_or(Ok(()), |signature| steps.take_authorization(member, &signature))?;
                }
                steps.check_authorized()?;
                self.deal()
            }
            Step::Deal => {
                for (dealer, verdict) in verdicts {
                    steps.take_deals(dealer, verdict)?;
                    steps.take_deal_letter(dealer, letters.get(&dealer).map_or(&[], Vec::as_slice))?;
                }
                steps.check_remaining()?;
                self.check_still_serving()?;
                Ok(broadcast(Step::Complain, self.steps.report()))
            }
            Step::Complain => {
                verdicts.into_iter().for_each(|(member, verdict)| steps.take_report(member, verdict));
                steps.judge()?;
                steps.own_fault().cloned().map_or(Ok(()), |reason| Err(SetupError::LeftOut(reason)))?;
                self.say_to_members(Step::Extract, |steps| {
                    steps.extract().map(|keys| to_members(steps, &keys))
                })
            }
            Step::Extract => self.say_to_members(Step::Certify, |steps| {
                SetupError::require(Step::Extract, &steps.good_keys())?;
                Ok(to_members(steps, &steps.certify()))
            }),
            Step::Certify => self.say_to_members(Step::Open, Steps::activate),
            Step::Open if steps.has_enclave() => {
                let (sealed, body) = steps.seal()?;
                let fingerprint = body.fingerprint();
                self.endorsed.insert(fingerprint, (body, Endorsements::new()));
                Ok(Next::Store(fingerprint, sealed))
            }
            Step::Open => Ok(Next::Say(Step::Publish, Outgoing::default())),
            Step::Publish => self.conclude(),
        }
    }

    /// Ends the run if this member is left out, and has no old keys to serve either.
    fn check_still_serving(&self) -> Result<()> {
        let serves = self.steps.old_members().contains(&self.steps.parties.me);
        self.steps
            .own_fault()
            .filter(|_| !serves)
            .map_or(Ok(()), |reason| Err(SetupError::LeftOut(reason.clone())))
    }

    fn deal(&mut self) -> Result<Next> {
        let fresh = self.steps.deal()?;
        Ok(Next::Say(Step::Deal, self.steps.reshare(&fresh)?))
    }

    /// A letter to each member, even an empty one, so that no round waits. One who leaves says nothing.
    fn say_to_members(
        &mut self,
        step: Step,
        write: impl FnOnce(&mut Steps) -> Result<Letters>,
    ) -> Result<Next> {
        let mut letters = Letters::new();
        if self.steps.has_enclave() {
            letters = write(&mut self.steps)?;
            self.steps.members().iter().for_each(|&to| _ = letters.entry(to).or_default());
        }
        Ok(Next::Say(step, Outgoing { value: None, letters }))
    }

    /// Signs the committee file, once the sealed keys are on disk.
    pub fn publish(&self) -> Outgoing {
        let Some((fingerprint, (body, _))) = self.endorsed.first_key_value() else {
            return Outgoing::default();
        };
        let signature = self.steps.parties.identity.sign(&Body::endorsement(fingerprint));
        let mut letters = to_members(&self.steps, &signature);
        let with_body = |&to| (to, [&signature[..], &body.to_bytes()].concat());
        letters.extend(self.steps.plan.roster.leaving().iter().map(with_body));
        Outgoing { value: None, letters }
    }

    /// A member with keys is sent a signature, and one who leaves is sent the body after it.
    fn take_endorsement(&mut self, from: MemberId, letter: &[u8]) -> Option<()> {
        let Steps { plan, parties, .. } = &self.steps;
        let (signature, rest) = letter.split_first_chunk::<64>()?;
        let leaving = plan.roster.operator(parties.me).is_none();
        let sent = if leaving { Some(Body::read(&mut Reader::new("committee", rest)).ok()?) } else { None };
        let fingerprint =
            sent.as_ref().map(Body::fingerprint).or_else(|| self.endorsed.keys().next().copied())?;
        parties.signature(from, &Body::endorsement(&fingerprint), signature)?;
        if let Some(body) = sent.filter(|body| body.roster == parties.roster) {
            self.endorsed.entry(fingerprint).or_insert((body, Endorsements::new()));
        }
        self.endorsed.get_mut(&fingerprint)?.1.push((from, *signature));
        Some(())
    }

    fn count(&self, signatures: &Endorsements) -> Tally {
        self.steps.plan.count(signatures.iter().map(|&(signer, _)| signer), self.steps.plan.min_members())
    }

    /// Two sets of `n - absent` operators share an honest one, who endorses once. So whoever gets
    /// this far has the roster's only committee.
    fn conclude(&mut self) -> Result<Next> {
        let endorsed = std::mem::take(&mut self.endorsed).into_values();
        let (body, signatures) = endorsed.max_by_key(|(_, signatures)| self.count(signatures).have()).unzip();
        let signatures = signatures.unwrap_or_default();
        let has_signed = |id: &MemberId| signatures.iter().any(|(signer, _)| signer == id);
        let missing = self.steps.members().iter().copied().filter(|id| !has_signed(id)).collect();
        let tally = self.count(&signatures);
        let Some(body) = body.filter(|_| tally.is_reached()) else {
            return Err(SetupError::Unendorsed { have: tally.have(), need: tally.need(), missing });
        };
        let committee = Committee::new(body, signatures)?;
        Ok(Next::Done(Outcome { committee, left_out: self.steps.left_out(), unconfirmed: missing }))
    }
}

fn to_members(steps: &Steps, letter: &[u8]) -> Letters {
    steps.members().iter().map(|&to| (to, letter.into())).collect()
}
