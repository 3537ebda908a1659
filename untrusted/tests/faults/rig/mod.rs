//! Committees with a key in every setting, and one way to drive them all.

mod catalogue;
mod craft;
mod host;
mod steps;

use std::sync::{Arc, LazyLock};

use quorate::testing::Dealer;
use quorate::{
    Approvals, Committee, Decrypt, Error, Forensics, KeySpec, Member, MemberId, PublicKey, Purpose, Quorum,
    Rejection, Scheme, Share, Sign, Variant,
};
use quorate_common::internal::base::names::Family;

pub use catalogue::*;
pub use craft::*;
pub use host::*;
pub use steps::*;

pub const LABEL: &[u8] = b"chain 7";

/// Every scheme with every setting that it allows.
///
/// The hybrid suites are left out: they sign slowly, and their approvals are those of any common key.
pub fn settings(quorum: u16) -> Vec<KeySpec> {
    let mut specs = Vec::new();
    for &scheme in Scheme::ALL.iter().filter(|scheme| !scheme.is_interactive()) {
        let spec =
            |suffix: &str| KeySpec::new(format!("{scheme}{suffix}"), scheme, Quorum::new(quorum).unwrap());
        if spec("").approvals == Approvals::Mac {
            continue;
        }
        specs.push(spec(""));
        if scheme.variant() == Variant::Common {
            let mut spec = spec(".mac");
            spec.approvals = Approvals::Mac;
            specs.push(spec);
        }
        if scheme.has_forensics() {
            let mut spec = spec(".combinatorial");
            spec.forensics = Forensics::Combinatorial;
            specs.push(spec);
        }
        if scheme == Scheme::SplitCoin {
            let mut spec = spec(".none");
            spec.forensics = Forensics::None;
            specs.push(spec);
        }
    }
    specs
}

/// Five members with gaps in their ids, two of whom may be faulty. Every quorum is three.
pub static DEALER: LazyLock<Dealer> =
    LazyLock::new(|| Dealer::new(1, [2, 3, 7, 200, 65_535], 2, &settings(3)).unwrap());

pub fn id(number: u16) -> MemberId {
    MemberId::new(number).unwrap()
}

/// Members 1 to 5 with `t = 1`, a standard key `a` and a common key `b`.
pub fn small_dealer() -> Dealer {
    let key = |name, scheme| KeySpec::new(name, scheme, Quorum::new(3).unwrap());
    Dealer::new(1, 1..=5, 1, &[key("a", Scheme::StandardCoin), key("b", Scheme::CommonCoin)]).unwrap()
}

/// The cases of [`DEALER`]'s committee that `wanted` picks. There must be some.
pub fn cases(wanted: impl Fn(&Case) -> bool) -> impl Iterator<Item = Case> {
    static ALL: LazyLock<Vec<Case>> = LazyLock::new(|| Case::all(&DEALER).collect());
    let picked: Vec<Case> = ALL.iter().filter(|case| wanted(case)).cloned().collect();
    assert!(!picked.is_empty());
    picked.into_iter().inspect(Case::announce)
}

pub fn every_case() -> impl Iterator<Item = Case> {
    cases(|_| true)
}

/// One key of a committee, used on single inputs or on batches. Members are named by seat.
#[derive(Clone)]
pub struct Case {
    pub dealer: Dealer,
    pub spec: KeySpec,
    pub batch: bool,
    pub members: Arc<[Member]>,
}

/// A message, ciphertext or toss.
#[derive(Clone, Debug)]
pub struct Item {
    pub label: Vec<u8>,
    pub data: Vec<u8>,
    /// What a ciphertext must turn out to be.
    pub truth: Option<Output>,
}

impl Case {
    pub fn all(dealer: &Dealer) -> impl Iterator<Item = Self> {
        let committee = dealer.committee();
        let members: Arc<[Member]> = committee.members().map(|id| dealer.member(id).unwrap()).collect();
        committee.keys().flat_map(move |spec| {
            [false, true].map(|batch| Self {
                dealer: dealer.clone(),
                spec: spec.clone(),
                batch,
                members: members.clone(),
            })
        })
    }

    /// The same setting in another committee, which has no other key.
    pub fn resized(&self, seed: u64, ids: impl IntoIterator<Item = u16>, faults: u16, quorum: u16) -> Self {
        let mut spec = self.spec.clone();
        spec.quorum = Quorum::new(quorum).unwrap();
        self.under(&Dealer::new(seed, ids, faults, &[spec]).unwrap())
    }

    /// The key of the same name in `dealer`'s committee.
    pub fn under(&self, dealer: &Dealer) -> Self {
        Self::all(dealer).find(|case| case.spec.name == self.spec.name && case.batch == self.batch).unwrap()
    }

    pub fn announce(&self) {
        println!("{}, {}", self.spec.name, if self.batch { "batch" } else { "single" });
    }

    pub fn committee(&self) -> &Committee {
        self.dealer.committee()
    }

    pub fn index(&self) -> u8 {
        self.committee().keys().position(|key| *key == self.spec).unwrap().try_into().unwrap()
    }

    pub fn id(&self, seat: usize) -> MemberId {
        self.members[seat].id()
    }

