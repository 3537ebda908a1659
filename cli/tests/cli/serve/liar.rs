//! A mock of member 4, with its operator's key and a broken enclave. It sends whatever a test likes.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, SystemTime};

use quorate::setup::IdentityFile;
use quorate::testing::Dealer;
use quorate::{Member, MemberId};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::client::TlsStream;

use super::cluster::Cluster;
use crate::harness::address;

#[path = "../../../src/net/tls.rs"]
mod tls;
#[path = "../../../src/net/wire.rs"]
mod wire;

pub struct Liar {
    pub dealer: Dealer,
    pub member: Member,
    /// What the others have sent it.
    pub inbox: Receiver<(u16, Vec<u8>)>,
    links: BTreeMap<u16, TlsStream<TcpStream>>,
    runtime: Runtime,
}

fn hello(roster_id: [u8; 32]) -> wire::Hello {
    wire::Hello { roster_id, time: wire::millis(SystemTime::now()), taken: 0 }
}

impl Liar {
    /// Links up with the members that are running.
    pub fn join(cluster: &Cluster) -> Self {
        let (committee, sandbox) = (&cluster.committee, &cluster.sandbox);
        let sealed =
            [1, 2, 3, 4].map(|id| sandbox.read(&format!("net/{id}/{}", quorate::storage::SEALED_FILE)));
        let dealer = Dealer::from_sealed(committee.clone(), sealed.iter().map(Vec::as_slice)).unwrap();
        let identity =
            IdentityFile::parse(&sandbox.read("net/operators/4.pem"), None).unwrap().open(None).unwrap();
        let (tls, id) = (tls::Tls::new(&identity).unwrap(), *committee.fingerprint().as_bytes());
        let operator = |member| committee.operator(MemberId::new(member).unwrap()).unwrap();
        let operators = BTreeMap::from([1, 2, 3].map(|member| (operator(member), member)));

        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let (sender, inbox) = mpsc::channel();
        let port = runtime.block_on(TcpListener::bind(address(&cluster.roster, 4))).unwrap();
        let acceptor = tls.acceptor(operators.keys().copied()).unwrap();
        runtime.spawn(async move {
            while let Ok((tcp, _)) = port.accept().await {
                tokio::spawn(listen(acceptor.clone(), tcp, id, operators.clone(), sender.clone()));
            }
        });
        let dial = async |member: u16| {
            let tcp = TcpStream::connect(address(&cluster.roster, member.into())).await.unwrap();
            let name = tcp.peer_addr().unwrap().ip().into();
            let mut link = tls.connector(operator(member)).unwrap().connect(name, tcp).await.unwrap();
            hello(id).write(&mut link).await.unwrap();
            wire::Hello::read(&mut link).await.unwrap();
            link
        };
        let links = cluster.running.keys().map(|&member| (member, runtime.block_on(dial(member)))).collect();
        let peers = cluster.running.len() as f64;
        cluster
            .running
            .keys()
            .for_each(|&member| cluster.wait_until(member, "linked_peers", |linked| linked == peers));
        let member = dealer.broken_member(MemberId::new(4).unwrap()).unwrap();
        Self { dealer, member, inbox, links, runtime }
    }

    /// Sends a frame's length, and no frame.
    pub fn claim(&mut self, to: u16, len: u32) {
        let link = self.links.get_mut(&to).unwrap();
        self.runtime.block_on(async { link.write_u32(len).await.and(link.flush().await) }).unwrap();
    }

    pub fn send(&mut self, to: u16, frame: &[u8]) {
        let link = self.links.get_mut(&to).unwrap();
        self.runtime
            .block_on(async { wire::write_message(link, frame).await.and(link.flush().await) })
            .unwrap();
    }
}

/// It acknowledges nothing, so its peers must hold all that they send it.
async fn listen(
    acceptor: TlsAcceptor,
    tcp: TcpStream,
    id: [u8; 32],
    operators: BTreeMap<[u8; 32], u16>,
    inbox: Sender<(u16, Vec<u8>)>,
) -> Option<()> {
    let mut link = acceptor.accept(tcp).await.ok()?;
    let from = operators[&tls::operator_key(link.get_ref().1.peer_certificates()?.first()?)?];
    wire::Hello::read(&mut link).await.ok()?;
    hello(id).write(&mut link).await.ok()?;
    let (mut link, mut back) = tokio::io::split(link);
    // A silent link would be dialled again, and lose frames meanwhile.
    tokio::spawn(async move {
        while back.write_u64(0).await.and(back.flush().await).is_ok() {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    });
    loop {
        inbox.send((from, wire::read_message(&mut link, usize::MAX).await.ok()?.ok()?)).ok()?;
    }
}
