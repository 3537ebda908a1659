//! Takes the ports and the open files that a run needs, before anything is signed.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpSocket};
use tokio::task::JoinSet;

use crate::failure::{Failure, Result};
use crate::net::{Peer, Resolver};
use crate::{spelling, ui};

/// Open files that are no links: the standard streams, the runtime, the listeners, the enclave and the keys.
const OTHER_FILES: usize = 40;
/// The fewest unfinished handshakes to have room for, beyond a link from each peer.
const HANDSHAKES: usize = 8;
/// How long the peers' names get to show that one of them is on another machine.
const LOOKUP: Duration = Duration::from_secs(5);

/// Raises the limit on open files as far as it goes. Gives how many connections from others fit under it.
pub fn room_for_calls(peers: usize) -> Result<usize> {
    let files = getrlimit(Resource::Nofile);
    let needed = 2 * peers + OTHER_FILES + HANDSHAKES;
    // Some systems refuse their own hard limit, so what is needed is asked for first.
    for wanted in [files.current.map(|current| current.max(needed as u64)), files.maximum] {
        let _ = setrlimit(Resource::Nofile, Rlimit { current: wanted, ..files });
    }
    let limit = getrlimit(Resource::Nofile)
        .current
        .map_or(usize::MAX, |limit| limit.try_into().unwrap_or(usize::MAX));
    if limit < needed {
        return Err(Failure::system(format_args!(
            "links with {peers} peers need {needed} open files, and this process may have {limit}"
        ))
        .hint(format_args!("Raise the hard limit: `ulimit -n {needed}`, or a service's LimitNOFILE.")));
    }
    Ok(limit - peers - OTHER_FILES)
}

/// Where this member takes calls.
#[derive(Clone)]
pub struct Own {
    /// Its address in the roster.
    pub address: String,
    pub bound: Vec<SocketAddr>,
    /// The `--listen` that takes calls at all of this machine's addresses.
    pub wildcard: String,
}

/// Checks the address that `--listen` names, if it is given.
pub fn listen_flag(flag: Option<&str>) -> Result<Option<String>> {
    let address = flag.map(spelling::address).transpose();
    address.map_err(|problem| Failure::usage(format_args!("--listen: {problem}")))
}

/// Listens on each of this machine's addresses that `listen`, or else `address`, stands for.
pub async fn listen(
    address: &str,
    listen: Option<&str>,
    peers: &[Peer],
    resolve: Resolver,
) -> Result<(Vec<TcpListener>, Own)> {
    let name = listen.unwrap_or(address);
    let locals = resolve(name);
    let wildcard = wildcard(name, locals.as_deref().unwrap_or_default());
    let cannot = |place: &dyn std::fmt::Display, error: io::Error| {
        Failure::system(format_args!("cannot listen on {place}: {error}")).hint(match error.kind() {
            ErrorKind::AddrInUse => "Stop the program that has this port.".into(),
            ErrorKind::PermissionDenied => "A port below 1024 needs privileges; choose a higher one.".into(),
            _ => format!(
                "If the others reach this machine through a router or a proxy, pass --listen {wildcard}."
            ),
        })
    };
    let mut locals = locals.map_err(|error| cannot(&name, error))?;
    locals.sort_unstable();
    locals.dedup();

    if listen.is_none()
        && let Some(local) = locals.first().filter(|_| locals.iter().all(|local| is_loopback(local.ip())))
        && let Some(peer) = remote_peer(peers, resolve).await
    {
        let problem =
            format!("{address} means {} on this machine, which member {peer} cannot reach", local.ip());
        // An address that plainly says loopback may be the end of a tunnel.
        if address.parse::<SocketAddr>().is_err() && !address.starts_with("localhost:") {
            return Err(Failure::usage(problem).hint(format_args!("Pass --listen {wildcard}.")));
        }
        ui::warn(format_args!(
            "{problem} without a tunnel; list an address that it can, and pass --listen {wildcard}"
        ));
    }

    let listeners = bind_all(&locals).map_err(|(local, error)| match error.kind() {
        ErrorKind::AddrInUse => cannot(&local, error),
        _ => cannot(&name, error),
    })?;
    if listeners.is_empty() {
        return Err(cannot(&name, ErrorKind::AddrNotAvailable.into()));
    }
    let bound = listeners.iter().map(TcpListener::local_addr).collect::<io::Result<_>>()?;
    Ok((listeners, Own { address: address.into(), bound, wildcard }))
}

