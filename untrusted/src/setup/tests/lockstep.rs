//! Runs in rounds that reach no deadline, in which a test rewrites single bundles.

use std::collections::BTreeMap;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::committee::Body;
use quorate_common::{Committee, EnclaveKind, Scheme};

use super::faults::Fault;
use super::network::{Node, Run, Scenario};
use super::{Seeded, draft, four, id, identity, key, next_epoch, plan, session};
use crate::setup::rounds::broadcast::Value;
use crate::setup::rounds::bundle::{Bundle, Header, Parts};
use crate::setup::steps::limits::LETTER_LIMIT;
use crate::setup::steps::messages::PerRole;
use crate::setup::{Draft, Event, Output, Reason, Session, SetupError, Step};

/// A first epoch, and a handover from it that carries no key. Member 4 leaves, and 5 joins.
fn handover() -> (Run, Draft) {
    let old = Scenario::new(0, draft(&[1, 2, 3, 4], 1, vec![key("dropped", Scheme::StandardCoin, 2)])).run();
    let mut next = next_epoch();
    next.previous = Some(old.committee().fingerprint());
    (old, next)
}

fn sessions(draft: &Draft, old: Option<&Committee>) -> BTreeMap<u16, Session> {
    let start = |member: u16| {
        session(plan(draft, old), id(member), Seeded::start(EnclaveKind::Software, member.into()), None)
    };
    let ids = draft.members.iter().map(|member| member.id).chain(draft.leaving.clone());
    ids.map(|member| (member.get(), start(member.get()))).collect()
}

/// Where a bundle belongs.
struct Place {
    from: u16,
    to: u16,
    step: Step,
    /// Counted from the step's first.
    round: usize,
}

fn steps(node: &Node) -> impl Iterator<Item = Step> {
    node.events
        .iter()
        .filter_map(|event| if let Event::Round { step, .. } = event { Some(*step) } else { None })
}

/// Delivers each bundle at once, as `bend` leaves it, until nobody has more to say.
fn run(mut sessions: BTreeMap<u16, Session>, bend: impl Fn(Place, &mut Parts)) -> BTreeMap<u16, Node> {
    let mut nodes: BTreeMap<_, _> = sessions.keys().map(|&member| (member, Node::default())).collect();
    loop {
        let mut sent = Vec::new();
        for ((&from, session), node) in sessions.iter_mut().zip(nodes.values_mut()) {
            while node.end.is_none() {
                match session.poll() {
                    Ok(None) => break,
                    Ok(Some(Output::Send { to, bytes })) => {
                        let (bundle, step) = (Bundle::read(&bytes).unwrap(), steps(node).last().unwrap());
                        let round = steps(node).filter(|&earlier| earlier == step).count() - 1;
                        let mut parts = bundle.verify(&session.parties, id(from)).unwrap();
                        bend(Place { from, to: to.get(), step, round }, &mut parts);
                        sent.push((from, to.get(), bundle.header.seal(&parts, &session.parties.identity)));
                    }
                    Ok(Some(Output::Event(event))) => node.events.push(event),
                    Ok(Some(Output::Store { .. })) => session.stored(),
                    Ok(Some(Output::Done(outcome))) => node.end = Some(Ok(outcome)),
                    Err(error) => node.end = Some(Err(error)),
                }
            }
        }
        if sent.is_empty() {
            return nodes;
        }
        for (from, to, bytes) in sent {
            sessions.entry(to).and_modify(|session| session.receive(id(from), &bytes));
        }
    }
}

/// A move with a value that no step can read, which these members have signed.
fn nonsense(roster: &[u8; 32], step: Step, signers: &[u16]) -> Vec<u8> {
    let mut value = Value::new(roster, step, id(signers[0]), b"nonsense");
    signers.iter().for_each(|&signer| value.sign(id(signer), &identity(id(signer))));
    Value::encode(&[&value])
}

fn has_ignored(node: &Node, sender: u16) -> bool {
    node.events.iter().any(|event| matches!(event, Event::Ignored { member, .. } if *member == id(sender)))
}

