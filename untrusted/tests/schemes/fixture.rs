//! The committee that the suite shares, and an input for each operation.

use std::sync::LazyLock;

use quorate::{
    Approvals, Backend, Ciphertext, Coin, CoinValue, Decrypt, Decryption, Forensics, Key, KeySpec, Member,
    Operation, Progress, Quorum, Request, Scheme, Share, Sign, Signature, Toss, Variant, Work,
};

pub struct Fixture {
    pub backend: Backend,
    pub members: Vec<Member>,
    pub sealed: Vec<quorate::Sealed>,
}

/// Every scheme, and each other setting that it has. Quorums alternate between `t+1` and `n-t`.
fn keys() -> Vec<KeySpec> {
    let mut keys = Vec::new();
    for &scheme in Scheme::ALL.iter().filter(|scheme| !scheme.is_interactive()) {
        let mut push = |suffix: &str, change: fn(&mut KeySpec)| {
            let mut key = KeySpec::new(
                format!("{scheme}{suffix}"),
                scheme,
                Quorum::new(2 + keys.len() as u16 % 2).unwrap(),
            );
            change(&mut key);
            keys.push(key);
        };
        push("", |_| ());
        if scheme.has_forensics() {
            push(".combinatorial", |key| key.forensics = Forensics::Combinatorial);
        }
        if scheme == Scheme::SplitCoin {
            push(".none", |key| key.forensics = Forensics::None);
        }
        if scheme.variant() == Variant::Common && !scheme.name().starts_with("common-signature-") {
            push(".mac", |key| key.approvals = Approvals::Mac);
        }
    }
    keys
}

/// Four members, of whom one may be faulty.
pub static FIXTURE: LazyLock<Fixture> = LazyLock::new(|| {
    let image = std::env::var_os("QUORATE_ENCLAVE").filter(|_| cfg!(feature = "sgx"));
    let backend = image.map_or_else(Backend::software, |image| Backend::sgx(image).unwrap());
    let made = quorate::setup::local(4, 1, &keys(), &backend).unwrap();
    let sealed: Vec<_> = made.members.iter().map(|member| member.sealed.clone()).collect();
    let members = made.open(&backend).unwrap();
    Fixture { backend, members, sealed }
});

/// An operation under test. Inputs are numbered, and each number gives another result.
pub trait Sample: Operation {
    type Owned: Sync;

    fn make(key: &Key<Self>, number: u8) -> Self::Owned;
    fn input(owned: &Self::Owned) -> Self::Input<'_>;
    /// Panics unless anyone can see that `output` is right, where anyone can.
    fn check(key: &Key<Self>, number: u8, output: &Self::Output);
}

/// Number 0 is empty.
pub fn text(number: u8) -> Vec<u8> {
    vec![number; usize::from(number) * 37]
}

impl Sample for Sign {
    type Owned = Vec<u8>;

    fn make(_: &Key<Self>, number: u8) -> Vec<u8> {
        text(number)
    }

    fn input(message: &Vec<u8>) -> &[u8] {
        message
    }

    fn check(key: &Key<Self>, number: u8, signature: &Signature) {
        key.public().verify(&text(number), signature.as_bytes()).unwrap();
        key.public().verify(b"another message", signature.as_bytes()).unwrap_err();
    }
}

impl Sample for Decrypt {
    type Owned = Vec<u8>;

    fn make(key: &Key<Self>, number: u8) -> Vec<u8> {
        key.public().encrypt(b"label", &text(number)).unwrap()
    }

    fn input(ciphertext: &Vec<u8>) -> Ciphertext<'_> {
        Ciphertext::new(b"label", ciphertext)
    }

    fn check(_: &Key<Self>, number: u8, decryption: &Decryption) {
        assert_eq!(decryption.plaintext(), Ok(&text(number)[..]));
    }
}

impl Sample for Coin {
    type Owned = u64;

    fn make(_: &Key<Self>, number: u8) -> u64 {
        number.into()
    }

    fn input(number: &u64) -> Toss<'_> {
        Toss::new(b"label", *number)
    }

    fn check(key: &Key<Self>, number: u8, coin: &CoinValue) {
        assert_eq!(coin.proof().is_some(), key.spec().scheme.name().ends_with("-bls"));
        if let Some(proof) = coin.proof() {
            assert_eq!(key.public().verify(Self::input(&number.into()), proof).as_ref(), Ok(coin));
            key.public().verify(Toss::new(b"other", number.into()), proof).unwrap_err();
        }
    }
}

/// Runs `test` with all members' handles on each key of this operation.
pub fn each_key<O: Sample>(test: impl Fn(&[Key<O>])) {
    let specs = Vec::from_iter(
        FIXTURE.members[0].committee().keys().filter(|spec| spec.scheme.purpose() == O::PURPOSE),
    );
    assert!(!specs.is_empty());
    for spec in specs {
        println!("key {}", spec.name);
        test(&FIXTURE.members.iter().map(|member| member.key(&spec.name).unwrap()).collect::<Vec<_>>());
    }
}

/// Turns each generic function into a test that runs it on every key.
macro_rules! for_every_key {
    ($(fn $name:ident<$O:ident>($keys:ident) $body:block)+) => {$(
        #[test]
        fn $name() {
            fn test<$O: $crate::fixture::Sample>($keys: &[quorate::Key<$O>]) $body
            $crate::fixture::each_key(test::<quorate::Sign>);
            $crate::fixture::each_key(test::<quorate::Decrypt>);
            $crate::fixture::each_key(test::<quorate::Coin>);
        }
    )+};
}
pub(crate) use for_every_key;

pub fn quorum<O: Sample>(key: &Key<O>) -> usize {
    key.spec().quorum.get().into()
}

/// Each member's share, after a trip through bytes.
pub fn shares<O: Sample>(keys: &[Key<O>], owned: &O::Owned) -> Vec<Share> {
    let bytes = keys.iter().map(|key| key.request(O::input(owned)).unwrap().share().unwrap().to_bytes());
    bytes.map(|bytes| Share::from_bytes(&bytes).unwrap()).collect()
}

/// Collects exactly these shares: it must wait until the last, and find none bad.
pub fn collect<W: Work>(request: &Request<W>, shares: &[Share]) -> W::Output {
    let mut collector = request.collector();
    let (last, first) = shares.split_last().unwrap();
    for share in first {
        assert!(matches!(collector.add(share.clone()).unwrap(), Progress::Waiting));
    }
    let Progress::Done(done) = collector.add(last.clone()).unwrap() else {
        panic!("a quorum gave no result")
    };
    assert!(done.bad_shares.is_empty() && done.proof.is_empty());
    assert!(matches!(collector.add(last.clone()).unwrap(), Progress::Closed));
    done.output
}
