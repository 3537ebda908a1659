//! An operator's signing key.

use std::mem::MaybeUninit;

use quorate::Passphrase;
use quorate::setup::Identity;

use crate::arguments::{QuorateBuffer, QuorateBytes, QuorateText, required};
use crate::error::{QuorateError, create, free, guard};

/// An operator's Ed25519 key, which signs its part in a run.
pub struct QuorateIdentity(pub(crate) Identity);

/// The identity whose private key is `seed`: 32 secret, random bytes.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_identity_from_seed(
    seed: QuorateBytes<'_>,
    out: Option<&mut MaybeUninit<*mut QuorateIdentity>>,
) -> Option<Box<QuorateError>> {
    create(out, || Ok(QuorateIdentity(Identity::from_seed(seed.array("seed")?))))
}

/// Reads the file that `quorate identity new` wrote. `passphrase` is empty unless the file is encrypted.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_identity_read(
    path: QuorateText<'_>,
    passphrase: QuorateBytes<'_>,
    out: Option<&mut MaybeUninit<*mut QuorateIdentity>>,
) -> Option<Box<QuorateError>> {
    create(out, || {
        let passphrase = Some(passphrase.get("passphrase")?).filter(|bytes| !bytes.is_empty());
        let passphrase = passphrase.map(Passphrase::from_bytes).transpose()?;
        Ok(QuorateIdentity(Identity::read(path.path("path")?, passphrase.as_ref())?))
    })
}

/// Its public key of 32 bytes, as a roster lists it.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_identity_public_key(
    identity: Option<&QuorateIdentity>,
    buffer: QuorateBuffer<'_>,
    len: Option<&mut MaybeUninit<usize>>,
) -> Option<Box<QuorateError>> {
    guard(|| buffer.fill(len, || Ok(required(identity, "identity")?.0.public_key())))
}

/// Frees an identity.
#[unsafe(no_mangle)]
pub extern "C" fn quorate_identity_free(identity: Option<Box<QuorateIdentity>>) {
    free(identity);
}
