//! The receiving side: a bounded number of handshakes, and one link from each peer.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::convert::Infallible;
use std::future::poll_fn;
use std::io;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Mutex, Semaphore, watch};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use super::wire::{self, Hello};
use super::{Event, HANDSHAKE_TIMEOUT, Shared, WINDOW, tls};

/// Unfinished handshakes allowed beyond one for each peer.
pub const SPARE_HANDSHAKES: usize = 128;
const STRANGERS_REPORTED: usize = 4;
/// A service sends many small messages, and answering each would double its system calls.
const ACKNOWLEDGEMENT_PAUSE: Duration = Duration::from_millis(20);

/// What outlives one link from a peer.
struct Inbound {
    /// How many messages were taken. A link holds the lock, so its successor starts from the final count.
    taken: Mutex<u64>,
    room: Arc<Semaphore>,
    has_called: AtomicBool,
    sent_oversized: AtomicBool,
}

impl Default for Inbound {
    fn default() -> Self {
        Self {
            taken: Mutex::new(0),
            room: Arc::new(Semaphore::new(WINDOW)),
            has_called: false.into(),
            sent_oversized: false.into(),
        }
    }
}

enum Caller {
    Peer(u16, Box<TlsStream<TcpStream>>),
    Stranger(SocketAddr),
    Failed,
}

pub(super) async fn run(shared: Arc<Shared>, listeners: Vec<TcpListener>, acceptor: TlsAcceptor) {
    let mut handshakes = JoinSet::new();
    let mut pending = VecDeque::new();
    let mut links = JoinSet::new();
    let mut current: BTreeMap<u16, AbortHandle> = BTreeMap::new();
    let mut inbound: BTreeMap<u16, Arc<Inbound>> = BTreeMap::new();
    let mut strangers = Vec::new();
    for turn in (0..listeners.len()).cycle() {
        tokio::select! {
            // Finished work first, so that a flood of connections cannot make it pile up.
            biased;
            Some(_) = links.join_next() => {}
            Some(caller) = handshakes.join_next() => match caller {
                Ok(Caller::Peer(peer, stream)) => {
                    let link = serve(shared.clone(), peer, inbound.entry(peer).or_default().clone(), *stream);
                    if let Some(replaced) = current.insert(peer, links.spawn(link)) {
                        replaced.abort();
                    }
                }
                Ok(Caller::Stranger(from)) if strangers.len() < STRANGERS_REPORTED && !strangers.contains(&from.ip()) => {
                    strangers.push(from.ip());
                    let _ = shared.events.try_send(Event::Stranger { from });
                }
                _ => {}
            },
            accepted = accept(&listeners, turn) => match accepted {
                Ok((tcp, from)) => {
                    let files_left = shared.config.max_inbound.saturating_sub(current.len());
                    make_room(&mut pending, files_left.min(shared.config.peers.len() + SPARE_HANDSHAKES));
                    let task = handshakes.spawn(greet(shared.clone(), acceptor.clone(), tcp, from));
                    pending.push_back((origin(from.ip()), task));
                }
                // Out of descriptors, most likely.
                Err(_) => {
                    make_room(&mut pending, 1);
                    sleep(Duration::from_millis(10)).await;
                }
            },
        }
    }
}

/// Asks the listeners from number `first` on, so that a flood on one does not starve the others.
pub async fn accept(listeners: &[TcpListener], first: usize) -> io::Result<(TcpStream, SocketAddr)> {
    poll_fn(|context| {
        let in_turn = listeners.iter().cycle().skip(first).take(listeners.len());
        in_turn.map(|listener| listener.poll_accept(context)).find(Poll::is_ready).unwrap_or(Poll::Pending)
    })
    .await
}

/// At the limit, drops the oldest handshake of the origin that has most: a flood displaces only itself.
pub fn make_room(pending: &mut VecDeque<(IpAddr, AbortHandle)>, limit: usize) {
    pending.retain(|(_, task)| !task.is_finished());
    if pending.len() < limit {
        return;
    }
    let mut counts = HashMap::new();
    for (origin, _) in pending.iter() {
        *counts.entry(*origin).or_insert(0usize) += 1;
    }
    let most = counts.values().max();
    let oldest = pending.iter().position(|(origin, _)| counts.get(origin) == most);
    if let Some((_, task)) = oldest.and_then(|index| pending.remove(index)) {
        task.abort();
    }
}

