//! Drives a set-up or a handover over the network: the clock, the links, the disk and the signals.

mod watch;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use quorate::setup::{Outcome, Output, Session};
use quorate::storage::NewDirectory;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpSocket};
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::failure::{Failure, Result};
use crate::identity::{Attempt, Identity};
use crate::net::{self, Network, Peer};
use crate::roster::RosterFile;
use crate::{spelling, text, ui};
use watch::Watch;

/// The longest sleep, so that the display stays fresh and a corrected clock is noticed.
const TICK: Duration = Duration::from_millis(500);

/// An operator who is about to take part in one roster.
pub struct Operator {
    pub file: RosterFile,
    identity: Identity,
    attempt: Attempt,
}

impl Operator {
    /// Refuses a roster that this identity has run, or whose start has passed.
    pub fn new(file: RosterFile, roster: &Path, identity: &Path) -> Result<Self> {
        let (identity, attempt) = (Identity::read(identity)?, Attempt::new(identity, &file.roster.id())?);
        let (start, now) = (file.roster.start().get(), since_1970());
        if let Some(late) = now.checked_sub(start) {
            let (start, late) = (spelling::show_instant(start), ui::duration(late));
            let now = spelling::show_instant(Duration::from_secs(now.as_secs()));
            return Err(Failure::usage(format_args!("`start` is in the past: {start} was {late} ago"))
                .in_file(roster)
                .hint(format_args!(
                    "This machine's clock says {now}. If that is right, agree on a later `start`."
                )));
        }
        Ok(Self { file, identity, attempt })
    }

    pub fn identity(&self) -> quorate::setup::Identity {
        quorate::setup::Identity::from_seed(self.identity.seed())
    }

    /// Runs `session` to its end, and writes this member's directory unless it is leaving.
    pub fn run(
        self,
        session: Session,
        place: Option<(NewDirectory, &Path)>,
        listen: Option<&str>,
    ) -> Result<Outcome> {
        // Two sockets for each peer soon pass the usual soft limit of 1,024.
        let files = getrlimit(Resource::Nofile);
        let _ = setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files });
        // The links get a thread of their own, and so stay alive while this one computes.
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let outcome = runtime.block_on(self.drive(session, place, listen));
        // A name lookup that hangs must not hold the exit up.
        runtime.shutdown_background();
        outcome
    }

    async fn drive(
        self,
        session: Session,
        place: Option<(NewDirectory, &Path)>,
        listen: Option<&str>,
    ) -> Result<Outcome> {
        let Self { file, identity, attempt } = self;
        let address = |id| file.addresses.get(&id).cloned().unwrap_or_default();
        let listener = match listen {
            Some(listen) => {
                bind(
                    &spelling::address(listen)
                        .map_err(|problem| Failure::usage(format_args!("--listen: {problem}")))?,
                )
                .await?
            }
            None => bind(&address(session.id())).await?,
        };
        let peers: Vec<Peer> = session
            .peers()
            .into_iter()
            .map(|peer| Peer { id: peer.id.get(), address: address(peer.id), operator: peer.operator })
            .collect();
        let mut signals = Signals::new()?;
        attempt.record()?;

        let roster = &file.roster;
        ui::note(format_args!("roster {} ({})", hex::encode(roster.id()), roster.name()));
        ui::note(format_args!("this is member {}, listening on {}", session.id(), listener.local_addr()?));
        let watch = Watch::new(roster, &peers, session.rounds());
        let patience = roster.round().clamp(Duration::from_secs(4), Duration::from_secs(30));
        let config = net::Config {
            roster_id: roster.id(),
            peers,
            max_message_len: session.max_message_len(),
            silence: patience,
            clock: SystemTime::now,
        };
        let network = Network::start(listener, &identity, config)?;
        let (place, directory) = place.unzip();
        let mut driver = Driver { session, network, watch, place, secured: None, sent: 0 };

        let began = Instant::now();
        let ended = tokio::select! {
            ended = driver.rounds() => ended,
            () = signals.next() => Err(Failure::system("interrupted")),
        };
        let Driver { network, watch, place, secured, sent, .. } = driver;
        let took = began.elapsed();
        let ended = match (ended, place, &secured) {
            (Ok(outcome), Some(place), Some((_, sealed))) => {
                place.write_member(&outcome.committee, sealed).map(|()| outcome).map_err(Failure::system)
            }
            (ended, ..) => ended.map_err(|failure| watch.explain(failure)),
        };
        // The others may still need our last messages, whether or not we finished.
        tokio::select! {
            () = network.flush(watch.present(), patience) => {}
            () = signals.next() => {}
        }
        let rounds = watch.finish();
        match (ended, secured.zip(directory)) {
            (Ok(outcome), secured) => {
                if let Some(((sealed, _), _)) = secured.filter(|((sealed, _), _)| sealed.exists()) {
                    ui::warn(format_args!("could not erase {}, a second copy of the keys", sealed.display()));
                }
                let rounds = text::count(rounds as usize, "round");
                ui::note(format_args!("finished in {}: {rounds}, {sent} bytes sent", ui::duration(took)));
                Ok(outcome)
            }
            (Err(failure), Some(((sealed, _), directory))) => Err(failure
                .hint(format_args!("This member's keys are sealed in {}.", sealed.display()))
                .hint("If another operator finished, get its committee.json and run:")
                .hint(format_args!(
                    "  quorate recover --sealed {} --committee committee.json --dir {}",
                    sealed.display(),
                    directory.display()
                ))
                .hint("If no one finished, delete that file, agree on a new `start`, and all run again.")),
            (Err(failure), None) => Err(failure.hint(
                "No keys were written. To try this roster again, all operators need it with a new `start`.",
            )),
        }
    }
}

