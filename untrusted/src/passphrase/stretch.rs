//! How a passphrase becomes a key: Argon2id's costs and salt, as a file states them.

use argon2::{Algorithm, Argon2, Block, Params, Version};
use quorate_common::internal::base::wire::{Reader, Writer};
use quorate_common::{Refusal, RefusalKind, Result};
use zeroize::Zeroizing;

// The costs are read before anything has been authenticated. These bounds leave room to raise them, and
// keep a hostile file to a few seconds.
const MAX_MEBIBYTES: u16 = 256;
const MAX_PASSES: u8 = 10;
const MAX_LANES: u8 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stretch {
    mebibytes: u16,
    passes: u8,
    lanes: u8,
    salt: [u8; 16],
}

impl Stretch {
    pub(super) const LEN: usize = 2 + 1 + 1 + 16;

    /// The second recommended option of RFC 9106, section 4. The first takes 2 GiB.
    pub(super) fn recommended(salt: [u8; 16]) -> Self {
        Self { mebibytes: 64, passes: 3, lanes: 4, salt }
    }

    pub(super) fn write(&self, out: &mut Writer) {
        out.u16(self.mebibytes).u8(self.passes).u8(self.lanes).raw(&self.salt);
    }

    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let (mebibytes, passes, lanes) = (reader.u16()?, reader.u8()?, reader.u8()?);
        let allowed = (1..=MAX_MEBIBYTES).contains(&mebibytes)
            && (1..=MAX_PASSES).contains(&passes)
            && (1..=MAX_LANES).contains(&lanes);
        if !allowed {
            return Err(reader.invalid(&format!(
                "it asks Argon2id for {mebibytes} MiB, {passes} passes and {lanes} lanes, and the limits are 1 to \
                 {MAX_MEBIBYTES}, 1 to {MAX_PASSES} and 1 to {MAX_LANES}"
            )));
        }
        Ok(Self { mebibytes, passes, lanes, salt: *reader.array()? })
    }

    pub(super) fn derive(&self, passphrase: &[u8]) -> Result<Zeroizing<[u8; 32]>, Refusal> {
        let failed = |cause: &dyn std::fmt::Display| {
            let detail = format!("Argon2id could not run in {} MiB: {cause}", self.mebibytes);
            Refusal::new(RefusalKind::Platform, detail)
        };
        let params =
            Params::new(u32::from(self.mebibytes) << 10, self.passes.into(), self.lanes.into(), None)
                .map_err(|error| failed(&error))?;
        // The key follows from the last blocks, and `argon2` does not wipe memory that it allocates itself.
        let mut memory = Zeroizing::new(Vec::new());
        memory.try_reserve_exact(params.block_count()).map_err(|error| failed(&error))?;
        memory.resize(params.block_count(), Block::new());
        let mut key = Zeroizing::new([0; 32]);
        Argon2::new(Algorithm::Argon2id, Version::V0x13, params)
            .hash_password_into_with_memory(passphrase, &self.salt, &mut *key, memory.as_mut_slice())
            .map_err(|error| failed(&error))?;
        Ok(key)
    }
}
