//! Activation, the common secret, and sealing.
//!
//! The common keys derive from a shared secret of quorum `n-t`, mixed with contributions that are
//! committed to by hash alone. Shares of the first were dealt under classical keys; the second only
//! ever travel to transfer keys, so a quantum computer and a recording of set-up do not give them.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::vec::Vec;

use ctutils::CtEq;
use quorate_common::internal::base::wire::{Reader, Writer};
use quorate_common::internal::committee::{Body, KeyRecord, Seat};
use quorate_common::internal::math::group::Scalar;
use quorate_common::internal::math::lagrange::coefficients;
use quorate_common::internal::math::pedersen::{OPENING_LEN, Opening, Ristretto255};
use quorate_common::internal::math::transcript::{Stream, Transcript};
use quorate_common::internal::setup::{Role, Slot, count_signers};
use quorate_common::setup::RosterMember;
use quorate_common::{MemberId, Refusal, limits};
use zeroize::Zeroizing;

use super::extract::{Extracting, Shared};
use super::keys::{Cargo, Route};
use super::{Own, refuse};
use crate::Platform;
use crate::keys::common_public_key;
use crate::state::{Secret, Secrets};

/// A member's contribution, as far as this enclave knows it.
#[derive(Clone)]
pub struct Contribution {
    pub hash: [u8; 32],
    /// Boxed, so that the maps that move it about leave no copy behind.
    pub value: Option<alloc::boxed::Box<Secret>>,
}

impl Contribution {
    /// Keeps `value` if it is the one that the deal in `slot` committed to.
    pub fn offer(&mut self, slot: Slot<'_>, value: &[u8; 32]) {
        if self.value.is_none() && slot.contribution_hash(value).ct_eq(&self.hash).to_bool() {
            self.value = Some(Zeroizing::new(*value).into());
        }
    }
}

/// An enclave whose outcome `n-t` operators have certified.
pub struct Active {
    records: BTreeMap<usize, KeyRecord>,
    /// The members whose shares of the common secret fit its commitments, and those shares.
    senders: Vec<MemberId>,
    shares: Zeroizing<Vec<Scalar>>,
}

fn common(extracted: &Extracting) -> Result<&Shared<Ristretto255>, Refusal> {
    extracted.ristretto.first().ok_or_else(|| refuse("there is no common secret"))
}

fn opening_len(extracted: &Extracting) -> usize {
    OPENING_LEN + 32 * extracted.contributions.len()
}

impl Active {
    pub fn new(
        own: &Own,
        extracted: &Extracting,
        mut request: Reader<'_>,
        rng: &mut Stream,
    ) -> Result<(Self, Vec<u8>), Refusal> {
        // One of any `n-t` signers is honest, and has checked the attestation of each enclave in the table.
        let need = own.plan.honest();
        let have = count_signers(&mut request, &extracted.outcome, need, |id| own.plan.roster.operator(id))?;
        request.finish()?;
        if have < need {
            return Err(refuse(format!(
                "{have} operators sign this enclave's outcome, and n-t = {need} must"
            )));
        }
        let records = extracted.records(own)?;

        // `n-t` members hold each contribution that counts, so an honest one forwards it. Zeros stand
        // for those that this enclave lacks.
        let mut opening = Zeroizing::new(Vec::with_capacity(opening_len(extracted)));
        opening.extend_from_slice(common(extracted)?.share.encode().as_flattened());
        for contribution in extracted.contributions.values() {
            opening.extend_from_slice(contribution.value.as_ref().map_or(&[0; 32], |value| value.as_slice()));
        }
        let mut out = Writer::default();
        let route = Route { table: &extracted.table, cargo: Cargo::Opening, from: own.member };
        route.send(&opening, extracted.members.iter().copied(), &mut out, rng);
        let shares = Zeroizing::new(Vec::with_capacity(extracted.members.len()));
        Ok((Self { records, senders: Vec::new(), shares }, out.finish()))
    }

    pub fn accept(
        &mut self,
        own: &Own,
        extracted: &mut Extracting,
        mut request: Reader<'_>,
    ) -> Result<Vec<u8>, Refusal> {
        let (from, message) = (request.member()?, request.bytes(limits::FILE)?);
        request.finish()?;
        Ok(alloc::vec![self.take_opening(own, extracted, from, message).is_some().into()])
    }

