//! The seed of an enclave's keys for one run, which a run over a log seals so that it can resume.
//!
//! It gives the validity, deal and transfer keys, and nothing else. Every polynomial, contribution and
//! nonce is fresh, so a host that replays the seed can repeat none of them.

use alloc::vec::Vec;

use quorate_common::internal::base::wire::Format;
use quorate_common::internal::math::transcript::{Stream, Transcript};
use quorate_common::{MemberId, Refusal, RefusalKind};
use zeroize::Zeroizing;

use crate::platform::{Platform, fresh};
use crate::state::Secret;

const FORMAT: Format = Format { what: "sealed seed of a run", magic: *b"QRrs", version: 1 };

pub struct Seed(Secret);

impl Seed {
    pub fn fresh(platform: &dyn Platform) -> Result<Self, Refusal> {
        fresh(platform).map(Self)
    }

    pub fn stream(&self) -> Stream {
        Transcript::new("set-up randomness").bytes(self.0.as_ref()).stream()
    }

    /// Seals it for this member's run of this roster.
    pub fn seal(
        &self,
        platform: &dyn Platform,
        roster: &[u8; 32],
        member: MemberId,
    ) -> Result<Zeroizing<Vec<u8>>, Refusal> {
        let mut out = FORMAT.writer(32 + 2 + 32);
        out.raw(roster).member(member).raw(self.0.as_ref());
        platform.seal(&Zeroizing::new(out.finish())).map(Zeroizing::new)
    }

    /// Opens what [`Seed::seal`] made for the same member and roster.
    pub fn unseal(
        platform: &dyn Platform,
        sealed: &[u8],
        roster: &[u8; 32],
        member: MemberId,
    ) -> Result<Self, Refusal> {
        let plain = platform.unseal(sealed)?;
        let mut reader = FORMAT.reader(&plain)?;
        if (reader.array()?, reader.member()?) != (roster, member) {
            return Err(Refusal::new(RefusalKind::Sealed, "this run file is of another roster or member"));
        }
        let seed = Zeroizing::new(*reader.array()?);
        reader.finish()?;
        Ok(Self(seed))
    }
}