struct Driver {
    session: Session,
    network: Network,
    watch: Watch,
    place: Option<NewDirectory>,
    /// The sealed keys, and the file that holds them until the directory is written.
    secured: Option<(PathBuf, quorate::Sealed)>,
    sent: usize,
}

impl Driver {
    async fn rounds(&mut self) -> Result<Outcome> {
        loop {
            if let Some(outcome) = self.work()? {
                return Ok(outcome);
            }
            self.watch.refresh();
            let due = self
                .session
                .deadline()
                .map(|deadline| deadline.duration_since(SystemTime::now()).unwrap_or_default());
            let first =
                tokio::time::timeout(due.unwrap_or(TICK).min(TICK), self.network.next()).await.ok().flatten();
            // The clock is read first, so that whatever arrived in time is counted as in time.
            let now = SystemTime::now();
            for event in first.into_iter().chain(self.network.arrived()) {
                match event {
                    net::Event::Message { from, bytes, .. } => {
                        self.session.receive(quorate::MemberId::new(from)?, &bytes)
                    }
                    event => self.watch.network(event),
                }
            }
            if let Err(failure) = self.watch.check_agreement() {
                // Time for the others to dial back, and see the difference from their side.
                tokio::time::sleep(TICK).await;
                return Err(failure);
            }
            if let Some(outcome) = self.work()? {
                return Ok(outcome);
            }
            self.session.tick(now);
        }
    }

    /// Does all that the state machine asks for now.
    fn work(&mut self) -> Result<Option<Outcome>> {
        while let Some(output) = self.session.poll()? {
            match output {
                Output::Send { to, bytes, .. } => {
                    self.sent += bytes.len();
                    self.network.send(to.get(), bytes);
                }
                Output::Event(event) => self.watch.protocol(&event),
                Output::Store { fingerprint, sealed, .. } => {
                    let place =
                        self.place.as_mut().ok_or_else(|| Failure::usage("this member needs --dir"))?;
                    let path = place.secure(fingerprint, &sealed).map_err(Failure::system)?;
                    self.secured = Some((path.into(), sealed));
                    self.session.stored();
                }
                Output::Done(outcome) => return Ok(Some(outcome)),
                _ => {}
            }
        }
        Ok(None)
    }
}

fn since_1970() -> Duration {
    UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// The signals that ask a process to stop. Once taken over, they never cut a write short.
struct Signals(Signal, Signal);

impl Signals {
    fn new() -> Result<Self> {
        Ok(Self(signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?))
    }

    async fn next(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
        }
    }
}

async fn bind(address: &str) -> Result<TcpListener> {
    let listen = async {
        let mut last = Err(std::io::ErrorKind::AddrNotAvailable.into());
        for local in tokio::net::lookup_host(address).await? {
            let socket = if local.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() };
            last = socket.and_then(|socket| {
                socket.set_reuseaddr(true)?;
                socket.bind(local)?;
                socket.listen(1024)
            });
            if last.is_ok() {
                break;
            }
        }
        last
    };
    listen.await.map_err(|error: std::io::Error| {
        let port = address.rsplit(':').next().unwrap_or_default();
        Failure::system(format_args!("cannot listen on {address}: {error}"))
            .hint(match error.kind() {
                std::io::ErrorKind::AddrInUse => "Stop the program that has this port.".into(),
                _ => format!("If the others reach this machine through a router or a proxy, pass --listen 0.0.0.0:{port}."),
            })
            .hint("Nothing was signed, so this roster can still be run.")
    })
}
