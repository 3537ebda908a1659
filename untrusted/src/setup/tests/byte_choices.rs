//! A hostile host that chooses its enclave's table, dealers and old committee.

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::calls::payload;
use quorate_common::internal::calls::setup::SetupCall;
use quorate_common::internal::setup::Role;

use super::hosts::{Hosts, assert_refused};
use super::{four, id};

fn hosts() -> Hosts {
    Hosts::new(four(), None, &[])
}

#[test]
fn a_table_lists_no_stranger_and_all_but_absent_of_the_members() {
    let hosts = hosts();
    let table = |members: &[u16]| {
        let keys = &hosts.table.enclaves[&id(1)];
        hosts.plan.table(members.iter().map(|&member| (id(member), keys.clone())).collect())
    };
    assert!(table(&[1, 2, 3]).is_ok());
    assert!(table(&[1, 2]).is_err() && table(&[1, 2, 3, 9]).is_err());
}

#[test]
fn a_host_cannot_keep_a_stranger_or_count_the_deal_of_a_member_who_is_left_out() {
    let hosts = hosts();
    hosts.check();
    let mut stranger = hosts.dealers.clone();
    stranger.members.insert(id(9));
    assert_refused(hosts.enclave(1).fix(&stranger), "left out", "a stranger");
    let mut gone = hosts.dealers.clone();
    gone.members.remove(&id(4));
    assert_refused(hosts.enclave(1).fix(&gone), "deals count", "member 4's deal");
    assert_refused(hosts.enclave(1).check(Role::Carried, id(2), &[]), "no such deal", "a first epoch");
}

#[test]
fn a_set_up_call_with_a_byte_too_many_is_refused() {
    let hosts = hosts();
    hosts.check();
    let call = [SetupCall::Fix(hosts.dealers.clone()).to_bytes(), vec![0]].concat();
    assert!(payload(&hosts.enclave(1).0.call(&call).unwrap()).is_err());
    hosts.enclave(1).fix(&hosts.dealers).unwrap();
}
