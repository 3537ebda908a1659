//! Dealing, checking the others' deals, and adding up those that count: GJKR's steps 1 to 3.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::vec::Vec;

use quorate_common::internal::calls::setup::{CheckDeal, CheckReply, DealReply, FixReply, TransferKind};
use quorate_common::internal::committee::quorum::Voter;
use quorate_common::internal::math::group::{Field, Group};
use quorate_common::internal::math::lagrange::{Interpolator, coefficients};
use quorate_common::internal::math::pedersen::Opening;
use quorate_common::internal::math::per_curve::{Listed, PerCurve};
use quorate_common::internal::math::transcript::{Stream, Transcript};
use quorate_common::internal::setup::{Commitments, Complaint, Deal, Dealers, Role, Shares, Table};
use quorate_common::{MemberId, Refusal, per_curve};
use zeroize::Zeroizing;

use super::context::{RunContext, out_of_turn, refuse};
use super::dealer::{Source, Unsigned};
use super::extract::{Extracting, Shared};
use super::inbox::Inbox;
use super::transfer::Transfer;

/// A deal whose shares for this enclave were good.
struct Received {
    digest: [u8; 32],
    commitments: PerCurve<Commitments>,
    shares: PerCurve<Shares>,
}

/// Every deal that was checked, with its content if it was good.
#[derive(Default)]
pub struct Sharing(BTreeMap<(Role, MemberId), Option<Received>>);

/// Step 1a: deals to the table, and sends each of its enclaves a contribution.
pub fn deal(run: &RunContext, table: &Table, rng: &mut Stream) -> Result<DealReply<'static>, Refusal> {
    if table.enclaves.get(&run.member) != Some(&run.public) {
        return Err(refuse("the table does not list this enclave's keys"));
    }
    let (context, contribution) = (run.plan.context(table, Role::Fresh, run.member), rng.array());
    let deal = Unsigned::new(context, Source::Fresh(&contribution), rng)?.sign(context, rng).into();
    let recipients = table.enclaves.keys().copied().filter(|_| run.plan.needs_contributions());
    let letters =
        Transfer { context, kind: TransferKind::Contribution }.send(contribution.as_ref(), recipients, rng);
    Ok(DealReply { deal, letters })
}

impl Sharing {
    /// Step 1b: checks this enclave's shares against the commitments, and complains if they do not fit.
    pub fn check(
        &mut self,
        run: &RunContext,
        table: &Table,
        inbox: &mut Inbox,
        call: &CheckDeal<'_>,
        rng: &mut Stream,
    ) -> Result<CheckReply, Refusal> {
        let &CheckDeal { role, dealer, .. } = call;
        let may_deal = match role {
            Role::Fresh => table.enclaves.contains_key(&dealer),
            Role::Carried => run.plan.old_operator(dealer).is_some(),
        };
        if !may_deal {
            return Err(refuse(format!("member {dealer} has no such deal to make")));
        }
        if self.0.contains_key(&(role, dealer)) {
            return Err(out_of_turn());
        }
        let received = self.0.entry((role, dealer)).or_default();

        let context = run.plan.context(table, role, dealer);
        let deal = match Deal::read(context, &call.deal) {
            Ok(deal) => deal,
            Err(flaw) => return Ok(CheckReply::Flawed(flaw)),
        };
        let shared = Zeroizing::new(deal.ephemeral * *run.deal_key);
        let Some(shares) = deal.open(run.member, &shared) else {
            // The dealer has proved that it knows the ephemeral secret, so it knows this value too.
            let complaint = Complaint::new(context, &deal, (run.member, &run.deal_key), *shared, rng);
            return Ok(CheckReply::WrongShare(complaint));
        };
        if let Some(hash) = deal.contribution {
            inbox.expect(dealer, hash);
        }
        let digest = Transcript::new("deal digest").bytes(&call.deal).digest();
        *received = Some(Received { digest, commitments: deal.commitments, shares });
        Ok(CheckReply::Good)
    }

    /// Steps 2 and 3: adds up the deals that count. Only now does anything about a key become visible,
    /// and it happens once, so that no dealer can choose between two keys.
    pub fn fix(
        &self,
        run: &RunContext,
        table: &Table,
        dealers: &Dealers,
        rng: &mut Stream,
    ) -> Result<(Extracting, FixReply<'static>), Refusal> {
        check_enough(run, table, dealers)?;
        let (fresh, carried) =
            (self.good(Role::Fresh, &dealers.dealers)?, self.good(Role::Carried, &dealers.resharers)?);
        let all = fresh.iter().chain(&carried);
        let deals = all.fold(Transcript::new("deals"), |hash, (_, deal)| hash.bytes(&deal.digest)).digest();
        let extracting = Extracting {
            outcome: dealers.outcome(table, &deals),
            members: table
                .points
                .clone()
                .into_iter()
                .filter(|(id, _)| dealers.members.contains(id))
                .collect(),
            secrets: per_curve!(|C| add_up::<C>(run, &fresh, &carried)),
        };
        let keys = extracting.publish(run.member, rng).into();
        Ok((extracting, FixReply { deals, keys }))
    }

