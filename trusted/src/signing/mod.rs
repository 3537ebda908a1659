//! The calls behind interactive keys: offer, step and forget.
//!
//! A host can replay sealed files, start a second enclave and repeat any call. So every step begins by taking its
//! state out of this enclave's memory, and only a step that succeeds puts the next state in.

mod slots;

use alloc::boxed::Box;
use alloc::format;
use alloc::vec::Vec;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::calls::signing::{Forget, MakeOffer, SigningCall, Step, StepReply, TakeStep};
use quorate_common::internal::math::transcript::Transcript;
use quorate_common::internal::schemes::derive::KeyPath;
use quorate_common::internal::schemes::ecdsa::digest;
use quorate_common::internal::ticket::{InteractiveKey, Name, Task, Ticket, offer_name, quota};
use quorate_common::{MemberId, Refusal, RefusalKind, Variant};
use zeroize::Zeroizing;

pub use self::slots::Slots;
#[cfg(feature = "cggmp")]
use crate::keys::interactive::paillier::Paillier;
use crate::keys::interactive::{Offer, Presignature, Progress, Round, Start};
use crate::member::Opened;
use crate::platform::{Platform, fresh};

enum Slot {
    Offer(Box<dyn Offer>),
    Run(Box<dyn Round>, KeyAndPath),
    Presignature(Box<dyn Presignature>, KeyAndPath),
}

/// The key that a run or a presignature is for.
#[derive(PartialEq, Eq)]
struct KeyAndPath {
    key: u8,
    path: KeyPath,
}

/// The keys that a call is about.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// A committee's, or one loose key.
    pub opened: &'a Opened,
    /// The size of the whole committee, which sets each coordinator's quota.
    pub members: usize,
    /// The point at which a member's share lies.
    pub point: &'a dyn Fn(MemberId) -> Option<MemberId>,
}

impl<'a> Scope<'a> {
    /// A committee's own keys.
    pub fn of(opened: &'a Opened) -> Self {
        Self { opened, members: opened.committee.body().members.len(), point: &Some }
    }
}

pub struct Signing {
    offers_and_runs: Slots<Slot>,
    /// They queue apart, so that offers do not push them out.
    presignatures: Slots<Slot>,
    #[cfg(feature = "cggmp")]
    paillier: spin::Once<alloc::sync::Arc<Paillier>>,
}

impl Signing {
    pub const fn new() -> Self {
        Self {
            offers_and_runs: Slots::new(),
            presignatures: Slots::new(),
            #[cfg(feature = "cggmp")]
            paillier: spin::Once::new(),
        }
    }

    /// Opens CGGMP's primes, or makes them. Gives their sealed form.
    #[cfg(feature = "cggmp")]
    pub fn prepare(
        &self,
        platform: &dyn Platform,
        opened: &Opened,
        call: quorate_common::internal::calls::signing::Prepare<'_>,
    ) -> Result<Vec<u8>, Refusal> {
        let (committee, member) = (opened.secrets.fingerprint, opened.secrets.member);
        if call.committee != committee {
            return Err(Refusal::new(RefusalKind::Request, "this enclave holds another committee's keys"));
        }
        let sealed = call
            .sealed
            .map_or_else(|| Paillier::generate(platform, committee, member), |it| Ok(it.into()))?;
        let paillier = Paillier::unseal(platform, committee, member, &sealed)?;
        self.paillier.call_once(|| paillier.into());
        Ok(sealed)
    }

