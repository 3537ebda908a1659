//! Blocks, and the four kinds of item in them.

use bytes::Bytes;
use commonware_codec::{Decode, Encode};
use commonware_cryptography::ed25519::{PrivateKey, Signature};
use commonware_cryptography::{Hasher, Sha256, Signer, Verifier};
use quorate::{Ciphertext, MemberId};

use crate::{CHAIN, Digest, Peer};

pub const BLOCK_SIZE: usize = 16;
/// This must be at least `Ledger::max_entry_len` of any run that the chain opens.
pub const LONGEST_ITEM: usize = 60_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An encrypted transaction.
    Ciphertext,
    /// An entry of a run.
    Entry,
    /// A signed [`Stake`].
    Stake,
    /// Evidence against a validator.
    Evidence,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Item(pub Kind, pub Bytes);

impl Item {
    pub fn from_parts((kind, bytes): (u8, Bytes)) -> Option<Self> {
        let kinds = [Kind::Ciphertext, Kind::Entry, Kind::Stake, Kind::Evidence];
        Some(Self(*kinds.get(usize::from(kind))?, bytes))
    }
}

#[derive(Clone)]
pub struct Block {
    /// The epoch and the view in which it was proposed.
    pub round: (u64, u64),
    pub height: u64,
    /// In milliseconds since 1970.
    pub time: u64,
    pub parent: Digest,
    pub items: Vec<Item>,
}

impl Block {
    pub fn to_bytes(&self) -> Bytes {
        let items: Vec<_> = self.items.iter().map(|Item(kind, bytes)| (*kind as u8, bytes.clone())).collect();
        (self.round, self.height, self.time, self.parent, items).encode()
    }

    pub fn from_bytes(bytes: Bytes) -> Option<Self> {
        let limits = (((), ()), (), (), (), ((..=BLOCK_SIZE).into(), ((), (..=LONGEST_ITEM).into())));
        let (round, height, time, parent, items) =
            <((u64, u64), u64, u64, Digest, Vec<(u8, Bytes)>)>::decode_cfg(bytes, &limits).ok()?;
        let items = items.into_iter().map(Item::from_parts).collect::<Option<_>>()?;
        Some(Self { round, height, time, parent, items })
    }

    pub fn digest(&self) -> Digest {
        Sha256::hash(&[&self.to_bytes()])
    }

    pub fn all(&self, kind: Kind) -> impl Iterator<Item = &[u8]> {
        self.items.iter().filter(move |item| item.0 == kind).map(|item| &item.1[..])
    }

    pub fn ciphertexts(&self) -> impl Iterator<Item = Ciphertext<'_>> {
        self.all(Kind::Ciphertext).map(|bytes| Ciphertext::new(CHAIN.as_bytes(), bytes))
    }
}

/// A validator joins, with this operator key, or leaves. One signer stands for a chain's staking rules.
pub struct Stake {
    /// How many came before it, so that none counts twice.
    pub number: u64,
    pub member: MemberId,
    pub operator: Option<[u8; 32]>,
}

impl Stake {
    const NAMESPACE: &[u8] = b"example chain stake";

    pub fn sign(&self, key: &PrivateKey) -> Item {
        let fields = (self.number, self.member.get(), self.operator);
        Item(Kind::Stake, (fields, key.sign(Self::NAMESPACE, &fields.encode())).encode())
    }

    pub fn open(bytes: Bytes, signer: &Peer) -> Option<Self> {
        let (fields @ (number, member, operator), signature) =
            <((u64, u16, Option<[u8; 32]>), Signature)>::decode_cfg(bytes, &(((), (), ()), ())).ok()?;
        let stake = Self { number, member: MemberId::new(member).ok()?, operator };
        signer.verify(Self::NAMESPACE, &fields.encode(), &signature).then_some(stake)
    }
}
