//! `serve`: one member as a daemon, with an HTTP API for callers and set-up's links to its peers.
//!
//! One thread does all I/O. Whatever computes is a [`session`], whose steps run on other threads in their token's
//! [`lane`].

mod audit;
mod calls;
mod lane;
mod limits;
mod listener;
mod log;
#[cfg(feature = "loose")]
mod loose;
mod metrics;
mod node;
mod routes;
mod running;
mod session;
mod shelf;
mod table;
mod tokens;

use std::collections::BTreeMap;
use std::path::Path;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use hyper::body::Bytes;
use quorate::setup::{Identity, RosterFile};
use quorate::{Committee, Member, MemberId};
use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use zeroize::Zeroizing;

use crate::drive::{Signals, sockets};
use crate::failure::{Failure, InFile, Result};
use crate::files::{self, KIB};
use crate::net::{self, Network, Peer};
use crate::{args, identity, load, roster};
use audit::Audit;
use calls::Caller;
use lane::Lane;
use listener::Endpoint;
use node::Node;
use running::Account;
use session::{AnyKey, Court, Presigning};
use tokens::Token;

/// How often the audit log is synced and old frames are dropped, and how long the last bytes get to leave.
const SECOND: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Serving,
    /// No new call is taken, and the open ones may finish.
    Draining,
    Stopped,
}

struct Service {
    node: Arc<Node>,
    keys: BTreeMap<String, AnyKey>,
    /// The committee file.
    committee: Bytes,
    callers: Vec<Arc<Caller>>,
    audit: Audit,
    phase: watch::Sender<Phase>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn serve(args: &args::Serve) -> Result {
    let endpoint = Endpoint::new(args)?;
    let listen = sockets::listen_flag(args.listen.as_deref())?;
    let member = load::member(&args.dir, &args.fingerprint, &args.enclave)?;
    let committee = member.committee();
    let callers = callers(&args.token_file, committee)?;
    let identity = identity::open(&args.identity, args.enclave.passphrase_file.as_deref(), None)?;
    let (own, peers) = addresses(args, &member, &identity)?;
    let keys = committee.keys().map(|spec| Ok((spec.name.clone(), AnyKey::new(&member, spec)?)));
    let keys = keys.collect::<Result<_>>()?;
    let path = args.audit_log.clone().unwrap_or_else(|| args.dir.join("audit.log"));
    let audit = Audit::open(path.clone())
        .in_file(&path)
        .map_err(|failure| failure.hint("--audit-log names another file."))?;

    #[cfg(feature = "cggmp")]
    if committee.keys().any(|key| key.protocol == Some(quorate::Protocol::Cggmp)) {
        log::info("preparing", json!({}));
        member.prepare(None)?;
    }

    let max_inbound = sockets::room_for_calls(peers.len())?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        let (signals, api) = (Signals::new()?, endpoint.bind().await?);
        let (listeners, own) = sockets::listen(&own, listen.as_deref(), &peers, net::resolve).await?;
        let config = net::Config {
            // No roster has this id, so neither a set-up nor another epoch gets a link.
            roster_id: *committee.fingerprint().as_bytes(),
            peers,
            max_message_len: limits::FRAME,
            backlog: Some(limits::BACKLOG),
            silence: limits::SILENCE,
            max_inbound,
            clock: SystemTime::now,
            resolve: net::resolve,
        };
        let network = Network::start(listeners, &identity, config)?;
        drop(identity);
        let node = Arc::new(Node::new(member.clone(), network.sender())?);
        let phase = watch::Sender::new(Phase::Serving);
        let service =
            Arc::new(Service { node, keys, committee: committee.to_json().into(), callers, audit, phase });
        let mut hangups = signal(SignalKind::hangup())?;
        let chores = service.clone();
        tokio::spawn(async move {
            loop {
                let (service, reopens) = (chores.clone(), timeout(SECOND, hangups.recv()).await.is_ok());
                lock(&service.node.table).sweep();
                let work = move || if reopens { service.audit.reopen() } else { service.audit.sync() };
                let _ = tokio::task::spawn_blocking(work).await;
            }
        });
        service.start_standing_sessions(args.presignatures.into())?;
        log::info(
            "serving",
            json!({
                "member": member.id().get(),
                "fingerprint": committee.fingerprint().to_string(),
                "api": args.api,
                "listen": Vec::from_iter(own.bound.iter().map(ToString::to_string)),
                "convicted": Vec::from_iter(member.convicted().into_iter().map(MemberId::get)),
            }),
        );
        service.run(api, network, signals).await;
        Ok(())
    });
    // Dropping it would wait for a name lookup that hangs.
    runtime.shutdown_timeout(SECOND);
    served
}

