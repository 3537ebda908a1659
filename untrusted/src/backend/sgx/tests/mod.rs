//! What only a real image can show. `make test-sgx` builds one and names it in the environment.

mod handover;
mod image;
mod running;
mod signing;

use std::env;
use std::path::PathBuf;

use crate::backend::tests::{
    exercise, interactive_schemes, offer, one_round_schemes, sign_together, specs, start,
};
use crate::{Backend, Scheme, setup};

fn variable(name: &str) -> PathBuf {
    env::var_os(name).unwrap_or_else(|| panic!("{name} is not set; run `make test-sgx`")).into()
}

fn backend() -> Backend {
    Backend::sgx(variable("QUORATE_ENCLAVE")).unwrap()
}

/// The same code, signed in another way.
fn variant(name: &str) -> PathBuf {
    variable("QUORATE_ENCLAVE_VARIANTS").join(name)
}

/// A committee of one, so that one enclave goes from share to result.
fn lone_member(schemes: &[Scheme]) -> (crate::Committee, crate::Sealed) {
    let mut local = setup::local(1, 0, &specs(schemes, 1), &backend()).unwrap();
    (local.committee, local.members.remove(0).sealed)
}
