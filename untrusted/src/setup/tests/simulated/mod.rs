//! Whole runs in the simulated network. `QUORATE_SEEDS` sets how many random runs each test makes.

mod handover;
mod setup;
mod timing;
mod weights;

use std::collections::BTreeSet;

use quorate_common::{Fingerprint, MemberId};

use super::network::Run;
use super::{assert_no_secret_in, cheap_keys, results, secrets, seeds};
use crate::setup::{Event, Reason};

/// Checks all that must hold of any run on a timely network, and gives each key's result.
fn assert_sound(run: &Run) -> Vec<Vec<u8>> {
    let outcome = run.agreed().unwrap();
    let faulty = |member: &MemberId| run.nodes[member].faulty;
    assert!(outcome.left_out.iter().all(|(member, _)| faulty(member)), "an honest member is left out");
    assert!(run.log.complaints.iter().all(|(_, dealer)| faulty(dealer)), "an honest deal was opened");
    for (_, node) in run.honest() {
        for event in &node.events {
            if let Event::Late { member, .. }
            | Event::Ignored { member, .. }
            | Event::ResharingRejected { member, .. } = event
            {
                assert!(faulty(member), "an honest member is suspected: {event}");
            }
        }
    }
    results(&run.members())
}

#[track_caller]
fn left_out(run: &Run) -> Vec<(u16, Reason)> {
    assert_sound(run);
    run.agreed().unwrap().left_out.iter().map(|(member, reason)| (member.get(), reason.clone())).collect()
}

/// The committees that honest members have stored keys for.
fn fingerprints(run: &Run) -> BTreeSet<Fingerprint> {
    run.honest().filter_map(|(_, node)| Some(secrets(node.sealed.as_ref()?).fingerprint)).collect()
}

fn assert_no_secret_travels(run: &Run) {
    let sealed = run.nodes.values().filter_map(|node| node.sealed.as_deref());
    assert_no_secret_in(run.traffic.iter().map(|(_, _, bytes)| bytes), sealed);
}