/// The `--listen` that takes every call to `name`, which has these addresses.
fn wildcard(name: &str, addresses: &[SocketAddr]) -> String {
    // A socket for IPv6 takes IPv4's calls too, unless the system is set otherwise.
    let host = if addresses.iter().any(SocketAddr::is_ipv6) { "[::]" } else { "0.0.0.0" };
    ui::shell(format!("{host}:{}", name.rsplit(':').next().unwrap_or_default()))
}

/// Listens on those of a name's addresses that this machine has. An error names the address that was refused.
pub fn bind_all(locals: &[SocketAddr]) -> Result<Vec<TcpListener>, (SocketAddr, io::Error)> {
    let (mut listeners, mut refusal) = (Vec::new(), None);
    for &local in locals {
        match bind(local) {
            Ok(listener) => listeners.push(listener),
            // Another program would get some of the calls, and any tokens in them.
            Err(error) if error.kind() == ErrorKind::AddrInUse => return Err((local, error)),
            // A name may also have a router's address, or one of a family that this machine lacks.
            Err(error) => refusal = Some((local, error)),
        }
    }
    match refusal {
        Some(refusal) if listeners.is_empty() => Err(refusal),
        _ => Ok(listeners),
    }
}

fn bind(local: SocketAddr) -> io::Result<TcpListener> {
    let socket = if local.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(local)?;
    socket.listen(1024)
}

pub fn is_loopback(ip: IpAddr) -> bool {
    ip.to_canonical().is_loopback()
}

/// A peer none of whose addresses is this machine's loopback.
async fn remote_peer(peers: &[Peer], resolve: Resolver) -> Option<u16> {
    let mut lookups = JoinSet::new();
    for Peer { id, address, .. } in peers.iter().cloned() {
        lookups.spawn_blocking(move || {
            resolve(&address).is_ok_and(|all| !all.iter().any(|one| is_loopback(one.ip()))).then_some(id)
        });
    }
    let first = async {
        while let Some(found) = lookups.join_next().await {
            if let Ok(Some(id)) = found {
                return Some(id);
            }
        }
        None
    };
    tokio::time::timeout(LOOKUP, first).await.ok().flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The one address that is not loopback is a peer's, and these tests call no peer.
    fn hosts(name: &str) -> io::Result<Vec<SocketAddr>> {
        let addresses: &[&str] = match name {
            "both:7001" => &["127.0.0.1:0", "127.0.0.2:0"],
            "debian:7001" => &["127.0.1.1:0"],
            "far:7001" => &["203.0.113.2:7001"],
            _ => &["127.0.0.1:0"],
        };
        Ok(addresses.iter().map(|address| address.parse().unwrap()).collect())
    }

    async fn bound(address: &str, flag: Option<&str>, peer: &str) -> Result<Vec<String>> {
        let peers = [Peer { id: 2, address: peer.into(), operator: [0; 32] }];
        let (_, own) = listen(address, flag, &peers, hosts).await?;
        Ok(own.bound.iter().map(|local| local.ip().to_string()).collect())
    }

    #[tokio::test]
    #[cfg_attr(not(target_os = "linux"), ignore = "needs a second loopback address")]
    async fn a_member_listens_on_each_of_its_addresses() {
        assert_eq!(bound("both:7001", None, "near:7002").await.unwrap(), ["127.0.0.1", "127.0.0.2"]);
    }

    #[tokio::test]
    async fn a_name_that_means_loopback_here_is_refused_with_the_flag_that_mends_it() {
        let failure = bound("debian:7001", None, "far:7001").await.unwrap_err();
        assert!(failure.message.contains("debian:7001 means 127.0.1.1"), "{failure:?}");
        assert_eq!(failure.hints, ["Pass --listen 0.0.0.0:7001."]);
        assert!(bound("debian:7001", Some("near:7001"), "far:7001").await.is_ok());
        assert!(bound("near:7001", None, "near:7002").await.is_ok());
    }

    #[test]
    fn the_hint_names_a_family_that_takes_every_call() {
        let (v4, v6) = ("127.0.0.1:7001".parse().unwrap(), "[::1]:7001".parse().unwrap());
        assert_eq!(wildcard("node:7001", &[v4]), "0.0.0.0:7001");
        assert_eq!(wildcard("node:7001", &[v4, v6]), "'[::]:7001'");
    }
}
