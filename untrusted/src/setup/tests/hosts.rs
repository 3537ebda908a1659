//! Hosts that take their enclaves through a run by hand, so that a test can lie at any call.
//!
//! With `QUORATE_ENCLAVE` set, the enclaves are that SGX image.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::base::wire::Reader;
use quorate_common::internal::calls::setup::{CheckReply, Holdings, TransferKind};
use quorate_common::internal::committee::{Body, Endorsements};
use quorate_common::internal::math::group::Scalar;
use quorate_common::internal::setup::{DealContext, Dealers, EnclaveKeys, Plan, Role, Table};
use quorate_common::{Committee, EnclaveKind, Error, MemberId, Result};
use quorate_trusted::testing::forgery::{Source, Transfer, Unsigned};

use super::{Seeded, id, identity, open, stream};
use crate::backend::Instance;
use crate::setup::steps::enclave::{Begun, Dealt, Letters, NewEnclave, release};
use crate::setup::{Draft, Policy, Roster};
use crate::{Backend, Member, Sealed};

fn next_seed() -> u64 {
    static SEEDS: AtomicU64 = AtomicU64::new(0);
    SEEDS.fetch_add(1, Ordering::Relaxed)
}

/// An enclave under attack.
pub fn start() -> Arc<dyn Instance> {
    match std::env::var_os("QUORATE_ENCLAVE") {
        Some(image) => Backend::sgx(image).unwrap().start().unwrap(),
        None => Seeded::start(EnclaveKind::Simulation, next_seed()),
    }
}

/// Asserts that the enclave itself refused, and that its reason holds `words`.
#[track_caller]
pub fn assert_refused<T>(reply: Result<T>, words: &str, case: impl Debug) {
    match reply {
        Err(Error::Enclave(refusal)) => {
            assert!(refusal.detail.contains(words), "{case:?}: {}", refusal.detail)
        }
        Err(other) => panic!("the enclave did not answer: {case:?}: {other}"),
        Ok(_) => panic!("the enclave did not refuse: {case:?}"),
    }
}

pub fn signatures(signers: &[u16], statement: &[u8; 64]) -> Endorsements {
    signers.iter().map(|&signer| (id(signer), identity(id(signer)).sign(statement))).collect()
}

/// `body` as a committee that these operators have signed.
pub fn endorsed(body: Body, signers: &[u16]) -> Committee {
    let endorsements = signatures(signers, &Body::endorsement(&body.fingerprint()));
    Committee::new(body, endorsements).unwrap()
}

/// `secret`, encrypted to `to` as if the enclave of the context's dealer had sent it.
pub fn letter(context: DealContext<'_>, kind: TransferKind, to: MemberId, secret: &[u8]) -> Vec<u8> {
    Transfer { context, kind }.send(secret, [to].into_iter(), &mut stream("letter", 0)).0.remove(0).into()
}

/// A deal that `edit` changed before it was signed.
pub fn forge(context: DealContext<'_>, source: Source<'_>, edit: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let rng = &mut stream("forged deal", context.dealer.get().into());
    let mut unsigned = Unsigned::new(context, source, rng).unwrap();
    edit(&mut unsigned.bytes);
    unsigned.sign(context, rng)
}

/// Spoils `victim`'s last share in an unsigned deal of `secrets` polynomials.
pub fn spoil_share(deal: &mut [u8], table: &Table, secrets: usize, victim: MemberId) {
    let after = table.points.range(victim..).skip(1).flat_map(|(_, points)| points).count();
    deal[deal.len() - (after * secrets + 1) * 64] ^= 1;
}

/// Gives the first secret of an unsigned fresh deal one coefficient more, or one fewer.
pub fn change_degree(deal: &mut Vec<u8>, raise: bool) {
    const POINTS: usize = 5 + 32 + 32 + 4;
    let point = deal[POINTS..POINTS + 32].to_vec();
    deal[POINTS - 1] = if raise { deal[POINTS - 1] + 1 } else { deal[POINTS - 1] - 1 };
    deal.splice(POINTS..POINTS + 32, point.repeat(if raise { 2 } else { 0 }));
}

