//! The application's messages, and the engine's authenticated network that carries them.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use bytes::{Buf, Bytes};
use commonware_codec::{Decode, DecodeExt, Encode};
use commonware_cryptography::ChaCha20Poly1305;
use commonware_p2p::authenticated::lookup;
use commonware_p2p::{Address, AddressableManager, Receiver as _, Recipients, Sender as _};
use commonware_runtime::tokio::{Config, Context, Runner};
use commonware_runtime::{Quota, Spawner, Supervisor};
use commonware_stream::cups::{self, Cups};
use commonware_stream::sake::{self, Sake};
use commonware_utils::ordered::Map;
use commonware_utils::{NZU32, NZUsize};
use quorate::{Share, limits};

use crate::block::{BLOCK_SIZE, Block, Item, LONGEST_ITEM};
use crate::genesis::{Addresses, Secrets};
use crate::{CHAIN, Certificate, Digest, Peer};

pub type Sender = lookup::Sender<Peer, Context>;
pub type Receiver = lookup::Receiver<Peer>;
pub type Oracle = lookup::Oracle<Peer>;

const LONGEST_MESSAGE: usize = (BLOCK_SIZE + 1) * LONGEST_ITEM;

/// Any may be lost. Whoever lacks something asks again.
#[derive(Clone)]
pub enum Message {
    /// For the mempool.
    Item(Item),
    Letter(Bytes),
    Block(Block),
    Final(Box<Certificate>),
    /// Decryption shares for the block at this height: the sender's own, or enough to decrypt it.
    Shares(u64, Vec<Share>),
    /// A committee file, and the proof that it succeeds the one before.
    Successor(Bytes, Bytes),

    WantBlock(Digest),
    /// Asks for the final blocks above this height, and a certificate.
    WantBlocksAbove(u64),
    /// Asks for the shares of the blocks above this height.
    WantSharesAbove(u64),
    /// Asks for the successor of this epoch's committee.
    WantSuccessor(u64),
}

impl Message {
    pub fn to_bytes(&self) -> Vec<u8> {
        let (kind, body) = match self {
            Self::Item(Item(kind, bytes)) => (0, (*kind as u8, bytes.clone()).encode()),
            Self::Letter(letter) => (1, letter.clone()),
            Self::Block(block) => (2, block.to_bytes()),
            Self::Final(certificate) => (3, certificate.encode()),
            Self::Shares(height, shares) => {
                let shares: Vec<Bytes> = shares.iter().map(|share| share.to_bytes().into()).collect();
                (4, (*height, shares).encode())
            }
            Self::Successor(committee, proof) => (5, (committee.clone(), proof.clone()).encode()),
            Self::WantBlock(digest) => (6, digest.encode()),
            Self::WantBlocksAbove(height) => (7, height.encode()),
            Self::WantSharesAbove(height) => (8, height.encode()),
            Self::WantSuccessor(epoch) => (9, epoch.encode()),
        };
        [&[kind][..], &body].concat()
    }

    pub fn from_bytes(mut bytes: Bytes) -> Option<Self> {
        let (item, any) = ((..=LONGEST_ITEM).into(), (..=LONGEST_MESSAGE).into());
        Some(match bytes.try_get_u8().ok()? {
            0 => Self::Item(Item::from_parts(Decode::decode_cfg(bytes, &((), item)).ok()?)?),
            1 => Self::Letter(bytes),
            2 => Self::Block(Block::from_bytes(bytes)?),
            3 => Self::Final(Certificate::decode(bytes).ok()?.into()),
            4 => {
                let limits = ((), ((..=limits::MEMBERS).into(), item));
                let (height, shares) = <(u64, Vec<Bytes>)>::decode_cfg(bytes, &limits).ok()?;
                Self::Shares(
                    height,
                    shares.iter().map(|share| Share::from_bytes(share).ok()).collect::<Option<_>>()?,
                )
            }
            5 => {
                let (committee, proof) = <(Bytes, Bytes)>::decode_cfg(bytes, &(any, any)).ok()?;
                Self::Successor(committee, proof)
            }
            6 => Self::WantBlock(Digest::decode(bytes).ok()?),
            7 => Self::WantBlocksAbove(u64::decode(bytes).ok()?),
            8 => Self::WantSharesAbove(u64::decode(bytes).ok()?),
            9 => Self::WantSuccessor(u64::decode(bytes).ok()?),
            _ => return None,
        })
    }
}

/// A runtime whose tasks have a thread of their own, so that the caller's may block.
pub fn runtime(home: &std::path::Path) -> Runner {
    Runner::new(Config::new().with_worker_threads(1).with_storage_directory(home.join("engine")))
}

/// The application's way out.
pub struct Link {
    sender: Sender,
    pub addresses: Addresses,
}

impl Link {
    pub fn send(&mut self, to: u16, message: &Message) {
        if let Some((peer, _)) = self.addresses.get(&to) {
            self.sender.send(Recipients::One(peer.clone()), message.to_bytes(), false);
        }
    }

    pub fn broadcast(&mut self, message: &Message) {
        self.sender.send(Recipients::All, message.to_bytes(), false);
    }
}

/// Connects to every other node, and calls `deliver` with each message and its sender. Also gives a channel
/// for the engines, and their way to block a peer.
pub fn start(
    context: &Context,
    secrets: &Secrets,
    addresses: &Addresses,
    deliver: Box<dyn Fn(u16, Message) + Send>,
) -> (Link, (Sender, Receiver), Oracle) {
    let address = |port| SocketAddr::from((Ipv4Addr::LOCALHOST, port));
    let handshake = Sake {
        signer: secrets.network.clone(),
        synchrony_bound: Duration::from_secs(30),
        max_handshake_age: Duration::from_secs(30),
        version: sake::Version::V1,
    };
    let mut config = lookup::Config::local(
        Cups::<_, ChaCha20Poly1305>::new(handshake, cups::Version::V1),
        CHAIN.as_bytes(),
        address(addresses[&secrets.id].1),
        addresses.len().try_into().expect("it lists this node"),
        LONGEST_MESSAGE as u32,
        NZUsize!(1024),
    );
    (config.dial_frequency, config.tracked_peer_sets) = (Duration::from_millis(100), NZUsize!(1));
    config.handshake_timeout = Duration::from_secs(30);
    let (mut network, mut oracle) = lookup::Network::new(context.child("network"), config);
    let peers = addresses.values().map(|(peer, port)| (peer.clone(), Address::from(address(*port))));
    oracle.track(0, Map::from_iter_dedup(peers));

    let quota = Quota::per_second(NZU32!(5000)).allow_burst(NZU32!(512));
    let ((sender, mut receiver), engines) = (network.register(0, quota), network.register(1, quota));
    network.start();
    let known = addresses.clone();
    context.child("inbox").spawn(|_| async move {
        while let Ok((from, bytes)) = receiver.recv().await {
            let from = known.iter().find(|(_, (peer, _))| *peer == from);
            if let (Some((&from, _)), Some(message)) = (from, Message::from_bytes(bytes.into())) {
                deliver(from, message);
            }
        }
    });
    (Link { sender, addresses: addresses.clone() }, engines, oracle)
}
