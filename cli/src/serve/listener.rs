//! The API's port: its TLS, and the limits on its connections.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::path::Path;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, oneshot};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use zeroize::Zeroizing;

use super::calls::Caller;
use super::limits::{ARRIVAL, CONNECTIONS, HEAD, IDLE, STRANGERS};
use super::session::{Cause, Refusal};
use super::{Phase, Service, lock, routes};
use crate::drive::sockets;
use crate::failure::{Failure, Result};
use crate::files::{self, MIB};
use crate::net::{self, listen};
use crate::{args, spelling};

/// How long a refused caller may go on sending. Closing on unread bytes would reset the connection, and lose the refusal.
const DRAIN: Duration = Duration::from_secs(2);

/// Where the API is to be, checked and not yet bound.
pub struct Endpoint {
    addresses: Vec<SocketAddr>,
    tls: Option<TlsAcceptor>,
}

impl Endpoint {
    pub fn new(args: &args::Serve) -> Result<Self> {
        let wrong = |problem: String| Failure::usage(format_args!("--api: {problem}"));
        let name = spelling::address(&args.api).map_err(wrong)?;
        let mut addresses = net::resolve(&name).map_err(|error| wrong(format!("{name}: {error}")))?;
        addresses.sort_unstable();
        addresses.dedup();
        let tls = args.tls_cert.as_deref().zip(args.tls_key.as_deref()).map(acceptor).transpose()?;
        if tls.is_none() && !addresses.iter().all(|address| sockets::is_loopback(address.ip())) {
            return Err(wrong(format!("{name} is not a loopback address, so it needs a certificate")).hint(
                "Plain HTTP would show tokens and plaintexts to the network. Pass --tls-cert and --tls-key.",
            ));
        }
        Ok(Self { addresses, tls })
    }

    pub async fn bind(self) -> Result<Listener> {
        let ports = sockets::bind_all(&self.addresses).map_err(|(address, error)| {
            Failure::system(format_args!("--api: cannot listen on {address}: {error}"))
        })?;
        Ok(Listener { ports, tls: self.tls })
    }
}

fn acceptor((chain, key): (&Path, &Path)) -> Result<TlsAcceptor> {
    let pem = files::read(chain, "a certificate", MIB)?;
    let certificates =
        CertificateDer::pem_slice_iter(&pem).collect::<Result<Vec<_>, _>>().unwrap_or_default();
    if certificates.is_empty() {
        return Err(Failure::usage("holds no certificate in PEM").in_file(chain));
    }
    files::warn_if_shared(key);
    let secret = PrivateKeyDer::from_pem_slice(&Zeroizing::new(files::read(key, "a private key", MIB)?))
        .map_err(|_| Failure::usage("holds no unencrypted private key in PEM").in_file(key))?;
    let mut config = ServerConfig::builder_with_provider(net::tls::provider())
        .with_protocol_versions(&[&rustls::version::TLS13])
        .map_err(Failure::system)?
        .with_no_client_auth()
        .with_single_cert(certificates, secret)
        .map_err(|error| {
            Failure::usage(format_args!("does not serve the certificate: {error}")).in_file(key)
        })?;
    config.alpn_protocols = vec![b"http/1.1".into()];
    Ok(Arc::new(config).into())
}

pub struct Listener {
    ports: Vec<TcpListener>,
    tls: Option<TlsAcceptor>,
}

impl Listener {
    /// Takes calls until the service begins to stop, and then waits for its connections to end.
    pub async fn run(self, service: Arc<Service>) {
        let (mut connections, mut strangers) = (JoinSet::new(), VecDeque::new());
        let mut phase = service.phase.subscribe();
        for turn in (0..self.ports.len()).cycle() {
            let accepted = tokio::select! {
                biased;
                _ = phase.changed() => break,
                Some(_) = connections.join_next() => continue,
                accepted = listen::accept(&self.ports, turn) => accepted,
            };
            let Ok((tcp, from)) = accepted else {
                // Out of descriptors, most likely.
                listen::make_room(&mut strangers, 1);
                sleep(Duration::from_millis(10)).await;
                continue;
            };
            // A stranger's lease is a task that ends when it shows a token. To abort that task is to evict it.
            let (stranger, known) = oneshot::channel();
            let lease = tokio::spawn(async { drop(known.await) });
            listen::make_room(&mut strangers, STRANGERS);
            strangers.push_back((listen::origin(from.ip()), lease.abort_handle()));
            let connection =
                Connection { from, standing: Mutex::new(Standing::Stranger { _lease: stranger }) };
            let served = connection.serve(service.clone(), tcp, self.tls.clone());
            connections.spawn(async {
                tokio::select! {
                    () = served => {}
                    Err(_) = lease => {}
                }
            });
        }
        drop(self);
        while connections.join_next().await.is_some() {}
    }
}

pub struct Connection {
    pub from: SocketAddr,
    standing: Mutex<Standing>,
}

enum Standing {
    Stranger { _lease: oneshot::Sender<()> },
    Known { _place: OwnedSemaphorePermit },
}

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<S: AsyncRead + AsyncWrite + Send + Unpin> Stream for S {}

impl Connection {
    /// Counts it against the first token that it shows. From then on no stranger can displace it.
    pub fn belongs_to(&self, caller: &Caller) -> Result<(), Refusal> {
        let mut standing = lock(&self.standing);
        if let Standing::Stranger { .. } = *standing {
            let place = caller.connections.clone().try_acquire_owned().map_err(|_| {
                Refusal::new(Cause::Busy, format_args!("busy: this token has {CONNECTIONS} connections"))
            })?;
            *standing = Standing::Known { _place: place };
        }
        Ok(())
    }

    async fn serve(self, service: Arc<Service>, tcp: TcpStream, tls: Option<TlsAcceptor>) {
        let _ = tcp.set_nodelay(true);
        let mut stream: Box<dyn Stream> = match tls {
            None => Box::new(tcp),
            Some(tls) => {
                let Ok(Ok(stream)) = timeout(ARRIVAL, tls.accept(tcp)).await else { return };
                Box::new(stream)
            }
        };
        let (connection, mut phase) = (Arc::new(self), service.phase.subscribe());
        let respond = service_fn(|request| {
            let (service, connection) = (service.clone(), connection.clone());
            async move { Ok::<_, Infallible>(routes::respond(service, &connection, request).await) }
        });
        {
            // With `writev`, hyper sends an answer from its own buffer, which is wiped, and makes no copy.
            let mut calls = pin!(
                http1::Builder::new()
                    .timer(TokioTimer::new())
                    .header_read_timeout(IDLE)
                    .max_buf_size(HEAD)
                    .writev(true)
                    .serve_connection(TokioIo::new(&mut stream), respond)
            );
            let is_stopping = tokio::select! {
                _ = calls.as_mut() => false,
                _ = phase.wait_for(|phase| *phase != Phase::Serving) => true,
            };
            if is_stopping {
                calls.as_mut().graceful_shutdown();
                return drop(calls.await);
            }
        }
        let drain = async {
            let _ = stream.shutdown().await;
            tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
        };
        let _ = timeout(DRAIN, drain).await;
    }
}
