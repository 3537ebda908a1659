//! A signature under an interactive key.
//!
//! The job's id puts the members in an order. The first that is linked coordinates at once, and each of the others
//! after a delay that grows with its place. So a leader that is slow, lying or was not asked costs only time.

use std::collections::BTreeMap;
use std::time::Duration;

use quorate::signing::{Coordinator, Job, Outcome};
use quorate::{MemberId, Protocol};

use super::sides::Sides;
use super::{Approved, Cause, Context, Effects, Frame, Letter, Refusal, Retry, Session, answer};

/// The delay for each place in the order while no coordinator has been heard from.
const IF_SILENT: Duration = Duration::from_millis(200);
/// How long FROST's coordinator waits for answers after the end. Their offers save a later job a round.
const LINGER: Duration = Duration::from_millis(250);
/// How many frames one peer may send. An honest one's 32 runs and its repeats take fewer.
const MOST_FRAMES: u32 = 1024;

pub struct Signing {
    job: Job,
    sides: Sides,
    pace: u32,
    frames: BTreeMap<MemberId, u32>,
    retry: Retry,
    /// When to refuse, now that its own coordinator has given up. Until then another may succeed.
    gives_up: Option<Duration>,
    /// When to stop lingering, now that the caller has its answer.
    leaves: Option<Duration>,
}

fn is_slow(job: &Job) -> bool {
    matches!(job.key().spec().protocol, Some(Protocol::Cggmp | Protocol::Dkls))
}

impl Signing {
    pub fn approve(job: Job, pace: u32) -> Result<Approved, Refusal> {
        // Members of a service are always running, so they need less than the library allows. Where a round is
        // mostly work, a busy machine needs all of it, or every run would time out.
        let patience = job.round_time() / if is_slow(&job) { 1 } else { 2 } * pace;
        let job = job.patience(patience);
        let (id, sides, retry) = (job.id().into(), Sides::approve(&job)?, Retry::new(pace));
        let signing = Self { job, sides, pace, frames: BTreeMap::new(), retry, gives_up: None, leaves: None };
        Ok(Approved { id, session: Box::new(signing), keep: None })
    }

    /// When this member starts to coordinate.
    fn turn(&self, context: &Context<'_>) -> Duration {
        let members = self.job.key().committee().members();
        let [high, low, ..] = *self.job.id().as_bytes();
        let first = usize::from(u16::from_be_bytes([high, low])) % members.len();
        let before = members.clone().chain(members).skip(first).take_while(|&id| id != self.sides.me);
        let place = before.filter(|id| context.peers.contains(id)).count() as u32;
        place * if self.sides.is_led { self.if_led() } else { IF_SILENT * self.pace }
    }

    /// The delay for each place once a coordinator has been heard from.
    fn if_led(&self) -> Duration {
        // A protocol with slow rounds must be left to finish, or a second run would slow it further.
        self.job.round_time() * if is_slow(&self.job) { 6 } else { 3 } / 2
    }

    fn take(&mut self, mail: &[Letter], out: &mut Effects) {
        for (from, bytes) in mail {
            let frames = self.frames.entry(*from).or_default();
            if *frames == MOST_FRAMES {
                continue;
            }
            *frames += 1;
            if self.sides.take(*from, bytes, out).is_err_and(|error| out.blame(*from, error)) {
                *frames = MOST_FRAMES;
            }
        }
    }

    fn undecided(&self) -> Refusal {
        let spec = self.job.key().spec();
        let (signers, name) = (spec.signers(), &spec.name);
        Refusal::new(
            Cause::Undecided,
            format_args!(
                "undecided: key {name} needs {signers} honest signers, and too few are left or every set that was tried has failed"
            ),
        )
    }
}

impl Session for Signing {
    fn step(&mut self, context: &Context<'_>, mail: &[Letter], out: &mut Effects) {
        self.take(mail, out);
        let (now, turn) = (context.now, self.turn(context));
        if self.sides.signature.is_none() && self.sides.coordinator.is_none() && now >= turn {
            self.sides.coordinator = Some(self.job.coordinate());
        }
        self.sides.run(now, out);

        if let Some(signature) = &self.sides.signature {
            let leaves = *self.leaves.get_or_insert_with(|| {
                out.answer = Some(Ok(answer::signature(signature)));
                now + LINGER
            });
            let awaits_offers = self.job.key().spec().protocol.is_none()
                && self.sides.outcome.is_some()
                && !self.sides.owing.is_disjoint(context.peers);
            (out.is_over, out.wake) = (!awaits_offers || now >= leaves, Some(leaves));
            return;
        }
        let grace = 2 * self.if_led();
        if self.sides.outcome == Some(Outcome::Undecided) && now >= *self.gives_up.get_or_insert(now + grace)
        {
            return out.end(Err(self.undecided()));
        }
        if self.retry.is_due(now) {
            out.send_each(context.peers, &Frame::want_result(self.job.id().as_bytes()));
        }
        let own = self.sides.coordinator.as_ref().map_or(Some(turn), Coordinator::deadline);
        out.wake = [own, self.gives_up, Some(self.retry.at)].into_iter().flatten().min();
    }
}
