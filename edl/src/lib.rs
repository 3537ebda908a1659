//! What Quorate's SGX enclave and its host must agree on.
//!
//! `quorate.edl` defines the interface, and `quorate.config.xml` the enclave's layout. This crate
//! mirrors both in Rust, so that the host builds without generated code. Applications use the
//! `quorate` crate instead: the Rust API of this one can change with any release.
#![no_std]

extern crate alloc;

pub mod envelope;
mod marker;

pub use marker::{Instructions, Marker};

/// How many calls can be inside the enclave at once, and so how many slots hold long replies.
pub const THREADS: usize = 8;

/// The size of the enclave's heap, in bytes.
pub const HEAP: usize = 256 << 20;

/// The first byte of the one request that the image answers itself. The rest is a target, and the
/// reply is a report for it that binds 64 zero bytes.
pub const PROBE: u8 = 0xff;

/// The arguments of `quorate_call`, as the generated bridge reads them.
#[repr(C)]
#[derive(Debug)]
pub struct Call {
    /// Set by the enclave: the length of the reply, or 0 if an argument was out of range.
    pub result: usize,
    /// Where a reply longer than `capacity` waits. Below [`THREADS`].
    pub slot: usize,
    /// The request.
    pub request: *const u8,
    /// The length of the request.
    pub length: usize,
    /// Where the reply goes if it fits.
    pub reply: *mut u8,
    /// The room at `reply`.
    pub capacity: usize,
}

impl Call {
    /// The position of `quorate_call` in the table of ECALLs.
    pub const INDEX: i32 = 0;
}

/// The arguments of `quorate_fetch`, as the generated bridge reads them.
#[repr(C)]
#[derive(Debug)]
pub struct Fetch {
    /// Set by the enclave: `length`, or 0 if no reply of that length was waiting.
    pub result: usize,
    /// Where the reply waits.
    pub slot: usize,
    /// Where the reply goes.
    pub reply: *mut u8,
    /// The length that `quorate_call` announced.
    pub length: usize,
}

impl Fetch {
    /// The position of `quorate_fetch` in the table of ECALLs.
    pub const INDEX: i32 = 1;
}

#[cfg(test)]
mod tests {
    use alloc::{format, string::String, vec::Vec};

    use super::*;

    fn declarations() -> String {
        include_str!("../quorate.edl").split("/*").filter_map(|part| Some(part.split_once("*/")?.1)).collect()
    }

    #[test]
    fn every_buffer_is_copied_with_a_stated_size() {
        let edl = declarations();
        let copied = edl.matches("[in, size=").count() + edl.matches("[out, size=").count();
        assert_eq!(edl.matches('*').count(), copied);
        for word in ["user_check", "import", "untrusted"] {
            assert!(!edl.contains(word), "{word}");
        }
    }

    #[test]
    fn the_indices_follow_the_order_of_the_ecalls() {
        let edl = declarations();
        let names: Vec<_> =
            (edl.split("public size_t ").skip(1)).filter_map(|rest| rest.split('(').next()).collect();
        assert_eq!(names.len(), 2);
        assert_eq!(names[Call::INDEX as usize], "quorate_call");
        assert_eq!(names[Fetch::INDEX as usize], "quorate_fetch");
    }

    #[test]
    fn the_layout_matches_the_constants_and_forbids_debugging() {
        let config = include_str!("../quorate.config.xml");
        assert!(config.contains(&format!("<TCSNum>{THREADS}<")));
        assert!(config.contains(&format!("<HeapMaxSize>{HEAP:#x}<")));
        assert!(config.contains("<DisableDebug>1<"));
        assert!(config.contains("<MiscSelect>0<"));
    }
}
