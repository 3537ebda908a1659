//! The way to the application.

use std::collections::BTreeSet;
use std::mem;
use std::sync::Mutex;

use commonware_consensus::types::Round;
use quorate::{Error, MemberId, Operation, Request, Share};

use crate::Event;
use crate::config::Listener;
use crate::recent::lock;

/// Events arise under the scheme's locks, and wait here so that the listener runs under none.
pub struct Reports {
    listener: Listener,
    waiting: Mutex<Vec<Event>>,
    convicted: Mutex<BTreeSet<MemberId>>,
}

impl Reports {
    pub fn new(listener: Listener) -> Self {
        Self { listener, waiting: Mutex::default(), convicted: Mutex::default() }
    }

    /// An accusation repeats the check, so it is made only until one holds.
    pub fn accuse<O: Operation>(&self, request: &Request<O>, share: &Share) {
        let member = share.member();
        if !lock(&self.convicted).contains(&member)
            && let Some(evidence) = request.accuse(share)
            && lock(&self.convicted).insert(member)
        {
            tracing::warn!(member = member.get(), "an enclave signed a wrong vote");
            lock(&self.waiting).push(Event::Evidence(evidence));
        }
    }

    pub fn failed(&self, error: Error) {
        // An observer has no enclave to fail.
        if error != Error::NoEnclave {
            tracing::error!(%error, "this validator's enclave failed; no vote is blamed");
            lock(&self.waiting).push(Event::EnclaveFailed(error));
        }
    }

    pub fn stalled(&self, round: Round) {
        tracing::error!(%round, "the enclave is back, but this view needs a restart of the engine");
        lock(&self.waiting).push(Event::Stalled(round));
    }

    /// Does `work`, which takes and releases its locks, and then tells the listener what happened.
    pub fn after<T>(&self, work: impl FnOnce() -> T) -> T {
        let outcome = work();
        let events = mem::take(&mut *lock(&self.waiting));
        events.into_iter().for_each(|event| (self.listener)(event));
        outcome
    }
}
