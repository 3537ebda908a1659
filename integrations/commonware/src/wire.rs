//! Votes and certificates, as they travel.

use bytes::BufMut;
use commonware_codec::{Buf, EncodeSize, Error, FixedSize, Read, ReadExt, Write};

/// Values for a [`Scheme`](crate::Scheme)'s `WIDTH`: the bytes that a key's share takes in a vote.
///
/// With a coin, add the two: `{ width::MAC + width::SPLIT }`.
pub mod width {
    /// A standard signature or coin key.
    pub const STANDARD: usize = 96;
    /// A split signature or coin key.
    pub const SPLIT: usize = 160;
    /// A common key with signed approvals.
    pub const COMMON: usize = 64;
    /// A common key with MAC approvals.
    pub const MAC: usize = 32;
    /// Room for any pair of keys, so that the variant stays a matter of configuration.
    pub const ANY: usize = 2 * SPLIT;
}

/// The body of a signature share, then that of a coin share if there is a coin, then zeros.
///
/// The engine fixes a vote's size in its type. It says what a vote is for, so no header is sent.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Vote<const WIDTH: usize>(pub(crate) [u8; WIDTH]);

impl<const WIDTH: usize> Vote<WIDTH> {
    pub(crate) fn padded(bodies: &[u8]) -> Option<Self> {
        let mut bytes = [0; WIDTH];
        bytes.get_mut(..bodies.len())?.copy_from_slice(bodies);
        Some(Self(bytes))
    }
}

impl<const WIDTH: usize> FixedSize for Vote<WIDTH> {
    const SIZE: usize = WIDTH;
}

impl<const WIDTH: usize> Write for Vote<WIDTH> {
    fn write(&self, out: &mut impl BufMut) {
        out.put_slice(&self.0);
    }
}

impl<const WIDTH: usize> Read for Vote<WIDTH> {
    type Cfg = ();

    fn read_cfg(buf: &mut impl Buf, _: &()) -> Result<Self, Error> {
        let mut bytes = [0; WIDTH];
        buf.try_copy_to_slice(&mut bytes).map_err(|_| Error::EndOfBuffer)?;
        Ok(Self(bytes))
    }
}

/// The committee's signature of a subject, and the proof of its round's coin if there is a coin.
///
/// It is encoded as a length byte, the signature, a flag byte and the proof.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Certificate {
    pub(crate) signature: Vec<u8>,
    pub(crate) proof: Option<[u8; 48]>,
}

impl Certificate {
    const LONGEST_SIGNATURE: usize = 64;
    pub(crate) const LONGEST: usize = 1 + Self::LONGEST_SIGNATURE + 1 + 48;

    /// An ordinary BLS or Ed25519 signature of [`Verifier::message`](crate::Verifier::message).
    pub fn signature(&self) -> &[u8] {
        &self.signature
    }
}

impl EncodeSize for Certificate {
    fn encode_size(&self) -> usize {
        1 + self.signature.len() + self.proof.encode_size()
    }
}

impl Write for Certificate {
    fn write(&self, out: &mut impl BufMut) {
        out.put_u8(self.signature.len() as u8);
        out.put_slice(&self.signature);
        self.proof.write(out);
    }
}

impl Read for Certificate {
    type Cfg = ();

    fn read_cfg(buf: &mut impl Buf, _: &()) -> Result<Self, Error> {
        let len = usize::from(u8::read(buf)?);
        if len > Self::LONGEST_SIGNATURE {
            return Err(Error::InvalidLength(len));
        }
        let mut signature = vec![0; len];
        buf.try_copy_to_slice(&mut signature).map_err(|_| Error::EndOfBuffer)?;
        Ok(Self { signature, proof: ReadExt::read(buf)? })
    }
}