#[test]
fn one_who_leaves_does_not_take_another_rosters_committee_however_many_have_signed_it() {
    let (old, next) = handover();
    let old = old.committee();
    let nodes = run(sessions(&next, Some(old)), |Place { from, to, step, .. }, parts| {
        if (step, to) == (Step::Publish, 4) && from != 5 {
            let signature = identity(id(from)).sign(&Body::endorsement(&old.fingerprint()));
            parts.direct = [&signature[..], &old.body().to_bytes()].concat();
        }
    });
    let missing = [1, 2, 3].map(id).into();
    assert_eq!(nodes[&4].end, Some(Err(SetupError::Unendorsed { have: 1, need: 3, missing })));
}

#[test]
fn an_endorsement_counts_in_a_letter_of_the_greatest_length_and_in_no_longer_one() {
    let nodes = run(sessions(&four(), None), |Place { from, to, step, .. }, parts| {
        if (step, from) == (Step::Publish, 4) {
            parts.direct.resize(LETTER_LIMIT + usize::from(to == 2), 0);
        }
    });
    let unconfirmed = |member: u16| nodes[&member].end.clone().unwrap().unwrap().unconfirmed;
    assert_eq!([1, 2].map(unconfirmed), [vec![], vec![id(4)]]);
}

/// In a handover, since there the last step's letters may be longer.
#[test]
fn a_contribution_counts_in_a_letter_of_the_greatest_length_and_in_no_longer_one() {
    let (old, next) = handover();
    let nodes = run(sessions(&next, Some(old.committee())), |Place { from, to, step, round }, parts| {
        if (step, round, from) == (Step::Deal, 0, 5) && to != 4 {
            let padding = vec![0; LETTER_LIMIT + usize::from(to == 2) - parts.direct.len()];
            let letter = PerRole::from_bytes("letter", &parts.direct).unwrap();
            parts.direct = PerRole { carried: padding.into(), ..letter }.to_bytes();
        }
    });
    assert_eq!([1, 2].map(|member| has_ignored(&nodes[&member], 5)), [false, true]);
    assert!(nodes.values().all(|node| matches!(node.end, Some(Ok(_)))));
}

#[test]
fn a_member_who_finds_itself_left_out_takes_no_further_step() {
    let roster = plan(&four(), None).roster.id();
    for last in [Step::Enclaves, Step::Deal] {
        let nodes = run(sessions(&four(), None), |Place { from, to, step, round }, parts| {
            if (step, round, from, to) == (last, 2, 3, 4) {
                parts.broadcast = nonsense(&roster, step, &[4, 3]);
            }
        });
        assert_eq!(nodes[&4].end, Some(Err(SetupError::LeftOut(Reason::Equivocated(last)))));
        assert_eq!(steps(&nodes[&4]).last(), Some(last));
    }
}

#[test]
fn a_member_who_is_left_out_has_no_voice_in_later_broadcasts() {
    let (mut sessions, roster) = (sessions(&four(), None), plan(&four(), None).roster.id());
    sessions.remove(&4);
    // It announces nonsense. In the last round of the deals, it relays a second value of member 3's.
    for (round, broadcast) in [
        (0, nonsense(&roster, Step::Enclaves, &[4])),
        (1, Value::encode(&[])),
        (2, Value::encode(&[])),
        (5, nonsense(&roster, Step::Deal, &[3, 4])),
    ] {
        let header = Header { roster, round, from: id(4), to: None };
        let bytes = header.seal(&Parts { broadcast, ..Parts::default() }, &identity(id(4)));
        sessions.values_mut().for_each(|session| session.receive(id(4), &bytes));
    }
    for node in run(sessions, |_, _| ()).into_values() {
        assert_eq!(node.end.unwrap().unwrap().left_out, [(id(4), Reason::Malformed(Step::Enclaves))]);
    }
}

#[test]
fn no_resharing_is_missed_when_no_key_is_carried() {
    let (old, next) = handover();
    let run = Scenario::new(0, next).after(&old).with(4, Fault::Crash(Step::Deal)).run();
    assert_eq!(run.agreed().unwrap().left_out, []);
    let mut events = run.honest().flat_map(|(_, node)| &node.events);
    assert!(!events.any(|event| matches!(event, Event::ResharingRejected { .. })));
}
