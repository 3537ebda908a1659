//! What one host concludes in each step, from messages that the test picks.

use std::sync::Arc;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::base::message::Rest;
use quorate_common::internal::math::ed25519::SigningKey;
use quorate_common::internal::math::group::{Group, Ristretto};
use quorate_common::internal::setup::{Complaint, LogProof, Role};
use quorate_common::{EnclaveKind, MemberId};

use super::hosts::endorsed;
use super::{FOUR, cheap_keys, draft, four, id, identity, plan, rogue, stream};
use crate::setup::steps::Steps;
use crate::setup::steps::messages::{Accusation, Announcement, PerRole, Report};
use crate::setup::{Reason, SetupError, Step};

fn host(member: u16) -> Steps {
    rogue::steps(&four(), None, id(member), &[], (0, 0), &Arc::default())
}

/// Has each host say something, and then each hear what all said.
fn exchange(hosts: &mut [Steps], say: fn(&mut Steps) -> Vec<u8>, hear: fn(&mut Steps, MemberId, &[u8])) {
    let said: Vec<_> = hosts.iter_mut().map(|host| (host.parties.me, say(host))).collect();
    for host in hosts {
        said.iter().for_each(|(from, bytes)| hear(host, *from, bytes));
    }
}

fn announce(host: &mut Steps) -> Vec<u8> {
    host.announce(None).unwrap().unwrap().announcement
}

/// Four honest hosts that have agreed on their enclaves.
fn tabled() -> [Steps; 4] {
    let mut hosts = [1, 2, 3, 4].map(host);
    exchange(&mut hosts, announce, |host, from, bytes| host.take_announcement(from, Ok(bytes.into())));
    hosts.iter_mut().for_each(|host| host.fix_table().unwrap());
    hosts
}

/// The same, once they have checked each other's deals.
fn dealt() -> [Steps; 4] {
    let mut hosts = tabled();
    let dealt = hosts.each_mut().map(|host| host.reshare(&host.deal().unwrap()).unwrap());
    for host in &mut hosts {
        for (from, sent) in (1..).map(id).zip(&dealt) {
            host.take_deals(from, Ok(sent.value.clone().unwrap().into())).unwrap();
            assert!(host.take_deal_letter(from, &sent.letters[&host.parties.me]).unwrap());
        }
    }
    hosts
}

/// The same, once they have judged each other's reports.
fn judged() -> [Steps; 4] {
    let mut hosts = dealt();
    exchange(
        &mut hosts,
        |host| host.report().unwrap(),
        |host, from, bytes| host.take_report(from, Ok(bytes.into())),
    );
    hosts.iter_mut().for_each(|host| host.judge().unwrap());
    hosts
}

#[test]
fn an_enclave_whose_validity_key_is_another_enclaves_or_an_operators_is_left_out() {
    let (roster, honest) = (plan(&four(), None).roster.id(), announce(&mut host(2)));
    let announcement = |member, seed: &[u8; 32]| {
        let (mut keys, validity) =
            (Announcement::from_bytes("announcement", &honest).unwrap().keys, SigningKey::from_seed(seed));
        keys.validity = validity.public();
        let binding = keys.binding(&roster, id(member));
        let evidence = Rest([&[EnclaveKind::Software.code()], &binding[..]].concat().into());
        Announcement { keys, signature: validity.sign(&binding), evidence }.to_bytes()
    };
    let operator = stream("operator", 4).array();
    assert_eq!(SigningKey::from_seed(&operator).public(), identity(id(4)).public_key());

    let mut host = host(1);
    for (member, seed) in [(2, &[7; 32]), (3, &[7; 32]), (4, &*operator)] {
        host.take_announcement(id(member), Ok(announcement(member, seed).into()));
    }
    assert_eq!(host.left_out(), [3, 4].map(|member| (id(member), Reason::ValidityKey)));
    assert!(matches!(host.fix_table(), Err(SetupError::TooManyLeftOut { .. })));
}

#[test]
fn only_true_keys_and_true_signatures_of_the_outcome_count() {
    let mut hosts = judged();
    let keys = hosts.each_mut().map(|host| host.extract().unwrap());
    let signatures = hosts.each_ref().map(Steps::certify);
    let host = &mut hosts[0];
    for (from, author) in [(1, 0), (2, 1), (3, 3)] {
        host.take_keys(id(from), &keys[author]).unwrap();
        host.take_certification(id(from), &signatures[author]);
    }
    host.take_keys(id(4), &[&keys[3][..], &[0]].concat()).unwrap();
    assert_eq!((host.good_keys().have(), host.good_certifications().have()), (2, 2));
    assert!(matches!(host.activate(), Err(SetupError::TooFew { step: Step::Certify, have: 2, need: 3, .. })));

    host.take_certification(id(4), &signatures[3]);
    host.activate().unwrap();
    assert_eq!(host.seal().unwrap().1.enclave, EnclaveKind::Software);
}

