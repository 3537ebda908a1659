//! The operators of a run, and their signatures.

use std::collections::BTreeMap;

use quorate_common::internal::math::ed25519::VerifyingKey;
use quorate_common::internal::setup::Plan;
use quorate_common::{Error, MemberId};

use crate::setup::{Identity, SetupError};

/// Everyone who takes part, and this operator among them.
pub struct Parties {
    pub roster: [u8; 32],
    pub me: MemberId,
    pub identity: Identity,
    pub operators: BTreeMap<MemberId, VerifyingKey>,
    /// How many of them may be faulty: the new committee's `t`, and the old one's on top.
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
            operators,
            faults: usize::from(plan.roster.faults()) + plan.old.as_ref().map_or(0, |old| old.faults.into()),
        })
    }

    /// `bytes`, if they are `operator`'s signature of `statement`.
    pub fn signature(&self, operator: MemberId, statement: &[u8; 64], bytes: &[u8]) -> Option<[u8; 64]> {
        bytes.try_into().ok().filter(|_| self.signed(operator, statement, bytes))
    }

    pub fn signed(&self, operator: MemberId, statement: &[u8; 64], signature: &[u8]) -> bool {
        self.operators.get(&operator).is_some_and(|key| key.verify(statement, signature))
    }
}
