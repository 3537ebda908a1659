//! Dealing, checking the others' deals, and adding up those that count: GJKR's steps 1 to 3.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;

use quorate_common::internal::calls::setup::{CheckDeal, CheckReply, Checked, DealReply, FixReply};
use quorate_common::internal::committee::KeyRecord;
use quorate_common::internal::math::group::{Field, Group};
use quorate_common::internal::math::lagrange::{Interpolator, coefficients};
use quorate_common::internal::math::pedersen::Opening;
use quorate_common::internal::math::per_curve::{Listed, PerCurve};
use quorate_common::internal::math::transcript::{Stream, Transcript};
use quorate_common::internal::setup::{
    Commitments, Complaint, Deal, DealContext, Dealers, Enclaves, Role, Shares, Table,
};
use quorate_common::{MemberId, Refusal, limits, per_curve};
use zeroize::Zeroizing;

use super::context::{RunContext, out_of_turn, refuse};
use super::contribution::Contribution;
use super::dealer::{Source, Unsigned};
use super::extract::{Extracting, Shared};
use super::transfer::{Transfer, TransferKind};

/// A deal whose shares for this enclave were good.
struct Received {
    digest: [u8; 32],
    contribution: Option<Contribution>,
    commitments: PerCurve<Commitments>,
    shares: PerCurve<Shares>,
}

pub struct Sharing {
    table: Arc<Table>,
    /// Every deal that was checked, with its content if it was good.
    deals: BTreeMap<(Role, MemberId), Option<Received>>,
    /// The seeds of the carried common keys, back to back, once an old enclave has sent the right ones.
    seeds: Option<Zeroizing<Vec<u8>>>,
}

impl Sharing {
    pub fn deal(
        run: &RunContext,
        enclaves: Enclaves,
        rng: &mut Stream,
    ) -> Result<(Self, DealReply<'static>), Refusal> {
        let table = run.plan.table(enclaves)?;
        if table.enclaves.get(&run.member) != Some(&run.public) {
            return Err(refuse("the table does not list this enclave's keys"));
        }
        let (context, contribution) = (run.plan.context(&table, Role::Fresh, run.member), rng.array());
        let deal = Unsigned::new(context, Source::Fresh(&contribution), rng)?.sign(context, rng).into();
        let transfer = Transfer { context, kind: TransferKind::Contribution };
        let letters = transfer.send(contribution.as_ref(), table.enclaves.keys().copied(), rng);
        Ok((
            Self { table: Arc::new(table), deals: BTreeMap::new(), seeds: None },
            DealReply { deal, letters },
        ))
    }

    /// Step 1b: checks this enclave's shares against the commitments, and complains if they do not fit.
    pub fn check(
        &mut self,
        run: &RunContext,
        call: &CheckDeal<'_>,
        rng: &mut Stream,
    ) -> Result<CheckReply, Refusal> {
        let &CheckDeal { role, dealer, .. } = call;
        let may_deal = match role {
            Role::Fresh => self.table.enclaves.contains_key(&dealer),
            Role::Carried => run.plan.old_operator(dealer).is_some(),
        };
        if !may_deal {
            return Err(refuse(format!("member {dealer} has no such deal to make")));
        }
        if self.deals.contains_key(&(role, dealer)) {
            return Err(out_of_turn());
        }
        let received = self.deals.entry((role, dealer)).or_default();

        let context = run.plan.context(&self.table, role, dealer);
        let deal = match Deal::read(context, &call.deal) {
            Ok(deal) => deal,
            Err(flaw) => return Ok(CheckReply(Err(flaw))),
        };
        let shared = Zeroizing::new(deal.ephemeral * *run.deal_key);
        let Some(shares) = deal.open(run.member, &shared) else {
            // The dealer has proved that it knows the ephemeral secret, so it knows this value too.
            let complaint = Complaint::new(context, &deal, (run.member, &run.deal_key), *shared, rng);
            return Ok(CheckReply(Ok(Checked { held: false, complaint: Some(complaint) })));
        };

        let contribution =
            deal.contribution.map(|hash| receive_contribution(run, context, hash, &call.letter));
        let held = match &contribution {
            Some(contribution) => contribution.value.is_some(),
            None => receive_seeds(run, context, &call.letter).map(|seeds| self.seeds = Some(seeds)).is_some(),
        };
        let digest = Transcript::new("deal digest").bytes(&call.deal).digest();
        *received = Some(Received { digest, contribution, commitments: deal.commitments, shares });
        Ok(CheckReply(Ok(Checked { held, complaint: None })))
    }

