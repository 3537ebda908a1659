//! Dealing, checking the others' deals, and adding up those that count.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;

use quorate_common::internal::base::wire::{Reader, Writer};
use quorate_common::internal::committee::KeyRecord;
use quorate_common::internal::math::group::{Field, Group};
use quorate_common::internal::math::lagrange::{Interpolator, coefficients};
use quorate_common::internal::math::pedersen::{Bls12381, Curve, Opening, Ristretto255};
use quorate_common::internal::math::transcript::{Stream, Transcript};
use quorate_common::internal::setup::{Commitments, Complaint, Deal, Dealers, Role, Slot, Table, prove_log};
use quorate_common::{MemberId, Refusal, limits};
use zeroize::Zeroizing;

use super::dealer::{Source, Unsigned};
use super::extract::{Extracting, Shared};
use super::keys::{Cargo, Route};
use super::opening::Contribution;
use super::{Own, out_of_turn, refuse};

/// One curve's part of a deal whose shares were good.
struct Part<C: Curve> {
    commitments: Commitments<C>,
    shares: Vec<Opening<C>>,
}

struct Received {
    digest: [u8; 32],
    contribution: Option<Contribution>,
    ristretto: Part<Ristretto255>,
    bls: Part<Bls12381>,
}

pub struct Sharing {
    table: Arc<Table>,
    /// Every deal that was checked, with its content if it was good.
    deals: BTreeMap<(Role, MemberId), Option<Received>>,
    /// The seeds of the carried common keys, back to back, once an old enclave has sent the right ones.
    seeds: Option<Zeroizing<Vec<u8>>>,
}

impl Sharing {
    pub fn deal(own: &Own, mut request: Reader<'_>, rng: &mut Stream) -> Result<(Self, Vec<u8>), Refusal> {
        let table = Table::read(&own.plan, &mut request)?;
        request.finish()?;
        let (roster, member) = (own.plan.roster.id(), own.member);
        let listed = table.enclaves.get(&member).map(|keys| keys.binding(&roster, member));
        if listed != Some(own.keys.public.binding(&roster, member)) {
            return Err(refuse("the table does not list this enclave's keys"));
        }
        let contribution = rng.array();
        let slot = Slot { plan: &own.plan, table: &table, role: Role::Fresh, dealer: member };
        let mut out = Writer::default();
        out.bytes(&Unsigned::new(slot, Source::Fresh(&contribution), rng)?.sign(slot, rng));
        let route = Route { table: &table, cargo: Cargo::Contribution, from: member };
        route.send(contribution.as_ref(), table.enclaves.keys().copied(), &mut out, rng);
        Ok((Self { table: Arc::new(table), deals: BTreeMap::new(), seeds: None }, out.finish()))
    }

    pub fn check(
        &mut self,
        own: &Own,
        mut request: Reader<'_>,
        rng: &mut Stream,
    ) -> Result<Vec<u8>, Refusal> {
        let (role, dealer) = (Role::from_flag(request.flag()?), request.member()?);
        let (bytes, private) = (request.bytes(limits::FILE)?, request.bytes(limits::FILE)?);
        request.finish()?;
        let may_deal = match role {
            Role::Fresh => self.table.enclaves.contains_key(&dealer),
            Role::Carried => own.plan.old_operator(dealer).is_some(),
        };
        if !may_deal {
            return Err(refuse(format!("member {dealer} has no such deal to make")));
        }
        if self.deals.contains_key(&(role, dealer)) {
            return Err(out_of_turn());
        }

        let slot = Slot { plan: &own.plan, table: &self.table, role, dealer };
        let mut out = Writer::default();
        let deal = match Deal::read(slot, bytes) {
            Ok(deal) => deal,
            Err(flaw) => {
                self.deals.insert((role, dealer), None);
                out.u8(flaw.code());
                return Ok(out.finish());
            }
        };
        let shared = Zeroizing::new(deal.ephemeral * *own.keys.deal);
        let Some((ristretto, bls)) = deal.open(own.member, &shared) else {
            // The dealer has proved that it knows the ephemeral secret, so it knows this value too.
            let statement = Complaint::statement(own.keys.public.deal, deal.ephemeral, *shared);
            let proof = prove_log(slot.complaint(own.member), &statement, &own.keys.deal, rng);
            Complaint { shared: *shared, proof }.write(out.u8(0).u8(false.into()).u8(true.into()));
            self.deals.insert((role, dealer), None);
            return Ok(out.finish());
        };

        let contribution = deal.contribution.map(|hash| receive_contribution(own, slot, hash, private));
        let held = match &contribution {
            Some(contribution) => contribution.value.is_some(),
            None => receive_seeds(own, slot, private).map(|seeds| self.seeds = Some(seeds)).is_some(),
        };
        let received = Received {
            digest: Transcript::new("deal digest").bytes(bytes).digest(),
            contribution,
            ristretto: Part { commitments: deal.ristretto, shares: ristretto },
            bls: Part { commitments: deal.bls, shares: bls },
        };
        self.deals.insert((role, dealer), Some(received));
        out.u8(0).u8(held.into()).u8(false.into());
        Ok(out.finish())
    }

