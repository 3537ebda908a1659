//! Activation and sealing: the only steps after which anything outside depends on an enclave's secrets.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::vec::Vec;

use quorate_common::Refusal;
use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::calls::setup::{Activate, FinishReply};
use quorate_common::internal::committee::{Body, KeyRecord, Seat, signers};
use quorate_common::internal::math::transcript::Transcript;
use quorate_common::internal::setup::Table;
use quorate_common::setup::RosterMember;
use zeroize::Zeroizing;

use super::context::{RunContext, refuse};
use super::extract::Extracting;
use super::inbox::Inbox;
use crate::keys::common_public_key;
use crate::platform::Platform;
use crate::state::Secrets;

/// Shows that `n-t` operators have certified this enclave's outcome. It holds each shared key's public
/// record, by its position in the roster.
pub struct Certified(BTreeMap<usize, KeyRecord>);

impl Certified {
    /// One of any `n-t` signers is honest, and has checked the attestation of each enclave in the table.
    pub fn new(run: &RunContext, extracted: &Extracting, call: &Activate) -> Result<Self, Refusal> {
        let signers = signers(&call.signatures, &extracted.outcome, |id| run.plan.roster.operator(id));
        let tally = run.plan.count(signers, run.plan.n_minus_t());
        if !tally.is_reached() {
            return Err(refuse(format!(
                "{} operators sign this enclave's outcome, and n-t = {} must",
                tally.have(),
                tally.need()
            )));
        }
        if !call.lacking.iter().all(|member| extracted.members.contains_key(member)) {
            return Err(refuse("contributions are forwarded only to the members who remain"));
        }
        extracted.records(run).map(Self)
    }

    /// Builds the committee's body, and seals this member's keys to it.
    pub fn finish(
        &self,
        platform: &dyn Platform,
        run: &RunContext,
        table: &Table,
        extracted: &Extracting,
        inbox: &Inbox,
    ) -> Result<Vec<u8>, Refusal> {
        let mixed = inbox.mix(&extracted.outcome)?;
        let derive = |domain| Transcript::new(domain).bytes(mixed.as_ref());
        let specs = run.plan.roster.keys();
        // A vector that grew would leave copies behind.
        let mut keys = Vec::with_capacity(specs.len() * run.plan.voters.weight(run.member));
        let (mut records, mut carried) = (Vec::new(), inbox.seeds());
        for (position, spec) in specs.iter().enumerate() {
            if let Some(record) = self.0.get(&position) {
                records.push(record.clone());
                extracted.write_shares(position, &mut keys);
                continue;
            }
            let missing =
                || refuse("no old member sent the common keys that the old committee file commits to");
            let old = run.plan.carried(spec);
            let seed = match old {
                Some(_) => Zeroizing::new(*carried.next().ok_or_else(missing)?),
                None => derive("common key").bytes(spec.name.as_bytes()).secret(),
            };
            let public = common_public_key(spec, &seed)?;
            if old.is_some_and(|(_, old)| old.public != public) {
                return Err(refuse(format!(
                    "this build derives another public key from key {}'s seed",
                    spec.name
                )));
            }
            records.push(KeyRecord::common(spec, public, &seed));
            keys.push(seed);
        }

        let body = body(run, table, extracted, records)?;
        let secrets = Secrets {
            fingerprint: body.fingerprint(),
            member: run.member,
            validity: run.validity.clone(),
            // With no common key there are no contributions. This is then no secret, and nothing uses it.
            mac: derive("mac root").secret(),
            keys,
        };
        let sealed = Zeroizing::new(secrets.seal(platform)?);
        Ok(FinishReply { sealed: sealed.as_slice().into(), body }.to_bytes())
    }
}

fn body(
    run: &RunContext,
    table: &Table,
    extracted: &Extracting,
    keys: Vec<KeyRecord>,
) -> Result<Body, Refusal> {
    let roster = &run.plan.roster;
    let (mut members, mut left_out) = (Vec::new(), Vec::new());
    for &RosterMember { id, operator, .. } in roster.members() {
        match table.enclaves.get(&id).filter(|_| extracted.members.contains_key(&id)) {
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
