//! A validator's application: it admits ciphertexts, orders them, and decrypts each block once it is
//! final. No share leaves it before then, so no one can order by what a transaction says.
//!
//! The links here lose nothing. A real one also fetches missing blocks and repeats lost shares.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};

use bytes::{Buf, Bytes};
use commonware_actor::Feedback;
use commonware_consensus::simplex::Plan;
use commonware_consensus::simplex::types::{Activity, Context as Turn, Finalization};
use commonware_consensus::{Automaton, CertifiableAutomaton, Relay, Reporter, Viewable};
use commonware_p2p::{Recipients, Sender as _};
use commonware_utils::channel::oneshot;
use quorate::{Batch, Ciphertext, Collector, Decrypt, Done, Key, MemberId, Progress, Share};

use crate::Scheme;
use crate::chain::{BLOCK_SIZE, Block, LABEL, LONGEST_TRANSACTION, Receipt, State, genesis};
use crate::simulation::{Digest, Peer, Sender, peer};

pub const TRANSACTION: u8 = 0;
const BLOCK: u8 = 1;
const SHARE: u8 = 2;

const POOL_SIZE: usize = 10_000;
/// How many blocks ahead of this validator's chain another's share may be.
const SHARE_WINDOW: usize = 32;

/// A final block on its way to being decrypted.
struct Sealed {
    block: Block,
    /// `None` for an empty block.
    collector: Option<Collector<Batch<Decrypt>>>,
}

pub struct Validator {
    key: Key<Decrypt>,
    network: Sender,
    /// Whether it skips the check on admission, as a faulty leader may.
    careless: bool,

    pool: Vec<Bytes>,
    /// Transactions that are in the pool, or were.
    seen: HashSet<Bytes>,
    blocks: HashMap<Digest, Block>,
    /// The engine's questions about blocks that have not arrived.
    asked: Vec<(Turn<Digest, Peer>, Digest, oneshot::Sender<bool>)>,

    /// The newest certificate, the last final block at hand, and how many there are.
    newest: Option<Finalization<Scheme, Digest>>,
    tip: Digest,
    height: usize,
    sealed: BTreeMap<usize, Sealed>,
    shares: BTreeMap<usize, BTreeMap<MemberId, Share>>,

    pub certificates: HashMap<Digest, Finalization<Scheme, Digest>>,
    pub receipts: Vec<Receipt>,
    pub state: State,
    pub refused: usize,
    pub convicted: BTreeSet<MemberId>,
}

impl Validator {
    fn broadcast(&mut self, kind: u8, parts: &[&[u8]]) {
        self.network.send(Recipients::All, [&[kind][..], &parts.concat()].concat(), false);
    }

    pub fn receive(&mut self, from: &Peer, mut message: Bytes) {
        match message.try_get_u8() {
            Ok(TRANSACTION) => self.admit(message),
            Ok(BLOCK) => self.store(Block::from_bytes(message)),
            Ok(SHARE) => {
                let (Ok(height), Ok(share)) = (message.try_get_u32(), Share::from_bytes(&message)) else {
                    return;
                };
                let (height, member) = (height as usize, share.member());
                // Only its own member may fill a place, or one peer could shut out all the others.
                if (self.receipts.len()..self.height + SHARE_WINDOW).contains(&height)
                    && self.is(from, member)
                {
                    self.shares.entry(height).or_default().insert(member, share);
                    self.decrypt();
                }
            }
            _ => {}
        }
    }

    fn is(&self, from: &Peer, member: MemberId) -> bool {
        self.key.committee().members().any(|id| id == member) && *from == peer(member.get())
    }

    fn admit(&mut self, bytes: Bytes) {
        if bytes.len() > LONGEST_TRANSACTION || self.pool.len() >= POOL_SIZE || self.seen.contains(&bytes) {
            return;
        }
        if self.careless || self.key.public().check(Ciphertext::new(LABEL, &bytes)).is_ok() {
            self.seen.insert(bytes.clone());
            self.pool.push(bytes);
        } else {
            self.refused += 1;
        }
    }

    /// The blocks after the tip up to `digest`, newest first, if all have arrived.
    fn branch(&self, mut digest: Digest) -> Option<Vec<&Block>> {
        let mut branch = Vec::new();
        while digest != self.tip {
            let block = self.blocks.get(&digest)?;
            branch.push(block);
            digest = block.parent;
        }
        Some(branch)
    }

    fn build(&mut self, turn: &Turn<Digest, Peer>) -> Digest {
        let transactions = self.branch(turn.parent.1).map_or_else(Vec::new, |branch| {
            let taken: HashSet<_> = branch.iter().flat_map(|block| &block.transactions).collect();
            self.pool.iter().filter(|bytes| !taken.contains(bytes)).take(BLOCK_SIZE).cloned().collect()
        });
        let block = Block { view: turn.round.view().get(), parent: turn.parent.1, transactions };
        let digest = block.digest();
        self.blocks.insert(digest, block);
        digest
    }