    pub fn call(
        &self,
        platform: &dyn Platform,
        scope: Scope<'_>,
        call: SigningCall<'_>,
    ) -> Result<Vec<u8>, Refusal> {
        let (SigningCall::Offer(MakeOffer { coordinator, .. })
        | SigningCall::Step(TakeStep { coordinator, .. })
        | SigningCall::Forget(Forget { coordinator, .. })) = call;
        // Only members have a quota, which bounds the memory of all together.
        if scope.opened.committee.voters().get(coordinator).is_none() {
            return Err(Refusal::new(
                RefusalKind::Request,
                format!("coordinator {coordinator} is not a member"),
            ));
        }
        let serving = Serving { signing: self, platform, scope, coordinator };
        match call {
            SigningCall::Offer(call) => serving.offer(call.key),
            SigningCall::Step(call) => match call.step {
                Step::Start((task, ticket)) => serving.start(&task, &ticket),
                Step::Continue((name, letters)) => {
                    let Some(Slot::Run(round, bound_to)) = serving.take(&name) else {
                        return Err(gone("run"));
                    };
                    let letters =
                        letters.into_iter().map(|(from, letter)| (from, Zeroizing::new(letter.into())));
                    Ok(serving.keep(name, bound_to, round.step(&letters.collect())?))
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
    signing: &'a Signing,
    platform: &'a dyn Platform,
    scope: Scope<'a>,
    coordinator: MemberId,
}

impl Serving<'_> {
    /// Loose keys share the slots with the committee's, and what was made for one must serve no other.
    fn slot_name(&self, name: &Name) -> Name {
        Transcript::new("slot").bytes(self.scope.opened.secrets.fingerprint.as_bytes()).bytes(name).digest()
    }

    fn take(&self, name: &Name) -> Option<Slot> {
        let (name, Signing { offers_and_runs, presignatures, .. }) = (self.slot_name(name), self.signing);
        let take = |slots: &Slots<Slot>| slots.take(self.platform.process(), self.coordinator, &name);
        take(offers_and_runs).or_else(|| take(presignatures))
    }

    fn put(&self, name: Name, slot: Slot) {
        let Signing { offers_and_runs, presignatures, .. } = self.signing;
        let slots = if matches!(slot, Slot::Presignature(..)) { presignatures } else { offers_and_runs };
        slots.put(
            self.platform.process(),
            self.coordinator,
            quota(self.scope.members),
            self.slot_name(&name),
            slot,
        );
    }

    fn offer(&self, position: u8) -> Result<Vec<u8>, Refusal> {
        let key = InteractiveKey::new(&self.scope.opened.committee, position)?;
        let (secret, content) = self.scope.opened.protocol(position)?.offer(&*fresh(self.platform)?)?;
        let offer = self.scope.opened.vouch(&key.offer_subject(), content);
        self.put(offer_name(position, &offer), Slot::Offer(secret));
        Ok(offer)
    }

    fn start(&self, task: &Task<'_>, ticket: &Ticket<'_>) -> Result<Vec<u8>, Refusal> {
        let (committee, member) = (&self.scope.opened.committee, self.scope.opened.secrets.member);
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
        let shares =
            ticket.offers.keys().filter_map(|&id| Some(((self.scope.point)(id)?, key.signer_key(id)?)));
        let progress = secret.start(Start {
            member,
            spec,
            key: &key.derive(&task.path)?,
            input: task.input.as_deref(),
            ticket: &name,
            offers: &ticket.contents(),
            shares: &shares.collect::<Vec<_>>(),
            #[cfg(feature = "cggmp")]
            paillier: self.signing.paillier.get(),
            random: Transcript::new("signing randomness")
                .bytes(fresh::<64>(self.platform)?.as_ref())
                .stream(),
        })?;
        let progress = match (progress, spec.scheme.variant()) {
            (Progress::Part(share), Variant::Split) => {
                Progress::Part(self.scope.opened.vouch(&key.header(member, &name).subject(), share))
            }
            (progress, _) => progress,
        };
        Ok(self.keep(name, KeyAndPath { key: task.key, path: task.path.clone() }, progress))
    }

    fn spend(&self, name: &Name, task: &Task<'_>) -> Result<Vec<u8>, Refusal> {
        let Some(Slot::Presignature(presignature, bound_to)) = self.take(name) else {
            return Err(gone("presignature"));
        };
        let spec = &task.check(&self.scope.opened.committee)?.record.spec;
        let is_its_key = bound_to == KeyAndPath { key: task.key, path: task.path.clone() };
        let Some(input) = task.input.as_deref().filter(|_| is_its_key) else {
            return Err(Refusal::new(
                RefusalKind::Request,
                "a presignature signs one message, with its own key and path",
            ));
        };
        Ok(StepReply::Part(presignature.sign(&digest(spec, input))?.to_bytes().into()).to_bytes())
    }

    /// Keeps what the next step needs, and gives the reply.
    fn keep(&self, name: Name, bound_to: KeyAndPath, progress: Progress) -> Vec<u8> {
        match progress {
            Progress::Letters(round, letters) => {
                self.put(name, Slot::Run(round, bound_to));
                StepReply::Letters(letters.iter().map(|(&to, letter)| (to, letter[..].into())).collect())
                    .to_bytes()
            }
            Progress::Presigned(presignature) => {
                self.put(name, Slot::Presignature(presignature, bound_to));
                StepReply::Presigned([]).to_bytes()
            }
            Progress::Part(part) => StepReply::Part(part.into()).to_bytes(),
        }
    }
}
