//! What the application gives a scheme, and what it hears back.

use std::fmt;
use std::sync::Arc;

use commonware_consensus::types::Round;
use quorate::{Coin, Evidence, Key, Sign};

pub(crate) type Listener = Arc<dyn Fn(Event) + Send + Sync>;

/// Something for the application to act on, which the engine has no report for.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "events are rare, and a box would show in the API")]
pub enum Event {
    /// A member's enclave signed a wrong share; it may be this member's own. A scheme reports each
    /// member once. Give it to [`Member::convict`](quorate::Member::convict).
    Evidence(Evidence),
    /// This member's enclave did not do its work. The validator abstains, blames no one, and follows
    /// its peers' certificates until the enclave answers again.
    EnclaveFailed(quorate::Error),
    /// The enclave answers again, but the chain is still in a view in which it failed. Restart the engine
    /// from its journal, with a new scheme: the running one can neither journal this validator's vote to
    /// skip that view, nor count the others' again. A scheme reports each round once.
    Stalled(Round),
}

/// The keys of a [`Scheme`](crate::Scheme).
#[derive(Clone)]
#[must_use]
pub struct Config {
    pub(crate) namespace: Vec<u8>,
    pub(crate) votes: Key<Sign>,
    pub(crate) coin: Option<Key<Coin>>,
    pub(crate) listener: Listener,
}

impl Config {
    /// Votes with `votes`, on the chain that `namespace` names. A key from a bare committee makes an
    /// observer, which follows the chain and never votes.
    pub fn new(namespace: &[u8], votes: Key<Sign>) -> Self {
        Self { namespace: namespace.into(), votes, coin: None, listener: Arc::new(drop) }
    }

    /// Adds a share of the round's coin to each vote, and the coin's proof to each certificate.
    pub fn coin(self, coin: Key<Coin>) -> Self {
        Self { coin: Some(coin), ..self }
    }

    /// Calls `listener` with each [`Event`]. It runs inside the engine's tasks, which wait for it, and
    /// may call the scheme.
    pub fn on_event(self, listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { listener: Arc::new(listener), ..self }
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Config").field("votes", &self.votes).field("coin", &self.coin).finish_non_exhaustive()
    }
}
