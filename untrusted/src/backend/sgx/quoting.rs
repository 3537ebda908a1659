//! Turns a report into a DCAP quote, with Intel's quoting library (`sgx_dcap_ql_wrapper.h`).
//!
//! The library is loaded on first use, so a member needs it only for set-up and handover.

use std::mem;
use std::sync::{Mutex, PoisonError};

use quorate_common::{Error, Result, limits};
use sgx_types::{sgx_report_t, sgx_target_info_t};

use crate::attestation::MAX_EVIDENCE;
use crate::backend::doctor::Host;
use crate::backend::remedies;
use crate::backend::remedies::quoting::{ATT_KEY_NOT_INITIALIZED, ENCLAVE_LOST};

/// The length of a TARGETINFO.
pub(super) const TARGET: usize = 512;
const REPORT: usize = 432;
const SUCCESS: u32 = 0;
const FILE: &str = "libsgx_dcap_ql.so.1";

/// The library's three steps, in the order in which they must be called.
pub(super) struct Library {
    get_target_info: unsafe extern "C" fn(*mut sgx_target_info_t) -> u32,
    get_quote_size: unsafe extern "C" fn(*mut u32) -> u32,
    get_quote: unsafe extern "C" fn(*const sgx_report_t, u32, *mut u8) -> u32,
}

/// Runs `work` alone with the library, whose state is global.
pub(super) fn with_library<T>(work: impl FnOnce(&Library) -> Result<T>) -> Result<T> {
    static LIBRARY: Mutex<Option<Library>> = Mutex::new(None);
    let mut loaded = LIBRARY.lock().unwrap_or_else(PoisonError::into_inner);
    let library = match &mut *loaded {
        Some(library) => library,
        empty => empty.insert(Library::load(FILE)?),
    };
    work(library)
}

impl Library {
    fn load(file: &str) -> Result<Self> {
        // SAFETY: the library's initialisers ask nothing of the caller, and the types are those of its
        // header. It is never unloaded, so the pointers stay valid.
        let loaded = (|| unsafe {
            let library = mem::ManuallyDrop::new(libloading::Library::new(file)?);
            Ok(Self {
                get_target_info: *library.get("sgx_qe_get_target_info")?,
                get_quote_size: *library.get("sgx_qe_get_quote_size")?,
                get_quote: *library.get("sgx_qe_get_quote")?,
            })
        })();
        loaded.map_err(|error| not_loaded(&error, "libsgx-dcap-ql"))
    }

    /// Starts the quoting enclave, and names it as the target of a report.
    pub(super) fn target(&self) -> Result<Vec<u8>> {
        let mut target = sgx_target_info_t::default();
        // SAFETY: the function fills one TARGETINFO, which is integers without padding.
        unsafe {
            check((self.get_target_info)(&mut target))?;
            Ok(mem::transmute::<sgx_target_info_t, [u8; TARGET]>(target).into())
        }
    }

    /// Has the quoting enclave check a report that was made for it, and sign it.
    pub(super) fn quote(&self, report: &[u8]) -> Result<Vec<u8>> {
        let report = report
            .try_into()
            .map_err(|_| Error::Backend("the enclave's report has a wrong length".into()))?;
        // SAFETY: REPORT is integers without padding, so any 432 bytes are one.
        let report = unsafe { mem::transmute::<[u8; REPORT], sgx_report_t>(report) };
        let mut attempt = self.attempt(&report)?;
        if let (ATT_KEY_NOT_INITIALIZED | ENCLAVE_LOST, _) = attempt {
            self.target()?;
            attempt = self.attempt(&report)?;
        }
        check(attempt.0).map(|()| attempt.1)
    }

    fn attempt(&self, report: &sgx_report_t) -> Result<(u32, Vec<u8>)> {
        let mut size = 0;
        // SAFETY: the function writes one integer.
        let status = unsafe { (self.get_quote_size)(&mut size) };
        if status != SUCCESS {
            return Ok((status, Vec::new()));
        }
        limits::check("bytes in a quote", size as usize, MAX_EVIDENCE - 1)?;
        let mut quote = vec![0; size as usize];
        // SAFETY: the function reads one report, and writes at most `size` bytes.
        Ok((unsafe { (self.get_quote)(report, size, quote.as_mut_ptr()) }, quote))
    }
}

pub(super) fn not_loaded(error: &libloading::Error, package: &str) -> Error {
    let cause = std::error::Error::source(error).unwrap_or(error);
    Error::Backend(format!("one of Intel's libraries cannot be loaded ({cause}); install {package}"))
}

pub(super) fn check(status: u32) -> Result<()> {
    if status == SUCCESS { Ok(()) } else { Err(remedies::of_quoting(status, &Host::this())) }
}

/// The real library needs hardware. These tests hold the calling sequence to its header, with stand-ins.
#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    thread_local!(static STARTED: Cell<bool> = const { Cell::new(false) });

    unsafe extern "C" fn get_target_info(target: *mut sgx_target_info_t) -> u32 {
        STARTED.set(true);
        // SAFETY: the caller passes one TARGETINFO.
        unsafe { (*target).mr_enclave.m = [7; 32] };
        SUCCESS
    }

    unsafe extern "C" fn get_quote_size<const SIZE: u32>(size: *mut u32) -> u32 {
        // SAFETY: the caller passes one integer.
        unsafe { *size = SIZE };
        if STARTED.get() { SUCCESS } else { ATT_KEY_NOT_INITIALIZED }
    }

    unsafe extern "C" fn get_quote<const STATUS: u32>(
        report: *const sgx_report_t,
        size: u32,
        quote: *mut u8,
    ) -> u32 {
        // SAFETY: the caller passes one report and `size` bytes.
        unsafe { quote.write_bytes((*report).body.report_data.d[0], size as usize) };
        STATUS
    }

    fn library<const SIZE: u32, const STATUS: u32>() -> Library {
        Library { get_target_info, get_quote_size: get_quote_size::<SIZE>, get_quote: get_quote::<STATUS> }
    }

    #[test]
    fn a_quote_is_made_from_the_report_even_after_the_quoting_enclave_stopped() {
        let library = library::<4600, SUCCESS>();
        assert_eq!(library.target().unwrap()[..33], [&[7; 32][..], &[0]].concat());
        let mut report = [0; REPORT];
        report[320] = 9;
        assert_eq!(library.quote(&report).unwrap(), [9; 4600]);
        STARTED.set(false);
        assert_eq!(library.quote(&report).unwrap(), [9; 4600]);
    }

    #[test]
    fn each_failure_names_its_remedy() {
        let problem = |library: Library, length| library.quote(&vec![0; length]).unwrap_err().to_string();
        assert!(problem(library::<4600, 0xe019>(), REPORT).contains("sgx_default_qcnl.conf"));
        assert!(problem(library::<4600, ENCLAVE_LOST>(), REPORT).contains("try again"));
        assert!(problem(library::<{ u32::MAX }, SUCCESS>(), REPORT).contains("bytes in a quote"));
        assert!(problem(library::<4600, SUCCESS>(), REPORT - 1).contains("wrong length"));
        let missing = Library::load("libquorate-absent.so").err().unwrap().to_string();
        assert!(missing.contains("libquorate-absent.so") && missing.contains("install libsgx-dcap-ql"));
    }
}