/// The ephemeral secret of each deal that [`forge`] makes for this dealer.
pub fn forged_ephemeral(dealer: MemberId) -> Scalar {
    stream("forged deal", dealer.get().into()).scalar()
}

/// Has these old members reshare, on the signatures of operators 1 to 3.
pub fn reshare(hosts: &mut Hosts, old: &[Member]) {
    let authorization = signatures(&[1, 2, 3], &hosts.plan.authorization(&hosts.table));
    for member in old {
        let resharing = release(member, &hosts.plan, &hosts.table, &authorization).unwrap();
        hosts.deals.insert((Role::Carried, member.id()), resharing);
        hosts.dealers.resharers.insert(member.id());
    }
}

pub struct Hosts {
    pub plan: Plan,
    pub table: Table,
    pub enclaves: BTreeMap<MemberId, NewEnclave>,
    /// For a run over a log, the seeds that the enclaves sealed.
    pub seeds: BTreeMap<MemberId, Sealed>,
    /// The deal keys of the broken enclaves.
    pub stolen: BTreeMap<MemberId, Scalar>,
    pub deals: BTreeMap<(Role, MemberId), Dealt>,
    pub dealers: Dealers,
    pub outcome: [u8; 64],
    pub verification_keys: Letters,
    pub forwarded: BTreeMap<MemberId, Letters>,
}

impl Hosts {
    /// Runs up to the deals. The members in `broken` get enclaves whose deal keys the test knows.
    pub fn new(mut draft: Draft, old: Option<&Committee>, broken: &[u16]) -> Self {
        draft.policy = Policy::simulation(Vec::new());
        draft.previous = old.map(Committee::fingerprint);
        let plan = Plan::new(Roster::new(draft).unwrap(), old.map(|old| old.body().clone())).unwrap();
        let (mut enclaves, mut keys, mut stolen) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        let mut seeds = BTreeMap::new();
        for member in plan.roster.members().iter().map(|member| member.id) {
            let seed = broken.contains(&member.get()).then(next_seed);
            let enclave =
                NewEnclave(seed.map_or_else(start, |seed| Seeded::start(EnclaveKind::Simulation, seed)));
            let Begun { announcement, seed: sealed } = enclave.begin(&plan, member, None).unwrap();
            seeds.extend(sealed.map(|sealed| (member, sealed)));
            let announced = EnclaveKeys::read(&mut Reader::new("keys", &announcement)).unwrap();
            if let Some((secret, public)) = seed.map(Seeded::deal_key) {
                assert_eq!(public, announced.deal);
                stolen.insert(member, secret);
            }
            keys.insert(member, announced);
            enclaves.insert(member, enclave);
        }
        let table = plan.table(keys).unwrap();
        let deals =
            enclaves.iter().map(|(&dealer, enclave)| ((Role::Fresh, dealer), enclave.deal(&table).unwrap()));
        let members: BTreeSet<_> = enclaves.keys().copied().collect();
        Self {
            deals: deals.collect(),
            dealers: Dealers {
                contributors: members.iter().copied().filter(|_| plan.needs_contributions()).collect(),
                dealers: members.clone(),
                members,
                ..Dealers::default()
            },
            outcome: [0; 64],
            verification_keys: Letters::new(),
            forwarded: BTreeMap::new(),
            plan,
            table,
            enclaves,
            seeds,
            stolen,
        }
    }

    pub fn enclave(&self, member: u16) -> &NewEnclave {
        &self.enclaves[&id(member)]
    }

