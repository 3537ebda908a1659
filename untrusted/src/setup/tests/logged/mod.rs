//! Whole runs over the simulated chain. `QUORATE_SEEDS` sets how many random runs each test makes.

mod crashes;
mod faults;
mod ledger;
mod letters;
mod lost;
mod minimum;
mod resumed;
mod succession;
mod timing;
mod weights;

use std::collections::BTreeSet;

use quorate_common::internal::base::codec::Codec;
use quorate_common::{KeySpec, MemberId};

use super::chain::{Chain, Scenario};
use super::{FOUR, SEVEN, assert_no_secret_in, draft, next_epoch, results};
use crate::setup::Reason;
use crate::setup::log::Status;
use crate::setup::log::entry::{Endorsement, Envelope, Kind};

fn first_epoch(keys: Vec<KeySpec>) -> (Chain, Vec<Vec<u8>>) {
    let chain = Scenario::new(0, draft(FOUR, 1, keys)).run();
    let results = assert_sound(&chain);
    (chain, results)
}

/// Checks what must hold whatever the timing: one committee at most, a succession only to that one, no
/// honest deal opened, and no secret on the log or in a letter.
fn assert_safe(chain: &Chain) {
    let posted = |kind| chain.honest().flat_map(move |(member, _)| chain.posted(member, kind));
    let endorsed = posted(Kind::Endorse).map(|entry| {
        Endorsement::from_bytes("endorsement", &Envelope::peek(entry).unwrap().content).unwrap().fingerprint
    });
    assert!(endorsed.collect::<BTreeSet<_>>().len() <= 1, "honest members endorse two committees");
    for (_, node) in chain.honest() {
        match (chain.ledger.status(), &node.end) {
            (Status::Succeeded(committee), Some(Ok(outcome))) => assert_eq!(&outcome.committee, committee),
            // It still waits for letters.
            (Status::Succeeded(_), None) => {}
            (Status::Abandoned, Some(Err(_))) => {
                assert!(node.sealed.is_none() && posted(Kind::Succeed).next().is_none())
            }
            (status, end) => panic!("the chain has {status:?}, and a member {end:?}"),
        }
    }
    let log = chain.log.lock().unwrap();
    assert!(log.complaints.iter().all(|(_, dealer)| chain.nodes[dealer].faulty), "an honest deal was opened");
    let sealed = chain.nodes.values().filter_map(|node| node.sealed.as_deref());
    assert_no_secret_in(chain.blocks.iter().flatten().chain(&chain.letters), sealed);
}

/// Checks all that must hold when timing does, and gives each key's result.
fn assert_sound(chain: &Chain) -> Vec<Vec<u8>> {
    assert_safe(chain);
    let committee = chain.committee();
    for (member, node) in chain.honest() {
        assert!(node.finished, "member {member} does not finish");
        let is_new = chain.ledger.roster().members().iter().any(|listed| listed.id == member);
        assert_eq!(node.sealed.is_some(), is_new, "member {member}'s keys");
    }
    assert_eq!(chain.ledger.succession().is_some(), committee.previous().is_some());
    results(&chain.members())
}

/// Who is left out, as all honest members see it.
#[track_caller]
fn left_out(chain: &Chain) -> Vec<(u16, Reason)> {
    let mut views: Vec<_> =
        chain.honest().map(|(_, node)| &node.end.as_ref().unwrap().as_ref().unwrap().left_out).collect();
    views.dedup();
    assert_eq!(views.len(), 1, "honest members disagree");
    views[0].iter().map(|(member, reason)| (MemberId::get(*member), reason.clone())).collect()
}
