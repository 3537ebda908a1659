//! What Quorate's benchmarks share: the unit of work, and a fair way to time two sides of it.
//!
//! A *round* is one member making its share, decoding the other shares of a random quorum from
//! bytes, and getting the checked result, with `n = 2t+1` and `q = t+1`. Each round has a fresh
//! input and a fresh quorum. A wrong result panics.

mod job;
mod round;
mod timing;
mod workload;

pub use job::{JobBench, Step};
pub use round::{Attack, Bench, Mode, Prepared, generate, side, spec};
pub use timing::{Side, alternate, compare, median, timed, warm_up};
pub use workload::Workload;

use quorate::Scheme;

/// The values of `t` that the paper measures.
pub const SIZES: [u16; 7] = [1, 2, 4, 8, 16, 32, 64];

/// The schemes that every build has, one for each operation and variant.
pub fn base_schemes() -> impl Iterator<Item = Scheme> {
    let is_variation = |name: &str| name.contains("-signature-");
    Scheme::ALL.iter().copied().filter(move |scheme| !is_variation(scheme.name()))
}

/// Evaluates `$body` with the type `$O` standing for the operation of `$scheme`.
#[macro_export]
macro_rules! with_operation {
    ($scheme:expr, $O:ident => $body:expr) => {
        match $scheme.purpose() {
            quorate::Purpose::Sign => {
                type $O = quorate::Sign;
                $body
            }
            quorate::Purpose::Decrypt => {
                type $O = quorate::Decrypt;
                $body
            }
            _ => {
                type $O = quorate::Coin;
                $body
            }
        }
    };
}

/// The SGX back end, if this build has one and `QUORATE_ENCLAVE` names a signed image.
pub fn enclave() -> Option<quorate::Backend> {
    let image = std::env::var_os("QUORATE_ENCLAVE").filter(|_| cfg!(feature = "sgx"))?;
    Some(quorate::Backend::sgx(image).unwrap())
}
