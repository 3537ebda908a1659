//! This member's two sides of a job: its signer, and its coordinator if it has one.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use quorate::signing::{Action, Coordinator, Job, Outcome, Route, Signer};
use quorate::{Error, MemberId, Result, Signature};

use super::Effects;

pub struct Sides {
    pub me: MemberId,
    signer: Signer,
    pub coordinator: Option<Coordinator>,
    /// How its own coordinator has ended.
    pub outcome: Option<Outcome>,
    /// From any coordinator.
    pub signature: Option<Signature>,
    /// Whether any coordinator has been heard from.
    pub is_led: bool,
    /// Those who have not answered its coordinator's last question. Unlike the coordinator's list, it outlasts the end.
    pub owing: BTreeSet<MemberId>,
    rounds: u64,
    /// What one side has sent the other.
    local: VecDeque<Arc<[u8]>>,
}

impl Sides {
    pub fn approve(job: &Job) -> Result<Self> {
        Ok(Self {
            me: job.key().member().ok_or(Error::NoEnclave)?,
            signer: job.approve()?,
            coordinator: None,
            outcome: None,
            signature: None,
            is_led: false,
            owing: BTreeSet::new(),
            rounds: 0,
            local: VecDeque::new(),
        })
    }

    /// Gives a message to the side that it is for.
    pub fn take(&mut self, from: MemberId, bytes: &Arc<[u8]>, out: &mut Effects) -> Result<()> {
        if let Route::Coordinator(_) = Route::of(bytes)? {
            self.owing.remove(&from);
            return self.coordinator.as_mut().map_or(Ok(()), |coordinator| coordinator.receive(from, bytes));
        }
        self.signer.receive(from, bytes)?;
        self.is_led = true;
        while let Some(action) = self.signer.poll() {
            match action {
                Action::Send { to, bytes } => self.post(to, bytes, out),
                Action::Done(Outcome::Signed(signature)) => {
                    (self.signature, out.keep) = (Some(signature), Some(bytes.clone()));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn post(&mut self, to: MemberId, bytes: Arc<[u8]>, out: &mut Effects) {
        if to == self.me {
            self.local.push_back(bytes);
        } else {
            out.sends.push((to, bytes));
        }
    }

    /// Runs both sides until they wait for a peer.
    pub fn run(&mut self, now: Duration, out: &mut Effects) {
        while let (Some(coordinator), None) = (&mut self.coordinator, &self.signature) {
            coordinator.tick(now);
            let actions = Vec::from_iter(std::iter::from_fn(|| coordinator.poll()));
            if actions.is_empty() {
                return;
            }
            self.carry_out(actions, out);
            // The coordinator has verified the signature, so its own signer need not.
            while let Some(bytes) = self.local.pop_front().filter(|_| self.signature.is_none()) {
                if let Err(error) = self.take(self.me, &bytes, out) {
                    out.blame(self.me, error);
                }
            }
        }
    }

    fn carry_out(&mut self, actions: Vec<Action>, out: &mut Effects) {
        let (mut asked, mut last) = (Vec::new(), None);
        for action in actions {
            match action {
                Action::Send { to, bytes } => {
                    asked.push(to);
                    self.post(to, last.insert(bytes).clone(), out);
                }
                Action::Evidence(evidence) => out.evidence.push(evidence),
                Action::Done(outcome) => {
                    if let Outcome::Signed(signature) = &outcome {
                        // The message before the end is the one that tells the signature.
                        (self.signature, out.keep, out.rounds) =
                            (Some(signature.clone()), last.take(), Some(self.rounds));
                    }
                    self.outcome = Some(outcome);
                    asked.clear();
                }
                _ => {}
            }
        }
        self.rounds += u64::from(!asked.is_empty());
        self.owing.extend(asked);
    }
}
