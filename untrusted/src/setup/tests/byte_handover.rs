//! A hostile host against its old enclave, and a hostile old member against new enclaves.

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::calls::payload;
use quorate_common::internal::calls::setup::{CheckReply, Release, SetupCall, TransferKind};
use quorate_common::internal::committee::Body;
use quorate_common::internal::math::group::{Field, Scalar};
use quorate_common::internal::setup::{DealFlaw, Plan, ReleaseOrder, Role, TRANSFER_OVERHEAD, Table};
use quorate_common::{EnclaveKind, Fingerprint, Scheme};
use quorate_trusted::testing::forgery::Source;

use super::hosts::{Hosts, assert_refused, forge, letter, reshare, signatures, start};
use super::{ROUND, START, draft, id, key, keys, results, time};
use crate::Member;
use crate::setup::steps::enclave::{Dealt, release};
use crate::setup::{Draft, Roster};

/// Old members 1 and 2 stay, 3 and 4 leave, and 5 and 6 join.
fn next_draft() -> Draft {
    let mut draft = draft(&[1, 2, 5, 6], 1, keys(3));
    draft.leaving = vec![id(3), id(4)];
    draft
}

fn handover() -> (Vec<Member>, Hosts) {
    let mut first = Hosts::new(draft(&[1, 2, 3, 4], 1, keys(2)), None, &[]);
    first.check();
    let old = first.complete();
    let hosts = Hosts::new(next_draft(), Some(old[0].committee()), &[]);
    (old, hosts)
}

/// A plan for the changed roster, made without the checks that an honest host runs.
fn changed(hosts: &Hosts, change: impl FnOnce(&mut Draft)) -> (Plan, Table) {
    let mut draft = next_draft();
    (draft.policy, draft.previous) = (hosts.plan.roster.policy().clone(), hosts.plan.roster.previous());
    change(&mut draft);
    let mut plan = Plan::new(hosts.plan.roster.clone(), hosts.plan.old.clone()).unwrap();
    plan.roster = Roster::new(draft).unwrap();
    let table = plan.table(hosts.table.enclaves.clone()).unwrap();
    (plan, table)
}

#[test]
fn an_old_enclave_releases_nothing_to_a_weaker_policy_or_another_scheme_whoever_signs() {
    let (old, hosts) = handover();
    let attempt = |change: &dyn Fn(&mut ReleaseOrder)| {
        let mut order = hosts.plan.release_order(&hosts.table).unwrap();
        change(&mut order);
        let signatures = signatures(&[1, 2, 3, 4], &ReleaseOrder::statement(&order.binding()));
        payload(&old[0].call(&SetupCall::Release(Release { order, signatures }).to_bytes())?).map(drop)
    };
    assert_refused(attempt(&|order| order.enclave = EnclaveKind::Software), "weaker software", "policy");
    for (position, scheme) in
        [(0, Scheme::StandardEncryption), (1, Scheme::CommonSignature), (2, Scheme::StandardSignature)]
    {
        assert_refused(
            attempt(&|order| order.keys[position].scheme = scheme),
            "cannot be carried over",
            scheme,
        );
    }
    assert_refused(attempt(&|order| order.keys[2].digests = true), "cannot be carried over", "digests");
    let other = Fingerprint::from_bytes([1; 32]);
    assert_refused(attempt(&|order| order.previous = other), "follows committee", "another committee");
    assert_refused(attempt(&|order| order.keys[2].position = 3), "no such key", "a fourth key");
    assert_refused(attempt(&|order| order.keys[1] = order.keys[0].clone()), "repeat", "one key twice");
    for quorum in [0, 5] {
        assert_refused(attempt(&|order| order.keys[0].quorum = quorum), "cannot reach", quorum);
    }
    assert_refused(attempt(&|order| drop(order.points.pop_last())), "not its recipients'", "no points");
    let too_many = |order: &mut ReleaseOrder| drop(order.points.insert(id(5), vec![id(5).into(); 1024]));
    assert_refused(attempt(&too_many), "too many points", 1027);
    attempt(&|_| ()).unwrap();
}

#[test]
fn an_old_enclave_releases_nothing_with_one_signature_too_few() {
    let (old, hosts) = handover();
    let statement = hosts.plan.authorization(&hosts.table);
    let attempt =
        |signers: &[u16]| release(&old[0], &hosts.plan, &hosts.table, &signatures(signers, &statement));
    for signers in [&[1, 2][..], &[1, 2, 2], &[1, 2, 5, 6]] {
        assert_refused(attempt(signers), "2 old operators sign", signers);
    }
    attempt(&[2, 3, 4]).unwrap();
}