    fn good(&self, role: Role, dealers: &BTreeSet<MemberId>) -> Result<Vec<(MemberId, &Received)>, Refusal> {
        let deals = dealers.iter().map(|&dealer| match self.0.get(&(role, dealer)) {
            Some(Some(deal)) => Ok((dealer, deal)),
            _ => Err(refuse(format!(
                "member {dealer}'s deal is to count, but this enclave has no good share of it"
            ))),
        });
        deals.collect()
    }
}

fn check_enough(run: &RunContext, table: &Table, chosen: &Dealers) -> Result<(), Refusal> {
    let (plan, Dealers { members, dealers, resharers, contributors }) = (&run.plan, chosen);
    let listed = members.iter().all(|member| table.enclaves.contains_key(member));
    if !listed
        || !members.contains(&run.member)
        || !plan.count(members.iter().copied(), plan.min_members()).is_reached()
    {
        return Err(refuse(
            "the members who remain must be in the table and include this one, and no more may be left out \
             than the roster allows",
        ));
    }
    // Of the `n-t` who must have dealt, some may since have been left out.
    let dealt = plan
        .roster
        .members()
        .iter()
        .map(|member| member.id)
        .filter(|id| dealers.contains(id) || !members.contains(id));
    if !dealers.is_subset(members) || !plan.count(dealt, plan.n_minus_t()).is_reached() {
        return Err(refuse("too few of the remaining members' deals count"));
    }
    if !plan.count_old(resharers.iter().copied(), plan.resharers_needed()).is_reached() {
        return Err(refuse("the carried keys need more resharings"));
    }
    let need = if plan.needs_contributions() { plan.t_plus_1() } else { 0 };
    if !contributors.is_subset(dealers) || !plan.count(contributors.iter().copied(), need).is_reached() {
        return Err(refuse("the contributions of at least t+1 remaining dealers must count"));
    }
    Ok(())
}

/// A new key is the sum of its deals. A carried key is the interpolation at zero of its resharings, which have a
/// polynomial for each old unit.
fn add_up<C: Listed>(
    run: &RunContext,
    fresh: &[(MemberId, &Received)],
    carried: &[(MemberId, &Received)],
) -> Vec<Shared<C>> {
    let own_units = run.plan.voters.weight(run.member);
    let mut sums = Vec::new();
    for (role, deals) in [(Role::Fresh, fresh), (Role::Carried, carried)] {
        let secrets = run.plan.secrets.iter().filter(|secret| secret.curve == C::ID && secret.role() == role);
        for (index, &secret) in secrets.enumerate() {
            let (mut polynomials, mut old_indices) = (Vec::new(), Vec::new());
            for &(dealer, deal) in deals {
                let seat = run.plan.old_voters.get(dealer).filter(|_| role == Role::Carried);
                let units = seat.map_or(1, Voter::weight);
                let all = deal.commitments.on::<C>().iter().zip(deal.shares.on::<C>());
                polynomials.extend(all.skip(index * units).take(units));
                old_indices.extend(seat.into_iter().flat_map(Voter::indices));
            }
            let interpolator = (role == Role::Carried).then(|| Interpolator::new(&old_indices));
            let commitments = (0..secret.quorum).map(|power| {
                let terms = polynomials.iter().filter_map(|(commitments, _)| commitments.get(power).copied());
                match &interpolator {
                    None => terms.fold(Group::identity(), |sum, term| sum + term),
                    Some(interpolator) => interpolator.vartime_at_zero(&terms.collect::<Vec<_>>()),
                }
            });
            let factors = match role {
                Role::Fresh => alloc::vec![Field::from_u128(1); polynomials.len()],
                Role::Carried => coefficients(&old_indices),
            };
            // The range gives its length, so this vector never grows, and leaves no copy behind.
            let shares = (0..own_units)
                .map(|unit| Opening::fold(polynomials.iter().filter_map(|(_, own)| own.get(unit)), &factors));
            sums.push(Shared {
                secret,
                commitments: commitments.collect(),
                shares: shares.collect(),
                keys: BTreeMap::new(),
            });
        }
    }
    sums
}
