//! The SGX back end: shares an enclave among threads, and replaces it when it is lost.

mod provider;
mod quoting;
mod runtime;
mod status;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use quorate_common::internal::calls as call;
use quorate_common::{EnclaveKind, Error, Result, limits};

pub(super) use self::provider::fetch_collateral;
use self::runtime::Enclave;
use super::doctor::lacks;
use super::gate::Gate;
use super::heap;
use super::process::PerProcess;
use super::{Instance, LINKED_KIND, SgxImage, image};

/// An image in memory, so that replacing its file cannot change what a running member reloads.
pub(super) struct Loader {
    image: SgxImage,
    bytes: Vec<u8>,
}

impl Loader {
    pub(super) fn new(path: &Path) -> Result<Self> {
        let (image, bytes) = image::read(path)?;
        let refuse = |problem| Err(image::in_file(path, Error::invalid("enclave image", problem)));
        if image.kind() != LINKED_KIND {
            return refuse(match LINKED_KIND {
                EnclaveKind::Simulation => "it is for hardware, and this program was built with SGX_MODE=SIM",
                _ => "it is for the simulator, and this program was built with SGX_MODE=HW",
            });
        }
        if image.is_debug() {
            return refuse(
                "it is signed as a debug enclave, which hides nothing; sign it with `make enclave`",
            );
        }
        // The enclave cannot ask, and would crash at the first such instruction.
        if let Some(problem) = lacks(image.marker.instructions, has_instructions) {
            return Err(image::in_file(path, Error::Backend(problem)));
        }
        Ok(Self { image, bytes })
    }

    pub(super) fn image(&self) -> &SgxImage {
        &self.image
    }
}

/// Whether the processor has, and the system has turned on, the feature that Linux calls `flag`.
fn has_instructions(flag: &str) -> bool {
    match flag {
        "avx2" => is_x86_feature_detected!("avx2"),
        "bmi1" => is_x86_feature_detected!("bmi1"),
        "bmi2" => is_x86_feature_detected!("bmi2"),
        "adx" => is_x86_feature_detected!("adx"),
        "sha_ni" => is_x86_feature_detected!("sha"),
        "avx512f" => is_x86_feature_detected!("avx512f"),
        "avx512dq" => is_x86_feature_detected!("avx512dq"),
        "avx512vl" => is_x86_feature_detected!("avx512vl"),
        "avx512ifma" => is_x86_feature_detected!("avx512ifma"),
        _ => false,
    }
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.image.fmt(f)
    }
}

/// One member's enclave.
pub(super) struct Running {
    loader: Arc<Loader>,
    /// A forked child that entered its parent's enclave would share its threads and its reply slots.
    own: PerProcess<Own>,
    /// The call that unsealed the keys, which brings a fresh enclave to the same state.
    open: OnceLock<Vec<u8>>,
    /// The greatest weight in the committee of those keys.
    weight: OnceLock<usize>,
}

/// What no two processes may share.
struct Own {
    gate: Gate,
    /// Empty from the loss of an enclave, or from a fork, until the next one is ready.
    enclave: Mutex<Option<Arc<Enclave>>>,
}

impl Own {
    fn new(enclave: Option<Enclave>) -> Self {
        Self { gate: Gate::new(), enclave: Mutex::new(enclave.map(Arc::new)) }
    }
}

impl Running {
    pub(super) fn start(loader: Arc<Loader>) -> Result<Self> {
        let own = PerProcess::new(Own::new(Some(Enclave::load(&loader.bytes)?)));
        Ok(Self { loader, own, open: OnceLock::new(), weight: OnceLock::new() })
    }

    fn own(&self) -> &Own {
        self.own.get(|| Own::new(None))
    }

    /// The enclave, loaded again if it was lost. Other callers wait meanwhile.
    fn enclave(&self) -> Result<Arc<Enclave>> {
        let mut current = self.own().enclave.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(enclave) = &*current {
            return Ok(Arc::clone(enclave));
        }
        let enclave = Enclave::load(&self.loader.bytes)?;
        if let Some(open) = self.open.get() {
            // Nobody else can reach this enclave yet, so every slot is free.
            call::payload(&enclave.call(0, open)?)?;
        }
        tracing::warn!(
            "the enclave was lost, or stayed with the parent of a fork, and has been loaded again"
        );
        Ok(Arc::clone(current.insert(Arc::new(enclave))))
    }

    /// Forgets `lost`, unless another caller has replaced it already.
    fn discard(&self, lost: &Arc<Enclave>) {
        self.own()
            .enclave
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take_if(|now| Arc::ptr_eq(now, lost));
    }
}

impl Instance for Running {
    fn call(&self, request: &[u8]) -> Result<Vec<u8>> {
        limits::check("bytes in a call", request.len(), call::MAX_MESSAGE)?;
        let name = request.first().copied().unwrap_or_default();
        let permit = self.own().gate.enter(heap::need(request, self.weight.get().copied().unwrap_or(1)));
        let mut retried = false;
        loop {
            let enclave = self.enclave()?;
            let status = match enclave.call(permit.slot, request) {
                Ok(reply) => {
                    if name == call::OPEN && call::payload(&reply).is_ok() {
                        self.open.get_or_init(|| request.into());
                        self.weight.get_or_init(|| heap::heaviest(request));
                    }
                    return Ok(reply);
                }
                Err(status) => status,
            };
            if status.is_lost() || status.is_crashed() {
                self.discard(&enclave);
            }
            // A request that crashed one enclave would crash the next.
            if !status.is_lost() || retried {
                return Err(status.into());
            }
            if name >= call::SETUP {
                return Err(Error::Backend(
                    "the enclave was lost during set-up, perhaps to a suspend, and its secrets with it; run the \
                     set-up again with a new start time"
                        .into(),
                ));
            }
            retried = true;
        }
    }

    fn attestation_target(&self) -> Result<Vec<u8>> {
        match LINKED_KIND {
            EnclaveKind::Simulation => Ok(vec![0; quoting::TARGET]),
            _ => quoting::with_library(quoting::Library::target),
        }
    }

    fn quote(&self, report: Vec<u8>) -> Result<Vec<u8>> {
        let body = match LINKED_KIND {
            EnclaveKind::Simulation => report,
            _ => quoting::with_library(|library| library.quote(&report))?,
        };
        Ok([&[LINKED_KIND.code()], &body[..]].concat())
    }
}
