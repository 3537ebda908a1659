//! What each operation's files stand for.

use std::num::NonZeroU64;

use quorate::{
    Batch, Ciphertext, Coin, CoinValue, Decrypt, Decryption, Done, Key, Operation, Progress, PublicKey,
    Request, Share, Sign, Signature, Toss, Work,
};

pub const LABEL: &[u8] = b"golden";
const TEXT: &[u8; 32] = b"thirty-two bytes, like a digest.";

pub type Files<'a> = &'a dyn Fn(&str) -> Vec<u8>;

pub trait Sample: Operation {
    /// The bytes of the file `input`.
    fn make(key: &PublicKey<Self>) -> Vec<u8>;
    fn input(bytes: &[u8]) -> Self::Input<'_>;
    /// The bytes of the file `result`.
    fn result(output: &Self::Output) -> &[u8];
    /// Further files, by name.
    fn extras(output: &Self::Output) -> Vec<(&'static str, Vec<u8>)>;
    /// What a client can check.
    fn verify(key: &PublicKey<Self>, input: &[u8], output: &Self::Output);

    fn check(key: &PublicKey<Self>, input: &[u8], output: &Self::Output, stored: Files<'_>) {
        Self::verify(key, input, output);
        Self::extras(output).into_iter().for_each(|(file, bytes)| assert_eq!(stored(file), bytes));
    }
}

impl Sample for Sign {
    fn make(_: &PublicKey<Self>) -> Vec<u8> {
        TEXT.into()
    }

    fn input(message: &[u8]) -> &[u8] {
        message
    }

    fn result(signature: &Signature) -> &[u8] {
        signature.as_bytes()
    }

    fn extras(_: &Signature) -> Vec<(&'static str, Vec<u8>)> {
        Vec::new()
    }

    fn verify(key: &PublicKey<Self>, message: &[u8], signature: &Signature) {
        key.verify(message, signature.as_bytes()).unwrap();
    }
}

impl Sample for Decrypt {
    fn make(key: &PublicKey<Self>) -> Vec<u8> {
        key.encrypt(LABEL, TEXT).unwrap()
    }

    fn input(bytes: &[u8]) -> Ciphertext<'_> {
        Ciphertext::new(LABEL, bytes)
    }

    fn result(decryption: &Decryption) -> &[u8] {
        decryption.plaintext().unwrap()
    }

    fn extras(decryption: &Decryption) -> Vec<(&'static str, Vec<u8>)> {
        decryption.opening().map(|opening| ("opening", opening.into())).into_iter().collect()
    }

    fn verify(key: &PublicKey<Self>, bytes: &[u8], decryption: &Decryption) {
        assert_eq!(Self::result(decryption), TEXT);
        if let Some(opening) = decryption.opening() {
            assert_eq!(&key.decrypt_with(Self::input(bytes), opening).unwrap(), decryption);
        }
    }
}

impl Sample for Coin {
    fn make(_: &PublicKey<Self>) -> Vec<u8> {
        7u64.to_be_bytes().into()
    }

    fn input(number: &[u8]) -> Toss<'_> {
        Toss::new(LABEL, u64::from_be_bytes(*number.first_chunk().unwrap()))
    }

    fn result(coin: &CoinValue) -> &[u8] {
        coin.as_bytes()
    }

    fn extras(coin: &CoinValue) -> Vec<(&'static str, Vec<u8>)> {
        let pick = coin.pick(NonZeroU64::new(1_000_003).unwrap()).to_be_bytes();
        [("pick", pick.into())].into_iter().chain(coin.proof().map(|proof| ("proof", proof.into()))).collect()
    }

    fn verify(key: &PublicKey<Self>, number: &[u8], coin: &CoinValue) {
        if let Some(proof) = coin.proof() {
            assert_eq!(&key.verify(Self::input(number), proof).unwrap(), coin);
        }
    }
}

pub fn single<O: Sample>(key: &Key<O>, input: &[u8]) -> Request<O> {
    key.request(O::input(input)).unwrap()
}

/// The input, then 32 zeros, which are no ciphertext, then the input again.
pub fn batch<O: Sample>(key: &Key<O>, input: &[u8]) -> Request<Batch<O>> {
    key.batch([input, &[0; 32], input].map(O::input)).unwrap()
}

pub fn collect<W: Work>(request: &Request<W>, shares: &[Share]) -> Done<W::Output> {
    let mut collector = request.collector();
    shares.iter().for_each(|share| collector.insert(share.clone()).unwrap());
    let Progress::Done(done) = collector.poll().unwrap() else { panic!("{request:?} gave no result") };
    done
}
