//! The one way in which Quorate hashes: SHA-512 over a domain and length-prefixed fields.

use alloc::vec::Vec;
use core::convert::Infallible;

use rand_core::{TryCryptoRng, TryRng, utils};
use sha2::{Digest, Sha512};
use zeroize::Zeroizing;

use crate::math::group::{Field, Group};

/// A hash in progress. Its state is wiped when it is dropped, so it may absorb secrets.
#[derive(Clone)]
#[must_use]
pub struct Transcript(Sha512);

impl Transcript {
    /// Starts a hash whose first field is `"quorate/1/"` followed by `domain`.
    pub fn new(domain: &'static str) -> Self {
        const PREFIX: &str = "quorate/1/";
        let len = (PREFIX.len() + domain.len()) as u64;
        Self(Sha512::new().chain_update(len.to_be_bytes()).chain_update(PREFIX).chain_update(domain))
    }

    /// Absorbs a field, in place.
    pub fn append(&mut self, field: &[u8]) {
        self.0.update((field.len() as u64).to_be_bytes());
        self.0.update(field);
    }

    /// Absorbs a field.
    pub fn bytes(mut self, field: &[u8]) -> Self {
        self.append(field);
        self
    }

    /// Absorbs a number, as a field of eight bytes.
    pub fn number(self, number: u64) -> Self {
        self.bytes(&number.to_be_bytes())
    }

    /// Absorbs a point's encoding.
    pub fn point<G: Group>(self, point: &G) -> Self {
        self.bytes(point.to_bytes().as_ref())
    }

    /// The whole hash.
    pub fn wide(self) -> [u8; 64] {
        self.0.finalize().into()
    }

    /// The first half of the hash.
    pub fn digest(self) -> [u8; 32] {
        self.wide().first_chunk().copied().unwrap_or_default()
    }

    /// The first half of the hash, as a secret.
    pub fn secret(self) -> Zeroizing<[u8; 32]> {
        let wide = Zeroizing::new(self.wide());
        let mut half = Zeroizing::new([0; 32]);
        half.iter_mut().zip(wide.iter()).for_each(|(to, from)| *to = *from);
        half
    }

    /// The hash, reduced to a scalar.
    pub fn scalar<F: Field>(self) -> F {
        F::from_wide(&Zeroizing::new(self.wide()))
    }

    /// Any number of bytes that depend on all that was absorbed.
    pub fn stream(self) -> Stream {
        Stream(Transcript::new("stream").bytes(self.secret().as_ref()), 0)
    }

    /// `count` factors of 128 bits, one for each equation of a batch check. The first is 1, which loses
    /// nothing: an error in that term alone cannot cancel.
    pub fn short_batch_factors(self, count: usize) -> Vec<u128> {
        let mut bytes = alloc::vec![[0; 16]; count.saturating_sub(1)];
        if count > 1 {
            self.stream().fill(bytes.as_flattened_mut());
        }
        core::iter::once(1).chain(bytes.into_iter().map(u128::from_le_bytes)).take(count).collect()
    }

    /// The same factors, as scalars.
    pub fn batch_factors<F: Field>(self, count: usize) -> Vec<F> {
        self.short_batch_factors(count).into_iter().map(F::from_u128).collect()
    }
}

/// A deterministic generator: SHA-512 of a seed and a counter.
pub struct Stream(Transcript, u64);

impl Stream {
    /// Fills `out` from fresh blocks.
    pub fn fill(&mut self, out: &mut [u8]) {
        for chunk in out.chunks_mut(64) {
            let block = Zeroizing::new(self.0.clone().number(self.1).wide());
            self.1 = self.1.wrapping_add(1);
            chunk.iter_mut().zip(block.iter()).for_each(|(to, from)| *to = *from);
        }
    }

    /// The next `N` bytes.
    pub fn array<const N: usize>(&mut self) -> Zeroizing<[u8; N]> {
        let mut out = Zeroizing::new([0; N]);
        self.fill(out.as_mut());
        out
    }

    /// The next scalar.
    pub fn scalar<F: Field>(&mut self) -> F {
        F::from_wide(&self.array())
    }
}

impl TryRng for Stream {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, out: &mut [u8]) -> Result<(), Infallible> {
        self.fill(out);
        Ok(())
    }
}

impl TryCryptoRng for Stream {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moving_a_boundary_between_fields_changes_the_hash() {
        let hash = |a: &[u8], b: &[u8]| Transcript::new("test").bytes(a).bytes(b).digest();
        assert_ne!(hash(b"ab", b"c"), hash(b"a", b"bc"));
        assert_ne!(Transcript::new("ab").bytes(b"c").digest(), Transcript::new("a").bytes(b"bc").digest());
    }

    #[test]
    fn a_stream_never_repeats_a_block() {
        let mut stream = Transcript::new("test").stream();
        assert_ne!(stream.array::<64>(), stream.array::<64>());
    }
}
