//! New enclaves that are shown an old committee which is unsound, or whose public keys are not its secrets'.

use quorate_common::internal::calls::setup::TransferKind;
use quorate_common::internal::committee::Body;
use quorate_common::internal::setup::{Plan, Role};
use quorate_common::{KeySpec, Scheme};
use quorate_trusted::testing::forgery::Source;

use super::hosts::{Hosts, assert_refused, endorsed, forge, letter, signatures, start};
use super::{FOUR, draft, id, identity, key};
use crate::setup::steps::enclave::{Dealt, NewEnclave};
use crate::setup::{Policy, Roster};
use crate::testing::Dealer;

fn keys() -> Vec<KeySpec> {
    vec![key("coin", Scheme::StandardCoin, 2), key("wallet", Scheme::CommonSignatureP256, 2)]
}

fn dealer(seed: u64) -> Dealer {
    Dealer::new(seed, 1..=4, 1, &keys()).unwrap()
}

/// The dealer's committee, under the tests' operators.
fn body(dealer: &Dealer) -> Body {
    let mut body = dealer.committee().body().clone();
    body.members.iter_mut().for_each(|seat| seat.operator = identity(seat.id).public_key());
    body
}

/// A handover, up to activation, from a committee that names another public key for the key at `position`.
/// Its members reshare their true secrets.
fn with_a_false_key(position: usize) -> Hosts {
    let (dealer, other) = (dealer(1), dealer(2));
    let mut body = body(&dealer);
    body.keys[position].public = other.committee().body().keys[position].public.clone();
    let mut hosts = Hosts::new(draft(FOUR, 1, keys()), Some(&endorsed(body, FOUR)), &[]);
    for member in [1, 2] {
        let (context, secrets) =
            (hosts.context(Role::Carried, member), &dealer.secrets(id(member)).unwrap().keys);
        let seed = |&to: &u16| (id(to), letter(context, TransferKind::Seeds, id(to), &secrets[1][..]));
        let dealt = Dealt {
            deal: forge(context, Source::Carried(secrets), |_| ()),
            letters: FOUR.iter().map(seed).collect(),
        };
        hosts.deals.insert((Role::Carried, id(member)), dealt);
        hosts.dealers.resharers.insert(id(member));
    }
    hosts.check();
    hosts.fix();
    hosts.extract();
    hosts
}

#[test]
fn an_enclave_does_not_activate_if_a_shared_key_would_change() {
    let hosts = with_a_false_key(0);
    let reply = hosts.enclave(1).activate(&signatures(FOUR, &hosts.outcome), &hosts.dealers.members);
    assert_refused(reply, "do not give its public key", "coin");
}

#[test]
fn an_enclave_does_not_seal_if_a_common_key_would_change() {
    let mut hosts = with_a_false_key(1);
    hosts.activate();
    assert_refused(hosts.enclave(1).finish(), "derives another public key", "wallet");
}

#[test]
fn an_enclave_does_not_begin_after_a_committee_that_could_not_be() {
    let mut old = body(&dealer(1));
    old.members[1].validity = old.members[0].validity;
    let mut draft = draft(FOUR, 1, keys());
    (draft.policy, draft.previous) = (Policy::simulation(Vec::new()), Some(old.fingerprint()));
    let plan = Plan::new(Roster::new(draft).unwrap(), Some(old)).unwrap();
    assert_refused(NewEnclave(start()).begin(&plan, id(1), None), "validity key repeats", "members 1 and 2");
}
