//! The calls behind loose keys.
//!
//! These take only sealed loose shares, whose format no other secret has. So no committee key is ever added or exported.

mod generate;
mod share;

use alloc::boxed::Box;
use alloc::vec::Vec;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::calls::loose::{Generating, LooseCall};
use quorate_common::internal::client::loose::{open_share, pack};
use quorate_common::internal::loose::{Deal, Terms, offer_subject};
use quorate_common::internal::math::transcript::Transcript;
use quorate_common::internal::math::x25519;
use quorate_common::internal::schemes::hpke::SecretKey;
use quorate_common::internal::ticket::{Name, Ticket, offer_name};
use quorate_common::{Refusal, RefusalKind, on_ecdsa_curve};
use zeroize::Zeroizing;

use self::generate::Generation;
use self::share::Share;
use crate::keys::interactive::channels::Channels;
use crate::keys::interactive::worker::{Turn, Worker};
use crate::member::Opened;
use crate::platform::{Platform, fresh};
use crate::signing::{Scope, Signing, Slots};
use crate::state::Secret;

/// The most offers that an enclave keeps, and also the most open generations.
const QUOTA: usize = 256;

pub struct Loose {
    /// Boxed, so that the queue leaves no copy behind when it grows or gives one up.
    offers: Slots<Box<Secret>>,
    runs: Slots<(Channels, Worker<Share>)>,
}

impl Loose {
    pub const fn new() -> Self {
        Self { offers: Slots::new(), runs: Slots::new() }
    }

    pub fn call(
        &self,
        platform: &dyn Platform,
        opened: &Opened,
        signing: &Signing,
        call: LooseCall<'_>,
    ) -> Result<Vec<u8>, Refusal> {
        let (serving, member) = (Serving { loose: self, platform, opened }, opened.secrets.member);
        let unseal = |sealed: &[u8]| Share::unseal(platform, opened, sealed);
        match call {
            LooseCall::Offer(is_import) => serving.offer(is_import),
            LooseCall::Generate(((terms, label), ticket)) => serving.generate(terms, &label, &ticket),
            LooseCall::Continue((name, letters)) => {
                let (channels, worker) =
                    self.runs.take(platform.process(), member, &name).ok_or_else(gone)?;
                let letters = letters.into_iter().map(|(from, letter)| (from, Zeroizing::new(letter.into())));
                let turn = worker.step(channels.decrypt(&letters.collect())?)?;
                serving.keep(name, channels, turn)
            }
            LooseCall::Import(deal) => serving.import(&deal)?.seal(platform),
            LooseCall::Add((one, other)) => unseal(&one)?.add(&unseal(&other)?)?.seal(platform),
            LooseCall::Describe(sealed) => {
                let record = unseal(&sealed)?.record;
                Ok([record.to_bytes(), opened.vouch(&record.receipt_subject(), Vec::new())].concat())
            }
            LooseCall::Export((sealed, recipient)) => {
                let Share { record, secret } = unseal(&sealed)?;
                if !record.terms.exportable {
                    return Err(Refusal::new(RefusalKind::Request, "this key was not made exportable"));
                }
                Ok(pack(&record, member, &secret, &recipient, &*fresh(platform)?)?)
            }
            LooseCall::Sign((sealed, call)) => {
                let share = unseal(&sealed)?;
                let terms = share.record.terms.clone();
                let scope = Scope {
                    opened: &share.open(opened)?,
                    point: &|id| terms.point(id).ok(),
                    ..Scope::of(opened)
                };
                signing.call(platform, scope, call)
            }
        }
    }
}

fn gone() -> Refusal {
    Refusal::new(
        RefusalKind::State,
        "this member no longer holds that offer or run; each serves once, and a restart loses it",
    )
}

struct Serving<'a> {
    loose: &'a Loose,
    platform: &'a dyn Platform,
    opened: &'a Opened,
}

impl Serving<'_> {
    fn offer(&self, is_import: bool) -> Result<Vec<u8>, Refusal> {
        let secret = fresh(self.platform)?;
        let key = if is_import {
            SecretKey::from_seed(&secret).public()
        } else {
            x25519::public_key(&secret).into()
        };
        let offer = self.opened.vouch(&offer_subject(&self.opened.committee, is_import), key);
        self.loose.offers.put(
            self.platform.process(),
            self.opened.secrets.member,
            QUOTA,
            offer_name(0, &offer),
            Box::new(secret),
        );
        Ok(offer)
    }

    /// The secret of this member's offer in a ticket that has been checked.
    fn use_offer(&self, ticket: &Ticket<'_>) -> Result<Box<Secret>, Refusal> {
        let member = self.opened.secrets.member;
        let take =
            |offer: &[u8]| self.loose.offers.take(self.platform.process(), member, &offer_name(0, offer));
        ticket.offers.get(&member).and_then(|offer| take(offer)).ok_or_else(gone)
    }

    fn generate(&self, terms: Terms, label: &Name, ticket: &Ticket<'_>) -> Result<Vec<u8>, Refusal> {
        let (committee, member) = (&self.opened.committee, self.opened.secrets.member);
        terms.check_offers(committee, ticket, false)?;
        let origin = terms.generation(committee, label);
        let name = ticket.name(&origin);
        let offered = self.use_offer(ticket)?;
        let channels = Channels::new(member, &offered, &ticket.contents(), name)?;
        let random = Transcript::new("loose randomness").bytes(&*fresh::<64>(self.platform)?).stream();
        let generation =
            Generation { committee: committee.fingerprint(), member, terms, origin, ticket: name, random };
        let turn = on_ecdsa_curve!(generation.terms.scheme, |G| generation.start::<G>())?;
        self.keep(name, channels, turn)
    }

    fn keep(&self, name: Name, mut channels: Channels, turn: Turn<Share>) -> Result<Vec<u8>, Refusal> {
        match turn {
            Turn::Letters(worker, plain) => {
                let letters = channels.encrypt(&plain)?;
                self.loose.runs.put(
                    self.platform.process(),
                    self.opened.secrets.member,
                    QUOTA,
                    name,
                    (channels, worker),
                );
                Ok(Generating::Letters(letters.iter().map(|(&to, letter)| (to, letter[..].into())).collect())
                    .to_bytes())
            }
            Turn::Done(share) => {
                Ok(Generating::Made(Zeroizing::new(share.seal(self.platform)?)[..].into()).to_bytes())
            }
        }
    }

    fn import(&self, deal: &Deal<'_>) -> Result<Share, Refusal> {
        let (record, member) = (deal.record(&self.opened.committee)?, self.opened.secrets.member);
        let offered = self.use_offer(&deal.ticket)?;
        let key = SecretKey::from_seed(&offered);
        let ciphertext = deal.shares.get(&member).map_or(&[][..], |share| share);
        let wrong = || {
            Refusal::new(
                RefusalKind::Request,
                "this member's share does not open, or does not fit the commitments",
            )
        };
        on_ecdsa_curve!(record.terms.scheme, |G| {
            let secret = open_share::<G>(&key, &record, member, ciphertext).ok_or_else(wrong)?;
            Ok(Share::new(record, &*secret))
        })
    }
}
