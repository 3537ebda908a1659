//! The calls behind interactive keys: offer, step and forget.
//!
//! A host can replay sealed files, start a second enclave and repeat any call. So every step begins by taking its
//! state out of this enclave's memory, and only a step that succeeds puts the next state in.

mod slots;

use alloc::format;
use alloc::vec::Vec;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::calls::signing::{Forget, MakeOffer, SigningCall, Step, StepReply, TakeStep};
use quorate_common::internal::math::transcript::Transcript;
use quorate_common::internal::schemes::ecdsa::digest;
use quorate_common::internal::ticket::{InteractiveKey, Name, Task, Ticket, offer_name, quota};
use quorate_common::{MemberId, Refusal, RefusalKind, Variant};
use zeroize::Zeroizing;

use self::slots::{Signs, Slot, Slots};
use crate::keys::interactive::{Progress, Start};
use crate::member::Opened;
use crate::platform::Platform;

pub struct Signing(Slots);

impl Signing {
    pub const fn new() -> Self {
        Self(Slots::new())
    }

    pub fn call(
        &self,
        platform: &dyn Platform,
        opened: &Opened,
        call: SigningCall<'_>,
    ) -> Result<Vec<u8>, Refusal> {
        let (SigningCall::Offer(MakeOffer { coordinator, .. })
        | SigningCall::Step(TakeStep { coordinator, .. })
        | SigningCall::Forget(Forget { coordinator, .. })) = call;
        // Only members have a quota, which bounds the memory of all together.
        if opened.committee.voters().get(coordinator).is_none() {
            return Err(Refusal::new(
                RefusalKind::Request,
                format!("coordinator {coordinator} is not a member"),
            ));
        }
        let serving = Serving { slots: &self.0, platform, opened, coordinator };
        match call {
            SigningCall::Offer(call) => serving.offer(call.key),
            SigningCall::Step(call) => match call.step {
                Step::Start((task, ticket)) => serving.start(&task, &ticket),
                Step::Continue((name, letters)) => {
                    let Some(Slot::Run(round, signs)) = serving.take(&name) else { return Err(gone("run")) };
                    let letters =
                        letters.into_iter().map(|(from, letter)| (from, Zeroizing::new(letter.into())));
                    Ok(serving.keep(name, signs, round.step(&letters.collect())?))
                }
                Step::Spend((name, task)) => serving.spend(&name, &task),
            },
            SigningCall::Forget(call) => {
                serving.take(&call.name);
                Ok(Vec::new())
            }
        }
    }
}

fn gone(what: &str) -> Refusal {
    Refusal::new(
        RefusalKind::State,
        format!("this enclave holds no such {what} for this coordinator; each serves once"),
    )
}

/// One call for one coordinator.
struct Serving<'a> {
    slots: &'a Slots,
    platform: &'a dyn Platform,
    opened: &'a Opened,
    coordinator: MemberId,
}

impl Serving<'_> {
    fn take(&self, name: &Name) -> Option<Slot> {
        self.slots.take(self.platform.process(), self.coordinator, name)
    }

    fn put(&self, name: Name, slot: Slot) {
        let quota = quota(self.opened.committee.body().members.len());
        self.slots.put(self.platform.process(), self.coordinator, quota, name, slot);
    }

    fn random(&self) -> Result<Zeroizing<[u8; 64]>, Refusal> {
        let mut random = Zeroizing::new([0; 64]);
        self.platform.random(random.as_mut()).map(|()| random)
    }

    fn offer(&self, position: u8) -> Result<Vec<u8>, Refusal> {
        let key = InteractiveKey::new(&self.opened.committee, position)?;
        let (secret, content) = self.opened.protocol(position)?.offer(&*self.random()?)?;
        let offer = self.opened.vouch(&key.offer_subject(), content);
        self.put(offer_name(position, &offer), Slot::Offer(secret));
        Ok(offer)
    }

    fn start(&self, task: &Task<'_>, ticket: &Ticket<'_>) -> Result<Vec<u8>, Refusal> {
        let (committee, member) = (&self.opened.committee, self.opened.secrets.member);
        let own = ticket.offers.get(&member).and_then(|offer| self.take(&offer_name(task.key, offer)));
        let Some(Slot::Offer(secret)) = own else { return Err(gone("offer")) };

        let key = task.check(committee)?;
        key.check_signers(ticket)?;
        let spec = &key.record.spec;
        // Secrets are encrypted to ECDSA's offers. FROST is safe whoever made the others' commitments.
        let others = ticket.offers.iter().filter(|(id, _)| **id != member && spec.protocol.is_some());
        if let Some(other) = key.unsigned(others.map(|(&id, offer)| (id, &**offer))).first() {
            return Err(Refusal::new(
                RefusalKind::Protocol,
                format!("member {other}'s enclave did not sign its offer"),
            ));
        }

        let name = ticket.name(&task.name(committee));
        let progress = secret.start(Start {
            member,
            spec,
            key: &key.derive(&task.path)?,
            input: task.input.as_deref(),
            ticket: &name,
            offers: &ticket.contents(),
            random: Transcript::new("signing randomness").bytes(self.random()?.as_ref()).stream(),
        })?;
        let progress = match (progress, spec.scheme.variant()) {
            (Progress::Part(share), Variant::Split) => {
                Progress::Part(self.opened.vouch(&key.header(member, &name).subject(), share))
            }
            (progress, _) => progress,
        };
        Ok(self.keep(name, Signs { key: task.key, path: task.path.clone() }, progress))
    }

    fn spend(&self, name: &Name, task: &Task<'_>) -> Result<Vec<u8>, Refusal> {
        let Some(Slot::Presignature(presignature, signs)) = self.take(name) else {
            return Err(gone("presignature"));
        };
        let spec = &task.check(&self.opened.committee)?.record.spec;
        let is_its_key = signs == Signs { key: task.key, path: task.path.clone() };
        let Some(input) = task.input.as_deref().filter(|_| is_its_key) else {
            return Err(Refusal::new(
                RefusalKind::Request,
                "a presignature signs one message, with its own key and path",
            ));
        };
        Ok(StepReply::Part(presignature.sign(&digest(spec, input))?.to_bytes().into()).to_bytes())
    }

    /// Keeps what the next step needs, and gives the reply.
    fn keep(&self, name: Name, signs: Signs, progress: Progress) -> Vec<u8> {
        match progress {
            Progress::Letters(round, letters) => {
                self.put(name, Slot::Run(round, signs));
                StepReply::Letters(letters.iter().map(|(&to, letter)| (to, letter[..].into())).collect())
                    .to_bytes()
            }
            Progress::Presigned(presignature) => {
                self.put(name, Slot::Presignature(presignature, signs));
                StepReply::Presigned([]).to_bytes()
            }
            Progress::Part(part) => StepReply::Part(part.into()).to_bytes(),
        }
    }
}
