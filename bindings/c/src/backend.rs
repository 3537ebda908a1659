//! Where enclaves run.

use std::mem::MaybeUninit;

use quorate::{Backend, Passphrase};

use crate::arguments::{QuorateBytes, QuorateText};
use crate::error::{QuorateError, create, free};

/// Where enclaves run.
pub struct QuorateBackend(pub(crate) Backend);

/// Runs the trusted code in this process. It hides nothing from its host, and stores keys unencrypted.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_backend_software(
    out: Option<&mut MaybeUninit<*mut QuorateBackend>>,
) -> Option<Box<QuorateError>> {
    create(out, || Ok(QuorateBackend(Backend::software())))
}

/// As `quorate_backend_software`, but encrypts what it stores under the first line of `passphrase`.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_backend_software_with_passphrase(
    passphrase: QuorateBytes<'_>,
    out: Option<&mut MaybeUninit<*mut QuorateBackend>>,
) -> Option<Box<QuorateError>> {
    create(out, || {
        let passphrase = Passphrase::from_bytes(passphrase.get("passphrase")?)?;
        Ok(QuorateBackend(Backend::software_with_passphrase(passphrase)))
    })
}

/// Runs the signed SGX image at this path. The library must have been built with the `sgx` feature.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_backend_sgx(
    image: QuorateText<'_>,
    out: Option<&mut MaybeUninit<*mut QuorateBackend>>,
) -> Option<Box<QuorateError>> {
    create(out, || Ok(QuorateBackend(Backend::sgx(image.path("image")?)?)))
}

/// Frees a back end.
#[unsafe(no_mangle)]
pub extern "C" fn quorate_backend_free(backend: Option<Box<QuorateBackend>>) {
    free(backend);
}
