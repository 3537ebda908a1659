//! The operators of a run, and their signatures.

use std::collections::BTreeMap;

use quorate_common::internal::math::ed25519::{KeyRing, Signed, VerifyingKey};
use quorate_common::internal::setup::Plan;
use quorate_common::{Error, MemberId};

use crate::setup::{Identity, SetupError};

/// Everyone who takes part, and this operator among them.
pub struct Parties {
    pub roster: [u8; 32],
    pub me: MemberId,
    pub identity: Identity,
    pub operators: BTreeMap<MemberId, VerifyingKey>,
    /// Their ids, rising, and their keys in that order. Each key checks a bundle in every round, which
    /// repays its table.
    ring: (Vec<MemberId>, KeyRing),
    /// How many of them may be faulty: the most that weigh the new committee's `t`, and the old one's on top.
    pub faults: usize,
}

/// The key of each operator who takes part, old or new.
pub fn operators(plan: &Plan) -> Result<BTreeMap<MemberId, VerifyingKey>, SetupError> {
    let old = plan.old_seats().map(|seat| (seat.id, seat.operator));
    let all = plan.roster.members().iter().map(|member| (member.id, member.operator)).chain(old);
    let keys = all.map(|(id, key)| {
        let invalid = || Error::invalid("committee", format!("member {id}'s operator key is no Ed25519 key"));
        Ok((id, VerifyingKey::from_bytes(&key).ok_or_else(|| SetupError::unfit(invalid()))?))
    });
    keys.collect()
}

impl Parties {
    pub fn new(plan: &Plan, identity: &Identity) -> Result<Self, SetupError> {
        let (operators, own) = (operators(plan)?, identity.public_key());
        let (&me, _) =
            operators.iter().find(|(_, key)| *key.as_bytes() == own).ok_or(SetupError::NotInRoster)?;
        Ok(Self {
            roster: plan.roster.id(),
            me,
            identity: identity.clone(),
            ring: (operators.keys().copied().collect(), KeyRing::new(operators.values().cloned().collect())),
            operators,
            faults: plan.voters.most_faulty(plan.roster.faults())
                + plan.old.as_ref().map_or(0, |old| plan.old_voters.most_faulty(old.faults)),
        })
    }

    /// `bytes`, if they are `operator`'s signature of `statement`.
    pub fn signature(&self, operator: MemberId, statement: &[u8; 64], bytes: &[u8]) -> Option<[u8; 64]> {
        bytes.try_into().ok().filter(|_| self.signed(operator, statement, bytes))
    }

    pub fn signed(&self, operator: MemberId, statement: &[u8; 64], signature: &[u8]) -> bool {
        let (ids, ring) = &self.ring;
        ids.binary_search(&operator)
            .is_ok_and(|key| ring.verify(&[Signed { key, message: statement, signature }]))
    }
}
