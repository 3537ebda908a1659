//! Results: signatures, decryptions and coins.

use alloc::vec::Vec;
use core::fmt;
use core::num::NonZeroU64;

use ctutils::CtEq;

use crate::math::transcript::Transcript;
use crate::schemes::result::ItemResult;
use crate::{Flaw, Scheme};

/// A signature over exactly the bytes given, which ordinary verifiers of its scheme accept.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Signature {
    pub(crate) scheme: Scheme,
    bytes: Vec<u8>,
}

impl Signature {
    pub(crate) fn new(scheme: Scheme, mut result: ItemResult) -> Self {
        Self { scheme, bytes: core::mem::take(&mut result.value) }
    }

    /// Its fixed-size encoding.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }
}

impl fmt::Debug for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Signature({}, {})", self.scheme, hex::encode(&self.bytes))
    }
}

/// What a ciphertext turned out to be. All honest members find the same.
///
/// Any client can send a malformed ciphertext, so that is an outcome, not an error. The plaintext
/// is wiped when this is dropped, and `Debug` does not show it.
///
/// ```
#[doc = members_with!("mempool", "SplitEncryption")]
/// use quorate::{Ciphertext, Decrypt};
///
/// let key = members[0].key::<Decrypt>("mempool")?;
/// let bytes = key.public().encrypt(b"chain 7", b"pay 10")?;
/// let ciphertext = Ciphertext::new(b"chain 7", &bytes);
/// let request = key.request(ciphertext)?;
/// let verified = |i: usize| request.verify(&members[i].key::<Decrypt>("mempool")?.request(ciphertext)?.share()?);
/// let quorum = [verified(0)?, verified(1)?];
/// let decryption = request.combine(&quorum)?;
/// assert_eq!(decryption.plaintext()?, b"pay 10");
///
/// // A latecomer needs no shares.
/// assert_eq!(key.public().decrypt_with(ciphertext, decryption.opening().unwrap())?, decryption);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Decryption(ItemResult);

impl Decryption {
    pub(crate) fn new(_: Scheme, result: ItemResult) -> Self {
        Self(result)
    }

    /// The plaintext, or what is wrong with the ciphertext.
    pub fn plaintext(&self) -> Result<&[u8], Flaw> {
        self.0.flaw.map_or(Ok(&self.0.value), Err)
    }

    /// 32 bytes with which anyone reaches this same outcome, for this ciphertext alone, through
    /// [`PublicKey::decrypt_with`](crate::PublicKey::decrypt_with). They are as secret as the plaintext.
    ///
    /// Common keys give none. Nor does a ciphertext that fails the public check, which anyone can
    /// repeat, or one with [`Flaw::Seed`], for which see [`Done::proof`](crate::Done::proof).
    pub fn opening(&self) -> Option<&[u8]> {
        Some(self.0.witness.as_ref()?)
    }
}

impl PartialEq for Decryption {
    fn eq(&self, other: &Self) -> bool {
        self.0.flaw == other.0.flaw && self.0.value.as_slice().ct_eq(other.0.value.as_slice()).to_bool()
    }
}

impl Eq for Decryption {}

impl fmt::Debug for Decryption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.plaintext() {
            Ok(plaintext) => write!(f, "Decryption({} bytes)", plaintext.len()),
            Err(flaw) => write!(f, "Decryption(malformed: {flaw:?})"),
        }
    }
}

/// A coin: 32 bytes that depend on the key and the toss alone.
///
/// ```
#[doc = members_with!("leader", "SplitCoinBls")]
/// use std::num::NonZeroU64;
/// use quorate::{Coin, Progress, Toss};
///
/// let (key, toss) = (members[0].key::<Coin>("leader")?, Toss::new(b"epoch 1", 42));
/// let mut collector = key.request(toss)?.collector();
/// for member in &members[..2] {
///     collector.insert(member.key::<Coin>("leader")?.request(toss)?.share()?)?;
/// }
/// let Progress::Done(done) = collector.poll()? else { panic!("two are a quorum") };
///
/// let mut candidates = key.committee().members();
/// let place = done.output.pick(NonZeroU64::try_from(candidates.len() as u64)?);
/// println!("member {} leads", candidates.nth(place as usize).unwrap());
/// assert_eq!(key.public().verify(toss, done.output.proof().unwrap())?, done.output);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CoinValue {
    value: [u8; 32],
    proof: Option<[u8; 48]>,
}

impl CoinValue {
    pub(crate) fn new(_: Scheme, result: ItemResult) -> Self {
        Self {
            value: result.value.first_chunk().copied().unwrap_or_default(),
            proof: result.witness.and_then(|proof| proof.first_chunk().copied()),
        }
    }

    /// The value.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.value
    }

    /// For a BLS coin, 48 bytes that anyone can check with the public key.
    pub fn proof(&self) -> Option<&[u8]> {
        Some(self.proof.as_ref()?)
    }

    /// One of `0..choices`, each exactly as likely.
    pub fn pick(&self, choices: NonZeroU64) -> u64 {
        let mut draws = Transcript::new("coin pick").bytes(&self.value).number(choices.get()).stream();
        loop {
            // A draw from the last, incomplete run of `choices` numbers would favour small results.
            let draw = u64::from_be_bytes(*draws.array());
            if (draw - draw % choices).checked_add(choices.get() - 1).is_some() {
                return draw % choices;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn picking_has_no_bias_towards_small_numbers() {
        // Plain reduction would land in the lower half of this range two times in three.
        let choices = NonZeroU64::new(u64::MAX / 3 * 2).unwrap();
        let coins =
            (0..3000).map(|i| CoinValue { value: Transcript::new("test").number(i).digest(), proof: None });
        let low = coins.filter(|coin| coin.pick(choices) < choices.get() / 2).count();
        assert!((1400..1600).contains(&low), "{low}");
        assert_eq!(CoinValue { value: [0; 32], proof: None }.pick(NonZeroU64::MIN), 0);
    }
}
