//! The sending side: keeps one link to a peer up, and its messages until the peer has taken them.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::ServerName;
use rustls::{AlertDescription, Error as TlsError};
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufWriter};
use tokio::net::TcpStream;
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use super::wire::{self, Hello};
use super::{Event, HANDSHAKE_TIMEOUT, Link, PROXY, Peer, Shared};

const FIRST_RETRY: Duration = Duration::from_millis(50);
const LAST_RETRY: Duration = Duration::from_secs(1);
/// The time that each of a name's several addresses gets at first. It doubles while none answers.
const FIRST_TRY: Duration = Duration::from_secs(1);

type Connection = (TlsStream<TcpStream>, Hello, i64);

#[derive(Default)]
pub struct Outbox {
    queue: watch::Sender<Queue>,
    /// Cuts the pause before the next attempt short: the peer has just dialled us, so it is up.
    pub retry: Notify,
}

#[derive(Default)]
struct Queue {
    /// How many messages the peer has taken, and so the number of the first one here.
    taken: u64,
    messages: VecDeque<Arc<[u8]>>,
    bytes: usize,
    /// The peer's port is closed. As no one runs a roster twice, a peer that had started is gone for good.
    refused: bool,
}

impl Queue {
    fn is_settled(&self) -> bool {
        self.messages.is_empty() || self.refused
    }
}

impl Outbox {
    /// Drops the message if the queue would then hold more than `limit` bytes.
    pub fn push(&self, message: Arc<[u8]>, limit: usize) {
        self.queue.send_if_modified(|queue| {
            let fits = queue.bytes + message.len() <= limit;
            if fits {
                queue.bytes += message.len();
                queue.messages.push_back(message);
            }
            fits
        });
    }

    pub async fn settled(&self) {
        let _ = self.queue.subscribe().wait_for(Queue::is_settled).await;
    }

    pub fn is_settled(&self) -> bool {
        self.queue.borrow().is_settled()
    }

    /// How many messages were ever pushed.
    fn pushed(&self) -> u64 {
        let queue = self.queue.borrow();
        queue.taken + queue.messages.len() as u64
    }

    /// A peer that lies about its count loses only its own messages.
    fn acknowledge(&self, taken: u64) {
        self.queue.send_if_modified(|queue| {
            let done = taken.saturating_sub(queue.taken).min(queue.messages.len() as u64);
            queue.bytes -= queue.messages.drain(..done as usize).map(|message| message.len()).sum::<usize>();
            queue.taken += done;
            done > 0
        });
    }
}

pub async fn run(shared: Arc<Shared>, peer: Peer, connector: TlsConnector) {
    let Some(outbox) = shared.outboxes.get(&peer.id) else { return };
    let mut reported = None;
    let mut report = async |state: Link| {
        if reported.replace(state.clone()).as_ref() != Some(&state) {
            shared.report(Event::Link { peer: peer.id, state }).await;
        }
    };
    let mut pause = FIRST_RETRY;
    let mut route = Route { last_good: None, patience: FIRST_TRY };
    loop {
        let attempt = route.reach(&shared, &peer, &connector).await;
        let refused = attempt.as_ref().is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused);
        outbox.queue.send_modify(|queue| {
            queue.refused = refused;
            if shared.config.backlog.is_some() {
                queue.taken = 0;
            }
        });
        match attempt {
            Ok((_, hello, _)) if hello.roster_id != shared.config.roster_id => {
                report(Link::OtherRoster(hello.roster_id)).await;
            }
            Ok((_, hello, _)) if hello.taken > outbox.pushed() => report(Link::RanBefore).await,
            Ok((stream, hello, skew)) => {
                report(Link::Up { skew }).await;
                outbox.acknowledge(hello.taken);
                let Err(error) = deliver(stream, outbox, shared.config.silence).await;
                report(diagnose(&error)).await;
                pause = FIRST_RETRY;
            }
            Err(error) => report(diagnose(&error)).await,
        }
        // The fixed part keeps a peer that dials us in a loop from making us do the same.
        sleep(FIRST_RETRY).await;
        let _ = timeout(pause - FIRST_RETRY, outbox.retry.notified()).await;
        pause = LAST_RETRY.min(pause * 2);
    }
}

/// What earlier attempts have shown of a peer's addresses.
struct Route {
    last_good: Option<SocketAddr>,
    patience: Duration,
}