    fn take_opening(
        &mut self,
        own: &Own,
        extracted: &mut Extracting,
        from: MemberId,
        message: &[u8],
    ) -> Option<()> {
        extracted.members.get(&from)?;
        let route = Route { table: &extracted.table, cargo: Cargo::Opening, from };
        let opening = own.keys.receive(route, own.member, message, opening_len(extracted))?;
        let (share, forwarded) = opening.split_first_chunk()?;
        let share = Opening::<Ristretto255>::decode(share)?;
        if !share.is_share(&common(extracted).ok()?.commitments, from) {
            return None;
        }
        if !self.senders.contains(&from) {
            self.senders.push(from);
            self.shares.push(share.value);
        }
        for ((&dealer, contribution), value) in
            extracted.contributions.iter_mut().zip(forwarded.as_chunks().0)
        {
            contribution
                .offer(Slot { plan: &own.plan, table: &extracted.table, role: Role::Fresh, dealer }, value);
        }
        Some(())
    }

    /// The secret from which the new common keys and the MAC keys derive.
    fn mix(&self, own: &Own, extracted: &Extracting) -> Result<Secret, Refusal> {
        let (have, need) = (self.senders.len(), own.plan.honest());
        if have < need {
            return Err(refuse(format!("the common secret has {have} good shares, and needs n-t = {need}")));
        }
        let terms = coefficients::<Scalar>(&self.senders).into_iter().zip(self.shares.iter());
        let secret = Zeroizing::new(terms.map(|(lambda, share)| lambda * share).sum::<Scalar>());
        let mut hash = Transcript::new("common secret").bytes(&extracted.outcome).bytes(secret.as_bytes());
        for (dealer, contribution) in &extracted.contributions {
            let missing = || refuse(format!("nobody forwarded member {dealer}'s contribution"));
            hash.append(contribution.value.as_ref().ok_or_else(missing)?.as_slice());
        }
        Ok(hash.secret())
    }

    pub fn finish(
        &self,
        platform: &dyn Platform,
        own: &Own,
        extracted: &Extracting,
    ) -> Result<Vec<u8>, Refusal> {
        let mixed = self.mix(own, extracted)?;
        let derive = |domain| Transcript::new(domain).bytes(mixed.as_ref());
        let specs = own.plan.roster.keys();
        let (mut records, mut keys) = (Vec::new(), Vec::with_capacity(specs.len()));
        let mut carried = extracted.seeds.as_chunks::<32>().0.iter();
        for (position, spec) in specs.iter().enumerate() {
            if let Some((record, share)) = self.records.get(&position).zip(extracted.share(position)) {
                records.push(record.clone());
                keys.push(share);
                continue;
            }
            let old = own.plan.carried(spec);
            let seed = match old {
                Some(_) => Zeroizing::new(*carried.next().ok_or_else(|| refuse("a carried key is missing"))?),
                None => derive("common key").bytes(spec.name.as_bytes()).secret(),
            };
            let public = common_public_key(spec, &seed)?;
            if old.is_some_and(|(_, old)| old.public != public) {
                return Err(refuse(format!(
                    "this build derives another public key from key {}'s seed",
                    spec.name
                )));
            }
            let verification = KeyRecord::seed_commitment(&seed).into();
            records.push(KeyRecord { spec: spec.clone(), public, verification });
            keys.push(seed);
        }

        let body = body(own, extracted, records)?;
        let secrets = Secrets {
            fingerprint: body.fingerprint(),
            member: own.member,
            validity: own.keys.validity.clone(),
            mac: derive("mac root").secret(),
            keys,
        };
        // On the software back end the sealed keys are plain, so the reply must not grow once it holds them.
        let (mut public, sealed) = (Writer::default(), Zeroizing::new(secrets.seal(platform)?));
        body.write(&mut public);
        let mut out = Writer::with_capacity(4 + sealed.len() + public.as_bytes().len());
        out.bytes(&sealed).raw(public.as_bytes());
        Ok(out.finish())
    }
}

fn body(own: &Own, extracted: &Extracting, keys: Vec<KeyRecord>) -> Result<Body, Refusal> {
    let roster = &own.plan.roster;
    let (mut members, mut left_out) = (Vec::new(), Vec::new());
    for &RosterMember { id, operator, .. } in roster.members() {
        match extracted.table.enclaves.get(&id).filter(|_| extracted.members.contains(&id)) {
            Some(enclave) => members.push(Seat { id, operator, validity: enclave.validity }),
            None => left_out.push(id),
        }
    }
    let body = Body {
        name: roster.name().into(),
        epoch: own.plan.epoch()?,
        previous: roster.previous(),
        roster: roster.id(),
        enclave: roster.policy().kind(),
        faults: roster.faults(),
        terms: Some(own.plan.terms(&left_out)),
        members,
        left_out,
        keys,
    };
    body.check()?;
    Ok(body)
}
