//! The SGX image: the two ECALLs of `edl/quorate.edl`, around `quorate-trusted`.
#![no_std]

extern crate alloc;

mod platform;
mod runtime;
mod sealing;

use alloc::vec::Vec;
use core::{mem, slice};

use quorate_common::internal::calls as call;
use quorate_edl::{Instructions, Marker, PROBE, THREADS};
use quorate_trusted::{Enclave, Platform};
use spin::mutex::SpinMutex;

use crate::platform::Sgx;

#[unsafe(no_mangle)]
#[unsafe(link_section = ".quorate")]
static QUORATE_MARKER: [u8; 4] = Marker {
    interface: Marker::INTERFACE,
    simulation: cfg!(feature = "simulation"),
    hardened: cfg!(feature = "hardened"),
    instructions: if cfg!(target_feature = "avx512ifma") {
        Instructions::Ifma
    } else if cfg!(target_feature = "sha") {
        Instructions::Sha
    } else {
        Instructions::Avx2
    },
}
.to_bytes();

static ENCLAVE: Enclave<Sgx> = Enclave::new(Sgx);

/// Replies that wait for [`quorate_fetch`]. They are the host's to read, so a host that mixes up its
/// slots harms only itself.
static SLOTS: [SpinMutex<Vec<u8>>; THREADS] = [const { SpinMutex::new(Vec::new()) }; THREADS];

/// # Safety
///
/// Each pointer is null, or points to a buffer of the stated size that only this call uses.
#[unsafe(no_mangle)]
unsafe extern "C" fn quorate_call(
    slot: usize,
    request: *const u8,
    length: usize,
    reply: *mut u8,
    capacity: usize,
) -> usize {
    // The bridge passes on a host's null pointer whatever the size, and makes one for size 0.
    let (Some(slot), false) = (SLOTS.get(slot), reply.is_null()) else { return 0 };
    // SAFETY: the bridge allocated both buffers inside the enclave, with these sizes.
    let (request, reply) = unsafe {
        let request = if request.is_null() { &[] } else { slice::from_raw_parts(request, length) };
        (request, slice::from_raw_parts_mut(reply, capacity))
    };
    let answer = match request {
        // Every binding in a set-up is a hash, so this report vouches for no keys.
        [PROBE, target @ ..] => call::reply(Sgx.attest(target, &[0; 64])),
        _ => ENCLAVE.call(request),
    };
    let length = answer.len();
    match reply.get_mut(..length) {
        Some(room) => room.copy_from_slice(&answer),
        None => *slot.lock() = answer,
    }
    length
}

/// # Safety
///
/// `reply` is null, or points to `length` bytes that only this call uses.
#[unsafe(no_mangle)]
unsafe extern "C" fn quorate_fetch(slot: usize, reply: *mut u8, length: usize) -> usize {
    let answer = SLOTS.get(slot).map(|slot| mem::take(&mut *slot.lock())).unwrap_or_default();
    if reply.is_null() || answer.len() != length {
        return 0;
    }
    // SAFETY: the bridge allocated `length` bytes inside the enclave.
    unsafe { reply.copy_from_nonoverlapping(answer.as_ptr(), length) };
    length
}