    pub fn context(&self, role: Role, dealer: u16) -> DealContext<'_> {
        self.plan.context(&self.table, role, id(dealer))
    }

    pub fn deal_of(&self, dealer: u16) -> &[u8] {
        &self.deals[&(Role::Fresh, id(dealer))].deal
    }

    /// Replaces a member's fresh deal with one whose contribution is `[dealer; 32]`.
    pub fn replace_deal(&mut self, dealer: u16, edit: impl FnOnce(&mut Vec<u8>, &Table)) {
        let contribution = [dealer as u8; 32];
        let deal = forge(self.context(Role::Fresh, dealer), Source::Fresh(&contribution), |deal| {
            edit(deal, &self.table)
        });
        let send = |&to| {
            (to, letter(self.context(Role::Fresh, dealer), TransferKind::Contribution, to, &contribution))
        };
        self.deals.insert(
            (Role::Fresh, id(dealer)),
            Dealt { deal, letters: self.enclaves.keys().map(send).collect() },
        );
    }

    /// Has every enclave check every deal, and take its letter. Gives the verdicts by member, role and dealer.
    pub fn check(&self) -> BTreeMap<(u16, Role, u16), CheckReply> {
        let mut verdicts = BTreeMap::new();
        for (member, enclave) in &self.enclaves {
            for (&(role, dealer), Dealt { deal, letters }) in &self.deals {
                verdicts
                    .insert((member.get(), role, dealer.get()), enclave.check(role, dealer, deal).unwrap());
                let kind = if role == Role::Fresh { TransferKind::Contribution } else { TransferKind::Seeds };
                if let Some(letter) = letters.get(member) {
                    enclave.receive(kind, dealer, letter).unwrap();
                }
            }
        }
        verdicts
    }

    /// What a member's enclave has received so far.
    pub fn holdings(&self, member: u16) -> Holdings {
        self.enclave(member).receive(TransferKind::Forwarded, id(member), &[]).unwrap()
    }

    pub fn leave_out(&mut self, member: u16) {
        self.enclaves.remove(&id(member));
        self.dealers.members.remove(&id(member));
        self.dealers.dealers.remove(&id(member));
        self.dealers.contributors.remove(&id(member));
    }

    pub fn fix(&mut self) {
        for (&member, enclave) in &self.enclaves {
            let (deals, keys) = enclave.fix(&self.dealers).unwrap();
            self.outcome = self.dealers.outcome(&self.table, &deals);
            self.verification_keys.insert(member, keys);
        }
    }

    pub fn extract(&self) {
        for enclave in self.enclaves.values() {
            for (&from, keys) in &self.verification_keys {
                assert!(enclave.take_keys(from, keys).unwrap());
            }
        }
    }

    pub fn ids(&self) -> Vec<u16> {
        self.enclaves.keys().map(|member| member.get()).collect()
    }

    pub fn activate(&mut self) {
        let certificate = signatures(&self.ids(), &self.outcome);
        for (&member, enclave) in &self.enclaves {
            self.forwarded.insert(member, enclave.activate(&certificate, &self.dealers.members).unwrap());
        }
    }

    /// Delivers what was forwarded, seals, signs, and opens each member in a new enclave.
    pub fn finish(&self) -> Vec<Member> {
        let finish = |(member, enclave): (&MemberId, &NewEnclave)| {
            for (&from, letters) in &self.forwarded {
                enclave.receive(TransferKind::Forwarded, from, &letters[member]).unwrap();
            }
            let (sealed, body) = enclave.finish().unwrap();
            let broken = self.stolen.contains_key(member);
            let reopened = if broken { Seeded::start(EnclaveKind::Simulation, 0) } else { start() };
            open(reopened, &endorsed(body, &self.ids()), &sealed)
        };
        let members: Vec<_> = self.enclaves.iter().map(finish).collect();
        assert!(members.iter().all(|member| member.committee() == members[0].committee()));
        members
    }

    /// Runs all that follows the check of the deals.
    pub fn complete(&mut self) -> Vec<Member> {
        self.fix();
        self.extract();
        self.activate();
        self.finish()
    }
}
