//! A hostile host that starts many enclaves from one sealed seed.

use quorate_common::EnclaveKind;
use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::calls::setup::{CheckReply, TransferKind};
use quorate_common::internal::setup::{Deal, DealFlaw, Role};
use quorate_trusted::Platform;

use super::FOUR;
use crate::backend::Software;
use crate::setup::Log;
use crate::setup::steps::NewEnclave;
use crate::setup::steps::messages::Announcement;
use crate::setup::tests::hosts::{Hosts, assert_refused, signatures, start};
use crate::setup::tests::{Seeded, cheap_keys, draft, id};

fn hosts(chain: &str) -> Hosts {
    let mut draft = draft(FOUR, 1, cheap_keys(2));
    draft.log = Some(Log::new(chain, 5, 50));
    Hosts::new(draft, None, &[])
}

/// Another enclave with member 1's keys.
fn resumed(hosts: &Hosts) -> NewEnclave {
    let enclave = NewEnclave(start());
    let begun = enclave.begin(&hosts.plan, id(1), Some(&hosts.seeds[&id(1)])).unwrap();
    assert!(
        Announcement::from_bytes("announcement", &begun.announcement).unwrap().keys
            == hosts.table.enclaves[&id(1)]
    );
    enclave
}

#[test]
fn a_resumed_enclave_repeats_no_nonce_polynomial_or_contribution() {
    let hosts = hosts("chain");
    let dealt = [resumed(&hosts), resumed(&hosts)].map(|enclave| enclave.deal(&hosts.table).unwrap());
    let [first, second] =
        dealt.each_ref().map(|dealt| Deal::read(hosts.context(Role::Fresh, 1), &dealt.deal).ok().unwrap());
    assert!(first.ephemeral != second.ephemeral && first.contribution != second.contribution);
    assert!(first.commitments.ristretto255[0][0] != second.commitments.ristretto255[0][0]);
    assert_ne!(dealt[0].letters[&id(2)][..1088], dealt[1].letters[&id(2)][..1088]);
}

#[test]
fn a_seed_opens_only_for_its_own_member_and_roster_and_only_a_run_over_a_log_has_one() {
    let (hosts, other) = (hosts("chain"), hosts("another chain"));
    for (plan, member) in [(&hosts.plan, 2), (&other.plan, 1)] {
        let begun = NewEnclave(start()).begin(plan, id(member), Some(&hosts.seeds[&id(1)]));
        assert_refused(begun, "another roster or member", member);
    }
    assert!(Hosts::new(draft(FOUR, 1, cheap_keys(2)), None, &[]).seeds.is_empty());
}

#[test]
fn under_an_invented_table_an_enclave_opens_no_deal_and_no_letter() {
    let (hosts, other) = (hosts("chain"), hosts("chain"));
    let mut invented = hosts.table.enclaves.clone();
    invented.insert(id(4), other.table.enclaves[&id(4)].clone());
    let enclave = resumed(&hosts);
    enclave.deal(&hosts.plan.table(invented).unwrap()).unwrap();
    let verdict = enclave.check(Role::Fresh, id(2), hosts.deal_of(2)).unwrap();
    assert!(matches!(verdict, CheckReply::Flawed(DealFlaw::Possession)));
    let letter = &hosts.deals[&(Role::Fresh, id(2))].letters[&id(1)];
    assert!(enclave.receive(TransferKind::Contribution, id(2), letter).unwrap().contributions.is_empty());
}

#[test]
fn with_another_set_of_dealers_an_enclave_neither_forwards_nor_seals() {
    let mut hosts = hosts("chain");
    hosts.check();
    hosts.fix();
    let certificate = signatures(FOUR, &hosts.outcome);

    let again = resumed(&hosts);
    again.deal(&hosts.table).unwrap();
    hosts.enclaves = [(id(1), again.clone())].into();
    hosts.check();
    let mut fewer = hosts.dealers.clone();
    fewer.dealers.remove(&id(4));
    fewer.contributors.remove(&id(4));
    again.fix(&fewer).unwrap();
    assert_refused(again.activate(&certificate, &fewer.members), "0 operators sign", "forwarding");
    assert_refused(again.finish(), "out of turn", "sealing");
}

#[test]
fn a_sealed_seed_with_a_byte_to_spare_does_not_open() {
    let plan = hosts("chain").plan;
    let begin =
        |seed: Option<&[u8]>| NewEnclave(Seeded::start(EnclaveKind::Simulation, 0)).begin(&plan, id(1), seed);
    let seed = Software.unseal(&begin(None).unwrap().seed.unwrap()).unwrap();
    let opens = |spare: &[u8]| begin(Some(&Software.seal(&[&seed[..], spare].concat()).unwrap()[..])).is_ok();
    assert!(opens(&[]) && !opens(&[0]));
}