    /// A block is valid whatever its transactions are: a malformed one is an outcome like any other.
    fn store(&mut self, block: Option<Block>) {
        self.blocks.extend(block.map(|block| (block.digest(), block)));
        for (turn, digest, answer) in std::mem::take(&mut self.asked) {
            match self.blocks.get(&digest) {
                Some(block) => {
                    let _ =
                        answer.send((block.view, block.parent) == (turn.round.view().get(), turn.parent.1));
                }
                None if answer.is_closed() => {}
                None => self.asked.push((turn, digest, answer)),
            }
        }
        self.commit();
    }

    /// Sends one share for each block that has become final.
    fn commit(&mut self) {
        let Some(goal) = self.newest.as_ref().map(|newest| newest.proposal.payload) else { return };
        let Some(branch) = self.branch(goal) else { return };
        for block in branch.into_iter().rev().cloned().collect::<Vec<_>>() {
            let ordered: HashSet<_> = block.transactions.iter().collect();
            self.pool.retain(|bytes| !ordered.contains(bytes));
            self.seen.extend(ordered.into_iter().cloned());

            let collector = (!block.transactions.is_empty()).then(|| {
                let request = self.key.batch(block.ciphertexts()).expect("a block is within the limits");
                let share = request.share().expect("the enclave runs");
                self.broadcast(SHARE, &[&(self.height as u32).to_be_bytes(), &share.to_bytes()]);
                self.shares.entry(self.height).or_default().insert(share.member(), share);
                request.collector()
            });
            self.sealed.insert(self.height, Sealed { block, collector });
            self.height += 1;
        }
        self.tip = goal;
        self.decrypt();
    }

    /// Decrypts and applies final blocks in order, as far as the shares reach.
    fn decrypt(&mut self) {
        while let Some(mut next) = self.sealed.first_entry() {
            let shares = self.shares.remove(next.key()).unwrap_or_default();
            let Some(collector) = &mut next.get_mut().collector else {
                self.receipts.push(Receipt { block: next.remove().block, openings: vec![], proof: vec![] });
                self.state.0.push(vec![]);
                continue;
            };
            for share in shares.into_values() {
                // An error here is a share for something else, or an excluded member's.
                let _ = collector.insert(share);
            }
            let Progress::Done(Done { output, bad_shares, proof, .. }) =
                collector.poll().expect("the enclave runs")
            else {
                return;
            };
            let openings = output.iter().map(|decryption| decryption.opening().map(Vec::from)).collect();
            self.receipts.push(Receipt { block: next.remove().block, openings, proof });
            self.state
                .0
                .push(output.iter().map(|decryption| decryption.plaintext().map(Vec::from)).collect());
            for evidence in bad_shares.iter().filter_map(|bad| bad.evidence.as_ref()) {
                let member = evidence.verify(self.key.committee()).expect("a collector's evidence holds");
                self.key.exclude(member);
                self.convicted.insert(member);
            }
        }
    }
}

/// The engine's way into a [`Validator`].
///
/// The simulation has one thread, so the work is done in place. On a real runtime, hand the
/// decryption to a blocking task.
#[derive(Clone)]
pub struct Application(Arc<Mutex<Validator>>);

impl Application {
    pub fn new(key: Key<Decrypt>, network: Sender, careless: bool) -> Self {
        Self(Arc::new(Mutex::new(Validator {
            key,
            network,
            careless,
            pool: Vec::new(),
            seen: HashSet::new(),
            blocks: HashMap::new(),
            asked: Vec::new(),
            newest: None,
            tip: genesis(),
            height: 0,
            sealed: BTreeMap::new(),
            shares: BTreeMap::new(),
            certificates: HashMap::new(),
            receipts: Vec::new(),
            state: State::default(),
            refused: 0,
            convicted: BTreeSet::new(),
        })))
    }

    pub fn lock(&self) -> MutexGuard<'_, Validator> {
        self.0.lock().unwrap()
    }
}

impl Automaton for Application {
    type Context = Turn<Digest, Peer>;
    type Digest = Digest;

    async fn propose(&mut self, turn: Self::Context) -> oneshot::Receiver<Digest> {
        let (answer, receiver) = oneshot::channel();
        let _ = answer.send(self.lock().build(&turn));
        receiver
    }

    async fn verify(&mut self, turn: Self::Context, digest: Digest) -> oneshot::Receiver<bool> {
        let (answer, receiver) = oneshot::channel();
        let mut validator = self.lock();
        validator.asked.push((turn, digest, answer));
        validator.store(None);
        receiver
    }
}

impl CertifiableAutomaton for Application {}

impl Relay for Application {
    type Digest = Digest;
    type PublicKey = Peer;
    type Plan = Plan<Peer>;

    fn broadcast(&mut self, digest: Digest, _: Plan<Peer>) -> Feedback {
        let mut validator = self.lock();
        if let Some(bytes) = validator.blocks.get(&digest).map(Block::to_bytes) {
            validator.broadcast(BLOCK, &[&bytes]);
        }
        Feedback::Ok
    }
}

impl Reporter for Application {
    type Activity = Activity<Scheme, Digest>;

    fn report(&mut self, activity: Self::Activity) -> Feedback {
        if let Activity::Finalization(certificate) = activity {
            let mut validator = self.lock();
            validator.certificates.insert(certificate.proposal.payload, certificate.clone());
            if validator.newest.as_ref().is_none_or(|newest| newest.view() < certificate.view()) {
                validator.newest = Some(certificate);
                validator.commit();
            }
        }
        Feedback::Ok
    }
}
