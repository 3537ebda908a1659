//! What the two ways of coordinating share: the questions that are out, and the end of the job.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::sync::Arc;
use core::time::Duration;

use super::action::{Action, Outcome};
use super::job::Job;
use super::message::{ToCoordinator, ToSigner};
use crate::{MemberId, Signature};

/// How a coordinator chooses signers, and what it makes of their answers.
pub(super) trait Strategy: Send + Sync {
    /// Notes a candidate's message. Anything that it did not ask for is ignored.
    fn receive(&mut self, desk: &mut Desk, from: MemberId, message: ToCoordinator<'_>);

    /// Does the work that the messages so far allow.
    fn advance(&mut self, desk: &mut Desk);

    /// The job's patience has passed since the last question.
    fn time_out(&mut self, desk: &mut Desk);
}

/// A coordinator's job, and its traffic.
pub(super) struct Desk {
    pub job: Job,
    pub actions: VecDeque<Action>,
    /// The question that each member has yet to answer.
    pub unanswered: BTreeMap<MemberId, Arc<[u8]>>,
    /// The time of the first tick after the last question.
    pub asked_at: Option<Duration>,
    pub is_done: bool,
}

impl Desk {
    pub fn new(job: Job) -> Self {
        Self { job, actions: VecDeque::new(), unanswered: BTreeMap::new(), asked_at: None, is_done: false }
    }

    /// Sends the same question to each of `members`.
    pub fn ask(&mut self, members: impl IntoIterator<Item = MemberId>, question: &ToSigner<'_>) {
        let bytes = self.job.id().seal(question);
        for to in members {
            self.unanswered.insert(to, bytes.clone());
            self.actions.push_back(Action::Send { to, bytes: bytes.clone() });
            self.asked_at = None;
        }
    }

    /// Repeats each question that has no answer.
    pub fn ask_again(&mut self) {
        self.actions
            .extend(self.unanswered.iter().map(|(&to, bytes)| Action::Send { to, bytes: bytes.clone() }));
    }

    pub fn finish(&mut self, outcome: Outcome) {
        self.unanswered.clear();
        self.actions.push_back(Action::Done(outcome));
        self.is_done = true;
    }

    /// Tells every member the signature, and ends the job.
    pub fn publish(&mut self, signature: Signature) {
        let members = self.job.candidates();
        self.ask(members, &ToSigner::Signed(signature.as_bytes().into()));
        self.finish(Outcome::Signed(signature));
    }
}
