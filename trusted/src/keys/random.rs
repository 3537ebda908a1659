//! A [`Stream`] under the older `rand_core` that the `fn-dsa` and `cggmp24` crates take.

use quorate_common::internal::math::transcript::Stream;

/// Draws from the stream, and never fails.
pub struct Random(pub Stream);

impl rand_core::RngCore for Random {
    fn next_u32(&mut self) -> u32 {
        u32::from_le_bytes(*self.0.array())
    }

    fn next_u64(&mut self) -> u64 {
        u64::from_le_bytes(*self.0.array())
    }

    fn fill_bytes(&mut self, out: &mut [u8]) {
        self.0.fill(out);
    }

    fn try_fill_bytes(&mut self, out: &mut [u8]) -> Result<(), rand_core::Error> {
        self.0.fill(out);
        Ok(())
    }
}

impl rand_core::CryptoRng for Random {}
