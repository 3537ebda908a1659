//! One run in rounds. A message arrives at once or never, and time passes only when all are waiting.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Ending, Schedule, World, wiring};
use crate::setup::rounds::bundle::Bundle;
use crate::setup::tests::network::Node;
use crate::setup::{Output, Session};

pub(super) fn run(world: &World, schedule: &Schedule) -> Ending {
    let (instances, log, mut length) = (world.instances(), Arc::default(), 0);
    let mut sessions =
        Vec::from_iter(instances.iter().map(|&it| Session::new(world.steps(it, 0, &log)).unwrap()));
    let mut nodes = Vec::from_iter(instances.iter().map(|_| Node::default()));
    while nodes.iter().any(|node| node.end.is_none()) {
        let mut sent = Vec::new();
        for ((&from, session), node) in instances.iter().zip(&mut sessions).zip(&mut nodes) {
            while node.end.is_none() {
                match session.poll() {
                    Ok(None) => break,
                    Ok(Some(Output::Send { to, bytes })) => sent.push((from, to, bytes)),
                    Ok(Some(Output::Event(_))) => {}
                    Ok(Some(Output::Store { sealed, .. })) => {
                        node.sealed = Some(sealed.to_vec());
                        session.stored();
                    }
                    Ok(Some(Output::Done(outcome))) => node.end = Some(Ok(outcome)),
                    Err(error) => node.end = Some(Err(error)),
                }
            }
        }
        if let Some(now) = sessions.iter().filter_map(Session::deadline).min().filter(|_| sent.is_empty()) {
            sessions.iter_mut().for_each(|session| session.tick(now));
        }
        for (from, to, bytes) in sent {
            let round = Bundle::read(&bytes).unwrap().header.round;
            length = length.max(round + 1);
            let recipients = instances.iter().zip(&mut sessions);
            let recipients =
                recipients.filter(|(it, _)| it.member == to && from.reaches(**it, wiring(schedule, round)));
            recipients.for_each(|(_, session)| session.receive(from.member, &bytes));
        }
    }
    let committee = |node: &Node| Some(node.end.as_ref()?.as_ref().ok()?.committee.fingerprint());
    let mut honest = instances.iter().zip(&nodes).filter(|(it, _)| it.is_honest());
    Ending {
        committees: nodes.iter().filter_map(committee).collect::<BTreeSet<_>>().len(),
        has_second_successor: false,
        released_early: world.releases_early(&log),
        has_finished: honest.all(|(it, node)| {
            committee(node).is_some() && node.sealed.is_some() != world.draft.leaving.contains(&it.member)
        }),
        length,
    }
}
