//! One run over a log. Everyone sees every block. An entry or a letter takes one block, or is held while the wiring
//! cuts its sender off. When the time is up, the chain gets all that was held.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::UNIX_EPOCH;

use super::{Ending, Instance, Move, Role, Schedule, Wiring, World, wiring};
use crate::setup::log::entry::{Envelope, Kind};
use crate::setup::log::{Ledger, Output, Run, Status};
use crate::setup::tests::{START, plan, rogue};
use crate::setup::{Draft, Log};
use crate::{Fingerprint, MemberId};

const PATIENCE: u64 = 2;
/// Enough for every phase to wait for a faulty member.
const UNTIL: u32 = 20;

pub(super) fn on_a_log(mut draft: Draft) -> Draft {
    (draft.log, draft.exposed_keys) = (Some(Log::new("model", PATIENCE, UNTIL.into())), true);
    draft
}

struct Member {
    instance: Instance,
    run: Run,
    file: Vec<u8>,
    committee: Option<Fingerprint>,
    has_keys: bool,
    has_ended: bool,
}

/// An entry, or a letter to this member.
type Sent = (Instance, Option<MemberId>, Arc<[u8]>);

impl Member {
    fn poll(&mut self, sent: &mut Vec<Sent>) {
        while let Some(output) = self.run.poll(UNIX_EPOCH + START).unwrap() {
            match output {
                Output::Save { offset, bytes } => {
                    self.file.truncate(offset as usize);
                    self.file.extend(&*bytes);
                    self.run.saved();
                }
                Output::Post(entry) => sent.push((self.instance, None, entry)),
                Output::Send { to, bytes } => sent.push((self.instance, Some(to), bytes)),
                Output::Done { outcome, keys } => {
                    (self.committee, self.has_keys, self.has_ended) =
                        (Some(outcome.committee.fingerprint()), keys.is_some(), true);
                }
                Output::Abandoned { .. } => self.has_ended = true,
                Output::Event(_) => {}
            }
        }
    }
}

/// The chain is on the side of the first twin. Under equivocation it takes the second's entries instead.
fn is_heard_by_the_chain(from: Instance, wiring: Wiring, everyone: u8) -> bool {
    match (wiring, from.role) {
        (Wiring::Parted(mask), _) => !from.is_in(mask),
        (_, Role::Honest(_)) => true,
        (Wiring::Equivocating(_), Role::Twin { is_second }) => is_second,
        (_, Role::Twin { is_second }) => !is_second && wiring != Wiring::Shunning(everyone),
    }
}

pub(super) fn run(world: &World, schedule: &Schedule) -> Ending {
    let (instances, log) = (world.instances(), Arc::<Mutex<rogue::Log>>::default());
    let (old, everyone) = (world.old.as_ref().map(|old| old.committee()), (1 << (instances.len() - 2)) - 1);
    let fresh = Ledger::new(&plan(&world.draft, old).roster, old).unwrap();
    let start = |instance, restarts, file: &[u8]| {
        Run::new(fresh.clone(), world.steps(instance, restarts, &log), file).unwrap()
    };
    let member = |&instance| Member {
        instance,
        run: start(instance, 0, &[]),
        file: Vec::new(),
        committee: None,
        has_keys: false,
        has_ended: false,
    };
    let (mut members, mut ledger) = (Vec::from_iter(instances.iter().map(member)), fresh.clone());
    let (mut blocks, mut held) = (Vec::<Vec<Arc<[u8]>>>::new(), Vec::<Sent>::new());
    let (mut verdicts, mut signed_succession, mut length) = (BTreeSet::new(), false, 0);

    for height in 0..UNTIL + 3 {
        let (now, mut block) = (wiring(schedule, height), Vec::new());
        held.retain(|(from, to, bytes)| {
            let is_late = height > UNTIL;
            let Some(to) = to else {
                let is_heard = is_late || is_heard_by_the_chain(*from, now, everyone);
                block.extend(is_heard.then(|| bytes.clone()));
                return !is_heard;
            };
            let mut all_have_it = true;
            for member in members.iter_mut().filter(|member| member.instance.member == *to) {
                match from.reaches(member.instance, now) {
                    true => member.run.receive(bytes),
                    false => all_have_it = false,
                }
            }
            !all_have_it
        });
        ledger.finalize(height.into(), &block).unwrap();
        verdicts.extend(match ledger.status() {
            Status::Open => None,
            Status::Succeeded(committee) => Some(Some(committee.fingerprint())),
            Status::Abandoned => Some(None),
        });

        let mut sent = Vec::new();
        for member in &mut members {
            let is_killed = matches!(member.instance.role, Role::Honest(place) if schedule.contains(&(height, Move::Restart(place))));
            if is_killed && !member.has_ended {
                member.run = start(member.instance, 1 + u64::from(height), &member.file);
                (0..).zip(&blocks).for_each(|(height, block)| member.run.finalize(height, block).unwrap());
            }
            member.run.finalize(height.into(), &block).unwrap();
            member.poll(&mut sent);
        }
        let is_succession = |(from, _, bytes): &Sent| {
            from.is_honest() && Envelope::peek(bytes).unwrap().kind == Kind::Succeed
        };
        signed_succession |= sent.iter().any(is_succession);
        sent.retain(|new| !held.contains(new));
        held.extend(sent);
        blocks.push(block);
        length = (height + 1).min(UNTIL);
        let is_settled =
            members.iter().all(|member| !member.instance.is_honest() || member.run.is_finished());
        if is_settled && matches!(ledger.status(), Status::Succeeded(_)) {
            break;
        }
    }
    let mut honest = members.iter().filter(|member| member.instance.is_honest());
    let has_succeeded = verdicts.iter().any(Option::is_some);
    Ending {
        committees: members.iter().filter_map(|member| member.committee).collect::<BTreeSet<_>>().len(),
        has_second_successor: verdicts.len() > 1 || signed_succession && !has_succeeded,
        released_early: world.releases_early(&log),
        has_finished: ledger.succession().is_some() == old.is_some()
            && honest.all(|member| {
                member.committee.is_some()
                    && member.has_keys != world.draft.leaving.contains(&member.instance.member)
            }),
        length,
    }
}