impl Route {
    /// Tries each address in turn, as far as the peer's hello: a port can take calls and lead nowhere.
    async fn reach(
        &mut self,
        shared: &Shared,
        peer: &Peer,
        connector: &TlsConnector,
    ) -> io::Result<Connection> {
        let (resolve, name) = (shared.config.resolve, peer.address.clone());
        let mut addresses = match name.parse() {
            Ok(address) => vec![address],
            Err(_) => {
                timeout(HANDSHAKE_TIMEOUT, tokio::task::spawn_blocking(move || resolve(&name))).await???
            }
        };
        addresses.sort_by_key(|&address| Some(address) != self.last_good);
        let patience = if addresses.len() == 1 { HANDSHAKE_TIMEOUT } else { self.patience };
        let mut errors = Vec::new();
        for address in addresses {
            let attempt = timeout(patience, connect(shared, address, connector)).await;
            match attempt.unwrap_or_else(|elapsed| Err(elapsed.into())) {
                Ok(connection) => {
                    self.last_good = Some(address);
                    return Ok(connection);
                }
                Err(error) => errors.push(error),
            }
        }
        // A slow path needs more time, but a peer that is only late must not slow the search down.
        let is_refusal = |error: &io::Error| error.kind() == ErrorKind::ConnectionRefused;
        let most = if errors.iter().any(is_refusal) { 4 * FIRST_TRY } else { HANDSHAKE_TIMEOUT };
        self.patience = most.min(self.patience * 2);
        // The error that says most. A closed port is final only if every address has one.
        let telling = errors
            .into_iter()
            .max_by_key(|error| (!matches!(diagnose(error), Link::Down(_)), !is_refusal(error)));
        Err(telling.unwrap_or_else(|| io::Error::other("its name has no address")))
    }
}

async fn connect(shared: &Shared, address: SocketAddr, connector: &TlsConnector) -> io::Result<Connection> {
    let tcp = TcpStream::connect(address).await?;
    // Dialling a closed local port can connect a socket to itself, which would then hold that port.
    if tcp.local_addr()? == tcp.peer_addr()? {
        tcp.set_zero_linger()?;
        return Err(ErrorKind::ConnectionRefused.into());
    }
    tcp.set_nodelay(true)?;
    let mut stream = connector.connect(ServerName::from(tcp.peer_addr()?.ip()), tcp).await?;
    let now = || wire::millis((shared.config.clock)());
    let asked = now();
    Hello { roster_id: shared.config.roster_id, time: asked, taken: 0 }.write(&mut stream).await?;
    let hello = Hello::read(&mut stream).await?;
    // The peer read its clock between our two readings, so delay alone never looks like skew.
    let skew = hello.time.saturating_sub(hello.time.max(asked).min(now()));
    Ok((stream, hello, skew))
}

async fn deliver(stream: TlsStream<TcpStream>, outbox: &Outbox, silence: Duration) -> io::Result<Infallible> {
    let (mut reader, writer) = tokio::io::split(stream);
    let mut writer = BufWriter::new(writer);
    let acknowledgements = async {
        loop {
            outbox.acknowledge(timeout(silence, reader.read_u64()).await??);
        }
    };
    let messages = async {
        let mut watcher = outbox.queue.subscribe();
        let mut next = 0;
        loop {
            let message = {
                let queue = watcher.borrow_and_update();
                next = queue.taken.max(next);
                queue.messages.get((next - queue.taken) as usize).cloned()
            };
            if let Some(message) = message {
                wire::write_message(&mut writer, &message).await?;
                next += 1;
            } else {
                writer.flush().await?;
                watcher.changed().await.map_err(io::Error::other)?;
            }
        }
    };
    tokio::select! {
        ended = acknowledgements => ended,
        ended = messages => ended,
    }
}

fn diagnose(error: &io::Error) -> Link {
    match (error.get_ref().and_then(|inner| inner.downcast_ref()), error.kind()) {
        (Some(TlsError::InvalidCertificate(_)), _) => Link::WrongKey,
        (Some(TlsError::AlertReceived(AlertDescription::AccessDenied)), _) => Link::Disowned,
        (Some(_), _) => {
            Link::Down(format!("what answers there does not speak quorate's protocol ({error}); {PROXY}"))
        }
        (None, ErrorKind::ConnectionRefused) => Link::Down("nothing is listening there".into()),
        (None, ErrorKind::TimedOut) => Link::Down("no answer".into()),
        (None, ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset | ErrorKind::BrokenPipe) => {
            Link::Down("the connection was closed".into())
        }
        (None, _) => Link::Down(error.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_backlog_drops_messages_until_the_peer_takes_some() {
        let outbox = Outbox::default();
        (0..3).for_each(|_| outbox.push([0; 4].into(), 8));
        assert_eq!(outbox.pushed(), 2);
        outbox.acknowledge(1);
        (0..3).for_each(|_| outbox.push([0; 4].into(), 8));
        assert_eq!(outbox.pushed(), 3);
    }
}