    /// Adds up the deals that count. Only now does anything about a key become visible, and it
    /// happens once, so that no dealer can choose between two keys.
    pub fn fix(
        &self,
        own: &Own,
        mut request: Reader<'_>,
        rng: &mut Stream,
    ) -> Result<(Extracting, Vec<u8>), Refusal> {
        let dealers = Dealers::read(&mut request)?;
        request.finish()?;
        let plan = &own.plan;
        if !dealers.members.contains(&own.member) || dealers.members.len() < plan.fewest() {
            return Err(refuse("this member is left out, or more members are than the roster allows"));
        }
        if dealers.resharers.len() < plan.resharers_needed() {
            return Err(refuse("the carried keys need more resharings"));
        }
        let enough = dealers.contributors.len() > usize::from(plan.roster.faults());
        if !enough || !dealers.contributors.is_subset(&dealers.members) {
            return Err(refuse("the contributions of at least t+1 remaining members must count"));
        }
        let (fresh, carried) =
            (self.good(Role::Fresh, &dealers.members)?, self.good(Role::Carried, &dealers.resharers)?);
        if self.seeds.is_none() && plan.carried_seeds().next().is_some() {
            return Err(refuse("no old member sent the common keys that the old committee file commits to"));
        }

        let all = fresh.iter().chain(&carried);
        let deals = all.fold(Transcript::new("deals"), |hash, (_, deal)| hash.bytes(&deal.digest)).digest();
        let counted = fresh.iter().filter(|(id, _)| dealers.contributors.contains(id));
        let extracting = Extracting {
            outcome: dealers.outcome(&self.table, &deals),
            table: self.table.clone(),
            ristretto: add_up(own, &fresh, &carried, |deal| &deal.ristretto),
            bls: add_up(own, &fresh, &carried, |deal| &deal.bls),
            contributions: counted.filter_map(|(id, deal)| Some((*id, deal.contribution.clone()?))).collect(),
            seeds: self.seeds.clone().unwrap_or_default(),
            members: dealers.members,
        };
        let mut out = Writer::default();
        out.raw(&deals).bytes(&extracting.publish(own.member, rng));
        Ok((extracting, out.finish()))
    }

    fn good(&self, role: Role, dealers: &BTreeSet<MemberId>) -> Result<Vec<(MemberId, &Received)>, Refusal> {
        let deals = dealers.iter().map(|&dealer| match self.deals.get(&(role, dealer)) {
            Some(Some(deal)) => Ok((dealer, deal)),
            _ => Err(refuse(format!(
                "member {dealer}'s deal is to count, but this enclave has no good share of it"
            ))),
        });
        deals.collect()
    }
}

fn receive_contribution(own: &Own, slot: Slot<'_>, hash: [u8; 32], message: &[u8]) -> Contribution {
    let mut contribution = Contribution { hash, value: None };
    let route = Route { table: slot.table, cargo: Cargo::Contribution, from: slot.dealer };
    if let Some(value) =
        own.keys.receive(route, own.member, message, 32).as_ref().and_then(|v| v.first_chunk())
    {
        contribution.offer(slot, value);
    }
    contribution
}

/// A common coin has no public key, so only the old committee's commitment tells its real seed.
fn receive_seeds(own: &Own, slot: Slot<'_>, message: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
    let route = Route { table: slot.table, cargo: Cargo::Seeds, from: slot.dealer };
    let seeds = own.keys.receive(route, own.member, message, 32 * own.plan.carried_seeds().count())?;
    let found = seeds.as_chunks().0.iter().map(KeyRecord::seed_commitment);
    let expected = own.plan.carried_seeds().map(|(_, key)| key.verification.as_slice());
    expected.eq(found).then_some(seeds)
}

/// A new key is the sum of its deals. A carried key is the interpolation of its resharings at zero.
fn add_up<C: Curve>(
    own: &Own,
    fresh: &[(MemberId, &Received)],
    carried: &[(MemberId, &Received)],
    part: impl Fn(&Received) -> &Part<C>,
) -> Vec<Shared<C>> {
    let resharers: Vec<_> = carried.iter().map(|(id, _)| *id).collect();
    let interpolator = Interpolator::new(&resharers);
    let (ones, lagrange) = (alloc::vec![Field::from_u128(1); fresh.len()], coefficients(&resharers));

    let lanes = |role| own.plan.lanes::<C>(role).enumerate().map(move |(index, lane)| (role, index, *lane));
    let mut shared = Vec::with_capacity(limits::KEYS + 1);
    for (role, index, lane) in lanes(Role::Fresh).chain(lanes(Role::Carried)) {
        let (deals, weights) = if role == Role::Fresh { (fresh, &ones) } else { (carried, &lagrange) };
        let parts = || deals.iter().map(|(_, deal)| part(deal));
        let commitments = (0..lane.quorum).map(|power| {
            let terms = parts().filter_map(|part| part.commitments.get(index)?.get(power).copied());
            match role {
                Role::Fresh => terms.fold(Group::identity(), |sum, term| sum + term),
                Role::Carried => interpolator.vartime_at_zero(&terms.collect::<Vec<_>>()),
            }
        });
        let mut share = Opening::<C> { value: Field::from_u128(0), blinding: Field::from_u128(0) };
        for (term, &weight) in parts().filter_map(|part| part.shares.get(index)).zip(weights) {
            share.value = share.value + term.value * weight;
            share.blinding = share.blinding + term.blinding * weight;
        }
        shared.push(Shared { lane, commitments: commitments.collect(), share, keys: BTreeMap::new() });
    }
    shared
}
