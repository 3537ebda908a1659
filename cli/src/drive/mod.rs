//! Drives a set-up or a handover over the network: the clock, the links, the disk and the signals.

mod contact;
mod rounds;
pub mod sockets;
mod watch;

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use quorate::setup::{Identity, Outcome, Released, RosterFile, Session, SetupError};
use quorate::storage::NewDirectory;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::failure::{Failure, Result};
use crate::net::{self, Network, Peer};
use crate::{text, ui};
use rounds::Driver;
use sockets::Own;
use watch::Watch;

/// Why a run did not finish.
pub enum Stop {
    Session(SetupError),
    /// These members hold messages of an earlier run, which the identity's record does not show.
    RanBefore(String),
    Other(Failure),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Other(failure)
    }
}

/// How far this member got.
#[derive(Default)]
pub struct Progress {
    /// Whether it has sent anything signed, and so used the roster up.
    pub signed: bool,
    /// The file that holds its keys until its directory is written.
    pub secured: Option<PathBuf>,
    pub released: Option<Released>,
    /// Whether it sent a round's messages only after that round's deadline.
    pub fell_behind: bool,
    /// The committee, once that is certain. This member may still fail to store it.
    pub outcome: Option<Outcome>,
    /// What the links showed of the peers and the clocks.
    pub findings: Vec<String>,
    /// The peers that are still running, and have not taken this member's last messages.
    pub lagging: Vec<u16>,
}

/// A member that has its ports, and has told nobody yet.
pub struct Station {
    listeners: Vec<TcpListener>,
    own: Own,
    peers: Vec<Peer>,
    max_inbound: usize,
    runtime: &'static Runtime,
}

impl Station {
    pub fn new(file: &RosterFile, session: &Session, listen: Option<&str>) -> Result<Self> {
        let listen = sockets::listen_flag(listen)?;
        let address = |id| file.addresses.get(&id).cloned().unwrap_or_default();
        let peers: Vec<Peer> = session
            .peers()
            .into_iter()
            .map(|peer| Peer { id: peer.id.get(), address: address(peer.id), operator: peer.operator })
            .collect();
        let max_inbound = sockets::room_for_calls(peers.len())?;
        // The links get a thread of their own, and so stay alive while this one computes.
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        // Dropping it would wait for a name lookup that hangs, so it lasts as long as the process.
        let runtime = &*Box::leak(Box::new(runtime));
        let (listeners, own) = runtime.block_on(sockets::listen(
            &address(session.id()),
            listen.as_deref(),
            &peers,
            net::resolve,
        ))?;
        Ok(Self { listeners, own, peers, max_inbound, runtime })
    }

    /// Runs `session` to its end, and writes this member's directory unless it is leaving.
    pub fn run(
        self,
        file: &RosterFile,
        identity: &Identity,
        session: Session,
        place: Option<NewDirectory>,
        progress: &mut Progress,
    ) -> Result<(), Stop> {
        let Self { listeners, own, peers, max_inbound, runtime } = self;
        let _entered = runtime.enter();
        let mut signals = Signals::new()?;
        let roster = &file.roster;
        let bound: Vec<_> = own.bound.iter().map(ToString::to_string).collect();
        ui::note(format_args!("roster {} ({})", hex::encode(roster.id()), roster.name()));
        ui::note(format_args!("this is member {}, listening on {}", session.id(), bound.join(" and ")));
        let watch = Watch::new(roster, &peers, own, session.rounds());
        let patience = roster.round().clamp(Duration::from_secs(4), Duration::from_secs(30));
        let config = net::Config {
            roster_id: roster.id(),
            peers,
            max_message_len: session.max_message_len(),
            backlog: None,
            silence: patience,
            max_inbound,
            clock: SystemTime::now,
            resolve: net::resolve,
        };
        let network = Network::start(listeners, identity, config)?;
        let mut driver = Driver {
            session,
            network,
            watch,
            place,
            sealed: None,
            sent: 0,
            last_awake: SystemTime::now(),
            progress,
        };

        let began = Instant::now();
        let ended = runtime.block_on(async {
            tokio::select! {
                ended = driver.run(roster.start().get()) => ended,
                () = signals.next() => Err(Failure::system("interrupted").into()),
            }
        });
        let Driver { session, network, watch, place, sealed, sent, progress, .. } = driver;
        let took = began.elapsed();
        (progress.released, progress.findings) = (session.released(), watch.findings());
        let ended = ended.and_then(|outcome| {
            let committee = &progress.outcome.insert(outcome).committee;
            let written = place.zip(sealed).map(|(place, sealed)| place.write_member(committee, &sealed));
            written.unwrap_or(Ok(())).map_err(|error| Failure::system(error).into())
        });
        // The others may still need our last messages, whether or not we finished.
        runtime.block_on(async {
            tokio::select! {
                lagging = network.flush(watch.present(), patience) => progress.lagging = lagging,
                () = signals.next() => {}
            }
        });
        let rounds = text::count(watch.finish() as usize, "round");
        ended.inspect(|()| {
            ui::note(format_args!("finished in {}: {rounds}, {sent} bytes sent", ui::duration(took)))
        })
    }
}

pub fn since_1970() -> Duration {
    UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// The signals that ask a process to stop. Once taken over, they never cut a write short.
pub struct Signals(Signal, Signal);

impl Signals {
    pub fn new() -> Result<Self> {
        Ok(Self(signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?))
    }

    pub async fn next(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
        }
    }
}
