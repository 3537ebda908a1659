//! The run file: what a member must remember to resume a run after a crash.
//!
//! It is a row of frames, each of which is written and synced at once. A crash can tear only the last, and
//! reading stops at the first frame that is not whole.

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::base::message::{Bytes, ToTheEnd};
use quorate_common::internal::base::wire::{Format, Reader};
use quorate_common::internal::math::transcript::Transcript;
use quorate_common::{Error, MemberId, Result, message};
use zeroize::Zeroizing;

use crate::Sealed;

const FORMAT: Format = Format { what: "run file", magic: *b"QRrf", version: 1 };

message! {
    /// What is saved at one time.
    #[derive(Default)]
    pub struct Frame<'a> {
        /// The sealed seed of the enclave's keys.
        pub seed: Option<Bytes<'a>>,
        /// The sealed keys of the new epoch.
        pub keys: Option<Bytes<'a>>,
        /// This member's entries and letters before they go out, and letters to it before it reports them.
        pub envelopes: ToTheEnd<Bytes<'a>>,
    }
}

/// Where the next frame goes, and whose run the file is.
pub struct RunFile {
    roster: [u8; 32],
    member: MemberId,
    len: usize,
}

impl RunFile {
    /// Reads the whole frames of a file, which may be empty.
    pub fn open(bytes: &[u8], roster: [u8; 32], member: MemberId) -> Result<(Self, Vec<Frame<'_>>)> {
        let (mut file, mut frames) = (Self { roster, member, len: 0 }, Vec::new());
        let opening = file.opening();
        if opening.starts_with(bytes) {
            return Ok((file, frames));
        }
        FORMAT.reader(bytes)?;
        let mut rest = bytes.strip_prefix(opening.as_slice()).map(|rest| Reader::new(FORMAT.what, rest));
        let rest =
            rest.as_mut().ok_or_else(|| Error::invalid(FORMAT.what, "it is of another roster or member"))?;
        while let (Ok(frame), Ok(sum)) = (rest.bytes(bytes.len()), rest.array())
            && checksum(frame) == *sum
        {
            frames.push(Frame::from_bytes(FORMAT.what, frame)?);
            file.len = bytes.len() - rest.clone().rest().len();
        }
        Ok((file, frames))
    }

    fn opening(&self) -> Vec<u8> {
        let mut out = FORMAT.writer(34);
        out.raw(&self.roster).member(self.member);
        out.finish()
    }

    /// Gives the offset and the bytes that add `frame` to the file.
    pub fn append(&mut self, frame: &Frame<'_>) -> (u64, Sealed) {
        let (offset, frame) = (self.len, Zeroizing::new(frame.to_bytes()));
        let opening = if offset == 0 { self.opening() } else { Vec::new() };
        let framed = Zeroizing::new((Bytes::from(frame.as_slice()), checksum(&frame)).to_bytes());
        let bytes = [opening.as_slice(), &framed].concat();
        self.len += bytes.len();
        (offset as u64, bytes.into())
    }
}

fn checksum(frame: &[u8]) -> [u8; 32] {
    Transcript::new("run file checksum").bytes(frame).digest()
}
