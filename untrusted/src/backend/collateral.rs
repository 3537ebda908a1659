//! Finds the collateral for this machine.

use std::env;
use std::path::Path;

use quorate_common::Error;

use crate::attestation::Machine;
use crate::file;

/// This machine's collateral: the file that the environment variable `QUORATE_COLLATERAL` names, or else
/// what its own caching service has.
pub(crate) fn own_collateral(machine: &Machine) -> Result<Vec<u8>, Error> {
    match env::var_os("QUORATE_COLLATERAL") {
        Some(path) => file::read(Path::new(&path), "collateral", 1 << 20)
            .map_err(|error| Error::invalid("policy", format!("QUORATE_COLLATERAL is {path:?}: {error}"))),
        #[cfg(feature = "sgx")]
        None => super::sgx::fetch_collateral(machine),
        #[cfg(not(feature = "sgx"))]
        None => Err(Error::invalid(
            "policy",
            format!(
                "name the collateral for FMSPC {} in QUORATE_COLLATERAL",
                hex::encode_upper(machine.fmspc)
            ),
        )),
    }
}