    /// Steps 2 and 3: adds up the deals that count. Only now does anything about a key become visible,
    /// and it happens once, so that no dealer can choose between two keys.
    pub fn fix(
        &self,
        run: &RunContext,
        dealers: Dealers,
        rng: &mut Stream,
    ) -> Result<(Extracting, FixReply<'static>), Refusal> {
        check_enough(run, &dealers)?;
        let (fresh, carried) =
            (self.good(Role::Fresh, &dealers.members)?, self.good(Role::Carried, &dealers.resharers)?);
        if self.seeds.is_none() && run.plan.carried_seeds().next().is_some() {
            return Err(refuse("no old member sent the common keys that the old committee file commits to"));
        }

        let all = fresh.iter().chain(&carried);
        let deals = all.fold(Transcript::new("deals"), |hash, (_, deal)| hash.bytes(&deal.digest)).digest();
        let counted = fresh.iter().filter(|(id, _)| dealers.contributors.contains(id));
        let extracting = Extracting {
            outcome: dealers.outcome(&self.table, &deals),
            table: self.table.clone(),
            secrets: per_curve!(|C| add_up::<C>(run, &fresh, &carried)),
            contributions: counted.filter_map(|(id, deal)| Some((*id, deal.contribution.clone()?))).collect(),
            seeds: self.seeds.clone().unwrap_or_default(),
            members: dealers.members,
        };
        let keys = extracting.publish(run.member, rng).into();
        Ok((extracting, FixReply { deals, keys }))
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

fn check_enough(run: &RunContext, dealers: &Dealers) -> Result<(), Refusal> {
    let (plan, Dealers { members, resharers, contributors }) = (&run.plan, dealers);
    if !members.contains(&run.member) || !plan.count(members.iter().copied(), plan.min_members()).is_reached()
    {
        return Err(refuse("this member is left out, or more members are than the roster allows"));
    }
    if !plan.count_old(resharers.iter().copied(), plan.resharers_needed()).is_reached() {
        return Err(refuse("the carried keys need more resharings"));
    }
    let enough = plan.count(contributors.iter().copied(), usize::from(plan.roster.faults()) + 1).is_reached();
    if !enough || !contributors.is_subset(members) {
        return Err(refuse("the contributions of at least t+1 remaining members must count"));
    }
    Ok(())
}

fn receive_contribution(
    run: &RunContext,
    context: DealContext<'_>,
    hash: [u8; 32],
    letter: &[u8],
) -> Contribution {
    let mut contribution = Contribution { hash, value: None };
    let value = run.receive(Transfer { context, kind: TransferKind::Contribution }, letter, 32);
    if let Some(value) = value.as_ref().and_then(|value| value.first_chunk()) {
        contribution.offer(context, value);
    }
    contribution
}

/// A common coin has no public key, so only the old committee's commitment tells its real seed.
fn receive_seeds(run: &RunContext, context: DealContext<'_>, letter: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
    let transfer = Transfer { context, kind: TransferKind::Seeds };
    let seeds = run.receive(transfer, letter, 32 * run.plan.carried_seeds().count())?;
    let found = seeds.as_chunks().0.iter().map(KeyRecord::seed_commitment);
    let expected = run.plan.carried_seeds().map(|(_, key)| key.verification.as_slice());
    expected.eq(found).then_some(seeds)
}

/// A new key is the sum of its deals. A carried key is the interpolation of its resharings at zero.
fn add_up<C: Listed>(
    run: &RunContext,
    fresh: &[(MemberId, &Received)],
    carried: &[(MemberId, &Received)],
) -> Vec<Shared<C>> {
    let resharers: Vec<_> = carried.iter().map(|(id, _)| *id).collect();
    let interpolator = Interpolator::new(&resharers);
    let (ones, lagrange) = (alloc::vec![Field::from_u128(1); fresh.len()], coefficients(&resharers));

    // A vector that grew would leave copies of the shares behind.
    let mut sums = Vec::with_capacity(limits::KEYS + 1);
    for (role, deals, factors) in [(Role::Fresh, fresh, &ones), (Role::Carried, carried, &lagrange)] {
        let secrets = run.plan.secrets.iter().filter(|secret| secret.curve == C::ID && secret.role() == role);
        for (index, &secret) in secrets.enumerate() {
            let commitments = (0..secret.quorum).map(|power| {
                let terms = deals
                    .iter()
                    .filter_map(|(_, deal)| deal.commitments.on::<C>().get(index)?.get(power).copied());
                match role {
                    Role::Fresh => terms.fold(Group::identity(), |sum, term| sum + term),
                    Role::Carried => interpolator.vartime_at_zero(&terms.collect::<Vec<_>>()),
                }
            });
            let mut share = Opening::<C> { value: Field::from_u128(0), blinding: Field::from_u128(0) };
            for (term, &factor) in
                deals.iter().filter_map(|(_, deal)| deal.shares.on::<C>().get(index)).zip(factors)
            {
                share.value = share.value + term.value * factor;
                share.blinding = share.blinding + term.blinding * factor;
            }
            sums.push(Shared { secret, commitments: commitments.collect(), share, keys: BTreeMap::new() });
        }
    }
    sums
}