fn callers(path: &Path, committee: &Committee) -> Result<Vec<Arc<Caller>>> {
    let file = Zeroizing::new(files::read(path, "a token file", 64 * KIB)?);
    files::warn_if_shared(path);
    let keys = Vec::from_iter(committee.keys().map(|key| key.name.as_str()));
    let tokens = Token::read_all(&file, &keys).map_err(|problem| {
        Failure::usage(problem).in_file(path).hint("Make a token with `openssl rand -hex 32`.")
    })?;
    tokens.into_iter().enumerate().map(|(place, token)| Ok(Arc::new(Caller::new(place, token)?))).collect()
}

/// This member's address, and its peers. The roster gives only addresses: who is who is the committee's to say.
fn addresses(args: &args::Serve, member: &Member, identity: &Identity) -> Result<(String, Vec<Peer>)> {
    let (committee, me, path) = (member.committee(), member.id(), &args.roster);
    if committee.operator(me) != Some(identity.public_key()) {
        return Err(
            Failure::usage(format_args!("is not the key of member {me}'s operator")).in_file(&args.identity)
        );
    }
    let (file, _) = RosterFile::parse_stored(&roster::bytes(path)?, files::parent(path)).in_file(path)?;
    let peer = |id| {
        let wrong = |problem| Failure::usage(format_args!("{problem} member {id}")).in_file(path);
        let operator = committee.operator(id).filter(|&operator| file.roster.operator(id) == Some(operator));
        let operator =
            operator.ok_or_else(|| wrong("is another committee's roster: it lacks the operator of"))?;
        let address = file.addresses.get(&id).ok_or_else(|| wrong("gives no address for"))?;
        Ok(Peer { id: id.get(), address: address.clone(), operator })
    };
    let peers = committee.members().filter(|&id| id != me).map(peer).collect::<Result<_>>()?;
    Ok((peer(me)?.address, peers))
}

impl Service {
    /// Starts the sessions that have no caller and never end: one for peers' evidence, and one for each key
    /// that presigns.
    fn start_standing_sessions(&self, stock: usize) -> Result {
        let start = |approved, key: &str| -> Result {
            let account =
                Account { lane: Lane::background()?, key: key.into(), deadline: None, _slots: None };
            running::start(&self.node, approved, account);
            Ok(())
        };
        start(Court::open(&self.node.member), "")?;
        let presigning = Vec::from_iter(self.keys.values().filter_map(|key| match key {
            AnyKey::Sign(key) if key.presign(1).is_ok() => Some(key),
            _ => None,
        }));
        for key in &presigning {
            if let Some(approved) = Presigning::approve(key, stock, presigning.len()) {
                start(approved, &key.spec().name)?;
            }
        }
        Ok(())
    }

    /// Serves until a signal comes. Open calls then get their grace, which a second signal cuts short.
    async fn run(self: Arc<Self>, api: listener::Listener, mut network: Network, mut signals: Signals) {
        network.open();
        let mut api = tokio::spawn(api.run(self.clone()));
        let calls = async {
            signals.next().await;
            log::info("stopping", json!({}));
            self.phase.send_replace(Phase::Draining);
            tokio::select! {
                _ = &mut api => return,
                () = signals.next() => {}
                () = sleep(limits::GRACE) => {}
            }
            self.phase.send_replace(Phase::Stopped);
            let _ = timeout(SECOND, api).await;
        };
        let mut calls = pin!(calls);
        loop {
            tokio::select! {
                () = &mut calls => break,
                Some(event) = network.next() => self.node.handle(event),
            }
        }
        network.flush(&self.node.peers().iter().map(|peer| peer.get()).collect(), SECOND).await;
        self.audit.sync();
        log::info("stopped", json!({}));
    }
}
