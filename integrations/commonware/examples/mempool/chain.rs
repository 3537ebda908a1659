//! Blocks of ciphertexts, and the state that their plaintexts add up to.

use bytes::Bytes;
use commonware_codec::{Decode, Encode};
use commonware_cryptography::{Hasher, Sha256};
use quorate::{Ciphertext, Flaw, Share};

use crate::simulation::Digest;

/// Binds a ciphertext to this chain's mempool, so that it cannot be had decrypted elsewhere.
pub const LABEL: &[u8] = b"example mempool";
pub const BLOCK_SIZE: usize = 64;
pub const LONGEST_TRANSACTION: usize = 4096;

pub fn genesis() -> Digest {
    Sha256::hash(&[b"genesis"])
}

#[derive(Clone)]
pub struct Block {
    pub view: u64,
    pub parent: Digest,
    pub transactions: Vec<Bytes>,
}

impl Block {
    pub fn to_bytes(&self) -> Bytes {
        (self.view, self.parent, self.transactions.clone()).encode()
    }

    pub fn from_bytes(bytes: Bytes) -> Option<Self> {
        let limits = ((), (), ((..=BLOCK_SIZE).into(), (..=LONGEST_TRANSACTION).into()));
        let (view, parent, transactions) = <(u64, Digest, Vec<Bytes>)>::decode_cfg(bytes, &limits).ok()?;
        Some(Self { view, parent, transactions })
    }

    pub fn digest(&self) -> Digest {
        Sha256::hash(&[&self.to_bytes()])
    }

    pub fn ciphertexts(&self) -> impl Iterator<Item = Ciphertext<'_>> {
        self.transactions.iter().map(|bytes| Ciphertext::new(LABEL, bytes))
    }
}

/// A final block, with what lets anyone decrypt it.
#[derive(Clone)]
pub struct Receipt {
    pub block: Block,
    /// One for each transaction that has one.
    pub openings: Vec<Option<Vec<u8>>>,
    /// A quorum of shares, if some transaction is malformed in a way that nothing else can show.
    pub proof: Vec<Share>,
}

/// What each transaction of each block turned out to be.
#[derive(Clone, Default, PartialEq)]
pub struct State(pub Vec<Vec<Result<Vec<u8>, Flaw>>>);

impl State {
    pub fn outcomes(&self) -> impl Iterator<Item = &Result<Vec<u8>, Flaw>> {
        self.0.iter().flatten()
    }

    /// Whether the two are the same as far as both have come.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(ours, theirs)| ours == theirs)
    }
}