/// One IPv6 host commands a whole /64.
pub fn origin(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(v6) => Ipv6Addr::from_bits(v6.to_bits() >> 64 << 64).into(),
        v4 => v4,
    }
}

async fn greet(shared: Arc<Shared>, acceptor: TlsAcceptor, tcp: TcpStream, from: SocketAddr) -> Caller {
    let greeting = async {
        tcp.set_nodelay(true)?;
        let mut stream = match acceptor.accept(tcp).into_fallible().await {
            Ok(stream) => stream,
            Err((error, mut tcp)) => {
                let Some(rustls::Error::InvalidCertificate(_)) =
                    error.get_ref().and_then(|inner| inner.downcast_ref())
                else {
                    return Err(error);
                };
                // Closing with unread bytes would reset the connection, and lose the alert that says why.
                let _ =
                    timeout(Duration::from_secs(1), (&mut tcp).take(4096).read_to_end(&mut Vec::new())).await;
                return Ok(Caller::Stranger(from));
            }
        };
        let key = stream.get_ref().1.peer_certificates().and_then(|keys| tls::operator_key(keys.first()?));
        let Some(peer) = shared.config.peers.iter().find(|peer| Some(peer.operator) == key) else {
            return Ok(Caller::Failed);
        };
        let theirs = Hello::read(&mut stream).await?;
        if let Some(outbox) = shared.outboxes.get(&peer.id) {
            outbox.retry.notify_one();
        }
        if theirs.roster_id != shared.config.roster_id {
            hello(&shared, 0).write(&mut stream).await?;
            return Ok(Caller::Failed);
        }
        Ok(Caller::Peer(peer.id, Box::new(stream)))
    };
    timeout(HANDSHAKE_TIMEOUT, greeting).await.ok().and_then(Result::ok).unwrap_or(Caller::Failed)
}

fn hello(shared: &Shared, taken: u64) -> Hello {
    Hello { roster_id: shared.config.roster_id, time: wire::millis((shared.config.clock)()), taken }
}

async fn serve(
    shared: Arc<Shared>,
    peer: u16,
    inbound: Arc<Inbound>,
    mut stream: TlsStream<TcpStream>,
) -> io::Result<Infallible> {
    let mut taken = inbound.taken.lock().await;
    if shared.config.backlog.is_some() {
        *taken = 0;
    }
    hello(&shared, *taken).write(&mut stream).await?;
    let (mut reader, mut writer) = tokio::io::split(stream);
    let (count, mut latest) = watch::channel(*taken);
    let messages = async {
        if !inbound.has_called.load(Ordering::Relaxed) {
            shared.report(Event::Called { peer }).await;
            inbound.has_called.store(true, Ordering::Relaxed);
        }
        shared.is_open.subscribe().wait_for(|is_open| *is_open).await.map_err(io::Error::other)?;
        loop {
            let _room = inbound.room.clone().acquire_owned().await.map_err(io::Error::other)?;
            match wire::read_message(&mut reader, shared.config.max_message_len).await? {
                Ok(bytes) => shared.report(Event::Message { from: peer, bytes, _room }).await,
                Err(len) => {
                    if !inbound.sent_oversized.swap(true, Ordering::Relaxed) {
                        shared.report(Event::Oversized { peer, len }).await;
                    }
                    return Err(io::ErrorKind::InvalidData.into());
                }
            }
            // No await lies between queueing a message and counting it, so an abort cannot part them.
            *taken += 1;
            count.send_replace(*taken);
        }
    };
    let acknowledgements = async {
        loop {
            let _ = timeout(shared.config.silence / 4, latest.changed()).await;
            let taken = *latest.borrow_and_update();
            if writer.write_u64(taken).await.and(writer.flush().await).is_err() {
                // A peer that has finished and gone may have left messages that are still unread.
                return std::future::pending().await;
            }
            if shared.config.backlog.is_some() {
                sleep(ACKNOWLEDGEMENT_PAUSE).await;
            }
        }
    };
    tokio::select! {
        ended = messages => ended,
        ended = acknowledgements => ended,
    }
}
