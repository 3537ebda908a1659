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

impl Parties {
    pub fn new(plan: &Plan, identity: &Identity) -> Result<Self, SetupError> {
        let old = plan.old_seats().map(|seat| (seat.id, seat.operator));
        let all: BTreeMap<_, _> =
            plan.roster.members().iter().map(|member| (member.id, member.operator)).chain(old).collect();
        let own = identity.public_key();
        let (&me, _) = all.iter().find(|(_, key)| **key == own).ok_or(SetupError::NotInRoster)?;
        let operators = all.iter().map(|(&id, key)| {
            let invalid =
                || Error::invalid("committee", format!("member {id}'s operator key is no Ed25519 key"));
            Ok((id, VerifyingKey::from_bytes(key).ok_or_else(|| SetupError::unfit(invalid()))?))
        });
        Ok(Self {
            roster: plan.roster.id(),
            me,
            identity: identity.clone(),
            operators: operators.collect::<Result<_, SetupError>>()?,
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