#[test]
fn a_certificate_does_not_carry_over_to_another_roster_or_table() {
    let (old, hosts) = handover();
    let certificate = signatures(&[1, 2, 3, 4], &hosts.plan.authorization(&hosts.table));
    let refused = |plan: &Plan, table: &Table, certificate, case| {
        assert_refused(release(&old[0], plan, table, certificate), "0 old operators sign", case);
    };
    let (plan, table) = changed(&hosts, |draft| draft.start = time(START + ROUND));
    refused(&plan, &table, &certificate, "a later attempt");
    let (plan, table) = changed(&hosts, |draft| draft.keys = keys(2));
    refused(&plan, &table, &certificate, "a lower quorum");

    let mut swapped = hosts.table.enclaves.clone();
    swapped.get_mut(&id(6)).unwrap().transfer = swapped[&id(5)].transfer;
    refused(&hosts.plan, &hosts.plan.table(swapped).unwrap(), &certificate, "one other transfer key");

    let endorsements = signatures(&[1, 2, 3, 4], &Body::endorsement(&old[0].committee().fingerprint()));
    refused(&hosts.plan, &hosts.table, &endorsements, "the committee file's signatures");

    let order = hosts.plan.release_order(&hosts.table).unwrap();
    let reply =
        start().call(&SetupCall::Release(Release { order, signatures: certificate }).to_bytes()).unwrap();
    assert_refused(payload(&reply), "out of turn", "an enclave with no keys");
}

#[test]
fn a_resharing_of_anything_but_the_old_share_does_not_count() {
    let (old, mut hosts) = handover();
    reshare(&mut hosts, &old[..3]);
    let own_choice = vec![Scalar::ONE.encode().into(); 3];
    let wrong = forge(hosts.context(Role::Carried, 4), Source::Carried(&own_choice), |_| ());
    let letters = hosts.deals[&(Role::Carried, id(3))].letters.clone();
    hosts.deals.insert((Role::Carried, id(4)), Dealt { deal: wrong, letters });
    let verdicts = hosts.check();
    assert!(hosts.ids().iter().all(|&member| matches!(
        verdicts[&(member, Role::Carried, 4)],
        CheckReply::Flawed(DealFlaw::Resharing)
    )));

    let with = |resharers: &[u16]| {
        let mut dealers = hosts.dealers.clone();
        dealers.resharers = resharers.iter().copied().map(id).collect();
        hosts.enclave(5).fix(&dealers)
    };
    assert_refused(with(&[1, 4]), "no good share", "the wrong resharing");
    assert_refused(with(&[1]), "need more resharings", "below the old quorum");
    assert_eq!(results(&hosts.complete()), results(&old));
}

#[test]
fn new_enclaves_refuse_an_old_members_own_coin_key_and_take_the_real_one() {
    let (old, mut hosts) = handover();
    reshare(&mut hosts, &old[..3]);
    // The impostor is heard first by some enclaves, and last by others.
    for (impostor, to) in [(1, 5), (1, 6), (3, 1), (3, 2)] {
        let own = letter(hosts.context(Role::Carried, impostor), TransferKind::Seeds, id(to), &[7; 32]);
        hosts.deals.get_mut(&(Role::Carried, id(impostor))).unwrap().letters.insert(id(to), own);
    }
    hosts.check();
    assert_eq!(results(&hosts.complete()), results(&old));
}

#[test]
fn a_new_enclave_that_gets_no_real_common_key_stops() {
    let (old, mut hosts) = handover();
    reshare(&mut hosts, &old[..2]);
    for dealer in [1, 2] {
        let own = letter(hosts.context(Role::Carried, dealer), TransferKind::Seeds, id(5), &[7; 32]);
        hosts.deals.get_mut(&(Role::Carried, id(dealer))).unwrap().letters.insert(id(5), own);
    }
    hosts.check();
    assert_eq!([5, 6].map(|member| hosts.holdings(member).seeds), [false, true]);
    hosts.fix();
    hosts.extract();
    hosts.activate();
    assert_refused(hosts.enclave(5).finish(), "no old member sent the common keys", "only impostors");
}

#[test]
fn an_old_enclave_sends_only_the_common_keys_that_are_carried() {
    let (old, hosts) = handover();
    let seeds_sent = |change: &dyn Fn(&mut Draft)| {
        let (plan, table) = changed(&hosts, change);
        let authorization = signatures(&[1, 2, 3], &plan.authorization(&table));
        let letters = release(&old[0], &plan, &table, &authorization).unwrap().letters;
        letters.get(&id(5)).map_or(0, |letter| (letter.len() - TRANSFER_OVERHEAD) / 32)
    };
    assert_eq!(seeds_sent(&|_| ()), 1);
    assert_eq!(seeds_sent(&|draft| draft.rotate = vec!["common".into()]), 0);
    assert_eq!(seeds_sent(&|draft| draft.keys[1] = key("renamed", Scheme::CommonCoin, 2)), 0);
}
