//! A bounded model check of set-up and handover, by `stateright`. `docs/security.md` says what it explores.
//!
//! The real state machines can be neither cloned nor hashed. So a state is a schedule, with what a whole run of real
//! members and enclaves under it led to, and an action adds one later move to the schedule.
//!
//! The faulty member is *twins* (Bano and others, OPODIS 2021): two honest instances with one operator key and
//! different enclaves. Who hears which of them makes it equivocate, in well-formed and validly signed messages.

mod log;
mod rounds;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use quorate_common::internal::calls::setup::SetupCall;
use quorate_common::internal::calls::{Codec, payload};
use quorate_common::{Committee, EnclaveKind, MemberId};
use stateright::{Checker, Model, Property};

use super::network::{self, Scenario};
use super::{Seeded, cheap_keys, draft, id, next_epoch, open, rogue};
use crate::setup::steps::Steps;
use crate::setup::{Draft, Roster};

/// How the network behaves from some time on. A mask picks among the honest members.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Wiring {
    /// All hear each other and the first twin.
    Whole,
    /// These hear the second twin instead.
    Equivocating(u8),
    /// These hear neither twin.
    Shunning(u8),
    /// These and the second twin are cut off from the rest. Only this breaks the promise of timing.
    Parted(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Move {
    Rewire(Wiring),
    /// This honest member is killed, and starts again from its run file.
    Restart(u8),
}

/// Each move, with the round or height at which it is made.
type Schedule = Vec<(u32, Move)>;

fn wiring(schedule: &Schedule, now: u32) -> Wiring {
    let rewired = |&(time, step): &(u32, Move)| {
        if let Move::Rewire(to) = step { (time <= now).then_some(to) } else { None }
    };
    schedule.iter().rev().find_map(rewired).unwrap_or(Wiring::Whole)
}

/// One running copy of a member.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Instance {
    member: MemberId,
    role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// With its place among the honest.
    Honest(u8),
    Twin {
        is_second: bool,
    },
}

impl Instance {
    fn is_honest(self) -> bool {
        matches!(self.role, Role::Honest(_))
    }

    fn is_in(self, mask: u8) -> bool {
        match self.role {
            Role::Honest(place) => mask >> place & 1 == 1,
            Role::Twin { is_second } => is_second,
        }
    }

    fn reaches(self, to: Self, wiring: Wiring) -> bool {
        match (wiring, self.role) {
            (Wiring::Parted(mask), _) => self.is_in(mask) == to.is_in(mask),
            (_, Role::Honest(_)) => true,
            (Wiring::Whole, Role::Twin { is_second }) => !is_second,
            (Wiring::Equivocating(mask), Role::Twin { is_second }) => is_second == to.is_in(mask),
            (Wiring::Shunning(mask), Role::Twin { is_second }) => !is_second && !to.is_in(mask),
        }
    }
}

/// What a run led to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Ending {
    /// How many different committees anyone ended with.
    committees: usize,
    /// Whether a chain changed its verdict, or an honest member signed the succession without a success.
    has_second_successor: bool,
    released_early: bool,
    /// Whether every honest member ended with the committee, and with its keys unless it leaves.
    has_finished: bool,
    /// The first time at which no move would make a difference.
    length: u32,
}

/// One roster, and who is faulty under it.
struct World {
    draft: Draft,
    old: Option<Arc<network::Run>>,
    faulty: MemberId,
    depth: usize,
}

impl World {
    fn instances(&self) -> Vec<Instance> {
        let all = self.draft.members.iter().map(|member| member.id).chain(self.draft.leaving.clone());
        let honest = all.filter(|&member| member != self.faulty).zip(0..);
        let twins =
            [false, true].map(|is_second| Instance { member: self.faulty, role: Role::Twin { is_second } });
        honest.map(|(member, place)| Instance { member, role: Role::Honest(place) }).chain(twins).collect()
    }

    fn old(&self, member: MemberId) -> Option<(&Committee, Option<&[u8]>)> {
        let old = self.old.as_ref()?;
        Some((old.committee(), old.nodes.get(&member).and_then(|node| node.sealed.as_deref())))
    }

    /// An instance's enclave has other randomness after each restart.
    fn steps(&self, instance: Instance, restarts: u64, log: &Arc<Mutex<rogue::Log>>) -> Steps {
        let salt = 8 + 4 * restarts + 2 * u64::from(instance.role == Role::Twin { is_second: true });
        rogue::steps(&self.draft, self.old(instance.member), instance.member, &[], (0, salt), log)
    }

    /// Whether an old enclave gives its secrets to a host that shows it fewer than the old `n-t` signatures.
    fn releases_early(&self, log: &Mutex<rogue::Log>) -> bool {
        log.lock().unwrap().releases.iter().any(|(&member, call)| {
            let (Some((old, Some(sealed))), Ok(SetupCall::Release(mut call))) =
                (self.old(member), SetupCall::from_bytes("", call))
            else {
                unreachable!()
            };
            let (need, signers) = (
                usize::from(old.size() - old.faults()),
                BTreeSet::from_iter(call.signatures.iter().map(|it| it.0)),
            );
            // The faulty host also tries with one signature too few, and one of those repeated.
            call.signatures.truncate(need - 1);
            call.signatures.extend(call.signatures.first().copied());
            let enclave = || open(Seeded::start(EnclaveKind::Software, 0), old, sealed);
            let call = SetupCall::Release(call).to_bytes();
            signers.len() < need || member == self.faulty && payload(&enclave().call(&call).unwrap()).is_ok()
        })
    }