#[test]
fn in_rounds_a_member_whose_deal_is_empty_is_left_out() {
    let [mut host, ..] = tabled();
    host.deal().unwrap();
    host.take_deals(id(2), Ok(PerRole::default().to_bytes().into())).unwrap();
    assert_eq!(host.left_out(), [(id(2), Reason::Malformed(Step::Deal))]);
}

#[test]
fn a_run_ends_if_the_reports_leave_out_too_many() {
    let [mut host, ..] = dealt();
    let good = host.report().unwrap();
    for (member, report) in [(1, &good[..]), (2, &good[..]), (3, &good[1..]), (4, &good[1..])] {
        host.take_report(id(member), Ok(report.into()));
    }
    assert!(matches!(host.judge(), Err(SetupError::TooManyLeftOut { .. })));
}

#[test]
fn what_a_false_accuser_claims_to_hold_makes_no_contribution_count() {
    let proof = LogProof { challenge: [0; 32], response: [0; 32] };
    let complaint = Complaint { shared: Ristretto::generator(), proof };
    let accusation = [Accusation { role: Role::Fresh, dealer: id(1), complaint }];
    let judge = |host: &mut Steps, claim: &[u16]| {
        // Of the others, only member 3 itself holds its contribution.
        for (member, held) in [(1, &[1, 2][..]), (2, &[1, 2][..]), (3, &[1, 2, 3][..]), (4, claim)] {
            let accusations = if member == 4 { accusation.to_vec() } else { Vec::new() };
            let report = Report { held: held.iter().copied().map(id).collect(), accusations };
            host.take_report(id(member), Ok(report.to_bytes().into()));
        }
        host.judge().unwrap();
        assert_eq!(host.left_out(), [(id(4), Reason::FalseComplaint(id(1)))]);
        host.extract().unwrap();
    };
    let [mut first, mut second, ..] = dealt();
    judge(&mut first, &[3]);
    judge(&mut second, &[]);
    first.take_certification(id(2), &second.certify());
    assert_eq!(first.good_certifications().have(), 1, "the claim has changed the outcome");
}

#[test]
fn a_host_does_not_seal_while_a_contribution_is_awaited() {
    let [mut host, mut other, ..] = tabled();
    host.deal().unwrap();
    let sent = other.reshare(&other.deal().unwrap()).unwrap();
    host.take_deals(id(2), Ok(sent.value.unwrap().into())).unwrap();
    assert!(matches!(host.seal(), Err(SetupError::MissingSecrets)));
    host.take_deal_letter(id(2), &sent.letters[&id(1)]).unwrap();
    assert!(host.has_all_secrets());
}

#[test]
fn a_host_gives_up_its_enclave_if_the_table_lists_an_earlier_one() {
    let mut hosts = [1, 2, 3, 4].map(host);
    let mut restarted = rogue::steps(&four(), None, id(1), &[], (0, 2), &Arc::default());
    announce(&mut restarted);
    for host in &mut hosts {
        restarted.take_announcement(host.parties.me, Ok(announce(host).into()));
    }
    restarted.fix_table().unwrap();
    assert!(!restarted.has_enclave() && restarted.left_out().is_empty());
}

#[test]
fn a_resharing_from_a_member_who_holds_no_old_keys_is_passed_over() {
    let mut first = judged();
    exchange(
        &mut first,
        |host| host.extract().unwrap(),
        |host, from, keys| host.take_keys(from, keys).unwrap(),
    );
    exchange(&mut first, |host| host.certify().into(), Steps::take_certification);
    first[0].activate().unwrap();
    let old = endorsed(first[0].seal().unwrap().1, FOUR);

    let mut next = draft(&[1, 2, 3, 5], 1, cheap_keys(2));
    next.previous = Some(old.fingerprint());
    let mut hosts = [1, 2, 3, 5]
        .map(|member| rogue::steps(&next, Some((&old, None)), id(member), &[], (1, 0), &Arc::default()));
    exchange(&mut hosts, announce, |host, from, bytes| host.take_announcement(from, Ok(bytes.into())));
    hosts.iter_mut().for_each(|host| host.fix_table().unwrap());
    let [.., fresh] = hosts.each_ref().map(|host| host.deal().unwrap().deal);
    let both = PerRole { fresh: fresh.as_slice().into(), carried: fresh.as_slice().into() };
    hosts[0].take_deals(id(5), Ok(both.to_bytes().into())).unwrap();
    assert_eq!((hosts[0].good_deals().have(), hosts[0].good_resharings().have()), (1, 0));
}
