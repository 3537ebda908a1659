//! Fresh inputs for each operation, and the check of each result.

use quorate::{Ciphertext, Coin, CoinValue, Decrypt, Decryption, Key, Operation, Sign, Signature, Toss};

/// An operation that can be benchmarked.
pub trait Workload: Operation {
    /// An input, with what it takes to check its result.
    type Case: Send + Sync;

    /// A random 32-byte message, 1 KiB plaintext or toss.
    fn fresh(key: &Key<Self>) -> Self::Case;
    /// The input.
    fn input(case: &Self::Case) -> Self::Input<'_>;
    /// Panics unless `output` is right. `again` has other members compute it, where nothing else can tell.
    fn check(key: &Key<Self>, case: &Self::Case, output: &Self::Output, again: impl FnOnce() -> Self::Output);
}

impl Workload for Sign {
    type Case = [u8; 32];

    fn fresh(_: &Key<Self>) -> [u8; 32] {
        rand::random()
    }

    fn input(message: &[u8; 32]) -> &[u8] {
        message
    }

    fn check(key: &Key<Self>, message: &[u8; 32], signature: &Signature, _: impl FnOnce() -> Signature) {
        key.public().verify(message, signature.as_bytes()).unwrap();
    }
}

impl Workload for Decrypt {
    type Case = ([u8; 1024], Vec<u8>);

    fn fresh(key: &Key<Self>) -> Self::Case {
        let plaintext: [u8; 1024] = rand::random();
        (plaintext, key.public().encrypt(b"", &plaintext).unwrap())
    }

    fn input((_, ciphertext): &Self::Case) -> Ciphertext<'_> {
        Ciphertext::new(b"", ciphertext)
    }

    fn check(
        _: &Key<Self>,
        (plaintext, _): &Self::Case,
        output: &Decryption,
        _: impl FnOnce() -> Decryption,
    ) {
        assert_eq!(output.plaintext(), Ok(&plaintext[..]));
    }
}

impl Workload for Coin {
    type Case = u64;

    fn fresh(_: &Key<Self>) -> u64 {
        rand::random()
    }

    fn input(number: &u64) -> Toss<'_> {
        Toss::new(b"leader", *number)
    }

    fn check(key: &Key<Self>, number: &u64, coin: &CoinValue, again: impl FnOnce() -> CoinValue) {
        let expected =
            coin.proof().map_or_else(again, |proof| key.public().verify(Self::input(number), proof).unwrap());
        assert_eq!(*coin, expected);
    }
}
