//! Ordered, authenticated delivery between the operators of one roster, across broken connections.
//!
//! Each operator dials every other and sends on the link that it dialled. After TLS, both sides send a
//! [`wire::Hello`]. The dialler then sends length-prefixed messages, and the listener answers with how
//! many it has taken in all. A new link resumes from that count, so nothing is lost or repeated.
//!
//! A listener takes no message before [`Network::open`]. Until then its operator can stop and start
//! again, and the peers still hold all that they have sent.
//!
//! A service sets [`Config::backlog`], and gets links that outlive restarts but may lose or repeat messages.

mod dial;
pub mod listen;
#[cfg(test)]
mod tests;
pub mod tls;
mod wire;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use quorate::setup::Identity;
use tokio::net::TcpListener;
use tokio::sync::{OwnedSemaphorePermit, mpsc, watch};
use tokio::task::JoinSet;

use crate::failure::Result;
use dial::Outbox;

/// Covers connecting, TLS and the hello.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(20);
/// How many of one peer's messages may be in memory at once. Beyond that its link is not read.
const WINDOW: usize = 4;

/// The links check the operators' own keys, so nothing can stand between the ends of their TLS.
pub const PROXY: &str = "a proxy must pass TCP through, and neither speak HTTP nor end TLS";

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
    /// The most bytes to hold for a peer, past which new messages are dropped. With it, each link counts
    /// from zero, so either end may restart.
    pub backlog: Option<usize>,
    /// How long a link may be silent before it is dialled again. A listener repeats its count four
    /// times in this long, so silence means a dead link.
    pub silence: Duration,
    /// The most connections from others, finished or not, that there are open files for.
    pub max_inbound: usize,
    pub clock: fn() -> SystemTime,
    pub resolve: Resolver,
}

/// Gives the addresses of a `HOST:PORT`, best first. It may block.
pub type Resolver = fn(&str) -> io::Result<Vec<SocketAddr>>;

/// The system's [`Resolver`].
pub fn resolve(address: &str) -> io::Result<Vec<SocketAddr>> {
    address.to_socket_addrs().map(Iterator::collect)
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
    /// The peer has reached us, with our roster. Reported once for each peer.
    Called {
        peer: u16,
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
    /// The peer says that it has taken messages which this process never sent: those of an earlier run.
    RanBefore,
}

/// What the tasks of one network share.
struct Shared {
    config: Config,
    outboxes: BTreeMap<u16, Outbox>,
    events: mpsc::Sender<Event>,
    is_open: watch::Sender<bool>,
}

impl Shared {
    fn send(&self, to: u16, bytes: Arc<[u8]>) {
        if let Some(outbox) = self.outboxes.get(&to) {
            outbox.push(bytes, self.config.backlog.unwrap_or(usize::MAX));
        }
    }

    /// Waits for room in the inbox. Once the inbox is closed, events are dropped.
    async fn report(&self, event: Event) {
        let _ = self.events.send(event).await;
    }
}

/// [`Network::send`] for other threads.
#[cfg(feature = "serve")]
pub struct Sender(Arc<Shared>);

#[cfg(feature = "serve")]
impl Sender {
    pub fn send(&self, to: u16, bytes: Arc<[u8]>) {
        self.0.send(to, bytes);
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
    pub fn start(listeners: Vec<TcpListener>, identity: &Identity, config: Config) -> Result<Self> {
        let tls = tls::Tls::new(identity)?;
        let acceptor = tls.acceptor(config.peers.iter().map(|peer| peer.operator))?;
        let (sender, events) = mpsc::channel((WINDOW + 1) * config.peers.len() + 16);
        let outboxes = config.peers.iter().map(|peer| (peer.id, Outbox::default())).collect();
        let shared =
            Arc::new(Shared { config, outboxes, events: sender, is_open: watch::Sender::new(false) });
        let mut tasks = JoinSet::new();
        tasks.spawn(listen::run(shared.clone(), listeners, acceptor));
        for peer in &shared.config.peers {
            tasks.spawn(dial::run(shared.clone(), peer.clone(), tls.connector(peer.operator)?));
        }
        Ok(Self { shared, events, _tasks: tasks })
    }

    /// Starts to take the peers' messages.
    pub fn open(&self) {
        self.shared.is_open.send_replace(true);
    }

    /// Queues a message until the peer has taken it.
    pub fn send(&self, to: u16, bytes: Arc<[u8]>) {
        self.shared.send(to, bytes);
    }

    #[cfg(feature = "serve")]
    pub fn sender(&self) -> Sender {
        Sender(self.shared.clone())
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
    /// Gives those who have done neither.
    pub async fn flush(mut self, peers: &BTreeSet<u16>, patience: Duration) -> Vec<u16> {
        self.events.close();
        drop(self.arrived());
        let all = async {
            for outbox in peers.iter().filter_map(|peer| self.shared.outboxes.get(peer)) {
                outbox.settled().await;
            }
        };
        let _ = tokio::time::timeout(patience, all).await;
        let is_behind =
            |peer: &u16| self.shared.outboxes.get(peer).is_some_and(|outbox| !outbox.is_settled());
        peers.iter().copied().filter(is_behind).collect()
    }
}
