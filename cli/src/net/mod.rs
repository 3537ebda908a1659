//! Ordered, authenticated delivery between the operators of one roster, across broken connections.
//!
//! Each operator dials every other and sends on the link that it dialled. After TLS, both sides send a
//! [`wire::Hello`]. The dialler then sends length-prefixed messages, and the listener answers with how
//! many it has taken in all. A new link resumes from that count, so nothing is lost or repeated.

mod dial;
mod listen;
#[cfg(test)]
mod tests;
mod tls;
mod wire;

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::net::TcpListener;
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio::task::JoinSet;

use crate::failure::Result;
use crate::identity::Identity;
use dial::Outbox;

/// Covers connecting, TLS and the hello.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(20);
/// How many of one peer's messages may be in memory at once. Beyond that its link is not read.
const WINDOW: usize = 4;

#[derive(Clone)]
pub struct Peer {
    pub id: u16,
    pub address: String,
    pub operator: tls::OperatorKey,
}

pub struct Config {
    pub roster_id: [u8; 32],
    pub peers: Vec<Peer>,
    pub max_message_len: usize,
    /// How long a link may be silent before it is dialled again. A listener repeats its count four
    /// times in this long, so silence means a dead link.
    pub silence: Duration,
    pub clock: fn() -> SystemTime,
}

pub enum Event {
    Message {
        from: u16,
        bytes: Vec<u8>,
        _room: OwnedSemaphorePermit,
    },
    /// The state of our link to a peer has changed.
    Link {
        peer: u16,
        state: Link,
    },
    /// The peer sent a message above the limit, and was cut off. Reported once for each peer.
    Oversized {
        peer: u16,
        len: usize,
    },
    /// Someone with a key from outside the roster called. Only the first few are reported.
    Stranger {
        from: SocketAddr,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Link {
    /// `skew` is how many milliseconds the peer's clock is surely ahead of ours, or behind.
    Up {
        skew: i64,
    },
    Down(String),
    /// The peer proved who it is, and holds this other roster.
    OtherRoster([u8; 32]),
    /// The peer proved who it is, and does not accept our operator key.
    Disowned,
    /// Whoever answers at the peer's address does not hold its operator key.
    WrongKey,
}

/// What the tasks of one network share.
struct Shared {
    config: Config,
    outboxes: BTreeMap<u16, Outbox>,
    events: mpsc::Sender<Event>,
}

impl Shared {
    /// Waits for room in the inbox. Once the inbox is closed, events are dropped.
    async fn report(&self, event: Event) {
        let _ = self.events.send(event).await;
    }
}

/// The links to all peers. Dropping it closes them.
pub struct Network {
    shared: Arc<Shared>,
    events: mpsc::Receiver<Event>,
    _tasks: JoinSet<()>,
}

impl Network {
    /// Must be called within a tokio runtime.
    pub fn start(listener: TcpListener, identity: &Identity, config: Config) -> Result<Self> {
        let tls = tls::Tls::new(identity)?;
        let acceptor = tls.acceptor(config.peers.iter().map(|peer| peer.operator))?;
        let (sender, events) = mpsc::channel((WINDOW + 1) * config.peers.len() + 16);
        let outboxes = config.peers.iter().map(|peer| (peer.id, Outbox::default())).collect();
        let shared = Arc::new(Shared { config, outboxes, events: sender });
        let mut tasks = JoinSet::new();
        tasks.spawn(listen::run(shared.clone(), listener, acceptor));
        for peer in &shared.config.peers {
            tasks.spawn(dial::run(shared.clone(), peer.clone(), tls.connector(peer.operator)?));
        }
        Ok(Self { shared, events, _tasks: tasks })
    }

    /// Queues a message until the peer has taken it.
    pub fn send(&self, to: u16, bytes: Arc<[u8]>) {
        if let Some(outbox) = self.shared.outboxes.get(&to) {
            outbox.push(bytes);
        }
    }

    /// Waits for an event. Cancelling this loses none.
    pub async fn next(&mut self) -> Option<Event> {
        self.events.recv().await
    }

    /// The events that have arrived by now.
    pub fn arrived(&mut self) -> Vec<Event> {
        (0..self.events.len()).map_while(|_| self.events.try_recv().ok()).collect()
    }

    /// Goes on sending, for at most `patience`, until each of `peers` has taken all or has exited.
    pub async fn flush(mut self, peers: &BTreeSet<u16>, patience: Duration) {
        self.events.close();
        drop(self.arrived());
        let all = async {
            for outbox in peers.iter().filter_map(|peer| self.shared.outboxes.get(peer)) {
                outbox.settled().await;
            }
        };
        let _ = tokio::time::timeout(patience, all).await;
    }
}
