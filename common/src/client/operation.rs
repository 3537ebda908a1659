//! The three things that a key can do, as types, with what each takes and gives.

use alloc::vec::Vec;
use core::fmt::Debug;
use core::marker::PhantomData;

use crate::schemes::input::Item;
use crate::schemes::result::ItemResult;
use crate::{CoinValue, Decryption, Purpose, Scheme, Signature};

/// Signing: from a message to a [`Signature`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {}

/// Decrypting: from a [`Ciphertext`] to a [`Decryption`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Decrypt {}

/// Tossing a coin: from a [`Toss`] to a [`CoinValue`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Coin {}

/// An operation on many inputs at once. See [`Key::batch`](crate::Key::batch).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Batch<O>(PhantomData<O>);

/// A ciphertext from anyone, and the label that it must have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ciphertext<'a>(pub(crate) &'a [u8], pub(crate) &'a [u8]);

impl<'a> Ciphertext<'a> {
    /// `bytes` may be anything. If they are no ciphertext with this label, the outcome is *malformed*.
    pub fn new(label: &'a [u8], bytes: &'a [u8]) -> Self {
        Self(label, bytes)
    }

    pub(crate) fn item(self) -> Item<'a> {
        Item { label: self.0, data: self.1 }
    }
}

/// Names one coin of a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Toss<'a>(&'a [u8], [u8; 8]);

impl<'a> Toss<'a> {
    /// Coin `number` in the series `label`. Different tosses give unrelated coins.
    pub fn new(label: &'a [u8], number: u64) -> Self {
        Self(label, number.to_be_bytes())
    }

    pub(crate) fn item(&self) -> Item<'_> {
        Item { label: self.0, data: &self.1 }
    }
}

/// What a [`Request`](crate::Request) can ask for: an [`Operation`], or a [`Batch`] of one.
///
/// Only Quorate implements it.
pub trait Work: sealed::Sealed + Copy + Debug + Eq + Send + Sync + 'static {
    /// What a quorum's shares combine to.
    type Output: Clone + Debug + Eq + Send + Sync + 'static;

    #[doc(hidden)]
    fn output(scheme: Scheme, results: Vec<ItemResult>) -> Self::Output;
}

/// [`Sign`], [`Decrypt`] or [`Coin`]. Only Quorate implements it.
///
/// A request takes one message from each member. An [interactive](Scheme::is_interactive) key has jobs instead.
pub trait Operation: Work {
    /// What it works on.
    type Input<'a>: Copy;
    /// Its run-time name.
    const PURPOSE: Purpose;

    #[doc(hidden)]
    fn item<'a>(input: &'a Self::Input<'_>) -> Item<'a>;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! operation {
    ($name:ident, $input:ty => $output:ty, $item:expr) => {
        impl sealed::Sealed for $name {}

        impl Work for $name {
            type Output = $output;

            fn output(scheme: Scheme, mut results: Vec<ItemResult>) -> $output {
                <$output>::new(scheme, results.pop().unwrap_or_default())
            }
        }

        impl Operation for $name {
            type Input<'a> = $input;
            const PURPOSE: Purpose = Purpose::$name;

            fn item<'a>(input: &'a Self::Input<'_>) -> Item<'a> {
                $item(input)
            }
        }
    };
}

operation!(Sign, &'a [u8] => Signature, |message: &&'a [u8]| Item { label: &[], data: message });
operation!(Decrypt, Ciphertext<'a> => Decryption, |ciphertext: &Ciphertext<'a>| ciphertext.item());
operation!(Coin, Toss<'a> => CoinValue, Toss::item);

impl<O: Operation> sealed::Sealed for Batch<O> {}

impl<O: Operation> Work for Batch<O> {
    type Output = Vec<O::Output>;

    fn output(scheme: Scheme, results: Vec<ItemResult>) -> Self::Output {
        results.into_iter().map(|result| O::output(scheme, [result].into())).collect()
    }
}
