//! Where a member's trusted code runs.

pub(crate) mod collateral;
#[allow(missing_docs, reason = "only the `quorate` command uses it")]
pub mod doctor;
#[cfg(any(test, feature = "sgx"))]
mod gate;
#[cfg(any(test, feature = "sgx"))]
mod heap;
mod image;
#[cfg(any(test, feature = "sgx"))]
mod pages;
#[cfg(any(test, feature = "sgx"))]
mod process;
#[cfg(any(test, feature = "sgx"))]
mod remedies;
#[cfg(feature = "sgx")]
#[allow(unsafe_code, reason = "calls Intel's C libraries")]
mod sgx;
mod software;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

pub use image::SgxImage;
use quorate_common::internal::calls as call;
use quorate_common::{EnclaveKind, Error, Result};
use quorate_trusted::Enclave;
pub(crate) use software::Software;

use self::software::Encrypting;
use crate::Passphrase;

/// The kind of image that Intel's runtime can load, where the `sgx` feature links it.
const LINKED_KIND: EnclaveKind =
    if cfg!(sgx_simulation) { EnclaveKind::Simulation } else { EnclaveKind::Dcap };

/// One running enclave. Every back end speaks the same bytes.
pub(crate) trait Instance: Send + Sync {
    /// Makes one call. An error means that the enclave did not answer: its refusals are replies.
    fn call(&self, request: &[u8]) -> Result<Vec<u8>>;

    /// The target for which the enclave must make a report.
    fn attestation_target(&self) -> Result<Vec<u8>>;

    /// Turns such a report into evidence that other machines can check.
    fn quote(&self, report: Vec<u8>) -> Result<Vec<u8>>;
}

/// What runs a member's trusted code: this process, or an SGX enclave.
///
/// Each member that is opened with it gets an enclave of its own.
///
/// ```
/// use quorate::{Backend, EnclaveKind};
///
/// let backend = match std::env::var_os("MY_ENCLAVE_IMAGE") {
///     Some(image) => Backend::sgx(image)?,
///     None => Backend::software(),
/// };
/// if backend.kind() != EnclaveKind::Dcap {
///     eprintln!("this back end hides nothing from its host");
/// }
/// # Ok::<(), quorate::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Backend {
    #[cfg(feature = "sgx")]
    sgx: Option<Arc<sgx::Loader>>,
    passphrase: Option<Passphrase>,
}

impl Backend {
    /// Runs the trusted code in this process.
    ///
    /// **It hides nothing from its host**, and stores keys unencrypted. It is right for tests and for
    /// standard keys, which assume no enclave.
    pub fn software() -> Self {
        Self {
            #[cfg(feature = "sgx")]
            sgx: None,
            passphrase: None,
        }
    }

    /// The software back end, with keys that are encrypted at rest.
    ///
    /// Set-up and handover encrypt what they store. Keys that were stored unencrypted still open, and stay
    /// as they are. A wrong or missing passphrase is a [`Refusal`](crate::Refusal) of the kind
    /// [`Sealed`](crate::RefusalKind::Sealed). Keys that are open lie unencrypted in this process's memory.
    pub fn software_with_passphrase(passphrase: Passphrase) -> Self {
        Self {
            #[cfg(feature = "sgx")]
            sgx: None,
            passphrase: Some(passphrase),
        }
    }

    /// Runs the trusted code in SGX enclaves, loaded from the signed image at this path.
    ///
    /// The file is read once, now. Any number of threads can use one enclave, and one that a suspend
    /// has destroyed is loaded again. A child that `fork` makes loads its own. An image for Intel's
    /// simulator hides nothing from its host.
    ///
    /// # Errors
    ///
    /// If this crate was built without its `sgx` feature, if the file is not a signed Quorate image, or
    /// if it and this program were built for different values of `SGX_MODE`.
    pub fn sgx(image: impl AsRef<Path>) -> Result<Self> {
        #[cfg(feature = "sgx")]
        return Ok(Self { sgx: Some(Arc::new(sgx::Loader::new(image.as_ref())?)), passphrase: None });
        #[cfg(not(feature = "sgx"))]
        Err(image::in_file(
            image.as_ref(),
            Error::invalid("back end", "this program was built without SGX; build it with `--features sgx`"),
        ))
    }

    /// The image that it loads, unless it is the software back end.
    pub(crate) fn image(&self) -> Option<&SgxImage> {
        #[cfg(feature = "sgx")]
        return self.sgx.as_deref().map(sgx::Loader::image);
        #[cfg(not(feature = "sgx"))]
        None
    }

    /// The kind of enclave that it runs.
    pub fn kind(&self) -> EnclaveKind {
        self.image().map_or(EnclaveKind::Software, SgxImage::kind)
    }

    /// The measurement of the image that it loads. The software back end has none.
    pub fn measurement(&self) -> Option<[u8; 32]> {
        self.image().map(SgxImage::measurement)
    }

    /// Starts an SGX enclave and returns a DCAP quote from it, or in the simulator a report.
    ///
    /// The quote vouches for no keys. It shows that attestation works on this machine, and names the
    /// processor, whose collateral a roster must hold.
    pub fn sample_quote(&self) -> Result<Vec<u8>> {
        if self.image().is_none() {
            return Err(Error::invalid("back end", "the software back end makes no quotes"));
        }
        let instance = self.start()?;
        let mut request = call::start(quorate_edl::PROBE, 0);
        let reply = instance.call(request.raw(&instance.attestation_target()?).as_bytes())?;
        let evidence = instance.quote(call::payload(&reply)?.rest().into())?;
        // Its first byte is the kind, which only Quorate reads.
        Ok(evidence.into_iter().skip(1).collect())
    }

    /// Starts an enclave that holds nothing yet.
    pub(crate) fn start(&self) -> Result<Arc<dyn Instance>> {
        #[cfg(feature = "sgx")]
        if let Some(loader) = &self.sgx {
            return Ok(Arc::new(sgx::Running::start(Arc::clone(loader))?));
        }
        Ok(match &self.passphrase {
            Some(passphrase) => Arc::new(Enclave::new(Encrypting(passphrase.clone()))),
            None => Arc::new(Enclave::new(Software)),
        })
    }

    /// Starts the new enclave of a set-up or handover.
    pub(crate) fn start_for_run(&self) -> Result<Arc<dyn Instance>> {
        self.image().map_or(Ok(()), SgxImage::check_makes_keys)?;
        self.start()
    }
}
