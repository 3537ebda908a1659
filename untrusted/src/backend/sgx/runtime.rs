//! Loading and entering an enclave, through Intel's untrusted runtime.

use std::ffi::c_void;
use std::{process, ptr};

use quorate_common::internal::calls::MAX_MESSAGE;
use quorate_edl::{Call, Fetch};
use sgx_types::{sgx_enclave_id_t, sgx_misc_attribute_t};

use super::status::Status;
use crate::backend::pages;

// `sgx_types` has no `sgx_ecall`, and declares the other with an enum that lacks the statuses of later
// SDKs, and with a constant image, which the loader in fact patches.
unsafe extern "C" {
    fn sgx_create_enclave_from_buffer_ex(
        image: *mut u8,
        length: usize,
        debug: i32,
        id: *mut sgx_enclave_id_t,
        attributes: *mut sgx_misc_attribute_t,
        features: u32,
        feature_arguments: *const *const c_void,
    ) -> Status;

    fn sgx_ecall(id: sgx_enclave_id_t, index: i32, ocalls: *const c_void, arguments: *mut c_void) -> Status;
}

/// A table of OCALLs whose count is zero. The runtime keeps the pointer.
static NO_OCALLS: [usize; 2] = [0; 2];

/// Room for the reply to any call on one short input. A longer reply costs a second transition.
const FIRST_REPLY: usize = 4 << 10;

/// A loaded enclave, destroyed when dropped.
pub(super) struct Enclave {
    pub(super) id: sgx_enclave_id_t,
    /// The process that loaded it.
    owner: u32,
}

impl Enclave {
    /// Loads an image, which must carry the marker of this interface, as a production enclave.
    pub(super) fn load(image: &[u8]) -> Result<Self, Status> {
        let mut id = 0;
        pages::with_aligned_copy(image, |image| {
            let (start, length) = (image.as_mut_ptr(), image.len());
            // SAFETY: the image and the id outlive the call, and the two null pointers are optional.
            unsafe {
                sgx_create_enclave_from_buffer_ex(start, length, 0, &mut id, ptr::null_mut(), 0, ptr::null())
            }
        })
        .check()?;
        Ok(Self::loaded(id))
    }

    pub(super) fn loaded(id: sgx_enclave_id_t) -> Self {
        Self { id, owner: process::id() }
    }

    /// Makes one call. No other call may use `slot` meanwhile.
    pub(super) fn call(&self, slot: usize, request: &[u8]) -> Result<Vec<u8>, Status> {
        let mut reply = vec![0; FIRST_REPLY];
        let mut call = Call {
            result: 0,
            slot,
            request: request.as_ptr(),
            length: request.len(),
            reply: reply.as_mut_ptr(),
            capacity: reply.len(),
        };
        // SAFETY: `call` is this ECALL's argument, and describes two live buffers.
        unsafe { self.enter(Call::INDEX, &mut call) }?;
        if !(1..=MAX_MESSAGE).contains(&call.result) {
            return Err(Status::BAD_REPLY);
        }
        reply.resize(call.result, 0);
        if call.result > call.capacity {
            let mut fetch = Fetch { result: 0, slot, reply: reply.as_mut_ptr(), length: reply.len() };
            // SAFETY: `fetch` is this ECALL's argument, and describes a live buffer.
            unsafe { self.enter(Fetch::INDEX, &mut fetch) }?;
            if fetch.result != reply.len() {
                return Err(Status::BAD_REPLY);
            }
        }
        Ok(reply)
    }

    /// # Safety
    ///
    /// `arguments` must be what ECALL `index` takes, and its pointers valid for their stated sizes.
    pub(super) unsafe fn enter<T>(&self, index: i32, arguments: &mut T) -> Result<(), Status> {
        // SAFETY: the table is static, and the caller vouches for the rest.
        unsafe { sgx_ecall(self.id, index, NO_OCALLS.as_ptr().cast(), ptr::from_mut(arguments).cast()) }
            .check()
    }
}

impl Drop for Enclave {
    fn drop(&mut self) {
        // After a fork the enclave is still the parent's, and so are the runtime's locks on it.
        if self.owner == process::id() {
            // It fails only for an enclave that is gone already.
            let _ = sgx_urts::rsgx_destroy_enclave(self.id);
        }
    }
}
