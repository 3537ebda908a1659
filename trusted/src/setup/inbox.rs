//! The secrets that come by letter: members' contributions, and the carried common keys.
//!
//! Anyone can encrypt a letter, so each is checked against a hash that all have agreed on. These secrets
//! travel only to transfer keys, so a quantum computer and a recording of the run do not give them.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::vec::Vec;

use quorate_common::internal::calls::setup::{Holdings, Letters, Receive, TransferKind};
use quorate_common::internal::committee::KeyRecord;
use quorate_common::internal::math::transcript::{Stream, Transcript};
use quorate_common::internal::setup::{Role, Table};
use quorate_common::{MemberId, Refusal};
use zeroize::Zeroizing;

use super::context::{RunContext, refuse};
use super::transfer::Transfer;
use crate::state::Secret;

/// A dealer's contribution, as far as this enclave knows it.
struct Contribution {
    hash: [u8; 32],
    /// Boxed, so that the map leaves no copy behind when it moves its entries.
    value: Option<Box<Secret>>,
}

#[derive(Default)]
pub struct Inbox {
    contributions: BTreeMap<MemberId, Contribution>,
    /// The seeds of the carried common keys, back to back.
    seeds: Option<Zeroizing<Vec<u8>>>,
}

impl Inbox {
    /// Notes the hash in `dealer`'s deal.
    pub fn expect(&mut self, dealer: MemberId, hash: [u8; 32]) {
        self.contributions.insert(dealer, Contribution { hash, value: None });
    }

    /// Forgets the contributions that do not count.
    pub fn keep_only(&mut self, contributors: &BTreeSet<MemberId>) {
        self.contributions.retain(|dealer, _| contributors.contains(dealer));
    }

    /// Keeps whatever in the letter is what was committed to, and says what is held now.
    pub fn receive(&mut self, run: &RunContext, table: &Table, call: &Receive<'_>) -> Holdings {
        let &Receive { kind, from, ref letter } = call;
        let role = if kind == TransferKind::Seeds { Role::Carried } else { Role::Fresh };
        let open = |secrets: usize| {
            let transfer = Transfer { context: run.plan.context(table, role, from), kind };
            run.receive(transfer, letter, 32 * secrets).unwrap_or_default()
        };
        if kind == TransferKind::Seeds {
            // A common coin has no public key, so only the old committee's commitment tells its real seed.
            let seeds = open(run.plan.carried_seeds().count());
            let found = seeds.as_chunks().0.iter().map(KeyRecord::seed_commitment);
            if run.plan.carried_seeds().map(|(_, key)| key.verification.as_slice()).eq(found) {
                self.seeds = Some(seeds);
            }
        } else {
            let is_sent = |dealer: &MemberId| kind == TransferKind::Forwarded || *dealer == from;
            let sent: Vec<_> = self.contributions.iter_mut().filter(|(dealer, _)| is_sent(dealer)).collect();
            let values = open(sent.len());
            for ((&dealer, contribution), value) in sent.into_iter().zip(values.as_chunks().0) {
                // Both hashes are public, so comparing them needs no constant time.
                if run.plan.context(table, Role::Fresh, dealer).contribution_hash(value) == contribution.hash
                {
                    contribution.value = Some(Zeroizing::new(*value).into());
                }
            }
        }
        let held = self.contributions.iter().filter(|(_, contribution)| contribution.value.is_some());
        Holdings { contributions: held.map(|(&dealer, _)| dealer).collect(), seeds: self.seeds.is_some() }
    }

    /// Encrypts the contributions that count to each of `recipients`. Zeros stand for those that this
    /// enclave lacks: more than `t` members hold each, so an honest one forwards it.
    pub fn forward(
        &self,
        run: &RunContext,
        table: &Table,
        recipients: &BTreeSet<MemberId>,
        rng: &mut Stream,
    ) -> Letters<'static> {
        let mut values = Zeroizing::new(Vec::with_capacity(32 * self.contributions.len()));
        for contribution in self.contributions.values() {
            values.extend_from_slice(contribution.value.as_ref().map_or(&[0; 32], |value| value.as_slice()));
        }
        let context = run.plan.context(table, Role::Fresh, run.member);
        Transfer { context, kind: TransferKind::Forwarded }.send(&values, recipients.iter().copied(), rng)
    }

    /// The secret from which the new common keys and the MAC keys derive. More than `t` contributions
    /// count, so one of them is an honest dealer's, which no host has seen.
    pub fn mix(&self, outcome: &[u8; 64]) -> Result<Secret, Refusal> {
        let mut hash = Transcript::new("contributions").bytes(outcome);
        for (dealer, contribution) in &self.contributions {
            let missing = || refuse(format!("nobody forwarded member {dealer}'s contribution"));
            hash.append(contribution.value.as_ref().ok_or_else(missing)?.as_slice());
        }
        Ok(hash.secret())
    }

    /// The seeds of the carried common keys, in the order of their names.
    pub fn seeds(&self) -> impl Iterator<Item = &[u8; 32]> {
        self.seeds.iter().flat_map(|seeds| seeds.as_chunks().0)
    }
}
