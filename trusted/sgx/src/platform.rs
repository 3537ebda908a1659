//! Randomness, sealing keys and reports, from the processor.

use alloc::format;
use alloc::vec::Vec;
use core::mem;

use quorate_common::{EnclaveKind, Refusal, RefusalKind};
use quorate_trusted::Platform;
use sgx_types::{
    sgx_create_report, sgx_get_key, sgx_key_request_t, sgx_read_rand, sgx_report_data_t, sgx_report_t,
    sgx_status_t, sgx_target_info_t,
};
use zeroize::Zeroizing;

use crate::sealing;

/// The processor, or Intel's imitation of it.
pub struct Sgx;

fn check(instruction: &str, status: sgx_status_t) -> Result<(), Refusal> {
    match status as u32 {
        0 => Ok(()),
        code => Err(Refusal::new(
            RefusalKind::Platform,
            format!("the processor's {instruction} failed with SGX status {code:#x}; try again"),
        )),
    }
}

impl Sgx {
    /// EREPORT.
    pub fn report(&self, target: &sgx_target_info_t, binding: &[u8; 64]) -> Result<sgx_report_t, Refusal> {
        let mut report = sgx_report_t::default();
        // SAFETY: all three arguments are live values inside the enclave.
        let status = unsafe { sgx_create_report(target, &sgx_report_data_t { d: *binding }, &mut report) };
        check("EREPORT", status).map(|()| report)
    }

    /// EGETKEY.
    pub fn key(&self, request: &sgx_key_request_t) -> Result<Zeroizing<[u8; 16]>, Refusal> {
        let mut key = Zeroizing::new([0; 16]);
        // SAFETY: both arguments are live values inside the enclave.
        match unsafe { sgx_get_key(request, &mut *key) } {
            sgx_status_t::SGX_ERROR_INVALID_CPUSVN => Err(Refusal::new(
                RefusalKind::Sealed,
                "the sealed state is from another machine, or from newer microcode than this one runs; \
                 open it where it was sealed, with that microcode or later",
            )),
            status => check("EGETKEY", status).map(|()| key),
        }
    }
}

impl Platform for Sgx {
    fn kind(&self) -> EnclaveKind {
        if cfg!(feature = "simulation") { EnclaveKind::Simulation } else { EnclaveKind::Dcap }
    }

    fn random(&self, out: &mut [u8]) -> Result<(), Refusal> {
        if out.is_empty() {
            return Ok(());
        }
        // SAFETY: the pointer and the length are those of one slice.
        check("RDRAND", unsafe { sgx_read_rand(out.as_mut_ptr(), out.len()) })
    }

    fn seal(&self, secret: &[u8]) -> Result<Vec<u8>, Refusal> {
        sealing::seal(secret)
    }

    fn unseal(&self, sealed: &[u8]) -> Result<Zeroizing<Vec<u8>>, Refusal> {
        sealing::unseal(sealed)
    }

    fn attest(&self, target: &[u8], binding: &[u8; 64]) -> Result<Vec<u8>, Refusal> {
        let target: [u8; 512] = target
            .try_into()
            .map_err(|_| Refusal::new(RefusalKind::Request, "the target of a report must be 512 bytes"))?;
        // SAFETY: TARGETINFO is integers without padding, so any 512 bytes are one.
        let target = unsafe { mem::transmute::<[u8; 512], sgx_target_info_t>(target) };
        let report = self.report(&target, binding)?;
        // SAFETY: REPORT is integers without padding, so all its bytes are initialised.
        Ok(unsafe { mem::transmute::<sgx_report_t, [u8; 432]>(report) }.into())
    }
}
