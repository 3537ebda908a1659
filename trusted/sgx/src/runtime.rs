//! What Rust and Intel's runtime each expect of the other.

use core::alloc::{GlobalAlloc, Layout};
use core::ffi::c_void;
use core::hint;
use core::sync::atomic::{AtomicUsize, Ordering};

// From the SDK's C library, `libsgx_tstdc`.
unsafe extern "C" {
    safe fn abort() -> !;
    safe fn memalign(alignment: usize, size: usize) -> *mut u8;
    /// The address of this thread's data, which is never 0.
    safe fn sgx_thread_self() -> usize;
    fn realloc(block: *mut u8, size: usize) -> *mut u8;
    fn free(block: *mut u8);
}

/// The SDK's heap, which the generated bridge uses too.
struct Heap;

/// The alignment that `realloc` keeps.
const NATURAL_ALIGNMENT: usize = 8;

// SAFETY: these C functions are thread-safe, honour size and alignment, and return null on failure.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        memalign(layout.align(), layout.size())
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: the caller promises that `block` came from this heap.
        unsafe { free(block) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if layout.align() <= NATURAL_ALIGNMENT {
            // SAFETY: the caller promises that `block` came from this heap.
            return unsafe { realloc(block, size) };
        }
        let moved = memalign(layout.align(), size);
        if !moved.is_null() {
            // SAFETY: the blocks are distinct, and each is at least as long as the copy.
            unsafe {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                free(block);
            }
        }
        moved
    }
}

#[global_allocator]
static HEAP: Heap = Heap;

/// A critical section in which other threads spin. Only the first use of an ECDSA table is long.
struct Exclusive;

/// The thread inside the critical section, or 0.
static OWNER: AtomicUsize = AtomicUsize::new(0);

// SAFETY: one thread at a time becomes the owner, and stays so until it leaves its outermost section.
unsafe impl critical_section::Impl for Exclusive {
    unsafe fn acquire() -> bool {
        let thread = sgx_thread_self();
        let nested = OWNER.load(Ordering::Relaxed) == thread;
        while !nested && OWNER.compare_exchange_weak(0, thread, Ordering::Acquire, Ordering::Relaxed).is_err()
        {
            hint::spin_loop();
        }
        nested
    }

    unsafe fn release(nested: bool) {
        if !nested {
            OWNER.store(0, Ordering::Release);
        }
    }
}

critical_section::set_impl!(Exclusive);

/// Marks the enclave as crashed, after which Intel's runtime lets no call in.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    abort()
}

// The precompiled `core` and `alloc` name the unwinder, though nothing here unwinds.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() -> ! {
    abort()
}

#[unsafe(no_mangle)]
extern "C" fn _Unwind_Resume() -> ! {
    abort()
}

/// Intel's runtime calls this to start `libsgx_tcrypto`. The image leaves that library out: nothing
/// uses it, and it contains `cpuid`.
#[unsafe(no_mangle)]
extern "C" fn sgx_init_crypto_lib(_features: u64, _cpuid_table: *mut c_void) -> u32 {
    0
}

/// The one function of `libsgx_tcrypto` that the simulator needs, to imitate EGETKEY and EREPORT.
///
/// # Safety
///
/// `message` points to `length` readable bytes.
#[cfg(feature = "simulation")]
#[unsafe(no_mangle)]
unsafe extern "C" fn sgx_rijndael128_cmac_msg(
    key: &[u8; 16],
    message: *const u8,
    length: u32,
    tag: *mut [u8; 16],
) -> u32 {
    use cmac::{Cmac, KeyInit, Mac};

    let mut mac = Cmac::<aes::Aes128>::new(key.into());
    // SAFETY: the simulator passes a message of this length, and room for the tag.
    unsafe {
        mac.update(core::slice::from_raw_parts(message, length as usize));
        tag.write(mac.finalize().into_bytes().into());
    }
    0
}

/// 128-bit division. The compiler's own routines come precompiled, and so without fences.
#[cfg(feature = "hardened")]
mod division {
    /// Long division, one bit of the quotient at a time. `/` here would call these routines.
    const fn divide(dividend: u128, divisor: u128) -> (u128, u128) {
        let (mut quotient, mut rest, mut bit) = (0, dividend, divisor.leading_zeros() % 128 + 1);
        while bit > 0 {
            bit -= 1;
            let (less, borrowed) = rest.overflowing_sub(divisor << bit);
            rest = less.wrapping_add((divisor << bit) & (borrowed as u128).wrapping_neg());
            quotient |= (!borrowed as u128) << bit;
        }
        (quotient, rest)
    }

    // No test runs inside an enclave, so the compiler checks it against its own arithmetic.
    const _: () = {
        let (mut dividend, mut divisor) = (u128::MAX, 1);
        while dividend > 0 {
            let (quotient, rest) = divide(dividend, divisor);
            assert!(quotient == dividend / divisor && rest == dividend % divisor);
            (dividend, divisor) = (dividend / 3, divisor.saturating_mul(5).saturating_add(2));
        }
    };

    #[unsafe(no_mangle)]
    extern "C" fn __udivti3(dividend: u128, divisor: u128) -> u128 {
        divide(dividend, divisor).0
    }

    #[unsafe(no_mangle)]
    extern "C" fn __umodti3(dividend: u128, divisor: u128) -> u128 {
        divide(dividend, divisor).1
    }
}