    pub fn ids(&self, seats: impl IntoIterator<Item = usize>) -> Vec<MemberId> {
        seats.into_iter().map(|seat| self.id(seat)).collect()
    }

    pub fn quorum(&self) -> usize {
        self.spec.quorum.get().into()
    }

    pub fn is(&self, variant: Variant) -> bool {
        self.spec.scheme.variant() == variant
    }

    pub fn is_shared(&self) -> bool {
        !self.is(Variant::Common)
    }

    pub fn decrypts(&self) -> bool {
        self.spec.scheme.purpose() == Purpose::Decrypt
    }

    pub fn is_tdh2(&self) -> bool {
        self.spec.scheme.family() == Family::Tdh2
    }

    pub fn is_bls(&self) -> bool {
        matches!(self.spec.scheme.family(), Family::Bls | Family::BlsG2 | Family::BlsCoin)
    }

    pub fn is_g2(&self) -> bool {
        self.spec.scheme.family() == Family::BlsG2
    }

    pub fn has_forensics(&self) -> bool {
        self.spec.has_forensics()
    }

    /// Whether this is the paper's split coin, which no check protects from a broken enclave.
    pub fn is_unproved_coin(&self) -> bool {
        self.spec.forensics == Forensics::None
    }

    pub fn is_combinatorial(&self) -> bool {
        self.spec.forensics == Forensics::Combinatorial
    }

    pub fn is_direct(&self) -> bool {
        self.has_forensics() && !self.is_combinatorial()
    }

    /// Whether shares end in a validity signature.
    pub fn is_signed(&self) -> bool {
        !self.is(Variant::Standard) && self.spec.approvals == Approvals::Signed
    }

    /// Whether a share can be checked without trusting its enclave.
    pub fn can_verify(&self) -> bool {
        !(self.is_unproved_coin() || self.is_tdh2() && self.is_combinatorial())
    }

    /// Why a share fails its cheapest check.
    pub fn forgery(&self) -> Rejection {
        if self.is(Variant::Standard) { Rejection::Wrong } else { Rejection::NotAuthentic }
    }

    pub fn encryption_key(&self) -> PublicKey<Decrypt> {
        self.committee().key::<Decrypt>(&self.spec.name).unwrap().public().clone()
    }

    /// A sound item. Different numbers give different ones.
    pub fn item(&self, number: u8) -> Item {
        let text = format!("a secret, number {number}").into_bytes();
        let (label, data, truth) = match self.spec.scheme.purpose() {
            Purpose::Decrypt => {
                (LABEL, self.encryption_key().encrypt_with(&[7; 32], LABEL, &text).unwrap(), Some(Ok(text)))
            }
            Purpose::Sign => (&[][..], text, None),
            _ => (LABEL, u64::from(number).to_be_bytes().into(), None),
        };
        Item { label: label.into(), data, truth }
    }

    /// `item` alone, or in a batch between two sound ones.
    pub fn around(&self, item: Item) -> Vec<Item> {
        if self.batch { vec![self.item(254), item, self.item(255)] } else { vec![item] }
    }

    /// Where [`Case::around`] puts its item.
    pub fn middle(&self) -> usize {
        self.batch.into()
    }

    pub fn input(&self, number: u8) -> Vec<Item> {
        self.around(self.item(number))
    }

    /// A fresh request at the member in `seat`.
    pub fn request(&self, seat: usize, input: &[Item]) -> Request {
        self.start(&Source::Member(&self.members[seat]), &[], input).unwrap()
    }

    pub fn share(&self, seat: usize, input: &[Item]) -> Share {
        self.request(seat, input).share().unwrap()
    }

    /// Every member's honest share.
    pub fn shares(&self, input: &[Item]) -> Vec<Share> {
        (0..self.members.len()).map(|seat| self.share(seat, input)).collect()
    }

    /// Gives `shares` one by one to a collector at the last member, until it is done.
    pub fn collect<'a>(&self, input: &[Item], shares: impl IntoIterator<Item = &'a Share>) -> State {
        self.request(self.members.len() - 1, input).collector().feed(shares)
    }

    /// The right result: the known plaintexts, or else what an honest quorum gives.
    pub fn truth(&self, input: &[Item]) -> Vec<Output> {
        if self.decrypts() {
            return input.iter().map(|item| item.truth.clone().unwrap()).collect();
        }
        let shares: Vec<Share> = (0..self.quorum()).map(|seat| self.share(seat, input)).collect();
        let outputs = self.collect(input, &shares).done().outputs;
        assert_eq!(outputs.len(), input.len());
        if let Ok(key) = self.committee().key::<Sign>(&self.spec.name) {
            for (item, signature) in input.iter().zip(&outputs) {
                key.public().verify(&item.data, signature.as_ref().unwrap()).unwrap();
            }
        }
        outputs
    }
}

/// Why a share was refused. Any other outcome fails the test.
#[track_caller]
pub fn rejection<T>(result: quorate::Result<T>) -> Rejection {
    match result.err() {
        Some(Error::Share { reason, .. }) => reason,
        other => panic!("expected a rejected share, and got {other:?}"),
    }
}
