//! Which instructions may run. Hosts ask the processor, once.
//!
//! `cpuid` is illegal in an enclave, so the image has the instructions that it was compiled for.
#![allow(unsafe_code)]

use super::{Avx2, Avx512};

cfg_select! {
    quorate_enclave => {
        fn has_avx2() -> bool {
            cfg!(target_feature = "avx2")
        }

        fn has_ifma() -> bool {
            cfg!(all(target_feature = "avx512ifma", target_feature = "avx512dq", target_feature = "avx512vl"))
        }
    }
    _ => {
        cpufeatures::new!(cpuid_avx2, "avx2");
        cpufeatures::new!(cpuid_ifma, "avx512f", "avx512ifma", "avx512dq", "avx512vl");

        use cpuid_avx2::get as has_avx2;
        use cpuid_ifma::get as has_ifma;
    }
}

/// Whether a benchmark has asked to run as on a processor without `lanes`.
#[cfg(feature = "withhold-lanes")]
fn withheld(lanes: &str) -> bool {
    static LIST: spin::Once<alloc::string::String> = spin::Once::new();
    LIST.call_once(|| std::env::var("QUORATE_WITHHOLD").unwrap_or_default())
        .split(',')
        .any(|name| name == lanes)
}

#[cfg(not(feature = "withhold-lanes"))]
fn withheld(_: &str) -> bool {
    false
}

/// AVX-512 IFMA, where the processor has it.
#[inline]
pub fn ifma() -> Option<Avx512> {
    // SAFETY: `has_ifma` has found every feature that `Avx512` uses.
    (has_ifma() && !withheld("ifma")).then(|| unsafe { Avx512::new() })
}

/// AVX2, where the processor has it.
#[inline]
pub fn avx2() -> Option<Avx2> {
    // SAFETY: `has_avx2` has found the feature.
    (has_avx2() && !withheld("avx2")).then(|| unsafe { Avx2::new() })
}
