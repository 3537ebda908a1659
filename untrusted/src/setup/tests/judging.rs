//! What one host concludes in each step, from messages that the test picks.

use std::sync::Arc;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::base::message::Rest;
use quorate_common::internal::math::ed25519::SigningKey;
use quorate_common::{EnclaveKind, MemberId};

use super::{cheap_keys, draft, id, identity, plan, rogue, stream};
use crate::setup::steps::Steps;
use crate::setup::steps::messages::Announcement;
use crate::setup::{Draft, Reason, SetupError, Step};

fn four() -> Draft {
    draft(&[1, 2, 3, 4], 1, cheap_keys(2))
}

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

/// Four honest hosts that have judged each other's deals.
fn judged() -> [Steps; 4] {
    let mut hosts = [1, 2, 3, 4].map(host);
    exchange(&mut hosts, announce, |host, from, bytes| host.take_announcement(from, Ok(bytes.into())));
    hosts.iter_mut().for_each(|host| host.fix_table().unwrap());
    let dealt = hosts.each_mut().map(|host| host.reshare(&host.deal().unwrap()).unwrap());
    for host in &mut hosts {
        for (from, sent) in (1..).map(id).zip(&dealt) {
            host.take_deals(from, Ok(sent.value.clone().unwrap().into())).unwrap();
            assert!(host.take_deal_letter(from, &sent.letters[&host.parties.me]).unwrap());
        }
    }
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
