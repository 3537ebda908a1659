//! Activation, the common secret, and sealing.
//!
//! The common keys derive from a shared secret of quorum `n-t`, mixed with contributions that are
//! committed to by hash alone. Shares of the first were dealt under classical keys; the second only
//! ever travel to transfer keys, so a quantum computer and a recording of set-up do not give them.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::vec::Vec;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::calls::setup::{FinishReply, Letters};
use quorate_common::internal::committee::{Body, Endorsements, KeyRecord, Seat, signers};
use quorate_common::internal::math::group::Scalar;
use quorate_common::internal::math::lagrange::coefficients;
use quorate_common::internal::math::pedersen::{OPENING_LEN, Opening, Ristretto255};
use quorate_common::internal::math::transcript::{Stream, Transcript};
use quorate_common::internal::setup::Role;
use quorate_common::setup::RosterMember;
use quorate_common::{MemberId, Refusal};
use zeroize::Zeroizing;

use super::context::{RunContext, refuse};
use super::extract::{Extracting, Shared};
use super::transfer::{Transfer, TransferKind};
use crate::keys::common_public_key;
use crate::platform::Platform;
use crate::state::{Secret, Secrets};

/// An enclave whose outcome `n-t` operators have certified.
pub struct Active {
    records: BTreeMap<usize, KeyRecord>,
    /// The members whose shares of the common secret fit its commitments, and those shares.
    senders: Vec<MemberId>,
    shares: Zeroizing<Vec<Scalar>>,
}

fn common(extracted: &Extracting) -> Result<&Shared<Ristretto255>, Refusal> {
    extracted.secrets.ristretto255.first().ok_or_else(|| refuse("there is no common secret"))
}

fn opening_len(extracted: &Extracting) -> usize {
    OPENING_LEN + 32 * extracted.contributions.len()
}

impl Active {
    pub fn new(
        run: &RunContext,
        extracted: &Extracting,
        signatures: &Endorsements,
        rng: &mut Stream,
    ) -> Result<(Self, Letters<'static>), Refusal> {
        // One of any `n-t` signers is honest, and has checked the attestation of each enclave in the table.
        let signers = signers(signatures, &extracted.outcome, |id| run.plan.roster.operator(id));
        let tally = run.plan.count(signers, run.plan.n_minus_t());
        if !tally.is_reached() {
            let (have, need) = (tally.have(), tally.need());
            return Err(refuse(format!(
                "{have} operators sign this enclave's outcome, and n-t = {need} must"
            )));
        }
        let records = extracted.records(run)?;

        // `n-t` members hold each contribution that counts, so an honest one forwards it. Zeros stand
        // for those that this enclave lacks.
        let mut opening = Zeroizing::new(Vec::with_capacity(opening_len(extracted)));
        opening.extend_from_slice(common(extracted)?.share.encode().as_flattened());
        for contribution in extracted.contributions.values() {
            opening.extend_from_slice(contribution.value.as_ref().map_or(&[0; 32], |value| value.as_slice()));
        }
        let transfer = Transfer {
            context: run.plan.context(&extracted.table, Role::Fresh, run.member),
            kind: TransferKind::Opening,
        };
        let letters = transfer.send(&opening, extracted.members.iter().copied(), rng);
        let shares = Zeroizing::new(Vec::with_capacity(extracted.members.len()));
        Ok((Self { records, senders: Vec::new(), shares }, letters))
    }

    pub fn take_opening(
        &mut self,
        run: &RunContext,
        extracted: &mut Extracting,
        from: MemberId,
        message: &[u8],
    ) -> Option<()> {
        extracted.members.get(&from)?;
        let transfer = Transfer {
            context: run.plan.context(&extracted.table, Role::Fresh, from),
            kind: TransferKind::Opening,
        };
        let opening = run.receive(transfer, message, opening_len(extracted))?;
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
            contribution.offer(run.plan.context(&extracted.table, Role::Fresh, dealer), value);
        }
        Some(())
    }

    /// The secret from which the new common keys and the MAC keys derive.
    fn mix(&self, run: &RunContext, extracted: &Extracting) -> Result<Secret, Refusal> {
        let (have, need) = (self.senders.len(), run.plan.n_minus_t());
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
        run: &RunContext,
        extracted: &Extracting,
    ) -> Result<Vec<u8>, Refusal> {
        let mixed = self.mix(run, extracted)?;
        let derive = |domain| Transcript::new(domain).bytes(mixed.as_ref());
        let specs = run.plan.roster.keys();
        let (mut records, mut keys) = (Vec::new(), Vec::with_capacity(specs.len()));
        let mut carried = extracted.seeds.as_chunks::<32>().0.iter();
        for (position, spec) in specs.iter().enumerate() {
            if let Some((record, share)) = self.records.get(&position).zip(extracted.share(position)) {
                records.push(record.clone());
                keys.push(share);
                continue;
            }
            let old = run.plan.carried(spec);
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

        let body = body(run, extracted, records)?;
        let secrets = Secrets {
            fingerprint: body.fingerprint(),
            member: run.member,
            validity: run.validity.clone(),
            mac: derive("mac root").secret(),
            keys,
        };
        let sealed = Zeroizing::new(secrets.seal(platform)?);
        Ok(FinishReply { sealed: sealed.as_slice().into(), body }.to_bytes())
    }
}

fn body(run: &RunContext, extracted: &Extracting, keys: Vec<KeyRecord>) -> Result<Body, Refusal> {
    let roster = &run.plan.roster;
    let (mut members, mut left_out) = (Vec::new(), Vec::new());
    for &RosterMember { id, operator, .. } in roster.members() {
        match extracted.table.enclaves.get(&id).filter(|_| extracted.members.contains(&id)) {
            Some(enclave) => members.push(Seat { id, operator, validity: enclave.validity }),
            None => left_out.push(id),
        }
    }
    let body = Body {
        name: roster.name().into(),
        epoch: run.plan.epoch()?,
        previous: roster.previous(),
        roster: roster.id(),
        enclave: roster.policy().kind(),
        faults: roster.faults(),
        terms: Some(run.plan.terms(&left_out)),
        members,
        left_out,
        keys,
    };
    body.check()?;
    Ok(body)
}