    fn state(&self, schedule: Schedule) -> (Schedule, Ending) {
        let ending =
            if self.draft.log.is_some() { log::run(self, &schedule) } else { rounds::run(self, &schedule) };
        (schedule, ending)
    }

    /// A faulty member can always stop a run in which nobody may be absent.
    fn must_finish(&self, schedule: &Schedule) -> bool {
        schedule.iter().all(|(_, step)| match step {
            Move::Rewire(Wiring::Parted(_)) => false,
            Move::Rewire(_) => self.draft.absent > 0,
            Move::Restart(_) => true,
        })
    }
}

impl Model for World {
    type State = (Schedule, Ending);
    type Action = (u32, Move);

    fn init_states(&self) -> Vec<Self::State> {
        vec![self.state(Schedule::new())]
    }

    fn actions(&self, (schedule, ending): &Self::State, actions: &mut Vec<Self::Action>) {
        let honest = self.instances().len() as u8 - 2;
        let (all, now) = ((1 << honest) - 1, wiring(schedule, u32::MAX));
        let wirings = (1..=all)
            .flat_map(|mask| [Wiring::Equivocating(mask), Wiring::Shunning(mask), Wiring::Parted(mask)]);
        let wirings =
            wirings.chain([Wiring::Whole]).filter(|&wiring| wiring != now && wiring != Wiring::Parted(all));
        let restarts = (0..honest).filter(|_| self.draft.log.is_some()).map(Move::Restart);
        let moves =
            Vec::from_iter(wirings.map(Move::Rewire).chain(restarts).filter(|_| schedule.len() < self.depth));
        let times = schedule.last().map_or(0, |(time, _)| time + 1)..ending.length;
        actions.extend(times.flat_map(|time| moves.iter().map(move |&step| (time, step))));
    }

    fn next_state(&self, (schedule, _): &Self::State, action: Self::Action) -> Option<Self::State> {
        Some(self.state([&schedule[..], &[action]].concat()))
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::<Self>::always("one committee at most", |_, (_, ending)| ending.committees <= 1),
            Property::<Self>::always("one successor on a log", |_, (_, ending)| !ending.has_second_successor),
            Property::<Self>::always("no release without the old n-t", |_, (_, ending)| {
                !ending.released_early
            }),
            Property::<Self>::always(
                "honest members finish when timing holds",
                |world, (schedule, ending)| ending.has_finished || !world.must_finish(schedule),
            ),
        ]
    }
}

/// Checks `draft` with the most `absent` that a roster may have, and with up to `depth` moves.
fn check(mut draft: Draft, old: Option<&Arc<network::Run>>, faulty: u16, depth: usize) {
    draft.previous = old.map(|old| old.committee().fingerprint());
    draft.absent = draft.faults;
    while Roster::new(draft.clone()).is_err() {
        draft.absent -= 1;
    }
    let depth = std::env::var("QUORATE_MOVES").map_or(depth, |moves| moves.parse().unwrap());
    let world = World { draft, old: old.cloned(), faulty: id(faulty), depth };
    let checker = world.checker().finish_when(stateright::HasDiscoveries::Any).spawn_bfs().join();
    let found = checker
        .discoveries()
        .into_iter()
        .map(|(property, path)| format!("{property}: {:?}", path.into_actions()));
    let found = Vec::from_iter(found);
    assert!(found.is_empty(), "counterexample to {}", found.join("; to "));
    println!("{} schedules", checker.unique_state_count());
}

fn members(count: u16, faults: u16) -> Draft {
    draft(&Vec::from_iter(1..=count), faults, cheap_keys(faults + 1))
}

/// An old committee of four, of which member 4 leaves and the others stay with a new member 5.
fn handover() -> (Draft, Arc<network::Run>) {
    (next_epoch(), Scenario::new(0, members(4, 1)).run().into())
}

#[test]
fn set_up_of_three_in_rounds() {
    check(members(3, 1), None, 1, 1);
}

#[test]
fn set_up_of_three_on_a_log() {
    check(log::on_a_log(members(3, 1)), None, 1, 1);
}

#[test]
#[ignore = "needs `make model`"]
fn set_up_of_three_in_rounds_with_two_moves() {
    check(members(3, 1), None, 3, 2);
}

#[test]
#[ignore = "needs `make model`"]
fn set_up_of_four_in_rounds() {
    check(members(4, 1), None, 1, 1);
}

#[test]
#[ignore = "needs `make model`"]
fn set_up_of_five_with_two_faults_in_rounds() {
    check(members(5, 2), None, 5, 1);
}

#[test]
#[ignore = "needs `make model`"]
fn set_up_of_four_on_a_log() {
    check(log::on_a_log(members(4, 1)), None, 1, 1);
}

#[test]
#[ignore = "needs `make model`"]
fn handover_in_rounds() {
    let (next, old) = handover();
    check(next, Some(&old), 1, 1);
}

#[test]
#[ignore = "needs `make model`"]
fn handover_on_a_log() {
    let (next, old) = handover();
    check(log::on_a_log(next), Some(&old), 1, 1);
}
